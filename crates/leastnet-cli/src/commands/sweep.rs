//! `leastnet sweep`

use std::collections::BTreeSet;
use std::io::{self, Write};

use leastnet::{End, Error, FileBatch, Group, NodeKind, Result, Spread, Sweep};
use serde_json::{Map, Value, json};

use super::{check_distinct, check_outputs, describe_net, load, note_unused, write_outputs};
use crate::args::{Common, SweepArgs};
use crate::console::{Report, count, counted, figure, table};
use crate::progress::{was_interrupted, watch};

type Options = Map<String, Value>;

pub fn run(args: &SweepArgs, common: &Common) -> Result<Report> {
    let (grid, source) = (args.training.grid(common.seed, true)?, args.source.file.as_deref());
    check_outputs(&args.output, source)?;
    args.runs
        .iter()
        .try_for_each(|path| FileBatch::check(path).and_then(|()| check_distinct(path, source)))?;
    let samples = load(&args.source, None)?;
    let sweep = watch(common.simd, "Sweeping", |engine| engine.sweep(&samples, &grid, args.seeds))?;
    let describe = |(group, settings): (&Group, &leastnet::Settings)| {
        let mut options =
            if let Value::Object(options) = json!(group.recipe) { options } else { Options::new() };
        options.insert("holdout".into(), json!(settings.holdout));
        options
    };
    let options: Vec<Options> = sweep.groups.iter().zip(&grid).map(describe).collect();

    let mut report = Report { json: to_json(&sweep, &options), ..Report::default() };
    write_text(&sweep, &options, &mut report);
    let notes: BTreeSet<String> = grid
        .iter()
        .zip(&sweep.groups)
        .filter_map(|(settings, group)| note_unused(settings, &group.recipe))
        .collect();
    notes.iter().for_each(|note| report.line("Note", note));
    let mut batch = FileBatch::default();
    if let Some(path) = &args.runs {
        batch.add(path, |to| write_runs(&sweep, &options, to))?;
        report.line("Wrote", path.display().to_string());
    }
    match &sweep.best {
        Some(best) => write_outputs(best, &args.output, false, batch, &mut report)?,
        None if args.output.is_empty() => batch.commit()?,
        None => {
            batch.commit()?;
            return Err(if was_interrupted() {
                Error::Interrupted
            } else {
                Error::Diverged { runs: args.seeds * grid.len() as u64 }
            });
        }
    }
    Ok(report)
}

fn to_json(sweep: &Sweep, options: &[Options]) -> Value {
    let group = |(group, options): (&Group, &Options)| {
        let median = |spread: Option<Spread>| spread.map(|spread| spread.median);
        let statistics = [
            ("runs", json!(group.runs)),
            ("converged", json!(group.converged)),
            ("interval", json!(group.interval)),
            ("diverged", json!(group.diverged)),
            ("median_epochs", json!(median(group.epochs))),
            ("median_loss", json!(median(group.loss))),
            ("median_holdout_loss", json!(median(group.holdout_loss))),
            (
                "spread",
                json!({"epochs": group.epochs, "loss": group.loss, "holdout_loss": group.holdout_loss}),
            ),
        ];
        Value::Object(
            options
                .clone()
                .into_iter()
                .chain(statistics.map(|(key, value)| (key.to_owned(), value)))
                .collect(),
        )
    };
    json!({
        "seed": sweep.seed,
        "groups": sweep.groups.iter().zip(options).map(group).collect::<Vec<_>>(),
        "best": sweep.verdict().map(|verdict| json!({"group": verdict.best, "by": verdict.measure, "within_noise": verdict.within_noise})),
        "best_run_seed": sweep.best.as_ref().and_then(|model| model.training()).map(|training| training.seed),
        "interrupted": was_interrupted(),
    })
}

/// As it would be typed on the command line.
fn spell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(widths) if widths.is_empty() => "0".into(),
        Value::Array(widths) => widths.iter().map(spell).collect::<Vec<_>>().join(","),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

fn write_text(sweep: &Sweep, options: &[Options], report: &mut Report) {
    let varies = |key: &&String| match key.as_str() {
        "patience" => false,
        "nodes"
            if sweep
                .groups
                .iter()
                .flat_map(|group| &group.recipe.nodes)
                .all(|kind| *kind == NodeKind::Dense) =>
        {
            false
        }
        key => options.iter().any(|other| other[key] != options[0][key]),
    };
    let varied: Vec<&String> = options[0].keys().filter(varies).collect();
    let any = |test: fn(&Group) -> bool| sweep.groups.iter().any(test);
    let (thresholds, holdouts) =
        (any(|group| group.recipe.stop_loss.is_some()), any(|group| group.holdout_loss.is_some()));
    let spread = |spread: Option<Spread>, show: fn(f64) -> String| {
        spread.map_or("-".into(), |spread| {
            format!("{} ({} to {})", show(spread.median), show(spread.low), show(spread.high))
        })
    };
    let row = |(group, options): (&Group, &Options)| {
        let [share, low, high] =
            [group.converged as f64 / group.runs.max(1) as f64, group.interval[0], group.interval[1]]
                .map(|share| 100.0 * share);
        let statistics = [
            Some(count(group.runs)),
            thresholds.then(|| format!("{share:.1}% ({low:.1} to {high:.1})")),
            Some(spread(group.epochs, |epochs| count(epochs.round() as u64))),
            Some(spread(group.loss, figure)),
            holdouts.then(|| spread(group.holdout_loss, figure)),
            Some(count(group.diverged)),
        ];
        varied.iter().map(|key| spell(&options[*key])).chain(statistics.into_iter().flatten()).collect()
    };
    let statistics = [
        Some("Runs"),
        thresholds.then_some("Converged"),
        Some("Epochs"),
        Some("Loss"),
        holdouts.then_some("Holdout loss"),
        Some("Diverged"),
    ];
    let header: Vec<&str> =
        varied.iter().map(|key| key.as_str()).chain(statistics.into_iter().flatten()).collect();
    report.paragraph(table(&header, sweep.groups.iter().zip(options).map(row), varied.len()));
    report.paragraph(match thresholds {
        true => "Converged has its 95% interval. The rest are medians (10th to 90th percentile); epochs are of converged runs.",
        false => "These are medians (10th to 90th percentile). Give --stop-loss to see what share converges.",
    });

    let name = |at: usize| {
        let given = varied.iter().filter(|key| !options[at][**key].is_null());
        given.map(|key| format!("{key} {}", spell(&options[at][*key]))).collect::<Vec<_>>().join(" ")
    };
    if let Some(verdict) = sweep.verdict().filter(|_| !varied.is_empty()) {
        let rivals: Vec<String> = verdict.within_noise.iter().map(|&at| name(at)).collect();
        report.line("Best", format!("{}, by {}", name(verdict.best), verdict.measure));
        match rivals.len() {
            0 => report.line("", "It is ahead of every other setting by more than noise."),
            _ => report.line(
                "",
                format!("Its lead is within noise for {}. More --seeds would tell.", super::list(&rivals)),
            ),
        }
    }
    if let Some((model, training)) = sweep.best.as_ref().and_then(|model| Some((model, model.training()?))) {
        report.line(
            "Best run",
            format!("seed {}: {}; {}", training.seed, describe_net(model), training.recipe),
        );
    }
    report.line("Seeds", format!("{} from {}", counted(sweep.groups[0].outcomes.len(), "seed"), sweep.seed));
    if was_interrupted() {
        report.line("Note", "interrupted: unfinished runs are left out, which favours runs that end early");
    }
}

fn write_runs(sweep: &Sweep, options: &[Options], to: &mut dyn Write) -> io::Result<()> {
    let mut to = csv::Writer::from_writer(to);
    let keys = options[0].keys().map(|key| if key == "epochs" { "epoch_cap" } else { key });
    to.write_record(["seed", "epochs", "loss", "holdout_loss", "converged", "end"].into_iter().chain(keys))?;
    for (group, options) in sweep.groups.iter().zip(options) {
        let settings: Vec<String> = options.values().map(spell).collect();
        for (run, outcome) in
            (0..).zip(&group.outcomes).filter(|(_, outcome)| outcome.end != End::Interrupted)
        {
            let (end, converged): (&str, _) = (outcome.end.into(), u8::from(outcome.end == End::Converged));
            to.serialize((
                sweep.seed.wrapping_add(run),
                outcome.epochs,
                outcome.loss,
                outcome.holdout_loss,
                converged,
                end,
                &settings,
            ))?;
        }
    }
    to.flush()
}
