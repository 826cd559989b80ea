//! The forward pass over a tile of rows.

use std::ops::Range;

use super::{Activation, Layer, Node, Shape, with_constant};
use crate::simd::matmul::{Product, Store, multiply, view};
use crate::simd::{Buffer, Isa, Lanes, enter, zeros};

/// Every value of a net, for `stride` columns. A column is one row of data on one net.
///
/// With shared weights, the lanes of a vector are different rows. With weights per lane, they are
/// different nets on the same row.
pub(crate) struct Tile {
    pub values: Buffer<f32>,
    pub stride: usize,
}

impl Tile {
    /// The most that [`rows_for`](Self::rows_for) gives.
    pub const MOST_ROWS: usize = 128;

    pub fn new(shape: &Shape, stride: usize) -> Self {
        let mut values = zeros(shape.values() * stride);
        for layer in shape.layers() {
            values[layer.sums.reads.start * stride..][..stride].fill(1.0);
        }
        Self { values, stride }
    }

    /// How many rows to take at once so that one net's values stay in the first-level cache.
    pub fn rows_for(shape: &Shape) -> usize {
        if shape.values() <= 32 { Self::MOST_ROWS } else { Self::MOST_ROWS / 2 }
    }

    /// Where a range of values lies in this tile.
    #[inline(always)]
    pub fn span(&self, values: &Range<usize>) -> Range<usize> {
        values.start * self.stride..values.end * self.stride
    }

    /// One line of `stride` columns for each input.
    #[inline(always)]
    pub fn inputs_mut(&mut self, shape: &Shape) -> &mut [f32] {
        &mut self.values[self.stride..][..shape.inputs() * self.stride]
    }

    /// One line of `stride` columns for each output.
    #[inline(always)]
    pub fn outputs(&self, shape: &Shape) -> &[f32] {
        &self.values[self.span(&shape.last().writes)]
    }

    /// Computes the first `columns` columns, a whole number of vectors.
    #[inline(always)]
    pub fn forward<I: Isa, const SPLAT: bool>(
        &mut self,
        isa: I,
        shape: &Shape,
        weights: &[f32],
        columns: usize,
    ) {
        let lanes = if SPLAT { 1 } else { I::F32::LEN };
        for layer in shape.layers() {
            for matrix in layer.matrices() {
                let (reads, writes) = (self.span(&matrix.reads), self.span(&matrix.writes));
                let (earlier, sums) = self.values[..writes.end].split_at_mut(writes.start);
                let product = Product {
                    size: [matrix.width(), columns / I::F32::LEN, matrix.reads.len()],
                    a: view(&weights[matrix.weights.start * lanes..], lanes, matrix.width() * lanes),
                    b: view(&earlier[reads], self.stride, I::F32::LEN),
                    c: view(sums, self.stride, I::F32::LEN),
                    store: Store::SetFromBias,
                };
                multiply::<I::F32, SPLAT>(isa, product);
            }
            match (layer.node, self.span(&layer.writes)) {
                (Node::Dense(activation), sums) => {
                    activate(isa, activation, &mut self.values[sums], self.stride, columns)
                }
                _ => self.combine(isa, layer, columns),
            }
        }
    }

    /// Each node's value from its parts, which lie a layer's width apart.
    #[inline(never)]
    fn combine<I: Isa>(&mut self, isa: I, layer: &Layer, columns: usize) {
        let (stride, pitch) = (self.stride, layer.width() * self.stride);
        let (values, parts) = self.values.split_at_mut(layer.sums.writes.start * stride);
        enter!(
            isa,
            for node in 0..layer.width() {
                for at in (node * stride..node * stride + columns).step_by(I::F32::LEN) {
                    let value = layer.node.apply(
                        #[inline(always)]
                        |part| I::F32::load(isa, &parts[part * pitch + at..]),
                    );
                    value.store(&mut values[layer.writes.start * stride + at..]);
                }
            }
        );
    }
}

#[inline(never)]
fn activate<I: Isa>(isa: I, activation: Activation, sums: &mut [f32], stride: usize, columns: usize) {
    // A full tile is one long line.
    let (stride, columns) = if columns == stride { (sums.len(), sums.len()) } else { (stride, columns) };
    enter!(
        isa,
        with_constant!(activation, activation => for line in sums.chunks_exact_mut(stride) {
            let mut packs = line[..columns].chunks_exact_mut(I::Wide::LEN);
            for sums in &mut packs {
                activation.apply(I::Wide::load(isa, sums)).store(sums);
            }
            for sums in packs.into_remainder().chunks_exact_mut(I::F32::LEN) {
                activation.apply(I::F32::load(isa, sums)).store(sums);
            }
        })
    );
}
