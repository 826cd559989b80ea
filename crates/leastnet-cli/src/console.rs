//! Text for people. Names come from users' files, so nothing reaches the terminal with its escapes.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use leastnet::text::tame;
use leastnet::{Error, Facts, Result};
use serde_json::Value;

/// Prints on stdout.
pub fn say(text: &str) -> Result<()> {
    writeln!(io::stdout(), "{}", tame(text)).map_err(stdout_error)
}

pub fn stdout_error(cause: io::Error) -> Error {
    Error::Io { action: "write", file: "the output".into(), cause }
}

/// Prints on stderr. If that is closed, there is nobody left to tell.
pub fn aside(text: &str) {
    writeln!(io::stderr(), "{}", tame(text)).ok();
}

/// A command's result, in both of its forms.
#[derive(Default)]
pub struct Report {
    pub text: String,
    pub json: Value,
    /// Whether an error budget was not met.
    pub is_unmet: bool,
}

impl Report {
    /// Adds a line with a label in the margin.
    pub fn line(&mut self, label: &str, text: impl AsRef<str>) {
        self.text += &labelled(label, text.as_ref());
        self.text.push('\n');
    }

    pub fn facts(&mut self, facts: Facts) {
        facts.into_iter().for_each(|(label, text)| self.line(label, text));
    }

    pub fn paragraph(&mut self, text: impl AsRef<str>) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self.text += text.as_ref();
        self.text += "\n\n";
    }

    pub fn print(&self, as_json: bool) -> Result<()> {
        if as_json { say(&self.json.to_string()) } else { say(self.text.trim_end()) }
    }
}

pub fn labelled(label: &str, text: &str) -> String {
    format!("{label:<9} {text}")
}

/// The first `labels` columns are set to the left, and the others to the right.
pub fn table(
    header: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Vec<String>>,
    labels: usize,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(AsRef::as_ref)).add_rows(rows);
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if at < labels {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}
