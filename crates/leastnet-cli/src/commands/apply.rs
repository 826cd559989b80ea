//! The commands that use a saved model: `predict`, `eval`, `export` and `import`.

use std::io;
use std::path::Path;

use leastnet::{FileBatch, Model, Result, Table, Trainer, WordLengths, module_name};
use serde_json::json;

use super::{
    check_code, check_net_outputs, check_outputs, is_verilog, load, report_confusion, write_outputs,
};
use crate::args::{CodeArgs, Common, ExportArgs, ImportArgs, SourceArgs, misuse};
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

pub fn export(ExportArgs { model, output, code, trainer, words }: &ExportArgs) -> Result<Report> {
    check_code(code, output)?;
    check_outputs(output, None)?;
    match output.iter().find(|path| *trainer && !is_verilog(path)) {
        Some(path) => {
            return Err(misuse(
                "trainer",
                format!("it writes Verilog, so {} should end in .v", path.display()),
            ));
        }
        None if !trainer && words.lengths() != WordLengths::default() => {
            return Err(misuse("trainer", "only the trainer has word lengths to set"));
        }
        None if code.layout.is_some() && !output.iter().any(|path| is_verilog(path)) => {
            return Err(misuse("layout", "it is for Verilog; add -o NAME.v"));
        }
        None => {}
    }
    let (model, mut batch) = (Model::load(model)?, FileBatch::default());
    let names: Vec<_> = output.iter().map(|path| path.to_string_lossy()).collect();
    let mut report = Report { json: json!({ "written": names }), ..Report::default() };
    if !trainer {
        return write_outputs(&model, output, code, batch, &mut report).map(|()| report);
    }
    let trainer = Trainer::new(&model, words.lengths())?;
    report.json["verilog"] = json!({"nets": trainer.nets(), "cost": trainer.cost()});
    report.line(
        "Core",
        format!(
            "{} in turn, one update a clock; {}",
            counted(trainer.nets(), "net"),
            trainer.cost().describe_fabric()
        ),
    );
    for path in output {
        report.line("Wrote", format!("{}, with the module {}", path.display(), module_name(path)));
        trainer
            .stage(path, code.testbench, &mut batch)?
            .inspect(|bench| report.line("Wrote", format!("{}, which prints PASS or FAIL", bench.display())));
    }
    batch.commit().map(|()| report)
}

pub fn import(args: &ImportArgs) -> Result<Report> {
    check_net_outputs(&args.output, Some(&args.file))?;
    let model =
        Model::import(&args.file)?.with_names(&args.inputs, &args.target)?.with_ranges(&args.range)?;
    let mut report = super::inspect::of_model(&model);
    if model.inputs().iter().any(|input| !input.has_range()) {
        report.line("Note", "the file gives no ranges for the inputs; `fit` will need a --range for each");
    }
    write_outputs(&model, &args.output, &CodeArgs::default(), FileBatch::default(), &mut report)?;
    Ok(report)
}
