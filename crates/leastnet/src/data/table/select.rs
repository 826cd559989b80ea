//! Chooses columns and rows of a table.

use super::{Container, Kind, Table, marker};
use crate::data::samples::{MOST_ROWS, Origin};
use crate::error::suggest;
use crate::random::{Purpose, Random};
use crate::{Error, Meaning, Result, Samples};

/// Which part of a table to use. A column is given by its name, or by its position from 1.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The default is every other column of numbers or categories.
    pub inputs: Vec<String>,
    /// The default is the last such column that is not an input.
    pub targets: Vec<String>,
    /// Columns that neither default may take.
    pub ignore: Vec<String>,
    /// Columns whose numbers are labels.
    pub categories: Vec<String>,
    /// Keeps a random extract of this many rows. It is the same extract on every call.
    pub sample: Option<usize>,
}

pub(super) struct Choice {
    pub inputs: Vec<usize>,
    pub targets: Vec<usize>,
    categories: Vec<usize>,
    notes: Vec<String>,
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
        let form = if self.map.is_some() {
            ", since it was read as a 2-D map; if it is not one, give --form rows"
        } else {
            ""
        };
        Err(self.error(format!("there is no column `{wanted}`; {hint}{form}")))
    }

    pub(super) fn choose(&self, selection: &Selection) -> Result<Choice> {
        let (mut inputs, mut targets) =
            (self.find_all(&selection.inputs)?, self.find_all(&selection.targets)?);
        let (ignored, categories) =
            (self.find_all(&selection.ignore)?, self.find_all(&selection.categories)?);
        let (columns, mut notes) = (self.columns(), Vec::new());
        let is_usable = |at: &usize| {
            matches!(columns[*at].kind, Kind::Number | Kind::Category) || categories.contains(at)
        };
        let free = |taken: &[usize]| {
            (0..columns.len())
                .filter(|at| !taken.contains(at) && !ignored.contains(at) && !self.is_source(*at))
                .collect::<Vec<_>>()
        };
        if targets.is_empty() {
            targets = free(&inputs).into_iter().filter(is_usable).collect();
            let count = if let Container::Fann(outputs) = self.container { outputs } else { 1 };
            targets.drain(..targets.len().saturating_sub(count));
        }
        if inputs.is_empty() {
            for at in free(&targets) {
                match columns[at].kind {
                    _ if is_usable(&at) => inputs.push(at),
                    kind => notes.push(format!("column `{}` is left out ({kind})", columns[at].name)),
                }
            }
        }
        Ok(Choice { inputs, targets, categories, notes })
    }

    /// Reads the rest of the table. Rows with a missing value in a chosen column are skipped and counted.
    pub fn samples(mut self, selection: &Selection) -> Result<Samples> {
        let Choice { inputs, targets, categories, notes } = self.choose(selection)?;
        if inputs.is_empty() || targets.is_empty() {
            let left_out: String =
                notes.iter().map(|note| format!("; {note}, unless --inputs names it")).collect();
            return Err(self.error(format!(
                "it needs two columns, an input and a target, but was read as {self}{left_out}"
            )));
        }
        let chosen = [&inputs[..], &targets[..]].concat();
        for (count, &at) in chosen.iter().enumerate() {
            let column = &self.columns()[at];
            if chosen[..count].contains(&at) {
                return Err(self.error(format!("column `{}` is chosen twice", column.name)));
            }
            // A model finds its columns by name, so each name must be that of one column.
            self.find_name(&column.name)?;
            let holds_labels = categories.contains(&at) || (column.is_truth && targets == [at]);
            self.read_as(at, &if holds_labels { Meaning::Labels(Vec::new()) } else { self.meaning(at) })?;
        }
        let mut samples = self.read_samples(&chosen, inputs.len(), selection.sample, |_, _| false)?;
        samples.notes.splice(0..0, notes);
        samples.sort_labels();
        if selection.inputs.is_empty() {
            samples.drop_lone_labels();
        }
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

    pub(super) fn footer_note(&self) -> Option<String> {
        self.footer.as_ref().map(|(line, _)| format!("the text from line {line} on is left out as a footer"))
    }

    /// The first `inputs` of the columns are the inputs. `is_real` vouches for a value in one of them.
    pub(crate) fn read_samples(
        mut self,
        columns: &[usize],
        inputs: usize,
        extract: Option<usize>,
        is_real: impl Fn(usize, f64) -> bool,
    ) -> Result<Samples> {
        if extract == Some(0) {
            return Err(Error::setting("sample", "must be at least 1"));
        }
        // What a derived column is computed from is read too, to be searched for the marks of gaps.
        let (wanted, columns) = (columns, &[columns, &self.sources(columns)].concat());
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
                None if cells.try_reserve(row.len()).is_err() => {
                    return Err(self.error(format!("only its first {seen} rows fit in memory; use --sample")));
                }
                None => cells.extend_from_slice(&row),
                Some((place, size)) if place < size => {
                    cells[place * row.len()..][..row.len()].copy_from_slice(&row)
                }
                Some(_) => {}
            }
        }
        cells.shrink_to_fit();
        let mut names: Vec<String> = columns.iter().map(|&at| self.columns()[at].name.clone()).collect();
        let worst = gaps.iter().zip(&names).max_by_key(|(gaps, _)| **gaps).map_or("", |(_, name)| name);
        if seen == 0 {
            return Err(self.error(format!(
                "every row has a missing value, most often in `{worst}`; leave it out with --ignore"
            )));
        }
        let mut meanings: Vec<Meaning> = columns.iter().map(|&at| self.meaning_read(at)).collect();
        if let Some(marker) = marker::find(&cells, columns.len()).find(|marker| {
            let at = marker.column;
            let is_vouched_for =
                self.options.keep.contains(&marker.value) || (at < wanted.len() && is_real(at, marker.value));
            meanings[at].is_number() && !self.is_derived(columns[at]) && !is_vouched_for
        }) {
            return Err(self.error(marker.describe(&names[marker.column])));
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
            self.footer_note(),
        ];
        if wanted.len() < columns.len() {
            cells = cells.chunks(columns.len()).flat_map(|row| &row[..wanted.len()]).copied().collect();
            names.truncate(wanted.len());
            meanings.truncate(wanted.len());
        }
        let targets = names.split_off(inputs);
        let mut samples = Samples::unchecked(names, targets, cells);
        samples.origin = Some(Origin {
            has_header: self.has_header(),
            columns: self.columns().len(),
            positions: wanted.to_vec(),
            missing: self.options.missing.clone(),
        });
        samples.meanings = meanings;
        (samples.skipped, samples.notes) = (skipped, notes.into_iter().flatten().collect());
        Ok(samples)
    }
}
