//! Sparse polynomials: terms are added by orthogonal least squares, and then thinned out under the real budget.

use super::Goal;
use super::lower::Draft;
use super::sketch::{Builder, Fitter, Hold, Monomial, Sketch};
use crate::Method;
use crate::linear::{add_scaled, dot};
use crate::simd::dispatch;

const MOST_TERMS: usize = 140;
const MOST_DEGREE: usize = 18;
const MOST_CANDIDATES: usize = 900;
const ROWS: usize = 1536;
/// Terms are added until the error is this share of the limit, so that thinning has a choice.
const OVERSHOOT: f64 = 0.5;
const THINNING_WORK: f64 = 2e10;

/// A monomial with what the chosen ones leave of it.
struct Column {
    factors: Vec<usize>,
    rest: Vec<f64>,
    length: f64,
    /// Its part along each chosen column's rest.
    parts: Vec<f64>,
}

struct Selection<'a> {
    goal: &'a Goal<'a>,
    chosen: Vec<Column>,
    open: Vec<Column>,
    /// The targets, which are treated like a column.
    targets: Column,
}

/// The sketches within the limit, cheapest first, and some simpler ones on the way to them.
pub(super) fn search(goal: &Goal) -> (Vec<Draft>, Vec<Sketch>) {
    let mut selection = Selection::new(goal);
    let (mut fitter, mut simpler, mut within, mut retry_below) =
        (Fitter::new(goal, &goal.core), Vec::new(), Vec::new(), if goal.budget.is_rms() { 1.0 } else { 0.7 });
    while selection.choose() {
        let rms = selection.rms();
        simpler.extend((selection.chosen.len() <= 4 * goal.ports.len() + 2).then(|| selection.sketch()));
        if rms < retry_below {
            let sketch = selection.sketch();
            let mut sketch = fitter.prepared(&sketch, sketch.last());
            let error = fitter.polish(&mut sketch, 40, OVERSHOOT * goal.limit);
            within.extend((error <= goal.limit).then_some(sketch));
            if error <= OVERSHOOT * goal.limit || rms < 0.003 || within.len() > 3 {
                break;
            }
            retry_below = rms * (0.9 / error).clamp(0.5, 0.85);
        }
    }
    let stages = within.pop().map_or(Vec::new(), |sketch| fitter.thin(sketch, goal.work(THINNING_WORK)));
    let mut sketches: Vec<Sketch> = stages.into_iter().chain(within).collect();
    sketches.sort_by_key(|sketch| sketch.parameters().len());
    (
        sketches.into_iter().map(|sketch| Draft { sketch, method: Method::Polynomial, form: None }).collect(),
        simpler,
    )
}

/// The row that a close polynomial misses most. That is where a spike, a kink or a steep end is.
pub(super) fn hardest_point<'a>(goal: &'a Goal) -> &'a [f64] {
    let mut selection = Selection::new(goal);
    while selection.choose() && selection.rms() > 0.1 {}
    let residuals = selection.sketch().residuals(&goal.check, goal.engine.simd());
    goal.check.point(goal.check.worst(&residuals, 2, 0.0).first().copied().unwrap_or(0))
}

impl<'a> Selection<'a> {
    fn new(goal: &'a Goal<'a>) -> Self {
        let rest = goal
            .core
            .targets
            .iter()
            .zip(&goal.core.gains)
            .take(ROWS)
            .map(|(target, gain)| target * gain)
            .collect();
        let mut selection = Self {
            goal,
            chosen: Vec::new(),
            open: Vec::new(),
            targets: Column { factors: Vec::new(), rest, length: 0.0, parts: Vec::new() },
        };
        selection.offer(Vec::new());
        selection
    }

    fn rms(&self) -> f64 {
        (dot(&self.targets.rest, &self.targets.rest) / self.targets.rest.len() as f64).sqrt()
    }

    fn offer(&mut self, mut factors: Vec<usize>) {
        factors.sort_unstable();
        if factors.len() > MOST_DEGREE
            || self.chosen.iter().chain(&self.open).any(|known| known.factors == factors)
        {
            return;
        }
        let (core, feeds) = (&self.goal.core, &self.goal.feeds);
        let value = |row: usize| {
            core.gains[row]
                * factors
                    .iter()
                    .map(|&node| feeds[node - 1].apply(core.point(row)[node - 1]))
                    .product::<f64>()
        };
        let rest: Vec<f64> = (0..self.targets.rest.len()).map(value).collect();
        let mut column = Column { length: dot(&rest, &rest), factors, rest, parts: Vec::new() };
        dispatch!(self.goal.engine.simd(), _isa => for chosen in &self.chosen {
            column.deflate(chosen);
        });
        self.open.push(column);
    }

    /// Takes the term that gains most for its cost, and offers its neighbours. Returns false if there is none.
    fn choose(&mut self) -> bool {
        if self.chosen.len() == MOST_TERMS || self.goal.engine.stopped() {
            return false;
        }
        let simd = self.goal.engine.simd();
        let is_chosen = |factors: &[usize]| self.chosen.iter().any(|known| known.factors == factors);
        let worth = |column: &Column| {
            let [left, along] = dispatch!(simd, _isa => [dot(&column.rest, &column.rest), dot(&column.rest, &self.targets.rest)]);
            // In Horner form, a term whose parent is missing takes one more multiply.
            let has_parent = (0..column.factors.len())
                .any(|at| is_chosen(&[&column.factors[..at], &column.factors[at + 1..]].concat()));
            if left > 1e-20 * column.length {
                (along * along / left + f64::MIN_POSITIVE) * if has_parent { 1.0 } else { 0.4 }
            } else {
                0.0
            }
        };
        let mut ranked: Vec<(f64, Column)> = self
            .open
            .iter()
            .map(worth)
            .collect::<Vec<_>>()
            .into_iter()
            .zip(self.open.drain(..))
            .filter(|(worth, _)| *worth > 0.0)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut ranked = ranked.into_iter().map(|(_, column)| column).take(MOST_CANDIDATES);
        let Some(mut best) = ranked.next() else { return false };
        self.open = ranked.collect();
        best.length = dot(&best.rest, &best.rest);
        dispatch!(simd, _isa => for column in self.open.iter_mut().chain([&mut self.targets]) {
            column.deflate(&best);
        });
        let (factors, inputs) = (best.factors.clone(), self.goal.ports.len());
        self.chosen.push(best);
        for a in 1..=inputs {
            self.offer([&factors[..], &[a]].concat());
            self.offer([&factors[..], &[a, a]].concat());
            (1..a)
                .filter(|_| factors.is_empty() || inputs <= 3)
                .for_each(|b| self.offer([&factors[..], &[a, b]].concat()));
        }
        (0..factors.len()).for_each(|at| self.offer([&factors[..at], &factors[at + 1..]].concat()));
        true
    }

    fn sketch(&self) -> Sketch {
        let mut weights = self.targets.parts.clone();
        for (at, column) in self.chosen.iter().enumerate().rev() {
            let weight = weights[at];
            add_scaled(&mut weights[..at], -weight, &column.parts);
        }
        let form = self.chosen.iter().zip(weights).map(|(column, weight)| Monomial {
            weight,
            hold: Hold::Free,
            factors: column.factors.clone(),
        });
        Builder(Sketch::new(self.goal.ports.len())).finish(form.collect())
    }
}

impl Column {
    /// One step of Gram–Schmidt.
    #[inline(always)]
    fn deflate(&mut self, chosen: &Self) {
        let part = dot(&self.rest, &chosen.rest) / chosen.length;
        add_scaled(&mut self.rest, -part, &chosen.rest);
        self.parts.push(part);
    }
}
