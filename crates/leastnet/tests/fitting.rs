//! `fit` against plain f64 functions, real compilers and simulated chips.

mod tools;

use leastnet::{
    Chip, Effort, Engine, Evidence, Fit, FitOptions, Formula, Input, Method, Minimize, Model, Obstacle,
    Samples, Settings, Shortfall, Source,
};
use proptest::prelude::*;
use tools::Folder;

fn quick(budget: f64, chip: Chip) -> FitOptions {
    FitOptions { chip, effort: Effort::Quick, seed: Some(1), ..FitOptions::max_error(budget) }
}

fn formula(text: &str, ranges: &[&str]) -> Formula {
    Formula::parse(text, ranges.iter().map(|range| range.parse().unwrap()).collect(), &[]).unwrap()
}

fn fit(source: Source, options: &FitOptions) -> Fit {
    Engine::default().fit(source, options).unwrap()
}

fn code_for(text: &str, ranges: &[&str], options: &FitOptions) -> Model {
    fit(Source::Formula(&formula(text, ranges)), options).model.unwrap()
}

fn shortfall_of(text: &str, ranges: &[&str], options: &FitOptions) -> Shortfall {
    fit(Source::Formula(&formula(text, ranges)), options).model.unwrap_err()
}

/// Uniform in 0..1, by a generator of its own.
fn shares(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// On fresh points, a sixth of whose values lie on an end of their range.
fn errors(model: &Model, output: usize, right: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let mut share = shares(7);
    let draw = |input: &leastnet::Column| {
        let value =
            input.range[0] + (1.2 * share() - 0.1).clamp(0.0, 1.0) * (input.range[1] - input.range[0]);
        if input.integer { value.round() } else { value }
    };
    let points: Vec<f64> = model.inputs().iter().cycle().take(120_000).map(draw).collect();
    let results = model.predict(&points).unwrap();
    points
        .chunks(model.inputs().len())
        .zip(results.chunks(model.outputs().len()))
        .map(|(point, results)| (results[output] - right(point)).abs())
        .collect()
}

fn assert_keeps_its_claim(model: &Model, output: usize, right: impl Fn(&[f64]) -> f64) {
    let (claim, worst) = (
        &model.code().unwrap().claims()[output],
        errors(model, output, right).into_iter().fold(0.0, f64::max),
    );
    let leeway = if claim.evidence == Evidence::Proved { 1.0 } else { 1.03 };
    assert!(
        worst <= leeway * claim.max_error && claim.max_error <= claim.budget.amount(),
        "{worst} against {claim:?}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 14, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_sampled_error_exceeds_a_proved_bound(a in -2.0..2.0_f64, b in 0.2..2.0_f64, budget in 0.004..0.05, chip in 0..3_usize, method in 0..3_usize) {
        let methods = vec![[Method::Polynomial, Method::Table, Method::Graph][method]];
        let options = FitOptions { methods, ..quick(budget, [Chip::Avr, Chip::CortexM0, Chip::CortexM4f][chip]) };
        let model = code_for(&format!("sin({a}*x + y) + x*exp(-{b}*y)"), &["x=-1..1", "y=0..1.5"], &options);
        prop_assert_eq!(model.code().unwrap().claims()[0].evidence, Evidence::Proved);
        assert_keeps_its_claim(&model, 0, |p| (a * p[0] + p[1]).sin() + p[0] * (-b * p[1]).exp());
    }
}

#[test]
fn every_family_runs_on_every_chip_at_about_its_predicted_cost() {
    let methods = [Method::Polynomial, Method::Table, Method::Graph, Method::Mlp];
    let integer = [Chip::Avr, Chip::CortexM0, Chip::CortexM4f]
        .into_iter()
        .flat_map(|chip| methods.map(|method| (chip, method, 0.02)));
    for (chip, method, budget) in integer.chain([(Chip::CortexM4f, Method::Polynomial, 2e-5)]) {
        let options = FitOptions { methods: vec![method], ..quick(budget, chip) };
        let (folder, model) = (
            Folder::new(),
            code_for("sqrt(1 + a*b) + tanh(a - c)", &["a=0..1", "b=0..2", "c=0..0.5"], &options),
        );
        assert_keeps_its_claim(&model, 0, |p| (1.0 + p[0] * p[1]).sqrt() + (p[0] - p[2]).tanh());
        let (code, mut batch) = (model.code().unwrap(), leastnet::FileBatch::default());
        assert_eq!(code.is_integer(), budget > 1e-3);
        model
            .stage(&folder.path("f.c"), &mut batch)
            .and_then(|()| model.stage_testbench(&folder.path("f.c"), &mut batch))
            .unwrap();
        batch.commit().unwrap();
        folder.compile_everywhere("f.c");
        assert_eq!(folder.run("gcc -Wall -Werror -fsanitize=undefined f.c f_test.c && ./a.out"), "PASS\n");
        let rows = "[[0, 0, 0], [-32768, 32767, -32768], [32767, -32768, 32767], [9000, -200, 31000]]";
        let (real, cost) =
            (folder.measure(chip, "f", if code.is_integer() { "_fixed" } else { "" }, 1, rows), code.cost());
        for (key, predicted) in [("flash", cost.flash), ("cycles", cost.cycles), ("ram", cost.ram)] {
            let real = real[key].as_f64().unwrap();
            assert!(
                (f64::from(predicted) - real).abs() <= (0.15 * real).max(16.0),
                "{method} on {chip}: {key} is {real}, not {predicted}"
            );
        }
    }
}

#[test]
fn raw_readings_pass_as_they_are_and_are_clamped() {
    let inputs = vec![Input::new("adc", 40.0, 980.0).and_then(Input::integer).unwrap()];
    let thermistor =
        Formula::parse("1/(1/298.15 + ln(adc/(1024 - adc))/3950) - 273.15", inputs, &[]).unwrap();
    for (chip, method) in [Chip::Avr, Chip::CortexM0]
        .into_iter()
        .flat_map(|chip| [(chip, Method::Table), (chip, Method::Graph)])
    {
        let model =
            fit(Source::Formula(&thermistor), &FitOptions { methods: vec![method], ..quick(0.1, chip) })
                .model
                .unwrap();
        assert_eq!((model.inputs()[0].offset, model.inputs()[0].scale), (0.0, 1.0));
        assert_keeps_its_claim(&model, 0, |p| {
            1.0 / (1.0 / 298.15 + (p[0] / (1024.0 - p[0])).ln() / 3950.0) - 273.15
        });
        assert_eq!(model.predict(&[-32_768.0, 1023.0]).unwrap(), model.predict(&[40.0, 980.0]).unwrap());
    }
}

#[test]
fn each_output_has_its_own_budget_and_the_file_verifies() {
    let both = Formula::parse(
        "s = sin(x); c = 100*cos(x)",
        vec!["x=0..2".parse().unwrap()],
        &["s".into(), "c".into()],
    )
    .unwrap();
    let options =
        FitOptions { allowances: vec!["c=1%".parse().unwrap(), 0.001.into()], ..quick(1.0, Chip::Avr) };
    let (folder, model) = (Folder::new(), fit(Source::Formula(&both), &options).model.unwrap());
    assert!((model.code().unwrap().claims()[1].budget.amount() - (1.0 - 2_f64.cos())).abs() < 1e-9);
    assert_keeps_its_claim(&model, 0, |p| p[0].sin());
    assert_keeps_its_claim(&model, 1, |p| 100.0 * p[0].cos());
    model.export(folder.path("m.json")).unwrap();
    assert_eq!(Model::load(folder.path("m.json")).unwrap(), model);
    let verdicts = |model: &Model| {
        Engine::default()
            .verify(model, Effort::Quick, 5)
            .unwrap()
            .iter()
            .map(|finding| finding.met)
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&model), [true, true]);
    folder.run("sed 's/100.cos/103*cos/' m.json > other.json");
    assert_eq!(verdicts(&Model::load(folder.path("other.json")).unwrap()), [true, false]);
}

#[test]
fn an_rms_budget_is_met_with_cheaper_code() {
    let by_largest = quick(0.002, Chip::CortexM0);
    let [strict, loose] = [by_largest.clone(), FitOptions { rms: true, ..by_largest }]
        .map(|options| code_for("sqrt(x)", &["x=0.001..1"], &options));
    let points: Vec<f64> = (0..10_000).map(|step| 0.001 + 0.999 * (f64::from(step) + 0.5) / 1e4).collect();
    let square =
        points.iter().zip(loose.predict(&points).unwrap()).map(|(x, y)| (x.sqrt() - y).powi(2)).sum::<f64>()
            / 1e4;
    assert!(
        square.sqrt() <= 0.002 && loose.code().unwrap().cost().flash < strict.code().unwrap().cost().flash
    );
}

#[test]
fn the_objective_and_the_limits_decide() {
    let base =
        FitOptions { methods: vec![Method::Polynomial, Method::Table], ..quick(0.001, Chip::CortexM0) };
    let cost = |options: FitOptions| code_for("sin(x)", &["x=0..6"], &options).code().unwrap().cost();
    let [small, fast] =
        [Minimize::Flash, Minimize::Cycles].map(|minimize| cost(FitOptions { minimize, ..base.clone() }));
    assert!(small.flash < fast.flash && fast.cycles < small.cycles);
    assert_eq!(
        cost(FitOptions { minimize: Minimize::Cycles, max_flash: Some(small.flash), ..base.clone() }).flash,
        small.flash
    );
    let shortfall = shortfall_of("sin(x)", &["x=0..6"], &FitOptions { max_flash: Some(40), ..base });
    assert!(shortfall.obstacle == Obstacle::Limit && shortfall.best_error.unwrap() > 0.001, "{shortfall:?}");
}

#[test]
fn what_cannot_be_met_is_explained_and_located() {
    let options = quick(0.01, Chip::CortexM0);
    let tiny = shortfall_of("sin(x)", &["x=0..1"], &quick(1e-12, Chip::Avr));
    assert!(
        tiny.obstacle == Obstacle::Resolution && (6e-6..2e-4).contains(&tiny.best_error.unwrap()),
        "{tiny:?}"
    );
    let jump = shortfall_of("x + 0.1*floor(y + 0.7)", &["x=0..1", "y=0..1"], &options);
    assert!(jump.obstacle == Obstacle::Jump && jump.reason.contains("y = 0.3"), "{jump:?}");
    let spike = shortfall_of(
        "a*b + c + 0.05*exp(-((c - 0.61803)/1e-6)^2)",
        &["a=0..1", "b=0..1", "c=0..1"],
        &options,
    );
    assert!(spike.obstacle == Obstacle::Resolution && spike.reason.contains("c = 0.6180"), "{spike:?}");
}

#[test]
fn a_bump_that_sampling_would_miss_is_never_passed_over() {
    let options = FitOptions { methods: vec![Method::Polynomial], ..quick(0.01, Chip::CortexM0) };
    let text = "a*b + c + 0.05*exp(-((a - 0.3)^2 + (b - 0.7)^2 + (c - 0.2)^2)/1e-6)";
    let shortfall = shortfall_of(text, &["a=0..1", "b=0..1", "c=0..1"], &options);
    assert!(shortfall.best_error.unwrap() > 0.024 && shortfall.reason.contains("a = 0.3"), "{shortfall:?}");
}

#[test]
fn a_lookup_table_holds_on_every_row_and_does_not_swing_between_them() {
    let values = [0.0, 0.1, 0.15, 0.2, 3.0, 3.1, 3.1, 3.0, 1.0];
    let samples =
        Samples::new(&["x"], &["y"], values.iter().enumerate().flat_map(|(x, &y)| [x as f64, y]).collect())
            .unwrap();
    let result = fit(Source::Samples(&samples), &quick(0.02, Chip::CortexM0));
    let model = result.model.unwrap();
    assert_eq!(
        (result.measured_rows, model.code().unwrap().claims()[0].evidence),
        (Some(9), Evidence::Measured)
    );
    assert!(model.score(&samples, Default::default()).unwrap().max_error <= 0.02);
    let straight = |p: &[f64]| {
        Some((p[0] as usize).min(7))
            .map_or(0.0, |x| values[x] + (p[0] - x as f64) * (values[x + 1] - values[x]))
    };
    assert!(errors(&model, 0, straight).iter().all(|&error| error < 0.75));
}

#[test]
fn noisy_rows_are_judged_by_those_held_out() {
    let (mut share, smooth) = (shares(3), |p: &[f64]| (2.0 * p[0]).sin() + p[0] * p[1]);
    // The rows cover only a triangle, and their noise has an RMS of 0.029.
    let row = |_| {
        Some([share(), share()])
            .map_or([0.0; 3], |[a, b]| [a, a * b, smooth(&[a, a * b]) + 0.1 * (share() - 0.5)])
    };
    let samples = Samples::new(&["a", "b"], &["y"], (0..600).flat_map(row).collect()).unwrap();
    let with_budget =
        |budget| fit(Source::Samples(&samples), &FitOptions { rms: true, ..quick(budget, Chip::CortexM0) });
    let met = with_budget(0.04);
    assert!((0.025..0.034).contains(&met.noise.unwrap().rmse) && met.measured_rows == Some(120));
    assert!((0.3..0.6).contains(&met.coverage.unwrap().uncovered));
    assert!((met.model.unwrap().predict(&[0.6, 0.3]).unwrap()[0] - smooth(&[0.6, 0.3])).abs() < 0.05);
    assert_eq!(with_budget(0.02).model.unwrap_err().obstacle, Obstacle::Noise);
}

#[test]
fn a_trained_net_is_shrunk() {
    let samples = formula("x*y + sin(x)", &["x=0..2", "y=1..3"]).samples(Some(300)).unwrap();
    let settings = Settings {
        hidden: Some(vec![6]),
        activation: leastnet::Activation::Sigmoid,
        seed: Some(1),
        ..Settings::default()
    };
    let net = Engine::default().train(&samples, &settings).unwrap().model;
    for methods in [vec![Method::Mlp], vec![Method::Polynomial]] {
        let model =
            fit(Source::Model(&net), &FitOptions { methods, ..quick(0.01, Chip::CortexM0) }).model.unwrap();
        assert_eq!(model.code().unwrap().claims()[0].evidence, Evidence::Searched);
        assert_keeps_its_claim(&model, 0, |point| net.predict(point).unwrap()[0]);
    }
}

#[test]
fn a_graph_finds_structure_from_values_alone_and_one_seed_gives_one_result() {
    let inputs = ["a=0..1", "b=0..1", "c=1..2"].map(|range| range.parse().unwrap());
    let source = Source::Command {
        program: "awk -F, '{ printf \"%.12g\\n\", $3 * sin(5*$1 + 3*$2) }'",
        inputs: &inputs,
    };
    let options =
        FitOptions { methods: vec![Method::Polynomial, Method::Graph], ..quick(0.01, Chip::CortexM0) };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| fit(source, &options))
    };
    let (result, again) = (on(1), on(3));
    let [polynomial, graph] =
        [0, 1].map(|at| result.candidates[at].cost.map(|cost| cost.flash * cost.cycles).unwrap());
    assert!(4 * graph < polynomial, "{:?}", result.candidates);
    assert_eq!(result.model, again.model);
    assert_keeps_its_claim(&result.model.unwrap(), 0, |p| p[2] * (5.0 * p[0] + 3.0 * p[1]).sin());
}

#[test]
fn constants_and_idle_inputs_cost_next_to_nothing() {
    for chip in [Chip::Avr, Chip::CortexM0, Chip::Host] {
        for (text, right) in
            [("7 + 0*x*y", (|_| 7.0) as fn(&[f64]) -> f64), ("3 - 2*y + 0*x", |p| 3.0 - 2.0 * p[1])]
        {
            let (folder, model) = (Folder::new(), code_for(text, &["x=0..1", "y=-5..1"], &quick(0.01, chip)));
            assert_keeps_its_claim(&model, 0, right);
            assert!(model.code().unwrap().cost().flash < 30);
            model.export(folder.path("f.c")).unwrap();
            folder.compile_everywhere("f.c");
        }
    }
}
