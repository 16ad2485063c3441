//! From the cells of a data row to what the predictor takes.

use anyhow::{Result, bail};

use super::bind::Binding;
use super::clock::{self, Clock};
use super::columns::{Columns, Test};
use super::moment::{self, TimeUnit};
use super::number::{self, Mark, NoNumber, Numbers};
use super::table::Table;
use super::tally::{Kind, Tally};
use crate::dataset::{Event, Link, Row};

/// The importance ratio given to an action that the behaviour policy was said never to take.
const MAX_RATIO: f32 = 1e6;

/// One data row of a log.
pub(crate) struct Entry<'a> {
    pub row: Row<'a>,
    /// Whether the row does not follow from the one before, in a way that its ticks do not show.
    pub after_gap: bool,
    /// From 1.
    pub number: u64,
    /// The time in seconds, if the row has one. Dates count from the first row.
    pub seconds: Option<f64>,
}

/// The rows of one file, as a model reads them.
pub(crate) struct Rows {
    table: Table,
    binding: Binding,
    tests: Vec<Option<Test>>,
    /// The number that each test of equality stands for, if it is one.
    operands: Vec<Option<f32>>,
    clock: Option<Clock>,
    tick: Option<TimeUnit>,
    readings: Vec<f32>,
    incomplete: u64,
    pub(super) notes: Vec<String>,
}

impl Rows {
    pub(super) fn new(
        table: Table,
        columns: &Columns,
        binding: Binding,
        clock: Option<Clock>,
    ) -> Self {
        let tests: Vec<_> = columns
            .readings
            .iter()
            .map(|reading| reading.test.clone())
            .collect();
        let operand = |test: &Option<Test>| match test {
            Some(Test::Equals(text) | Test::Marks(text)) => {
                let number = Numbers::new(None, Some(Mark::Comma)).read(text).ok();
                number.or(number::flag(text).map(f32::from))
            }
            _ => None,
        };
        Self {
            operands: tests.iter().map(operand).collect(),
            readings: vec![f32::NAN; tests.len()],
            tick: columns.time.as_ref().and_then(|time| time.tick),
            incomplete: 0,
            notes: Vec::new(),
            tests,
            table,
            binding,
            clock,
        }
    }

    /// The next data row, as soon as its line has arrived.
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        match self.read() {
            Ok(read) => Ok(read.map(|(event, after_gap, seconds)| Entry {
                row: Row {
                    readings: &self.readings,
                    event,
                },
                after_gap,
                number: self.table.row,
                seconds,
            })),
            Err(error) => Err(error.context(self.table.file.clone())),
        }
    }

    /// What was assumed in order to read the file, which is then left out of the tally.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// Adds what was met with so far to `tally`.
    pub fn add_to(&self, tally: &mut Tally) {
        tally.rows += self.table.row;
        tally.incomplete_rows += self.incomplete;
        tally.notes.extend_from_slice(&self.notes);
        for count in self.table.counts() {
            if count.kind == Kind::HugeRatio {
                tally.warnings.push(format!(
                    "{count}. A logged action cannot have had no chance, so the off-policy \
                     estimate is not to be trusted; the ratio is held to {MAX_RATIO}"
                ));
            } else if count.kind == Kind::TimeRepeats
                && self.tick.is_some()
                && count.count * 3 > self.table.row
            {
                tally.warnings.push(format!(
                    "{count}. The clock is coarser than the rows; if they come at a steady rate, \
                     --gamma suits this log better than --horizon"
                ));
            } else if count.kind.is_alarming() && count.count * 20 > self.table.row {
                tally.warnings.push(format!(
                    "{count}: over 5% of the rows. `tinytd inspect` shows how the file was read"
                ));
            }
            tally.counts.push(count);
        }
    }

    fn read(&mut self) -> Result<Option<(Event, bool, Option<f64>)>> {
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
        let mut after_gap = self.table.restarts;
        if self.table.is_whole {
            for at in 0..self.readings.len() {
                self.readings[at] = self.reading(at)?;
            }
            if let Some(column) = self.binding.reward {
                event.reward = self.number(column)?;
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
        let now = self
            .clock
            .as_ref()
            .filter(|clock| clock.has_started())
            .map(|clock| clock.now);
        if let Some((now, tick)) = now.zip(self.tick) {
            event.ticks = clock::ticks(now, tick) as u32;
        }
        Ok(Some((
            event,
            after_gap,
            now.filter(|_| self.table.is_whole).map(moment::seconds),
        )))
    }

    /// Reads the row's time, and says whether it breaks the log where the ticks cannot show it.
    fn advance_clock(&mut self) -> Result<bool> {
        let Some(clock) = &mut self.clock else {
            return Ok(false);
        };
        let had_started = clock.has_started();
        let Some(step) = clock.advance(&mut self.table)? else {
            return Ok(!had_started && clock.has_started() && self.table.row > 1);
        };
        let Some(tick) = self.tick else {
            return Ok(step < 0);
        };
        let elapsed = clock::ticks(clock.now, tick) - clock::ticks(clock.now - step, tick);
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
            Err(NoNumber::Missing) => Kind::Missing,
            Err(NoNumber::Text) => Kind::Unreadable,
        };
        self.table.count_cell(kind, column);
        Ok(f32::NAN)
    }

    fn reading(&mut self, at: usize) -> Result<f32> {
        let column = self.binding.readings[at];
        let holds: fn(&f32, &f32) -> bool;
        let limit;
        (holds, limit) = match self.tests[at] {
            None => return self.number(column),
            Some(Test::Equals(_) | Test::Marks(_)) => return Ok(self.equals(at)),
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

    fn equals(&mut self, at: usize) -> f32 {
        let column = self.binding.readings[at];
        let number = self.operands[at].map(|_| self.table.reading(column));
        let cell = self.table.cell(column);
        let (text, blank_is_zero) = match &self.tests[at] {
            Some(Test::Marks(text)) => (text.as_str(), true),
            Some(Test::Equals(text)) => (text.as_str(), false),
            _ => ("", false),
        };
        if same_label(cell, text) {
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
            || self.table.is_missing_code(cell);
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
        let terminal = self.flag(self.binding.terminal)?;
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

/// Whether two labels differ only in letter case, the form of their characters or a full stop.
pub(super) fn same_label(one: &str, other: &str) -> bool {
    let (one, other) = (one.trim_end_matches('.'), other.trim_end_matches('.'));
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    number::plain_characters(one).to_lowercase() == number::plain_characters(other).to_lowercase()
}
