//! `leastnet train`

use leastnet::{End, FileBatch, Result, Samples, Settings, Trained};
use serde_json::{Value, json};

use super::{check_outputs, describe_net, load, note_unused, report_confusion, report_score, write_outputs};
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
        let restarts = match training.merged {
            Some(members) => {
                format!("the mean of the best {members} of {} restarts; ", count(training.restarts))
            }
            None if training.restarts > 1 => format!("best of {} restarts; ", count(training.restarts)),
            None => String::new(),
        };
        report.line("Training", format!("{}; {restarts}{}", training.recipe, describe_end(&trained)));
        note_unused(&settings, &training.recipe).inspect(|note| report.line("Note", note));
        report.line("Seed", training.seed.to_string());
    }
    if let Some(holdout) = &trained.holdout {
        let remark = &match trained.folds {
            _ if trained.stopped_by_holdout => " that chose the net, so it leans low".into(),
            2.. => format!(", held out in {} parts; the model was then trained on all", trained.folds),
            _ if trained.refitted => " that were held out; the model was then trained on all".into(),
            _ => " that were held out".to_owned(),
        };
        report_score(&mut report, "Holdout", holdout, model, remark);
    }
    report_score(&mut report, "Train", &trained.train, model, "");
    let (score, rows) =
        trained.holdout.as_ref().map_or((&trained.train, "Train"), |score| (score, "Holdout"));
    report_confusion(&mut report, score, rows);
    write_outputs(model, &args.output, false, FileBatch::default(), &mut report)?;
    if args.output.is_empty() {
        report.line("Note", "nothing was saved; add -o model.json, or -o model.c");
    }
    Ok(report)
}

pub fn to_json(samples: &Samples, trained: &Trained) -> Value {
    let training = trained.model.training();
    let trial = |trial: &leastnet::Trial| json!({"shape": trial.shape.to_string(), "restarts": trial.restarts, "loss": trial.outcome.loss, "holdout_loss": trial.outcome.holdout_loss, "mean_holdout_loss": trial.mean_loss, "chosen": trial.chosen});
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
        "folds": trained.folds,
        "merged": training.and_then(|training| training.merged),
        "classes": trained.model.classes(),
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
    let has_classes = !trained.model.classes().is_empty();
    let row = |trial: &leastnet::Trial| {
        let mark = if trial.chosen { " *" } else { "" };
        let errors = [Some(trial.outcome.loss), trial.outcome.holdout_loss, trial.mean_loss]
            .into_iter()
            .flatten()
            .map(|loss| figure(if has_classes { loss } else { loss.sqrt() }));
        [format!("{}{mark}", trial.shape), count(trial.shape.parameters()), count(trial.restarts)]
            .into_iter()
            .chain(errors)
            .collect()
    };
    let errors = if has_classes { ["Train loss", "Holdout loss"] } else { ["Train RMSE", "Holdout RMSE"] };
    let header = ["Size tried", "Parameters", "Restarts", errors[0], errors[1], "Averaged"];
    let has_means = trained.trials.iter().any(|trial| trial.mean_loss.is_some());
    table(
        &header[..4 + usize::from(trained.holdout.is_some()) + usize::from(has_means)],
        trained.trials.iter().map(row),
        1,
    )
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
