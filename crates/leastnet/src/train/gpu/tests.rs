//! Faults of the device. The comparisons with the CPU are in tests/gpu.rs.

use crate::{Classic, End, Engine, Settings};

#[test]
fn a_lost_device_is_reported_and_the_finished_runs_are_kept() {
    let engine = Engine::default().on_gpu().unwrap().watched();
    let settings =
        Settings { lr: Some(10.0), epochs: Some(u32::MAX.into()), seed: Some(0), ..Classic::Xor.settings() };
    let sweep = std::thread::scope(|scope| {
        scope.spawn(|| {
            while engine.snapshot().converged < 50 && !engine.stopped() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            engine.device.as_ref().unwrap().gpu.device.destroy();
        });
        engine.sweep(&Classic::Xor.samples(), &[settings], 200).unwrap()
    });
    assert!(engine.gpu_use().unwrap().failure.unwrap().starts_with("the GPU failed"));
    let group = &sweep.groups[0];
    assert!(group.converged >= 50 && group.outcomes.iter().any(|outcome| outcome.end == End::Interrupted));
}
