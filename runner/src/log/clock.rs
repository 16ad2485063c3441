//! From a column of times to the ticks of a device's clock.

use anyhow::{Result, bail};

use super::args::Format;
use super::columns::Columns;
use super::moment::{self, DAY, DateOrder, Moment, Nanos, Part, SECOND, TimeUnit, seconds};
use super::names::stated_unit;
use super::number::NoNumber;
use super::table::Table;
use super::tally::Kind;

/// Follows the time through the rows of one file.
#[derive(Clone, Debug)]
pub(super) struct Clock {
    pub column: usize,
    /// The columns of a time that is spread over several.
    parts: Vec<(usize, Part)>,
    /// The unit of plain numbers, once known.
    pub unit: Option<TimeUnit>,
    /// Whether `unit` came from the size of a Unix time.
    pub is_unix: bool,
    /// The orders under which every date so far is valid.
    pub orders: [bool; 3],
    /// The order to assume if nothing else tells.
    likely_order: Option<DateOrder>,
    /// The unit to assume if nothing else tells.
    likely_unit: Option<TimeUnit>,
    /// The unit to take in place of an error, and whether it was taken.
    last_resort: Option<TimeUnit>,
    pub is_guess: bool,
    /// The last time of each series, as written and with every wrap undone.
    tracks: Vec<Option<(Reading, Nanos)>>,
    /// The time since 1970 of the first date, which the others count from.
    pub origin: Option<Nanos>,
}

/// One row's time.
#[derive(Clone, Copy, Debug)]
enum Reading {
    /// A whole number, which may wrap at 32 bits, and the length of its unit.
    Counter(i128, Nanos),
    Elapsed(Nanos),
    OfDay(Nanos),
    Dated([Option<Nanos>; 3]),
}

impl Reading {
    fn nanos(self) -> Option<Nanos> {
        match self {
            Self::Counter(count, unit) => Some(count * unit),
            Self::Elapsed(nanos) | Self::OfDay(nanos) => Some(nanos),
            Self::Dated(_) => None,
        }
    }
}

/// The unit that a column's name, its row of units or its cells state.
pub(super) fn unit_of(table: &Table, column: usize) -> Option<TimeUnit> {
    let layout = &table.layout;
    stated_unit(layout.names.written(column)).or_else(|| stated_unit(layout.units.get(column)))
}

impl Clock {
    pub fn new(table: &Table, column: usize, parts: Vec<(usize, Part)>, format: &Format) -> Self {
        Self {
            column,
            parts,
            unit: format.time_unit.or_else(|| unit_of(table, column)),
            is_unix: false,
            orders: DateOrder::ALL
                .map(|other| format.date_order.is_none_or(|order| order == other)),
            likely_order: None,
            likely_unit: None,
            last_resort: None,
            is_guess: false,
            tracks: Vec::new(),
            origin: None,
        }
    }

    /// Takes from a model's columns what this file leaves open.
    pub fn assume(&mut self, columns: &Columns) {
        self.likely_order = columns.format.date_order;
        if let Some(time) = &columns.time {
            self.likely_unit = time.unit;
            // Where the discount is by the row, any unit shows the order of the times.
            self.last_resort = (time.tick.is_none() || time.by_row).then_some(TimeUnit::S);
        }
    }

    /// Lets a number with no unit be taken for seconds, where only the order of times matters.
    pub fn guess_unit(&mut self) {
        self.last_resort = Some(TimeUnit::S);
    }

    /// The time of a series, once it has one.
    pub fn now(&self, series: usize) -> Option<Nanos> {
        Some(self.tracks.get(series).copied()??.1)
    }

    /// Whether the times are dates or Unix times.
    pub fn is_calendar(&self) -> bool {
        let is_unix = |&(reading, now): &(Reading, Nanos)| {
            !matches!(reading, Reading::OfDay(_)) && unix_unit(seconds(now)) == Some(TimeUnit::S)
        };
        self.origin.is_some() || (!self.is_guess && self.tracks.iter().flatten().any(is_unix))
    }

    /// The time at which a series starts.
    fn start(&mut self, reading: Reading) -> Nanos {
        let Reading::Dated(dates) = reading else {
            return reading.nanos().unwrap_or(0);
        };
        let valid = (0..3).filter(|&at| self.orders[at]);
        let order = valid.min_by_key(|&at| Some(DateOrder::ALL[at]) != self.likely_order);
        let date = order.and_then(|at| dates[at]).unwrap_or(0);
        date - *self.origin.get_or_insert(date)
    }

    /// Reads the present row's time, and gives the step to it within its series, unless it is the
    /// first or has none.
    pub fn advance(&mut self, table: &mut Table, series: usize) -> Result<Option<Nanos>> {
        let Some(reading) = self.read(table)? else {
            table.count_cell(Kind::MissingTime, self.column);
            return Ok(None);
        };
        self.tracks.resize(self.tracks.len().max(series + 1), None);
        let Some((previous, now)) = self.tracks[series] else {
            self.tracks[series] = Some((reading, self.start(reading)));
            return Ok(None);
        };
        let step = match (previous, reading) {
            (Reading::Dated(from), Reading::Dated(to)) => {
                Some(self.between_dates(from, to, table)?)
            }
            _ => reading
                .nanos()
                .zip(previous.nanos())
                .map(|(to, from)| to - from),
        };
        let Some(mut step) = step else {
            table.count_cell(Kind::MissingTime, self.column);
            return Ok(None);
        };
        if let Some(period) = wrap(previous, reading) {
            table.count_cell(Kind::ClockWraps, self.column);
            step += period;
        }
        if step == 0 {
            table.count_cell(Kind::TimeRepeats, self.column);
        } else if step < 0 {
            table.count_cell(Kind::TimeGoesBack, self.column);
        }
        self.tracks[series] = Some((reading, now + step));
        Ok(Some(step))
    }

    fn read(&mut self, table: &mut Table) -> Result<Option<Reading>> {
        let cell = table.cell(self.column);
        // A clock passes through 65535 in due course, but never through -999.
        if table.is_missing_code(self.column) && !cell.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(None);
        }
        let parts = self
            .parts
            .iter()
            .map(|&(column, part)| (table.cell(column), part));
        let moment = match self.parts.is_empty() {
            false => moment::join(parts),
            true if cell.parse::<f64>().is_ok() => None,
            true => Moment::parse(cell),
        };
        match moment {
            Some(moment) => self.read_moment(moment, table),
            None if self.parts.is_empty() => self.read_number(table),
            None => Ok(None),
        }
    }

    /// The column that holds the dates.
    pub fn dates(&self) -> usize {
        let date = self.parts.iter().find(|&&(_, part)| part == Part::Date);
        date.map_or(self.column, |&(column, _)| column)
    }

    fn read_number(&mut self, table: &mut Table) -> Result<Option<Reading>> {
        let count = match table.number::<f64>(self.column) {
            Ok(count) if count.abs() < 1e20 => count,
            Err(NoNumber::Ambiguous) => return table.refuse_ambiguous(self.column),
            _ => return Ok(None),
        };
        if matches!(
            self.tracks.first(),
            Some(Some((Reading::Dated(_) | Reading::OfDay(_), _)))
        ) {
            return Ok(None);
        }
        if self.unit.is_none() {
            self.unit = self.likely_unit.or_else(|| unix_unit(count));
            self.is_guess = self.unit.is_none();
            self.is_unix = self.likely_unit.is_none() && !self.is_guess;
            self.unit = self.unit.or(self.last_resort);
        }
        let Some(unit) = self.unit else {
            bail!(table.fault(
                self.column,
                "has no unit; give it with --time-unit ns, us, ms, s, min, h or d"
            ));
        };
        if count.fract() != 0.0 {
            return Ok(unit.times(count).map(Reading::Elapsed));
        }
        let exact = table.number::<i128>(self.column).unwrap_or(count as i128);
        Ok(Some(Reading::Counter(exact, unit.nanos())))
    }

    fn read_moment(&mut self, moment: Moment, table: &Table) -> Result<Option<Reading>> {
        Ok(Some(match moment {
            Moment::Elapsed(nanos) => Reading::Elapsed(nanos),
            Moment::OfDay(nanos) => Reading::OfDay(nanos),
            Moment::Sixtieths(count) => match self.unit.or(self.likely_unit) {
                Some(TimeUnit::S) => Reading::Elapsed(count * SECOND),
                Some(TimeUnit::Min | TimeUnit::H) => Reading::OfDay(count * 60 * SECOND),
                _ => bail!(table.fault(
                    self.column,
                    "may be hours and minutes or minutes and seconds; pass --time-unit min for \
                     the first, or --time-unit s for the second"
                )),
            },
            Moment::Dated(dates) => {
                let valid: [bool; 3] =
                    std::array::from_fn(|at| self.orders[at] && dates[at].is_some());
                if !valid.contains(&true) {
                    bail!(table.fault(
                        self.dates(),
                        "has its day and month in another order than --date-order or the other \
                         dates; write all dates one way"
                    ));
                }
                self.orders = valid;
                Reading::Dated(dates)
            }
        }))
    }

    /// The order of day and month matters only once the date changes.
    fn between_dates(
        &mut self,
        from: [Option<Nanos>; 3],
        to: [Option<Nanos>; 3],
        table: &Table,
    ) -> Result<Nanos> {
        let step = |at: usize| Some((at, to[at]? - from[at]?)).filter(|_| self.orders[at]);
        let steps: Vec<_> = (0..3).filter_map(step).collect();
        if let [(_, first), rest @ ..] = &steps[..]
            && rest.iter().all(|(_, step)| step == first)
        {
            return Ok(*first);
        }
        let overnight = steps.iter().find(|(_, step)| (0..DAY).contains(step));
        let likely = steps
            .iter()
            .find(|&&(at, _)| Some(DateOrder::ALL[at]) == self.likely_order);
        let Some(&(order, step)) = overnight.or(likely) else {
            bail!(table.fault(
                self.dates(),
                "may have the day or the month first; pass --date-order dmy, mdy or ymd"
            ));
        };
        self.likely_order = Some(DateOrder::ALL[order]);
        Ok(step)
    }
}

/// The period of the clock, if it passed its end between two readings.
fn wrap(from: Reading, to: Reading) -> Option<Nanos> {
    match (from, to) {
        (Reading::Counter(from, _), Reading::Counter(to, unit)) => {
            let is_32_bit = |count| (-(1 << 31)..1 << 32).contains(&count);
            let wrapped =
                is_32_bit(from) && is_32_bit(to) && ((1 << 31) + 1..1 << 32).contains(&(from - to));
            wrapped.then_some(unit << 32)
        }
        (Reading::OfDay(from), Reading::OfDay(to)) => {
            (from < DAY && from - to > DAY / 2).then_some(DAY)
        }
        _ => None,
    }
}

/// The unit in which `count` is a Unix time between 2008 and 2039.
fn unix_unit(count: f64) -> Option<TimeUnit> {
    let units = [TimeUnit::S, TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns];
    units
        .into_iter()
        .find(|unit| (1.2e9..2.2e9).contains(&(count * unit.seconds())))
}

/// `time` in whole ticks, before any wrap.
pub(super) fn ticks(time: Nanos, tick: TimeUnit) -> i128 {
    (time + tick.nanos() / 2).div_euclid(tick.nanos())
}
