//! Times as people write them: durations, times of day and dates.

use std::fmt;

use clap::ValueEnum;
use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

use super::number::plain_characters;

/// Nanoseconds. Integer clocks stay exact, whatever their size.
pub(crate) type Nanos = i128;

pub(super) const SECOND: Nanos = 1_000_000_000;
pub(super) const DAY: Nanos = 86_400 * SECOND;

pub(super) fn seconds(nanos: Nanos) -> f64 {
    nanos as f64 / SECOND as f64
}

/// A unit of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum TimeUnit {
    #[value(aliases = ["nsec", "nsecs", "nanos", "nanosec", "nanosecond", "nanoseconds"])]
    Ns,
    #[value(aliases = ["µs", "μs", "usec", "micros", "microsecond", "microseconds"])]
    Us,
    #[value(aliases = ["msec", "msecs", "millis", "millisec", "millisecond", "milliseconds"])]
    Ms,
    #[value(aliases = ["sec", "secs", "second", "seconds"])]
    S,
    #[value(aliases = ["m", "mins", "minute", "minutes"])]
    Min,
    #[value(aliases = ["hr", "hrs", "hour", "hours"])]
    H,
    #[value(aliases = ["day", "days"])]
    D,
}

impl TimeUnit {
    /// The unit's length in seconds.
    pub fn seconds(self) -> f64 {
        seconds(self.nanos())
    }

    /// The same in nanoseconds.
    #[inline]
    pub fn nanos(self) -> Nanos {
        match self {
            Self::Ns => 1,
            Self::Us => 1_000,
            Self::Ms => 1_000_000,
            Self::S => SECOND,
            Self::Min => 60 * SECOND,
            Self::H => 3600 * SECOND,
            Self::D => DAY,
        }
    }

    pub(super) fn named(word: &str) -> Option<Self> {
        Self::from_str(word, true).ok()
    }

    /// `count` of this unit. The whole part is scaled apart, which keeps it exact.
    pub(super) fn times(self, count: f64) -> Option<Nanos> {
        let fraction = (count.fract() * self.nanos() as f64).round() as Nanos;
        (count.abs() < 1e20).then(|| count as Nanos * self.nanos() + fraction)
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Which part of a date comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum DateOrder {
    #[value(alias = "day-first")]
    Dmy,
    #[value(alias = "month-first")]
    Mdy,
    #[value(alias = "year-first")]
    Ymd,
}

impl DateOrder {
    pub(super) const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];
}

/// The time since 1970 under each `DateOrder` that gives a valid date.
pub(super) type Dates = [Option<Nanos>; 3];

/// A time that states its own unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    /// Such as `250 ms` or `0 days 00:00:01`.
    Elapsed(Nanos),
    /// A whole number, which may wrap at 32 bits, and its unit. Only a clock can tell one.
    Counter(i128, TimeUnit),
    /// Such as `12:00:01.5`, which may start again at midnight.
    OfDay(Nanos),
    /// Such as `12:30`, in sixtieths: it may be hours and minutes, or minutes and seconds.
    Sixtieths(Nanos),
    Dated(Dates),
}

impl Moment {
    /// Its distance from its own zero. A date takes the first order of day and month that fits.
    pub fn nanos(self) -> Nanos {
        match self {
            Self::Elapsed(nanos) | Self::OfDay(nanos) | Self::Sixtieths(nanos) => nanos,
            Self::Counter(count, unit) => count * unit.nanos(),
            Self::Dated(dates) => dates.into_iter().flatten().next().unwrap_or(0),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 64 || !text.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let text = plain_characters(text);
        let text = text.trim_matches(['[', ']']);
        if let Some(moment) = iso(text).filter(|_| text.parse::<u64>().is_err()) {
            return Some(moment);
        }
        let Some(colon) = text.find(':') else {
            return duration(text).map(Self::Elapsed).or_else(|| dated(text, 0));
        };
        let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let rest = &text[before.len()..];
        let is_clock = |c: char| c.is_ascii_digit() || matches!(c, ':' | '.' | ',');
        let (clock, after) = rest.split_at(rest.find(|c| !is_clock(c)).unwrap_or(rest.len()));
        let before = before.trim_end_matches(['T', ' ', ',', '_', '-']);
        let parts: Vec<_> = clock.split(':').collect();
        if before.is_empty() && after.is_empty() {
            match parts[..] {
                [minutes, seconds] if seconds.contains(['.', ',']) => {
                    return time_of_day(&["0", minutes, seconds]).map(Self::Elapsed);
                }
                [_, _] => return Some(Self::Sixtieths(time_of_day(&parts)? / (60 * SECOND))),
                _ => {}
            }
        }
        let (time, year) = apply_suffixes(time_of_day(&parts)?, after)?;
        if before.is_empty() {
            year.is_empty().then_some(Self::OfDay(time))
        } else if let Some(days) = duration(before) {
            year.is_empty().then_some(Self::Elapsed(days + time))
        } else {
            dated(&format!("{before} {year}"), time)
        }
    }
}

/// Reads ISO 8601, as in `2024-01-31T12:00:00+01:00` and `20240131T120000Z`.
pub(super) fn iso(text: &str) -> Option<Moment> {
    text.get(..4)?.parse::<u16>().ok()?;
    let pieces = Pieces::parse(text).ok()?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset().unwrap_or(jiff::tz::Offset::UTC);
    let nanos = offset.to_timestamp(local).ok()?.as_nanosecond();
    Some(Moment::Dated([Some(nanos); 3]))
}

/// The year that two digits stand for, as in POSIX: 69 is 1969, and 68 is 2068.
fn full_year(year: i16) -> i16 {
    year + if year < 69 { 2000 } else { 1900 }
}

/// What one column holds of a time that is spread over several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Date,
    TimeOfDay,
    Year,
    Month,
    Count(TimeUnit),
}

/// The time whose parts are `cells`. With a year and no month, the days are those of the year.
pub(super) fn join<'a>(cells: impl Iterator<Item = (&'a str, Part)> + Clone) -> Option<Moment> {
    let cell = |wanted| {
        let found = cells.clone().find(|&(_, part)| part == wanted);
        found.map(|(text, _)| text.trim_end_matches(".0"))
    };
    let (date, mut rest) = match (cell(Part::Date), cell(Part::Year)) {
        // A spreadsheet adds midnight to a date that has no time.
        (Some(date), _) => (Some(date.trim_end_matches(" 00:00:00").to_owned()), 0),
        (_, Some(year)) => {
            let year = if year.len() == 2 {
                full_year(year.parse().ok()?)
            } else {
                year.parse().ok()?
            };
            let month = cell(Part::Month).unwrap_or("1");
            let first_day = cell(Part::Count(TimeUnit::D)).map_or(0, |_| DAY);
            (Some(format!("{year}-{month}-1")), -first_day)
        }
        _ => (None, 0),
    };
    for (text, part) in cells.clone() {
        if let Part::Count(unit) = part {
            rest += unit.times(text.replace(',', ".").parse().ok()?)?;
        }
    }
    let start = match (date, cell(Part::TimeOfDay)) {
        (None, None) if cell(Part::Count(TimeUnit::H)).is_some() => Moment::OfDay(0),
        (None, None) => Moment::Elapsed(0),
        (_, Some("")) => return None,
        (date, time) => {
            Moment::parse(format!("{} {}", date.unwrap_or_default(), time.unwrap_or("")).trim())?
        }
    };
    Some(match start {
        Moment::Dated(dates) => Moment::Dated(dates.map(|date| Some(date? + rest))),
        Moment::OfDay(time) => Moment::OfDay(time + rest),
        Moment::Sixtieths(minutes) => Moment::OfDay(minutes * 60 * SECOND + rest),
        elapsed => Moment::Elapsed(elapsed.nanos() + rest),
    })
}

/// Reads `60s`, `1.5 h` or `1h 30min`.
pub(crate) fn duration(text: &str) -> Option<Nanos> {
    let mut rest = text.trim();
    let mut total = None;
    while !rest.is_empty() {
        let (count, after) = rest.split_at(rest.find(|c: char| c.is_alphabetic() && c != 'e')?);
        let end = after.find(|c: char| !c.is_alphabetic());
        let (unit, after) = after.split_at(end.unwrap_or(after.len()));
        let count = count.trim().replace(',', ".").parse().ok()?;
        let part = TimeUnit::named(unit)?.times(count)?;
        total = Some(part.checked_add(total.unwrap_or(0))?);
        rest = after;
    }
    total
}

/// Hours and minutes, then perhaps seconds, then perhaps milliseconds.
fn time_of_day(parts: &[&str]) -> Option<Nanos> {
    let units = [TimeUnit::H, TimeUnit::Min, TimeUnit::S, TimeUnit::Ms];
    let limits = [1e6, 60.0, 61.0, 1000.0];
    if parts.len() > units.len() {
        return None;
    }
    let part = |index: usize| {
        let count: f64 = parts[index].replace(',', ".").parse().ok()?;
        units[index].times(count).filter(|_| count < limits[index])
    };
    (0..parts.len()).map(part).sum()
}

/// Applies what follows a time of day: AM or PM, and an offset from UTC. C's `ctime` puts the year
/// there too, and that is handed back.
fn apply_suffixes(mut time: Nanos, text: &str) -> Option<(Nanos, &str)> {
    const HALF_DAY: Nanos = DAY / 2;
    let mut year = "";
    for word in text.split_whitespace() {
        // `-5` after a space is a reading, where `-0500` and `-05:00` are offsets.
        let is_short = word.len() < 5 || word.contains('.');
        let is_apart = word.starts_with(['+', '-']) && !text.starts_with(word);
        if (is_apart && is_short && !word[1..].starts_with('0')) || word.starts_with("-0.") {
            return None;
        }
        let (name, offset) = word.split_at(word.find(['+', '-']).unwrap_or(word.len()));
        let is_zone = name.len() <= 5 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        match name.to_ascii_lowercase().replace('.', "").as_str() {
            "am" => time %= HALF_DAY,
            "pm" => time = time % HALF_DAY + HALF_DAY,
            "z" => {}
            digits if digits.len() == 4 && digits.parse::<u16>().is_ok() => year = name,
            _ if is_zone => {}
            _ => return None,
        }
        if let Some(digits) = offset.get(1..) {
            let parts = digits.split_once(':').or(digits.split_at_checked(2));
            let (hours, minutes) = parts.unwrap_or((digits, ""));
            let shift = time_of_day(&[hours, if minutes.is_empty() { "0" } else { minutes }])?;
            let sign = if offset.starts_with('-') { -1 } else { 1 };
            time -= sign * shift;
        }
    }
    Some((time, year))
}

/// The moment `time` into the date `text`.
fn dated(text: &str, time: Nanos) -> Option<Moment> {
    let starts = |word: &str, names: &str| {
        let start = word.get(..3)?;
        names
            .split(' ')
            .position(|name| name.eq_ignore_ascii_case(start))
    };
    let mut month = None;
    let mut numbers = Vec::new();
    for word in text.split(['-', '/', '.', ' ', ',']) {
        if let Some(index) = starts(word, "jan feb mar apr may jun jul aug sep oct nov dec") {
            month = Some(index as i16 + 1);
        } else if !word.is_empty() && starts(word, "mon tue wed thu fri sat sun").is_none() {
            numbers.push((word.parse::<i16>().ok()?, word.len()));
        }
    }
    // Year, month and day under each order.
    let orders = match (month, &numbers[..]) {
        (None, &[(y, 4), (m, _), (d, _)]) => [Some((y, m, d)); 3],
        (None, &[(a, _), (b, _), (y, 4)]) => [Some((y, b, a)), Some((y, a, b)), None],
        (None, &[(a, 1..=2), (b, 1..=2), (c, 2)]) => [
            (full_year(c), b, a),
            (full_year(c), a, b),
            (full_year(a), b, c),
        ]
        .map(Some),
        (Some(m), &[(y, 4), (d, _)] | &[(d, _), (y, 4)]) => [Some((y, m, d)); 3],
        (Some(m), &[(d, _), (y, 2)]) => [Some((full_year(y), m, d)); 3],
        _ => return None,
    };
    let moments = orders.map(|parts| {
        let (year, month, day) = parts?;
        let date = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Some(date.duration_since(Date::constant(1970, 1, 1)).as_nanos() + time)
    });
    (moments != [None; 3]).then_some(Moment::Dated(moments))
}
