//! Targets computed by another program.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use super::input::{check_names, describe_point, spread_points};
use super::{Input, Samples, Table, TableOptions};
use crate::{Error, Result};

/// Runs `program` in the shell. It reads CSV rows of inputs, with no header, and writes a row for each.
///
/// A header in its output names the targets.
pub fn run_command(program: &str, inputs: &[Input], count: Option<usize>) -> Result<Samples> {
    check_names(inputs)?;
    run_command_at(program, inputs, &spread_points(inputs, count)?)
}

pub(crate) fn run_command_at(program: &str, inputs: &[Input], points: &[f64]) -> Result<Samples> {
    let failed = |problem: String| Error::Command { program: program.to_owned(), problem };
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let spawned =
        Command::new(shell).args([flag, program]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|cause| failed(format!("could not start: {cause}")))?;
    let (Some(stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(failed("has no standard input or output".into()));
    };
    let answers = std::thread::scope(|scope| {
        // A program that stops reading early shows up below, as too few rows.
        scope.spawn(|| write_points(stdin, points, inputs.len()).ok());
        let table = Table::from_reader("the program's output", stdout, &TableOptions::default())?;
        read_answers(table, inputs, points, failed)
    });
    let status = child.wait().map_err(|cause| failed(format!("could not be waited for: {cause}")))?;
    // If its output was refused, the closed pipe may be what ended it.
    let cut_off = answers.is_err() && status.code().is_none_or(|code| code == 141);
    if status.success() || cut_off { answers } else { Err(failed(format!("failed ({status})"))) }
}

fn write_points(to: impl Write, points: &[f64], width: usize) -> std::io::Result<()> {
    let mut to = BufWriter::new(to);
    for (at, value) in points.iter().enumerate() {
        write!(to, "{value}{}", if (at + 1) % width == 0 { '\n' } else { ',' })?;
    }
    to.flush()
}

fn read_answers(
    mut table: Table,
    inputs: &[Input],
    points: &[f64],
    failed: impl Fn(String) -> Error,
) -> Result<Samples> {
    let (width, wanted) = (table.columns().len(), points.len() / inputs.len());
    let name = |at: usize| match width {
        _ if table.has_header() => table.columns()[at].name.clone(),
        1 => "y".to_owned(),
        _ => format!("y{}", at + 1),
    };
    let targets: Vec<String> = (0..width).map(name).collect();
    let (all, mut answer, mut cells) = (Vec::from_iter(0..width), vec![0.0; width], Vec::new());
    for (row, point) in points.chunks_exact(inputs.len()).enumerate() {
        if !table.next_row(&all, &mut answer)? {
            return Err(failed(format!("wrote {row} rows for {wanted} rows of input")));
        }
        if answer.iter().any(|value| value.is_nan()) {
            return Err(failed(format!(
                "gave no number at {}; narrow the range",
                describe_point(inputs, point)
            )));
        }
        cells.extend(point.iter().chain(&answer));
    }
    if table.next_row(&all, &mut answer)? {
        return Err(failed(format!("wrote more than {wanted} rows for {wanted} rows of input")));
    }
    Ok(Samples::unchecked(inputs.iter().map(|input| input.name.clone()).collect(), targets, cells))
}
