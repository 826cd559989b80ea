//! Everything that can go wrong, each with its place and its remedy.

use std::io;
use std::ops::Range;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The message says where, and what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message shows what its fields hold")]
pub enum Error {
    /// A file or stream could not be read or written.
    #[error("cannot {action} {file}: {cause}")]
    Io { action: &'static str, file: String, cause: io::Error },

    /// A table is malformed, or lacks what was asked of it.
    #[error("{file}{}: {problem}", line.map_or(String::new(), |line| format!(", line {line}")))]
    Table { file: String, line: Option<u64>, problem: String },

    /// A formula cannot be parsed, or is not finite. `span` is a range of bytes in `text`.
    #[error("{problem}\n{}", underline(text, span))]
    Formula { text: String, span: Range<usize>, problem: String },

    /// The program that was to supply the targets failed.
    #[error("the program `{program}` {problem}")]
    Command { program: String, problem: String },

    /// The numbers given cannot be trained on, or do not suit the model.
    #[error("{0}")]
    Data(String),

    /// An option has an impossible value. `option` is its name on the command line.
    #[error("--{option}: {problem}")]
    Setting { option: &'static str, problem: String },

    /// A model file is damaged, or comes from a later version.
    #[error("{file} is not a usable model: {problem}")]
    Model { file: String, problem: String },

    /// Another tool's net is damaged, or uses something that leastnet lacks.
    #[error("cannot import {file}: {problem}")]
    Import { file: String, problem: String },

    /// A model cannot be written in the form that was asked for.
    #[error("cannot export to {file}: {problem}")]
    Export { file: String, problem: String },

    /// There is no GPU to use, or it failed.
    #[error("{0}")]
    Device(String),

    /// No run ended with a usable net.
    #[error(
        "every run diverged ({runs} tried), so the rate is too high; try a tenth of the --lr, or leave out --plain so that the data is scaled"
    )]
    Diverged { runs: u64 },

    /// The work was stopped before it had any result.
    #[error("stopped before any run had a result")]
    Interrupted,
}

impl Error {
    pub(crate) fn setting(option: &'static str, problem: impl Into<String>) -> Self {
        Self::Setting { option, problem: problem.into() }
    }

    pub(crate) fn io(action: &'static str, file: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, file: file.to_string(), cause }
    }
}

/// The line of `text` that holds `span`, cut to a readable length, with carets under the span.
fn underline(text: &str, span: &Range<usize>) -> String {
    const CONTEXT: usize = 70;
    let (before, after) = text.split_at_checked(span.start).unwrap_or((text, ""));
    let lead: Vec<char> = before.chars().rev().take_while(|&c| c != '\n').take(CONTEXT).collect();
    let rest: String = after.chars().take_while(|&c| c != '\n').take(CONTEXT).collect();
    let carets = rest.char_indices().take_while(|&(at, _)| at < span.len()).count().max(1);
    let line: String = lead.iter().rev().copied().chain(rest.chars()).collect();
    format!("  {}\n  {}{}", line.replace('\t', " "), " ".repeat(lead.len()), "^".repeat(carets))
}

/// "did you mean `x`?" if a name is close to `wanted`, and otherwise the first of the names.
pub(crate) fn suggest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let names: Vec<&str> = names.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &name.to_lowercase());
    match names.iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness > 0.7 => format!("did you mean `{name}`?"),
        _ if names.len() > SHOWN => format!("the names are {}, …", names[..SHOWN].join(", ")),
        _ => format!("the names are {}", names.join(", ")),
    }
}
