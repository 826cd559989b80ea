//! The commands that use a saved model: `predict`, `eval`, `export` and `import`.

use std::io;
use std::path::{Path, PathBuf};

use leastnet::{FileBatch, Model, Result, Table};
use serde_json::json;

use super::{check_outputs, check_testbench, load, report_confusion, write_outputs};
use crate::args::{Common, ImportArgs, SourceArgs, misuse};
use crate::console::{Report, aside, labelled};
use leastnet::text::{count, counted, figure, list};

pub fn predict(
    model: &Path,
    table: Table,
    inputs: &[String],
    probabilities: bool,
    common: &Common,
) -> Result<()> {
    if common.json {
        return Err(misuse("json", "`predict` writes CSV"));
    }
    let model = Model::load(model)?;
    let predict = if probabilities { Model::predict_table_with_probabilities } else { Model::predict_table };
    let seen = predict(&model, table, inputs, common.simd, io::stdout().lock())?;
    let of_all = |rows: u64| format!("{} of {}", count(rows), counted(seen.rows, "row"));
    if seen.missing > 0 {
        aside(&labelled("Note", &format!("an input is missing in {}, which get NaN", of_all(seen.missing))));
    }
    for (column, &rows) in model.inputs().iter().zip(&seen.outside).filter(|(_, rows)| **rows > 0) {
        let (name, rows, [low, high]) = (&column.name, of_all(rows), column.range.map(figure));
        let note = match column.meaning.labels() {
            [] => format!("`{name}` is outside the model's range, {low} to {high}, in {rows}"),
            labels => format!("`{name}` is not one of {} in {rows}, which get NaN", list(labels)),
        };
        aside(&labelled("Note", &note));
    }
    Ok(())
}

pub fn eval(model: &Path, source: &SourceArgs, common: &Common) -> Result<Report> {
    let model = Model::load(model)?;
    let samples = load(source, Some(&model))?;
    let score = model.score(&samples, common.simd)?;
    let mut report = Report { json: json!(score), ..Report::default() };
    report.json["rows_skipped"] = json!(samples.skipped());
    report.facts(score.facts(&model, "Score", ""));
    report_confusion(&mut report, &score, "Rows");
    Ok(report)
}

pub fn export(model: &Path, outputs: &[PathBuf], testbench: bool) -> Result<Report> {
    check_testbench(testbench, outputs)?;
    check_outputs(outputs, None)?;
    let names: Vec<_> = outputs.iter().map(|path| path.to_string_lossy()).collect();
    let mut report = Report { json: json!({ "written": names }), ..Report::default() };
    write_outputs(&Model::load(model)?, outputs, testbench, FileBatch::default(), &mut report)?;
    Ok(report)
}

pub fn import(args: &ImportArgs) -> Result<Report> {
    check_outputs(&args.output, Some(&args.file))?;
    let model =
        Model::import(&args.file)?.with_names(&args.inputs, &args.target)?.with_ranges(&args.range)?;
    let mut report = super::inspect::of_model(&model);
    if model.inputs().iter().any(|input| !input.has_range()) {
        report.line("Note", "the file gives no ranges for the inputs; `fit` will need a --range for each");
    }
    write_outputs(&model, &args.output, false, FileBatch::default(), &mut report)?;
    Ok(report)
}
