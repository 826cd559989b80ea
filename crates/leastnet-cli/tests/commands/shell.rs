//! Runs the program through a shell, in a scratch folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

pub struct Shell(pub tempfile::TempDir);

pub struct Done {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Shell {
    /// The folder holds t.csv, in which y = a·b.
    pub fn new() -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        let rows: String =
            (0..100).map(|i| format!("{},{},{}\n", i / 10, i % 10, (i / 10) * (i % 10))).collect();
        shell.write("t.csv", &format!("a,b,y\n{rows}"));
        shell
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_leastnet")).parent().unwrap().display();
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("PATH", format!("{folder}:{}", env!("PATH")));
        command
    }

    pub fn run(&self, line: &str) -> Done {
        let done = self.command(line).output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Done { status: done.status.code().unwrap(), out, err }
    }

    pub fn ok(&self, line: &str) -> String {
        let done = self.run(line);
        assert_eq!(done.status, 0, "{line}\n{}", done.err);
        done.out
    }

    /// Expects this exit status, and a message that holds `cause`.
    pub fn fails(&self, line: &str, status: i32, cause: &str) {
        let done = self.run(line);
        assert!(
            done.status == status && done.err.contains(cause),
            "{line}: status {}, {}",
            done.status,
            done.err
        );
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    pub fn numbers(&self, line: &str) -> Vec<f64> {
        self.ok(line).lines().skip(1).map(|line| line.parse().unwrap()).collect()
    }
}
