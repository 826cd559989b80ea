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
                unrolled!(row < side, {
                    if let Some(values) =
                        rows.get(row * from_stride + column..row * from_stride + column + side)
                    {
                        block[row] = I::F32::load(isa, values);
                    }
                });
                let block = turned(block);
                unrolled!(row < side, block[row].store(&mut to[(column + row) * to_stride + band * side..]));
            }
        }
    });
}

/// A loop of up to [`WIDEST`] turns. The compiler leaves it rolled, which forces a block into memory.
macro_rules! unrolled {
    ($index:ident < $count:expr, $body:expr) => {
        unrolled!(@ $index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $index:ident, $count:expr, $body:expr, $($turn:literal)*) => {
        $(if $turn < $count {
            let $index: usize = $turn;
            $body;
        })*
    };
}
pub(crate) use unrolled;

/// Transposes the first `V::LEN` vectors: log₂ perfect shuffles swap the row and column bits of each index.
#[inline(always)]
pub(crate) fn turned<V: Interleave>(block: [V; WIDEST]) -> [V; WIDEST] {
    #[inline(always)]
    fn shuffle<V: Interleave>(before: [V; WIDEST], if_wider_than: usize) -> [V; WIDEST] {
        let mut after = before;
        for i in 0..if V::LEN > if_wider_than { V::LEN / 2 } else { 0 } {
            (after[2 * i], after[2 * i + 1]) = before[i].interleave(before[i + V::LEN / 2]);
        }
        after
    }
    shuffle(shuffle(shuffle(shuffle(block, 1), 2), 4), 8)
}
