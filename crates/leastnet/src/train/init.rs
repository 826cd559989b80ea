//! Starting weights.

use crate::random::{Purpose, Random};
use crate::{Activation, Node, Shape};

/// Uniform in (−1, 1) if `plain`. Otherwise each layer is scaled to keep the spread of its signals
/// (Glorot and Bengio, 2010), biases included, so that the nodes bend at different places.
pub(crate) fn starting_weights(shape: &Shape, seed: u64, plain: bool, weights: &mut [f32]) {
    let mut random = Random::new(seed, Purpose::Weights);
    for layer in shape.layers() {
        let gain = match layer.node {
            // Its slope at 0 is a quarter of tanh's.
            Node::Dense(Activation::Sigmoid) if layer != shape.last() => 3.0,
            // Nothing bounds a product of products.
            Node::Product => 0.6,
            _ => 1.0,
        };
        let reach = if plain { 1.0 } else { gain * (6.0 / (layer.fan_in() + layer.width()) as f32).sqrt() };
        weights[layer.sums.weights.clone()].fill_with(|| reach * random.signed_unit());
        // A curve starts nearly straight.
        let reach = if !plain && matches!(layer.node, Node::Curve(_)) { 0.3 } else { 1.0 };
        weights[layer.own.weights.clone()].fill_with(|| reach * random.signed_unit());
    }
}
