//! From a sketch to the cheapest program that is still within the budget once it is rounded.

mod curves;
mod float;
mod integer;
mod round;

use rayon::prelude::*;

use super::goal::{Attempt, Goal, Verdict};
use super::sketch::{Fitter, Node, Profile, Sketch};
use crate::fixed::{Op, Program, Word};
use crate::{Cost, Method};

/// Sampled ranges are widened by these shares in turn, until it can be proved that nothing overflows.
const HEADROOMS: [f64; 4] = [0.01, 0.05, 0.2, 0.8];
/// The error that one rounding may cause, in budgets. 0 asks for all the precision that there is.
const ROUNDINGS: [f64; 7] = [0.8, 0.4, 0.2, 0.1, 0.04, 0.015, 0.0];
/// The error of interpolating in tables, as a multiple of the budget that the fit has left.
const TABLE_SHARES: [f64; 7] = [2.2, 1.6, 1.25, 1.0, 0.75, 0.5, 0.25];
/// The most programs of one sketch whose worst case is searched for.
const MOST_SEARCHES: usize = 10;

/// For all the drafts of a family, in squared numbers of parameters.
const LOWERING_WORK: f64 = 60_000.0;

/// How finely to compute. Errors are in budgets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Precision {
    rounding: f64,
    /// How much coarser a weight may be, since others make up for it.
    weights: f64,
    /// For each table.
    interpolation: f64,
    headroom: f64,
}

/// A constant of the program that is one of the sketch's parameters, in steps of `quantum`.
struct Slot {
    parameter: usize,
    op: usize,
    quantum: f64,
    is_factor: bool,
}

/// A program whose constants are still open.
pub(super) struct Layout {
    program: Program,
    slots: Vec<Slot>,
    curves: Vec<curves::Curve>,
    /// The top node's value for one step of the output's code.
    step: f64,
    /// The error beyond what was asked for, from tables that would have needed too many cells.
    pub shortfall: f64,
}

impl Precision {
    /// What a sketch with this much of the budget left is likely to need.
    pub fn likely(sketch: &Sketch, slack: f64) -> Self {
        Self {
            rounding: 0.15,
            weights: 2.0,
            interpolation: slack / tables_of(sketch),
            headroom: HEADROOMS[1],
        }
    }
}

/// Errors of several tables seldom peak together.
fn tables_of(sketch: &Sketch) -> f64 {
    libm::pow(sketch.count(|node| matches!(node, Node::Curve(..) | Node::Tanh(_))).max(1) as f64, 0.7)
}

impl Layout {
    pub fn new(sketch: &Sketch, profile: &Profile, goal: &Goal, precision: Precision) -> Self {
        let mut layout = if goal.word == Word::F32 {
            float::lay_out(sketch, goal)
        } else {
            integer::lay_out(sketch, profile, goal, precision)
        };
        layout.fill(sketch);
        layout
    }

    pub fn cost(&self, goal: &Goal) -> Cost {
        goal.options.cost(&self.program)
    }

    /// Sets the constants and the tables to the sketch's.
    fn fill(&mut self, sketch: &Sketch) {
        let (parameters, word) = (sketch.parameters(), self.program.word);
        for slot in &self.slots {
            self.program.ops[slot.op] = Op::Constant(word.nearest(parameters[slot.parameter] / slot.quantum));
        }
        self.curves.iter().for_each(|curve| curve.fill(sketch, &mut self.program));
    }

    /// The output in budgets is offset + scale × code.
    fn port(&self, sketch: &Sketch, goal: &Goal) -> [f64; 2] {
        match sketch.nodes[sketch.last()].terms() {
            _ if self.program.word == Word::F32 => [0.0, goal.budget.amount().recip()],
            [offset, top] => [offset.weight, top.weight * self.step],
            terms => [terms[0].weight, 1.0],
        }
    }

    /// The constants that were fitted. An integer program has two more in its output's port.
    fn parameters(&self) -> usize {
        let entries: usize =
            self.curves.iter().map(|curve| self.program.tables[curve.table].entries.len()).sum();
        self.slots.len() + entries + if self.program.word == Word::F32 { 0 } else { 2 }
    }
}

/// A sketch that is within the budget before rounding.
#[derive(Clone)]
pub(super) struct Draft {
    pub sketch: Sketch,
    pub method: Method,
    /// Its size in words, for a family whose sketch does not show it.
    pub form: Option<String>,
}

impl Draft {
    /// Lowers drafts, two at a time, until `more` have followed the first that succeeded.
    pub fn cheapest(drafts: &[Self], goal: &Goal, limit: f64, more: usize) -> Option<Attempt> {
        let (mut best, mut left, mut work) =
            (None::<Attempt>, more / 2, LOWERING_WORK * goal.options.effort.factor().sqrt());
        for pair in drafts.chunks(2) {
            let bar = best.as_ref().map_or(f64::INFINITY, |best| best.score);
            let attempts: Vec<Attempt> =
                pair.par_iter().filter_map(|draft| draft.realise(goal, limit, bar)).collect();
            best = best.into_iter().chain(attempts).min_by(|a, b| a.score.total_cmp(&b.score));
            left -= usize::from(best.is_some());
            work -=
                pair.iter().map(|draft| (draft.sketch.parameters().len() as f64 + 20.0).powi(2)).sum::<f64>();
            if left == 0 || work < 0.0 {
                break;
            }
        }
        best
    }

    /// Returns the cheapest program with an error up to `limit`, if it scores below `bar`.
    fn realise(&self, goal: &Goal, limit: f64, bar: f64) -> Option<Attempt> {
        let mut fitter = Fitter::new(goal, &goal.core);
        let mut sketch = fitter.prepared(&self.sketch, self.sketch.last());
        let loosest = Precision { rounding: ROUNDINGS[0], ..Precision::likely(&sketch, 2.0) };
        if goal.options.score(Layout::new(&sketch, &fitter.profile(&sketch), goal, loosest).cost(goal)) >= bar
        {
            return None;
        }
        let error = fitter.polish(&mut sketch, 32, 0.0);
        if error > limit {
            return None;
        }
        sketch.turn_upright();
        let slack = if goal.budget.is_rms() { (limit * limit - error * error).sqrt() } else { limit - error };
        let (profile, mut rounder) = (fitter.profile(&sketch), round::Rounder::new(&mut fitter, &sketch)?);
        'headrooms: for headroom in HEADROOMS {
            let mut layouts: Vec<(f64, Precision, Layout)> = Vec::new();
            for precision in choices(&sketch, goal.word, slack, headroom) {
                let layout = Layout::new(&sketch, &profile, goal, precision);
                let is_new = layouts.iter().all(|(_, known, other)| {
                    other.program != layout.program
                        || (goal.word == Word::I16 && known.rounding != precision.rounding)
                });
                layouts.extend(is_new.then(|| (goal.options.score(layout.cost(goal)), precision, layout)));
            }
            let mut rounded: Vec<_> = layouts
                .into_iter()
                .filter_map(|(_, precision, layout)| rounder.round(layout, precision, limit))
                .collect();
            rounded.sort_by(|a, b| a.score.total_cmp(&b.score));
            let (mut searches, mut ceiling) = (0, limit);
            for round::Rounded { program, port, parameters, error: own_error, .. } in
                rounded.into_iter().take_while(|rounded| rounded.score < bar)
            {
                if own_error > ceiling {
                    continue;
                }
                let form = self.form.clone().unwrap_or_else(|| describe(&program));
                let mut attempt = goal.judge(program, port, self.method, form, parameters);
                searches += usize::from(attempt.error <= limit);
                match goal.vet(&mut attempt, limit) {
                    Verdict::Sound => return Some(Attempt { equations: sketch.equations(goal), ..attempt }),
                    Verdict::MayOverflow => continue 'headrooms,
                    // A program that did no better on the fitted rows is unlikely to do better here.
                    Verdict::TooCoarse if searches < MOST_SEARCHES => {
                        ceiling = ceiling.min(own_error * (limit / attempt.error).sqrt().max(0.9))
                    }
                    Verdict::TooCoarse => return None,
                }
            }
            break;
        }
        None
    }
}

fn choices(sketch: &Sketch, word: Word, slack: f64, headroom: f64) -> Vec<Precision> {
    let has_tables = sketch.count(|node| matches!(node, Node::Curve(..) | Node::Tanh(_))) > 0;
    let mut choices = Vec::new();
    for share in if has_tables { &TABLE_SHARES[..] } else { &[1.0] } {
        for rounding in ROUNDINGS {
            let interpolation = share * slack.max(0.02) / tables_of(sketch);
            choices.extend([6.0, 1.0].map(|weights| Precision {
                rounding,
                weights,
                interpolation,
                headroom,
            }));
        }
    }
    // Rounding takes the cube of the parameters. The steps share no factor with the lengths of the lists.
    let step = match sketch.parameters().len() {
        _ if word == Word::F32 => usize::MAX,
        ..50 => 1,
        50..90 => 3,
        _ => 5,
    };
    choices.into_iter().rev().step_by(if has_tables || word == Word::F32 { step } else { 1 }).collect()
}

/// Such as "7 multiplies, 2 curves".
fn describe(program: &Program) -> String {
    let count = |is_wanted: fn(&Op) -> bool| program.ops.iter().filter(|op| is_wanted(op)).count();
    let multiplies = match count(|op| matches!(op, Op::Multiply(..) | Op::Fraction(..))) {
        1 => "1 multiply".to_owned(),
        multiplies => format!("{multiplies} multiplies"),
    };
    match count(|op| matches!(op, Op::Lookup(..))) {
        0 => multiplies,
        1 => format!("{multiplies}, 1 curve"),
        curves => format!("{multiplies}, {curves} curves"),
    }
}
