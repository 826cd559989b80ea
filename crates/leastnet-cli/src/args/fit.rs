//! The options of `fit`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use leastnet::{Allowance, Chip, Effort, FitOptions, Method, Minimize, NodeKind};

use super::{CodeArgs, Common, SourceArgs, WatchArgs, one_of, parse_plainly};

#[derive(Args)]
#[command(group(ArgGroup::new("budget").required(true)))]
pub struct FitArgs {
    /// The largest error allowed: 0.05, 0.1% of the output's range, or NAME=0.05. May be repeated
    #[arg(long, group = "budget", value_name = "E", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_plainly::<Allowance>)]
    max_error: Vec<Allowance>,
    /// The RMS error allowed, in place of the largest
    #[arg(long, group = "budget", value_name = "E", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_plainly::<Allowance>)]
    rmse: Vec<Allowance>,
    /// What the code is to be cheap on
    #[arg(long, default_value_t, value_parser = one_of::<Chip>())]
    chip: Chip,
    /// The cost to make small. balanced is flash × cycles
    #[arg(long, default_value_t, value_name = "COST", value_parser = one_of::<Minimize>())]
    minimize: Minimize,
    /// The most bytes of flash, or logic cells
    #[arg(long, value_name = "BYTES")]
    max_flash: Option<u32>,
    /// The most cycles on AVR, instructions on Arm, or clocks of latency
    #[arg(long, value_name = "N")]
    max_cycles: Option<u32>,
    /// The families to try [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of::<Method>())]
    methods: Vec<Method>,
    /// The kinds of node that a graph may use: dense, product, curve or nested[:K] [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = parse_plainly::<NodeKind>)]
    nodes: Vec<NodeKind>,
    /// How hard to search, and to try for a proof
    #[arg(long, default_value_t, value_parser = one_of::<Effort>())]
    effort: Effort,
    /// The share of a table's rows that only measure the result. With 0 the budget holds on every row
    /// [default: 0 for a grid, else 0.2]
    #[arg(long, value_name = "FRACTION", requires = "file", conflicts_with_all = ["formula", "command"])]
    pub holdout: Option<f64>,
    /// Write the result (.c with its .h, .rs, .v or .json) or a report (.html). May be repeated
    #[arg(short, long, value_name = "PATH")]
    pub output: Vec<PathBuf>,
    #[command(flatten)]
    pub code: CodeArgs,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub watch: WatchArgs,
}

impl FitArgs {
    pub fn options(&self, common: &Common) -> FitOptions {
        let defaults = FitOptions::max_error(1.0);
        FitOptions {
            allowances: [&self.max_error[..], &self.rmse].concat(),
            rms: !self.rmse.is_empty(),
            chip: self.chip,
            layout: self.code.layout.unwrap_or_default(),
            minimize: self.minimize,
            max_flash: self.max_flash,
            max_cycles: self.max_cycles,
            methods: if self.methods.is_empty() { defaults.methods } else { self.methods.clone() },
            nodes: if self.nodes.is_empty() { defaults.nodes } else { self.nodes.clone() },
            effort: self.effort,
            holdout: self.holdout,
            integer: self.source.integer.clone(),
            seed: common.seed,
            command: Some(format!("leastnet {}", shell_words::join(&common.words))),
        }
    }
}
