//! One multiplier, and one port for each table, shared in time.
//!
//! The inputs are held, so every other register settles by itself. Only those that take from a shared unit need
//! to know their step. A sum of products gathers in one register.

use std::collections::{BTreeMap, BTreeSet};

use super::design::rewired;
use super::netlist::{Cell, Netlist, signed_width, width};
use super::{Bit, Design, Layout, Logic, Wires};

/// From this many constant factors on, they are kept in a block RAM.
const CONSTANTS_FOR_RAM: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Multiplier,
    Table(usize),
}

impl Unit {
    fn of(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Multiply(..) => Some(Self::Multiplier),
            Cell::Read(table, _) => Some(Self::Table(table)),
            _ => None,
        }
    }

    /// The steps from its operands to its result. A DSP is fast only with registers on both sides.
    fn delay(self) -> usize {
        if self == Self::Multiplier { 2 } else { 1 }
    }
}

struct Plan<'a> {
    netlist: &'a Netlist,
    live: Vec<usize>,
    /// How often each cell is read.
    uses: Vec<usize>,
    /// For each unit that is shared, its cell in each step.
    units: BTreeMap<Unit, BTreeMap<usize, usize>>,
    /// For an adder, the cell that it takes straight from a shared unit.
    fused: BTreeMap<usize, usize>,
    /// The first step in which each cell's register has its value.
    ready: Vec<usize>,
}

/// `widths` are those of the outputs.
pub(super) fn lay_out(netlist: &Netlist, widths: &[usize]) -> Design {
    // One adder is smaller than a way into the multiplier, and sooner done.
    let netlist = &netlist
        .softened(|cell| netlist.soft_rows(cell).is_some_and(|[rows, _]| rows < 2))
        .with_trimmed_tables(true);
    let plan = Plan::new(netlist);
    let latency = plan.live.iter().map(|&cell| plan.ready[cell]).max().unwrap_or(1);
    let mut design = Design {
        layout: Layout::Serial,
        signals: Vec::new(),
        tables: netlist.tables.clone(),
        outputs: Vec::new(),
        latency,
    };
    let signals = plan.allot(&mut design);
    let moved = |cell: usize, at: usize| Bit::Of(signals.of_cells[cell], at);
    for (&unit, steps) in &plan.units {
        plan.wire_unit(&mut design, unit, signals.of_units[&unit], &moved);
        for (step, &cell) in
            steps.iter().filter(|&(_, &cell)| signals.of_cells[cell] != signals.of_units[&unit])
        {
            let held = &mut design.signals[signals.of_cells[cell]];
            (held.logic, held.when) =
                (Logic::Copy(all(signals.of_units[&unit], held.width)), vec![step + unit.delay()]);
        }
    }
    for &cell in plan.live.iter().filter(|&&cell| plan.shared_unit(cell).is_none()) {
        let signal = signals.of_cells[cell];
        match (plan.addends(cell), netlist.logic(cell).0) {
            (None, logic) => design.signals[signal].logic = logic.rewired(moved),
            (Some(_), _) if plan.continued(cell).is_some() => {}
            (Some([other, taken]), logic) => {
                let count = design.signals[signal].width;
                let is_first = matches!(netlist.cells[cell], Cell::Subtract(first, _) if first == taken);
                let [mut other, mut taken] =
                    [other, taken].map(|operand| rewired(&netlist.wires(operand, count), moved));
                let steps: Vec<usize> = plan
                    .fused
                    .keys()
                    .filter(|&&adder| signals.of_cells[adder] == signal)
                    .map(|&adder| plan.ready[adder] - 1)
                    .collect();
                if let (Some(by), [_, _, ..]) = (plan.product_shift(cell), &steps[..]) {
                    // The products differ in size, so the sign comes from the multiplier's top.
                    let bit = |at: usize| {
                        at.checked_add_signed(-by as isize)
                            .map(|at| Bit::Of(signals.of_units[&Unit::Multiplier], at.min(31)))
                    };
                    taken = (0..count).map(|at| bit(at).unwrap_or(Bit::Zero)).collect();
                    other = select(
                        &mut design,
                        vec![(steps[..1].to_vec(), other), (steps[1..].to_vec(), all(signal, count))],
                        true,
                    );
                }
                let pair = if is_first { [taken, other] } else { [other, taken] };
                (design.signals[signal].logic, design.signals[signal].when) =
                    (Logic::Sum(pair, matches!(logic, Logic::Sum(_, true))), steps);
            }
        }
    }
    design.outputs = netlist
        .outputs
        .iter()
        .zip(widths)
        .flat_map(|(&output, &width)| rewired(&netlist.wires(output, width), moved))
        .collect();
    design
}

fn all(signal: usize, width: usize) -> Wires {
    (0..width).map(|at| Bit::Of(signal, at)).collect()
}

/// Adds a multiplexer, with equal choices merged, and returns its bits.
fn select(design: &mut Design, choices: Vec<(Vec<usize>, Wires)>, is_wire: bool) -> Wires {
    let (width, mut merged) = (choices[0].1.len(), Vec::<(Vec<usize>, Wires)>::new());
    for (steps, wires) in choices {
        match merged.iter_mut().find(|(_, known)| *known == wires) {
            Some((known, _)) => known.extend(steps),
            None => merged.push((steps, wires)),
        }
    }
    if let [(steps, _)] = &mut merged[..] {
        steps.clear();
    }
    let signal = design.push(Logic::Select(merged), width);
    design.signals[signal].is_wire = is_wire;
    all(signal, width)
}

struct Signals {
    of_cells: Vec<usize>,
    of_units: BTreeMap<Unit, usize>,
}

impl<'a> Plan<'a> {
    fn new(netlist: &'a Netlist) -> Self {
        let (live, count) = (netlist.live(), netlist.cells.len());
        let (mut uses, mut users) = (vec![0; count], BTreeMap::<Unit, usize>::new());
        let outputs = netlist.outputs.iter().filter_map(|&output| netlist.source(output));
        live.iter()
            .flat_map(|&cell| netlist.sources(cell))
            .chain(outputs)
            .for_each(|source| uses[source] += 1);
        live.iter()
            .filter_map(|&cell| Unit::of(netlist.cells[cell]))
            .for_each(|unit| *users.entry(unit).or_default() += 1);
        let units = users
            .into_iter()
            .filter(|&(_, users)| users > 1)
            .map(|(unit, _)| (unit, BTreeMap::new()))
            .collect();
        let mut plan = Self { netlist, live, uses, units, fused: BTreeMap::new(), ready: vec![0; count] };
        let mut depth = vec![0; count];
        for &cell in &plan.live {
            depth[cell] =
                plan.delay(cell) + netlist.sources(cell).map(|source| depth[source]).max().unwrap_or(0);
            let candidates = netlist
                .sources(cell)
                .filter(|&source| plan.uses[source] == 1 && plan.shared_unit(source).is_some());
            if let (Cell::Add(..) | Cell::Subtract(..), Some(source)) =
                (netlist.cells[cell], candidates.max_by_key(|&source| depth[source]))
            {
                plan.fused.insert(cell, source);
            }
        }
        plan.schedule();
        plan
    }

    fn shared_unit(&self, cell: usize) -> Option<Unit> {
        Unit::of(self.netlist.cells[cell]).filter(|unit| self.units.contains_key(unit))
    }

    fn delay(&self, cell: usize) -> usize {
        self.shared_unit(cell).map_or(1, Unit::delay)
    }

    /// The cell with the longest way still to go gets the first free step.
    fn schedule(&mut self) {
        let (netlist, mut way) = (self.netlist, vec![0; self.netlist.cells.len()]);
        for &cell in self.live.iter().rev() {
            let from_here = way[cell] + self.delay(cell);
            netlist.sources(cell).for_each(|source| way[source] = way[source].max(from_here));
        }
        let taken: BTreeSet<usize> = self.fused.values().copied().collect();
        let mut order: Vec<usize> = self.live.iter().copied().filter(|cell| !taken.contains(cell)).collect();
        order.sort_by_key(|&cell| std::cmp::Reverse(way[cell] + self.delay(cell)));
        for cell in order {
            let worker = self.fused.get(&cell).copied().unwrap_or(cell);
            let [own, others] = [worker, cell]
                .map(|cell| netlist.sources(cell).map(|source| self.ready[source]).max().unwrap_or(0));
            self.ready[cell] = 1 + match self
                .shared_unit(worker)
                .and_then(|unit| Some((unit.delay(), self.units.get_mut(&unit)?)))
            {
                None => own,
                Some((delay, steps)) => {
                    let step = (own.max(others.saturating_sub(if worker == cell { 0 } else { delay }))..)
                        .find(|step| !steps.contains_key(step))
                        .unwrap_or(own);
                    steps.insert(step, worker);
                    step + delay
                }
            };
        }
    }

    /// For an adder that takes from a shared unit: its other operand, and that one.
    fn addends(&self, cell: usize) -> Option<[usize; 2]> {
        let (Cell::Add(a, b) | Cell::Subtract(a, b)) = self.netlist.cells[cell] else { return None };
        self.fused
            .get(&cell)
            .map(|&source| if self.netlist.source(b) == Some(source) { [a, b] } else { [b, a] })
    }

    /// For an adder that adds a product straight from the multiplier, how that is shifted.
    fn product_shift(&self, adder: usize) -> Option<i32> {
        let [_, taken] =
            self.addends(adder).filter(|_| matches!(self.netlist.cells[adder], Cell::Add(..)))?;
        let (product, by) =
            if let Cell::Shift(inner, by) = self.netlist.cells[taken] { (inner, by) } else { (taken, 0) };
        matches!(self.netlist.cells[product], Cell::Multiply(..)).then_some(by)
    }

    /// The adder whose register this one goes on adding to, since both take the same bits of the multiplier.
    fn continued(&self, cell: usize) -> Option<usize> {
        let ([earlier, _], by) = (self.addends(cell)?, self.product_shift(cell)?);
        (self.uses[earlier] == 1 && self.product_shift(earlier) == Some(by)).then_some(earlier)
    }

    /// Makes the registers, as yet without their logic.
    fn allot(&self, design: &mut Design) -> Signals {
        let netlist = self.netlist;
        let of_unit = |(&unit, steps): (&Unit, &BTreeMap<usize, usize>)| {
            let width = if unit == Unit::Multiplier {
                32
            } else {
                steps.values().map(|&cell| netlist.logic(cell).1).max().unwrap_or(1)
            };
            (unit, design.push(Logic::Copy(Vec::new()), width))
        };
        let (of_units, mut of_cells): (BTreeMap<_, _>, _) =
            (self.units.iter().map(of_unit).collect(), vec![0; netlist.cells.len()]);
        for &cell in &self.live {
            let count = width(netlist.ranges[cell]);
            of_cells[cell] = match (self.shared_unit(cell), self.continued(cell)) {
                (Some(unit), _) if self.ready[cell] == 0 => of_units[&unit],
                (Some(_), _) => design.push(Logic::Copy(Vec::new()), count),
                (None, None) => design.push(Logic::Copy(Vec::new()), netlist.logic(cell).1),
                (None, Some(earlier)) => {
                    let gathering = &mut design.signals[of_cells[earlier]];
                    gathering.width = gathering.width.max(count);
                    of_cells[earlier]
                }
            };
        }
        Signals { of_cells, of_units }
    }

    fn wire_unit(
        &self,
        design: &mut Design,
        unit: Unit,
        signal: usize,
        moved: &impl Fn(usize, usize) -> Bit,
    ) {
        let (netlist, steps) = (self.netlist, &self.units[&unit]);
        if let Unit::Table(table) = unit {
            let address = |(&step, &cell): (&usize, &usize)| {
                (vec![step], netlist.logic(cell).0.rewired(moved).operands_mut()[0].clone())
            };
            design.signals[signal].logic =
                Logic::Read(table, select(design, steps.iter().map(address).collect(), true));
            return;
        }
        let (mut sides, mut constants) = ([Vec::<(Vec<usize>, Wires)>::new(), Vec::new()], Vec::new());
        for (&step, &cell) in steps {
            let Cell::Multiply(a, b) = netlist.cells[cell] else { continue };
            let mut factors = [a, b].map(|factor| rewired(&netlist.wires(factor, 16), moved));
            let known = |factors: [&Wires; 2]| {
                sides
                    .iter()
                    .zip(factors)
                    .filter(|(side, factor)| side.iter().any(|(_, known)| known == *factor))
                    .count()
            };
            if netlist.constant_at(b).is_none()
                && known([&factors[1], &factors[0]]) > known([&factors[0], &factors[1]])
            {
                factors.reverse();
            }
            constants.extend(netlist.constant_at(b).map(|factor| (step, factor)));
            sides.iter_mut().zip(factors).for_each(|(side, factor)| side.push((vec![step], factor)));
        }
        if constants.len() >= CONSTANTS_FOR_RAM {
            // The RAM is read a step ahead, and gives 0 where the factor is not a constant.
            let mut table = vec![0; (design.latency + 1).next_power_of_two()];
            constants.iter().for_each(|&(step, factor)| table[step - 1] = factor);
            let count = constants.iter().map(|&(_, factor)| signed_width([factor; 2])).max().unwrap_or(1);
            design.tables.push(table);
            let memory = design.push(Logic::ReadByStep(design.tables.len() - 1), count);
            sides[1].retain(|(_, wires)| wires.iter().any(|bit| bit.place().is_some()));
            sides[1].push((Vec::new(), (0..16).map(|at| Bit::Of(memory, at.min(count - 1))).collect()));
        }
        design.signals[signal].logic = Logic::Product(sides.map(|choices| select(design, choices, false)));
    }
}
