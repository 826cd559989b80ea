//! From the chosen restarts to the result: further training, scores, a diagnosis and the replay.

use std::collections::BTreeMap;

use super::candidate::{Bench, Candidate, NEARLY_EXACT, TRIAL_EPOCHS, WORK_PER_SIZE, epoch_work, loss_of};
use super::diagnosis::Patient;
use super::job::{Best, Job, Outcome};
use super::pass::{Context, Objective};
use super::problem::{Problem, Task, Walk};
use super::{End, Frame, Trained, ensemble};
use crate::model::Tally;
use crate::{Recipe, Result};

const REPLAY_ROWS: usize = 2048;

impl Bench<'_> {
    pub fn finish(mut self, mut chosen: Candidate) -> Result<Trained> {
        let (problem, history) = (&self.folds[0], std::mem::take(&mut chosen.nets[0][0].history));
        let held = problem.split().holdout.len();
        let refitted =
            self.is_guarded && held > 0 && self.settings.holdout.is_none() && !self.engine.stopped();
        let task = if refitted { problem.whole() } else { problem.split() };
        // Each run's fold and its epochs there, by its number among all the restarts.
        let (mut nets, mut origins, restarts) =
            (Vec::new(), BTreeMap::new(), self.trials[chosen.trial].restarts);
        for (fold, net) in std::mem::take(&mut chosen.nets)
            .into_iter()
            .enumerate()
            .flat_map(|(fold, nets)| nets.into_iter().map(move |net| (fold, net)))
        {
            let run = fold as u64 * restarts / self.folds.len() as u64 + net.run;
            origins.insert(run, (fold, net.outcome.epochs));
            nets.push(Best { run, ..net });
        }
        nets.sort_by(|a, b| a.merit.total_cmp(&b.merit));
        if self.is_staged {
            let is_noisy = chosen.recipe.decay.is_none() && held > 0 && chosen.merit > NEARLY_EXACT;
            nets.truncate(chosen.members.max(if refitted { 2 } else { 1 }));
            self.go_on(&chosen, &mut nets, self.guarded(task), is_noisy);
        }
        nets.truncate(chosen.members);
        let (model, Outcome { epochs, end, .. }) = (self.model(&chosen, &nets)?, nets[0].outcome);
        let score = |rows: Walk| {
            let mut tally = Tally::new(&model);
            tally.add(&model, problem.origins(rows).map(|row| self.samples.row(row)), self.engine.simd);
            tally.score()
        };
        let (train, holdout) = (
            score(task.training),
            if task.holdout.len() > 0 { Some(score(task.holdout)) } else { chosen.holdout.take() },
        );
        let Best { run, weights, outcome, .. } = &nets[0];
        let outcome = Outcome {
            loss: loss_of(&train),
            holdout_loss: holdout.as_ref().map(loss_of).filter(|_| !self.is_guarded),
            ..*outcome
        };
        let (engine, shape, recipe, seed) =
            (self.engine, &chosen.shape, &chosen.recipe, self.seed.wrapping_add(*run));
        let diagnosis = Patient { engine, task, shape, recipe, seed, weights, outcome }.diagnose();
        let (fold, trial_epochs) = origins[run];
        let replay = self.replay(
            &chosen,
            &nets[0],
            &self.folds[fold],
            if refitted { trial_epochs } else { u64::MAX },
        )?;
        self.trials[chosen.trial].chosen = true;
        Ok(Trained {
            shape: ensemble::shape(&chosen.shape, nets.len())?,
            model,
            train,
            folds: holdout.as_ref().map_or(0, |score| score.rows / held),
            holdout,
            stopped_by_holdout: held > 0 && !self.is_guarded,
            refitted,
            epochs,
            end: if self.engine.stopped() { End::Interrupted } else { end },
            history,
            trials: self.trials,
            diagnosis,
            replay,
        })
    }

    /// The fold's holdout was out of training up to the epoch `held_until`.
    fn replay(&self, chosen: &Candidate, net: &Best, fold: &Problem, held_until: u64) -> Result<Vec<Frame>> {
        let Task { training, holdout, .. } = fold.split();
        let mut objective = Objective::new(
            Context { simd: self.engine.simd, shape: &chosen.shape, problem: fold },
            REPLAY_ROWS,
        );
        let earlier = net
            .frames
            .iter()
            .filter(|(epoch, _)| *epoch < net.outcome.epochs)
            .map(|(epoch, weights)| (*epoch, weights));
        let frame = |(epoch, weights): (u64, &Vec<f32>)| {
            let mut loss = |rows: Walk| objective.loss(weights, rows.thinned(REPLAY_ROWS)).user;
            let model = self.model(chosen, &[Best::of(weights, net.outcome)])?;
            Ok(Frame {
                epoch,
                model,
                loss: loss(training),
                holdout_loss: (holdout.len() > 0 && epoch <= held_until).then(|| loss(holdout)),
            })
        };
        earlier.chain(self.settings.record.then_some((net.outcome.epochs, &net.weights))).map(frame).collect()
    }

    /// Trains the chosen nets further, and sorts them again. A holdout in the task can veto that.
    fn go_on(&self, chosen: &Candidate, nets: &mut Vec<Best>, task: Task, hasty: bool) {
        let affordable = 2.0 * WORK_PER_SIZE
            / epoch_work(chosen.recipe.optimizer, &chosen.shape, task.extent())
            / nets.len().max(2) as f64;
        let most = if task.problem.classes && chosen.recipe.decay.is_none() {
            TRIAL_EPOCHS
        } else {
            chosen.recipe.epochs
        };
        let recipe = [Recipe { epochs: (affordable as u64).clamp(10, most), ..chosen.recipe.clone() }];
        let job = Job::new(task, &chosen.shape, &recipe, self.seed, nets.len() as u64, 0.15);
        self.engine.begin_stage(|| format!("{}, further", chosen.shape), nets.len() as u64);
        let (_, mut further) =
            Job { resume: nets, record: self.settings.record, keep: nets.len(), hasty, ..job }
                .run(self.engine);
        for net in &mut further {
            let Best { run, outcome, frames, .. } = &nets[net.run as usize];
            let later =
                net.frames.iter().skip(1).map(|(epoch, weights)| (outcome.epochs + epoch, weights.clone()));
            (net.run, net.frames) = (*run, frames.iter().cloned().chain(later).collect());
            net.outcome.epochs += outcome.epochs;
        }
        if further.first().is_some_and(|best| task.holdout.len() == 0 || best.merit <= nets[0].merit) {
            *nets = further;
        }
    }
}
