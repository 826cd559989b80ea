//! The command line.

mod export;
mod fit;
mod source;
mod training;

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
pub use export::{CodeArgs, ExportArgs, RehearseArgs};
pub use fit::FitArgs;
use leastnet::{Effort, Error, Input, Noise, Simd};
pub use source::{SourceArgs, TableArgs};
use strum::VariantNames;
pub use training::TrainingArgs;

/// The cheapest code that meets an error budget, and tiny neural nets trained by the thousand.
#[derive(Parser)]
#[command(name = "leastnet", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct Common {
    /// Print one JSON object in place of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Repeat a run [default: from the operating system]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Where to train
    #[arg(long, global = true, default_value = "cpu")]
    pub device: Device,
    /// The instruction set: auto, avx512, avx2, neon or scalar
    #[arg(long, global = true, default_value = "auto", value_name = "SET", value_parser = parse_plainly::<Simd>)]
    pub simd: Simd,
    /// The command line, without the name of the program.
    #[arg(skip)]
    pub words: Vec<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find cheap, verified code for a chip that stays within an error budget
    ///
    /// The source is a formula, a table, a program, or a model ending in .json
    Fit(FitArgs),
    /// Check the error of fitted code again
    Verify {
        /// A model file from `fit`
        model: PathBuf,
        /// How hard to search, and to try for a proof
        #[arg(long, default_value_t, value_parser = one_of::<Effort>())]
        effort: Effort,
    },
    /// Train a net. With no options, choose its size and settings from the data
    Train(TrainArgs),
    /// Train many settings × many seeds, and print statistics
    ///
    /// Repeat a training option to give it several values. Numbers also take lists and steps:
    /// --lr 0.5,2 or --lr 0.1..2:0.1
    Sweep(SweepArgs),
    /// Merge the runs files of sweeps over separate ranges of seeds, and print their statistics
    Summarize {
        /// Files from `sweep --runs`
        #[arg(required = true, value_name = "RUNS.csv")]
        files: Vec<PathBuf>,
        /// Write a report
        #[arg(short, long, value_name = "NAME.html")]
        output: Option<PathBuf>,
    },
    /// Write a model's outputs for each row of a table, as CSV
    Predict {
        /// A model file
        model: PathBuf,
        /// A table, or - for standard input
        file: PathBuf,
        /// The columns to read, by name or position [default: the model's]
        #[arg(long, value_delimiter = ',', value_name = "A,B")]
        inputs: Vec<String>,
        /// For classes, add a column with the probability of each
        #[arg(long)]
        probabilities: bool,
        #[command(flatten)]
        table: TableArgs,
    },
    /// Score a model on other data
    Eval {
        /// A model file
        model: PathBuf,
        #[command(flatten)]
        source: SourceArgs,
    },
    /// Write a model as C, Rust, Verilog or ONNX
    Export(ExportArgs),
    /// Train in the arithmetic of `export --trainer`, beside floating point, to check it before synthesis
    Rehearse(RehearseArgs),
    /// Read a net from FANN (.net), or from PyTorch, Keras or scikit-learn (.onnx)
    Import(ImportArgs),
    /// Show how a data file is read, or what a model holds
    Inspect {
        /// A table, or a model ending in .json
        file: PathBuf,
        #[command(flatten)]
        table: TableArgs,
    },
    /// Write pseudo-random bytes from chains of tiny nets. Not for keys
    ///
    /// A deterministic chain creates no entropy. It only spreads what the seed and the mixed samples hold
    Noise(NoiseArgs),
    /// List the instruction sets and GPUs that can train
    Devices,
    /// Print a script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// Run one of the two classic experiments
    Demo { experiment: Experiment },
}

#[derive(Args, Default)]
#[command(next_help_heading = "Watching")]
pub struct WatchArgs {
    /// Show the work while it runs: a live view on a terminal, and otherwise a line each second
    #[arg(long)]
    pub watch: bool,
    /// Write the same figures as CSV
    #[arg(long, value_name = "PATH")]
    pub log: Option<PathBuf>,
}

#[derive(Args)]
pub struct TrainArgs {
    /// Write the model (.json, .c with its .h, .rs or .onnx) or a report (.html). May be repeated
    #[arg(short, long, value_name = "PATH")]
    pub output: Vec<PathBuf>,
    /// Print the best run's loss at every Nth epoch
    #[arg(long, value_name = "N")]
    pub log_every: Option<u64>,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub training: TrainingArgs,
    #[command(flatten)]
    pub watch: WatchArgs,
}

#[derive(Args)]
pub struct SweepArgs {
    /// Runs for each setting. Run i has the seed --seed + i
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub seeds: u64,
    /// Write a CSV row for each run. A long sweep saves this file as it goes
    #[arg(long, value_name = "PATH")]
    pub runs: Option<PathBuf>,
    /// Keep the runs that the --runs file has, and do only the others
    #[arg(long, requires = "runs")]
    pub resume: bool,
    /// Write the best run (.json, .c with its .h, .rs or .onnx) or a report (.html). May be repeated
    #[arg(short, long, value_name = "PATH")]
    pub output: Vec<PathBuf>,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub training: TrainingArgs,
    #[command(flatten)]
    pub watch: WatchArgs,
}

#[derive(Args)]
pub struct ImportArgs {
    /// A FANN or ONNX file
    pub file: PathBuf,
    /// Write the model: .json, .c (with its .h), .rs or .onnx. May be repeated
    #[arg(short, long, value_name = "PATH", required = true)]
    pub output: Vec<PathBuf>,
    /// Names for the inputs, in order [default: c1, c2, …]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub inputs: Vec<String>,
    /// Names for the outputs, in order [default: y]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub target: Vec<String>,
    /// The range of an input, which `fit` needs. One for each, in order, also names them
    #[arg(long, value_name = "NAME=LO..HI", value_parser = parse_plainly::<Input>)]
    pub range: Vec<Input>,
}

#[derive(Args)]
pub struct NoiseArgs {
    /// Stop after this many [default: when the reader does]
    #[arg(long, value_name = "N", conflicts_with = "output")]
    pub bytes: Option<u64>,
    /// The nets in a chain, from 2 to 64
    #[arg(long, value_name = "N", default_value_t = Noise::DEFAULT_LENGTH)]
    pub length: usize,
    /// First feed this file's bytes, such as samples of an ADC, into the weights
    #[arg(long, value_name = "FILE")]
    pub mix: Option<PathBuf>,
    /// Write the generator as C, with the same stream, in place of the bytes
    #[arg(short, long, value_name = "NAME.c")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Device {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Experiment {
    /// XOR on a 2-2-1 sigmoid net, by online backpropagation
    Xor,
    /// Ten points of a sine on a 1-1-1 net
    Sine,
}

/// Parses one of the library's enums, and lists its names in the help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

/// clap names the option itself.
fn parse_plainly<T: FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error| match error {
        Error::Setting { problem, .. } => problem,
        error => error.to_string(),
    })
}

pub fn misuse(option: &'static str, problem: impl Into<String>) -> Error {
    Error::Setting { option, problem: problem.into() }
}
