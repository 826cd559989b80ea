//! Populations on a GPU, through wgpu.
//!
//! The device holds a cohort of nets, each in a slot. All follow one script, a cycle of short steps, and a dispatch
//! runs some of those. Between dispatches the nets that have ended are collected, and new ones take their slots.

mod adapter;
mod cohort;
mod kernel;
mod script;
mod slots;
#[cfg(test)]
mod tests;
mod trace;

pub(super) use adapter::{Gpu, adapters};

use super::job::Job;
use crate::Optimizer;

/// A thread's JᵀJ and its factor then take 9 KB.
const MOST_LM_PARAMETERS: usize = 48;
const MOST_PARAMETERS: usize = 10_000;
/// With their errors, they fill the 16 KB that every adapter gives a workgroup.
const MOST_VALUES: usize = 2048;

/// Why the job cannot run on a GPU.
pub(super) fn refusal(job: &Job) -> Option<String> {
    let (optimizer, parameters) = (job.recipes[0].optimizer, job.shape.parameters());
    let limit = match optimizer {
        _ if !job.resume.is_empty() => "does not refine nets that are already trained".into(),
        Optimizer::Lbfgs => "has no lbfgs".into(),
        Optimizer::Lm if job.task.problem.classes => "has no lm for classes".into(),
        Optimizer::Lm
            if parameters > MOST_LM_PARAMETERS
                || parameters * job.shape.outputs() > 4 * MOST_LM_PARAMETERS =>
        {
            format!("has lm only up to {MOST_LM_PARAMETERS} parameters, and fewer beyond four outputs")
        }
        _ if parameters > MOST_PARAMETERS || job.shape.values() > MOST_VALUES => {
            format!("takes at most {MOST_PARAMETERS} parameters and {MOST_VALUES} values in a net")
        }
        _ if job.recipes.iter().any(|recipe| recipe.epochs > u32::MAX.into()) => {
            format!("takes at most {} epochs", u32::MAX)
        }
        _ => return None,
    };
    Some(format!("the GPU {limit}"))
}
