//! The cheapest code found that meets an error budget. Tables, polynomials, nets and graphs compete for it.

mod assemble;
mod codes;
mod formula_cost;
mod goal;
mod graph;
mod lower;
mod measured;
mod mlp;
mod obstacle;
mod options;
mod polynomial;
mod problem;
mod race;
mod rows;
mod sketch;
mod table;

use goal::Goal;
pub use measured::Coverage;
pub use obstacle::{Obstacle, Shortfall};
pub use options::{Allowance, FitOptions, Minimize};
use rows::Rows;
use serde::Serialize;

use crate::{
    COMMAND_TIMEOUT, Chip, Cost, Engine, Formula, Function, Input, Method, Model, Result, Samples, Score,
    fresh_seed,
};

/// What is to be approximated.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// A formula over its ranges. Only against this can an error be proved.
    Formula(&'a Formula),
    /// Measurements, or a lookup table to replace.
    Samples(&'a Samples),
    /// A black box. It is called many times.
    Function(&'a Function<'a>),
    /// A program for [`run_command`](crate::run_command). It is run many times.
    Command {
        /// The line for the shell.
        program: &'a str,
        /// Its inputs, in order.
        inputs: &'a [Input],
    },
    /// A model over its ranges, to shrink and quantise. Of two classes, the code gives the second one's
    /// probability. Of more, it gives a score for each, and the highest wins.
    Model(&'a Model),
}

/// The best that one family did for one output.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    /// The output's name.
    pub output: String,
    /// The family.
    pub method: Method,
    /// Whether it computes in `f32`.
    pub float: bool,
    /// Its size and form in words, or nothing if it found no code within the budget.
    pub form: Option<String>,
    /// Its predicted cost.
    pub cost: Option<Cost>,
    /// Its error on a sample. Only the chosen one is verified.
    pub error: Option<f64>,
    /// Whether it is in the result.
    pub chosen: bool,
}

/// The result of [`Engine::fit`].
#[derive(Clone, Debug)]
pub struct Fit {
    /// The code, or why there is none.
    pub model: Result<Model, Shortfall>,
    /// The chip that it was for.
    pub chip: Chip,
    /// The seed that repeats the fit.
    pub seed: u64,
    /// What each family came to.
    pub candidates: Vec<Candidate>,
    /// Roughly what the formula itself would cost, in `f32` with the chip's maths library.
    pub formula_cost: Option<Cost>,
    /// Whether that is less than the cost of the code.
    pub formula_is_cheaper: bool,
    /// The rows of a table that the error was measured on.
    pub measured_rows: Option<usize>,
    /// Whether those are not the table's own, but the whole codes of its input, on a smooth curve through its rows.
    pub is_interpolated: bool,
    /// If those were held out: how far the rows scatter around a smooth net. No code can do much better.
    pub noise: Option<Score>,
    /// For scattered rows, how much of the ranges they cover.
    pub coverage: Option<Coverage>,
}

impl Engine {
    /// Finds cheap code for a chip whose error is within a budget, and verifies it.
    pub fn fit(&self, source: Source, options: &FitOptions) -> Result<Fit> {
        options.check()?;
        let (quantities, scores, function);
        let source = match source {
            Source::Samples(samples) => {
                quantities = samples.as_quantities()?;
                Source::Samples(&quantities)
            }
            Source::Model(model) if !model.classes().is_empty() => {
                scores = model.as_quantities();
                Source::Model(&scores)
            }
            Source::Command { program, inputs } => {
                function = Function::of_command(program, inputs, COMMAND_TIMEOUT)?;
                Source::Function(&function)
            }
            _ => source,
        };
        let problem =
            problem::Problem::new(self, source, options, options.seed.map_or_else(fresh_seed, Ok)?)?;
        self.restart_progress();
        assemble::run(&problem, source, options)
    }
}
