//! Works out the separator and the decimal mark from the start of a file.

use super::cell::{Cell, Notation};
use super::records::{Records, Separator};
use super::{Fault, TableOptions};

/// This many numbers with a telling mark settle which one is the decimal mark.
const ENOUGH_EVIDENCE: usize = 50;

/// One record of the file's start.
#[derive(Clone)]
pub(super) struct Line {
    pub number: u64,
    pub texts: Vec<String>,
    pub cells: Vec<Cell>,
}

impl Line {
    pub fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| matches!(cell, Cell::Number(_))).count()
    }

    /// Its fields, less any empty ones at the end.
    pub fn filled(&self) -> usize {
        self.texts.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1)
    }
}

pub(super) fn is_comment(first_field: &str) -> bool {
    first_field.starts_with(['#', '%']) && !first_field.starts_with("#N/A") && !first_field.ends_with('!')
        || first_field.starts_with("//")
}

/// Empty cells, or a rule such as `----+----`.
pub(super) fn is_blank(texts: &[String]) -> bool {
    texts.iter().all(|text| text != "-" && text.chars().all(|c| "-=_+|:\u{1a}".contains(c)))
}

pub(super) struct Dialect {
    pub separator: Separator,
    pub notation: Notation,
    pub lines: Vec<Line>,
    /// A number that either decimal mark would read, such as `1,234`, if nothing settles it.
    doubt: Option<(u64, String)>,
}

impl Dialect {
    /// The right separator is the one that puts the most digits into numbers.
    pub fn sniff(start: &[u8], options: &TableOptions) -> Result<Self, Fault> {
        use Separator::{Bar, Comma, Semicolon, Space, Tab};
        let read = |separator| Self::read(start, separator, options);
        let mut best = read(options.separator.unwrap_or(Comma));
        if options.separator.is_none() {
            for (separator, mark) in [(Tab, b'\t'), (Semicolon, b';'), (Bar, b'|'), (Space, b' ')] {
                // Spaces also occur within names and dates, so they count only if nothing else works.
                let worth_trying = match separator {
                    Space => best.is_unsplit() && best.merit().2 < 2,
                    // Without any separator, this is a single column that may have decimal commas.
                    Semicolon if best.lines.last().is_some_and(|line| line.texts.len() == 2) => true,
                    _ => start.contains(&mark),
                };
                if let Some(other) =
                    worth_trying.then(|| read(separator)).filter(|other| other.merit() > best.merit())
                {
                    best = other;
                }
            }
        }
        match best.doubt.take() {
            Some((line, text)) => {
                let problem = format!(
                    "the comma in `{text}` could mark decimals or thousands; give --decimal , or --decimal ."
                );
                Err((Some(line), problem))
            }
            None => Ok(best),
        }
    }

    fn read(start: &[u8], separator: Separator, options: &TableOptions) -> Self {
        let (mut records, mut lines) = (Records::new(start, separator), Vec::new());
        while records.advance().unwrap_or(false) {
            let texts = records.texts();
            if !is_blank(&texts) {
                lines.push(Line { number: records.line, texts, cells: Vec::new() });
            }
        }
        let (mut points, mut commas, mut doubt) = (0, 0, None);
        for line in lines.iter().rev().filter(|line| !is_comment(&line.texts[0])) {
            if points + commas > ENOUGH_EVIDENCE {
                break;
            }
            for text in line.texts.iter().filter(|text| text.contains([',', '.'])) {
                match [Notation::Point, Notation::Comma].map(|notation| notation.read(text.as_bytes())) {
                    [Cell::Number(_), Cell::Text] => points += 1,
                    [Cell::Text, Cell::Number(_)] => commas += 1,
                    [Cell::Number(_), Cell::Number(_)] if text.contains(',') => {
                        doubt = Some((line.number, text.clone()))
                    }
                    _ => {}
                }
            }
        }
        let notation = match options.decimal {
            Some(',') => Notation::Comma,
            Some(_) => Notation::Point,
            None if commas > points || (points == 0 && doubt.is_some()) => Notation::Comma,
            None if points > 0 => Notation::Point,
            None => Notation::Bare,
        };
        for line in &mut lines {
            let read = |text: &String| {
                if options.missing.contains(text) { Cell::Missing } else { notation.read(text.as_bytes()) }
            };
            line.cells = line.texts.iter().map(read).collect();
        }
        Self {
            separator,
            notation,
            lines,
            doubt: doubt.filter(|_| options.decimal.is_none() && points + commas == 0),
        }
    }

    fn data_lines(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.iter().filter(|line| line.numbers() > 0 && !is_comment(&line.texts[0]))
    }

    /// The digits read as numbers. Ties go to a dialect whose first line of text is as wide as its last row.
    /// Without any digits, they go to one that splits the last lines alike.
    fn merit(&self) -> (usize, bool, usize) {
        let cells = self.data_lines().flat_map(|line| line.texts.iter().zip(&line.cells));
        let numbers = cells.filter(|(_, cell)| **cell != Cell::Text);
        let digits = numbers.map(|(text, _)| text.bytes().filter(u8::is_ascii_digit).count()).sum();
        let first = self.lines.iter().find(|line| line.numbers() == 0 && !is_comment(&line.texts[0]));
        let widths = [first, self.data_lines().next_back()].map(|line| line.map(Line::filled));
        let mut last_widths = self.lines.iter().rev().take(3).map(|line| line.texts.len());
        let width =
            last_widths.next().filter(|&width| digits == 0 && last_widths.all(|other| other == width));
        (digits, widths[0] == widths[1], width.unwrap_or(0))
    }

    /// Whether rows stay in one piece, or have cells that are several numbers.
    fn is_unsplit(&self) -> bool {
        let is_several = |text: &String| {
            text.contains([' ', '\t'])
                && text.split_whitespace().all(|part| self.notation.read(part.as_bytes()) != Cell::Text)
        };
        let whole = self.data_lines().filter(|line| line.filled() > 1 && !line.texts.iter().any(is_several));
        2 * whole.count() <= self.lines.len()
    }
}
