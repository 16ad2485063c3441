//! Real device logs: a model is fitted on the first 70% of each, and `predict` is scored on the rest.

use std::fs;

use tinytd_tests::real_log;

use crate::support::{Fit, assert_at_most, assert_near, column, held_out_error, training_part};

struct Case {
    log: String,
    flags: &'static str,
    signal: Vec<f64>,
    discounts: Vec<f64>,
}

impl Case {
    fn error(&self, values: &[f64]) -> f64 {
        held_out_error(values, &self.signal, |row| self.discounts[row])
    }

    /// The errors frozen and learning, as medians over three seeds.
    fn median_errors(&self) -> [f64; 2] {
        let early = training_part(&self.log);
        let fits: Vec<Fit> = (0..3)
            .map(|seed| Fit::new(&early, &format!("{} --seed {seed}", self.flags)))
            .collect();
        let medians = ["--frozen", "--learn"].map(|mode| {
            let error = |fit: &Fit| self.error(&fit.predict(&self.log, mode));
            let mut errors: Vec<f64> = fits.iter().map(error).collect();
            errors.sort_by(f64::total_cmp);
            println!("{} {mode}: {errors:.4?}", self.flags);
            errors[1]
        });
        assert!(
            medians[1] <= 1.05 * self.error(&self.signal),
            "worse than persistence"
        );
        medians
    }

    /// Fits the whole log, and checks the baselines that have one right answer.
    fn judge(&self, mean: f64) -> Fit {
        let fit = Fit::new(&self.log, self.flags);
        println!(
            "{}: {}\n  {}",
            self.flags,
            fit.verdict(),
            fit.json["held_out"]
        );
        assert_near(
            fit.error("persistence") / self.error(&self.signal),
            1.0,
            0.01,
        );
        assert_near(fit.error("mean") / mean, 1.0, 0.01);
        fit
    }
}

fn read(name: &str) -> String {
    fs::read_to_string(real_log(name)).unwrap()
}

#[test]
#[ignore = "needs the real logs"]
fn real_robot_turns_are_predicted_better_than_by_ridge() {
    let log = read("wall-robot.csv");
    let turns = log
        .lines()
        .skip(1)
        .map(|line| line.ends_with("Sharp-Right-Turn"));
    let signal: Vec<f64> = turns.map(f64::from).collect();
    let case = Case {
        flags: "--signal OUTPUT=Sharp-Right-Turn --gamma 0.9",
        discounts: vec![0.9; signal.len()],
        signal,
        log,
    };
    let fit = case.judge(0.375);
    assert_near(fit.error("ridge"), 0.192, 0.003);
    assert_at_most(case.median_errors()[0], 0.11);
    assert!(fit.claims_a_win());
    let small = Case {
        flags: "--signal OUTPUT=Sharp-Right-Turn --gamma 0.9 --ram 8KiB",
        ..case
    };
    assert_at_most(small.median_errors()[1], 0.115);
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_robot_turns_are_predicted_by_the_papers_learners() {
    for (algorithm, most) in [("td", 0.125), ("gtd", 0.16)] {
        let flags = "--signal OUTPUT=Sharp-Right-Turn --gamma 0.9 --ram 8KiB --algorithm";
        let fit = Fit::new(&read("wall-robot.csv"), &format!("{flags} {algorithm}"));
        assert_at_most(fit.error("learning"), most);
    }
}

#[test]
#[ignore = "needs the real logs"]
fn real_cell_voltage_is_predicted_within_13_millivolts_while_learning() {
    let log = read("leaf-cell-pulses.csv");
    let times = column(&log, "Time(s)");
    let case = Case {
        flags: "--signal Voltage(V) --inputs Current(A) --horizon 60s --time Time(s)",
        discounts: times
            .windows(2)
            .map(|pair| ((pair[0] - pair[1]) / 60.0).exp())
            .collect(),
        signal: column(&log, "Voltage(V)"),
        log,
    };
    case.judge(0.335);
    assert_at_most(case.median_errors()[1], 0.0128);
}

/// What is recommended is about as good as the best baseline, and a baseline is named.
fn assert_matches_or_names_the_best_baseline(fit: &Fit) {
    let baselines = ["mean", "persistence", "ridge"].map(|method| fit.error(method));
    let best = baselines.into_iter().fold(f64::INFINITY, f64::min);
    let recommended = fit.json["recommended"].as_str().unwrap();
    assert!(fit.error(recommended) <= 1.03 * best, "{}", fit.verdict());
    let is_own = ["frozen", "learning"].contains(&recommended);
    assert!(
        fit.verdict()
            .contains(if is_own { "tinytd" } else { recommended })
    );
}

#[test]
#[ignore = "needs the real logs"]
fn real_heater_gets_an_honest_verdict() {
    let log = read("heater.txt");
    let signal = column(&log, "Temperature 1 (degC)");
    let case = Case {
        flags: "--signal 4 --inputs 2,3,5 --gamma 0.95",
        discounts: vec![0.95; signal.len()],
        signal,
        log,
    };
    assert_matches_or_names_the_best_baseline(&case.judge(2.42));
    case.median_errors();
}

#[test]
#[ignore = "needs the real logs"]
fn real_imu_gets_an_honest_verdict() {
    let log = read("imu.csv");
    let [x, y, z] = ["X", "Y", "Z"].map(|axis| column(&log, &format!("Gyroscope {axis} (deg/s)")));
    let signal: Vec<f64> = (0..x.len())
        .map(|row| x[row].hypot(y[row]).hypot(z[row]))
        .collect();
    let cells = std::iter::once("Rate".to_owned()).chain(signal.iter().map(f64::to_string));
    let lines = log
        .lines()
        .zip(cells)
        .map(|(line, cell)| format!("{line},{cell}\n"));
    let case = Case {
        flags: "--signal Rate --inputs 2,3,4,5,6,7 --gamma 0.98",
        discounts: vec![0.98; signal.len()],
        log: lines.collect(),
        signal,
    };
    assert_matches_or_names_the_best_baseline(&case.judge(22.4));
    case.median_errors();
}
