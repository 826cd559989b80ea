//! Integer programs as synchronous logic, and what that takes of an iCE40.
//!
//! A program becomes a netlist of small operations with exact ranges. A layout gives each its clock, which makes
//! a design: a list of registers. The cost model and the Verilog read only that.

mod design;
mod netlist;
mod pipeline;
mod rehearse;
mod resources;
mod serial;
mod soft;
mod step;
mod trainer;

pub(crate) use design::{Bit, Design, Logic, Signal, Wires};
use netlist::Netlist;
pub(crate) use netlist::Range;
pub use rehearse::Rehearsal;
pub use trainer::{Trainer, WordLengths};

use crate::fixed::{Op, Program, Word};
use crate::{Chip, Code, Cost, Layout};

/// The range of an input or output.
pub(crate) const CODE: Range = [-32_768, 32_767];

impl Code {
    /// Its predicted cost on its chip.
    pub fn cost(&self) -> Cost {
        if self.chip == Chip::Ice40 { self.cost_as(self.layout()) } else { self.program.cost(self.chip) }
    }

    /// Its predicted cost on an iCE40 in this layout. Float code has none.
    pub fn cost_as(&self, layout: Layout) -> Cost {
        if self.is_integer() { self.design(layout).cost() } else { Cost::default() }
    }

    /// For integer code.
    pub(crate) fn design(&self, layout: Layout) -> Design {
        Design::new(&self.program, &self.program.proved_ranges(), layout)
    }
}

impl Program {
    /// The ranges that its word and its ports imply, if factors fit 16 bits. The lowering aims at that.
    pub(crate) fn usual_ranges(&self) -> Vec<Range> {
        let mut ranges = vec![
            if self.word == Word::I16 { CODE } else { [i32::MIN.into(), i32::MAX.into()] };
            self.ops.len()
        ];
        self.outputs.iter().for_each(|&output| ranges[output] = CODE);
        for (at, op) in self.ops.iter().enumerate() {
            match *op {
                Op::Input(_) => ranges[at] = CODE,
                Op::Multiply(a, b) => [a, b]
                    .into_iter()
                    .filter(|&factor| self.constant_at(factor).is_none())
                    .for_each(|factor| ranges[factor] = CODE),
                _ => {}
            }
        }
        ranges
    }

    /// Its cost on any chip, found quickly.
    pub(crate) fn likely_cost(&self, chip: Chip, layout: Layout) -> Cost {
        if chip == Chip::Ice40 {
            Design::new(self, &self.usual_ranges(), layout).cost()
        } else {
            self.cost(chip)
        }
    }
}

impl Design {
    /// `ranges` holds each operation's result, whatever the inputs. Each port takes 16 bits.
    pub fn new(program: &Program, ranges: &[Range], layout: Layout) -> Self {
        let netlist = Netlist::new(program, ranges, &|input| 16 * input);
        let widths = vec![16; program.outputs.len()];
        match layout {
            Layout::Serial => serial::lay_out(&netlist, &widths),
            Layout::Pipeline => pipeline::lay_out(&netlist, &widths),
        }
    }
}
