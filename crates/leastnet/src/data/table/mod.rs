//! Delimited text, read as a stream. The start of the file shows how the rest is written.

mod cell;
mod dialect;
mod layout;
mod records;
mod select;
#[cfg(test)]
mod tests;

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use cell::{Cell, Notation};
use dialect::{Dialect, is_blank, is_comment};
use layout::Layout;
use records::Records;
pub use records::Separator;
pub use select::{ColumnSummary, Selection};
use strum::Display;

use super::samples::is_usable;
use crate::{Error, Result};

/// The layout is worked out from this many lines, or from this many bytes if those come first.
const START_LINES: usize = 400;
const START_BYTES: usize = 4 << 20;
const SUMMARY_WORDS: [&str; 5] = ["total", "totals", "sum", "mean", "average"];

/// A line, if there is one to blame, and the problem.
type Fault = (Option<u64>, String);

/// Overrides for what is otherwise worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// More spellings of a missing value. A number matches however it is written.
    pub missing: Vec<String>,
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// The decimal mark: `.` or `,`. The other one then groups thousands.
    pub decimal: Option<char>,
    /// The line of the header, from 1, or 0 if there is none.
    pub header_line: Option<u64>,
}

/// What a column holds, judged by the start of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Numbers, perhaps with gaps.
    Number,
    /// A count of the rows.
    #[strum(serialize = "row number")]
    RowNumber,
    /// Anything else.
    Text,
    /// Only gaps.
    Empty,
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct TableColumn {
    /// From the header, or else `c1`, `c2`, …
    pub name: String,
    /// What it holds.
    pub kind: Kind,
}

/// An open table. It displays as how it is read.
pub struct Table<'a> {
    file: String,
    records: Records<BufReader<Box<dyn Read + 'a>>>,
    separator: Separator,
    notation: Notation,
    layout: Layout,
    missing_texts: Vec<String>,
    missing_numbers: Vec<f64>,
    /// Whether a row that starts with a word such as "Total" is an ordinary one.
    has_summary_labels: bool,
    /// Lines of text are a footer if no row follows them. If one does, this is the error.
    footer: Option<(u64, Error)>,
}

impl<'a> Table<'a> {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), options);
        }
        let file = File::open(path).map_err(Error::io("read", path.display()))?;
        Self::from_reader(&path.display().to_string(), file, options)
    }

    /// Reads UTF-8, or UTF-16 with a byte order mark. `file` is its name in messages.
    pub fn from_reader(file: &str, reader: impl Read + 'a, options: &TableOptions) -> Result<Self> {
        let mut text =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let (start, sniffed) = read_start(&mut text).map_err(Error::io("read", file))?;
        let located = |(line, problem)| Error::Table { file: file.to_owned(), line, problem };
        if start[..sniffed].contains(&0) {
            return Err(located((None, "it is not a text file; save it as CSV in UTF-8".into())));
        }
        let Dialect { separator, notation, lines, .. } =
            Dialect::sniff(&start[..sniffed], options).map_err(located)?;
        let layout = Layout::find(&lines, separator, options.header_line).map_err(located)?;
        let numbers = options.missing.iter().flat_map(|text| {
            [Notation::Bare, notation]
                .map(|notation| notation.read(text.as_bytes()))
                .into_iter()
                .find(|cell| *cell != Cell::Text)
        });
        let mut early_rows = lines.iter().rev().skip(3).filter(|line| line.number >= layout.first_data_line);
        let whole: Box<dyn Read + 'a> = Box::new(Cursor::new(start).chain(text));
        Ok(Self {
            file: file.to_owned(),
            records: Records::new(BufReader::with_capacity(1 << 16, whole), separator),
            separator,
            notation,
            has_summary_labels: early_rows.any(|line| is_summary(line.texts[0].as_bytes())),
            layout,
            missing_texts: options.missing.clone(),
            missing_numbers: numbers
                .filter_map(|cell| if let Cell::Number(value) = cell { Some(value) } else { None })
                .collect(),
            footer: None,
        })
    }

    /// Its columns, from left to right.
    pub fn columns(&self) -> &[TableColumn] {
        &self.layout.columns
    }

    /// Whether the columns have names of their own.
    pub fn has_header(&self) -> bool {
        self.layout.header.is_some()
    }

    /// Reads these columns of the next row, with NaN for a missing value. Returns false at the end.
    pub fn next_row(&mut self, columns: &[usize], values: &mut [f64]) -> Result<bool> {
        while self.records.advance().map_err(|cause| Error::io("read", &self.file)(cause))? {
            if self.records.line < self.layout.first_data_line {
                continue;
            }
            let read = self.read_row(columns, values);
            let first = cell::trim(self.records.field(0));
            let is_summary = !self.has_summary_labels && is_summary(first);
            let ordinary = read.is_ok()
                && !is_summary
                && !matches!(first.first(), Some(b'#' | b'%' | b'/'))
                && values.iter().any(|value| !value.is_nan());
            if !ordinary {
                let texts = self.records.texts();
                if is_blank(&texts)
                    || is_comment(&texts[0])
                    || self.layout.header.as_ref().is_some_and(|header| header.texts == texts)
                {
                    continue;
                }
                let filled = || texts.iter().filter(|text| !text.is_empty());
                let is_text = |text: &String| {
                    self.notation.read(text.as_bytes()) == Cell::Text && !self.missing_texts.contains(text)
                };
                let is_prose = match self.separator {
                    Separator::Space => texts.len() != self.layout.fields && is_text(&texts[0]),
                    _ => filled().all(is_text) && (self.layout.fields > 1 || texts[0].contains(' ')),
                };
                if is_summary || is_prose {
                    let error = read.err().unwrap_or_else(|| {
                        self.fault(format!("`{}` is not a row of data; remove the line", texts[0]))
                    });
                    self.footer.get_or_insert((self.records.line, error));
                    continue;
                }
            }
            return self.footer.take().map_or(read.map(|()| true), |(_, error)| Err(error));
        }
        Ok(false)
    }

    fn read_row(&self, columns: &[usize], values: &mut [f64]) -> Result<()> {
        let (found, width) = (self.records.len(), self.layout.columns.len());
        let spills = (width..found).any(|at| !cell::trim(self.records.field(at)).is_empty());
        if spills || found < width.min(self.layout.fields) {
            return Err(self.fault(format!(
                "this row has {found} fields, but the others have {}; mend or remove it",
                self.layout.fields
            )));
        }
        for (&column, value) in columns.iter().zip(values) {
            let field = self.records.field(column);
            *value = match self.notation.read(field) {
                Cell::Number(number) if self.missing_numbers.contains(&number) => f64::NAN,
                Cell::Number(number) if is_usable(number) => number,
                Cell::Missing => f64::NAN,
                cell => {
                    let text = String::from_utf8_lossy(cell::trim(field));
                    if !self.missing_texts.iter().any(|missing| *missing == text) {
                        return Err(self.bad_cell(column, &text, cell));
                    }
                    f64::NAN
                }
            };
        }
        Ok(())
    }

    fn bad_cell(&self, column: usize, text: &str, cell: Cell) -> Error {
        let is_number = |notation: Notation| matches!(notation.read(text.as_bytes()), Cell::Number(_));
        let remedy = match cell {
            Cell::Number(_) => "is beyond ±3.4e38; mend it, or skip such rows with --missing",
            _ if is_number(Notation::Point) || is_number(Notation::Comma) => {
                "has another decimal mark than the rows above; mend it, or give --decimal"
            }
            _ if self.records.line == self.layout.first_data_line => {
                "is not a number; mend it, or if this line is the header give --header-line"
            }
            _ => "is not a number; mend it, or skip such rows with --missing",
        };
        let (text, name): (String, _) = (text.chars().take(40).collect(), &self.layout.columns[column].name);
        self.fault(format!("`{text}` in column `{name}` {remedy}"))
    }

    fn fault(&self, problem: String) -> Error {
        Error::Table { file: self.file.clone(), line: Some(self.records.line), problem }
    }

    pub(crate) fn error(&self, problem: String) -> Error {
        Error::Table { file: self.file.clone(), line: None, problem }
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-separated, ", self.separator)?;
        if self.notation == Notation::Comma {
            write!(f, "decimal commas, ")?;
        }
        match &self.layout.header {
            Some(header) => write!(f, "header on line {}", header.number)?,
            None => write!(f, "no header")?,
        }
        write!(f, ", data from line {}", self.layout.first_data_line)
    }
}

fn is_summary(field: &[u8]) -> bool {
    let word = field.strip_suffix(b":").unwrap_or(field);
    word.first().is_some_and(u8::is_ascii_alphabetic)
        && SUMMARY_WORDS.iter().any(|summary| summary.as_bytes().eq_ignore_ascii_case(word))
}

/// Returns the bytes read, and how many of them to work the layout out from: whole lines only.
fn read_start(text: &mut impl Read) -> io::Result<(Vec<u8>, usize)> {
    let mut start = Vec::new();
    loop {
        let ended = text.take(start.len().max(1 << 13) as u64).read_to_end(&mut start)? == 0;
        let mut line_ends = (1..start.len())
            .filter(|&at| matches!(start[at - 1], b'\n' | b'\r') && !matches!(start[at], b'\n' | b'\r'));
        let cut = match line_ends.clone().nth(START_LINES) {
            Some(cut) => cut,
            None if ended => start.len(),
            None if start.len() >= START_BYTES => line_ends.next_back().unwrap_or(start.len()),
            None => continue,
        };
        return Ok((start, cut));
    }
}
