//! An axis: where values lie along it, and which are labelled.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

/// No linear axis has more steps between labels than this.
const STEPS: f64 = 8.0;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 86_400.0;
const MONTH: f64 = 30.44 * DAY;

pub(crate) struct Axis {
    pub label: String,
    scale: Scale,
}

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    /// Linear, and labelled at whole numbers alone.
    Counting,
    Logarithmic,
    /// Seconds since 1970.
    Calendar,
}

/// A position along an axis, and its label.
pub(super) type Tick = (f64, String);

impl Axis {
    fn new(label: impl Into<String>, scale: Scale) -> Self {
        let label = label.into();
        Self { label, scale }
    }

    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Linear)
    }

    pub fn counting(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Counting)
    }

    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Logarithmic)
    }

    /// An axis of seconds since 1970, labelled with dates and times of day.
    pub fn calendar(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Calendar)
    }

    /// Where `value` lies along the axis.
    pub(super) fn position(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Logarithmic => libm::log10(value),
            _ => value,
        }
    }

    /// The labels of an axis that shows `range`.
    pub(super) fn ticks(&self, range: &Range<f64>) -> Vec<Tick> {
        let least_step = (range.end - range.start) / STEPS;
        match self.scale {
            Scale::Linear => numbers(range, least_step),
            Scale::Counting => numbers(range, least_step.max(1.0)),
            Scale::Logarithmic => powers(range),
            Scale::Calendar => {
                dates(range, least_step).unwrap_or_else(|| numbers(range, least_step))
            }
        }
    }
}

/// The date and time so many `seconds` after 1970 began, to the microsecond.
pub(crate) fn date_time(seconds: f64) -> Option<DateTime> {
    let moment = Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok()?;
    Some(Offset::UTC.to_datetime(moment))
}

/// The least step of 1, 2 or 5 times a power of ten that is at least `least`, and that power.
fn round_step(least: f64) -> (f64, i32) {
    let power = libm::log10(least).floor() as i32;
    let unit = libm::exp10(power.into());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * unit);
    (steps.find(|&step| step >= least)).map_or((10.0 * unit, power + 1), |step| (step, power))
}

/// Each is a whole number times `step`, so that no rounding builds up and zero is exact.
fn multiples(range: &Range<f64>, step: f64) -> impl Iterator<Item = f64> {
    let counts = (range.start / step).ceil() as i64..=(range.end / step).floor() as i64;
    counts.map(move |count| count as f64 * step)
}

/// Round numbers, with the digits that their step needs.
fn numbers(range: &Range<f64>, least_step: f64) -> Vec<Tick> {
    let (step, power) = round_step(least_step);
    let magnitude = |value: f64| libm::log10(value.abs() + step / 2.0).floor() as i32;
    let is_plain = (-4..8).contains(&magnitude(range.start).max(magnitude(range.end)));
    let label = |value: f64| match value {
        0.0 => "0".to_owned(),
        _ if is_plain => format!("{value:.*}", (-power).max(0) as usize),
        _ => format!("{value:.*e}", (magnitude(value) - power).max(0) as usize),
    };
    multiples(range, step).map(|at| (at, label(at))).collect()
}

/// Round numbers on a logarithmic axis.
fn powers(range: &Range<f64>) -> Vec<Tick> {
    let span = range.end - range.start;
    let digits: &[f64] = match span {
        ..0.7 => &[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0],
        ..3.5 => &[1.0, 2.0, 5.0],
        _ => &[1.0],
    };
    let label = |position| match libm::exp10(position) as f32 {
        value @ 1e-3..1e5 => value.to_string(),
        value => format!("{value:e}"),
    };
    (range.start.floor() as i32..=range.end as i32)
        .step_by(span as usize / 9 + 1)
        .flat_map(|decade| (digits.iter()).map(move |&d| f64::from(decade) + libm::log10(d)))
        .filter(|position| range.contains(position))
        .map(|position| (position, label(position)))
        .collect()
}

/// Round times of day, days or months, unless `range` is outside the calendar.
fn dates(range: &Range<f64>, least_step: f64) -> Option<Vec<Tick>> {
    let units: [(f64, &[f64]); 4] = [
        (1.0, &[1.0, 2.0, 5.0, 10.0, 15.0, 30.0]),
        (MINUTE, &[1.0, 2.0, 5.0, 10.0, 15.0, 30.0]),
        (HOUR, &[1.0, 2.0, 3.0, 6.0, 12.0]),
        (DAY, &[1.0, 2.0, 4.0, 7.0, 14.0]),
    ];
    let mut steps = (units.iter()).flat_map(|(unit, counts)| counts.iter().map(move |n| n * unit));
    let step = match steps.find(|&step| step >= least_step) {
        _ if least_step < 0.5 => round_step(least_step.max(1e-3)).0,
        Some(step) => step,
        None => return months(range, least_step / MONTH),
    };
    let tick = |seconds: f64| {
        let format = match step {
            ..1.0 => "%H:%M:%S%.3f",
            ..MINUTE => "%H:%M:%S",
            _ if seconds % DAY != 0.0 => "%H:%M",
            _ => "%-d %b",
        };
        Some((seconds, date_time(seconds)?.strftime(format).to_string()))
    };
    multiples(range, step).map(tick).collect()
}

fn months(range: &Range<f64>, least_months: f64) -> Option<Vec<Tick>> {
    let mut steps = [1.0, 2.0, 3.0, 6.0].into_iter();
    let step = (steps.find(|&step| step >= least_months))
        .unwrap_or_else(|| 12.0 * round_step((least_months / 12.0).max(1.0)).0);
    let format = if step < 12.0 { "%b %Y" } else { "%Y" };
    let seconds = |date: Date| {
        date.duration_since(Date::constant(1970, 1, 1))
            .as_secs_f64()
    };
    let first = date_time(range.start)?.date().first_of_year();
    let ticks = (first.series((step as i32).months()))
        .map(|date| (seconds(date), date.strftime(format).to_string()))
        .skip_while(|tick| tick.0 < range.start);
    Some(ticks.take_while(|tick| tick.0 <= range.end).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, range: Range<f64>) -> String {
        let labels: Vec<_> = axis.ticks(&range).into_iter().map(|tick| tick.1).collect();
        labels.join(", ")
    }

    #[test]
    fn numbers_have_the_digits_of_their_step() {
        for (range, expected) in [
            (-0.031..0.012, "-0.03, -0.02, -0.01, 0, 0.01"),
            (
                101_324.95..101_325.38,
                "101325.0, 101325.1, 101325.2, 101325.3",
            ),
            (-1.1e-9..1.1e-9, "-1.0e-9, -5e-10, 0, 5e-10, 1.0e-9"),
            (0.9e20..1.35e20, "9e19, 1.0e20, 1.1e20, 1.2e20, 1.3e20"),
        ] {
            assert_eq!(labels(&Axis::linear(""), range), expected);
        }
        assert_eq!(labels(&Axis::counting(""), 1.9..3.1), "2, 3");
    }

    #[test]
    fn every_label_is_short_and_says_where_it_is() {
        for power in -30..30 {
            for (start, end) in [(-0.37, 0.11), (-7.0, 7.0), (0.0, 0.3), (9.991, 10.004)] {
                let unit = 10f64.powi(power);
                let ticks = Axis::linear("").ticks(&(start * unit..end * unit));
                assert!((3..=9).contains(&ticks.len()), "{ticks:?}");
                for (position, label) in ticks {
                    let miss = label.parse::<f64>().unwrap() - position;
                    assert!(label.len() <= 10 && miss.abs() < 1e-9 * unit, "{label}");
                }
            }
        }
    }

    #[test]
    fn dates_suit_the_span() {
        // 23:00 on 28 February 2024.
        let start = 1_709_161_200.0;
        for (span, expected) in [
            (
                0.45,
                "23:00:00.000, 23:00:00.100, 23:00:00.200, 23:00:00.300, 23:00:00.400",
            ),
            (
                50.0,
                "23:00:00, 23:00:10, 23:00:20, 23:00:30, 23:00:40, 23:00:50",
            ),
            (4.5 * HOUR, "23:00, 29 Feb, 01:00, 02:00, 03:00"),
            (4.5 * DAY, "29 Feb, 1 Mar, 2 Mar, 3 Mar, 4 Mar"),
            (
                9.0 * MONTH,
                "Mar 2024, May 2024, Jul 2024, Sep 2024, Nov 2024",
            ),
            (50.0 * MONTH, "2025, 2026, 2027, 2028"),
        ] {
            assert_eq!(labels(&Axis::calendar(""), start..start + span), expected);
        }
    }
}
