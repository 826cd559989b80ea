//! Many settings times many seeds, and their statistics.

use super::diagnosis::Patient;
use super::job::{Job, Outcome};
use super::statistics::{Spread, clearly_below};
use super::study::Batch;
use super::{End, Engine, Group, Settings, Study};
use crate::text::counted;
use crate::{Model, Result, Samples};

/// Of the settings in which most runs fail. Each cause is told once.
const MOST_DIAGNOSED: usize = 6;

/// The result of [`Engine::sweep`].
#[derive(Clone, Debug)]
pub struct Sweep {
    /// Run i of each group has this seed plus i.
    pub seed: u64,
    /// One for each setting, in the order given.
    pub groups: Vec<Group>,
    /// The run with the lowest loss, on the holdout if there is one. `None` if all diverged.
    pub best: Option<Model>,
}

/// Which setting did best.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Its place in [`Sweep::groups`].
    pub best: usize,
    /// What it was judged by, such as "share converged".
    pub measure: &'static str,
    /// The groups that chance alone could have put behind it, at 95% confidence over all pairs.
    pub within_noise: Vec<usize>,
}

impl Engine {
    /// Trains `seeds` nets for each setting in `grid`. The seed is that of the first setting.
    ///
    /// A run's result depends only on its setting, its seed and the data.
    pub fn sweep(&self, samples: &Samples, grid: &[Settings], seeds: u64) -> Result<Sweep> {
        let study = Study::new(samples, grid, seeds)?;
        self.run_study(&study)?;
        Ok(self.conclude(study))
    }

    /// Does the runs that a study lacks.
    pub fn run_study(&self, study: &Study) -> Result<()> {
        study.batches.iter().try_for_each(|batch| self.insist_on_gpu(&study.job(batch)))?;
        self.restart_progress();
        let stage =
            || format!("{} × {}", counted(study.settings.len(), "setting"), counted(study.seeds, "seed"));
        self.begin_stage(stage, study.runs_left());
        for batch in &study.batches {
            let (best, failures) = study.job(batch).complete(self, &batch.outcomes);
            batch.nets().extend(best.into_iter().map(|best| (best.run, best.weights)).chain(failures));
        }
        Ok(())
    }

    /// The statistics of a study's runs. Of those that it adopted, the best and up to six failures are trained again.
    pub fn conclude(&self, study: Study) -> Sweep {
        let best = self.best_model(&study);
        let mut groups: Vec<Group> = (study.settings.iter().rev())
            .map(|(setting, [batch, place])| {
                let mut outcomes = study.batches[*batch].outcomes();
                let own = if *place == 0 {
                    std::mem::take(&mut *outcomes)
                } else {
                    outcomes.split_off(place * study.seeds as usize)
                };
                outcomes.shrink_to_fit();
                Group::new(setting.clone(), own)
            })
            .collect();
        groups.reverse();
        self.diagnose_worst(&study, &mut groups);
        Sweep { seed: study.seed, groups, best }
    }

    fn best_model(&self, study: &Study) -> Option<Model> {
        let best_of = |batch: &Batch| {
            let outcomes = batch.outcomes();
            let sound = (0..)
                .zip(outcomes.iter())
                .filter(|(_, outcome)| outcome.end != End::Diverged && **outcome != Outcome::NOT_STARTED);
            sound.map(|(run, outcome)| (outcome.score(), run)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let ((_, run), batch) = (study.batches.iter())
            .filter_map(|batch| Some((best_of(batch)?, batch)))
            .min_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        // Even a sweep that was stopped returns its best run whole.
        let (problem, weights) = (&study.problems[batch.problem], self.helper().weights(study, batch, run)?);
        let recipe = batch.recipes[(run / study.seeds) as usize].clone();
        let training = problem.training(recipe, study.seed.wrapping_add(run % study.seeds), 1);
        Some(problem.model(&study.samples, batch.shape.clone(), weights, training))
    }

    /// A run's last weights. Unless they were kept, it is trained again.
    fn weights(&self, study: &Study, batch: &Batch, run: u64) -> Option<Vec<f32>> {
        let kept = batch.nets().iter().find(|(kept, _)| *kept == run).map(|(_, weights)| weights.clone());
        kept.or_else(|| {
            let recipes = &batch.recipes[(run / study.seeds) as usize..][..1];
            let first_seed = study.seed.wrapping_add(run % study.seeds);
            let job = Job { recipes, first_seed, seeds: 1, share: 0.0, ..study.job(batch) };
            let (best, failures) = job.complete(self, &vec![Outcome::NOT_STARTED].into());
            let whole = best.into_iter().filter(|best| best.outcome.end != End::Interrupted);
            whole.map(|best| best.weights).chain(failures.into_iter().map(|(_, weights)| weights)).next()
        })
    }

    fn diagnose_worst(&self, study: &Study, groups: &mut [Group]) {
        let failed = |group: &Group| {
            if group.recipe.stop_loss.is_some() { group.runs - group.converged } else { group.diverged }
        };
        let mut worst: Vec<usize> =
            (0..groups.len()).filter(|&at| 2 * failed(&groups[at]) > groups[at].runs).collect();
        worst.sort_by_key(|&at| std::cmp::Reverse(failed(&groups[at])));
        let mut causes = Vec::new();
        for &at in worst.iter().step_by(worst.len().div_ceil(MOST_DIAGNOSED).max(1)) {
            let (Group { recipe, outcomes, diagnosis, .. }, [batch, place]) =
                (&mut groups[at], study.settings[at].1);
            let batch = &study.batches[batch];
            let Some((run, &outcome)) = (0..).zip(&*outcomes).find(|(_, outcome)| outcome.has_failed(recipe))
            else {
                continue;
            };
            let Some(weights) = &self.weights(study, batch, place as u64 * study.seeds + run) else {
                continue;
            };
            let (task, seed) = (study.problems[batch.problem].split(), study.seed.wrapping_add(run));
            let patient = Patient { engine: self, task, shape: &batch.shape, recipe, seed, weights, outcome };
            *diagnosis =
                patient.diagnose().filter(|found| !causes.contains(&found.cause)).map(|found| (seed, found));
            causes.extend(diagnosis.as_ref().map(|(_, found)| found.cause));
        }
    }
}

impl Sweep {
    /// Judges by the share converged, by the epochs if every run converged, and otherwise by the loss.
    ///
    /// `None` with only one setting, or if no setting has a finite median.
    pub fn verdict(&self) -> Option<Verdict> {
        type Estimate = fn(&Group) -> Option<(f64, [f64; 2])>;
        fn median(spread: Option<Spread>) -> Option<(f64, [f64; 2])> {
            spread.map(|spread| (spread.median, spread.median_interval))
        }
        let groups = &self.groups;
        let (measure, estimate): (_, Estimate) = if groups.iter().all(|group| group.converged == group.runs) {
            ("median epochs", |group| median(group.epochs))
        } else if groups.iter().any(|group| group.converged > 0) {
            let share: Estimate = |group| {
                (group.runs > 0).then(|| {
                    (-(group.converged as f64) / group.runs as f64, [-group.interval[1], -group.interval[0]])
                })
            };
            ("share converged", share)
        } else if groups.iter().all(|group| group.holdout_loss.is_some()) {
            ("median holdout loss", |group| median(group.holdout_loss))
        } else {
            ("median loss", |group| median(group.loss))
        };
        let estimates: Vec<_> =
            groups.iter().enumerate().filter_map(|(at, group)| Some((at, estimate(group)?))).collect();
        let epochs = |at: usize| groups[at].epochs.map_or(f64::INFINITY, |spread| spread.median);
        let &(best, lowest) = estimates
            .iter()
            .min_by(|a, b| a.1.0.total_cmp(&b.1.0).then(epochs(a.0).total_cmp(&epochs(b.0))))?;
        let rivals = estimates
            .iter()
            .filter(|&&(at, rival)| at != best && !clearly_below(lowest, rival, estimates.len()));
        (estimates.len() > 1 && lowest.0.is_finite()).then(|| Verdict {
            best,
            measure,
            within_noise: rivals.map(|&(at, _)| at).collect(),
        })
    }
}
