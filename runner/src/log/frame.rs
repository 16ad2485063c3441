//! A log that is already in memory, as named columns.

use std::fmt;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::tz::Offset;

use super::MAX_COLUMNS;
use super::moment::{DAY, SECOND, TimeUnit};

/// Named columns of one length. It is read as a file with the same cells would be, but no row of it
/// is taken for a header, a comment or a line of totals.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub(super) columns: Vec<(String, Values)>,
}

impl Frame {
    /// A frame of these columns. If every name is empty, it is like a file with no header.
    pub fn new(columns: impl IntoIterator<Item = (impl Into<String>, Values)>) -> Result<Self> {
        let named = |(name, values): (_, _)| (Into::<String>::into(name), values);
        let columns: Vec<(String, Values)> = columns.into_iter().map(named).collect();
        ensure!(!columns.is_empty(), "the table has no columns");
        ensure!(
            columns.len() <= MAX_COLUMNS,
            "the table has {} columns, and the limit is {MAX_COLUMNS}",
            columns.len()
        );
        let (first, rows) = (&columns[0].0, columns[0].1.len());
        for (name, values) in &columns {
            let count = values.len();
            ensure!(
                count == rows,
                "column `{name}` has a length of {count}, but `{first}` has {rows}"
            );
        }
        Ok(Self { columns })
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| values.len())
    }
}

/// One column of a [`Frame`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Values {
    /// NaN is missing.
    Doubles(Vec<f64>),
    /// NaN is missing.
    Singles(Vec<f32>),
    /// Whole numbers, or flags as 0 and 1.
    Integers(Vec<i64>),
    /// Times since 1970 in UTC, in a unit. `i64::MIN` is missing.
    Instants(Vec<i64>, TimeUnit),
    /// Times since any start, likewise.
    Durations(Vec<i64>, TimeUnit),
    /// Texts, or values of several kinds.
    Mixed(Vec<Value>),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Doubles(values) => values.len(),
            Self::Singles(values) => values.len(),
            Self::Integers(values) | Self::Instants(values, _) | Self::Durations(values, _) => {
                values.len()
            }
            Self::Mixed(values) => values.len(),
        }
    }

    /// Calls `read` with the value in `row`.
    #[inline]
    pub(super) fn with<T>(&self, row: usize, read: impl FnOnce(&Value) -> T) -> T {
        let time = |count: i64, unit: &TimeUnit, kind: fn(i128) -> Value| match count {
            i64::MIN => Value::Missing,
            _ => kind(i128::from(count) * unit.nanos()),
        };
        let value = match self {
            Self::Doubles(values) => Value::Double(values[row]),
            Self::Singles(values) => Value::Single(values[row]),
            Self::Integers(values) => Value::Integer(values[row]),
            Self::Instants(counts, unit) => time(counts[row], unit, Value::Instant),
            Self::Durations(counts, unit) => time(counts[row], unit, Value::Duration),
            Self::Mixed(values) => return read(&values[row]),
        };
        read(&value)
    }
}

/// One cell of a [`Frame`], or of a row.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An empty cell.
    #[default]
    Missing,
    /// NaN is missing.
    Double(f64),
    /// NaN is missing.
    Single(f32),
    /// A whole number, or a flag as 0 or 1.
    Integer(i64),
    /// A label, or anything else that a cell of a file may hold.
    Text(String),
    /// Nanoseconds since 1970, in UTC.
    Instant(i128),
    /// Nanoseconds since any start.
    Duration(i128),
}

impl Value {
    /// The reading that it is, if it is a plain number.
    #[inline]
    pub(super) fn reading(&self) -> Option<f32> {
        match *self {
            Self::Double(number) => Some(number as f32),
            Self::Single(number) => Some(number),
            Self::Integer(number) => Some(number as f32),
            _ => None,
        }
    }
}

/// As a file would have it, for labels and for messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Double(number) if !number.is_nan() => {
                f.write_str(zmij::Buffer::new().format(number))
            }
            Self::Single(number) if !number.is_nan() => {
                f.write_str(zmij::Buffer::new().format(number))
            }
            Self::Missing | Self::Double(_) | Self::Single(_) => Ok(()),
            Self::Integer(number) => number.fmt(f),
            Self::Text(ref text) => f.write_str(&text.replace(char::is_control, " ")),
            Self::Instant(nanos) => match Timestamp::from_nanosecond(nanos) {
                Ok(time) if nanos % DAY == 0 => Offset::UTC.to_datetime(time).date().fmt(f),
                Ok(time) => Offset::UTC.to_datetime(time).fmt(f),
                Err(_) => write!(f, "{nanos} ns"),
            },
            Self::Duration(nanos) => {
                let (sign, size) = (if nanos < 0 { "-" } else { "" }, nanos.saturating_abs());
                write!(f, "{sign}{}.{:09} s", size / SECOND, size % SECOND)
            }
        }
    }
}
