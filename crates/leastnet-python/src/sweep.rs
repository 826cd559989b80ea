//! Sweeps, whole or in parts. A part travels as the bytes of its runs file.

use leastnet::{End, Error, Grid, Outcome, Runs, Samples, Settings, Study};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::convert::{describe, options, raise, to_python};
use crate::data::Data;
use crate::model::Model;
use crate::work::run;

#[pyclass(frozen, module = "leastnet._native")]
pub struct Sweep(leastnet::Sweep);

fn with_study<T: Send>(
    data: &Data,
    grid: &Bound<PyAny>,
    seeds: u64,
    threads: Option<usize>,
    work: impl FnOnce(&leastnet::Engine, Study) -> leastnet::Result<T> + Send,
) -> PyResult<T> {
    let (settings, read): (Vec<Settings>, _) =
        (options::<Grid>(grid)?.settings().map_err(raise)?, data.reader()?);
    run(grid.py(), threads, |engine, _| {
        let samples: Samples = read()?;
        work(engine, Study::new(&samples, &settings, seeds)?)
    })
}

/// Fails as the sweep would, before any part is sent out. Returns the first seed.
#[pyfunction]
pub fn check_sweep(data: Data, grid: &Bound<PyAny>, seeds: u64) -> PyResult<u64> {
    with_study(&data, grid, seeds, Some(1), |_, study| Ok(study.seed()))
}

#[pyfunction]
pub fn sweep_part(data: Data, grid: &Bound<PyAny>, seeds: u64, threads: Option<usize>) -> PyResult<Vec<u8>> {
    with_study(&data, grid, seeds, threads, |engine, study| {
        let mut bytes = Vec::new();
        engine.run_study(&study)?;
        study.write_runs(&mut bytes).map_err(|cause| Error::Data(cause.to_string()))?;
        Ok(bytes)
    })
}

/// Does whatever runs the parts lack.
#[pyfunction]
pub fn sweep(
    data: Data,
    grid: &Bound<PyAny>,
    seeds: u64,
    threads: Option<usize>,
    parts: Vec<PyBackedBytes>,
) -> PyResult<Sweep> {
    with_study(&data, grid, seeds, threads, |engine, mut study| {
        for part in &parts {
            study.adopt(&Runs::read("a worker's result", &part[..])?)?;
        }
        engine.run_study(&study)?;
        Ok(Sweep(engine.conclude(study)))
    })
}

#[pymethods]
impl Sweep {
    fn best(&self) -> Option<Model> {
        self.0.best.clone().map(Model)
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.summary())
    }

    /// The names of the options in which the settings differ.
    fn varied<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.varied())
    }

    fn describe(&self) -> String {
        describe(self.0.facts())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        run(py, None, |_, _| Ok(self.0.report()))
    }

    /// An array for each figure of a run. `end` holds places in `ends`.
    fn runs<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyDict>, Vec<String>)> {
        let outcomes = || self.0.groups.iter().flat_map(|group| &group.outcomes);
        let figures = |figure: fn(&Outcome) -> f64| PyArray1::from_iter(py, outcomes().map(figure));
        let seeds = self.0.groups.iter().flat_map(|group| 0..group.outcomes.len() as u64);
        let mut ends = Vec::<End>::new();
        let place = |outcome: &Outcome| {
            ends.extend((!ends.contains(&outcome.end)).then_some(outcome.end));
            ends.iter().take_while(|&&end| end != outcome.end).count() as i8
        };
        let columns = PyDict::new(py);
        columns.set_item("seed", PyArray1::from_iter(py, seeds.map(|run| self.0.seed.wrapping_add(run))))?;
        columns
            .set_item("epochs", PyArray1::from_iter(py, outcomes().map(|outcome| outcome.epochs as i64)))?;
        columns.set_item("loss", figures(|outcome| outcome.loss))?;
        columns.set_item("holdout_loss", figures(|outcome| outcome.holdout_loss.unwrap_or(f64::NAN)))?;
        columns.set_item(
            "converged",
            PyArray1::from_iter(py, outcomes().map(|outcome| outcome.end == End::Converged)),
        )?;
        columns.set_item("end", PyArray1::from_iter(py, outcomes().map(place)))?;
        Ok((columns, ends.iter().map(End::to_string).collect()))
    }
}
