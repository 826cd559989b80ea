//! The cheapest code found for an error budget, and tiny neural nets trained by the thousand.
//!
//! [`Engine::fit`] races tables, polynomials, nets and searched graphs, and verifies the winner.
//!
//! ```
//! use leastnet::{Chip, Engine, Evidence, FitOptions, Formula, Source};
//!
//! let formula = Formula::parse("sin(x)", vec!["x=0..pi/2".parse()?], &[])?;
//! let options = FitOptions { chip: Chip::Avr, ..FitOptions::max_error(0.001) };
//! let model = Engine::default().fit(Source::Formula(&formula), &options)?.model.expect("the budget is met");
//! let claim = &model.code().expect("it was fitted").claims()[0];
//! assert!(claim.max_error <= 0.001 && claim.evidence == Evidence::Proved);
//! # Ok::<(), leastnet::Error>(())
//! ```
//!
//! To train, get [`Samples`] from a [`Table`], a [`Formula`] or your own numbers. An [`Engine`] trains a
//! [`Model`] on them. Models take and return values in your units: scaling is part of the model.
//!
//! ```
//! use leastnet::{Engine, Formula, Input, Settings};
//!
//! let inputs = vec![Input::new("x", 0.0, 3.0)?];
//! let samples = Formula::parse("y = 100 * sin(x)", inputs, &[])?.samples(None)?;
//! let settings = Settings { hidden: Some(vec![4]), seed: Some(1), ..Settings::default() };
//! let model = Engine::default().train(&samples, &settings)?.model;
//! assert!((model.predict(&[1.0])?[0] - 84.147).abs() < 0.05);
//! # Ok::<(), leastnet::Error>(())
//! ```
//!
//! A sweep trains many seeds of many settings, one net in each SIMD lane, and gives statistics.
//!
//! ```
//! use leastnet::{Classic, Engine, Settings};
//!
//! let with_rate = |lr| Settings { lr: Some(lr), epochs: 20_000.into(), ..Classic::Xor.settings() };
//! let grid = [with_rate(2.0), with_rate(10.0)];
//! let sweep = Engine::default().sweep(&Classic::Xor.samples(), &grid, 500)?;
//! for group in &sweep.groups {
//!     println!("{}: {} of {} converge", group.recipe, group.converged, group.runs);
//! }
//! # Ok::<(), leastnet::Error>(())
//! ```
//!
//! [`Model::export`] writes the model as JSON, C, Rust, Verilog, ONNX or an HTML report. Work is spread over the current
//! `rayon` thread pool, and one seed gives one result whatever its size.

mod classics;
mod data;
mod emit;
mod error;
mod export;
mod files;
mod fit;
mod fixed;
mod fpga;
mod import;
mod linear;
mod model;
mod net;
mod noise;
mod onnx;
mod random;
mod recipe;
#[cfg(test)]
mod reference;
mod report;
mod simd;
pub mod text;
mod train;
mod verify;

pub use classics::Classic;
pub use data::{
    Answers, COMMAND_TIMEOUT, ColumnSummary, DateOrder, Form, Formula, Function, Input, Kind, Meaning,
    Samples, Selection, Separator, Summary, Table, TableColumn, TableOptions, run_command,
};
pub use emit::{function_name, module_name};
pub use error::{Error, Result};
pub use export::Format;
pub use files::FileBatch;
pub use fit::{Allowance, Candidate, Coverage, Fit, FitOptions, Minimize, Obstacle, Shortfall, Source};
pub use fixed::{Chip, Cost, Fabric, Layout};
pub use fpga::{Rehearsal, Trainer, WordLengths};
pub use import::{DenseLayer, DenseNet};
pub use model::{
    Answer, Budget, Claim, Code, Confusion, Evidence, Method, Model, Net, Predicted, Predictor, Score,
    Training,
};
pub use net::{Activation, Column, Layer, MOST_PARAMETERS, Node, NodeKind, Shape, Wiring};
pub use noise::Noise;
pub use random::fresh_seed;
pub use recipe::{Optimizer, Recipe, Schedule};
pub use report::Facts;
pub use simd::Simd;
pub use text::csv_text;
pub use train::{
    Cause, Diagnosis, End, Engine, Frame, GpuUse, Grid, Group, LayerHealth, Outcome, Runs, Settings,
    Snapshot, Spread, Study, Sweep, Trained, Trial, Verdict, adapters,
};
pub use verify::{Effort, Finding};
