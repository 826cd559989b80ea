//! What the text of one cell means.

/// The spellings of a gap, in lower case.
const GAPS: [&str; 11] = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "?", "-", "."];
/// Marks that only ever group digits.
const GROUPERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    Missing,
    Text,
}

impl Cell {
    pub fn number(self) -> Option<f64> {
        if let Self::Number(value) = self { Some(value) } else { None }
    }
}

/// How numbers are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    /// A decimal point, and nothing to show whether a comma would group digits.
    Bare,
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

pub(super) fn trim(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        field => field,
    }
}

impl Notation {
    #[inline]
    pub fn read(self, field: &[u8]) -> Cell {
        let field = trim(field);
        match fast_float2::parse::<f64, _>(field) {
            Ok(value) if !value.is_nan() && (self != Self::Comma || !field.contains(&b'.')) => {
                Cell::Number(value)
            }
            _ => self.read_unusual(String::from_utf8_lossy(field).trim()),
        }
    }

    #[cold]
    fn read_unusual(self, text: &str) -> Cell {
        if GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(text)) {
            return Cell::Missing;
        }
        if let Some(truth) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)) {
            return Cell::Number(truth as f64);
        }
        let (decimal, grouper) = match self {
            Self::Bare => ('.', ' '),
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        // Typeset minus signs, and Fortran's exponents.
        let text = text.replace(['−', '–'], "-").replace(['D', 'd'], "e");
        let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
        let groups: Vec<&str> = whole.split(|c| c == grouper || GROUPERS.contains(&c)).collect();
        let lead = groups[0].trim_start_matches(['-', '+']);
        let grouped = (1..=3).contains(&lead.len())
            && !lead.starts_with('0')
            && groups[1..]
                .iter()
                .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
        let plain =
            format!("{}{}{fraction}", groups.concat(), if whole.len() < text.len() { "." } else { "" });
        match plain.parse() {
            Ok(value) if groups.len() == 1 || grouped => Cell::Number(value),
            _ => Cell::Text,
        }
    }
}
