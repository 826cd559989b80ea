//! How far a model is from its targets.

use serde::Serialize;

use super::{Model, Predictor};
use crate::{Error, Result, Samples, Simd};

/// Errors in the targets' own units.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
}

impl Model {
    /// Scores it on samples whose columns are in the model's order.
    pub fn score(&self, samples: &Samples, simd: Simd) -> Result<Score> {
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
        Ok(self.score_rows(samples.rows(), simd))
    }

    pub(crate) fn score_rows<'a>(&self, mut rows: impl Iterator<Item = &'a [f64]>, simd: Simd) -> Score {
        const ROWS_PER_BLOCK: usize = 512;
        let (reads, writes, mut predictor) =
            (self.inputs.len(), self.outputs.len(), Predictor::new(self, simd));
        let (mut block, mut outputs, mut count) = (Vec::new(), Vec::new(), 0);
        let (mut squares, mut worst) = (vec![0.0; writes], vec![0.0_f64; writes]);
        loop {
            block.clear();
            rows.by_ref().take(ROWS_PER_BLOCK).for_each(|row| block.extend_from_slice(row));
            outputs.resize(block.len() / (reads + writes) * writes, 0.0);
            if block.is_empty() {
                break;
            }
            predictor.run(&block, reads + writes, &mut outputs);
            for (row, outputs) in block.chunks_exact(reads + writes).zip(outputs.chunks_exact(writes)) {
                count += 1;
                for at in 0..writes {
                    let error = (outputs[at] - row[reads + at]).abs();
                    squares[at] += error * error;
                    worst[at] = if error.is_nan() { f64::INFINITY } else { error.max(worst[at]) };
                }
            }
        }
        Score {
            rows: count,
            rmse: (squares.iter().sum::<f64>() / (count * writes) as f64).sqrt(),
            max_error: worst.iter().copied().fold(0.0, f64::max),
            rmse_by_target: squares.iter().map(|square| (square / count as f64).sqrt()).collect(),
            max_error_by_target: worst,
        }
    }
}
