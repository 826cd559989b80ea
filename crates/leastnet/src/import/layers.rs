//! A net from plain lists of weights, such as scikit-learn keeps.

use serde::Deserialize;

use super::circuit::{Circuit, Sum};
use crate::{Activation, Error, Model, Node, Result};

/// A dense layer of a net that another tool trained.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct DenseLayer {
    /// For each value read, its weight into each node.
    pub weights: Vec<Vec<f64>>,
    /// One for each node.
    pub biases: Vec<f64>,
    /// What each node applies to its sum.
    pub activation: Activation,
}

/// A chain of dense layers, between two scalings.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct DenseNet {
    /// The names of the inputs, if they have any.
    pub names: Option<Vec<String>>,
    /// For each input x, the gain and offset with which the net reads gain × x + offset.
    pub input_scaling: Vec<[f64; 2]>,
    /// From first to last.
    pub layers: Vec<DenseLayer>,
    /// The same for each value of the last layer.
    pub output_scaling: Vec<[f64; 2]>,
    /// For a classifier, the labels. It has a score for each or, of two, one for the second.
    pub classes: Vec<String>,
}

impl Model {
    /// A model that gives the same answers as the net.
    pub fn from_layers(net: &DenseNet) -> Result<Self> {
        build(net).map_err(|problem| Error::Import { file: "the net".into(), problem })
    }
}

fn build(net: &DenseNet) -> Result<Model, String> {
    let scaled = |values: Vec<Sum>, scaling: &[[f64; 2]]| match values.len() == scaling.len() {
        true => Ok(values
            .iter()
            .zip(scaling)
            .map(|(value, &[gain, offset])| value.mapped(gain, offset))
            .collect()),
        false => Err(format!("it has {} values, and a scaling for {}", values.len(), scaling.len())),
    };
    let inputs = net.names.as_ref().map_or(net.input_scaling.len(), Vec::len);
    let (mut circuit, values) = Circuit::new(inputs, net.names.clone())?;
    let mut values: Vec<Sum> = scaled(values, &net.input_scaling)?;
    for (depth, DenseLayer { weights, biases, activation }) in net.layers.iter().enumerate() {
        if weights.len() != values.len() || weights.iter().any(|line| line.len() != biases.len()) {
            return Err(format!(
                "layer {} should have {} lists of {} weights",
                depth + 1,
                values.len(),
                biases.len()
            ));
        }
        let sum = |(node, &bias): (usize, &f64)| {
            Ok(circuit.weighted(weights.iter().map(|line| line[node]).zip(&values))?.mapped(1.0, bias))
        };
        let sums = biases.iter().enumerate().map(sum).collect::<Result<_, String>>()?;
        values = circuit.layer(Node::Dense(*activation), sums);
    }
    let values = scaled(values, &net.output_scaling)?;
    match (net.classes.len(), values.len()) {
        (0, _) => circuit.regressor(values),
        (classes @ 2..=crate::data::MOST_LABELS, scores)
            if scores == classes || (classes, scores) == (2, 1) =>
        {
            circuit.classifier(values, net.classes.clone())
        }
        (classes, scores) => Err(format!("{scores} scores do not suit {classes} classes")),
    }
}
