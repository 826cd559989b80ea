//! Splits a stream into records, and knows the line that each is on.

use std::io::{self, BufRead};

use csv_core::ReadRecordResult;
use strum::{Display, EnumString, VariantNames};

/// A longer record is an unclosed quote, or not a table at all.
const MOST_BYTES: usize = 4 << 20;

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Separator {
    #[strum(to_string = "comma", serialize = ",")]
    Comma,
    #[strum(to_string = "tab", serialize = "\t", serialize = "\\t")]
    Tab,
    #[strum(to_string = "semicolon", serialize = ";")]
    Semicolon,
    #[strum(to_string = "bar", serialize = "|")]
    Bar,
    /// Any run of spaces and tabs.
    #[strum(to_string = "space", serialize = " ")]
    Space,
}

pub(super) struct Records<R> {
    source: R,
    parser: csv_core::Reader,
    separator: Separator,
    delimiter: u8,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Where each field of the current record is in `bytes`.
    fields: Vec<[usize; 2]>,
    pub line: u64,
}

impl<R: BufRead> Records<R> {
    pub fn new(source: R, separator: Separator) -> Self {
        let delimiter = match separator {
            Separator::Comma => b',',
            Separator::Tab => b'\t',
            Separator::Semicolon => b';',
            Separator::Bar => b'|',
            Separator::Space => b' ',
        };
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            source,
            parser,
            separator,
            delimiter,
            bytes: vec![0; 1 << 14],
            ends: vec![0; 64],
            fields: Vec::new(),
            line: 0,
        }
    }

    /// Moves to the next record. Returns false at the end.
    pub fn advance(&mut self) -> io::Result<bool> {
        if self.advance_plainly()? {
            return Ok(true);
        }
        let (mut filled, mut count) = (0, 0);
        loop {
            let input = self.source.fill_buf()?;
            let (result, read, written, ended) =
                self.parser.read_record(input, &mut self.bytes[filled..], &mut self.ends[count..]);
            let past_line_end = input[..read].ends_with(b"\n");
            self.source.consume(read);
            (filled, count) = (filled + written, count + ended);
            match result {
                _ if filled + count > MOST_BYTES => {
                    let problem = format!(
                        "the row after line {} is longer than 4 MB; is a quote left open?",
                        self.line
                    );
                    return Err(io::Error::other(problem));
                }
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::End => return Ok(false),
                ReadRecordResult::Record => {
                    // The parser counts only line feeds, which old Mac files lack.
                    self.line = (self.parser.line() - u64::from(past_line_end)).max(self.line + 1);
                    self.mark_fields(count);
                    return Ok(true);
                }
            }
        }
    }

    /// A whole line without quotes needs no parser, which would take as long as its numbers do.
    fn advance_plainly(&mut self) -> io::Result<bool> {
        let input = self.source.fill_buf()?;
        // The parser leaves the second half of a CRLF unread.
        let first = usize::from(input.starts_with(b"\n"));
        let end = memchr::memchr3(b'\n', b'\r', b'"', &input[first..]).map_or(0, |length| first + length);
        let ending = match input[end..] {
            _ if end <= first || self.separator == Separator::Space || end > self.bytes.len() => {
                return Ok(false);
            }
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => return Ok(false),
        };
        let (line, mut start) = (&input[first..end], 0);
        self.bytes[..line.len()].copy_from_slice(line);
        self.fields.clear();
        for end in memchr::memchr_iter(self.delimiter, line).chain([line.len()]) {
            self.fields.push([std::mem::replace(&mut start, end + 1), end]);
        }
        self.source.consume(end + ending);
        self.line = (self.parser.line() + first as u64).max(self.line + 1);
        self.parser.set_line(self.line + 1);
        Ok(true)
    }

    fn mark_fields(&mut self, count: usize) {
        self.fields.clear();
        let mut start = 0;
        for &end in &self.ends[..count] {
            if self.separator == Separator::Space {
                for part in self.bytes[start..end].split(|&byte| byte == b'\t') {
                    self.fields.extend((!part.is_empty()).then_some([start, start + part.len()]));
                    start += part.len() + 1;
                }
            } else {
                self.fields.push([start, end]);
            }
            start = end;
        }
    }

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// Empty beyond the last field.
    #[inline]
    pub fn field(&self, at: usize) -> &[u8] {
        self.fields.get(at).map_or(&[], |&[start, end]| &self.bytes[start..end])
    }

    pub fn text(&self, at: usize) -> String {
        String::from_utf8_lossy(super::cell::trim(self.field(at))).trim().to_owned()
    }

    pub fn texts(&self) -> Vec<String> {
        (0..self.len()).map(|at| self.text(at)).collect()
    }
}
