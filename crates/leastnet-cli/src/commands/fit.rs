//! `leastnet fit` and `leastnet verify`

use std::path::Path;

use leastnet::{
    Chip, Code, Effort, FileBatch, Finding, Format, Formula, Model, Result, Source, fresh_seed, function_name,
};
use serde_json::json;

use super::{
    check_code, check_file, check_outputs, is_report, is_verilog, read, write_outputs, write_reports,
};
use crate::args::{Common, FitArgs, misuse};
use crate::console::{Report, table};
use crate::watch::{Work, watch, with_bar};
use leastnet::text::figure;

pub fn run(args: &FitArgs, common: &Common) -> Result<Report> {
    let (source, options) = (&args.source, args.options(common));
    check_outputs(&args.output, source.file.as_deref())?;
    check_code(&args.code, &args.output)?;
    if matches!(options.chip, Chip::CortexM4f | Chip::Host) && args.output.iter().any(|path| is_verilog(path))
    {
        return Err(misuse(
            "chip",
            format!("code for {} may use floats, which Verilog cannot; give --chip ice40", options.chip),
        ));
    }
    if args.output.iter().any(|path| matches!(Format::of(path), Ok(Format::Onnx))) {
        return Err(misuse("output", "ONNX is for trained nets; write fitted code as .c, .rs or .json"));
    }
    if source.samples.is_some() {
        return Err(misuse("samples", "`fit` chooses its own points; --effort sets how many"));
    }
    check_file(args.watch.log.as_deref(), source.file.as_deref())?;
    let work = Work { label: "Fitting", chip: Some(options.chip) };
    let fit = |source: Source| watch(common, work, &args.watch, |engine| engine.fit(source, &options));
    let fit = match (&source.file, &source.formula, &source.command) {
        (Some(path), ..) if matches!(Format::of(path), Ok(Format::Json)) => {
            if let Some(option) = source.table_option().or(args.holdout.map(|_| "holdout")) {
                return Err(misuse(option, "a model is fitted as it is, with its own inputs and outputs"));
            }
            let model = Model::load(path)?.with_ranges(&source.ranges(None)?)?;
            fit(Source::Model(&model))
        }
        (_, Some(text), _) => {
            fit(Source::Formula(&Formula::parse(text, source.ranges(None)?, &source.target)?))
        }
        (_, _, Some(program)) => fit(Source::Function(&source.function(program, &source.ranges(None)?)?)),
        _ => fit(Source::Samples(&read(source, None)?)),
    }?;

    let mut report = Report { json: fit.summary(), is_unmet: fit.model.is_err(), ..Report::default() };
    if !fit.candidates.is_empty() {
        let (header, rows) = fit.candidates_table();
        report.paragraph(table(&header, rows, 2));
    }
    report.facts(fit.facts());
    let (mut batch, code) = (FileBatch::default(), args.output.iter().find(|path| !is_report(path)));
    let others = write_reports(
        &args.output,
        |path| fit.report(&function_name(code.map_or(path, |code| code))),
        &mut batch,
        &mut report,
    )?;
    match &fit.model {
        Ok(model) => write_outputs(model, &others, &args.code, batch, &mut report)?,
        Err(_) => batch.commit()?,
    }
    if fit.model.is_ok() && others.is_empty() {
        report.line("Note", "the code was not saved; add -o NAME.c, -o NAME.rs or -o NAME.json");
    }
    Ok(report)
}

pub fn verify(path: &Path, effort: Effort, common: &Common) -> Result<Report> {
    let (model, seed) = (Model::load(path)?, common.seed.map_or_else(fresh_seed, Ok)?);
    let findings = with_bar(common, "Verifying", |engine| engine.verify(&model, effort, seed))?;
    let (met, worst) = (findings.iter().all(|finding| finding.met), |error: fn(&Finding) -> f64| {
        findings.iter().map(error).fold(0.0, f64::max)
    });
    let evidence = findings.iter().map(|finding| finding.evidence).min();
    let json = json!({"met": met, "max_error": worst(|finding| finding.max_error), "rmse": worst(|finding| finding.rmse), "evidence": evidence, "seed": seed, "outputs": findings});
    let mut report = Report { json, is_unmet: !met, ..Report::default() };
    for ((finding, output), claim) in
        findings.iter().zip(model.outputs()).zip(model.code().map_or(&[][..], Code::claims))
    {
        report
            .line(if finding.met { "Met" } else { "Not met" }, format!("{}: {}", output.name, claim.budget));
        report.line(
            "Error",
            format!("{}; RMS {}", finding.evidence.describe(finding.max_error), figure(finding.rmse)),
        );
        report.line(
            "Worst",
            format!(
                "{} was met, {}",
                figure(finding.worst_error),
                model.describe_point(&finding.worst_point)
            ),
        );
    }
    report.line("Overflow", "none, for any input: proved");
    report.line("Seed", seed.to_string());
    Ok(report)
}
