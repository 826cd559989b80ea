//! Symmetric systems in f64: Gram matrices and Cholesky factors, with the same bits on every processor.

use rayon::prelude::*;

use crate::Simd;
use crate::simd::matmul::{Product, SHARED, Store, multiply, view};
use crate::simd::{Buffer, Isa, Lanes, dispatch, zeros};

/// Lines updated at once. Every register tile's height divides it.
const PANEL: usize = 12;
/// The widest vector of f64.
const PAD: usize = 8;
/// Multiply-adds that are worth spreading over the cores.
const PARALLEL_WORK: usize = 1 << 21;

#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<PAD>(), b[..a.len()].as_chunks::<PAD>());
    let mut partial = [0.0; PAD];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..PAD {
            partial[lane] += a[lane] * b[lane];
        }
    }
    partial.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// `to += scale * from`
#[inline(always)]
pub(crate) fn add_scaled(to: &mut [f64], scale: f64, from: &[f64]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to += scale * from;
    }
}

/// A square matrix of which only the upper triangle counts. Its lines are padded with zeros.
pub(crate) struct Upper {
    simd: Simd,
    size: usize,
    stride: usize,
    entries: Buffer<f64>,
}

impl Upper {
    pub fn new(simd: Simd, size: usize) -> Self {
        // At least a vector spare, and an odd number of cache lines so that lines do not evict each other.
        let stride = ((size.div_ceil(PAD) + 1) | 1) * PAD;
        Self { simd, size, stride, entries: zeros(size * stride) }
    }

    /// The distance between lines, here and in the argument of [`add_gram`](Self::add_gram).
    pub fn stride(&self) -> usize {
        self.stride
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.entries[row * self.stride + column]
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    /// Adds AᵀA, for the matrix A of these lines.
    pub fn add_gram(&mut self, lines: &[f64]) {
        let (simd, size, stride) = (self.simd, self.size, self.stride);
        let add = |(at, panel): (usize, &mut [f64])| {
            let columns = [at * PANEL, size];
            dispatch!(simd, isa => update_panel(isa, panel, at * PANEL, [lines, lines], columns, stride, Store::Add));
        };
        if size * lines.len() / 2 < PARALLEL_WORK {
            self.entries.chunks_mut(PANEL * stride).enumerate().for_each(add);
        } else {
            self.entries.par_chunks_mut(PANEL * stride).enumerate().for_each(add);
        }
    }

    /// Becomes U with UᵀU = `scale`·`matrix` + diag(`shift`). Returns false if that is not positive definite.
    pub fn factor(&mut self, matrix: &Self, scale: f64, shift: impl Fn(usize) -> f64) -> bool {
        let (size, stride) = (self.size, self.stride);
        dispatch!(self.simd, isa => {
            for first in (0..size).step_by(PANEL) {
                let (done, panel) = self.entries[..(first + PANEL).min(size) * stride].split_at_mut(first * stride);
                for (entry, source) in panel.iter_mut().zip(&matrix.entries[first * stride..]) {
                    *entry = scale * source;
                }
                update_panel(isa, panel, first, [done, done], [first, size], stride, Store::Subtract);
                for row in first..(first + PANEL).min(size) {
                    let (above, line) = panel.split_at_mut((row - first) * stride);
                    let columns = row / PAD * PAD..size.next_multiple_of(PAD);
                    for earlier in above.chunks_exact(stride) {
                        add_scaled(&mut line[columns.clone()], -earlier[row], &earlier[columns.clone()]);
                    }
                    let pivot = line[row] + shift(row);
                    if !(pivot > 0.0 && pivot.is_finite()) {
                        return false;
                    }
                    line[row] = pivot;
                    line[columns.start..row].fill(0.0);
                    let inverse = pivot.sqrt().recip();
                    line[columns].iter_mut().for_each(|entry| *entry *= inverse);
                }
            }
            true
        })
    }

    /// For a factor U, replaces `x` by (UᵀU)⁻¹x.
    pub fn solve(&self, x: &mut [f64]) {
        let lines = self.entries.chunks_exact(self.stride).enumerate();
        dispatch!(self.simd, _isa => {
            for (row, line) in lines.clone() {
                x[row] /= line[row];
                let known = x[row];
                add_scaled(&mut x[row + 1..], -known, &line[row + 1..]);
            }
            for (row, line) in lines.rev() {
                x[row] = (x[row] - dot(&x[row + 1..], &line[row + 1..])) / line[row];
            }
        });
    }

    /// For a factor U, sets `diagonal` to that of (UᵀU)⁻¹: the squared lengths of the columns of U⁻ᵀ.
    pub fn inverse_diagonal(&self, scratch: &mut Self, diagonal: &mut [f64]) {
        let (size, stride) = (self.size, self.stride);
        scratch.clear();
        diagonal.fill(0.0);
        dispatch!(self.simd, isa => for first in (0..size).step_by(PANEL) {
            let (done, panel) = scratch.entries[..(first + PANEL).min(size) * stride].split_at_mut(first * stride);
            // U⁻ᵀ is lower triangular, so each band of columns skips the lines above it.
            for band in (0..first).step_by(4 * PAD) {
                let factors = [&self.entries[band * stride..first * stride], &done[band * stride..]];
                update_panel(isa, panel, first, factors, [band, (band + 4 * PAD).min(first)], stride, Store::Subtract);
            }
            for row in first..(first + PANEL).min(size) {
                let (above, line) = panel.split_at_mut((row - first) * stride);
                let line = &mut line[..=row];
                line[row] = 1.0;
                for (at, earlier) in above.chunks_exact(stride).enumerate() {
                    add_scaled(line, -self.at(first + at, row), earlier);
                }
                let inverse = self.at(row, row).recip();
                for (entry, sum) in line.iter_mut().zip(diagonal.iter_mut()) {
                    *entry *= inverse;
                    *sum += *entry * *entry;
                }
            }
        });
    }
}

/// Applies AᵀB to a panel whose first line is number `first`, over a range of columns widened to whole vectors.
#[inline(always)]
fn update_panel<I: Isa>(
    isa: I,
    panel: &mut [f64],
    first: usize,
    [a, b]: [&[f64]; 2],
    [from, to]: [usize; 2],
    stride: usize,
    store: Store,
) {
    let lanes = I::F64::LEN;
    let from = from / lanes * lanes;
    if !a.is_empty() {
        let product = Product {
            size: [panel.len() / stride, (to - from).div_ceil(lanes), a.len() / stride],
            a: view(&a[first..], 1, stride),
            b: view(&b[from..], stride, lanes),
            c: view(&mut panel[from..], stride, lanes),
            store,
        };
        multiply::<I::F64, SHARED>(isa, product);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::{Purpose, Random};

    proptest! {
        #![proptest_config(crate::reference::seeded(24))]

        #[test]
        fn solutions_satisfy_the_normal_equations_with_the_same_bits_everywhere(size in 1..90_usize, seed: u64) {
            let mut results = Vec::new();
            for simd in Simd::available() {
                let mut random = Random::new(seed, Purpose::Weights);
                let [mut gram, mut factor, mut scratch] = [(); 3].map(|()| Upper::new(simd, size));
                let mut lines = vec![0.0; 40 * gram.stride];
                for line in lines.chunks_mut(gram.stride) {
                    line[..size].fill_with(|| random.signed_unit().into());
                }
                gram.add_gram(&lines);
                prop_assert!(factor.factor(&gram, 0.5, |_| 0.1));
                let mut diagonal = vec![0.0; size];
                factor.inverse_diagonal(&mut scratch, &mut diagonal);

                let unit = seed as usize % size;
                let mut x: Vec<f64> = (0..size).map(|at| f64::from(at == unit)).collect();
                factor.solve(&mut x);
                for row in 0..size {
                    let times_x = |line: &[f64]| line.iter().zip(&x).map(|(a, x)| a * x).sum::<f64>();
                    let product: f64 = lines.chunks(gram.stride).map(|line| line[row] * times_x(line)).sum();
                    prop_assert!((0.5 * product + 0.1 * x[row] - f64::from(row == unit)).abs() < 1e-10);
                }
                prop_assert!((diagonal[unit] - x[unit]).abs() < 1e-10);
                prop_assert!(!factor.factor(&gram, -1.0, |_| 0.0));
                results.push((x, diagonal));
            }
            prop_assert!(results.iter().all(|result| *result == results[0]));
        }
    }
}
