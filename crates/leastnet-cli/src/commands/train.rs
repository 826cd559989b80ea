//! `leastnet train`

use leastnet::{FileBatch, Result, Settings, Trained};

use super::{
    check_file, check_net_outputs, is_report, load, note_unused, report_confusion, write_outputs,
    write_reports,
};
use crate::args::{CodeArgs, Common, TrainArgs};
use crate::console::{Report, table};
use crate::watch::{Work, watch};
use leastnet::text::{count, figure};

pub fn run(args: &TrainArgs, common: &Common) -> Result<Report> {
    let record = args.output.iter().any(|path| is_report(path));
    let settings =
        Settings { log_every: args.log_every, record, ..args.training.grid(common.seed).only_setting()? };
    check_net_outputs(&args.output, args.source.file.as_deref())?;
    check_file(args.watch.log.as_deref(), args.source.file.as_deref())?;
    let (samples, work) = (load(&args.source, None)?, Work { label: "Training", chip: None });
    let trained = watch(common, work, &args.watch, |engine| engine.train(&samples, &settings))?;

    let mut report = Report { json: trained.summary(&samples), ..Report::default() };
    if !trained.history.is_empty() {
        report.paragraph(history_table(&trained));
    }
    if trained.trials.len() > 1 {
        let (header, rows) = trained.sizes_tried();
        report.paragraph(table(&header, rows, 1));
    }
    let model = &trained.model;
    report.facts(trained.facts());
    model
        .training()
        .and_then(|training| note_unused(&settings, &training.recipe))
        .inspect(|note| report.line("Note", note));
    let (score, rows) =
        trained.holdout.as_ref().map_or((&trained.train, "Train"), |score| (score, "Holdout"));
    report_confusion(&mut report, score, rows);
    let mut batch = FileBatch::default();
    let others = write_reports(&args.output, |_| trained.report(&samples), &mut batch, &mut report)?;
    write_outputs(model, &others, &CodeArgs::default(), batch, &mut report)?;
    if others.is_empty() {
        report.line("Note", "the model was not saved; add -o model.json, or -o model.c");
    }
    Ok(report)
}

pub fn history_table(trained: &Trained) -> String {
    table(
        &["Epoch", "Loss"],
        trained.history.iter().map(|&(epoch, loss)| vec![count(epoch), figure(loss)]),
        0,
    )
}
