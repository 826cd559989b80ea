//! Long work runs on threads of its own, while the caller's thread waits without the GIL and looks out for Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use leastnet::{Engine, Error};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::convert::raise;

const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(20);
const MOST_THREADS: usize = 1024;

type Errand = Box<dyn FnOnce(Python) -> PyResult<()> + Send>;

/// Runs Python code on the caller's thread, where Ctrl-C and its thread-local settings reach it.
pub struct Caller(Sender<Errand>);

impl Caller {
    /// An exception stops the work, and [`run`] raises it.
    pub fn call<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
    ) -> leastnet::Result<T> {
        let (reply, answer) = mpsc::channel();
        self.0.send(Box::new(move |py| code(py).map(|value| drop(reply.send(value))))).ok();
        answer.recv().map_err(|_| Error::Interrupted)
    }
}

/// Each call has its own pool, because a global one would hang in a forked process, which lacks its threads.
pub fn run<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&Engine, &Caller) -> leastnet::Result<T> + Send,
) -> PyResult<T> {
    if threads.is_some_and(|threads| !(1..=MOST_THREADS).contains(&threads)) {
        return Err(PyValueError::new_err(format!("threads: must be from 1 to {MOST_THREADS}")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(format!("cannot start threads: {cause}")))?;
    let (engine, (sender, mut errands)) = (Engine::default(), mpsc::channel());
    let (mut result, mut exception) = (Err(Error::Interrupted), Ok(()));
    pool.in_place_scope(|scope| {
        scope.spawn(|_| result = work(&engine, &Caller(sender)));
        loop {
            let errands = &mut errands;
            match py.detach(move || errands.recv_timeout(TIME_BETWEEN_LOOKS)) {
                Err(RecvTimeoutError::Disconnected) => return,
                _ if exception.is_err() => {}
                Ok(errand) => exception = errand(py),
                Err(RecvTimeoutError::Timeout) => exception = py.check_signals(),
            }
            if exception.is_err() {
                engine.stop();
            }
        }
    });
    exception.and_then(|()| result.map_err(raise))
}
