//! From a column of times to the ticks of a device's clock.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::args::Format;
use super::columns::{Column, Time};
use super::moment::{self, DAY, DateOrder, Dates, Moment, Nanos, Part, SECOND, TimeUnit, seconds};
use super::names::{has_word, stated_unit};
use super::number::NoNumber;
use super::table::Table;
use super::tally::Kind;

/// Follows the time through the rows of one file.
#[derive(Clone, Default)]
pub(super) struct Clock {
    pub column: usize,
    /// The columns of a time that is spread over several.
    parts: Vec<(Column, Part)>,
    /// The unit that the column's name or its row of units states.
    pub stated: Option<TimeUnit>,
    /// The unit of plain numbers, once known.
    pub unit: Option<TimeUnit>,
    /// Whether `unit` came from the size of a Unix time.
    pub is_unix: bool,
    /// The orders under which every date so far is valid.
    pub orders: [bool; 3],
    /// The order to assume if nothing else tells.
    pub likely_order: Option<DateOrder>,
    /// The unit to assume if nothing else tells.
    likely_unit: Option<TimeUnit>,
    /// Whether a number with no unit is refused. Where only the order of times matters, it is
    /// taken for seconds, which `is_guess` then shows.
    pub needs_unit: bool,
    pub is_guess: bool,
    /// The last time of each series, as written and with every wrap undone.
    tracks: Vec<Option<(Moment, Nanos)>>,
    /// The time since 1970 of the first date, which the others count from.
    pub origin: Option<Nanos>,
}

impl Clock {
    /// The clock in `time`, whose columns have their numbers in `table`.
    pub fn new(table: &Table, time: &Time, format: &Format) -> Self {
        let (column, layout) = (time.column.index(), &table.layout);
        let stated = stated_unit(layout.names.written(column));
        let stated = stated.or_else(|| stated_unit(layout.units.get(column)));
        Self {
            column,
            parts: time.parts(),
            stated,
            unit: format.time_unit.or(stated),
            orders: DateOrder::ALL.map(|it| format.date_order.is_none_or(|order| order == it)),
            likely_unit: time.unit,
            needs_unit: time.is_timed(),
            ..Self::default()
        }
    }

    /// The time of a series, once it has one.
    pub fn now(&self, series: usize) -> Option<Nanos> {
        Some(self.tracks.get(series).copied()??.1)
    }

    /// Whether the times are dates or Unix times.
    pub fn is_calendar(&self) -> bool {
        let is_unix = |&(moment, now): &(Moment, Nanos)| {
            !matches!(moment, Moment::OfDay(_)) && unix_unit(seconds(now)) == Some(TimeUnit::S)
        };
        self.origin.is_some() || (!self.is_guess && self.tracks.iter().flatten().any(is_unix))
    }

    /// The time at which a series starts.
    fn start(&mut self, moment: Moment) -> Nanos {
        let Moment::Dated(dates) = moment else {
            return moment.nanos();
        };
        let valid = (0..3).filter(|&at| self.orders[at]);
        let order = valid.min_by_key(|&at| Some(DateOrder::ALL[at]) != self.likely_order);
        let date = order.and_then(|at| dates[at]).unwrap_or(0);
        date - *self.origin.get_or_insert(date)
    }

    /// Reads on to the next row that is later than the last of its series, and gives that step.
    pub fn next_step(&mut self, table: &mut Table) -> Result<Option<Nanos>> {
        while table.advance()? {
            if table.is_usable()
                && let Some(step @ 1..) = self.advance(table, table.series)?
            {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    /// Reads the present row's time, and gives the step to it within its series, unless it is the
    /// first or has none.
    pub fn advance(&mut self, table: &mut Table, series: usize) -> Result<Option<Nanos>> {
        self.tracks.resize(self.tracks.len().max(series + 1), None);
        let is_dated = |moment: &Moment| matches!(moment, Moment::Dated(_));
        let track = self.tracks[series];
        let follows = |it: &Moment| track.is_none_or(|(last, _)| is_dated(&last) == is_dated(it));
        let Some(reading) = self.read(table)?.filter(follows) else {
            table.count_cell(Kind::MissingTime, self.column);
            return Ok(None);
        };
        let Some((previous, now)) = track else {
            self.tracks[series] = Some((reading, self.start(reading)));
            return Ok(None);
        };
        let mut step = match (previous, reading) {
            (Moment::Dated(from), Moment::Dated(to)) => self.between_dates(from, to, table)?,
            _ => reading.nanos() - previous.nanos(),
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

    fn read(&mut self, table: &mut Table) -> Result<Option<Moment>> {
        let typed = table.cursor.as_ref().and_then(|it| it.moment(self.column));
        if let Some(moment) = typed.filter(|_| self.parts.is_empty()) {
            return Ok(Some(moment));
        }
        let cell = table.cell(self.column);
        // A clock passes through 65535 in due course, but never through -999.
        if table.is_missing_code(self.column) && !cell.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(None);
        }
        let parts = self.parts.iter();
        let parts = parts.map(|(column, part)| (table.cell(column.index()), *part));
        let moment = match self.parts.is_empty() {
            false => moment::join(parts),
            true if cell.parse::<f64>().is_ok() => self.compact_date(cell, table),
            true => Moment::parse(cell),
        };
        match moment {
            Some(moment) => self.settle(moment, table).map(Some),
            None if self.parts.is_empty() => self.read_number(table),
            None => Ok(None),
        }
    }

    /// Reads `202401311200`, and `20240131` under a name such as `date`, in a column with no unit.
    fn compact_date(&self, cell: &str, table: &Table) -> Option<Moment> {
        let (date, time) = cell
            .split_at_checked(8)
            .filter(|_| self.unit.or(self.likely_unit).is_none())?;
        match time.len() {
            _ if !date.starts_with("19") && !date.starts_with("20") => None,
            0 if has_word(table.layout.names.get(self.column), "date day yyyymmdd") => {
                moment::iso(date)
            }
            4 | 6 => moment::iso(&format!("{date}T{time}")),
            _ => None,
        }
    }

    /// The column that holds the dates.
    pub fn dates(&self) -> usize {
        let date = self.parts.iter().find(|(_, part)| *part == Part::Date);
        date.map_or(self.column, |(column, _)| column.index())
    }

    fn read_number(&mut self, table: &mut Table) -> Result<Option<Moment>> {
        let count = match table.number::<f64>(self.column) {
            Ok(count) if count.abs() < 1e20 => count,
            Err(NoNumber::Ambiguous) => return table.refuse_ambiguous(self.column),
            _ => return Ok(None),
        };
        if let Some(Some((Moment::Dated(_) | Moment::OfDay(_), _))) = self.tracks.first() {
            return Ok(None);
        }
        if self.unit.is_none() {
            self.unit = self.likely_unit.or_else(|| unix_unit(count));
            self.is_guess = self.unit.is_none();
            self.is_unix = self.likely_unit.is_none() && !self.is_guess;
            self.unit = self.unit.or((!self.needs_unit).then_some(TimeUnit::S));
        }
        let problem = "has no unit; give it with --time-unit ns, us, ms, s, min, h or d";
        let unit = self.unit.ok_or_else(|| table.fault(self.column, problem))?;
        if count.fract() != 0.0 {
            return Ok(unit.times(count).map(Moment::Elapsed));
        }
        let exact = table.number::<i128>(self.column).unwrap_or(count as i128);
        Ok(Some(Moment::Counter(exact, unit)))
    }

    /// Settles what `moment` leaves open: the unit of `12:30`, and the orders that dates may have.
    fn settle(&mut self, moment: Moment, table: &Table) -> Result<Moment> {
        Ok(match moment {
            Moment::Sixtieths(count) => match self.unit.or(self.likely_unit) {
                Some(TimeUnit::S) => Moment::Elapsed(count * SECOND),
                Some(TimeUnit::Min | TimeUnit::H) => Moment::OfDay(count * 60 * SECOND),
                _ => bail!(table.fault(
                    self.column,
                    "may be hours and minutes or minutes and seconds; pass --time-unit min for \
                     the first, or --time-unit s for the second"
                )),
            },
            Moment::Dated(dates) => {
                self.orders = std::array::from_fn(|at| self.orders[at] && dates[at].is_some());
                if !self.orders.contains(&true) {
                    bail!(table.fault(
                        self.dates(),
                        "has its day and month in another order than --date-order or the other \
                         dates; write all dates one way"
                    ));
                }
                moment
            }
            _ => moment,
        })
    }

    /// The order of day and month matters only once the date changes.
    fn between_dates(&mut self, from: Dates, to: Dates, table: &Table) -> Result<Nanos> {
        let step = |at: usize| Some((at, to[at]? - from[at]?)).filter(|_| self.orders[at]);
        let mut steps = (0..3).filter_map(step);
        if let Ok(step) = steps.clone().map(|(_, step)| step).all_equal_value() {
            return Ok(step);
        }
        let overnight = steps.clone().find(|(_, step)| (0..DAY).contains(step));
        let likely = steps.find(|&(at, _)| Some(DateOrder::ALL[at]) == self.likely_order);
        let problem = "may have the day or the month first; pass --date-order dmy, mdy or ymd";
        let fault = || table.fault(self.dates(), problem);
        let (order, step) = overnight.or(likely).ok_or_else(fault)?;
        self.likely_order = Some(DateOrder::ALL[order]);
        Ok(step)
    }
}

/// The period of the clock, if it passed its end between two readings.
fn wrap(from: Moment, to: Moment) -> Option<Nanos> {
    match (from, to) {
        (Moment::Counter(from, _), Moment::Counter(to, unit)) => {
            let is_32_bit = |count| (-(1 << 31)..1 << 32).contains(&count);
            let wrapped =
                is_32_bit(from) && is_32_bit(to) && ((1 << 31) + 1..1 << 32).contains(&(from - to));
            wrapped.then_some(unit.nanos() << 32)
        }
        (Moment::OfDay(from), Moment::OfDay(to)) => {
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
