//! Trains many nets in a core's arithmetic and in floating point, to compare them before synthesis.

use std::ops::Range;

use rayon::prelude::*;

use super::Trainer;
use super::trainer::rate_of;
use crate::fixed::Simulator;
use crate::random::{Purpose, Random};
use crate::{Activation, Engine, Error, Optimizer, Outcome, Result, Samples, Settings};

/// Nets that a thread simulates side by side.
const NETS_PER_TASK: u64 = 128;

/// The result of [`Trainer::rehearse`]. For each seed, the loss of the last weights, or of those that reached the threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Rehearsal {
    /// In the core's arithmetic.
    pub fixed: Vec<f64>,
    /// By a sweep, from the same starting weights.
    pub float: Vec<f64>,
}

impl Trainer<'_> {
    /// Trains a net for each seed by online SGD at the model's rate. A net stops at `stop_loss`, which is tested every 16 epochs.
    pub fn rehearse(
        &self,
        engine: &Engine,
        samples: &Samples,
        seeds: Range<u64>,
        epochs: u64,
        stop_loss: Option<f64>,
    ) -> Result<Rehearsal> {
        let (layers, count) = (self.net.shape.layers(), seeds.end.saturating_sub(seeds.start));
        let [activation, output_activation] =
            [0, layers.len() - 1].map(|at| layers[at].node.activation().unwrap_or(Activation::Linear));
        let settings = Settings {
            hidden: Some(layers[..layers.len() - 1].iter().map(crate::Layer::width).collect()),
            activation,
            output_activation,
            optimizer: Some(Optimizer::Sgd),
            lr: Some(rate_of(self.model)),
            batch: Some(1),
            epochs: Some(epochs),
            stop_loss,
            holdout: Some(0.0),
            classify: Some(!self.model.classes().is_empty()),
            plain: self.is_plain(),
            seed: Some(seeds.start),
            ..Settings::default()
        };
        let float = engine.sweep(samples, &[settings], count)?.groups[0]
            .outcomes
            .iter()
            .map(Outcome::score)
            .collect();
        let width = self.model.inputs.len() + self.model.outputs.len();
        let mut rows: Vec<Vec<i32>> =
            self.model.aligned(samples)?.chunks_exact(width).map(|row| self.sample(row)).collect();
        if !self.is_plain() {
            Random::shared(Purpose::Split).shuffle(&mut rows);
        }
        engine.restart_progress();
        let task = |first: u64| {
            let nets: Vec<Vec<i32>> = (first..seeds.end)
                .take(NETS_PER_TASK as usize)
                .map(|seed| self.weights(Some(seed)))
                .collect();
            let mut lines: Vec<Vec<i32>> =
                (0..self.net.weights.len()).map(|at| nets.iter().map(|net| net[at]).collect()).collect();
            let (mut simulator, mut losses) =
                (Simulator::new(&self.program, engine.simd()), vec![f64::INFINITY; nets.len()]);
            let has_converged = |loss: f64| stop_loss.is_some_and(|threshold| loss <= threshold);
            for epoch in 1..=epochs {
                self.pass(&mut simulator, &rows, self.rate(), &mut lines);
                engine.advance(nets.len() as f64 / count as f64 / epochs as f64);
                if epoch == epochs || (stop_loss.is_some() && epoch % 16 == 0) {
                    let now = self.pass(&mut simulator, &rows, 0, &mut lines);
                    losses
                        .iter_mut()
                        .zip(now)
                        .filter(|(loss, _)| !has_converged(**loss))
                        .for_each(|(loss, now)| *loss = now);
                }
                if engine.stopped() || losses.iter().all(|&loss| has_converged(loss)) {
                    break;
                }
            }
            losses
        };
        let fixed = (0..count.div_ceil(NETS_PER_TASK))
            .into_par_iter()
            .flat_map_iter(|part| task(seeds.start + part * NETS_PER_TASK))
            .collect();
        if engine.stopped() { Err(Error::Interrupted) } else { Ok(Rehearsal { fixed, float }) }
    }

    /// One epoch for the nets whose weights are in `lines`. At the rate 0, it returns their losses.
    fn pass(
        &self,
        simulator: &mut Simulator,
        rows: &[Vec<i32>],
        rate: i32,
        lines: &mut Vec<Vec<i32>>,
    ) -> Vec<f64> {
        let (outputs, mut losses, mut next) = (&self.model.outputs, vec![0.0; lines[0].len()], lines.clone());
        for row in rows {
            let fill = |input: usize, _, codes: &mut [i32]| match input.checked_sub(row.len() + 1) {
                Some(weight) => codes.copy_from_slice(&lines[weight]),
                None => codes.fill(row.get(input).copied().unwrap_or(rate)),
            };
            simulator.run(losses.len(), fill, |output, _, codes| match output.checked_sub(next.len()) {
                None => next[output].copy_from_slice(codes),
                Some(at) if rate == 0 && at < outputs.len() => {
                    for (loss, &code) in losses.iter_mut().zip(codes) {
                        let error = f64::from(code) * self.steps()[0];
                        let own = if self.model.classes().is_empty() {
                            (error * outputs[at].scale).powi(2)
                        } else {
                            -libm::log((1.0 - error.abs()).max(self.steps()[0]))
                        };
                        *loss += own / (rows.len() * outputs.len()) as f64;
                    }
                }
                Some(_) => {}
            });
            std::mem::swap(lines, &mut next);
        }
        losses
    }
}
