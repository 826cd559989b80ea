//! Verilog under iverilog, verilator, yosys and nextpnr.

mod tools;

use leastnet::{
    Activation, Chip, Classic, Cost, Effort, Engine, FileBatch, FitOptions, Formula, Layout, Method, Model,
    Samples, Settings, Source, Trainer, WordLengths,
};
use tools::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const BENCH: &str = "verilator --lint-only -Wall core.v && iverilog -g2005 core_tb.v core.v && vvp -n a.out";

/// Builds core.v for the UP5K, and checks the predicted cost and the clock rate.
fn assert_builds(folder: &Folder, cost: Cost, route: bool) {
    let options = if route { "--route" } else { "" };
    let built: serde_json::Value = serde_json::from_str(
        &folder.run(&format!("python3 -B '{ROOT}/../../benchmarks/chips/ice40.py' core {options}")),
    )
    .unwrap();
    let fabric = cost.fabric.unwrap();
    for (name, predicted) in
        [("cells", cost.flash), ("luts", fabric.luts), ("dsps", fabric.dsps), ("rams", fabric.rams)]
    {
        let real = built[name].as_f64().unwrap();
        assert!((f64::from(predicted) - real).abs() <= 0.25 * real, "{cost:?}, but {built}");
    }
    assert!(!route || built["megahertz"].as_f64().unwrap() >= 30.0, "{built}");
}

fn assert_family_builds(method: Method) {
    let ranges = ["t=-10..40", "v=5..60"].map(|range| range.parse().unwrap());
    let formula = Formula::parse("13.12 + 0.6215*t + (0.3965*t - 11.37)*v^0.16", ranges.into(), &[]).unwrap();
    assert_formula_builds(&formula, method, 0.15);
}

fn assert_formula_builds(formula: &Formula, method: Method, budget: f64) {
    let options = FitOptions {
        chip: Chip::Ice40,
        methods: vec![method],
        effort: Effort::Quick,
        seed: Some(1),
        ..FitOptions::max_error(budget)
    };
    let (folder, model) =
        (Folder::new(), Engine::default().fit(Source::Formula(formula), &options).unwrap().model.unwrap());
    for layout in [Layout::Serial, Layout::Pipeline] {
        let mut batch = FileBatch::default();
        model.stage_verilog(&folder.path("core.v"), layout, true, &mut batch).unwrap();
        batch.commit().unwrap();
        assert_eq!(folder.run(BENCH), "PASS\n");
        assert_builds(&folder, model.code().unwrap().cost_as(layout), method == Method::Graph);
        // The netlist that yosys makes must give the same bits as the source.
        let gates = "iverilog -DNO_ICE40_DEFAULT_ASSIGNMENTS core_tb.v core_gates.v /usr/share/yosys/ice40/cells_sim.v && vvp -n a.out";
        assert_eq!(folder.run(&format!("sed -i \"s/'bx;/'b0;/; s/ROWS = 256/ROWS = 24/; /cases.[0-9][0-9][0-9]/d\" core_tb.v && {gates}")), "PASS\n");
    }
}

#[test]
fn a_graph_builds_as_predicted_and_reaches_30_mhz() {
    assert_family_builds(Method::Graph);
}

#[test]
fn a_product_of_products_survives_synthesis() {
    let ranges = ["a=1..2", "b=-1..3", "c=-2..1", "d=2..5"].map(|range| range.parse().unwrap());
    assert_formula_builds(&Formula::parse("a*b*c*d", ranges.into(), &[]).unwrap(), Method::Graph, 0.05);
}

#[test]
fn the_other_families_build_as_predicted() {
    [Method::Table, Method::Polynomial, Method::Mlp].into_iter().for_each(assert_family_builds);
}

#[test]
fn a_float_model_is_refused_with_the_command_that_converts_it() {
    let message =
        started(&Classic::Xor.samples(), Classic::Xor.settings()).export("core.v").unwrap_err().to_string();
    assert!(message.contains("leastnet fit MODEL.json") && message.contains("--chip ice40"), "{message}");
}

fn started(samples: &Samples, settings: Settings) -> Model {
    Engine::default().train(samples, &Settings { epochs: Some(1), seed: Some(1), ..settings }).unwrap().model
}

fn write_core(trainer: &Trainer) -> Folder {
    let (folder, mut batch) = (Folder::new(), FileBatch::default());
    trainer.stage(&folder.path("core.v"), true, &mut batch).unwrap();
    batch.commit().unwrap();
    folder
}

#[test]
fn cores_of_any_shape_pass_their_benches_and_step_as_float_sgd_does() {
    let row = |i: u32| [f64::from(i % 5), f64::from(i % 3), f64::from(i % 2), f64::from(i % 7)];
    for (inputs, hidden, activation, [values, weights]) in [
        (2, vec![3, 2], Activation::Tanh, [16, 24]),
        (2, vec![3], Activation::Relu, [16, 30]),
        (3, vec![], Activation::Linear, [12, 18]),
        (3, vec![2], Activation::Softsign, [16, 24]),
    ] {
        let names = ["a", "b\nendmodule", "synthesis translate_off", "y"];
        let mut cells: Vec<f64> = (0..12).flat_map(row).collect();
        // The last net is a classifier.
        cells
            .iter_mut()
            .skip(3)
            .step_by(4)
            .filter(|_| activation == Activation::Softsign)
            .for_each(|target| *target %= 2.0);
        let samples =
            Samples::new(&names[..inputs], &names[inputs..], cells.iter().map(|cell| cell / 4.0).collect())
                .unwrap();
        let classify = Some(activation == Activation::Softsign);
        let settings = Settings {
            hidden: Some(hidden),
            activation,
            lr: Some(0.05),
            plain: true,
            classify,
            ..Settings::default()
        };
        let model = started(&samples, settings);
        let trainer = Trainer::new(&model, WordLengths { values, weights }).unwrap();
        assert_eq!(write_core(&trainer).run(BENCH), "PASS\n");
        let mut codes = trainer.weights(Some(1));
        for row in samples.rows() {
            let class = [f64::from(row[3] > 0.0)];
            let row = if model.classes().is_empty() { row.to_vec() } else { [&row[..3], &class].concat() };
            trainer.update(&mut codes, &trainer.sample(&row), trainer.rate()).unwrap();
        }
        for (code, float) in codes.into_iter().zip(model.net().unwrap().parameters()) {
            assert!(
                (f64::from(code) * trainer.steps()[2] - f64::from(*float)).abs()
                    < 200.0 / f64::from(1 << values),
                "{activation}: {code}, not {float}"
            );
        }
    }
}

/// Trains every net of the core in iverilog, checks each update against the software model, and returns the last losses.
fn simulate(trainer: &Trainer, samples: &Samples, epochs: usize) -> Vec<f64> {
    let (folder, rows): (_, Vec<Vec<i32>>) =
        (write_core(trainer), samples.rows().map(|row| trainer.sample(row)).collect());
    let mut nets: Vec<Vec<i32>> =
        (0..trainer.nets() as u64).map(|seed| trainer.weights(Some(seed))).collect();
    let hex = |codes: &[i32], digits: usize| {
        codes
            .iter()
            .rev()
            .map(|code| format!("{:0digits$x}", code & ((1 << (4 * digits)) - 1)))
            .collect::<String>()
    };
    folder.write("weights.hex", &nets.concat().chunks(1).map(|code| hex(code, 6) + "\n").collect::<String>());
    folder.write("rows.hex", &rows.iter().map(|row| hex(row, 4) + "\n").collect::<String>());
    let sizes = format!(
        "-DNETS={} -DWEIGHTS={} -DVALUES={} -DROWS={} -DEPOCHS={epochs}",
        nets.len(),
        nets[0].len(),
        rows[0].len(),
        rows.len()
    );
    let printed =
        folder.run(&format!("iverilog {sizes} '{ROOT}/tests/peers/lessons.v' core.v && vvp -n a.out"));
    let mut lines = printed.lines();
    for row in rows.iter().cycle().take(epochs * rows.len()) {
        for net in &mut nets {
            trainer.update(net, row, trainer.rate()).unwrap();
            assert_eq!(lines.next().unwrap(), hex(net, 6));
        }
    }
    let square = |net: &mut Vec<i32>, row: &Vec<i32>| {
        (f64::from(trainer.update(net, row, 0).unwrap()[0]) * trainer.steps()[0]).powi(2)
    };
    nets.iter_mut()
        .map(|net| rows.iter().map(|row| square(net, row)).sum::<f64>() / rows.len() as f64)
        .collect()
}

#[test]
fn the_xor_core_converges_as_often_as_float_training() {
    let (samples, engine) = (Classic::Xor.samples(), Engine::default());
    let model = started(&samples, Settings { lr: Some(5.0), ..Classic::Xor.settings() });
    let trainer = Trainer::new(&model, WordLengths::default()).unwrap();
    let share =
        |losses: &[f64]| losses.iter().filter(|&&loss| loss <= 0.01).count() as f64 / losses.len() as f64;
    let same_seeds = trainer.rehearse(&engine, &samples, 0..trainer.nets() as u64, 400, None).unwrap();
    let simulated = simulate(&trainer, &samples, 400);
    assert!(
        share(&simulated) == share(&same_seeds.fixed)
            && (share(&simulated) - share(&same_seeds.float)).abs() < 0.1
            && share(&simulated) > 0.5
    );
    let many = trainer.rehearse(&engine, &samples, 0..1000, 1000, Some(0.01)).unwrap();
    assert!((share(&many.fixed) - share(&many.float)).abs() < 0.02);
}

#[test]
fn the_sine_core_learns_and_reaches_22_million_updates_a_second() {
    let samples = Classic::Sine.samples();
    let model = started(&samples, Classic::Sine.settings());
    let trainer = Trainer::new(&model, WordLengths::default()).unwrap();
    let float =
        trainer.rehearse(&Engine::default(), &samples, 0..trainer.nets() as u64, 300, None).unwrap().float;
    for (loss, float) in simulate(&trainer, &samples, 300).into_iter().zip(float) {
        // The targets' variance is 0.057.
        assert!(loss < 0.005 && (loss / float - 1.0).abs() < 0.1, "{loss} and {float}");
    }
    assert_builds(&write_core(&trainer), trainer.cost(), true);
}
