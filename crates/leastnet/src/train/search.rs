//! Trains one model, and chooses whatever the settings leave open.
//!
//! Sizes are tried from small to large until they stop gaining or the work runs out. Work is counted
//! in arithmetic, never in seconds, so one seed gives one result.

use super::job::{Best, Job, Outcome};
use super::problem::{Problem, Task};
use super::settings::{Extent, LM_PARAMETERS_BY_DEFAULT};
use super::{End, Engine, Settings};
use crate::random::fresh_seed;
use crate::{Error, Model, Optimizer, Recipe, Result, Samples, Score, Shape};

const LADDER: [&[usize]; 10] =
    [&[1], &[2], &[4], &[8], &[6, 6], &[16], &[10, 10], &[14, 14], &[20, 20], &[28, 28]];
/// In units of about one multiply-add: for one size, and for all of them.
const WORK_PER_SIZE: f64 = 4e10;
const WORK_IN_ALL: f64 = 2.5e11;
const MOST_RESTARTS: f64 = 16.0;
/// While sizes are compared, Levenberg–Marquardt gets this many epochs and rows.
const TRIAL_EPOCHS: u64 = 150;
const TRIAL_ROWS: usize = 12_000;
/// More parameters than this for each target value cannot gain anything.
const PARAMETERS_PER_TARGET: usize = 2;
/// A larger net must bring the loss down to this share of a smaller one's.
const WORTH_GROWING: f64 = 0.95;
const SIZES_WITHOUT_GAIN: usize = 3;
/// An RMS error of 3e-5 standard deviations is as good as exact.
const EXACT: f64 = 1e-9;
const EXACT_ON_FEW_ROWS: f64 = 1e-6;

/// The result of [`Engine::train`].
#[derive(Clone, Debug)]
pub struct Trained {
    /// The best net.
    pub model: Model,
    /// Its size.
    pub shape: Shape,
    /// Its errors on the rows that it was trained on.
    pub train: Score,
    /// The errors on the holdout, from before any refit. The net was chosen by them, so they lean low.
    pub holdout: Option<Score>,
    /// Whether the net was trained on all rows, holdout included, after it was chosen.
    pub refitted: bool,
    /// The epochs that the net was trained for in all.
    pub epochs: u64,
    /// Why its training ended.
    pub end: End,
    /// Epochs and losses of its first run, if [`Settings::log_every`] is set.
    pub history: Vec<(u64, f64)>,
    /// Each size that was tried.
    pub trials: Vec<Trial>,
}

/// The best of some restarts of one size.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The size.
    pub shape: Shape,
    /// How many nets of that size were trained.
    pub restarts: u64,
    /// How the best of them did.
    pub outcome: Outcome,
}

struct Candidate {
    shape: Shape,
    recipe: Recipe,
    restarts: u64,
    best: Best,
}

struct Search<'a> {
    engine: &'a Engine,
    settings: &'a Settings,
    seed: u64,
    trials: Vec<Trial>,
    work: f64,
    runs: u64,
}

impl Engine {
    /// Trains a net on the samples, and chooses whatever the settings leave open.
    pub fn train(&self, samples: &Samples, settings: &Settings) -> Result<Trained> {
        settings.check()?;
        let seed = settings.seed.map_or_else(fresh_seed, Ok)?;
        let problem = Problem::new(
            samples,
            settings.held_out_rows(samples)?,
            settings.plain,
            settings.output_activation,
        );
        self.restart_progress();
        let mut search = Search { engine: self, settings, seed, trials: Vec::new(), work: 0.0, runs: 0 };
        let Some(mut chosen) = search.choose(&problem)? else {
            return Err(if self.stopped() {
                Error::Interrupted
            } else {
                Error::Diverged { runs: search.runs }
            });
        };
        let (history, mut task) = (std::mem::take(&mut chosen.best.history), problem.split());
        let staged = is_staged(settings, &chosen.recipe);
        if staged {
            search.go_on(&mut chosen, task);
        }
        let model = |chosen: &Candidate| {
            let training = problem.training(chosen.recipe.clone(), seed, chosen.restarts);
            problem.model(samples, chosen.shape.clone(), chosen.best.weights.clone(), training)
        };
        let score = |model: &Model, rows| {
            model.score_rows(problem.origins(rows).map(|row| samples.row(row)), self.simd)
        };
        let holdout = (task.holdout.len() > 0).then(|| score(&model(&chosen), task.holdout));
        // The evidence rule guards against overfitting, so the holdout can join the training rows.
        let refitted =
            staged && holdout.is_some() && settings.holdout.is_none() && chosen.recipe.decay.is_none() && {
                search.go_on(&mut chosen, problem.whole())
            };
        if refitted {
            task = problem.whole();
        }
        let (model, Outcome { epochs, end, .. }) = (model(&chosen), chosen.best.outcome);
        let end = if self.stopped() { End::Interrupted } else { end };
        Ok(Trained {
            train: score(&model, task.training),
            model,
            shape: chosen.shape,
            holdout,
            refitted,
            epochs,
            end,
            history,
            trials: search.trials,
        })
    }
}

/// Whether short trials come first, and only their winner is trained in full.
fn is_staged(settings: &Settings, recipe: &Recipe) -> bool {
    recipe.optimizer == Optimizer::Lm
        && settings.epochs.is_none()
        && settings.stop_loss.is_none()
        && !settings.plain
}

/// Roughly the multiply-adds in one epoch.
fn epoch_work(optimizer: Optimizer, shape: &Shape, extent: Extent) -> f64 {
    let (size, rows) = (shape.parameters() as f64, extent.rows as f64);
    let pass = rows * (2.0 * size + 40.0 * shape.values() as f64);
    match optimizer {
        Optimizer::Lm => {
            3.0 * pass + size * size * ((rows * extent.outputs as f64).min(6.0 * size) + 3.0 * size)
        }
        _ => 2.0 * pass,
    }
}

impl Search<'_> {
    fn choose(&mut self, problem: &Problem) -> Result<Option<Candidate>> {
        if let Some(hidden) = &self.settings.hidden {
            return self.try_size(problem, hidden, 0.7);
        }
        let extent = problem.split().extent();
        let supported = (PARAMETERS_PER_TARGET * extent.rows * extent.outputs).max(10 * extent.inputs + 20);
        let most_parameters = supported.min(LM_PARAMETERS_BY_DEFAULT.max(20 * extent.inputs));
        let (mut chosen, mut misses) = (None::<Candidate>, 0);
        // Kinds that are given layer by layer fix the depth.
        for hidden in LADDER.into_iter().filter(|hidden| hidden.len() == 1 || self.settings.nodes.len() < 2) {
            let parameters = self
                .settings
                .recipe(hidden, extent)
                .and_then(|recipe| recipe.shape(extent.inputs, extent.outputs))
                .map(|shape| shape.parameters());
            let is_large = !parameters.is_ok_and(|count| count <= most_parameters);
            if chosen.is_some()
                && (is_large
                    || self.work > WORK_IN_ALL
                    || misses == SIZES_WITHOUT_GAIN
                    || self.engine.stopped())
            {
                break;
            }
            let Some(candidate) = self.try_size(problem, hidden, 0.8 / LADDER.len() as f64)? else {
                continue;
            };
            let Best { merit, fit, outcome, .. } = candidate.best;
            let is_exact = if extent.exact { fit < EXACT_ON_FEW_ROWS } else { merit < EXACT };
            if is_exact || outcome.end == End::Converged {
                return Ok(Some(candidate));
            }
            match &chosen {
                // The smallest nets can all miss a function that larger ones learn.
                Some(smaller) if merit >= WORTH_GROWING * smaller.best.merit => {
                    misses += usize::from(hidden != [2] && hidden != [4])
                }
                _ => (chosen, misses) = (Some(candidate), 0),
            }
        }
        Ok(chosen)
    }

    fn try_size(&mut self, problem: &Problem, hidden: &[usize], share: f64) -> Result<Option<Candidate>> {
        let (settings, mut task) = (self.settings, problem.split());
        let recipe = settings.recipe(hidden, task.extent())?;
        let (shape, mut trial) = (recipe.shape(problem.inputs.len(), problem.outputs.len())?, recipe.clone());
        if is_staged(settings, &recipe) {
            (task, trial.epochs) = (problem.extract(TRIAL_ROWS.max(20 * shape.parameters())), TRIAL_EPOCHS);
        }
        let epoch_work = epoch_work(recipe.optimizer, &shape, task.extent());
        let affordable =
            (WORK_PER_SIZE / (epoch_work * trial.epochs as f64)).clamp(2.0, MOST_RESTARTS) as u64 & !1;
        let restarts = settings.restarts.unwrap_or(if settings.plain { 1 } else { affordable });
        let job = Job::new(task, &shape, std::slice::from_ref(&trial), self.seed, restarts, share);
        let (outcomes, best) =
            Job { few: restarts < 8, log_every: settings.log_every, ..job }.run(self.engine);
        self.work += epoch_work * outcomes.iter().map(|outcome| outcome.epochs as f64).sum::<f64>();
        self.runs += restarts;
        self.trials.extend(best.as_ref().map(|best| Trial {
            shape: shape.clone(),
            restarts,
            outcome: best.outcome,
        }));
        Ok(best.map(|best| Candidate { shape, recipe, restarts, best }))
    }

    /// Trains the chosen net further. Returns whether that replaced it.
    fn go_on(&self, chosen: &mut Candidate, task: Task) -> bool {
        let affordable = WORK_PER_SIZE / epoch_work(Optimizer::Lm, &chosen.shape, task.extent());
        let recipe =
            [Recipe { epochs: (affordable as u64).clamp(10, chosen.recipe.epochs), ..chosen.recipe.clone() }];
        let job =
            Job { resume: Some(&chosen.best), ..Job::new(task, &chosen.shape, &recipe, self.seed, 1, 0.1) };
        let Some(mut further) = job.run(self.engine).1 else { return false };
        further.outcome.epochs += chosen.best.outcome.epochs;
        let is_better = task.holdout.len() == 0 || further.merit <= chosen.best.merit;
        if is_better {
            chosen.best = further;
        }
        is_better
    }
}
