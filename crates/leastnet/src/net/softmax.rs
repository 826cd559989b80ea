//! From a net's outputs to the probabilities of classes, and their cross-entropy.
//!
//! Three or more classes have an output each. Two have one, for the second, and the first stands at 0.

use super::activation::exp_of_negative;
use crate::simd::Real;

/// Turns one row's scores into probabilities.
#[derive(Clone, Copy)]
pub(crate) struct Softmax<V> {
    most: V,
    /// Σ exp(score − most) without the term that is 1, so that a small loss keeps its digits.
    rest: V,
    share: V,
}

impl<V: Real> Softmax<V> {
    #[inline(always)]
    pub fn new(outputs: usize, score: impl Fn(usize) -> V) -> Self {
        let (first, zero, one) = (score(0), score(0).constant(0.0), score(0).constant(1.0));
        let (mut most, mut rest) = (if outputs == 1 { zero } else { first }, zero);
        for at in usize::from(outputs > 1)..outputs {
            let lead = score(at) - most;
            let ratio = exp_of_negative(-lead.abs());
            rest = lead.if_positive(rest.fma(ratio, ratio), rest + ratio);
            most = lead.if_positive(score(at), most);
        }
        Self { most, rest, share: one / (one + rest) }
    }

    #[inline(always)]
    pub fn probability(&self, score: V) -> V {
        exp_of_negative(score - self.most) * self.share
    }

    /// Twice the cross-entropy, so that its half has the gradient probability − target, as half a square has.
    ///
    /// `right` is the score of the right class.
    #[inline(always)]
    pub fn loss(&self, right: V) -> V {
        let (one, two) = (right.constant(1.0), right.constant(2.0));
        // Three times 1 + r → √(1 + r), which brings 256 classes within reach of ln(1 + r) = 2 atanh(r / (2 + r)).
        let mut rest = self.rest;
        for _ in 0..3 {
            rest = rest / (one + (one + rest).sqrt());
        }
        let (u, mut series) = (rest / (two + rest), right.constant(1.0 / 13.0));
        for odd in [11.0_f32, 9.0, 7.0, 5.0, 3.0, 1.0] {
            series = series.fma(u * u, right.constant(odd.recip()));
        }
        (u * series).fma(right.constant(32.0), two * (self.most - right))
    }

    /// Also returns the [`loss`](Self::loss), given each output's target of 0 or 1.
    #[inline(always)]
    pub fn with_loss(outputs: usize, score: impl Fn(usize) -> V, target: impl Fn(usize) -> V) -> (Self, V) {
        let mut right = target(0) * score(0);
        for at in 1..outputs {
            right = target(at).fma(score(at), right);
        }
        let softmax = Self::new(outputs, score);
        (softmax, softmax.loss(right))
    }
}
