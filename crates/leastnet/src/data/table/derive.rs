//! Columns that a formula computes from the others.

use super::{Kind, Reader, Table, TableColumn};
use crate::{Error, Formula, Result};

pub(super) struct Derived {
    formula: Formula,
    /// The column of each of its inputs.
    reads: Vec<usize>,
}

impl Table<'_> {
    /// Adds a last column, such as `adc = 1024*R/(R + 10000)`. The formula calls a column of numbers by its
    /// name, or `c1`, `c2`, … by its position. By default, the columns that it reads are then left out.
    pub fn derive(&mut self, text: &str) -> Result<()> {
        let (stored, mut names, mut reads) =
            (&self.columns()[..self.stored_columns()], Vec::new(), Vec::new());
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        for word in words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit())) {
            let is_name = stored.iter().any(|column| column.name.to_lowercase() == word.to_lowercase());
            let position = || word.strip_prefix('c')?.parse::<usize>().ok()?.checked_sub(1);
            let Some(at) = (if is_name { Some(self.find_name(word)?) } else { position() }) else { continue };
            let is_number =
                stored.get(at).is_some_and(|column| matches!(column.kind, Kind::Number | Kind::RowNumber));
            if is_number && !names.contains(&word) {
                names.push(word);
                reads.push(at);
            }
        }
        if names.is_empty() {
            return Err(self.error(format!(
                "`{text}` reads no column of numbers; call one by its name, or by its position as c1, c2, …"
            )));
        }
        let formula = Formula::of_columns(text, &names)?;
        self.layout.columns.push(TableColumn::numbers(&formula.output_names()[0]));
        self.readers.resize(self.readers.len().max(self.layout.columns.len()), Reader::Number);
        self.derived.push(Derived { formula, reads });
        Ok(())
    }

    fn stored_columns(&self) -> usize {
        self.columns().len() - self.derived.len()
    }

    fn derivation(&self, column: usize) -> Option<&Derived> {
        self.derived.get(column.checked_sub(self.stored_columns())?)
    }

    /// The columns that these are computed from.
    pub(super) fn sources(&self, columns: &[usize]) -> Vec<usize> {
        columns
            .iter()
            .filter_map(|&at| self.derivation(at))
            .flat_map(|derived| &derived.reads)
            .copied()
            .collect()
    }

    pub(super) fn is_source(&self, column: usize) -> bool {
        self.derived.iter().any(|derived| derived.reads.contains(&column))
    }

    pub(super) fn is_derived(&self, column: usize) -> bool {
        column >= self.stored_columns()
    }

    /// Reads these columns of the next row, with NaN for a missing value. Returns false at the end.
    pub fn next_row(&mut self, columns: &[usize], values: &mut [f64]) -> Result<bool> {
        if self.derived.is_empty() {
            return self.next_stored_row(columns, values);
        }
        let mut stored = self.sources(columns);
        let sources = stored.len();
        stored.extend(columns.iter().filter(|&&at| at < self.stored_columns()));
        let (mut cells, mut steps) = (vec![0.0; stored.len()], Vec::new());
        if !self.next_stored_row(&stored, &mut cells)? {
            return Ok(false);
        }
        let (mut points, mut plain) = (&cells[..sources], cells[sources..].iter());
        for (&column, value) in columns.iter().zip(values) {
            let Some(Derived { formula, reads }) = self.derivation(column) else {
                *value = plain.next().copied().unwrap_or(f64::NAN);
                continue;
            };
            let point = points.split_off(..reads.len()).unwrap_or_default();
            *value = f64::NAN;
            if !point.iter().any(|cell| cell.is_nan()) {
                formula.run_checked(point, &mut steps).map_err(|error| match error {
                    Error::Formula { problem, .. } => {
                        self.fault(format!("in `{}`, {problem}", formula.text()))
                    }
                    error => error,
                })?;
                *value = steps[formula.output_step(0)];
            }
        }
        Ok(true)
    }
}
