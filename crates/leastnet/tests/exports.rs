//! Exports, run by real compilers and by onnxruntime. `scripts/test` installs them.

mod tools;

use std::fs;

use leastnet::{Activation, Engine, Formula, Model, Samples, Settings, Wiring, function_name};
use tools::Folder;

/// Each activation in a plain net, and in one with every kind of node.
fn variants() -> impl Iterator<Item = Settings> {
    let activations =
        [Activation::Tanh, Activation::Sigmoid, Activation::Relu, Activation::Softsign, Activation::Linear];
    activations.into_iter().zip([Wiring::Cascade, Wiring::Layered].into_iter().cycle()).flat_map(
        |(activation, wiring)| {
            let plain = Settings {
                hidden: Some(vec![9, 4]),
                activation,
                epochs: Some(8),
                seed: Some(1),
                ..Settings::default()
            };
            let nodes = ["curve:5", "nested", "product", "dense"].map(|kind| kind.parse().unwrap()).into();
            [Settings { hidden: Some(vec![3, 2, 2, 1]), nodes, wiring, ..plain.clone() }, plain]
        },
    )
}

/// A model with badly scaled columns and hostile names, and f32 inputs that reach far past its ranges.
fn model(settings: Settings) -> (Model, Vec<f32>) {
    let ranges = ["a=1e-6..3e-6", "p=100825..101825"].map(|range| range.parse().unwrap());
    let formula = Formula::parse(
        "y = 3000 + 2500*sin(2e6*a); z = 1e-3*(p - 101000)",
        ranges.into(),
        &["y".into(), "z".into()],
    );
    let cells = formula.unwrap().samples(Some(200)).unwrap().rows().flatten().copied().collect();
    let samples = Samples::new(&["*/ x /* ??/", "<script>\n#error\\"], &["\u{202e}y", "```"], cells).unwrap();
    // Far outside, products of products lose digits.
    let reach = if settings.nodes.is_empty() { 1e-9 } else { 3e-11 };
    let inputs =
        (-40..40).flat_map(|i| [2e-6 + reach * (i * i * i) as f32, 101_325.0 + 7.0 * i as f32]).collect();
    (Engine::default().train(&samples, &settings).unwrap().model, inputs)
}

fn assert_agrees(model: &Model, inputs: &[f32], printed: &str) {
    let expected = model.predict(&inputs.iter().map(|&x| x.into()).collect::<Vec<_>>()).unwrap();
    let found: Vec<f64> = printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
    assert_eq!(found.len(), expected.len());
    for ((found, expected), column) in found.iter().zip(expected).zip(model.outputs().iter().cycle()) {
        assert!((found - expected).abs() < 2e-5 * (column.scale + expected.abs()), "{found}, not {expected}");
    }
}

#[test]
fn c_compiles_cleanly_everywhere_and_agrees() {
    for settings in variants() {
        let (folder, (model, inputs)) = (Folder::new(), model(settings));
        model.export(folder.path("3-phase.c")).unwrap();
        model.export(folder.path("main.c")).unwrap();
        folder.compile_everywhere("3-phase.c");
        let program = format!(
            "#include <stdio.h>\n#include \"3-phase.h\"\n#include \"main.h\"\n#include \"main.h\"\nconst float x[] = {{{}}};\n\
             int main(void) {{ float y[2], z[2]; for (int i = 0; i < {}; i += 2) {{ net_3_phase(x + i, y); main_net(x + i, z);\n\
             printf(\"%.9g %.9g\\n\", y[0], z[1]); }} }}",
            inputs.iter().map(|x| format!("{x:?}f")).collect::<Vec<_>>().join(","),
            inputs.len()
        );
        folder.write("both.c", &program);
        folder.run(
            "gcc -fsanitize=address,undefined -fno-sanitize-recover=all both.c 3-phase.c main.c -o both",
        );
        assert_agrees(&model, &inputs, &folder.run("./both"));
    }
}

#[test]
fn c_keeps_its_constants_out_of_avr_ram() {
    let folder = Folder::new();
    model(variants().next().unwrap()).0.export(folder.path("net.c")).unwrap();
    folder.run("avr-gcc -mmcu=atmega328p -Os -c net.c");
    let symbols = folder.run("avr-nm net.o");
    assert!(!symbols.contains("do_copy_data") && !symbols.contains("do_clear_bss"), "{symbols}");
}

#[test]
fn rust_needs_only_core_and_agrees() {
    for settings in variants() {
        let (folder, (model, inputs)) = (Folder::new(), model(settings));
        model.export(folder.path("Pump.rs")).unwrap();
        folder.write("lib.rs", "#![no_std]\n#[path = \"Pump.rs\"]\npub mod pump;");
        folder.run("rustc --edition 2021 -D warnings --crate-type rlib --crate-name net lib.rs");
        let each = "let y = net::pump::Pump(&[x[0], x[1]]); println!(\"{} {}\", y[0], y[1]);";
        folder.write("main.rs", &format!("fn main() {{ for x in {inputs:?}.chunks(2) {{ {each} }} }}"));
        folder.run("rustc --edition 2021 --extern net=libnet.rlib main.rs");
        assert_agrees(&model, &inputs, &folder.run("./main"));
    }
}

#[test]
fn onnx_is_valid_and_agrees() {
    for settings in variants() {
        let (folder, (model, inputs)) = (Folder::new(), model(settings));
        model.export(folder.path("net.onnx")).unwrap();
        let script = format!(
            "import numpy, onnx, onnxruntime\nonnx.checker.check_model('net.onnx', full_check=True)\n\
             x = numpy.array({inputs:?}, 'f4').reshape(-1, 2)\n\
             print(*onnxruntime.InferenceSession('net.onnx').run(None, {{'input': x}})[0].ravel())"
        );
        folder.write("run.py", &script);
        assert_agrees(&model, &inputs, &folder.run("python3 run.py"));
    }
}

#[test]
fn names_are_mended() {
    for (file, name) in [
        ("dew.c", "dew"),
        ("int.c", "int_net"),
        ("sinf.c", "sinf_net"),
        ("my model.v2.rs", "my_model_v2"),
        ("é.c", "net"),
    ] {
        assert_eq!(function_name(file.as_ref()), name);
    }
}

#[test]
fn a_column_that_f32_cannot_resolve_is_refused_and_the_old_file_stays() {
    let samples =
        Samples::new(&["time"], &["y"], (0..20).flat_map(|i| [1.8e9 + f64::from(i), f64::from(i)]).collect())
            .unwrap();
    let (folder, model) =
        (Folder::new(), Engine::default().train(&samples, &Settings::default()).unwrap().model);
    folder.write("net.c", "old");
    assert!(model.export(folder.path("net.c")).unwrap_err().to_string().contains("cannot resolve `time`"));
    assert_eq!(fs::read_to_string(folder.path("net.c")).unwrap(), "old");
}
