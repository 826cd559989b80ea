//! Finds the header and the first row of data, among titles, comments and units.

use std::collections::HashMap;

use super::cell::Cell;
use super::dialect::{Line, is_comment};
use super::kind::are_keys;
use super::{Fault, Kind, Separator, TableColumn};

const UNITS: &str = "s ms us min h hz khz rpm m mm cm km in ft g kg lb n kn nm pa kpa hpa mpa bar mbar psi torr \
    k c f degc degf deg rad v mv a ma w kw j kj ohm ohms kohm l ml db ppm lux counts unit units none";

pub(super) struct Layout {
    pub columns: Vec<TableColumn>,
    pub header: Option<Line>,
    pub first_data_line: u64,
    /// The fields that may hold something.
    pub width: usize,
    /// The fields in a row, with any empty ones at its end.
    pub fields: usize,
}

/// What the rows in the later half look like. Titles are all in the earlier half, or too few to count.
struct Body {
    fields: usize,
    width: usize,
    kinds: Vec<Kind>,
}

impl Body {
    fn of(rows: &[&Line]) -> Self {
        let rows = if rows.len() > 20 { &rows[rows.len() / 2..] } else { rows };
        let mut votes = HashMap::new();
        for (age, row) in rows.iter().rev().enumerate() {
            let vote = votes.entry(row.texts.len()).or_insert((0, 0));
            *vote = (vote.0 + 1 + usize::from(row.numbers() == row.filled()), age);
        }
        let fields = votes.into_iter().max_by_key(|&(_, vote)| vote).map_or(0, |(fields, _)| fields);
        let usual = || rows.iter().filter(|row| row.texts.len() == fields);
        let kind = |at: usize| {
            let texts = usual().filter(|row| row.cells[at] == Cell::Text).count();
            // Labels above a short table are text too, but they never come after its last row.
            let ends_in_numbers = usual().rev().take(2).all(|row| matches!(row.cells[at], Cell::Number(_)));
            match usual().filter(|row| matches!(row.cells[at], Cell::Number(_))).count() {
                0 if texts == 0 => Kind::Empty,
                numbers if numbers >= texts || (ends_in_numbers && rows.len() <= 20) => Kind::Number,
                _ => Kind::Text,
            }
        };
        Self {
            fields,
            width: usual().map(|row| row.filled()).max().unwrap_or(0),
            kinds: (0..fields).map(kind).collect(),
        }
    }

    /// How many numbers, and how many texts, a line has in the numeric columns.
    fn tally(&self, line: &Line) -> (usize, usize) {
        let cells = || {
            line.cells
                .iter()
                .zip(&self.kinds)
                .filter(|(_, kind)| **kind == Kind::Number)
                .map(|(cell, _)| cell)
        };
        (
            cells().filter(|cell| matches!(cell, Cell::Number(_))).count(),
            cells().filter(|&&cell| cell == Cell::Text).count(),
        )
    }

    fn is_row(&self, line: &Line) -> bool {
        let (numbers, texts) = self.tally(line);
        numbers > 0 && texts == 0 && line.filled() == self.width
    }
}

impl Layout {
    pub fn find(lines: &[Line], separator: Separator, header_line: Option<u64>) -> Result<Self, Fault> {
        let is_data = |line: &&Line| {
            line.numbers() > 0 && !is_comment(&line.texts[0]) && Some(line.number) > header_line
        };
        let rows: Vec<&Line> = lines.iter().filter(is_data).collect();
        let body = Body::of(&rows);
        let Some(first) = lines.iter().position(|line| is_data(&line) && body.is_row(line)) else {
            let problem = if lines.is_empty() { "it is empty" } else { "it has no rows of numbers" };
            return Self::of_words(lines, header_line)
                .ok_or_else(|| (None, format!("{problem}; give a table with a row for each sample")));
        };
        let (header, first_data_line) = match header_line {
            // A data frame without names is saved under the numbers of its columns.
            None if is_numbering(&lines[0].texts) && has_fractions(&rows) => {
                (Some(&lines[0]), lines[0].number + 1)
            }
            None => find_header(&lines[..=first], &body, separator)?,
            Some(0) => (None, 1),
            Some(number) => match lines.iter().find(|line| line.number == number) {
                Some(line) => (Some(line), number + 1),
                None => return Err((Some(number), "--header-line names an empty line".into())),
            },
        };
        let rows: Vec<&Line> = rows.into_iter().filter(|row| row.number >= first_data_line).collect();
        let mut names = header.map_or_else(Vec::new, |line| names(line, &body));
        // R writes no name above its row names.
        if header.is_some() && names.len() + 1 == body.width {
            let firsts: Vec<f64> = rows.iter().filter_map(|row| row.cells[0].number()).collect();
            if body.kinds[0] == Kind::Number && !are_keys(&firsts) {
                return Err(mismatch(header.map_or(0, |line| line.number), names.len(), body.width));
            }
            names.insert(0, String::new());
        }
        Ok(Self::new(header, &names, first_data_line, &body, &rows))
    }

    /// A table without numbers. Its first full line is the header, unless one of its texts recurs below.
    fn of_words(lines: &[Line], header_line: Option<u64>) -> Option<Self> {
        let lines: Vec<&Line> = lines.iter().filter(|line| !is_comment(&line.texts[0])).collect();
        let body = Body::of(&lines);
        let top = match header_line {
            Some(number @ 1..) => lines.iter().position(|line| line.number == number)?,
            _ => lines.iter().position(|line| line.filled() == body.width)?,
        };
        let (first, below) = (lines[top], &lines[top + 1..]);
        let recurs = |at: usize| below.iter().any(|line| line.texts.get(at) == first.texts.get(at));
        let is_header = header_line.map_or_else(|| !(0..body.width).any(recurs), |number| number > 0);
        let rows = &lines[top + usize::from(is_header)..];
        let names = if is_header { names(first, &body) } else { Vec::new() };
        Some(Self::new(is_header.then_some(first), &names, rows.first()?.number, &body, rows))
    }

    fn new(
        header: Option<&Line>,
        names: &[String],
        first_data_line: u64,
        body: &Body,
        rows: &[&Line],
    ) -> Self {
        let (width, used) =
            (body.width.max(names.len()), body.kinds.iter().filter(|kind| **kind != Kind::Empty).count());
        let column = |at: usize| {
            let name = header.map(|_| names.get(at).map_or("", String::as_str));
            TableColumn::judge(at, name, body.kinds.get(at).copied().unwrap_or(Kind::Empty), rows, used)
        };
        let columns = (0..width).map(column).collect();
        Self { columns, header: header.cloned(), first_data_line, width, fields: body.fields }
    }
}

/// Whether a line is 0, 1, 2, …, perhaps after an empty corner.
pub(super) fn is_numbering(texts: &[String]) -> bool {
    let texts = &texts[usize::from(texts[0].is_empty())..];
    texts.len() > 2 && texts.iter().enumerate().all(|(at, text)| *text == at.to_string())
}

/// Whether every row but the first has a number that is not whole.
fn has_fractions(rows: &[&Line]) -> bool {
    rows.len() > 1 && rows[1..].iter().all(|row| row.texts.iter().any(|text| text.contains(['.', ','])))
}

/// Walks up from the last line, which is a whole row. Returns the header and the first line of data.
fn find_header<'a>(
    lines: &'a [Line],
    body: &Body,
    separator: Separator,
) -> Result<(Option<&'a Line>, u64), Fault> {
    let (mut start, mut commented) = (u64::MAX, None);
    let is_header = |line: &Line| {
        let names = names(line, body);
        let named = names.iter().filter(|name| !name.is_empty()).count();
        (body.width..=body.fields.max(body.width)).contains(&names.len())
            && (2 * named > names.len() || named + 1 == names.len())
    };
    for (at, line) in lines.iter().enumerate().rev() {
        let (numbers, texts) = body.tally(line);
        if is_comment(&line.texts[0]) {
            let columns_agree = separator != Separator::Space || line.numbers() == 0;
            commented =
                commented.or((at + 2 == lines.len() && is_header(line) && columns_agree).then_some(line));
        } else if texts == 0 && (numbers > 0 || line.filled() == body.width)
            || (numbers > 0 && line.filled() == body.width)
        {
            // A row, perhaps with a gap or a typo. Reading it will tell.
            start = line.number;
        } else if let Some(above) = at
            .checked_sub(1)
            .map(|at| &lines[at])
            .filter(|above| is_units(line) && above.numbers() == 0 && is_header(above))
        {
            return Ok((Some(above), start));
        } else if numbers == 0
            && (is_header(line)
                || (body.width > 2
                    && names(line, body).len() + 1 == body.width
                    && separator != Separator::Space))
        {
            return Ok((Some(line), start));
        } else if numbers == 0 && separator != Separator::Space && 2 * line.filled() > body.width.max(3) {
            return Err(mismatch(line.number, line.filled(), body.width));
        } else {
            break;
        }
    }
    Ok((commented, start))
}

fn mismatch(line: u64, names: usize, fields: usize) -> Fault {
    (
        Some(line),
        format!(
            "the header has {names} names, but the rows have {fields} fields; mend it, or choose the header with --header-line"
        ),
    )
}

/// A header's names, without a comment mark or label, and with `Thrust (lbf, output)` in one piece.
fn names(line: &Line, body: &Body) -> Vec<String> {
    let mut names = Vec::<String>::new();
    for text in &line.texts[..line.filled()] {
        let is_open = |name: &String| name.matches(['(', '[']).count() > name.matches([')', ']']).count();
        match names.last_mut() {
            Some(last) if line.filled() > body.width && (is_open(last) || text.starts_with(['(', '['])) => {
                *last += if is_open(last) { ", " } else { " " };
                *last += text;
            }
            _ => names.push(text.clone()),
        }
    }
    let extra = names.len() > body.width;
    if let Some(first) = names.first_mut() {
        let bare = first.trim_start_matches(['#', '%', '/']).trim_start();
        if extra && (bare.is_empty() || bare.ends_with(':')) {
            names.remove(0);
        } else if is_comment(first) && !bare.is_empty() {
            *first = bare.to_owned();
        }
    }
    names
}

fn is_units(line: &Line) -> bool {
    let is_unit = |text: &String| {
        text.len() <= 1 && !text.starts_with(char::is_alphabetic)
            || text.starts_with(['[', '('])
            || (text.chars().count() <= 8
                && text.contains(['/', '°', '%', 'µ', 'Ω', '^', '²', '³', '\u{fffd}']))
            || UNITS.split_whitespace().any(|unit| unit.eq_ignore_ascii_case(text))
    };
    line.texts.iter().all(is_unit)
}
