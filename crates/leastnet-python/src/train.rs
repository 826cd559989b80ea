//! Training one model.

use leastnet::{Grid, Samples, Settings};
use pyo3::prelude::*;

use crate::convert::{describe, options, raise, to_python};
use crate::data::Data;
use crate::model::Model;
use crate::work::run;

#[pyclass(frozen, module = "leastnet._native")]
pub struct Trained {
    trained: leastnet::Trained,
    samples: Samples,
}

#[pyfunction]
pub fn train(
    py: Python,
    data: Data,
    grid: &Bound<PyAny>,
    record: bool,
    threads: Option<usize>,
) -> PyResult<Trained> {
    let (settings, read) =
        (Settings { record, ..options::<Grid>(grid)?.only_setting().map_err(raise)? }, data.reader()?);
    run(py, threads, |engine, _| {
        let samples = read()?;
        Ok(Trained { trained: engine.train(&samples, &settings)?, samples })
    })
}

#[pymethods]
impl Trained {
    fn model(&self) -> Model {
        Model(self.trained.model.clone())
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.trained.summary(&self.samples))
    }

    fn describe(&self) -> String {
        describe(self.trained.facts())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        run(py, None, |_, _| self.trained.report(&self.samples))
    }
}
