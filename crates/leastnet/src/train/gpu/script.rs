//! The cycle of steps that every net of a cohort follows, and its division into dispatches.

use bytemuck::{Pod, Zeroable};
use strum::{Display, VariantArray};

use crate::Optimizer;
use crate::train::descent::{beat, orders};
use crate::train::job::Job;
use crate::train::problem::Walk;

/// A step visits at most this many rows, and takes about this many loop iterations for them.
const ROWS_PER_STEP: usize = 256;
const COST_PER_STEP: usize = 16_000;

/// The kernels know each by its name.
#[derive(Clone, Copy, Display, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Action {
    Learn,
    Measure,
    MeasureHoldout,
    EndEpoch,
    Judge,
    Propose,
    Bend,
    Correct,
    Accept,
    Revise,
}

/// An action, on rows as in a [`Walk`].
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Step {
    action: u32,
    rows: [u32; 4],
}

#[derive(Default)]
pub(super) struct Script {
    pub steps: Vec<Step>,
    /// For each step, its loop iterations, and whether an epoch is complete after it.
    marks: Vec<(usize, bool)>,
}

/// The steps of one dispatch.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    pub first: usize,
    pub steps: usize,
    /// What a net's counter must show after them: one for each step and row.
    pub count: u32,
    pub epochs: u64,
}

impl Script {
    /// `cost` is the loop iterations of a pass over one row and an update.
    pub fn new(job: &Job, cost: usize) -> Self {
        let (mut script, training, holdout) = (Self::default(), job.task.training, job.task.holdout);
        if job.recipes[0].optimizer == Optimizer::Lm {
            let (n, outputs) = (job.shape.parameters(), job.shape.outputs());
            let (solving, factoring) = (n * (n + 8), n * (n * n / 6 + 2 * n + 8));
            script.visit(Action::Learn, training, outputs * (n * (n + 5) / 2 + outputs + 4));
            script.add(Action::Propose, factoring + solving);
            script.visit(Action::Bend, training, n + 4 * outputs + 8);
            script.add(Action::Correct, solving);
            script.visit(Action::Measure, training, cost);
            script.add(Action::Accept, 4 * n);
            script.add(Action::Revise, 2 * factoring);
            script.visit(Action::MeasureHoldout, holdout, cost);
            script.close(Action::Judge, solving);
            return script;
        }
        let has_threshold = job.recipes.iter().any(|recipe| recipe.stop_loss.is_some());
        for (epoch, order) in (1_u64..).zip(orders(&job.recipes[0], training.len())) {
            script.visit(Action::Learn, order, cost);
            if epoch.is_multiple_of(beat(training.len())) {
                // With rows to come, `EndEpoch` leaves the cap to `Judge`.
                script.push(Action::EndEpoch, [1, 0, 0, 0], cost, false);
                script.visit(Action::Measure, if has_threshold { training } else { Walk::first(0) }, cost);
                script.visit(Action::MeasureHoldout, holdout, cost);
                script.close(Action::Judge, cost);
            } else {
                script.close(Action::EndEpoch, cost);
            }
        }
        script
    }

    fn push(&mut self, action: Action, rows: [usize; 4], cost: usize, ends_epoch: bool) {
        self.steps.push(Step { action: action as u32, rows: rows.map(|number| number as u32) });
        self.marks.push((cost + 2, ends_epoch));
    }

    fn add(&mut self, action: Action, cost: usize) {
        self.push(action, [0; 4], cost, false);
    }

    fn close(&mut self, action: Action, cost: usize) {
        self.push(action, [0; 4], cost, true);
    }

    fn visit(&mut self, action: Action, rows: Walk, cost: usize) {
        for rows in rows.chunks((COST_PER_STEP / cost).clamp(1, ROWS_PER_STEP)) {
            self.push(action, rows.parts(), rows.len() * cost, false);
        }
    }

    /// At least one step, and otherwise at most `budget` iterations and `most_epochs`. It ends with a cycle if it can.
    pub fn stretch(&self, first: usize, budget: usize, most_epochs: u64) -> Stretch {
        let (mut stretch, mut whole, mut spent) = (Stretch { first, ..Stretch::default() }, None, 0);
        for at in (first..).map(|at| at % self.steps.len()) {
            let (cost, ends_epoch) = self.marks[at];
            spent += cost;
            if stretch.steps > 0 && spent > budget {
                break;
            }
            stretch.steps += 1;
            stretch.count += 1 + self.steps[at].rows[3];
            stretch.epochs += u64::from(ends_epoch);
            if stretch.epochs == most_epochs {
                return stretch;
            }
            whole = if at + 1 == self.steps.len() { Some(stretch) } else { whole };
        }
        whole.unwrap_or(stretch)
    }
}
