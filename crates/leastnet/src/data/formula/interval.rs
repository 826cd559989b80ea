//! Interval arithmetic, rounded outward.

use std::f64::consts::{E, FRAC_PI_2, PI, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Binary, Number, Unary};

/// `libm`'s functions are within 3 units in the last place. Results are widened by ten times that.
const FUNCTION_ERROR: f64 = 32.0 * f64::EPSILON;

/// Holds every value that an expression takes where it is defined. An end may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub const fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    /// The span of values that each carry up to this relative error.
    #[inline]
    fn spanning<const N: usize>(values: [f64; N], error: f64) -> Self {
        if values.iter().any(|value| value.is_nan()) {
            return Self::ALL;
        }
        let (low, high) = values
            .iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &x| (x.min(low), x.max(high)));
        // Multiplying keeps 0 and the infinities as they are. Underflow, below 1e-307, is ignored.
        Self::new(low * (1.0 - error.copysign(low)), high * (1.0 + error.copysign(high)))
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    /// The largest absolute value.
    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn middle(self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn clamp(self, to: Self) -> Self {
        Self::new(self.low.clamp(to.low, to.high), self.high.clamp(to.low, to.high))
    }

    /// Whether it may hold `phase` plus a whole number of periods.
    fn meets(self, phase: f64, period: f64) -> bool {
        let slack = 4.0 * f64::EPSILON * (1.0 + self.magnitude());
        ((self.low - phase) / period - slack).ceil() <= (self.high - phase) / period + slack
    }

    fn power(self, exponent: Self) -> Self {
        let at = |base: f64, exponent: f64| base.binary(Binary::Pow, &exponent);
        let n = exponent.low;
        let base = match self {
            _ if !exponent.is_whole() => self.clamp(Self::new(0.0, f64::INFINITY)),
            _ if n % 2.0 == 0.0 => self.unary(Unary::Abs),
            _ if n < 0.0 && self.contains(0.0) => return Self::ALL,
            _ => self,
        };
        let (low, high) = (exponent.low, exponent.high);
        match low == high {
            true => Self::spanning([at(base.low, n), at(base.high, n)], FUNCTION_ERROR),
            // A negative base is defined at any whole exponent within the interval.
            false if self.low < 0.0 => Self::ALL,
            false => Self::spanning(
                [at(base.low, low), at(base.low, high), at(base.high, low), at(base.high, high)],
                FUNCTION_ERROR,
            ),
        }
    }

    pub fn is_whole(self) -> bool {
        self.low == self.high && self.low.fract() == 0.0
    }

    /// Whether atan2(`self`, `x`) may jump: the box meets the negative x axis or the origin.
    pub fn meets_branch_cut(self, x: Self) -> bool {
        x.low <= 0.0 && self.contains(0.0) && (self.low < 0.0 || x.high >= 0.0)
    }
}

impl Unary {
    /// The arguments at which it has a value.
    pub(crate) fn domain(self) -> Interval {
        match self {
            Self::Asin | Self::Acos => Interval::new(-1.0, 1.0),
            Self::Ln | Self::Log10 | Self::Log2 | Self::Sqrt => Interval::new(0.0, f64::INFINITY),
            Self::Lambertw => Interval::new((-1.0 / E).next_up(), f64::INFINITY),
            _ => Interval::ALL,
        }
    }
}

impl Number for Interval {
    fn constant(value: f64) -> Self {
        Self::point(value)
    }

    fn unary(&self, function: Unary) -> Self {
        let x = self.clamp(function.domain());
        let ends = |x: Self, error| Self::spanning([x.low.unary(function), x.high.unary(function)], error);
        match function {
            Unary::Neg | Unary::Floor => ends(x, 0.0),
            Unary::Abs => {
                Self::new(if x.contains(0.0) { 0.0 } else { x.low.abs().min(x.high.abs()) }, x.magnitude())
            }
            Unary::Cosh => ends(x.unary(Unary::Abs), FUNCTION_ERROR),
            Unary::Tan if x.meets(FRAC_PI_2, PI) => Self::ALL,
            Unary::Sin | Unary::Cos => {
                let (peak, ends) =
                    (if function == Unary::Sin { FRAC_PI_2 } else { 0.0 }, ends(x, FUNCTION_ERROR));
                let low = if x.meets(peak + PI, TAU) { -1.0 } else { ends.low.max(-1.0) };
                Self::new(low, if x.meets(peak, TAU) { 1.0 } else { ends.high.min(1.0) })
            }
            // Next to its branch point, half of the digits are lost.
            Unary::Lambertw => ends(x, if x.low < -0.36 { 1e-7 } else { 1e-13 }),
            _ => ends(x, FUNCTION_ERROR),
        }
    }

    fn binary(&self, operator: Binary, other: &Self) -> Self {
        let (a, b) = (*self, *other);
        match operator {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Min => Self::new(a.low.min(b.low), a.high.min(b.high)),
            Binary::Max => Self::new(a.low.max(b.low), a.high.max(b.high)),
            Binary::Pow => a.power(b),
            Binary::Atan2 if a.meets_branch_cut(b) => Self::spanning([-PI, PI], FUNCTION_ERROR),
            Binary::Atan2 => {
                let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
                Self::spanning(corners.map(|(y, x)| libm::atan2(y + 0.0, x)), FUNCTION_ERROR)
            }
        }
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::spanning([self.low + other.low, self.high + other.high], 2.0 * f64::EPSILON)
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        // An infinite end stands for large finite values, so 0 times it is 0.
        let times = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let (a, b) = (self, other);
        Self::spanning(
            [times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)],
            2.0 * f64::EPSILON,
        )
    }
}

impl Div for Interval {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let inverse = match other {
            _ if other.low == 0.0 && other.high > 0.0 => [other.high.recip(), f64::INFINITY],
            _ if other.contains(0.0) => return Self::ALL,
            _ => [other.low.recip(), other.high.recip()],
        };
        self * Self::spanning(inverse, 2.0 * f64::EPSILON)
    }
}
