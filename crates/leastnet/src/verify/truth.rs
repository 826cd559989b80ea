//! What code is compared with: anything that gives a value at any point of the ranges.

use rayon::prelude::*;

use crate::{Error, Formula, Function, Model, Result, Samples};

const POINTS_PER_TASK: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) enum Truth<'a> {
    Formula(&'a Formula),
    Model(&'a Model),
    Function(&'a Function<'a>),
    Table(&'a Interpolant),
}

impl Truth<'_> {
    /// One target's value at each point. Points have `inputs` numbers each.
    pub fn values(&self, points: &[f64], inputs: usize, target: usize) -> Result<Vec<f64>> {
        let column = |samples: Samples| samples.rows().map(|row| row[inputs + target]).collect();
        let part = |points: &[f64]| match *self {
            Self::Formula(formula) => formula.samples_at(points).map(column),
            Self::Model(model) => {
                Ok(model.predict(points)?.into_iter().skip(target).step_by(model.outputs.len()).collect())
            }
            Self::Function(_) if points.is_empty() => Ok(Vec::new()),
            Self::Function(function) => match function.samples_at(points)? {
                samples if target < samples.target_names().len() => Ok(column(samples)),
                _ => Err(changed_outputs()),
            },
            Self::Table(table) => {
                Ok(points.chunks_exact(inputs).map(|point| table.at(point, target).0).collect())
            }
        };
        if matches!(self, Self::Function(_)) {
            return part(points);
        }
        // The first error in order, not in time, so that the message is always the same.
        let parts: Vec<Result<Vec<f64>>> = points.par_chunks(POINTS_PER_TASK * inputs).map(part).collect();
        Ok(parts.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}

pub(crate) fn changed_outputs() -> Error {
    Error::Data("the source's number of outputs changed between two calls".into())
}

/// Multilinear interpolation in a table that has a row for each combination of its inputs' values.
pub(crate) struct Interpolant {
    /// Each input's values, in rising order.
    pub axes: Vec<Vec<f64>>,
    strides: Vec<usize>,
    /// For each target.
    entries: Vec<Vec<f64>>,
}

impl Interpolant {
    /// `None` if the rows are not a complete grid.
    pub fn new(samples: &Samples) -> Option<Self> {
        let inputs = samples.input_names().len();
        let distinct = |input: usize| {
            let mut values: Vec<f64> = samples.rows().map(|row| row[input] + 0.0).collect();
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            values
        };
        let axes: Vec<_> = (0..inputs).map(distinct).collect();
        let size = axes
            .iter()
            .try_fold(1_usize, |size, axis| size.checked_mul(axis.len()).filter(|_| axis.len() > 1));
        size.filter(|&size| size == samples.len() && inputs <= 8)?;
        let strides: Vec<usize> =
            (0..inputs).map(|axis| axes[axis + 1..].iter().map(Vec::len).product()).collect();
        let mut entries = vec![vec![f64::NAN; samples.len()]; samples.target_names().len()];
        for row in samples.rows() {
            let place: usize = (0..inputs)
                .map(|axis| axes[axis].partition_point(|&value| value < row[axis]) * strides[axis])
                .sum();
            entries.iter_mut().zip(&row[inputs..]).for_each(|(entries, &value)| entries[place] = value);
        }
        entries[0].iter().all(|entry| !entry.is_nan()).then_some(Self { axes, strides, entries })
    }

    /// The interpolated value, and twice as much as a smooth curve through the rows would differ from it.
    pub fn at(&self, point: &[f64], target: usize) -> (f64, f64) {
        let entries = &self.entries[target];
        let locate = |(axis, &x): (&Vec<f64>, &f64)| {
            let cell = axis.partition_point(|&value| value <= x).clamp(1, axis.len() - 1) - 1;
            (cell, (x - axis[cell]) / (axis[cell + 1] - axis[cell]))
        };
        let cells: Vec<(usize, f64)> = self.axes.iter().zip(point).map(locate).collect();
        let (mut value, mut doubt) = (0.0, 0.0);
        for corner in 0..1_usize << cells.len() {
            let index = |axis: usize| cells[axis].0 + (corner >> axis & 1);
            let place: usize = (0..cells.len()).map(|axis| index(axis) * self.strides[axis]).sum();
            let weight: f64 = cells
                .iter()
                .enumerate()
                .map(|(axis, &(_, t))| if corner >> axis & 1 == 1 { t } else { 1.0 - t })
                .product();
            value += weight * entries[place];
            for (axis, (values, &(cell, t))) in
                self.axes.iter().zip(&cells).enumerate().filter(|(_, (values, _))| values.len() > 2)
            {
                let (middle, stride) = (index(axis).clamp(1, values.len() - 2), self.strides[axis]);
                let entry = |at: usize| entries[place + at * stride - index(axis) * stride];
                let slope = |at: usize| (entry(at + 1) - entry(at)) / (values[at + 1] - values[at]);
                let curvature =
                    2.0 * (slope(middle) - slope(middle - 1)) / (values[middle + 1] - values[middle - 1]);
                doubt += weight * t * (1.0 - t) * (values[cell + 1] - values[cell]).powi(2) * curvature.abs();
            }
        }
        (value, doubt)
    }
}
