//! Categories, classes and gaps, from the file to the answers.

use crate::shell::Shell;

fn with_parts() -> Shell {
    let row = |i: usize| {
        let (metal, size) =
            (["brass", "steel", "tin"][i % 3], if i == 7 || i == 8 { -999.0 } else { i as f64 / 10.0 });
        let grade = ["=low", "mid", "top"][(usize::from(size > 4.5) + usize::from(metal == "steel")) % 3];
        format!("{i},2024-01-01 10:{:02},{metal},{size},{grade}\n", i % 60)
    };
    let shell = Shell::new();
    shell.write("parts.csv", &format!("id,when,metal,size,grade\n{}", (0..90).map(row).collect::<String>()));
    shell
}

#[test]
fn classes_go_through_train_predict_eval_and_sweep() {
    let shell = with_parts();
    let stopped = shell.run("leastnet train parts.csv");
    assert!(stopped.status == 1 && stopped.err.contains("--missing -999"), "{}", stopped.err);
    assert!(shell.ok("leastnet inspect parts.csv").contains("--keep -999"));
    let trained = shell.json("leastnet train parts.csv --missing -999 --seed 1 -o m.json");
    assert_eq!(trained["inputs"], serde_json::json!(["metal", "size"]));
    assert!(trained["rows"] == 88 && trained["rows_skipped"] == 2 && trained["train"]["accuracy"] == 1.0);

    shell.write(
        "new.csv",
        " SIZE ;Metal;grade\n8,5;Steel;top\n1;tin;mid\n-999;tin;mid\n1;gold;mid\n9;brass;new\n",
    );
    let predicted = shell.run("leastnet predict m.json new.csv");
    assert_eq!(predicted.out, "grade\ntop\n'=low\nNaN\nNaN\nmid\n");
    assert!(
        predicted.err.contains("`metal` is not one of brass, steel, tin")
            && predicted.err.contains("`size` is outside")
    );
    let chances = shell.ok("leastnet predict m.json new.csv --probabilities");
    assert!(chances.starts_with("grade,P(=low),P(mid),P(top)\ntop,"), "{chances}");
    let scored = shell.json("leastnet eval m.json new.csv");
    assert_eq!(scored["confusion"], serde_json::json!([[0, 0, 0], [1, 0, 0], [0, 0, 1], [0, 1, 0]]));
    assert!(scored["rows"] == 3 && scored["rows_skipped"] == 2);

    let options = "--missing -999 --optimizer adam --epochs 200 --holdout 0 --seeds 20 -o best.json";
    let swept = shell.json(&format!("leastnet sweep parts.csv {options}"));
    let least = swept["groups"][0]["spread"]["loss"]["least"].as_f64().unwrap();
    let real = shell.json("leastnet eval best.json parts.csv")["cross_entropy"].as_f64().unwrap();
    assert!((least / real - 1.0).abs() < 1e-3, "{least} and {real}");
    shell.ok("leastnet export m.json -o m.c --testbench && gcc m.c m_test.c -o t && ./t | grep PASS");
}

#[test]
fn fitted_code_takes_a_category_as_its_place() {
    let shell = Shell::new();
    let rows: String = (0..60)
        .map(|i| format!("{},{},{}\n", ["J", "K", "T"][i % 3], i / 3, (i / 3) * (i % 3 + 1)))
        .collect();
    shell.write("probes.csv", &format!("type,x,y\n{rows}"));
    shell.ok("leastnet fit probes.csv --max-error 0.1 --effort quick -o p.json -o p.c");
    assert!(shell.read("p.h").contains("type, 0 for J, 1 for K, 2 for T"));
    assert!((shell.numbers("printf 'x,type\\n10,T\\n' | leastnet predict p.json -")[0] - 30.0).abs() <= 0.1);
    assert!(
        with_parts()
            .run("leastnet fit parts.csv --missing -999 --max-error 1")
            .err
            .contains("`grade` holds text")
    );
}

#[test]
fn an_import_takes_names_and_ranges() {
    let shell = Shell::new();
    shell.ok("leastnet train t.csv --hidden 4 --seed 1 -o m.json -o m.onnx");
    shell.ok("leastnet import m.onnx -o bare.json && leastnet import m.onnx --range a=0..9 --range b=0..9 -o named.json");
    for model in ["bare", "named"] {
        let (ours, theirs) = (
            shell.numbers(&format!("leastnet predict {model}.json t.csv")),
            shell.numbers("leastnet predict m.json t.csv"),
        );
        assert!(ours.len() == 100 && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-2));
    }
    shell.ok("leastnet export bare.json -o m.c --testbench && gcc m.c m_test.c -o t && ./t | grep PASS");
    assert_eq!(shell.run("leastnet fit bare.json --max-error 1").status, 2);
    shell.ok("leastnet fit bare.json --range a=0..9 --range b=0..9 --max-error 1 --effort quick");
}

#[test]
fn a_datasheets_thermistor_table_becomes_a_function_of_the_adc_code() {
    let shell = Shell::new();
    let kelvin = |ohms: f64| (1.0 / 298.15 + (ohms / 1e4).ln() / 3380.0).recip();
    let ohms = |celsius: f64| 1e4 * (3380.0 * ((celsius + 273.15).recip() - 1.0 / 298.15)).exp();
    for step in [5, 1] {
        let rows = (-40..=125).step_by(step).map(|celsius| format!("{celsius},{}\n", ohms(celsius.into())));
        shell.write("ntc.csv", &format!("T,R (ohm)\n{}", rows.collect::<String>()));
        shell.ok("leastnet fit ntc.csv --derive 'adc = 1024*c2/(c2 + 10000)' --integer adc --target T --max-error 0.1 \
            --chip avr --effort quick --seed 0 -o ntc.json");
        for (code, found) in (57..).zip(shell.numbers("seq 57 982 | leastnet predict ntc.json -")) {
            let right = kelvin(1e4 * f64::from(code) / f64::from(1024 - code)) - 273.15;
            assert!((found - right).abs() < 0.12, "{code}: {found}, not {right}");
        }
    }
}

#[test]
fn a_derived_column_takes_the_place_of_its_sources_and_their_faults_are_found() {
    let shell = Shell::new();
    let trained = shell.json("leastnet train t.csv --derive 'p = a*b' --target y --hidden 0 -o m.json");
    assert!(
        trained["inputs"] == serde_json::json!(["p"]) && trained["train"]["rmse"].as_f64().unwrap() < 1e-3
    );
    let found = shell.numbers(r"printf 'b,a\n3,4\nNA,1\n' | leastnet predict m.json - --derive 'p = a*b'");
    assert!((found[0] - 12.0).abs() < 1e-3 && found[1].is_nan());
    shell.ok("sed '5,9s/^0/-999/' t.csv > marked.csv");
    for (line, cause) in [
        ("t.csv --derive 'l = ln(y)'", "t.csv, line 2"),
        ("t.csv --derive 'l = aa + B'", "`aa` is not a column"),
        ("t.csv --derive 'l = a' --categories a --inputs a", "part of --derive"),
        ("marked.csv --derive 'l = tanh(a)' --target y", "-999"),
    ] {
        shell.fails(&format!("leastnet train {line}"), 1, cause);
    }
}
