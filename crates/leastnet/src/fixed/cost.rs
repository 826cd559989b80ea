//! What a program costs on a chip, without a compiler.
//!
//! A program is reduced to counts of what the compilers spend code on. The prices are a least-squares fit to
//! real builds, which `benchmarks/run prices` repeats.

use serde::Serialize;
use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::{Chip, Grid, Op, Program, Word, prices};
use crate::text::counted;

/// The cost of the integer function, or else the float one, at `-Os`, beyond that of an empty function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// Bytes of code and constants. For [`Chip::Host`], of constants alone. For [`Chip::Ice40`], logic cells.
    pub flash: u32,
    /// Bytes of stack. There are no static variables.
    pub ram: u32,
    /// The worst case, in the chip's [`time_unit`](Chip::time_unit).
    pub cycles: u32,
    /// For an FPGA.
    #[serde(flatten)]
    pub fabric: Option<Fabric>,
}

/// What a design takes of an iCE40.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Fabric {
    /// The 4-input LUTs.
    pub luts: u32,
    /// The 16 × 16 multipliers.
    pub dsps: u32,
    /// The block RAMs of 4,096 bits.
    pub rams: u32,
}

impl Fabric {
    /// All that the iCE40 UP5K has. Each of its logic cells has one LUT.
    pub const UP5K: Self = Self { luts: 5280, dsps: 8, rams: 30 };
}

impl Cost {
    /// Whether it is a design that an iCE40 UP5K cannot hold.
    pub fn exceeds_up5k(self) -> bool {
        let Fabric { luts, dsps, rams } = Fabric::UP5K;
        self.fabric.is_some_and(|fabric| self.flash > luts || fabric.dsps > dsps || fabric.rams > rams)
    }

    /// What a design takes of an iCE40, in words.
    pub fn describe_fabric(self) -> String {
        let Some(Fabric { luts, dsps, rams }) = self.fabric else { return String::new() };
        let parts = [(self.flash, "logic cell"), (luts, "LUT"), (dsps, "DSP"), (rams, "block RAM")]
            .map(|(count, part)| counted(count, part));
        let verdict = if self.exceeds_up5k() { ", which is too large for the UP5K" } else { "" };
        format!("about {} with {}, {} and {}{verdict}", parts[0], parts[1], parts[2], parts[3])
    }
}

/// Something that has a price.
#[derive(Clone, Copy, Debug, PartialEq, EnumCount, IntoStaticStr, VariantArray)]
pub(crate) enum Item {
    Function,
    Input,
    Output,
    Add,
    /// A constant of up to 8 bits, of 8 bits and a shift, or of any size.
    AddSmall,
    AddShifted,
    AddLarge,
    Multiply,
    MultiplySmall,
    MultiplyShifted,
    MultiplyLarge,
    /// A constant factor that is negative.
    Negative,
    /// A factor that is read again later, and so must be copied.
    Copy,
    /// An 8-bit chip's routines for products, which are there once.
    Routine,
    Shift,
    /// The bits that an 8-bit chip shifts one by one, in line or in a loop.
    ShiftBit,
    ShiftLoop,
    LoopBit,
    ClampEnd,
    Lookup,
    /// A call of a lookup or of tanh that is not put in line.
    Call,
    Axis,
    /// An axis whose gain takes more than a byte, or whose cells do.
    WideGain,
    ManyCells,
    Lerp,
    CoarseLerp,
    SignedLerp,
    /// An axis after the first, for each interpolation.
    DeepLerp,
    Tanh,
    /// The values alive at the worst point, beyond 2 and beyond 6.
    Saved,
    Spilled,
    /// Each read of a value while more than 6 are alive.
    Reload,
    /// Each product, times the values alive around it beyond 2. An 8-bit chip must move its operands about.
    Crowding,
}

/// For each item, how often it is in the code, and how often it is run.
struct Tally([[f64; 2]; Item::COUNT]);

impl Tally {
    fn add(&mut self, item: Item, in_code: f64, run: f64) {
        let [code, runs] = &mut self.0[item as usize];
        (*code, *runs) = (*code + in_code, *runs + run);
    }

    fn count(&mut self, item: Item, times: usize) {
        self.add(item, times as f64, times as f64);
    }

    fn lookup(&mut self, grid: &Grid, calls: usize) {
        let (axes, lerps) = (grid.axes.len(), (1 << grid.axes.len()) - 1);
        let among = |holds: fn(&super::Axis) -> bool| grid.axes.iter().filter(|axis| holds(axis)).count();
        let items = [
            (Item::Lookup, 1),
            (Item::Axis, axes),
            (Item::WideGain, among(|axis| axis.gain > 255 && !axis.gain.is_power_of_two())),
            (Item::ManyCells, among(|axis| axis.cells > 256)),
            (if grid.fraction_bits == 8 { Item::CoarseLerp } else { Item::Lerp }, lerps),
            (Item::SignedLerp, usize::from(grid.entry_type().0) * (lerps + 1)),
            (Item::DeepLerp, axes.saturating_sub(2) * lerps),
        ];
        items.into_iter().for_each(|(item, times)| self.add(item, times as f64, (times * calls) as f64));
        self.count(Item::Call, if calls > 1 { calls } else { 0 });
    }
}

impl Program {
    fn table_bytes(&self) -> usize {
        self.tables.iter().map(|grid| grid.entries.len() * grid.entry_type().1).sum()
    }

    /// On a processor.
    pub fn cost(&self, chip: Chip) -> Cost {
        let Some(prices) = prices::of(chip, self.word) else { return self.cost_on_host() };
        let mut total = [self.table_bytes() as f64, 0.0, 0.0];
        for ([in_code, run], [flash, cycles, ram]) in self.tally().0.iter().zip(prices) {
            total = [total[0] + in_code * flash, total[1] + run * cycles, total[2] + in_code * ram];
        }
        let [flash, cycles, ram] = total.map(|sum| sum.round() as u32);
        Cost { flash: flash.max(2), ram, cycles: cycles.max(2), fabric: None }
    }

    /// Bytes of constants, and arithmetic operations.
    fn cost_on_host(&self) -> Cost {
        let bytes = |constant: f64| if self.word == Word::F32 || constant.abs() > 32_767.0 { 4 } else { 2 };
        let (mut flash, mut cycles) = (self.table_bytes(), 0);
        for op in &self.ops {
            match *op {
                Op::Input(_) => {}
                Op::Constant(constant) => flash += bytes(constant),
                Op::Clamp(_, low, high) => [low, high]
                    .into_iter()
                    .flatten()
                    .for_each(|end| (flash, cycles) = (flash + bytes(end), cycles + 1)),
                Op::Lookup(_, ref arguments) => {
                    cycles += 5 * arguments.len() + 5 * ((1 << arguments.len()) - 1)
                }
                Op::Tanh(_) => cycles += 24,
                _ => cycles += 1,
            }
        }
        Cost { flash: flash.max(2) as u32, ram: 0, cycles: cycles.max(1) as u32, fabric: None }
    }

    pub fn cost_items(&self) -> Vec<(&'static str, f64, f64)> {
        let items = Item::VARIANTS
            .iter()
            .zip(self.tally().0)
            .map(|(item, [in_code, run])| (item.into(), in_code, run));
        items.chain([("TableBytes", self.table_bytes() as f64, 0.0)]).collect()
    }

    /// The operations as a compiler meets them: the parts of an expression come just before its statement.
    fn statement_order(&self) -> Vec<usize> {
        let (named, mut statement) = (self.named(), Vec::from_iter(0..self.ops.len()));
        for (at, op) in self.ops.iter().enumerate().rev() {
            op.operands()
                .into_iter()
                .filter(|&operand| !named[operand])
                .for_each(|operand| statement[operand] = statement[at]);
        }
        let mut order = Vec::from_iter(0..self.ops.len());
        order.sort_by_key(|&at| statement[at]);
        order
    }

    fn tally(&self) -> Tally {
        let (mut tally, mut unread) = (Tally([[0.0; 2]; Item::COUNT]), self.uses());
        let (mut alive, mut most_alive, mut calls, mut tanhs) = (0_usize, 0, vec![0; self.tables.len()], 0);
        for at in self.statement_order() {
            let op = &self.ops[at];
            let (constants, values): (Vec<usize>, Vec<usize>) =
                op.operands().into_iter().partition(|&value| self.constant_at(value).is_some());
            let constant = constants.first().and_then(|&value| self.constant_at(value));
            tally.count(
                Item::Reload,
                if alive > 6 { values.iter().filter(|&&value| value + 3 < at).count() } else { 0 },
            );
            for &value in &values {
                unread[value] -= 1;
                alive -= usize::from(unread[value] == 0);
            }
            tally.count(
                Item::Crowding,
                if matches!(op, Op::Multiply(..) | Op::Fraction(..)) { alive.clamp(2, 8) - 2 } else { 0 },
            );
            match (op, constant) {
                (Op::Constant(_), _) => continue,
                (Op::Input(_), _) => tally.count(Item::Input, 1),
                (Op::Add(..) | Op::Subtract(..), None) => tally.count(Item::Add, 1),
                (Op::Add(..) | Op::Subtract(..), Some(constant)) => {
                    tally.count([Item::AddSmall, Item::AddShifted, Item::AddLarge][self.size_of(constant)], 1)
                }
                (Op::Multiply(..) | Op::Fraction(..), None) => {
                    tally.count(Item::Multiply, 1);
                    tally.count(Item::Copy, usize::from(values.iter().all(|&value| unread[value] > 0)));
                }
                (Op::Multiply(..) | Op::Fraction(..), Some(constant)) => {
                    tally.count(
                        [Item::MultiplySmall, Item::MultiplyShifted, Item::MultiplyLarge]
                            [self.size_of(constant)],
                        1,
                    );
                    tally.count(Item::Negative, usize::from(constant < 0.0 && self.size_of(constant) < 2));
                }
                (&Op::Shift(_, by), _) => {
                    let (looped, in_line) = match (self.word, by.unsigned_abs() as usize) {
                        (_, bits) if bits % 8 == 0 => (0, 0),
                        (Word::I16, bits) if (3..7).contains(&(bits % 8)) => (bits % 8, 0),
                        (Word::I16, bits) => (0, (bits % 8).min(2)),
                        (_, 1) => (0, 1),
                        (_, bits) => (bits, 0),
                    };
                    let items = [
                        (Item::Shift, 1),
                        (Item::ShiftLoop, looped.min(1)),
                        (Item::LoopBit, looped),
                        (Item::ShiftBit, in_line),
                    ];
                    items.into_iter().for_each(|(item, times)| tally.count(item, times));
                }
                (Op::Clamp(_, low, high), _) => tally.count(Item::ClampEnd, low.iter().chain(high).count()),
                (&Op::Lookup(table, _), _) => calls[table] += 1,
                (Op::Tanh(_), _) => tanhs += 1,
            }
            alive += 1;
            most_alive = most_alive.max(alive);
        }
        self.tables.iter().zip(calls).for_each(|(grid, calls)| tally.lookup(grid, calls));
        let needs_routine = self.ops.iter().any(|op| {
            matches!(*op, Op::Fraction(_, b) if !self.is_short(b)) || matches!(op, Op::Multiply(..))
        }) || self.tables.iter().any(|grid| grid.fraction_bits > 8);
        tally.add(Item::Tanh, f64::from(tanhs > 0), tanhs as f64);
        let items = [
            (Item::Function, 1),
            (Item::Output, self.outputs.len() - 1),
            (Item::Routine, needs_routine.into()),
            (Item::Call, if tanhs > 1 { tanhs } else { 0 }),
            (Item::Saved, most_alive.clamp(2, 6) - 2),
            (Item::Spilled, most_alive.saturating_sub(6)),
        ];
        items.into_iter().for_each(|(item, times)| tally.count(item, times));
        tally
    }

    /// 0 for a constant that fits a byte, 1 if it does after a shift, and otherwise 2.
    fn size_of(&self, constant: f64) -> usize {
        let size = constant.abs() as u32;
        match self.word {
            Word::F32 => 2,
            Word::I16 => 2 - usize::from(size.is_multiple_of(256)),
            Word::I32 if size < 256 => 0,
            Word::I32 => 2 - usize::from(size >> size.trailing_zeros() < 256),
        }
    }
}
