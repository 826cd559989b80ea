//! When a run ends, and with which weights. Every optimiser shares these rules.

use strum::{Display, EnumString, IntoStaticStr};

use super::job::Job;
use super::problem::Loss;
use crate::Recipe;

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum End {
    /// The loss reached the threshold.
    Converged,
    /// It ran every epoch that it was allowed.
    EpochCap,
    /// The loss stopped falling.
    Stalled,
    /// The holdout loss stopped falling.
    EarlyStop,
    /// The weights or the loss blew up.
    Diverged,
    /// It was stopped from outside, or never started.
    Interrupted,
}

/// Follows one run at a time.
pub(super) struct Referee<'a> {
    job: &'a Job<'a>,
    pub run: u64,
    recipe: &'a Recipe,
    /// The lowest holdout loss so far, and its epoch.
    record: Option<(f64, u64)>,
    record_weights: Vec<f32>,
    /// The training loss that met the threshold.
    pub converged_at: Option<Loss>,
    pub history: Vec<(u64, f64)>,
    pub frames: Vec<(u64, Vec<f32>)>,
    next_frame: u64,
}

impl<'a> Referee<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let record_weights = vec![0.0; if job.task.holdout.len() > 0 { job.shape.parameters() } else { 0 }];
        Self {
            job,
            run: 0,
            recipe: &job.recipes[0],
            record: None,
            record_weights,
            converged_at: None,
            history: Vec::new(),
            frames: Vec::new(),
            next_frame: 0,
        }
    }

    pub fn begin(&mut self, run: u64) {
        (self.run, self.recipe) = (run, &self.job.recipes[(run / self.job.seeds) as usize]);
        (self.record, self.converged_at) = (None, None);
        self.history.clear();
        self.frames.clear();
        self.next_frame = if self.job.record { 0 } else { u64::MAX };
    }

    pub fn recipe(&self) -> &'a Recipe {
        self.recipe
    }

    /// The first epoch after `epoch` that is the cap, or is to be logged or recorded.
    pub fn next_due(&self, epoch: u64) -> u64 {
        let logged = self.job.log_every.map_or(u64::MAX, |every| (epoch + 1).next_multiple_of(every));
        logged.min(self.next_frame).min(self.recipe.epochs)
    }

    pub fn logs(&self, epoch: u64) -> bool {
        self.job.log_every.is_some_and(|every| epoch.is_multiple_of(every))
    }

    /// Has `keep` copy the weights out, if this epoch is to be recorded. Each interval is a sixth longer than the last.
    #[inline]
    pub fn record(&mut self, epoch: u64, keep: impl FnOnce(&mut [f32])) {
        if epoch >= self.next_frame {
            let mut weights = vec![0.0; self.job.shape.parameters()];
            keep(&mut weights);
            self.frames.push((epoch, weights));
            self.next_frame = epoch + 1 + epoch / 6;
        }
    }

    pub fn log(&mut self, epoch: u64, loss: Loss) {
        self.history.push((epoch, loss.user));
    }

    /// Takes the losses of the current weights, which `keep` copies out if they are the best so far.
    #[inline]
    pub fn judge(
        &mut self,
        epoch: u64,
        training: Option<Loss>,
        holdout: Option<Loss>,
        keep: impl FnOnce(&mut [f32]),
    ) -> Option<End> {
        if let (Some(loss), Some(threshold)) = (training, self.recipe.stop_loss) {
            if loss.user <= threshold {
                self.converged_at = training;
                return Some(End::Converged);
            }
            if !loss.scaled.is_finite() {
                return Some(End::Diverged);
            }
        }
        match (holdout?.scaled, self.record) {
            (loss, _) if !loss.is_finite() => Some(End::Diverged),
            (loss, Some((record, set))) if loss >= record => {
                (epoch - set >= self.recipe.patience).then_some(End::EarlyStop)
            }
            (loss, _) => {
                self.record = Some((loss, epoch));
                keep(&mut self.record_weights);
                None
            }
        }
    }

    /// The earlier weights to return in place of those whose holdout loss is `last`, if they did better.
    pub fn better_than(&self, last: Loss) -> Option<&[f32]> {
        self.record.filter(|&(record, _)| record < last.scaled).map(|_| &self.record_weights[..])
    }
}
