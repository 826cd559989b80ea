//! One thread's part in a job.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use super::job::{Best, Evidence, Job, Outcome, Shared};
use super::monitor::Monitor;
use super::pass::{Context, Objective, health};
use super::problem::{Loss, Walk};
use super::referee::{End, Referee};
use super::{Engine, init};

/// Outcomes that a thread gathers before it takes the lock.
const OUTCOMES_PER_LOCK: usize = 256;
/// Long runs are handed in sooner, so that they can be saved.
const ROWS_PER_LOCK: u64 = 1 << 20;
/// Failures are kept for as many recipes as have this many parameters in all.
const MOST_FAILED_PARAMETERS: u64 = 1 << 22;
/// Rows × parameters for the figures that a watcher sees.
const WATCHED_WORK: usize = 1 << 20;

/// An optimiser takes runs from it, and gives it their results.
pub(super) struct Worker<'a> {
    pub job: &'a Job<'a>,
    pub context: Context<'a>,
    pub objective: Objective<'a>,
    /// Taking more runs than this at once would leave other threads idle.
    pub fair_share: u64,
    engine: &'a Engine,
    shared: &'a Shared<'a>,
    best: Vec<Best>,
    outcomes: Vec<(u64, Outcome)>,
    epochs_gathered: u64,
    /// Progress counts epochs, and credits each run with this many in all.
    epochs_per_run: u64,
    share_per_epoch: f64,
    unreported: f64,
    /// The watcher's looks that it has answered.
    looks: u64,
    /// What the monitor knows it by.
    name: u64,
    /// The first failure known of the recipe that failed last.
    failed: Option<u64>,
}

impl<'a> Worker<'a> {
    pub fn new(
        job: &'a Job<'a>,
        engine: &'a Engine,
        context: Context<'a>,
        shared: &'a Shared<'a>,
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
            epochs_gathered: 0,
            epochs_per_run,
            share_per_epoch: job.share / job.runs() as f64 / epochs_per_run as f64,
            unreported: 0.0,
            looks: 0,
            name: engine.monitor.as_ref().map_or(0, Monitor::enrol),
            failed: None,
        }
    }

    /// Takes the next run and writes its starting weights. Returns false when there is none.
    pub fn begin(&mut self, referee: &mut Referee, weights: &mut [f32]) -> bool {
        let take = || self.shared.next_run.fetch_add(1, Ordering::Relaxed);
        let mut run = take();
        while self.shared.is_done.get(run as usize) == Some(&true) {
            run = take();
        }
        if run >= self.job.runs() || self.stopped() {
            return false;
        }
        referee.begin(run);
        let seed = self.job.first_seed.wrapping_add(run % self.job.seeds);
        match self.job.resume.get(run as usize) {
            Some(earlier) => weights.copy_from_slice(&earlier.weights),
            None => init::starting_weights(self.job.shape, seed, referee.recipe().plain, weights),
        }
        referee.record(0, |kept| kept.copy_from_slice(weights));
        true
    }

    /// Whether a watcher has looked since the last call.
    #[inline]
    pub fn is_watched(&mut self) -> bool {
        self.engine
            .monitor
            .as_ref()
            .is_some_and(|monitor| std::mem::replace(&mut self.looks, monitor.looks()) != self.looks)
    }

    pub fn watched_rows(&self) -> Walk {
        self.job.task.training.thinned((WATCHED_WORK / self.job.shape.parameters()).clamp(16, 1024))
    }

    /// Shows the watcher the losses of the runs in progress, and the weights of the best.
    pub fn show(&mut self, losses: Vec<f64>, weights: &[f32]) {
        self.show_sample(losses.len(), losses, weights);
    }

    /// The same, with the losses of only some of the runs in progress.
    pub fn show_sample(&mut self, running: usize, losses: Vec<f64>, weights: &[f32]) {
        self.hand_in();
        if let Some(monitor) = &self.engine.monitor {
            let layers = if weights.is_empty() {
                Vec::new()
            } else {
                health(self.context, weights, self.watched_rows())
            };
            monitor.post(self.name, running, losses, layers);
        }
    }

    /// Returns its best runs.
    pub fn close(mut self) -> Vec<Best> {
        let best = std::mem::take(&mut self.best);
        self.show(Vec::new(), best.first().map_or(&[], |best| &best.weights));
        best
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
        referee.record(epoch, |kept| kept.copy_from_slice(weights));
        if self.is_watched() {
            self.show(vec![loss.user], weights);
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
        let (run, recipe) = (referee.run, referee.run / self.job.seeds);
        // Runs end out of order, so only those that began later can be passed over.
        if outcome.has_failed(referee.recipe())
            && self.failed.is_none_or(|first| run < first || recipe != first / self.job.seeds)
            && recipe * (weights.len() as u64) < MOST_FAILED_PARAMETERS
        {
            let mut failures = self.shared.failures.lock().unwrap_or_else(PoisonError::into_inner);
            let first = failures.entry(recipe).or_insert((u64::MAX, Vec::new()));
            if run < first.0 {
                *first = (run, weights.to_vec());
            }
            self.failed = Some(first.0);
        }
        let rank = self.best.partition_point(|best| (best.merit, best.run) < (merit, run));
        if end != End::Diverged && rank < self.job.keep {
            let (weights, history) = (weights.to_vec(), std::mem::take(&mut referee.history));
            let frames = std::mem::take(&mut referee.frames);
            self.best.insert(
                rank,
                Best { run, merit, fit: loss.scaled, outcome, evidence, weights, history, frames },
            );
            self.best.truncate(self.job.keep);
        }
        self.outcomes.push((run, outcome));
        self.epochs_gathered += epochs;
        if self.outcomes.len() == OUTCOMES_PER_LOCK
            || self.epochs_gathered.saturating_mul(self.job.task.training.len() as u64) > ROWS_PER_LOCK
        {
            self.hand_in();
        }
    }

    pub fn hand_in(&mut self) {
        self.epochs_gathered = 0;
        if let Some(monitor) = &self.engine.monitor {
            let has_threshold =
                |run: u64| self.job.recipes[(run / self.job.seeds) as usize].stop_loss.is_some();
            monitor.count(self.outcomes.iter().map(|&(run, outcome)| (outcome, has_threshold(run))));
        }
        let mut all = self.shared.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        self.outcomes.drain(..).for_each(|(run, outcome)| all[run as usize] = outcome);
    }
}
