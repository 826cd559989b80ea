//! A complete description of how one net is trained. Model files record it.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::{Activation, Node, NodeKind, Result, Shape, Wiring};

/// The method that lowers the loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Optimizer {
    /// Levenberg–Marquardt with geodesic acceleration. An epoch is one accepted step.
    Lm,
    /// Limited-memory BFGS. An epoch is one line search.
    Lbfgs,
    /// Adam, with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8.
    Adam,
    /// Stochastic gradient descent, with optional momentum.
    Sgd,
    /// Resilient backpropagation (iRprop⁻) on all rows. The rate is its first step.
    Rprop,
}

/// How the rate changes over a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Schedule {
    /// It stays as given.
    Constant,
    /// It falls in a straight line, to reach 0 at the epoch cap.
    Linear,
}

/// Every setting of a run, with the defaults filled in. What the optimiser does not use is `None`.
///
/// [`Settings`](crate::Settings) describes each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of `Settings`")]
pub struct Recipe {
    pub hidden: Vec<usize>,
    #[serde(default)]
    pub nodes: Vec<NodeKind>,
    #[serde(default)]
    pub wiring: Wiring,
    pub activation: Activation,
    pub output_activation: Activation,
    pub optimizer: Optimizer,
    pub lr: Option<f64>,
    pub schedule: Option<Schedule>,
    pub momentum: Option<f64>,
    pub batch: Option<usize>,
    /// `None` if the evidence rule sets it during the run.
    pub decay: Option<f64>,
    pub epochs: u64,
    pub stop_loss: Option<f64>,
    pub patience: u64,
    pub plain: bool,
}

impl Recipe {
    pub(crate) fn shape(&self, inputs: usize, outputs: usize) -> Result<Shape> {
        Shape::new(
            inputs,
            layers(&self.hidden, &self.nodes, [self.activation, self.output_activation], outputs),
            self.wiring,
        )
    }
}

/// The hidden layers, and then a dense one for the outputs.
pub(crate) fn layers(
    hidden: &[usize],
    nodes: &[NodeKind],
    [inner, last]: [Activation; 2],
    outputs: usize,
) -> Vec<(usize, Node)> {
    let kinds = nodes.iter().chain(std::iter::repeat(&NodeKind::Dense)).map(|kind| kind.with(inner));
    hidden.iter().copied().zip(kinds).chain([(outputs, Node::Dense(last))]).collect()
}

/// The optimiser and its settings, such as `adam, lr 0.01, batch 32`.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.optimizer)?;
        if let Some(lr) = self.lr {
            write!(
                f,
                ", lr {lr}{}",
                if self.schedule == Some(Schedule::Linear) { " falling to 0" } else { "" }
            )?;
        }
        if let Some(momentum) = self.momentum.filter(|&momentum| momentum > 0.0) {
            write!(f, ", momentum {momentum}")?;
        }
        if let Some(batch) = self.batch {
            write!(f, ", batch {batch}")?;
        }
        match self.decay {
            None => write!(f, ", decay set by the evidence"),
            Some(decay) if decay > 0.0 => write!(f, ", decay {decay:e}"),
            Some(_) => Ok(()),
        }
    }
}
