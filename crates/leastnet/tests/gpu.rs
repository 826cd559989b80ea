//! The same work on both back ends. Without an adapter, these tests fail.
#![cfg(feature = "gpu")]

use leastnet::{
    Activation, Classic, End, Engine, Formula, NodeKind, Optimizer, Samples, Settings, Sweep, Wiring,
};

fn gpu() -> Engine {
    Engine::default().on_gpu().unwrap()
}

fn on_both(samples: &Samples, grid: &[Settings], seeds: u64) -> [Sweep; 2] {
    [Engine::default(), gpu()].map(|engine| {
        let sweep = engine.sweep(samples, grid, seeds).unwrap();
        assert_eq!(engine.gpu_use().and_then(|used| used.failure), None);
        sweep
    })
}

fn surface(rows: usize) -> Samples {
    let inputs = ["a=-1..1", "b=-1..1"].map(|range| range.parse().unwrap());
    Formula::parse("30 * sin(2*a) * b", inputs.into(), &[]).unwrap().samples(Some(rows)).unwrap()
}

/// Two inputs, and these targets.
fn table(targets: &[&str], row: fn(f64) -> Vec<f64>) -> Samples {
    let cells = (0..21).map(f64::from).flat_map(|i| [vec![i.sin(), (2.3 * i).cos()], row(i)].concat());
    Samples::new(&["a", "b"], targets, cells.collect()).unwrap()
}

fn settings(optimizer: Optimizer, hidden: &[usize], epochs: u64) -> Settings {
    Settings {
        optimizer: Some(optimizer),
        hidden: Some(hidden.into()),
        epochs: Some(epochs),
        holdout: Some(0.0),
        seed: Some(3),
        ..Settings::default()
    }
}

fn assert_same_weights(samples: &Samples, settings: Settings, tolerance: f32) {
    let [cpu, gpu] = on_both(samples, std::slice::from_ref(&settings), 1).map(|sweep| sweep.best.unwrap());
    for (cpu, gpu) in cpu.net().unwrap().parameters().iter().zip(gpu.net().unwrap().parameters()) {
        assert!((cpu - gpu).abs() <= tolerance, "{cpu} and {gpu} with {settings:?}");
    }
}

#[test]
fn single_steps_agree_for_every_node_in_a_thread_and_in_a_workgroup() {
    let samples = table(&["y", "z"], |i| vec![i, (0.4 * i).sin()]);
    let step = |hidden: &[usize]| Settings {
        lr: Some(0.1),
        batch: Some(21),
        decay: Some(0.01),
        ..settings(Optimizer::Sgd, hidden, 1)
    };
    for hidden in [[2, 2], [70, 3]] {
        for activation in [Activation::Tanh, Activation::Sigmoid, Activation::Relu, Activation::Softsign] {
            assert_same_weights(&samples, Settings { activation, ..step(&hidden) }, 1e-5);
        }
        let mixed = [vec![NodeKind::Product, NodeKind::Curve(4)], vec![NodeKind::Nested(2)]];
        for (nodes, wiring) in mixed.into_iter().zip([Wiring::Layered, Wiring::Cascade]) {
            assert_same_weights(&samples, Settings { nodes, wiring, ..step(&hidden) }, 1e-5);
        }
        for classes in [table(&["y"], |i| vec![i % 2.0]), table(&["y"], |i| vec![i % 3.0])] {
            assert_same_weights(&classes, Settings { classify: Some(true), ..step(&hidden) }, 1e-5);
        }
    }
}

#[test]
fn short_runs_agree_for_every_optimiser() {
    for hidden in [3, 50] {
        for (optimizer, batch, momentum) in [
            (Optimizer::Sgd, 1, 0.0),
            (Optimizer::Sgd, 8, 0.9),
            (Optimizer::Adam, 8, 0.0),
            (Optimizer::Rprop, 300, 0.0),
        ] {
            let base = settings(optimizer, &[hidden], 3);
            assert_same_weights(
                &surface(300),
                Settings {
                    lr: Some(0.003),
                    batch: Some(batch),
                    momentum: Some(momentum),
                    decay: Some(0.0),
                    ..base
                },
                1e-4,
            );
        }
    }
    assert_same_weights(
        &surface(50),
        Settings { decay: Some(0.1), ..settings(Optimizer::Lm, &[3], 1) },
        1e-4,
    );
}

#[test]
fn xor_has_the_same_statistics_with_more_runs_than_slots() {
    let with_rate = |lr| Settings {
        lr: Some(lr),
        epochs: Some(3000),
        stop_loss: Some(1e-3),
        seed: Some(0),
        ..Classic::Xor.settings()
    };
    let [cpu, gpu] = on_both(&Classic::Xor.samples(), &[with_rate(2.0), with_rate(10.0)], 1500);
    for (cpu, gpu) in cpu.groups.iter().zip(&gpu.groups) {
        assert!(gpu.runs == 1500 && cpu.converged.abs_diff(gpu.converged) < 30);
        assert!((cpu.epochs.unwrap().median / gpu.epochs.unwrap().median - 1.0).abs() < 0.05);
    }
}

#[test]
fn early_stopping_and_lm_have_the_same_statistics() {
    let noisy = table(&["y"], |i| vec![i.sin() + (17.0 * i * i).sin()]);
    let stopping =
        Settings { holdout: Some(0.3), patience: Some(32), ..settings(Optimizer::Adam, &[6], 2000) };
    let by_evidence = settings(Optimizer::Lm, &[4], 200);
    for (samples, settings) in
        [(&noisy, stopping), (&noisy, by_evidence.clone()), (&surface(60), by_evidence)]
    {
        let [cpu, gpu] = on_both(samples, &[settings], 64).map(|mut sweep| sweep.groups.remove(0));
        let [a, b] = [&cpu, &gpu].map(|group| group.holdout_loss.or(group.loss).unwrap().median);
        assert!((0.8..1.25).contains(&(a / b)), "{a} and {b} with {}", cpu.recipe);
        let [a, b] = [cpu, gpu]
            .map(|group| group.outcomes.iter().filter(|outcome| outcome.end == End::EarlyStop).count());
        assert!(a.abs_diff(b) <= 4, "{a} and {b}");
    }
}

#[test]
fn training_keeps_its_log_and_says_what_the_cpu_did() {
    let logged = Settings {
        log_every: Some(7),
        record: true,
        restarts: Some(3),
        ..settings(Optimizer::Adam, &[3], 30)
    };
    let [cpu, on_gpu] = [Engine::default(), gpu()].map(|engine| engine.train(&surface(40), &logged).unwrap());
    assert_eq!((on_gpu.history.len(), on_gpu.replay.len()), (4, cpu.replay.len()));
    for (cpu, gpu) in cpu.history.iter().zip(&on_gpu.history) {
        assert!(cpu.0 == gpu.0 && (cpu.1 / gpu.1 - 1.0).abs() < 1e-3);
    }
    let (engine, lbfgs) = (gpu(), settings(Optimizer::Lbfgs, &[3], 5));
    engine.train(&surface(40), &lbfgs).unwrap();
    assert!(engine.gpu_use().unwrap().on_cpu.contains_key("the GPU has no lbfgs"));
    assert!(engine.sweep(&surface(40), &[lbfgs], 2).unwrap_err().to_string().contains("--device cpu"));
}
