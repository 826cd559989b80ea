//! The runs file: a CSV row for each run of a sweep, with its setting and a fingerprint of its data.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::group::spell;
use super::study::MOST_RUNS;
use super::{End, Group, Outcome, Sweep};
use crate::{Error, Recipe, Result};

const OUTCOME: [&str; 6] = ["seed", "epochs", "loss", "holdout_loss", "converged", "end"];
/// The column of the option `epochs`, since that name is taken.
const EPOCH_CAP: &str = "epoch_cap";
const DATA: &str = "data";
const MOST_TITLE_BYTES: u64 = 1 << 16;

/// All that decides a run's result, beside its seed and the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Setting {
    #[serde(flatten)]
    pub recipe: Recipe,
    pub holdout: Option<f64>,
}

impl Setting {
    pub fn options(&self) -> Map<String, Value> {
        if let Value::Object(options) = json!(self) { options } else { Map::new() }
    }

    pub fn cells(&self) -> Vec<String> {
        self.options().values().map(spell).collect()
    }

    /// Such as `lr 0.5`: what sets it apart from the nearest of the others.
    pub fn differences<'a>(&self, others: impl Iterator<Item = &'a Self>) -> String {
        let from = |other: &Self| -> Vec<String> {
            let pairs = self.options().into_iter().zip(other.options().into_values());
            let differing = pairs.filter(|((_, own), its)| own != its);
            differing
                .map(
                    |((name, own), _)| {
                        if own.is_null() { format!("no {name}") } else { format!("{name} {}", spell(&own)) }
                    },
                )
                .collect()
        };
        others.map(from).min_by_key(Vec::len).unwrap_or_default().join(", ")
    }

    fn parse<'a>(cells: impl Iterator<Item = (&'a str, &'a str)>) -> serde_json::Result<Self> {
        let scalar = |text: &str| match text.to_lowercase() {
            text if text.is_empty() => Value::Null,
            text => text.replace(',', ".").trim_end_matches(".0").parse().unwrap_or(Value::String(text)),
        };
        let entry = |(name, text): (&str, &str)| match name {
            "hidden" | "nodes" => {
                (name.to_owned(), text.split(',').filter(|_| text != "0").map(scalar).collect())
            }
            EPOCH_CAP => ("epochs".to_owned(), scalar(text)),
            _ => (name.to_owned(), scalar(text)),
        };
        serde_json::from_value(cells.map(entry).collect())
    }
}

pub(super) fn write_header(setting: &Setting, to: &mut dyn Write) -> io::Result<()> {
    let options = setting.options();
    let names = options.keys().map(|name| if name == "epochs" { EPOCH_CAP } else { name });
    writeln!(to, "{}", OUTCOME.into_iter().chain(names).chain([DATA]).collect::<Vec<_>>().join(","))
}

pub(super) fn write_rows(
    setting: &Setting,
    data: &str,
    seed: u64,
    outcomes: &[Outcome],
    to: &mut dyn Write,
) -> io::Result<()> {
    let mut ending = csv::Writer::from_writer(Vec::new());
    ending.write_record(setting.cells().iter().map(String::as_str).chain([data]))?;
    let ending = ending.into_inner().map_err(csv::IntoInnerError::into_error)?;
    let mut digits = [zmij::Buffer::new(), zmij::Buffer::new()];
    for (run, outcome) in (0..).zip(outcomes).filter(|(_, outcome)| outcome.end != End::Interrupted) {
        let ([first, second], Outcome { epochs, end, .. }) = (&mut digits, *outcome);
        let (loss, holdout_loss) =
            (first.format(outcome.loss), outcome.holdout_loss.map_or("", |loss| second.format(loss)));
        let converged = u8::from(end == End::Converged);
        write!(to, "{},{epochs},{loss},{holdout_loss},{converged},{end},", seed.wrapping_add(run))?;
        to.write_all(&ending)?;
    }
    Ok(())
}

/// What a runs file holds.
#[derive(Debug)]
pub struct Runs {
    file: String,
    pub(super) data: Option<String>,
    /// By their cells.
    pub(super) settings: IndexMap<Vec<String>, Spans>,
}

/// The runs of one setting.
#[derive(Debug)]
pub(super) struct Spans {
    pub setting: Setting,
    /// Runs of consecutive seeds, by the first.
    pub spans: BTreeMap<u64, Vec<Outcome>>,
}

impl Spans {
    /// Returns the outcome that the seed already has, if any.
    fn add(&mut self, seed: u64, outcome: Outcome) -> Option<Outcome> {
        match self.spans.range_mut(..=seed).next_back() {
            Some((first, span)) if seed - first < span.len() as u64 => {
                return Some(span[(seed - first) as usize]);
            }
            Some((first, span)) if seed - first == span.len() as u64 => span.push(outcome),
            _ => drop(self.spans.insert(seed, vec![outcome])),
        }
        None
    }
}

impl Runs {
    /// Reads a file that [`Study::write_runs`](crate::Study::write_runs) wrote.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(&path.display().to_string(), File::open(path).map_err(Error::io("read", path.display()))?)
    }

    /// The same from a stream. `file` is its name in messages.
    pub fn read(file: &str, from: impl Read) -> Result<Self> {
        let located = |line, problem: String| Error::Table { file: file.to_owned(), line, problem };
        let (mut from, mut header_line) = (BufReader::new(from), 1);
        let header =
            Header::find(&mut from, &mut header_line).map_err(Error::io("read", file))?.ok_or_else(|| {
                located(
                    None,
                    format!(
                        "a runs file is UTF-8 text with the columns {}, as `sweep --runs` writes it",
                        OUTCOME.join(", ")
                    ),
                )
            })?;
        let line = |position: Option<&csv::Position>| position.map(|position| header_line + position.line());
        let unreadable = |cause: csv::Error| located(line(cause.position()), cause.to_string());
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(header.separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(from);
        let mut runs = Self { file: file.to_owned(), data: None, settings: IndexMap::new() };
        let (mut row, mut last_row, mut place, mut count) = (StringRecord::new(), StringRecord::new(), 0, 0);
        while reader.read_record(&mut row).map_err(unreadable)? {
            let fault = |problem| located(line(row.position()), problem);
            if row.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            if row.len() != header.names.len() {
                return Err(fault(format!(
                    "it has {} cells, and the header has {}",
                    row.len(),
                    header.names.len()
                )));
            }
            if count == 0 || header.others.iter().any(|&at| row[at] != last_row[at]) {
                place = runs.place_of(&header, &row).map_err(fault)?;
                last_row.clone_from(&row);
            }
            let (seed, outcome) = parse_outcome(header.outcome.map(|at| row[at].trim())).map_err(fault)?;
            // A grid can hold one setting twice, as when `lm` meets two rates.
            if runs.settings[place].add(seed, outcome).is_some_and(|earlier| earlier != outcome) {
                return Err(fault(format!(
                    "seed {seed} of this setting stands twice, with different results"
                )));
            }
            count += 1;
            if count > MOST_RUNS {
                return Err(fault(format!("the limit is {MOST_RUNS} runs")));
            }
        }
        Ok(runs)
    }

    fn place_of(&mut self, header: &Header, row: &StringRecord) -> Result<usize, String> {
        let cells = || header.others.iter().map(|&at| (header.names[at].as_str(), row[at].trim()));
        if let Some((_, data)) = cells().find(|&(name, _)| name == DATA)
            && self.data.get_or_insert_with(|| data.to_owned()) != data
        {
            return Err("this run was trained on other data than those above".into());
        }
        let setting =
            Setting::parse(cells()).map_err(|cause| format!("its setting cannot be read: {cause}"))?;
        let entry = self.settings.entry(setting.cells());
        let place = entry.index();
        entry.or_insert(Spans { setting, spans: BTreeMap::new() });
        Ok(place)
    }

    /// The lowest seed of its runs.
    pub fn first_seed(&self) -> Option<u64> {
        self.settings.values().filter_map(|runs| runs.spans.keys().next().copied()).min()
    }

    pub(super) fn error(&self, problem: String) -> Error {
        Error::Table { file: self.file.clone(), line: None, problem }
    }
}

/// Where the columns are, since a spreadsheet may have saved the file again.
struct Header {
    separator: u8,
    names: Vec<String>,
    /// The places of [`OUTCOME`].
    outcome: [usize; 6],
    others: Vec<usize>,
}

impl Header {
    /// Reads up to its end, and counts the lines.
    fn find(from: &mut impl BufRead, line: &mut u64) -> io::Result<Option<Self>> {
        let mut start = from.take(MOST_TITLE_BYTES);
        while !start.fill_buf()?.is_empty() {
            let bytes = start.by_ref().bytes().take_while(|byte| !matches!(byte, Ok(b'\r' | b'\n')));
            let text = String::from_utf8_lossy(&bytes.collect::<io::Result<Vec<u8>>>()?).to_lowercase();
            let is_half_of_crlf = start.fill_buf()?.starts_with(b"\n");
            start.consume(usize::from(is_half_of_crlf));
            for separator in *b",;\t" {
                let name = |name: &str| name.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
                let names: Vec<String> = text.split(char::from(separator)).map(name).collect();
                let places: Vec<usize> = OUTCOME
                    .iter()
                    .filter_map(|wanted| names.iter().position(|name| name == wanted))
                    .collect();
                if let Ok(outcome) = <[usize; 6]>::try_from(places) {
                    let others = (0..names.len()).filter(|at| !outcome.contains(at)).collect();
                    return Ok(Some(Self { separator, names, outcome, others }));
                }
            }
            *line += 1;
        }
        Ok(None)
    }
}

fn parse_outcome(cells: [&str; 6]) -> Result<(u64, Outcome), String> {
    fn cell<T: FromStr>(cells: &[&str], at: usize, is_valid: fn(&T) -> bool) -> Result<T, String> {
        let text = cells[at];
        let value = text.parse().or_else(|_| text.replace(',', ".").trim_end_matches(".0").parse());
        value.ok().filter(is_valid).ok_or_else(|| format!("`{}` cannot be `{text}`", OUTCOME[at]))
    }
    let loss = |at| cell(&cells, at, |loss: &f64| *loss >= 0.0);
    let holdout_loss = (!cells[3].is_empty()).then(|| loss(3)).transpose()?;
    let (end, epochs) = (cell(&cells, 5, |end| *end != End::Interrupted)?, cell(&cells, 1, |_| true)?);
    Ok((cell(&cells, 0, |_| true)?, Outcome { epochs, loss: loss(2)?, holdout_loss, end }))
}

impl Sweep {
    /// The statistics of the runs of several files. It refuses a run that is in two of them, and runs on other data.
    ///
    /// The files hold no nets, so there is no best model and no diagnosis.
    pub fn of_runs(mut files: Vec<Runs>) -> Result<Self> {
        files.sort_by_key(Runs::first_seed);
        let mut merged = IndexMap::<&Vec<String>, (&Setting, Vec<(u64, &Vec<Outcome>, &Runs)>)>::new();
        let marked = files.iter().find(|runs| runs.data.is_some());
        for runs in &files {
            if let Some(other) = marked.filter(|other| runs.data.is_some() && runs.data != other.data) {
                return Err(
                    runs.error(format!("its runs were trained on other data than those of {}", other.file))
                );
            }
            for (cells, Spans { setting, spans }) in &runs.settings {
                let (_, known) = merged.entry(cells).or_insert((setting, Vec::new()));
                known.extend(spans.iter().map(|(&seed, span)| (seed, span, runs)));
            }
        }
        let mut groups = Vec::new();
        for (setting, mut spans) in merged.into_values() {
            spans.sort_by_key(|&(seed, ..)| seed);
            for (&(first, span, other), &(seed, _, runs)) in spans.iter().zip(&spans[1..]) {
                if seed - first < span.len() as u64 {
                    return Err(runs.error(format!("its seeds overlap with those of {}, from {seed}; give each part its own range with --seed and --seeds", other.file)));
                }
            }
            groups.push(Group::new(
                setting.clone(),
                spans.iter().flat_map(|(_, span, _)| *span).copied().collect(),
            ));
        }
        let seed =
            files.iter().find_map(Runs::first_seed).ok_or(Error::Data("the files hold no runs".into()))?;
        Ok(Self { seed, groups, best: None })
    }
}
