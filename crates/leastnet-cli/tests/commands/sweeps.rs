//! Sweeps, and their runs files: resuming and merging.

use std::process::Stdio;
use std::time::Duration;

use crate::shell::Shell;

const XOR: &str = "leastnet sweep xor.csv --plain --activation sigmoid --output-activation sigmoid --optimizer sgd \
    --hidden 2 --hidden 2,2 --lr 0.01,10,1e30 --epochs 3000 --stop-loss 1e-3";

fn with_xor() -> Shell {
    let shell = Shell::new();
    shell.write("xor.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n");
    shell
}

#[test]
fn a_sweep_lists_its_groups_and_its_runs() {
    let shell = Shell::new();
    let sweep = shell.json("leastnet sweep t.csv --hidden 2 --hidden 3,2 --lr 0.01..0.03:0.01 --epochs 5 --seeds 4 --seed 9 --runs r.csv");
    let rates: Vec<f64> =
        sweep["groups"].as_array().unwrap().iter().map(|group| group["lr"].as_f64().unwrap()).collect();
    assert_eq!(rates, [0.01, 0.02, 0.03, 0.01, 0.02, 0.03]);
    let runs = shell.read("r.csv");
    assert!(runs.lines().count() == 25 && runs.lines().last().unwrap().starts_with("12,5,"), "{runs}");
}

#[test]
fn a_resumed_sweep_gives_the_same_result_whichever_runs_it_had() {
    let shell = with_xor();
    let whole = shell.json(&format!("{XOR} --seed 5 --seeds 40 --runs whole.csv -o whole.json"));
    for kept in ["1", "NR == 1", "NR <= 70", "NR <= 2 || NR % 3 == 0"] {
        shell.ok(&format!("awk '{kept}' whole.csv > part.csv"));
        let seed = if kept == "NR == 1" { "--seed 5" } else { "" };
        assert_eq!(
            shell.json(&format!("{XOR} {seed} --seeds 40 --runs part.csv --resume -o part.json")),
            whole
        );
        shell.ok("cmp whole.csv part.csv && cmp whole.json part.json");
    }
    // A run that is there is not trained again.
    shell.ok(&format!("sed -i '3s/^6,3000,/6,2999,/' part.csv; {XOR} --seeds 50 --runs part.csv --resume"));
    assert!(shell.read("part.csv").contains("\n6,2999,") && shell.read("part.csv").lines().count() == 301);
}

#[test]
fn resuming_another_sweep_is_refused_and_its_runs_stay() {
    let shell = with_xor();
    shell.ok(&format!(
        "{XOR} --seed 5 --seeds 4 --runs r.csv --resume; sed s/0,0,0/0,0,0.1/ xor.csv > other.csv"
    ));
    let runs = shell.read("r.csv");
    for (line, cause) in [
        (format!("{XOR} --seeds 3"), "outside the 3 seeds from 5"),
        (format!("{XOR} --seed 6"), "outside the 100 seeds from 6"),
        (XOR.replace("0.01,", ""), "runs with lr 0.01, which this sweep lacks"),
        (XOR.replace("xor.csv", "other.csv"), "trained on other data"),
    ] {
        shell.fails(&format!("{line} --runs r.csv --resume"), 1, cause);
        assert_eq!(shell.read("r.csv"), runs);
    }
}

#[test]
fn a_killed_sweep_has_saved_its_runs() {
    let (shell, sweep) = (with_xor(), "leastnet sweep xor.csv --optimizer sgd --epochs 100000 --seed 0");
    let mut command = shell.command(&format!("exec {sweep} --seeds 1000000 --threads 1 --runs r.csv"));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while !shell.0.path().join("r.csv").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    shell.ok(&format!(
        "{sweep} --seeds 1 --runs first.csv && head -n 2 r.csv | cmp - first.csv && leastnet summarize r.csv"
    ));
}

#[test]
fn runs_files_merge_into_the_statistics_of_one_sweep() {
    let shell = with_xor();
    let mut whole = shell.json(&format!("{XOR} --seed 0 --seeds 50"));
    for (first, count) in [(0, 20), (20, 1), (21, 29), (49, 2)] {
        shell.ok(&format!("{XOR} --seed {first} --seeds {count} --runs r{first}.csv"));
    }
    // As a spreadsheet or an editor might leave it.
    let rows: Vec<String> = shell.read("r21.csv").lines().map(|line| line.replace("true", "TRUE")).collect();
    let reversed: Vec<&str> = rows[1..].iter().rev().map(String::as_str).collect();
    shell.write("r21.csv", &format!("\u{feff}{}\r\n{}\r\n,,\r\n", rows[0], reversed.join("\r\n")));
    shell.ok(r#"python3 -c 'import csv; out = csv.writer(open("new", "w"), delimiter=";"); out.writerow(["Title"])
out.writerows([cell.replace(".", ",") for cell in row[::-1]] for row in csv.reader(open("r20.csv")))' && mv new r20.csv"#);
    whole["best_run_seed"].take();
    whole["groups"].as_array_mut().unwrap().iter_mut().for_each(|group| drop(group["diagnosis"].take()));
    assert_eq!(shell.json("leastnet summarize r0.csv r21.csv r20.csv -o r.html"), whole);
    assert!(shell.read("r.html").contains("<svg"));

    shell.ok("leastnet sweep t.csv --seeds 1 --runs other.csv; head -c -30 r0.csv > cut.csv; sed '4s/^2,/x,/' r0.csv > typo.csv");
    for (files, cause) in [
        ("r21.csv r49.csv", "r49.csv: its seeds overlap with those of r21.csv, from 49"),
        ("r0.csv r0.csv", "overlap"),
        ("r0.csv other.csv", "other data"),
        ("cut.csv", "cut.csv, line 121"),
        ("typo.csv", "typo.csv, line 4: `seed` cannot be `x`"),
        ("t.csv", "a runs file is UTF-8 text with the columns"),
    ] {
        shell.fails(&format!("leastnet summarize {files}"), 1, cause);
    }
}
