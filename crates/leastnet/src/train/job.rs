//! Runs many seeds of some recipes on all cores, and collects the outcomes.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::pass::{Context, Objective};
use super::problem::{Loss, Task};
use super::referee::{End, Referee};
use super::{Engine, descent, init, lbfgs, lm};
use crate::{Optimizer, Recipe, Shape};

/// A run has diverged if it ends with this many times the loss of answering 0 everywhere, plus one.
const BLOWN_UP: f64 = 1e4;
/// Outcomes that a thread gathers before it takes the lock.
const OUTCOMES_PER_LOCK: usize = 256;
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
    /// Whether the layout may suit itself to having few runs, at the price of other rounding.
    pub few: bool,
    /// Whether the best run is that with the lowest loss as users see it, and not the lowest `merit`.
    pub rank_by_loss: bool,
    pub log_every: Option<u64>,
    /// This job's share of the engine's progress.
    pub share: f64,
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
    const NOT_STARTED: Self =
        Self { epochs: 0, loss: f64::INFINITY, holdout_loss: None, end: End::Interrupted };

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
}

struct Shared {
    next_run: AtomicU64,
    outcomes: Mutex<Vec<Outcome>>,
    loss_limit: f64,
}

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
            few: false,
            rank_by_loss: false,
            log_every: None,
            share,
        }
    }

    fn runs(&self) -> u64 {
        self.recipes.len() as u64 * self.seeds
    }

    /// Returns every run's outcome, and the best runs that did not diverge, best first.
    pub fn run(&self, engine: &Engine) -> (Vec<Outcome>, Vec<Best>) {
        let context = Context { simd: engine.simd, shape: self.shape, problem: self.task.problem };
        let targets = self.task.training.flat_map(|row| &self.task.problem.row(row)[self.shape.inputs()..]);
        let size =
            targets.map(|&target| f64::from(target).powi(2)).sum::<f64>() / self.task.training.len() as f64;
        let shared = Shared {
            next_run: AtomicU64::new(0),
            outcomes: Mutex::new(vec![Outcome::NOT_STARTED; self.runs() as usize]),
            loss_limit: BLOWN_UP * (size + 1.0),
        };
        let optimizer = self.recipes[0].optimizer;
        let room = if optimizer == Optimizer::Lm { LM_BYTES / lm::bytes(self.shape) } else { usize::MAX };
        let workers = (rayon::current_num_threads().min(room.max(1)) as u64).min(self.runs());
        let work = |_| {
            let mut worker = Worker::new(self, engine, context, &shared, self.runs().div_ceil(workers));
            match optimizer {
                Optimizer::Lm => lm::work(&mut worker),
                Optimizer::Lbfgs => lbfgs::work(&mut worker),
                Optimizer::Adam | Optimizer::Sgd | Optimizer::Rprop => descent::work(&mut worker),
            }
            worker.hand_in();
            worker.best
        };
        let mut best: Vec<Best> =
            (0..workers as usize).into_par_iter().with_max_len(1).flat_map_iter(work).collect();
        best.sort_by(|a, b| a.merit.total_cmp(&b.merit).then(a.run.cmp(&b.run)));
        best.truncate(self.keep);
        (shared.outcomes.into_inner().unwrap_or_else(PoisonError::into_inner), best)
    }
}

/// One thread's part in a job. An optimiser takes runs from it, and gives it their results.
pub(super) struct Worker<'a> {
    pub job: &'a Job<'a>,
    pub context: Context<'a>,
    pub objective: Objective<'a>,
    /// Taking more runs than this at once would leave other threads idle.
    pub fair_share: u64,
    engine: &'a Engine,
    shared: &'a Shared,
    best: Vec<Best>,
    outcomes: Vec<(u64, Outcome)>,
    /// Progress counts epochs, and credits each run with this many in all.
    epochs_per_run: u64,
    share_per_epoch: f64,
    unreported: f64,
}

impl<'a> Worker<'a> {
    fn new(
        job: &'a Job<'a>,
        engine: &'a Engine,
        context: Context<'a>,
        shared: &'a Shared,
        fair_share: u64,
    ) -> Self {
        let epochs_per_run = job.recipes.iter().map(|recipe| recipe.epochs).max().unwrap_or(1);
        Self {
            job,
            context,
            objective: Objective::new(context, job.task.training.len().max(job.task.holdout.len())),
            fair_share,
            engine,
            shared,
            best: Vec::new(),
            outcomes: Vec::with_capacity(OUTCOMES_PER_LOCK),
            epochs_per_run,
            share_per_epoch: job.share / job.runs() as f64 / epochs_per_run as f64,
            unreported: 0.0,
        }
    }

    /// Takes the next run and writes its starting weights. Returns false when there is none.
    pub fn begin(&mut self, referee: &mut Referee, weights: &mut [f32]) -> bool {
        let run = self.shared.next_run.fetch_add(1, Ordering::Relaxed);
        if run >= self.job.runs() || self.stopped() {
            return false;
        }
        referee.begin(run);
        let seed = self.job.first_seed.wrapping_add(run % self.job.seeds);
        match self.job.resume.get(run as usize) {
            Some(earlier) => weights.copy_from_slice(&earlier.weights),
            None => init::starting_weights(self.job.shape, seed, referee.recipe().plain, weights),
        }
        true
    }

    #[inline]
    pub fn stopped(&self) -> bool {
        self.engine.stopped()
    }

    pub fn advance(&mut self, epochs: u64) {
        self.unreported += epochs as f64 * self.share_per_epoch;
        if self.unreported > 1e-4 {
            self.engine.advance(std::mem::take(&mut self.unreported));
        }
    }

    /// The bookkeeping after an epoch of an optimiser that trains one net, and knows its loss.
    pub fn after_epoch(
        &mut self,
        referee: &mut Referee,
        epoch: u64,
        loss: Loss,
        weights: &[f32],
    ) -> Option<End> {
        self.advance(1);
        if referee.logs(epoch) {
            referee.log(epoch, loss);
        }
        let holdout = self.holdout_loss(weights);
        let verdict = referee.judge(epoch, Some(loss), holdout, |kept| kept.copy_from_slice(weights));
        verdict
            .or((epoch >= referee.recipe().epochs).then_some(End::EpochCap))
            .or(self.stopped().then_some(End::Interrupted))
    }

    fn holdout_loss(&mut self, weights: &[f32]) -> Option<Loss> {
        let rows = self.job.task.holdout;
        (rows.len() > 0).then(|| self.objective.loss(weights, rows))
    }

    /// Scores a run by the weights that it returns, which early stopping may take from an earlier epoch.
    pub fn finish(
        &mut self,
        referee: &mut Referee,
        end: End,
        epochs: u64,
        weights: &mut [f32],
        evidence: Option<Evidence>,
    ) {
        self.advance(self.epochs_per_run - epochs);
        let mut loss =
            referee.converged_at.unwrap_or_else(|| self.objective.loss(weights, self.job.task.training));
        let mut holdout = self.holdout_loss(weights);
        let sound = loss.scaled <= self.shared.loss_limit && weights.iter().all(|weight| weight.is_finite());
        let end = match end {
            _ if !sound || holdout.is_some_and(|loss| !loss.scaled.is_finite()) => End::Diverged,
            End::EpochCap if referee.recipe().stop_loss.is_some_and(|threshold| loss.user <= threshold) => {
                End::Converged
            }
            end => end,
        };
        let earlier = holdout.and_then(|last| referee.better_than(last));
        if let Some(earlier) = earlier.filter(|_| !matches!(end, End::Converged | End::Diverged)) {
            weights.copy_from_slice(earlier);
            (loss, holdout) =
                (self.objective.loss(weights, self.job.task.training), self.holdout_loss(weights));
        }
        let shown = |loss: Loss| if loss.user.is_nan() { f64::INFINITY } else { loss.user };
        let outcome = Outcome { epochs, loss: shown(loss), holdout_loss: holdout.map(shown), end };
        let merit = match (holdout, evidence) {
            _ if self.job.rank_by_loss => outcome.score(),
            (Some(holdout), _) => holdout.scaled,
            (None, Some(evidence)) => evidence.merit,
            (None, None) => loss.scaled,
        };
        let run = referee.run;
        let rank = self.best.partition_point(|best| (best.merit, best.run) < (merit, run));
        if end != End::Diverged && rank < self.job.keep {
            let (weights, history) = (weights.to_vec(), std::mem::take(&mut referee.history));
            self.best
                .insert(rank, Best { run, merit, fit: loss.scaled, outcome, evidence, weights, history });
            self.best.truncate(self.job.keep);
        }
        self.outcomes.push((run, outcome));
        if self.outcomes.len() == OUTCOMES_PER_LOCK {
            self.hand_in();
        }
    }

    fn hand_in(&mut self) {
        let mut all = self.shared.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        self.outcomes.drain(..).for_each(|(run, outcome)| all[run as usize] = outcome);
    }
}
