//! Turns a file into text, and works out from its start how that is written.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::cell::trim;
use super::dialect::Dialect;
use super::fann::Pairs;
use super::layout::Layout;
use super::map::Map;
use super::records::Records;
use super::rows::{Reader, is_summary};
use super::workbook::{self, SIGNATURE, Workbook};
use super::{Container, Fault, Form, Separator, Table, TableOptions};
use crate::{Error, Result};

/// The layout is worked out from this many lines, or from this many bytes if those come first.
const START_LINES: usize = 400;
const START_BYTES: usize = 4 << 20;
/// As many as a spreadsheet has.
const MOST_COLUMNS: usize = 16_384;

impl<'a> Table<'a> {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), options);
        }
        let file = File::open(path).map_err(Error::io("read", path.display()))?;
        Self::from_reader(&path.display().to_string(), file, options)
    }

    /// Reads text in any usual encoding, or an .xlsx workbook. `file` is its name in messages.
    pub fn from_reader(file: &str, mut reader: impl Read + 'a, options: &TableOptions) -> Result<Self> {
        let (mut start, _) = read_start(&mut reader).map_err(Error::io("read", file))?;
        if start.starts_with(SIGNATURE) {
            reader
                .take(workbook::MOST_BYTES as u64)
                .read_to_end(&mut start)
                .map_err(Error::io("read", file))?;
            return Self::of_workbook(file, start, options);
        }
        if options.sheet.is_some() {
            return Err(Error::setting("sheet", format!("{file} is not an .xlsx workbook")));
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&start, false);
        let guess = detector.guess(None, Utf8Detection::Allow);
        let encoding = encoding_rs::Encoding::for_bom(&start).map_or(guess, |(marked, _)| marked);
        let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(start).chain(reader));
        let (mut start, sniffed) = read_start(&mut text).map_err(Error::io("read", file))?;
        let pairs =
            Pairs::find(&String::from_utf8_lossy(&start[..sniffed]), options.form == Some(Form::Fann));
        match (pairs, options.form) {
            (Some(pairs), None | Some(Form::Fann)) => {
                text.read_to_end(&mut start).map_err(Error::io("read", file))?;
                if let Some(joined) = pairs.joined(&String::from_utf8_lossy(&start)).map_err(located(file))? {
                    let options = TableOptions {
                        separator: Some(Separator::Space),
                        header_line: Some(0),
                        form: Some(Form::Rows),
                        ..options.clone()
                    };
                    return Self::of_text(file, Container::Fann(pairs.outputs), Cursor::new(joined), options);
                }
            }
            (None, Some(Form::Fann)) => {
                return Err(located(file)((
                    Some(1),
                    "a FANN file starts with its numbers of pairs, inputs and outputs".into(),
                )));
            }
            _ => {}
        }
        Self::of_text(file, Container::Text(encoding.name()), Cursor::new(start).chain(text), options.clone())
    }

    fn of_workbook(file: &str, bytes: Vec<u8>, options: &TableOptions) -> Result<Self> {
        let failed = |problem| located(file)((None, problem));
        let mut book = Workbook::new(bytes).map_err(failed)?;
        let sheets = match &options.sheet {
            Some(wanted) => book.find(wanted).map(|at| at..at + 1).map_err(failed)?,
            None => 0..book.sheets.len(),
        };
        let options = TableOptions { separator: Some(Separator::Comma), ..options.clone() };
        let (mut fallback, mut first_error) = (None, None);
        for at in sheets {
            let (text, mut others) = (book.text(at).map_err(failed)?, book.sheets.clone());
            let name = others.remove(at);
            let place = format!("{file}, sheet `{name}`");
            let is_empty = text.trim().is_empty();
            match Self::of_text(&place, Container::Sheet(name, others), Cursor::new(text), options.clone()) {
                // A sheet of notes often comes before the data.
                Ok(table)
                    if table.columns().iter().filter(|column| column.kind == super::Kind::Number).count()
                        < 2 =>
                {
                    fallback.get_or_insert(table);
                }
                Ok(table) => return Ok(table),
                Err(error @ Error::Table { line: Some(_), .. }) => return Err(error),
                Err(error) if !is_empty => first_error = first_error.or(Some(error)),
                Err(_) => {}
            }
        }
        fallback.ok_or_else(|| {
            first_error
                .unwrap_or_else(|| failed("it is empty; give a table with a row for each sample".into()))
        })
    }

    fn of_text(
        file: &str,
        container: Container,
        mut text: impl Read + 'a,
        options: TableOptions,
    ) -> Result<Self> {
        let (start, sniffed) = read_start(&mut text).map_err(Error::io("read", file))?;
        if start[..sniffed].contains(&0) {
            return Err(located(file)((None, "it is not a text file; save it as CSV or .xlsx".into())));
        }
        let Dialect { separator, notation, lines, .. } =
            Dialect::sniff(&start[..sniffed], &options).map_err(located(file))?;
        if let Some(line) = lines.iter().find(|line| line.filled() > MOST_COLUMNS) {
            let problem = format!(
                "it has {} columns, and the limit is {MOST_COLUMNS}; give a row for each sample",
                line.filled()
            );
            return Err(located(file)((Some(line.number), problem)));
        }
        let map = match options.form {
            Some(Form::Map) => Some(Map::find(&lines, separator, true).ok_or_else(|| {
                located(file)((None, "it has no row of numbers that could be a map's top axis".into()))
            })?),
            None if options.header_line.is_none() => Map::find(&lines, separator, false),
            _ => None,
        };
        let (map, layout) = match map {
            Some((map, layout)) => (Some(map), layout),
            None => (None, Layout::find(&lines, separator, options.header_line).map_err(located(file))?),
        };
        let mut early_rows = lines.iter().rev().skip(3).filter(|line| line.number >= layout.first_data_line);
        let whole: Box<dyn Read + 'a> = Box::new(Cursor::new(start).chain(text));
        let mut table = Self {
            file: file.to_owned(),
            options: TableOptions { missing: Vec::new(), ..options.clone() },
            container,
            records: Records::new(BufReader::with_capacity(1 << 16, whole), separator),
            separator,
            notation,
            has_summary_labels: early_rows.any(|line| is_summary(trim(line.texts[0].as_bytes()))),
            readers: vec![Reader::Number; layout.width],
            layout,
            derived: Vec::new(),
            map,
            pending: Vec::new(),
            missing_numbers: Vec::new(),
            footer: None,
        };
        table.add_missing(&options.missing);
        Ok(table)
    }
}

fn located(file: &str) -> impl Fn(Fault) -> Error {
    move |(line, problem)| Error::Table { file: file.to_owned(), line, problem }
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
