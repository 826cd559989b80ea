//! A table of rows as a problem: a lookup table to replace, or measurements to smooth.

use serde::Serialize;

use super::FitOptions;
use super::codes::on_whole_codes;
use super::problem::{CHECK_ROWS, Cases, Measure, Oracle, Problem, check_size, core_rows, input_over};
use crate::fixed::Word;
use crate::linear::extremes;
use crate::random::{Purpose, Random};
use crate::train::Walk;
use crate::verify::{Interpolant, spread};
use crate::{Column, Engine, Error, Result, Samples, Settings};

const DEFAULT_HOLDOUT: f64 = 0.2;
/// With fewer rows, a holdout costs more than it tells.
const ROWS_FOR_HOLDOUT: usize = 40;
const MOST_HELD_OUT: usize = 20_000;
/// The most rows that must all be within the budget, and the most that the teacher learns from.
const MOST_EXACT_ROWS: usize = 250_000;
const MOST_TEACHING_ROWS: usize = 50_000;
/// Far from any row, the code may differ from the teacher by this share of the output's range.
const FAR_LEEWAY: f64 = 1.0;

/// How much of the inputs' ranges the rows of a table cover. Nothing is known of the error elsewhere.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// The share of the ranges that is farther from every row than 95% of the rows are from their nearest.
    pub uncovered: f64,
    /// The point farthest from any row, among those tried.
    pub farthest: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub(super) fn of_table(
        engine: &'a Engine,
        samples: &Samples,
        options: &FitOptions,
        seed: u64,
    ) -> Result<Self> {
        let (names, width) = (samples.target_names().to_vec(), samples.input_names().len());
        check_size(width, names.len())?;
        let filled = (options.integer == samples.input_names()).then(|| on_whole_codes(samples)).flatten();
        let samples = filled.as_ref().unwrap_or(samples);
        let inputs = inputs_of(samples, &options.integer)?;
        let ports: Vec<Column> = inputs.iter().map(|input| Column::for_input(input, Word::I32)).collect();
        // The split does not depend on the seed, so that trying seeds cannot pick a kind holdout.
        let (mut rows, mut random): (Vec<&[f64]>, _) =
            (samples.rows().collect(), Random::shared(Purpose::Split));
        random.shuffle(&mut rows);
        let grid = Interpolant::new(samples);
        let is_lookup = grid.as_ref().is_some_and(|grid| width > 1 || is_even(&grid.axes[0]))
            || rows.len() < ROWS_FOR_HOLDOUT
            || filled.is_some();
        let share = options.holdout.unwrap_or(if is_lookup { 0.0 } else { DEFAULT_HOLDOUT });
        let held =
            rows.split_off(rows.len() - ((share * rows.len() as f64).ceil() as usize).min(MOST_HELD_OUT));
        if rows.len() < 2 {
            return Err(Error::Data("`fit` needs at least two rows to fit to".into()));
        }
        if held.is_empty() && rows.len() > MOST_EXACT_ROWS {
            return Err(Error::setting(
                "holdout",
                format!(
                    "the budget can hold on every row for up to {MOST_EXACT_ROWS} rows; give --holdout 0.2, or --sample"
                ),
            ));
        }
        let mut cases = Mix { core: Cases::new(names.len()), check: Cases::new(names.len()), inputs: width };
        if held.is_empty() {
            cases.add(
                &rows.iter().flat_map(|row| &row[..width]).copied().collect::<Vec<_>>(),
                0.7,
                |row, target| (rows[row][width + target], 0.0),
            );
        }
        let (oracle, noise) = match grid.filter(|_| held.is_empty()) {
            Some(grid) => {
                let points = spread(
                    &ports,
                    if options.rms { rows.len().clamp(16, CHECK_ROWS) } else { CHECK_ROWS / 2 },
                    true,
                    &mut random,
                );
                cases.add(&points, 0.7, |row, target| grid.at(&points[row * width..][..width], target));
                (Oracle::Grid(grid), None)
            }
            None => {
                rows.truncate(MOST_TEACHING_ROWS);
                let taught = samples.with_cells(rows.concat());
                let trained = engine.train(
                    &taught,
                    &Settings { seed: Some(seed), classify: Some(false), ..Settings::default() },
                )?;
                let noise = [Some(trained.train), trained.holdout]
                    .into_iter()
                    .flatten()
                    .max_by(|a, b| a.rmse.total_cmp(&b.rmse));
                let (teacher, (near, remoteness)) = (trained.model, between(&rows, &ports, &mut random));
                let (far, outputs) = (spread(&ports, 512, true, &mut random), names.len());
                let span = |target: usize| {
                    teacher.outputs[target].range[1] - teacher.outputs[target].range[0] + f64::MIN_POSITIVE
                };
                let doubt = |target: usize| {
                    noise
                        .as_ref()
                        .filter(|_| held.is_empty())
                        .map_or(0.0, |noise| 2.0 * noise.max_error_by_target[target] + 0.005 * span(target))
                };
                let [near_values, far_values] = [teacher.predict(&near)?, teacher.predict(&far)?];
                cases.add(&near, if held.is_empty() { 0.4 } else { 1.0 }, |row, target| {
                    (near_values[row * outputs + target], doubt(target) + remoteness[row] * span(target))
                });
                cases.add(&far, 0.05, |row, target| {
                    (
                        teacher.outputs[target].clamped(far_values[row * outputs + target]),
                        FAR_LEEWAY * span(target),
                    )
                });
                (Oracle::Teacher(Box::new(teacher)), noise.filter(|_| !held.is_empty()))
            }
        };
        let coverage = matches!(oracle, Oracle::Teacher(_)).then(|| coverage(&rows, &ports));
        let cells = if held.is_empty() { samples.rows().flatten().copied().collect() } else { held.concat() };
        let ranges = (width..width + names.len()).map(|at| range_of(samples, at)).collect();
        // Searches take the first rows of the core, so every kind of case must be among them.
        let (count, mut core) = (cases.core.values[0].len(), Cases::new(names.len()));
        for row in Walk::scattered(count, 0, count * 5 / 8) {
            core.push(&cases.core.points[row * width..][..width], |target| {
                (cases.core.values[target][row], cases.core.leeways[target][row])
            });
        }
        let (check, measure) = (
            cases.check,
            Some(Measure { is_interpolated: filled.is_some(), cells, ranges, noise, coverage }),
        );
        Ok(Self { engine, seed, inputs, names, oracle, core, check, landmarks: Vec::new(), measure })
    }
}

struct Mix {
    core: Cases,
    check: Cases,
    inputs: usize,
}

impl Mix {
    /// All the points check, and the first of them fill up to a share of the core.
    fn add(&mut self, points: &[f64], share: f64, known: impl Fn(usize, usize) -> (f64, f64)) {
        for (row, point) in points.chunks_exact(self.inputs).enumerate() {
            self.check.push(point, |target| known(row, target));
            if (row as f64) < share * core_rows(self.inputs) as f64 {
                self.core.push(point, |target| known(row, target));
            }
        }
    }
}

fn range_of(samples: &Samples, column: usize) -> [f64; 2] {
    extremes(samples.rows().map(|row| row[column]))
}

fn inputs_of(samples: &Samples, integer: &[String]) -> Result<Vec<crate::Input>> {
    let names = samples.input_names();
    if let Some(name) = integer.iter().find(|name| !names.contains(name)) {
        return Err(Error::setting(
            "integer",
            format!(
                "there is no input `{name}`; {}",
                crate::error::suggest(name, names.iter().map(String::as_str))
            ),
        ));
    }
    let input = |(at, name): (usize, &String)| {
        let input = input_over(name, range_of(samples, at))?;
        match samples.rows().find(|row| row[at].fract() != 0.0) {
            _ if !integer.contains(name) && samples.meanings[at].labels().is_empty() => Ok(input),
            Some(row) => Err(Error::setting(
                "integer",
                format!(
                    "`{name}` is {} in one row, which is not a whole number; round it, as with --derive 'code = floor({name} + 0.5)'",
                    row[at]
                ),
            )),
            None => input.integer(),
        }
    };
    names.iter().enumerate().map(input).collect()
}

fn is_even(values: &[f64]) -> bool {
    let step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
    values.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 0.05 * step)
}

fn distance(a: &[f64], b: &[f64], ports: &[Column]) -> f64 {
    ports
        .iter()
        .zip(a.iter().zip(b))
        .map(|(port, (a, b))| ((a - b) / (port.range[1] - port.range[0])).powi(2))
        .sum()
}

/// The rows' own points, and then points on the way from a row to another that is near it.
///
/// Each comes with how unsure a smooth function through the rows is there, as a share of its range.
fn between(rows: &[&[f64]], ports: &[Column], random: &mut Random) -> (Vec<f64>, Vec<f64>) {
    let (mut points, mut remoteness) = (Vec::new(), Vec::new());
    for turn in 0..CHECK_ROWS / 2 {
        let from = rows[turn / 2 % rows.len()];
        let others: Vec<&[f64]> =
            (0..rows.len().div_ceil(4).min(64)).map(|_| rows[random.below(rows.len())]).collect();
        let to = others
            .into_iter()
            .min_by(|a, b| distance(from, a, ports).total_cmp(&distance(from, b, ports)))
            .unwrap_or(from);
        let share = if turn % 2 == 0 && turn / 2 < rows.len() { 0.0 } else { 0.5 + 0.5 * random.signed() };
        points.extend(
            ports
                .iter()
                .enumerate()
                .map(|(axis, port)| port.clamped(from[axis] + share * (to[axis] - from[axis]))),
        );
        remoteness.push(0.3 * share * (1.0 - share) * distance(from, to, ports));
    }
    (points, remoteness)
}

fn coverage(rows: &[&[f64]], ports: &[Column]) -> Coverage {
    const PROBES: usize = 400;
    let rows = &rows[..rows.len().min(10_000)];
    let nearest = |point: &[f64]| {
        rows.iter()
            .map(|row| distance(point, row, ports))
            .filter(|&distance| distance > 0.0)
            .fold(f64::MAX, f64::min)
    };
    let mut spacings: Vec<f64> = rows.iter().take(PROBES).map(|row| nearest(row)).collect();
    spacings.sort_by(f64::total_cmp);
    // A constant column has only its one value to cover.
    let seen = |(axis, port): (usize, &Column)| {
        if rows.iter().all(|row| row[axis] == rows[0][axis]) {
            Column { range: [rows[0][axis]; 2], ..port.clone() }
        } else {
            port.clone()
        }
    };
    let probes = spread(
        &ports.iter().enumerate().map(seen).collect::<Vec<_>>(),
        PROBES,
        false,
        &mut Random::shared(Purpose::Search),
    );
    let gaps: Vec<(f64, &[f64])> =
        probes.chunks_exact(ports.len()).map(|probe| (nearest(probe), probe)).collect();
    let uncovered = gaps.iter().filter(|(gap, _)| *gap > spacings[spacings.len() * 19 / 20]).count() as f64
        / PROBES as f64;
    Coverage {
        uncovered,
        farthest: gaps
            .iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(Vec::new(), |(_, probe)| probe.to_vec()),
    }
}
