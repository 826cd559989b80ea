//! A trained net or fitted code, with its columns: what users save, load, score and export.

mod code;
mod columns;
mod file;
mod predict;
mod score;
mod stream;

pub(crate) use code::Reference;
pub use code::{Budget, Claim, Code, Evidence, Method};
pub use predict::{Answer, Predictor};
pub(crate) use score::Tally;
pub use score::{Confusion, Score};
use serde::{Deserialize, Serialize};
pub use stream::Predicted;
pub(crate) use stream::likeliest;

use crate::data::Origin;
use crate::net::ANY_VALUE;
use crate::{Activation, Column, Recipe, Shape};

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
    /// How many of them were averaged into this one, if several were. The recipe is that of each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged: Option<usize>,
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

    /// The labels of its classes, or none if it predicts numbers.
    pub fn classes(&self) -> &[String] {
        self.outputs[0].meaning.labels()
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

impl Model {
    /// A classifier as a model of numbers: the probability of the second of two classes, or the score of each of more.
    pub(crate) fn as_quantities(&self) -> Self {
        let (mut model, labels) = (self.clone(), self.classes());
        let column = |name, range| Column { name, range, scale: 1.0, ..Column::default() };
        if let ([_, second], Body::Net(net)) = (labels, &mut model.body) {
            net.shape.set_output_activation(Activation::Sigmoid);
            model.outputs = vec![column(format!("P({second})"), [0.0, 1.0])];
        } else {
            model.outputs =
                labels.iter().map(|label| column(format!("score of {label}"), ANY_VALUE)).collect();
        }
        if let Some(Origin { positions, .. }) = &mut model.origin {
            positions.resize(model.inputs.len() + model.outputs.len(), positions[model.inputs.len()]);
        }
        model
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
