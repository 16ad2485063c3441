//! Where some rows lie along a chart: by date, by the log's clock, or by counting them.

use crate::dataset::Dataset;
use crate::fit::words::{count, resolved};
use crate::log::{Loaded, TimeUnit};
use crate::plot::{self, Axis};

pub(super) struct Timeline<'a> {
    dataset: &'a Dataset,
    /// Places in the dataset, in order. The methods take an index into them.
    rows: &'a [usize],
    measure: Measure,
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
        timeline
    }

    fn ticks(&self, at: usize) -> f64 {
        self.dataset.time(self.rows[at]) as i64 as f64
    }

    /// Whether a row is of another series than the one before it.
    pub fn starts_series(&self, at: usize) -> bool {
        at == 0 || self.dataset.place(self.rows[at]) < (self.rows[at] - self.rows[at - 1]) as u64
    }

    pub fn position(&self, at: usize) -> f64 {
        match self.measure {
            Measure::Dates { tick } | Measure::Clock { tick, .. } => tick * self.ticks(at),
            Measure::Rows => (self.dataset.place(self.rows[at]) + 1) as f64,
            Measure::Joined { .. } => (at + 1) as f64,
        }
    }

    pub fn axis(&self) -> Axis {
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
        let position = self.position(at);
        let span = self.position(self.rows.len() - 1) - self.position(0);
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

/// The longest unit that a span of so many `seconds` has a few of.
fn unit_for(seconds: f64) -> TimeUnit {
    let mut units = [TimeUnit::D, TimeUnit::H, TimeUnit::Min].into_iter();
    (units.find(|unit| seconds >= 4.0 * unit.seconds())).unwrap_or(TimeUnit::S)
}
