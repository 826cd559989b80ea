//! How a net's values and parameters are laid out.

use std::fmt;
use std::ops::Range;

use super::Activation;
use crate::{Error, Result};

/// The most parameters that one net may have.
pub const MOST_PARAMETERS: usize = 100_000;

/// What the nodes of a layer compute from their weighted sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Node {
    /// An activation of one sum.
    Dense(Activation),
}

/// A group of like nodes that read the same range of earlier values.
///
/// The first value read is always the constant 1, so a bias is a weight like any other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    pub(crate) node: Node,
    pub(crate) reads: Range<usize>,
    pub(crate) writes: Range<usize>,
    /// A matrix in the parameter buffer, with a row for each value read and a column for each sum.
    pub(crate) weights: Range<usize>,
}

impl Layer {
    /// The kind of its nodes.
    pub fn node(&self) -> Node {
        self.node
    }

    /// The number of nodes.
    pub fn width(&self) -> usize {
        self.writes.len()
    }

    /// The number of values that each node reads.
    pub fn fan_in(&self) -> usize {
        self.reads.len() - 1
    }

    pub(crate) fn biases(&self) -> Range<usize> {
        self.weights.start..self.weights.start + self.width()
    }

    /// One node's bias, and then its weights.
    pub(crate) fn column<'a>(
        &self,
        parameters: &'a [f32],
        node: usize,
    ) -> impl Iterator<Item = f32> + use<'a> {
        parameters[self.weights.clone()][node..].iter().copied().step_by(self.width())
    }
}

/// A net without its parameters: layers over one flat list of values and one of parameters.
///
/// It displays as its widths, such as `2-8-1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    layers: Vec<Layer>,
}

impl Shape {
    /// A chain in which each layer, given as (width, node), reads the one before it.
    pub fn chain(inputs: usize, layers: impl IntoIterator<Item = (usize, Node)>) -> Result<Self> {
        let mut placed = Vec::new();
        let (mut reads, mut parameters) = (0..inputs.saturating_add(1), 0_usize);
        for (width, node) in layers {
            let end = parameters.saturating_add(reads.len().saturating_mul(width));
            if width == 0 || inputs == 0 {
                return Err(Error::setting("hidden", "a net needs an input, and a node in every layer"));
            }
            if end > MOST_PARAMETERS {
                let problem =
                    format!("the net would have more than {MOST_PARAMETERS} parameters; make it smaller");
                return Err(Error::setting("hidden", problem));
            }
            let next = reads.end..reads.end + 1 + width;
            placed.push(Layer { node, reads, writes: next.start + 1..next.end, weights: parameters..end });
            (reads, parameters) = (next, end);
        }
        if placed.is_empty() {
            return Err(Error::setting("hidden", "a net needs an output layer"));
        }
        Ok(Self { layers: placed })
    }

    /// The layers, with the output layer last.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.layers[0].fan_in()
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.last().width()
    }

    /// The number of weights and biases.
    pub fn parameters(&self) -> usize {
        self.last().weights.end
    }

    /// The number of values: constants, inputs and nodes.
    pub(crate) fn values(&self) -> usize {
        self.last().writes.end
    }

    pub(crate) fn last(&self) -> &Layer {
        &self.layers[self.layers.len() - 1]
    }

    /// For each parameter, whether weight decay applies to it. Biases are exempt.
    pub(crate) fn decays(&self) -> impl Iterator<Item = bool> {
        self.layers.iter().flat_map(|layer| layer.weights.clone().map(|at| !layer.biases().contains(&at)))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.inputs())?;
        self.layers.iter().try_for_each(|layer| write!(f, "-{}", layer.width()))
    }
}
