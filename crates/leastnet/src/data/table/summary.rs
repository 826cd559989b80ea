//! What a whole table holds, for a look before any column is chosen.

use super::{Kind, Selection, Table, marker};
use crate::data::Labels;
use crate::{Meaning, Result};

/// Gap markers are looked for among this many cells.
const MOST_CELLS_KEPT: usize = 4 << 20;

/// The result of [`Table::summarize`].
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The rows of data.
    pub rows: u64,
    /// One for each column.
    pub columns: Vec<ColumnSummary>,
    /// What was left out, and what would stop a run.
    pub notes: Vec<String>,
}

/// What a whole column holds. Only numbers and categories are read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnSummary {
    /// What it is used as by default: "input", "target" or "left out".
    pub role: &'static str,
    /// The rows in which it has no value.
    pub missing: u64,
    /// Its least and greatest number.
    pub range: Option<[f64; 2]>,
    /// Its categories.
    pub labels: Vec<String>,
}

impl Table<'_> {
    /// Reads the rest of the table.
    pub fn summarize(&mut self) -> Result<Summary> {
        let is_read = |at: &usize| {
            let column = &self.columns()[*at];
            column.reading.is_none() && column.kind != Kind::Text
        };
        let read: Vec<usize> = (0..self.columns().len()).filter(is_read).collect();
        read.iter().try_for_each(|&at| self.read_as(at, &self.meaning(at)))?;
        let choice = self.choose(&Selection::default())?;
        let role = |at| match () {
            () if choice.targets.contains(&at) => "target",
            () if choice.inputs.contains(&at) => "input",
            () => "left out",
        };
        let mut columns: Vec<_> = (0..self.columns().len())
            .map(|at| ColumnSummary { role: role(at), ..Default::default() })
            .collect();
        let (mut rows, mut row, mut kept) = (0, vec![0.0; read.len()], vec![Vec::new(); read.len()]);
        while self.next_row(&read, &mut row)? {
            rows += 1;
            for ((&at, &value), kept) in read.iter().zip(&row).zip(&mut kept) {
                let ColumnSummary { missing, range, .. } = &mut columns[at];
                if value.is_nan() {
                    *missing += 1;
                    continue;
                }
                *range = Some(range.map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]));
                kept.extend((kept.len() * read.len() < MOST_CELLS_KEPT).then_some(value));
            }
        }
        let mut notes = Vec::new();
        for (&at, kept) in read.iter().zip(&kept) {
            if let Meaning::Labels(labels) = self.meaning_read(at) {
                (columns[at].range, columns[at].labels) = (None, Labels::of(&labels).sorted().texts);
            } else if !self.is_derived(at) {
                let markers =
                    marker::find(kept, 1).filter(|marker| !self.options.keep.contains(&marker.value));
                notes.extend(markers.map(|marker| marker.describe(&self.columns()[at].name)));
            }
        }
        notes.extend(self.footer_note());
        Ok(Summary { rows, columns, notes })
    }
}
