//! Runs the race for each output and each kind of arithmetic, and puts the winners together.

use super::goal::Attempt;
use super::problem::Problem;
use super::{Candidate, Fit, FitOptions, Goal, Obstacle, Shortfall, Source, formula_cost, polynomial, race};
use crate::data::describe_point;
use crate::fixed::{Program, Word};
use crate::model::{Body, Reference};
use crate::{Budget, Chip, Claim, Code, Effort, Error, Finding, Method, Model, Result};

/// A program's outputs are kept on this many points, so that its code can be checked without running it.
const STORED_ROWS: usize = 2048;
/// After a shortfall, the budget is raised by this factor at a time, to find an error that can be had.
const RAISE: f64 = 2.0;

/// A shortfall, with the least error that it leaves possible.
type Setback = (Shortfall, f64);

pub(super) fn run(problem: &Problem, source: Source, options: &FitOptions) -> Result<Fit> {
    let allowances = options.allowances_for(&problem.names)?;
    let budgets: Vec<Budget> = allowances
        .iter()
        .enumerate()
        .map(|(target, allowance)| options.budget(allowance, problem.output(target).range))
        .collect();
    let (mut candidates, mut results) = (Vec::new(), Vec::new());
    for &word in options.chip.words() {
        let mut winners = race_outputs(problem, options, word, &budgets, &mut candidates)?;
        // One program has one kind of value.
        if winners.as_ref().is_ok_and(|winners| {
            winners.iter().any(|(attempt, _)| attempt.program.word != winners[0].0.program.word)
        }) {
            candidates.clear();
            winners = race_outputs(problem, options, Word::I32, &budgets, &mut candidates)?;
        }
        results.push(winners.and_then(|winners| {
            within_limits(assemble(problem, source, options, &budgets, winners), options, &budgets)
        }));
    }
    let score = |model: &Model| model.code().map_or(f64::INFINITY, |code| options.score(code.cost()));
    // Of two setbacks, a limit tells more than the later one, which is for the finer arithmetic.
    let rank = |result: &Result<Model, Setback>| {
        result.as_ref().map_or_else(
            |(shortfall, _)| if shortfall.obstacle == Obstacle::Limit { f64::MAX } else { f64::INFINITY },
            score,
        )
    };
    let model = match results.into_iter().rev().min_by(|a, b| rank(a).total_cmp(&rank(b))) {
        Some(Ok(model)) => Ok(model),
        Some(Err((mut shortfall, floor))) if !problem.engine.stopped() => {
            if shortfall.best_error.is_none()
                && let Some(nearest) = nearest_miss(problem, options, &shortfall, floor)?
            {
                shortfall.best_error = Some(nearest.error(shortfall.budget));
            }
            Err(shortfall)
        }
        _ => return Err(Error::Interrupted),
    };
    let code = model.as_ref().ok().and_then(Model::code);
    candidates.iter_mut().for_each(|candidate| {
        candidate.chosen &= code.is_some_and(|code| code.is_integer() != candidate.float)
    });
    let formula_cost = if let Source::Formula(formula) = source {
        formula_cost::estimate(formula, options.chip)
    } else {
        None
    };
    let measure = problem.measure.as_ref();
    Ok(Fit {
        formula_is_cheaper: code
            .zip(formula_cost)
            .is_some_and(|(code, cost)| options.score(cost) < options.score(code.cost())),
        model,
        chip: options.chip,
        seed: problem.seed,
        candidates,
        formula_cost,
        is_interpolated: problem.measure.as_ref().is_some_and(|measure| measure.is_interpolated),
        measured_rows: measure
            .map(|measure| measure.cells.len() / (problem.inputs.len() + problem.names.len())),
        noise: problem.noise().cloned(),
        coverage: measure.and_then(|measure| measure.coverage.clone()),
    })
}

/// The noise of an output, of the kind that its budget limits, and the budget that it leaves for the code.
fn after_noise(problem: &Problem, target: usize, budget: Budget) -> (f64, f64) {
    match problem.noise() {
        None => (0.0, budget.amount()),
        Some(noise) if budget.is_rms() => (
            noise.rmse_by_target[target],
            (budget.amount().powi(2) - noise.rmse_by_target[target].powi(2)).max(0.0).sqrt() * 0.85,
        ),
        Some(noise) => (
            noise.max_error_by_target[target],
            (budget.amount() - noise.max_error_by_target[target]).max(0.0) * 0.9,
        ),
    }
}

fn race_outputs(
    problem: &Problem,
    options: &FitOptions,
    word: Word,
    budgets: &[Budget],
    candidates: &mut Vec<Candidate>,
) -> Result<Result<Vec<(Attempt, Finding)>, Setback>> {
    let mut winners = Vec::new();
    for (target, &budget) in budgets.iter().enumerate() {
        // Even if the noise seems to leave nothing, the held-out rows have the last word.
        let (noise, left) = after_noise(problem, target, budget);
        let mut goal = Goal::new(problem, options, word, target, budget.with_amount(left.max(0.2 * noise)));
        let setback = |(shortfall, floor): Setback| Ok(Err((Shortfall { budget, ..shortfall }, floor)));
        if let Some(obstacle) = goal.obstacle()? {
            return setback(obstacle);
        }
        let race = race::run(&mut goal, 1.0 / (budgets.len() * options.chip.words().len()) as f64)?;
        candidates.extend(
            race.entries.iter().filter(|entry| word != Word::F32 || entry.method != Method::Table).map(
                |entry| Candidate {
                    output: problem.names[target].clone(),
                    method: entry.method,
                    float: word == Word::F32,
                    form: entry.best.as_ref().map(|attempt| attempt.form.clone()),
                    cost: entry.best.as_ref().map(|attempt| attempt.cost),
                    error: entry.best.as_ref().map(|attempt| attempt.error * goal.budget.amount()),
                    chosen: race.winner.as_ref().is_some_and(|(winner, _)| winner.method == entry.method),
                },
            ),
        );
        let Some((attempt, finding)) = race.winner else {
            return setback((nothing_found(&goal), budget.amount()));
        };
        if finding.error(budget) > budget.amount() {
            let reason = format!(
                "on the held-out rows, whose {} around a smooth net is about {noise:.3e}",
                if budget.is_rms() { "RMS scatter" } else { "largest scatter" }
            );
            let remedy = "allow a larger error, budget the RMS error with --rmse, or give more or cleaner rows; for a lookup table, use --holdout 0";
            let shortfall = goal.shortfall(
                Obstacle::Noise,
                format!("noise or gaps in the data: the error is too large {reason}"),
                remedy,
            );
            return setback((Shortfall { best_error: Some(finding.error(budget)), ..shortfall }, noise));
        }
        winners.push((attempt, finding));
    }
    Ok(Ok(winners))
}

fn nothing_found(goal: &Goal) -> Shortfall {
    let [low, high] = goal.problem.output(goal.target).range;
    let steps = goal.budget.amount() / ((high - low) / 65_535.0);
    if goal.word != Word::F32 && steps < 8.0 {
        let reason =
            format!("the budget is only {steps:.1} steps of a 16-bit output, and each rounding takes some");
        return goal.shortfall(
            Obstacle::Resolution,
            reason,
            "allow a larger error, narrow the ranges, or use floats with --chip cortex-m4f",
        );
    }
    let place = describe_point(&goal.problem.inputs, polynomial::hardest_point(goal));
    let remedy = match goal.problem.is_measured() {
        true => {
            "allow a larger error; if the rows are noisy, hold some out with --holdout 0.2, and budget the RMS error with --rmse"
        }
        false => "allow a larger error, split the ranges and fit each part, or try --effort thorough",
    };
    goal.shortfall(
        Obstacle::Search,
        format!("no family that was tried came close enough; it is hardest to follow at {place}"),
        remedy,
    )
}

fn within_limits(model: Model, options: &FitOptions, budgets: &[Budget]) -> Result<Model, Setback> {
    let Some(cost) = model.code().map(Code::cost).filter(|&cost| options.excess(cost) > 1.0) else {
        return Ok(model);
    };
    let reason = format!(
        "the nearest to the limits that meets it takes {} {} and {} {}",
        cost.flash,
        options.chip.size_unit(),
        cost.cycles,
        options.chip.time_unit()
    );
    let (output, remedy) =
        (model.outputs[0].name.clone(), "raise --max-flash or --max-cycles, or allow a larger error".into());
    Err((
        Shortfall { output, budget: budgets[0], best_error: None, obstacle: Obstacle::Limit, reason, remedy },
        budgets[0].amount(),
    ))
}

/// Quick races at larger and larger budgets, until one is met within the limits.
fn nearest_miss(
    problem: &Problem,
    options: &FitOptions,
    shortfall: &Shortfall,
    floor: f64,
) -> Result<Option<Finding>> {
    let (mut options, words) =
        (FitOptions { effort: Effort::Quick, ..options.clone() }, options.chip.words());
    let target = problem.names.iter().position(|name| *name == shortfall.output).unwrap_or(0);
    let mut amount = floor;
    for round in 0..10 {
        amount *= RAISE * if round < 2 { 1.0 } else { RAISE };
        // By now the answer is only a hint, so the slow families are left out.
        let is_fast = |method: &Method| matches!(method, Method::Polynomial | Method::Table);
        if round == 3 && options.methods.iter().any(is_fast) {
            options.methods.retain(is_fast);
        }
        for &word in words.iter().rev() {
            let mut goal = Goal::new(problem, &options, word, target, shortfall.budget.with_amount(amount));
            if goal.obstacle()?.is_none()
                && let Some((_, finding)) = race::run(&mut goal, 0.0)?
                    .winner
                    .filter(|(attempt, _)| options.excess(attempt.cost) <= 1.0)
            {
                return Ok(Some(finding));
            }
        }
    }
    Ok(None)
}

fn assemble(
    problem: &Problem,
    source: Source,
    options: &FitOptions,
    budgets: &[Budget],
    winners: Vec<(Attempt, Finding)>,
) -> Model {
    let word = winners[0].0.program.word;
    let (mut program, mut outputs, mut claims) = (Program::new(word), Vec::new(), Vec::new());
    for ((attempt, Finding { max_error, evidence, rmse, .. }), &budget) in winners.into_iter().zip(budgets) {
        program.append(&attempt.program, &attempt.program.outputs);
        outputs.push(attempt.output);
        claims.push(Claim {
            method: attempt.method,
            form: attempt.form,
            equations: attempt.equations,
            parameters: attempt.parameters,
            budget,
            max_error,
            evidence,
            rmse,
        });
    }
    let (reference, origin) = match (source, &problem.measure) {
        (Source::Formula(formula), _) => (Reference::Formula(formula.text().into()), None),
        (Source::Model(model), _) => (Reference::Model(Box::new(model.clone())), model.origin.clone()),
        (Source::Samples(samples), Some(measure)) => {
            (Reference::Rows(measure.cells.clone()), samples.origin.clone())
        }
        // A command is never stored: opening a model must not run anything.
        _ => {
            let points =
                problem.check.points.chunks_exact(problem.inputs.len()).take(STORED_ROWS).enumerate();
            (
                Reference::Rows(
                    points
                        .flat_map(|(row, point)| {
                            point
                                .iter()
                                .copied()
                                .chain(problem.check.values.iter().map(move |values| values[row]))
                        })
                        .collect(),
                ),
                None,
            )
        }
    };
    let code = Code {
        chip: options.chip,
        layout: Some(options.layout).filter(|_| options.chip == Chip::Ice40),
        seed: problem.seed,
        command: options.command.clone(),
        claims,
        program,
        reference,
    };
    let mut inputs = problem.ports(word);
    for (at, input) in inputs.iter_mut().enumerate() {
        match source {
            Source::Samples(samples) => input.meaning = samples.meanings[at].clone(),
            Source::Model(model) => input.meaning = model.inputs[at].meaning.clone(),
            _ => {}
        }
    }
    Model { inputs, outputs, origin, body: Body::Code(code) }
}
