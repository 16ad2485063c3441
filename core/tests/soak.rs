//! Months of a device's life: drift, bad readings, and counters and clocks that pass 2²⁴ and 2³².

mod common;

use common::{learner, learner_bytes, predictor, uniform};
use rand_core::Rng;
use tinytd::{Discount, LearnerConfig, Model, Next, PredictorConfig, Schedule, Shape, Transition};

/// Runs a drifting sensor whose signal follows an input with a gain that changes sign every
/// `steps / 10`, and gives the RMSE over persistence's just after and well after the last change.
fn soak(steps: u64) -> [f64; 2] {
    let mut predictor = predictor(&PredictorConfig::signal(3, Discount::Horizon(500.0)), 1);
    let rng = &mut tinytd::rng(2);
    let (mut input, mut response, mut ticks, mut faults) = (0.0, 0.0, u32::MAX - 1000, 0);
    let mut tail = Vec::new();
    for step in 0..steps + 20_000 {
        let gain = if (step / (steps / 10)).is_multiple_of(2) {
            1.0
        } else {
            -1.0
        };
        let drift = (500.0 * step as f64 / steps as f64) as f32;
        input = 0.98 * input + 0.3 * uniform(rng);
        response += 0.1 * (gain * input - response);
        let mut readings = [input + drift, 1013.25, 20.0 + drift + response];
        let signal = readings[2];
        if step < steps && step > 100 && rng.next_u32().is_multiple_of(1000) {
            readings[rng.next_u32() as usize % 3] =
                [f32::NAN, f32::INFINITY, 65_535.0, -1e25][faults % 4];
            faults += 1;
        }
        ticks = ticks.wrapping_add(100);
        let value = predictor.observe(&readings, ticks);
        if step >= steps {
            tail.push((f64::from(signal), f64::from(value.unwrap())));
        }
    }

    let health = predictor.health();
    assert_eq!(health.observations + health.refused, steps + 20_000);
    assert!(
        health.refused + health.outliers >= faults as u64 && health.updates > steps / 100 * 99,
        "{health:?}"
    );
    assert_eq!(
        (health.backward_times, health.long_steps, health.divergences),
        (0, 0, 0)
    );

    [0..2000, 10_000..19_000].map(|scored| {
        let (discount, mut outcome, mut own, mut persistence) = ((-0.2_f64).exp(), 0.0, 0.0, 0.0);
        for (row, &(signal, value)) in tail.iter().enumerate().rev() {
            if scored.contains(&row) {
                own += (value - outcome).powi(2);
                persistence += (signal - outcome).powi(2);
            }
            outcome = (1.0 - discount) * signal + discount * outcome;
        }
        (own / persistence).sqrt()
    })
}

fn assert_adapts(steps: u64) {
    let [just_after, well_after] = soak(steps);
    println!("after {steps} steps, RMSE over persistence's: {just_after:.3}, then {well_after:.3}");
    assert!(just_after < 1.05 && well_after < 0.8);
}

#[test]
fn it_adapts_after_drift_and_bad_readings() {
    assert_adapts(500_000);
}

#[test]
#[ignore = "long"]
fn long_it_still_adapts_after_a_hundred_million_steps() {
    assert_adapts(100_000_000);
}

/// Replaces every 64-bit counter that reads `from` in a model, and mends the checksum.
fn wind_on(bytes: &mut [u8], from: u64, to: u64) {
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    let places: Vec<_> = (0..body.len() - 8)
        .filter(|&at| body[at..][..8] == from.to_le_bytes())
        .collect();
    assert!(!places.is_empty());
    for at in places {
        body[at..][..8].copy_from_slice(&to.to_le_bytes());
    }
    *checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC)
        .checksum(body)
        .to_le_bytes();
}

#[test]
fn counters_pass_the_limits_of_f32_and_u32() {
    for limit in [1 << 24, 1 << 32] {
        let mut config = LearnerConfig::td(Shape::new(1, 8, 1));
        (config.schedule, config.averaged) = (Schedule::harmonic(0.2, limit as f32), true);
        let mut learner = learner(&config, 1);
        let transition = Transition::new(&[1.0], 2.0, 0.0, Next::End);
        (0..7777).for_each(|_| assert!(learner.step(&transition).is_ok()));
        let mut bytes = learner_bytes(&learner);
        wind_on(&mut bytes, 7777, limit - 100);
        learner.load(&Model::parse(&bytes).unwrap()).unwrap();
        let errors: Vec<_> = (0..400)
            .map(|_| {
                learner
                    .step(&Transition::new(&[1.0], 3.0, 0.0, Next::End))
                    .unwrap()
                    .error
            })
            .collect();
        assert_eq!(learner.steps(), limit + 300);
        assert!(errors[0] < -0.9 && errors[399].abs() < 0.01);
    }
}
