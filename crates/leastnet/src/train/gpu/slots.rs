//! A cohort's buffers on the device, and one dispatch.

use std::sync::mpsc;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use wgpu::{Buffer, BufferUsages as Uses, ComputePipeline};

use super::Gpu;
use super::adapter::failed;
use super::kernel::{Kernel, THREADS};
use super::script::Script;
use crate::train::End;
use crate::{Error, Result};

/// A run's status is 0 in a free slot, then [`RUNNING`], and then 2 + its place here.
pub(super) const ENDS: [End; 6] =
    [End::Converged, End::EpochCap, End::Stalled, End::EarlyStop, End::Diverged, End::Interrupted];
pub(super) const RUNNING: u32 = 1;
/// Enough to fill the largest GPUs. Larger populations take turns.
const MOST_THREADS: usize = 1 << 19;
const MOST_SOFTWARE_THREADS: usize = 1 << 10;
const MOST_BYTES: u64 = 256 << 20;

/// As in common.wgsl. In a buffer, the net's numbers follow it.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct Run {
    pub status: u32,
    pub id: u32,
    pub epoch: u32,
    pub cap: u32,
    pub patience: u32,
    pub record_epoch: u32,
    pub by_evidence: u32,
    pub own_counts: [u32; 5],
    /// Negative if there is none.
    pub threshold: f32,
    pub first_rate: f32,
    /// What the rate loses in an epoch.
    pub fall: f32,
    pub rate: f32,
    pub momentum: f32,
    pub decay: f32,
    pub powers: [f32; 2],
    /// The lowest holdout loss.
    pub record: f32,
    pub scaled: f32,
    pub shown: f32,
    pub own_numbers: [f32; 5],
    pub merits: [f32; 2],
}

pub(super) const RUN_WORDS: usize = size_of::<Run>() / size_of::<f32>();

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct Order {
    pub slots: u32,
    pub arrivals: u32,
    pub first: u32,
    pub steps: u32,
    pub count: u32,
    /// How many nets in progress to pass back.
    pub shown: u32,
    pub interrupts: u32,
    pub unused: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Tally {
    own_counts: [u32; 2],
    pub passed: u32,
    /// The nets that ended, or whose step counter is right.
    pub in_step: u32,
    pub epochs: u32,
}

pub(super) struct Slots<'a> {
    gpu: &'a Gpu,
    pub count: usize,
    threads: usize,
    pipelines: [ComputePipeline; 3],
    bindings: wgpu::BindGroup,
    order: Buffer,
    passed: Buffer,
    tally: Buffer,
    readable: Buffer,
}

fn bytes(words: usize) -> u64 {
    (words * size_of::<f32>()) as u64
}

/// `refill`, `train` and `collect`.
pub(super) fn compile(gpu: &Gpu, source: &str) -> Result<[ComputePipeline; 3]> {
    use wgpu::BufferBindingType::{Storage, Uniform};
    let entry = |binding: u32| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: if binding == 0 { Uniform } else { Storage { read_only: binding < 3 } },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    let (device, entries) = (&gpu.device, [0, 1, 2, 3, 4, 5].map(entry));
    let group =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&group)],
        ..Default::default()
    });
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipelines = ["refill", "train", "collect"].map(|name| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(name),
            compilation_options: Default::default(),
            cache: None,
        })
    });
    gpu.check().map(|()| pipelines)
}

impl<'a> Slots<'a> {
    /// As many as there are `runs`, or as the device has room for.
    pub fn new(
        gpu: &'a Gpu,
        kernel: &Kernel,
        pipelines: [ComputePipeline; 3],
        cells: &[f32],
        script: &Script,
        runs: u64,
    ) -> Result<Self> {
        let (limits, lanes) = (gpu.device.limits(), if kernel.is_shared { THREADS } else { 1 });
        let largest = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        if bytes(cells.len()) > largest {
            return Err(Error::Device(format!(
                "the table takes more than the {} MB that this GPU can bind; give --device cpu",
                largest >> 20
            )));
        }
        let room = largest.min(MOST_BYTES) / bytes(RUN_WORDS + kernel.numbers);
        let count = (runs.min(room) as usize)
            .min(if gpu.is_software { MOST_SOFTWARE_THREADS } else { MOST_THREADS } / lanes);
        let buffer = |size, usage| {
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage: usage | Uses::COPY_DST,
                mapped_at_creation: false,
            })
        };
        let filled = |contents: &[u8]| {
            let filled = buffer(contents.len() as u64, Uses::STORAGE);
            gpu.queue.write_buffer(&filled, 0, contents);
            filled
        };
        let (passed_bytes, shared) =
            (bytes(count * (RUN_WORDS + kernel.passed)), Uses::STORAGE | Uses::COPY_SRC);
        let buffers = [
            buffer(size_of::<Order>() as u64, Uses::UNIFORM),
            filled(cast_slice(cells)),
            filled(cast_slice(&script.steps)),
            buffer(bytes(count * (RUN_WORDS + kernel.numbers)), Uses::STORAGE),
            buffer(passed_bytes, shared),
            buffer(size_of::<Tally>() as u64, shared),
        ];
        let entries: Vec<_> = (0..)
            .zip(&buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let bindings = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipelines[0].get_bind_group_layout(0),
            entries: &entries,
        });
        let ([order, .., passed, tally], readable) = (buffers, buffer(passed_bytes, Uses::MAP_READ));
        gpu.check()?;
        Ok(Self { gpu, count, threads: count * lanes, pipelines, bindings, order, passed, tally, readable })
    }

    /// Puts the `arrivals` in free slots, runs the order's steps, and waits.
    pub fn dispatch(&self, order: Order, arrivals: &[u32]) -> Result<Tally> {
        let Gpu { device, queue, .. } = self.gpu;
        queue.write_buffer(&self.order, 0, bytes_of(&Order { slots: self.count as u32, ..order }));
        queue.write_buffer(&self.tally, 0, bytes_of(&Tally::zeroed()));
        queue.write_buffer(&self.passed, 0, cast_slice(arrivals));
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.bindings, &[]);
        let threads = [if arrivals.is_empty() { 0 } else { self.count }, self.threads, self.count];
        for (pipeline, threads) in self.pipelines.iter().zip(threads) {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(threads.div_ceil(THREADS) as u32, 1, 1);
        }
        drop(pass);
        Ok(self.read::<Tally>(encoder, &self.tally, 1)?[0])
    }

    /// The first words of the nets that the last dispatch passed back.
    pub fn passed(&self, words: usize) -> Result<Vec<u32>> {
        if words == 0 {
            return Ok(Vec::new());
        }
        self.read(self.gpu.device.create_command_encoder(&Default::default()), &self.passed, words)
    }

    fn read<T: Pod>(&self, mut encoder: wgpu::CommandEncoder, from: &Buffer, count: usize) -> Result<Vec<T>> {
        let (size, (sender, mapped)) = ((count * size_of::<T>()) as u64, mpsc::channel());
        encoder.copy_buffer_to_buffer(from, 0, &self.readable, 0, size);
        self.gpu.queue.submit([encoder.finish()]);
        self.readable.map_async(wgpu::MapMode::Read, ..size, move |result| drop(sender.send(result)));
        let waited = self.gpu.device.poll(wgpu::PollType::wait_indefinitely());
        self.gpu.check()?;
        waited.map_err(failed)?;
        mapped.recv().map_err(failed)?.map_err(failed)?;
        let items =
            bytemuck::pod_collect_to_vec(&self.readable.get_mapped_range(..size).map_err(failed)?[..]);
        self.readable.unmap();
        Ok(items)
    }
}
