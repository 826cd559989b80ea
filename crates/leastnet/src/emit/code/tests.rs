//! The simulator against gcc, rustc and a simulated AVR, on random programs.

#[path = "../../../tests/tools/mod.rs"]
mod tools;

use tools::Folder;

use crate::fixed::random::{INPUTS, program};
use crate::fixed::{Simulator, Word};
use crate::model::{Body, Reference};
use crate::random::{Purpose, Random};
use crate::{Budget, Chip, Claim, Code, Column, Evidence, Input, Method, Model, Simd};

const PROGRAMS: u64 = 12;
const ROWS: usize = 400;

fn model(word: Word, seed: u64) -> Model {
    let column = |name: &str| Column::for_input(&Input::new(name, -2.0, 1.5).unwrap(), word);
    let (method, budget, evidence) = (Method::Graph, Budget::MaxError(1.0), Evidence::Measured);
    let claim = Claim {
        method,
        form: "*/".into(),
        equations: Vec::new(),
        parameters: 0,
        budget,
        max_error: 0.0,
        evidence,
        rmse: 0.0,
    };
    let (chip, command) =
        ([Chip::Avr, Chip::CortexM0, Chip::Host][word as usize], Some("*/ x ??/\n#error \\".into()));
    let code = Code {
        chip,
        layout: None,
        seed,
        command,
        claims: vec![claim; 2],
        program: program(word, seed),
        reference: Reference::Formula(String::new()),
    };
    Model {
        inputs: ["*/ a", "b\n#error", "c\\"].map(column).into(),
        outputs: ["y", "z"].map(column).into(),
        origin: None,
        body: Body::Code(code),
    }
}

/// Many of them are extreme.
fn codes() -> Vec<i32> {
    let mut random = Random::shared(Purpose::Search);
    (0..ROWS * INPUTS)
        .map(|_| {
            [-32_768, 32_767, -32_767, 0, -1]
                .get(random.below(12))
                .copied()
                .unwrap_or(random.below(65_536) as i32 - 32_768)
        })
        .collect()
}

fn list<T: std::fmt::Debug>(values: &[T]) -> String {
    values.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(", ")
}

/// What the C and the Rust print for each model on these rows, as numbers.
fn run_both(
    folder: &Folder,
    models: &[Model],
    suffix: &str,
    [c_type, rust_type]: [&str; 2],
    cells: &str,
) -> [Vec<f64>; 2] {
    let (mut c, mut calls, mut rust, mut rust_calls) =
        ("#include <math.h>\n#include <stdio.h>\n".to_owned(), String::new(), String::new(), String::new());
    for (at, model) in models.iter().enumerate() {
        ["c", "rs"].iter().for_each(|kind| model.export(folder.path(&format!("p{at}.{kind}"))).unwrap());
        c += &format!("#include \"p{at}.c\"\n");
        calls += &format!(
            "for (int i = 0; i < {ROWS}; i++) {{ p{at}{suffix}(x + {INPUTS} * i, y); printf(\"%.9g %.9g\\n\", (double)y[0], (double)y[1]); }}\n"
        );
        rust += &format!("pub mod p{at};\n");
        rust_calls += &format!(
            "for x in X.as_chunks().0 {{ let y = code::p{at}::p{at}{suffix}(x); println!(\"{{:e}} {{:e}}\", y[0], y[1]); }}\n"
        );
    }
    folder.write("all.c", &format!("{c}#define NaN NAN\nconst {c_type} x[] = {{{cells}}};\nint main(void) {{ {c_type} y[2];\n{calls}}}\n"));
    folder.write("code.rs", &format!("#![no_std]\n{rust}"));
    folder.write(
        "all.rs",
        &format!(
            "const X: &[{rust_type}] = &[{}];\nfn main() {{\n{rust_calls}}}\n",
            cells.replace("NaN", "f32::NAN")
        ),
    );
    let c = folder.run("gcc -O1 -fsanitize=address,undefined -fno-sanitize-recover=all all.c -o c && ./c");
    let rust = folder.run("rustc --edition 2021 -D warnings --crate-type lib code.rs && rustc --edition 2021 --extern code=libcode.rlib all.rs && ./all");
    [c, rust].map(|text| text.split_whitespace().map(|word| word.parse::<f32>().unwrap().into()).collect())
}

#[test]
fn integer_code_has_the_simulators_bits() {
    let (folder, codes) = (Folder::new(), codes());
    let models: Vec<Model> = [Word::I16, Word::I32]
        .into_iter()
        .flat_map(|word| (0..PROGRAMS).map(move |seed| model(word, seed)))
        .collect();
    let simulate =
        |model: &Model, simd| Simulator::new(&model.code().unwrap().program, simd).run_codes(&codes, INPUTS);
    let printed = run_both(&folder, &models, "_fixed", ["int16_t", "i16"], &list(&codes));
    for simd in Simd::available() {
        let simulated: Vec<f64> =
            models.iter().flat_map(|model| simulate(model, simd)).map(f64::from).collect();
        assert!(printed[0] == simulated && printed[1] == simulated, "{simd}");
    }
    for (at, model) in models.iter().enumerate() {
        folder.compile_everywhere(&format!("p{at}.c"));
        // The AVR has its own helpers in assembly, and an `int` of 16 bits.
        let rows: Vec<&[i32]> = codes.chunks(INPUTS).take(100).collect();
        let outputs =
            &folder.measure(Chip::Avr, &format!("p{at}"), "_fixed", 2, &format!("{rows:?}"))["outputs"];
        assert_eq!(
            *outputs,
            serde_json::json!(simulate(model, Simd::default()).chunks(2).take(100).collect::<Vec<_>>()),
            "program {at}"
        );
    }
}

#[test]
fn float_code_and_the_wrappers_agree_with_predict_far_outside_the_ranges() {
    let folder = Folder::new();
    let models: Vec<Model> = [Word::F32, Word::I16, Word::I32]
        .into_iter()
        .flat_map(|word| (0..4).map(move |seed| model(word, seed)))
        .collect();
    let mut points: Vec<f32> = codes().iter().map(|&code| code as f32 / 15_000.0).collect();
    points[..4].copy_from_slice(&[f32::NAN, 3e38, -3e38, 1e-40]);
    let wide: Vec<f64> = points.iter().map(|&x| x.into()).collect();
    let predicted: Vec<f64> = models.iter().flat_map(|model| model.predict(&wide).unwrap()).collect();
    for printed in run_both(&folder, &models, "", ["float", "f32"], &list(&points)) {
        assert_eq!(printed.len(), predicted.len());
        printed.iter().zip(&predicted).for_each(|(found, right)| {
            assert!((found - right).abs() <= 2e-7 * (1.0 + right.abs()), "{found}, not {right}")
        });
    }
    (0..4).for_each(|at| folder.compile_everywhere(&format!("p{at}.c")));
}

#[test]
fn verilog_gives_the_simulators_bits_in_both_layouts_and_passes_the_lint() {
    let folder = Folder::new();
    for (word, seed) in
        [Word::I16, Word::I32].into_iter().flat_map(|word| (0..3 * PROGRAMS).map(move |seed| (word, seed)))
    {
        for layout in [crate::Layout::Serial, crate::Layout::Pipeline] {
            let mut batch = crate::FileBatch::default();
            model(word, seed).stage_verilog(&folder.path("p.v"), layout, true, &mut batch).unwrap();
            batch.commit().unwrap();
            let printed =
                folder.run("verilator --lint-only -Wall p.v && iverilog -g2005 p_tb.v p.v && vvp -n a.out");
            assert_eq!(printed, "PASS\n", "{word:?} {seed} {layout}");
        }
    }
}
