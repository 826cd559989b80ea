//! Many settings times many seeds, and their statistics.

use super::diagnosis::Patient;
use super::job::{Best, Job, share_lanes};
use super::problem::Problem;
use super::statistics::{Spread, clearly_below};
use super::{Engine, Group, Settings, classes};
use crate::random::fresh_seed;
use crate::text::counted;
use crate::{Error, Model, Recipe, Result, Samples};

/// Their outcomes take 800 MB.
const MOST_RUNS: u64 = 20_000_000;
/// Of the settings in which most runs fail. Each cause is told once.
const MOST_DIAGNOSED: usize = 6;
const DEFAULT_HIDDEN: [usize; 1] = [8];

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
        let runs = seeds.saturating_mul(grid.len() as u64);
        if !(1..=MOST_RUNS).contains(&runs) {
            return Err(Error::setting(
                "seeds",
                format!("a sweep takes 1 to {MOST_RUNS} runs, not {runs}; split it by --seed"),
            ));
        }
        let seed = grid[0].seed.map_or_else(fresh_seed, Ok)?;
        let samples = &*classes::prepare(samples, grid)?;
        // The settings that see the same numbers, and among them those that can share a vector.
        let mut problems = Vec::<(_, Problem, Vec<(Vec<usize>, Vec<Recipe>)>)>::new();
        for (at, settings) in grid.iter().enumerate() {
            settings.check()?;
            if settings.restarts.is_some_and(|restarts| restarts > 1) {
                return Err(Error::setting("restarts", "each run of a sweep is one start; use --seeds"));
            }
            if settings.ensemble.is_some_and(|count| count > 1) {
                return Err(Error::setting("ensemble", "each run of a sweep is one net"));
            }
            let key = (settings.held_out_rows(samples)?, settings.plain, settings.output_activation);
            let (_, problem, batches) = find_or_push(
                &mut problems,
                |known| known.0 == key,
                || (key, Problem::new(samples, key.0, key.1, key.2), Vec::new()),
            );
            let recipe = settings
                .recipe(settings.hidden.as_deref().unwrap_or(&DEFAULT_HIDDEN), problem.split().extent())?;
            let (places, recipes) =
                find_or_push(batches, |(_, known)| share_lanes(&known[0], &recipe), Default::default);
            places.push(at);
            recipes.push(recipe);
        }
        for (_, problem, batches) in &problems {
            for (_, recipes) in batches {
                let shape = recipes[0].shape(problem.widths[0], problem.widths[1])?;
                self.insist_on_gpu(&Job::new(problem.split(), &shape, recipes, seed, seeds, 0.0))?;
            }
        }
        self.restart_progress();
        self.begin_stage(|| format!("{} × {}", counted(grid.len(), "setting"), counted(seeds, "seed")), runs);
        let mut failures = Vec::new();
        let (mut groups, mut best) = (Vec::new(), None::<(f64, Model)>);
        for (_, problem, batches) in &problems {
            for (places, recipes) in batches {
                let shape = recipes[0].shape(problem.widths[0], problem.widths[1])?;
                let share = recipes.len() as f64 / grid.len() as f64;
                let job = Job {
                    rank_by_loss: true,
                    ..Job::new(problem.split(), &shape, recipes, seed, seeds, share)
                };
                let (mut outcomes, mut winners, failed) = job.run_keeping_failures(self);
                let failure = |(run, weights): (u64, Vec<f32>)| {
                    (places[(run / seeds) as usize], run % seeds, weights, problem, shape.clone())
                };
                failures.extend(failed.into_iter().map(failure));
                if let Some(Best { run, merit, weights, .. }) =
                    winners.pop().filter(|winner| best.as_ref().is_none_or(|best| winner.merit < best.0))
                {
                    let training = problem.training(
                        recipes[(run / seeds) as usize].clone(),
                        seed.wrapping_add(run % seeds),
                        1,
                    );
                    best = Some((merit, problem.model(samples, shape.clone(), weights, training)));
                }
                for (count, (&at, recipe)) in places.iter().zip(recipes).enumerate().rev() {
                    let own = if count == 0 {
                        std::mem::take(&mut outcomes)
                    } else {
                        outcomes.split_off(count * seeds as usize)
                    };
                    outcomes.shrink_to_fit();
                    groups.push((at, Group::new(recipe.clone(), grid[at].holdout, own)));
                }
            }
        }
        groups.sort_by_key(|&(at, _)| at);
        let mut groups: Vec<Group> = groups.into_iter().map(|(_, group)| group).collect();
        let failed = |group: &Group| {
            if group.recipe.stop_loss.is_some() { group.runs - group.converged } else { group.diverged }
        };
        failures.retain(|&(at, ..)| 2 * failed(&groups[at]) > groups[at].runs);
        failures.sort_by_key(|&(at, ..)| (std::cmp::Reverse(failed(&groups[at])), at));
        let mut causes = Vec::new();
        for (at, run, weights, problem, shape) in
            failures.iter().step_by(failures.len().div_ceil(MOST_DIAGNOSED).max(1))
        {
            let (Group { recipe, outcomes, diagnosis, .. }, seed) =
                (&mut groups[*at], seed.wrapping_add(*run));
            let patient = Patient {
                engine: self,
                task: problem.split(),
                shape,
                recipe,
                seed,
                weights,
                outcome: outcomes[*run as usize],
            };
            *diagnosis =
                patient.diagnose().filter(|found| !causes.contains(&found.cause)).map(|found| (seed, found));
            causes.extend(diagnosis.as_ref().map(|(_, found)| found.cause));
        }
        Ok(Sweep { seed, groups, best: best.map(|(_, model)| model) })
    }
}

fn find_or_push<T>(list: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> &mut T {
    let at = list.iter().rposition(is_wanted).unwrap_or_else(|| {
        list.push(new());
        list.len() - 1
    });
    &mut list[at]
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
