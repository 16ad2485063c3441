//! How quickly a log's rows come.

use std::ops::Range;

use tinytd::pipeline::Horizon;

use crate::dataset::Link;
use crate::log::Loaded;

/// Steps that the quantiles are taken from.
const SAMPLE: usize = 100_000;
/// A step is a gap if it is this many times both the longest horizon and the median step.
const GAP: f64 = 10.0;
/// A step is odd if it is this many times shorter or longer than nearly all others.
const ODD: u32 = 3;
/// The model's own step is at least the mean step over this. Its memory is in rows, and must not be
/// used up by a device that always calls as often as the log's busiest stretch.
const BUSIEST: f64 = 8.0;

/// The steps of a log's clock, in ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// Whether any horizon or window is in ticks, so that the pipeline's time is too.
    pub timed: bool,
    /// Whether the model has a step of its own, which is then the first of the usual steps.
    pub is_paced: bool,
    /// The mean of the steps that are no gaps.
    pub mean_step: f64,
    /// A tenth of the steps are shorter.
    short_step: f64,
    pub(super) longest_step: u32,
    pub(super) usual_steps: [u32; 2],
}

impl Pace {
    pub(super) fn of(loaded: &Loaded, parts: &[Range<usize>], horizons: &[Horizon]) -> Self {
        let event = |row| loaded.dataset.row(row).event;
        let rows = parts.iter().flat_map(|part| part.start + 1..part.end);
        let steps = rows
            .filter(|&row| event(row - 1).link == Link::Continues)
            .map(|row| event(row).ticks.wrapping_sub(event(row - 1).ticks));
        let mut sorted: Vec<u32> = steps.clone().take(SAMPLE).collect();
        sorted.sort_unstable();
        let moving = &sorted[sorted.partition_point(|&step| step == 0)..];
        let quantile =
            |steps: &[u32], percent: usize| steps.get(steps.len() * percent / 100).copied();

        let timed = horizons.iter().filter(|horizon| horizon.timed != 0);
        let longest = timed.map(|horizon| horizon.length).reduce(f32::max);
        let median = f64::from(quantile(moving, 50).unwrap_or(1));
        let longest_step = match longest {
            None => 0,
            // A value that stands until the next row can stand for any time.
            Some(_) if loaded.questions.hold || loaded.dataset.step.is_some() => u32::MAX / 2,
            Some(horizon) => (GAP * median.max(horizon.into())) as u32,
        };
        let most = if longest.is_some() {
            longest_step.min(u32::MAX / 2)
        } else {
            (GAP * median) as u32
        };
        let (count, sum) = (steps.filter(|&step| step <= most))
            .fold((0.0, 0.0), |(count, sum), step| {
                (count + 1.0, sum + f64::from(step))
            });
        let mean_step = if sum > 0.0 { sum / count } else { median };
        let short_step = quantile(moving, 10).unwrap_or(1);
        let own_step = (loaded.dataset.step)
            .unwrap_or(short_step.max((mean_step.min(median) / BUSIEST) as u32));
        // Off-policy each row is a decision, however soon it comes.
        let is_paced = longest.is_some() && loaded.columns.probabilities.is_none();
        Self {
            timed: longest.is_some(),
            is_paced,
            mean_step,
            short_step: if is_paced { own_step } else { short_step }.into(),
            longest_step,
            usual_steps: [
                match is_paced {
                    true => own_step,
                    false => quantile(&sorted, 1).map_or(0, |step| step / ODD),
                },
                quantile(moving, 99).map_or(u32::MAX, |step| step.saturating_mul(ODD)),
            ],
        }
    }

    /// One mean row in the pipeline's time.
    pub fn row(&self) -> f64 {
        if self.timed { self.mean_step } else { 1.0 }
    }

    /// A short step, in mean rows.
    pub fn shortest(&self) -> f64 {
        if self.timed {
            (self.short_step / self.mean_step).min(1.0)
        } else {
            1.0
        }
    }

    /// The parameter of a moving average whose time constant is so many `rows`.
    pub fn memory(&self, rows: f64) -> f32 {
        if self.timed {
            (rows * self.mean_step) as f32
        } else {
            (rows / (rows + 1.0)) as f32
        }
    }
}
