//! Why a budget cannot be met, and what would help.

use serde::Serialize;

use super::Goal;
use crate::data::describe_point;
use crate::fixed::Word;
use crate::{Budget, Result};

/// Each line is cut into this many parts, again and again.
const PARTS: usize = 64;

/// What stood in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Obstacle {
    /// The inputs or the output have too few bits.
    Resolution,
    /// The function is not continuous.
    Jump,
    /// The rows of a table scatter by more than the budget.
    Noise,
    /// Code that meets the budget is too large or too slow.
    Limit,
    /// No family got close enough.
    Search,
}

/// A budget that was not met.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shortfall {
    /// The output's name.
    pub output: String,
    /// What was asked of it.
    pub budget: Budget,
    /// The least error of any code that was found within the limits.
    pub best_error: Option<f64>,
    /// The kind of reason.
    pub obstacle: Obstacle,
    /// The reason in words, with its place.
    pub reason: String,
    /// What would help.
    pub remedy: String,
}

impl Goal<'_> {
    pub fn shortfall(&self, obstacle: Obstacle, reason: String, remedy: &str) -> Shortfall {
        let output = self.problem.names[self.target].clone();
        Shortfall { output, budget: self.budget, best_error: None, obstacle, reason, remedy: remedy.into() }
    }

    /// What rules out every program before any is tried, with the least error that it leaves possible.
    pub fn obstacle(&self) -> Result<Option<(Shortfall, f64)>> {
        let (budget, output, size) =
            (self.budget.amount(), self.problem.output(self.target), self.problem.size(self.target));
        let rounding = if self.budget.is_rms() { 0.29 } else { 0.5 };
        let (step, float_step) =
            ((output.range[1] - output.range[0]) / 65_535.0, f64::from(f32::EPSILON) * size);
        let name = &output.name;
        let (floor, reason, remedy) = if self.word == Word::F32 || float_step > step {
            let floor = if self.word == Word::F32 { rounding * float_step } else { 2.6 * float_step };
            (
                floor,
                format!("a 32-bit float holds `{name}` in steps of up to {float_step:.2e}"),
                "allow a larger error, or subtract a constant from the output",
            )
        } else {
            (
                rounding * step,
                format!("16 bits hold the range of `{name}` in steps of {step:.2e}"),
                "allow a larger error, narrow the ranges, or use floats with --chip cortex-m4f",
            )
        };
        if floor > budget {
            return Ok(Some((self.shortfall(Obstacle::Resolution, reason, remedy), floor)));
        }
        if self.budget.is_rms() || self.problem.is_measured() { Ok(None) } else { self.steepest_step() }
    }

    /// Narrows lines through the landmarks and some rows down to their steepest part, one step of an input wide.
    fn steepest_step(&self) -> Result<Option<(Shortfall, f64)>> {
        let (ports, mut lines) = (&self.ports, Vec::new());
        let bases = self
            .problem
            .landmarks
            .chunks_exact(ports.len())
            .take(64)
            .chain((0..16).map(|row| self.core.point(row)));
        for base in
            bases.map(|base| ports.iter().zip(base).map(|(port, &x)| port.clamped(x)).collect::<Vec<_>>())
        {
            for (axis, port) in ports.iter().enumerate().filter(|(_, port)| !port.integer) {
                let near = (port.range[1] - port.range[0]) / 1024.0;
                lines.extend(
                    [port.range, [base[axis] - near, base[axis] + near]]
                        .map(|ends| (base.clone(), axis, ends.map(|end| port.clamped(end)))),
                );
            }
        }
        // For each line, the change over one step of a 16-bit input, and at last over next to nothing.
        let mut changes = vec![[0.0; 2]; lines.len()];
        for _ in 0..if lines.is_empty() { 0 } else { 6 } {
            let place = |ends: [f64; 2], part: usize| {
                (ends[0] + (ends[1] - ends[0]) * part as f64 / PARTS as f64).min(ends[1])
            };
            let along = |(base, axis, ends): &(Vec<f64>, usize, [f64; 2])| {
                (0..=PARTS)
                    .flat_map(|part| {
                        (0..base.len()).map(move |at| if at == *axis { place(*ends, part) } else { base[at] })
                    })
                    .collect::<Vec<_>>()
            };
            let values = self.values(&lines.iter().flat_map(along).collect::<Vec<_>>())?;
            for (((_, axis, ends), values), change) in
                lines.iter_mut().zip(values.chunks_exact(PARTS + 1)).zip(&mut changes)
            {
                let (width, rise) = ((ends[1] - ends[0]) / PARTS as f64, |part: usize, reach: usize| {
                    (values[part + reach] - values[part]).abs()
                });
                let reach = (((ports[*axis].range[1] - ports[*axis].range[0]) / 65_536.0 / width) as usize)
                    .min(PARTS);
                change[0] = (0..=PARTS - reach).map(|part| rise(part, reach)).fold(change[0], f64::max);
                let steepest = (0..PARTS).max_by(|&a, &b| rise(a, 1).total_cmp(&rise(b, 1))).unwrap_or(0);
                (change[1], *ends) =
                    (rise(steepest, 1), [place(*ends, steepest), place(*ends, steepest + 1)]);
            }
        }
        let felt = usize::from(self.word == Word::F32);
        let worst = lines
            .iter()
            .zip(changes)
            .max_by(|a, b| a.1[felt].total_cmp(&b.1[felt]))
            .filter(|(_, change)| change[felt] > 2.0);
        Ok(worst.map(|((base, axis, ends), change)| {
            let point: Vec<f64> =
                (0..base.len()).map(|at| if at == *axis { ends[1] } else { base[at] }).collect();
            let (place, name, amount) = (
                describe_point(&self.problem.inputs, &point),
                &self.problem.names[self.target],
                change[felt] * self.budget.amount(),
            );
            let shortfall = if change[1] > 0.5 * change[0] {
                self.shortfall(
                    Obstacle::Jump,
                    format!("`{name}` jumps by {amount:.3e} at {place}"),
                    "fit each side of the jump on its own, or budget the RMS error with --rmse",
                )
            } else {
                let reason = format!(
                    "`{name}` changes by {amount:.3e} within one 16-bit step of `{}`, at {place}",
                    ports[*axis].name
                );
                self.shortfall(
                    Obstacle::Resolution,
                    reason,
                    "narrow that range, fit the steep part on its own, or allow a larger error",
                )
            };
            (shortfall, 0.5 * amount)
        }))
    }
}
