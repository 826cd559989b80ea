//! The options for writing code, and for the core that trains on a chip.

use std::path::PathBuf;

use clap::Args;
use leastnet::{Layout, WordLengths};

use super::{SourceArgs, one_of};

#[derive(Args, Default)]
pub struct CodeArgs {
    /// Also write a self-test beside each .c and .v file
    #[arg(long)]
    pub testbench: bool,
    /// For Verilog: share one multiplier, or give a result on every clock [default: as fitted, or serial]
    #[arg(long, value_parser = one_of::<Layout>())]
    pub layout: Option<Layout>,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A model file
    pub model: PathBuf,
    /// A file ending in .c, .rs, .v, .onnx, .json or .html. May be repeated
    #[arg(short, long, value_name = "PATH", required = true)]
    pub output: Vec<PathBuf>,
    #[command(flatten)]
    pub code: CodeArgs,
    /// Write a Verilog core that trains the model's shape on the chip
    #[arg(long, conflicts_with = "layout")]
    pub trainer: bool,
    #[command(flatten)]
    pub words: WordArgs,
}

#[derive(Args)]
#[command(next_help_heading = "The trainer's words")]
pub struct WordArgs {
    /// Of inputs, activations and errors: 10 to 16
    #[arg(long, value_name = "N", default_value_t = WordLengths::default().values)]
    value_bits: u32,
    /// Of the weights: up to 30
    #[arg(long, value_name = "N", default_value_t = WordLengths::default().weights)]
    weight_bits: u32,
}

impl WordArgs {
    pub fn lengths(&self) -> WordLengths {
        WordLengths { values: self.value_bits, weights: self.weight_bits }
    }
}

#[derive(Args)]
pub struct RehearseArgs {
    /// A trained net, for its shape and its rate
    pub model: PathBuf,
    /// The most epochs of a run
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub epochs: u64,
    /// A run converges, and stops, at this loss
    #[arg(long, value_name = "LOSS")]
    pub stop_loss: Option<f64>,
    /// Runs in each arithmetic. Run i has the seed --seed + i
    #[arg(long, value_name = "N", default_value_t = 256)]
    pub seeds: u64,
    #[command(flatten)]
    pub words: WordArgs,
    #[command(flatten)]
    pub source: SourceArgs,
}
