//! Formulas: parsed to a list of steps, which run on numbers or on intervals.

mod domain;
mod function;
mod interval;
mod landmarks;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use function::{Binary, Unary};
pub(crate) use interval::Interval;

use super::input::{check_names, spread_points};
use super::{Input, Samples};
use crate::error::suggest;
use crate::{Error, Result};

/// One operation. Operands are the numbers of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Constant(f64),
    Input(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

/// Something that a formula can be evaluated on.
pub(crate) trait Number: Clone {
    fn constant(value: f64) -> Self;
    fn unary(&self, function: Unary) -> Self;
    fn binary(&self, operator: Binary, other: &Self) -> Self;
}

/// Statements such as `g = ln(H/100); y = 2*g`, with the ranges of their inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    text: String,
    inputs: Vec<Input>,
    steps: Vec<Step>,
    /// For each step, its place in the text.
    spans: Vec<Range<usize>>,
    outputs: Vec<(String, usize)>,
}

impl Formula {
    /// The outputs are the statements named in `targets`, or else the last one.
    ///
    /// It is an error if an output is found not to be finite somewhere in the ranges.
    pub fn parse(text: &str, inputs: Vec<Input>, targets: &[String]) -> Result<Self> {
        check_names(&inputs)?;
        let formula = Self::unchecked(text, inputs, targets)?;
        formula.check_domain().map(|()| formula)
    }

    /// Over the columns of a table, so its domain is checked row by row.
    pub(crate) fn of_columns(text: &str, names: &[&str]) -> Result<Self> {
        Self::unchecked(text, names.iter().copied().map(Input::column).collect(), &[])
    }

    fn unchecked(text: &str, inputs: Vec<Input>, targets: &[String]) -> Result<Self> {
        let parse::Parsed { steps, spans, statements } = parse::parse(text, &inputs)?;
        let find = |target: &String| {
            statements.iter().rfind(|(name, _)| name == target).cloned().ok_or_else(|| {
                let hint = suggest(target, statements.iter().map(|(name, _)| name.as_str()));
                Error::setting("target", format!("the formula does not define `{target}`; {hint}"))
            })
        };
        let outputs = match targets {
            [] => statements.last().cloned().into_iter().collect(),
            _ => targets.iter().map(find).collect::<Result<_>>()?,
        };
        let mut formula = Self { text: text.to_owned(), inputs, steps, spans, outputs };
        formula.drop_unused_steps();
        Ok(formula)
    }

    /// The text that it was parsed from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its inputs, in order.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The names of its outputs, in order.
    pub fn output_names(&self) -> Vec<String> {
        self.outputs.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Evaluates it at evenly spread points, corners included. The default count suits the inputs.
    pub fn samples(&self, count: Option<usize>) -> Result<Samples> {
        self.samples_at(&spread_points(&self.inputs, count)?)
    }

    pub(crate) fn samples_at(&self, points: &[f64]) -> Result<Samples> {
        let rows = points.chunks_exact(self.inputs.len());
        let (mut values, mut cells) =
            (Vec::new(), Vec::with_capacity(points.len() + rows.len() * self.outputs.len()));
        for point in rows {
            self.run_checked(point, &mut values)?;
            cells.extend(point.iter().chain(self.results(&values)));
        }
        Ok(Samples::unchecked(
            self.inputs.iter().map(|input| input.name.clone()).collect(),
            self.output_names(),
            cells,
        ))
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The step that gives an output.
    pub(crate) fn output_step(&self, target: usize) -> usize {
        self.outputs[target].1
    }

    /// Sets `values` to the value of every step.
    pub(crate) fn run<N: Number>(&self, point: &[N], values: &mut Vec<N>) {
        values.clear();
        for step in &self.steps {
            values.push(match *step {
                Step::Constant(value) => N::constant(value),
                Step::Input(at) => point[at].clone(),
                Step::Unary(function, a) => values[a].unary(function),
                Step::Binary(operator, a, b) => values[a].binary(operator, &values[b]),
            });
        }
    }

    /// The outputs among the values of a run.
    pub(crate) fn results<'a, N>(&'a self, values: &'a [N]) -> impl Iterator<Item = &'a N> {
        self.outputs.iter().map(|&(_, step)| &values[step])
    }

    /// A statement that no output needs must not fail the formula.
    fn drop_unused_steps(&mut self) {
        let mut used = vec![false; self.steps.len()];
        self.outputs.iter().for_each(|&(_, step)| used[step] = true);
        for at in (0..self.steps.len()).rev() {
            match self.steps[at] {
                _ if !used[at] => self.steps[at] = Step::Constant(0.0),
                Step::Unary(_, a) => used[a] = true,
                Step::Binary(_, a, b) => (used[a], used[b]) = (true, true),
                Step::Constant(_) | Step::Input(_) => {}
            }
        }
    }

    pub(crate) fn error_at(&self, step: usize, problem: String) -> Error {
        Error::Formula { text: self.text.clone(), span: self.spans[step].clone(), problem }
    }
}

/// The value of an expression without inputs, such as `pi/2`.
pub(super) fn constant(text: &str) -> Result<f64> {
    let (formula, mut values) = (Formula::parse(text, Vec::new(), &[])?, Vec::new());
    formula.run::<f64>(&[], &mut values);
    Ok(values[formula.outputs[0].1])
}
