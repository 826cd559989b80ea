//! How a net's values and parameters are laid out.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::{Activation, Node};
use crate::{Error, Result};

/// The most parameters that one net may have.
pub const MOST_PARAMETERS: usize = 100_000;

/// Which earlier values a layer reads.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Wiring {
    /// Those of the layer before it.
    #[default]
    Layered,
    /// All of them, inputs included.
    Cascade,
}

/// Weighted sums of a range of values. The first value read is always the constant 1, so a bias is a weight too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Matrix {
    pub reads: Range<usize>,
    pub writes: Range<usize>,
    /// In the parameter buffer, with a row for each value read and a column for each sum.
    pub weights: Range<usize>,
}

/// A group of like nodes that read the same range of earlier values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    pub(crate) node: Node,
    /// Each node's first sum, and then each one's second. Dense nodes write their values over their sums.
    pub(crate) sums: Matrix,
    /// The nodes' own parameters, in the same order. As sums that have only a bias, they get their gradients as weights do.
    pub(crate) own: Matrix,
    pub(crate) writes: Range<usize>,
}

impl Matrix {
    pub fn width(&self) -> usize {
        self.writes.len()
    }

    pub fn biases(&self) -> Range<usize> {
        self.weights.start..self.weights.start + self.width()
    }

    /// One sum's bias, and then its weights.
    pub fn column<'a>(&self, parameters: &'a [f32], sum: usize) -> impl Iterator<Item = f32> + use<'a> {
        parameters[self.weights.clone()][sum..].iter().copied().step_by(self.width())
    }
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
        self.sums.reads.len() - 1
    }

    #[inline(always)]
    pub(crate) fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        [&self.sums, &self.own].into_iter().take(if self.own.writes.is_empty() { 1 } else { 2 })
    }

    /// One node's own parameters.
    pub(crate) fn own_of<'a>(
        &self,
        parameters: &'a [f32],
        node: usize,
    ) -> impl Iterator<Item = f32> + use<'a> {
        parameters[self.own.weights.clone()].iter().copied().skip(node).step_by(self.width())
    }
}

/// A net without its parameters: layers over one flat list of values and one of parameters.
///
/// It displays as its widths, such as `2-8-1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    layers: Vec<Layer>,
    wiring: Wiring,
    values: usize,
}

impl Shape {
    /// A net of these layers, each given as (width, node). The last are the outputs.
    pub fn new(
        inputs: usize,
        layers: impl IntoIterator<Item = (usize, Node)>,
        wiring: Wiring,
    ) -> Result<Self> {
        let mut placed: Vec<Layer> = Vec::new();
        let (mut reads, mut parameters) = (0..inputs.saturating_add(1), 0_usize);
        for (width, node) in layers {
            if width == 0 || inputs == 0 || !node.kind().is_valid() {
                return Err(Error::setting("hidden", "a net needs an input, and a node in every layer"));
            }
            let middle =
                parameters.saturating_add(reads.len().saturating_mul(width).saturating_mul(node.sums()));
            let end = middle.saturating_add(width.saturating_mul(node.own_parameters()));
            if end > MOST_PARAMETERS {
                let problem =
                    format!("the net would have more than {MOST_PARAMETERS} parameters; make it smaller");
                return Err(Error::setting("hidden", problem));
            }
            // In a chain, each layer's values follow a constant of their own.
            let first = reads.end + usize::from(wiring == Wiring::Layered);
            let writes = first..first + width;
            let sums = Matrix { reads: reads.clone(), writes: writes.clone(), weights: parameters..middle };
            (reads, parameters) = (if wiring == Wiring::Layered { reads.end } else { 0 }..writes.end, end);
            placed.push(Layer {
                node,
                sums,
                own: Matrix { reads: 0..1, writes: 0..0, weights: middle..end },
                writes,
            });
        }
        if placed.is_empty() {
            return Err(Error::setting("hidden", "a net needs an output layer"));
        }
        // The parts of other nodes lie beyond all the nodes' values, which then stay side by side.
        let mut values = reads.end;
        for layer in placed.iter_mut().filter(|layer| !matches!(layer.node, Node::Dense(_))) {
            layer.sums.writes = values..values + layer.width() * layer.node.sums();
            layer.own.writes = layer.sums.writes.end..layer.sums.writes.end + layer.own.weights.len();
            values = layer.own.writes.end;
        }
        Ok(Self { layers: placed, wiring, values })
    }

    /// The layers, with the output layer last.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Which values its layers read.
    pub fn wiring(&self) -> Wiring {
        self.wiring
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.layers[0].fan_in()
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.last().width()
    }

    /// The number of weights, biases and other parameters.
    pub fn parameters(&self) -> usize {
        self.last().own.weights.end
    }

    /// The number of values: constants, inputs, nodes and their parts.
    pub(crate) fn values(&self) -> usize {
        self.values
    }

    pub(crate) fn set_output_activation(&mut self, new: Activation) {
        if let Some(Layer { node: Node::Dense(activation), .. }) = self.layers.last_mut() {
            *activation = new;
        }
    }

    /// Whether it is a multilayer perceptron.
    pub(crate) fn is_dense_chain(&self) -> bool {
        self.wiring == Wiring::Layered && self.values == self.last().writes.end
    }

    pub(crate) fn last(&self) -> &Layer {
        &self.layers[self.layers.len() - 1]
    }

    /// In the order of their parameters.
    #[inline(always)]
    pub(crate) fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        self.layers.iter().flat_map(Layer::matrices)
    }

    /// For each parameter, whether weight decay applies to it. The biases of sums are exempt.
    pub(crate) fn decays(&self) -> impl Iterator<Item = bool> {
        self.layers.iter().flat_map(|layer| {
            (layer.sums.weights.start..layer.own.weights.end).map(|at| !layer.sums.biases().contains(&at))
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.inputs())?;
        self.layers.iter().try_for_each(|layer| write!(f, "-{}", layer.width()))
    }
}
