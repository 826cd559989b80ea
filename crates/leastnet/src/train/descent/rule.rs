//! The state of SGD, Adam and RPROP, and their steps, for nets side by side.

use super::update;
use crate::simd::{Buffer, Isa, Lanes, WIDEST, dispatch, zeros};
use crate::{Optimizer, Recipe, Shape, Simd};

/// Weights and optimiser state. Parameter p of the net in a lane is at `p * lanes + lane`.
pub(super) struct Rule {
    simd: Simd,
    optimizer: Optimizer,
    lanes: usize,
    pub weights: Buffer<f32>,
    pub gradient: Buffer<f32>,
    decay: Buffer<f32>,
    /// SGD's velocity, Adam's mean gradient, or RPROP's last gradient.
    first: Buffer<f32>,
    /// Adam's mean squared gradient, or RPROP's step.
    second: Buffer<f32>,
    /// These hold a number per lane, repeated to fill at least a vector.
    pub rates: Buffer<f32>,
    momenta: Buffer<f32>,
    beta_powers: [Buffer<f32>; 2],
}

impl Rule {
    pub fn new(simd: Simd, optimizer: Optimizer, parameters: usize, lanes: usize) -> Self {
        let per_weight = || zeros(parameters * lanes + WIDEST);
        let per_lane = || zeros(lanes.max(simd.lanes()));
        Self {
            simd,
            optimizer,
            lanes,
            weights: per_weight(),
            gradient: per_weight(),
            decay: per_weight(),
            first: per_weight(),
            second: per_weight(),
            rates: per_lane(),
            momenta: per_lane(),
            beta_powers: [per_lane(), per_lane()],
        }
    }

    pub fn start(&mut self, lane: usize, shape: &Shape, recipe: &Recipe, weights: &[f32]) {
        let (rate, decay) = (recipe.lr.unwrap_or(0.0) as f32, recipe.decay.unwrap_or(0.0) as f32);
        for ((&weight, decays), at) in weights.iter().zip(shape.decays()).zip((lane..).step_by(self.lanes)) {
            self.weights[at] = weight;
            self.decay[at] = if decays { decay } else { 0.0 };
            self.first[at] = 0.0;
            self.second[at] = if self.optimizer == Optimizer::Rprop { rate } else { 0.0 };
        }
        self.set_rate(lane, rate);
        fill_lane(&mut self.momenta, lane, self.lanes, recipe.momentum.unwrap_or(0.0) as f32);
        self.beta_powers.iter_mut().for_each(|powers| fill_lane(powers, lane, self.lanes, 1.0));
    }

    pub fn set_rate(&mut self, lane: usize, rate: f32) {
        fill_lane(&mut self.rates, lane, self.lanes, rate);
    }

    pub fn copy_weights(&self, lane: usize, to: &mut [f32]) {
        to.iter_mut().zip(self.weights[lane..].iter().step_by(self.lanes)).for_each(|(to, &from)| *to = from);
    }

    /// Takes one step, given the gradient summed over `rows` rows.
    pub fn step(&mut self, rows: usize) {
        dispatch!(self.simd, isa => self.step_with(isa, (rows as f32).recip()));
    }

    #[inline(always)]
    fn step_with<I: Isa>(&mut self, isa: I, share: f32) {
        let (period, width) = (self.rates.len(), I::F32::LEN);
        for offset in (0..period).step_by(width) {
            // Runs `$update`, which gives the new weight, on each vector that belongs to these lanes.
            macro_rules! each_weight {
                (|$w:ident, $g:ident, $first:ident, $second:ident| $update:expr) => {{
                    let len = self.weights.len();
                    let (weights, first, second) =
                        (&mut self.weights[..], &mut self.first[..len], &mut self.second[..len]);
                    let (gradient, decay) = (&self.gradient[..len], &self.decay[..len]);
                    let mut at = offset;
                    while at + width <= len {
                        let $w = I::F32::load(isa, &weights[at..]);
                        let mean = I::F32::load(isa, &gradient[at..]) * I::F32::splat(isa, share);
                        let $g = I::F32::load(isa, &decay[at..]).fma($w, mean);
                        let ($first, $second) = (&mut first[at..], &mut second[at..]);
                        $update.store(&mut weights[at..]);
                        at += period;
                    }
                }};
            }
            let rate = I::F32::load(isa, &self.rates[offset..]);
            match self.optimizer {
                Optimizer::Adam => {
                    let [first, second] = &mut self.beta_powers;
                    let powers = [I::F32::load(isa, &first[offset..]), I::F32::load(isa, &second[offset..])];
                    let (powers, pace) = update::adam_pace(rate, powers);
                    powers[0].store(&mut first[offset..]);
                    powers[1].store(&mut second[offset..]);
                    each_weight!(|w, g, first, second| {
                        let [w, m, v] =
                            update::adam([w, I::F32::load(isa, first), I::F32::load(isa, second)], g, pace);
                        m.store(first);
                        v.store(second);
                        w
                    });
                }
                Optimizer::Rprop => each_weight!(|w, g, signs, steps| {
                    let [w, sign, step] =
                        update::rprop([w, I::F32::load(isa, signs), I::F32::load(isa, steps)], g);
                    sign.store(signs);
                    step.store(steps);
                    w
                }),
                _ => {
                    let momentum = I::F32::load(isa, &self.momenta[offset..]);
                    each_weight!(|w, g, velocities, _unused| {
                        let [w, velocity] =
                            update::sgd([w, I::F32::load(isa, velocities)], g, rate, momentum);
                        velocity.store(velocities);
                        w
                    });
                }
            }
        }
    }
}

fn fill_lane(values: &mut [f32], lane: usize, lanes: usize, value: f32) {
    values[lane..].iter_mut().step_by(lanes).for_each(|slot| *slot = value);
}
