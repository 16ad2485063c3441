//! Python's values and columns as the library's.

use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyString, PyTuple};
use tinytd_runner::api::{Frame, Log, Value, Values};

use crate::request::choice;
use crate::{numbers, raise};

/// None, a number, a text, or whether a time is an instant and its nanoseconds. Gives none for
/// anything else, which `_frames.cell` makes one of those.
pub fn value(given: &Bound<'_, PyAny>) -> PyResult<Option<Value>> {
    Ok(Some(if let Ok(number) = given.cast::<PyFloat>() {
        Value::Double(number.value())
    } else if let Ok(text) = given.cast::<PyString>() {
        Value::Text(text.to_string_lossy().into_owned())
    } else if given.is_instance_of::<PyInt>() {
        let huge = |_| given.extract().map_or(Value::Missing, Value::Double);
        given.extract().map_or_else(huge, Value::Integer)
    } else if given.is_none() {
        Value::Missing
    } else {
        let pair = given.cast_exact::<PyTuple>().ok();
        match pair.and_then(|pair| pair.extract().ok()) {
            Some((true, nanos)) => Value::Instant(nanos),
            Some((false, nanos)) => Value::Duration(nanos),
            None => return Ok(None),
        }
    }))
}

/// A path, or for each column its name, NumPy's letter for its type, its unit if it holds times,
/// and its bytes or its values.
pub fn log(given: &Bound<'_, PyAny>) -> PyResult<Log> {
    if given.is_instance_of::<PyString>() {
        return given.extract().map(Log::File);
    }
    let column = |(name, kind, unit, data): (String, char, String, Bound<'_, PyAny>)| {
        let counts = || PyResult::Ok(numbers(data.extract()?, i64::from_ne_bytes));
        let values = match kind {
            'd' => Values::Doubles(numbers(data.extract()?, f64::from_ne_bytes)),
            'f' => Values::Singles(numbers(data.extract()?, f32::from_ne_bytes)),
            'q' => Values::Integers(counts()?),
            'M' => Values::Instants(counts()?, choice("unit", &unit)?),
            'm' => Values::Durations(counts()?, choice("unit", &unit)?),
            _ => {
                let cells = data
                    .try_iter()?
                    .map(|cell| Ok(value(&cell?)?.unwrap_or_default()));
                Values::Mixed(cells.collect::<PyResult<_>>()?)
            }
        };
        Ok((name, values))
    };
    let columns = given.extract::<Vec<_>>()?.into_iter().map(column);
    let frame = Frame::new(columns.collect::<PyResult<Vec<_>>>()?);
    Ok(frame.map_err(raise)?.into())
}
