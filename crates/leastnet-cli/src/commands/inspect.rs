//! `leastnet inspect`

use std::path::Path;

use leastnet::{Code, Column, ColumnSummary, Format, Model, Result, Summary, Table, TableColumn};
use serde_json::json;

use crate::args::TableArgs;
use crate::console::{Report, table};
use leastnet::text::{count, figure, list};

pub fn run(file: &Path, options: &TableArgs) -> Result<Report> {
    match Format::of(file) {
        Ok(Format::Json) => Ok(of_model(&Model::load(file)?)),
        _ => of_table(options.open(file)?),
    }
}

pub fn of_model(model: &Model) -> Report {
    let mut report = Report { json: model.summary(), ..Report::default() };
    report.facts(model.facts());
    for claim in model.code().map_or(&[][..], Code::claims).iter().filter(|claim| !claim.equations.is_empty())
    {
        report.paragraph(format!("Before rounding:\n  {}", claim.equations.join("\n  ")));
    }
    let row = |role: &str, column: &Column| {
        vec![
            column.name.clone(),
            role.into(),
            values(Some(column.range).filter(|_| column.has_range()), column.meaning.labels()),
        ]
    };
    let rows = model
        .inputs()
        .iter()
        .map(|column| row("input", column))
        .chain(model.outputs().iter().map(|column| row("output", column)));
    report.paragraph(table(&["Column", "Role", "Values"], rows, 3));
    report
}

fn values(range: Option<[f64; 2]>, labels: &[String]) -> String {
    match range {
        Some([low, high]) if labels.is_empty() => format!("{} to {}", figure(low), figure(high)),
        _ => list(labels),
    }
}

fn of_table(mut source: Table) -> Result<Report> {
    let Summary { rows, columns, notes } = source.summarize()?;
    let columns = || source.columns().iter().zip(&columns);
    let entry = |(column, summary): (&TableColumn, &ColumnSummary)| {
        let ColumnSummary { role, missing, range, labels } = summary;
        json!({"name": column.name, "kind": column.kind.to_string(), "role": role, "missing": missing, "range": range, "labels": labels})
    };
    let json = json!({"rows": rows, "layout": source.to_string(), "columns": columns().map(entry).collect::<Vec<_>>(), "notes": notes});
    let mut report = Report { json, ..Report::default() };
    report.line("Layout", source.to_string());
    report.line("Rows", count(rows));
    let row = |(at, (column, summary)): (usize, (&TableColumn, &ColumnSummary))| {
        let (values, missing) =
            (values(summary.range, &summary.labels), Some(summary.missing).filter(|&rows| rows > 0));
        vec![
            (at + 1).to_string(),
            column.name.clone(),
            column.kind.to_string(),
            summary.role.into(),
            values,
            missing.map(count).unwrap_or_default(),
        ]
    };
    report.paragraph(table(
        &["#", "Column", "Holds", "By default", "Values", "Missing"],
        columns().enumerate().map(row),
        5,
    ));
    notes.iter().for_each(|note| report.line("Note", note));
    Ok(report)
}
