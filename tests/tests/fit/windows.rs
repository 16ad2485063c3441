//! `--until`: chances and waits, against exact ones and on real logs.

use std::fs;

use rand::RngExt;
use tinytd_tests::real_log;

use crate::support::{Fit, assert_at_most, assert_near, column, distance, log, normal};

const WINDOW: usize = 20;
const THRESHOLD: f64 = -1.0;

/// An autoregression of unit variance that keeps this share of its value at each step.
struct Process(f64);

impl Process {
    fn log(&self, rows: usize, seed: u64) -> String {
        let mut x = 0.0;
        log("x", rows, seed, |_, rng| {
            x = self.0 * x + (1.0 - self.0 * self.0).sqrt() * normal(rng);
            format!("{x:.4}")
        })
    }

    /// The chance and the wait at each of `values`, by quadrature of the chance of no event yet.
    fn exact(&self, values: &[f64]) -> [Vec<f64>; 2] {
        const CELL: f64 = 0.02;
        let middles: Vec<f64> = (0..350)
            .map(|cell| THRESHOLD + (f64::from(cell) + 0.5) * CELL)
            .collect();
        let variance = 1.0 - self.0 * self.0;
        let density = |from: f64, to: f64| {
            (-(to - self.0 * from).powi(2) / (2.0 * variance)).exp()
                / (std::f64::consts::TAU * variance).sqrt()
        };
        let (mut survival, mut wait) = (vec![1.0; middles.len()], vec![0.0; middles.len()]);
        for _ in 0..WINDOW {
            wait.iter_mut()
                .zip(&survival)
                .for_each(|(wait, survival)| *wait += survival);
            let onward = |&from: &f64| {
                middles
                    .iter()
                    .zip(&survival)
                    .map(|(&to, s)| CELL * density(from, to) * s)
                    .sum()
            };
            survival = middles.iter().map(onward).collect();
        }
        let look_up = |table: &[f64], x: f64| {
            if x < THRESHOLD {
                0.0
            } else {
                table[((x - THRESHOLD) / CELL) as usize]
            }
        };
        [
            values
                .iter()
                .map(|&x| 1.0 - look_up(&survival, x))
                .collect(),
            values.iter().map(|&x| look_up(&wait, x)).collect(),
        ]
    }

    /// The errors of the chance, and of the wait in windows, on the last quarter of a new log.
    fn errors(&self, fit: &Fit, mode: &str) -> [f64; 2] {
        let log = self.log(40_000, 1);
        let (output, [chance, time]) = (fit.output(&log, mode), self.exact(&column(&log, "x")));
        let error =
            |name, exact: &[f64]| distance(&column(&output, name)[30_000..], &exact[30_000..]);
        [
            error("chance", &chance),
            error("time", &time) / WINDOW as f64,
        ]
    }
}

#[test]
fn crossing_chances_are_found_and_a_device_follows_another_process() {
    let (fitted, other) = (Process(0.95), Process(0.8));
    let fit = Fit::new(&fitted.log(40_000, 0), "--until x<-1 --within 20");
    let [chance, time] = fitted.errors(&fit, "--frozen");
    assert_at_most(chance, 0.025);
    assert_at_most(time, 0.02);
    assert!(other.errors(&fit, "--frozen")[0] > 0.2);
    let [chance, time] = other.errors(&fit, "--learn");
    assert_at_most(chance, 0.05);
    assert_at_most(time, 0.04);

    let [chance, time] = [0, 1].map(|index| &fit.json["answers"][index]);
    assert_eq!([&chance["kind"], &time["kind"]], ["chance", "time"]);
    let errors = &chance["held_out"]["errors"];
    let brier = |method: &str| errors[method]["brier"].as_f64().unwrap();
    assert!(brier("table") < brier("mean") && brier("table") < brier("line"));
}

/// Tanks that drain at steady rates, read at uneven times. Each runs until it is empty, or for
/// `longest` seconds.
fn tanks(rows: usize, seed: u64, longest: f64) -> String {
    let (mut tank, mut time, mut rate) = (0, f64::INFINITY, 0.0);
    log("tank,t,rate,level", rows, seed, |_, rng| {
        if time > longest || time * rate > 100.0 {
            (tank, time, rate) = (tank + 1, 0.0, rng.random_range(0.4..1.0));
        }
        time += rng.random_range(0.2..3.0);
        format!("{tank},{time:.3},{rate:.4},{:.3}", 100.0 - rate * time)
    })
}

const TANKS: &str = "--until level<10 --within 60s --time t --time-unit s --series tank";

#[test]
fn waits_on_an_uneven_clock_are_in_seconds_and_early_ends_are_no_events() {
    // Logging stops after 150 s, before the slower tanks are low.
    let fit = Fit::new(&tanks(12_000, 0, 150.0), &format!("{TANKS} --interval 0.9"));
    let log = tanks(2000, 1, 150.0);
    let output = fit.output(&log, "--frozen");
    let [time, low, high] = ["time", "time_low", "time_high"].map(|name| column(&output, name));
    // The first row to see the event comes a second after it, on average.
    let exact =
        (column(&log, "level").into_iter().zip(column(&log, "rate"))).map(|(level, rate)| {
            if level < 10.0 {
                0.0
            } else {
                ((level - 10.0) / rate + 1.0).min(60.0)
            }
        });
    assert_at_most(distance(&time, &exact.collect::<Vec<_>>()), 2.5);
    assert!((0..time.len()).all(|row| [0.0, low[row], time[row], high[row], 60.0].is_sorted()));
    assert_near(fit.number("/answers/1/held_out/coverage"), 0.92, 0.07);
}

#[test]
fn the_verdict_says_when_events_are_too_few() {
    let fit = Fit::new(&tanks(350, 0, 1e9), TANKS);
    assert!(
        fit.verdict().starts_with("Too few events"),
        "{}",
        fit.verdict()
    );
    let never = Fit::new(&tanks(700, 0, 50.0), TANKS);
    assert!(never.warnings().contains("never"), "{}", never.warnings());
}

#[test]
#[ignore = "needs the real logs"]
fn real_engines_remaining_life_is_predicted_on_engines_never_seen() {
    let log = fs::read_to_string(real_log("engines.txt")).unwrap();
    let cell = |line: &str, index| {
        line.split(' ')
            .nth(index)
            .unwrap()
            .parse::<usize>()
            .unwrap()
    };
    let (unseen, seen): (Vec<&str>, _) = log.lines().partition(|line| cell(line, 0) % 5 == 0);
    let fit = Fit::new(
        &seen.join("\n"),
        "--series 1 --until end --within 125 --ram 8KiB",
    );
    let life = |engine| unseen.iter().filter(|line| cell(line, 0) == engine).count();
    let lives: Vec<usize> = (0..=100).map(life).collect();
    let left = |line: &&str| (lives[cell(line, 0)] - cell(line, 1)).min(125) as f64;
    let exact: Vec<f64> = unseen.iter().map(left).collect();
    let time = column(&fit.output(&unseen.join("\n"), "--frozen"), "time");
    assert_at_most(distance(&time, &exact), 10.2);
}

#[test]
#[ignore = "needs the real logs"]
fn real_cell_gauge_is_no_worse_than_a_voltage_table() {
    let text = fs::read_to_string(real_log("leaf-cell-discharge.csv")).unwrap();
    let cells =
        |line: &str| [1, 8, 9].map(|at| line.split(',').nth(at).unwrap().parse::<f64>().unwrap());
    let rows: Vec<[f64; 3]> = text.lines().map(cells).collect();
    let runs = rows.chunk_by(|a, b| (a[1] < -1.0) == (b[1] < -1.0));
    let mut discharges: Vec<&[[f64; 3]]> = runs.filter(|run| run[0][1] < -1.0).collect();
    let last = discharges.pop().unwrap();
    let csv = |rows: &[[f64; 3]]| {
        log("t,amps,volts", rows.len(), 0, |row, _| {
            rows[row].map(|x| x.to_string()).join(",")
        })
    };
    for window in [600.0, 1800.0, 3600.0] {
        // Voltages and waits before the event.
        let waits = |run: &[[f64; 3]]| -> Vec<(f64, f64)> {
            let event = run.iter().position(|row| row[2] < 3.3).unwrap();
            run[..event]
                .iter()
                .map(|row| (row[2], (run[event][0] - row[0]).min(window)))
                .collect()
        };
        // The table reads the earlier discharges' mean curve at nine voltages.
        let interpolate = |points: &[(f64, f64)], volts: f64| {
            let below = points
                .partition_point(|point| point.0 > volts)
                .clamp(1, points.len() - 1);
            let ((x0, y0), (x1, y1)) = (points[below - 1], points[below]);
            y0 + (y1 - y0) * (volts - x0) / (x1 - x0)
        };
        let knot = |step: i32| {
            let volts = last[0][2] + (3.3 - last[0][2]) * f64::from(step) / 8.0;
            (
                volts,
                crate::support::mean(discharges.iter().map(|run| interpolate(&waits(run), volts))),
            )
        };
        let table: Vec<(f64, f64)> = (0..9).map(knot).collect();
        let (by_table, exact): (Vec<f64>, Vec<f64>) = (waits(last).iter())
            .map(|&(volts, wait)| (interpolate(&table, volts), wait))
            .unzip();

        let flags = format!("--until volts<3.3 --within {window}s --time t --time-unit s");
        let error = |fit: &Fit, rows: &[[f64; 3]], mode| {
            let time = column(&fit.output(&csv(rows), mode), "time");
            assert!(time.iter().all(|&time| time >= 0.0));
            distance(&time[rows.len() - last.len()..][..exact.len()], &exact)
        };
        let by_table = distance(&by_table, &exact);
        if window < 3600.0 {
            let fit = Fit::new(&csv(&discharges.concat()), &flags);
            for mode in ["--frozen", "--learn"] {
                assert_at_most(error(&fit, last, mode), by_table);
            }
            continue;
        }
        // With its rests and charges. Unless those are marked, it must foresee their ends too.
        let start = rows.iter().position(|row| *row == last[0]).unwrap();
        for (marks, bound) in [("--truncated amps>-1", by_table), ("", 22.0)] {
            let fit = Fit::new(&csv(&rows[..start]), format!("{flags} {marks}").trim());
            for mode in ["--frozen", "--learn"] {
                assert_at_most(error(&fit, &rows[..start + last.len()], mode), bound);
            }
        }
    }
}

/// Series that end with no warning, and whose readings are noise.
fn fleet(seed: u64) -> String {
    let mut unit = 0;
    log("unit,x,y,r", 3000, seed, |_, rng| {
        unit += u32::from(rng.random_bool(0.006));
        format!(
            "{unit},{:.3},{:.3},{:.3}",
            normal(rng),
            normal(rng),
            normal(rng)
        )
    })
}

#[test]
fn saved_baselines_beside_a_window_keep_to_the_ram() {
    let questions = "--series unit --reward r --gamma 0.9 --until x<-2 --until y>2 --within 40";
    for ram in [3000, 6500, 8192, 11000] {
        let fit = Fit::new(&fleet(ram), &format!("{questions} --ram {ram}"));
        assert!(fit.json["settings"]["baselines"].to_string().contains('"'));
        assert_at_most(fit.number("/device/ram_bytes"), ram as f64);
    }
}

#[test]
fn learning_beside_a_saved_base_rate_is_no_surprise() {
    let log = fleet(1);
    let fit = Fit::new(&log, "--series unit --until end --within 20 --ram 4KiB");
    assert_eq!(fit.json["recommended"], "mean");
    let arguments = [
        "predict",
        "model.tinytd",
        "log.csv",
        "--learn",
        "--surprise",
    ];
    let surprise = column(&fit.folder.run(&arguments), "surprise");
    let alarms = surprise.iter().filter(|&&surprise| surprise > 1.0).count();
    assert_at_most(alarms as f64, 0.05 * surprise.len() as f64);
}

#[test]
fn an_event_that_always_holds_is_warned_of_and_a_label_has_no_straight_line() {
    let always = Fit::new(&fleet(2), "--until x>-99 --within 20 --inputs x");
    assert!(always.warnings().contains("holds in every row"));
    assert_eq!(always.number("/held_out/scored_rows"), 0.0);

    let modes = log("mode", 2000, 0, |row, _| {
        ["on", "off"][usize::from(row % 50 < 45)].into()
    });
    let label = Fit::new(&modes, "--until mode=on --within 20");
    let errors = &label.json["held_out"]["errors"];
    assert!(
        errors["mean"].is_object() && errors["line"].is_null(),
        "{errors}"
    );
}
