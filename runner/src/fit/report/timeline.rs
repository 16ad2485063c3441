//! Where some rows lie along a chart: by date, by the log's clock, or by counting them.

use crate::dataset::Dataset;
use crate::fit::words::{count, resolved};
use crate::log::{Loaded, TimeUnit, plural};
use crate::plot::{self, Axis};

/// A step is a pause if it is this many median steps, and this share of the whole time.
const PAUSE: (f64, f64) = (20.0, 0.01);
/// Pauses are closed up if together they are over this share of it.
const MOST_PAUSED: f64 = 0.5;

pub(super) struct Timeline<'a> {
    dataset: &'a Dataset,
    /// Places in the dataset, in order. The methods take an index into them.
    rows: &'a [usize],
    measure: Measure,
    /// The row after each pause that is closed up, and the ticks left out up to there.
    pauses: Vec<(usize, f64)>,
}

enum Measure {
    /// Seconds since 1970, and the seconds in a tick.
    Dates { tick: f64 },
    /// The log's clock in a `unit`, and that unit's share in a tick.
    Clock { unit: TimeUnit, tick: f64 },
    /// The row's number in its series.
    Rows,
    /// Several series, one after another.
    Joined { series: usize },
}

impl<'a> Timeline<'a> {
    /// `rows` must not be empty.
    pub fn of(loaded: &'a Loaded, rows: &'a [usize]) -> Self {
        let dataset = &loaded.dataset;
        let mut timeline = Self {
            dataset,
            rows,
            measure: Measure::Rows,
            pauses: Vec::new(),
        };
        let last = rows.len() - 1;
        let series = 1 + (1..=last).filter(|&at| timeline.starts_series(at)).count();
        let runs_on = (0..=last).map(|at| timeline.ticks(at)).is_sorted();
        let clock = loaded.columns.time.as_ref().filter(|_| runs_on);
        timeline.measure = match clock.and_then(|time| Some((time.tick?.seconds(), time.unit))) {
            Some((tick, _)) if loaded.calendar => Measure::Dates { tick },
            _ if series > 1 => Measure::Joined { series },
            Some((tick, written)) => {
                let span = (timeline.ticks(last) - timeline.ticks(0)) * tick;
                let unit = written.unwrap_or_else(|| unit_for(span));
                let tick = tick / unit.seconds();
                Measure::Clock { unit, tick }
            }
            None => Measure::Rows,
        };
        if matches!(
            timeline.measure,
            Measure::Dates { .. } | Measure::Clock { .. }
        ) {
            timeline.pauses = pauses(&(0..=last).map(|at| timeline.ticks(at)).collect::<Vec<_>>());
        }
        timeline
    }

    /// Whether a row follows a pause that is closed up.
    pub fn resumes(&self, at: usize) -> bool {
        self.pauses
            .binary_search_by_key(&at, |pause| pause.0)
            .is_ok()
    }

    fn ticks(&self, at: usize) -> f64 {
        self.dataset.time(self.rows[at]) as i64 as f64
    }

    /// Whether a row is of another series than the one before it.
    pub fn starts_series(&self, at: usize) -> bool {
        at == 0 || self.dataset.place(self.rows[at]) < (self.rows[at] - self.rows[at - 1]) as u64
    }

    /// Where a row is drawn.
    pub fn position(&self, at: usize) -> f64 {
        let passed = &self.pauses[..self.pauses.partition_point(|pause| pause.0 <= at)];
        let left_out = passed.last().map_or(0.0, |pause| pause.1);
        match self.running_clock() {
            Some((_, tick)) => tick * (self.ticks(at) - self.ticks(0) - left_out),
            None => self.moment(at),
        }
    }

    /// The unit of an axis without its pauses, and that unit's share in a tick.
    fn running_clock(&self) -> Option<(TimeUnit, f64)> {
        let (_, left_out) = self.pauses.last()?;
        let tick = match self.measure {
            Measure::Dates { tick } => tick,
            Measure::Clock { unit, tick } => tick * unit.seconds(),
            _ => return None,
        };
        let unit = unit_for(tick * (self.ticks(self.rows.len() - 1) - self.ticks(0) - left_out));
        Some((unit, tick / unit.seconds()))
    }

    fn moment(&self, at: usize) -> f64 {
        match self.measure {
            Measure::Dates { tick } | Measure::Clock { tick, .. } => tick * self.ticks(at),
            Measure::Rows => (self.dataset.place(self.rows[at]) + 1) as f64,
            Measure::Joined { .. } => (at + 1) as f64,
        }
    }

    pub fn axis(&self) -> Axis {
        if let Some((unit, _)) = self.running_clock() {
            let pauses = plural(self.pauses.len() as u64, "pause");
            return Axis::linear(format!(
                "time ({unit}) from {}, without {pauses}",
                self.name(0)
            ));
        }
        match self.measure {
            Measure::Dates { .. } => Axis::calendar(format!("time, from {}", self.name(0))),
            Measure::Clock { unit, .. } => Axis::linear(format!("time ({unit})")),
            Measure::Rows if self.dataset.series().len() > 1 => Axis::counting("row of the series"),
            Measure::Rows => Axis::counting("data row"),
            Measure::Joined { series } => {
                Axis::counting(format!("rows of {series} series, end to end"))
            }
        }
    }

    /// A row's moment, in words.
    pub fn name(&self, at: usize) -> String {
        let position = self.moment(at);
        let span = self.moment(self.rows.len() - 1) - self.moment(0);
        match self.measure {
            Measure::Dates { .. } => plot::date_time(position).map_or_else(
                || format!("{position} s"),
                |moment| moment.strftime("%Y-%m-%d %H:%M:%S").to_string(),
            ),
            Measure::Clock { unit, .. } => format!("{} {unit}", resolved(position, span)),
            Measure::Rows | Measure::Joined { .. } => format!("row {}", count(position as usize)),
        }
    }
}

/// The pauses among `times`, if they would leave little of a chart to the rows.
fn pauses(times: &[f64]) -> Vec<(usize, f64)> {
    let steps: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let mut moving: Vec<f64> = steps.iter().copied().filter(|&step| step > 0.0).collect();
    moving.sort_by(f64::total_cmp);
    let Some(&median) = moving.get(moving.len() / 2) else {
        return Vec::new();
    };
    let (span, mut left_out) = (steps.iter().sum::<f64>(), 0.0);
    let mut pauses = Vec::new();
    for (at, step) in (1..).zip(steps) {
        if step > (PAUSE.0 * median).max(PAUSE.1 * span) {
            left_out += step - median;
            pauses.push((at, left_out));
        }
    }
    pauses.retain(|_| left_out > MOST_PAUSED * span);
    pauses
}

/// The longest unit that a span of so many `seconds` has a few of.
fn unit_for(seconds: f64) -> TimeUnit {
    let mut units = [TimeUnit::D, TimeUnit::H, TimeUnit::Min].into_iter();
    (units.find(|unit| seconds >= 4.0 * unit.seconds())).unwrap_or(TimeUnit::S)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_are_closed_up_only_if_they_would_fill_the_chart() {
        let runs = |apart: u32| -> Vec<f64> {
            (0..300)
                .map(|row| f64::from(row + row / 100 * apart))
                .collect()
        };
        assert_eq!(pauses(&runs(3600)), [(100, 3600.0), (200, 7200.0)]);
        assert_eq!(pauses(&runs(50)), []);
        assert_eq!(pauses(&[5.0; 3]), []);
    }
}
