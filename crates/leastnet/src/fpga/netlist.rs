//! A program as operations that each take one clock or none, with multiplies of at most 16 × 16 bits.

use std::collections::HashMap;

use super::{Bit, Logic, Wires};
use crate::fixed::{Grid, Op, Program};

/// The least and greatest value.
pub(crate) type Range = [i64; 2];

/// Operands are the numbers of earlier cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    /// From this bit of the input port on.
    Input(usize),
    Constant(i64),
    /// ⌊a·2ⁿ⌋. Like the next, it is only wiring.
    Shift(usize, i32),
    /// The lowest n bits.
    Low(usize, u32),
    Add(usize, usize),
    Subtract(usize, usize),
    /// A constant factor is the second.
    Multiply(usize, usize),
    /// The first if the second is 1, and otherwise 0.
    Gate(usize, usize),
    Clamp(usize, Option<i64>, Option<i64>),
    /// An entry of the table of this number.
    Read(usize, usize),
}

#[derive(Default)]
pub(super) struct Netlist {
    pub cells: Vec<Cell>,
    pub ranges: Vec<Range>,
    pub tables: Vec<Vec<i64>>,
    pub outputs: Vec<usize>,
    known: HashMap<Cell, usize>,
}

/// The bits that two's complement needs.
pub(super) fn signed_width([low, high]: Range) -> usize {
    65 - (!low).max(high).max(0).leading_zeros() as usize
}

/// The same, but without a sign that is always 0.
pub(super) fn width(range: Range) -> usize {
    (signed_width(range) - usize::from(range[0] >= 0)).max(1)
}

fn shifted(value: i64, by: i32) -> i64 {
    (value << by.max(0)) >> (-by).max(0)
}

impl Cell {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let (mut copy, mut operands) = (self, [None; 2]);
        operands.iter_mut().zip(copy.operands_mut()).for_each(|(slot, operand)| *slot = Some(*operand));
        operands.into_iter().flatten()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        let (a, b) = match self {
            Self::Input(_) | Self::Constant(_) => (None, None),
            Self::Shift(a, _) | Self::Low(a, _) | Self::Clamp(a, ..) | Self::Read(_, a) => (Some(a), None),
            Self::Add(a, b) | Self::Subtract(a, b) | Self::Multiply(a, b) | Self::Gate(a, b) => {
                (Some(a), Some(b))
            }
        };
        a.into_iter().chain(b)
    }

    pub fn is_wiring(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Shift(..) | Self::Low(..))
    }
}

impl Netlist {
    /// `place` gives the first bit of each input in the port.
    pub fn new(program: &Program, ranges: &[Range], place: &dyn Fn(usize) -> usize) -> Self {
        let (mut netlist, mut made) = (Self::default(), Vec::<usize>::new());
        let tables: Vec<[usize; 2]> = program.tables.iter().map(|grid| netlist.add_tables(grid)).collect();
        for (op, &range) in program.ops.iter().zip(ranges) {
            let cell = match *op {
                Op::Input(input) => netlist.push(Cell::Input(place(input))),
                Op::Constant(value) => netlist.constant(value as i64),
                Op::Add(a, b) => netlist.push(Cell::Add(made[a], made[b])),
                Op::Subtract(a, b) => netlist.push(Cell::Subtract(made[a], made[b])),
                Op::Multiply(a, b) => netlist.multiply(made[a], made[b]),
                Op::Fraction(a, b) => {
                    let product = netlist.multiply(made[a], made[b]);
                    let upper = netlist.push(Cell::Shift(product, -15));
                    netlist.push(Cell::Clamp(upper, None, Some(32_767)))
                }
                Op::Shift(a, by) => netlist.push(Cell::Shift(made[a], by)),
                Op::Clamp(a, low, high) => {
                    netlist.push(Cell::Clamp(made[a], low.map(|end| end as i64), high.map(|end| end as i64)))
                }
                Op::Lookup(table, ref arguments) => netlist.look_up(
                    &program.tables[table],
                    tables[table],
                    &arguments.iter().map(|&argument| made[argument]).collect::<Vec<_>>(),
                ),
                Op::Tanh(_) => unreachable!("only float programs have tanh"),
            };
            netlist.narrow(cell, range);
            made.push(cell);
        }
        netlist.outputs = program.outputs.iter().map(|&output| made[output]).collect();
        netlist
    }

    pub fn narrow(&mut self, cell: usize, [low, high]: Range) {
        self.ranges[cell] = self.ranges[cell].map(|end| end.clamp(low, high));
    }

    pub fn constant(&mut self, value: i64) -> usize {
        self.push(Cell::Constant(value))
    }

    pub fn constant_at(&self, cell: usize) -> Option<i64> {
        if let Cell::Constant(value) = self.cells[cell] { Some(value) } else { None }
    }

    /// Returns an earlier cell if that has the same value.
    pub fn push(&mut self, cell: Cell) -> usize {
        let (range, is) =
            (|at: usize| self.ranges[at], |at: usize, value: i64| self.constant_at(at) == Some(value));
        let range = match cell {
            Cell::Shift(a, 0) => return a,
            Cell::Add(a, b) | Cell::Subtract(a, b) if is(b, 0) => return a,
            Cell::Add(a, b) if self.constant_at(a).is_some() && self.constant_at(b).is_none() => {
                return self.push(Cell::Add(b, a));
            }
            Cell::Clamp(a, low, high) if low.is_some_and(|low| low <= range(a)[0]) => {
                return self.push(Cell::Clamp(a, None, high));
            }
            Cell::Clamp(a, low, high) if high.is_some_and(|high| high >= range(a)[1]) => {
                return self.push(Cell::Clamp(a, low, None));
            }
            Cell::Clamp(a, None, None) => return a,
            Cell::Input(_) => [i32::MIN.into(), i32::MAX.into()],
            Cell::Constant(value) => [value; 2],
            Cell::Shift(a, by) => match self.cells[a] {
                Cell::Shift(inner, first) if first > 0 || by < 0 => {
                    return self.push(Cell::Shift(inner, first + by));
                }
                _ => range(a).map(|end| shifted(end, by)),
            },
            Cell::Low(a, bits) => match self.cells[a] {
                Cell::Shift(inner, by @ 1..) => {
                    let low = self.push(Cell::Low(inner, bits.saturating_sub(by as u32)));
                    return self.push(Cell::Shift(low, by));
                }
                Cell::Constant(value) => [value & ((1 << bits) - 1); 2],
                _ => [0, (1 << bits) - 1],
            },
            Cell::Add(a, b) => [range(a)[0] + range(b)[0], range(a)[1] + range(b)[1]],
            Cell::Subtract(a, b) => [range(a)[0] - range(b)[1], range(a)[1] - range(b)[0]],
            Cell::Multiply(a, b) | Cell::Gate(a, b) => {
                let products = range(a).into_iter().flat_map(|a| range(b).map(|b| a * b));
                products
                    .fold([i64::MAX, i64::MIN], |[low, high], product| [low.min(product), high.max(product)])
            }
            Cell::Clamp(a, low, high) => {
                range(a).map(|end| end.clamp(low.unwrap_or(i64::MIN), high.unwrap_or(i64::MAX)))
            }
            Cell::Read(table, address) => {
                match self.constant_at(address).and_then(|at| self.tables[table].get(at as usize)) {
                    Some(&entry) => [entry; 2],
                    None => self.table_range(table),
                }
            }
        };
        let cell = if range[0] == range[1] { Cell::Constant(range[0]) } else { cell };
        *self.known.entry(cell).or_insert_with(|| {
            self.cells.push(cell);
            self.ranges.push(range);
            self.cells.len() - 1
        })
    }

    pub fn table_range(&self, table: usize) -> Range {
        self.tables[table]
            .iter()
            .fold([i64::MAX, i64::MIN], |[low, high], &entry| [low.min(entry), high.max(entry)])
    }

    /// A value as an odd constant or an unshifted cell, times a power of two.
    fn factored(&mut self, cell: usize) -> (usize, i32) {
        match self.cells[cell] {
            Cell::Shift(inner, by @ 1..) => (inner, by),
            Cell::Constant(value) if value != 0 => {
                (self.constant(value >> value.trailing_zeros()), value.trailing_zeros() as i32)
            }
            _ => (cell, 0),
        }
    }

    fn multiply(&mut self, a: usize, b: usize) -> usize {
        let [(a, up), (b, more)] =
            if self.constant_at(a).is_some() { [b, a] } else { [a, b] }.map(|cell| self.factored(cell));
        let product =
            match [(a, b), (b, a)].into_iter().find(|&(wide, _)| signed_width(self.ranges[wide]) > 16) {
                _ if self.constant_at(b) == Some(1) => a,
                None => self.push(Cell::Multiply(a, b)),
                // A multiplier takes 16 signed bits, so a wider factor goes in two parts.
                Some((wide, other)) => {
                    let [upper, lower] = if width(self.ranges[wide]) == 16 {
                        let half = self.constant(32_768);
                        [half, self.push(Cell::Subtract(wide, half))]
                    } else {
                        let upper = self.push(Cell::Shift(wide, -15));
                        [self.push(Cell::Shift(upper, 15)), self.push(Cell::Low(wide, 15))]
                    };
                    let [upper, lower] = [upper, lower].map(|part| self.multiply(other, part));
                    self.push(Cell::Add(upper, lower))
                }
            };
        self.push(Cell::Shift(product, up + more))
    }

    /// The entries, and the rise from each to the next along the last axis. That axis has no entry for its end.
    fn add_tables(&mut self, grid: &Grid) -> [usize; 2] {
        let run = grid.axes.last().map_or(1, |axis| axis.cells + 1);
        let pairs = || {
            grid.entries
                .chunks(run)
                .flat_map(|run| run.windows(2))
                .map(|pair| [pair[0], pair[1]].map(i64::from))
        };
        self.tables.extend([
            pairs().map(|[entry, _]| entry).collect(),
            pairs().map(|[entry, next]| next - entry).collect(),
        ]);
        [self.tables.len() - 2, self.tables.len() - 1]
    }

    fn look_up(&mut self, grid: &Grid, tables: [usize; 2], arguments: &[usize]) -> usize {
        let (mut first, mut stride, mut axes) = (self.constant(0), 1, Vec::new());
        for (at, (axis, &argument)) in grid.axes.iter().zip(arguments).rev().enumerate() {
            // No argument leaves its domain: that was proved with the rest of the program.
            let (origin, gain) = (i64::from(axis.origin), self.constant(axis.gain.into()));
            self.narrow(argument, axis.domain().map(i64::from));
            let position = if axis.gain.is_power_of_two() || self.ranges[argument][1] - origin < 32_768 {
                let origin = self.constant(origin);
                let offset = self.push(Cell::Subtract(argument, origin));
                self.multiply(offset, gain)
            } else {
                let (product, start) =
                    (self.multiply(argument, gain), self.constant(origin * i64::from(axis.gain)));
                self.push(Cell::Subtract(product, start))
            };
            let (cell, step) = (self.push(Cell::Shift(position, -16)), self.constant(stride));
            let distance = self.multiply(cell, step);
            first = self.push(Cell::Add(first, distance));
            let kept = self.push(Cell::Shift(position, grid.fraction_bits as i32 - 16));
            axes.push((stride, self.push(Cell::Low(kept, grid.fraction_bits))));
            stride *= (axis.cells + usize::from(at > 0)) as i64;
        }
        self.interpolate(tables, first, 0, &axes, grid.fraction_bits as i32)
    }

    /// `axes` has each one's stride and fraction, last axis first.
    fn interpolate(
        &mut self,
        tables: [usize; 2],
        first: usize,
        corner: i64,
        axes: &[(i64, usize)],
        bits: i32,
    ) -> usize {
        let (inner, (stride, fraction)) = (&axes[..axes.len() - 1], axes[axes.len() - 1]);
        let [start, rise] = if inner.is_empty() {
            let corner = self.constant(corner);
            let address = self.push(Cell::Add(first, corner));
            tables.map(|table| self.push(Cell::Read(table, address)))
        } else {
            let [start, end] =
                [corner, corner + stride].map(|corner| self.interpolate(tables, first, corner, inner, bits));
            let rise = self.push(Cell::Subtract(end, start));
            self.narrow(rise, super::CODE);
            [start, rise]
        };
        let product = self.multiply(rise, fraction);
        let part = self.push(Cell::Shift(product, -bits));
        let value = self.push(Cell::Add(start, part));
        let [entries, rises] = tables.map(|table| &self.tables[table]);
        let ends = entries.iter().zip(rises).flat_map(|(entry, rise)| [*entry, entry + rise]);
        self.narrow(value, ends.fold([i64::MAX, i64::MIN], |[low, high], end| [low.min(end), high.max(end)]));
        value
    }

    /// Drops the entries beyond the reach of any address. Unless `is_shared`, each read gets a table of its own.
    pub fn with_trimmed_tables(mut self, is_shared: bool) -> Self {
        let (whole, mut places) = (std::mem::take(&mut self.tables), HashMap::new());
        let reads: Vec<_> = self
            .live()
            .into_iter()
            .filter_map(|cell| {
                if let Cell::Read(table, address) = self.cells[cell] {
                    Some((cell, table, address))
                } else {
                    None
                }
            })
            .collect();
        for (cell, table, address) in reads {
            let place = *places.entry(if is_shared { table } else { cell }).or_insert(self.tables.len());
            self.tables.resize(self.tables.len().max(place + 1), Vec::new());
            let count = (self.ranges[address][1].max(1) as usize + 1)
                .min(whole[table].len())
                .max(self.tables[place].len());
            (self.tables[place], self.cells[cell]) =
                (whole[table][..count].to_vec(), Cell::Read(place, address));
            self.narrow(cell, self.table_range(place));
        }
        self
    }

    /// The cell with a register that a value is wired from, unless it is a constant.
    pub fn source(&self, cell: usize) -> Option<usize> {
        if self.cells[cell].is_wiring() {
            self.cells[cell].operands().next().and_then(|inner| self.source(inner))
        } else {
            Some(cell)
        }
    }

    fn bit(&self, cell: usize, at: usize) -> Bit {
        let room = match self.cells[cell] {
            // The factors may have been narrowed since the product's range was found.
            Cell::Multiply(a, b) => signed_width(self.ranges[a]).max(2) + signed_width(self.ranges[b]).max(2),
            _ => usize::MAX,
        };
        let top = width(self.ranges[cell]).min(room) - 1;
        match self.cells[cell] {
            _ if at > top => {
                if self.ranges[cell][0] < 0 {
                    self.bit(cell, top)
                } else {
                    Bit::Zero
                }
            }
            Cell::Constant(value) => {
                if value >> at & 1 == 1 {
                    Bit::One
                } else {
                    Bit::Zero
                }
            }
            Cell::Shift(a, by) => at.checked_add_signed(-by as isize).map_or(Bit::Zero, |at| self.bit(a, at)),
            Cell::Low(a, _) => self.bit(a, at),
            _ => Bit::Of(cell, at),
        }
    }

    /// A value's lowest bits, as bits of cells with registers.
    pub fn wires(&self, cell: usize, count: usize) -> Wires {
        (0..count).map(|at| self.bit(cell, at)).collect()
    }

    /// What a cell's register takes, and its width. Here, an input is read from no cell at all.
    pub fn logic(&self, cell: usize) -> (Logic, usize) {
        let (count, signed) =
            (width(self.ranges[cell]), |a: usize| self.wires(a, signed_width(self.ranges[a]).max(2)));
        let logic = match self.cells[cell] {
            Cell::Input(first) => Logic::Input(first),
            Cell::Add(a, b) | Cell::Subtract(a, b) => Logic::Sum(
                [a, b].map(|operand| self.wires(operand, count)),
                matches!(self.cells[cell], Cell::Subtract(..)),
            ),
            Cell::Multiply(a, b) => {
                return (Logic::Product([a, b].map(signed)), signed(a).len() + signed(b).len());
            }
            Cell::Gate(a, b) => Logic::Gate([self.wires(a, count), self.wires(b, 1)]),
            Cell::Clamp(a, low, high) => Logic::Clamp(signed(a), low, high),
            Cell::Read(table, address) => {
                return (
                    Logic::Read(table, self.wires(address, width([0, self.tables[table].len() as i64 - 1]))),
                    width(self.table_range(table)),
                );
            }
            Cell::Constant(_) | Cell::Shift(..) | Cell::Low(..) => Logic::Copy(self.wires(cell, count)),
        };
        (logic, count)
    }

    /// The cells with registers that an output depends on, in order.
    pub fn live(&self) -> Vec<usize> {
        let mut is_needed = vec![false; self.cells.len()];
        self.outputs.iter().for_each(|&output| is_needed[output] = true);
        for at in (0..self.cells.len()).rev() {
            if is_needed[at] {
                self.cells[at].operands().for_each(|operand| is_needed[operand] = true);
            }
        }
        (0..self.cells.len()).filter(|&at| is_needed[at] && !self.cells[at].is_wiring()).collect()
    }

    /// The cells with registers that a cell reads.
    pub fn sources(&self, cell: usize) -> impl Iterator<Item = usize> {
        self.cells[cell].operands().filter_map(|operand| self.source(operand))
    }
}
