//! What a model knows of the log it came from. Models store these types as JSON: a field may be
//! added with a default, but none may be renamed or change its meaning.

use std::collections::BTreeMap;
use std::fmt;

use itertools::{Itertools, chain};
use serde::{Deserialize, Serialize};

use super::args::Format;
use super::moment::{Part, TimeUnit};
pub(crate) use crate::question::{Discount, Question, Test};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The columns that a model reads, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Columns {
    /// The readings in the predictor's order. The signals come last.
    pub readings: Vec<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reward: Option<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<Reading>,
    /// Whether the last row of each series is terminal.
    #[serde(skip_serializing_if = "is_default")]
    pub ends: bool,
    /// The column that tells the series apart. Without one, each file is a series.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probabilities: Option<Probabilities>,
    /// Whether an empty cell stands for the value above it.
    #[serde(skip_serializing_if = "is_default")]
    pub hold: bool,
    /// The unit of each column whose cells state one, by its name.
    #[serde(skip_serializing_if = "is_default")]
    pub units: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub form: Form,
    /// Columns in the log. A later log with no header must have as many.
    pub width: usize,
    /// Whether the log had no header, so that columns are known by their place alone.
    pub headerless: bool,
    /// The flags that the log was read with, missing-value codes among them.
    pub format: Format,
}

impl Columns {
    /// The columns of a model that names none: its clock's ticks if it has one, then its readings.
    pub fn by_place(has_clock: bool, readings: usize) -> Self {
        let column = |number| Column {
            name: format!("column {number}"),
            number,
        };
        let first = 1 + usize::from(has_clock);
        let width = first + readings - 1;
        // Any unit lets whole ticks through unchanged, as long as it is the tick's own.
        let unit = Some(TimeUnit::Ms);
        Self {
            readings: (first..=width).map(column).map(Reading::plain).collect(),
            time: has_clock.then(|| Time {
                column: column(1),
                unit,
                tick: unit,
                ..Time::default()
            }),
            width,
            headerless: true,
            ..Self::default()
        }
    }

    /// The name of each reading, with its test: `S1`, `OUTPUT=Sharp-Right-Turn`.
    pub fn names(&self) -> Vec<String> {
        self.readings.iter().map(Reading::to_string).collect()
    }

    /// The numbers that stand for a missing value of `reading`.
    pub fn missing_numbers(&self, reading: &Reading) -> impl Iterator<Item = f32> {
        let applies = |name: &str| name == reading.column.name;
        let codes = self.format.missing_codes().into_iter();
        codes
            .filter(move |(name, _)| reading.test.is_none() && name.is_none_or(applies))
            .filter_map(|(_, code)| super::number::plain::<f32>(code))
            .filter(|code| code.is_finite())
    }

    /// The columns that say when and where a row was taken.
    pub(super) fn keys(&self) -> impl Iterator<Item = &Column> {
        chain(self.time.iter().flat_map(Time::columns), &self.series)
    }

    /// The other columns that learning reads, but for any `Reading` that is not `wanted`.
    pub(super) fn outcomes(&self, wanted: fn(&&Reading) -> bool) -> impl Iterator<Item = &Column> {
        let tested = chain!(&self.terminal, &self.reward, &self.truncated).filter(wanted);
        let both = self.probabilities.iter();
        let both = both.flat_map(|both| [&both.target, &both.behavior]);
        chain!(tested.map(|it| &it.column), both)
    }

    /// Says that the model takes no ticks. The time then only shows where a log restarts.
    pub fn drop_clock(&mut self) {
        if let Some(time) = &mut self.time {
            (time.tick, time.by_row) = (None, false);
        }
    }
}

/// How a log lays out its readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Form {
    /// A column for each reading.
    #[default]
    Table,
    /// A row for each reading, with its name in one column and its value in another.
    LongTable,
    JsonLines,
    /// Such as `temp = 21.5`.
    NamedLines,
}

/// One column of a log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    /// Its place in the row, from 1.
    pub number: usize,
}

impl Column {
    /// Its place in the row, from 0.
    pub(super) fn index(&self) -> usize {
        self.number - 1
    }
}

/// One number that the predictor is given: a column's value, or 1 where a test of it holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    #[serde(flatten)]
    pub column: Column,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<Test>,
    /// For a direction, one full turn. Otherwise zero.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: f32,
    /// Whether it is taken from the row before, as an action is: a device knows what it has set so
    /// far, and not yet what it will.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_late: bool,
}

impl Reading {
    pub fn plain(column: Column) -> Self {
        Self {
            column,
            test: None,
            turn: 0.0,
            is_late: false,
        }
    }

    /// The text that the cell is compared with, if it is not read as a number.
    pub fn text(&self) -> Option<&str> {
        match &self.test {
            Some(Test::Equals(text) | Test::Marks(text)) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.column.name)?;
        match &self.test {
            None => Ok(()),
            Some(Test::Equals(text) | Test::Marks(text)) => write!(f, "={text}"),
            Some(Test::Below(limit)) => write!(f, "<{limit}"),
            Some(Test::Above(limit)) => write!(f, ">{limit}"),
            Some(Test::AtMost(limit)) => write!(f, "<={limit}"),
            Some(Test::AtLeast(limit)) => write!(f, ">={limit}"),
        }
    }
}

/// The log's clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Time {
    #[serde(flatten)]
    pub column: Column,
    /// The column of dates, where `column` holds only the time of day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<Column>,
    /// Every column of a time that is spread in any other way, `column` first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<(Column, Part)>,
    /// The usual step between rows in training, in seconds, where the questions are timed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: f64,
    /// The unit of plain numbers in the column. None for dates, and for Unix times, whose size
    /// gives their unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<TimeUnit>,
    /// One tick of the predictor's clock. None where the discount is by the row: the time then
    /// only shows where the log restarts, and the predictor needs no clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick: Option<TimeUnit>,
    /// Whether the questions count rows, so that the ticks only tell the time of day and week.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_row: bool,
}

impl Time {
    /// What each column holds, unless there is only one.
    pub(super) fn parts(&self) -> Vec<(Column, Part)> {
        match self.date.clone() {
            Some(date) => vec![(date, Part::Date), (self.column.clone(), Part::TimeOfDay)],
            None => self.parts.clone(),
        }
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = &Column> {
        let later = self.parts.iter().skip(1).map(|(column, _)| column);
        chain!(&self.date, [&self.column], later)
    }

    /// Whether a question is about elapsed time.
    pub(super) fn is_timed(&self) -> bool {
        self.tick.is_some() && !self.by_row
    }

    /// The value of `--time` that names it.
    pub fn flag(&self) -> String {
        self.columns().map(|column| &column.name).join(",")
    }
}

/// The probabilities of the logged action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Probabilities {
    pub target: Column,
    pub behavior: Column,
}
