//! `fit` and `verify`.

use serde_json::{Value, json};

use crate::shell::Shell;

const SINE: &str = "leastnet fit --formula 'sin(x)' --range x=0..pi/2 --seed 1";

#[test]
fn a_formula_becomes_verified_code_that_passes_its_own_test() {
    let shell = Shell::new();
    let fit = shell.json(&format!("{SINE} --max-error 0.1% --chip avr --testbench -o s.c -o s.rs -o s.json"));
    assert_eq!([&fit["met"], &fit["evidence"]], [&json!(true), &json!("proved")]);
    assert_eq!(
        fit["candidates"].as_array().unwrap().iter().filter(|candidate| candidate["chosen"] == true).count(),
        1
    );
    let (port, bound) = (&fit["fixed"]["inputs"][0], fit["max_error"].as_f64().unwrap());
    assert!(
        (port["offset"].as_f64().unwrap() + 32_767.5 * port["step"].as_f64().unwrap()
            - std::f64::consts::FRAC_PI_2)
            .abs()
            < 1e-6
    );
    assert!(
        bound <= 0.001
            && (shell.numbers("echo 1 | leastnet predict s.json -")[0] - 1_f64.sin()).abs() <= bound
    );
    assert!(shell.json("leastnet eval s.json --formula 'sin(x)'")["max_error"].as_f64().unwrap() <= bound);
    assert_eq!(shell.ok("gcc s.c s_test.c && ./a.out"), "PASS\n");
    assert!(
        shell.run("sed -i 's/out.0. = /&1 + /' s.c && gcc s.c s_test.c && ./a.out").out.starts_with("FAIL")
    );
    assert!(
        shell.read("s.h").contains("leastnet fit --formula 'sin(x)'") && shell.read("s.h").contains("Proved")
    );
    assert_eq!(shell.json("leastnet verify s.json --effort thorough")["evidence"], "proved");
    assert_eq!(
        shell.run("sed 's/\"sin(x)\"/\"1.01*sin(x)\"/' s.json > t.json; leastnet verify t.json").status,
        3
    );
    shell.ok("mkdir again && leastnet export s.json -o again/s.rs && cmp s.rs again/s.rs");
}

#[test]
fn the_integer_function_links_no_floating_point() {
    let shell = Shell::new();
    shell.ok(&format!("{SINE} --max-error 0.001 --chip avr -o s.c"));
    shell.write("main.c", "#include \"s.h\"\nint16_t a[1];\nint main(void) { s_fixed(a, a); }\n");
    let symbols = shell.ok(
        "avr-gcc -mmcu=atmega328p -Os -flto -ffunction-sections -Wl,--gc-sections main.c s.c && avr-nm a.out",
    );
    assert!(!symbols.contains("sf3") && !symbols.contains("do_copy_data"), "{symbols}");
}

#[test]
fn the_equations_that_inspect_prints_are_the_function() {
    let shell = Shell::new();
    shell.ok("leastnet fit t.csv --max-error 0.01 --methods polynomial --seed 1 -o m.json");
    let printed = shell.ok("leastnet inspect m.json");
    let lines: Vec<String> =
        printed.lines().filter(|line| line.starts_with("  ")).map(|line| line.replace('\'', "_")).collect();
    shell.write("formula", &lines.join("\n"));
    assert!(
        shell.json("leastnet eval m.json --formula \"$(cat formula)\"")["max_error"].as_f64().unwrap() < 0.02,
        "{printed}"
    );
}

#[test]
fn a_budget_that_cannot_be_met_exits_3_and_writes_nothing() {
    let shell = Shell::new();
    shell.write("s.c", "old");
    let done = shell.run(&format!("{SINE} --max-error 1e-12 -o s.c -o s.json --json"));
    let fit: Value = serde_json::from_str(&done.out).unwrap();
    assert_eq!(
        (done.status, &fit["met"], &fit["shortfall"]["obstacle"]),
        (3, &json!(false), &json!("resolution"))
    );
    assert!(fit["max_error"].as_f64().unwrap() < 1e-4);
    assert_eq!(shell.ok("cat s.c; ls"), "olds.c\nt.csv\n");
}

#[test]
fn misuse_and_damage_are_named() {
    let shell = Shell::new();
    shell.ok(&format!(
        "{SINE} --max-error 0.001 --methods table -o s.json && leastnet train t.csv --hidden 2 -o net.json"
    ));
    let cases = [
        (format!("{SINE} --max-error -1"), 2, "positive"),
        (format!("{SINE} --max-error z=1"), 2, "no output `z`"),
        (format!("{SINE} --max-error 1 --rmse 1"), 2, "cannot be used with"),
        (format!("{SINE} --max-error 1 --testbench"), 2, "-o NAME.c"),
        (format!("{SINE} --max-error 1 -o s.onnx"), 2, "trained nets"),
        ("leastnet fit --formula '1/(x - 0.3)' --range x=0..1 --max-error 1".into(), 1, "x = 0.3"),
        ("leastnet fit t.csv --integer q --max-error 1".into(), 2, "no input `q`"),
        ("leastnet train t.csv --integer a".into(), 2, "`fit`"),
        ("leastnet verify net.json".into(), 1, "no error bound"),
        ("sed 's/\"cells\": /&1/' s.json > bad.json; leastnet inspect bad.json".into(), 1, "malformed"),
        ("sed 's/\"gain\": /&9/' s.json > bad.json; leastnet export bad.json -o x.c".into(), 1, "overflow"),
    ];
    for (line, status, hint) in cases {
        let done = shell.run(&line);
        assert!(done.status == status && done.err.contains(hint), "{line}: {} {}", done.status, done.err);
    }
}
