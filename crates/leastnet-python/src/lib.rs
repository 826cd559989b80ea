//! `leastnet._native`: conversions between Python and the library. python/leastnet/_native.pyi has its types.

mod convert;
mod data;
mod fit;
mod model;
mod sweep;
mod train;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use leastnet::{FileBatch, Meaning};
    use pyo3::prelude::*;

    use crate::convert::raise;
    #[pymodule_export]
    use crate::{
        fit::{Fit, fit},
        model::Model,
        sweep::{Sweep, check_sweep, sweep, sweep_part},
        train::{Trained, train},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| leastnet_cli::run(words))
    }

    #[pyfunction]
    fn places(labels: Vec<String>, texts: Vec<String>) -> Vec<Option<usize>> {
        Meaning::Labels(labels).places(&texts)
    }

    #[pyfunction]
    fn write_text(path: PathBuf, text: &str) -> PyResult<()> {
        let mut batch = FileBatch::default();
        batch.add(&path, |to| to.write_all(text.as_bytes())).and_then(|()| batch.commit()).map_err(raise)
    }
}
