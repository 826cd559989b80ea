//! The loss and gradient of one net over many rows, on all cores.

use rayon::prelude::*;

use super::{Context, RowsPass, Source};
use crate::simd::{Buffer, zeros};
use crate::train::problem::{Loss, Walk};

/// A gradient is summed in f32 over this many rows, and in f64 beyond.
const ROWS_PER_GRADIENT: usize = 1024;
/// Rows × parameters that are worth handing to another thread.
const WORK_PER_PART: usize = 1 << 20;
const MOST_PARTS: usize = 32;

/// The rows are cut into parts by their number alone, so the sums do not depend on the threads.
pub(in crate::train) struct Objective<'a> {
    context: Context<'a>,
    parts: Vec<Part<'a>>,
}

struct Part<'a> {
    pass: RowsPass<'a>,
    rows: Walk,
    squares: Vec<f64>,
    chunk_gradient: Buffer<f32>,
    gradient: Vec<f64>,
}

impl<'a> Objective<'a> {
    /// `most_rows` is the most that any call will take.
    pub fn new(context: Context<'a>, most_rows: usize) -> Self {
        let shape = context.shape;
        let part = |_| Part {
            pass: RowsPass::new(context, most_rows.min(ROWS_PER_GRADIENT)),
            rows: Walk::first(0),
            squares: vec![0.0; shape.outputs()],
            chunk_gradient: zeros(RowsPass::gradient_len(shape)),
            gradient: vec![0.0; shape.parameters()],
        };
        Self { context, parts: (0..Self::part_count(context, most_rows)).map(part).collect() }
    }

    fn part_count(context: Context, rows: usize) -> usize {
        let worthwhile = rows * (context.shape.parameters() + 100) / WORK_PER_PART;
        worthwhile.min(rows / ROWS_PER_GRADIENT).clamp(1, MOST_PARTS)
    }

    pub fn loss(&mut self, weights: &[f32], rows: Walk) -> Loss {
        self.in_parts(rows, |part| part.pass.add_squares(weights, part.rows, &mut part.squares)).0
    }

    /// Adds each output's squared errors to `squares`.
    pub fn add_squares(&mut self, weights: &[f32], rows: Walk, squares: &mut [f64]) {
        self.loss(weights, rows);
        for part in &self.parts[..Self::part_count(self.context, rows.len())] {
            squares.iter_mut().zip(&part.squares).for_each(|(sum, square)| *sum += square);
        }
    }

    /// Sets `gradient` to the mean over the rows of Jᵀ·`source`. For residuals, that is ∇(loss / 2).
    pub fn gradient(&mut self, weights: &[f32], rows: Walk, source: Source, gradient: &mut [f64]) -> Loss {
        let (loss, parts) = self.in_parts(rows, |part| {
            part.gradient.fill(0.0);
            for rows in part.rows.chunks(ROWS_PER_GRADIENT) {
                part.pass.gradient(weights, rows, source, &mut part.squares, &mut part.chunk_gradient);
                for (sum, &term) in part.gradient.iter_mut().zip(part.chunk_gradient.iter()) {
                    *sum += f64::from(term);
                }
            }
        });
        let share = (rows.len() as f64).recip();
        gradient.fill(0.0);
        for part in parts {
            gradient.iter_mut().zip(&part.gradient).for_each(|(mean, sum)| *mean += sum * share);
        }
        loss
    }

    fn in_parts(&mut self, mut rows: Walk, work: impl Fn(&mut Part) + Sync + Send) -> (Loss, &[Part<'a>]) {
        let count = rows.len();
        let parts = &mut self.parts[..Self::part_count(self.context, count)];
        let share = count.div_ceil(parts.len());
        for part in parts.iter_mut() {
            part.rows = rows.cut(share);
            part.squares.fill(0.0);
        }
        match parts {
            [only] => work(only),
            _ => parts.par_iter_mut().for_each(work),
        }
        let square = |output| parts.iter().map(|part| part.squares[output]).sum();
        (self.context.problem.loss((0..self.context.shape.outputs()).map(square), count), parts)
    }
}
