//! Sends jobs to a GPU, and keeps account of where each run was trained.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Engine;
use super::gpu::{self, Gpu};
use super::job::Job;
use super::worker::Worker;
use crate::{Error, Result};

/// What an engine did with its GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct GpuUse {
    /// The adapter, as [`adapters`] names it.
    pub adapter: String,
    /// The runs that were given to it.
    pub runs: u64,
    /// The runs that the CPU took, by the reason.
    pub on_cpu: BTreeMap<String, u64>,
    /// Why it failed. That stops the engine as [`Engine::stop`] does, so finished runs are kept.
    pub failure: Option<String>,
}

#[derive(Debug)]
pub(super) struct Device {
    pub gpu: Gpu,
    account: Mutex<GpuUse>,
}

/// The GPU adapters of this machine, the one that [`Engine::on_gpu`] takes first. It needs the feature `gpu`.
pub fn adapters() -> Result<Vec<String>> {
    gpu::adapters()
}

impl Device {
    fn account(&self) -> MutexGuard<'_, GpuUse> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Engine {
    /// The same engine, but training its populations on a GPU. It needs the feature `gpu`.
    ///
    /// A sweep runs there whole, or is refused. `train` and `fit` leave some runs to the CPU: see [`gpu_use`](Self::gpu_use).
    pub fn on_gpu(self) -> Result<Self> {
        let (gpu, adapter) = Gpu::open()?;
        let account = Mutex::new(GpuUse { adapter, ..GpuUse::default() });
        Ok(Self { device: Some(Arc::new(Device { gpu, account })), ..self })
    }

    /// `None` unless the engine is [`on_gpu`](Self::on_gpu).
    pub fn gpu_use(&self) -> Option<GpuUse> {
        self.device.as_ref().map(|device| device.account().clone())
    }

    /// An engine on the same hardware, with progress of its own.
    pub(crate) fn helper(&self) -> Self {
        Self { device: self.device.clone(), ..Self::new(self.simd) }
    }

    /// Fails if there is a GPU that could not run the job.
    pub(super) fn insist_on_gpu(&self, job: &Job) -> Result<()> {
        let refusal = self.device.as_ref().and_then(|_| gpu::refusal(job));
        refusal.map_or(Ok(()), |reason| {
            Err(Error::setting(
                "device",
                format!("{reason}; give --optimizer adam, a smaller net, or --device cpu"),
            ))
        })
    }

    /// Runs the workers' job on the GPU. Returns false if it is left to the CPU.
    pub(super) fn offload(&self, job: &Job, workers: &mut [Worker]) -> bool {
        let Some(device) = self.device.as_ref().filter(|_| !workers.is_empty()) else { return false };
        if let Some(reason) = gpu::refusal(job) {
            *device.account().on_cpu.entry(reason).or_default() += job.runs();
            return false;
        }
        device.account().runs += job.runs();
        if let Err(error) = device.gpu.run(workers) {
            device.account().failure.get_or_insert(error.to_string());
            self.stop();
        }
        true
    }
}
