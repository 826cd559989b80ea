//! Samples as the engine sees them: scaled, in f32, shuffled once and split.

use super::settings::Extent;
use crate::model::Body;
use crate::net::Scaling;
use crate::random::{Purpose, Random};
use crate::simd::WIDEST;
use crate::{Activation, Column, Error, Model, Net, Recipe, Result, Samples, Shape, Training};

/// With fewer rows, noise cannot be told from signal.
const ROWS_FOR_NOISE: usize = 10;

#[derive(Clone)]
pub(crate) struct Problem {
    pub inputs: Vec<Column>,
    pub outputs: Vec<Column>,
    /// The values that a net reads and writes.
    pub widths: [usize; 2],
    /// Whether the outputs are the scores of classes, and the loss is their cross-entropy.
    pub classes: bool,
    /// Row after row, inputs then targets. The holdout comes last.
    cells: Vec<f32>,
    /// For each row here, its place in the samples.
    origins: Vec<u32>,
    held_out: usize,
    exact: bool,
}

impl Problem {
    /// The order and the split depend on the number of rows alone, so all runs share them.
    pub fn new(
        samples: &Samples,
        held_out: usize,
        plain: bool,
        output_activation: Activation,
    ) -> Result<Self> {
        let (rows, input_count) = (samples.len(), samples.input_names().len());
        let mut origins: Vec<u32> = (0..rows as u32).collect();
        Random::shared(Purpose::Split).shuffle(&mut origins);
        if plain {
            origins[..rows - held_out].sort_unstable();
        }
        let names = samples.input_names().iter().chain(samples.target_names());
        let classes = !samples.meanings[input_count].labels().is_empty();
        let fit = |(at, name): (usize, &String)| {
            let scaling = match output_activation.working_range() {
                _ if plain || (classes && at == input_count) => Scaling::None,
                Some(range) if at >= input_count => Scaling::Onto(range),
                _ => Scaling::Standard,
            };
            Column::fitted(name, &samples.meanings[at], samples.column(at), scaling)
        };
        let mut inputs: Vec<Column> = names.enumerate().map(fit).collect();
        let maps = Column::all_features(&inputs);
        let mut cells = Vec::new();
        cells.try_reserve_exact(rows * maps.len() + WIDEST).map_err(|_| {
            Error::Data(format!("{rows} rows of {} values do not fit in memory; use --sample", maps.len()))
        })?;
        for &origin in &origins {
            let row = samples.row(origin as usize);
            cells.extend(maps.iter().map(|&(at, feature)| feature.of(row[at])));
        }
        cells.extend([0.0; WIDEST]);
        let outputs = inputs.split_off(input_count);
        Ok(Self {
            widths: [Column::width(&inputs), Column::width(&outputs)],
            classes,
            inputs,
            outputs,
            cells,
            origins,
            held_out,
            exact: rows < ROWS_FOR_NOISE || samples.is_truth_table(),
        })
    }

    /// Only these rows, with none held out.
    pub fn subset(&self, rows: Walk) -> Self {
        let cells = rows.flat_map(|row| self.row(row)).copied().chain([0.0; WIDEST]).collect();
        let (inputs, outputs, origins) =
            (self.inputs.clone(), self.outputs.clone(), rows.map(|row| self.origins[row]).collect());
        Self { inputs, outputs, cells, origins, held_out: 0, ..*self }
    }

    /// The same, but holding out the rows before those that it holds out.
    pub fn with_next_holdout(&self) -> Self {
        let (mut next, width) = (self.clone(), self.widths[0] + self.widths[1]);
        next.cells[..self.origins.len() * width].rotate_right(self.held_out * width);
        next.origins.rotate_right(self.held_out);
        next
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        let width = self.widths[0] + self.widths[1];
        &self.cells[index * width..][..width]
    }

    /// At least a vector of cells, from this one on.
    #[inline(always)]
    pub fn cells_from(&self, cell: usize) -> &[f32] {
        &self.cells[cell..]
    }

    /// Trains on the training rows, and stops early by the holdout.
    pub fn split(&self) -> Task<'_> {
        let (rows, training) = (self.origins.len(), self.origins.len() - self.held_out);
        let holdout = Walk { next: training, step: 1, modulus: rows, left: self.held_out };
        Task { problem: self, training: Walk::first(training), holdout }
    }

    /// As [`split`](Self::split), but trains on at most `rows` rows.
    pub fn extract(&self, rows: usize) -> Task<'_> {
        let task = self.split();
        Task { training: Walk::first(rows.min(task.training.len())), ..task }
    }

    /// Trains on every row.
    pub fn whole(&self) -> Task<'_> {
        Task { problem: self, training: Walk::first(self.origins.len()), holdout: Walk::first(0) }
    }

    /// Where these rows are in the samples.
    pub fn origins(&self, rows: Walk) -> impl Iterator<Item = usize> {
        rows.map(|row| self.origins[row] as usize)
    }

    pub fn training(&self, recipe: Recipe, seed: u64, restarts: u64) -> Training {
        Training { seed, rows: self.origins.len(), held_out: self.held_out, restarts, merged: None, recipe }
    }

    pub fn model(&self, samples: &Samples, shape: Shape, weights: Vec<f32>, training: Training) -> Model {
        let (inputs, outputs) = (self.inputs.clone(), self.outputs.clone());
        Model {
            inputs,
            outputs,
            origin: samples.origin.clone(),
            body: Body::Net(Net { shape, weights, training: Some(training) }),
        }
    }

    /// The loss, from each output's sum of squared errors in the net's units.
    /// For classes, the first sum is of twice the cross-entropy, and the others are 0.
    #[inline]
    pub fn loss(&self, squares: impl Iterator<Item = f64>, rows: usize) -> Loss {
        let (mut scaled, mut user) = (0.0, 0.0);
        for (square, output) in squares.zip(&self.outputs) {
            scaled += square;
            user += square * output.scale * output.scale;
        }
        let terms = if self.classes { 2 } else { self.outputs.len() };
        Loss { scaled: scaled / rows as f64, user: user / (rows * terms) as f64 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loss {
    /// What the optimisers lower: the mean over rows of the summed squared errors, in the net's units.
    pub scaled: f64,
    /// What users see: the mean squared error in their units, or the cross-entropy.
    pub user: f64,
}

/// The rows of a problem that a run trains on, and those that it is checked on.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub problem: &'a Problem,
    pub training: Walk,
    pub holdout: Walk,
}

impl Task<'_> {
    pub fn extent(&self) -> Extent {
        let Problem { widths: [inputs, outputs], exact, classes, .. } = *self.problem;
        Extent { rows: self.training.len(), inputs, outputs, exact, classes }
    }
}

/// Row numbers `next`, `next + step`, … modulo `modulus`.
///
/// With a step coprime to the modulus, that is a permutation which takes no memory. The rows were
/// shuffled once, so each step gives different random batches.
#[derive(Clone, Copy)]
pub(crate) struct Walk {
    next: usize,
    step: usize,
    modulus: usize,
    left: usize,
}

impl Walk {
    pub fn first(rows: usize) -> Self {
        Self { next: 0, step: 1, modulus: rows.max(1), left: rows }
    }

    /// Each of the first `rows` rows once, from `start`, in steps of about `step`.
    pub fn scattered(rows: usize, start: usize, mut step: usize) -> Self {
        fn gcd(a: usize, b: usize) -> usize {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        while gcd(step, rows) != 1 {
            step += 1;
        }
        Self { next: start % rows, step: step % rows, modulus: rows, left: rows }
    }

    /// Up to `most` rows, spread evenly over these, which must be consecutive.
    pub fn thinned(self, most: usize) -> Self {
        let step = self.left.div_ceil(most).max(1);
        Self { step, left: self.left.div_ceil(step), ..self }
    }

    /// The next row, the step, the modulus and the rows left.
    #[cfg(feature = "gpu")]
    pub fn parts(self) -> [usize; 4] {
        [self.next, self.step, self.modulus, self.left]
    }

    /// Splits off the next `most` rows, or as many as are left.
    #[inline]
    pub fn cut(&mut self, most: usize) -> Self {
        let head = Self { left: most.min(self.left), ..*self };
        self.left -= head.left;
        if self.left > 0 {
            self.next = (self.next + head.left * self.step) % self.modulus;
        }
        head
    }

    #[inline]
    pub fn chunks(mut self, rows: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || (self.left > 0).then(|| self.cut(rows)))
    }
}

impl Iterator for Walk {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.left = self.left.checked_sub(1)?;
        let row = self.next;
        self.next += self.step;
        self.next -= if self.next >= self.modulus { self.modulus } else { 0 };
        Some(row)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Walk {}
