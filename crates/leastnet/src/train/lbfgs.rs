//! Limited-memory BFGS (Nocedal and Wright, Numerical Optimization, algorithm 7.4).

use super::pass::Source;
use super::problem::Loss;
use super::referee::{End, Referee};
use super::worker::Worker;
use crate::linear::{add_scaled, dot};

const MEMORY: usize = 24;
/// The weak Wolfe conditions: enough decrease, and a flatter slope.
const DECREASE: f64 = 1e-4;
const FLATTER: f64 = 0.9;
const MOST_TRIALS: usize = 24;

/// Weights, with the penalised objective and its gradient there.
struct Point {
    weights: Vec<f32>,
    gradient: Vec<f64>,
    value: f64,
    loss: Loss,
}

/// A step, the change that it made to the gradient, and their inner product.
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

struct Lbfgs {
    here: Point,
    trial: Point,
    direction: Vec<f64>,
    /// The first `remembered` are in use, newest first.
    pairs: Vec<Pair>,
    remembered: usize,
}

pub(super) fn work(worker: &mut Worker) {
    let n = worker.job.shape.parameters();
    let loss = Loss { scaled: 0.0, user: 0.0 };
    let point = || Point { weights: vec![0.0; n], gradient: vec![0.0; n], value: 0.0, loss };
    let pairs =
        (0..MEMORY).map(|_| Pair { step: vec![0.0; n], change: vec![0.0; n], curvature: 0.0 }).collect();
    let mut state = Lbfgs { here: point(), trial: point(), direction: vec![0.0; n], pairs, remembered: 0 };
    let mut referee = Referee::new(worker.job);
    while worker.begin(&mut referee, &mut state.here.weights) {
        let (decay, mut epoch) = (referee.recipe().decay.unwrap_or(0.0), 0);
        state.remembered = 0;
        state.here.evaluate(worker, decay);
        let end = loop {
            state.aim();
            if state.search(worker, decay) {
                state.advance();
                epoch += 1;
                if let Some(end) =
                    worker.after_epoch(&mut referee, epoch, state.here.loss, &state.here.weights)
                {
                    break end;
                }
            } else if std::mem::take(&mut state.remembered) == 0 {
                break End::Stalled;
            }
        };
        worker.finish(&mut referee, end, epoch, &mut state.here.weights, None);
    }
}

impl Point {
    fn evaluate(&mut self, worker: &mut Worker, decay: f64) {
        let job = worker.job;
        self.loss =
            worker.objective.gradient(&self.weights, job.task.training, Source::Residual, &mut self.gradient);
        self.value = 0.5 * self.loss.scaled;
        if decay > 0.0 {
            let entries = self.gradient.iter_mut().zip(&self.weights).zip(job.shape.decays());
            for ((slope, &weight), _) in entries.filter(|&(_, decays)| decays) {
                *slope += decay * f64::from(weight);
                self.value += 0.5 * decay * f64::from(weight) * f64::from(weight);
            }
        }
    }
}

impl Lbfgs {
    /// The two-loop recursion.
    fn aim(&mut self) {
        let (direction, pairs) = (&mut self.direction, &self.pairs[..self.remembered]);
        direction.copy_from_slice(&self.here.gradient);
        let mut shares = [0.0; MEMORY];
        for (pair, share) in pairs.iter().zip(&mut shares) {
            *share = dot(&pair.step, direction) / pair.curvature;
            add_scaled(direction, -*share, &pair.change);
        }
        let scale = match pairs.first() {
            Some(newest) => newest.curvature / dot(&newest.change, &newest.change),
            None => dot(direction, direction).sqrt().recip().min(1.0),
        };
        direction.iter_mut().for_each(|entry| *entry *= scale);
        for (pair, share) in pairs.iter().zip(shares).rev() {
            let back = dot(&pair.change, direction) / pair.curvature;
            add_scaled(direction, share - back, &pair.step);
        }
    }

    /// Moves `trial` against the direction, by doubling and bisection. Returns whether it is lower.
    fn search(&mut self, worker: &mut Worker, decay: f64) -> bool {
        let slope = dot(&self.here.gradient, &self.direction);
        let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..MOST_TRIALS {
            for ((trial, &here), direction) in
                self.trial.weights.iter_mut().zip(&self.here.weights).zip(&self.direction)
            {
                *trial = (f64::from(here) - length * direction) as f32;
            }
            self.trial.evaluate(worker, decay);
            if self.trial.value < self.here.value - DECREASE * length * slope {
                if dot(&self.trial.gradient, &self.direction) <= FLATTER * slope {
                    break;
                }
                short = length;
            } else {
                long = length;
            }
            length = if long.is_finite() { 0.5 * (short + long) } else { 2.0 * length };
        }
        self.trial.value < self.here.value
    }

    fn advance(&mut self) {
        let (here, trial, oldest) = (&self.here, &self.trial, &mut self.pairs[MEMORY - 1]);
        for at in 0..oldest.step.len() {
            oldest.step[at] = f64::from(trial.weights[at]) - f64::from(here.weights[at]);
            oldest.change[at] = trial.gradient[at] - here.gradient[at];
        }
        oldest.curvature = dot(&oldest.step, &oldest.change);
        if oldest.curvature > 0.0 {
            self.pairs.rotate_right(1);
            self.remembered = (self.remembered + 1).min(MEMORY);
        } else {
            self.remembered = self.remembered.min(MEMORY - 1);
        }
        std::mem::swap(&mut self.here, &mut self.trial);
    }
}
