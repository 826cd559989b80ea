#![no_main]

use leastnet::{Formula, Input};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let inputs = ["x=-1..2", "T=1..1000"].map(|range| range.parse().expect("a range"));
    let samples = Formula::parse(text, inputs.into(), &[]).and_then(|formula| formula.samples(Some(8)));
    drop(samples.map_err(|error| error.to_string()));
    drop(text.parse::<Input>().map_err(|error| error.to_string()));
});
