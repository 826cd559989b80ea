//! One module for each command, and what they share.

mod apply;
mod demo;
mod devices;
mod fit;
mod inspect;
mod noise;
mod rehearse;
mod sweep;
mod train;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use leastnet::{
    Code, Confusion, FileBatch, Format, Meaning, Model, Recipe, Samples, Score, Settings, function_name,
    module_name,
};

use crate::args::{Cli, CodeArgs, Command, Common, SourceArgs, misuse};
use crate::console::{Report, aside, labelled, stdout_error, table};
use leastnet::text::{count, counted, list};

/// Returns false if an error budget was not met.
pub fn run(command: Command, common: &Common) -> anyhow::Result<bool> {
    if let Some(threads) = common.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    let mut report = match command {
        Command::Fit(args) => fit::run(&args, common)?,
        Command::Verify { model, effort } => fit::verify(&model, effort, common)?,
        Command::Train(args) => train::run(&args, common)?,
        Command::Sweep(args) => sweep::run(&args, common)?,
        Command::Summarize { files, output } => sweep::summarize(&files, output.as_deref())?,
        Command::Predict { model, file, inputs, probabilities, table } => {
            apply::predict(&model, table.open(&file)?, &inputs, probabilities, common)?;
            return Ok(true);
        }
        Command::Eval { model, source } => apply::eval(&model, &source, common)?,
        Command::Export(args) => apply::export(&args)?,
        Command::Rehearse(args) => rehearse::run(&args, common)?,
        Command::Import(args) => apply::import(&args)?,
        Command::Inspect { file, table } => inspect::run(&file, &table)?,
        Command::Noise(args) => match noise::run(&args, common)? {
            Some(report) => report,
            None => return Ok(true),
        },
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "leastnet", &mut script);
            io::stdout().write_all(&script).map_err(stdout_error)?;
            return Ok(true);
        }
        Command::Devices => devices::run(common),
        Command::Demo { experiment } => demo::run(experiment, common)?,
    };
    devices::account(&mut report);
    report.print(common.json)?;
    Ok(!report.is_unmet)
}

/// The samples for any command but `fit`.
fn load(source: &SourceArgs, model: Option<&Model>) -> leastnet::Result<Samples> {
    if source.file.is_some() && !source.integer.is_empty() {
        return Err(misuse("integer", "for a table's columns, it matters only to `fit`"));
    }
    read(source, model)
}

/// Loads the source, and says at once how it was read.
fn read(source: &SourceArgs, model: Option<&Model>) -> leastnet::Result<Samples> {
    let (samples, reading) = source.load(model)?;
    aside(&labelled("Read", &format!("{} from {reading}", counted(samples.len(), "row"))));
    let typed = |(name, meaning): (&String, &Meaning)| match meaning {
        Meaning::Number => name.clone(),
        Meaning::Labels(labels) => format!("{name} ({})", counted(labels.len(), "label")),
        _ => format!("{name} (in seconds)"),
    };
    let columns: Vec<String> = samples
        .input_names()
        .iter()
        .chain(samples.target_names())
        .zip(samples.meanings())
        .map(typed)
        .collect();
    let (inputs, targets) = columns.split_at(samples.input_names().len());
    aside(&labelled("Columns", &format!("{} -> {}", list(inputs), list(targets))));
    samples.notes().iter().for_each(|note| aside(&labelled("Note", note)));
    Ok(samples)
}

/// Fails before the work starts if a result could not be written, or would replace the data.
fn check_outputs(paths: &[PathBuf], source: Option<&Path>) -> leastnet::Result<()> {
    paths.iter().try_for_each(|path| Format::check(path).and_then(|()| check_distinct(path, source)))
}

/// The same for a file that holds no model.
fn check_file(path: Option<&Path>, source: Option<&Path>) -> leastnet::Result<()> {
    path.map_or(Ok(()), |path| FileBatch::check(path).and_then(|()| check_distinct(path, source)))
}

fn is_report(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Html))
}

/// Stages the reports among the paths, and returns the other paths.
fn write_reports(
    paths: &[PathBuf],
    page: impl Fn(&Path) -> leastnet::Result<String>,
    batch: &mut FileBatch,
    report: &mut Report,
) -> leastnet::Result<Vec<PathBuf>> {
    let (reports, others): (Vec<PathBuf>, _) = paths.iter().cloned().partition(|path| is_report(path));
    for path in reports {
        let page = page(&path)?;
        batch.add(&path, |to| to.write_all(page.as_bytes()))?;
        report.line("Wrote", path.display().to_string());
    }
    Ok(others)
}

fn is_verilog(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Verilog))
}

fn check_code(code: &CodeArgs, paths: &[PathBuf]) -> leastnet::Result<()> {
    match paths.iter().any(|path| is_verilog(path) || matches!(Format::of(path), Ok(Format::C))) {
        false if code.testbench => {
            Err(misuse("testbench", "it tests C or Verilog; add -o NAME.c or -o NAME.v"))
        }
        _ => Ok(()),
    }
}

/// For commands that give a float net.
fn check_net_outputs(paths: &[PathBuf], source: Option<&Path>) -> leastnet::Result<()> {
    if let Some(path) = paths.iter().find(|path| is_verilog(path)) {
        let convert = format!("leastnet fit model.json --max-error 0.1% --chip ice40 -o {}", path.display());
        return Err(misuse(
            "output",
            format!("Verilog is for integer code; save model.json, and convert it with `{convert}`"),
        ));
    }
    check_outputs(paths, source)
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
    options: &CodeArgs,
    mut batch: FileBatch,
    report: &mut Report,
) -> leastnet::Result<()> {
    let functions = |path: &Path| match function_name(path) {
        name if model.code().is_some_and(Code::is_integer) => {
            format!("the functions {name} and {name}_fixed")
        }
        name if !model.classes().is_empty() => format!("the functions {name} and {name}_class"),
        name => format!("the function {name}"),
    };
    let mut failure = Ok(());
    let mut written = Vec::new();
    for path in paths {
        let layout = options.layout.or(model.code().map(Code::layout)).unwrap_or_default();
        let staged = if is_verilog(path) {
            model.stage_verilog(path, layout, options.testbench, &mut batch)
        } else {
            model.stage(path, &mut batch).map(|()| None)
        };
        match (staged, Format::of(path)?) {
            (Err(error @ leastnet::Error::Export { .. }), _) => failure = Err(error),
            (Err(error), _) => return Err(error),
            (Ok(bench), Format::Verilog) => {
                let cost = model.code().map(|code| code.cost_as(layout)).unwrap_or_default();
                let latency = counted(cost.cycles, "clock");
                written.push(format!(
                    "{}, with the {layout} module {}: {latency} of latency; {}",
                    path.display(),
                    module_name(path),
                    cost.describe_fabric()
                ));
                written.extend(bench.map(|bench| format!("{}, which prints PASS or FAIL", bench.display())));
                report.json["verilog"] = serde_json::json!({"layout": layout, "cost": cost});
            }
            (Ok(_), Format::C) => {
                written.push(format!("{} and its header, with {}", path.display(), functions(path)));
                if options.testbench {
                    written.push(format!(
                        "{}, which prints PASS or FAIL",
                        model.stage_testbench(path, &mut batch)?.display()
                    ));
                }
            }
            (Ok(_), Format::Json) if model.code().is_some_and(Code::holds_rows) => {
                written.push(format!("{}, which holds rows of the source for `verify`", path.display()))
            }
            (Ok(_), Format::Rust) => written.push(format!("{}, with {}", path.display(), functions(path))),
            (Ok(_), _) => written.push(path.display().to_string()),
        }
    }
    batch.commit()?;
    for text in written {
        if failure.is_ok() { report.line("Wrote", text) } else { aside(&labelled("Wrote", &text)) }
    }
    failure
}

/// `rows` says which rows the score is of.
fn report_confusion(report: &mut Report, score: &Score, rows: &str) {
    const MOST_SHOWN: usize = 16;
    let Some(Confusion { labels, counts, .. }) = &score.classes else { return };
    if labels.len() > MOST_SHOWN {
        return report.line("Note", "--json gives the confusion matrix");
    }
    let corner = format!("{rows}: true \\ predicted");
    let header: Vec<&str> = [&corner].into_iter().chain(labels).map(String::as_str).collect();
    let row = |(at, counts): (usize, &Vec<u64>)| {
        let label = labels.get(at).map_or("(unknown to the model)", String::as_str);
        [label.to_owned()].into_iter().chain(counts.iter().copied().map(count)).collect()
    };
    report.paragraph(table(&header, counts.iter().enumerate().map(row), 1));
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
