//! A model: loading, predicting and exporting.

use std::path::PathBuf;

use leastnet::{Answer, Error, FileBatch, Format, Layout, Predictor, Simd};
use numpy::{Element, PyArray2, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::{describe, options, raise, to_python};
use crate::work::run;

/// In multiply-adds. Less than this is done before the GIL could change hands.
const WORTH_RELEASING: usize = 1 << 18;
/// More than this pays for starting threads.
const WORTH_THREADS: usize = 1 << 26;
/// With one core, more than this still goes to a thread, so that Ctrl-C is seen.
const WORTH_WATCHING: usize = 1 << 30;
const WORK_PER_TASK: usize = 1 << 22;
/// What a row costs apart from its weights, in the same unit.
const ROW_WORK: usize = 200;

#[pyclass(frozen, module = "leastnet._native")]
pub struct Model(pub leastnet::Model);

#[pymethods]
impl Model {
    #[new]
    fn from_json(text: &str) -> PyResult<Self> {
        serde_json::from_str(text)
            .map(Self)
            .map_err(|cause| PyValueError::new_err(format!("not a usable model: {cause}")))
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(|cause| PyValueError::new_err(cause.to_string()))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let is_own = matches!(Format::of(&path), Ok(Format::Json));
        py.detach(|| if is_own { leastnet::Model::load(path) } else { leastnet::Model::import(path) })
            .map(Self)
            .map_err(raise)
    }

    #[staticmethod]
    fn from_layers(net: &Bound<PyAny>) -> PyResult<Self> {
        leastnet::Model::from_layers(&options(net)?).map(Self).map_err(raise)
    }

    fn has_names(&self) -> bool {
        self.0.has_names()
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.summary())
    }

    fn describe(&self) -> String {
        describe(self.0.facts())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        run(py, None, |_, _| self.0.report())
    }

    fn export(&self, py: Python, path: PathBuf, testbench: bool, choice: &Bound<PyAny>) -> PyResult<()> {
        let (model, layout): (_, Option<Layout>) = (&self.0, options(choice)?);
        run(py, None, |_, _| {
            let mut batch = FileBatch::default();
            match (Format::of(&path)?, layout, testbench) {
                (Format::Verilog, ..) => {
                    let layout = layout.or(model.code().map(|code| code.layout())).unwrap_or_default();
                    model.stage_verilog(&path, layout, testbench, &mut batch)?;
                }
                (_, None, false) => model.stage(&path, &mut batch)?,
                (Format::C, None, true) => {
                    model.stage(&path, &mut batch)?;
                    model.stage_testbench(&path, &mut batch)?;
                }
                _ => {
                    return Err(Error::Data(
                        "`layout` is for Verilog, and `testbench` for C and Verilog".into(),
                    ));
                }
            }
            batch.commit()
        })
    }

    /// `None` unless `x` is a C-contiguous matrix of floats, with a column for each input.
    fn apply<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        probabilities: bool,
        threads: Option<usize>,
    ) -> PyResult<Option<Bound<'py, PyArrayDyn<f64>>>> {
        let answer = if probabilities { Answer::Probabilities } else { Answer::Value };
        match x.cast::<PyArray2<f32>>() {
            Ok(x) => self.apply_to(x, answer, threads),
            Err(_) => x.cast::<PyArray2<f64>>().map_or(Ok(None), |x| self.apply_to(x, answer, threads)),
        }
    }
}

impl Model {
    fn apply_to<'py, T: Element + Copy + Into<f64>>(
        &self,
        x: &Bound<'py, PyArray2<T>>,
        answer: Answer,
        threads: Option<usize>,
    ) -> PyResult<Option<Bound<'py, PyArrayDyn<f64>>>> {
        let (py, model, x) = (x.py(), &self.0, x.try_readonly()?);
        let (rows, reads, writes) = (x.shape()[0], model.inputs().len(), model.writes(answer));
        let Some(inputs) = x.as_slice().ok().filter(|_| x.is_c_contiguous() && x.shape()[1] == reads) else {
            return Ok(None);
        };
        let y = PyArrayDyn::zeros(py, &[rows, writes][..1 + usize::from(writes != 1)], false);
        let mut borrowed = y.try_readwrite()?;
        let outputs = borrowed.as_slice_mut()?;
        let part = |first_row: usize, inputs: &[T], outputs: &mut [f64]| {
            self.check_finite(first_row, inputs)?;
            Predictor::for_rows(model, Simd::default(), inputs.len() / reads).answer(inputs, outputs, answer)
        };
        let row_work = ROW_WORK + model.net().map_or(ROW_WORK, |net| net.shape().parameters());
        let has_one_core =
            || threads.or_else(|| std::thread::available_parallelism().ok().map(usize::from)) == Some(1);
        match rows * row_work {
            ..WORTH_RELEASING => part(0, inputs, outputs).map_err(raise)?,
            work if work < WORTH_THREADS || writes == 0 || (work < WORTH_WATCHING && has_one_core()) => {
                py.detach(|| part(0, inputs, outputs)).map_err(raise)?
            }
            _ => run(py, threads, |engine, _| {
                let rows = (WORK_PER_TASK / row_work).next_multiple_of(128);
                let parts =
                    inputs.par_chunks(rows * reads).zip(outputs.par_chunks_mut(rows * writes)).enumerate();
                let failure = parts.find_map_first(|(at, (inputs, outputs))| match engine.stopped() {
                    true => Some(Error::Interrupted),
                    false => part(at * rows, inputs, outputs).err(),
                });
                failure.map_or(Ok(()), Err)
            })?,
        }
        drop(borrowed);
        Ok(Some(y))
    }

    fn check_finite<T: Copy + Into<f64>>(&self, first_row: usize, inputs: &[T]) -> leastnet::Result<()> {
        let is_usable = |value: &T| ((*value).into() as f32).is_finite();
        // Without an early exit, this loop is vectorised.
        if inputs.iter().fold(true, |all, value| all & is_usable(value)) {
            return Ok(());
        }
        let (at, columns) = (inputs.iter().take_while(|value| is_usable(value)).count(), self.0.inputs());
        let (row, column, value) = (first_row + at / columns.len(), at % columns.len(), inputs[at].into());
        let name = &columns[column].name;
        Err(Error::Data(format!(
            "X[{row}, {column}], the input `{name}`, is {value:e}; it must not be NaN, infinite or beyond ±3.4e38"
        )))
    }
}
