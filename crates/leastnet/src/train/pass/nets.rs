//! One net in each lane of a vector, on a tile of rows.

use super::backward::{add_lane_products, backward};
use super::{Context, ROWS_PER_SUM};
use crate::net::{Softmax, Tile};
use crate::simd::matmul::{PER_LANE, Store};
use crate::simd::{Buffer, Isa, Lanes, WIDEST, dispatch, enter, zeros};
use crate::train::problem::Walk;

/// Rows in a tile. It fixes the order of the gradient's sums, so it is the same on every processor.
const TILE_ROWS: usize = 16;

/// Weights, gradients and squares hold a vector, one number per net, for each entry.
pub(in crate::train) struct NetsPass<'a> {
    context: Context<'a>,
    tile: Tile,
    errors: Buffer<f32>,
    /// For classes, each net's loss on the last tile.
    losses: [f32; WIDEST],
}

impl<'a> NetsPass<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let stride = TILE_ROWS * context.simd.lanes();
        Self {
            context,
            tile: Tile::new(context.shape, stride),
            errors: zeros(context.shape.values() * stride),
            losses: [0.0; WIDEST],
        }
    }

    /// Adds each output's squared errors to `squares`.
    pub fn add_squares(&mut self, weights: &[f32], rows: Walk, squares: &mut [f64]) {
        const { assert!(TILE_ROWS <= ROWS_PER_SUM) };
        dispatch!(self.context.simd, isa => for rows in rows.chunks(TILE_ROWS) {
            self.residuals(isa, weights, rows);
            self.add_tile_squares(isa, rows.len(), squares);
        });
    }

    /// Sets `gradient` to the sum over the rows of ∇½(output − target)².
    pub fn gradient(&mut self, weights: &[f32], rows: Walk, gradient: &mut [f32]) {
        dispatch!(self.context.simd, isa => self.sum_gradient(isa, weights, rows, gradient));
    }

    #[inline(always)]
    fn sum_gradient<I: Isa>(&mut self, isa: I, weights: &[f32], rows: Walk, gradient: &mut [f32]) {
        let (shape, lanes, mut store) = (self.context.shape, I::F32::LEN, Store::Set);
        for rows in rows.chunks(TILE_ROWS) {
            self.residuals(isa, weights, rows);
            backward::<I, PER_LANE>(isa, shape, weights, &self.tile, &mut self.errors, rows.len() * lanes);
            for layer in shape.layers() {
                for matrix in layer.matrices() {
                    let sums = &mut gradient[matrix.weights.start * lanes..];
                    add_lane_products(
                        isa,
                        matrix,
                        (&self.tile, &self.errors),
                        [0, lanes, rows.len()],
                        sums,
                        store,
                    );
                }
            }
            store = Store::Add;
        }
    }

    /// Runs the nets forward, and sets the outputs' errors.
    #[inline(always)]
    fn residuals<I: Isa>(&mut self, isa: I, weights: &[f32], rows: Walk) {
        let Context { shape, problem, .. } = self.context;
        let (lanes, stride) = (I::F32::LEN, TILE_ROWS * I::F32::LEN);
        let span = self.tile.span(&shape.last().writes);
        let (inputs, errors) = (self.tile.inputs_mut(shape), &mut self.errors[span]);
        for (column, row) in (0..TILE_ROWS).zip(rows) {
            let lines = inputs.chunks_exact_mut(stride).chain(errors.chunks_exact_mut(stride));
            for (line, &value) in lines.zip(problem.row(row)) {
                I::F32::splat(isa, value).store(&mut line[column * lanes..]);
            }
        }
        self.tile.forward::<I, PER_LANE>(isa, shape, weights, rows.len() * lanes);
        if problem.classes {
            return self.class_errors(isa, rows.len());
        }
        for (errors, outputs) in
            errors.chunks_exact_mut(stride).zip(self.tile.outputs(shape).chunks_exact(stride))
        {
            for (error, y) in errors.iter_mut().zip(&outputs[..rows.len() * lanes]) {
                *error = y - *error;
            }
        }
    }

    /// Turns the targets, which stand in the place of the outputs' errors, into probability − target.
    #[inline(never)]
    fn class_errors<I: Isa>(&mut self, isa: I, rows: usize) {
        let (shape, stride) = (self.context.shape, self.tile.stride);
        let (scores, errors) =
            (self.tile.outputs(shape), &mut self.errors[self.tile.span(&shape.last().writes)]);
        enter!(isa, {
            let mut sum = I::F32::zero(isa);
            for at in (0..rows * I::F32::LEN).step_by(I::F32::LEN) {
                let (softmax, loss) = Softmax::with_loss(
                    shape.outputs(),
                    #[inline(always)]
                    |output| I::F32::load(isa, &scores[output * stride + at..]),
                    #[inline(always)]
                    |output| I::F32::load(isa, &errors[output * stride + at..]),
                );
                sum = sum + loss;
                for place in (at..scores.len()).step_by(stride) {
                    let chance = softmax.probability(I::F32::load(isa, &scores[place..]));
                    (chance - I::F32::load(isa, &errors[place..])).store(&mut errors[place..]);
                }
            }
            sum.store(&mut self.losses);
        });
    }

    #[inline(always)]
    fn add_tile_squares<I: Isa>(&self, isa: I, rows: usize, squares: &mut [f64]) {
        let lanes = I::F32::LEN;
        if self.context.problem.classes {
            return squares[..lanes]
                .iter_mut()
                .zip(self.losses)
                .for_each(|(sum, loss)| *sum += f64::from(loss));
        }
        let errors =
            self.errors[self.tile.span(&self.context.shape.last().writes)].chunks_exact(self.tile.stride);
        for (errors, squares) in errors.zip(squares.chunks_exact_mut(lanes)) {
            let mut sum = I::F32::zero(isa);
            for error in errors.chunks_exact(lanes).take(rows) {
                sum = I::F32::load(isa, error).fma(I::F32::load(isa, error), sum);
            }
            let mut sums = [0.0; WIDEST];
            sum.store(&mut sums);
            for (square, sum) in squares.iter_mut().zip(sums) {
                *square += f64::from(sum);
            }
        }
    }
}
