//! numpy's arrays as samples.

use leastnet::{Error, Result, Samples};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Borrowed from numpy, and not copied.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

/// Row after row.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

impl Matrix<'_> {
    fn cells(&self) -> PyResult<Cells<'_>> {
        match self {
            Self::Single(array) if array.is_c_contiguous() => Ok(Cells::Single(array.as_slice()?)),
            Self::Double(array) if array.is_c_contiguous() => Ok(Cells::Double(array.as_slice()?)),
            _ => Err(PyValueError::new_err("the array must be C-contiguous")),
        }
    }
}

impl Cells<'_> {
    fn len(self) -> usize {
        match self {
            Self::Single(cells) => cells.len(),
            Self::Double(cells) => cells.len(),
        }
    }

    fn copy_row(self, row: usize, width: usize, to: &mut Vec<f64>) {
        match self {
            Self::Single(cells) => {
                to.extend(cells[row * width..][..width].iter().map(|&cell| f64::from(cell)))
            }
            Self::Double(cells) => to.extend(&cells[row * width..][..width]),
        }
    }
}

/// The inputs or the targets: `leastnet._data.Columns`.
#[derive(FromPyObject)]
pub struct Columns<'py> {
    values: Matrix<'py>,
    names: Vec<String>,
    has_names: bool,
    /// For each column, or none.
    labels: Vec<Vec<String>>,
    dates: Vec<usize>,
}

#[derive(FromPyObject)]
pub struct Data<'py>(Columns<'py>, Columns<'py>);

impl Data<'_> {
    /// Returns the conversion, which needs no GIL.
    pub fn reader(&self) -> PyResult<impl FnOnce() -> Result<Samples> + Send> {
        let Self(Columns { values: x, names: inputs, has_names, labels, dates }, targets) = self;
        let (x, y, classes, targets) = (x.cells()?, targets.values.cells()?, &targets.labels, &targets.names);
        Ok(move || {
            let (rows, answers) = (x.len() / inputs.len().max(1), y.len() / targets.len().max(1));
            if rows != answers {
                return Err(Error::Data(format!("X has {rows} rows, but y has {answers}")));
            }
            let mut cells = Vec::with_capacity(x.len() + y.len());
            for row in 0..rows {
                x.copy_row(row, inputs.len(), &mut cells);
                y.copy_row(row, targets.len(), &mut cells);
            }
            let samples = dates
                .iter()
                .fold(Samples::new(inputs, targets, cells)?, |samples, &at| samples.with_dates(at));
            let samples = if *has_names { samples } else { samples.unnamed() };
            let labelled = labels.iter().enumerate().chain((inputs.len()..).zip(classes));
            labelled
                .filter(|(_, labels)| !labels.is_empty())
                .try_fold(samples, |samples, (at, labels)| samples.with_labels(at, labels))
        })
    }
}
