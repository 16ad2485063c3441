//! Predictors that start with no model or with no log, on logs that they have never seen.

use tinytd::{Buffer, Discount, Predictor, PredictorConfig};
use tinytd_tests::Scratch;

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

/// The scores of a model from `new` over the last 30% of a log, and over its first tenth.
fn scores_from_nothing(log: &Log) -> [f64; 2] {
    let (scratch, inputs) = (Scratch::default(), log.entry["inputs"].as_array().unwrap());
    let inputs: Vec<_> = inputs.iter().flat_map(|name| name.as_str()).collect();
    let day = log.entry["period_rows"].as_u64();
    let period = day.map_or(String::new(), |rows| format!(" --period {rows}"));
    let (inputs, question) = (inputs.join(","), log.question());
    let command = format!("new --inputs {inputs} {question}{period} --ram 4KiB -o m");
    scratch.run(&command.split(' ').collect::<Vec<_>>());
    scratch.write("log.csv", &log.text);
    let said = column(
        &scratch.run(&["predict", "m", "log.csv", "--learn"]),
        "value",
    );

    let mut truth = Truth::of(log, &log.signal, log.gamma);
    let late = truth.score(&said);
    truth.rows = 0..said.len() / 10;
    let early = truth.score(&said) / truth.score(&column(&log.text, &log.signal));
    println!("{:16} {late:.3} {early:.3}", log.name);
    [late, early]
}

#[test]
#[ignore = "needs the real logs"]
fn real_a_model_with_no_log_starts_as_persistence_and_ends_better_than_ridge_regression() {
    let scores: Vec<_> = logs().iter().map(scores_from_nothing).collect();
    let mean = geometric_mean(scores.iter().map(|[late, _]| *late));
    println!("{:16} {mean:.3}", "mean");
    assert!(mean <= 0.55 && scores.iter().all(|[_, early]| *early <= 1.1));
}
