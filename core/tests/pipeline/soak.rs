//! Years of a device's life, for much of which its sensors are stuck.

use rand_core::Rng;
use tinytd::pipeline::{Counters, Feature, Head, Pipeline, Settings};

use crate::common::uniform;
use crate::rig::{LEARNING_NETWORK, Parts, Rig, assert_under, feature};

/// The average of the first reading and the sum of rewards, one step ahead or so.
fn parts(method: u32) -> Parts {
    let mut parts = Parts::linear(2).discounted(Head::AVERAGE, 0.3);
    parts.heads.push(Head {
        kind: Head::SUM,
        ..parts.heads[0]
    });
    parts.heads.iter_mut().for_each(|head| head.share = 0.5);
    parts.features.extend([
        feature(Feature::CONSTANT, 0, 0.0),
        feature(Feature::TREND, 0, 0.9),
        feature(Feature::ACTIVITY, 1, 0.9),
    ]);
    parts.settings = Settings {
        solved: 5,
        units: 4,
        pending: 2,
        renewal: 4,
        flags: method | LEARNING_NETWORK,
        forgetting: 0.001,
        step_size: 0.02,
        adaptation: 0.0005,
        stride: 4.0,
        miss_rate: 0.1,
        ..parts.settings
    };
    parts
}

/// Runs a world in which the first reading is `slope` times the last value of the second, which
/// is also the reward. Gives the RMSE of the answers in the last tenth; zeros would have 0.4 to 0.6.
fn live(pipeline: &mut Pipeline, slope: f32, rng: &mut impl Rng) -> f64 {
    const STEPS: u32 = 20_000;
    let (mut cause, mut squares) = (0.0, 0.0);
    for step in 0..STEPS {
        let effect = slope * cause;
        cause = uniform(rng);
        pipeline.observe(&[effect, cause], 0).unwrap();
        pipeline.reward(slope * cause).unwrap();
        if step >= STEPS - STEPS / 10 {
            let exact = [0.7 * slope * cause, slope * cause];
            let errors = pipeline.answers().iter().zip(exact).map(|(a, b)| a - b);
            squares += errors.map(|error| f64::from(error * error)).sum::<f64>();
        }
    }
    (squares / f64::from(2 * STEPS / 10)).sqrt()
}

/// The words that hold whole numbers look subnormal, so they are cleared or passed over.
fn assert_normal(rig: &Rig) {
    let mut rig = rig.clone();
    assert_eq!(std::mem::take(rig.pipeline().counters()).divergences, 0);
    let turns = rig.layout.scratch + size_of::<Counters>() / 4;
    let run = rig.layout.history.start;
    let whole = [turns, turns + 1, run, run + 8];
    for (at, &word) in rig.state.iter().enumerate() {
        let value = f32::from_bits(word);
        let normal = value == 0.0 || value.is_normal() || whole.contains(&at);
        assert!(normal, "word {at} of {:?} is {value:e}", rig.layout);
    }
}

/// Sticks one sensor or both, at zero or elsewhere, for a tenth of the `steps` at a time.
fn soak(method: u32, steps: u32) {
    let (mut rig, rng) = (parts(method).start(), &mut tinytd::rng(0));
    rig.pipeline().expect_rewards(-1.0, 1.0);
    let stuck = [
        [Some(0.0), Some(0.0)],
        [Some(0.7), Some(-0.3)],
        [None, Some(0.0)],
        [Some(15.0), None],
        [Some(1e-12), Some(19.0)],
    ];
    for (turn, stuck) in stuck.iter().cycle().take(10).enumerate() {
        for _ in 0..steps / 10 / 1000 {
            let mut pipeline = rig.pipeline();
            for _ in 0..1000 {
                let readings = stuck.map(|value| value.unwrap_or_else(|| uniform(rng)));
                pipeline.observe(&readings, 0).unwrap();
            }
            assert_normal(&rig);
        }
        let error = live(&mut rig.pipeline(), [1.0, -1.0][turn % 2], rng);
        assert_under(&format!("flags {method}, {stuck:?}"), error, 0.15);
        assert_normal(&rig);
    }
}

#[test]
fn stuck_sensors_leave_a_state_that_is_normal_and_adapts() {
    soak(0, 500_000);
    soak(Settings::LSTD, 500_000);
}

#[test]
#[ignore = "long"]
fn long_regression_outlives_stuck_sensors() {
    soak(0, 100_000_000);
}

#[test]
#[ignore = "long"]
fn long_lstd_outlives_stuck_sensors() {
    soak(Settings::LSTD, 100_000_000);
}
