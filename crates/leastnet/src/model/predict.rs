//! Applying a model to rows.

use super::{Body, Model, Net};
use crate::fixed::Simulator;
use crate::net::{Softmax, Tile};
use crate::simd::matmul::SHARED;
use crate::simd::{WIDEST, dispatch};
use crate::{Error, Result, Simd};

/// Applies a model again and again without allocating.
pub struct Predictor<'a> {
    model: &'a Model,
    simd: Simd,
    runner: Runner<'a>,
}

enum Runner<'a> {
    Net(&'a Net, Tile),
    Code(Simulator<'a>),
}

/// What to make of a classifier's scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The outputs, or the likeliest class.
    Value,
    /// The probability of each class.
    Probabilities,
}

impl<'a> Predictor<'a> {
    /// Every instruction set gives the same results.
    pub fn new(model: &'a Model, simd: Simd) -> Self {
        Self::for_rows(model, simd, usize::MAX)
    }

    /// The same, but quicker to make if no call will have more than a few rows.
    pub fn for_rows(model: &'a Model, simd: Simd, rows: usize) -> Self {
        let runner = match &model.body {
            Body::Net(net) => Runner::Net(
                net,
                Tile::new(&net.shape, rows.clamp(1, Tile::rows_for(&net.shape)).next_multiple_of(WIDEST)),
            ),
            Body::Code(code) => Runner::Code(Simulator::new(&code.program, simd)),
        };
        Self { model, simd, runner }
    }

    /// Fills `outputs` from `inputs`. Both hold row after row. A category or a class is its place among the labels.
    pub fn predict(&mut self, inputs: &[f64], outputs: &mut [f64]) -> Result<()> {
        self.answer(inputs, outputs, Answer::Value)
    }

    /// As [`predict`](Self::predict), but with a probability for each of the model's classes.
    pub fn probabilities(&mut self, inputs: &[f64], outputs: &mut [f64]) -> Result<()> {
        self.answer(inputs, outputs, Answer::Probabilities)
    }

    /// Either of those, from `f32` or `f64`.
    pub fn answer<T: Copy + Into<f64>>(
        &mut self,
        inputs: &[T],
        outputs: &mut [f64],
        answer: Answer,
    ) -> Result<()> {
        if answer == Answer::Probabilities && self.model.classes().is_empty() {
            return Err(Error::Data("the model predicts numbers, so it has no probabilities".into()));
        }
        let (reads, writes) = (self.model.inputs.len(), self.model.writes(answer));
        if inputs.len() * writes != outputs.len() * reads || !inputs.len().is_multiple_of(reads) {
            let (given, room) = (inputs.len(), outputs.len());
            return Err(Error::Data(format!(
                "a row has {reads} inputs and {writes} outputs, which does not fit {given} and {room} values"
            )));
        }
        self.run(inputs, reads, outputs, answer);
        Ok(())
    }

    /// For the inputs and then each layer of a net, each node's value on up to 64 rows.
    pub(crate) fn trace(&mut self, inputs: &[f64]) -> Vec<Vec<Vec<f32>>> {
        let (reads, rows) = (self.model.inputs.len(), inputs.len() / self.model.inputs.len());
        self.run(inputs, reads, &mut vec![0.0; rows * self.model.outputs.len()], Answer::Value);
        let Runner::Net(Net { shape, .. }, tile) = &self.runner else { return Vec::new() };
        let groups = std::iter::once(1..1 + shape.inputs())
            .chain(shape.layers().iter().map(|layer| layer.writes.clone()));
        groups
            .map(|values| {
                tile.values[tile.span(&values)]
                    .chunks(tile.stride)
                    .map(|line| line[..rows].to_vec())
                    .collect()
            })
            .collect()
    }

    /// Rows of `inputs` start `pitch` apart.
    pub(crate) fn run<T: Copy + Into<f64>>(
        &mut self,
        inputs: &[T],
        pitch: usize,
        outputs: &mut [f64],
        answer: Answer,
    ) {
        let model = self.model;
        let (Net { shape, weights, .. }, tile) = match &mut self.runner {
            Runner::Net(net, tile) => (*net, tile),
            Runner::Code(simulator) => {
                return simulator.apply([&model.inputs, &model.outputs], inputs, pitch, outputs);
            }
        };
        let (stride, writes) = (tile.stride, model.writes(answer));
        let blocks = inputs.chunks(stride * pitch).zip(outputs.chunks_mut(stride * writes));
        let Some(mut gathered) = inputs.first().map(|&first| [first; Tile::MOST_ROWS]) else { return };
        dispatch!(self.simd, isa => for (inputs, outputs) in blocks {
            let mut lines = tile.inputs_mut(shape).chunks_exact_mut(stride);
            for (at, column) in model.inputs.iter().enumerate() {
                // Gathered first, so that the scaling is done in vectors.
                let values = &mut gathered[..inputs.len() / pitch];
                values.iter_mut().zip(inputs.chunks_exact(pitch)).for_each(|(value, row)| *value = row[at]);
                for (feature, line) in column.features().zip(&mut lines) {
                    line.iter_mut().zip(&*values).for_each(|(slot, &value)| *slot = feature.of(value.into()));
                }
            }
            tile.forward::<_, SHARED>(isa, shape, weights, (inputs.len() / pitch).next_multiple_of(WIDEST));
            if !model.classes().is_empty() {
                classify(tile.outputs(shape), stride, outputs, writes);
                continue;
            }
            for (at, (line, column)) in tile.outputs(shape).chunks_exact(stride).zip(&model.outputs).enumerate() {
                for (row, &value) in outputs.chunks_exact_mut(writes).zip(line) {
                    row[at] = column.offset + column.scale * f64::from(value);
                }
            }
        });
    }
}

/// `lines` has a line for each score. A row of `outputs` gets the class or, if it has room, the probabilities.
#[inline(always)]
fn classify(lines: &[f32], stride: usize, outputs: &mut [f64], writes: usize) {
    let count = lines.len() / stride;
    for (row, outputs) in outputs.chunks_exact_mut(writes).enumerate() {
        let score = |class: usize| match count {
            1 if class == 0 => 0.0,
            1 => lines[row],
            _ => lines[class * stride + row],
        };
        if let [class] = outputs {
            let best = (1..count.max(2)).fold(0, |best, at| if score(at) > score(best) { at } else { best });
            *class = if lines[row].is_nan() { f64::NAN } else { best as f64 };
            continue;
        }
        let softmax = Softmax::new(writes, score);
        for (class, probability) in outputs.iter_mut().enumerate() {
            *probability = softmax.probability(score(class)).into();
        }
    }
}

impl Model {
    /// The outputs for these inputs. Both hold row after row. A category or a class is its place among the labels.
    pub fn predict(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        let mut outputs = vec![0.0; inputs.len() / self.inputs.len() * self.outputs.len()];
        Predictor::for_rows(self, Simd::default(), inputs.len() / self.inputs.len())
            .predict(inputs, &mut outputs)?;
        Ok(outputs)
    }

    /// For each row of `inputs`, the probability of each of the model's [`classes`](Self::classes).
    pub fn probabilities(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        let mut outputs = vec![0.0; inputs.len() / self.inputs.len() * self.classes().len()];
        Predictor::for_rows(self, Simd::default(), inputs.len() / self.inputs.len())
            .probabilities(inputs, &mut outputs)?;
        Ok(outputs)
    }

    /// How many values it gives for a row.
    pub fn writes(&self, answer: Answer) -> usize {
        if answer == Answer::Value { self.outputs.len() } else { self.classes().len() }
    }
}
