//! The papers' updates against steps computed in `f64` with JAX's automatic differentiation and
//! SciPy's linear programming.

use serde_json::Value;
use tinytd::{
    Activation, Buffer, Learner, LearnerConfig, Network, Next, Schedule, Shape, Transition,
};

const TOLERANCE: f32 = 1e-5;

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

fn flat(value: &Value) -> Vec<f32> {
    match value.as_array() {
        Some(items) => items.iter().flat_map(flat).collect(),
        None => vec![number(value)],
    }
}

/// The weights with the last layer's units sorted by sign, as the core keeps them.
fn sorted_weights(layers: &Value, signs: &[f32]) -> Vec<f32> {
    let (last, earlier) = layers.as_array().unwrap().split_last().unwrap();
    let mut units: Vec<_> = last.as_array().unwrap().iter().zip(signs).collect();
    units.sort_by_key(|(_, sign)| **sign < 0.0);
    earlier
        .iter()
        .chain(units.into_iter().map(|(unit, _)| unit))
        .flat_map(flat)
        .collect()
}

fn config(case: &Value) -> LearnerConfig {
    let size = |name: &str| case[name].as_u64().unwrap() as usize;
    let shape = Shape::new(size("inputs"), size("width"), size("depth"));
    let mut config = LearnerConfig::td(shape);
    if case["algorithm"] == "gtd" {
        config = LearnerConfig::gtd(shape);
        config.regulariser = number(&case["upsilon"]);
    }
    config.activation = *Activation::ALL
        .iter()
        .find(|known| case["activation"] == known.name())
        .unwrap();
    config.schedule = Schedule::constant(number(&case["step_size"]));
    config.radius = number(&case["radius"]);
    config
}

#[track_caller]
fn assert_close(found: f32, expected: f32, case: usize) {
    assert!(
        (found - expected).abs() <= TOLERANCE,
        "case {case}: {found} against {expected}"
    );
}

#[track_caller]
fn assert_weights(network: &Network<'_>, expected: &[f32], case: usize) {
    assert_eq!(network.weights().count(), expected.len());
    for (found, expected) in network.weights().zip(expected) {
        assert_close(found, *expected, case);
    }
}

#[test]
fn every_case_agrees() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("data/steps.json")).unwrap();
    assert_eq!(cases.len(), 23);
    for (index, case) in cases.iter().enumerate() {
        let (config, signs) = (config(case), flat(&case["signs"]));
        let initial = sorted_weights(&case["initial"], &signs);
        let positive = signs.iter().filter(|sign| **sign > 0.0).count();
        let mut learner = Learner::new(Buffer::new(vec![f32::NAN; config.footprint().words()]));
        learner.start_from(&config, &initial, positive).unwrap();

        for expected in case["steps"].as_array().unwrap() {
            let (features, pairs) = (flat(&expected["x"]), &flat(&expected["next"]));
            let replies = expected["next"][0].as_array().map_or(0, Vec::len);
            let next = match case["algorithm"].as_str().unwrap() {
                _ if expected["terminal"] == true => Next::End,
                "q" => Next::Max(pairs),
                "minimax" => Next::Minimax { pairs, replies },
                "maximin" => Next::Maximin { pairs, replies },
                _ => Next::State(pairs),
            };
            let transition = Transition::new(
                &features,
                number(&expected["reward"]),
                number(&case["gamma"]),
                next,
            );
            let step = learner
                .step(&transition.with_ratio(expected.get("ratio").map_or(1.0, number)))
                .unwrap();

            assert_close(step.value, number(&expected["value"]), index);
            assert_close(step.error, number(&expected["delta"]), index);
            let weights = learner.network().unwrap().weights();
            let distance = weights
                .zip(&initial)
                .map(|(now, then)| (now - then).powi(2))
                .sum::<f32>()
                .sqrt();
            assert_close(distance, number(&expected["distance"]), index);
        }
        assert_weights(
            &learner.network().unwrap(),
            &sorted_weights(&case["final"], &signs),
            index,
        );
        if let Some(dual) = case.get("final_dual") {
            assert_weights(
                &learner.dual_network().unwrap(),
                &sorted_weights(dual, &signs),
                index,
            );
        }
    }
}
