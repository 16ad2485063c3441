//! What only the hidden units can learn.

use tinytd::pipeline::{Feature, Head};

use crate::common::uniform;
use crate::rig::{Parts, Rig, assert_under, feature};

const DISCOUNT: f32 = 0.5;

fn parts(units: u16) -> Parts {
    let mut parts = Parts::linear(2).discounted(Head::SUM, DISCOUNT);
    parts.features.push(feature(Feature::CONSTANT, 0, 0.0));
    parts.by_gradient(units, 0.05)
}

/// Learns a reward of |a − b| for readings that are drawn afresh at each step, and gives the RMSE
/// of the values. That of the best linear function is 0.47.
fn error_after_learning(rig: &mut Rig) -> f64 {
    let (mut pipeline, rng) = (rig.pipeline(), &mut tinytd::rng(2));
    pipeline.expect_rewards(0.0, 2.0);
    for _ in 0..100_000 {
        let [a, b] = [uniform(rng), uniform(rng)];
        pipeline.observe(&[a, b], 0).unwrap();
        pipeline.reward((a - b).abs()).unwrap();
    }
    let later = 2.0 / 3.0 * DISCOUNT / (1.0 - DISCOUNT);
    let squares = (0..1000).map(|_| {
        let [a, b] = [uniform(rng), uniform(rng)];
        (rig.steady(&[a, b])[0] - f64::from((a - b).abs() + later)).powi(2)
    });
    (squares.sum::<f64>() / 1000.0).sqrt()
}

#[test]
fn the_units_learn_what_a_line_cannot() {
    let line = error_after_learning(&mut parts(0).start());
    assert!((0.45..0.52).contains(&line), "{line}");
    assert_under("alone", error_after_learning(&mut parts(8).start()), 0.04);
}

#[test]
fn the_network_takes_over_from_least_squares_on_returns_of_several_steps() {
    let mut parts = parts(8);
    let settings = &mut parts.settings;
    (settings.solved, settings.pending, settings.stride) = (3, 3, 2.0);
    settings.stride_rows = 2.0;
    parts.heads[0].share = 0.5;
    assert_under("mixed", error_after_learning(&mut parts.start()), 0.09);
}

#[test]
fn units_that_have_all_died_come_back() {
    let (mut rig, rng) = (parts(8).start(), &mut tinytd::rng(5));
    let mut pipeline = rig.pipeline();
    let weights = pipeline.weights();
    weights.hidden[2 * 8..].fill(-5.0);
    weights.output.fill_with(|| 0.5 * uniform(rng));
    assert_under("revived", error_after_learning(&mut rig), 0.04);
}
