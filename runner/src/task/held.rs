//! Logs that are written on change, in which a value stands until the next row.
//!
//! Such a log has few rows where little happens, however long that lasts. So it is filled in with
//! the rows that the model makes up between two calls, and each step then counts for its length.

use std::borrow::Cow;

use itertools::Itertools;

use crate::dataset::{Dataset, Event, Link, Row};
use crate::log::{Discount, Loaded};
use crate::question::{Ask, Span};
use crate::stats;

/// The model's own step divides its shortest horizon or window into this many parts, at the most
/// and at the least.
const PARTS: (f64, f64) = (64.0, 16.0);
/// Filling in takes a log to about this many rows at most.
const MOST_ROWS: f64 = 300_000.0;
/// Steps are regular if nearly all lie within this factor of each other.
const REGULAR: f64 = 1.5;
/// The fewest steps that show how a log is written.
const FEWEST_STEPS: usize = 30;
/// Which end of its step a value counts for must move the signal's mean by this many spreads, and
/// by this many standard errors.
const MATERIAL: f64 = 0.25;
const STANDARD_ERRORS: f64 = 4.0;
/// A signal with at most so many levels repeats by chance, so a log in which under this share of
/// its rows do was written on change.
const FEW_LEVELS: usize = 8;
const FEW_REPEATS: f64 = 0.05;

/// A step that a signal takes.
struct Change {
    ticks: f64,
    from: f64,
    to: f64,
}

/// The log with its rows filled in, if its questions are timed and its values are held.
pub(crate) fn filled_in(loaded: &Loaded) -> Option<Loaded> {
    let (dataset, asks) = (&loaded.dataset, &loaded.questions.asks);
    let scale = asks.iter().filter_map(ticks_of).reduce(f64::min)?;
    let mut lengths: Vec<f64> = steps(dataset).map(|(_, ticks)| ticks.into()).collect();
    lengths.sort_by(f64::total_cmp);
    let quantile = |percent: usize| lengths.get(lengths.len() * percent / 100).copied();
    let (short, is_regular) = (quantile(10)?, quantile(99)? < REGULAR * quantile(1)?);
    let is_on_change = |reading| {
        let value = |row| f64::from(dataset.row(row).readings[reading]);
        let changes = steps(dataset).map(|(row, ticks)| Change {
            ticks: ticks.into(),
            from: value(row),
            to: value(row + 1),
        });
        let changes = changes
            .filter(|it| (it.to - it.from).is_finite())
            .collect_vec();
        changes.len() >= FEWEST_STEPS && (never_repeats(&changes) || ends_long_steps(&changes))
    };
    let is_found = !loaded.questions.hold
        && !is_regular
        && asks.iter().filter_map(Ask::subject).any(is_on_change);
    if !(loaded.questions.hold || is_found) || loaded.columns.probabilities.is_some() {
        return None;
    }

    let step = match is_regular {
        true => short,
        false => short.clamp(scale / PARTS.0, scale / PARTS.1),
    };
    let least = lengths.iter().sum::<f64>() / MOST_ROWS.max(dataset.len() as f64);
    let mut tally = loaded.tally.clone();
    let note =
        "rows are written when a value changes, so each value is taken to stand until the next row";
    tally.notes.extend(is_found.then(|| note.to_owned()));
    // An action that stands until the next row is read from its own.
    let (mut columns, mut dataset) = (loaded.columns.clone(), Cow::Borrowed(dataset));
    for (index, reading) in columns.readings.iter_mut().enumerate() {
        if std::mem::take(&mut reading.is_late) {
            dataset.to_mut().move_up(index);
        }
    }
    Some(Loaded {
        dataset: fill(&dataset, (step.max(least.min(scale / 2.0)) as u32).max(1)),
        columns,
        questions: loaded.questions.clone(),
        calendar: loaded.calendar,
        choices: loaded.choices,
        tally,
    })
}

/// Each row that leads to a later one, and the ticks to that.
fn steps(dataset: &Dataset) -> impl Iterator<Item = (usize, u32)> {
    let event = |row| dataset.row(row).event;
    let rows = dataset
        .series()
        .into_iter()
        .flat_map(|rows| rows.start + 1..rows.end);
    rows.filter(move |&row| event(row - 1).link == Link::Continues)
        .map(move |row| (row - 1, event(row).ticks.wrapping_sub(event(row - 1).ticks)))
        .filter(|(_, ticks)| (1..u32::MAX / 2).contains(ticks))
}

fn ticks_of(ask: &Ask) -> Option<f64> {
    match (ask, ask.discount()) {
        (Ask::Until { within: span, .. } | Ask::Ahead { after: span, .. }, _) => match span {
            Span::Time { ticks, .. } => Some(*ticks),
            Span::Rows(_) => None,
        },
        (_, Some(Discount::Horizon { ticks, .. })) => Some(ticks),
        _ => None,
    }
}

/// Whether a signal of a few levels has hardly a row that is not a change. Unless it is a switch, its
/// steps must also have more lengths than a fixed round of readings would give.
fn never_repeats(changes: &[Change]) -> bool {
    let distinct = |value: fn(&Change) -> f64, most: usize| {
        changes
            .iter()
            .map(|it| value(it).to_bits())
            .unique()
            .take(most + 1)
            .count()
    };
    let levels = distinct(|it| it.to, FEW_LEVELS);
    let repeats = changes.iter().filter(|it| it.from == it.to).count();
    levels <= FEW_LEVELS
        && (repeats as f64) < FEW_REPEATS * changes.len() as f64
        && (levels == 2 || distinct(|it| it.ticks, 2 * levels) > 2 * levels)
}

/// Whether long steps tend to end in a change of one sign, as when a load that comes on is what
/// makes a logger write. A logger that keeps its own time gives no such sign.
fn ends_long_steps(changes: &[Change]) -> bool {
    let time: f64 = changes.iter().map(|it| it.ticks).sum();
    let usual = time / changes.len() as f64;
    let mean = changes.iter().map(|it| it.ticks * it.from).sum::<f64>() / time;
    let variance = changes
        .iter()
        .map(|it| it.ticks * (it.from - mean).powi(2))
        .sum::<f64>()
        / time;
    let shifts = changes
        .iter()
        .map(|it| (it.ticks / usual - 1.0) * (it.to - it.from))
        .collect_vec();
    let shift = stats::mean(&shifts).abs();
    // Where a device was off between its runs, the long steps never find the value as they left it.
    let long = || changes.iter().filter(|it| it.ticks > usual);
    let rests = long()
        .filter(|it| (it.to - it.from).abs() <= MATERIAL * variance.sqrt())
        .count();
    let is_steady =
        stats::deviation(&long().map(|it| it.from).collect_vec()) <= MATERIAL * variance.sqrt();
    let varies = stats::deviation(&long().map(|it| it.ticks / usual).collect_vec()) > MATERIAL;
    shift > MATERIAL * variance.sqrt()
        && shift > STANDARD_ERRORS * stats::standard_error(&shifts)
        && (rests > 0 || (is_steady && varies))
}

/// `dataset`, with the rows that a pipeline of this `step` makes up.
fn fill(dataset: &Dataset, step: u32) -> Dataset {
    let mut filled = Dataset::new(dataset.columns());
    for rows in dataset.series() {
        filled.begin_series();
        // The ticks of the last row that the pipeline takes, unless the run starts anew.
        let mut taken = None;
        for index in rows {
            let (row, time) = (dataset.row(index), dataset.time(index));
            let elapsed = taken.map(|taken| row.event.ticks.wrapping_sub(taken));
            let mut ago = elapsed.filter(|&ticks| ticks < u32::MAX / 2);
            for made_up in ago
                .into_iter()
                .flat_map(|ticks| tinytd::pipeline::made_up_rows(step, ticks))
            {
                let event = Event {
                    ticks: row.event.ticks.wrapping_sub(made_up),
                    reward: 0.0,
                    ratio: 1.0,
                    link: Link::Continues,
                };
                let readings = dataset.row(index - 1).readings;
                filled.push_at(Row { readings, event }, time.wrapping_sub(made_up.into()));
                ago = Some(made_up);
            }
            filled.push_at(row, time);
            let glance = ago.filter(|&ticks| tinytd::pipeline::is_glance(step, ticks));
            taken = (row.event.link == Link::Continues)
                .then(|| row.event.ticks.wrapping_sub(glance.unwrap_or(0)));
        }
    }
    filled.step = Some(step);
    filled
}
