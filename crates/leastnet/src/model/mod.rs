//! A trained net or fitted code, with its columns: what users save, load, score and export.

mod code;
mod columns;
mod file;
mod predict;
mod score;

pub(crate) use code::Reference;
pub use code::{Budget, Claim, Code, Method};
pub use predict::{Predicted, Predictor};
pub use score::Score;
use serde::{Deserialize, Serialize};

use crate::data::Origin;
use crate::{Column, Recipe, Shape};

/// A trained net or fitted code. It takes and returns values in the user's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) inputs: Vec<Column>,
    pub(crate) outputs: Vec<Column>,
    pub(crate) origin: Option<Origin>,
    pub(crate) body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Body {
    Net(Net),
    Code(Code),
}

/// The layers and weights of a trained model.
#[derive(Clone, Debug, PartialEq)]
pub struct Net {
    pub(crate) shape: Shape,
    pub(crate) weights: Vec<f32>,
    pub(crate) training: Option<Training>,
}

/// How a model came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    /// The seed that repeats the training, given the same data and options.
    pub seed: u64,
    /// The rows used, holdout included.
    pub rows: usize,
    /// The rows in the holdout.
    pub held_out: usize,
    /// How many nets of this size were trained.
    pub restarts: u64,
    /// The settings, with the defaults filled in.
    pub recipe: Recipe,
}

impl Model {
    /// Its inputs, in order.
    pub fn inputs(&self) -> &[Column] {
        &self.inputs
    }

    /// Its outputs, in order.
    pub fn outputs(&self) -> &[Column] {
        &self.outputs
    }

    /// Its net, if it was trained.
    pub fn net(&self) -> Option<&Net> {
        if let Body::Net(net) = &self.body { Some(net) } else { None }
    }

    /// Its code, if it was fitted to a budget.
    pub fn code(&self) -> Option<&Code> {
        if let Body::Code(code) = &self.body { Some(code) } else { None }
    }

    /// How it was trained, if it is a net and that is known.
    pub fn training(&self) -> Option<&Training> {
        self.net()?.training.as_ref()
    }
}

impl Net {
    /// Its layers.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Layer after layer: the biases, and then for each value read, its weight into each sum, and
    /// then the nodes' own parameters.
    ///
    /// They apply to scaled values, as [`Column`] describes.
    pub fn parameters(&self) -> &[f32] {
        &self.weights
    }
}
