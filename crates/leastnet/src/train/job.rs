//! Runs many seeds of some recipes on all cores, and collects the outcomes.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::pass::Context;
use super::problem::Task;
use super::referee::End;
use super::worker::Worker;
use super::{Engine, descent, lbfgs, lm};
use crate::{Optimizer, Recipe, Shape};

/// A run has diverged if it ends with this many times the loss of answering 0 everywhere, plus one.
const BLOWN_UP: f64 = 1e4;
/// Levenberg–Marquardt runs go side by side only while their matrices fit in this.
const LM_BYTES: usize = 64 << 20;

/// Run r follows recipe r / `seeds`, with seed `first_seed` + r % `seeds`.
pub(crate) struct Job<'a> {
    pub task: Task<'a>,
    pub shape: &'a Shape,
    /// They agree in all that [`share_lanes`] compares.
    pub recipes: &'a [Recipe],
    pub first_seed: u64,
    pub seeds: u64,
    /// A net for each run to go on from, in place of random weights, or none.
    pub resume: &'a [Best],
    /// How many of the best runs to return.
    pub keep: usize,
    /// Whether to end a run once the evidence has nearly stopped rising. On noisy rows, what follows is overfitting.
    pub hasty: bool,
    pub wary: Wary,
    /// Whether the layout may suit itself to having few runs, at the price of other rounding.
    pub few: bool,
    /// Whether the best run is that with the lowest loss as users see it, and not the lowest `merit`.
    pub rank_by_loss: bool,
    pub log_every: Option<u64>,
    /// Whether to keep the weights at ever longer intervals.
    pub record: bool,
    /// This job's share of the engine's progress.
    pub share: f64,
}

/// Which runs start with a high decay, if the evidence rule sets it.
#[derive(Clone, Copy)]
pub(crate) enum Wary {
    Never,
    /// Those of odd seeds, for rows whose noise is unknown. The evidence then chooses between the two kinds.
    EveryOther,
    Always,
}

/// Whether runs of these two recipes can sit in lanes of the same vector.
pub(crate) fn share_lanes(a: &Recipe, b: &Recipe) -> bool {
    (&a.nodes, a.wiring) == (&b.nodes, b.wiring)
        && (&a.hidden, a.activation, a.output_activation, a.optimizer, a.batch, descent::is_online_descent(a))
            == (
                &b.hidden,
                b.activation,
                b.output_activation,
                b.optimizer,
                b.batch,
                descent::is_online_descent(b),
            )
}

/// How one run ended. Losses are those of the weights returned: mean squared errors in the user's units, or cross-entropies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// The epochs that it ran.
    pub epochs: u64,
    /// The loss on the training rows. It is infinite, never NaN, if the net blew up.
    pub loss: f64,
    /// The loss on the holdout, if there is one.
    pub holdout_loss: Option<f64>,
    /// Why it ended.
    pub end: End,
}

impl Outcome {
    pub(super) const NOT_STARTED: Self =
        Self { epochs: 0, loss: f64::INFINITY, holdout_loss: None, end: End::Interrupted };

    /// Whether it diverged, or missed the recipe's threshold.
    pub(super) fn has_failed(&self, recipe: &Recipe) -> bool {
        self.end == End::Diverged
            || (recipe.stop_loss.is_some() && !matches!(self.end, End::Converged | End::Interrupted))
    }

    /// The loss that runs are compared by: that on the holdout, if there is one.
    pub fn score(&self) -> f64 {
        if self.end == End::Diverged { f64::INFINITY } else { self.holdout_loss.unwrap_or(self.loss) }
    }
}

/// What the evidence rule found at the end of a run.
#[derive(Clone, Copy)]
pub(crate) struct Evidence {
    pub decay: f64,
    /// The loss, raised by a factor for the complexity of the net.
    pub merit: f64,
}

pub(crate) struct Best {
    pub run: u64,
    /// Lower is better: the scaled holdout loss, or else the evidence's merit, or else the scaled loss.
    pub merit: f64,
    /// The scaled loss on the training rows.
    pub fit: f64,
    pub outcome: Outcome,
    pub evidence: Option<Evidence>,
    pub weights: Vec<f32>,
    pub history: Vec<(u64, f64)>,
    /// Epochs, with the weights then.
    pub frames: Vec<(u64, Vec<f32>)>,
}

impl Best {
    /// A net to go on from.
    pub fn of(weights: &[f32], outcome: Outcome) -> Self {
        let (weights, history, frames) = (weights.to_vec(), Vec::new(), Vec::new());
        Self { run: 0, merit: 0.0, fit: 0.0, outcome, evidence: None, weights, history, frames }
    }
}

/// What the workers of a job have in common.
pub(super) struct Shared<'a> {
    pub next_run: AtomicU64,
    pub outcomes: &'a Mutex<Vec<Outcome>>,
    /// For each run, whether it had ended before the job began.
    pub is_done: Vec<bool>,
    /// For each recipe, the first run that missed its threshold or diverged, and its last weights.
    pub failures: Mutex<BTreeMap<u64, Failure>>,
    pub loss_limit: f64,
}

/// A run and its last weights.
type Failure = (u64, Vec<f32>);

impl<'a> Job<'a> {
    pub fn new(
        task: Task<'a>,
        shape: &'a Shape,
        recipes: &'a [Recipe],
        first_seed: u64,
        seeds: u64,
        share: f64,
    ) -> Self {
        Self {
            task,
            shape,
            recipes,
            first_seed,
            seeds,
            resume: &[],
            keep: 1,
            hasty: false,
            wary: Wary::Never,
            few: false,
            rank_by_loss: false,
            log_every: None,
            record: false,
            share,
        }
    }

    pub fn runs(&self) -> u64 {
        self.recipes.len() as u64 * self.seeds
    }

    /// Returns every run's outcome, and the best runs that did not diverge, best first.
    pub fn run(&self, engine: &Engine) -> (Vec<Outcome>, Vec<Best>) {
        let outcomes = Mutex::new(vec![Outcome::NOT_STARTED; self.runs() as usize]);
        let (best, _) = self.complete(engine, &outcomes);
        (outcomes.into_inner().unwrap_or_else(PoisonError::into_inner), best)
    }

    /// Does the runs that have not ended. Returns the best of those and, for each recipe, the first that failed.
    pub fn complete(&self, engine: &Engine, outcomes: &Mutex<Vec<Outcome>>) -> (Vec<Best>, Vec<Failure>) {
        let has_ended = |outcome: &Outcome| outcome.end != End::Interrupted;
        let is_done: Vec<bool> =
            outcomes.lock().unwrap_or_else(PoisonError::into_inner).iter().map(has_ended).collect();
        let left = is_done.iter().filter(|is_done| !**is_done).count() as u64;
        engine.advance(self.share * (self.runs() - left) as f64 / self.runs() as f64);
        let context = Context { simd: engine.simd, shape: self.shape, problem: self.task.problem };
        let targets = self.task.training.flat_map(|row| &self.task.problem.row(row)[self.shape.inputs()..]);
        let size =
            targets.map(|&target| f64::from(target).powi(2)).sum::<f64>() / self.task.training.len() as f64;
        let shared = Shared {
            next_run: AtomicU64::new(0),
            outcomes,
            is_done,
            failures: Mutex::default(),
            loss_limit: BLOWN_UP * (size + 1.0),
        };
        let optimizer = self.recipes[0].optimizer;
        let room = if optimizer == Optimizer::Lm { LM_BYTES / lm::bytes(self.shape) } else { usize::MAX };
        let workers = (rayon::current_num_threads().min(room.max(1)) as u64).min(left);
        let new = |_| Worker::new(self, engine, context, &shared, left.div_ceil(workers));
        let mut workers: Vec<Worker> = (0..workers).map(new).collect();
        let is_done = engine.offload(self, &mut workers);
        let work = |mut worker: Worker| {
            match optimizer {
                _ if is_done => {}
                Optimizer::Lm => lm::work(&mut worker),
                Optimizer::Lbfgs => lbfgs::work(&mut worker),
                Optimizer::Adam | Optimizer::Sgd | Optimizer::Rprop => descent::work(&mut worker),
            }
            worker.close()
        };
        let mut best: Vec<Best> = workers.into_par_iter().with_max_len(1).flat_map_iter(work).collect();
        best.sort_by(|a, b| a.merit.total_cmp(&b.merit).then(a.run.cmp(&b.run)));
        best.truncate(self.keep);
        let failures = shared.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        (best, failures.into_values().collect())
    }
}
