//! Writing a model in the format that a file's name stands for.

use std::path::Path;

use crate::emit::{header_name, refusal};
use crate::{Code, FileBatch, Model, Result};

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
    /// A Verilog-2005 module of integer code.
    Verilog,
    /// An ONNX graph with a free batch dimension.
    Onnx,
    /// A report in one offline page.
    Html,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("json") => Ok(Self::Json),
            Some("c") => Ok(Self::C),
            Some("rs") => Ok(Self::Rust),
            Some("v") => Ok(Self::Verilog),
            Some("onnx") => Ok(Self::Onnx),
            Some("html") => Ok(Self::Html),
            _ => Err(refusal(path, "the name must end in .json, .c, .rs, .v, .onnx or .html".into())),
        }
    }

    /// Fails now if an export to `path` could not be written later.
    pub fn check(path: &Path) -> Result<()> {
        if Self::of(path)? == Self::C {
            header_name(path)?;
            FileBatch::check(&path.with_extension("h"))?;
        }
        FileBatch::check(path)
    }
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
        match Format::of(path)? {
            Format::Json => batch.add(path, |to| self.write_json(to)),
            Format::C => self.stage_c(path, batch),
            Format::Rust => self.stage_rust(path, batch),
            Format::Verilog => self
                .stage_verilog(path, self.code().map(Code::layout).unwrap_or_default(), false, batch)
                .map(drop),
            Format::Onnx => self.stage_onnx(path, batch),
            Format::Html => {
                self.report().and_then(|page| batch.add(path, |to| to.write_all(page.as_bytes())))
            }
        }
    }
}
