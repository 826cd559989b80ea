//! Options, errors and results on their way across.

use std::io;

use leastnet::{Error, Facts, Input};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pythonize::Depythonizer;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Io { cause, .. } => io::Error::new(cause.kind(), message).into(),
        Error::Device(_) | Error::Diverged { .. } | Error::Interrupted => {
            PyRuntimeError::new_err(keywords(&message))
        }
        // It quotes the formula, in which `--x` is no option.
        Error::Formula { .. } => PyValueError::new_err(message),
        _ => PyValueError::new_err(keywords(&message)),
    }
}

/// The library names options as the command line does. This turns `--stop-loss` into `stop_loss`.
fn keywords(text: &str) -> String {
    let word = |word: &str| match word.strip_prefix("--") {
        Some(option) if option.starts_with("range") => option.replacen("range", "ranges", 1),
        Some(option) => option.replace('-', "_"),
        None => word.to_owned(),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

pub fn describe(facts: Facts) -> String {
    let lines: Vec<String> =
        facts.iter().map(|(label, text)| format!("{label:<9} {}", keywords(text))).collect();
    leastnet::text::tame(&lines.join("\n"))
}

/// Reads a dict of options. An error names the one at fault.
pub fn options<T: DeserializeOwned>(dict: &Bound<PyAny>) -> PyResult<T> {
    serde_path_to_error::deserialize(&mut Depythonizer::from_object(dict)).map_err(|error| {
        let name = error.path().iter().next().map_or_else(String::new, |name| format!("{name}: "));
        let cause = PyErr::from(error.into_inner());
        let message = format!("{name}{}", cause.value(dict.py()));
        match cause.is_instance_of::<pyo3::exceptions::PyTypeError>(dict.py()) {
            true => pyo3::exceptions::PyTypeError::new_err(message),
            false => PyValueError::new_err(message),
        }
    })
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, value)?)
}

/// An input's name, its two ends, and whether it takes whole numbers only.
#[derive(Deserialize)]
pub struct Range(String, [f64; 2], bool);

impl Range {
    pub fn input(&self) -> leastnet::Result<Input> {
        let Self(name, [low, high], is_integer) = self;
        Input::new(name, *low, *high).and_then(|input| if *is_integer { input.integer() } else { Ok(input) })
    }
}
