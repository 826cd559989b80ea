//! Backpropagation over a tile.

use crate::net::{Tile, with_constant};
use crate::simd::matmul::{Product, Store, multiply, view};
use crate::simd::{Isa, Lanes, enter};
use crate::{Activation, Layer, Node, Shape};

/// `errors` is laid out like the tile's values. On entry its outputs hold ∂loss/∂output, and on
/// return every node holds ∂loss/∂sum.
#[inline(always)]
pub(super) fn backward<I: Isa, const SPLAT: bool>(
    isa: I,
    shape: &Shape,
    weights: &[f32],
    tile: &Tile,
    errors: &mut [f32],
    columns: usize,
) {
    let lanes = if SPLAT { 1 } else { I::F32::LEN };
    for (depth, layer) in shape.layers().iter().enumerate().rev() {
        let writes = tile.span(&layer.writes);
        let (earlier, deltas) = errors[..writes.end].split_at_mut(writes.start);
        chain(isa, layer, &tile.values[writes], deltas, tile.stride, columns);
        if depth > 0 {
            let product = Product {
                size: [layer.fan_in(), columns / I::F32::LEN, layer.width()],
                a: view(&weights[layer.biases().end * lanes..], layer.width() * lanes, lanes),
                b: view(&*deltas, tile.stride, I::F32::LEN),
                c: view(&mut earlier[(layer.reads.start + 1) * tile.stride..], tile.stride, I::F32::LEN),
                store: Store::Set,
            };
            multiply::<I::F32, SPLAT>(isa, product);
        }
    }
}

#[inline(never)]
fn chain<I: Isa>(isa: I, layer: &Layer, outputs: &[f32], errors: &mut [f32], stride: usize, columns: usize) {
    let Node::Dense(activation) = layer.node;
    if activation == Activation::Linear {
        return;
    }
    let (stride, columns) = if columns == stride { (errors.len(), errors.len()) } else { (stride, columns) };
    let lanes = I::F32::LEN;
    enter!(
        isa,
        with_constant!(activation, activation => {
            for (outputs, errors) in outputs.chunks_exact(stride).zip(errors.chunks_exact_mut(stride)) {
                for (y, error) in outputs[..columns].chunks_exact(lanes).zip(errors.chunks_exact_mut(lanes)) {
                    activation.chain(I::F32::load(isa, y), I::F32::load(isa, error)).store(error);
                }
            }
        })
    );
}

/// Adds value × delta, summed over `rows` vectors that lie `pitch` apart, to a vector per weight.
///
/// `offset` picks the first column, and the weights' vectors lie `pitch` apart too.
#[inline(always)]
pub(super) fn add_lane_products<I: Isa>(
    isa: I,
    layer: &Layer,
    (tile, errors): (&Tile, &[f32]),
    [offset, pitch, rows]: [usize; 3],
    sums: &mut [f32],
    store: Store,
) {
    let product = Product {
        size: [layer.reads.len(), layer.width(), rows],
        a: view(&tile.values[layer.reads.start * tile.stride + offset..], tile.stride, pitch),
        b: view(&errors[layer.writes.start * tile.stride + offset..], pitch, tile.stride),
        c: view(&mut sums[offset..], layer.width() * pitch, pitch),
        store,
    };
    multiply::<I::F32, { crate::simd::matmul::PER_LANE }>(isa, product);
}
