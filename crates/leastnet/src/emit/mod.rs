//! Writing models as files: JSON, C, Rust and ONNX.

mod c;
mod float;
mod names;
mod onnx;
mod rust;

use std::path::Path;

use float::FloatNet;
pub use names::{csv_text, function_name};

use crate::{Error, FileBatch, Model, Result};

/// What a model can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The model file, which [`Model::load`] reads.
    Json,
    /// C99, with a header beside it.
    C,
    /// A `no_std` Rust module.
    Rust,
    /// An ONNX graph with a free batch dimension.
    Onnx,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("json") => Ok(Self::Json),
            Some("c") => Ok(Self::C),
            Some("rs") => Ok(Self::Rust),
            Some("onnx") => Ok(Self::Onnx),
            _ => Err(refusal(path, "the name must end in .json, .c, .rs or .onnx".into())),
        }
    }

    /// Fails now if an export to `path` could not be written later.
    pub fn check(path: &Path) -> Result<()> {
        if Self::of(path)? == Self::C {
            c::header_name(path)?;
            FileBatch::check(&path.with_extension("h"))?;
        }
        FileBatch::check(path)
    }
}

fn refusal(path: &Path, problem: String) -> Error {
    Error::Export { file: path.display().to_string(), problem }
}

impl Model {
    /// Writes the model in the format of the file's extension. The file's stem names the function.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut batch = FileBatch::default();
        self.stage(path.as_ref(), &mut batch)?;
        batch.commit()
    }

    /// As [`export`](Self::export), but as part of a batch of files.
    pub fn stage(&self, path: &Path, batch: &mut FileBatch) -> Result<()> {
        let net = || FloatNet::new(self, function_name(path)).map_err(|problem| refusal(path, problem));
        match Format::of(path)? {
            Format::Json => batch.add(path, |to| self.write_json(to)),
            Format::C => {
                let (net, header) = (net()?, c::header_name(path)?);
                batch.add(&path.with_extension("h"), |to| c::write_header(&net, to))?;
                batch.add(path, |to| c::write_source(&net, &header, to))
            }
            Format::Rust => net().and_then(|net| batch.add(path, |to| rust::write(&net, to))),
            Format::Onnx => net().and_then(|net| batch.add(path, |to| to.write_all(&onnx::encode(&net)))),
        }
    }
}
