//! Restarts of one recipe, cross-validated.

use rayon::prelude::*;

use super::job::{Best, Job, Outcome, Wary};
use super::problem::{Problem, Task, Walk};
use super::settings::Extent;
use super::{Engine, Settings, Trial, ensemble};
use crate::model::Tally;
use crate::{Activation, Error, Model, Node, Optimizer, Recipe, Result, Samples, Score, Shape, Training};

/// In units of about one multiply-add.
pub(super) const WORK_PER_SIZE: f64 = 6e10;
/// Restarts of a net that takes this much by Adam or SGD end up alike.
const DESCENT_WORK_PER_SIZE: f64 = 1e10;
/// On noisy rows, a size that would cost Levenberg–Marquardt more than this goes to L-BFGS, with the decay that
/// the evidence found for a smaller one.
pub(super) const MOST_LM_WORK: f64 = 1.3e11;
const MOST_RESTARTS: u64 = 12;
/// While sizes are compared, Levenberg–Marquardt gets at most this many epochs and rows.
pub(super) const TRIAL_EPOCHS: u64 = 150;
const EPOCHS_TO_FIND_DECAY: u64 = 16;
const TRIAL_ROWS: usize = 12_000;
/// What such a trial usually takes.
const USUAL_EPOCHS: f64 = 70.0;
/// Parts of the rows are held out in turn until this many rows have been.
const ROWS_TO_SCORE: usize = 1200;
const MOST_MEMBERS: usize = 8;
const MOST_MERGED_PARAMETERS: usize = 5000;
/// A mean of nets must bring the loss down to this share of one net's.
const WORTH_MERGING: f64 = 0.94;
/// Below an RMS error of 1% of a standard deviation, the misfit is the net's, and longer training mends it.
pub(super) const NEARLY_EXACT: f64 = 1e-4;

pub(super) struct Bench<'a> {
    pub engine: &'a Engine,
    pub samples: &'a Samples,
    pub settings: &'a Settings,
    pub seed: u64,
    /// The same rows, each time with another part held out.
    pub folds: Vec<Problem>,
    /// Whether short trials come first, and only their winners are trained in full.
    pub is_staged: bool,
    /// Whether the evidence rule guards against overfitting, so that training needs no holdout.
    pub is_guarded: bool,
    pub trials: Vec<Trial>,
    pub work: f64,
    pub runs: u64,
}

pub(super) struct Candidate {
    pub shape: Shape,
    pub recipe: Recipe,
    /// Its place among the trials.
    pub trial: usize,
    /// For each fold, best first.
    pub nets: Vec<Vec<Best>>,
    /// How many of them to average.
    pub members: usize,
    /// The scaled loss to expect on new rows. Without a holdout, it is the best net's merit.
    pub merit: f64,
    pub holdout: Option<Score>,
}

impl Candidate {
    /// For classes, the share of the held-out rows that got the wrong one, and the share outside the commonest class.
    pub fn wrong(&self) -> Option<(f64, f64)> {
        let Score { rows, classes: Some(classes), .. } = self.holdout.as_ref()? else { return None };
        let commonest: u64 = classes.counts.iter().map(|counts| counts.iter().sum()).max()?;
        Some((1.0 - classes.accuracy, 1.0 - commonest as f64 / *rows as f64))
    }
}

/// Roughly the multiply-adds in one epoch.
pub(super) fn epoch_work(optimizer: Optimizer, shape: &Shape, extent: Extent) -> f64 {
    let (size, rows) = (shape.parameters() as f64, extent.rows as f64);
    let pass = |rows: f64| rows * (2.0 * size + 40.0 * shape.values() as f64);
    match optimizer {
        Optimizer::Lm => {
            let lines =
                (extent.rows * extent.outputs).min(super::lm::sample_lines(shape, extent.classes)) as f64;
            3.0 * pass(rows) + 2.0 * pass(lines) + size * size * (lines + 3.0 * size)
        }
        _ => 2.0 * pass(rows),
    }
}

impl<'a> Bench<'a> {
    pub fn new(
        engine: &'a Engine,
        samples: &'a Samples,
        settings: &'a Settings,
        seed: u64,
        problem: Problem,
    ) -> Result<Self> {
        let (extent, held) = (problem.split().extent(), problem.split().holdout.len());
        let recipe = settings.recipe(settings.hidden.as_deref().unwrap_or(&[1]), extent)?;
        let is_staged = recipe.optimizer == Optimizer::Lm
            && settings.epochs.is_none()
            && settings.stop_loss.is_none()
            && !settings.plain;
        let is_guarded = is_staged && recipe.decay.is_none();
        let mut folds = vec![problem];
        if is_guarded && held > 0 && settings.holdout.is_none() {
            let usual = settings
                .recipe(settings.hidden.as_deref().unwrap_or(&[8]), extent)?
                .shape(extent.inputs, extent.outputs)?;
            let affordable = WORK_PER_SIZE / (USUAL_EPOCHS * epoch_work(Optimizer::Lm, &usual, extent));
            let most = (settings.restarts.unwrap_or(affordable as u64) / 2) as usize;
            for fold in 1..ROWS_TO_SCORE.div_ceil(held).min(samples.len() / held).min(most) {
                folds.push(folds[fold - 1].with_next_holdout());
            }
        }
        Ok(Self {
            engine,
            samples,
            settings,
            seed,
            folds,
            is_staged,
            is_guarded,
            trials: Vec::new(),
            work: 0.0,
            runs: 0,
        })
    }

    /// Of the rows that a trial trains on.
    pub fn extent(&self) -> Extent {
        let extent = self.folds[0].split().extent();
        Extent { rows: if self.is_staged { extent.rows.min(TRIAL_ROWS) } else { extent.rows }, ..extent }
    }

    /// The work of the fewest restarts that a size can get.
    pub fn least_work(&self, recipe: &Recipe, shape: &Shape) -> f64 {
        2.0 * self.folds.len() as f64
            * self.usual_epochs(recipe)
            * epoch_work(recipe.optimizer, shape, self.extent())
    }

    fn is_cut_short(&self, recipe: &Recipe) -> bool {
        self.is_staged && recipe.optimizer == Optimizer::Lm
    }

    /// The first size is tried whatever it costs. If it is too costly, it need only find the decay for the others.
    fn trial_epochs(&self, recipe: &Recipe, shape: &Shape) -> u64 {
        let is_first = self.trials.is_empty() && self.settings.hidden.is_none() && self.is_guarded;
        if is_first && self.least_work(recipe, shape) > MOST_LM_WORK {
            EPOCHS_TO_FIND_DECAY
        } else {
            TRIAL_EPOCHS
        }
    }

    fn usual_epochs(&self, recipe: &Recipe) -> f64 {
        if self.is_cut_short(recipe) { USUAL_EPOCHS } else { recipe.epochs as f64 }
    }

    /// How many nets of this shape may be averaged.
    fn room(&self, shape: &Shape) -> Result<usize> {
        let can_merge = shape.is_dense_chain()
            && shape.last().node == Node::Dense(Activation::Linear)
            && shape.layers().len() > 1;
        let fits = |count: &usize| {
            ensemble::shape(shape, *count).is_ok_and(|wide| wide.parameters() <= MOST_MERGED_PARAMETERS)
        };
        match self.settings.ensemble {
            Some(2..) if !can_merge => Err(Error::setting(
                "ensemble",
                "it takes dense hidden layers in a chain, and a linear output",
            )),
            Some(count) => ensemble::shape(shape, count).map(|_| count),
            None if can_merge && self.is_guarded && self.settings.hidden.is_none() => {
                Ok((1..=MOST_MEMBERS).rfind(fits).unwrap_or(1))
            }
            None => Ok(1),
        }
    }

    /// `None` if the restarts of a fold all diverged, or never started.
    pub fn try_recipe(&mut self, recipe: Recipe, wary: Wary, share: f64) -> Result<Option<Candidate>> {
        let (settings, folds, [inputs, outputs]) =
            (self.settings, self.folds.len() as u64, self.folds[0].widths);
        let shape = recipe.shape(inputs, outputs)?;
        let (trial, room) = (
            [Recipe {
                epochs: if self.is_cut_short(&recipe) {
                    self.trial_epochs(&recipe, &shape)
                } else {
                    recipe.epochs
                },
                ..recipe.clone()
            }],
            self.room(&shape)?,
        );
        let rows = if self.is_staged { TRIAL_ROWS.max(20 * shape.parameters()) } else { usize::MAX };
        let epoch_work = epoch_work(recipe.optimizer, &shape, self.folds[0].extract(rows).extent());
        let is_descent = !matches!(recipe.optimizer, Optimizer::Lm | Optimizer::Lbfgs);
        let work = if is_descent { DESCENT_WORK_PER_SIZE } else { WORK_PER_SIZE };
        let affordable =
            ((work / (epoch_work * self.usual_epochs(&recipe))) as u64).clamp(2 * folds, MOST_RESTARTS) & !1;
        let restarts = settings
            .restarts
            .unwrap_or(if settings.plain { 1 } else { affordable })
            .max(settings.ensemble.unwrap_or(1) as u64);
        self.engine.begin_stage(|| shape.to_string(), restarts);
        let run = |(fold, problem): (usize, &Problem)| {
            let (task, [first, end]) =
                (problem.extract(rows), [fold, fold + 1].map(|fold| fold as u64 * restarts / folds));
            let job = Job::new(
                self.guarded(task),
                &shape,
                &trial,
                self.seed.wrapping_add(first),
                end - first,
                share / folds as f64,
            );
            Job {
                few: restarts < 8,
                log_every: settings.log_every,
                record: settings.record,
                keep: room.max(2),
                wary,
                hasty: self.is_guarded && recipe.decay.is_none(),
                ..job
            }
            .run(self.engine)
        };
        let (outcomes, nets): (Vec<Vec<Outcome>>, Vec<Vec<Best>>) =
            self.folds.par_iter().enumerate().map(run).unzip();
        self.work += epoch_work * outcomes.iter().flatten().map(|outcome| outcome.epochs as f64).sum::<f64>();
        self.runs += restarts;
        // After an interruption, the folds that have a net still give a model.
        let is_whole = nets.iter().all(|nets| !nets.is_empty());
        let nets: Vec<Vec<Best>> = nets.into_iter().take_while(|nets| !nets.is_empty()).collect();
        let Some(best) = nets.first().map(|nets| &nets[0]).filter(|_| is_whole || self.trials.is_empty())
        else {
            return Ok(None);
        };
        let mut trial =
            Trial { shape: shape.clone(), restarts, outcome: best.outcome, mean_loss: None, chosen: false };
        let members = room.min(nets.iter().map(Vec::len).sum());
        let mut candidate = Candidate {
            shape,
            recipe,
            trial: self.trials.len(),
            merit: best.merit,
            members: settings.ensemble.map_or(1, |_| members),
            holdout: None,
            nets,
        };
        if self.folds[0].split().holdout.len() > 0 {
            self.validate(&mut candidate, members, &mut trial)?;
        }
        self.trials.push(trial);
        Ok(Some(candidate))
    }

    pub fn guarded<'t>(&self, task: Task<'t>) -> Task<'t> {
        if self.is_guarded { Task { holdout: Walk::first(0), ..task } } else { task }
    }

    /// Scores the best net of each fold, and the mean of its nets, and settles which the model is to be.
    fn validate(&self, candidate: &mut Candidate, members: usize, trial: &mut Trial) -> Result<()> {
        let alone = self.held_out_score(candidate, 0..1)?;
        (trial.outcome.holdout_loss, candidate.merit) = (Some(loss_of(&alone)), self.scaled_loss(&alone));
        candidate.holdout = Some(alone);
        let count = candidate.nets.iter().map(Vec::len).fold(members, usize::min);
        if count < 2 {
            return Ok(());
        }
        let (mean, mut single) = (self.held_out_score(candidate, 0..count)?, candidate.merit);
        for at in 1..count {
            single += self.scaled_loss(&self.held_out_score(candidate, at..at + 1)?);
        }
        // The squared error of the mean of n nets is a + b/n, and all the folds' nets will take part.
        let (measured, count) = (self.scaled_loss(&mean), count as f64);
        let scatter = (single / count - measured) / (1.0 - count.recip());
        let expected = (measured - scatter * (count.recip() - (members as f64).recip())).max(0.7 * measured);
        trial.mean_loss = Some(loss_of(&mean));
        if candidate.members > 1
            || (expected < WORTH_MERGING * candidate.merit && candidate.merit > NEARLY_EXACT)
        {
            let merit = if candidate.members > 1 { expected } else { expected / WORTH_MERGING };
            (candidate.members, candidate.merit, candidate.holdout) = (members, merit, Some(mean));
        }
        Ok(())
    }

    /// Of the mean of some of each fold's nets, on the rows that they were not trained on.
    fn held_out_score(&self, candidate: &Candidate, ranks: std::ops::Range<usize>) -> Result<Score> {
        let mut tally = None;
        for (problem, nets) in self.folds.iter().zip(&candidate.nets) {
            let model = self.model(candidate, &nets[ranks.clone()])?;
            let rows = problem.origins(problem.split().holdout).map(|row| self.samples.row(row));
            tally.get_or_insert_with(|| Tally::new(&model)).add(&model, rows, self.engine.simd);
        }
        tally.map(Tally::score).ok_or(Error::Interrupted)
    }

    fn scaled_loss(&self, score: &Score) -> f64 {
        let scaled = score
            .rmse_by_target
            .iter()
            .zip(&self.folds[0].outputs)
            .map(|(rmse, output)| (rmse * output.gain()).powi(2));
        score.classes.as_ref().map_or_else(|| scaled.sum(), |classes| 2.0 * classes.cross_entropy)
    }

    pub fn model(&self, candidate: &Candidate, nets: &[Best]) -> Result<Model> {
        let (shape, weights) =
            ensemble::mean(&candidate.shape, &nets.iter().map(|net| &net.weights[..]).collect::<Vec<_>>())?;
        let restarts = self.trials.get(candidate.trial).map_or(1, |trial| trial.restarts);
        let training = self.folds[0].training(candidate.recipe.clone(), self.seed, restarts);
        let merged = Some(nets.len()).filter(|&count| count > 1);
        Ok(self.folds[0].model(self.samples, shape, weights, Training { merged, ..training }))
    }
}

/// As users see it.
pub(super) fn loss_of(score: &Score) -> f64 {
    score.classes.as_ref().map_or(score.rmse * score.rmse, |classes| classes.cross_entropy)
}
