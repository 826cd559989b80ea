//! Symmetric systems in f64: Gram matrices and Cholesky factors, with the same bits on every processor.

use rayon::prelude::*;

use crate::Simd;
use crate::simd::matmul::{Product, SHARED, Store, multiply, view};
use crate::simd::{Buffer, Isa, Lanes, WIDEST, dispatch, zeros};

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

/// The least and the greatest.
pub(crate) fn extremes(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

/// `to += scale * from`
#[inline(always)]
pub(crate) fn add_scaled(to: &mut [f64], scale: f64, from: &[f64]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to += scale * from;
    }
}

/// Columns of one length, which is a whole number of vectors.
pub(crate) struct Columns {
    simd: Simd,
    /// It is an odd number of cache lines, so that columns do not evict each other.
    stride: usize,
    pub entries: Buffer<f64>,
}

impl Columns {
    pub fn new(simd: Simd, count: usize, length: usize) -> Self {
        let stride = (length.div_ceil(PAD) | 1) * PAD;
        Self { simd, stride, entries: zeros(count * stride) }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    #[inline(always)]
    pub fn at(&self, column: usize) -> &[f64] {
        &self.entries[column * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.entries[column * self.stride..][..self.stride]
    }

    /// Each column's dot product with `values`.
    pub fn dots(&self, values: &[f64]) -> Vec<f64> {
        let mut single = Self::new(self.simd, 1, self.stride);
        single.entries[..values.len()].copy_from_slice(values);
        let mut dots = vec![0.0; self.entries.len() / self.stride];
        dispatch!(self.simd, isa => single.tiles::<_, 1, 6>(isa, self, false, &mut dots, 0));
        dots
    }

    /// Adds `scale` × the sum of the columns, each times its share.
    pub fn add_combination(&self, to: &mut [f64], scale: f64, shares: &[f64]) {
        dispatch!(self.simd, _isa => for (column, share) in shares.iter().enumerate() {
            add_scaled(to, scale * share, self.at(column));
        });
    }

    /// For each column, a line of its dot products with the other's.
    pub fn products(&self, other: &Self) -> Vec<f64> {
        let width = other.entries.len() / other.stride;
        let mut products = vec![0.0; self.entries.len() / self.stride * width];
        self.fill_products(other, false, &mut products, width);
        products
    }

    pub fn gram(&self) -> Upper {
        let mut gram = Upper::new(self.simd, self.entries.len() / self.stride);
        self.fill_products(self, true, &mut gram.entries, gram.stride);
        gram
    }

    fn fill_products(&self, other: &Self, is_upper: bool, lines: &mut [f64], stride: usize) {
        #[inline(always)]
        fn run<I: Isa>(isa: I, [a, b]: [&Columns; 2], is_upper: bool, lines: &mut [f64], stride: usize) {
            if I::REGISTERS > 16 {
                a.tiles::<I, 4, 4>(isa, b, is_upper, lines, stride)
            } else {
                a.tiles::<I, 3, 3>(isa, b, is_upper, lines, stride)
            }
        }
        dispatch!(self.simd, isa => run(isa, [self, other], is_upper, lines, stride));
    }

    /// M × N dot products at a time stay in registers. Past the last column, it is taken again.
    #[inline(always)]
    fn tiles<I: Isa, const M: usize, const N: usize>(
        &self,
        isa: I,
        other: &Self,
        is_upper: bool,
        lines: &mut [f64],
        stride: usize,
    ) {
        let (rows, columns, vectors) =
            (self.entries.len() / self.stride, other.entries.len() / other.stride, self.stride / PAD);
        for row in (0..rows).step_by(M) {
            for column in (if is_upper { row } else { 0 }..columns).step_by(N) {
                let (mut a, mut b, mut partial) = ([&[][..]; M], [&[][..]; N], [[[0.0; PAD]; N]; M]);
                (0..M).for_each(|at| {
                    a[at] = &self.at((row + at).min(rows - 1)).as_chunks::<PAD>().0[..vectors]
                });
                (0..N).for_each(|at| {
                    b[at] = &other.at((column + at).min(columns - 1)).as_chunks::<PAD>().0[..vectors]
                });
                for lane in (0..PAD).step_by(I::F64::LEN) {
                    let mut sums = [[I::F64::zero(isa); N]; M];
                    for vector in 0..vectors {
                        for (sums, a) in sums.iter_mut().zip(&a) {
                            let a = I::F64::load(isa, &a[vector][lane..]);
                            for (sum, b) in sums.iter_mut().zip(&b) {
                                *sum = a.fma(I::F64::load(isa, &b[vector][lane..]), *sum);
                            }
                        }
                    }
                    for at in 0..M * N {
                        sums[at / N][at % N].store(&mut partial[at / N][at % N][lane..]);
                    }
                }
                for (row, partial) in (row..rows).zip(&partial) {
                    for (column, [a, b, c, d, e, f, g, h]) in (column..columns).zip(partial) {
                        lines[row * stride + column] = ((a + e) + (c + g)) + ((b + f) + (d + h));
                    }
                }
            }
        }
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

    pub fn size(&self) -> usize {
        self.size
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
        for_each_panel(&mut self.entries, stride, size * lines.len() / 2, |first, panel| {
            dispatch!(simd, isa => update_f64(isa, panel, first, [lines, lines], [first, size], stride, Store::Add));
        });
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
                update_f64(isa, panel, first, [done, done], [first, size], stride, Store::Subtract);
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
        self.solve_half(x);
        dispatch!(self.simd, _isa => for (row, line) in self.entries.chunks_exact(self.stride).enumerate().rev() {
            x[row] = (x[row] - dot(&x[row + 1..], &line[row + 1..])) / line[row];
        });
    }

    /// For a factor U, replaces `x` by U⁻ᵀx.
    pub fn solve_half(&self, x: &mut [f64]) {
        dispatch!(self.simd, _isa => for (row, line) in self.entries.chunks_exact(self.stride).enumerate() {
            x[row] /= line[row];
            let known = x[row];
            add_scaled(&mut x[row + 1..], -known, &line[row + 1..]);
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
                update_f64(isa, panel, first, factors, [band, (band + 4 * PAD).min(first)], stride, Store::Subtract);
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

/// JᵀJ summed in f32, which takes half the time. It serves where the diagonal will be raised far above its rounding.
pub(crate) struct RoughGram {
    simd: Simd,
    size: usize,
    stride: usize,
    lines: Buffer<f32>,
    entries: Buffer<f32>,
}

impl RoughGram {
    /// [`add`](Self::add) takes up to `lines` at once.
    pub fn new(simd: Simd, size: usize, lines: usize) -> Self {
        let stride = (size.div_ceil(WIDEST) | 1) * WIDEST;
        Self { simd, size, stride, lines: zeros(lines * stride), entries: zeros(size * stride) }
    }

    /// As [`Upper::add_gram`], for lines that are `pitch` apart.
    pub fn add(&mut self, lines: &[f64], pitch: usize) {
        #[inline(always)]
        fn run<I: Isa>(isa: I, panel: &mut [f32], first: usize, lines: &[f32], size: usize, stride: usize) {
            update_panel::<I::F32>(isa, panel, first, [lines, lines], [first, size], stride, Store::Add);
        }
        let (simd, size, stride) = (self.simd, self.size, self.stride);
        let narrow = &mut self.lines[..lines.len() / pitch * stride];
        dispatch!(simd, _isa => for (to, from) in narrow.chunks_exact_mut(stride).zip(lines.chunks_exact(pitch)) {
            to[..size].iter_mut().zip(from).for_each(|(to, from)| *to = *from as f32);
        });
        let narrow = &*narrow;
        for_each_panel(&mut self.entries, stride, size * narrow.len() / 4, |first, panel| {
            dispatch!(simd, isa => run(isa, panel, first, narrow, size, stride));
        });
    }

    /// Moves the sums into `gram`, and starts afresh.
    pub fn drain_into(&mut self, gram: &mut Upper) {
        let lines =
            gram.entries.chunks_exact_mut(gram.stride).zip(self.entries.chunks_exact_mut(self.stride));
        dispatch!(self.simd, _isa => for (to, from) in lines {
            to[..self.size].iter_mut().zip(from).for_each(|(to, from)| *to = std::mem::take(from).into());
            to[self.size..].fill(0.0);
        });
    }
}

/// `apply` gets the number of a panel's first line. `work` is in multiply-adds.
fn for_each_panel<T: Send>(
    entries: &mut [T],
    stride: usize,
    work: usize,
    apply: impl Fn(usize, &mut [T]) + Sync,
) {
    let apply = |(at, panel): (usize, &mut [T])| apply(at * PANEL, panel);
    if work < PARALLEL_WORK {
        entries.chunks_mut(PANEL * stride).enumerate().for_each(apply);
    } else {
        entries.par_chunks_mut(PANEL * stride).enumerate().for_each(apply);
    }
}

#[inline(always)]
fn update_f64<I: Isa>(
    isa: I,
    panel: &mut [f64],
    first: usize,
    factors: [&[f64]; 2],
    columns: [usize; 2],
    stride: usize,
    store: Store,
) {
    update_panel::<I::F64>(isa, panel, first, factors, columns, stride, store);
}

/// Applies AᵀB to a panel whose first line is number `first`, over a range of columns widened to whole vectors.
#[inline(always)]
fn update_panel<V: Lanes>(
    isa: V::Isa,
    panel: &mut [V::Element],
    first: usize,
    [a, b]: [&[V::Element]; 2],
    [from, to]: [usize; 2],
    stride: usize,
    store: Store,
) {
    let lanes = V::LEN;
    let from = from / lanes * lanes;
    if !a.is_empty() {
        let product = Product {
            size: [panel.len() / stride, (to - from).div_ceil(lanes), a.len() / stride],
            a: view(&a[first..], 1, stride),
            b: view(&b[from..], stride, lanes),
            c: view(&mut panel[from..], stride, lanes),
            store,
        };
        multiply::<V, SHARED>(isa, product);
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
