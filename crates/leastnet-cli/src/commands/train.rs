//! `leastnet train`

use leastnet::{End, FileBatch, Result, Samples, Settings, Trained};
use serde_json::{Value, json};

use super::{check_outputs, describe_net, load, note_unused, report_score, write_outputs};
use crate::args::{Common, TrainArgs};
use crate::console::{Report, count, counted, figure, table};
use crate::progress::watch;

pub fn run(args: &TrainArgs, common: &Common) -> Result<Report> {
    let settings =
        Settings { log_every: args.log_every, ..args.training.grid(common.seed, false)?.remove(0) };
    check_outputs(&args.output, args.source.file.as_deref())?;
    let samples = load(&args.source, None)?;
    let trained = watch(common.simd, "Training", |engine| engine.train(&samples, &settings))?;

    let mut report = Report { json: to_json(&samples, &trained), ..Report::default() };
    if !trained.history.is_empty() {
        report.paragraph(history_table(&trained));
    }
    if trained.trials.len() > 1 {
        report.paragraph(trials_table(&trained));
    }
    let model = &trained.model;
    report.line("Net", describe_net(model));
    if let Some(training) = model.training() {
        let restarts = if training.restarts > 1 {
            format!("best of {} restarts; ", count(training.restarts))
        } else {
            String::new()
        };
        report.line("Training", format!("{}; {restarts}{}", training.recipe, describe_end(&trained)));
        note_unused(&settings, &training.recipe).inspect(|note| report.line("Note", note));
        report.line("Seed", training.seed.to_string());
    }
    if let Some(holdout) = &trained.holdout {
        let remark = if trained.refitted {
            " that chose the net, and were then trained on too"
        } else {
            " that chose the net"
        };
        report_score(&mut report, "Holdout", holdout, model, remark);
    }
    report_score(&mut report, "Train", &trained.train, model, "");
    write_outputs(model, &args.output, false, FileBatch::default(), &mut report)?;
    if args.output.is_empty() {
        report.line("Note", "nothing was saved; add -o model.json, or -o model.c");
    }
    Ok(report)
}

pub fn to_json(samples: &Samples, trained: &Trained) -> Value {
    let training = trained.model.training();
    let trial = |trial: &leastnet::Trial| json!({"shape": trial.shape.to_string(), "restarts": trial.restarts, "loss": trial.outcome.loss, "holdout_loss": trial.outcome.holdout_loss});
    json!({
        "seed": training.map(|training| training.seed),
        "rows": samples.len(),
        "rows_skipped": samples.skipped(),
        "inputs": samples.input_names(),
        "targets": samples.target_names(),
        "shape": trained.shape.to_string(),
        "parameters": trained.shape.parameters(),
        "epochs": trained.epochs,
        "end": trained.end.to_string(),
        "train": trained.train,
        "holdout": trained.holdout,
        "refitted": trained.refitted,
        "settings": training.map(|training| &training.recipe),
        "trials": trained.trials.iter().map(trial).collect::<Vec<_>>(),
        "history": trained.history,
        "notes": samples.notes(),
    })
}

pub fn history_table(trained: &Trained) -> String {
    table(
        &["Epoch", "Loss"],
        trained.history.iter().map(|&(epoch, loss)| vec![count(epoch), figure(loss)]),
        0,
    )
}

fn trials_table(trained: &Trained) -> String {
    let row = |trial: &leastnet::Trial| {
        let mark = if trial.shape == trained.shape { " *" } else { "" };
        let errors = [Some(trial.outcome.loss), trial.outcome.holdout_loss]
            .into_iter()
            .flatten()
            .map(|loss| figure(loss.sqrt()));
        [format!("{}{mark}", trial.shape), count(trial.shape.parameters()), count(trial.restarts)]
            .into_iter()
            .chain(errors)
            .collect()
    };
    let header = ["Size tried", "Parameters", "Restarts", "Train RMSE", "Holdout RMSE"];
    table(&header[..4 + usize::from(trained.holdout.is_some())], trained.trials.iter().map(row), 1)
}

fn describe_end(trained: &Trained) -> String {
    let epochs = counted(trained.epochs, "epoch");
    let has_threshold = trained.model.training().is_some_and(|training| training.recipe.stop_loss.is_some());
    let missed = if has_threshold { ", without reaching --stop-loss" } else { "" };
    match trained.end {
        End::Converged => format!("reached --stop-loss in {epochs}"),
        End::Interrupted => format!("interrupted after {epochs}"),
        End::Stalled => format!("settled after {epochs}{missed}"),
        End::EarlyStop => format!("stopped by the holdout after {epochs}{missed}"),
        End::EpochCap | End::Diverged => format!("ran {epochs}{missed}"),
    }
}
