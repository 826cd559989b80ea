//! One chain of annealing over wirings.

use super::curve::Kinds;
use super::grow::{self, Growth};
use super::survey::Survey;
use super::{MOST_NODES, reshape};
use crate::Cost;
use crate::fit::lower::{Layout, Precision};
use crate::fit::sketch::{Fitter, Node, Sketch};
use crate::fit::{Goal, Rows};
use crate::random::{Purpose, Random};

/// A sketch is short of the budget beyond this error, since rounding needs the rest.
const AIM: f64 = 0.86;
/// The merit of halving the error, over that of halving the score. Short of the budget it rises as the heat falls.
const URGENCY: [f64; 2] = [1.2, 4.0];
const URGENCY_WITHIN: f64 = 0.06;
/// A change is taken if its loss of merit is below a random share of this, at full heat.
const TEMPERATURE: f64 = 0.09;
/// Knots cost nothing on the chip, but they slow the search and can fit the rows too closely.
const PER_PARAMETER: f64 = 0.0012;
const MOST_PARAMETERS: usize = 160;

#[derive(Clone)]
pub(super) struct Individual {
    pub sketch: Sketch,
    rms: f64,
    pub cost: Cost,
    pub score: f64,
    /// The logarithm of the score that it is likely to have once it is within the budget.
    pub merit: f64,
}

pub(super) struct Lineage<'a> {
    fitter: Fitter<'a>,
    random: Random,
    current: Individual,
    best: Individual,
    /// The error that the budget limits, over the RMS error of least squares, as last measured.
    ratio: f64,
    urgency: f64,
    /// The current sketch's survey, and the growths still to try, best last.
    plans: Option<(Survey, Vec<Growth>)>,
    finalists: Vec<Individual>,
    /// The rows that are always fitted. The others are drawn from where the error is large.
    base: &'a Rows,
    hard: Vec<usize>,
}

/// Roughly, in multiplies.
fn size_of(sketch: &Sketch) -> f64 {
    let of_node = |node: &Node| match node {
        Node::Sum(terms) => terms.iter().map(|term| if term.is_free() { 0.8 } else { 0.3 }).sum(),
        Node::Product(..) => 0.5,
        Node::Curve(..) | Node::Tanh(_) => 5.0,
        _ => 0.4,
    };
    sketch.nodes.iter().map(of_node).sum()
}

impl<'a> Lineage<'a> {
    pub fn new(goal: &'a Goal<'a>, rows: &'a Rows, start: &Sketch, number: u64) -> Self {
        let nothing = Individual {
            sketch: start.clone(),
            rms: f64::INFINITY,
            cost: Cost::default(),
            score: f64::INFINITY,
            merit: f64::INFINITY,
        };
        let (fitter, random) =
            (Fitter::new(goal, rows), Random::new(goal.seed ^ number << 48, Purpose::Wiring));
        let ratio = if goal.budget.is_rms() { 1.0 } else { 2.2 };
        let mut lineage = Self {
            fitter,
            random,
            current: nothing.clone(),
            best: nothing,
            ratio,
            urgency: URGENCY[0],
            plans: None,
            finalists: Vec::new(),
            base: rows,
            hard: Vec::new(),
        };
        if let Some(first) = lineage.refit((start.clone(), start.last()), f64::INFINITY) {
            (lineage.best, lineage.current) = (first.clone(), first);
            lineage.focus();
        }
        lineage
    }

    pub fn merit(&self) -> f64 {
        self.best.merit
    }

    pub fn take_finalists(&mut self) -> Vec<Individual> {
        std::mem::take(&mut self.finalists)
    }

    fn shortness(&self, rms: f64) -> f64 {
        let error = libm::log((self.ratio * rms / AIM).max(0.05));
        // The first few nodes double the score each, so far from the budget the error must weigh more still.
        if error < 0.0 { URGENCY_WITHIN * error } else { error * (self.urgency + 0.2 * error) }
    }

    fn judge(&mut self, sketch: Sketch, rms: f64) -> Individual {
        let (goal, profile) = (self.fitter.goal, self.fitter.profile(&sketch));
        // Rounding noise, from values that are large beside what they add up to, counts as error.
        let (fit, noise) = (self.ratio * rms, profile.noise(&sketch, goal.word));
        let error = 0.5 * (fit + noise + fit.hypot(noise));
        let layout =
            Layout::new(&sketch, &profile, goal, Precision::likely(&sketch, 1.2 * (1.0 - error.min(AIM))));
        self.fitter.work += 2e4 * sketch.nodes.len() as f64;
        let cost = layout.cost(goal);
        let score = goal.options.score(cost);
        let merit = libm::log(score)
            + self.shortness((error + layout.shortfall) / self.ratio)
            + PER_PARAMETER * sketch.parameters().len() as f64;
        Individual { sketch, rms, cost, score, merit: if merit.is_nan() { f64::INFINITY } else { merit } }
    }

    /// Gives up early if the RMS error stays far above `hope`.
    fn refit(&mut self, (sketch, output): (Sketch, usize), hope: f64) -> Option<Individual> {
        let mut sketch = self.fitter.prepared(&sketch, output);
        if sketch.nodes.len() > MOST_NODES
            || sketch.parameters().len() > MOST_PARAMETERS
            || !Kinds::of(self.fitter.goal).allow(&sketch)
        {
            return None;
        }
        let mut rms = self.fitter.descend(&mut sketch, 4, 0.02);
        for patience in [4.0, 1.3] {
            if !(rms.is_finite() && rms < patience * hope) {
                return None;
            }
            let before = rms;
            if sketch.count(|node| matches!(node, Node::Curve(..))) > 0 {
                sketch = self.fitter.prepared(&sketch, sketch.last());
            }
            rms = self.fitter.descend(&mut sketch, 6, 0.02);
            if rms > 0.98 * before {
                break;
            }
        }
        rms.is_finite().then(|| self.judge(sketch, rms))
    }

    fn mutate(&mut self) -> Option<Individual> {
        let (kinds, rms, size) =
            (Kinds::of(self.fitter.goal), self.current.rms, size_of(&self.current.sketch));
        let (survey, mut growths) = self
            .plans
            .take()
            .unwrap_or_else(|| (Survey::new(&self.current.sketch, &mut self.fitter), Vec::new()));
        let is_short = self.ratio * rms > 1.5 * AIM;
        let change = match self.random.below(if is_short { 16 } else { 11 }) {
            0 | 1 => reshape::change_kind(&survey, kinds, &mut self.random),
            2 | 3 => reshape::substitute(&survey, &mut self.random),
            4 => reshape::condense(&survey, kinds, &mut self.random),
            5 => {
                let cuts = self.fitter.cuts(&self.current.sketch);
                cuts.get(self.random.below(cuts.len().min(6)))
                    .map(|cut| (cut.applied(&self.current.sketch), self.current.sketch.last()))
            }
            _ => {
                if growths.is_empty() {
                    growths =
                        grow::options(&self.current.sketch, &survey, &mut self.fitter, &mut self.random);
                    let mut worth = |growth: &Growth| {
                        -libm::log1p(-growth.gain.min(0.999)) / growth.size.sqrt()
                            * (1.0 + 0.5 * self.random.signed())
                    };
                    let mut ranked: Vec<(f64, Growth)> =
                        growths.into_iter().map(|growth| (worth(&growth), growth)).collect();
                    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                    growths = ranked
                        .split_off(ranked.len().saturating_sub(3))
                        .into_iter()
                        .map(|(_, growth)| growth)
                        .collect();
                }
                growths.pop().map(|growth| growth.applied(&survey, kinds.draw(&mut self.random)))
            }
        };
        self.fitter.work += 1e6 + 3e3 * size * size;
        self.plans = Some((survey, growths));
        self.refit(change?, 1.3 * rms.max(AIM / self.ratio))
    }

    /// Makes the cuts that are predicted to pay, for as long as they do.
    fn prune(&mut self, mut individual: Individual) -> Individual {
        while let Some(cut) = self.fitter.cuts(&individual.sketch).into_iter().next() {
            let after = (individual.rms * individual.rms + cut.harm).sqrt();
            if self.shortness(after) - self.shortness(individual.rms) > 2.5 / size_of(&individual.sketch) {
                break;
            }
            match self.refit((cut.applied(&individual.sketch), individual.sketch.last()), after) {
                Some(thinner) if thinner.merit < individual.merit - PER_PARAMETER => individual = thinner,
                _ => break,
            }
        }
        individual
    }

    pub fn evolve(&mut self, work: f64, heat: f64) {
        if !self.best.merit.is_finite() {
            return;
        }
        let (end, mut near) = (self.fitter.work + work, Vec::new());
        while self.fitter.work < end && self.current.merit.is_finite() && !self.fitter.goal.engine.stopped() {
            let Some(child) = self.mutate() else { continue };
            let child = self.prune(child);
            let tolerance = -TEMPERATURE * heat * libm::log(0.5 + 0.5 * self.random.signed());
            if child.merit < self.best.merit + 0.15 && self.ratio * child.rms < 1.15 {
                near.push(child.clone());
            }
            if child.merit < self.current.merit + tolerance {
                (self.current, self.plans) = (child, None);
            }
            if self.current.merit < self.best.merit {
                self.best = self.current.clone();
            } else if self.current.merit > self.best.merit + 5.0 * TEMPERATURE * heat {
                (self.current, self.plans) = (self.best.clone(), None);
            }
        }
        near.sort_by(|a, b| a.merit.total_cmp(&b.merit));
        near.dedup_by(|a, b| a.score == b.score && (a.merit - b.merit).abs() < 2e-3);
        self.urgency = URGENCY[1] + (heat - 0.1) * (URGENCY[0] - URGENCY[1]);
        self.focus();
        self.calibrate();
        for individual in near.into_iter().take(5).chain([self.best.clone()]) {
            let finalist = self.rejudge(individual);
            self.finalists.extend((self.ratio * finalist.rms < 1.3).then_some(finalist));
        }
        (self.best, self.current, self.plans) =
            (self.rejudge(self.best.clone()), self.rejudge(self.current.clone()), None);
    }

    fn rejudge(&mut self, Individual { mut sketch, .. }: Individual) -> Individual {
        let rms = self.fitter.descend(&mut sketch, 6, 0.02);
        self.judge(sketch, rms)
    }

    /// Draws new rows in proportion to the fourth power of the best sketch's error, so that least squares heeds the worst.
    fn focus(&mut self) {
        let (goal, wanted) = (self.fitter.goal, self.base.len() / 4);
        if goal.budget.is_rms() || !self.best.rms.is_finite() {
            return;
        }
        let residuals = self.best.sketch.residuals(&goal.check, goal.engine.simd());
        let shares: Vec<f64> = residuals
            .iter()
            .zip(&goal.check.gains)
            .map(|(residual, gain)| (residual * gain).powi(4))
            .collect();
        let (step, mut owed) = (shares.iter().sum::<f64>() / wanted as f64, 0.5);
        self.hard.drain(..self.hard.len().saturating_sub(2 * wanted));
        for (row, share) in shares.iter().enumerate() {
            owed += (share / step).min(1.0);
            if owed >= 1.0 {
                owed -= 1.0;
                self.hard.push(row);
            }
        }
        let mut rows = self.base.clone();
        rows.take(&goal.check, &self.hard);
        self.fitter = Fitter { work: self.fitter.work, ..Fitter::owning(goal, rows) };
        (self.best, self.current, self.plans) =
            (self.rejudge(self.best.clone()), self.rejudge(self.current.clone()), None);
    }

    /// Measures what the best sketch's error comes to under the real budget, on rows that it has not seen.
    fn calibrate(&mut self) {
        let goal = self.fitter.goal;
        if self.ratio * self.best.rms < 2.0 {
            let (mut sketch, mut fitter) = (self.best.sketch.clone(), self.fitter.clone());
            fitter.patience = 3.0;
            let error = fitter.polish(&mut sketch, 14, 0.0);
            self.ratio =
                (error / self.best.rms.max(0.02)).clamp(if goal.budget.is_rms() { 1.0 } else { 1.2 }, 8.0);
        }
    }
}
