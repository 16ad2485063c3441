//! From the cells of a data row to what the predictor takes.

mod intake;
mod probe;
mod remarks;

use anyhow::{Context, Result};

pub(crate) use self::intake::{Bookmark, Intake};
use self::probe::{Probe, flag, ratio};
use super::bind::Binding;
use super::clock::{self, Clock};
use super::columns::{Columns, Time};
use super::moment;
use super::table::Table;
use super::tally::{Kind, excerpt};
use crate::dataset::{Event, Link, Row};

/// Steps that differ by this factor from those in training suggest another unit of time.
const ODD_STEP: f64 = 200.0;

/// A log that starts with this many steps back has its newest row first.
const BACKWARD_STEPS: u64 = 5;

/// One data row of a log.
pub(crate) struct Entry<'a> {
    pub row: Row<'a>,
    /// Whether the row does not follow from the one before, in a way that its ticks do not show.
    pub after_gap: bool,
    /// Its place in the file, from 1.
    pub number: u64,
    /// The time in seconds, if the row has one. Dates count from the first row.
    pub seconds: Option<f64>,
    /// The row's ticks before they wrap. Dates count from 1970, and a negative time from 2⁶⁴.
    pub time: u64,
    /// The row's series, from 0 in the order of their first rows. `after_gap` and the row's link
    /// are about the rows of this series alone.
    pub series: usize,
    /// The rows of the series before this one.
    pub place: u64,
}

/// The rows of one file, as a model reads them.
#[derive(Default)]
pub(crate) struct Rows {
    table: Table,
    /// The model's columns, with their numbers in this file.
    columns: Columns,
    inputs: Vec<Probe>,
    reward: Option<Probe>,
    terminal: Option<Probe>,
    truncated: Option<Probe>,
    clock: Option<Clock>,
    /// What the model knows of its clock.
    time: Time,
    /// For each series, its rows so far, and the file's restarts before the last of them.
    progress: Vec<(u64, u64)>,
    restarts: u64,
    readings: Vec<f32>,
    /// The last row's values in each series, where an empty cell keeps them or a reading is late.
    held: Vec<f32>,
    /// The steps that were far shorter and far longer than the usual one in training.
    odd_steps: [u64; 2],
    /// The latest steps that all went back in time.
    steps_back: u64,
    incomplete: u64,
    notes: Vec<String>,
}

impl Rows {
    /// `clock` makes that of the table, if it has the `model`'s column of times.
    pub(super) fn new(
        mut table: Table,
        model: &Columns,
        binding: Binding,
        clock: impl Fn(&Table, &Time) -> Clock,
    ) -> Self {
        let columns = binding.columns;
        let mut clock = columns.time.as_ref().map(|time| clock(&table, time));
        if let Some(clock) = &mut clock {
            clock.likely_order = model.format.date_order;
        }
        if let Some(gather) = &mut table.gather {
            gather.keep_only(&binding.all, model.form == table.layout.form);
        }
        table.series_column = columns.series.as_ref().map(|column| column.index());
        for reading in columns.readings.iter().chain(&columns.reward) {
            if let Some(unit) = columns.units.get(&reading.column.name) {
                let affixes = &mut table.layout.affixes[reading.column.index()];
                affixes.get_or_insert_default().unit.clone_from(unit);
            }
        }
        let (file, mut notes) = (&table.file, Vec::new());
        if binding.by_place && !model.headerless {
            notes.push(format!(
                "{file} has no header, so its columns are taken in the order of the model's log"
            ));
        }
        if table.reversed_rows.is_some() {
            notes.push(format!(
                "{file} has its newest row first, so it is read from its end"
            ));
        }
        if let (Some(column), None) = (&model.series, &columns.series) {
            let name = excerpt(&column.name);
            notes.push(format!(
                "{file} has no column `{name}`, so it is one series"
            ));
        }
        Self {
            inputs: columns.readings.iter().map(Probe::new).collect(),
            reward: columns.reward.as_ref().map(Probe::new),
            terminal: columns.terminal.as_ref().map(Probe::new),
            truncated: columns.truncated.as_ref().map(Probe::new),
            readings: vec![f32::NAN; columns.readings.len()],
            time: model.time.clone().unwrap_or_default(),
            table,
            columns,
            clock,
            notes,
            ..Self::default()
        }
    }

    /// The next data row, as soon as its line has arrived.
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        let read = self.read().with_context(|| self.table.file.clone())?;
        let Some((mut event, after_gap)) = read else {
            return Ok(None);
        };
        let series = self.table.series;
        if series == self.progress.len() {
            self.progress.push((0, self.restarts));
        }
        let (place, restarts) = self.progress[series];
        self.progress[series] = (place + 1, self.restarts);
        let now = self.clock.as_ref().and_then(|clock| clock.now(series));
        let origin = self.clock.as_ref().and_then(|clock| clock.origin);
        let ticks = |time: Option<_>| Some(clock::ticks(time?, self.time.tick?));
        let time = (ticks(origin).unwrap_or(0) + ticks(now).unwrap_or(0)) as u64;
        event.ticks = time as u32;
        let readings = &self.readings;
        Ok(Some(Entry {
            row: Row { readings, event },
            after_gap: after_gap || restarts != self.restarts,
            number: self.table.reversed_rows.map_or(self.table.row, |all| {
                (all + 1).saturating_sub(self.table.row)
            }),
            seconds: now.filter(|_| self.table.is_whole).map(moment::seconds),
            time,
            series,
            place,
        }))
    }

    /// The name of each series so far.
    pub(super) fn series(&self) -> impl Iterator<Item = &String> {
        self.table.series_names.iter()
    }

    /// What was assumed in order to read the file, which is then left out of the tally.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn read(&mut self) -> Result<Option<(Event, bool)>> {
        if !self.table.advance()? {
            return Ok(None);
        }
        self.restarts += u64::from(self.table.restarts);
        let mut event = Event {
            ticks: 0,
            reward: self.reward.as_ref().map_or(0.0, |_| f32::NAN),
            ratio: if self.columns.probabilities.is_some() {
                f32::NAN
            } else {
                1.0
            },
            link: Link::Cut,
        };
        let mut after_gap = false;
        if self.table.is_usable() {
            self.read_readings()?;
            if let Some(reward) = &self.reward {
                event.reward = reward.read(&mut self.table)?;
            }
            if let Some(both) = &self.columns.probabilities {
                event.ratio = ratio(&mut self.table, both)?;
            }
            event.link = self.link()?;
            after_gap = self.advance_clock()?;
        } else {
            self.readings.fill(f32::NAN);
            if let Some(column) = self.table.series_column.filter(|_| self.table.is_whole) {
                self.table.count_cell(Kind::Missing, column);
            }
        }
        self.incomplete += u64::from(self.readings.iter().any(|reading| reading.is_nan()));
        Ok(Some((event, after_gap)))
    }

    fn read_readings(&mut self) -> Result<()> {
        let (width, holds) = (self.readings.len(), self.columns.hold);
        let start = self.table.series * width;
        let looks_back = holds || self.columns.readings.iter().any(|it| it.is_late);
        if looks_back && self.held.len() <= start {
            self.held.resize(start + width, f32::NAN);
        }
        for (at, input) in self.inputs.iter_mut().enumerate() {
            self.readings[at] = match holds && self.table.cell(input.column).is_empty() {
                true => self.held[start + at],
                false => input.read(&mut self.table)?,
            };
            input.is_seen |= !self.readings[at].is_nan();
        }
        if looks_back {
            let values = self.readings.iter_mut().zip(&mut self.held[start..]);
            let is_first = self.table.series >= self.progress.len();
            for ((now, last), reading) in values.zip(&self.columns.readings) {
                let before = std::mem::replace(last, *now);
                if reading.is_late && !is_first {
                    *now = before;
                }
            }
        }
        Ok(())
    }

    /// Reads the row's time, and says whether it breaks the log where the ticks cannot show it.
    fn advance_clock(&mut self) -> Result<bool> {
        let Some(clock) = &mut self.clock else {
            return Ok(false);
        };
        let series = self.table.series;
        let before = clock.now(series);
        let Some(step) = clock.advance(&mut self.table, series)? else {
            let starts = before.is_none() && clock.now(series).is_some();
            return Ok(starts && series < self.progress.len());
        };
        self.steps_back = if step < 0 { self.steps_back + 1 } else { 0 };
        if self.steps_back >= BACKWARD_STEPS && self.steps_back + 1 == self.table.row {
            let problem = "runs backwards; a log with its newest row first must be named as a file";
            return Err(self.table.fault(clock.column, problem));
        }
        let Some((before, tick)) = before.zip(self.time.tick).filter(|_| self.time.is_timed())
        else {
            return Ok(step < 0);
        };
        let pace = moment::seconds(step) / self.time.step;
        self.odd_steps[0] += u64::from(0.0 < pace && pace < 1.0 / ODD_STEP);
        self.odd_steps[1] += u64::from(pace.is_finite() && pace > ODD_STEP);
        let elapsed = clock::ticks(before + step, tick) - clock::ticks(before, tick);
        let fits = i32::try_from(elapsed).is_ok();
        if !fits && step > 0 {
            self.table.count_cell(Kind::TimeJumps, clock.column);
        }
        Ok(!fits)
    }

    fn link(&mut self) -> Result<Link> {
        let mut is_set = |probe: &Option<Probe>| match probe {
            Some(probe) if probe.test.is_some() => Ok(Some(probe.read(&mut self.table)? == 1.0)),
            probe => flag(&mut self.table, probe.as_ref().map(|probe| probe.column)),
        };
        let (terminal, truncated) = (is_set(&self.terminal)?, is_set(&self.truncated)?);
        Ok(match (terminal, truncated) {
            (Some(true), _) => Link::Terminated,
            (Some(false), Some(false)) => Link::Continues,
            _ => Link::Cut,
        })
    }
}
