//! The weights that are learned row by row are those of one solve over all the rows, in f64.

use rand_core::Rng;
use tinytd::pipeline::{Head, Settings};

use crate::common::uniform;
use crate::rig::{Equations, Parts, assert_under, distance, dot, wide};

const INPUTS: usize = 5;
const DISCOUNTS: [f32; 2] = [0.9, 0.5];

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Continues,
    Terminates,
    Cut,
}

/// An observation, and what followed it.
struct Row {
    x: Vec<f64>,
    /// Each head's value by the weights as they were before it.
    predicted: Vec<f64>,
    reward: f64,
    ratio: f64,
    link: Link,
}

/// Learns from correlated readings with episodes and gaps. Gives the rows and the last weights.
fn learn(parts: &Parts, count: usize) -> (Vec<Row>, Vec<f64>) {
    let (mut rig, rng) = (parts.start(), &mut tinytd::rng(3));
    let mut pipeline = rig.pipeline();
    pipeline.expect_rewards(-9.0, 9.0);
    let mut readings = [0.0; INPUTS];
    let mut rows = Vec::new();
    for step in 1..=count {
        let shared = uniform(rng);
        readings = readings.map(|x| 0.8 * x + 0.5 * shared + uniform(rng));
        readings[0] = 1.0;
        let (x, weights) = (wide(&readings), wide(pipeline.weights().linear));
        pipeline.observe(&readings, 0).unwrap();
        // The world changes half-way, so that forgetting shows.
        let cause = readings[if 2 * step < count { 1 } else { 2 }];
        let reward = 0.3 + cause + uniform(rng);
        let ratio = match parts.settings.has(Settings::OFF_POLICY) {
            true => 1.0 + uniform(rng),
            false => 1.0,
        };
        pipeline.reward(reward).unwrap();
        pipeline.importance_ratio(ratio).unwrap();
        let link = match rng.next_u32() % 40 {
            _ if step == count => Link::Cut,
            0 => Link::Terminates,
            1 => Link::Cut,
            _ => Link::Continues,
        };
        match link {
            Link::Continues => {}
            Link::Terminates => pipeline.terminate(),
            Link::Cut => pipeline.gap(),
        }
        rows.push(Row {
            predicted: weights.chunks(INPUTS).map(|w| dot(w, &x)).collect(),
            x,
            reward: reward.into(),
            ratio: ratio.into(),
            link,
        });
    }
    (rows, wide(pipeline.weights().linear))
}

/// Ridge regression on λ-returns, which are found from the last row back.
fn regression(settings: &Settings, rows: &[Row], head: usize) -> Vec<f64> {
    let (discount, lambda) = (f64::from(DISCOUNTS[head]), f64::from(settings.trace_decay));
    let mut equations = Equations::new(INPUTS, settings.penalty.into());
    let (mut weight, mut next_value, mut next_return) = (1.0, 0.0, 0.0);
    for row in rows.iter().rev() {
        let value = row.predicted[head];
        let outcome = match row.link {
            Link::Cut => value,
            Link::Terminates => value + row.ratio * (row.reward - value),
            Link::Continues => {
                let later = lambda * row.ratio.min(1.0) * (next_return - next_value);
                value + row.ratio * (row.reward + discount * next_value - value) + discount * later
            }
        };
        equations.add(weight, &row.x, &row.x, outcome);
        weight *= 1.0 - f64::from(settings.forgetting);
        (next_value, next_return) = (value, outcome);
    }
    equations.solve()
}

/// The fixed point of TD(λ).
fn lstd(settings: &Settings, rows: &[Row], head: usize) -> Vec<f64> {
    let (lambda, keep) = (settings.trace_decay, 1.0 - f64::from(settings.forgetting));
    let mut equations = Equations::new(INPUTS, settings.penalty.into());
    let mut later = rows.iter().filter(|row| row.link != Link::Cut).count() as i32;
    let (mut trace, mut decay) = (vec![0.0; INPUTS], 0.0);
    for (row, next) in rows.iter().zip(&rows[1..]) {
        (trace.iter_mut().zip(&row.x)).for_each(|(z, x)| *z = decay * *z + x);
        let discount = f64::from(DISCOUNTS[head]) * f64::from(row.link == Link::Continues);
        decay = discount * f64::from(lambda) * row.ratio.min(1.0);
        if row.link != Link::Cut {
            later -= 1;
            let pairs = row.x.iter().zip(&next.x);
            let difference: Vec<f64> = pairs.map(|(x, next)| x - discount * next).collect();
            let weight = row.ratio * keep.powi(later);
            equations.add(weight, &trace, &difference, row.reward);
        }
    }
    equations.solve()
}

fn compare(method: u32, batch: fn(&Settings, &[Row], usize) -> Vec<f64>) {
    for policy in [0, Settings::OFF_POLICY] {
        for trace_decay in [0.0, 0.7, 1.0] {
            // The penalty is put back in turns, so with forgetting it is only right on average.
            for (forgetting, bound) in [(0.0, 1.5e-5), (1.0 / 512.0, 1.5e-3)] {
                let mut parts = Parts::linear(INPUTS as u16);
                for discount in DISCOUNTS {
                    parts = parts.discounted(Head::SUM, discount);
                }
                let settings = &mut parts.settings;
                (settings.flags, settings.penalty) = (method | policy, 4.0);
                (settings.trace_decay, settings.forgetting) = (trace_decay, forgetting);
                let (rows, weights) = learn(&parts, 4000);
                let exact = [0, 1].map(|head| batch(&parts.settings, &rows, head));
                let case = format!("flags {}, λ {trace_decay}, {forgetting}", method | policy);
                assert_under(&case, distance(&weights, &exact.concat()), bound);
            }
        }
    }
}

#[test]
fn regression_gives_the_batch_solution() {
    compare(0, regression);
}

#[test]
fn lstd_gives_the_batch_solution() {
    compare(Settings::LSTD, lstd);
}

#[test]
fn an_average_is_that_of_an_autoregression() {
    // With c′ = a c + noise, the average is c · a (1 − γ) / (1 − aγ).
    let (a, discount) = (0.8, 0.9);
    for method in [0, Settings::LSTD] {
        let mut parts = Parts::linear(1).discounted(Head::AVERAGE, discount);
        parts.settings.flags = method;
        let (mut rig, rng, mut signal) = (parts.start(), &mut tinytd::rng(0), 0.0);
        let mut pipeline = rig.pipeline();
        for _ in 0..100_000 {
            signal = a * signal + uniform(rng);
            pipeline.observe(&[signal], 0).unwrap();
        }
        let exact = a * (1.0 - discount) / (1.0 - a * discount);
        let learned = 1.0 + pipeline.weights().linear[0];
        assert_under("the slope", (learned - exact).abs().into(), 0.01);
    }
}
