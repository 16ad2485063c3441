//! What is usual for each reading of a log, found so that a few bad ones do not spoil it.

use rayon::prelude::*;
use tinytd::Scaling;

use crate::dataset::Dataset;
use crate::stats;

/// Rows from which the quantiles and moments are taken.
const SAMPLE: usize = 50_000;
/// The share of readings at each end that may be anything without widening the bulk.
const BULK_TRIM: f64 = 0.02;
/// Readings rarer than this may be faults. More common ones are events, such as a rare reward.
const RARE: f64 = 0.001;
/// No event lies this many ranges of the bulk away from it.
const ABSURD_RANGES: f32 = 1e4;
/// An excursion over this many rows is an event however rare it is.
const LASTING_ROWS: usize = 3;

/// The scaling of each reading, from the first `rows` rows.
pub(super) fn scalings(dataset: &Dataset, rows: usize) -> Vec<Scaling> {
    let columns = (0..dataset.columns()).into_par_iter();
    columns
        .map(|column| scaling(rows, |row| dataset.row(row).readings[column]))
        .collect()
}

fn scaling(rows: usize, reading: impl Fn(usize) -> f32) -> Scaling {
    // Stepping by a large prime falls in with no period of the log.
    let sampled = |index: usize| {
        if rows <= SAMPLE {
            index
        } else {
            index * 2_654_435_761 % rows
        }
    };
    let mut sample: Vec<f32> = (0..rows.min(SAMPLE))
        .map(|index| reading(sampled(index)))
        .collect();
    sample.retain(|value| value.abs() <= Scaling::LIMIT);
    sample.sort_by(f32::total_cmp);

    let mut plain = sample.clone();
    plain.retain(|&value| !Scaling::is_fault_code(value));
    let Some(bulk) = trimmed(&plain, BULK_TRIM).or(trimmed(&sample, 0.0)) else {
        return Scaling::range(0.0, 0.0);
    };
    let possible = |value: f32| {
        let distance = (bulk.low - value).max(value - bulk.high);
        let absurd = bulk.high > bulk.low && distance > ABSURD_RANGES * (bulk.high - bulk.low);
        is_within(&bulk, value) || (value.is_finite() && !absurd && !Scaling::is_fault_code(value))
    };
    sample.retain(|&value| possible(value));
    let common = trimmed(&sample, RARE).unwrap_or(bulk);

    let mut usual = common;
    let mut excursion = 0;
    for value in (0..rows).map(reading).filter(|&value| possible(value)) {
        excursion = if is_within(&common, value) {
            0
        } else {
            excursion + 1
        };
        if excursion == 0 || excursion >= LASTING_ROWS {
            (usual.low, usual.high) = (usual.low.min(value), usual.high.max(value));
        }
    }

    // Events far outside the bulk would leave its own variation too small to see.
    let (floor, ceiling) = bulk.fence();
    sample.retain(|&value| is_within(&usual, value));
    let sample: Vec<f64> = sample
        .iter()
        .map(|value| value.clamp(floor, ceiling).into())
        .collect();
    usual.centre = stats::mean(&sample) as f32;
    usual.spread = stats::deviation(&sample) as f32;
    if sample.first() == sample.last() {
        // What was constant in the sample has only the rounding of its mean for a deviation.
        usual.spread = (usual.high - usual.low) / 5.0;
    }
    usual.trend_spreads = [usual.spread; 2];
    usual
}

/// The range of `sorted` without the `share` at each end, and without one reading at the least.
fn trimmed(sorted: &[f32], share: f64) -> Option<Scaling> {
    let least = usize::from(share > 0.0 && sorted.len() >= 20);
    let skip = ((sorted.len() as f64 * share) as usize).max(least);
    Some(Scaling::range(
        *sorted.get(skip)?,
        sorted[sorted.len() - 1 - skip],
    ))
}

/// Whether a predictor with this scaling trusts `value`.
pub(super) fn is_within(scaling: &Scaling, value: f32) -> bool {
    let (floor, ceiling) = scaling.fence();
    floor <= value && value <= ceiling
}
