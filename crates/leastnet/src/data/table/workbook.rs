//! A sheet of an .xlsx workbook, as comma-separated text with a line for each of its rows.

use std::fmt::Write;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use crate::error::suggest;

/// An .xlsx file is a zip archive.
pub(super) const SIGNATURE: &[u8] = b"PK\x03\x04";
/// Of the file, of all that it unpacks to, and of a sheet as text.
pub(super) const MOST_BYTES: usize = 1 << 30;
/// Of XML other than the sheets. It is held in memory, at several times its size.
const MOST_SHARED_BYTES: u64 = 128 << 20;

pub(super) struct Workbook {
    book: Xlsx<Cursor<Vec<u8>>>,
    pub sheets: Vec<String>,
}

fn unreadable(cause: impl std::fmt::Display) -> String {
    format!("it is not a readable .xlsx workbook ({cause}); save it again as .xlsx or CSV")
}

/// A small archive can unpack to any size, whatever its directory says.
fn check_size(bytes: &[u8]) -> Result<(), String> {
    let too_large =
        || "it unpacks to more than 1 GB, or 128 MB apart from its sheets; save its table as CSV".to_owned();
    let mut archive = (bytes.len() <= MOST_BYTES)
        .then(|| ZipArchive::new(Cursor::new(bytes)))
        .ok_or_else(too_large)?
        .map_err(unreadable)?;
    if archive.decompressed_size().is_some_and(|size| size > MOST_BYTES as u128) {
        return Err(too_large());
    }
    let mut total = 0;
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(unreadable)?;
        let (name, size) = (String::from_utf8_lossy(part.name_raw()).to_lowercase(), part.size());
        total = size.saturating_add(total);
        let is_shared = !name.contains("sheets/") && (name.ends_with(".xml") || name.ends_with(".rels"));
        if total > MOST_BYTES as u64 || (is_shared && size > MOST_SHARED_BYTES) {
            return Err(too_large());
        }
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(unreadable)? > size {
            return Err(unreadable("a part is larger than its directory says"));
        }
    }
    Ok(())
}

impl Workbook {
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        check_size(&bytes)?;
        let book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        Ok(Self { sheets: book.sheet_names(), book })
    }

    /// The sheet with this name, or else at this position from 1.
    pub fn find(&self, wanted: &str) -> Result<usize, String> {
        let named =
            self.sheets.iter().position(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let placed = wanted.parse::<usize>().ok().filter(|at| (1..=self.sheets.len()).contains(at));
        named.or(placed.map(|at| at - 1)).ok_or_else(|| {
            format!(
                "there is no sheet `{wanted}`; {}",
                suggest(wanted, self.sheets.iter().map(String::as_str))
            )
        })
    }

    pub fn text(&mut self, sheet: usize) -> Result<String, String> {
        let mut cells = match self.book.worksheet_cells_reader(&self.sheets[sheet]) {
            Err(XlsxError::NotAWorksheet(_)) => return Ok(String::new()),
            cells => cells.map_err(unreadable)?,
        };
        // A row ends at its last filled cell, and is padded once the widest is known.
        let (mut text, mut ends, mut column, mut widest) = (String::new(), Vec::new(), 0, 0);
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (row, place) = cell.get_position();
            if *cell.get_value() == DataRef::Empty {
                continue;
            }
            widest = widest.max(place as usize);
            if text.len() + (row as usize + 1).saturating_mul(widest + 1) > MOST_BYTES {
                return Err("the sheet unpacks to more than 1 GB; save its table alone".into());
            }
            while ends.len() < row as usize {
                ends.push((text.len(), std::mem::take(&mut column)));
            }
            text.extend(std::iter::repeat_n(',', (place as usize).saturating_sub(column)));
            column = place as usize;
            spell(cell.get_value(), &mut text);
        }
        ends.push((text.len(), column));
        let (mut padded, mut start) = (String::with_capacity(text.len()), 0);
        for (end, column) in ends {
            padded += &text[std::mem::replace(&mut start, end)..end];
            padded.extend(std::iter::repeat_n(',', widest - column).chain(['\n']));
        }
        Ok(padded)
    }
}

fn spell(value: &DataRef, to: &mut String) {
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "));
    // Writing to a string cannot fail.
    let _ = match value {
        DataRef::Int(number) => write!(to, "{number}"),
        DataRef::Float(number) => {
            write!(to, "{}", zmij::Buffer::new().format(*number).trim_end_matches(".0"))
        }
        DataRef::Bool(truth) => write!(to, "{truth}"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            write!(to, "{}", quoted(text))
        }
        DataRef::SharedString(text) => write!(to, "{}", quoted(text)),
        DataRef::DateTime(time) if time.is_duration() => write!(to, "{}", time.as_f64() * 86_400.0),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date =
                if time.as_f64() < 1.0 { String::new() } else { format!("{year}-{month:02}-{day:02} ") };
            write!(to, "{date}{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::Error(error) => write!(to, "{error}"),
        DataRef::Empty => Ok(()),
    };
}
