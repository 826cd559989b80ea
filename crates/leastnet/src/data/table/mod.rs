//! Tables, read as a stream. The start of the file shows how the rest is written.

mod cell;
mod derive;
mod dialect;
mod fann;
mod kind;
mod layout;
mod map;
mod marker;
mod open;
mod records;
mod rows;
mod select;
mod summary;
#[cfg(test)]
mod tests;
mod time;
mod workbook;

use std::fmt;
use std::io::{BufReader, Read};

use cell::Notation;
use derive::Derived;
pub use kind::{Kind, TableColumn};
use layout::Layout;
use map::Map;
use records::Records;
pub use records::Separator;
use rows::Reader;
pub use select::Selection;
use strum::{Display, EnumString, VariantNames};
pub use summary::{ColumnSummary, Summary};

use crate::{DateOrder, Error};

/// A line, if there is one to blame, and the problem.
type Fault = (Option<u64>, String);

/// Overrides for what is otherwise worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// More spellings of a missing value. A number matches however it is written.
    pub missing: Vec<String>,
    /// Numbers that are real values, though they look like marks of a gap.
    pub keep: Vec<f64>,
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// The decimal mark: `.` or `,`. The other one then groups thousands.
    pub decimal: Option<char>,
    /// The line of the header, from 1, or 0 if there is none.
    pub header_line: Option<u64>,
    /// How the samples are arranged.
    pub form: Option<Form>,
    /// The name of a workbook's sheet, or its position from 1. The default is the first with a table.
    pub sheet: Option<String>,
    /// How to read a date such as 01/02/2024.
    pub dates: Option<DateOrder>,
}

/// How the samples are arranged in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Form {
    /// A row for each sample.
    Rows,
    /// A grid whose first row and first column are the axes.
    Map,
    /// FANN's training format.
    Fann,
}

/// An open table. It displays as how it is read.
pub struct Table<'a> {
    file: String,
    options: TableOptions,
    container: Container,
    records: Records<BufReader<Box<dyn Read + 'a>>>,
    separator: Separator,
    notation: Notation,
    layout: Layout,
    /// For each field of a record.
    readers: Vec<Reader>,
    /// The last columns.
    derived: Vec<Derived>,
    map: Option<Map>,
    /// The samples of a map's current line that are still to come, last first.
    pending: Vec<[f64; 3]>,
    missing_numbers: Vec<f64>,
    /// Whether a row that starts with a word such as "Total" is an ordinary one.
    has_summary_labels: bool,
    /// Lines of text are a footer if no row follows them. If one does, this is the error.
    footer: Option<(u64, Error)>,
}

/// What the rows came out of.
enum Container {
    /// With the name of its encoding.
    Text(&'static str),
    /// With the names of the workbook's other sheets.
    Sheet(String, Vec<String>),
    /// With the number of outputs.
    Fann(usize),
}

impl Table<'_> {
    /// Its columns, from left to right.
    pub fn columns(&self) -> &[TableColumn] {
        &self.layout.columns
    }

    /// Whether the columns have names of their own.
    pub fn has_header(&self) -> bool {
        self.layout.header.is_some() && self.map.is_none()
    }

    pub(crate) fn error(&self, problem: String) -> Error {
        Error::Table { file: self.file.clone(), line: None, problem }
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.container {
            Container::Fann(_) => return write!(f, "FANN's training format"),
            Container::Sheet(name, others) if others.is_empty() => write!(f, "sheet `{name}`, ")?,
            Container::Sheet(name, others) => {
                write!(f, "sheet `{name}` and not `{}`, ", others.join("` or `"))?
            }
            Container::Text("UTF-8") => write!(f, "{}-separated, ", self.separator)?,
            Container::Text(encoding) => write!(f, "{encoding}, {}-separated, ", self.separator)?,
        }
        if self.notation == Notation::Comma {
            write!(f, "decimal commas, ")?;
        }
        match (&self.layout.header, &self.map) {
            (Some(header), Some(_)) => write!(f, "a 2-D map with its top axis on line {}", header.number)?,
            (Some(header), None) => write!(f, "header on line {}", header.number)?,
            (None, _) => write!(f, "no header")?,
        }
        write!(f, ", data from line {}", self.layout.first_data_line)
    }
}
