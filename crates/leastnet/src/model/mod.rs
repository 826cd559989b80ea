//! A trained net with its columns: what users save, load, score and export.

mod columns;
mod file;
mod predict;
mod score;

pub use predict::{Predicted, Predictor};
pub use score::Score;
use serde::{Deserialize, Serialize};

use crate::data::Origin;
use crate::{Column, Recipe, Shape};

/// A trained net that takes and returns values in the user's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) inputs: Vec<Column>,
    pub(crate) outputs: Vec<Column>,
    pub(crate) origin: Option<Origin>,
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

    /// Its layers.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Layer after layer: the biases, and then for each value read, its weight into each node.
    ///
    /// They apply to scaled values, as [`Column`] describes.
    pub fn parameters(&self) -> &[f32] {
        &self.weights
    }

    /// How it was trained, if that is known.
    pub fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }
}
