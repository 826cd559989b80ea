//! Between the user's units and a program's codes. The generated wrappers do the same arithmetic.

use super::Word;
use crate::{Column, Error, Input, Result};

/// A real input is within this many steps of its code: a half, and the wrapper's four f32 roundings.
pub(crate) const INPUT_SLACK: f64 = 0.512;

impl Column {
    /// The port for an input. The range fills the `i16` codes, so that no code needs clamping.
    pub(crate) fn for_input(input: &Input, word: Word) -> Self {
        let [low, high] = input.range;
        let (offset, scale) = match word {
            Word::F32 => (0.0, 1.0),
            _ if input.integer && low >= -32_767.0 && high <= 32_767.0 => (0.0, 1.0),
            _ if input.integer && high - low <= 65_535.0 && low.abs() < 1e7 => {
                (((low + high + 1.0) / 2.0).floor(), 1.0)
            }
            _ => {
                let offset = f64::from((0.5 * (low + high)) as f32);
                (offset, f64::from((((high - offset).max(offset - low) / 32_767.5) as f32).next_up()))
            }
        };
        Self {
            name: input.name.clone(),
            range: input.range,
            offset,
            scale,
            integer: input.integer,
            ..Self::default()
        }
    }

    /// The first and last code that a value in its range can get.
    pub(crate) fn codes(&self) -> [i32; 2] {
        let slack = if self.is_raw() { 0.0 } else { INPUT_SLACK };
        let [low, high] = self.range.map(|end| (end - self.offset) / self.scale);
        [(low - slack).ceil(), (high + slack).floor()].map(|code| code.clamp(-32_768.0, 32_767.0) as i32)
    }

    /// Whether its codes are its values, less a whole offset.
    pub(crate) fn is_raw(&self) -> bool {
        self.integer && self.scale == 1.0
    }
}

impl Input {
    /// The range of a model's input.
    pub fn of(column: &Column) -> Result<Self> {
        if !column.has_range() {
            let name = &column.name;
            return Err(Error::setting(
                "range",
                format!(
                    "the model does not record the range of `{name}`; give one for each input, such as --range {name}=0..1"
                ),
            ));
        }
        Ok(Self { integer: column.integer, ..Self::new(&column.name, column.range[0], column.range[1])? })
    }
}

impl Word {
    /// An `f32` travels as its bits.
    #[inline]
    pub fn encode(self, column: &Column, value: f64) -> i32 {
        if self == Self::F32 {
            return (value as f32).to_bits() as i32;
        }
        let steps = (value - column.offset) as f32 * column.gain() as f32;
        (if steps > -32_768.0 { steps.min(32_767.0) + 32_768.5 } else { 0.0 }) as i32 - 32_768
    }

    #[inline]
    pub fn decode(self, column: &Column, code: i32) -> f64 {
        column.offset
            + column.scale
                * if self == Self::F32 { f32::from_bits(code as u32).into() } else { f64::from(code) }
    }

    /// The most that the wrapper's f32 arithmetic adds to the error of an output up to this size.
    pub fn wrapper_error(self, column: &Column, size: f64) -> f64 {
        if self == Self::F32 { 0.0 } else { f64::from(f32::EPSILON) * (column.offset.abs() + 1.01 * size) }
    }
}
