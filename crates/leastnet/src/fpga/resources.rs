//! What a design takes of an iCE40, without a synthesiser.
//!
//! A logic cell has a 4-input LUT, a carry and a flip-flop, which can take only that LUT's output.

use std::collections::HashSet;

use super::{Bit, Design, Layout, Logic, Signal};
use crate::{Cost, Fabric};

/// A longer table goes into block RAM.
const MOST_ENTRIES_IN_LOGIC: usize = 32;

/// Each holds 4,096 bits, 2 to 16 wide.
pub(super) fn block_rams(entries: usize, width: usize) -> usize {
    [16, 8, 4, 2]
        .into_iter()
        .map(|wide| width.div_ceil(wide) * entries.div_ceil(4096 / wide))
        .min()
        .unwrap_or(0)
}

/// The LUTs of a function of this many inputs that is a tree of ANDs and ORs.
fn tree(inputs: usize) -> usize {
    inputs.saturating_sub(1).div_ceil(3)
}

#[derive(Default)]
struct Tally {
    luts: usize,
    /// Cells with only a carry or only a flip-flop.
    others: usize,
    dsps: usize,
    rams: usize,
}

impl Design {
    /// The block RAMs of one port to a table, or 0 if it is kept in logic.
    pub fn table_rams(&self, table: usize, width: usize) -> usize {
        let entries = self.tables[table].len();
        if entries > MOST_ENTRIES_IN_LOGIC { block_rams(entries, width) } else { 0 }
    }

    pub fn cost(&self) -> Cost {
        let (used, counter) = (self.used_bits(), self.counter_bits());
        let control = if self.layout == Layout::Serial { 4 } else { 1 };
        let mut tally = Tally { luts: control + counter, others: self.latency, ..Tally::default() };
        for (signal, used) in self.signals.iter().zip(used) {
            self.count(signal, used, &mut tally);
        }
        let [luts, others, dsps, rams] =
            [tally.luts, tally.others, tally.dsps, tally.rams].map(|count| count as u32);
        Cost {
            flash: luts + others,
            ram: 0,
            cycles: self.latency as u32,
            fabric: Some(Fabric { luts, dsps, rams }),
        }
    }

    fn count(&self, Signal { width, logic, when, .. }: &Signal, used: u64, tally: &mut Tally) {
        let (read, top) = (used.count_ones() as usize, (64 - used.leading_zeros()) as usize);
        tally.luts += tree(when.len());
        match logic {
            Logic::Input(_) | Logic::Copy(_) => tally.others += read,
            Logic::Delay(_, clocks) => {
                tally.rams += block_rams(clocks + 1, *width);
                tally.luts += self.counter_bits() / 2;
            }
            Logic::Sum([a, b], subtracts) => {
                // Up to the first place where both can be 1, bits only pass through.
                let passes = (0..top)
                    .take_while(|&at| b[at] == Bit::Zero || (a[at] == Bit::Zero && !subtracts))
                    .count();
                let sums = (used >> passes).count_ones() as usize;
                // A carry cannot take an inverted bit from its own cell.
                let inverted: HashSet<_> =
                    b[passes..top].iter().filter_map(|bit| bit.place()).filter(|_| *subtracts).collect();
                tally.luts += sums + inverted.len();
                tally.others += read - sums + (top - passes - sums) + 1;
            }
            Logic::Product([a, b]) if a.len() + b.len() < 11 => tally.luts += 2 * a.len() * b.len(),
            Logic::Product(_) => tally.dsps += 1,
            Logic::Gate(_) => tally.others += read,
            Logic::Clamp(value, low, high) => {
                let test = |end: i64| {
                    let size = if end < 0 { -end } else { end + i64::from(Some(end) == *high) } as u64;
                    if size.is_power_of_two() || size == 0 {
                        tree(value.len().saturating_sub(size.max(1).ilog2() as usize))
                    } else {
                        value.len()
                    }
                };
                tally.luts += read + low.iter().chain(high).map(|&end| test(end)).sum::<usize>();
            }
            Logic::Read(table, _) => match self.table_rams(*table, *width) {
                0 => tally.luts += read * if self.tables[*table].len() > 16 { 3 } else { 1 },
                rams => {
                    tally.rams += rams;
                    tally.luts += if self.tables[*table].len() > 2048 { 2 * read } else { 0 };
                }
            },
            Logic::ReadByStep(table) => tally.rams += block_rams(self.tables[*table].len(), *width),
            Logic::Select(choices) => {
                let inputs = |(steps, bit): (&Vec<usize>, Bit)| match bit {
                    Bit::Zero => 0,
                    Bit::One => 1,
                    Bit::Of(..) => 1 + usize::from(!steps.is_empty()),
                };
                let columns: HashSet<Vec<Bit>> =
                    (0..*width).map(|at| choices.iter().map(|(_, wires)| wires[at]).collect()).collect();
                let of_column = |column: Vec<Bit>| {
                    tree(choices.iter().map(|(steps, _)| steps).zip(column).map(inputs).sum())
                };
                tally.luts += columns
                    .into_iter()
                    .map(of_column)
                    .chain(choices.iter().map(|(steps, _)| tree(steps.len())))
                    .sum::<usize>();
            }
        }
    }
}
