//! Targets that the caller's own code computes.

use std::fmt;

use super::input::{check_names, describe_point, spread_points};
use super::samples::is_usable;
use super::{Input, Samples};
use crate::{Error, Result};

/// What a [`Function`] gives for some points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// One for each output, or none for `y`, or `y1`, `y2`, …
    pub names: Vec<String>,
    /// The outputs at each point, row after row.
    pub values: Vec<f64>,
}

type Evaluate<'a> = dyn Fn(&[f64]) -> Result<Answers> + Sync + 'a;

/// A black box over some ranges. It can be sampled and searched, but nothing can be proved of it.
pub struct Function<'a> {
    inputs: Vec<Input>,
    evaluate: Box<Evaluate<'a>>,
}

impl<'a> Function<'a> {
    /// `evaluate` gets many points at once, row after row.
    pub fn new(inputs: &[Input], evaluate: impl Fn(&[f64]) -> Result<Answers> + Sync + 'a) -> Result<Self> {
        check_names(inputs)?;
        Ok(Self { inputs: inputs.to_vec(), evaluate: Box::new(evaluate) })
    }

    /// Its inputs, in order.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Its values at points that cover the ranges evenly. The default is 1,024 to 8,192 of them.
    pub fn samples(&self, count: Option<usize>) -> Result<Samples> {
        self.samples_at(&spread_points(&self.inputs, count)?)
    }

    pub(crate) fn samples_at(&self, points: &[f64]) -> Result<Samples> {
        let (Answers { mut names, values }, rows) =
            ((self.evaluate)(points)?, points.len() / self.inputs.len());
        let width = values.len() / rows.max(1);
        if width == 0 || width * rows != values.len() || ![0, width].contains(&names.len()) {
            return Err(Error::Data(format!("the function gave {} values for {rows} points", values.len())));
        }
        if names.is_empty() {
            names = (1..=width).map(|at| if width == 1 { "y".into() } else { format!("y{at}") }).collect();
        }
        let mut cells = Vec::with_capacity(points.len() + values.len());
        for (point, answer) in points.chunks_exact(self.inputs.len()).zip(values.chunks_exact(width)) {
            if let Some(at) = answer.iter().position(|&value| !is_usable(value)) {
                let (name, value, place) = (&names[at], answer[at], describe_point(&self.inputs, point));
                return Err(Error::Data(format!("`{name}` is {value:e} at {place}; narrow the range")));
            }
            cells.extend(point.iter().chain(answer));
        }
        Ok(Samples::unchecked(self.inputs.iter().map(|input| input.name.clone()).collect(), names, cells))
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
