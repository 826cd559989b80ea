//! Training: passes over the data, optimisers, populations, the search for a size, and sweeps.

mod candidate;
mod classes;
mod descent;
mod device;
mod diagnosis;
mod ensemble;
mod finish;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
mod gpu;
mod grid;
mod group;
mod init;
mod job;
mod lbfgs;
mod lm;
mod monitor;
mod pass;
mod problem;
mod referee;
mod runs;
mod search;
mod settings;
mod statistics;
mod study;
mod sweep;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use device::{GpuUse, adapters};
pub use diagnosis::{Cause, Diagnosis};
pub use grid::Grid;
pub use group::Group;
pub(crate) use init::starting_weights;
pub use job::Outcome;
pub use monitor::Snapshot;
pub use pass::LayerHealth;
pub(crate) use problem::Walk;
pub use referee::End;
pub use runs::Runs;
pub use search::{Frame, Trained, Trial};
pub use settings::Settings;
pub use statistics::Spread;
pub(crate) use statistics::share_interval;
pub use study::Study;
pub use sweep::{Sweep, Verdict};

use crate::Simd;

/// Progress is counted in whole steps, so that threads can add to it.
const STEPS: f64 = 1e15;

/// Runs training on the current `rayon` thread pool. Other threads can watch it and stop it.
#[derive(Debug, Default)]
pub struct Engine {
    simd: Simd,
    device: Option<Arc<device::Device>>,
    stop: AtomicBool,
    progress: AtomicU64,
    monitor: Option<monitor::Monitor>,
}

impl Engine {
    /// An engine that uses this instruction set. The default uses the widest.
    pub fn new(simd: Simd) -> Self {
        Self { simd, ..Self::default() }
    }

    /// The instruction set that it uses.
    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// Makes the work in hand return soon, with the best result so far. The engine stays stopped.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Whether [`stop`](Self::stop) was called.
    #[inline]
    pub fn stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The share of the work in hand that is done, from 0 to 1. It jumps when runs end early.
    pub fn progress(&self) -> f64 {
        (self.progress.load(Ordering::Relaxed) as f64 / STEPS).min(1.0)
    }

    pub(crate) fn restart_progress(&self) {
        self.progress.store(0, Ordering::Relaxed);
    }

    pub(crate) fn advance(&self, share: f64) {
        self.progress.fetch_add((share * STEPS) as u64, Ordering::Relaxed);
    }
}
