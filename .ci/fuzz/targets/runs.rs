#![no_main]

use leastnet::{Runs, Sweep};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(sweep) = Runs::read("runs", bytes).and_then(|runs| Sweep::of_runs(vec![runs])) {
        sweep.facts();
        sweep.summary();
        sweep.report();
    }
});
