//! The commands that use a saved model: `predict`, `eval` and `export`.

use std::io;
use std::path::{Path, PathBuf};

use leastnet::{FileBatch, Model, Result, Table};
use serde_json::json;

use super::{check_outputs, check_testbench, load, report_score, write_outputs};
use crate::args::{Common, SourceArgs, misuse};
use crate::console::{Report, aside, count, counted, figure, labelled};

pub fn predict(model: &Path, table: Table, inputs: &[String], common: &Common) -> Result<()> {
    if common.json {
        return Err(misuse("json", "`predict` writes CSV"));
    }
    let model = Model::load(model)?;
    let seen = model.predict_table(table, inputs, common.simd, io::stdout().lock())?;
    let of_all = |rows: u64| format!("{} of {}", count(rows), counted(seen.rows, "row"));
    if seen.missing > 0 {
        aside(&labelled("Note", &format!("an input is missing in {}, which get NaN", of_all(seen.missing))));
    }
    for (column, &rows) in model.inputs().iter().zip(&seen.outside).filter(|(_, rows)| **rows > 0) {
        let [low, high] = column.range.map(figure);
        aside(&labelled(
            "Note",
            &format!("`{}` is outside the model's range, {low} to {high}, in {}", column.name, of_all(rows)),
        ));
    }
    Ok(())
}

pub fn eval(model: &Path, source: &SourceArgs, common: &Common) -> Result<Report> {
    let model = Model::load(model)?;
    let samples = load(source, Some(&model))?;
    let score = model.score(&samples, common.simd)?;
    let mut report = Report { json: json!(score), ..Report::default() };
    report.json["rows_skipped"] = json!(samples.skipped());
    report_score(&mut report, "Score", &score, &model, "");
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
