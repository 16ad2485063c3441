//! The simple alternatives: the mean, persistence and ridge regression.

use rand::{RngExt, SeedableRng};
use tinytd::Discount;

use super::ridge::{Examples, Ridge};
use super::scores::Method;
use crate::dataset::Link;
use crate::random::Generator;
use crate::task::Task;

/// Only this many inputs, the signal among them, get trends, which would triple a wide log.
const MOST_TRENDS: usize = 100;
/// A discount for each row is held to this range when it sets how long the trends remember.
const TREND_MEMORY: (f32, f32) = (0.8, 0.999);

/// Fits each baseline to `training`, and predicts `rows` of `whole`, which are in order.
///
/// Gives none if no training row has a known outcome.
pub(super) fn forecasts(
    training: &Task<'_>,
    whole: &Task<'_>,
    rows: &[usize],
) -> Vec<(Method, Vec<f32>)> {
    let outcomes = training.outcomes();
    let known = outcomes.iter().filter(|outcome| outcome.is_finite());
    let count = known.clone().count();
    if count == 0 {
        return Vec::new();
    }
    let mean = known.map(|&outcome| f64::from(outcome)).sum::<f64>() / count as f64;
    let mut methods = vec![(Method::Mean, vec![mean as f32; rows.len()])];
    if let Some(signals) = rows.iter().map(|&row| whole.signal(row)).collect() {
        methods.push((Method::Persistence, signals));
    }
    if let Some(ridge) = Ridge::fit(&examples(training, &outcomes, count)) {
        let mut predictions = Vec::with_capacity(rows.len());
        for_each_row(whole, |row, features| {
            if rows.get(predictions.len()) == Some(&row) {
                predictions.push((anchor(whole, row) + ridge.predict(features)) as f32);
            }
        });
        methods.push((Method::Ridge, predictions));
    }
    methods
}

/// Ridge learns what to add to this, so that a strong penalty falls back on persistence.
fn anchor(task: &Task<'_>, row: usize) -> f64 {
    task.signal(row).map_or(0.0, f64::from)
}

/// The `known` rows that have an outcome, or a random sample of them if they are many.
fn examples(task: &Task<'_>, outcomes: &[f32], known: usize) -> Examples {
    let width = feature_count(task);
    let share = (Examples::capacity(width) as f64 / known as f64).min(1.0);
    let mut rng = Generator::seed_from_u64(0);
    let mut examples = Examples::new(width);
    for_each_row(task, |row, features| {
        if outcomes[row].is_finite() && rng.random_bool(share) {
            examples.push(features, f64::from(outcomes[row]) - anchor(task, row));
        }
    });
    examples
}

fn feature_count(task: &Task<'_>) -> usize {
    let columns = task.dataset.columns();
    columns + 2 * columns.min(MOST_TRENDS)
}

/// Visits each usable row with ridge's features: the readings, and each less its moving averages
/// over a horizon and a quarter of one. The predictor can have these too, so the contest is fair.
fn for_each_row(task: &Task<'_>, mut visit: impl FnMut(usize, &[f32])) {
    let mut averages = vec![[0.0; 2]; task.dataset.columns().min(MOST_TRENDS)];
    let mut features = Vec::with_capacity(feature_count(task));
    for row in (0..task.rows()).filter(|&row| task.is_usable(row)) {
        let readings = task.dataset.row(row).readings;
        let slow = f64::from(memory(task, row));
        features.clear();
        features.extend_from_slice(readings);
        for (pair, &reading) in averages.iter_mut().zip(readings.iter().rev()) {
            for (average, memory) in pair.iter_mut().zip([slow, slow.powi(4)]) {
                let trend = memory * (f64::from(reading) - *average);
                *average = f64::from(reading) - trend;
                features.push(trend as f32);
            }
        }
        visit(row, &features);
    }
}

/// The share of the slow average that outlasts the step into `row`.
fn memory(task: &Task<'_>, row: usize) -> f32 {
    let before = row
        .checked_sub(1)
        .filter(|&before| task.dataset.row(before).event.link == Link::Continues);
    match (
        before.and_then(|before| task.step(before)),
        task.config.discount,
    ) {
        (None, _) => 0.0,
        (Some(_), Discount::PerStep(discount)) => discount.clamp(TREND_MEMORY.0, TREND_MEMORY.1),
        (Some(step), _) => step.discount,
    }
}
