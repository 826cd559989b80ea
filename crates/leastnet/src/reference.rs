//! A plain f64 net for the tests. It shares no arithmetic with the engine.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use crate::{Activation, Node, Shape};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Tanh => x.tanh(),
        Activation::Relu => x.max(0.0),
        Activation::Softsign => x / (1.0 + x.abs()),
        Activation::Linear => x,
    }
}

pub fn forward(shape: &Shape, weights: &[f64], inputs: &[f64]) -> Vec<f64> {
    let (mut values, mut rest) = (inputs.to_vec(), weights);
    for layer in shape.layers() {
        let (Node::Dense(activation), width) = (layer.node(), layer.width());
        let (own, later) = rest.split_at(width * (values.len() + 1));
        let sum = |node| {
            own[node] + values.iter().enumerate().map(|(at, x)| x * own[(at + 1) * width + node]).sum::<f64>()
        };
        (values, rest) = ((0..width).map(|node| activate(activation, sum(node))).collect(), later);
    }
    values
}

/// The gradient of `function` by central differences.
pub fn differences(weights: &[f64], function: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    const STEP: f64 = 1e-7;
    let moved = |at: usize, by: f64| {
        let mut weights = weights.to_vec();
        weights[at] += by;
        function(&weights)
    };
    (0..weights.len()).map(|at| (moved(at, STEP) - moved(at, -STEP)) / (2.0 * STEP)).collect()
}

/// Nets of one to three layers, with widths on both sides of each vector size.
pub fn shapes() -> impl Strategy<Value = Shape> {
    let layer =
        || (prop_oneof![4 => 1..10_usize, 1 => 15..20_usize], prop::sample::select(Activation::VARIANTS));
    (1..5_usize, prop::collection::vec(layer(), 0..3), 1..4_usize, layer()).prop_map(
        |(inputs, hidden, outputs, (_, last))| {
            let layers = hidden.into_iter().chain([(outputs, last)]);
            Shape::chain(inputs, layers.map(|(width, activation)| (width, Node::Dense(activation)))).unwrap()
        },
    )
}
