//! What is usual for each reading of a log, found so that a few bad ones do not spoil it.

use tinytd::pipeline::{Input, LIMIT, is_fault_code};

use crate::stats;

/// Values from which the quantiles and moments are taken.
const SAMPLE: usize = 50_000;
/// The share of readings at each end that may be anything without widening the bulk.
const BULK_TRIM: f64 = 0.02;
/// Readings rarer than this may be faults. More common ones are events, such as a rare reward.
const RARE: f64 = 0.001;
/// No event lies this many ranges of the bulk away from it.
const ABSURD_RANGES: f32 = 1e4;
/// An excursion over this many rows is an event however rare it is.
const LASTING_ROWS: usize = 3;
/// The fence stands this many ranges outside the range, and what is familiar ends this many outside.
const FENCE_RANGES: f32 = 8.0;
const FAMILIAR_RANGES: f32 = 0.5;
/// A reading rests on its least or greatest value if it spends this share of its rows there.
const RESTING_SHARE: f64 = 0.02;
/// A reading that lacks more than this share of its rows is a slow one, and not a faulty one.
const SPARSE_SHARE: f64 = 0.25;
/// A last value stands in for this many rows, or for this many of a slow reading's usual waits.
const PATIENCE: u32 = 4;

/// The values that one reading or reward is known to take.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usual {
    pub low: f32,
    pub high: f32,
    centre: f32,
    spread: f32,
}

impl Usual {
    /// Of the `count` values that `value` gives, which are in order of time.
    pub(super) fn of(count: usize, value: impl Fn(usize) -> f32) -> Self {
        // Stepping by a large prime falls in with no period of the log.
        let sampled = |index: usize| match count {
            ..=SAMPLE => index,
            _ => (index as u64 * 2_654_435_761 % count as u64) as usize,
        };
        let mut sample: Vec<f32> = (0..count.min(SAMPLE)).map(sampled).map(&value).collect();
        sample.retain(|value| value.abs() <= LIMIT);
        sample.sort_by(f32::total_cmp);

        let mut plain = sample.clone();
        plain.retain(|&value| !is_fault_code(value));
        let Some(bulk) = Self::trimmed(&plain, BULK_TRIM).or(Self::trimmed(&sample, 0.0)) else {
            return Self::default();
        };
        let possible = |value: f32| {
            let distance = (bulk.low - value).max(value - bulk.high);
            let absurd = bulk.high > bulk.low && distance > ABSURD_RANGES * (bulk.high - bulk.low);
            bulk.admits(value) || (!absurd && !is_fault_code(value))
        };
        sample.retain(|&value| possible(value));
        let common = Self::trimmed(&sample, RARE).unwrap_or(bulk);

        let (mut usual, mut excursion) = (common, 0);
        for value in (0..count).map(value).filter(|&value| possible(value)) {
            excursion = if common.admits(value) {
                0
            } else {
                excursion + 1
            };
            if excursion == 0 || excursion >= LASTING_ROWS {
                (usual.low, usual.high) = (usual.low.min(value), usual.high.max(value));
            }
        }

        // Events far outside the bulk would leave its own variation too small to see.
        let [floor, ceiling] = bulk.fence();
        sample.retain(|&value| usual.admits(value));
        let clamped = sample
            .iter()
            .map(|value| value.clamp(floor, ceiling).into());
        let sample: Vec<f64> = clamped.collect();
        usual.centre = stats::mean(&sample) as f32;
        usual.spread = stats::deviation(&sample) as f32;
        if sample.first() == sample.last() {
            // What was constant in the sample has only the rounding of its mean for a deviation.
            usual.spread = (usual.high - usual.low) / 5.0;
        }
        usual
    }

    /// The range of `sorted` without the `share` at each end, and without one value at the least.
    fn trimmed(sorted: &[f32], share: f64) -> Option<Self> {
        let least = usize::from(share > 0.0 && sorted.len() >= 20);
        let skip = ((sorted.len() as f64 * share) as usize).max(least);
        Some(Self {
            low: *sorted.get(skip)?,
            high: sorted[sorted.len() - 1 - skip],
            ..Self::default()
        })
    }

    /// Whether `value` is inside the fence.
    pub(super) fn admits(&self, value: f32) -> bool {
        let [floor, ceiling] = self.fence();
        floor <= value && value <= ceiling
    }

    fn fence(&self) -> [f32; 2] {
        self.widened(match self.high - self.low {
            // Nothing says how far a reading that has never varied may go.
            0.0 => (20.0 * self.low.abs()).max(1000.0),
            range => FENCE_RANGES * range,
        })
    }

    fn widened(&self, margin: f32) -> [f32; 2] {
        [
            (self.low - margin).max(-LIMIT),
            (self.high + margin).min(LIMIT),
        ]
    }

    /// The same for a direction with this `turn`, of which every value is usual.
    pub(super) fn of_direction(self, turn: f32) -> Self {
        let low = if self.low < 0.0 { -0.5 * turn } else { 0.0 };
        Self {
            low,
            high: low + turn,
            centre: low + 0.5 * turn,
            spread: 0.25 * turn,
        }
    }

    /// The pipeline's record of it.
    pub(super) fn input(&self, turn: f32, patience: u32) -> Input {
        Input {
            centre: self.centre,
            spread: self.spread,
            familiar: self.widened(FAMILIAR_RANGES * (self.high - self.low)),
            fence: self.fence(),
            turn,
            patience,
        }
    }

    /// The floor and the ceiling on which `values` rest, or limits past any value. An end that they
    /// reached once and stayed at, as a flat battery does, is none unless it is zero.
    pub(super) fn bounds(&self, values: impl Iterator<Item = f32> + Clone) -> [f32; 2] {
        let rests_on = |end: f32| {
            let (mut rows, mut resting, mut spells, mut was_resting) = (0.0, 0.0, 0, false);
            for value in values.clone() {
                let rests = value == end;
                spells += u32::from(rests && !was_resting);
                (rows, resting, was_resting) = (rows + 1.0, resting + f64::from(rests), rests);
            }
            self.low < self.high && resting >= RESTING_SHARE * rows && (spells > 1 || end == 0.0)
        };
        let is_flag = self.low < self.high && values.clone().all(|v| v == 0.0 || v == 1.0);
        [(self.low, -LIMIT), (self.high, LIMIT)]
            .map(|(end, limit)| if is_flag || rests_on(end) { end } else { limit })
    }
}

/// For how many rows a reading's last value should stand in for a missing one. If it is the model's
/// `only` reading, a row without it says nothing, unless many are so.
pub(super) fn patience(values: impl Iterator<Item = f32>, only: bool) -> u32 {
    let (mut rows, mut wait, mut waits) = (0.0, 0, Vec::new());
    for value in values {
        rows += 1.0;
        if !value.is_finite() {
            wait += 1;
        } else if wait > 0 {
            waits.push(std::mem::take(&mut wait));
        }
    }
    if f64::from(waits.iter().sum::<u32>()) <= SPARSE_SHARE * rows {
        return if only { 0 } else { PATIENCE };
    }
    // One long outage is no sign of a slow sensor, so a usual wait is that of a low quantile too.
    waits.sort_unstable();
    let (median, long) = (waits[waits.len() / 2], waits[waits.len() * 9 / 10]);
    match waits.len() {
        ..10 => PATIENCE,
        _ => PATIENCE.saturating_mul(long.min(median.saturating_mul(PATIENCE))),
    }
}
