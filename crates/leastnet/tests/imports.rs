//! Files that other tools wrote, against those tools' own answers.

mod tools;

use leastnet::{Engine, FitOptions, Model, Selection, Source, Table, TableOptions};
use tools::Folder;

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers");

/// `answers` has the peer's outputs, or labels, for the inputs that its programs describe.
fn assert_answers(model: &Model, answers: &str, tolerance: f64, case: usize) {
    let inputs: Vec<f64> =
        (0..20).map(f64::from).flat_map(|i| [(i - 10.0) / 4.0, i / 8.0, 100.0 + i]).collect();
    let ours = model.predict(&inputs).unwrap();
    assert_eq!(ours.len(), answers.split_whitespace().count(), "case {case}");
    for (ours, theirs) in ours.into_iter().zip(answers.split_whitespace()) {
        match model.classes() {
            [] => assert!(
                (ours - theirs.parse::<f64>().unwrap()).abs() < tolerance,
                "case {case}: {ours}, not {theirs}"
            ),
            labels => assert_eq!(labels[ours as usize], theirs, "case {case}"),
        }
    }
}

#[test]
fn fann_nets_keep_their_answers() {
    let folder = Folder::new();
    let answers = folder.run(&format!("gcc '{PEERS}/fann.c' -lfloatfann -lm -o save && ./save"));
    assert_eq!(answers.lines().count(), 27);
    for (case, answers) in answers.lines().enumerate() {
        match Model::import(folder.path(&format!("{case}.net"))) {
            // The outputs span 35.
            Ok(model) => assert_answers(&model, answers, 2e-3, case),
            Err(error) => {
                assert!(case >= 24 && error.to_string().contains("Gaussian"), "case {case}: {error}")
            }
        }
    }
    let text = std::fs::read_to_string(folder.path("0.net")).unwrap();
    let (version, rest) = text.split_once('\n').unwrap();
    folder.write("german.net", &format!("{version}\r\n{}", rest.replace('.', ",").replace('\n', "\r\n")));
    assert_eq!(
        Model::import(folder.path("german.net")).unwrap(),
        Model::import(folder.path("0.net")).unwrap()
    );
    for length in (0..text.len() - 40).step_by(97) {
        folder.write("cut.net", &text[..length]);
        assert!(Model::import(folder.path("cut.net")).is_err());
    }
}

#[test]
fn onnx_nets_keep_their_answers_and_can_be_fitted() {
    let folder = Folder::new();
    let answers = folder.run(&format!("python3 '{PEERS}/onnx_nets.py'"));
    let import = |case: usize| Model::import(folder.path(&format!("{case}.onnx")));
    for (case, answers) in answers.lines().enumerate().take(6) {
        let model = import(case).unwrap_or_else(|error| panic!("{error}"));
        model.export(folder.path("saved.json")).unwrap();
        assert_answers(&Model::load(folder.path("saved.json")).unwrap(), answers, 5e-5, case);
    }
    assert!(import(6).unwrap_err().to_string().contains("the operator `Elu` is not supported"));

    let options =
        FitOptions { effort: leastnet::Effort::Quick, seed: Some(1), ..FitOptions::max_error(0.02) };
    let fit = |model: &Model| Engine::default().fit(Source::Model(model), &options);
    assert!(fit(&import(2).unwrap()).unwrap_err().to_string().contains("--range"));
    let ranges = ["a=0..0.5", "b=1..1.2", "c=110..111"].map(|range| range.parse().unwrap());
    let net = import(2).unwrap().with_ranges(&ranges).unwrap();
    let (code, point) = (fit(&net).unwrap().model.unwrap(), [0.2, 1.1, 110.3]);
    assert!((code.predict(&point).unwrap()[0] - net.probabilities(&point).unwrap()[1]).abs() <= 0.02);

    let bytes = std::fs::read(folder.path("2.onnx")).unwrap();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        std::fs::write(folder.path("damaged.onnx"), damaged).unwrap();
        if let Ok(model) = Model::import(folder.path("damaged.onnx")) {
            assert_eq!(model.predict(&vec![0.0; model.inputs().len()]).unwrap().len(), model.outputs().len());
        }
    }
}

#[test]
fn a_workbook_reads_like_its_table() {
    let folder = Folder::new();
    folder.run(&format!("python3 '{PEERS}/workbook.py'"));
    let read = |sheet: Option<&str>, inputs: &[&str]| {
        let options = TableOptions { sheet: sheet.map(Into::into), ..TableOptions::default() };
        let selection =
            Selection { inputs: inputs.iter().map(ToString::to_string).collect(), ..Selection::default() };
        Table::open(&folder.path("book.xlsx"), &options)?.samples(&selection)
    };
    let samples = read(None, &[]).unwrap();
    assert_eq!((samples.input_names().join("|"), samples.skipped()), ("Flow, \"raw\" (l/s)|valve".into(), 2));
    assert_eq!(samples.rows().collect::<Vec<_>>(), [[1.5, 0.0, 2.0], [2.5, 1.0, 1e-7]]);
    assert_eq!(read(Some("data"), &["when"]).unwrap().rows().next().unwrap(), [86_460.0, 2.0]);
    assert!(read(Some("3"), &[]).unwrap_err().to_string().contains("sheet `Typo`, line 3: `4o`"));
    assert!(read(Some("Dta"), &[]).unwrap_err().to_string().contains("did you mean `Data`?"));
}
