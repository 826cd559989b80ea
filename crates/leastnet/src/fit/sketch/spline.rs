//! Uniform cubic B-splines, which go on straight beyond their ends.

use super::{BLOCK, Line};

/// The most pieces.
const ROOM: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::fit) struct Spline {
    pub range: [f64; 2],
    /// The control values. There are three more than pieces.
    pub knots: Vec<f64>,
}

/// The weights of four neighbouring knots at the share t of a piece, in the value and in the slope.
#[inline(always)]
fn basis(t: f64) -> [[f64; 4]; 2] {
    const SIXTH: f64 = 1.0 / 6.0;
    let s = 1.0 - t;
    let (first, last, second) = (s * s * s * SIXTH, t * t * t * SIXTH, 2.0 / 3.0 - t * t * (1.0 - 0.5 * t));
    [
        [first, second, 1.0 - first - second - last, last],
        [-0.5 * s * s, t * (1.5 * t - 2.0), s * (2.0 - 1.5 * s), 0.5 * t * t],
    ]
}

/// A small whole number as a byte. A cast would check its range, and not vectorise.
#[inline(always)]
fn low_byte(whole: f64) -> u8 {
    (whole + (1_u64 << 52) as f64).to_bits() as u8
}

impl Spline {
    pub const MOST_PIECES: usize = ROOM;

    /// The spline that follows `function` closely. It is exact for a cubic spline with the same pieces.
    pub fn through(range: [f64; 2], pieces: usize, function: impl Fn(f64) -> f64) -> Self {
        let at = |place: f64| function(range[0] + place * (range[1] - range[0]) / pieces as f64);
        // In units of pieces, a knot is f − f″/6, and f″ is its second difference. Each piece gives four, from
        // the cubic through it. A knot is the mean of what the pieces beside it say.
        let of_piece = |piece: usize| {
            let [a, b, c, d] = [0.0, 1.0, 2.0, 3.0].map(|step| at(piece as f64 + step / 3.0));
            let (bend, next_bend) =
                (9.0 * (2.0 * a - 5.0 * b + 4.0 * c - d), 9.0 * (2.0 * d - 5.0 * c + 4.0 * b - a));
            let (knot, next) = (a - bend / 6.0, d - next_bend / 6.0);
            [bend + 2.0 * knot - next, knot, next, next_bend + 2.0 * next - knot]
        };
        let each: Vec<[f64; 4]> = (0..pieces).map(of_piece).collect();
        let inner = each.windows(2).map(|pair| 0.5 * (pair[0][2] + pair[1][1]));
        Self {
            range,
            knots: each[0][..2]
                .iter()
                .copied()
                .chain(inner)
                .chain(each[pieces - 1][2..].iter().copied())
                .collect(),
        }
    }

    #[inline(always)]
    pub fn pieces(&self) -> usize {
        self.knots.len() - 3
    }

    /// Pieces per unit of the argument.
    #[inline(always)]
    fn density(&self) -> f64 {
        (self.knots.len() - 3) as f64 / (self.range[1] - self.range[0])
    }

    /// The piece that x is in, how far through it, and how far beyond the ends.
    #[inline(always)]
    fn locate(&self, x: f64, density: f64) -> [f64; 3] {
        let (place, pieces) = ((x - self.range[0]) * density, self.pieces() as f64);
        let inside = if place > 0.0 { place } else { 0.0 };
        let inside = if inside < pieces { inside } else { pieces };
        let piece = if inside < pieces { inside.floor() } else { pieces - 1.0 };
        [piece, inside - piece, place - inside]
    }

    /// For a block of rows, the first of the four knots that count, and their weights.
    #[inline(always)]
    pub fn weights(&self, arguments: &Line) -> ([u8; BLOCK], [Line; 4]) {
        let (density, mut pieces, mut weights) = (self.density(), [0; BLOCK], [[0.0; BLOCK]; 4]);
        for row in 0..BLOCK {
            let [piece, t, beyond] = self.locate(arguments[row], density);
            let [value, slope] = basis(t);
            pieces[row] = low_byte(piece);
            (0..4).for_each(|near| weights[near][row] = value[near] + beyond * slope[near]);
        }
        (pieces, weights)
    }

    /// For a block of rows, the four knots that count, how far through their piece each is, and how far beyond.
    #[inline(always)]
    fn gather(&self, arguments: &Line) -> ([Line; 4], Line, Line) {
        let (density, mut pieces, mut shares, mut beyond) =
            (self.density(), [0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
        for row in 0..BLOCK {
            let located = self.locate(arguments[row], density);
            (pieces[row], shares[row], beyond[row]) = (low_byte(located[0]), located[1], located[2]);
        }
        // With a fixed size, the fetches need no checks.
        let (mut padded, mut knots) = ([0.0; ROOM + 3], [[0.0; BLOCK]; 4]);
        padded[..self.knots.len()].copy_from_slice(&self.knots);
        for row in 0..BLOCK {
            (0..4).for_each(|near| knots[near][row] = padded[usize::from(pieces[row]) % ROOM + near]);
        }
        (knots, shares, beyond)
    }

    /// The values and slopes on a block of rows.
    #[inline(always)]
    pub fn along(&self, arguments: &Line, values: &mut Line, slopes: &mut Line) {
        let (density, ([a, b, c, d], shares, beyond)) = (self.density(), self.gather(arguments));
        for row in 0..BLOCK {
            let [value, slope] = basis(shares[row]);
            let slope = (slope[0] * a[row] + slope[1] * b[row]) + (slope[2] * c[row] + slope[3] * d[row]);
            values[row] = (value[0] * a[row] + value[1] * b[row])
                + (value[2] * c[row] + value[3] * d[row])
                + beyond[row] * slope;
            slopes[row] = slope * density;
        }
    }

    /// Multiplies `line` by the second derivatives on a block of rows.
    #[inline(always)]
    pub fn times_bend(&self, arguments: &Line, line: &mut Line) {
        let (density, ([a, b, c, d], t, _)) = (self.density(), self.gather(arguments));
        for row in 0..BLOCK {
            line[row] *= ((1.0 - t[row]) * (a[row] - 2.0 * b[row] + c[row])
                + t[row] * (b[row] - 2.0 * c[row] + d[row]))
                * density
                * density;
        }
    }

    pub fn value(&self, x: f64) -> f64 {
        let [piece, t, beyond] = self.locate(x, self.density());
        let [value, slope] = basis(t);
        (0..4).map(|near| (value[near] + beyond * slope[near]) * self.knots[piece as usize + near]).sum()
    }

    /// The same function of z, where the argument is `offset` + `scale` × z.
    pub fn of_inner(&self, offset: f64, scale: f64) -> Self {
        let mut inner =
            Self { range: self.range.map(|end| (end - offset) / scale), knots: self.knots.clone() };
        if scale < 0.0 {
            inner.range.reverse();
            inner.knots.reverse();
        }
        inner
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubic_is_followed_exactly_with_its_derivatives() {
        let cubic = |x: f64| 1.0 + x * (2.0 - x * (3.0 + 0.7 * x));
        for pieces in 1..6 {
            let spline = Spline::through([-1.0, 2.0], pieces, cubic);
            for x in (0..=30).map(|step| -1.0 + 0.1 * f64::from(step)) {
                let (mut values, mut slopes) = ([0.0; BLOCK], [0.0; BLOCK]);
                spline.along(&[x; BLOCK], &mut values, &mut slopes);
                let (value, slope) = (values[0], slopes[0]);
                assert!(
                    (value - cubic(x)).abs() < 1e-11 && (slope - (2.0 - 6.0 * x - 2.1 * x * x)).abs() < 1e-11
                );
                let mut bends = [1.0; BLOCK];
                spline.times_bend(&[x; BLOCK], &mut bends);
                assert!((bends[0] + 6.0 + 4.2 * x).abs() < 1e-9);
                assert!((spline.of_inner(0.5, -2.0).value((0.5 - x) / 2.0) - value).abs() < 1e-11);
            }
        }
    }
}
