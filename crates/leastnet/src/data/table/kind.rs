//! Tells what a column holds, from its name and its first cells.

use std::collections::HashSet;

use strum::Display;

use super::cell::Cell;
use super::dialect::Line;
use super::time::Reading;

/// A column is one of categories by default only if its first cells have at most this many.
const MOST_CATEGORIES: usize = 64;
/// A first or last word of a name that marks a count or a key.
const ID_WORDS: [&str; 14] = [
    "index", "id", "idx", "no", "nr", "num", "number", "row", "rowid", "rownames", "obs", "record",
    "unnamed", "serial",
];
/// These do so only as the whole name, and only over numbers that rise by ones.
const COUNT_WORDS: [&str; 7] = ["sample", "run", "case", "test", "point", "line", "entry"];
const TIME_WORDS: [&str; 8] = ["time", "timestamp", "ts", "date", "datetime", "epoch", "unix", "unixtime"];

/// What a column holds, judged by the start of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Numbers, perhaps with gaps.
    Number,
    /// A count of the rows, or a number that tells each from the others.
    #[strum(serialize = "row number")]
    RowNumber,
    /// Dates, times of day, or a count from 1970.
    Timestamp,
    /// Texts that recur.
    Category,
    /// Names or remarks: texts that seldom recur, or that most rows lack.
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
    /// Of timestamps that are written as text.
    pub(super) reading: Option<Reading>,
    /// Whether its numbers are written as `true` and `false`.
    pub(super) is_truth: bool,
}

impl TableColumn {
    pub(super) fn numbers(name: &str) -> Self {
        Self { name: name.to_owned(), kind: Kind::Number, reading: None, is_truth: false }
    }

    /// `rough` is `Number`, `Text` or `Empty`, and `name` is `None` in a table without a header.
    pub(super) fn judge(at: usize, name: Option<&str>, rough: Kind, rows: &[&Line], width: usize) -> Self {
        let cells = || rows.iter().filter_map(|row| Some((row.cells.get(at)?, row.texts[at].as_str())));
        let texts: Vec<&str> =
            cells().filter(|(cell, _)| **cell != Cell::Missing).map(|(_, text)| text).collect();
        let numbers: Vec<f64> = cells().filter_map(|(cell, _)| cell.number()).collect();
        // A column that is empty in the later rows may be filled in the earlier ones.
        let is_numeric = rough == Kind::Number || (rough == Kind::Empty && !numbers.is_empty());
        let reading = (!is_numeric && !texts.is_empty()).then(|| Reading::of(&texts)).flatten();
        let words = name.map(words);
        let distinct = || texts.iter().collect::<HashSet<_>>().len();
        let kind = match () {
            () if texts.is_empty() => Kind::Empty,
            () if reading.is_some() => Kind::Timestamp,
            // The only other column of a table is its axis, whatever it is called.
            () if is_numeric && width > 2 && is_id(at, words.as_deref(), &numbers, width) => Kind::RowNumber,
            () if is_numeric && width > 2 && is_clock(words.as_deref(), &numbers) => Kind::Timestamp,
            () if is_numeric => Kind::Number,
            () if 2 * texts.len() < rows.len() || distinct() > MOST_CATEGORIES.min(2 * texts.len() / 3) => {
                Kind::Text
            }
            () => Kind::Category,
        };
        let name = name.filter(|name| !name.is_empty()).map_or_else(|| format!("c{}", at + 1), str::to_owned);
        let is_truth =
            kind == Kind::Number && texts.iter().all(|text| text.starts_with(['t', 'T', 'f', 'F']));
        Self { name, kind, reading, is_truth }
    }
}

/// `PassengerId` and `passenger_id` both give `passenger` and `id`. A name without letters gives one empty word.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    spaced.trim().split(' ').map(str::to_lowercase).collect()
}

fn is_id(at: usize, words: Option<&[String]>, numbers: &[f64], width: usize) -> bool {
    let counts = numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let from_start = counts && numbers.first().is_some_and(|first| [0.0, 1.0].contains(first));
    let is_among = |list: &[&str], word: &String| list.contains(&word.as_str());
    are_keys(numbers)
        && match words {
            // No axis stands beside three other inputs.
            None => at == 0 && from_start && width > 4 && numbers.len() >= 20,
            Some([word]) if word.is_empty() => at == 0,
            Some([word]) if is_among(&COUNT_WORDS, word) => from_start,
            // `Id` is also a drain current, and `NO` a gas.
            Some([word]) => is_among(&ID_WORDS, word) && (counts || (at == 0 && word != "no")),
            // `Reynolds number` is not a count.
            Some([.., last]) => is_among(&ID_WORDS, last) && (from_start || last == "id"),
            Some([]) => false,
        }
}

/// Whether these are distinct whole numbers.
pub(super) fn are_keys(numbers: &[f64]) -> bool {
    let mut seen = HashSet::new();
    numbers.iter().all(|number| number.fract() == 0.0 && seen.insert(number.to_bits()))
}

/// Whether these are dates such as 20240131, a spreadsheet's days since 1900, or seconds to nanoseconds since 1970.
fn is_clock(words: Option<&[String]>, numbers: &[f64]) -> bool {
    let spans = [1.9e7..2.1e7, 5e8..3e9, 5e11..3e12, 5e14..3e15, 5e17..3e18];
    let is_named = |list: &[&str]| words.unwrap_or_default().iter().any(|word| list.contains(&word.as_str()));
    let are_within = |span: &std::ops::Range<f64>| numbers.iter().all(|number| span.contains(number));
    (is_named(&TIME_WORDS) && spans.iter().any(are_within))
        || (is_named(&["date", "datetime"]) && are_within(&(25e3..6e4)))
}
