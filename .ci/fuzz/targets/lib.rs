//! What the fuzzers share. Whatever a reader accepts must also be safe to use.

use leastnet::Model;

/// Applies a model, and checks that it reads back as it was written.
pub fn exercise(model: &Model) {
    for value in [0.0, -1e30, f64::NAN] {
        model.predict(&vec![value; model.inputs().len()]).expect("a row of the right width");
    }
    model.facts();
    model.summary();
    let text = serde_json::to_string(model).expect("a model can be written");
    assert_eq!(&serde_json::from_str::<Model>(&text).expect("a model that was written opens"), model);
}

pub fn import(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, bytes).expect("a scratch file");
    match Model::import(&file) {
        Ok(model) => exercise(&model),
        Err(error) => drop(error.to_string()),
    }
}
