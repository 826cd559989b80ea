//! Chooses columns and rows of a table.

use super::{Kind, Table};
use crate::data::samples::{MOST_ROWS, Origin};
use crate::error::suggest;
use crate::random::{Purpose, Random};
use crate::{Error, Result, Samples};

/// Which part of a table to use. A column is given by its name, or by its position from 1.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The default is every other column of numbers.
    pub inputs: Vec<String>,
    /// The default is the last column that is not an input.
    pub targets: Vec<String>,
    /// Keeps a random extract of this many rows. It is the same extract on every call.
    pub sample: Option<usize>,
}

impl Table<'_> {
    /// The column with this name, or else at this position from 1.
    fn find(&self, wanted: &str) -> Result<usize> {
        let count = self.columns().len();
        self.find_name(wanted).or_else(|error| match wanted.trim().parse::<usize>() {
            Ok(position) if (1..=count).contains(&position) => Ok(position - 1),
            Ok(_) => Err(self.error(format!("there is no column {wanted}; positions run from 1 to {count}"))),
            Err(_) => Err(error),
        })
    }

    /// Case counts only where it tells two columns apart.
    pub(crate) fn find_name(&self, wanted: &str) -> Result<usize> {
        let (wanted, columns) = (wanted.trim(), self.columns());
        for ignore_case in [false, true] {
            let is_wanted =
                |name: &str| name == wanted || (ignore_case && name.to_lowercase() == wanted.to_lowercase());
            match (0..columns.len()).filter(|&at| is_wanted(&columns[at].name)).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(only),
                [a, b, ..] => {
                    return Err(self.error(format!(
                        "columns {} and {} are both called `{wanted}`; rename one",
                        a + 1,
                        b + 1
                    )));
                }
            }
        }
        let hint = suggest(wanted, columns.iter().map(|column| column.name.as_str()));
        Err(self.error(format!("there is no column `{wanted}`; {hint}")))
    }

    /// Reads the rest of the table. Rows with a missing value in a chosen column are skipped and counted.
    pub fn samples(self, selection: &Selection) -> Result<Samples> {
        let (mut inputs, mut targets) =
            (self.find_all(&selection.inputs)?, self.find_all(&selection.targets)?);
        let columns = self.columns();
        if targets.is_empty() {
            targets.extend(
                (0..columns.len()).rfind(|at| columns[*at].kind != Kind::Empty && !inputs.contains(at)),
            );
        }
        let mut notes = Vec::new();
        if inputs.is_empty() {
            for (at, column) in columns.iter().enumerate().filter(|(at, _)| !targets.contains(at)) {
                match column.kind {
                    Kind::Number => inputs.push(at),
                    kind => notes.push(format!("column `{}` is left out ({kind})", column.name)),
                }
            }
        }
        if let Some(&at) = targets.iter().chain(&inputs).find(|&&at| columns[at].kind == Kind::Text) {
            return Err(self.error(format!(
                "column `{}` holds text; choose columns of numbers with --target and --inputs",
                columns[at].name
            )));
        }
        if inputs.is_empty() || targets.is_empty() {
            return Err(self.error(format!(
                "it needs two columns of numbers, an input and a target, but was read as {self}"
            )));
        }
        let chosen = [&inputs[..], &targets[..]].concat();
        for (count, &at) in chosen.iter().enumerate() {
            if chosen[..count].contains(&at) {
                return Err(self.error(format!("column `{}` is chosen twice", columns[at].name)));
            }
            // A model finds its columns by name, so each name must be that of one column.
            self.find_name(&columns[at].name)?;
        }
        let mut samples = self.read_samples(&chosen, inputs.len(), selection.sample)?;
        samples.notes.splice(0..0, notes);
        Ok(samples)
    }

    /// A name may hold commas, so a list that was split at them is joined again where that finds a column.
    pub(crate) fn find_all(&self, mut parts: &[String]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        while !parts.is_empty() {
            let joined = |count: usize| self.find(&parts[..count].join(",")).ok().map(|at| (count, at));
            let (count, at) = (2..=parts.len().min(4))
                .rev()
                .find_map(joined)
                .map_or_else(|| self.find(&parts[0]).map(|at| (1, at)), Ok)?;
            found.push(at);
            parts = &parts[count..];
        }
        Ok(found)
    }

    /// The first `inputs` of the columns are the inputs.
    pub(crate) fn read_samples(
        mut self,
        columns: &[usize],
        inputs: usize,
        extract: Option<usize>,
    ) -> Result<Samples> {
        if extract == Some(0) {
            return Err(Error::setting("sample", "must be at least 1"));
        }
        let (mut row, mut cells, mut random) =
            (vec![0.0; columns.len()], Vec::new(), Random::shared(Purpose::Extract));
        let (mut seen, mut skipped, mut gaps) = (0, 0, vec![0_u64; columns.len()]);
        while self.next_row(columns, &mut row)? {
            if row.iter().any(|value| value.is_nan()) {
                gaps.iter_mut().zip(&row).for_each(|(gaps, value)| *gaps += u64::from(value.is_nan()));
                skipped += 1;
                continue;
            }
            seen += 1;
            // Reservoir sampling: each row ends up in the extract with the same chance.
            match extract.filter(|&size| seen > size).map(|size| (random.below(seen), size)) {
                None if seen > MOST_ROWS => {
                    return Err(self.error(format!("it has more than {MOST_ROWS} rows; use --sample")));
                }
                None => cells.extend_from_slice(&row),
                Some((place, size)) if place < size => {
                    cells[place * row.len()..][..row.len()].copy_from_slice(&row)
                }
                Some(_) => {}
            }
        }
        let mut names: Vec<String> = columns.iter().map(|&at| self.columns()[at].name.clone()).collect();
        let worst = gaps.iter().zip(&names).max_by_key(|(gaps, _)| **gaps).map_or("", |(_, name)| name);
        if seen == 0 {
            return Err(self.error(format!(
                "every row has a missing value, most often in `{worst}`; choose other columns with --inputs"
            )));
        }
        let notes = [
            (skipped > 0).then(|| {
                format!(
                    "{skipped} of {} rows are skipped for a missing value, most often in `{worst}`",
                    skipped + seen as u64
                )
            }),
            extract
                .filter(|&size| seen > size)
                .map(|size| format!("this is a random extract of {size} of the {seen} rows")),
            self.footer
                .as_ref()
                .map(|(line, _)| format!("the text from line {line} on is left out as a footer")),
        ];
        let targets = names.split_off(inputs);
        let mut samples = Samples::unchecked(names, targets, cells);
        samples.origin = Some(Origin {
            has_header: self.has_header(),
            columns: self.columns().len(),
            positions: columns.to_vec(),
        });
        (samples.skipped, samples.notes) = (skipped, notes.into_iter().flatten().collect());
        Ok(samples)
    }
}

/// What a whole column holds. Columns of text are not read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnSummary {
    /// The rows in which it has no value.
    pub missing: u64,
    /// Its least and greatest number.
    pub range: Option<[f64; 2]>,
}

impl Table<'_> {
    /// Reads the rest of the table. Returns the number of rows, and a summary of each column.
    pub fn summarize(&mut self) -> Result<(u64, Vec<ColumnSummary>)> {
        let numeric: Vec<usize> = (0..self.columns().len())
            .filter(|&at| matches!(self.columns()[at].kind, Kind::Number | Kind::RowNumber))
            .collect();
        let (mut rows, mut row, mut summaries) =
            (0, vec![0.0; numeric.len()], vec![ColumnSummary::default(); self.columns().len()]);
        while self.next_row(&numeric, &mut row)? {
            rows += 1;
            for (&at, &value) in numeric.iter().zip(&row) {
                match &mut summaries[at] {
                    summary if value.is_nan() => summary.missing += 1,
                    ColumnSummary { range, .. } => {
                        *range =
                            Some(range.map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]))
                    }
                }
            }
        }
        Ok((rows, summaries))
    }
}
