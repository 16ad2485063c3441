//! Episode ends, gaps and clocks: the places where one row does not simply follow another.

use rand::RngExt;
use tinytd_tests::Scratch;

use crate::support::{Fit, arguments, assert_near, log, mean, noise};

const EPISODES: &str = "--reward r --terminal done --truncated cut --gamma";
const HEADER: &str = "x,r,done,cut";

#[test]
fn truncation_is_not_termination() {
    let log = log(HEADER, 5000, 0, |row, rng| {
        format!("{:.3},1,0,{}", noise(rng), u8::from(row % 5 == 4))
    });
    let fit = Fit::new(&log, &format!("{EPISODES} 0.9"));
    for value in fit.values() {
        assert_near(value, 10.0, 0.5);
    }
    assert_eq!(fit.json["outcome"], "too_little_data");
}

#[test]
fn termination_wins_where_both_flags_are_set() {
    let fit = Fit::new(
        "x,r,done,cut\n0.5,1,True,TRUE\n",
        &format!("{EPISODES} 0.9"),
    );
    assert_near(fit.values()[0], 1.0, 0.05);
}

#[test]
fn the_last_transition_of_an_episode_is_learned() {
    let log = log(HEADER, 5000, 0, |_, rng| format!("{:.3},5,1,0", noise(rng)));
    for value in Fit::new(&log, &format!("{EPISODES} 0.9")).values() {
        assert_near(value, 5.0, 0.25);
    }
}

#[test]
fn a_reward_follows_the_row_that_holds_it() {
    let log = log(HEADER, 5000, 0, |row, _| {
        ["0,0,0,0", "1,1,1,0"][row % 2].into()
    });
    let fit = Fit::new(&log, &format!("{EPISODES} 0.5"));
    let values = fit.values();
    assert_near(values[0], 0.5, 0.025);
    assert_near(values[1], 1.0, 0.05);
    assert!(fit.json["held_out"]["errors"]["persistence"].is_null());
}

#[test]
fn no_trace_crosses_a_truncation() {
    let episodes = ["0,0,0,0", "0,0,0,0", "0,0,0,1", "1,0,0,0", "2,100,1,0"];
    let log = log(HEADER, 5000, 0, |row, _| episodes[row % 5].into());
    let fit = Fit::new(&log, &format!("{EPISODES} 0.9"));
    for values in [fit.values(), fit.predict(&log, "--learn")] {
        for (&value, expected) in values[4995..].iter().zip([0.0, 0.0, 0.0, 90.0, 100.0]) {
            assert_near(value, expected, 4.5);
        }
    }
}

/// Runs of ten rows pay 1 and 2 by turns. Apart, they are worth 10 and 20. Joined, both would be
/// near 15, and ended, 4 and 8.
fn run_of_ten(row: usize) -> String {
    format!("{0},{0}", 1 + row / 10 % 2)
}

fn assert_runs_were_kept_apart(fit: &Fit) {
    for level in [1, 2] {
        let log = log("t,x,r", 10, 0, |row, _| format!("{row},{level},{level}"));
        let expected = 10.0 * f64::from(level);
        assert_near(
            mean(fit.predict(&log, "--frozen")),
            expected,
            0.05 * expected,
        );
    }
}

#[test]
fn missing_readings_are_a_gap() {
    let log = log("t,x,r", 5000, 0, |row, _| match row % 10 {
        9 => format!("{row},,1"),
        _ => format!("{row},{}", run_of_ten(row)),
    });
    let fit = Fit::new(&log, "--reward r --gamma 0.9 --inputs x");
    assert_runs_were_kept_apart(&fit);
    assert_eq!(fit.json["log"]["incomplete_rows"], 500);
}

#[test]
fn short_pieces_of_a_long_horizon_reach_their_values() {
    let log = log("x,r,cut", 5000, 0, |row, _| {
        format!("{},{}", run_of_ten(row), u8::from(row % 5 == 4))
    });
    let values = Fit::new(&log, "--reward r --gamma 0.99 --truncated cut").values();
    assert_near(values[0], 100.0, 5.0);
    assert_near(values[10], 200.0, 10.0);
}

#[test]
fn a_reboot_is_a_gap() {
    let log = log("t,x,r", 5000, 0, |row, _| {
        format!("{},{}", row % 10, run_of_ten(row))
    });
    assert_runs_were_kept_apart(&Fit::new(
        &log,
        "--reward r --gamma 0.9 --time t --time-unit s",
    ));
}

#[test]
fn a_second_file_is_a_gap() {
    let folder = Scratch::default();
    let names: Vec<String> = (0..500).map(|file| format!("{file}.csv")).collect();
    for (file, name) in names.iter().enumerate() {
        folder.write(name, log("x,r", 10, 0, |_, _| run_of_ten(10 * file)));
    }
    let mut arguments = arguments("--reward r --gamma 0.9");
    arguments.retain(|&argument| argument != "log.csv");
    arguments.extend(names.iter().map(String::as_str));
    assert_runs_were_kept_apart(&Fit::inside(folder, &arguments));
}

#[test]
fn irregular_steps_are_discounted_by_their_length() {
    const TIMES: [usize; 6] = [0, 10, 20, 5000, 5010, 5020];
    const SIGNAL: [f64; 5] = [1.0, 2.0, 3.0, 9.0, 4.0];
    let log = log("t,y", 5000, 0, |row, _| {
        format!(
            "{},{}",
            row / 5 * TIMES[5] + TIMES[row % 5],
            SIGNAL[row % 5]
        )
    });
    let mut exact = [0.0; 5];
    for phase in (0..5).rev().cycle().take(500) {
        let discount = (-((TIMES[phase + 1] - TIMES[phase]) as f64) / 2000.0).exp();
        let next = (phase + 1) % 5;
        exact[phase] = (1.0 - discount) * SIGNAL[next] + discount * exact[next];
    }
    let fit = Fit::new(&log, "--signal y --horizon 2s --time t --time-unit ms");
    for (&value, exact) in fit.values()[2500..].iter().zip(exact) {
        assert_near(value, exact, 0.05 * exact);
    }
}

/// Fits a signal that flips now and then, on a clock that `time` gives.
fn fit_on_clock(time: impl Fn(u32) -> u32) -> Fit {
    let mut level = false;
    let log = log("t,y", 1000, 0, |row, rng| {
        level ^= rng.random_bool(0.05);
        format!("{},{}", time(row as u32), u8::from(level))
    });
    Fit::new(&log, "--signal y --horizon 50ms --time t --time-unit ms")
}

fn assert_counted_once(fit: &Fit, kind: &str) {
    let counts = fit.json["log"]["counts"].as_array().unwrap();
    let count = counts.iter().find(|count| count["kind"] == kind);
    assert_eq!(
        count.unwrap_or_else(|| panic!("no {kind} in {counts:?}"))["count"],
        1
    );
}

#[test]
fn a_wrapping_clock_changes_nothing_and_is_reported() {
    let plain = fit_on_clock(|row| 10 * row);
    let wrapping = fit_on_clock(|row| (10 * row).wrapping_sub(4005));
    assert_eq!(plain.values(), wrapping.values());
    assert_counted_once(&wrapping, "clock_wraps");
}

#[test]
fn a_repeated_time_and_a_step_back_are_reported_and_do_no_harm() {
    let plain = fit_on_clock(|row| 10 * row);
    let faulty = fit_on_clock(|row| match row {
        ..200 => 10 * row,
        200..400 => 10 * row - 10,
        400.. => 10 * row - 1000,
    });
    assert_counted_once(&faulty, "time_repeats");
    assert_counted_once(&faulty, "time_goes_back");
    assert_near(faulty.error("frozen") / plain.error("frozen"), 1.0, 0.05);
}
