//! Nets that other tools trained: FANN's .net files, ONNX graphs and lists of weights.

mod circuit;
mod fann;
mod layers;
mod onnx;
mod tensor;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use layers::{DenseLayer, DenseNet};

use crate::{Error, Model, Result};

const MOST_BYTES: u64 = 64 << 20;

impl Model {
    /// Reads a FANN `.net` file, or an ONNX graph of dense layers. The model gives the same answers.
    ///
    /// Neither format records the inputs' ranges, which [`Engine::fit`](crate::Engine::fit) needs.
    /// [`with_ranges`](Self::with_ranges) adds them.
    pub fn import(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(Error::io("read", path.display()))?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let model = match () {
            () if bytes.len() as u64 > MOST_BYTES => {
                Err("it is larger than 64 MB, so it is no tiny net".into())
            }
            () if text.starts_with(b"FANN_") => fann::read(&String::from_utf8_lossy(text)),
            () => onnx::read(&bytes, path.parent().unwrap_or(path)),
        };
        model.map_err(|problem| Error::Import { file: path.display().to_string(), problem })
    }
}
