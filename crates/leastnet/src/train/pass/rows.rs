//! One net, with rows across the lanes.

use super::Context;
use super::backward::{add_lane_products, backward};
use crate::Shape;
use crate::net::{Matrix, Softmax, Tile};
use crate::simd::matmul::{Product, SHARED, Store, multiply, view};
use crate::simd::transpose::{transpose, turned, unrolled};
use crate::simd::{Buffer, Isa, Lanes, WIDEST, dispatch, enter, total, zeros};
use crate::train::problem::Walk;

/// The vector that the transposed Jacobian is applied to.
#[derive(Clone, Copy)]
pub(in crate::train) enum Source<'a> {
    /// Output minus target, which gives the gradient.
    Residual,
    /// The outputs' second difference, y(ahead) − 2y + y(behind), for two more sets of weights.
    Bend { ahead: &'a [f32], behind: &'a [f32] },
}

pub(in crate::train) struct RowsPass<'a> {
    context: Context<'a>,
    tile: Tile,
    errors: Buffer<f32>,
    targets: Buffer<f32>,
    /// For classes, each row's loss, and then a line for each output's probability.
    chances: Buffer<f32>,
    /// One matrix's deltas, transposed so that nodes lie across the lanes.
    turned: Buffer<f32>,
    /// For each matrix too narrow for that, [`WIDEST`] partial sums per weight.
    partial: Vec<Option<Buffer<f32>>>,
}

impl<'a> RowsPass<'a> {
    /// `batch` is the usual number of rows in a gradient.
    pub fn new(context: Context<'a>, batch: usize) -> Self {
        let shape = context.shape;
        let stride = Tile::rows_for(shape).min(batch.next_multiple_of(WIDEST));
        let widest = shape.matrices().map(Matrix::width).max().unwrap_or(0);
        // Nodes across the lanes waste the padding. Rows across the lanes pay for adding up the lanes.
        let narrow = |width: usize| width.next_multiple_of(WIDEST) * batch > width * (batch * 5 / 4 + 100);
        let partial = |matrix: &Matrix| narrow(matrix.width()).then(|| zeros(matrix.weights.len() * WIDEST));
        Self {
            context,
            tile: Tile::new(shape, stride),
            errors: zeros(shape.values() * stride),
            targets: zeros(shape.outputs() * stride),
            chances: zeros(if context.problem.classes { (1 + shape.outputs()) * stride } else { 0 }),
            turned: zeros(widest.next_multiple_of(WIDEST) * stride),
            partial: shape.matrices().map(partial).collect(),
        }
    }

    /// Space for a gradient, whose last vector may reach past the last weight.
    pub fn gradient_len(shape: &Shape) -> usize {
        shape.parameters() + WIDEST
    }

    /// Adds each output's squared errors to `squares`.
    pub fn add_squares(&mut self, weights: &[f32], rows: Walk, squares: &mut [f64]) {
        dispatch!(self.context.simd, isa => for rows in rows.chunks(self.tile.stride) {
            let columns = self.load(isa, rows);
            self.tile.forward::<_, SHARED>(isa, self.context.shape, weights, columns);
            self.residuals(isa, rows.len(), squares);
        });
    }

    /// Sets `gradient` to Jᵀ·`source`, summed over the rows, and adds the source's squares to `squares`.
    pub fn gradient(
        &mut self,
        weights: &[f32],
        rows: Walk,
        source: Source,
        squares: &mut [f64],
        gradient: &mut [f32],
    ) {
        let shape = self.context.shape;
        gradient.fill(0.0);
        dispatch!(self.context.simd, isa => {
            let mut store = Store::Set;
            for rows in rows.chunks(self.tile.stride) {
                let columns = self.load(isa, rows);
                if let Source::Bend { ahead, behind } = source {
                    // With y(ahead) and y(behind) averaged as the target, the residual is −½ of the bend.
                    self.tile.forward::<_, SHARED>(isa, shape, ahead, columns);
                    self.targets.copy_from_slice(self.tile.outputs(shape));
                    self.tile.forward::<_, SHARED>(isa, shape, behind, columns);
                    for (target, y) in self.targets.iter_mut().zip(self.tile.outputs(shape)) {
                        *target = 0.5 * (*target + y);
                    }
                }
                self.tile.forward::<_, SHARED>(isa, shape, weights, columns);
                match source {
                    Source::Residual => self.residuals(isa, rows.len(), squares),
                    Source::Bend { .. } => {
                        self.differences(rows.len(), squares);
                        self.weigh_by_curvature(isa, columns);
                    }
                }
                backward::<_, SHARED>(isa, shape, weights, &self.tile, &mut self.errors, columns);
                self.add_products(isa, rows.len(), gradient, store);
                store = Store::Add;
            }
            for (matrix, partial) in shape.matrices().zip(&self.partial) {
                let partial = partial.as_ref().map_or(&[][..], |partial| partial.as_chunks().0);
                for (sum, partial) in gradient[matrix.weights.clone()].iter_mut().zip(partial) {
                    *sum = total(partial);
                }
            }
        });
        if let Source::Bend { .. } = source {
            gradient.iter_mut().for_each(|sum| *sum *= -2.0);
        }
    }

    /// One of the net's values on the rows of the last tile, and the errors that reached it.
    pub fn line(&self, value: usize, rows: usize) -> (&[f32], &[f32]) {
        let start = value * self.tile.stride;
        (&self.tile.values[start..][..rows], &self.errors[start..][..rows])
    }

    /// The most rows that [`jacobian`](Self::jacobian) takes.
    pub fn tile_rows(&self) -> usize {
        self.tile.stride
    }

    /// Writes ∂`output`/∂weight, a line of `stride` numbers for each row. Outputs are asked for in order.
    ///
    /// For classes, the lines are mixed so that their Gram matrix is Jᵀ(diag p − ppᵀ)J, the cross-entropy's curvature.
    pub fn jacobian(&mut self, weights: &[f32], rows: Walk, output: usize, lines: &mut [f64], stride: usize) {
        let (shape, columns) = (self.context.shape, rows.len().next_multiple_of(WIDEST));
        dispatch!(self.context.simd, isa => {
            if output == 0 {
                self.load(isa, rows);
                self.tile.forward::<_, SHARED>(isa, shape, weights, columns);
                self.find_chances(isa, columns);
            }
            let seeds = self.errors[self.tile.span(&shape.last().writes)].chunks_exact_mut(self.tile.stride);
            for (at, seed) in seeds.enumerate() {
                let unit = f32::from(at == output);
                seed.fill(unit);
                let chances = |at: usize| self.chances.chunks_exact(self.tile.stride).nth(1 + at).unwrap_or_default();
                for (seed, (&own, &p)) in seed.iter_mut().zip(chances(output).iter().zip(chances(at))) {
                    *seed = if shape.outputs() == 1 { (p * (1.0 - p)).sqrt() } else { own.sqrt() * (unit - p) };
                }
            }
            backward::<_, SHARED>(isa, shape, weights, &self.tile, &mut self.errors, columns);
            for matrix in shape.matrices() {
                self.write_outer_products(isa, matrix, rows.len(), lines, stride);
            }
        });
    }

    /// Lines are written in whole vectors, in rising order: each spill is overwritten, and the last is 0.
    #[inline(always)]
    fn write_outer_products<I: Isa>(
        &mut self,
        isa: I,
        matrix: &Matrix,
        rows: usize,
        lines: &mut [f64],
        stride: usize,
    ) {
        let (pitch, lanes) = (self.turn(isa, matrix, rows), I::F64::LEN);
        let values = &self.tile.values[self.tile.span(&matrix.reads)];
        for (row, line) in lines.chunks_exact_mut(stride).take(rows).enumerate() {
            let deltas = &self.turned[row * pitch..][..matrix.width().next_multiple_of(lanes)];
            let mut at = matrix.weights.start;
            for value in values[row..].iter().step_by(self.tile.stride) {
                let value = I::F64::splat(isa, f64::from(*value));
                for (deltas, entries) in deltas.chunks_exact(lanes).zip(line[at..].chunks_exact_mut(lanes)) {
                    let mut wide = [0.0; WIDEST];
                    for (wide, &delta) in wide.iter_mut().zip(deltas) {
                        *wide = f64::from(delta);
                    }
                    (value * I::F64::load(isa, &wide)).store(entries);
                }
                at += matrix.width();
            }
        }
    }

    /// Copies rows into the tile, and returns the columns to compute. Spare ones hold the first row.
    #[inline(never)]
    fn load<I: Isa>(&mut self, isa: I, rows: Walk) -> usize {
        let (stride, side, Context { shape, problem, .. }) = (self.tile.stride, I::F32::LEN, self.context);
        let (inputs, width) = (self.tile.inputs_mut(shape), shape.inputs() + shape.outputs());
        let (columns, mut rows) = (rows.len().next_multiple_of(WIDEST), rows);
        enter!(isa, {
            for column in (0..columns).step_by(side) {
                let mut starts = [0; WIDEST];
                unrolled!(at < side, starts[at] = rows.next().unwrap_or(0) * width);
                for first in (0..width).step_by(side) {
                    let mut block = [I::F32::zero(isa); WIDEST];
                    unrolled!(
                        at < side,
                        block[at] = I::F32::load(isa, problem.cells_from(starts[at] + first))
                    );
                    let block = turned(block);
                    unrolled!(
                        at < side.min(width - first),
                        match (first + at).checked_sub(shape.inputs()) {
                            None => block[at].store(&mut inputs[(first + at) * stride + column..]),
                            Some(target) => block[at].store(&mut self.targets[target * stride + column..]),
                        }
                    );
                }
            }
        });
        columns
    }

    /// Sets the outputs' errors, with 0 in the spare columns.
    #[inline(always)]
    fn residuals<I: Isa>(&mut self, isa: I, rows: usize, squares: &mut [f64]) {
        if !self.context.problem.classes {
            return self.differences(rows, squares);
        }
        let (columns, stride) = (rows.next_multiple_of(WIDEST), self.tile.stride);
        self.find_chances(isa, columns);
        let (losses, chances) = self.chances.split_at_mut(stride);
        let errors = &mut self.errors[self.tile.span(&self.context.shape.last().writes)];
        for (error, (chance, target)) in errors.iter_mut().zip(chances.iter().zip(self.targets.iter())) {
            *error = chance - target;
        }
        errors.chunks_exact_mut(stride).chain([&mut *losses]).for_each(|line| line[rows..].fill(0.0));
        squares[0] +=
            losses[..columns].as_chunks().0.iter().map(|losses| f64::from(total(losses))).sum::<f64>();
    }

    #[inline(never)]
    fn find_chances<I: Isa>(&mut self, isa: I, columns: usize) {
        let (stride, scores) = (self.tile.stride, self.tile.outputs(self.context.shape));
        let (outputs, targets, chances) = (scores.len() / stride, &self.targets, &mut self.chances);
        enter!(
            isa,
            for at in (0..columns.min(chances.len())).step_by(I::F32::LEN) {
                let (softmax, loss) = Softmax::with_loss(
                    outputs,
                    #[inline(always)]
                    |output| I::F32::load(isa, &scores[output * stride + at..]),
                    #[inline(always)]
                    |output| I::F32::load(isa, &targets[output * stride + at..]),
                );
                loss.store(&mut chances[at..]);
                for place in (at..scores.len()).step_by(stride) {
                    softmax
                        .probability(I::F32::load(isa, &scores[place..]))
                        .store(&mut chances[stride + place..]);
                }
            }
        );
    }

    /// For classes, multiplies the outputs' errors by diag p − ppᵀ.
    #[inline(always)]
    fn weigh_by_curvature<I: Isa>(&mut self, isa: I, columns: usize) {
        self.find_chances(isa, columns);
        let Some((means, chances)) = self.chances.split_at_mut_checked(self.tile.stride) else { return };
        let errors = &mut self.errors[self.tile.span(&self.context.shape.last().writes)];
        means.fill(0.0);
        for (errors, chances) in errors.chunks_exact(means.len()).zip(chances.chunks_exact(means.len())) {
            means[..columns]
                .iter_mut()
                .zip(errors.iter().zip(chances))
                .for_each(|(mean, (error, p))| *mean += p * error);
        }
        for (errors, chances) in errors.chunks_exact_mut(means.len()).zip(chances.chunks_exact(means.len())) {
            errors
                .iter_mut()
                .zip(means[..columns].iter().zip(chances))
                .for_each(|(error, (mean, p))| *error = p * (*error - mean));
        }
    }

    /// Sets the outputs' errors to output − target, with 0 in the spare columns.
    #[inline(always)]
    fn differences(&mut self, rows: usize, squares: &mut [f64]) {
        let (shape, stride) = (self.context.shape, self.tile.stride);
        let errors = self.errors[self.tile.span(&shape.last().writes)].chunks_exact_mut(stride);
        let pairs = self.tile.outputs(shape).chunks_exact(stride).zip(self.targets.chunks_exact(stride));
        for ((errors, (outputs, targets)), square) in errors.zip(pairs).zip(squares) {
            let errors = &mut errors[..rows.next_multiple_of(WIDEST)];
            for (error, (y, target)) in errors.iter_mut().zip(outputs.iter().zip(targets)) {
                *error = y - target;
            }
            errors[rows..].fill(0.0);
            let mut partial = [0.0; WIDEST];
            for errors in errors.as_chunks::<WIDEST>().0 {
                for (partial, error) in partial.iter_mut().zip(errors) {
                    *partial += error * error;
                }
            }
            *square += f64::from(total(&partial));
        }
    }

    /// Adds value × delta over the tile's rows, to `gradient` or to the partial sums.
    #[inline(always)]
    fn add_products<I: Isa>(&mut self, isa: I, rows: usize, gradient: &mut [f32], partial_store: Store) {
        let lanes = I::F32::LEN;
        for (number, matrix) in self.context.shape.matrices().enumerate() {
            if let Some(partial) = &mut self.partial[number] {
                for offset in (0..WIDEST).step_by(lanes) {
                    let place = [offset, WIDEST, rows.div_ceil(WIDEST)];
                    add_lane_products(isa, matrix, (&self.tile, &self.errors), place, partial, partial_store);
                }
                continue;
            }
            // The padding of `turned` is 0, so a vector that spills into the next line adds nothing to it.
            let pitch = self.turn(isa, matrix, rows);
            let product = Product {
                size: [matrix.reads.len(), matrix.width().div_ceil(lanes), rows],
                a: view(&self.tile.values[self.tile.span(&matrix.reads)], self.tile.stride, 1),
                b: view(&self.turned[..], pitch, lanes),
                c: view(&mut gradient[matrix.weights.start..], matrix.width(), lanes),
                store: Store::Add,
            };
            multiply::<I::F32, SHARED>(isa, product);
        }
    }

    /// Transposes a matrix's deltas into `turned`, and returns the distance between its lines.
    #[inline(always)]
    fn turn<I: Isa>(&mut self, isa: I, matrix: &Matrix, rows: usize) -> usize {
        let (deltas, pitch) =
            (&self.errors[self.tile.span(&matrix.writes)], matrix.width().next_multiple_of(I::F32::LEN));
        transpose(isa, deltas, self.tile.stride, rows.next_multiple_of(I::F32::LEN), &mut self.turned, pitch);
        pitch
    }
}
