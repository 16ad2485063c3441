//! The periods that a model may have: those that the user gave, and those worth a try.

use tinytd::pipeline::Period;

use crate::question::Span;
use crate::task::Task;

const DAY_NANOS: f64 = 86_400e9;
/// A period is tried if it has this many rows, and the log has this many of it.
const FEWEST_ROWS: f64 = 4.0;
const FEWEST_CYCLES: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cycle {
    pub period: Period,
    /// Its length in mean rows.
    pub rows: f64,
    /// Whether the user gave it.
    pub is_given: bool,
    /// Whether it is the day of a log with dates.
    pub is_day: bool,
    /// Its profile may have this many times the usual bins.
    pub detail: usize,
}

/// The given periods, a day if the times are dates, and a week of either.
pub(super) fn cycles(task: &Task<'_>) -> Vec<Cycle> {
    let cycle = |length: f64, timed: bool, is_given, detail| Cycle {
        period: Period {
            length: (length.round() as u32).max(1),
            timed: timed.into(),
        },
        rows: if timed {
            length / task.pace.mean_step
        } else {
            length
        },
        is_given,
        is_day: false,
        detail,
    };
    let given = task
        .loaded
        .questions
        .periods
        .iter()
        .map(|span| match *span {
            Span::Rows(rows) => match duration_of(task, rows) {
                Some(ticks) => cycle(ticks, true, true, 1),
                None => cycle(rows, false, true, 1),
            },
            Span::Time { ticks, .. } => cycle(ticks, true, true, 1),
        });
    let mut cycles: Vec<Cycle> = given.collect();
    let tick = (task.loaded.columns.time.as_ref()).and_then(|time| time.tick);
    let day = tick.filter(|_| task.loaded.calendar);
    let day = day.map(|tick| Cycle {
        is_day: true,
        ..cycle(DAY_NANOS / tick.nanos() as f64, true, false, 1)
    });
    let week = (day.or(cycles.first().copied())).map(|day| {
        cycle(
            7.0 * f64::from(day.period.length),
            day.period.timed != 0,
            false,
            2,
        )
    });
    for tried in day.into_iter().chain(week) {
        if tried.period.length < 1 << 31
            && (FEWEST_ROWS..=task.len() as f64 / FEWEST_CYCLES).contains(&tried.rows)
            && cycles
                .iter()
                .all(|known| (known.rows / tried.rows - 1.0).abs() > 0.01)
        {
            cycles.push(tried);
        }
    }
    cycles
}

/// The ticks that so many `rows` take, if the model has a clock to follow and they mostly take the
/// same. The period then keeps its phase in a log that starts elsewhere or has lost rows.
fn duration_of(task: &Task<'_>, rows: f64) -> Option<f64> {
    /// How far a span may be from the usual one, and that from a round one.
    const TOLERANCE: f64 = 0.005;
    let tick = task.loaded.columns.time.as_ref()?.tick?.nanos() as f64;
    let (dataset, rows) = (task.dataset, rows.round() as usize);
    let starts = task
        .parts
        .iter()
        .flat_map(|part| part.start..part.end.saturating_sub(rows));
    let span = |row| dataset.time(row + rows).wrapping_sub(dataset.time(row)) as f64;
    let mut spans: Vec<f64> = starts.map(span).collect();
    spans.sort_by(f64::total_cmp);
    let usual = *spans.get(spans.len() / 2)?;
    let is_near = |span: &f64| (span / usual - 1.0).abs() < TOLERANCE;
    // A stamp's jitter would otherwise add up, period after period.
    let units = [DAY_NANOS, 3600e9, 60e9, 1e9].map(|unit| unit / tick);
    let round = units
        .map(|unit| (usual / unit).round() * unit)
        .into_iter()
        .find(is_near);
    let is_steady = 4 * spans.iter().filter(|span| is_near(span)).count() > spans.len();
    round
        .or(Some(usual))
        .filter(|&ticks| is_steady && ticks < f64::from(1_u32 << 31))
}
