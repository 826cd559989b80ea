//! Fitting code to a formula, a Python function, arrays or a model.

use std::sync::Arc;

use leastnet::{
    Answers, Chip, Effort, FitOptions, Formula, Function, Layout, Method, Minimize, NodeKind, Source,
};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::convert::{Range, describe, options, raise, to_python};
use crate::data::Data;
use crate::model::Model;
use crate::work::run;

#[derive(Deserialize)]
struct Request {
    ranges: Vec<Range>,
    target: Vec<String>,
    budget: Vec<String>,
    rms: bool,
    chip: Chip,
    layout: Layout,
    minimize: Minimize,
    max_flash: Option<u32>,
    max_cycles: Option<u32>,
    methods: Option<Vec<Method>>,
    nodes: Option<Vec<NodeKind>>,
    effort: Effort,
    holdout: Option<f64>,
    integer: Vec<String>,
    seed: Option<u64>,
}

impl Request {
    fn options(&self) -> leastnet::Result<FitOptions> {
        let Self { rms, chip, layout, minimize, max_flash, max_cycles, effort, holdout, seed, .. } = *self;
        let defaults = FitOptions::max_error(1.0);
        Ok(FitOptions {
            allowances: self.budget.iter().map(|text| text.parse()).collect::<Result<_, _>>()?,
            methods: self.methods.clone().unwrap_or(defaults.methods),
            nodes: self.nodes.clone().unwrap_or(defaults.nodes),
            integer: self.integer.clone(),
            rms,
            chip,
            layout,
            minimize,
            max_flash,
            max_cycles,
            effort,
            holdout,
            seed,
            command: None,
        })
    }
}

#[derive(FromPyObject)]
pub enum Given<'py> {
    Formula(String),
    Model(Py<Model>),
    Table(Data<'py>),
    /// From a matrix of points to the names of the outputs, and their values row after row.
    Function(Py<PyAny>),
}

#[pyclass(frozen, module = "leastnet._native")]
pub struct Fit(leastnet::Fit);

#[pyfunction]
pub fn fit(py: Python, source: Given, request: &Bound<PyAny>, threads: Option<usize>) -> PyResult<Fit> {
    let request: Request = options(request)?;
    let inputs = request.ranges.iter().map(Range::input).collect::<Result<Vec<_>, _>>().map_err(raise)?;
    let options = &request.options().map_err(raise)?;
    match source {
        Given::Formula(text) => {
            let formula = Formula::parse(&text, inputs, &request.target).map_err(raise)?;
            run(py, threads, |engine, _| engine.fit(Source::Formula(&formula), options))
        }
        Given::Model(model) => {
            let model = model.get().0.clone().with_ranges(&inputs).map_err(raise)?;
            run(py, threads, |engine, _| engine.fit(Source::Model(&model), options))
        }
        Given::Table(data) => {
            let read = data.reader()?;
            run(py, threads, |engine, _| engine.fit(Source::Samples(&read()?), options))
        }
        Given::Function(function) => {
            let (function, width) = (&Arc::new(function), inputs.len());
            run(py, threads, |engine, caller| {
                let evaluate = |points: &[f64]| {
                    let (function, points) = (Arc::clone(function), points.to_vec());
                    caller.call(move |py| call(function.bind(py), points, width))
                };
                engine.fit(Source::Function(&Function::new(&inputs, evaluate)?), options)
            })
        }
    }
    .map(Fit)
}

fn call(function: &Bound<PyAny>, points: Vec<f64>, width: usize) -> PyResult<Answers> {
    let shape = [points.len() / width, width];
    let points = PyArray1::from_vec(function.py(), points).reshape(shape)?;
    let (names, values): (Vec<String>, PyReadonlyArray1<f64>) = function.call1((points,))?.extract()?;
    Ok(Answers { names, values: values.as_array().to_vec() })
}

#[pymethods]
impl Fit {
    fn model(&self) -> Option<Model> {
        self.0.model.clone().ok().map(Model)
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.summary())
    }

    fn describe(&self) -> String {
        describe(self.0.facts())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        run(py, None, |_, _| self.0.report("model"))
    }
}
