//! `leastnet inspect`

use std::path::Path;

use leastnet::{Column, ColumnSummary, Format, Model, Result, Table, TableColumn};
use serde_json::json;

use super::describe_net;
use super::fit::{code_json, report_code};
use crate::args::TableArgs;
use crate::console::{Report, count, counted, figure, table};

pub fn run(file: &Path, options: &TableArgs) -> Result<Report> {
    match Format::of(file) {
        Ok(Format::Json) => Ok(of_model(&Model::load(file)?)),
        _ => of_table(options.open(file)?),
    }
}

fn of_model(model: &Model) -> Report {
    let mut report = Report::default();
    if let Some(net) = model.net() {
        report.json = json!({"shape": net.shape().to_string(), "parameters": net.shape().parameters(), "training": model.training()});
        report.line("Net", describe_net(model));
    }
    if let Some(code) = model.code() {
        report.json = code_json(model);
        report.json["cost_items"] = json!(code.cost_items());
        report_code(&mut report, model, None);
        code.command().inspect(|command| report.line("Command", command));
        report.line("Seed", code.seed().to_string());
        for claim in code.claims().iter().filter(|claim| !claim.equations.is_empty()) {
            report.paragraph(format!("Before rounding:\n  {}", claim.equations.join("\n  ")));
        }
    }
    (report.json["inputs"], report.json["outputs"]) = (json!(model.inputs()), json!(model.outputs()));
    if let Some(training) = model.training() {
        report.line("Training", format!("{}; {}", training.recipe, counted(training.restarts, "restart")));
        report.line(
            "Data",
            format!("{}, {} of them in the holdout", counted(training.rows, "row"), count(training.held_out)),
        );
        report.line("Seed", training.seed.to_string());
    }
    let row = |role: &str, column: &Column| {
        vec![column.name.clone(), role.into(), figure(column.range[0]), figure(column.range[1])]
    };
    let rows = model
        .inputs()
        .iter()
        .map(|column| row("input", column))
        .chain(model.outputs().iter().map(|column| row("output", column)));
    report.paragraph(table(&["Column", "Role", "Least", "Greatest"], rows, 2));
    report
}

fn of_table(mut source: Table) -> Result<Report> {
    let (rows, summaries) = source.summarize()?;
    let columns = || source.columns().iter().zip(&summaries);
    let entry = |(column, summary): (&TableColumn, &ColumnSummary)| json!({"name": column.name, "kind": column.kind.to_string(), "missing": summary.missing, "range": summary.range});
    let json = json!({"rows": rows, "layout": source.to_string(), "columns": columns().map(entry).collect::<Vec<_>>()});
    let mut report = Report { json, ..Report::default() };
    report.line("Layout", source.to_string());
    report.line("Rows", count(rows));
    let row = |(at, (column, summary)): (usize, (&TableColumn, &ColumnSummary))| {
        let figures = summary.range.map(|[low, high]| [count(summary.missing), figure(low), figure(high)]);
        [(at + 1).to_string(), column.name.clone(), column.kind.to_string()]
            .into_iter()
            .chain(figures.into_iter().flatten())
            .collect()
    };
    report.paragraph(table(
        &["#", "Column", "Holds", "Missing", "Least", "Greatest"],
        columns().enumerate().map(row),
        3,
    ));
    report.paragraph(
        "By default the last column is the target, and the other columns of numbers are the inputs.",
    );
    Ok(report)
}
