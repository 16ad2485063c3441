//! Fitting, and what can be done with a model.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};
use tinytd_runner::api::{self, Options, PredictRequest, Rendered, Target, Value};

use crate::request::Keywords;
use crate::table::{log, value};
use crate::watch::watch;
use crate::{Error, floats, lock, raise, to_bytes};

fn both(rendered: Rendered) -> (String, String) {
    (rendered.text, rendered.json)
}

/// Gives the model, the summary as text and as JSON, and the report.
#[pyfunction]
pub fn fit(
    logs: Vec<Bound<'_, PyAny>>,
    keywords: &Bound<'_, PyDict>,
    show: &Bound<'_, PyAny>,
) -> PyResult<(Model, (String, String), String)> {
    let request = Keywords(keywords).fit()?;
    let logs = logs.iter().map(log).collect::<PyResult<Vec<_>>>()?;
    let fitted = watch(show, move |progress| api::fit(&logs, &request, progress))?;
    let summary = Rendered::of(&fitted.summary).map_err(raise)?;
    Ok((
        fitted.model.into(),
        both(summary),
        fitted.page.unwrap_or_default(),
    ))
}

/// Gives a model with no log, and its summary as text and as JSON.
#[pyfunction]
pub fn new(keywords: &Bound<'_, PyDict>) -> PyResult<(Model, (String, String))> {
    let created = api::new(&Keywords(keywords).blank()?).map_err(raise)?;
    let summary = Rendered::of(&created.summary).map_err(raise)?;
    Ok((created.model.into(), both(summary)))
}

/// A model's file. It never changes.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Model(Arc<api::Model>);

impl From<api::Model> for Model {
    fn from(model: api::Model) -> Self {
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
        Ok(api::Model::from_bytes(data.to_vec()).map_err(raise)?.into())
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| api::Model::open(&path)).map_err(raise)?.into())
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(raise)
    }

    fn inspect(&self) -> PyResult<(String, String)> {
        self.0.inspect().map(both).map_err(raise)
    }

    fn values<'py>(&self, py: Python<'py>, observations: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        let values = py.detach(|| self.0.steady_values(&floats(observations)));
        Ok(to_bytes(py, &values.map_err(raise)?))
    }

    fn actions(&self, observations: &[u8], forbidden: u32) -> PyResult<Vec<usize>> {
        (self.0.best_actions(&floats(observations), forbidden)).map_err(raise)
    }

    fn export(
        &self,
        py: Python<'_>,
        c99: Option<PathBuf>,
        rust: Option<PathBuf>,
        name: Option<String>,
        frozen: bool,
    ) -> PyResult<String> {
        let target = match (c99, rust, name) {
            (Some(folder), None, name) => Target::C99 {
                folder,
                name: name.unwrap_or("model".into()),
            },
            (None, Some(module), None) => Target::Rust { module },
            (None, Some(_), Some(_)) => return Err(Error::new_err("name= is for c99=")),
            _ => return Err(Error::new_err("give either c99=FOLDER or rust=FILE")),
        };
        let exported = py.detach(|| self.0.export(&target, frozen));
        Ok(exported.map_err(raise)?.json)
    }

    fn predict<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        learn: bool,
        surprise: bool,
        what_if: Vec<String>,
        keywords: &Bound<'py, PyDict>,
        show: &Bound<'py, PyAny>,
    ) -> PyResult<Predictions<'py>> {
        let request = PredictRequest {
            options: Options { learn, surprise },
            what_if,
            format: Keywords(keywords).format()?,
        };
        let (py, model, log) = (rows.py(), Arc::clone(&self.0), log(rows)?);
        let found = watch(show, move |progress| {
            model.predict(&log, &request, progress)
        })?;
        let seconds = found.seconds.map(|seconds| {
            let bytes: Vec<_> = seconds.into_iter().map(f64::to_ne_bytes).collect();
            PyBytes::new(py, bytes.as_flattened())
        });
        let (values, learned) = (to_bytes(py, &found.values), found.learned.map(Self::from));
        Ok((found.names, values, seconds, found.warnings, learned))
    }
}

/// A model at work on one row at a time. No Python runs under its lock, or another thread could
/// take the GIL and wait for it.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Stream {
    stream: Mutex<api::Stream>,
    /// Those of the answers, then the surprise's.
    names: Vec<Py<PyString>>,
    /// Makes any value one that `table::value` takes.
    convert: Py<PyAny>,
}

impl Stream {
    /// The values of `row` at `keys`, where None is the key of a column that it lacks.
    fn row(
        &self,
        row: &Bound<'_, PyDict>,
        keys: &Bound<'_, PyTuple>,
    ) -> PyResult<Vec<Option<Value>>> {
        let at = |key: Bound<'_, PyAny>| match row.get_item(&key)?.filter(|_| !key.is_none()) {
            None => Ok(None),
            Some(given) => match value(&given)? {
                None => value(&self.convert.bind(row.py()).call1((given,))?),
                plain => Ok(plain),
            },
        };
        keys.iter().map(at).collect()
    }

    fn named<'py>(
        &self,
        py: Python<'py>,
        values: anyhow::Result<Vec<f32>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let answers = PyDict::new(py);
        for (name, value) in self.names.iter().zip(values.map_err(raise)?) {
            answers.set_item(name, value)?;
        }
        Ok(answers)
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python<'_>, model: &Model, convert: Py<PyAny>) -> PyResult<Self> {
        let stream = model.0.stream().map_err(raise)?;
        let names = stream
            .names()
            .iter()
            .map(String::as_str)
            .chain(["surprise"]);
        Ok(Self {
            names: names
                .map(|name| PyString::intern(py, name).unbind())
                .collect(),
            stream: Mutex::new(stream),
            convert,
        })
    }

    fn columns(&self) -> Vec<String> {
        lock(&self.stream)
            .columns()
            .into_iter()
            .map(Into::into)
            .collect()
    }

    fn time(&self) -> Option<String> {
        lock(&self.stream).time().map(Into::into)
    }

    fn places(&self, names: Vec<String>) -> Vec<Option<usize>> {
        lock(&self.stream).places(&names)
    }

    fn observe<'py>(
        &self,
        row: &Bound<'py, PyDict>,
        keys: &Bound<'py, PyTuple>,
        learn: bool,
        surprise: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (values, options) = (self.row(row, keys)?, Options { learn, surprise });
        let answers = lock(&self.stream).observe(&values, options).map(Vec::from);
        self.named(row.py(), answers)
    }

    fn peek<'py>(
        &self,
        row: &Bound<'py, PyDict>,
        keys: &Bound<'py, PyTuple>,
        what_if: Vec<String>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let values = self.row(row, keys)?;
        let answers = lock(&self.stream).peek_if(&values, &what_if).map(Vec::from);
        self.named(row.py(), answers)
    }

    fn warnings(&self) -> Vec<String> {
        lock(&self.stream).warnings()
    }

    fn to_model(&self) -> PyResult<Model> {
        let model = lock(&self.stream).to_model();
        Ok(model.map_err(raise)?.into())
    }
}
