//! Where the samples come from.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use leastnet::{
    COMMAND_TIMEOUT, DateOrder, Form, Formula, Function, Input, Model, Result, Samples, Selection, Separator,
    Table, TableOptions,
};

use super::{misuse, one_of, parse_plainly};

#[derive(Args)]
#[command(next_help_heading = "Source", group(ArgGroup::new("source").required(true)))]
pub struct SourceArgs {
    /// A table (delimited text or .xlsx), or - for standard input
    #[arg(group = "source")]
    pub file: Option<PathBuf>,
    /// Statements such as 'g = ln(H/100); y = 2*g'
    #[arg(long, group = "source", value_name = "TEXT", allow_hyphen_values = true)]
    pub formula: Option<String>,
    /// A program that reads rows of inputs as CSV, and writes a row of outputs for each
    #[arg(long, group = "source", value_name = "PROGRAM")]
    pub command: Option<String>,
    /// Give up on the program if it writes nothing for this long
    #[arg(long, value_name = "SECONDS", conflicts_with_all = ["file", "formula"], default_value_t = COMMAND_TIMEOUT.as_secs(), value_parser = clap::value_parser!(u64).range(1..=1 << 30))]
    timeout: u64,
    /// The columns or statements to predict [default: the last]
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with = "command")]
    pub target: Vec<String>,
    /// The columns to read, by name or position from 1 [default: the other numbers and categories]
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with_all = ["formula", "command"])]
    inputs: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with_all = ["formula", "command"])]
    ignore: Vec<String>,
    /// Columns whose numbers are labels, such as the number of a device
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with_all = ["formula", "command"])]
    categories: Vec<String>,
    /// Use a random extract of N rows of the table
    #[arg(long, value_name = "N", conflicts_with_all = ["formula", "command"])]
    sample: Option<usize>,
    /// An input of the formula, program or model, such as x=0..pi/2. Give one for each, in order
    #[arg(long, value_name = "NAME=LO..HI", value_parser = parse_plainly::<Input>)]
    range: Vec<Input>,
    /// An input that takes whole numbers only, such as an ADC reading
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    pub integer: Vec<String>,
    /// How many points of the formula or program to take [default: 1024 to 8192]
    #[arg(long, value_name = "N", conflicts_with = "file")]
    pub samples: Option<usize>,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Reading a table")]
pub struct TableArgs {
    /// Add a column that is computed from others, such as 'adc = 1024*R/(R + 10000)'. May be repeated
    #[arg(long, value_name = "NAME=FORMULA")]
    derive: Vec<String>,
    /// Another spelling of a missing value, such as -999. May be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// A number that is real, though it looks like the mark of a gap. May be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    keep: Vec<f64>,
    /// The sheet of a workbook, by name or position from 1 [default: the first with a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// A row for each sample, a 2-D map with two axes, or FANN's format [default: worked out from the file]
    #[arg(long, value_parser = one_of::<Form>())]
    form: Option<Form>,
    /// Whether a date such as 01/02/2024 has the day or the month first [default: worked out from the file]
    #[arg(long, value_name = "ORDER", value_parser = one_of::<DateOrder>())]
    dates: Option<DateOrder>,
    /// comma, tab, semicolon, bar or space [default: worked out from the file]
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark [default: worked out from the file]
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal: Option<String>,
    /// The line of the header, or 0 for none [default: worked out from the file]
    #[arg(long, value_name = "N")]
    header_line: Option<u64>,
}

impl TableArgs {
    pub fn open(&self, path: &Path) -> Result<Table<'static>> {
        let decimal = self.decimal.as_ref().and_then(|mark| mark.chars().next());
        let mut table = Table::open(
            path,
            &TableOptions {
                missing: self.missing.clone(),
                separator: self.separator,
                decimal,
                header_line: self.header_line,
                keep: self.keep.clone(),
                form: self.form,
                sheet: self.sheet.clone(),
                dates: self.dates,
            },
        )?;
        self.derive.iter().try_for_each(|text| table.derive(text)).map(|()| table)
    }
}

impl SourceArgs {
    /// Returns the samples, and where they came from in words. With a model, they are its columns.
    pub fn load(&self, model: Option<&Model>) -> Result<(Samples, String)> {
        if let Some(path) = &self.file {
            if !self.range.is_empty() {
                return Err(misuse("range", "a table has the ranges of its rows"));
            }
            let table = self.table.open(path)?;
            let selection = Selection {
                inputs: self.inputs.clone(),
                targets: self.target.clone(),
                ignore: self.ignore.clone(),
                categories: self.categories.clone(),
                sample: self.sample,
            };
            let reading = format!("{} ({table})", path.display());
            let samples = match model {
                Some(model) => model.samples_from(table, &selection),
                None => table.samples(&selection),
            };
            return Ok((samples?, reading));
        }
        let inputs = self.ranges(model)?;
        match (&self.formula, &self.command) {
            (Some(text), _) => {
                Ok((Formula::parse(text, inputs, &self.target)?.samples(self.samples)?, "the formula".into()))
            }
            (_, program) => Ok((
                self.function(program.as_deref().unwrap_or_default(), &inputs)?.samples(self.samples)?,
                "the program".into(),
            )),
        }
    }

    pub fn function<'a>(&self, program: &'a str, inputs: &'a [Input]) -> Result<Function<'a>> {
        Function::of_command(program, inputs, Duration::from_secs(self.timeout))
    }

    /// An option that was given, and that chooses among a table's columns or rows.
    pub fn table_option(&self) -> Option<&'static str> {
        let given = [
            ("target", !self.target.is_empty()),
            ("inputs", !self.inputs.is_empty()),
            ("sample", self.sample.is_some()),
            ("ignore", !self.ignore.is_empty()),
            ("categories", !self.categories.is_empty()),
        ];
        given.into_iter().find(|(_, is_given)| *is_given).map(|(option, _)| option)
    }

    /// A model supplies the order of the inputs, and the ranges if none are given.
    pub fn ranges(&self, model: Option<&Model>) -> Result<Vec<Input>> {
        if !self.table.derive.is_empty() {
            return Err(misuse("derive", "it adds a column to a table"));
        }
        let mut inputs = self.range.clone();
        if let Some(columns) = model.map(Model::inputs) {
            if inputs.is_empty() {
                inputs = columns.iter().map(Input::of).collect::<Result<_>>()?;
            }
            let place = |input: &Input| columns.iter().position(|column| column.name == input.name());
            if inputs.iter().all(|input| place(input).is_some()) {
                inputs.sort_by_key(place);
            }
        }
        if let Some(name) = self.integer.iter().find(|name| inputs.iter().all(|input| input.name() != *name))
        {
            return Err(misuse("integer", format!("`{name}` has no --range")));
        }
        let mark = |input: Input| {
            if self.integer.iter().any(|name| name == input.name()) { input.integer() } else { Ok(input) }
        };
        inputs.into_iter().map(mark).collect()
    }
}
