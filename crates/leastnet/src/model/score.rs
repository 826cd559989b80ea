//! How far a model is from its targets.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::json;

use super::predict::Answer;
use super::stream::likeliest;
use super::{Model, Predictor};
use crate::data::Labels;
use crate::{Error, Result, Samples, Simd};

/// A class that the model rules out, or lacks, counts as having this probability.
const LEAST_PROBABILITY: f64 = 1e-9;

/// Errors in the targets' own units. For classes, they are those of the right class's probability.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// The rows scored.
    pub rows: usize,
    /// The root of the mean squared error, over all rows and targets.
    pub rmse: f64,
    /// The largest absolute error.
    pub max_error: f64,
    /// The root of the mean squared error of each target.
    pub rmse_by_target: Vec<f64>,
    /// The largest absolute error of each target.
    pub max_error_by_target: Vec<f64>,
    /// How a classifier did.
    pub classes: Option<Confusion>,
}

/// How a classifier did.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    /// The share of the rows that got the right class.
    pub accuracy: f64,
    /// The mean of −ln(the right class's probability).
    pub cross_entropy: f64,
    /// The model's classes.
    pub labels: Vec<String>,
    /// For each true class, the rows that got each class. One more list follows if the data has classes that the model lacks.
    pub counts: Vec<Vec<u64>>,
}

impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { rows, rmse, max_error, rmse_by_target, max_error_by_target, classes } = self;
        match classes {
            Some(Confusion { accuracy, cross_entropy, labels, counts }) => {
                json!({"rows": rows, "accuracy": accuracy, "cross_entropy": cross_entropy, "classes": labels, "confusion": counts})
            }
            None => json!({
                "rows": rows, "rmse": rmse, "max_error": max_error,
                "rmse_by_target": rmse_by_target, "max_error_by_target": max_error_by_target,
            }),
        }
        .serialize(serializer)
    }
}

impl Model {
    /// Scores it on samples whose columns are in the model's order. Labels are matched by their text.
    pub fn score(&self, samples: &Samples, simd: Simd) -> Result<Score> {
        let mut tally = Tally::new(self);
        tally.add(self, self.aligned(samples)?.chunks_exact(self.inputs.len() + self.outputs.len()), simd);
        Ok(tally.score())
    }

    /// The samples' cells, with each label as its place among the model's. A class that it lacks comes after those.
    pub(crate) fn aligned<'a>(&self, samples: &'a Samples) -> Result<Cow<'a, [f64]>> {
        let [ours, theirs] = [
            (self.inputs.len(), self.outputs.len()),
            (samples.input_names().len(), samples.target_names().len()),
        ];
        if ours != theirs {
            return Err(Error::Data(format!(
                "the model has {} inputs and {} outputs, but the data has {} and {}",
                ours.0, ours.1, theirs.0, theirs.1
            )));
        }
        let columns = || self.inputs.iter().chain(&self.outputs).enumerate();
        if columns().all(|(at, column)| samples.meanings[at].labels().starts_with(column.meaning.labels())) {
            return Ok(Cow::Borrowed(samples.cells()));
        }
        let mut cells = samples.cells().to_vec();
        for (at, column) in columns().filter(|(_, column)| !column.meaning.labels().is_empty()) {
            let (known, given) = (Labels::of(column.meaning.labels()), samples.meanings[at].labels());
            for cell in cells[at..].iter_mut().step_by(ours.0 + ours.1) {
                let text = given.get(*cell as usize).cloned().unwrap_or_else(|| cell.to_string());
                *cell = match known.find(&text) {
                    None if at < ours.0 => {
                        return Err(Error::Data(format!(
                            "the model has no category `{text}` of `{}`",
                            column.name
                        )));
                    }
                    place => place.unwrap_or(known.texts.len()) as f64,
                };
            }
        }
        Ok(Cow::Owned(cells))
    }
}

/// Sums errors over rows, which may come from several models of the same columns.
pub(crate) struct Tally {
    rows: usize,
    squares: Vec<f64>,
    worst: Vec<f64>,
    labels: Vec<String>,
    surprise: f64,
    counts: Vec<Vec<u64>>,
}

impl Tally {
    pub fn new(model: &Model) -> Self {
        let (zeros, labels) = (vec![0.0; model.outputs.len()], model.classes().to_vec());
        let counts = vec![vec![0; labels.len()]; labels.len() + 1];
        Self { rows: 0, squares: zeros.clone(), worst: zeros, labels, surprise: 0.0, counts }
    }

    pub fn add<'a>(&mut self, model: &Model, mut rows: impl Iterator<Item = &'a [f64]>, simd: Simd) {
        const ROWS_PER_BLOCK: usize = 512;
        let answer = if self.labels.is_empty() { Answer::Value } else { Answer::Probabilities };
        let (reads, writes, mut predictor) =
            (model.inputs.len(), model.writes(answer), Predictor::new(model, simd));
        let (width, mut block, mut outputs) = (reads + model.outputs.len(), Vec::new(), Vec::new());
        loop {
            block.clear();
            rows.by_ref().take(ROWS_PER_BLOCK).for_each(|row| block.extend_from_slice(row));
            outputs.resize(block.len() / width * writes, 0.0);
            if block.is_empty() {
                return;
            }
            predictor.run(&block, width, &mut outputs, answer);
            for (row, outputs) in block.chunks_exact(width).zip(outputs.chunks_exact(writes)) {
                self.rows += 1;
                if answer == Answer::Value {
                    (0..writes).for_each(|at| self.add_error(at, outputs[at] - row[reads + at]));
                    continue;
                }
                let class = (row[reads] as usize).min(writes);
                let chance = outputs.get(class).copied().unwrap_or(0.0);
                self.add_error(0, 1.0 - chance);
                self.surprise -= libm::log(chance.max(LEAST_PROBABILITY));
                self.counts[class][likeliest(outputs)] += 1;
            }
        }
    }

    fn add_error(&mut self, target: usize, error: f64) {
        self.squares[target] += error * error;
        self.worst[target] = if error.is_nan() { f64::INFINITY } else { error.abs().max(self.worst[target]) };
    }

    pub fn score(self) -> Score {
        let Self { rows, squares, worst, labels, surprise, mut counts } = self;
        counts.pop_if(|others| others.iter().all(|&count| count == 0));
        let right: u64 = (0..labels.len()).map(|class| counts[class][class]).sum();
        let (accuracy, cross_entropy) = (right as f64 / rows as f64, surprise / rows as f64);
        Score {
            rows,
            rmse: (squares.iter().sum::<f64>() / (rows * squares.len()) as f64).sqrt(),
            max_error: worst.iter().copied().fold(0.0, f64::max),
            rmse_by_target: squares.iter().map(|square| (square / rows as f64).sqrt()).collect(),
            max_error_by_target: worst,
            classes: (!labels.is_empty()).then_some(Confusion { accuracy, cross_entropy, labels, counts }),
        }
    }
}
