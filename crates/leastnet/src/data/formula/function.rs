//! The functions of a formula, on plain numbers. `libm` gives the same bits on every machine.

use std::f64::consts::E;

use strum::{EnumString, VariantArray, VariantNames};

use super::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Unary {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Ln,
    Log10,
    Log2,
    Sqrt,
    Cbrt,
    Abs,
    Erf,
    Lambertw,
    Floor,
    Neg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Binary {
    Min,
    Max,
    Atan2,
    Pow,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Sub,
    #[strum(serialize = "*")]
    Mul,
    #[strum(serialize = "/")]
    Div,
}

impl Number for f64 {
    fn constant(value: f64) -> f64 {
        value
    }

    fn unary(&self, function: Unary) -> f64 {
        let x = *self;
        match function {
            Unary::Sin => libm::sin(x),
            Unary::Cos => libm::cos(x),
            Unary::Tan => libm::tan(x),
            Unary::Asin => libm::asin(x),
            Unary::Acos => libm::acos(x),
            Unary::Atan => libm::atan(x),
            Unary::Sinh => libm::sinh(x),
            Unary::Cosh => libm::cosh(x),
            Unary::Tanh => libm::tanh(x),
            Unary::Exp => libm::exp(x),
            Unary::Ln => libm::log(x),
            Unary::Log10 => libm::log10(x),
            Unary::Log2 => libm::log2(x),
            Unary::Sqrt => x.sqrt(),
            Unary::Cbrt => libm::cbrt(x),
            Unary::Abs => x.abs(),
            Unary::Erf => libm::erf(x),
            Unary::Lambertw => lambert_w(x),
            Unary::Floor => x.floor(),
            Unary::Neg => -x,
        }
    }

    fn binary(&self, operator: Binary, other: &f64) -> f64 {
        let (a, b) = (*self, *other);
        match operator {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            // `min`, `max` and `pow` would hide it.
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            Binary::Atan2 => libm::atan2(a, b),
            Binary::Pow if b == 2.0 => a * a,
            Binary::Pow => libm::pow(a, b),
        }
    }
}

/// The principal branch of the w with w·eʷ = x, by the iteration of Fritsch, Shafer and Crowley (1973).
fn lambert_w(x: f64) -> f64 {
    if x.abs() < 1e-9 || x == f64::INFINITY {
        return x * (1.0 - x.min(1e-9));
    }
    let mut w = if x < -0.25 {
        // The series around the branch point, −1/e.
        let p = (2.0 * E.mul_add(x, 1.0)).sqrt();
        let series = -1.0 + p * (1.0 + p * (-1.0 / 3.0 + p * (11.0 / 72.0 - p * 43.0 / 540.0)));
        if p < 1e-3 {
            return series;
        }
        series
    } else {
        let log = libm::log1p(x);
        log * (1.0 - libm::log1p(log) / (2.0 + log))
    };
    for _ in 0..2 {
        let z = libm::log(x / w) - w;
        let q = 2.0 * (1.0 + w) * (1.0 + w + 2.0 / 3.0 * z);
        w *= 1.0 + z / (1.0 + w) * (q - z) / (q - 2.0 * z);
    }
    w
}
