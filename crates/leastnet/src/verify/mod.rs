//! How far a program can be from the truth: by proof, by a search for the worst case, or by measurement.

mod check;
mod errors;
mod prove;
mod search;
mod truth;

pub(crate) use check::SEARCH_MARGIN;
pub use check::{Effort, Finding};
pub(crate) use errors::Errors;
pub(crate) use search::{Worst, search, spread};
pub(crate) use truth::{Interpolant, Truth, changed_outputs};

use crate::fixed::{Program, Simulator};
use crate::{Column, Simd};

/// One output of a program, with its ports.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    /// It has this one output.
    pub program: &'a Program,
    pub inputs: &'a [Column],
    pub output: &'a Column,
    /// The output's place among those of the truth.
    pub target: usize,
    pub simd: Simd,
}

impl Subject<'_> {
    /// Its values at these points, which are given row after row.
    pub fn values(&self, points: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; points.len() / self.inputs.len()];
        Simulator::new(self.program, self.simd).apply(
            [self.inputs, std::slice::from_ref(self.output)],
            points,
            self.inputs.len(),
            &mut values,
        );
        values
    }

    /// The most that the wrapper adds to any error.
    pub fn wrapper_error(&self) -> f64 {
        self.program
            .word
            .wrapper_error(self.output, 1.5 * self.output.range[0].abs().max(self.output.range[1].abs()))
    }
}
