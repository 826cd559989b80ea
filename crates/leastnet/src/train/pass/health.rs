//! How freely signals and gradients pass through each layer of a net.

use serde::Serialize;

use super::{Context, RowsPass, Source};
use crate::simd::zeros;
use crate::train::problem::Walk;
use crate::{Activation, Node};

/// A node is saturated on a row where its slope is below this share of its greatest.
const FLAT: f32 = 0.04;

/// One layer of a net, on a sample of the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct LayerHealth {
    /// The share of its values that lie where the activation is flat. For ReLU, that is the share at 0.
    pub saturated: f64,
    /// The share of its nodes that are so on every row.
    pub dead: f64,
    /// The RMS of the loss's gradient by its parameters.
    pub gradient: f64,
    /// The RMS of the error that reaches its sums, row by row. Unlike the gradient, it does not vanish at a minimum.
    pub error: f64,
}

pub(in crate::train) fn health(context: Context, weights: &[f32], rows: Walk) -> Vec<LayerHealth> {
    let (shape, count, mut pass) = (context.shape, rows.len() as f64, RowsPass::new(context, rows.len()));
    let (mut flat, mut errors) = (vec![0; shape.values()], vec![0.0; shape.values()]);
    let (mut total, mut gradient) = (vec![0.0; shape.parameters()], zeros(RowsPass::gradient_len(shape)));
    for rows in rows.chunks(pass.tile_rows()) {
        pass.gradient(weights, rows, Source::Residual, &mut vec![0.0; shape.outputs()], &mut gradient);
        total.iter_mut().zip(gradient.iter()).for_each(|(total, &sum)| *total += f64::from(sum) / count);
        for layer in shape.layers() {
            for sum in layer.sums.writes.clone() {
                let (values, deltas) = pass.line(sum, rows.len());
                errors[sum] += deltas.iter().map(|&delta| f64::from(delta).powi(2)).sum::<f64>() / count;
                if let Node::Dense(activation) = layer.node {
                    let limit = FLAT * if activation == Activation::Sigmoid { 0.25 } else { 1.0 };
                    flat[sum] += values.iter().filter(|&&value| activation.chain(value, 1.0) < limit).count();
                }
            }
        }
    }
    let mean =
        |values: &mut dyn ExactSizeIterator<Item = f64>| (values.len() as f64).recip() * values.sum::<f64>();
    let of_layer = |layer: &crate::Layer| {
        let flat = &flat[layer.sums.writes.clone()];
        LayerHealth {
            saturated: mean(&mut flat.iter().map(|&rows| rows as f64 / count)),
            dead: mean(&mut flat.iter().map(|&rows| f64::from(rows as f64 == count))),
            gradient: mean(
                &mut total[layer.sums.weights.start..layer.own.weights.end].iter().map(|slope| slope * slope),
            )
            .sqrt(),
            error: mean(&mut errors[layer.sums.writes.clone()].iter().copied()).sqrt(),
        }
    };
    shape.layers().iter().map(of_layer).collect()
}
