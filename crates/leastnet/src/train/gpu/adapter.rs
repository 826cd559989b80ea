//! Finds and opens a GPU, and turns its faults into errors.

use std::fmt::Display;
use std::sync::{Arc, Mutex, OnceLock};

use pollster::block_on;
use wgpu::{Adapter, Backends, DeviceType, InstanceDescriptor, InstanceFlags};

use crate::{Error, Result};

#[derive(Debug)]
pub(in crate::train) struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// Whether a CPU stands in for it, as in Mesa's lavapipe.
    pub(super) is_software: bool,
    /// With its source. The folds of a search share one.
    pub(super) last_kernel: Mutex<Option<(String, [wgpu::ComputePipeline; 3])>>,
    fault: Arc<OnceLock<String>>,
}

/// Fastest kind first. `WGPU_ADAPTER_NAME` keeps only those whose names hold it.
fn ranked() -> Vec<Adapter> {
    let descriptor = InstanceDescriptor {
        flags: InstanceFlags::empty(),
        ..InstanceDescriptor::new_without_display_handle()
    };
    let mut adapters =
        block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(Backends::PRIMARY));
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
    adapters.retain(|adapter| name(adapter).to_lowercase().contains(&wanted));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::Cpu => 2,
        _ => 1,
    });
    adapters
}

fn name(adapter: &Adapter) -> String {
    let info = adapter.get_info();
    let remark = if info.device_type == DeviceType::Cpu { ", emulated on the CPU" } else { "" };
    format!("{}, {}{remark}", info.name, info.backend)
}

pub(in crate::train) fn adapters() -> Result<Vec<String>> {
    Ok(ranked().iter().map(name).collect())
}

pub(super) fn failed(cause: impl Display) -> Error {
    Error::Device(format!("the GPU failed: {cause}"))
}

impl Gpu {
    /// The first adapter, and its name.
    pub fn open() -> Result<(Self, String)> {
        let adapter = ranked().into_iter().next().ok_or_else(|| {
            Error::Device(
                "no GPU adapter was found; install a Vulkan driver for yours, or give --device cpu".into(),
            )
        })?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&descriptor)).map_err(failed)?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => "it is out of memory".into(),
                error => error.to_string(),
            });
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost. {message}"));
        });
        let is_software = adapter.get_info().device_type == DeviceType::Cpu;
        Ok((Self { device, queue, is_software, last_kernel: Mutex::default(), fault }, name(&adapter)))
    }

    /// Returns the first fault since the device was opened.
    pub(super) fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(failed(fault)))
    }
}
