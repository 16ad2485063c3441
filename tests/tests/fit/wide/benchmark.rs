//! tinytd's held-out error beside its rivals'.

use super::{Log, Truth, geometric_mean, logs, picture, predictions};
use crate::support::column;

/// Their keys in the manifest, their names, and how they were run.
const RIVALS: [(&str, &str, &str); 4] = [
    ("lightgbm", "LightGBM", "frozen"),
    ("chronos", "Chronos-Bolt", "zero-shot"),
    ("ridge", "ridge regression", "frozen"),
    ("river", "river", "learning"),
];
/// The share of outcomes that an interval should hold.
const LEVEL: f64 = 0.9;

/// Errors over persistence's, on one log or as a geometric mean.
struct Row {
    name: String,
    own: f64,
    /// tinytd's, with learning off.
    frozen: f64,
    rivals: [f64; RIVALS.len()],
}

/// Fits `log` in so many bytes of `ram`, and gives its scores and what `predict` printed.
fn score(log: &Log, ram: usize, flags: &str) -> (Row, String) {
    let fit = log.fit(&format!("{} --ram {ram}{flags}", log.question()));
    assert!(
        fit.number("/device/ram_bytes") <= ram as f64,
        "{}",
        log.name
    );
    let printed = predictions(&fit, &log.text);
    let truth = Truth::of(log, &log.signal, log.gamma);
    let row = Row {
        name: log.name.clone(),
        own: truth.score(&column(&printed, "value")),
        frozen: truth.score(&fit.predict(&log.text, "--frozen")),
        rivals: RIVALS.map(|(key, ..)| log.entry["scores"][key].as_f64().unwrap()),
    };
    (row, printed)
}

/// Adds the geometric means to `rows`, and prints them all.
fn tabulate(mut rows: Vec<Row>) -> Vec<Row> {
    rows.push(Row {
        name: "geometric mean".into(),
        own: geometric_mean(rows.iter().map(|row| row.own)),
        frozen: geometric_mean(rows.iter().map(|row| row.frozen)),
        rivals: std::array::from_fn(|at| geometric_mean(rows.iter().map(|row| row.rivals[at]))),
    });
    println!(
        "| Log | tinytd | tinytd, frozen | {} |",
        RIVALS.map(|rival| rival.1).join(" | ")
    );
    for row in &rows {
        let rivals = row.rivals.map(|score| format!("{score:.3}")).join(" | ");
        println!(
            "| {} | {:.3} | {:.3} | {rivals} |",
            row.name, row.own, row.frozen
        );
    }
    rows
}

#[track_caller]
fn hold(rows: &[Row], greatest_mean: f64) {
    let mean = rows.last().unwrap().own;
    assert!(mean <= greatest_mean, "the geometric mean is {mean}");
    for Row { name, own, .. } in rows {
        assert!(*own < 0.97, "{name} scores {own}");
    }
}

#[test]
#[ignore = "needs the real logs"]
fn real_wide_logs_in_8_kib_with_intervals() {
    let (mut rows, mut coverages, mut winklers) = (Vec::new(), Vec::new(), Vec::new());
    for log in logs() {
        let (row, printed) = score(&log, 8192, &format!(" --interval {LEVEL}"));
        let [low, high] = ["value_low", "value_high"].map(|name| column(&printed, name));
        let miss = |row: usize, outcome: f64| (low[row] - outcome).max(outcome - high[row]);
        let truth = Truth::of(&log, &log.signal, log.gamma);
        let coverage = truth.mean(|row, outcome| f64::from(miss(row, outcome) <= 0.0));
        let winkler = truth.mean(|row, outcome| {
            high[row] - low[row] + 2.0 / (1.0 - LEVEL) * miss(row, outcome).max(0.0)
        }) / truth.unit;
        println!("{}: coverage {coverage:.3}, Winkler {winkler:.2}", log.name);
        rows.push(row);
        coverages.push(coverage);
        winklers.push(winkler);
    }
    let winkler = geometric_mean(winklers);
    println!("geometric mean: Winkler {winkler:.2}");
    hold(&tabulate(rows), 0.49);
    let is_near = |share: &&f64| (0.85..=0.95).contains(*share);
    assert!(
        coverages.iter().filter(is_near).count() >= 9,
        "{coverages:?}"
    );
    assert!(winkler <= 2.2, "the Winkler score is {winkler}");
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_wide_logs_in_8_kib() {
    let rows = tabulate(logs().iter().map(|log| score(log, 8192, "").0).collect());
    let chart = picture::Chart {
        title: "Held-out error on ten real logs, as a share of persistence’s",
        unit: "persistence",
        axis: "RMSE over that of predicting the present value: lower is better",
        rivals: RIVALS.map(|(_, name, mode)| [name, mode]),
        rows: rows
            .iter()
            .map(|row| (row.name.as_str(), row.own, row.rivals))
            .collect(),
    };
    picture::draw("wide.svg", &chart);
    hold(&rows, 0.49);
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_wide_logs_in_2_kib() {
    let rows = tabulate(logs().iter().map(|log| score(log, 2048, "").0).collect());
    hold(&rows, 0.5);
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_wide_logs_by_the_papers_learners() {
    for (algorithm, greatest_mean) in [("td", 0.51), ("gtd", 0.525)] {
        let flags = format!(" --algorithm {algorithm}");
        let rows = tabulate(
            logs()
                .iter()
                .map(|log| score(log, 8192, &flags).0)
                .collect(),
        );
        assert!(rows.last().unwrap().own <= greatest_mean, "{algorithm}");
        assert!(rows.iter().all(|row| row.own <= 1.05), "{algorithm}");
    }
}
