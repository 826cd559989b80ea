//! `leastnet fit` and `leastnet verify`

use std::path::Path;

use leastnet::{
    Candidate, Chip, Code, Column, Cost, Effort, Evidence, Finding, Fit, Format, Formula, Model, Result,
    Shortfall, Source, fresh_seed,
};
use serde_json::{Value, json};

use super::{check_outputs, check_testbench, read, write_outputs};
use crate::args::{Common, FitArgs, misuse};
use crate::console::{Report, count, counted, figure, table};
use crate::progress::watch;

pub fn run(args: &FitArgs, common: &Common) -> Result<Report> {
    let (source, options) = (&args.source, args.options(common.seed));
    check_outputs(&args.output, source.file.as_deref())?;
    check_testbench(args.testbench, &args.output)?;
    if args.output.iter().any(|path| matches!(Format::of(path), Ok(Format::Onnx))) {
        return Err(misuse("output", "ONNX is for trained nets; write fitted code as .c, .rs or .json"));
    }
    if source.samples.is_some() {
        return Err(misuse("samples", "`fit` chooses its own points; --effort sets how many"));
    }
    let fit = |source: Source| watch(common.simd, "Fitting", |engine| engine.fit(source, &options));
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
        (_, _, Some(program)) => fit(Source::Command { program, inputs: &source.ranges(None)? }),
        _ => fit(Source::Samples(&read(source, None)?)),
    }?;

    let mut report =
        Report { json: to_json(&fit, options.chip), is_unmet: fit.model.is_err(), ..Report::default() };
    if !fit.candidates.is_empty() {
        report.paragraph(candidates_table(&fit, options.chip));
    }
    match &fit.model {
        Ok(model) => {
            report_code(&mut report, model, fit.measured_rows.map(|rows| (rows, fit.noise.is_some())))
        }
        Err(shortfall) => report_shortfall(&mut report, shortfall),
    }
    report_data(&mut report, &fit);
    report.line("Seed", fit.seed.to_string());
    if let Ok(model) = &fit.model {
        if fit.formula_is_cheaper {
            report.line("Note", format!("keeping the formula would probably be cheaper on {}", options.chip));
        }
        write_outputs(model, &args.output, args.testbench, Default::default(), &mut report)?;
        if args.output.is_empty() {
            report.line("Note", "nothing was saved; add -o NAME.c, -o NAME.rs or -o NAME.json");
        }
    }
    Ok(report)
}

fn to_json(fit: &Fit, chip: Chip) -> Value {
    let mut json = match &fit.model {
        Ok(model) => code_json(model),
        Err(shortfall) => {
            let max_error = shortfall.best_error.filter(|_| !shortfall.budget.is_rms());
            json!({"method": null, "parameters": null, "max_error": max_error, "evidence": null, "cost": null, "fixed": null, "chip": chip})
        }
    };
    let more = [
        ("met", json!(fit.model.is_ok())),
        ("shortfall", json!(fit.model.as_ref().err())),
        ("seed", json!(fit.seed)),
        ("candidates", json!(fit.candidates)),
        ("formula_cost", json!(fit.formula_cost)),
        ("formula_is_cheaper", json!(fit.formula_is_cheaper)),
        ("measured_rows", json!(fit.measured_rows)),
        ("noise", json!(fit.noise)),
        ("coverage", json!(fit.coverage)),
    ];
    more.into_iter().for_each(|(key, value)| json[key] = value);
    json
}

/// With several outputs, the single figures are the worst of them, and `claims` has each.
pub fn code_json(model: &Model) -> Value {
    let Some(code) = model.code() else { return Value::Null };
    let ports = |columns: &[Column]| -> Value {
        columns
            .iter()
            .map(|column| json!({"name": column.name, "offset": column.offset, "step": column.scale}))
            .collect()
    };
    let (claims, worst) = (code.claims(), |error: fn(&leastnet::Claim) -> f64| {
        code.claims().iter().map(error).fold(0.0, f64::max)
    });
    json!({
        "method": if claims.iter().all(|claim| claim.method == claims[0].method) { claims[0].method.to_string() } else { "mixed".into() },
        "parameters": claims.iter().map(|claim| claim.parameters).sum::<usize>(),
        "max_error": worst(|claim| claim.max_error),
        "rmse": worst(|claim| claim.rmse),
        "evidence": claims.iter().map(|claim| claim.evidence).min(),
        "chip": code.chip(),
        "word": code.word(),
        "cost": code.cost(),
        "cycles_are": code.chip().time_unit(),
        "fixed": code.is_integer().then(|| json!({"inputs": ports(model.inputs()), "outputs": ports(model.outputs())})),
        "claims": claims,
    })
}

fn candidates_table(fit: &Fit, chip: Chip) -> String {
    let is_many = fit.candidates.iter().any(|candidate| candidate.output != fit.candidates[0].output);
    let costs = |cost: Cost| [count(cost.flash), count(cost.cycles)];
    let row = |candidate: &Candidate| {
        let output = if is_many { format!("{}: ", candidate.output) } else { String::new() };
        let name = format!(
            "{output}{}{}{}",
            candidate.method,
            if candidate.float { ", f32" } else { "" },
            if candidate.chosen { " *" } else { "" }
        );
        let form = candidate.form.clone().unwrap_or_else(|| "none found".into());
        [name, form]
            .into_iter()
            .chain(candidate.cost.into_iter().flat_map(costs))
            .chain(candidate.error.map(figure))
            .collect()
    };
    let formula = fit.formula_cost.map(|cost| {
        ["the formula".into(), "f32 and libm, roughly".into()].into_iter().chain(costs(cost)).collect()
    });
    let unit = chip.time_unit()[..1].to_uppercase() + &chip.time_unit()[1..];
    table(
        &["Candidate", "Form", "Flash", &unit, "Sampled error"],
        fit.candidates.iter().map(row).chain(formula),
        2,
    )
}

/// `rows` is how many the error was measured on, and whether they were held out.
pub fn report_code(report: &mut Report, model: &Model, rows: Option<(usize, bool)>) {
    let Some(code) = model.code() else { return };
    for (claim, output) in code.claims().iter().zip(model.outputs()) {
        report.line("Code", format!("{}: {}, {}; the cheapest found", output.name, claim.method, claim.form));
        let on = match rows {
            Some((rows, true)) => format!(" on {} that the search never saw", counted(rows, "row")),
            Some((rows, false)) => format!(" on all {}", counted(rows, "row")),
            None => String::new(),
        };
        report.line(
            "Error",
            format!(
                "{}{on}; RMS {}; the budget is {}",
                describe_error(claim.max_error, claim.evidence),
                figure(claim.rmse),
                claim.budget
            ),
        );
    }
    report.line("Cost", describe_cost(code));
}

fn describe_error(error: f64, evidence: Evidence) -> String {
    match evidence {
        // Rounded up, so that a bound stays one.
        Evidence::Proved => format!("at most {}, proved", figure(error * 1.000_51)),
        Evidence::Searched => format!("up to {}, searched but not proved", figure(error)),
        Evidence::Measured => format!("up to {}, measured", figure(error)),
    }
}

fn describe_cost(code: &Code) -> String {
    let (Cost { flash, ram, cycles }, chip, word) =
        (code.cost(), code.chip(), format!("all in {}", code.word()));
    match chip {
        Chip::Host => format!("{} bytes of constants and {} operations; {word}", count(flash), count(cycles)),
        _ => format!(
            "about {} bytes of flash, {ram} of stack and {} {} on {chip}; {word}",
            count(flash),
            count(cycles),
            chip.time_unit()
        ),
    }
}

fn report_shortfall(report: &mut Report, shortfall: &Shortfall) {
    report.line("Not met", format!("{}: {}", shortfall.output, shortfall.budget));
    report.line("Reason", &shortfall.reason);
    report.line(
        "Best",
        shortfall.best_error.map_or("no code was found".into(), |error| {
            format!("the least error found is {}", figure(error))
        }),
    );
    report.line("Try", &shortfall.remedy);
}

fn report_data(report: &mut Report, fit: &Fit) {
    if let Some(noise) = &fit.noise {
        let each: Vec<String> = noise
            .rmse_by_target
            .iter()
            .zip(&noise.max_error_by_target)
            .map(|(&rmse, &most)| format!("RMS {}, largest {}", figure(rmse), figure(most)))
            .collect();
        report.line("Noise", format!("the rows scatter around a smooth net by {}", each.join("; ")));
    }
    // Evenly scattered rows leave about 5% by this measure.
    if let (Some(coverage), Ok(model)) =
        (fit.coverage.as_ref().filter(|coverage| coverage.uncovered > 0.12), &fit.model)
    {
        let share = 100.0 * coverage.uncovered;
        report.line("Gaps", format!("{share:.0}% of the ranges is far from any row, and the error there is unknown; most of all {}", place(model, &coverage.farthest)));
    }
}

fn place(model: &Model, point: &[f64]) -> String {
    let parts: Vec<String> = model
        .inputs()
        .iter()
        .zip(point)
        .map(|(input, &value)| format!("{} = {}", input.name, value as f32))
        .collect();
    format!("at {}", parts.join(", "))
}

pub fn verify(path: &Path, effort: Effort, common: &Common) -> Result<Report> {
    let (model, seed) = (Model::load(path)?, common.seed.map_or_else(fresh_seed, Ok)?);
    let findings = watch(common.simd, "Verifying", |engine| engine.verify(&model, effort, seed))?;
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
            format!("{}; RMS {}", describe_error(finding.max_error, finding.evidence), figure(finding.rmse)),
        );
        report.line(
            "Worst",
            format!("{} was met, {}", figure(finding.worst_error), place(&model, &finding.worst_point)),
        );
    }
    report.line("Overflow", "none, for any input: proved");
    report.line("Seed", seed.to_string());
    Ok(report)
}
