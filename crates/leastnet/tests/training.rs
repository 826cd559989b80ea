//! Training through the public interface.

use leastnet::{
    Activation, Classic, Effort, End, Engine, Error, FitOptions, Formula, Method, NodeKind, Optimizer,
    Samples, Settings, Simd, Source, Wiring,
};

const OPTIMIZERS: [Optimizer; 5] =
    [Optimizer::Lm, Optimizer::Lbfgs, Optimizer::Adam, Optimizer::Sgd, Optimizer::Rprop];

fn formula(text: &str, ranges: &[&str], count: usize) -> Samples {
    let inputs = ranges.iter().map(|range| range.parse().unwrap()).collect();
    Formula::parse(text, inputs, &[]).unwrap().samples(Some(count)).unwrap()
}

fn surface() -> Samples {
    formula("sin(2*a) * b", &["a=-1..1", "b=-1..1"], 300)
}

fn seeded(seed: u64) -> Settings {
    Settings { seed: Some(seed), ..Settings::default() }
}

fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn the_defaults_learn_from_every_seed() {
    let jobs = [
        (Classic::Xor.samples(), 0.01),
        (formula("x^2", &["x=-1..1"], 21), 0.002),
        (formula("sin(x)", &["x=0..2*pi"], 40), 0.002),
    ];
    for (samples, allowed) in &jobs {
        for seed in 0..100 {
            let trained = Engine::default().train(samples, &seeded(1000 * seed)).unwrap();
            assert!(trained.train.max_error < *allowed, "seed {seed}: {:?}", trained.train);
        }
    }
}

#[test]
fn every_optimiser_learns_with_every_activation() {
    for optimizer in OPTIMIZERS {
        for activation in [Activation::Tanh, Activation::Sigmoid, Activation::Relu, Activation::Softsign] {
            let settings = Settings {
                hidden: Some(vec![12]),
                activation,
                optimizer: Some(optimizer),
                restarts: Some(2),
                ..seeded(1)
            };
            let rmse = Engine::default().train(&surface(), &settings).unwrap().holdout.unwrap().rmse;
            assert!(rmse < 0.08, "{optimizer} with {activation}: {rmse}");
        }
    }
}

#[test]
fn noise_is_not_learned() {
    // A fast sine of the row's place stands in for noise, with a deviation of 0.21.
    let noisy = formula("sin(3*x) + 0.3*sin(1e6*x^2)", &["x=-1..1"], 200);
    let model = Engine::default().train(&noisy, &seeded(1)).unwrap().model;
    assert!(model.score(&formula("sin(3*x)", &["x=-1..1"], 999), Simd::default()).unwrap().rmse < 0.08);
}

#[test]
fn degenerate_data_gives_a_finite_and_right_model() {
    let constant_column = Samples::new(
        &["a", "b"],
        &["y"],
        (0..20).flat_map(|i| [f64::from(i), 7.0, f64::from(2 * i)]).collect(),
    );
    let constant_target = Samples::new(&["a"], &["y"], (0..100).flat_map(|i| [f64::from(i), 5.0]).collect());
    let [one_row, two_rows] =
        [vec![1.0, 3.0], vec![1.0, 3.0, 2.0, 6000.0]].map(|cells| Samples::new(&["a"], &["y"], cells));
    let tiny_and_huge =
        Ok(formula("3000 + 2500*sin(2e6*a) * (p - 101325)/500", &["a=1e-6..2e-6", "p=100825..101825"], 400));
    for (samples, allowed) in [
        (constant_column, 0.02),
        (constant_target, 0.0),
        (one_row, 0.0),
        (two_rows, 6.0),
        (tiny_and_huge, 3.0),
    ] {
        let score = Engine::default().train(&samples.unwrap(), &seeded(1)).unwrap().train;
        assert!(score.max_error <= allowed, "{score:?}");
    }
}

#[test]
fn one_seed_gives_one_model_on_any_threads_and_instruction_set() {
    for optimizer in OPTIMIZERS {
        let settings = Settings {
            hidden: Some(vec![5, 4]),
            optimizer: Some(optimizer),
            epochs: Some(20),
            restarts: Some(9),
            ..seeded(7)
        };
        let train = |simd| Engine::new(simd).train(&surface(), &settings).unwrap().model;
        let first = with_threads(1, || train(Simd::default()));
        for simd in Simd::available() {
            assert_eq!(with_threads(3, || train(simd)), first, "{optimizer} on {simd}");
        }
    }
}

#[test]
fn without_a_seed_runs_differ_and_the_stored_seed_repeats_them() {
    let train = |seed| {
        Engine::default()
            .train(&Classic::Xor.samples(), &Settings { seed, ..Settings::default() })
            .unwrap()
            .model
    };
    let (first, second) = (train(None), train(None));
    assert_ne!(first.net().unwrap().parameters(), second.net().unwrap().parameters());
    assert_eq!(train(Some(first.training().unwrap().seed)), first);
}

#[test]
fn a_run_is_the_same_alone_as_beside_others_even_diverging_ones() {
    for batch in [1, 5, 32] {
        let with_rate = |lr, seed| Settings {
            hidden: Some(vec![3]),
            optimizer: Some(Optimizer::Sgd),
            batch: Some(batch),
            lr: Some(lr),
            epochs: Some(70),
            stop_loss: Some(0.02),
            ..seeded(seed)
        };
        let sweep =
            Engine::default().sweep(&surface(), &[with_rate(1e6, 10), with_rate(0.03, 10)], 150).unwrap();
        assert_eq!((sweep.groups[0].diverged, sweep.groups[1].diverged), (150, 0));
        assert_eq!(sweep.best.unwrap().training().unwrap().recipe.lr, Some(0.03));
        for (simd, run) in Simd::available().into_iter().zip([149, 77, 3]) {
            let alone = Engine::new(simd).sweep(&surface(), &[with_rate(0.03, 10 + run)], 1).unwrap();
            assert_eq!(alone.groups[0].outcomes[0], sweep.groups[1].outcomes[run as usize]);
        }
        assert!(matches!(
            Engine::default().train(&surface(), &with_rate(1e6, 0)),
            Err(Error::Diverged { .. })
        ));
    }
}

#[test]
fn a_converged_run_has_the_loss_that_it_reports() {
    // At this rate a loss summed during the epoch would call most failures a success.
    for seed in 0..100 {
        let settings = Settings {
            lr: Some(20.0),
            stop_loss: Some(1e-3),
            epochs: Some(2000),
            seed: Some(seed),
            ..Classic::Xor.settings()
        };
        let trained = Engine::default().train(&Classic::Xor.samples(), &settings).unwrap();
        assert_eq!(trained.end == End::Converged, trained.train.rmse.powi(2) <= 1.0001e-3, "seed {seed}");
    }
}

/// With one weight and one bias, each rule can be followed by hand in f64.
#[test]
fn steps_follow_the_textbook_rules() {
    let samples = Samples::new(&["x"], &["y"], vec![0.5, 2.0, -1.0, 0.3]).unwrap();
    for (optimizer, momentum) in [(Optimizer::Sgd, Some(0.5)), (Optimizer::Adam, None)] {
        let train = |lr, epochs| {
            let given = Settings {
                hidden: Some(vec![]),
                optimizer: Some(optimizer),
                momentum,
                batch: Some(2),
                decay: Some(0.1),
                plain: true,
                ..seeded(3)
            };
            let model = Engine::default()
                .train(&samples, &Settings { lr: Some(lr), epochs: Some(epochs), ..given })
                .unwrap()
                .model;
            [0, 1].map(|at| f64::from(model.net().unwrap().parameters()[at]))
        };
        let (mut weights, mut first, mut second) = (train(1e-30, 1), [0.0; 2], [0.0; 2]);
        for step in 1..=10 {
            let mean = |power| {
                samples
                    .rows()
                    .map(|row| (weights[0] + weights[1] * row[0] - row[1]) * row[0].powi(power) / 2.0)
                    .sum::<f64>()
            };
            for (at, slope) in [mean(0), mean(1) + 0.1 * weights[1]].into_iter().enumerate() {
                first[at] =
                    momentum.map_or(0.9 * first[at] + 0.1 * slope, |momentum| momentum * first[at] + slope);
                second[at] = 0.999 * second[at] + 0.001 * slope * slope;
                let adam = first[at]
                    / (1.0 - 0.9_f64.powi(step))
                    / ((second[at] / (1.0 - 0.999_f64.powi(step))).sqrt() + 1e-8);
                weights[at] -= 0.1 * if momentum.is_some() { first[at] } else { adam };
            }
        }
        let found = train(0.1, 10);
        assert!(
            (0..2).all(|at| (found[at] - weights[at]).abs() < 1e-4),
            "{optimizer}: {found:?}, not {weights:?}"
        );
    }
}

#[test]
fn early_stopping_returns_the_best_epoch() {
    let noise = formula("sin(1e6*x^2)", &["x=0..1"], 80);
    let given = Settings {
        hidden: Some(vec![30]),
        decay: Some(0.0),
        restarts: Some(1),
        holdout: Some(0.3),
        ..seeded(1)
    };
    let holdout = |epochs| {
        Engine::default().train(&noise, &Settings { epochs: Some(epochs), ..given.clone() }).unwrap()
    };
    assert_eq!(holdout(1000).end, End::EarlyStop);
    assert!(
        (1..20).all(|epochs| holdout(1000).holdout.unwrap().rmse <= holdout(epochs).holdout.unwrap().rmse)
    );
}

#[test]
fn a_sweep_tells_a_real_difference_from_noise() {
    let with_rate =
        |lr| Settings { lr: Some(lr), epochs: Some(5000), seed: Some(1), ..Classic::Xor.settings() };
    let sweep =
        Engine::default().sweep(&Classic::Xor.samples(), &[0.1, 10.0, 10.01].map(with_rate), 400).unwrap();
    let verdict = sweep.verdict().unwrap();
    assert_eq!((sweep.groups[0].converged, verdict.within_noise), (0, vec![3 - verdict.best]));
}

#[test]
fn every_kind_of_node_learns_with_every_optimiser_and_can_be_fitted() {
    let samples = surface();
    for (kinds, wiring) in [
        ("product", Wiring::Cascade),
        ("curve", Wiring::Layered),
        ("nested", Wiring::Layered),
        ("curve:5,product", Wiring::Cascade),
    ] {
        let nodes: Vec<NodeKind> = kinds.split(',').map(|kind| kind.parse().unwrap()).collect();
        let hidden = Some(if nodes.len() == 1 && wiring == Wiring::Layered { vec![6] } else { vec![3, 3] });
        let settings = Settings { hidden, nodes, wiring, restarts: Some(8), ..seeded(1) };
        for optimizer in OPTIMIZERS {
            let trained = Engine::default()
                .train(
                    &samples,
                    &Settings { optimizer: Some(optimizer), epochs: Some(600), ..settings.clone() },
                )
                .unwrap();
            // The target's standard deviation is 0.45.
            assert!(trained.train.rmse < 0.04, "{kinds} by {optimizer}: {:?}", trained.train);
        }
        let net = Engine::default().train(&samples, &settings).unwrap().model;
        let options = FitOptions {
            methods: vec![Method::Mlp],
            effort: Effort::Quick,
            seed: Some(1),
            ..FitOptions::max_error(0.02)
        };
        let code = Engine::default().fit(Source::Model(&net), &options).unwrap().model.unwrap();
        assert!(
            (code.predict(&[0.3, -0.8]).unwrap()[0] - net.predict(&[0.3, -0.8]).unwrap()[0]).abs() <= 0.02
        );
    }
}
