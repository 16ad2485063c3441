//! A predictor that starts with no model, on logs that it has never seen.

use tinytd::{Buffer, Discount, Predictor, PredictorConfig};

use super::{Log, Truth, geometric_mean, logs};
use crate::support::column;

fn score(log: &Log) -> f64 {
    let inputs = log.entry["inputs"].as_array().unwrap();
    let others = inputs.iter().flat_map(|name| name.as_str());
    let names = others
        .filter(|name| *name != log.signal)
        .chain([&*log.signal]);
    let columns: Vec<_> = names.map(|name| column(&log.text, name)).collect();

    let config = PredictorConfig::signal(columns.len(), Discount::PerStep(log.gamma as f32));
    let mut predictor = Predictor::new(Buffer::new(vec![0.0; config.footprint().words()]));
    predictor.start(&config, &mut tinytd::rng(1)).unwrap();
    let answer = |row: usize| {
        let readings: Vec<_> = columns.iter().map(|column| column[row] as f32).collect();
        f64::from(
            predictor
                .observe(&readings, 0)
                .unwrap_or(readings[readings.len() - 1]),
        )
    };
    let answers: Vec<_> = (0..columns[0].len()).map(answer).collect();
    let score = Truth::of(log, &log.signal, log.gamma).score(&answers);
    println!("{:16} {score:.3}", log.name);
    score
}

#[test]
#[ignore = "needs the real logs"]
fn real_a_predictor_that_starts_with_no_model_beats_persistence() {
    let scores: Vec<_> = logs().iter().map(score).collect();
    let mean = geometric_mean(scores.iter().copied());
    println!("{:16} {mean:.3}", "mean");
    assert!(mean < 0.61 && scores.iter().all(|&score| score < 1.06));
}
