//! The one program form that tables, polynomials and nets are all lowered to.
//!
//! The simulator, the cost model, the verifier and the emitters read nothing else.

mod bounds;
mod chip;
mod cost;
mod enclosure;
mod grid;
mod ports;
mod prices;
#[cfg(test)]
pub(crate) mod random;
mod simulate;
mod tidy;

pub use chip::{Chip, Layout};
pub use cost::{Cost, Fabric};
pub(crate) use enclosure::{Enclosure, SLOPES};
pub(crate) use grid::{Axis, Grid, MOST_AXES, MOST_CELLS, MOST_RISE};
pub(crate) use ports::INPUT_SLACK;
use serde::{Deserialize, Serialize};
pub(crate) use simulate::Simulator;
use strum::IntoStaticStr;

const MOST_OPS: usize = 100_000;

/// The type of every value in a program. Inputs, outputs and table entries of the integer ones are `i16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Word {
    I16,
    I32,
    F32,
}

/// One operation. Operands are the numbers of earlier ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Op {
    Input(usize),
    Constant(f64),
    Add(usize, usize),
    Subtract(usize, usize),
    Multiply(usize, usize),
    /// ⌊a·b / 2¹⁵⌋, but at most 32767, on `i16` only.
    Fraction(usize, usize),
    /// ⌊a·2ⁿ⌋, on integers only.
    Shift(usize, i32),
    /// A missing end is open. NaN goes to the lower end.
    Clamp(usize, Option<f64>, Option<f64>),
    /// Interpolates in the table of this number, on integers only.
    Lookup(usize, Vec<usize>),
    /// On `f32` only.
    Tanh(usize),
}

/// Straight-line code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {
    pub word: Word,
    pub ops: Vec<Op>,
    pub tables: Vec<Grid>,
    pub outputs: Vec<usize>,
}

impl Word {
    /// The nearest constant that it holds.
    pub fn nearest(self, value: f64) -> f64 {
        match self {
            Self::I16 => f64::from((value.round() as i16).max(-i16::MAX)),
            Self::I32 => f64::from((value.round() as i32).max(-i32::MAX)),
            Self::F32 => f64::from(value as f32),
        }
    }

    /// The choices for [`Grid::fraction_bits`], finest first.
    pub fn fraction_bits(self) -> &'static [u32] {
        if self == Self::I16 { &[15, 8] } else { &[16] }
    }
}

impl Op {
    pub fn operands(&self) -> Vec<usize> {
        self.clone().operands_mut().into_iter().map(|operand| *operand).collect()
    }

    fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Input(_) | Self::Constant(_) => Vec::new(),
            Self::Shift(a, _) | Self::Clamp(a, ..) | Self::Tanh(a) => vec![a],
            Self::Add(a, b) | Self::Subtract(a, b) | Self::Multiply(a, b) | Self::Fraction(a, b) => {
                vec![a, b]
            }
            Self::Lookup(_, arguments) => arguments.iter_mut().collect(),
        }
    }
}

impl Program {
    pub fn new(word: Word) -> Self {
        Self { word, ops: Vec::new(), tables: Vec::new(), outputs: Vec::new() }
    }

    pub fn push(&mut self, op: Op) -> usize {
        self.ops.push(op);
        self.ops.len() - 1
    }

    pub fn with_constant(&mut self, op: fn(usize, usize) -> Op, value: usize, constant: f64) -> usize {
        let constant = self.push(Op::Constant(self.word.nearest(constant)));
        self.push(op(value, constant))
    }

    /// The sum of some values, each with whether it is to be subtracted.
    pub fn total(&mut self, mut parts: Vec<(usize, bool)>) -> usize {
        let lead = parts.iter().position(|&(_, is_negative)| !is_negative);
        let first = lead.map_or_else(|| self.push(Op::Constant(0.0)), |lead| parts.remove(lead).0);
        parts.into_iter().fold(first, |sum, (part, is_negative)| {
            self.push(if is_negative { Op::Subtract(sum, part) } else { Op::Add(sum, part) })
        })
    }

    pub fn constant_at(&self, value: usize) -> Option<f64> {
        if let Op::Constant(constant) = self.ops[value] { Some(constant) } else { None }
    }

    /// Whether a value is a constant with no bits in its lower byte. That halves an 8-bit chip's multiplies.
    pub fn is_short(&self, value: usize) -> bool {
        self.constant_at(value).is_some_and(|constant| constant % 256.0 == 0.0)
    }

    /// How often each value is read, as an operand or as an output.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.ops.len()];
        self.ops
            .iter()
            .flat_map(Op::operands)
            .chain(self.outputs.iter().copied())
            .for_each(|value| uses[value] += 1);
        uses
    }

    /// Which values get a statement of their own in source code. The others are parts of expressions.
    pub fn named(&self) -> Vec<bool> {
        let mut named: Vec<bool> = self.uses().iter().map(|&uses| uses > 1).collect();
        self.outputs.iter().for_each(|&output| named[output] = true);
        for (at, op) in self.ops.iter().enumerate() {
            named[at] |= matches!(op, Op::Input(_) | Op::Clamp(..) | Op::Lookup(..) | Op::Tanh(_));
            if !matches!(op, Op::Add(..) | Op::Subtract(..) | Op::Shift(..)) {
                op.operands().into_iter().for_each(|operand| named[operand] = true);
            }
        }
        named
    }

    /// Whether it can be run at all. That nothing overflows is for the verifier to prove.
    pub fn is_well_formed(&self, inputs: usize) -> bool {
        let is_float = self.word == Word::F32;
        let is_literal = |value: f64| value.is_finite() && self.word.nearest(value) == value;
        let is_valid = |(at, op): (usize, &Op)| {
            op.operands().iter().all(|&operand| operand < at)
                && match *op {
                    Op::Input(input) => input < inputs,
                    Op::Constant(value) => is_literal(value),
                    Op::Add(..) | Op::Subtract(..) | Op::Multiply(..) => true,
                    Op::Fraction(..) => self.word == Word::I16,
                    Op::Shift(_, by) => {
                        !is_float && by.unsigned_abs() < if self.word == Word::I16 { 15 } else { 31 }
                    }
                    Op::Clamp(_, low, high) => {
                        low.into_iter().chain(high).all(is_literal)
                            && low.zip(high).is_none_or(|(low, high)| low <= high)
                    }
                    Op::Lookup(table, ref arguments) => {
                        !is_float
                            && self.tables.get(table).is_some_and(|grid| grid.axes.len() == arguments.len())
                    }
                    Op::Tanh(_) => is_float,
                }
        };
        self.ops.len() <= MOST_OPS
            && self.tables.iter().all(|grid| grid.is_well_formed(self.word))
            && self.ops.iter().enumerate().all(is_valid)
            && self.outputs.iter().all(|&output| output < self.ops.len())
    }
}
