//! The training options. `sweep` takes several values of each, and `train` takes one.

use clap::Args;
use leastnet::{Activation, Grid, NodeKind, Optimizer, Schedule, Wiring};

use super::{one_of, parse_plainly};

#[derive(Args)]
#[command(next_help_heading = "Training", allow_negative_numbers = true)]
pub struct TrainingArgs {
    /// The widths of the hidden layers, or 0 for none [default: searched for; 8 in a sweep]
    #[arg(long, value_name = "8,8", value_parser = widths)]
    hidden: Vec<Widths>,
    /// The kind of node in each hidden layer, or one for all: dense, product, curve[:KNOTS] or nested[:K]
    #[arg(long, value_name = "KIND,KIND", value_parser = kinds)]
    nodes: Vec<Kinds>,
    /// Whether a layer reads the one before it, or all earlier values [default: layered]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Wiring>())]
    wiring: Vec<Wiring>,
    /// Of the hidden layers [default: tanh]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Activation>())]
    activation: Vec<Activation>,
    /// [default: linear]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Activation>())]
    output_activation: Vec<Activation>,
    /// [default: lm; adam for a large net, or with --lr or --batch]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Optimizer>())]
    optimizer: Vec<Optimizer>,
    /// The learning rate of sgd and adam, or the first step of rprop
    #[arg(long, value_name = "RATE", value_delimiter = ',', value_parser = steps)]
    lr: Vec<Steps>,
    /// How the rate changes [default: constant with --lr, and otherwise linear]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Schedule>())]
    schedule: Vec<Schedule>,
    /// Of sgd, from 0 up to 1 [default: 0]
    #[arg(long, value_name = "M", value_delimiter = ',', value_parser = steps)]
    momentum: Vec<Steps>,
    /// Rows per step of sgd and adam
    #[arg(long, value_name = "ROWS", value_delimiter = ',', value_parser = whole_steps)]
    batch: Vec<Steps>,
    /// Weight decay [default: set by the data for lm, and otherwise 0]
    #[arg(long, value_name = "D", value_delimiter = ',', value_parser = steps)]
    decay: Vec<Steps>,
    /// The most epochs that a run may take
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole_steps)]
    epochs: Vec<Steps>,
    /// Stop when the mean squared error in the target's units, or the cross-entropy, is at most this
    #[arg(long, value_name = "LOSS", value_delimiter = ',', value_parser = steps)]
    stop_loss: Vec<Steps>,
    /// Stop when the holdout loss has not improved for this many epochs
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole_steps)]
    patience: Vec<Steps>,
    /// The share of the rows kept out of training [default: a sixth, from 60 rows up]
    #[arg(long, value_name = "FRACTION", value_delimiter = ',', value_parser = steps)]
    holdout: Vec<Steps>,
    /// Train this many nets of each size, and keep the best [default: 2 to 12]
    #[arg(long, value_name = "N")]
    restarts: Option<u64>,
    /// Average this many nets into one wider net, or 1 for none [default: up to 8, if that gains and --hidden is left out]
    #[arg(long, value_name = "N")]
    ensemble: Option<usize>,
    /// Treat the target's values as classes [default: for text, and unless --plain for just two values]
    #[arg(long)]
    classify: bool,
    /// Treat the target as a quantity, even if it has just two values
    #[arg(long, conflicts_with = "classify")]
    regress: bool,
    /// The textbook set-up: no scaling, weights uniform in (-1, 1), rows in order, no decay or holdout
    #[arg(long)]
    plain: bool,
}

#[derive(Clone)]
struct Widths(Vec<usize>);

#[derive(Clone)]
struct Kinds(Vec<NodeKind>);

/// The values of `0.5` or of `0.1..2:0.1`.
#[derive(Clone)]
struct Steps(Vec<f64>);

fn widths(text: &str) -> Result<Widths, String> {
    let parsed: Result<Vec<usize>, _> = text.split(',').map(|width| width.trim().parse()).collect();
    let widths = parsed.map_err(|_| "give whole numbers, such as 8 or 8,8")?;
    Ok(Widths(if widths == [0] { Vec::new() } else { widths }))
}

fn kinds(text: &str) -> Result<Kinds, String> {
    text.split(',').map(parse_plainly).collect::<Result<_, _>>().map(Kinds)
}

fn steps(text: &str) -> Result<Steps, String> {
    let number = |text: &str| text.trim().parse::<f64>().map_err(|_| format!("`{text}` is not a number"));
    let Some((first, rest)) = text.split_once("..") else { return Ok(Steps(vec![number(text)?])) };
    let (last, step) = rest.split_once(':').ok_or("a range needs a step, as in 0.1..2:0.1")?;
    let (first, last, step) = (number(first)?, number(last)?, number(step)?);
    let count = ((last - first) / step + 1e-9).floor();
    if !(0.0..Grid::MOST_SETTINGS as f64).contains(&count) {
        return Err(format!(
            "the steps must lead from the first value to the last, in at most {}",
            Grid::MOST_SETTINGS
        ));
    }
    // Twelve digits turn 0.30000000000000004 back into 0.3.
    (0..=count as u32)
        .map(|i| number(&format!("{:.11e}", first + f64::from(i) * step)))
        .collect::<Result<_, _>>()
        .map(Steps)
}

fn whole_steps(text: &str) -> Result<Steps, String> {
    let steps = steps(text)?;
    if steps.0.iter().all(|value| *value >= 1.0 && value.fract() == 0.0) {
        Ok(steps)
    } else {
        Err("give whole numbers from 1 up".into())
    }
}

impl TrainingArgs {
    pub fn grid(&self, seed: Option<u64>) -> Grid {
        let flat = |steps: &[Steps]| steps.iter().flat_map(|steps| steps.0.clone()).collect::<Vec<f64>>();
        let whole = |steps: &[Steps]| flat(steps).into_iter().map(|value| value as u64);
        Grid {
            hidden: self.hidden.iter().map(|widths| widths.0.clone()).collect(),
            nodes: self.nodes.iter().map(|kinds| kinds.0.clone()).collect(),
            wiring: self.wiring.clone(),
            activation: self.activation.clone(),
            output_activation: self.output_activation.clone(),
            optimizer: self.optimizer.clone(),
            batch: whole(&self.batch).map(|rows| rows as usize).collect(),
            lr: flat(&self.lr),
            schedule: self.schedule.clone(),
            momentum: flat(&self.momentum),
            decay: flat(&self.decay),
            epochs: whole(&self.epochs).collect(),
            stop_loss: flat(&self.stop_loss),
            patience: whole(&self.patience).collect(),
            holdout: flat(&self.holdout),
            restarts: self.restarts,
            ensemble: self.ensemble,
            classify: (self.classify || self.regress).then_some(self.classify),
            plain: self.plain,
            seed,
            log_every: None,
        }
    }
}
