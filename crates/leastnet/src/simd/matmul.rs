//! The one matrix product behind forward passes, gradients, JᵀJ and Cholesky.
//!
//! A general BLAS does not serve here: its set-up costs more than a whole product of this size, it
//! cannot give each lane its own matrix, and its rounding differs between processors.

use super::{Isa, Lanes, enter};

/// A matrix within a slice: entry (i, j) starts at `i * row + j * column`.
#[derive(Clone, Copy)]
pub(crate) struct View<T> {
    pub data: T,
    pub row: usize,
    pub column: usize,
}

#[inline(always)]
pub(crate) fn view<T>(data: T, row: usize, column: usize) -> View<T> {
    View { data, row, column }
}

/// What becomes of the product.
#[derive(Clone, Copy)]
pub(crate) enum Store {
    Set,
    /// The same, where the first line of B is all ones, so that the sums can start from the first column of A.
    SetFromBias,
    Add,
    Subtract,
}

/// C(m × n) from A(m × k) · B(k × n). Entries of B and C are vectors.
pub(crate) struct Product<'a, E> {
    pub size: [usize; 3],
    pub a: View<&'a [E]>,
    pub b: View<&'a [E]>,
    pub c: View<&'a mut [E]>,
    pub store: Store,
}

/// Entries of A are single numbers, shared by all lanes.
pub(crate) const SHARED: bool = true;
/// Entries of A are vectors: each lane has a matrix of its own.
pub(crate) const PER_LANE: bool = false;

/// Each entry is summed in order of k, so the result does not depend on the tiling or the vector width.
#[inline(never)]
pub(crate) fn multiply<V: Lanes, const SPLAT: bool>(isa: V::Isa, mut product: Product<'_, V::Element>) {
    let [m, n, k] = product.size;
    if m == 0 || n == 0 || k == 0 {
        return;
    }
    let Product { a, b, c, .. } = &product;
    // These three checks cover every access that `tile` makes.
    assert!(fits(a.data.len(), [m, k], [a.row, a.column], if SPLAT { 1 } else { V::LEN }));
    assert!(fits(b.data.len(), [k, n], [b.row, b.column], V::LEN));
    assert!(fits(c.data.len(), [m, n], [c.row, c.column], V::LEN));
    enter!(isa, {
        let (roomy, product, mut j) = (V::Isa::REGISTERS >= 32, &mut product, 0);
        while j < n {
            j += match (n - j, roomy) {
                (1, _) => strip::<V, SPLAT, 8, 1>(isa, product, j),
                (2, false) => strip::<V, SPLAT, 6, 2>(isa, product, j),
                (2, true) => strip::<V, SPLAT, 8, 2>(isa, product, j),
                (3 | 5 | 6, false) => strip::<V, SPLAT, 4, 3>(isa, product, j),
                (3 | 5 | 6, true) => strip::<V, SPLAT, 6, 3>(isa, product, j),
                (_, false) => strip::<V, SPLAT, 3, 4>(isa, product, j),
                (_, true) => strip::<V, SPLAT, 6, 4>(isa, product, j),
            };
        }
    });
}

#[inline(always)]
fn fits(len: usize, size: [usize; 2], stride: [usize; 2], width: usize) -> bool {
    let reach = |axis: usize| (size[axis] - 1).saturating_mul(stride[axis]);
    reach(0).saturating_add(reach(1)).saturating_add(width) <= len
}

/// Computes the `N` columns from `j` on, and returns `N`.
#[inline(always)]
fn strip<V: Lanes, const SPLAT: bool, const M: usize, const N: usize>(
    isa: V::Isa,
    product: &mut Product<'_, V::Element>,
    j: usize,
) -> usize {
    let (m, mut i) = (product.size[0], 0);
    while i < m {
        i += match m - i {
            // A last tile of one line would wait on its own sums, and a bias makes 2ⁿ + 1 lines common.
            5 | 9 if M > 5 => tile::<V, SPLAT, 5, N>(isa, product, i, j),
            left if left >= M && (M != 3 || left != 4) => tile::<V, SPLAT, M, N>(isa, product, i, j),
            4.. if M > 4 => tile::<V, SPLAT, 4, N>(isa, product, i, j),
            2.. => tile::<V, SPLAT, 2, N>(isa, product, i, j),
            _ => tile::<V, SPLAT, 1, N>(isa, product, i, j),
        };
    }
    N
}

/// Computes `M` × `N` entries in registers, and returns `M`.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices address both the registers and the matrices")]
fn tile<V: Lanes, const SPLAT: bool, const M: usize, const N: usize>(
    isa: V::Isa,
    product: &mut Product<'_, V::Element>,
    i: usize,
    j: usize,
) -> usize {
    let Product { size: [_, _, depth], a, b, ref mut c, store } = *product;
    let mut sums = [[V::zero(isa); N]; M];
    macro_rules! left {
        ($m:expr, $k:expr) => {{
            let at = (i + $m) * a.row + $k * a.column;
            if SPLAT { V::splat(isa, span(a.data, at, 1)[0]) } else { load::<V>(isa, a.data, at) }
        }};
    }
    let has_bias = matches!(store, Store::SetFromBias);
    if has_bias {
        for m in 0..M {
            sums[m] = [left!(m, 0); N];
        }
    }
    for k in usize::from(has_bias)..depth {
        macro_rules! right {
            ($n:expr) => {
                load::<V>(isa, b.data, k * b.row + (j + $n) * b.column)
            };
        }
        // The shorter side stays in registers while the longer one streams past.
        if M < N {
            let mut held = [V::zero(isa); M];
            for m in 0..M {
                held[m] = left!(m, k);
            }
            for n in 0..N {
                let right = right!(n);
                for m in 0..M {
                    sums[m][n] = held[m].fma(right, sums[m][n]);
                }
            }
        } else {
            let mut held = [V::zero(isa); N];
            for n in 0..N {
                held[n] = right!(n);
            }
            for m in 0..M {
                let left = left!(m, k);
                for n in 0..N {
                    sums[m][n] = left.fma(held[n], sums[m][n]);
                }
            }
        }
    }
    macro_rules! write_back {
        (|$old:pat_param, $sum:ident| $new:expr) => {
            for m in 0..M {
                for n in 0..N {
                    let entry = span_mut(c.data, (i + m) * c.row + (j + n) * c.column, V::LEN);
                    let ($old, $sum) = (V::load(isa, entry), sums[m][n]);
                    $new.store(entry);
                }
            }
        };
    }
    match store {
        Store::Set | Store::SetFromBias => write_back!(|_, sum| sum),
        Store::Add => write_back!(|old, sum| old + sum),
        Store::Subtract => write_back!(|old, sum| old - sum),
    }
    M
}

#[inline(always)]
fn load<V: Lanes>(isa: V::Isa, data: &[V::Element], at: usize) -> V {
    V::load(isa, span(data, at, V::LEN))
}

#[inline(always)]
#[expect(unsafe_code, reason = "checked indexing makes Adam 25% to 50% slower at batches of 32 to 256 rows")]
fn span<E>(data: &[E], at: usize, len: usize) -> &[E] {
    debug_assert!(at + len <= data.len());
    // SAFETY: `tile` asks only for entries within `size`, and `multiply` checked that those fit.
    unsafe { data.get_unchecked(at..at + len) }
}

#[inline(always)]
#[expect(unsafe_code, reason = "as in `span`")]
fn span_mut<E>(data: &mut [E], at: usize, len: usize) -> &mut [E] {
    debug_assert!(at + len <= data.len());
    // SAFETY: as in `span`.
    unsafe { data.get_unchecked_mut(at..at + len) }
}
