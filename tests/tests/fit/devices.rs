//! A device lives otherwise than its log: other rates, dead sensors, drift, and logs on change.

use std::ops::Range;

use rand::RngExt;

use crate::support::{
    Fit, Random, assert_at_most, assert_near, column, distance, log, mean, normal,
};

const SMALL: &str = "--ram 4KiB";

/// Rows of `u` and `y`, where `y` follows a slow input and stays within about ±1.
fn plant(rows: usize, seed: u64) -> Vec<[f64; 2]> {
    let (mut u, mut y, mut all) = (0.0, 0.0, Vec::new());
    log("", rows, seed, |_, rng| {
        u = 0.97 * u + 0.25 * normal(rng);
        all.push([u, y]);
        y += 0.1 * ((3.0_f64 * u).tanh() - y) + 0.01 * normal(rng);
        String::new()
    });
    all
}

fn table(rows: &[[f64; 2]], change: impl Fn(usize, [f64; 2], &mut Random) -> [f64; 2]) -> String {
    log("u,y", rows.len(), 0, |row, rng| {
        let [u, y] = change(row, rows[row], rng);
        format!("{u:.4},{y:.4}")
    })
}

fn fitted(flags: &str) -> Fit {
    Fit::new(
        &table(&plant(3000, 1), |_, row, _| row),
        &format!("{flags} {SMALL}"),
    )
}

fn future(signal: &[f64], gamma: f64) -> Vec<f64> {
    let mut averages = signal.to_vec();
    for row in (1..signal.len()).rev() {
        averages[row - 1] = (1.0 - gamma) * signal[row] + gamma * averages[row];
    }
    averages
}

/// The error of `values` over persistence's, on some `rows`.
fn over_persistence(values: &[f64], plant: &[[f64; 2]], rows: Range<usize>) -> f64 {
    let signal: Vec<_> = plant.iter().map(|row| row[1]).collect();
    let truth = &future(&signal, 0.9)[rows.clone()];
    distance(&values[rows.clone()], truth) / distance(&signal[rows], truth)
}

#[test]
fn polling_faster_changes_nothing_that_is_learned_or_answered() {
    let timed = |rows: &[[f64; 2]], calls: usize| {
        log("t_ms,u,y", calls * (rows.len() - 1), 0, |call, _| {
            let (row, part) = (call / calls, (call % calls) as f64 / calls as f64);
            let [u, y] =
                [0, 1].map(|at| rows[row][at] + part * (rows[row + 1][at] - rows[row][at]));
            format!("{},{u:.4},{y:.4}", 60_000 * call / calls)
        })
    };
    let fit = Fit::new(
        &timed(&plant(2000, 1), 1),
        &format!("--signal y --time t_ms --horizon 10min {SMALL}"),
    );
    let later = plant(600, 2);
    let [slow, fast] = [1, 10].map(|calls| fit.predict(&timed(&later, calls), "--learn"));
    assert_eq!(slow, fast.iter().copied().step_by(10).collect::<Vec<_>>());
    // Between two rows, the answers lie about between theirs.
    let halves: Vec<_> = fast
        .iter()
        .copied()
        .skip(5)
        .step_by(10)
        .take(slow.len() - 1)
        .collect();
    let between: Vec<_> = slow
        .windows(2)
        .map(|pair| pair[0].midpoint(pair[1]))
        .collect();
    assert_at_most(
        distance(&halves, &between),
        0.5 * distance(&slow[1..], &slow[..slow.len() - 1]),
    );
}

#[test]
fn a_long_step_of_a_log_on_change_counts_for_its_length() {
    // A load of 1,000 reports each 30 s for 3 to 6 minutes, and then not for 20 to 60.
    let (mut time, mut left, mut on) = (0, 6, 0);
    let text = log("t_s,power", 900, 0, |_, rng| {
        let (power, step) = match left {
            0 => (0.0, 60 * rng.random_range(20..60)),
            _ => (1000.0 + 10.0 * normal(rng), 30),
        };
        on += if left > 0 { step } else { 0 };
        left = if left == 0 {
            rng.random_range(6..12)
        } else {
            left - 1
        };
        time += step;
        format!("{},{power:.0}", time - step)
    });
    let fit = Fit::new(
        &text,
        &format!("--signal power --time t_s --horizon 4h {SMALL}"),
    );
    let share = f64::from(on) / f64::from(time);
    assert_near(mean(fit.values()), 1000.0 * share, 200.0 * share);
}

#[test]
fn a_model_of_a_log_on_change_serves_a_device_that_polls() {
    // A pump runs for 4 minutes of each 30.
    let changes = log("t_s,pump", 300, 0, |row, _| {
        format!("{},{}", 1800 * (row / 2) + 240 * (row % 2), 1 - row % 2)
    });
    let fit = Fit::new(
        &changes,
        &format!("--until pump>0.5 --within 10min --time t_s {SMALL}"),
    );
    let polled = log("t_s,pump", 600, 0, |row, _| {
        format!("{},{}", 60 * row, u8::from(row % 30 < 4))
    });
    let truth: Vec<_> = (0..600)
        .map(|row| f64::from(!(4..20).contains(&(row % 30))))
        .collect();
    let chances = column(&fit.output(&polled, "--frozen"), "chance");
    // The base rate is off by 0.5.
    assert_at_most(distance(&chances[60..], &truth[60..]), 0.2);
}

#[test]
fn a_period_in_rows_follows_the_dates() {
    let days = |rows: Range<usize>| {
        log("time,load", rows.len(), 0, |row, rng| {
            let row = rows.start + row;
            let load = 90.0 * f64::from((8..17).contains(&(row % 24))) + 3.0 * normal(rng);
            format!(
                "2025-03-{:02}T{:02}:00:00Z,{load:.1}",
                1 + row / 24,
                row % 24
            )
        })
    };
    let fit = Fit::new(
        &days(0..600),
        &format!("--signal load --gamma 0.7 --period 24 --time time {SMALL}"),
    );
    let [whole, from_noon] = [600, 612].map(|first| fit.predict(&days(first..740), "--frozen"));
    assert_at_most(distance(&whole[36..], &from_noon[24..]), 4.0);
}

#[test]
fn a_stuck_sensor_is_refused_and_nonsense_is_forgotten() {
    let (fit, later) = (fitted("--signal y --gamma 0.9"), plant(3000, 2));
    let spell = 1000..2000;
    let during = |value: fn(&mut Random) -> f64| {
        let text = table(&later, |row, [u, y], rng| {
            [u, if spell.contains(&row) { value(rng) } else { y }]
        });
        fit.predict(&text, "--learn")
    };
    for stuck in [during(|_| 65535.0), during(|_| 6553.5), during(|_| -127.0)] {
        assert!(stuck[1000..1004].iter().all(|value| value.abs() < 2.0));
        assert!(stuck[1004..2000].iter().all(|value| value.is_nan()));
        assert_at_most(over_persistence(&stuck, &later, 2000..2500), 0.7);
    }
    let garbage = during(|rng| 5000.0 + 500.0 * normal(rng));
    assert_at_most(over_persistence(&garbage, &later, 2000..2500), 1.0);
    let clean = fit.predict(&table(&later, |_, row, _| row), "--learn");
    assert_at_most(
        over_persistence(&garbage, &later, 2500..2950),
        1.15 * over_persistence(&clean, &later, 2500..2950),
    );
}

#[test]
fn a_sensor_that_has_recovered_has_its_fence_again_while_another_has_not() {
    let text = table(&plant(2400, 2), |row, [u, y], rng| match row {
        1000..2000 => [u, 5000.0 + 500.0 * normal(rng)],
        2000..2050 => [5000.0 + 500.0 * normal(rng), y],
        2050.. => [u, -2000.0],
        _ => [u, y],
    });
    let said = fitted("--signal y --gamma 0.9").predict(&text, "--learn");
    assert!(said[2055..].iter().all(|value| value.is_nan()));
}

#[test]
fn the_fence_of_rewards_closes_again() {
    let (fit, later) = (fitted("--reward y --gamma 0.9"), plant(14_000, 2));
    let with = |is_wild: fn(usize) -> bool| {
        fit.predict(
            &table(&later, |row, [u, y], _| {
                [u, if is_wild(row) { 4095.0 } else { y }]
            }),
            "--learn",
        )
    };
    let clean = with(|_| false);
    let spread = distance(&clean, &vec![mean(clean.clone()); clean.len()]);
    let lone = with(|row| row % 4000 == 2000);
    assert_at_most(distance(&lone[10_100..], &clean[10_100..]), 0.05 * spread);
    let spell = with(|row| (2000..3000).contains(&row));
    assert_at_most(
        distance(&spell[4000..5000], &clean[4000..5000]),
        0.5 * spread,
    );
}

#[test]
fn a_longer_window_has_no_less_a_chance_or_a_wait() {
    let fit = fitted("--until y>0.8 --within 4,8,16");
    let output = fit.output(&table(&plant(1000, 2), |_, row, _| row), "--learn");
    for kind in ["chance", "time"] {
        let [a, b, c] =
            [4, 8, 16].map(|rows| column(&output, &format!("{kind}_y_above_0_8_{rows}rows")));
        assert!((0..a.len()).all(|row| a[row] <= b[row] && b[row] <= c[row]));
    }
}

#[test]
fn frozen_intervals_keep_their_coverage_after_a_drift() {
    let (fit, later) = (
        fitted("--signal y --gamma 0.9 --interval 0.9"),
        plant(4000, 2),
    );
    let output = fit.output(&table(&later, |_, [u, y], _| [u + 2.0, y]), "--frozen");
    let truth = future(&column(&table(&later, |_, row, _| row), "y"), 0.9);
    let [low, high] = ["value_low", "value_high"].map(|name| column(&output, name));
    let covered =
        (500..3950).map(|row| f64::from(low[row] <= truth[row] && truth[row] <= high[row]));
    assert_near(mean(covered), 0.9, 0.05);
}

#[test]
fn surprise_rises_with_a_change_and_settles_once_the_model_has_adapted() {
    let fit = fitted("--signal y --gamma 0.9");
    fit.folder.write(
        "new.csv",
        table(&plant(10_000, 2), |_, [u, y], _| [u, 3.0 * y]),
    );
    let output = (fit.folder).run(&[
        "predict",
        "model.tinytd",
        "new.csv",
        "--learn",
        "--surprise",
    ]);
    let surprise = column(&output, "surprise");
    let share = |rows: Range<usize>| mean(surprise[rows].iter().map(|&it| f64::from(it > 1.0)));
    assert!(share(0..200) > 0.1, "{}", share(0..200));
    assert_at_most(share(5000..10_000), 0.02);
}

#[test]
fn a_countdown_with_a_long_window_comes_down_to_its_event() {
    // Half an hour's discharge, then an hour's rest and two of charging. Rows come each 20 s.
    let cycles = |rows| {
        log("t_s,amps,volts", rows, 0, |row, rng| {
            let (amps, volts) = match (row % 630) as f64 * 20.0 {
                time @ ..=1800.0 => (-60, 3.25 + 0.8 * (1.0 - time / 1800.0).powf(0.6)),
                time @ ..5400.0 => (0, 3.45 - 0.14 * ((1800.0 - time) / 200.0).exp()),
                time => (15, 3.5 + 0.7 * (time - 5400.0) / 7200.0),
            };
            format!("{},{amps},{:.3}", 20 * row, volts + 0.001 * normal(rng))
        })
    };
    let fit = Fit::new(&cycles(4 * 630), "--until volts<3.3 --within 1h --time t_s");
    let left = column(&fit.output(&cycles(90), "--frozen"), "time");
    let errors = (0..90).map(|row| (left[row] - (1800.0 - 20.0 * row as f64)).abs());
    // It is 99 s, which is under 3% of the window.
    assert_at_most(errors.fold(0.0, f64::max), 110.0);
}
