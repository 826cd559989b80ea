//! Trains one model, and chooses whatever the settings leave open.
//!
//! Sizes are tried from small to large until they stop gaining or the work runs out. Work is counted
//! in arithmetic, never in seconds, so one seed gives one result.

use super::candidate::{Bench, Candidate, MOST_LM_WORK};
use super::job::{Outcome, Wary};
use super::problem::Problem;
use super::settings::LM_PARAMETERS_BY_DEFAULT;
use super::{Diagnosis, End, Engine, Settings, classes};
use crate::random::fresh_seed;
use crate::{Error, Model, Optimizer, Recipe, Result, Samples, Score, Shape};

const LADDER: [&[usize]; 11] =
    [&[1], &[2], &[4], &[8], &[6, 6], &[16], &[10, 10], &[14, 14], &[32], &[20, 20], &[28, 28]];
/// In units of about one multiply-add.
const WORK_IN_ALL: f64 = 4e11;
const NOISY: f64 = 1e-3;
const CLEARLY_NOISY: f64 = 1e-2;
const LBFGS_EPOCHS: u64 = 400;
const MOST_PARAMETERS: usize = 5000;
/// More parameters than this for each target value cannot gain anything.
const PARAMETERS_PER_TARGET: usize = 2;
/// A larger net must bring the loss down to this share of a smaller one's.
const WORTH_GROWING: f64 = 0.96;
const SIZES_WITHOUT_GAIN: usize = 3;
/// A size with this many times the best loss counts as two without gain.
const FAR_WORSE: f64 = 1.15;
/// An RMS error of 3e-5 standard deviations is as good as exact.
const EXACT: f64 = 1e-9;
const EXACT_ON_FEW_ROWS: f64 = 1e-6;
/// The evidence rule takes an intricate boundary for noise. So if more rows than this share get the wrong
/// class, a net of this size is tried with a light decay.
const MANY_WRONG: f64 = 0.2;
const INTRICATE: [usize; 2] = [10, 10];
const LIGHT_DECAY: f64 = 1e-5;

/// The result of [`Engine::train`].
#[derive(Clone, Debug)]
pub struct Trained {
    /// The best net.
    pub model: Model,
    /// Its size.
    pub shape: Shape,
    /// Its errors on the rows that it was trained on.
    pub train: Score,
    /// The errors of nets like it on rows that they were not trained on.
    pub holdout: Option<Score>,
    /// How many parts of the rows were held out in turn.
    pub folds: usize,
    /// Whether those rows also chose where training stopped, so that the errors on them lean low.
    pub stopped_by_holdout: bool,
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
    /// What went wrong, if the run missed its goal, overfitted, or learned little.
    pub diagnosis: Option<Diagnosis>,
    /// The best run at ever longer intervals, if [`Settings::record`] is set.
    pub replay: Vec<Frame>,
}

/// One run at one moment. Its losses are on up to 2,048 rows each.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The epochs so far.
    pub epoch: u64,
    /// The net then.
    pub model: Model,
    /// The loss on its training rows.
    pub loss: f64,
    /// The loss on its holdout, until that joins the training rows.
    pub holdout_loss: Option<f64>,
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
    /// The holdout loss of their mean, if they could be averaged.
    pub mean_loss: Option<f64>,
    /// Whether the model is of this size, or the mean of such nets.
    pub chosen: bool,
}

impl Engine {
    /// Trains a net on the samples, and chooses whatever the settings leave open.
    pub fn train(&self, samples: &Samples, settings: &Settings) -> Result<Trained> {
        settings.check()?;
        let seed = settings.seed.map_or_else(fresh_seed, Ok)?;
        let samples = &*classes::prepare(samples, std::slice::from_ref(settings))?;
        let problem = Problem::new(
            samples,
            settings.held_out_rows(samples)?,
            settings.plain,
            settings.output_activation,
        )?;
        self.restart_progress();
        let mut bench = Bench::new(self, samples, settings, seed, problem)?;
        let Some(chosen) = choose(&mut bench)? else {
            return Err(if self.stopped() {
                Error::Interrupted
            } else {
                Error::Diverged { runs: bench.runs }
            });
        };
        bench.finish(chosen)
    }
}

fn choose(bench: &mut Bench) -> Result<Option<Candidate>> {
    let (settings, extent) = (bench.settings, bench.extent());
    if let Some(hidden) = &settings.hidden {
        return bench.try_recipe(settings.recipe(hidden, extent)?, Wary::EveryOther, 0.8);
    }
    let (mut chosen, mut misses, mut decay) = (None::<Candidate>, 0, None);
    // Where classes hardly overlap, a large share of their loss can be less than one row's worth.
    let least_gain = if extent.classes { 2.0 / extent.rows as f64 } else { 0.0 };
    // Kinds that are given layer by layer fix the depth.
    let sizes = LADDER.into_iter().filter(|hidden| hidden.len() == 1 || settings.nodes.len() < 2);
    // A node or two cannot tell many classes apart. With many inputs, the first layer takes the work, and needs the width.
    let suits = |hidden: &&[usize]| {
        (!extent.classes || hidden[0] >= (extent.outputs / 2).min(8))
            && (hidden.len() == 1 || hidden[0] >= (extent.inputs / 4).min(20))
    };
    for hidden in sizes.filter(suits) {
        let recipe = match &chosen {
            None => settings.recipe(hidden, extent)?,
            Some(_) if misses >= SIZES_WITHOUT_GAIN || bench.engine.stopped() => break,
            Some(chosen) => match affordable(bench, hidden, decay.filter(|_| chosen.merit > NOISY)) {
                Some(recipe) => recipe,
                None => continue,
            },
        };
        let is_noisy = misses > 0 && chosen.as_ref().is_some_and(|chosen| chosen.merit > CLEARLY_NOISY);
        let wary = if is_noisy { Wary::Always } else { Wary::Never };
        let Some(candidate) = bench.try_recipe(recipe, wary, 0.8 / LADDER.len() as f64)? else { continue };
        let best = &candidate.nets[0][0];
        let is_exact = match (extent.exact, extent.classes) {
            (true, true) => best.outcome.loss < all_right(extent.rows),
            (true, false) => best.fit < EXACT_ON_FEW_ROWS,
            (false, _) => candidate.merit < EXACT,
        };
        if is_exact || best.outcome.end == End::Converged {
            return Ok(Some(candidate));
        }
        // Two digits are all that it means, and read better in the recipe.
        decay = best
            .evidence
            .map(|evidence| format!("{:.1e}", evidence.decay).parse().unwrap_or(evidence.decay))
            .or(decay);
        match &chosen {
            Some(smaller)
                if candidate.merit >= (WORTH_GROWING * smaller.merit).min(smaller.merit - least_gain) =>
            {
                let is_overfitted =
                    candidate.merit > FAR_WORSE * smaller.merit && best.fit < smaller.nets[0][0].fit;
                // The smallest nets can all miss a function that larger ones learn.
                misses += usize::from(hidden != [2] && hidden != [4]) + usize::from(is_overfitted);
            }
            _ => (chosen, misses) = (Some(candidate), 0),
        }
    }
    match chosen {
        Some(chosen) if chosen.recipe.decay.is_none() && extent.classes => {
            Ok(try_light_decay(bench, &chosen)?.or(Some(chosen)))
        }
        chosen => Ok(chosen),
    }
}

/// A cross-entropy so low that no row can have the wrong class.
fn all_right(rows: usize) -> f64 {
    0.9 * std::f64::consts::LN_2 / rows as f64
}

/// The recipe for a size, unless the rows cannot support it or the work is too much.
fn affordable(bench: &Bench, hidden: &[usize], decay: Option<f64>) -> Option<Recipe> {
    let (settings, extent) = (bench.settings, bench.extent());
    let supported = (PARAMETERS_PER_TARGET * extent.observations()).max(10 * extent.inputs + 20);
    let within = |settings: &Settings, parameters: usize, work: f64| {
        let recipe = settings.recipe(hidden, extent).ok()?;
        let shape = recipe.shape(extent.inputs, extent.outputs).ok()?;
        (shape.parameters() <= parameters.min(supported)
            && bench.least_work(&recipe, &shape) <= work.min(WORK_IN_ALL - bench.work))
        .then_some(recipe)
    };
    let stays_lm = settings.recipe(&[1], extent).ok()?.optimizer == Optimizer::Lm;
    let most =
        if stays_lm { LM_PARAMETERS_BY_DEFAULT } else { LM_PARAMETERS_BY_DEFAULT.max(20 * extent.inputs) };
    if decay.is_none() || settings.optimizer.is_some() || !bench.is_guarded {
        return within(settings, most, f64::INFINITY);
    }
    let cheaper =
        Settings { optimizer: Some(Optimizer::Lbfgs), decay, epochs: Some(LBFGS_EPOCHS), ..settings.clone() };
    within(settings, most, MOST_LM_WORK).or_else(|| within(&cheaper, MOST_PARAMETERS, f64::INFINITY))
}

/// A net that learns every row, if it does better on held-out rows than the chosen one.
fn try_light_decay(bench: &mut Bench, chosen: &Candidate) -> Result<Option<Candidate>> {
    let (extent, rows) = (bench.extent(), bench.samples.len());
    let Some((wrong, guessed)) = chosen.wrong().filter(|&(wrong, _)| wrong > MANY_WRONG) else {
        return Ok(None);
    };
    let light =
        Settings { decay: Some(LIGHT_DECAY), stop_loss: Some(all_right(rows)), ..bench.settings.clone() };
    let recipe = light.recipe(&INTRICATE[..1 + usize::from(light.nodes.len() < 2)], extent)?;
    let work = bench.least_work(&recipe, &recipe.shape(extent.inputs, extent.outputs)?);
    if !bench.is_guarded || recipe.optimizer != Optimizer::Lm || work > MOST_LM_WORK || bench.engine.stopped()
    {
        return Ok(None);
    }
    // A net that does no better than to guess the commonest class has no claim to the benefit of the doubt.
    let by_chance = (wrong * (1.0 - wrong) / rows as f64).sqrt();
    let bar = if wrong > guessed - by_chance { wrong } else { wrong - by_chance };
    let Some(candidate) = bench.try_recipe(recipe, Wary::Never, 0.05)? else { return Ok(None) };
    Ok(candidate.wrong().is_some_and(|(fewer, _)| fewer < bar).then_some(candidate))
}
