//! The forward pass over a tile of rows.

use std::ops::Range;

use super::{Layer, Node, Shape, with_constant};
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
    pub fn new(shape: &Shape, stride: usize) -> Self {
        let mut values = zeros(shape.values() * stride);
        for layer in shape.layers() {
            values[layer.reads.start * stride..][..stride].fill(1.0);
        }
        Self { values, stride }
    }

    /// How many rows to take at once so that one net's values stay in the first-level cache.
    pub fn rows_for(shape: &Shape) -> usize {
        if shape.values() <= 32 { 128 } else { 64 }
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
            let (reads, writes) = (self.span(&layer.reads), self.span(&layer.writes));
            let (earlier, sums) = self.values[..writes.end].split_at_mut(writes.start);
            let product = Product {
                size: [layer.width(), columns / I::F32::LEN, layer.reads.len()],
                a: view(&weights[layer.weights.start * lanes..], lanes, layer.width() * lanes),
                b: view(&earlier[reads], self.stride, I::F32::LEN),
                c: view(&mut *sums, self.stride, I::F32::LEN),
                store: Store::Set,
            };
            multiply::<I::F32, SPLAT>(isa, product);
            activate(isa, layer, sums, self.stride, columns);
        }
    }
}

#[inline(never)]
fn activate<I: Isa>(isa: I, layer: &Layer, sums: &mut [f32], stride: usize, columns: usize) {
    let Node::Dense(activation) = layer.node;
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
