//! A plain f64 net for the tests. It shares no arithmetic with the engine.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use crate::{Activation, Node, NodeKind, Shape, Wiring};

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

/// The cubic B-spline, piece by piece.
fn bump(t: f64) -> f64 {
    match t.abs() {
        t @ ..1.0 => 2.0 / 3.0 - t * t + 0.5 * t.powi(3),
        t @ ..2.0 => (2.0 - t).powi(3) / 6.0,
        _ => 0.0,
    }
}

pub fn forward(shape: &Shape, weights: &[f64], inputs: &[f64]) -> Vec<f64> {
    let (mut values, mut rest) = (inputs.to_vec(), weights);
    for layer in shape.layers() {
        let (width, sums) = (layer.width(), layer.width() * layer.node().sums());
        let (matrix, later) = rest.split_at(sums * (values.len() + 1));
        let (own, later) = later.split_at(width * layer.node().own_parameters());
        let sum = |at: usize| {
            matrix[at]
                + values.iter().enumerate().map(|(read, x)| x * matrix[(read + 1) * sums + at]).sum::<f64>()
        };
        let value = |node: usize| {
            let (x, own) = (sum(node), |part: usize| own[part * width + node]);
            match layer.node() {
                Node::Dense(activation) => activate(activation, x),
                Node::Product => x * sum(width + node),
                Node::Curve(knots) => {
                    x + (0..knots)
                        .map(|k| own(k) * bump((x + 2.5) / 5.0 * (knots - 1) as f64 - k as f64))
                        .sum::<f64>()
                }
                Node::Nested(activation, inner) => (0..inner)
                    .map(|k| own(3 * k + 2) * activate(activation, own(3 * k) * x + own(3 * k + 1)))
                    .sum(),
            }
        };
        let next: Vec<f64> = (0..width).map(value).collect();
        (values, rest) =
            (if shape.wiring() == Wiring::Cascade { [values, next].concat() } else { next }, later);
    }
    values.split_off(values.len() - shape.outputs())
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

/// Nets of one to three layers, with widths on both sides of each vector size. Half are plain dense chains.
pub fn shapes() -> impl Strategy<Value = Shape> {
    prop_oneof![dense_chains(), nets_of(&NodeKind::ALL, &[Wiring::Layered, Wiring::Cascade])]
}

pub fn dense_chains() -> impl Strategy<Value = Shape> {
    nets_of(&[NodeKind::Dense], &[Wiring::Layered])
}

fn nets_of(kinds: &'static [NodeKind], wirings: &'static [Wiring]) -> impl Strategy<Value = Shape> {
    let activation = || select(Activation::VARIANTS);
    let node = (select(kinds), activation()).prop_map(|(kind, activation)| kind.with(activation));
    let hidden = prop::collection::vec((prop_oneof![4 => 1..10_usize, 1 => 15..20_usize], node), 0..3);
    (1..5_usize, hidden, 1..4_usize, activation(), select(wirings)).prop_map(
        |(inputs, hidden, outputs, last, wiring)| {
            Shape::new(inputs, hidden.into_iter().chain([(outputs, Node::Dense(last))]), wiring).unwrap()
        },
    )
}
