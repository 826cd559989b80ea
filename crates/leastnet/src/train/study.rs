//! The runs of a sweep, done and still to do.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::job::{Job, Outcome, share_lanes};
use super::problem::Problem;
use super::runs::{self, Runs, Setting};
use super::{End, Settings, classes};
use crate::random::fresh_seed;
use crate::{Error, Recipe, Result, Samples, Shape};

/// Their outcomes take 800 MB.
pub(super) const MOST_RUNS: u64 = 20_000_000;
const DEFAULT_HIDDEN: [usize; 1] = [8];

/// A sweep that can be saved while it runs, resumed, or put together from the work of several machines.
///
/// [`Engine::run_study`](crate::Engine::run_study) does the runs that it lacks, and
/// [`Engine::conclude`](crate::Engine::conclude) gives the same [`Sweep`](crate::Sweep) wherever they were done.
pub struct Study<'a> {
    pub(super) samples: Cow<'a, Samples>,
    pub(super) seed: u64,
    pub(super) seeds: u64,
    pub(super) problems: Vec<Problem>,
    pub(super) batches: Vec<Batch>,
    /// In the order of the grid, each with its batch and its place there.
    pub(super) settings: Vec<(Setting, [usize; 2])>,
}

/// Settings whose runs can share a vector.
pub(super) struct Batch {
    pub problem: usize,
    pub shape: Shape,
    pub recipes: Vec<Recipe>,
    /// Recipe after recipe.
    pub outcomes: Mutex<Vec<Outcome>>,
    /// The weights of a few runs, kept so that they need not be trained again.
    pub nets: Mutex<Vec<(u64, Vec<f32>)>>,
}

impl Batch {
    pub fn outcomes(&self) -> MutexGuard<'_, Vec<Outcome>> {
        self.outcomes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn nets(&self) -> MutexGuard<'_, Vec<(u64, Vec<f32>)>> {
        self.nets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Study<'a> {
    /// Plans `seeds` runs for each setting in `grid`. The seed is that of the first setting.
    pub fn new(samples: &'a Samples, grid: &[Settings], seeds: u64) -> Result<Self> {
        let runs = seeds.saturating_mul(grid.len() as u64);
        if !(1..=MOST_RUNS).contains(&runs) {
            return Err(Error::setting(
                "seeds",
                format!("a sweep takes 1 to {MOST_RUNS} runs, not {runs}; split it by --seed"),
            ));
        }
        let (seed, samples) = (grid[0].seed.map_or_else(fresh_seed, Ok)?, classes::prepare(samples, grid)?);
        let (mut views, mut problems, mut batches) = (Vec::new(), Vec::new(), Vec::<Batch>::new());
        let mut placed = Vec::new();
        for settings in grid {
            settings.check()?;
            if settings.restarts.is_some_and(|restarts| restarts > 1) {
                return Err(Error::setting("restarts", "each run of a sweep is one start; use --seeds"));
            }
            if settings.ensemble.is_some_and(|count| count > 1) {
                return Err(Error::setting("ensemble", "each run of a sweep is one net"));
            }
            let view = (settings.held_out_rows(&samples)?, settings.plain, settings.output_activation);
            let problem = views.iter().rposition(|known| *known == view).unwrap_or(views.len());
            if problem == views.len() {
                views.push(view);
                problems.push(Problem::new(&samples, view.0, view.1, view.2)?);
            }
            let extent = problems[problem].split().extent();
            let recipe = settings.recipe(settings.hidden.as_deref().unwrap_or(&DEFAULT_HIDDEN), extent)?;
            let suits = |batch: &Batch| batch.problem == problem && share_lanes(&batch.recipes[0], &recipe);
            let batch = batches.iter().rposition(suits).unwrap_or(batches.len());
            if batch == batches.len() {
                let (shape, (recipes, outcomes, nets)) =
                    (recipe.shape(extent.inputs, extent.outputs)?, Default::default());
                batches.push(Batch { problem, shape, recipes, outcomes, nets });
            }
            let place = [batch, batches[batch].recipes.len()];
            batches[batch].recipes.push(recipe.clone());
            placed.push((Setting { recipe, holdout: settings.holdout }, place));
        }
        for batch in &batches {
            *batch.outcomes() = vec![Outcome::NOT_STARTED; batch.recipes.len() * seeds as usize];
        }
        Ok(Self { samples, seed, seeds, problems, batches, settings: placed })
    }

    /// Run i of each setting has this seed plus i.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Takes over runs that were done earlier, or elsewhere. All of them must belong to this sweep.
    pub fn adopt(&mut self, runs: &Runs) -> Result<()> {
        if runs.data.as_ref().is_some_and(|data| *data != self.samples.fingerprint()) {
            return Err(runs.error("its runs were trained on other data".into()));
        }
        let mut is_adopted = vec![false; runs.settings.len()];
        for (setting, [batch, place]) in &self.settings {
            let Some((at, _, spans)) = runs.settings.get_full(&setting.cells()) else { continue };
            let mut outcomes = self.batches[*batch].outcomes();
            let own = &mut outcomes[place * self.seeds as usize..][..self.seeds as usize];
            for (&seed, span) in &spans.spans {
                let room = own
                    .get_mut(seed.wrapping_sub(self.seed) as usize..)
                    .and_then(|rest| rest.get_mut(..span.len()));
                room.ok_or_else(|| {
                    let (seeds, first) = (self.seeds, self.seed);
                    runs.error(format!("it has runs outside the {seeds} seeds from {first}; give the same --seed, and at least as many --seeds"))
                })?
                .copy_from_slice(span);
            }
            is_adopted[at] = true;
        }
        match is_adopted.iter().position(|is_adopted| !is_adopted) {
            Some(at) => {
                let differences =
                    runs.settings[at].setting.differences(self.settings.iter().map(|(own, _)| own));
                Err(runs.error(format!("it has runs with {differences}, which this sweep lacks")))
            }
            None => Ok(()),
        }
    }

    /// Writes a CSV row for each run that has ended. Another thread may call this while the study runs.
    pub fn write_runs(&self, to: &mut dyn Write) -> io::Result<()> {
        let data = self.samples.fingerprint();
        runs::write_header(&self.settings[0].0, to)?;
        self.settings.iter().try_for_each(|(setting, [batch, place])| {
            let outcomes = self.batches[*batch].outcomes();
            let own = &outcomes[place * self.seeds as usize..][..self.seeds as usize];
            runs::write_rows(setting, &data, self.seed, own, to)
        })
    }

    /// How many of its runs have not ended.
    pub fn runs_left(&self) -> u64 {
        let left =
            |batch: &Batch| batch.outcomes().iter().filter(|outcome| outcome.end == End::Interrupted).count();
        self.batches.iter().map(left).sum::<usize>() as u64
    }

    pub(super) fn job<'s>(&'s self, batch: &'s Batch) -> Job<'s> {
        let (task, share) =
            (self.problems[batch.problem].split(), batch.recipes.len() as f64 / self.settings.len() as f64);
        Job {
            rank_by_loss: true,
            ..Job::new(task, &batch.shape, &batch.recipes, self.seed, self.seeds, share)
        }
    }
}
