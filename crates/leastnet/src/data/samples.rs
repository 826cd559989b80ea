//! Rows of inputs and targets, in the user's units.

use std::slice::ChunksExact;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Rows are numbered in 32 bits.
pub(crate) const MOST_ROWS: usize = u32::MAX as usize;

/// What a net is trained or scored on. Every value is finite, and within the range of f32.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    input_names: Vec<String>,
    target_names: Vec<String>,
    cells: Vec<f64>,
    pub(crate) origin: Option<Origin>,
    pub(crate) skipped: u64,
    pub(crate) notes: Vec<String>,
}

/// Where the columns were in their table, so that a file without names can be matched by position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Origin {
    pub has_header: bool,
    pub columns: usize,
    /// Of the inputs and then the targets, from 0.
    pub positions: Vec<usize>,
}

pub(crate) fn is_usable(value: f64) -> bool {
    value.abs() <= f64::from(f32::MAX)
}

impl Samples {
    /// `cells` holds row after row, each with its inputs and then its targets.
    pub fn new<S: ToString>(input_names: &[S], target_names: &[S], cells: Vec<f64>) -> Result<Self> {
        let [inputs, targets] =
            [input_names, target_names].map(|names| names.iter().map(S::to_string).collect::<Vec<_>>());
        let width = inputs.len() + targets.len();
        if inputs.is_empty() || targets.is_empty() {
            return Err(Error::Data("samples need an input and a target".into()));
        }
        if cells.is_empty() || !cells.len().is_multiple_of(width) || cells.len() / width > MOST_ROWS {
            return Err(Error::Data(format!(
                "{} numbers do not make 1 to {MOST_ROWS} rows of {width}",
                cells.len()
            )));
        }
        if let Some(at) = cells.iter().position(|&value| !is_usable(value)) {
            let name = inputs.iter().chain(&targets).nth(at % width).map_or("", String::as_str);
            let (row, value) = (at / width + 1, cells[at]);
            return Err(Error::Data(format!(
                "`{name}` is {value:e} in row {row}; values must be finite and within ±3.4e38"
            )));
        }
        Ok(Self::unchecked(inputs, targets, cells))
    }

    pub(crate) fn unchecked(input_names: Vec<String>, target_names: Vec<String>, cells: Vec<f64>) -> Self {
        Self { input_names, target_names, cells, origin: None, skipped: 0, notes: Vec::new() }
    }

    /// The number of rows, which is at least 1.
    #[expect(clippy::len_without_is_empty, reason = "samples are never empty")]
    pub fn len(&self) -> usize {
        self.cells.len() / self.width()
    }

    /// The inputs' names, in order.
    pub fn input_names(&self) -> &[String] {
        &self.input_names
    }

    /// The targets' names, in order.
    pub fn target_names(&self) -> &[String] {
        &self.target_names
    }

    /// Each row's inputs, followed by its targets.
    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.cells.chunks_exact(self.width())
    }

    /// How many rows of the source were left out for a missing value.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// What else was left out of the source, and why.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether every input takes two values, and the rows are each combination of them once.
    pub(crate) fn is_truth_table(&self) -> bool {
        let (inputs, first) = (self.input_names.len(), self.row(0));
        if inputs >= 32 || self.len() != 1 << inputs {
            return false;
        }
        let (mut other, mut seen) = (vec![None; inputs], vec![false; self.len()]);
        self.rows().all(|row| {
            let mut differing = (0..inputs).filter(|&at| row[at] != first[at]);
            let code = differing.try_fold(0, |code, at| {
                (*other[at].get_or_insert(row[at]) == row[at]).then_some(code | 1 << at)
            });
            code.is_some_and(|code: usize| !std::mem::replace(&mut seen[code], true))
        })
    }

    pub(crate) fn row(&self, index: usize) -> &[f64] {
        &self.cells[index * self.width()..][..self.width()]
    }

    fn width(&self) -> usize {
        self.input_names.len() + self.target_names.len()
    }
}
