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

#[test]
fn classifiers_with_categories_agree_in_every_export() {
    let all = ["a \"b\" \\ ??/", "*/ \u{202e}é\n", "=1+1"];
    for labels in [&all[..2], &all[..]] {
        let row = |i: usize| {
            [(i % 3) as f64, 1e5 + i as f64, (i % 2) as f64, ((i / 20 + i % 3) % labels.len()) as f64]
        };
        let samples = Samples::new(&["site", "p", "side"], &["y"], (0..60).flat_map(row).collect()).unwrap();
        let samples = [(0, &all[..]), (2, &all[..2]), (3, labels)]
            .into_iter()
            .fold(samples, |samples, (column, labels)| samples.with_labels(column, labels).unwrap());
        let settings =
            Settings { hidden: Some(vec![3, 2]), ensemble: Some(2), seed: Some(1), ..Settings::default() };
        let (folder, model) = (Folder::new(), Engine::default().train(&samples, &settings).unwrap().model);
        let inputs: Vec<f64> = samples.rows().flat_map(|row| &row[..3]).copied().collect();
        let expected = model.probabilities(&inputs).unwrap();
        let expected: Vec<f64> = expected.chunks(labels.len()).map(|row| row[labels.len() - 1]).collect();
        let classes: String =
            model.predict(&inputs).unwrap().iter().map(|&class| labels[class as usize]).collect();
        for name in ["k.c", "k.rs", "k.onnx"] {
            model.export(folder.path(name)).unwrap();
        }
        folder.compile_everywhere("k.c");
        let listed = format!("{inputs:?}").replace(['[', ']'], "");
        folder.write("main.c", &format!(
            "#include <stdio.h>\n#include \"k.h\"\nconst float x[] = {{{listed}}}; const char *labels[K_CLASSES] = K_LABELS;\n\
             int main(void) {{ float p[K_OUTPUTS]; for (int i = 0; i < 180; i += 3) {{ k(x + i, p); printf(\"%.9g \", p[K_OUTPUTS - 1]); }}\n\
             printf(\"|\"); for (int i = 0; i < 180; i += 3) fputs(labels[k_class(x + i)], stdout); }}"
        ));
        folder.write(
            "main.rs",
            &format!(
                "mod k; fn main() {{ let x: [f32; 180] = [{listed}]; let x = x.as_chunks().0;\n\
             for x in x {{ print!(\"{{}} \", k::k(x).last().unwrap()); }} print!(\"|\");\n\
             for x in x {{ print!(\"{{}}\", k::K_LABELS[k::k_class(x)]); }} }}"
            ),
        );
        folder.write(
            "run.py",
            &format!(
                "import numpy, onnxruntime\nx = numpy.array([{listed}], 'f4').reshape(-1, 3)\n\
             print(*onnxruntime.InferenceSession('k.onnx').run(None, {{'input': x}})[0][:, -1])"
            ),
        );
        for command in [
            "gcc main.c k.c -o c && ./c",
            "rustc --edition 2021 -D warnings main.rs && ./main",
            "python3 run.py",
        ] {
            let printed = folder.run(command);
            let (chances, found) = printed.split_once('|').unwrap_or((&printed, &classes));
            let chances: Vec<f64> =
                chances.split_whitespace().map(|number| number.parse().unwrap()).collect();
            assert_eq!((found, chances.len()), (&classes[..], 60));
            assert!(chances.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 2e-5), "{command}");
        }
    }
}

#[test]
fn stored_models_keep_opening_with_their_answers() {
    for (name, inputs, answer) in [("net", [2000.0, 12.0], 15.006_757), ("code", [0.5, 1.5], 0.723_448_5)] {
        let model = Model::load(format!("{}/tests/stored/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!((model.predict(&inputs).unwrap()[0] / answer - 1.0).abs() < 1e-7);
    }
}
