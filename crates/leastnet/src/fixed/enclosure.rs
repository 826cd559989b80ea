//! Affine arithmetic: a value over a box, as a plane with a bounded remainder.
//!
//! The program and the formula lean the same way over a small box. Their planes cancel in the error,
//! so its bound shrinks with the square of the box's size, where plain intervals shrink only with its size.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, LN_2, LN_10};

use crate::data::{Binary, Interval, Number, Unary};

/// Inputs beyond this many get no slope.
pub(crate) const SLOPES: usize = 8;
/// Covers the f64 roundings of one operation, relative to the size of its terms.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// At the point t of the box [−1, 1]ⁿ, the value is within `radius` of `centre` + `slopes`·t, and within `span`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Enclosure {
    pub centre: f64,
    pub slopes: [f64; SLOPES],
    pub radius: f64,
    pub span: Interval,
}

impl Enclosure {
    pub fn of(span: Interval) -> Self {
        let (centre, radius) = if span.is_finite() {
            (span.middle(), 0.5 * span.width() + ROUNDING * span.magnitude())
        } else {
            (0.0, f64::INFINITY)
        };
        Self { centre, slopes: [0.0; SLOPES], radius, span }
    }

    /// The value that runs through `span` along one axis of the box.
    pub fn along(axis: usize, span: Interval) -> Self {
        let mut along = Self::of(span);
        if axis < SLOPES {
            (along.slopes[axis], along.radius) = (0.5 * span.width(), ROUNDING * span.magnitude());
        }
        along
    }

    /// How far the value can be from the centre.
    #[inline]
    pub fn reach(&self) -> f64 {
        self.slopes.iter().map(|slope| slope.abs()).sum::<f64>() + self.radius
    }

    /// Allows for the rounding of terms up to `size`, and narrows the span to what the plane allows.
    #[inline]
    fn settled(mut self, size: f64) -> Self {
        self.radius += ROUNDING * size;
        let reach = self.reach() * (1.0 + ROUNDING) + ROUNDING * size;
        if !(reach + self.centre).is_finite() {
            return Self::of(self.span);
        }
        self.span = self.span.clamp(Interval::new(self.centre - reach, self.centre + reach));
        self
    }

    #[inline]
    fn size(&self) -> f64 {
        self.centre.abs() + self.reach()
    }

    /// The same plane, known to lie in `span` as well.
    pub fn within(self, span: Interval) -> Self {
        Self { span: self.span.clamp(span), ..self }
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Self {
        let slopes = std::array::from_fn(|axis| self.slopes[axis] + other.slopes[axis]);
        Self {
            centre: self.centre + other.centre,
            slopes,
            radius: self.radius + other.radius,
            span: self.span + other.span,
        }
        .settled(self.size() + other.size())
    }

    #[inline]
    pub fn times(&self, other: &Self) -> Self {
        let (a, b) = (self.centre, other.centre);
        let slopes = std::array::from_fn(|axis| a * other.slopes[axis] + b * self.slopes[axis]);
        let radius = a.abs() * other.radius + b.abs() * self.radius + self.reach() * other.reach();
        Self { centre: a * b, slopes, radius, span: self.span * other.span }
            .settled(self.size() * other.size())
    }

    #[inline]
    pub fn scaled(&self, factor: f64) -> Self {
        let (slopes, span) = (self.slopes.map(|slope| factor * slope), self.span * Interval::point(factor));
        Self { centre: factor * self.centre, slopes, radius: factor.abs() * self.radius, span }
            .settled(factor.abs() * self.size())
    }

    #[inline]
    pub fn shifted(&self, by: Interval) -> Self {
        Self {
            centre: self.centre + by.middle(),
            radius: self.radius + 0.5 * by.width(),
            span: self.span + by,
            ..*self
        }
        .settled(self.size() + by.magnitude())
    }

    /// The point of the span that functions are expanded around.
    pub fn anchor(&self) -> f64 {
        self.centre.clamp(self.span.low, self.span.high)
    }

    /// `slope` × (value − anchor), for a slope that is known only to lie in an interval.
    pub fn leaning(&self, slope: Interval) -> Self {
        let offset = self.shifted(Interval::point(-self.anchor()));
        let doubt = (0.5 * slope.width() + ROUNDING * slope.magnitude()) * offset.span.magnitude();
        offset.scaled(slope.middle()).shifted(Interval::new(-doubt, doubt))
    }

    /// The mean value theorem, for a function with these values and slopes over the span.
    fn through(
        &self,
        function: impl Fn(Interval) -> Interval,
        slope: impl Fn(Interval, Interval) -> Interval,
    ) -> Self {
        let span = function(self.span);
        let slope = slope(self.span, span);
        if !(slope.is_finite() && span.is_finite() && self.span.is_finite()) {
            return Self::of(span);
        }
        let leaning = self.leaning(slope).shifted(function(Interval::point(self.anchor()))).within(span);
        if leaning.radius < 0.5 * span.width() { leaning } else { Self::of(span) }
    }

    fn reciprocal(&self) -> Self {
        self.through(
            |x| Interval::point(1.0) / x,
            |x, y| if x.contains(0.0) { Interval::ALL } else { -(y * y) },
        )
    }
}

/// The derivative over the arguments `x`, where the values are `y`.
fn derivative(function: Unary, x: Interval, y: Interval) -> Interval {
    let (one, constant) = (Interval::point(1.0), |value: f64| {
        Interval::point(value) * Interval::new(1.0 - ROUNDING, 1.0 + ROUNDING)
    });
    let square = |x: Interval| x.unary(Unary::Abs) * x.unary(Unary::Abs);
    match function {
        _ if x.clamp(function.domain()) != x => Interval::ALL,
        Unary::Sin => x.unary(Unary::Cos),
        Unary::Cos => -x.unary(Unary::Sin),
        Unary::Tan => one + square(y),
        Unary::Asin => one / (one - square(x)).unary(Unary::Sqrt),
        Unary::Acos => -one / (one - square(x)).unary(Unary::Sqrt),
        Unary::Atan => one / (one + square(x)),
        Unary::Sinh => x.unary(Unary::Cosh),
        Unary::Cosh => x.unary(Unary::Sinh),
        Unary::Tanh => one - square(y),
        Unary::Exp => y,
        Unary::Ln => one / x,
        Unary::Log10 => one / (constant(LN_10) * x),
        Unary::Log2 => one / (constant(LN_2) * x),
        Unary::Sqrt => one / (y + y),
        Unary::Cbrt => one / (constant(3.0) * square(y)),
        Unary::Abs => Interval::new(
            if x.low < 0.0 { -1.0 } else { 1.0 },
            if x.high > 0.0 || x.low >= 0.0 { 1.0 } else { -1.0 },
        ),
        Unary::Erf => constant(FRAC_2_SQRT_PI) * (-square(x)).unary(Unary::Exp),
        Unary::Lambertw => (-y).unary(Unary::Exp) / (one + y),
        Unary::Floor => Interval::ALL,
        Unary::Neg => -one,
    }
}

impl Number for Enclosure {
    fn constant(value: f64) -> Self {
        Self { radius: 0.0, ..Self::of(Interval::point(value)) }
    }

    fn unary(&self, function: Unary) -> Self {
        self.through(|x| x.unary(function), |x, y| derivative(function, x, y))
    }

    fn binary(&self, operator: Binary, other: &Self) -> Self {
        let (a, b) = (self, other);
        let span = || a.span.binary(operator, &b.span);
        match operator {
            Binary::Add => a.plus(b),
            Binary::Sub => a.plus(&b.scaled(-1.0)),
            Binary::Mul => a.times(b),
            Binary::Div => a.times(&b.reciprocal()),
            Binary::Min | Binary::Max => {
                let gap = a.binary(Binary::Sub, b).unary(Unary::Abs).scaled(if operator == Binary::Max {
                    1.0
                } else {
                    -1.0
                });
                match (a.span.high <= b.span.low, b.span.high <= a.span.low, operator == Binary::Min) {
                    (true, _, true) | (_, true, false) => *a,
                    (true, _, false) | (_, true, true) => *b,
                    _ => a.plus(b).plus(&gap).scaled(0.5).within(span()),
                }
            }
            Binary::Pow if b.span.is_whole() => {
                let (n, less_one) = (b.span, Interval::point(b.span.low - 1.0));
                a.through(|x| x.binary(Binary::Pow, &n), |x, _| n * x.binary(Binary::Pow, &less_one))
            }
            Binary::Pow if a.span.low > 0.0 => b.times(&a.unary(Unary::Ln)).unary(Unary::Exp).within(span()),
            Binary::Atan2 if b.span.low > 0.0 => a.binary(Binary::Div, b).unary(Unary::Atan),
            Binary::Atan2 if !a.span.contains(0.0) => {
                let quarter = Interval::new(FRAC_PI_2, FRAC_PI_2.next_up());
                b.binary(Binary::Div, a).unary(Unary::Atan).scaled(-1.0).shifted(if a.span.low > 0.0 {
                    quarter
                } else {
                    -quarter
                })
            }
            Binary::Pow | Binary::Atan2 => Self::of(span()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use strum::VariantArray;

    use super::*;

    proptest! {
        #![proptest_config(crate::reference::seeded(3000))]

        #[test]
        fn planes_hold_every_value(lows in [-3.0..3.0, -3.0..3.0], size in -4.0..0.5, t in [-1.0..=1.0_f64, -1.0..=1.0], whole: bool) {
            let spans = lows.map(|low: f64| Interval::new(low, low + 10_f64.powf(size)));
            let [x, y] = [0, 1].map(|axis| spans[axis].middle() + t[axis] * 0.5 * spans[axis].width());
            let (mut a, mut b) = (Enclosure::along(0, spans[0]), Enclosure::along(1, spans[1]));
            a = a.plus(&a.times(&b).scaled(0.1));
            let (x, y) = (x + 0.1 * x * y, if whole { lows[1].round() } else { y });
            b = if whole { Enclosure::constant(y) } else { b };
            let holds = |found: Enclosure, value: f64| {
                let (plane, slack): (f64, f64) = (found.centre + found.slopes[0] * t[0] + found.slopes[1] * t[1], 1e-12 * (1.0 + value.abs()));
                !value.is_finite() || ((value - plane).abs() <= found.radius + slack && found.span.low - slack <= value && value <= found.span.high + slack)
            };
            for &function in Unary::VARIANTS {
                prop_assert!(holds(a.unary(function), x.unary(function)), "{function:?}");
            }
            for &operator in Binary::VARIANTS {
                prop_assert!(holds(a.binary(operator, &b), x.binary(operator, &y)), "{operator:?}");
            }
        }
    }
}
