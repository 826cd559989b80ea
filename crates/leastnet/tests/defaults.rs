//! What `train` does with no options, judged on rows that it never saw.

use leastnet::{Engine, Optimizer, Samples, Settings, Simd, Trained};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Inputs uniform in (−1, 1). `target` also gets noise of variance 1.
fn samples(seed: u64, rows: usize, inputs: usize, target: impl Fn(&[f64], f64) -> f64) -> Samples {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut row = || {
        let point: Vec<f64> = (0..inputs).map(|_| random.random_range(-1.0..1.0)).collect();
        let value = target(&point, (0..3).map(|_| random.random_range(-1.0..1.0)).sum());
        point.into_iter().chain([value])
    };
    let names: Vec<String> = (0..inputs).map(|at| format!("x{at}")).collect();
    Samples::new(&names, &["y".into()], (0..rows).flat_map(|_| row()).collect()).unwrap()
}

fn train(samples: &Samples, settings: Settings) -> Trained {
    Engine::default().train(samples, &Settings { seed: Some(1), ..settings }).unwrap()
}

#[test]
fn on_noisy_rows_it_nears_the_noise_and_reports_an_honest_error() {
    let target = |x: &[f64], noise: f64| (3.0 * x[0] * x[1]).sin() + x[2] * x[2] + 0.5 * x[3] + 0.2 * noise;
    let trained = train(&samples(1, 400, 6, target), Settings::default());
    let real = trained.model.score(&samples(2, 5000, 6, target), Simd::default()).unwrap().rmse;
    let reported = trained.holdout.unwrap();
    assert!(real < 0.25 && (0.95..1.25).contains(&(reported.rmse / real)), "{real} and {}", reported.rmse);
    assert_eq!((trained.train.rows, reported.rows, trained.folds), (400, 396, 6));
}

#[test]
fn it_finds_nothing_in_pure_noise() {
    let trained = train(&samples(1, 200, 10, |_, noise| noise), Settings::default());
    assert!(trained.holdout.unwrap().rmse > 0.9);
    assert!(trained.model.score(&samples(2, 2000, 10, |_, _| 0.0), Simd::default()).unwrap().rmse < 0.25);
}

#[test]
fn a_merged_net_is_the_mean_of_its_members() {
    let rows = samples(1, 50, 2, |x, noise| x[0] * x[1] + 0.1 * noise);
    let with = |seed, ensemble| {
        let settings = Settings {
            hidden: Some(vec![3, 2]),
            epochs: Some(5),
            restarts: Some(1),
            seed: Some(seed),
            ensemble,
            ..Settings::default()
        };
        Engine::default().train(&rows, &settings).unwrap().model.predict(&[0.3, -0.8]).unwrap()[0]
    };
    assert!((with(0, Some(3)) - (0..3).map(|seed| with(seed, None)).sum::<f64>() / 3.0).abs() < 1e-6);
}

#[test]
fn every_optimizer_learns_the_probabilities_of_overlapping_classes() {
    // The class is that of x + noise / 2, so at x = 0 the middle one has the chance that |noise| < 1, which is 2/3.
    let rows = samples(1, 3000, 1, |x, noise| (x[0] + 0.5 * noise).round().clamp(-1.0, 1.0));
    for optimizer in [Optimizer::Lm, Optimizer::Lbfgs, Optimizer::Adam, Optimizer::Sgd, Optimizer::Rprop] {
        let settings = Settings {
            hidden: Some(vec![3]),
            optimizer: Some(optimizer),
            epochs: Some(60),
            classify: Some(true),
            ..Settings::default()
        };
        let model = train(&rows, settings).model;
        let chances = model.probabilities(&[0.0]).unwrap();
        assert_eq!(model.classes(), ["-1", "0", "1"]);
        assert!(
            chances.iter().zip([1.0, 4.0, 1.0]).all(|(found, right)| (found - right / 6.0).abs() < 0.05),
            "{optimizer}: {chances:?}"
        );
    }
}

#[test]
fn two_spirals_are_told_apart() {
    let point = |i: u32| {
        let (angle, radius, side) = (
            f64::from(i / 2) * std::f64::consts::PI / 16.0,
            f64::from(104 - i / 2),
            f64::from(i % 2) * 2.0 - 1.0,
        );
        [side * radius * angle.sin(), side * radius * angle.cos(), side]
    };
    let spirals = Samples::new(&["x", "y"], &["side"], (0..194).flat_map(point).collect()).unwrap();
    assert_eq!(train(&spirals, Settings::default()).train.classes.unwrap().accuracy, 1.0);
}

#[test]
fn two_values_are_classes_unless_the_user_says_otherwise() {
    let rows = samples(1, 30, 1, |x, _| if x[0] > 0.0 { 5.0 } else { 2.5 });
    let classes =
        |settings| train(&rows, Settings { hidden: Some(vec![1]), ..settings }).model.classes().to_vec();
    assert_eq!(classes(Settings::default()), ["2.5", "5"]);
    assert!(classes(Settings { plain: true, ..Settings::default() }).is_empty());
    assert!(classes(Settings { classify: Some(false), ..Settings::default() }).is_empty());
}

#[test]
fn a_net_with_as_many_weights_as_rows_does_not_learn_the_noise() {
    let target = |x: &[f64], noise: f64| x[0] + x[1] - x[2] + noise;
    let trained =
        train(&samples(1, 300, 10, target), Settings { hidden: Some(vec![20]), ..Settings::default() });
    let real = trained.model.score(&samples(2, 5000, 10, target), Simd::default()).unwrap().rmse;
    assert!(real < 1.1, "{real}");
}
