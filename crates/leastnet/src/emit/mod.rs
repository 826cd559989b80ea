//! Writing models as files: JSON, C, Rust, Verilog and ONNX.

mod code;
mod common;
mod names;
mod net;
mod testbench;
mod verilog;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use code::Listing;
pub(crate) use common::header_name;
pub use names::{csv_text, function_name};
use net::FloatNet;
pub use verilog::module_name;

use crate::model::Body;
use crate::{Chip, Code, Error, FileBatch, Layout, Model, Result, Trainer};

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
        let (format, name) = (Format::of(path)?, function_name(path));
        let float_net =
            |net| FloatNet::new(self, net, name.clone()).map_err(|problem| refusal(path, problem));
        match (format, &self.body) {
            (Format::Json, _) => batch.add(path, |to| self.write_json(to)),
            (Format::Html, _) => {
                self.report().and_then(|page| batch.add(path, |to| to.write_all(page.as_bytes())))
            }
            (Format::Verilog, _) => self
                .stage_verilog(path, self.code().map(Code::layout).unwrap_or_default(), false, batch)
                .map(drop),
            (Format::C, Body::Net(net)) => {
                let (net, header) = (float_net(net)?, header_name(path)?);
                batch.add(&path.with_extension("h"), |to| net::c::write_header(&net, to))?;
                batch.add(path, |to| net::c::write_source(&net, &header, to))
            }
            (Format::C, Body::Code(code)) => {
                let (listing, header) = (Listing::new(self, code, name), header_name(path)?);
                batch.add(&path.with_extension("h"), |to| code::c::write_header(&listing, to))?;
                batch.add(path, |to| code::c::write_source(&listing, &header, to))
            }
            (Format::Rust, Body::Net(net)) => {
                float_net(net).and_then(|net| batch.add(path, |to| net::rust::write(&net, to)))
            }
            (Format::Rust, Body::Code(code)) => {
                batch.add(path, |to| code::rust::write(&Listing::new(self, code, name), to))
            }
            (Format::Onnx, Body::Net(net)) => {
                float_net(net).and_then(|net| batch.add(path, |to| to.write_all(&net::onnx::encode(&net))))
            }
            (Format::Onnx, Body::Code(_)) => {
                Err(refusal(path, "ONNX is for trained nets; write fitted code as .c or .rs".into()))
            }
        }
    }

    /// The files of fitted code for its chip, each with its name, as an export to a file of this stem would be.
    pub(crate) fn listings(&self, stem: &str) -> Result<Vec<(String, String)>> {
        let Some(code) = self.code() else { return Ok(Vec::new()) };
        let name = function_name(Path::new(stem));
        let (listing, header) = (Listing::new(self, code, name.clone()), format!("{name}.h"));
        let text = |file: String, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            let mut bytes = Vec::new();
            write(&mut bytes).map_err(Error::io("write", &file))?;
            Ok((file, String::from_utf8_lossy(&bytes).into_owned()))
        };
        if code.chip() == Chip::Ice40 {
            let (name, design) = (module_name(Path::new(stem)), code.design(code.layout()));
            let listing = Listing::new(self, code, name.clone());
            return Ok(vec![text(format!("{name}.v"), &|to| {
                verilog::inference::write(&listing, &design, to)
            })?]);
        }
        [
            text(format!("{name}.c"), &|to| code::c::write_source(&listing, &header, to)),
            text(header.clone(), &|to| code::c::write_header(&listing, to)),
        ]
        .into_iter()
        .collect()
    }

    /// Stages integer code as Verilog in this layout, and if asked its test bench, whose path it returns: `dew_tb.v` for `dew.v`.
    pub fn stage_verilog(
        &self,
        path: &Path,
        layout: Layout,
        testbench: bool,
        batch: &mut FileBatch,
    ) -> Result<Option<PathBuf>> {
        let Some(code) = self.code().filter(|code| code.is_integer()) else {
            let convert =
                format!("leastnet fit MODEL.json --max-error 0.1% --chip ice40 -o {}", path.display());
            return Err(refusal(
                path,
                format!(
                    "Verilog is for integer code, and this model computes in floats; convert it with `{convert}`"
                ),
            ));
        };
        let (listing, design) = (Listing::new(self, code, module_name(path)), code.design(layout));
        batch.add(path, |to| verilog::inference::write(&listing, &design, to))?;
        testbench
            .then(|| {
                stage_beside(path, "_tb.v", batch, |to| {
                    verilog::inference::write_testbench(&listing, design.latency, to)
                })
            })
            .transpose()
    }

    /// Stages a self-test for the C export at `path`, and returns its path: `dew_test.c` for `dew.c`.
    pub fn stage_testbench(&self, path: &Path, batch: &mut FileBatch) -> Result<PathBuf> {
        let header = header_name(path)?;
        stage_beside(path, "_test.c", batch, |to| testbench::write(self, &function_name(path), &header, to))
    }
}

impl Trainer<'_> {
    /// Stages the core as Verilog, and if asked its test bench, whose path it returns.
    pub fn stage(&self, path: &Path, testbench: bool, batch: &mut FileBatch) -> Result<Option<PathBuf>> {
        let name = module_name(path);
        batch.add(path, |to| verilog::trainer::write(self, &name, to))?;
        testbench
            .then(|| {
                stage_beside(path, "_tb.v", batch, |to| verilog::trainer::write_testbench(self, &name, to))
            })
            .transpose()
    }
}

/// Stages a file whose name is the stem of `path` with this ending, and returns its path.
fn stage_beside(
    path: &Path,
    ending: &str,
    batch: &mut FileBatch,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<PathBuf> {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(ending);
    let beside = path.with_file_name(name);
    batch.add(&beside, write).map(|()| beside)
}
