#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| leastnet_fuzz::import(bytes));
