//! Reads a table's rows as numbers, and passes over the lines that are not rows.

use super::cell::{self, Cell, Notation};
use super::dialect::{is_blank, is_comment};
use super::time::{self, Reading};
use super::{Kind, Separator, Table};
use crate::data::meaning::{Labels, MOST_LABELS};
use crate::data::samples::is_usable;
use crate::{Error, Meaning, Result};

const SUMMARY_WORDS: [&str; 5] = ["total", "totals", "sum", "mean", "average"];

/// How a field becomes a number.
#[derive(Clone)]
pub(super) enum Reader {
    Number,
    /// With the spellings met lately, which spare most cells the search.
    Labels(Labels, Vec<(Vec<u8>, f64)>),
    Time(Meaning),
}

impl Table<'_> {
    pub(crate) fn add_missing(&mut self, texts: &[String]) {
        for text in texts.iter().filter(|text| !self.options.missing.contains(text)).collect::<Vec<_>>() {
            let number = [Notation::Bare, self.notation]
                .iter()
                .find_map(|notation| notation.read(text.as_bytes()).number());
            self.missing_numbers.extend(number);
            self.options.missing.push(text.clone());
        }
    }

    /// What a column means, unless it is asked to hold labels.
    pub(super) fn meaning(&self, column: usize) -> Meaning {
        match (&self.columns()[column].reading, self.columns()[column].kind) {
            (Some(Reading::Settled(meaning)), _) => meaning.clone(),
            (Some(Reading::Doubtful(_)), _) => Meaning::Date(None),
            (None, Kind::Category | Kind::Text) => Meaning::Labels(Vec::new()),
            _ => Meaning::Number,
        }
    }

    /// Has a column read with this meaning. Labels that it lacks are added after its own.
    pub(crate) fn read_as(&mut self, column: usize, meaning: &Meaning) -> Result<()> {
        let found = &self.columns()[column];
        self.readers[column] = match (meaning, &found.reading, self.options.dates) {
            (Meaning::Number, ..) => Reader::Number,
            _ if self.is_source(column) || self.is_derived(column) => {
                return Err(self.error(format!("`{}` is part of --derive, so it holds numbers", found.name)));
            }
            _ if self.map.is_some() => return Err(self.error("a 2-D map holds only numbers".into())),
            (Meaning::Labels(labels), ..) => Reader::Labels(Labels::of(labels), Vec::new()),
            (Meaning::Date(_), _, order @ Some(_)) => Reader::Time(Meaning::Date(order)),
            (Meaning::Date(_), Some(Reading::Settled(own @ Meaning::Date(Some(_)))), _) => {
                Reader::Time(own.clone())
            }
            (Meaning::Date(None), Some(Reading::Doubtful(text)), _) => {
                return Err(self.error(format!(
                    "`{text}` in column `{}` could have the day or the month first; give --dates dmy or --dates mdy",
                    found.name
                )));
            }
            _ => Reader::Time(meaning.clone()),
        };
        Ok(())
    }

    /// What a column's numbers have stood for so far.
    pub(crate) fn meaning_read(&self, column: usize) -> Meaning {
        match &self.readers[column] {
            Reader::Number => Meaning::Number,
            Reader::Labels(labels, _) => Meaning::Labels(labels.texts.clone()),
            Reader::Time(meaning) => meaning.clone(),
        }
    }

    pub(super) fn next_stored_row(&mut self, columns: &[usize], values: &mut [f64]) -> Result<bool> {
        let Some(first) = self.map.as_ref().map(|map| map.first) else {
            return self.next_record(columns, values);
        };
        if self.pending.is_empty() {
            let fields: Vec<usize> = (first..self.layout.width).collect();
            let mut line = vec![0.0; fields.len()];
            if !self.next_record(&fields, &mut line)? {
                return Ok(false);
            }
            let entries = self.map.iter().flat_map(|map| map.axis.iter().zip(&line[1..]).rev());
            self.pending.extend(entries.map(|(&across, &entry)| [line[0], across, entry]));
        }
        let sample = self.pending.pop().unwrap_or([f64::NAN; 3]);
        values.iter_mut().zip(columns).for_each(|(value, &column)| *value = sample[column]);
        Ok(true)
    }

    fn next_record(&mut self, columns: &[usize], values: &mut [f64]) -> Result<bool> {
        while self.records.advance().map_err(|cause| Error::io("read", &self.file)(cause))? {
            if self.records.line < self.layout.first_data_line {
                continue;
            }
            let first = cell::trim(self.records.field(0));
            let is_summary = !self.has_summary_labels && is_summary(first);
            let looks_ordinary = !is_summary && !matches!(first.first(), Some(b'#' | b'%' | b'/'));
            // A line that is not a row must add no label.
            let read = self.read_row(columns, values, false);
            if looks_ordinary
                && matches!(read, Ok(true))
                && self.footer.is_none()
                && values.iter().any(|value| !value.is_nan())
            {
                return Ok(true);
            }
            let texts = self.records.texts();
            let is_header = self.layout.header.as_ref().is_some_and(|header| header.texts == texts);
            if is_blank(&texts) || (is_comment(&texts[0]) && !self.is_full_row(&texts)) || is_header {
                continue;
            }
            if is_summary || self.is_prose(&texts) {
                let error = read.err().unwrap_or_else(|| {
                    self.fault(format!("`{}` is not a row of data; remove the line", texts[0]))
                });
                self.footer.get_or_insert((self.records.line, error));
                continue;
            }
            return match self.footer.take() {
                Some((_, error)) => Err(error),
                None => self.read_row(columns, values, true).map(|_| true),
            };
        }
        Ok(false)
    }

    /// A first column of texts may hold one such as `#12`.
    fn is_full_row(&self, texts: &[String]) -> bool {
        matches!(self.columns()[0].kind, Kind::Category | Kind::Text)
            && texts.len() == self.layout.fields
            && !self.is_prose(texts)
            && !texts[0].starts_with("# ")
    }

    fn is_prose(&self, texts: &[String]) -> bool {
        let is_text = |text: &String| {
            self.notation.read(text.as_bytes()) == Cell::Text && !self.options.missing.contains(text)
        };
        if self.separator == Separator::Space {
            return texts.len() != self.layout.fields && is_text(&texts[0]);
        }
        let filled = || texts.iter().enumerate().filter(|(_, text)| !text.is_empty());
        let suits_text = |at: usize| {
            self.columns()
                .get(at)
                .is_some_and(|column| column.kind != Kind::Number && column.kind != Kind::RowNumber)
        };
        let is_row = texts.len() >= self.layout.fields
            && filled().count() > 1
            && filled().all(|(at, _)| suits_text(at));
        let is_lone_label = self.layout.fields == 1 && (suits_text(0) || !texts[0].contains(' '));
        filled().all(|(_, text)| is_text(text)) && !is_row && !is_lone_label
    }

    /// Returns false if a cell holds a new label, and `may_add` is not set.
    fn read_row(&mut self, columns: &[usize], values: &mut [f64], may_add: bool) -> Result<bool> {
        let (found, width) = (self.records.len(), self.layout.width);
        let spills = (width..found).any(|at| !cell::trim(self.records.field(at)).is_empty());
        if spills || found < width.min(self.layout.fields) {
            return Err(self.fault(format!(
                "this row has {found} fields, but the others have {}; mend or remove it",
                self.layout.fields
            )));
        }
        for (&column, value) in columns.iter().zip(values) {
            *value = match &self.readers[column] {
                Reader::Number => match self.notation.read(self.records.field(column)) {
                    Cell::Number(number) if self.missing_numbers.contains(&number) => f64::NAN,
                    Cell::Number(number) if is_usable(number) => number,
                    Cell::Missing => f64::NAN,
                    cell => self.gap_or(column, |text| self.remedy(text, cell))?,
                },
                Reader::Time(meaning) => match time::seconds(&self.records.text(column), meaning) {
                    Some(seconds) => seconds,
                    None => self.gap_or(
                        column,
                        |_| "is not a date or time like those above it; mend it, or give --dates",
                    )?,
                },
                Reader::Labels(_, spellings) => {
                    match spellings.iter().find(|(spelling, _)| spelling == self.records.field(column)) {
                        Some(&(_, place)) => place,
                        None if may_add => self.add_label(column)?,
                        None => return Ok(false),
                    }
                }
            };
        }
        Ok(true)
    }

    fn add_label(&mut self, column: usize) -> Result<f64> {
        let text = self.records.text(column);
        // Among categories, "none" is one of them.
        let is_gap = self.is_gap(&text) && !text.eq_ignore_ascii_case("none");
        if let Reader::Labels(labels, spellings) = &mut self.readers[column]
            && let Some(place) =
                if is_gap { Some(f64::NAN) } else { labels.find_or_add(&text).map(|at| at as f64) }
        {
            spellings.truncate(4 * MOST_LABELS);
            spellings.push((self.records.field(column).to_vec(), place));
            return Ok(place);
        }
        let name = &self.columns()[column].name;
        Err(self.fault(format!(
            "column `{name}` has more than {MOST_LABELS} different texts, too many for categories; leave it out with --ignore"
        )))
    }

    fn is_gap(&self, text: &str) -> bool {
        let cell = self.notation.read(text.as_bytes());
        cell == Cell::Missing
            || self.options.missing.iter().any(|missing| missing == text)
            || cell.number().is_some_and(|number| self.missing_numbers.contains(&number))
    }

    #[cold]
    fn gap_or(&self, column: usize, remedy: impl FnOnce(&str) -> &'static str) -> Result<f64> {
        let text = self.records.text(column);
        if self.is_gap(&text) {
            return Ok(f64::NAN);
        }
        let place = match self.map {
            Some(_) => format!("field {}", column + 1),
            None => format!("column `{}`", self.columns()[column].name),
        };
        Err(self.fault(format!(
            "`{}` in {place} {}",
            text.chars().take(40).collect::<String>(),
            remedy(&text)
        )))
    }

    fn remedy(&self, text: &str, cell: Cell) -> &'static str {
        let is_number = |notation: Notation| notation.read(text.as_bytes()).number().is_some();
        match cell {
            Cell::Number(_) => "is beyond ±3.4e38; mend it, or skip such rows with --missing",
            _ if is_number(Notation::Point) || is_number(Notation::Comma) => {
                "has another decimal mark than the rows above; mend it, or give --decimal"
            }
            _ if self.records.line == self.layout.first_data_line => {
                "is not a number; mend it, or if this line is the header give --header-line"
            }
            _ => {
                "is not a number; mend it, skip such rows with --missing, or read the column with --categories"
            }
        }
    }

    pub(super) fn fault(&self, problem: String) -> Error {
        Error::Table { file: self.file.clone(), line: Some(self.records.line), problem }
    }
}

pub(super) fn is_summary(field: &[u8]) -> bool {
    let word = field.strip_suffix(b":").unwrap_or(field);
    word.first().is_some_and(u8::is_ascii_alphabetic)
        && SUMMARY_WORDS.iter().any(|summary| summary.as_bytes().eq_ignore_ascii_case(word))
}
