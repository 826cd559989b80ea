//! Each diagnosis is provoked, and then its remedy is applied, which must end it.

use leastnet::{Activation, Cause, Classic, Engine, Formula, Optimizer, Samples, Settings};

fn cause(samples: &Samples, settings: &Settings) -> Option<Cause> {
    let trained = Engine::default()
        .train(samples, &Settings { seed: settings.seed.or(Some(1)), ..settings.clone() })
        .unwrap();
    trained.diagnosis.map(|diagnosis| diagnosis.cause)
}

fn assert_cured(samples: &Samples, expected: Cause, sick: Settings, cure: impl Fn(Settings) -> Settings) {
    assert_eq!(cause(samples, &sick), Some(expected));
    assert_eq!(cause(samples, &cure(sick)), None);
}

fn formula(text: &str, range: &str, rows: usize) -> Samples {
    Formula::parse(text, vec![range.parse().unwrap()], &[]).unwrap().samples(Some(rows)).unwrap()
}

/// A sine, with noise of variance about 0.03.
fn noisy(rows: usize) -> Samples {
    formula("n = 43758.5*sin(1e4*x*x); sin(3*x) + 0.6*(n - floor(n) - 0.5)", "x=0.1..2", rows)
}

fn sgd(hidden: &[usize], lr: f64, epochs: u64) -> Settings {
    let (hidden, optimizer) = (Some(hidden.to_vec()), Some(Optimizer::Sgd));
    Settings {
        hidden,
        optimizer,
        lr: Some(lr),
        epochs: Some(epochs),
        restarts: Some(1),
        holdout: Some(0.0),
        ..Settings::default()
    }
}

#[test]
fn too_high_a_rate() {
    let sick = Settings { optimizer: Some(Optimizer::Adam), stop_loss: Some(2e-5), ..sgd(&[8], 0.3, 300) };
    assert_cured(&formula("sin(3*x)", "x=0..2", 200), Cause::RateTooHigh, sick, |sick| Settings {
        schedule: Some(leastnet::Schedule::Linear),
        lr: Some(0.03),
        ..sick
    });
}

#[test]
fn vanishing_gradients() {
    let sick = Settings { activation: Activation::Sigmoid, plain: true, ..sgd(&[3; 7], 0.05, 100) };
    assert_cured(&formula("sin(3*x)", "x=-1..1", 100), Cause::VanishingGradients, sick, |sick| Settings {
        activation: Activation::Tanh,
        ..sick
    });
}

#[test]
fn saturated_nodes() {
    let sick = Settings { plain: true, ..sgd(&[4], 0.01, 200) };
    assert_cured(&formula("sin(x/300)", "x=1000..2000", 100), Cause::SaturatedNodes, sick, |sick| Settings {
        plain: false,
        ..sick
    });
}

#[test]
fn dead_nodes() {
    let sick =
        Settings { activation: Activation::Relu, optimizer: Some(Optimizer::Adam), ..sgd(&[6, 6], 2.0, 200) };
    let rows = formula("x*x", "x=-1..1", 100);
    assert_cured(
        &rows,
        Cause::DeadNodes,
        Settings { schedule: Some(leastnet::Schedule::Linear), ..sick },
        |sick| Settings { lr: Some(0.02), ..sick },
    );
}

#[test]
fn a_local_minimum() {
    let sick = Settings { seed: Some(5), ..Classic::Xor.settings() };
    assert_cured(&Classic::Xor.samples(), Cause::LocalMinimum, sick, |sick| Settings {
        restarts: Some(20),
        ..sick
    });
}

#[test]
fn overfitting() {
    let sick = Settings {
        hidden: Some(vec![10, 10]),
        decay: Some(0.0),
        stop_loss: Some(1e-3),
        patience: Some(1000),
        holdout: Some(0.3),
        ..Settings::default()
    };
    assert_cured(&noisy(40), Cause::Overfitting, sick, |sick| Settings {
        decay: Some(1e-3),
        stop_loss: None,
        ..sick
    });
}

#[test]
fn noise_above_the_goal() {
    let sick = Settings { hidden: Some(vec![4]), stop_loss: Some(1e-3), ..Settings::default() };
    assert_cured(&noisy(600), Cause::Noise, sick, |sick| Settings { stop_loss: Some(0.04), ..sick });
}

#[test]
fn too_few_epochs() {
    let sick = Settings { stop_loss: Some(2e-3), ..sgd(&[6], 0.02, 20) };
    assert_cured(&formula("sin(3*x)", "x=0..2", 200), Cause::TooFewEpochs, sick, |sick| Settings {
        epochs: Some(5000),
        ..sick
    });
}

#[test]
fn too_small_a_net() {
    let sick = Settings { hidden: Some(vec![1]), stop_loss: Some(1e-4), ..Settings::default() };
    assert_cured(&formula("sin(5*x)", "x=0..2", 200), Cause::TooSmall, sick, |sick| Settings {
        hidden: Some(vec![6]),
        ..sick
    });
}

#[test]
fn a_sweep_explains_only_the_settings_that_mostly_fail() {
    let grid = [0.05, 50.0].map(|lr| Settings { seed: Some(1), ..sgd(&[4], lr, 50) });
    let sweep = Engine::default().sweep(&formula("sin(3*x)", "x=0..2", 50), &grid, 40).unwrap();
    let causes: Vec<_> =
        sweep.groups.iter().map(|group| group.diagnosis.as_ref().map(|(_, found)| found.cause)).collect();
    assert_eq!(causes, [None, Some(Cause::RateTooHigh)]);
}
