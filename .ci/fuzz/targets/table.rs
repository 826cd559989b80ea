#![no_main]

use leastnet::{Selection, Table, TableOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let open = || Table::from_reader("t", bytes, &TableOptions::default());
    drop(open().and_then(|mut table| table.summarize().map(|_| table.to_string())));
    if let Ok(samples) = open().and_then(|table| table.samples(&Selection::default())) {
        assert!(samples.len() > 0 && samples.rows().flatten().all(|value| value.is_finite()));
    }
});
