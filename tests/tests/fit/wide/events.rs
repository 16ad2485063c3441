//! Chances and waits on eight questions of the wide logs, beside their rivals'.

use std::fs;

use serde_json::Value;
use tinytd_tests::real_log;

use super::{geometric_mean, picture};
use crate::support::{Fit, assert_at_most, column, mean, training_part};

/// Their keys in the list of questions, their names, and how they were run.
const RIVALS: [[&str; 3]; 4] = [
    ["refitted", "LightGBM", "refitted"],
    ["lightgbm", "LightGBM", "frozen"],
    ["logistic", "logistic regression", "frozen"],
    ["table", "a table", "frozen"],
];

/// Of tinytd and each rival: the Brier score over the base rate's, and the wait's RMSE over the mean's.
type Scores = [[f64; 2]; 1 + RIVALS.len()];

/// Whether the event came within a window of each row and the capped wait, where that is known.
fn outcomes(holds: &[bool], times: &[f64], window: f64) -> Vec<Option<[f64; 2]>> {
    let outcome = |row: usize| {
        let later =
            (row + 1..holds.len()).take_while(|&at| times[at] - times[at - 1] <= 10.0 * window);
        later
            .into_iter()
            .find_map(|at| match times[at] - times[row] {
                wait if holds[at] && wait <= window => Some([1.0, wait]),
                wait => (wait >= window).then_some([0.0, window]),
            })
    };
    (0..holds.len())
        .map(|row| outcome(row).filter(|_| !holds[row]))
        .collect()
}

fn score(question: &Value, ram: usize) -> Scores {
    let word = |key: &str| question[key].as_str().unwrap();
    let text = fs::read_to_string(real_log("wide").join(format!("{}.csv", word("log")))).unwrap();
    let [threshold, window] = ["threshold", "within"].map(|key| question[key].as_f64().unwrap());
    let inputs: Vec<&str> = question["inputs"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(Value::as_str)
        .collect();
    let timing = match (question["time"].as_str(), question["period_rows"].as_u64()) {
        (Some(time), _) => format!("s --time {time}"),
        (None, Some(rows)) => format!(" --period {rows}"),
        (None, None) => String::new(),
    };
    let flags = format!(
        "--until {}{}{threshold} --inputs {} --ram {ram} --within {window}{timing}",
        word("signal"),
        word("op"),
        inputs.join(",")
    );
    let output = Fit::new(&training_part(&text), &flags).output(&text, "--learn");

    let passes = |x: f64| {
        if word("op") == ">" {
            x as f32 > threshold as f32
        } else {
            (x as f32) < threshold as f32
        }
    };
    let holds: Vec<bool> = column(&text, word("signal"))
        .into_iter()
        .map(passes)
        .collect();
    let times = column(
        &output,
        if question["time"].is_null() {
            "row"
        } else {
            "seconds"
        },
    );
    let split = holds.len() * 7 / 10;
    let (early, all) = (
        outcomes(&holds[..split], &times, window),
        outcomes(&holds, &times, window),
    );
    let [brier, wait] = [(0, "chance"), (1, "time")].map(|(kind, name)| {
        let (usual, said) = (
            mean(early.iter().flatten().map(|came| came[kind])),
            column(&output, name),
        );
        let scored = || (split..all.len()).filter_map(|row| Some((said[row], all[row]?[kind])));
        assert!(
            kind == 1 || scored().all(|(said, came)| said != 1.0 - came),
            "certain and wrong"
        );
        let own = mean(
            scored().map(|(said, came)| (if said.is_nan() { usual } else { said } - came).powi(2)),
        );
        own / mean(scored().map(|(_, came)| (usual - came).powi(2)))
    });
    std::array::from_fn(|method| match method.checked_sub(1) {
        None => [brier, wait.sqrt()],
        Some(rival) => {
            [0, 1].map(|kind| question["scores"][RIVALS[rival][0]][kind].as_f64().unwrap())
        }
    })
}

/// Prints every question's scores in so many bytes of `ram`, and gives them with their means last.
fn study(ram: usize) -> Vec<(String, Scores)> {
    let questions: Vec<Value> =
        serde_json::from_slice(&fs::read(real_log("wide/events.json")).unwrap()).unwrap();
    let scored = |question: &Value| {
        (
            question["name"].as_str().unwrap().to_owned(),
            score(question, ram),
        )
    };
    let mut rows: Vec<_> = questions.iter().map(scored).collect();
    let means = std::array::from_fn(|method| {
        [0, 1].map(|kind| geometric_mean(rows.iter().map(|row| row.1[method][kind])))
    });
    rows.push(("geometric mean".into(), means));
    for (name, scores) in &rows {
        println!(
            "| {name} | {} |",
            scores
                .map(|[brier, wait]| format!("{brier:.3}, {wait:.3}"))
                .join(" | ")
        );
    }
    rows
}

#[test]
#[ignore = "needs the real logs"]
fn real_events_in_8_kib() {
    let rows = study(8192);
    let chart = picture::Chart {
        title: "Held-out Brier score on eight real questions, as a share of the base rate’s",
        unit: "base rate",
        axis: "Brier score over that of the base rate: lower is better",
        rivals: RIVALS.map(|[_, name, mode]| [name, mode]),
        rows: rows
            .iter()
            .map(|(name, scores)| {
                (
                    name.as_str(),
                    scores[0][0],
                    [1, 2, 3, 4].map(|at| scores[at][0]),
                )
            })
            .collect(),
    };
    picture::draw("events.svg", &chart);
    let [brier, wait] = rows.last().unwrap().1[0];
    assert_at_most(brier, 0.43);
    assert_at_most(wait, 0.62);
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_events_in_4_kib() {
    assert_at_most(study(4096).last().unwrap().1[0][0], 0.46);
}
