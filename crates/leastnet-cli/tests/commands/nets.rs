//! Training, and the commands that use a net.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::shell::Shell;

#[test]
fn a_trained_model_is_scored_applied_inspected_and_exported() {
    let shell = Shell::new();
    let trained = shell.json("leastnet train t.csv --hidden 6 --seed 5 -o m.json -o m.c");
    assert_eq!(
        [&trained["rows"], &trained["inputs"], &trained["parameters"]],
        [&json!(100), &json!(["a", "b"]), &json!(25)]
    );
    let rmse = |score: &Value| score["rmse"].as_f64().unwrap();
    assert!((rmse(&shell.json("leastnet eval m.json t.csv")) / rmse(&trained["train"]) - 1.0).abs() < 1e-9);
    assert!(rmse(&shell.json("leastnet eval m.json --formula 'a*b' --range b=1..8 --range a=1..3")) < 0.05);
    assert_eq!(shell.json("leastnet inspect m.json")["training"]["seed"], 5);
    assert_eq!(shell.json("leastnet inspect t.csv")["columns"][2]["range"], json!([0.0, 81.0]));
    shell.ok("mkdir again && leastnet export m.json -o again/m.c -o again/m.json && cmp m.c again/m.c && cmp m.json again/m.json");

    for table in [r"B;note;A\n3;x;2\n;y;1\n5,5;z;2\n", r"2 3\nNA 1\n2 5.5\n"] {
        let found = shell.numbers(&format!("printf '{table}' | leastnet predict m.json -"));
        assert!(
            (found[0] - 6.0).abs() < 0.05 && found[1].is_nan() && (found[2] - 11.0).abs() < 0.05,
            "{found:?}"
        );
    }
    assert!(
        shell.run("echo 20,1 | leastnet predict m.json -").err.contains("`a` is outside the model's range")
    );
    assert!(shell.run("yes 1,2 | leastnet predict m.json - | head -n 2").err.is_empty());
}

#[test]
fn a_file_without_names_is_matched_by_its_positions() {
    let shell = Shell::new();
    shell.ok("tail -n +2 t.csv | awk -F, '{print $3, $1, $2}' > first.txt; leastnet train first.txt --target 1 --hidden 6 -o m.json");
    assert!((shell.numbers("leastnet predict m.json first.txt")[99] - 81.0).abs() < 0.5);
    assert!((shell.numbers("echo 3,4 | leastnet predict m.json -")[0] - 12.0).abs() < 0.5);
}

#[test]
fn a_program_supplies_the_targets() {
    let shell = Shell::new();
    shell.ok(r#"leastnet train --command 'awk -F, "{print \$1 - 2*\$2}"' --range u=0..1 --range n=0..9 --integer n --hidden 0 -o m.json"#);
    assert!((shell.numbers("echo 0.5,4 | leastnet predict m.json -")[0] + 7.5).abs() < 1e-3);
}

#[test]
fn bad_input_is_located_and_leaves_the_output_alone() {
    let shell = Shell::new();
    shell.ok("leastnet train t.csv --hidden 2 -o good.json; head -c 300 good.json > cut.json; : > empty.csv");
    shell.write("later.json", &shell.read("good.json").replace("\"version\": 1", "\"version\": 99"));
    shell.write("ragged.csv", "a,y\n1,2\n3\n4,5\n");
    shell.write("out.c", "precious");
    let cases = [
        ("train empty.csv", 1, "empty.csv: it is empty"),
        ("train ragged.csv", 1, "ragged.csv, line 3"),
        ("train absent.csv", 1, "cannot read absent.csv"),
        ("train t.csv --target yy", 1, "did you mean `y`?"),
        ("train t.csv --optimizer sgd --lr 1e6 --hidden 4", 1, "diverged"),
        ("train t.csv -o no/such/folder.json", 1, "cannot write no/such/folder.json"),
        ("train t.csv -o model.txt", 1, "must end in"),
        ("train --formula 'ln(x)' --range x=-1..1", 1, "at x = 0; narrow the range"),
        ("train --command 'exit 7' --range x=0..1", 1, "exit status: 7"),
        ("train --command 'head -n 3' --range x=0..1", 1, "wrote 3 rows for 1024"),
        ("export cut.json", 1, "at line"),
        ("export later.json", 1, "upgrade leastnet"),
        ("train t.csv --lr 0,5", 2, "takes one value"),
        ("train t.csv --lr -1", 2, "must be a positive number"),
        ("train t.csv --hidden 999,999", 2, "more than 100000 parameters"),
        ("train t.csv --simd sse1", 2, "this processor has"),
        ("train --formula x --range x=1..0", 2, "the lower one first"),
        ("sweep t.csv --seeds 999999999999", 2, "a sweep takes"),
    ];
    for (line, status, expected) in cases {
        shell.fails(&format!("leastnet {line} -o out.c"), status, expected);
        assert_eq!(shell.read("out.c"), "precious");
    }
    assert!(shell.run("leastnet sweep t.csv --runs ./t.csv").err.contains("is the source"));
}

#[test]
fn names_stay_text_and_the_locale_changes_nothing() {
    let shell = Shell::new();
    shell.write("odd.csv", &shell.read("t.csv").replacen("a,b,y", "\u{1b}[2Ja,b,=cmd()", 1));
    let done = shell.run("leastnet train odd.csv --hidden 2 --seed 1 -o m.json && leastnet inspect m.json");
    assert!(done.status == 0 && !(done.out + &done.err).contains('\u{1b}'));
    assert!(shell.ok("leastnet predict m.json odd.csv").starts_with("'=cmd()\n"));
    shell
        .ok("LC_ALL=de_DE.UTF-8 leastnet train odd.csv --hidden 2 --seed 1 -o de.json && cmp m.json de.json");
}

#[test]
fn ctrl_c_saves_the_best_so_far() {
    let shell = Shell::new();
    let mut command = shell.command("exec leastnet train t.csv --hidden 8 --optimizer adam --lr 0.003 --holdout 0 --epochs 1e12 -o m.json");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(messages.any(|line| line.unwrap().starts_with("Columns")));
    shell.ok(&format!("sleep 2; kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(shell.json("leastnet eval m.json t.csv")["rmse"].as_f64().unwrap() < 5.0);
}

#[test]
fn each_demo_prints_commands_that_repeat_it() {
    let shell = Shell::new();
    for (demo, results) in [("xor", vec![""]), ("sine", vec!["/backpropagation", "/lm"])] {
        let (text, json) = (
            shell.ok(&format!("leastnet demo {demo} --seed 1")),
            shell.json(&format!("leastnet demo {demo} --seed 1")),
        );
        let commands: Vec<&str> = text
            .split("The same run:\n")
            .skip(1)
            .map(|rest| rest.split("\n\n").next().unwrap().trim_end())
            .collect();
        assert_eq!(commands.len(), results.len());
        for (command, result) in commands.iter().zip(results) {
            let [again, first] = [&shell.json(command), json.pointer(result).unwrap()]
                .map(|run| run["train"]["rmse"].as_f64().unwrap());
            assert!((again / first - 1.0).abs() < 0.01, "{command}: {again}, not {first}");
        }
    }
    assert!(
        (0..30)
            .any(|seed| shell.ok(&format!("leastnet demo xor --seed {seed}")).contains("did not converge"))
    );
}

#[test]
fn noise_is_repeatable_takes_samples_and_ends_quietly_with_its_pipe() {
    let shell = Shell::new();
    let stream = |options: &str| shell.ok(&format!("leastnet noise --bytes 70001 {options} | cksum"));
    assert!(stream("--seed 1").ends_with(" 70001\n"));
    assert_eq!(stream("--seed 1"), stream("--seed 1 --simd scalar"));
    for other in ["--seed 2", "--seed 1 --length 3", "--seed 1 --mix t.csv"] {
        assert_ne!(stream("--seed 1"), stream(other));
    }
    assert!(shell.run("leastnet noise --seed 1 | head -c 9 | cksum").err.is_empty());
    assert!(shell.run("leastnet noise --mix /dev/zero").err.contains("1 byte to 16 MB"));
    shell.ok("leastnet noise -o dice.c && gcc -c dice.c");
}

#[test]
fn a_gpu_is_used_or_its_absence_is_an_error() {
    let (shell, sweep) =
        (Shell::new(), "leastnet sweep t.csv --optimizer adam --epochs 5 --seeds 9 --device gpu");
    let devices = shell.json("leastnet devices");
    if cfg!(feature = "gpu") {
        let used = &shell.json(sweep)["gpu"];
        assert_eq!([&used["adapter"], &used["runs"]], [&devices["gpus"][0], &json!(9)]);
        assert!(shell.run(&format!("WGPU_ADAPTER_NAME=absent {sweep}")).err.contains("no GPU adapter"));
    } else {
        assert!(devices["gpus"].is_null() && shell.run(sweep).err.contains("--features gpu"));
    }
}

#[test]
fn bash_completes_commands_options_and_their_values() {
    let shell = Shell::new();
    shell.ok("leastnet completions bash > leastnet.bash");
    for (words, expected) in [("summ", "summarize"), ("sweep --resu", "--resume"), ("fit --chip av", "avr")] {
        let complete = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _leastnet leastnet "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        let line = format!(
            "bash -c '. ./leastnet.bash; COMP_WORDS=(leastnet {words}); {complete}; echo ${{COMPREPLY[@]}}'"
        );
        assert_eq!(shell.ok(&line).trim(), expected);
    }
}
