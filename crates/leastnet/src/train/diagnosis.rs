//! Why a run failed, found by looking at its net and by short experiments on a sample of the rows.

use std::fmt;

use serde::Serialize;

use super::job::{Best, Job, Outcome};
use super::pass::{Context, LayerHealth, Objective, health};
use super::problem::{Task, Walk};
use super::{End, Engine, init};
use crate::net::Tile;
use crate::simd::matmul::SHARED;
use crate::simd::{WIDEST, dispatch};
use crate::text::{count, figure};
use crate::{Activation, Optimizer, Recipe, Schedule, Shape};

const SAMPLE_ROWS: usize = 768;
/// Rows × parameters × epochs in one experiment.
const WORK: f64 = 1e8;
/// Fresh starts are tried only for nets up to this size.
const MOST_RESTARTED: usize = 150;
/// A layer is blocked if this share of its values is saturated, or of its ReLU nodes dead.
const BLOCKED: f64 = 0.85;
/// Errors vanish if they reach the first layer with less than this share of their size at the last.
const VANISHED: f64 = 2e-3;
/// A holdout loss of this many times the training loss is overfitting, unless both are tiny.
const OVERFITTED: f64 = 4.0;

/// What kept a run from doing better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Cause {
    RateTooHigh,
    VanishingGradients,
    DeadNodes,
    SaturatedNodes,
    LocalMinimum,
    Overfitting,
    Noise,
    TooFewEpochs,
    TooSmall,
}

/// Why a run failed, and what to try next. It displays as the finding.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    /// The kind of failure.
    pub cause: Cause,
    /// What shows it, in words.
    pub finding: String,
    /// The options to try.
    pub remedy: String,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.finding)
    }
}

/// A run that has ended.
pub(super) struct Patient<'a> {
    pub engine: &'a Engine,
    pub task: Task<'a>,
    pub shape: &'a Shape,
    pub recipe: &'a Recipe,
    pub seed: u64,
    pub weights: &'a [f32],
    pub outcome: Outcome,
}

fn found(cause: Cause, finding: String, remedy: impl Into<String>) -> Option<Diagnosis> {
    Some(Diagnosis { cause, finding, remedy: remedy.into() })
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

impl Patient<'_> {
    /// `None` if the run did well enough.
    pub fn diagnose(&self) -> Option<Diagnosis> {
        let (Outcome { loss, holdout_loss, end, .. }, recipe) = (self.outcome, self.recipe);
        let tenth = recipe.lr.map(|lr| format!("--lr {}", (lr / 10.0) as f32));
        match end {
            End::Interrupted => return None,
            End::Diverged => {
                let remedy = tenth?
                    + if recipe.plain { ", or leave out --plain so that the data is scaled" } else { "" };
                return found(Cause::RateTooHigh, "too high a rate: the weights blew up".into(), remedy);
            }
            _ => {}
        }
        let guess = self.loss_of_guessing();
        if let Some(held) = holdout_loss.filter(|&held| held > OVERFITTED * loss && held > 0.05 * guess) {
            let finding = format!(
                "overfitting: the loss is {} on the training rows, but {} on held-out ones",
                figure(loss),
                figure(held)
            );
            let stronger = recipe.decay.map_or(1e-3, |decay| (30.0 * decay).max(1e-3)) as f32;
            return found(
                Cause::Overfitting,
                finding,
                format!("--decay {stronger}, a smaller --hidden, or more rows"),
            );
        }
        // The evidence rule leaves noise unfitted on purpose.
        let bar = recipe.stop_loss.unwrap_or(guess * if recipe.decay.is_none() { 0.9 } else { 0.3 });
        if end == End::Converged || loss <= bar || guess == 0.0 || self.engine.stopped() {
            return None;
        }
        let now = Objective::new(self.context(), SAMPLE_ROWS).loss(self.weights, self.sample().training).user;
        let onward = self.go_on(recipe.lr) / now;
        self.blockage().or_else(|| self.rate(onward, now, tenth)).or_else(|| self.landscape(onward, now))
    }

    fn context(&self) -> Context<'_> {
        Context { simd: self.engine.simd, shape: self.shape, problem: self.task.problem }
    }

    fn sample(&self) -> Task<'_> {
        Task { training: self.task.training.thinned(SAMPLE_ROWS), holdout: Walk::first(0), ..self.task }
    }

    /// The loss of always answering the mean.
    fn loss_of_guessing(&self) -> f64 {
        let (Task { problem, training: rows, .. }, first) = (self.sample(), self.shape.inputs());
        let of_output = |at: usize| {
            let targets = rows.map(|row| f64::from(problem.row(row)[first + at]));
            let mean = targets.clone().sum::<f64>() / rows.len() as f64;
            let surprise = |share: f64| {
                if share > 0.0 { -2.0 * share * libm::log(share) * rows.len() as f64 } else { 0.0 }
            };
            match problem.classes {
                true => surprise(mean) + if self.shape.outputs() == 1 { surprise(1.0 - mean) } else { 0.0 },
                false => targets.map(|target| (target - mean).powi(2)).sum(),
            }
        };
        let squares: Vec<f64> = (0..self.shape.outputs()).map(of_output).collect();
        problem
            .loss(if problem.classes { vec![squares.iter().sum()] } else { squares }.into_iter(), rows.len())
            .user
    }

    /// The least loss on the sample that some runs reach. An engine of its own keeps them from the watcher.
    fn experiment(&self, recipe: Recipe, resume: &[Best], runs: u64) -> f64 {
        let (problem, recipes) =
            (self.task.problem.subset(self.sample().training), [Recipe { stop_loss: None, ..recipe }]);
        let job = Job::new(problem.whole(), self.shape, &recipes, self.seed.wrapping_add(1), runs, 0.0);
        let (outcomes, _) = Job { resume, few: true, ..job }.run(&Engine::new(self.engine.simd));
        outcomes.iter().map(Outcome::score).fold(f64::INFINITY, f64::min)
    }

    fn more_epochs(&self) -> u64 {
        let affordable = WORK / (self.sample().training.len() * (self.shape.parameters() + 100)) as f64;
        let most = if self.recipe.optimizer == Optimizer::Lm {
            (2000 / self.shape.parameters()).clamp(1, 20) as f64
        } else {
            affordable
        };
        (self.outcome.epochs as f64 / 2.0).max(10.0).min(most).max(1.0) as u64
    }

    fn go_on(&self, lr: Option<f64>) -> f64 {
        let batch = self.recipe.batch.map(|batch| batch.min(self.sample().training.len()));
        let recipe = Recipe { lr, batch, epochs: self.more_epochs(), ..self.recipe.clone() };
        self.experiment(recipe, &[Best::of(self.weights, self.outcome)], 1)
    }

    fn rate(&self, onward: f64, now: f64, tenth: Option<String>) -> Option<Diagnosis> {
        let slower = self
            .recipe
            .lr
            .filter(|_| self.recipe.schedule == Some(Schedule::Constant))
            .map(|lr| self.go_on(Some(lr / 10.0)) / now)?;
        let finding = format!(
            "too high a rate: the weights overshoot, and {} more epochs at a tenth of it cut the loss by {}",
            count(self.more_epochs()),
            percent(1.0 - slower)
        );
        found(Cause::RateTooHigh, finding, tenth? + ", or --schedule linear")
            .filter(|_| slower < 0.6 && slower < 0.7 * onward)
    }

    /// Nodes also saturate as a net settles, so that is a cause only if it was so from the start, or goes with a high rate.
    fn blockage(&self) -> Option<Diagnosis> {
        let (recipe, mut start) = (self.recipe, vec![0.0; self.weights.len()]);
        init::starting_weights(self.shape, self.seed, recipe.plain, &mut start);
        let [first, last] =
            [&start[..], self.weights].map(|weights| health(self.context(), weights, self.sample().training));
        let lower_rate = recipe.lr.map_or(String::new(), |lr| format!("--lr {}, or ", (lr / 10.0) as f32));
        for (depth, (layer, LayerHealth { saturated, dead, .. })) in
            self.shape.layers().iter().zip(&last).enumerate()
        {
            let name = if depth + 1 == last.len() {
                "the output layer".into()
            } else {
                format!("hidden layer {}", depth + 1)
            };
            if layer.node.activation() == Some(Activation::Relu) {
                if *dead >= BLOCKED {
                    let finding = format!(
                        "dead nodes: {} of the ReLU nodes in {name} give 0 on every row, so nothing can change them",
                        percent(*dead)
                    );
                    return found(Cause::DeadNodes, finding, lower_rate + "--activation tanh");
                }
            } else if *saturated >= BLOCKED
                && (first[depth].saturated > 0.5 || (self.is_hopeless() && *saturated > 0.97))
            {
                let finding = format!(
                    "saturated nodes: {} of the values in {name} lie where the activation is flat, so little gradient passes",
                    percent(*saturated)
                );
                let remedy = match first[depth].saturated > 0.5 || depth + 1 == last.len() {
                    true if recipe.plain => "leave out --plain, so that the data is scaled".into(),
                    _ => lower_rate + "--decay 0.0001",
                };
                return found(Cause::SaturatedNodes, finding, remedy);
            }
        }
        let share = last[0].error / last[last.len() - 1].error;
        let finding = format!(
            "vanishing gradients: errors reach the first layer at {share:.1e} of their size at the last"
        );
        let remedy = if recipe.activation == Activation::Sigmoid {
            "--activation tanh, or fewer layers in --hidden"
        } else {
            "fewer layers in --hidden, or --wiring cascade"
        };
        found(Cause::VanishingGradients, finding, remedy)
            .filter(|_| last.len() > 3 && share < VANISHED && recipe.decay.is_some())
    }

    /// Whether the net does no better than to guess.
    fn is_hopeless(&self) -> bool {
        self.outcome.loss > 0.95 * self.loss_of_guessing()
    }

    /// `onward` is the share of the loss that is left after more epochs.
    fn landscape(&self, onward: f64, now: f64) -> Option<Diagnosis> {
        let (loss, is_rough) =
            (figure(self.outcome.loss), self.roughness().is_some_and(|roughness| roughness > 0.8));
        let supports_net = self.sample().training.len() > 3 * self.shape.parameters();
        let by_lm = Recipe {
            optimizer: Optimizer::Lm,
            lr: None,
            schedule: None,
            momentum: None,
            batch: None,
            epochs: 60,
            ..self.recipe.clone()
        };
        let fresh =
            if self.shape.parameters() <= MOST_RESTARTED { self.experiment(by_lm, &[], 6) } else { now };
        let longer = format!("--epochs {}", self.recipe.epochs.saturating_mul(10));
        let longer =
            if self.recipe.optimizer == Optimizer::Lm { longer } else { longer + ", or --optimizer lm" };
        match self.outcome.end {
            _ if is_rough && (fresh.min(onward * now) > 0.6 * now || !supports_net) => {
                let finding = format!(
                    "noise: the errors of neighbouring rows are unrelated, so most of the loss of {loss} is scatter that the inputs do not explain"
                );
                let remedy = self
                    .recipe
                    .stop_loss
                    .map_or(String::new(), |_| format!("--stop-loss {:.1e}, or ", 1.2 * self.outcome.loss));
                found(Cause::Noise, finding, remedy + "other --inputs, or cleaner rows")
            }
            End::EpochCap | End::EarlyStop if onward < 0.95 || (fresh < 0.5 * now && self.is_hopeless()) => {
                let finding = if onward < 0.95 {
                    format!(
                        "the loss is still falling: {} more epochs cut it by {}",
                        count(self.more_epochs()),
                        percent(1.0 - onward)
                    )
                } else {
                    format!(
                        "the run is still on its first plateau, though the same net can reach {}",
                        figure(fresh)
                    )
                };
                found(
                    Cause::TooFewEpochs,
                    finding,
                    if self.outcome.end == End::EarlyStop {
                        "a larger --patience, or --holdout 0".into()
                    } else {
                        longer
                    },
                )
            }
            _ if fresh < 0.5 * now => {
                let finding = format!(
                    "a local minimum, or a long plateau: the loss has stopped at {loss}, yet other starts of the same net reach {}",
                    figure(fresh)
                );
                found(Cause::LocalMinimum, finding, "a wider --hidden, or `train` with --restarts 20")
            }
            _ => {
                let wider: Vec<String> =
                    self.recipe.hidden.iter().map(|width| (2 * width).to_string()).collect();
                let finding = format!(
                    "probably too small a net: the loss has stopped at {loss}, and nothing shows it to be noise"
                );
                found(
                    Cause::TooSmall,
                    finding,
                    format!("--hidden {}", if wider.is_empty() { "4".into() } else { wider.join(",") }),
                )
            }
        }
    }

    /// Half the mean squared difference between the errors of nearest neighbours, over the mean squared error.
    ///
    /// It is 1 for pure noise, and near 0 for a smooth misfit. `None` with too few rows to tell.
    fn roughness(&self) -> Option<f64> {
        let (Task { problem, training, .. }, shape) = (self.sample(), self.shape);
        let rows: Vec<&[f32]> = training.map(|row| problem.row(row)).collect();
        let mut tile = Tile::new(shape, rows.len().next_multiple_of(WIDEST));
        let (inputs, stride) = (shape.inputs(), tile.stride);
        for (at, line) in tile.inputs_mut(shape).chunks_exact_mut(stride).enumerate() {
            line.iter_mut().zip(&rows).for_each(|(slot, row)| *slot = row[at]);
        }
        dispatch!(self.engine.simd, isa => tile.forward::<_, SHARED>(isa, shape, self.weights, stride));
        let error = |row: usize, at: usize| {
            let score = |at: usize| tile.outputs(shape)[at * stride + row];
            let answer = if problem.classes {
                crate::net::Softmax::new(shape.outputs(), score).probability(score(at))
            } else {
                score(at)
            };
            f64::from(answer - rows[row][inputs + at])
        };
        let gains: Vec<f32> = (0..inputs)
            .map(|at| crate::linear::extremes(rows.iter().map(|row| row[at].into())))
            .map(|[low, high]| 1.0 / ((high - low) as f32).max(1e-30))
            .collect();
        let distance = |a: usize, b: usize| {
            (0..inputs.min(64)).map(|at| ((rows[a][at] - rows[b][at]) * gains[at]).powi(2)).sum::<f32>()
        };
        let (mut differences, mut squares) = (0.0, 0.0);
        for row in 0..rows.len() {
            let others =
                (0..rows.len()).filter(|&other| other != row).map(|other| (distance(row, other), other));
            let (_, nearest) = others.min_by(|a, b| a.0.total_cmp(&b.0))?;
            for at in 0..shape.outputs() {
                differences += 0.5 * (error(row, at) - error(nearest, at)).powi(2);
                squares += error(row, at).powi(2);
            }
        }
        (rows.len() >= 30 && !self.task.extent().exact).then(|| differences / squares)
    }
}
