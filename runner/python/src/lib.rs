//! `tinytd._native`: the runner's library as Python sees it. Arrays cross as bytes in the machine's
//! order, and the package's Python code gives them their shapes.

mod control;
mod evaluation;
mod learner;
mod model;
mod request;
mod table;
mod watch;

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

pyo3::create_exception!(
    tinytd,
    Error,
    PyValueError,
    "A log, a model or a keyword that tinytd refuses."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::control::Trainer;
    #[pymodule_export]
    use super::evaluation::Evaluator;
    #[pymodule_export]
    use super::learner::Learner;
    #[pymodule_export]
    use super::model::{Model, Stream, fit, new};
    #[pymodule_export]
    use super::{Error, command};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const SURVEYED: usize = tinytd_runner::evaluation::SURVEYED;
}

/// Runs the `tinytd` command, and gives its exit code.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| tinytd_runner::command(arguments));
    io::stdout().flush().ok();
    code
}

/// The exception for an error: an `OSError` where the system refused, and otherwise an `Error`.
/// Its message names keywords, and not flags.
fn raise(error: impl Into<anyhow::Error>) -> PyErr {
    let error = error.into();
    let message = format!("{error:#}");
    let spoken = Python::attach(|py| -> PyResult<String> {
        let keywords = py.import("tinytd._keywords")?;
        keywords.call_method1("spoken", (&message,))?.extract()
    });
    let message = spoken.unwrap_or(message);
    match error
        .chain()
        .find_map(|cause| cause.downcast_ref::<io::Error>())
    {
        Some(cause) => io::Error::new(cause.kind(), message).into(),
        None => Error::new_err(message),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn numbers<T, const N: usize>(bytes: &[u8], read: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(read).collect()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    numbers(bytes, f32::from_ne_bytes)
}

fn to_bytes<'py>(py: Python<'py>, values: &[f32]) -> Bound<'py, PyBytes> {
    let bytes: Vec<[u8; 4]> = values.iter().map(|x| x.to_ne_bytes()).collect();
    PyBytes::new(py, bytes.as_flattened())
}

fn status_name(status: tinytd::Status) -> &'static str {
    match status {
        tinytd::Status::Healthy => "healthy",
        tinytd::Status::ProjectionBinding => "projection_binding",
        _ => "diverged",
    }
}
