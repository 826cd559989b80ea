//! Populations trained by SGD, Adam or RPROP: a run in each lane, refilled as runs end.

mod layout;
mod rule;
pub(super) mod update;

use layout::Layout;
pub(super) use layout::is_online_descent;
use rule::Rule;

use super::problem::Walk;
use super::referee::{End, Referee};
use super::worker::Worker;
use crate::random::{Purpose, Random};
use crate::{Recipe, Schedule};

/// Row orders repeat after this many epochs, and lanes are refilled only then. So a run meets the
/// same rows in the same order whenever, and beside whatever, it runs.
const PERIOD: u64 = 16;
/// A test of the loss costs a third of an epoch. Small tables are tested about once in this many rows.
const ROWS_PER_TEST: usize = 4096;
/// More rows are read forwards or backwards from a random start. They were shuffled once, and to leap through them
/// would take four times as long.
const MOST_SCATTERED_ROWS: usize = 50_000;

struct Population<'a, 'w> {
    worker: &'w mut Worker<'a>,
    layout: Layout<'a>,
    rule: Rule,
    lanes: Vec<Lane<'a>>,
    orders: Vec<Walk>,
    /// Epochs since the population was last empty.
    clock: u64,
    beat: u64,
    /// The earliest time at which a run reaches its cap or logs its loss.
    due: u64,
    running: usize,
    weights: Vec<f32>,
    squares: [Vec<f64>; 2],
}

struct Lane<'a> {
    referee: Referee<'a>,
    /// The clock when its run began, or `None` while it is free.
    began: Option<u64>,
}

/// The order of the rows in each epoch of a period.
pub(super) fn orders(recipe: &Recipe, rows: usize) -> Vec<Walk> {
    let mut random = Random::shared(Purpose::Order);
    let order = |_| match recipe.batch {
        Some(batch) if batch < rows && !recipe.plain => {
            let (start, step) = (random.below(rows), random.below(rows));
            Walk::scattered(
                rows,
                start,
                if rows > MOST_SCATTERED_ROWS { [1, rows - 1][step % 2] } else { step },
            )
        }
        _ => Walk::first(rows),
    };
    (0..PERIOD).map(order).collect()
}

/// Epochs between tests of the loss and changes of the rate. It divides [`PERIOD`].
pub(super) fn beat(rows: usize) -> u64 {
    (1 << (ROWS_PER_TEST / rows).max(1).ilog2()).min(PERIOD)
}

pub(super) fn work(worker: &mut Worker) {
    let (job, context) = (worker.job, worker.context);
    let (recipe, rows) = (&job.recipes[0], job.task.training.len());
    let layout = Layout::choose(context, recipe, rows, job.few, worker.fair_share);
    let (lanes, parameters) = (layout.lanes(context), job.shape.parameters());
    let mut population = Population {
        rule: Rule::new(context.simd, recipe.optimizer, parameters, lanes),
        layout,
        lanes: (0..lanes).map(|_| Lane { referee: Referee::new(job), began: None }).collect(),
        orders: orders(recipe, rows),
        clock: 0,
        beat: beat(rows),
        due: 0,
        running: 0,
        weights: vec![0.0; parameters],
        squares: [(); 2].map(|()| vec![0.0; lanes * job.shape.outputs()]),
        worker,
    };
    population.run();
}

impl Population<'_, '_> {
    fn run(&mut self) {
        let job = self.worker.job;
        let scheduled = job.recipes.iter().any(|recipe| recipe.schedule == Some(Schedule::Linear));
        let threshold = job.recipes.iter().any(|recipe| recipe.stop_loss.is_some());
        let mut more_runs = true;
        loop {
            if self.running == 0 {
                self.clock = 0;
            }
            if more_runs && self.clock.is_multiple_of(PERIOD) && self.running < self.lanes.len() {
                more_runs = self.refill();
            }
            if self.running == 0 {
                return;
            }
            if scheduled && self.clock.is_multiple_of(self.beat) {
                self.lower_rates();
            }
            let epochs = (self.beat - self.clock % self.beat).min(self.due - self.clock);
            self.train(epochs as usize);
            self.clock += epochs;
            self.worker.advance(epochs * self.running as u64);
            if (threshold || job.task.holdout.len() > 0) && self.clock.is_multiple_of(self.beat) {
                self.test(threshold);
            }
            if self.worker.is_watched() {
                self.show();
            }
            let stopped = self.worker.stopped();
            if self.clock == self.due || stopped {
                self.attend(stopped);
            }
        }
    }

    /// Starts new runs in the free lanes, and returns whether there may be more.
    fn refill(&mut self) -> bool {
        let mut more_runs = true;
        for (at, lane) in self.lanes.iter_mut().enumerate().filter(|(_, lane)| lane.began.is_none()) {
            if self.running as u64 >= self.worker.fair_share {
                break;
            }
            more_runs = self.worker.begin(&mut lane.referee, &mut self.weights);
            if !more_runs {
                break;
            }
            self.rule.start(at, self.worker.job.shape, lane.referee.recipe(), &self.weights);
            lane.began = Some(self.clock);
            self.running += 1;
        }
        self.plan();
        more_runs
    }

    fn plan(&mut self) {
        let due = |lane: &Lane| lane.began.map(|began| began + lane.referee.next_due(self.clock - began));
        self.due = self.lanes.iter().filter_map(due).min().unwrap_or(0);
    }

    fn lower_rates(&mut self) {
        for (at, lane) in self.lanes.iter().enumerate() {
            let recipe = lane.referee.recipe();
            if let (Some(began), Some(lr), Some(Schedule::Linear)) = (lane.began, recipe.lr, recipe.schedule)
            {
                self.rule
                    .set_rate(at, (lr * (1.0 - (self.clock - began) as f64 / recipe.epochs as f64)) as f32);
            }
        }
    }

    fn train(&mut self, epochs: usize) {
        let orders = &self.orders[(self.clock % PERIOD) as usize..][..epochs];
        let recipe = &self.worker.job.recipes[0];
        match &mut self.layout {
            Layout::Online(pass) if is_online_descent(recipe) => {
                pass.descend(&mut self.rule.weights, orders, &self.rule.rates)
            }
            layout => {
                for order in orders {
                    for batch in order.chunks(recipe.batch.unwrap_or(usize::MAX)) {
                        layout.gradient(&mut self.rule, batch);
                        self.rule.step(batch.len());
                        if self.worker.stopped() {
                            return;
                        }
                    }
                }
            }
        }
    }

    /// Measures every run's loss, and ends those that the referee stops.
    fn test(&mut self, on_training: bool) {
        let (task, lanes) = (self.worker.job.task, self.lanes.len());
        let sets = [on_training.then_some(task.training), (task.holdout.len() > 0).then_some(task.holdout)];
        for (rows, squares) in sets.iter().zip(&mut self.squares) {
            if let Some(rows) = *rows {
                self.layout.squares(&self.rule.weights, rows, squares, &mut self.worker.objective);
            }
        }
        for at in 0..lanes {
            let Some(began) = self.lanes[at].began else { continue };
            let loss = |set: usize| {
                sets[set].map(|rows| {
                    task.problem.loss(self.squares[set][at..].iter().step_by(lanes).copied(), rows.len())
                })
            };
            let keep = |kept: &mut [f32]| self.rule.copy_weights(at, kept);
            if let Some(end) = self.lanes[at].referee.judge(self.clock - began, loss(0), loss(1), keep) {
                self.finish(at, end);
            }
        }
    }

    fn show(&mut self) {
        let (rows, lanes, problem) =
            (self.worker.watched_rows(), self.lanes.len(), self.worker.job.task.problem);
        self.layout.squares(&self.rule.weights, rows, &mut self.squares[0], &mut self.worker.objective);
        let loss = |at: usize| {
            (problem.loss(self.squares[0][at..].iter().step_by(lanes).copied(), rows.len()).user, at)
        };
        let losses: Vec<(f64, usize)> =
            (0..lanes).filter(|&at| self.lanes[at].began.is_some()).map(loss).collect();
        if let Some(&(_, best)) = losses.iter().min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())) {
            self.rule.copy_weights(best, &mut self.weights);
            self.worker.show(losses.into_iter().map(|(loss, _)| loss).collect(), &self.weights);
        }
    }

    /// Logs and ends the runs that are due.
    fn attend(&mut self, stopped: bool) {
        for at in 0..self.lanes.len() {
            let Lane { referee, began: Some(began) } = &mut self.lanes[at] else { continue };
            let epoch = self.clock - *began;
            referee.record(epoch, |kept| self.rule.copy_weights(at, kept));
            if referee.logs(epoch) {
                self.rule.copy_weights(at, &mut self.weights);
                referee.log(epoch, self.worker.objective.loss(&self.weights, self.worker.job.task.training));
            }
            if stopped || epoch == referee.recipe().epochs {
                self.finish(at, if stopped { End::Interrupted } else { End::EpochCap });
            }
        }
        self.plan();
    }

    fn finish(&mut self, at: usize, end: End) {
        let lane = &mut self.lanes[at];
        if let Some(began) = lane.began.take() {
            self.rule.copy_weights(at, &mut self.weights);
            self.worker.finish(&mut lane.referee, end, self.clock - began, &mut self.weights, None);
            self.running -= 1;
        }
    }
}
