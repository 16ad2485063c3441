//! The logs that devices write, from the file to the predictions.

mod kinds;
#[cfg(unix)]
mod safety;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use tinytd_tests::Scratch;

const FLAGS: &str = "--signal temp --time t_s --horizon 10min";

/// The time, a heater's power and a room's temperature, each minute.
fn room(rows: usize, seed: u64) -> Vec<(usize, f64, f64)> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut is_on, mut temp) = (false, 18.0);
    let row = |minute| {
        is_on ^= rng.random_bool(0.05);
        let power = f64::from(is_on) * f64::from(rng.random_range(950..1050));
        temp += 0.05 * (18.0 + power / 125.0 - temp) + rng.random_range(-0.03..0.03);
        (60 * minute, power, (temp * 100.0).round() / 100.0)
    };
    (0..rows).map(row).collect()
}

fn lines(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter()
        .fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

fn table(rows: &[(usize, f64, f64)]) -> String {
    lines(
        "t_s,power,temp",
        rows.iter()
            .map(|(t, power, temp)| format!("{t},{power},{temp}")),
    )
}

/// A folder with a `log`, and the `model` that was fitted to it.
struct Fit {
    folder: Scratch,
    json: Value,
}

impl Fit {
    fn new(log: &str, flags: &str) -> Self {
        let folder = Scratch::default();
        folder.write("log", log);
        let line = format!("fit log -o model {flags}");
        let json = folder.json(&line.split(' ').collect::<Vec<_>>());
        Self { folder, json }
    }

    fn error(&self) -> f64 {
        self.json["held_out"]["errors"]["frozen"]["rmse"]
            .as_f64()
            .unwrap()
    }

    /// The predictions for the log, with no flag. A row with none gets NaN.
    fn values(&self) -> Vec<f64> {
        let output = self.folder.run(&["predict", "model", "log"]);
        let cells = output
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap());
        cells.map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
    }
}
