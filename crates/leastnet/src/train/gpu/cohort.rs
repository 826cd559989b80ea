//! The host's side of a job: it feeds runs to the slots, paces the dispatches, and scores the runs that end.

use std::collections::HashMap;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::Gpu;
use super::adapter::failed;
use super::kernel::Kernel;
use super::script::Script;
use super::slots::{ENDS, Order, RUN_WORDS, RUNNING, Run, Slots, compile};
use crate::train::job::{Evidence, Job};
use crate::train::problem::Loss;
use crate::train::referee::Referee;
use crate::train::worker::Worker;
use crate::train::{End, lm};
use crate::{Optimizer, Result, Schedule};

/// A desktop's watchdog resets the GPU after two seconds.
const LONGEST_DISPATCH: Duration = Duration::from_millis(60);
/// Budgets count loop iterations. Lavapipe silently ends a shader's loops after 65,535 in all.
const FIRST_BUDGET: usize = 256;
const MOST_BUDGET: usize = 48_000;
/// The nets in progress that a watcher sees.
const WATCHED: u32 = 64;

struct Cohort<'a, 'w> {
    job: &'a Job<'a>,
    workers: &'w mut [Worker<'a>],
    kernel: &'w Kernel,
    /// If the job keeps a log or frames: each run in progress, with the last epoch seen.
    followed: Option<HashMap<u32, (Referee<'a>, u64)>>,
}

impl Gpu {
    /// The workers share the job, and do the host's part of it.
    pub fn run(&self, workers: &mut [Worker]) -> Result<()> {
        let job = workers[0].job;
        let kernel = Kernel::new(job);
        let script = Script::new(job, kernel.cost);
        let pipelines = match &mut *self.last_kernel.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((source, pipelines)) if *source == kernel.source => pipelines.clone(),
            last => last.insert((kernel.source.clone(), compile(self, &kernel.source)?)).1.clone(),
        };
        let slots =
            Slots::new(self, &kernel, pipelines, job.task.problem.cells_from(0), &script, job.runs())?;
        let followed = (job.record || job.log_every.is_some()).then(HashMap::new);
        Cohort { job, workers, kernel: &kernel, followed }.run(&slots, &script)
    }
}

fn split(net: &[u32]) -> (Run, &[f32]) {
    (cast_slice(&net[..RUN_WORDS])[0], cast_slice(&net[RUN_WORDS..]))
}

impl<'a> Cohort<'a, '_> {
    fn run(&mut self, slots: &Slots, script: &Script) -> Result<()> {
        let (mut waiting, mut running) = (self.job.runs() as usize, 0);
        let (mut place, mut clock, mut budget) = (0, 0, FIRST_BUDGET);
        loop {
            if running == 0 {
                (place, clock, budget) = (0, 0, FIRST_BUDGET);
            }
            // Followed runs start together, so that they are due together.
            let may_start = place == 0 && (running == 0 || self.followed.is_none());
            let wanted = if may_start { waiting.min(slots.count - running) } else { 0 };
            let arrivals = self.begin(wanted);
            let arrived = arrivals.len() / self.words();
            (waiting, running) = (waiting - wanted, running + arrived);
            if running == 0 {
                return Ok(());
            }
            let (is_watched, is_stopped) = (self.workers[0].is_watched(), self.workers[0].stopped());
            let stretch = script.stretch(place, budget, self.epochs_until_due(clock));
            let order = Order {
                arrivals: arrived as u32,
                first: stretch.first as u32,
                steps: stretch.steps as u32,
                count: stretch.count,
                shown: if self.followed.is_some() { u32::MAX } else { WATCHED * u32::from(is_watched) },
                interrupts: is_stopped.into(),
                ..Order::default()
            };
            let start = Instant::now();
            let tally = slots.dispatch(order, &arrivals)?;
            let elapsed = start.elapsed();
            if tally.in_step as usize != running {
                return Err(failed("its driver cut a dispatch short"));
            }
            let passed = slots.passed(tally.passed as usize * self.words())?;
            let (live, ended): (Vec<&[u32]>, Vec<_>) =
                passed.chunks(self.words()).partition(|net| net[0] == RUNNING);
            self.workers[0].advance(tally.epochs.into());
            self.follow(live.iter().chain(&ended).copied());
            self.finish(&ended);
            // A dispatch that most nets left early says little about the time of the next.
            if elapsed > LONGEST_DISPATCH {
                budget = (budget / 2).max(1);
            } else if elapsed < LONGEST_DISPATCH / 2 && 2 * ended.len() <= running {
                budget = (2 * budget).min(MOST_BUDGET);
            }
            running -= ended.len();
            (place, clock) = ((place + stretch.steps) % script.steps.len(), clock + stretch.epochs);
            if is_watched {
                self.show(&live, running);
            }
        }
    }

    /// In a net that goes to or from the device.
    fn words(&self) -> usize {
        RUN_WORDS + self.kernel.passed
    }

    fn epochs_until_due(&self, clock: u64) -> u64 {
        match &self.followed {
            // Its epochs are accepted steps, so each run has its own count.
            Some(_) if self.job.recipes[0].optimizer == Optimizer::Lm => 1,
            Some(runs) => {
                runs.values().map(|(referee, _)| referee.next_due(clock) - clock).min().unwrap_or(1)
            }
            None => u64::MAX,
        }
    }

    /// Up to `count` new nets: fewer only if the engine has stopped.
    fn begin(&mut self, count: usize) -> Vec<u32> {
        let (job, words, unit) = (self.job, self.words(), self.kernel.unit);
        let (mut nets, share) = (vec![0; count * words], count.div_ceil(self.workers.len()).max(1) * words);
        self.workers.par_iter_mut().zip(nets.par_chunks_mut(share)).for_each(|(worker, nets)| {
            let mut referee = Referee::new(job);
            for (run, numbers) in nets.chunks_mut(words).map(|net| net.split_at_mut(RUN_WORDS)) {
                if worker.begin(&mut referee, cast_slice_mut(&mut numbers[..job.shape.parameters()])) {
                    cast_slice_mut(run)[0] = starting_run(&referee, unit);
                }
            }
        });
        if self.workers[0].stopped() {
            nets.clear();
        }
        self.follow(nets.chunks(words));
        nets
    }

    /// Keeps the logs and frames that are due.
    fn follow<'n>(&mut self, nets: impl Iterator<Item = &'n [u32]>) {
        let (job, Some(followed)) = (self.job, &mut self.followed) else { return };
        for (run, numbers) in nets.map(split) {
            let (epoch, weights) = (run.epoch.into(), &numbers[..job.shape.parameters()]);
            let (referee, seen) = followed.entry(run.id).or_insert_with(|| {
                let mut referee = Referee::new(job);
                referee.begin(run.id.into());
                (referee, 0)
            });
            referee.record(epoch, |kept| kept.copy_from_slice(weights));
            if std::mem::replace(seen, epoch) != epoch && referee.logs(epoch) {
                referee.log(epoch, self.workers[0].objective.loss(weights, job.task.training));
            }
        }
    }

    fn finish(&mut self, nets: &[&[u32]]) {
        let (job, unit) = (self.job, self.kernel.unit);
        if let Some(followed) = &mut self.followed {
            for net in nets {
                if let Some((mut referee, _)) = followed.remove(&split(net).0.id) {
                    score(&mut self.workers[0], &mut referee, net, unit);
                }
            }
            return;
        }
        let share = nets.len().div_ceil(self.workers.len()).max(1);
        self.workers.par_iter_mut().zip(nets.par_chunks(share)).for_each(|(worker, nets)| {
            let mut referee = Referee::new(job);
            for net in nets {
                referee.begin(split(net).0.id.into());
                score(worker, &mut referee, net, unit);
            }
            worker.hand_in();
        });
    }

    fn show(&mut self, nets: &[&[u32]], running: usize) {
        let (worker, parameters) = (&mut self.workers[0], self.job.shape.parameters());
        let (rows, sample) = (
            worker.watched_rows(),
            nets.iter().take(WATCHED as usize).map(|net| &split(net).1[..parameters]),
        );
        let losses: Vec<_> =
            sample.map(|weights| (worker.objective.loss(weights, rows).user, weights)).collect();
        if let Some(&(_, best)) = losses.iter().min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())) {
            worker.show_sample(running, losses.iter().map(|&(loss, _)| loss).collect(), best);
        }
    }
}

fn starting_run(referee: &Referee, unit: f64) -> Run {
    let recipe = referee.recipe();
    let rate = recipe.lr.unwrap_or(0.0);
    Run {
        status: RUNNING,
        id: referee.run as u32,
        cap: recipe.epochs as u32,
        patience: recipe.patience.min(recipe.epochs + 1).try_into().unwrap_or(u32::MAX),
        by_evidence: (recipe.optimizer == Optimizer::Lm && recipe.decay.is_none()).into(),
        threshold: recipe.stop_loss.map_or(-1.0, |threshold| (threshold / unit) as f32),
        first_rate: rate as f32,
        fall: if recipe.schedule == Some(Schedule::Linear) {
            (rate / recipe.epochs as f64) as f32
        } else {
            0.0
        },
        rate: rate as f32,
        momentum: recipe.momentum.unwrap_or(0.0) as f32,
        decay: recipe.decay.unwrap_or(lm::evidence::start(false).decay) as f32,
        powers: [1.0; 2],
        record: f32::MAX,
        merits: [f32::MAX; 2],
        ..Run::default()
    }
}

/// Tells the referee what the device found, and hands the run to the worker.
fn score(worker: &mut Worker, referee: &mut Referee, net: &[u32], unit: f64) {
    let (run, numbers) = split(net);
    let ((weights, kept), end) =
        (numbers.split_at(worker.job.shape.parameters()), ENDS[run.status as usize - 2]);
    if run.record < f32::MAX {
        let record = Loss { scaled: run.record.into(), user: f64::NAN };
        referee.judge(run.record_epoch.into(), None, Some(record), |best| best.copy_from_slice(kept));
    }
    // The threshold was rounded to f32, and the loss may lie between the two.
    let user = (f64::from(run.shown) * unit).min(referee.recipe().stop_loss.unwrap_or(0.0));
    referee.converged_at = (end == End::Converged).then_some(Loss { scaled: run.scaled.into(), user });
    let evidence =
        (run.by_evidence != 0).then(|| Evidence { decay: run.decay.into(), merit: run.merits[0].into() });
    worker.finish(referee, end, run.epoch.into(), &mut weights.to_vec(), evidence);
}
