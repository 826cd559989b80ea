//! Rows of inputs and targets, in the user's units.

use std::borrow::Cow;
use std::slice::ChunksExact;

use serde::{Deserialize, Serialize};

use super::meaning::{Labels, MOST_LABELS};
use crate::{Error, Meaning, Result};

/// Rows are numbered in 32 bits.
pub(crate) const MOST_ROWS: usize = u32::MAX as usize;

/// What a net is trained or scored on. Every value is finite, and within the range of f32.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    input_names: Vec<String>,
    target_names: Vec<String>,
    cells: Vec<f64>,
    /// Of the inputs and then the targets.
    pub(crate) meanings: Vec<Meaning>,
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
    /// The spellings of a gap that the user gave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

impl Origin {
    pub fn in_order(columns: usize, has_header: bool) -> Self {
        Self { has_header, columns, positions: (0..columns).collect(), missing: Vec::new() }
    }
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
        let meanings = vec![Meaning::Number; input_names.len() + target_names.len()];
        Self { input_names, target_names, cells, meanings, origin: None, skipped: 0, notes: Vec::new() }
    }

    /// Makes a column one of categories or classes. Its values must be places among the labels, from 0.
    ///
    /// Columns are counted from 0, inputs first.
    pub fn with_labels<S: ToString>(mut self, column: usize, labels: &[S]) -> Result<Self> {
        let is_place = |value: f64| value.fract() == 0.0 && (0.0..labels.len() as f64).contains(&value);
        if column >= self.width() || labels.len() > MOST_LABELS || !self.column(column).all(is_place) {
            return Err(Error::Data(format!(
                "column {column} must hold places among its labels, of which it may have {MOST_LABELS}"
            )));
        }
        self.meanings[column] = Meaning::Labels(labels.iter().map(S::to_string).collect());
        Ok(self)
    }

    /// Marks a column as dates, in seconds since 1970.
    pub fn with_dates(mut self, column: usize) -> Self {
        self.meanings.get_mut(column).into_iter().for_each(|meaning| *meaning = Meaning::Date(None));
        self
    }

    /// Marks the names as made up, so that a model of these samples finds its columns by position.
    pub fn unnamed(self) -> Self {
        Self { origin: Some(Origin::in_order(self.width(), false)), ..self }
    }

    /// The same columns with other rows.
    pub(crate) fn with_cells(&self, cells: Vec<f64>) -> Self {
        Self {
            meanings: self.meanings.clone(),
            ..Self::unchecked(self.input_names.clone(), self.target_names.clone(), cells)
        }
    }

    /// Puts labels in order, and drops those that only skipped rows had.
    pub(crate) fn sort_labels(&mut self) {
        let width = self.width();
        for (at, meaning) in self.meanings.iter_mut().enumerate() {
            let Meaning::Labels(texts) = meaning else { continue };
            let mut used = vec![None; texts.len()];
            self.cells[at..]
                .iter()
                .step_by(width)
                .for_each(|&place| used[place as usize] = Some(&texts[place as usize]));
            let sorted = Labels::of(&used.into_iter().flatten().cloned().collect::<Vec<_>>()).sorted();
            let places: Vec<f64> = texts.iter().map(|text| sorted.find(text).unwrap_or(0) as f64).collect();
            self.cells[at..].iter_mut().step_by(width).for_each(|place| *place = places[*place as usize]);
            *texts = sorted.texts;
        }
    }

    /// An input that always has the same text tells nothing, and would make a model refuse any other text.
    pub(crate) fn drop_lone_labels(&mut self) {
        for at in (0..self.input_names.len()).rev() {
            if self.meanings[at].labels().len() == 1 && self.input_names.len() > 1 {
                let mut columns = (0..self.width()).cycle();
                self.cells.retain(|_| columns.next() != Some(at));
                self.meanings.remove(at);
                self.origin.iter_mut().for_each(|origin| _ = origin.positions.remove(at));
                self.notes.push(format!(
                    "column `{}` is left out (always the same text)",
                    self.input_names.remove(at)
                ));
            }
        }
    }

    /// Skips the rows whose label is not among the first `count` of a column.
    pub(crate) fn skip_labels_beyond(&mut self, at: usize, count: usize) -> Result<()> {
        let Some(label) = self.meanings[at].labels().get(count) else { return Ok(()) };
        let kept: Vec<f64> = self.rows().filter(|row| row[at] < count as f64).flatten().copied().collect();
        let (skipped, name) = (self.len() - kept.len() / self.width(), &self.input_names[at]);
        let note = format!(
            "{skipped} rows are skipped for a `{name}` that the model was not trained on, such as `{label}`"
        );
        if kept.is_empty() {
            return Err(Error::Data(format!("all {note}")));
        }
        (self.cells, self.skipped) = (kept, self.skipped + skipped as u64);
        self.notes.push(note);
        Ok(())
    }

    /// With every target as a number. Of two labels, the first is 0 and the second 1, unless they are numbers.
    pub(crate) fn as_quantities(&self) -> Result<Cow<'_, Self>> {
        let (mut samples, first) = (Cow::Borrowed(self), self.input_names.len());
        for (at, name) in (first..).zip(&self.target_names) {
            let Meaning::Labels(labels) = &self.meanings[at] else { continue };
            let values = match labels
                .iter()
                .map(|label| label.parse().ok().filter(|&value| is_usable(value)))
                .collect()
            {
                Some(values) => values,
                None if labels.len() <= 2 => vec![0.0, 1.0],
                None => {
                    return Err(Error::Data(format!(
                        "`{name}` holds text, such as `{}`; only `train` and `sweep` learn classes, of one target at a time",
                        labels[0]
                    )));
                }
            };
            samples.to_mut().column_mut(at).for_each(|place| *place = values[*place as usize]);
            samples.to_mut().meanings[at] = Meaning::Number;
        }
        Ok(samples)
    }

    pub(crate) fn column_mut(&mut self, at: usize) -> impl Iterator<Item = &mut f64> {
        let width = self.width();
        self.cells[at..].iter_mut().step_by(width)
    }

    /// What the numbers of each input, and then of each target, stand for.
    pub fn meanings(&self) -> &[Meaning] {
        &self.meanings
    }

    pub(crate) fn column(&self, at: usize) -> impl Iterator<Item = f64> + Clone {
        self.cells[at..].iter().step_by(self.width()).copied()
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

    /// A word that tells these numbers from others. It starts with a letter, so that spreadsheets leave it alone.
    pub(crate) fn fingerprint(&self) -> String {
        let counts =
            self.meanings.iter().map(|meaning| meaning.labels().len()).chain([self.input_names.len()]);
        let words =
            counts.map(|count| count as u64).chain(self.cells.iter().map(|cell| (cell + 0.0).to_bits()));
        let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        format!("d{:012x}", mix(words.fold(1, mix), 0) >> 16)
    }

    pub(crate) fn cells(&self) -> &[f64] {
        &self.cells
    }

    pub(crate) fn row(&self, index: usize) -> &[f64] {
        &self.cells[index * self.width()..][..self.width()]
    }

    fn width(&self) -> usize {
        self.input_names.len() + self.target_names.len()
    }
}
