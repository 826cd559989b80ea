//! Models as C, Rust, Verilog and ONNX.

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
pub use names::function_name;
use net::FloatNet;
pub use verilog::module_name;

use crate::model::Body;
use crate::{Chip, Error, FileBatch, Layout, Model, Net, Result, Trainer};

pub(crate) fn refusal(path: &Path, problem: String) -> Error {
    Error::Export { file: path.display().to_string(), problem }
}

impl Model {
    fn float_net<'a>(&'a self, net: &'a Net, path: &Path) -> Result<FloatNet<'a>> {
        FloatNet::new(self, net, function_name(path)).map_err(|problem| refusal(path, problem))
    }

    pub(crate) fn stage_c(&self, path: &Path, batch: &mut FileBatch) -> Result<()> {
        let (header, header_path) = (header_name(path)?, path.with_extension("h"));
        match &self.body {
            Body::Net(net) => {
                let net = self.float_net(net, path)?;
                batch.add(&header_path, |to| net::c::write_header(&net, to))?;
                batch.add(path, |to| net::c::write_source(&net, &header, to))
            }
            Body::Code(code) => {
                let listing = Listing::new(self, code, function_name(path));
                batch.add(&header_path, |to| code::c::write_header(&listing, to))?;
                batch.add(path, |to| code::c::write_source(&listing, &header, to))
            }
        }
    }

    pub(crate) fn stage_rust(&self, path: &Path, batch: &mut FileBatch) -> Result<()> {
        match &self.body {
            Body::Net(net) => {
                self.float_net(net, path).and_then(|net| batch.add(path, |to| net::rust::write(&net, to)))
            }
            Body::Code(code) => {
                batch.add(path, |to| code::rust::write(&Listing::new(self, code, function_name(path)), to))
            }
        }
    }

    pub(crate) fn stage_onnx(&self, path: &Path, batch: &mut FileBatch) -> Result<()> {
        let net = self.net().ok_or_else(|| {
            refusal(path, "ONNX is for trained nets; write fitted code as .c or .rs".into())
        })?;
        self.float_net(net, path).and_then(|net| batch.add(path, |to| to.write_all(&net::onnx::encode(&net))))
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
