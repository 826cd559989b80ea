//! Losses and gradients, in three layouts.
//!
//! | Layout | The lanes of a vector hold | Suits |
//! |---|---|---|
//! | `online` | different nets, on one row at a time | tiny nets and batches |
//! | `nets` | different nets, on a tile of rows | many small nets |
//! | `rows` | different rows, on one net | one net, or large nets or batches |

mod backward;
mod health;
mod nets;
mod objective;
mod online;
mod rows;
#[cfg(test)]
mod tests;

pub use health::LayerHealth;
pub(super) use health::health;
pub(super) use nets::NetsPass;
pub(super) use objective::Objective;
pub(super) use online::OnlinePass;
pub(super) use rows::{RowsPass, Source};

use super::problem::Problem;
use crate::{Shape, Simd};

/// What every pass works on.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub simd: Simd,
    pub shape: &'a Shape,
    pub problem: &'a Problem,
}

/// Squared errors are summed in f32 over this many rows, and in f64 beyond.
const ROWS_PER_SUM: usize = 256;
