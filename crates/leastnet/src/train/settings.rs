//! What the user asks for, and the defaults for the rest.

use crate::recipe::layers;
use crate::{Activation, Error, NodeKind, Optimizer, Recipe, Result, Samples, Schedule, Shape, Wiring};

/// Levenberg–Marquardt is the default up to this many parameters. Its step costs their cube.
pub(crate) const LM_PARAMETERS_BY_DEFAULT: usize = 1000;
/// Its two square matrices then take 400 MB.
const LM_MOST_PARAMETERS: usize = 5000;
const MOST_RESTARTS: u64 = 10_000_000;
const MOST_MEMBERS: u64 = 64;
/// Below this many rows, a holdout costs more than it tells.
const ROWS_FOR_HOLDOUT: usize = 60;
/// Enough to keep the weights of an exact fit small, and too little to show in its error.
const EXACT_DECAY: f64 = 1e-9;
/// One part in this many is held out by default.
const PARTS: usize = 6;
const DEFAULT_MOST_HELD_OUT: usize = 10_000;

/// How to train. Whatever is left as `None` is chosen from the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The width of each hidden layer. An empty list gives a linear model.
    pub hidden: Option<Vec<usize>>,
    /// The kind of node in each hidden layer, or one for all. The default is dense.
    pub nodes: Vec<NodeKind>,
    /// Which earlier values each layer reads.
    pub wiring: Wiring,
    /// The activation of the hidden layers. The default is tanh.
    pub activation: Activation,
    /// The activation of the output layer. The default is linear.
    pub output_activation: Activation,
    /// The default is Levenberg–Marquardt, unless the net is large or a rate or batch is given.
    pub optimizer: Option<Optimizer>,
    /// The learning rate of SGD and Adam, or RPROP's first step.
    pub lr: Option<f64>,
    /// The default is constant for a rate that is given, and linear for one that is chosen.
    pub schedule: Option<Schedule>,
    /// SGD's momentum, from 0 up to 1.
    pub momentum: Option<f64>,
    /// Rows per step of SGD and Adam.
    pub batch: Option<usize>,
    /// Adds `decay` × weight to each weight's gradient. Biases are exempt.
    pub decay: Option<f64>,
    /// The most epochs that a run may take.
    pub epochs: Option<u64>,
    /// A run has converged, and stops, when its mean squared error is at most this.
    pub stop_loss: Option<f64>,
    /// A run stops when its holdout loss has not improved for this many epochs.
    pub patience: Option<u64>,
    /// How many nets of each size to train. The best one is kept.
    pub restarts: Option<u64>,
    /// How many nets to average into one wider net. The default is up to 8, if the size is left open and that gains.
    pub ensemble: Option<usize>,
    /// The share of the rows that is kept out of training, for early stopping and for the score.
    pub holdout: Option<f64>,
    /// Whether the target holds classes. By default it does if it has labels or, unless `plain`, just two values.
    pub classify: Option<bool>,
    /// The textbook set-up: no scaling, weights uniform in (−1, 1), rows in order, no decay or holdout.
    pub plain: bool,
    /// Restart i starts from the seed plus i. The default comes from the operating system.
    pub seed: Option<u64>,
    /// Records the loss every so many epochs. It does not change the result.
    pub log_every: Option<u64>,
    /// Keeps the weights at intervals, for [`Trained::replay`](crate::Trained::replay). It does not change the result.
    pub record: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hidden: None,
            nodes: Vec::new(),
            wiring: Wiring::default(),
            activation: Activation::Tanh,
            output_activation: Activation::Linear,
            optimizer: None,
            lr: None,
            schedule: None,
            momentum: None,
            batch: None,
            decay: None,
            epochs: None,
            stop_loss: None,
            patience: None,
            restarts: None,
            ensemble: None,
            holdout: None,
            classify: None,
            plain: false,
            seed: None,
            log_every: None,
            record: false,
        }
    }
}

/// The dimensions of a training set.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub rows: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// Whether the rows are to be matched exactly, because they cannot show what is noise.
    pub exact: bool,
    pub classes: bool,
}

impl Extent {
    /// The target values, of which a class is one.
    pub fn observations(self) -> usize {
        self.rows * if self.classes { 1 } else { self.outputs }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let largest = f64::from(f32::MAX);
        let numbers = [
            ("lr", self.lr, f64::MIN_POSITIVE..largest, "a positive number"),
            ("momentum", self.momentum, 0.0..1.0, "at least 0 and less than 1"),
            ("decay", self.decay, 0.0..largest, "0 or a positive number"),
            ("stop-loss", self.stop_loss, 0.0..f64::MAX, "0 or a positive number"),
            ("holdout", self.holdout, 0.0..1.0, "a share from 0 up to 1, such as 0.2"),
        ];
        for (option, value, allowed, wanted) in numbers {
            if let Some(value) = value.filter(|value| !allowed.contains(value)) {
                return Err(Error::setting(option, format!("must be {wanted}, not {value}")));
            }
        }
        let counts = [
            ("batch", self.batch.map(|batch| batch as u64), u64::MAX),
            ("epochs", self.epochs, u64::MAX / 4),
            ("patience", self.patience, u64::MAX),
            ("restarts", self.restarts, MOST_RESTARTS),
            ("ensemble", self.ensemble.map(|count| count as u64), MOST_MEMBERS),
            ("log-every", self.log_every, u64::MAX / 4),
        ];
        for (option, count, most) in counts {
            match count {
                Some(0) => return Err(Error::setting(option, "must be at least 1")),
                Some(count) if count > most => {
                    return Err(Error::setting(option, format!("the limit is {most}")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn held_out_rows(&self, samples: &Samples) -> Result<usize> {
        let rows = samples.len();
        let held = match self.holdout {
            None if self.plain || rows < ROWS_FOR_HOLDOUT || samples.is_truth_table() => 0,
            None => (rows / PARTS).min(DEFAULT_MOST_HELD_OUT),
            Some(0.0) => 0,
            Some(share) => ((rows as f64 * share).round() as usize).max(1),
        };
        if held >= rows {
            return Err(Error::setting("holdout", format!("leaves none of the {rows} rows to train on")));
        }
        Ok(held)
    }

    /// Fills in the defaults for a net with these hidden layers.
    pub(crate) fn recipe(&self, hidden: &[usize], extent: Extent) -> Result<Recipe> {
        use Optimizer::{Adam, Lbfgs, Lm, Rprop, Sgd};
        let (hidden, nodes) = match (hidden, &self.nodes[..]) {
            (_, []) => (hidden.to_vec(), vec![NodeKind::Dense; hidden.len()]),
            (_, &[kind]) => (hidden.to_vec(), vec![kind; hidden.len()]),
            (&[width], nodes) => (vec![width; nodes.len()], nodes.to_vec()),
            (_, nodes) if nodes.len() == hidden.len() => (hidden.to_vec(), nodes.to_vec()),
            (_, nodes) => {
                return Err(Error::setting(
                    "nodes",
                    format!(
                        "{} kinds do not suit {} hidden layers; give one, or one for each",
                        nodes.len(),
                        hidden.len()
                    ),
                ));
            }
        };
        let output_activation = if extent.classes { Activation::Linear } else { self.output_activation };
        let layers = layers(&hidden, &nodes, [self.activation, output_activation], extent.outputs);
        let parameters = Shape::new(extent.inputs, layers, self.wiring)?.parameters();
        let stepwise = self.lr.is_some() || self.batch.is_some() || self.schedule.is_some();
        let optimizer = self.optimizer.unwrap_or(match () {
            () if self.momentum.is_some() || (stepwise && self.plain) => Sgd,
            () if stepwise || parameters > LM_PARAMETERS_BY_DEFAULT => Adam,
            () => Lm,
        });
        if optimizer == Lm && parameters > LM_MOST_PARAMETERS {
            let problem = format!(
                "lm takes up to {LM_MOST_PARAMETERS} parameters, not {parameters}; use lbfgs or adam"
            );
            return Err(Error::setting("optimizer", problem));
        }
        let (lr, batch) = match optimizer {
            Lm | Lbfgs => (None, None),
            Rprop => (Some(0.01), None),
            Sgd if self.plain => (Some(0.1), Some(1)),
            Sgd => (Some(0.05), Some(8)),
            Adam => (Some(0.01), Some(if extent.rows > 50_000 { 128 } else { 32 })),
        };
        let batch = batch.map(|default| self.batch.unwrap_or(default).min(extent.rows));
        let epochs = self.epochs.unwrap_or_else(|| {
            // The rows that fit into a fixed amount of arithmetic.
            let affordable = 4e10 / (parameters + 200) as f64 / extent.rows as f64;
            match (optimizer, batch) {
                (Lm, _) => 1000,
                (_, None) => affordable.clamp(100.0, 5000.0) as u64,
                (_, Some(batch)) => {
                    let steps = 200_000.0 / extent.rows.div_ceil(batch) as f64;
                    steps.min(affordable / 4.0).clamp(10.0, 20_000.0) as u64
                }
            }
        });
        let falling = self.lr.is_none() && !self.plain;
        let schedule = self.schedule.unwrap_or(if falling { Schedule::Linear } else { Schedule::Constant });
        Ok(Recipe {
            hidden,
            nodes,
            wiring: self.wiring,
            activation: self.activation,
            output_activation,
            optimizer,
            lr: lr.map(|default| self.lr.unwrap_or(default)),
            schedule: batch.map(|_| schedule),
            momentum: (optimizer == Sgd).then(|| self.momentum.unwrap_or(0.0)),
            batch,
            decay: self.decay.or(if optimizer != Lm || self.plain {
                Some(0.0)
            } else {
                extent.exact.then_some(EXACT_DECAY)
            }),
            epochs,
            stop_loss: self.stop_loss,
            patience: self.patience.unwrap_or(match optimizer {
                Lm => 40,
                // A falling rate makes its gains at the end.
                _ if batch.is_some() && schedule == Schedule::Linear => epochs,
                _ => (epochs / 5).max(20),
            }),
            plain: self.plain,
        })
    }
}
