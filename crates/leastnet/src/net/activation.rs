//! Activation functions, each beside its derivative.

use std::f32::consts::LOG2_E;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::simd::Real;

/// The function that a dense node applies to its sum.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Activation {
    /// 1 / (1 + e⁻ˣ)
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
    /// max(0, x)
    Relu,
    /// x / (1 + |x|)
    Softsign,
    /// x
    Linear,
}

/// Runs `$body` with `$name` bound to a constant, which moves the choice out of any loop in the body.
macro_rules! with_constant {
    ($activation:expr, $name:ident => $body:expr) => {
        $crate::net::with_constant!(@ $activation, $name, $body, Sigmoid Tanh Relu Softsign Linear)
    };
    (@ $activation:expr, $name:ident, $body:expr, $($variant:ident)*) => {
        match $activation {
            $($crate::Activation::$variant => {
                let $name = $crate::Activation::$variant;
                $body
            })*
        }
    };
}
pub(crate) use with_constant;

impl Activation {
    /// Within 2.5e-7 of the exact function.
    #[inline(always)]
    pub(crate) fn apply<V: Real>(self, x: V) -> V {
        match self {
            Self::Sigmoid => {
                let (power, p, q) = exp2_ratio(x, -LOG2_E);
                q / power.fma(p, q)
            }
            Self::Tanh => {
                let (power, p, q) = exp2_ratio(x, 2.0 * LOG2_E);
                power.fma(p, -q) / power.fma(p, q)
            }
            Self::Relu => x.at_least(x.constant(0.0)),
            Self::Softsign => x / (x.constant(1.0) + x.abs()),
            Self::Linear => x,
        }
    }

    /// `error` times the derivative, at the point where the output is `y`.
    #[inline(always)]
    pub(crate) fn chain<V: Real>(self, y: V, error: V) -> V {
        let one = y.constant(1.0);
        match self {
            Self::Sigmoid => error * (-y).fma(y, y),
            Self::Tanh => error * (-y).fma(y, one),
            Self::Relu => y.if_positive(error, y.constant(0.0)),
            Self::Softsign => error * ((one - y.abs()) * (one - y.abs())),
            Self::Linear => error,
        }
    }

    /// The outputs that the function reaches without saturating, or `None` if it reaches all.
    pub(crate) fn working_range(self) -> Option<[f64; 2]> {
        match self {
            Self::Sigmoid | Self::Relu => Some([0.1, 0.9]),
            Self::Tanh | Self::Softsign => Some([-0.8, 0.8]),
            Self::Linear => None,
        }
    }
}

/// eˣ for x ≤ 0, but no less than 2⁻³⁰.
#[inline(always)]
pub(super) fn exp_of_negative<V: Real>(x: V) -> V {
    let (power, p, q) = exp2_ratio(x, LOG2_E);
    power * p / q
}

/// Returns (2ⁿ, p, q) with 2^(`gain`·x) ≈ 2ⁿ·p/q, so that sigmoid and tanh need one division in all.
///
/// `gain`·x = n + r with |r| ≤ ½, and p/q is the [3/3] Padé approximant of 2ʳ (relative error 6e-9):
/// with t = r·ln 2, p = (120 + 12t²) + t(60 + t²) and q is p at −t. Both are divided by ln³2 here.
#[inline(always)]
fn exp2_ratio<V: Real>(x: V, gain: f32) -> (V, V, V) {
    // 1.5·2²³ rounds a sum to an integer in the lowest bits; 127 is the exponent's bias.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    // Beyond 2^±30 both functions are flat to f32 precision. The limit also keeps denormals away.
    let limit = 30.0 / gain.abs();
    let x = x.at_least(x.constant(-limit)).at_most(x.constant(limit));
    if let Some(power) = (x * x.constant(gain)).native_exp2() {
        return (power, x.constant(1.0), x.constant(1.0));
    }
    let rounded = x.fma(x.constant(gain), x.constant(ROUNDER));
    let r = x.fma(x.constant(gain), x.constant(ROUNDER) - rounded);
    let square = r * r;
    let even = square.fma(x.constant(12.0 * LOG2_E), x.constant(120.0 * LOG2_E * LOG2_E * LOG2_E));
    let odd = square + x.constant(60.0 * LOG2_E * LOG2_E);
    (rounded.low_bits_to_exponent(), r.fma(odd, even), (-r).fma(odd, even))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference;

    #[test]
    fn every_activation_keeps_its_error_bound() {
        for &activation in <Activation as VariantArray>::VARIANTS {
            let near = (-400_000..400_000).map(|i| i as f32 / 16_001.0);
            for x in near.chain([1e4, -1e4, 1e30, -1e30]) {
                let error = f64::from(activation.apply(x)) - reference::activate(activation, x.into());
                assert!(error.abs() < 2.5e-7, "{activation}({x}) is off by {error}");
            }
            assert!(activation.apply(f32::NAN).is_nan(), "{activation} hides NaN");
        }
    }
}
