//! Matrix transposition in registers.

use super::lanes::Interleave;
use super::{Isa, Lanes, WIDEST, enter};

/// Writes `from`, whose rows are `from_stride` apart, with its first `columns` columns as the rows of `to`.
///
/// `columns` is a multiple of the vector width. Each row of `to` is padded with zeros to whole vectors.
#[inline(never)]
pub(crate) fn transpose<I: Isa>(
    isa: I,
    from: &[f32],
    from_stride: usize,
    columns: usize,
    to: &mut [f32],
    to_stride: usize,
) {
    let side = I::F32::LEN;
    enter!(isa, {
        for (band, rows) in from.chunks(side * from_stride).enumerate() {
            for column in (0..columns).step_by(side) {
                let mut block = [I::F32::zero(isa); WIDEST];
                for (row, vector) in block[..side].iter_mut().enumerate() {
                    if let Some(values) = rows.get(row * from_stride + column..) {
                        *vector = if values.len() < side { *vector } else { I::F32::load(isa, values) };
                    }
                }
                // log2(side) perfect shuffles swap the row and column bits of each element's index.
                for _ in 0..side.ilog2() {
                    let before = block;
                    for i in 0..side / 2 {
                        (block[2 * i], block[2 * i + 1]) = before[i].interleave(before[i + side / 2]);
                    }
                }
                for (row, vector) in block[..side].iter().enumerate() {
                    vector.store(&mut to[(column + row) * to_stride + band * side..]);
                }
            }
        }
    });
}
