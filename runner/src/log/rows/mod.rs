//! From the cells of a data row to what the predictor takes.

mod remarks;

use anyhow::{Result, bail};

use super::bind::Binding;
use super::clock::{self, Clock};
use super::columns::{Columns, Test};
use super::moment::{self, TimeUnit};
use super::names::fold;
use super::number::{self, NoNumber};
use super::series::Series;
use super::table::Table;
use super::tally::{Kind, excerpt};
use crate::dataset::{Event, Link, Row};

/// The importance ratio given to an action that the behaviour policy was said never to take.
const MAX_RATIO: f32 = 1e6;

/// Steps that differ by this factor from those in training suggest another unit of time.
const ODD_STEP: f64 = 200.0;

/// One data row of a log.
pub(crate) struct Entry<'a> {
    pub row: Row<'a>,
    /// Whether the row does not follow from the one before, in a way that its ticks do not show.
    pub after_gap: bool,
    /// From 1.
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
    /// Whether this is the first row of its series.
    pub is_new: bool,
}

/// The rows of one file, as a model reads them.
pub(crate) struct Rows {
    table: Table,
    binding: Binding,
    /// The test of each reading, then those of the reward and the terminal flag.
    tests: Vec<Option<Test>>,
    series: Series,
    /// For each series, its rows so far, and the file's restarts before the last of them.
    progress: Vec<(u64, u64)>,
    restarts: u64,
    /// Whether a question is about elapsed time.
    is_timed: bool,
    /// The number that each test of equality stands for, if it is one.
    operands: Vec<Option<f32>>,
    clock: Option<Clock>,
    tick: Option<TimeUnit>,
    readings: Vec<f32>,
    /// The readings that stand in each series, where an empty cell keeps the one above.
    held: Option<Vec<f32>>,
    /// Whether each reading has had a value.
    is_seen: Vec<bool>,
    /// The usual step in training, and the steps that were far shorter and far longer.
    usual_step: f64,
    odd_steps: [u64; 2],
    incomplete: u64,
    notes: Vec<String>,
}

impl Rows {
    pub(super) fn new(
        mut table: Table,
        columns: &Columns,
        binding: Binding,
        mut clock: Option<Clock>,
    ) -> Self {
        clock.iter_mut().for_each(|clock| clock.assume(columns));
        if let Some(gather) = &mut table.gather {
            gather.keep_only(&binding.all, columns.form == table.layout.form);
        }
        let places = binding.readings.iter().chain(&binding.reward);
        for (reading, &place) in columns.readings.iter().chain(&columns.reward).zip(places) {
            if let Some(unit) = columns.units.get(&reading.column.name) {
                let affixes = table.layout.affixes[place].get_or_insert_default();
                affixes.unit.clone_from(unit);
            }
        }
        let note = (binding.by_place && !columns.headerless).then(|| {
            format!(
                "{} has no header, so its columns are taken in the order of the model's log",
                table.file
            )
        });
        let absent = columns.series.as_ref().filter(|_| binding.series.is_none());
        let is_one = absent.map(|column| {
            format!(
                "{} has no column `{}`, so it is one series",
                table.file,
                excerpt(&column.name)
            )
        });
        let others = [&columns.reward, &columns.terminal].map(Option::as_ref);
        let readings = columns.readings.iter().map(Some).chain(others);
        let tests: Vec<_> = readings.map(|reading| reading?.test.clone()).collect();
        let operand = |test: &Option<Test>| match test {
            Some(Test::Equals(text) | Test::Marks(text)) => {
                number::plain(text).or(number::flag(text).map(f32::from))
            }
            _ => None,
        };
        Self {
            operands: tests.iter().map(operand).collect(),
            readings: vec![f32::NAN; columns.readings.len()],
            series: Series::new(binding.series),
            progress: Vec::new(),
            restarts: 0,
            is_timed: columns
                .time
                .as_ref()
                .is_some_and(|time| time.tick.is_some() && !time.by_row),
            tick: columns.time.as_ref().and_then(|time| time.tick),
            incomplete: 0,
            notes: note.into_iter().chain(is_one).collect(),
            held: columns.hold.then(Vec::new),
            is_seen: vec![false; columns.readings.len()],
            usual_step: columns.time.as_ref().map_or(0.0, |time| time.step),
            odd_steps: [0; 2],
            tests,
            table,
            binding,
            clock,
        }
    }

    /// The next data row, as soon as its line has arrived.
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        let file = |error: anyhow::Error, table: &Table| error.context(table.file.clone());
        let read = self.read().map_err(|error| file(error, &self.table))?;
        let Some((mut event, after_gap)) = read else {
            return Ok(None);
        };
        let series = self.series.present;
        self.progress
            .resize(self.progress.len().max(series + 1), (0, self.restarts));
        let (place, restarts) = self.progress[series];
        self.progress[series] = (place + 1, self.restarts);
        let now = self.clock.as_ref().and_then(|clock| clock.now(series));
        let origin = self.clock.as_ref().and_then(|clock| clock.origin);
        let ticks = |time: Option<_>| {
            time.zip(self.tick)
                .map_or(0, |(time, tick)| clock::ticks(time, tick))
        };
        let time = (ticks(origin) + ticks(now)) as u64;
        event.ticks = time as u32;
        Ok(Some(Entry {
            row: Row {
                readings: &self.readings,
                event,
            },
            after_gap: after_gap || restarts != self.restarts,
            number: self.table.row,
            seconds: now.filter(|_| self.table.is_whole).map(moment::seconds),
            time,
            series,
            place,
            is_new: place == 0,
        }))
    }

    /// The name and the number of each series so far.
    pub(super) fn series(&self) -> impl Iterator<Item = (&String, &usize)> {
        self.series.numbers.iter()
    }

    /// What was assumed in order to read the file, which is then left out of the tally.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn read(&mut self) -> Result<Option<(Event, bool)>> {
        if !self.table.advance()? {
            return Ok(None);
        }
        let mut event = Event {
            ticks: 0,
            reward: if self.binding.reward.is_some() {
                f32::NAN
            } else {
                0.0
            },
            ratio: if self.binding.probabilities.is_some() {
                f32::NAN
            } else {
                1.0
            },
            link: Link::Continues,
        };
        let mut after_gap = false;
        self.restarts += u64::from(self.table.restarts);
        let is_named = self.series.advance(&self.table)?;
        if let Some(column) = self
            .series
            .column
            .filter(|_| self.table.is_whole && !is_named)
        {
            self.table.count_cell(Kind::Missing, column);
        }
        if self.table.is_whole && is_named {
            self.read_readings()?;
            if let Some(column) = self.binding.reward {
                event.reward = self.reading(self.readings.len(), column)?;
            }
            if let Some((target, behavior)) = self.binding.probabilities {
                event.ratio = self.ratio(target, behavior)?;
            }
            event.link = self.link()?;
            after_gap |= self.advance_clock()?;
        } else {
            self.readings.fill(f32::NAN);
            event.link = Link::Cut;
        }
        self.incomplete += u64::from(self.readings.iter().any(|reading| reading.is_nan()));
        Ok(Some((event, after_gap)))
    }

    fn read_readings(&mut self) -> Result<()> {
        let width = self.readings.len();
        let start = self.series.present * width;
        if let Some(held) = self.held.as_mut().filter(|held| held.len() <= start) {
            held.resize(start + width, f32::NAN);
        }
        for at in 0..width {
            let column = self.binding.readings[at];
            self.readings[at] = match &self.held {
                Some(held) if self.table.cell(column).is_empty() => held[start + at],
                _ => self.reading(at, column)?,
            };
            self.is_seen[at] |= !self.readings[at].is_nan();
        }
        if let Some(held) = &mut self.held {
            held[start..][..width].copy_from_slice(&self.readings);
        }
        Ok(())
    }

    /// Reads the row's time, and says whether it breaks the log where the ticks cannot show it.
    fn advance_clock(&mut self) -> Result<bool> {
        let Some(clock) = &mut self.clock else {
            return Ok(false);
        };
        let series = self.series.present;
        let before = clock.now(series);
        let Some(step) = clock.advance(&mut self.table, series)? else {
            return Ok(before.is_none()
                && clock.now(series).is_some()
                && series < self.progress.len());
        };
        let Some((before, tick)) = before.zip(self.tick).filter(|_| self.is_timed) else {
            return Ok(step < 0);
        };
        let pace = moment::seconds(step) / self.usual_step;
        self.odd_steps[0] += u64::from(0.0 < pace && pace < 1.0 / ODD_STEP);
        self.odd_steps[1] += u64::from(pace.is_finite() && pace > ODD_STEP);
        let elapsed = clock::ticks(before + step, tick) - clock::ticks(before, tick);
        let fits = i32::try_from(elapsed).is_ok();
        if !fits && step > 0 {
            self.table.count_cell(Kind::TimeJumps, clock.column);
        }
        Ok(!fits)
    }

    /// The number in `column`, or NaN.
    fn number(&mut self, column: usize) -> Result<f32> {
        let kind = match self.table.reading(column) {
            Ok(number) => return Ok(number),
            Err(NoNumber::Ambiguous) => return self.table.refuse_ambiguous(column),
            // In a gathered row this only says that the reading came at another time.
            Err(_) if self.table.gather.is_some() && self.table.cell(column).is_empty() => {
                return Ok(f32::NAN);
            }
            Err(NoNumber::Missing) => Kind::Missing,
            Err(NoNumber::Text) => Kind::Unreadable,
        };
        self.table.count_cell(kind, column);
        Ok(f32::NAN)
    }

    fn reading(&mut self, at: usize, column: usize) -> Result<f32> {
        let holds: fn(&f32, &f32) -> bool;
        let limit;
        (holds, limit) = match self.tests[at] {
            None => return self.number(column),
            Some(Test::Equals(_) | Test::Marks(_)) => return Ok(self.equals(at, column)),
            Some(Test::Below(limit)) => (f32::lt as _, limit),
            Some(Test::Above(limit)) => (f32::gt as _, limit),
            Some(Test::AtMost(limit)) => (f32::le as _, limit),
            Some(Test::AtLeast(limit)) => (f32::ge as _, limit),
        };
        let number = self.number(column)?;
        Ok(if number.is_nan() {
            number
        } else {
            holds(&number, &limit).into()
        })
    }

    fn equals(&mut self, at: usize, column: usize) -> f32 {
        let number = self.operands[at].map(|_| self.table.reading(column));
        let cell = self.table.cell(column);
        let (text, blank_is_zero) = match &self.tests[at] {
            Some(Test::Marks(text)) => (text.as_str(), true),
            Some(Test::Equals(text)) => (text.as_str(), false),
            _ => ("", false),
        };
        if fold(cell) == fold(text) {
            return 1.0;
        }
        // Among labels, `None` and `-` are labels too.
        let is_label = ["none", "nil", "-"]
            .iter()
            .any(|label| label.eq_ignore_ascii_case(cell));
        let is_blank = number::is_missing(cell) && !is_label;
        let is_cut = self.table.may_be_cut(column) && text.starts_with(cell);
        let is_missing = is_blank
            || is_cut
            || number == Some(Err(NoNumber::Missing))
            || self.table.is_missing_code(column);
        if is_missing && !blank_is_zero {
            self.table.count_cell(Kind::Missing, column);
            return f32::NAN;
        }
        number
            .is_some_and(|number| number.ok() == self.operands[at])
            .into()
    }

    fn ratio(&mut self, target: usize, behavior: usize) -> Result<f32> {
        let (chance, logged) = (self.probability(target)?, self.probability(behavior)?);
        if logged >= 1.0 / MAX_RATIO || logged.is_nan() || chance.is_nan() {
            return Ok(chance / logged);
        }
        self.table.count_cell(Kind::HugeRatio, behavior);
        Ok(if chance == 0.0 {
            0.0
        } else {
            (chance / logged.abs()).min(MAX_RATIO)
        })
    }

    fn probability(&mut self, column: usize) -> Result<f32> {
        let is_percent = self.table.cell(column).ends_with('%');
        let number = self.number(column)? / if is_percent { 100.0 } else { 1.0 };
        if number < 0.0 {
            bail!(self.table.fault(column, "is not a probability, which is from 0 to 1; if it is a logarithm, take its exponential"));
        }
        // A softmax can pass 1 by its rounding.
        if number > 1.000_001 {
            bail!(
                self.table
                    .fault(column, "is not a probability, which is from 0 to 1")
            );
        }
        Ok(number)
    }

    fn link(&mut self) -> Result<Link> {
        let at = self.readings.len() + 1;
        let terminal = match self.binding.terminal {
            Some(column) if self.tests[at].is_some() => Some(self.reading(at, column)? == 1.0),
            column => self.flag(column)?,
        };
        let truncated = self.flag(self.binding.truncated)?;
        Ok(match (terminal, truncated) {
            (Some(true), _) => Link::Terminated,
            (Some(false), Some(false)) => Link::Continues,
            _ => Link::Cut,
        })
    }

    /// Whether a flag is set, if that can be told. An empty cell is a flag that is not set.
    fn flag(&mut self, column: Option<usize>) -> Result<Option<bool>> {
        let Some(column) = column else {
            return Ok(Some(false));
        };
        // A missing-value code of 0 is meant for the sensors.
        let reading = match self.table.number(column) {
            Ok(0.0) => Ok(0.0),
            _ => self.table.reading(column),
        };
        match (reading, self.table.cell(column)) {
            (Ok(0.0), _) | (_, "" | "f" | "F" | "n" | "N") => Ok(Some(false)),
            (Ok(1.0), _) | (_, "t" | "T" | "y" | "Y" | "x" | "X") => Ok(Some(true)),
            (Err(reason), _)
                if reason == NoNumber::Missing
                    || self.table.may_be_cut(column)
                    || self.table.layout.valued[column] =>
            {
                self.table.count_cell(Kind::MissingFlag, column);
                Ok(None)
            }
            _ => bail!(
                self.table
                    .fault(column, "is not a flag; write 1 or 0, true or false")
            ),
        }
    }
}
