//! What other threads can see of the work in hand.
//!
//! The watcher asks, and each worker answers after its next epoch. So nothing is measured unless someone looks.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pass::LayerHealth;
use super::{End, Engine, Outcome, Spread};
use crate::{Cost, Method};

/// The spread is of the runs in progress, and of this many that ended last.
const RECENT: usize = 4096;

/// The work in hand at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The share of all the work that is done.
    pub progress: f64,
    /// What is being trained or searched, such as `2-8-1`.
    pub stage: String,
    /// The runs of this stage.
    pub runs: u64,
    /// Those in progress.
    pub running: u64,
    /// Those that reached the loss threshold.
    pub converged: u64,
    /// Those that ended without reaching it.
    pub stuck: u64,
    /// Those that blew up.
    pub diverged: u64,
    /// Those that ended, and had no threshold.
    pub finished: u64,
    /// The training loss of the runs in progress and of those that ended last, without the diverged.
    pub loss: Option<Spread>,
    /// Each layer of the best net in progress, or of the last to end.
    pub layers: Vec<LayerHealth>,
    /// The cheapest code so far of each family, cheapest first. It is not yet verified.
    pub candidates: Vec<(Method, Cost)>,
}

#[derive(Debug, Default)]
pub(super) struct Monitor {
    /// How often the watcher has looked.
    looks: AtomicU64,
    workers: AtomicU64,
    board: Mutex<Board>,
}

#[derive(Debug, Default)]
struct Board {
    shown: Snapshot,
    /// Each worker's losses, the layers of its best net, and its runs in progress.
    live: BTreeMap<u64, (Vec<f64>, Vec<LayerHealth>, usize)>,
    ended: VecDeque<f64>,
    candidates: Vec<(f64, Method, Cost)>,
}

impl Monitor {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn looks(&self) -> u64 {
        self.looks.load(Ordering::Relaxed)
    }

    /// A name for a new worker.
    pub fn enrol(&self) -> u64 {
        self.workers.fetch_add(1, Ordering::Relaxed)
    }

    /// Without losses, the worker is done.
    pub fn post(&self, worker: u64, running: usize, losses: Vec<f64>, layers: Vec<LayerHealth>) {
        let mut board = self.board();
        if !losses.is_empty() {
            board.live.insert(worker, (losses, layers, running));
            return;
        }
        board.live.remove(&worker);
        if !layers.is_empty() {
            board.shown.layers = layers;
        }
    }

    /// Each outcome comes with whether its run had a threshold.
    pub fn count(&self, outcomes: impl Iterator<Item = (Outcome, bool)>) {
        let Board { shown, ended, .. } = &mut *self.board();
        for (Outcome { end, loss, .. }, has_threshold) in outcomes {
            match end {
                End::Interrupted => continue,
                End::Converged => shown.converged += 1,
                End::Diverged => shown.diverged += 1,
                _ if has_threshold => shown.stuck += 1,
                _ => shown.finished += 1,
            }
            ended.extend((end != End::Diverged).then_some(loss));
        }
        ended.drain(..ended.len().saturating_sub(RECENT));
    }
}

impl Engine {
    /// The same engine, but able to give [`snapshot`](Self::snapshot)s. No result changes.
    pub fn watched(self) -> Self {
        Self { monitor: Some(Monitor::default()), ..self }
    }

    /// The work in hand, as it stood soon after the last call. Unless [`watched`](Self::watched), it has only the progress.
    pub fn snapshot(&self) -> Snapshot {
        let progress = self.progress();
        let Some(monitor) = &self.monitor else { return Snapshot { progress, ..Snapshot::default() } };
        monitor.looks.fetch_add(1, Ordering::Relaxed);
        let Board { shown, live, ended, candidates } = &*monitor.board();
        let least = |losses: &[f64]| losses.iter().copied().fold(f64::INFINITY, f64::min);
        let leader = live.values().min_by(|a, b| least(&a.0).total_cmp(&least(&b.0)));
        let losses = || live.values().flat_map(|(losses, ..)| losses);
        Snapshot {
            progress,
            running: live.values().map(|&(.., running)| running as u64).sum::<u64>().min(
                shown.runs.saturating_sub(shown.converged + shown.stuck + shown.diverged + shown.finished),
            ),
            loss: Spread::of(losses().chain(ended).copied().filter(|loss| loss.is_finite())),
            layers: leader.map_or(&shown.layers, |(_, layers, _)| layers).clone(),
            candidates: candidates.iter().map(|&(_, method, cost)| (method, cost)).collect(),
            ..shown.clone()
        }
    }

    /// Starts the counts of runs afresh.
    pub(crate) fn begin_stage(&self, stage: impl FnOnce() -> String, runs: u64) {
        if let Some(mut board) = self.monitor.as_ref().map(Monitor::board) {
            board.shown = Snapshot { stage: stage(), runs, ..Snapshot::default() };
            board.ended.clear();
        }
    }

    /// Shows each family's best code, given with its score.
    pub(crate) fn show_candidates(
        &self,
        candidates: impl Iterator<Item = (f64, Method, Cost)>,
        replace: bool,
    ) {
        if let Some(mut board) = self.monitor.as_ref().map(Monitor::board) {
            let mut candidates: Vec<_> = candidates.collect();
            let kept =
                board.candidates.iter().filter(|old| !replace && candidates.iter().all(|new| new.1 != old.1));
            candidates.extend(kept.copied().collect::<Vec<_>>());
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            board.candidates = candidates;
        }
    }
}
