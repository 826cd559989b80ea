//! The choice of layout for a population, and one interface to all of them.

use super::rule::Rule;
use crate::train::pass::{Context, NetsPass, Objective, OnlinePass, RowsPass, Source};
use crate::train::problem::Walk;
use crate::{Optimizer, Recipe};

/// A wide pack is used while its weights fit in this much of the first-level cache.
const WIDE_BYTES: usize = 24 << 10;

pub(super) enum Layout<'a> {
    Online(OnlinePass<'a>),
    Nets(NetsPass<'a>),
    Rows(RowsPass<'a>, Vec<f64>),
    /// Batches so large that they are worth spreading over the cores.
    ManyRows(Objective<'a>, Vec<f64>),
}

/// Whether every step is plain gradient descent on one row, which needs no stored gradient.
pub(crate) fn is_online_descent(recipe: &Recipe) -> bool {
    let Recipe { optimizer, batch, momentum, decay, .. } = *recipe;
    (optimizer, batch, momentum, decay) == (Optimizer::Sgd, Some(1), Some(0.0), Some(0.0))
}

impl<'a> Layout<'a> {
    /// Layouts round differently, so only `few` may depend on the number of runs, and sweeps never set it.
    /// `runs` only sets how many vectors go side by side, which changes no result.
    pub fn choose(context: Context<'a>, recipe: &Recipe, rows: usize, few: bool, runs: u64) -> Self {
        let (shape, simd) = (context.shape, context.simd);
        let (parameters, batch, fused) =
            (shape.parameters(), recipe.batch.unwrap_or(rows), is_online_descent(recipe));
        match batch {
            4097.. => Self::ManyRows(Objective::new(context, batch), vec![0.0; parameters]),
            8.. if few
                || batch > 1024
                || (batch >= 64 && parameters > 1000)
                || (batch >= 32 && parameters > 1500) =>
            {
                Self::Rows(RowsPass::new(context, batch), vec![0.0; shape.outputs()])
            }
            _ if shape.is_dense_chain()
                && (few || fused || (batch <= 16 && parameters <= 100 / batch.min(4))) =>
            {
                let fits = parameters * simd.wide_lanes() * size_of::<f32>() <= WIDE_BYTES;
                Self::Online(OnlinePass::new(context, fits && runs > simd.wide_lanes() as u64 / 3))
            }
            _ => Self::Nets(NetsPass::new(context)),
        }
    }

    pub fn lanes(&self, context: Context) -> usize {
        match self {
            Self::Online(pass) => pass.lanes(),
            Self::Nets(_) => context.simd.lanes(),
            Self::Rows(..) | Self::ManyRows(..) => 1,
        }
    }

    /// Sets the rule's gradient to its sum over these rows.
    pub fn gradient(&mut self, rule: &mut Rule, rows: Walk) {
        let Rule { weights, gradient, .. } = rule;
        match self {
            Self::Online(pass) => pass.gradient(weights, rows, gradient),
            Self::Nets(pass) => pass.gradient(weights, rows, gradient),
            Self::Rows(pass, squares) => pass.gradient(weights, rows, Source::Residual, squares, gradient),
            Self::ManyRows(objective, mean) => {
                objective.gradient(weights, rows, Source::Residual, mean);
                gradient
                    .iter_mut()
                    .zip(mean)
                    .for_each(|(sum, mean)| *sum = (*mean * rows.len() as f64) as f32);
            }
        }
    }

    /// Sets `squares` to each output's summed squared errors, a number per lane.
    pub fn squares(&mut self, weights: &[f32], rows: Walk, squares: &mut [f64], single: &mut Objective) {
        squares.fill(0.0);
        match self {
            Self::Online(pass) => pass.add_squares(weights, rows, squares),
            Self::Nets(pass) => pass.add_squares(weights, rows, squares),
            Self::Rows(..) | Self::ManyRows(..) => single.add_squares(weights, rows, squares),
        }
    }
}
