//! Interpolated tables, with a size for each axis. Where it pays, a small table first stretches an axis.

mod build;
mod chords;

use build::Plan;
use chords::Lines;

use super::Goal;
use super::goal::{Attempt, Verdict};
use crate::Result;
use crate::fixed::{MOST_AXES, MOST_RISE, Word};
use crate::verify::Truth;

const MOST_ENTRIES: usize = 16_000;
/// The numbers of equal segments that a stretched axis may have.
const SEGMENTS: [usize; 6] = [2, 3, 5, 8, 16, 32];
/// The most sizes that are tried for one kind of entry and fraction.
const ROUNDS: usize = 14;

/// The cheapest table found with an error up to `limit`.
pub(super) fn search(goal: &Goal, limit: f64) -> Result<Option<Attempt>> {
    let Some(axes) = axes(goal)? else { return Ok(None) };
    let [low, high] = goal.problem.output(goal.target).range;
    let span = (high - low) / goal.budget.amount();
    let mut search = Search { goal, limit, axes, best: None };
    for levels in [255.0, MOST_RISE.into(), 65_000.0]
        .into_iter()
        .filter(|levels| span / levels < if goal.budget.is_rms() { 2.5 } else { 0.9 })
    {
        // Entries with a sign cost more, and help only where precision is short.
        if levels < 40_000.0 || span / levels > 0.04 {
            goal.word.fraction_bits().iter().rev().try_for_each(|&bits| search.shrink(levels, bits))?;
        }
    }
    Ok(search.best.map(|(_, attempt)| attempt))
}

/// The inputs that matter, if a table can hold them.
fn axes(goal: &Goal) -> Result<Option<Vec<Lines>>> {
    let mut axes = Vec::new();
    for input in 0..goal.ports.len() {
        axes.extend(Some(Lines::new(goal, input)?).filter(|lines| lines.variation() > 0.02));
        if axes.len() > MOST_AXES {
            break;
        }
    }
    Ok(Some(axes).filter(|axes| goal.word != Word::F32 && (1..=MOST_AXES).contains(&axes.len())))
}

struct Search<'a> {
    goal: &'a Goal<'a>,
    limit: f64,
    axes: Vec<Lines>,
    best: Option<(Plan, Attempt)>,
}

impl Search<'_> {
    fn bar(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |(_, attempt)| attempt.score)
    }

    /// Builds a plan unless it could not win, and returns its error.
    fn try_plan(&mut self, plan: &Plan) -> Result<Option<f64>> {
        if plan.entries() > MOST_ENTRIES || plan.score(self.goal) >= self.bar() || self.goal.engine.stopped()
        {
            return Ok(None);
        }
        let Some(mut attempt) = plan.build(self.goal)? else { return Ok(Some(f64::INFINITY)) };
        let (verdict, error) = (self.goal.vet(&mut attempt, self.limit), attempt.error);
        if verdict == Verdict::Sound && attempt.score < self.bar() {
            self.best = Some((plan.clone(), attempt));
        }
        Ok(Some(error))
    }

    /// Allows the chords less and less error, and then trims each axis of the best table.
    fn shrink(&mut self, levels: f64, bits: u32) -> Result<()> {
        let plan_of = |axes: Vec<(usize, Vec<usize>)>| Plan { axes, levels, bits };
        if let Truth::Table(source) = self.goal.truth() {
            // A source's own spacing has no error between its rows at all.
            self.try_plan(&plan_of(
                self.axes
                    .iter()
                    .map(|lines| (lines.input, vec![source.axes[lines.input].len() - 1]))
                    .collect(),
            ))?;
        }
        let (mut allowed, before) = (if self.goal.budget.is_rms() { 6.0 } else { 1.8 }, self.bar());
        for _ in 0..ROUNDS {
            let mut errors = Vec::new();
            for plan in self.plans(allowed, &plan_of) {
                errors.extend(self.try_plan(&plan)?);
            }
            let Some(least) = errors.into_iter().min_by(f64::total_cmp) else { break };
            allowed *= (self.limit / least).clamp(0.5, 0.88);
        }
        let Some((mut plan, _)) = self.best.clone().filter(|_| self.bar() < before) else { return Ok(()) };
        for axis in 0..plan.axes.len() {
            while let [cells @ (2..)] = plan.axes[axis].1[..] {
                let mut trimmed = plan.clone();
                trimmed.axes[axis].1[0] = cells - 1 - cells / if plan.entries() < 2000 { 24 } else { 8 };
                if self.try_plan(&trimmed)?.is_none_or(|error| error > self.limit) {
                    break;
                }
                plan = trimmed;
            }
        }
        Ok(())
    }

    /// The even table for this error, and the cheapest ways to stretch some of its axes.
    fn plans(&self, allowed: f64, plan_of: &dyn Fn(Vec<(usize, Vec<usize>)>) -> Plan) -> Vec<Plan> {
        let curved = self.axes.iter().filter(|lines| lines.error([0, 1], 1) > 0.1 * allowed).count().max(1);
        let cells =
            |lines: &Lines, segments: usize| (lines.input, lines.cells(segments, allowed / curved as f64));
        let mut plans = vec![plan_of(self.axes.iter().map(|lines| cells(lines, 1)).collect())];
        for (axis, lines) in
            self.axes.iter().enumerate().filter(|&(axis, _)| plans[0].axes[axis].1[0] > 6).collect::<Vec<_>>()
        {
            let base = plans[plans.len() - 1].clone();
            let stretch = |segments: usize| {
                let mut plan = base.clone();
                plan.axes[axis] = cells(lines, segments);
                (plan.score(self.goal), plan)
            };
            let best = SEGMENTS.into_iter().map(stretch).min_by(|a, b| a.0.total_cmp(&b.0));
            plans.extend(best.filter(|(score, _)| *score < base.score(self.goal)).map(|(_, plan)| plan));
        }
        plans.drain(1..plans.len().max(2) - 1);
        plans.reverse();
        plans
    }
}

/// The right values, also between whole inputs and a little beyond the ranges, where they go on straight.
fn oracle(goal: &Goal, points: &[f64]) -> Result<Vec<f64>> {
    let (ports, mut asked, mut shares) = (&goal.ports, Vec::new(), Vec::new());
    for (row, point) in points.chunks_exact(ports.len()).enumerate() {
        let (base, first): (Vec<f64>, _) =
            (ports.iter().zip(point).map(|(port, &x)| port.clamped(x)).collect(), shares.len());
        asked.extend(&base);
        shares.push((row, first, 0.0));
        for (axis, port) in ports.iter().enumerate() {
            let gap = point[axis] - base[axis];
            let is_inside = (port.range[0]..=port.range[1]).contains(&point[axis]);
            let other = port.clamped(
                base[axis]
                    + if is_inside { gap.signum() } else { -gap - f64::from(port.integer).copysign(gap) },
            );
            if other != base[axis] && (gap.abs() > if port.integer { 0.0 } else { 2.0 * port.scale }) {
                asked.extend(base.iter().enumerate().map(|(at, &x)| if at == axis { other } else { x }));
                shares.push((row, first, gap / (other - base[axis])));
            }
        }
    }
    let (answers, mut values) = (goal.values(&asked)?, vec![0.0; points.len() / ports.len()]);
    for (at, &(row, first, share)) in shares.iter().enumerate() {
        values[row] += if at == first { answers[at] } else { share * (answers[at] - answers[first]) };
    }
    Ok(values)
}
