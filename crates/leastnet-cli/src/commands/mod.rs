//! One module for each command, and what they share.

mod apply;
mod demo;
mod inspect;
mod sweep;
mod train;

use std::fs;
use std::path::{Path, PathBuf};

use leastnet::{FileBatch, Format, Model, Recipe, Samples, Score, Settings, function_name};

use crate::args::{Command, Common, SourceArgs, misuse};
use crate::console::{Report, aside, counted, figure, labelled};

pub fn run(command: Command, common: &Common) -> anyhow::Result<()> {
    if let Some(threads) = common.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    let report = match command {
        Command::Train(args) => train::run(&args, common)?,
        Command::Sweep(args) => sweep::run(&args, common)?,
        Command::Predict { model, file, inputs, table } => {
            return Ok(apply::predict(&model, table.open(&file)?, &inputs, common)?);
        }
        Command::Eval { model, source } => apply::eval(&model, &source, common)?,
        Command::Export { model, output } => apply::export(&model, &output)?,
        Command::Inspect { file, table } => inspect::run(&file, &table)?,
        Command::Demo { experiment } => demo::run(experiment, common)?,
    };
    Ok(report.print(common.json)?)
}

/// Loads the source, and says at once how it was read.
fn load(source: &SourceArgs, model: Option<&Model>) -> leastnet::Result<Samples> {
    let (samples, reading) = source.load(model)?;
    aside(&labelled("Read", &format!("{} from {reading}", counted(samples.len(), "row"))));
    aside(&labelled(
        "Columns",
        &format!("{} -> {}", list(samples.input_names()), list(samples.target_names())),
    ));
    samples.notes().iter().for_each(|note| aside(&labelled("Note", note)));
    Ok(samples)
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    names[..names.len().min(SHOWN)].join(", ") + &more
}

/// Fails before the work starts if a result could not be written, or would replace the data.
fn check_outputs(paths: &[PathBuf], source: Option<&Path>) -> leastnet::Result<()> {
    paths.iter().try_for_each(|path| Format::check(path).and_then(|()| check_distinct(path, source)))
}

fn check_distinct(path: &Path, source: Option<&Path>) -> leastnet::Result<()> {
    match (fs::canonicalize(path), source.map(fs::canonicalize)) {
        (Ok(a), Some(Ok(b))) if a == b => {
            Err(misuse("output", format!("{} is the source; write to another file", path.display())))
        }
        _ => Ok(()),
    }
}

/// Writes every format that can hold the model. One that cannot must not cost the user the others.
fn write_outputs(
    model: &Model,
    paths: &[PathBuf],
    mut batch: FileBatch,
    report: &mut Report,
) -> leastnet::Result<()> {
    let mut failure = Ok(());
    let mut written = Vec::new();
    for path in paths {
        match (model.stage(path, &mut batch), Format::of(path)?) {
            (Err(error @ leastnet::Error::Export { .. }), _) => failure = Err(error),
            (Err(error), _) => return Err(error),
            (Ok(()), Format::C) => written.push(format!(
                "{} and its header, with the function {}",
                path.display(),
                function_name(path)
            )),
            (Ok(()), Format::Rust) => {
                written.push(format!("{}, with the function {}", path.display(), function_name(path)))
            }
            (Ok(()), _) => written.push(path.display().to_string()),
        }
    }
    batch.commit()?;
    for text in written {
        if failure.is_ok() { report.line("Wrote", text) } else { aside(&labelled("Wrote", &text)) }
    }
    failure
}

fn report_score(report: &mut Report, label: &str, score: &Score, model: &Model, remark: &str) {
    let errors = |rmse, worst| format!("RMSE {}, largest error {}", figure(rmse), figure(worst));
    report.line(
        label,
        format!("{}, on {}{remark}", errors(score.rmse, score.max_error), counted(score.rows, "row")),
    );
    for (at, column) in model.outputs().iter().enumerate().filter(|_| model.outputs().len() > 1) {
        report.line(
            "",
            format!("  {}: {}", column.name, errors(score.rmse_by_target[at], score.max_error_by_target[at])),
        );
    }
}

/// Such as "2-8-1 tanh, linear output, 33 parameters".
fn describe_net(model: &Model) -> String {
    let activations = model.training().map_or(String::new(), |training| match &training.recipe {
        Recipe { hidden, output_activation, .. } if hidden.is_empty() => format!(" {output_activation}"),
        Recipe { activation, output_activation, .. } => format!(" {activation}, {output_activation} output"),
    });
    format!("{}{activations}, {}", model.shape(), counted(model.shape().parameters(), "parameter"))
}

/// Says which of the options given have no effect with this optimiser.
fn note_unused(settings: &Settings, recipe: &Recipe) -> Option<String> {
    let options = [
        ("--lr", settings.lr.is_some() && recipe.lr.is_none()),
        ("--batch", settings.batch.is_some() && recipe.batch.is_none()),
        ("--schedule", settings.schedule.is_some() && recipe.schedule.is_none()),
        ("--momentum", settings.momentum.is_some() && recipe.momentum.is_none()),
    ];
    let unused: Vec<&str> = options.iter().filter(|(_, unused)| *unused).map(|(option, _)| *option).collect();
    (!unused.is_empty()).then(|| format!("{} does not use {}", recipe.optimizer, unused.join(" or ")))
}
