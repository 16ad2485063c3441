//! What the heads are to learn, in the units of their departures.

use tinytd::pipeline::Head;

use super::sample::{Example, Sample};
use crate::stats;
use crate::task::Task;

/// `[head][row]`, NaN where there is nothing to learn.
pub(super) struct Targets(Vec<Vec<f32>>, Vec<Head>);

impl Targets {
    /// Of outcomes or answers, for `heads` with these offsets and gains.
    pub fn of(task: &Task<'_>, heads: &[Head], mut answers: Vec<Vec<f32>>) -> Self {
        for (index, (head, answers)) in heads.iter().zip(&mut answers).enumerate() {
            for row in task.rows() {
                // On the row of an event the answer is known, and the weights have no say.
                answers[row] = match head.waits() && task.is_event(index, row) {
                    true => f32::NAN,
                    false => (task.departure(index, row, answers[row]) - head.offset) * head.gain,
                };
            }
        }
        Self(answers, heads.to_vec())
    }

    /// Of the outcomes that are known.
    pub fn known(task: &Task<'_>, heads: &[Head]) -> Self {
        let outcomes = (0..heads.len()).map(|head| task.outcomes(head));
        Self::of(task, heads, outcomes.collect())
    }

    /// Of the returns, in which a model's `answers` stand for what was not logged.
    pub fn returns(
        task: &Task<'_>,
        heads: &[Head],
        answers: &[Vec<f32>],
        whole_ratios: bool,
    ) -> Self {
        let returns = (0..heads.len()).map(|head| task.returns(head, &answers[head], whole_ratios));
        Self::of(task, heads, returns.collect())
    }

    pub fn heads(&self) -> impl Iterator<Item = &[f32]> {
        self.0.iter().map(Vec::as_slice)
    }

    /// The record of a head.
    pub fn record(&self, head: usize) -> &Head {
        &self.1[head]
    }

    /// The departure of a head whose weights give this `sum`.
    pub fn said(&self, head: usize, sum: f32) -> f32 {
        let record = &self.1[head];
        if record.waits() {
            record.departure_at(sum)
        } else {
            sum
        }
    }

    pub fn of_head(&self, head: usize) -> &[f32] {
        &self.0[head]
    }

    pub fn set(&mut self, head: usize, row: usize, departure: f32) {
        self.0[head][row] = departure;
    }

    /// The rows of `sample` for which a head has a target.
    pub fn examples<'a>(&self, head: usize, sample: &'a Sample) -> Vec<Example<'a>> {
        let rows = sample.rows.iter().enumerate();
        rows.map(|(index, &row)| (sample.row(index), self.0[head][row]))
            .filter(|example| example.1.is_finite())
            .collect()
    }
}

/// A head's time scale in rows. What foretells an event changes several times within its window.
pub(super) fn time_scale(task: &Task<'_>, head: usize) -> f64 {
    const SCALES_PER_WINDOW: f64 = 4.0;
    match task.heads[head].waits() {
        true => (task.length(head) / SCALES_PER_WINDOW).max(1.0),
        false => task.length(head),
    }
}

/// The time scales of all of a task's heads, in rows.
pub(super) struct TimeScales {
    /// Their geometric mean.
    pub typical: f64,
    pub longest: f64,
}

pub(super) fn time_scales(task: &Task<'_>) -> TimeScales {
    let logs = (0..task.heads.len()).map(|head| libm::log(time_scale(task, head)));
    let logs: Vec<f64> = logs.collect();
    TimeScales {
        typical: libm::exp(stats::mean(&logs)),
        longest: libm::exp(stats::largest(logs)),
    }
}

/// The task's heads, with the offsets and gains that bring their departures to unit size.
pub(super) fn scaled_heads(task: &Task<'_>) -> Vec<Head> {
    /// Odds are never longer than this, even for an event that the log does not have.
    const LEAST_RATE: f64 = 1e-3;
    let unscaled = task.heads.iter().map(|&head| Head {
        offset: 0.0,
        ..head
    });
    let raw = Targets::known(task, &unscaled.collect::<Vec<_>>());
    let scaled = |(index, &head): (usize, &Head)| {
        let length = task.length(index);
        let known = raw.0[index].iter().filter(|y| y.is_finite());
        let known: Vec<f64> = known.map(|&y| y.into()).collect();
        let offset = match head.kind {
            Head::AVERAGE => 0.0,
            Head::SUM => task.level(index),
            _ if known.is_empty() => head.offset.into(),
            _ => stats::mean(&known).clamp(LEAST_RATE, 1.0 - LEAST_RATE),
        };
        let cumulant = |(row, step): (usize, crate::task::Step)| {
            let anchor = match head.kind {
                Head::AVERAGE => task.signal(index, row),
                _ => offset as f32,
            };
            let next = match head.kind {
                Head::AVERAGE if step.discount > 0.0 => task.signal(index, row + 1),
                _ => anchor,
            };
            let arrival = step.cumulant + step.discount * next;
            f64::from(task.departure(index, row, arrival) - task.departure(index, row, anchor))
        };
        let change = |row| f64::from(task.departure(index, row, task.signal(index, row + 1)));
        let cumulants: Vec<f64> = match head.waits() {
            true => Vec::new(),
            false if task.is_sampled(index) => {
                let changes = task.rows().filter(|&row| task.continues(row)).map(change);
                changes.filter(|change| change.is_finite()).collect()
            }
            false => task.steps(index).map(cumulant).collect(),
        };
        // Importance weights would swell the outcomes, and short runs have none to measure.
        let size =
            match head.waits() || (known.len() > cumulants.len() / 2 && !task.is_off_policy()) {
                true => stats::root_mean_square(known.iter().map(|y| y - offset)),
                false => stats::root_mean_square(cumulants.iter().copied()) * length.sqrt(),
            };
        // What never varied may yet, and its own size is then the best guess.
        let size = match size > 1e-5 * offset.abs() && size > 1e-18 {
            true => size,
            false if head.kind == Head::SUM && offset.abs() > 1e-18 => offset.abs(),
            false => 0.5,
        };
        let size = match head.kind {
            Head::SUM => size,
            Head::AVERAGE => size.max(1e-4),
            _ => size.max(LEAST_RATE.sqrt()),
        };
        let activity =
            cumulants.iter().map(|r| r.abs()).sum::<f64>() / cumulants.len().max(1) as f64;
        let activity = (activity / size).min(1e3) as f32;
        Head {
            offset: offset as f32,
            gain: (1.0 / size) as f32,
            recency: (1.0 / time_scale(task, index)) as f32,
            activity,
            error: activity,
            penalty: 1.0,
            quantile: if head.waits() {
                2.0
            } else {
                1.5 * length.sqrt() as f32
            },
            ..head
        }
    };
    task.heads.iter().enumerate().map(scaled).collect()
}
