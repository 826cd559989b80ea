//! Runs compilers and simulators in a scratch folder. A missing tool fails the test.

#![allow(dead_code, reason = "each test that shares this file uses a part of it")]

use std::path::PathBuf;
use std::process::Command;

const STRICT: &str = "-Wall -Wextra -Wconversion -Wdouble-promotion -Wshadow -Werror -Os -c -o strict.o";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Returns what the shell command prints.
    pub fn run(&self, command: &str) -> String {
        let done = Command::new("sh").args(["-c", command]).current_dir(self.0.path()).output().unwrap();
        let complaint = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.success(), "`{command}` failed; scripts/test installs the tools\n{complaint}");
        String::from_utf8(done.stdout).unwrap()
    }

    /// Builds `stem.c` for a chip and runs it on rows in JSON. Returns its flash, cycles, ram and outputs.
    pub fn measure(
        &self,
        chip: impl std::fmt::Display,
        stem: &str,
        suffix: &str,
        outputs: usize,
        rows: &str,
    ) -> serde_json::Value {
        let runner =
            concat!("PYTHONPATH='", env!("CARGO_MANIFEST_DIR"), "/../../benchmarks' python3 -B -m chips");
        serde_json::from_str(
            &self.run(&format!("{runner} {chip} {stem}.c {stem}{suffix} {outputs} '{rows}'")),
        )
        .unwrap()
    }

    pub fn compile_everywhere(&self, source: &str) {
        for compiler in [
            "gcc -std=c99 -pedantic",
            "g++ -x c++",
            "avr-gcc -std=gnu99 -mmcu=atmega328p",
            "arm-none-eabi-gcc -std=c99 -mcpu=cortex-m0 -mthumb",
        ] {
            self.run(&format!("{compiler} {STRICT} ./{source}"));
        }
    }
}
