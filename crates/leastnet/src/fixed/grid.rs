//! Interpolated tables.

use serde::{Deserialize, Serialize};

use super::Word;

/// The most inputs of one lookup, and the most cells along each.
pub(crate) const MOST_AXES: usize = 4;
pub(crate) const MOST_CELLS: usize = 8192;
/// The most that neighbouring entries may differ. Each later axis can add one, and it still fits an `i16`.
pub(crate) const MOST_RISE: i32 = 32_759;

/// (x − `origin`) × `gain` has the number of x's cell in its upper 16 bits, and a fraction in its lower 16.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Axis {
    pub origin: i16,
    pub gain: u32,
    pub cells: usize,
}

/// Between entries a and b, at the fraction f, the value is a + ⌊(b − a)·f / 2¹⁶⌋. The last axis goes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Grid {
    pub axes: Vec<Axis>,
    /// Only this many upper bits of each fraction count: 8 or 15 in a 16-bit program, and otherwise 16.
    pub fraction_bits: u32,
    /// The last axis varies fastest.
    pub entries: Vec<i16>,
}

impl Axis {
    /// Up to `cells` cells over these codes.
    pub fn covering([low, high]: [i32; 2], cells: usize) -> Self {
        let gain = ((cells.min(MOST_CELLS) << 16) / (high - low + 1) as usize).clamp(1, 1 << 16);
        Self { origin: low as i16, gain: gain as u32, cells: (((high - low) as usize * gain) >> 16) + 1 }
    }

    /// The first and last code that it takes.
    pub fn domain(&self) -> [i32; 2] {
        let origin = i32::from(self.origin);
        [origin, (origin + (((self.cells << 16) - 1) / self.gain as usize) as i32).min(32_767)]
    }

    /// The code at a place that is counted in cells.
    pub fn code_at(&self, place: f64) -> f64 {
        f64::from(self.origin) + place * 65_536.0 / f64::from(self.gain)
    }
}

impl Grid {
    /// The distance between neighbouring entries along each axis.
    pub fn strides(&self) -> Vec<usize> {
        (0..self.axes.len())
            .map(|at| self.axes[at + 1..].iter().map(|axis| axis.cells + 1).product())
            .collect()
    }

    /// How far, in cells, a fraction falls short on average by losing its lower bits.
    pub fn lag(&self) -> f64 {
        0.5 / f64::from(1 << self.fraction_bits)
    }

    /// The least and greatest entry.
    pub fn span(&self) -> [i16; 2] {
        self.entries
            .iter()
            .fold([i16::MAX, i16::MIN], |[low, high], &entry| [low.min(entry), high.max(entry)])
    }

    /// Whether the entries need a sign, and their bytes.
    pub fn entry_type(&self) -> (bool, usize) {
        match self.span() {
            [0..=255, 0..=255] => (false, 1),
            [-128..=127, -128..=127] => (true, 1),
            [low, _] => (low < 0, 2),
        }
    }

    fn has_small_rises(&self) -> bool {
        self.strides().iter().zip(&self.axes).all(|(&stride, axis)| {
            let rises = |run: &[i16]| {
                run.iter()
                    .zip(&run[stride..])
                    .all(|(&a, &b)| (i32::from(b) - i32::from(a)).abs() <= MOST_RISE)
            };
            self.entries.chunks(stride * (axis.cells + 1)).all(rises)
        })
    }

    pub(super) fn is_well_formed(&self, word: Word) -> bool {
        matches!((word, self.fraction_bits), (Word::I16, 8 | 15) | (Word::I32, 16))
            && (1..=MOST_AXES).contains(&self.axes.len())
            && self
                .axes
                .iter()
                .all(|axis| (1..=MOST_CELLS).contains(&axis.cells) && (1..=1 << 16).contains(&axis.gain))
            && self.entries.len() as u64
                == self.axes.iter().map(|axis| axis.cells as u64 + 1).product::<u64>()
            && self.has_small_rises()
    }
}
