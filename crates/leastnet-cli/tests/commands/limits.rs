//! Input past a limit is refused by name, within 4 GB of memory.

use crate::shell::Shell;

const BOMBS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/drivers/bombs.py");

#[test]
fn each_limit_is_enforced_and_stated() {
    let shell = Shell::new();
    shell.write("wide.csv", &format!("{}\n", vec!["1.5"; 100_000].join(",")).repeat(5));
    shell.write("long.txt", &vec!["x"; 60_000].join("+"));
    shell.write("deep.txt", &format!("{}x{}", "(".repeat(5000), ")".repeat(5000)));
    shell.write(
        "deep.json",
        &format!(r#"{{"format": "leastnet", "version": 1, "fit": {}"#, "[".repeat(1 << 20)),
    );
    shell.ok(&format!("truncate -s 5G huge.json huge.onnx && python3 '{BOMBS}'"));
    for (line, status, cause) in [
        ("train t.csv --hidden 99999999999", 2, "more than 100000 parameters"),
        ("train t.csv --hidden 2000 --optimizer lm", 2, "lm takes up to 5000"),
        ("train t.csv --restarts 10000001", 2, "the limit is 10000000"),
        ("sweep t.csv --seeds 20000001", 2, "1 to 20000000 runs"),
        ("sweep t.csv --lr 0.001..1:0.001 --decay 0.001..1:0.001", 2, "up to 100000 settings"),
        ("train wide.csv", 1, "the limit is 16384"),
        ("train --formula \"$(cat long.txt)\" --range x=0..1", 2, "the limit is 100000 bytes"),
        ("train --formula \"$(cat deep.txt)\" --range x=0..1", 1, "nests more than 200 deep"),
        ("train --formula x --range x=0..1 --samples 9999999999", 2, "from 2 to 25000000"),
        ("inspect huge.json", 1, "larger than 512 MB"),
        ("inspect deep.json", 1, "not a usable model"),
        ("import huge.onnx -o m.json", 1, "larger than 64 MB"),
        ("train sheet.xlsx", 1, "unpacks to more than 1 GB"),
        ("train strings.xlsx", 1, "128 MB apart from its sheets"),
        ("train liar.xlsx", 1, "not a readable .xlsx workbook"),
    ] {
        shell.fails(&format!("ulimit -v 4194304; leastnet {line} --threads 2"), status, cause);
    }
}

#[test]
fn a_table_that_outgrows_memory_is_an_error_and_no_crash() {
    let endless = "yes 1,2,3,4,5,6,7,8,9 | (ulimit -v 500000; leastnet train - --threads 1)";
    Shell::new().fails(endless, 1, "rows fit in memory; use --sample");
}
