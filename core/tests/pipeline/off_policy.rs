//! The values of one policy, from the steps of another.

use rand_core::Rng;
use tinytd::pipeline::{Head, Settings};

use crate::rig::{Equations, Parts, assert_under, distance, pick};

const DISCOUNT: f32 = 0.9;
/// `[state][action]`, and then `[next state]`.
const MOVES: [[[f64; 4]; 2]; 4] = [
    [[0.7, 0.3, 0.0, 0.0], [0.0, 0.2, 0.8, 0.0]],
    [[0.5, 0.0, 0.5, 0.0], [0.0, 0.1, 0.0, 0.9]],
    [[0.0, 0.9, 0.0, 0.1], [0.3, 0.0, 0.3, 0.4]],
    [[1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.4, 0.6]],
];
const REWARDS: [[f64; 2]; 4] = [[0.0, -1.0], [0.5, 0.0], [-0.5, 1.0], [0.0, 2.0]];
const BEHAVIOUR: [[f64; 2]; 4] = [[0.5, 0.5], [0.7, 0.3], [0.6, 0.4], [0.6, 0.4]];
const TARGET: [[f64; 2]; 4] = [[0.2, 0.8], [0.3, 0.7], [0.0, 1.0], [0.5, 0.5]];

/// The solution of Bellman's equation.
fn exact(policy: [[f64; 2]; 4]) -> Vec<f64> {
    let mut equations = Equations::new(4, 1.0);
    for (state, chances) in policy.iter().enumerate() {
        let here = [0, 1, 2, 3].map(|other| f64::from(other == state));
        for (action, &chance) in chances.iter().enumerate() {
            let next = MOVES[state][action].map(|p| -f64::from(DISCOUNT) * p);
            equations.add(chance, &here, &next, REWARDS[state][action]);
        }
    }
    equations.solve()
}

fn error_of(mut parts: Parts) -> f64 {
    parts.settings.flags |= Settings::OFF_POLICY;
    let (mut rig, rng, mut state) = (parts.start(), &mut tinytd::rng(0), 0);
    let mut pipeline = rig.pipeline();
    for _ in 0..400_000 {
        pipeline.observe(&[state as f32], 0).unwrap();
        let action = pick(&BEHAVIOUR[state], rng);
        pipeline.reward(REWARDS[state][action] as f32).unwrap();
        let ratio = TARGET[state][action] / BEHAVIOUR[state][action];
        pipeline.importance_ratio(ratio as f32).unwrap();
        state = pick(&MOVES[state][action], rng);
    }
    let learned = [0.0, 1.0, 2.0, 3.0].map(|state| rig.steady(&[state])[0]);
    distance(&learned, &exact(TARGET))
}

#[test]
fn every_method_finds_the_targets_values() {
    assert!(distance(&exact(TARGET), &exact(BEHAVIOUR)) > 3.0);
    let table = Parts::tabular(4).discounted(Head::SUM, DISCOUNT);
    for trace_decay in [0.0, 0.6, 1.0] {
        let mut parts = table.clone();
        (parts.settings.flags, parts.settings.trace_decay) = (Settings::LSTD, trace_decay);
        assert_under("LSTD", error_of(parts), 0.02);
    }
    let mut parts = table.clone();
    parts.settings.forgetting = 5e-5;
    assert_under("regression", error_of(parts), 0.05);
    assert_under("TDRC", error_of(table.by_gradient(0, 0.002)), 0.05);
}

/// The largest value after some steps of Baird's counterexample, whose true values are all zero.
fn baird(parts: &Parts, steps: usize) -> (f64, u32) {
    let features = |state: usize| {
        let mut x = [0.0; 8];
        (x[state], x[7]) = if state < 6 { (2.0, 1.0) } else { (1.0, 2.0) };
        x
    };
    let (mut rig, rng) = (parts.start(), &mut tinytd::rng(0));
    let mut pipeline = rig.pipeline();
    pipeline.expect_rewards(-1.0, 1.0);
    let weights = pipeline.weights();
    weights.output.fill(1.0);
    weights.output[6] = 10.0;
    for _ in 0..steps {
        let state = rng.next_u32() as usize % 7;
        let ratio = if state == 6 { 7.0 } else { 0.0 };
        pipeline.importance_ratio(ratio).unwrap();
        pipeline.observe(&features(state), 0).unwrap();
    }
    let divergences = pipeline.counters().divergences;
    let values: Vec<f64> = (0..7).map(|s| rig.steady(&features(s))[0]).collect();
    (distance(&values, &[0.0; 7]), divergences)
}

#[test]
fn the_gradient_head_is_stable_on_bairds_counterexample() {
    for (step_size, bound) in [(0.003, 6.0), (0.03, 3.0), (0.1, 0.5), (0.3, 0.001)] {
        let parts = Parts::linear(8).discounted(Head::SUM, 0.99);
        let mut parts = parts.by_gradient(0, step_size);
        parts.settings.flags |= Settings::OFF_POLICY;
        let (largest, divergences) = baird(&parts, 200_000);
        assert_eq!(divergences, 0);
        // It starts at 12.
        assert_under(&format!("α {step_size}"), largest, bound);
    }
}
