#![no_main]

use leastnet::Model;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = serde_json::from_slice::<Model>(bytes) {
        leastnet_fuzz::exercise(&model);
        let folder = tempfile::tempdir().expect("a scratch folder");
        for name in ["m.c", "m.rs", "m.v", "m.onnx"] {
            drop(model.export(folder.path().join(name)));
        }
    }
});
