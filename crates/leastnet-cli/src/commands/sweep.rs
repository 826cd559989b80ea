//! `leastnet sweep`

use std::collections::BTreeSet;
use std::io::{self, Write};

use leastnet::{End, Error, FileBatch, Group, Result, Spread, Sweep};
use serde_json::{Value, json};

use super::{check_file, check_net_outputs, load, note_unused, write_outputs, write_reports};
use crate::args::{CodeArgs, Common, SweepArgs};
use crate::console::{Report, table};
use crate::watch::{Work, was_interrupted, watch};

pub fn run(args: &SweepArgs, common: &Common) -> Result<Report> {
    let (grid, source) = (args.training.grid(common.seed, true)?, args.source.file.as_deref());
    check_net_outputs(&args.output, source)?;
    [&args.runs, &args.watch.log].into_iter().try_for_each(|path| check_file(path.as_deref(), source))?;
    let (samples, work) = (load(&args.source, None)?, Work { label: "Sweeping", chip: None });
    let sweep = watch(common, work, &args.watch, |engine| engine.sweep(&samples, &grid, args.seeds))?;

    let (mut report, (header, rows, remark)) =
        (Report { json: to_json(&sweep), ..Report::default() }, sweep.statistics());
    report.paragraph(table(&header, rows, header.iter().take_while(|name| *name != "Runs").count()));
    report.paragraph(remark);
    report.facts(sweep.facts());
    if was_interrupted() {
        report.line("Note", "interrupted: unfinished runs are left out, which favours runs that end early");
    }
    let notes: BTreeSet<String> = grid
        .iter()
        .zip(&sweep.groups)
        .filter_map(|(settings, group)| note_unused(settings, &group.recipe))
        .collect();
    notes.iter().for_each(|note| report.line("Note", note));
    let mut batch = FileBatch::default();
    if let Some(path) = &args.runs {
        batch.add(path, |to| write_runs(&sweep, to))?;
        report.line("Wrote", path.display().to_string());
    }
    let others = write_reports(&args.output, |_| Ok(sweep.report()), &mut batch, &mut report)?;
    match &sweep.best {
        Some(best) => write_outputs(best, &others, &CodeArgs::default(), batch, &mut report)?,
        None if others.is_empty() => batch.commit()?,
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

fn to_json(sweep: &Sweep) -> Value {
    let group = |group: &Group| {
        let median = |spread: Option<Spread>| spread.map(|spread| spread.median);
        let statistics = [
            ("runs", json!(group.runs)),
            ("converged", json!(group.converged)),
            ("interval", json!(group.interval)),
            ("diverged", json!(group.diverged)),
            ("diagnosis", json!(group.diagnosis.as_ref().map(|(_, diagnosis)| diagnosis))),
            ("median_epochs", json!(median(group.epochs))),
            ("median_loss", json!(median(group.loss))),
            ("median_holdout_loss", json!(median(group.holdout_loss))),
            (
                "spread",
                json!({"epochs": group.epochs, "loss": group.loss, "holdout_loss": group.holdout_loss}),
            ),
        ];
        Value::Object(
            group
                .options()
                .into_iter()
                .chain(statistics.map(|(key, value)| (key.to_owned(), value)))
                .collect(),
        )
    };
    json!({
        "seed": sweep.seed,
        "groups": sweep.groups.iter().map(group).collect::<Vec<_>>(),
        "best": sweep.verdict().map(|verdict| json!({"group": verdict.best, "by": verdict.measure, "within_noise": verdict.within_noise})),
        "best_run_seed": sweep.best.as_ref().and_then(|model| model.training()).map(|training| training.seed),
        "interrupted": was_interrupted(),
    })
}

fn write_runs(sweep: &Sweep, to: &mut dyn Write) -> io::Result<()> {
    let mut to = csv::Writer::from_writer(to);
    let names: Vec<String> = sweep.groups[0].options().keys().cloned().collect();
    let keys = names.iter().map(|key| if key == "epochs" { "epoch_cap" } else { key });
    to.write_record(["seed", "epochs", "loss", "holdout_loss", "converged", "end"].into_iter().chain(keys))?;
    for group in &sweep.groups {
        let settings = group.spelled(&names);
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
