//! Fitting, and what can be done with a model.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyString, PyTuple};
use tinytd_runner::embed::{self, Cell, Cells, Log, Rendered, Table};

use crate::watch::watch;
use crate::{lock, numbers, raise, to_bytes};

/// A path, or for each column its name, NumPy's letter for its type, and its bytes or its texts.
fn log(given: &Bound<'_, PyAny>) -> PyResult<Log> {
    if given.is_instance_of::<PyString>() {
        return given.extract().map(Log::Path);
    }
    let column = |(name, kind, cells): (String, char, Bound<'_, PyAny>)| {
        let cells = match kind {
            'd' => Cells::Doubles(numbers(cells.extract()?, f64::from_ne_bytes)),
            'f' => Cells::Singles(numbers(cells.extract()?, f32::from_ne_bytes)),
            'q' => Cells::Integers(numbers(cells.extract()?, i64::from_ne_bytes)),
            _ => Cells::Texts(cells.extract()?),
        };
        Ok((name, cells))
    };
    let columns = given.extract::<Vec<_>>()?.into_iter().map(column);
    Ok(Log::Table(Table(columns.collect::<PyResult<_>>()?)))
}

fn both(rendered: Rendered) -> (String, String) {
    (rendered.text, rendered.json)
}

/// Gives the model, the summary as text and as JSON, and the report.
#[pyfunction]
pub fn fit(
    logs: Vec<Bound<'_, PyAny>>,
    flags: Vec<String>,
    show: &Bound<'_, PyAny>,
) -> PyResult<(Model, (String, String), String)> {
    let logs = logs.iter().map(log).collect::<PyResult<Vec<_>>>()?;
    let fitted = watch(show, move |progress| embed::fit(&logs, &flags, progress))?;
    Ok((fitted.model.into(), both(fitted.summary), fitted.report))
}

/// A model's file. It never changes.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Model(Arc<embed::Model>);

impl From<embed::Model> for Model {
    fn from(model: embed::Model) -> Self {
        Self(Arc::new(model))
    }
}

/// The names, the answers by rows, the seconds, the warnings and what was learned.
type Predictions<'py> = (
    Vec<String>,
    Bound<'py, PyBytes>,
    Option<Bound<'py, PyBytes>>,
    Vec<String>,
    Option<Model>,
);

#[pymethods]
impl Model {
    #[new]
    fn new(data: &[u8]) -> PyResult<Self> {
        Ok(embed::Model::from_bytes(data.to_vec())
            .map_err(raise)?
            .into())
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(py
            .detach(|| embed::Model::open(&path))
            .map_err(raise)?
            .into())
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(raise)
    }

    fn columns(&self) -> PyResult<String> {
        self.0.columns().map_err(raise)
    }

    fn inspect(&self) -> PyResult<(String, String)> {
        self.0.inspect().map(both).map_err(raise)
    }

    fn export(&self, py: Python<'_>, flags: Vec<String>) -> PyResult<(String, String)> {
        py.detach(|| self.0.export(&flags)).map(both).map_err(raise)
    }

    fn predict<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        learn: bool,
        surprise: bool,
        flags: Vec<String>,
        show: &Bound<'py, PyAny>,
    ) -> PyResult<Predictions<'py>> {
        let (py, model, log) = (rows.py(), Arc::clone(&self.0), log(rows)?);
        let found = watch(show, move |progress| {
            model.predict(&log, learn, surprise, &flags, progress)
        })?;
        let seconds = found.seconds.map(|seconds| {
            let bytes: Vec<_> = seconds.into_iter().map(f64::to_ne_bytes).collect();
            PyBytes::new(py, bytes.as_flattened())
        });
        let (values, learned) = (to_bytes(py, &found.values), found.learned.map(Self::from));
        Ok((found.names, values, seconds, found.warnings, learned))
    }
}

/// A model at work on one row at a time.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Stream {
    stream: Mutex<embed::Stream>,
    names: Vec<Py<PyString>>,
}

fn cell<'a>(value: &'a Bound<'_, PyAny>) -> PyResult<Cell<'a>> {
    if let Ok(number) = value.cast::<PyFloat>() {
        Ok(Cell::Double(number.value()))
    } else if let Ok(text) = value.cast::<PyString>() {
        text.to_str().map(Cell::Text)
    } else if value.is_instance_of::<PyInt>() {
        (value.extract().map(Cell::Integer)).or_else(|_| value.extract().map(Cell::Double))
    } else {
        Err(PyTypeError::new_err("a cell is a float, an int or a str"))
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(
        py: Python<'_>,
        model: &Model,
        columns: Vec<String>,
        learn: bool,
        surprise: bool,
    ) -> PyResult<Self> {
        let stream = embed::Stream::new(&model.0, &columns, learn, surprise).map_err(raise)?;
        let name = |name: &String| PyString::intern(py, name).unbind();
        Ok(Self {
            names: stream.names().iter().map(name).collect(),
            stream: Mutex::new(stream),
        })
    }

    /// The answers for a row whose cells are `number`, if there is one, then those at `keys`.
    fn observe<'py>(
        &self,
        row: &Bound<'py, PyDict>,
        keys: &Bound<'py, PyTuple>,
        number: Option<i64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let values = keys.iter().map(|key| row.as_any().get_item(key));
        let values = values.collect::<PyResult<Vec<_>>>()?;
        let cells = number.map(|number| Ok(Cell::Integer(number)));
        let cells = cells.into_iter().chain(values.iter().map(cell));
        let cells = cells.collect::<PyResult<Vec<_>>>()?;
        // No Python runs under the lock, or another thread could take the GIL and wait for it.
        let observed = lock(&self.stream)
            .observe(&cells)
            .map(|values| values.map(<[f32]>::to_vec));
        let (values, answers) = (observed.map_err(raise)?, PyDict::new(row.py()));
        for (index, name) in self.names.iter().enumerate() {
            answers.set_item(
                name,
                values.as_ref().map_or(f32::NAN, |values| values[index]),
            )?;
        }
        Ok(answers)
    }

    fn warnings(&self) -> Vec<String> {
        lock(&self.stream).warnings()
    }

    fn to_model(&self) -> PyResult<Model> {
        let model = lock(&self.stream).to_model();
        Ok(model.map_err(raise)?.into())
    }
}
