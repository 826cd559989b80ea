#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"FANN_") {
        leastnet_fuzz::import(bytes);
    }
});
