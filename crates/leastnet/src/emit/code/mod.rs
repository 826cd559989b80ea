//! Fitted programs as source code.

pub(super) mod c;
mod expression;
pub(super) mod rust;
#[cfg(test)]
mod tests;

use super::common::describe_column;
use super::names::comment_text;
use crate::fixed::{Grid, Op, Program};
use crate::model::Reference;
use crate::{Claim, Code, Column, Evidence, Model};

/// The names of a lookup's arguments.
const ARGUMENTS: [&str; crate::fixed::MOST_AXES] = ["a", "b", "c", "d"];

/// A fitted model with the name of its function.
pub(super) struct Listing<'a> {
    pub name: String,
    pub model: &'a Model,
    pub code: &'a Code,
    program: &'a Program,
}

impl<'a> Listing<'a> {
    pub fn new(model: &'a Model, code: &'a Code, name: String) -> Self {
        Self { name, model, code, program: &code.program }
    }

    fn has(&self, is_wanted: impl Fn(&Op) -> bool) -> bool {
        self.program.ops.iter().any(is_wanted)
    }

    /// Each port's name in macros, such as `DEW_IN0`.
    fn ports(&self) -> impl Iterator<Item = (String, &Column)> {
        let side = move |(side, columns): (&'static str, &'a Vec<Column>)| {
            columns
                .iter()
                .enumerate()
                .map(move |(at, column)| (format!("{}_{side}{at}", self.name.to_uppercase()), column))
        };
        [("IN", &self.model.inputs), ("OUT", &self.model.outputs)].into_iter().flat_map(side)
    }

    /// Lines that say where it comes from, what it takes and gives, and how far off it can be.
    pub fn claims(&self) -> Vec<String> {
        let Self { model, code, .. } = self;
        let mut lines =
            vec![format!("Made by leastnet {}, with seed {}.", env!("CARGO_PKG_VERSION"), code.seed)];
        lines.extend(
            code.command
                .iter()
                .flat_map(|command| command.lines())
                .map(|line| format!("  {}", comment_text(line))),
        );
        if let (Reference::Formula(text), None) = (&code.reference, &code.command) {
            lines.extend(text.lines().map(|line| format!("  {}", comment_text(line))));
        }
        lines.extend([
            String::new(),
            "Values are in the units of the source. An input outside its range is clamped.".into(),
        ]);
        lines.extend(
            model
                .inputs
                .iter()
                .enumerate()
                .map(|(at, input)| format!("  input {at}: {}", describe_column(input))),
        );
        for (at, (output, claim)) in model.outputs.iter().zip(&code.claims).enumerate() {
            lines.push(format!(
                "  output {at}: {}; {}, {}",
                describe_column(output),
                claim.method,
                comment_text(&claim.form)
            ));
            lines.push(format!("    Budget: {}. RMS error on a sample: {:.2e}.", claim.budget, claim.rmse));
            lines.push(format!("    {}", describe_bound(claim)));
        }
        lines
    }

    /// Lines for the comment at the top.
    fn description(&self) -> Vec<String> {
        let (Self { name, code, .. }, cost, mut lines) = (self, self.code.cost(), self.claims());
        lines.push(String::new());
        if code.is_integer() {
            lines.push(
                "The errors include the rounding of inputs and outputs. No input can make a value overflow."
                    .into(),
            );
            lines.push(format!(
                "{name}_fixed uses integers alone. It takes and gives codes: value = OFFSET + STEP * code."
            ));
        }
        if cost.fabric.is_some() {
            return lines;
        }
        lines.push(format!(
            "Predicted for {}: {} bytes of flash, {} of stack, {} {}.",
            code.chip,
            cost.flash,
            cost.ram,
            cost.cycles,
            code.chip.time_unit()
        ));
        lines
    }
}

fn describe_bound(claim: &Claim) -> String {
    // Rounded up, so that a bound stays one.
    let error = format!("{:.3e}", claim.max_error * 1.000_51);
    match claim.evidence {
        Evidence::Proved => format!("Proved: the error is at most {error} everywhere in the ranges."),
        Evidence::Searched => {
            format!("Searched, not proved: the worst error found, with a margin, is {error}.")
        }
        Evidence::Measured => {
            format!("Measured on rows of the source, not proved: the largest error is {error}.")
        }
    }
}

/// Nested calls of `lerp` over the corners of a cell. `entry` gets a corner's distance from the first.
fn interpolation(grid: &Grid, lerp: &str, entry: &dyn Fn(usize) -> String) -> String {
    let mut level: Vec<String> = (0..1_usize << grid.axes.len())
        .map(|corner| {
            entry(
                grid.strides()
                    .iter()
                    .rev()
                    .enumerate()
                    .map(|(bit, stride)| (corner >> bit & 1) * stride)
                    .sum(),
            )
        })
        .collect();
    for (axis, argument) in ARGUMENTS[..grid.axes.len()].iter().enumerate().rev() {
        let gap = if axis + 1 == grid.axes.len() {
            " ".to_owned()
        } else {
            format!("\n{}", "    ".repeat(axis + 2))
        };
        let start = if gap == " " { "" } else { &gap };
        level = level
            .chunks(2)
            .map(|pair| format!("{lerp}({start}{},{gap}{},{gap}f{argument})", pair[0], pair[1]))
            .collect();
    }
    level.concat()
}

/// The first entry of a cell, where `cell` gives the expression for an argument's cell.
fn first_entry(grid: &Grid, cell: impl Fn(&str) -> String) -> String {
    let term = |(argument, stride): (&&str, usize)| {
        if stride == 1 { cell(argument) } else { format!("{} * {stride}", cell(argument)) }
    };
    ARGUMENTS.iter().zip(grid.strides()).map(term).collect::<Vec<_>>().join(" + ")
}

/// A line for each run of the last axis.
fn entry_lines(grid: &Grid) -> String {
    let entries: Vec<String> = grid.entries.iter().map(i16::to_string).collect();
    let run = grid.axes.last().map_or(1, |axis| axis.cells + 1);
    entries.chunks(run).map(|run| super::common::wrapped(run, 14, "    ")).collect()
}

/// Such as `(a + 5)` or `(a - 5)`.
fn plus(name: &str, amount: i32, suffix: &str) -> String {
    match amount {
        0 => name.to_owned(),
        _ => format!("({name} {} {}{suffix})", if amount < 0 { '-' } else { '+' }, amount.abs()),
    }
}
