//! The rows that a report plots.

use crate::random::{Purpose, Random};
use crate::verify::spread;
use crate::{Model, Result, Samples};

/// Inputs, with targets if they are known. A label is its place among the model's.
pub(super) struct Rows {
    pub inputs: usize,
    pub points: Vec<f64>,
    /// A list for each target, or none.
    pub targets: Vec<Vec<f64>>,
}

impl Rows {
    /// A random extract of up to `most`, in random order.
    pub fn of(model: &Model, samples: &Samples, most: usize) -> Result<Self> {
        let (mut random, inputs) = (Random::shared(Purpose::Extract), model.inputs.len());
        let mut places: Vec<usize> = match samples.len() {
            all if all <= most => (0..all).collect(),
            all => (0..most).map(|part| part * all / most + random.below(all / most)).collect(),
        };
        random.shuffle(&mut places);
        let extract = samples.with_cells(places.iter().flat_map(|&row| samples.row(row)).copied().collect());
        let extract = if model.classes().is_empty() {
            extract.as_quantities()?
        } else {
            std::borrow::Cow::Borrowed(&extract)
        };
        let cells = model.aligned(&extract)?;
        let rows = || cells.chunks_exact(inputs + model.outputs.len());
        Ok(Self {
            inputs,
            points: rows().flat_map(|row| &row[..inputs]).copied().collect(),
            targets: (0..model.outputs.len())
                .map(|target| rows().map(|row| row[inputs + target]).collect())
                .collect(),
        })
    }

    /// Random points of the model's ranges.
    pub fn made_up(model: &Model, count: usize) -> Self {
        Self {
            inputs: model.inputs.len(),
            points: spread(&model.inputs, count, false, &mut Random::shared(Purpose::Search)),
            targets: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.points.len() / self.inputs
    }

    /// The inputs of the first rows.
    pub fn head(&self, most: usize) -> &[f64] {
        &self.points[..self.len().min(most) * self.inputs]
    }

    pub fn input(&self, at: usize) -> impl Iterator<Item = f64> {
        self.points[at..].iter().step_by(self.inputs).copied()
    }
}

impl Model {
    /// One output at each point.
    pub(super) fn output_at(&self, points: &[f64], target: usize) -> Result<Vec<f64>> {
        Ok(self.predict(points)?.into_iter().skip(target).step_by(self.outputs.len()).collect())
    }
}
