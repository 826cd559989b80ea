//! Backpropagation over a tile.

use crate::net::{Matrix, Tile, with_constant};
use crate::simd::matmul::{Product, Store, multiply, view};
use crate::simd::{Isa, Lanes, enter};
use crate::{Activation, Layer, Node, Shape, Wiring};

/// `errors` is laid out like the tile's values. On entry its outputs hold ∂loss/∂output, and on
/// return every sum and own parameter holds the derivative by it.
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
    // In a cascade, a value gathers its error from every later layer.
    let mut store = Store::Set;
    for (depth, layer) in shape.layers().iter().enumerate().rev() {
        let (matrix, writes) = (&layer.sums, tile.span(&layer.writes));
        match layer.node {
            Node::Dense(activation) => chain(
                isa,
                activation,
                &tile.values[writes.clone()],
                &mut errors[writes],
                tile.stride,
                columns,
            ),
            _ => chain_parts(isa, layer, tile, errors, columns),
        }
        if depth > 0 {
            let (earlier, deltas) = errors.split_at_mut(matrix.writes.start * tile.stride);
            let product = Product {
                size: [layer.fan_in(), columns / I::F32::LEN, matrix.width()],
                a: view(&weights[matrix.biases().end * lanes..], matrix.width() * lanes, lanes),
                b: view(&*deltas, tile.stride, I::F32::LEN),
                c: view(&mut earlier[(matrix.reads.start + 1) * tile.stride..], tile.stride, I::F32::LEN),
                store,
            };
            multiply::<I::F32, SPLAT>(isa, product);
            store = if shape.wiring() == Wiring::Cascade { Store::Add } else { Store::Set };
        }
    }
}

#[inline(never)]
fn chain_parts<I: Isa>(isa: I, layer: &Layer, tile: &Tile, errors: &mut [f32], columns: usize) {
    let (stride, pitch, first) =
        (tile.stride, layer.width() * tile.stride, layer.sums.writes.start * tile.stride);
    let ((of_nodes, of_parts), parts) = (errors.split_at_mut(first), &tile.values[first..]);
    enter!(
        isa,
        for node in 0..layer.width() {
            for at in (node * stride..node * stride + columns).step_by(I::F32::LEN) {
                layer.node.chain(
                    #[inline(always)]
                    |part| I::F32::load(isa, &parts[part * pitch + at..]),
                    I::F32::load(isa, &of_nodes[layer.writes.start * stride + at..]),
                    #[inline(always)]
                    |part, delta| delta.store(&mut of_parts[part * pitch + at..]),
                );
            }
        }
    );
}

#[inline(never)]
fn chain<I: Isa>(
    isa: I,
    activation: Activation,
    outputs: &[f32],
    errors: &mut [f32],
    stride: usize,
    columns: usize,
) {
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
    matrix: &Matrix,
    (tile, errors): (&Tile, &[f32]),
    [offset, pitch, rows]: [usize; 3],
    sums: &mut [f32],
    store: Store,
) {
    let product = Product {
        size: [matrix.reads.len(), matrix.width(), rows],
        a: view(&tile.values[matrix.reads.start * tile.stride + offset..], tile.stride, pitch),
        b: view(&errors[matrix.writes.start * tile.stride + offset..], pitch, tile.stride),
        c: view(&mut sums[offset..], matrix.width() * pitch, pitch),
        store,
    };
    multiply::<I::F32, { crate::simd::matmul::PER_LANE }>(isa, product);
}
