//! Rows that a program hands over one at a time, and may take back.

use anyhow::{Context, Result, bail};
use itertools::{Itertools, chain};

use super::{Entry, Rows};
use crate::log::args::Format;
use crate::log::bind::{Binding, Purpose};
use crate::log::clock::Clock;
use crate::log::columns::{Column, Columns, Reading, Time};
use crate::log::frame::{Frame, Value, Values};
use crate::log::layout::Layout;
use crate::log::names::Names;
use crate::log::table::{Place, Table};
use crate::log::tally::{Tally, excerpt};

/// What a row needs a column for.
#[derive(Clone, PartialEq)]
enum Need {
    Always,
    /// For learning. Otherwise this stands in its place.
    Outcome(Value),
    /// It is followed if it is there. Otherwise this stands in its place.
    Optional(Value),
}

/// A reader of rows that have a value, or none, for each of a model's columns.
pub(crate) struct Intake {
    columns: Columns,
    wanted: Vec<(Column, Need)>,
    /// It is made for the first row, which shows whether rows have a time.
    rows: Option<Rows>,
}

/// All that reading a row changes.
pub(crate) struct Bookmark(Option<Progress>);

struct Progress {
    table: Place,
    clock: Option<Clock>,
    series: Vec<(u64, u64)>,
    held: Vec<f32>,
    odd_steps: [u64; 2],
    steps_back: u64,
    incomplete: u64,
}

impl Intake {
    /// Each row's readings end with the flags of the `actions`, which only learning needs.
    pub fn new(columns: &Columns, actions: &[Reading]) -> Self {
        let taken = actions.first().map(|it| {
            let first = Value::Text(it.text().unwrap_or_default().into());
            (&it.column, Need::Outcome(first))
        });
        // A caller may ask what an action would do before it has chosen one.
        let readings = columns.readings.iter().map(|it| match it.is_late {
            true => (&it.column, Need::Optional(Value::Missing)),
            false => (&it.column, Need::Always),
        });
        let clock = columns.time.iter().flat_map(|time| {
            let need = time
                .tick
                .map_or(Need::Optional(Value::Missing), |_| Need::Always);
            time.columns().map(move |column| (column, need.clone()))
        });
        let rewards = columns.reward.iter().map(|it| &it.column);
        let chances = columns
            .probabilities
            .iter()
            .flat_map(|it| [&it.target, &it.behavior]);
        let flags = chain(&columns.terminal, &columns.truncated).map(|it| &it.column);
        let wanted = chain!(
            readings,
            clock,
            (columns.series.iter()).map(|it| (it, Need::Optional(Value::Integer(0)))),
            taken,
            rewards.map(|it| (it, Need::Outcome(Value::Integer(0)))),
            chances.map(|it| (it, Need::Outcome(Value::Integer(1)))),
            flags.map(|it| (it, Need::Optional(Value::Missing))),
        );
        let wanted = wanted.unique_by(|(column, _)| &column.name);
        Self {
            wanted: wanted
                .map(|(column, need)| (column.clone(), need))
                .collect(),
            columns: Columns {
                readings: [&columns.readings, actions].concat(),
                ..columns.clone()
            },
            rows: None,
        }
    }

    /// The columns of a row, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.wanted.iter().map(|(column, _)| column.name.as_str())
    }

    /// Where each of those is among a caller's `names`, by the rules for a file's header.
    pub fn places(&self, names: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let names = Names::new(names);
        let by_place = (self.columns.headerless || names.is_headerless())
            && names.len() == self.columns.width
            && self.names().any(|name| names.named(name).is_none());
        let place = |(column, _): &(Column, Need)| match by_place {
            true => Some(column.index()),
            false => names.named(&column.name),
        };
        let places = self.wanted.iter().map(place).collect_vec();
        // `t` and `T` must not both fall back on the one that is there.
        let is_own = |at: usize, name: &str| {
            names.get(at) == name || places.iter().filter(|&&it| it == Some(at)).count() == 1
        };
        let named = places.iter().zip(self.names());
        named
            .map(|(place, name)| place.filter(|&at| is_own(at, name)))
            .collect()
    }

    /// Whether two rows tell of the same readings at the same time, whatever followed them.
    pub fn is_same(&self, one: &[Option<Value>], other: &[Option<Value>]) -> bool {
        let is_nan = |value: &Option<Value>| {
            value
                .as_ref()
                .and_then(Value::reading)
                .is_some_and(f32::is_nan)
        };
        let mut pairs = self.wanted.iter().zip(one.iter().zip(other));
        pairs.all(|((column, need), (one, other))| {
            let is_key = *need == Need::Always || self.columns.keys().contains(column);
            !is_key || one == other || (is_nan(one) && is_nan(other))
        })
    }

    /// Refuses a row that lacks a column which it needs.
    pub fn check(&self, row: &[Option<Value>], purpose: Purpose) -> Result<()> {
        self.values(row, purpose)
            .try_for_each(|value| value.map(drop))
    }

    fn values<'a>(
        &'a self,
        row: &'a [Option<Value>],
        purpose: Purpose,
    ) -> impl Iterator<Item = Result<&'a Value>> {
        let wanted = self.wanted.iter().enumerate();
        wanted.map(
            move |(at, (column, need))| match (row.get(at).and_then(Option::as_ref), need) {
                (_, Need::Outcome(value)) if purpose == Purpose::Predicting => Ok(value),
                (Some(value), _) | (None, Need::Optional(value)) => Ok(value),
                (None, _) => bail!("the row lacks the column `{}`", excerpt(&column.name)),
            },
        )
    }

    /// Reads the next row.
    pub fn read(&mut self, row: &[Option<Value>], purpose: Purpose) -> Result<Entry<'_>> {
        let values: Vec<Value> = self
            .values(row, purpose)
            .map_ok(Value::clone)
            .try_collect()?;
        if self.rows.is_none() {
            self.rows = Some(self.open(row, &values)?);
        }
        let rows = self.rows.as_mut().context("the reader was just made")?;
        if let Some(cursor) = &mut rows.table.cursor {
            cursor.supply(values.into_iter());
        }
        rows.next()?.context("the row was not read")
    }

    fn open(&self, row: &[Option<Value>], values: &[Value]) -> Result<Rows> {
        let mut columns = self.columns.clone();
        let is_given = |column: &Column| {
            let place = self.names().position(|name| name == column.name);
            place.and_then(|at| row.get(at)?.as_ref()).is_some()
        };
        columns.time.take_if(|time| !is_given(&time.column));
        columns.headerless = false;
        let format = Format {
            names: Vec::new(),
            ..columns.format.clone()
        };
        let values = values
            .iter()
            .map(|value| Values::Mixed(vec![value.clone()]));
        let frame = Frame::new(self.names().zip(values))?;
        let layout = Layout::of_frame(&frame, &format)?;
        let binding = Binding::new(&columns, &layout, Purpose::Learning)?;
        let table = Table::of_frame("the rows", &frame.into(), layout, &format);
        let clock = |table: &Table, time: &Time| Clock::new(table, time, &Format::default());
        Ok(Rows::new(table, &columns, binding, clock))
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.rows.as_ref().map(|rows| Progress {
            table: rows.table.place(),
            clock: rows.clock.clone(),
            series: rows.progress.clone(),
            held: rows.held.clone(),
            odd_steps: rows.odd_steps,
            steps_back: rows.steps_back,
            incomplete: rows.incomplete,
        }))
    }

    /// Takes back the rows since `bookmark`.
    pub fn rewind(&mut self, bookmark: Bookmark) {
        let (Some(rows), Some(before)) = (&mut self.rows, bookmark.0) else {
            self.rows = None;
            return;
        };
        rows.table.return_to(before.table);
        (rows.clock, rows.progress, rows.held) = (before.clock, before.series, before.held);
        (rows.odd_steps, rows.steps_back) = (before.odd_steps, before.steps_back);
        rows.incomplete = before.incomplete;
    }

    /// Adds what was met with so far to `tally`.
    pub fn add_to(&self, tally: &mut Tally) {
        self.rows.iter().for_each(|rows| rows.add_to(tally));
    }
}
