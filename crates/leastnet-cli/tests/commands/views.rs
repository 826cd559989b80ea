//! Reports in a real browser, and `--watch` in a real pseudo-terminal.

use crate::shell::Shell;

const DRIVERS: &str = concat!("python3 '", env!("CARGO_MANIFEST_DIR"), "/tests/drivers'");
const ENDLESS: &str = "--optimizer adam --hidden 4,3 --holdout 0 --epochs 1000000000";

/// The folder also holds odd.csv, with hostile names, a tiny range, a category and classes.
fn shell() -> Shell {
    let row = |i: u32| {
        format!(
            "{},{},{},{}\n",
            101_325.0 + f64::from(i) / 100.0,
            ["<b>", "&amp;", "c"][i as usize % 3],
            1e-7 * f64::from(i % 7),
            ["no", "<i>yes"][usize::from(i > 40)]
        )
    };
    let shell = Shell::new();
    let header = "<script>alert(1)</script>,a very long name that goes on and on (with units),\u{1b}]0;owned\u{7}\u{1b}[2J,\"</svg><img src=x onerror=alert(1)>\"";
    shell.write("odd.csv", &format!("{header}\n{}", (0..90).map(row).collect::<String>()));
    shell
}

#[test]
fn reports_are_clean_offline_pages_in_which_names_stay_text() {
    let shell = shell();
    for command in [
        "train t.csv -o surface.html -o m.json",
        "train odd.csv -o classes.html",
        "train odd.csv --inputs 1 -o chances.html",
        "train odd.csv --target 1,3 --hidden 20,3 --nodes dense,product --wiring cascade --optimizer adam --epochs 400 -o wide.html",
        "train t.csv --inputs a --hidden 2 --ensemble 3 -o curve.html",
        "export m.json -o saved.html",
        "sweep t.csv --optimizer sgd,adam --hidden 2 --hidden 3,3 --lr 0.01..5:0.4 --epochs 50 --stop-loss 20 --seeds 8 -o grid.html",
        "sweep odd.csv --seeds 1 --epochs 3 -o lone.html",
        "fit --formula 'sin(x)' --range x=0..1 --max-error 1e-3 -o sine.html -o sine_fit.c",
        "fit odd.csv --target 3 --inputs 1,2 --rmse 3e-7 --effort quick -o table.html",
        "fit --formula x --range x=0..1 --max-error 1e-9 -o unmet.html; test $? = 3",
    ] {
        shell.ok(&format!("leastnet --seed 1 {command}"));
    }
    let text = shell.ok(&format!("{DRIVERS}/browser.py *.html"));
    for expected in [
        "</svg><img src=x onerror=alert(1)> from <script>alert(1)</script>",
        "The decision boundary",
        "The fitted surface",
        "Share converged by lr and",
        "Error map",
        "void sine_fit_fixed(",
        "The budget was not met",
    ] {
        assert!(text.contains(expected), "{expected}");
    }
    assert!(!text.contains('\u{1b}') && !shell.read("grid.html").contains("NaN"));
}

#[test]
fn the_view_shows_the_work_and_gives_the_terminal_back() {
    let shell = shell();
    for (text, stop, command, expected) in [
        (
            "hidden 2",
            "^C",
            format!("train odd.csv {ENDLESS} -o m.json"),
            ["Loss, log scale", "Saturated", "Wrote     m.json"],
        ),
        (
            " running",
            "SIGTERM",
            format!("sweep t.csv {ENDLESS} --seeds 1000"),
            ["1,000 runs", "median", "interrupted"],
        ),
        (
            "graphs",
            "q",
            "fit odd.csv --target 3 --inputs 1,2 --rmse 3e-7 --methods graph,table --effort thorough".into(),
            ["Fitting", "bytes of flash", "]0;owned"],
        ),
    ] {
        let shown = shell.ok(&format!("{DRIVERS}/terminal.py '{text}' '{stop}' leastnet {command} --watch"));
        assert!(expected.iter().chain(&["status 130"]).all(|text| shown.contains(text)), "{shown}");
    }
}

#[test]
fn watching_and_recording_change_no_result() {
    let shell = shell();
    for job in [
        "train t.csv",
        "train t.csv --optimizer adam --epochs 3000 --restarts 9",
        "sweep t.csv --optimizer sgd --batch 1 --epochs 500 --stop-loss 1",
    ] {
        shell.ok(&format!("leastnet {job} --seed 1 -o plain.json"));
        let watched =
            shell.run(&format!("leastnet {job} --seed 1 -o seen.json -o seen.html --watch --log log.csv"));
        assert_eq!(shell.read("plain.json"), shell.read("seen.json"));
        assert!(
            watched.err.contains("100% after")
                && watched.err.contains("gradients")
                && !watched.err.contains("\u{1b}["),
            "{}",
            watched.err
        );
    }
    let log = shell.read("log.csv");
    let last: Vec<(&str, &str)> =
        log.lines().next().unwrap().split(',').zip(log.lines().last().unwrap().split(',')).collect();
    let cell = |name: &str| last.iter().find(|cell| cell.0 == name).unwrap().1.parse::<f64>().unwrap();
    assert!(
        cell("converged") + cell("stuck") + cell("diverged") == 100.0 && cell("layer2_gradient") > 0.0,
        "{log}"
    );
}
