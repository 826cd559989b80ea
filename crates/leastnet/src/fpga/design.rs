//! Synchronous logic: registers, and what each takes on a clock.

use std::collections::HashSet;

use super::Layout;

/// A bit of a signal, or a constant one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bit {
    Zero,
    One,
    Of(usize, usize),
}

/// The lowest bit first.
pub(crate) type Wires = Vec<Bit>;

#[derive(Clone, Debug)]
pub(crate) enum Logic {
    /// The input port, from this bit on.
    Input(usize),
    Copy(Wires),
    /// The same, this many clocks later, through a block RAM.
    Delay(Wires, usize),
    /// With whether the second is subtracted.
    Sum([Wires; 2], bool),
    /// Of signed factors.
    Product([Wires; 2]),
    /// The first where the second, of one bit, is 1.
    Gate([Wires; 2]),
    /// Of a signed value.
    Clamp(Wires, Option<i64>, Option<i64>),
    /// From the table of this number, at this address.
    Read(usize, Wires),
    /// From the table of this number, at the number of the current step.
    ReadByStep(usize),
    /// Each choice counts in its steps or, if it has none, always.
    Select(Vec<(Vec<usize>, Wires)>),
}

#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub width: usize,
    pub logic: Logic,
    /// The steps in which it takes a value, or none if it does on every clock.
    pub when: Vec<usize>,
    /// Whether it has no register.
    pub is_wire: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub layout: Layout,
    pub signals: Vec<Signal>,
    pub tables: Vec<Vec<i64>>,
    pub outputs: Wires,
    /// The clocks from the one that takes an input to the one that has its result.
    pub latency: usize,
}

impl Logic {
    pub fn operands_mut(&mut self) -> Vec<&mut Wires> {
        match self {
            Self::Input(_) | Self::ReadByStep(_) => Vec::new(),
            Self::Copy(wires) | Self::Delay(wires, _) | Self::Clamp(wires, ..) | Self::Read(_, wires) => {
                vec![wires]
            }
            Self::Sum(pair, _) | Self::Product(pair) | Self::Gate(pair) => pair.iter_mut().collect(),
            Self::Select(choices) => choices.iter_mut().map(|(_, wires)| wires).collect(),
        }
    }

    /// Each bit that it reads, as a signal and a place in that.
    pub fn reads(&self) -> Vec<(usize, usize)> {
        self.clone()
            .operands_mut()
            .into_iter()
            .flat_map(|wires| wires.iter())
            .filter_map(|bit| bit.place())
            .collect()
    }

    /// With other bits in place of those that it reads.
    pub fn rewired(mut self, moved: impl Fn(usize, usize) -> Bit) -> Self {
        self.operands_mut().into_iter().for_each(|wires| *wires = rewired(wires, &moved));
        self
    }
}

impl Bit {
    pub fn place(self) -> Option<(usize, usize)> {
        if let Self::Of(signal, at) = self { Some((signal, at)) } else { None }
    }
}

pub(super) fn rewired(wires: &[Bit], moved: impl Fn(usize, usize) -> Bit) -> Wires {
    wires.iter().map(|bit| bit.place().map_or(*bit, |(signal, at)| moved(signal, at))).collect()
}

impl Design {
    /// Adds a register that takes a value on every clock, and returns its number.
    pub(super) fn push(&mut self, logic: Logic, width: usize) -> usize {
        self.signals.push(Signal { width, logic, when: Vec::new(), is_wire: false });
        self.signals.len() - 1
    }

    /// The signals that could be both the output register of one DSP and the input register of another.
    pub fn between_dsps(&self) -> HashSet<usize> {
        // A DSP has three registers and an adder after its multiplier.
        let (mut room, mut between) = (vec![0_u8; self.signals.len()], HashSet::new());
        for (at, Signal { logic, .. }) in self.signals.iter().enumerate() {
            let sources = logic.reads().into_iter().map(|(source, _)| source);
            room[at] = match logic {
                Logic::Product(_) => {
                    between.extend(sources.filter(|&source| room[source] > 0));
                    3
                }
                Logic::Copy(_) | Logic::Sum(..) => {
                    sources.map(|source| room[source].saturating_sub(1)).max().unwrap_or(0)
                }
                _ => 0,
            };
        }
        between
    }

    /// For each signal, a mask of the bits that something reads.
    pub fn used_bits(&self) -> Vec<u64> {
        let mut used = vec![0; self.signals.len()];
        let reads = self.signals.iter().flat_map(|signal| signal.logic.reads());
        reads
            .chain(self.outputs.iter().filter_map(|bit| bit.place()))
            .for_each(|(signal, at)| used[signal] |= 1 << at);
        used
    }

    /// The bits of the counter that addresses its delays, or its table of constants. 0 if it has none.
    pub fn counter_bits(&self) -> usize {
        let span = |signal: &Signal| match signal.logic {
            Logic::Delay(_, clocks) => Some(clocks),
            Logic::ReadByStep(table) => Some(self.tables[table].len() - 1),
            _ => None,
        };
        self.signals.iter().filter_map(span).max().map_or(0, |most| most.max(1).ilog2() as usize + 1)
    }
}
