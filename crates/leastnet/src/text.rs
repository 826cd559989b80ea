//! Numbers and names, for people.

/// Four significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-3..1e6).contains(&size) => {
            format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.3e}"),
    }
}

/// With commas between the thousands.
pub fn count(value: impl TryInto<u64>) -> String {
    let mut digits = value.try_into().unwrap_or(u64::MAX).to_string();
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}

/// Such as "1 row" or "2,000 rows".
pub fn counted(value: impl TryInto<u64>, noun: &str) -> String {
    let count = count(value);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first dozen, and how many more there are.
pub fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    names[..names.len().min(SHOWN)].join(", ") + &more
}

/// Without the characters that command a terminal, or reorder the text around them. Line ends stay.
pub fn tame(text: &str) -> String {
    let is_wild = |c: char| {
        (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_wild, "\u{fffd}")
}

/// A cell that a spreadsheet will not run as a formula, and a terminal will not obey.
pub fn csv_text(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite) {
        "'"
    } else {
        ""
    };
    guard.chars().chain(text.chars().map(|c| if c.is_control() { ' ' } else { c })).collect()
}
