//! Logs to fit, and a way to score predictions that shares no code with the product.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use tinytd_tests::Scratch;

pub type Random = Xoshiro256PlusPlus;

/// A log with `header`, and `rows` lines from `line`, which gets the row's number.
pub fn log(
    header: &str,
    rows: usize,
    seed: u64,
    mut line: impl FnMut(usize, &mut Random) -> String,
) -> String {
    let mut rng = Random::seed_from_u64(seed);
    let mut text = format!("{header}\n");
    for row in 0..rows {
        writeln!(text, "{}", line(row, &mut rng)).unwrap();
    }
    text
}

/// Uniform in ±1.
pub fn noise(rng: &mut Random) -> f64 {
    rng.random_range(-1.0..1.0)
}

/// Standard normal, by Box and Muller's method.
pub fn normal(rng: &mut Random) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::PI * noise(rng)).cos()
}

/// A log whose `y` is the product of the row before's `a` and `b`, which no linear model can see.
pub fn product_log(rows: usize) -> String {
    let mut product = 0.0;
    log("a,b,y", rows, 1, |_, rng| {
        let (a, b) = (noise(rng), noise(rng));
        let y = std::mem::replace(&mut product, a * b) + 0.2 * noise(rng);
        format!("{a:.3},{b:.3},{y:.3}")
    })
}

/// The arguments that fit `log.csv` into `model.tinytd`, with `flags` split at spaces.
pub fn arguments(flags: &str) -> Vec<&str> {
    let fixed = ["fit", "-o", "model.tinytd", "log.csv"];
    fixed.into_iter().chain(flags.split(' ')).collect()
}

/// A finished fit.
pub struct Fit {
    pub folder: Scratch,
    pub json: Value,
}

impl Fit {
    pub fn new(log: &str, flags: &str) -> Self {
        let folder = Scratch::default();
        folder.write("log.csv", log);
        Self::inside(folder, &arguments(flags))
    }

    pub fn inside(folder: Scratch, arguments: &[&str]) -> Self {
        let json = folder.json(arguments);
        Self { folder, json }
    }

    /// The saved model's value of each row of `log`, NaN where it has none. `mode` is `--frozen`
    /// or `--learn`.
    pub fn predict(&self, log: &str, mode: &str) -> Vec<f64> {
        column(&self.output(log, mode), "value")
    }

    /// All that `predict` prints for `log`.
    pub fn output(&self, log: &str, mode: &str) -> String {
        self.folder.write("new.csv", log);
        self.folder
            .run(&["predict", "model.tinytd", "new.csv", mode])
    }

    /// The values of the last 30% of `log`, given no earlier row, and NaN for the rows before.
    pub fn predict_held_out(&self, log: &str, mode: &str) -> Vec<f64> {
        let early = training_part(log);
        let header = log.lines().next().unwrap();
        let mut values = vec![f64::NAN; early.lines().count() - 1];
        values.extend(self.predict(&format!("{header}\n{}", &log[early.len()..]), mode));
        values
    }

    /// The frozen model's values of the log that it was fitted on.
    pub fn values(&self) -> Vec<f64> {
        self.predict(&self.folder.read("log.csv"), "--frozen")
    }

    /// The number at `pointer` in the JSON result.
    pub fn number(&self, pointer: &str) -> f64 {
        let found = self.json.pointer(pointer).and_then(Value::as_f64);
        found.unwrap_or_else(|| panic!("no number at {pointer} in {:#}", self.json))
    }

    pub fn error(&self, method: &str) -> f64 {
        self.number(&format!("/held_out/errors/{method}/rmse"))
    }

    pub fn verdict(&self) -> &str {
        self.json["verdict"].as_str().unwrap()
    }

    pub fn claims_a_win(&self) -> bool {
        self.json["outcome"].as_str().unwrap().starts_with("wins")
    }

    pub fn warnings(&self) -> String {
        self.json["warnings"].to_string()
    }
}

/// The column `name` of plain CSV text, NaN where it is not a number.
pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut lines = csv.lines();
    let mut names = lines.next().unwrap().split(',');
    let index = names.position(|found| found.trim() == name).unwrap();
    let cell = |line: &str| line.split(',').nth(index)?.trim().parse().ok();
    lines.map(|line| cell(line).unwrap_or(f64::NAN)).collect()
}

/// The header of `log` and the first 70% of its rows.
pub fn training_part(log: &str) -> String {
    let rows = log.lines().count() - 1;
    log.split_inclusive('\n').take(1 + rows * 7 / 10).collect()
}

/// The RMSE of `values` against the signal's weighted future average, on the last 30% of the rows.
/// `discount` gives the discount of the step that leaves a row.
pub fn held_out_error(values: &[f64], signal: &[f64], discount: impl Fn(usize) -> f64) -> f64 {
    assert_eq!(values.len(), signal.len());
    let last = signal.len() - 1;
    let (mut outcome, mut unseen) = (signal[last], 1.0);
    let mut squares = Vec::new();
    for row in (signal.len() * 7 / 10..last).rev() {
        outcome = (1.0 - discount(row)) * signal[row + 1] + discount(row) * outcome;
        unseen *= discount(row);
        if unseen <= 0.01 {
            squares.push((values[row] - outcome).powi(2));
        }
    }
    mean(squares).sqrt()
}

/// The root of the mean squared difference.
pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    mean(a.iter().zip(b).map(|(a, b)| (a - b).powi(2))).sqrt()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn assert_at_most(found: f64, most: f64) {
    println!("{found:.4} of at most {most:.4}");
    assert!(found <= most, "{found} is over {most}");
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
