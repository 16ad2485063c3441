//! Orders inputs and features by how much they tell of the targets.

use itertools::Itertools;
use tinytd::pipeline::Feature;

use super::logistic::Logistic;
use super::sample::Sample;
use super::targets::Targets;
use super::vectors::{add_scaled, dot};
use crate::task::Task;

/// The most numbers, and the most rows, that are worked on.
const MOST_NUMBERS: usize = 4_000_000;
const MOST_ROWS: usize = 10_000;
/// Rows on which inputs are screened.
const SCREENED_ROWS: usize = 20_000;
/// What is left of a feature counts as this much more, as a variance. It keeps near copies out.
const PENALTY: f32 = 0.01;
/// The penalty of the fit that heads with the link start from, and the least weight of a row there.
const LINKED_PENALTY: f64 = 1e-3;
const LEAST_CURVATURE: f32 = 1e-3;

/// The best `count` of the features in `pool`, in order, to go with those that are `given`: each
/// adds the most to those before it.
pub(super) fn forward(
    sample: &Sample,
    targets: &Targets,
    given: &[usize],
    pool: &[usize],
    count: usize,
) -> Vec<usize> {
    let known = |&index: &usize| targets.heads().any(|y| y[sample.rows[index]].is_finite());
    let rows: Vec<usize> = (0..sample.rows.len()).filter(known).collect();
    let most = (MOST_NUMBERS / (given.len() + pool.len()).max(1)).min(MOST_ROWS);
    // An odd stride sees both parts of a log that alternates.
    let rows: Vec<usize> = (rows.iter().copied().step_by(rows.len().div_ceil(most) | 1)).collect();
    let (mut targets, weights) = linearised(sample, targets, given, &rows);
    let column = |&feature: &usize| {
        let values = rows
            .iter()
            .zip(&weights)
            .map(|(&index, weight)| weight * sample.row(index)[feature]);
        (feature, values.collect::<Vec<f32>>())
    };
    // Each column is kept as what the chosen ones leave unexplained of it.
    let mut left: Vec<_> = given.iter().chain(pool).map(column).collect();
    let penalty = PENALTY * dot(&weights, &weights).max(1.0);
    let mut chosen = Vec::new();
    for step in 0..given.len() + count.min(pool.len()) {
        let mut best = (0, 0.0);
        for (place, (_, x)) in left.iter().enumerate().filter(|_| step >= given.len()) {
            let explained: f32 = targets.iter().map(|y| dot(x, y).powi(2)).sum();
            let gain = explained / (dot(x, x) + penalty);
            best = if gain > best.1 { (place, gain) } else { best };
        }
        let (feature, x) = left.remove(best.0);
        let square = dot(&x, &x) + 0.01 * penalty;
        for other in left.iter_mut().map(|(_, other)| other).chain(&mut targets) {
            let share = dot(&x, other) / square;
            add_scaled(other, &x, -share);
        }
        chosen.push(feature);
    }
    chosen.split_off(given.len())
}

/// Each head's targets on some `rows` of the sample, and a factor for each row's features. Where all
/// heads have the link, they make least squares a Newton step from the fit to the features `given`.
fn linearised(
    sample: &Sample,
    targets: &Targets,
    given: &[usize],
    rows: &[usize],
) -> (Vec<Vec<f32>>, Vec<f32>) {
    let own = |y: &[f32]| {
        rows.iter()
            .map(|&index| y[sample.rows[index]])
            .collect_vec()
    };
    let (mut ys, mut weights) = (
        targets.heads().map(own).collect_vec(),
        vec![1.0; rows.len()],
    );
    if (0..ys.len()).all(|head| targets.record(head).waits()) {
        let xs = rows
            .iter()
            .map(|&index| given.iter().map(|&at| sample.row(index)[at]).collect_vec())
            .collect_vec();
        weights.fill(LEAST_CURVATURE);
        for (head, ys) in ys.iter_mut().enumerate() {
            let examples = xs.iter().zip(&*ys).map(|(x, &y)| (&x[..], y));
            let examples = examples
                .filter(|example| example.1.is_finite())
                .collect_vec();
            let fit =
                Logistic::blank(given.len(), LINKED_PENALTY).refit(&examples, targets.record(head));
            for ((x, y), weight) in xs
                .iter()
                .zip(ys)
                .zip(&mut weights)
                .filter(|it| it.0.1.is_finite())
            {
                let [slope, curvature] = targets.record(head).likelihood(dot(&fit.weights, x), *y);
                (*y, *weight) = (slope, weight.max(curvature));
            }
        }
        weights
            .iter_mut()
            .for_each(|weight| *weight = weight.sqrt());
    }
    for (y, weight) in ys.iter_mut().flat_map(|ys| ys.iter_mut().zip(&weights)) {
        *y = if y.is_finite() { *y / weight } else { 0.0 };
    }
    (ys, weights)
}

/// The same where there is no log to tell: levels first and products last, and within each kind the
/// inputs take turns, from the middle of their time scales or knots outward.
pub(super) fn in_turn(features: &[Feature], pool: &[usize], count: usize) -> Vec<usize> {
    let rank = |&column: &usize| {
        let Feature { kind, source, .. } = features[column];
        let is_kin = |&&at: &&usize| (features[at].kind, features[at].source) == (kind, source);
        let before = pool
            .iter()
            .filter(is_kin)
            .filter(|&&at| at < column)
            .count();
        let from_middle = (2 * before + 1).abs_diff(pool.iter().filter(is_kin).count());
        let tier = match kind {
            Feature::LEVEL | Feature::DIRECTION => 0,
            Feature::PRODUCT => 2,
            _ => 1,
        };
        (tier, from_middle / 2, kind.0, before, source)
    };
    let mut order = pool.to_vec();
    order.sort_by_cached_key(rank);
    order.truncate(count);
    order
}

/// Orders `inputs` by how well each one's level or last change goes with any target.
pub(super) fn screen(task: &Task<'_>, targets: &Targets, inputs: &mut [usize]) {
    let mut relevance = vec![0.0; task.inputs.len()];
    for target in targets.heads() {
        let rows = task.rows().step_by(task.len().div_ceil(SCREENED_ROWS) | 1);
        let rows: Vec<usize> = rows
            .filter(|&row| row > 0 && target[row].is_finite())
            .collect();
        let mean = rows.iter().map(|&row| f64::from(target[row])).sum::<f64>() / rows.len() as f64;
        // For each input, Σxy and Σx² of its level and of its change.
        let mut sums = vec![[(0.0, 0.0); 2]; task.inputs.len()];
        for &row in &rows {
            let (now, before) = (
                task.dataset.row(row).readings,
                task.dataset.row(row - 1).readings,
            );
            for (input, sums) in sums.iter_mut().enumerate() {
                let xs = [
                    now[input] - task.inputs[input].centre,
                    now[input] - before[input],
                ];
                for (x, sum) in xs
                    .map(f64::from)
                    .into_iter()
                    .zip(sums)
                    .filter(|x| x.0.is_finite())
                {
                    *sum = (sum.0 + x * (f64::from(target[row]) - mean), sum.1 + x * x);
                }
            }
        }
        for (relevance, sums) in relevance.iter_mut().zip(sums) {
            let explained = sums.map(|(products, squares)| products * products / squares);
            *relevance = explained.into_iter().fold(*relevance, f64::max);
        }
    }
    inputs.sort_by(|&a, &b| relevance[b].total_cmp(&relevance[a]));
}
