//! Readings and rewards that are badly scaled, broken or rare.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::Stdio;

use rand::{RngExt, SeedableRng};

use crate::support::{Fit, Random, assert_near, column, held_out_error, log, mean, noise};

const PRESSURE_HEADER: &str = "pressure,constant,unix,r";
const PRESSURE_FLAGS: &str = "--reward r --gamma 0 --inputs pressure,constant,unix";

/// A row whose reward is 1 or 2, which only half a pascal gives away.
fn pressure_row(row: usize, high: bool) -> String {
    let (pressure, reward) = if high { (101_325.5, 2) } else { (101_324.5, 1) };
    format!("{pressure},7,{},{reward}", 1_700_000_000 + row % 5000)
}

fn pressure_log() -> String {
    log(PRESSURE_HEADER, 5000, 0, |row, rng| {
        pressure_row(row, rng.random())
    })
}

#[test]
fn a_small_change_in_a_large_reading_is_seen() {
    let log = pressure_log();
    let values = Fit::new(&log, PRESSURE_FLAGS).values();
    for (value, reward) in values.into_iter().zip(column(&log, "r")) {
        assert_near(value, reward, 0.05 * reward);
    }
}

#[test]
#[ignore = "long"]
fn long_a_small_change_is_still_seen_after_more_rows_than_f32_can_count() {
    const ROWS: usize = (1 << 24) + 100_000;
    let fit = Fit::new(&pressure_log(), &format!("{PRESSURE_FLAGS} --ram 2KiB"));
    let mut command = fit
        .folder
        .command(&["predict", "model.tinytd", "-", "--learn"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = BufWriter::new(child.stdin.take().unwrap());
    let feeder = std::thread::spawn(move || {
        let mut rng = Random::seed_from_u64(1);
        writeln!(input, "{PRESSURE_HEADER}").unwrap();
        for row in 0..ROWS {
            // The last two rows are known to the reader below.
            let high = if row < ROWS - 2 {
                rng.random()
            } else {
                row == ROWS - 1
            };
            writeln!(input, "{}", pressure_row(row, high)).unwrap();
        }
    });
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let header = lines.next().unwrap();
    let tail: Vec<String> = lines.skip(ROWS - 2).collect();
    feeder.join().unwrap();
    assert!(child.wait().unwrap().success());
    let values = column(&format!("{header}\n{}", tail.join("\n")), "value");
    assert_near(values[0], 1.0, 0.05);
    assert_near(values[1], 2.0, 0.1);
}

/// A signal that follows its input, with `fault` as the row, column and text of one bad cell.
fn lagging_log(fault: Option<(usize, usize, &str)>) -> String {
    let (mut input, mut signal) = (0.0, 0.0);
    log("x,y", 5000, 0, |row, rng| {
        signal = 0.5 * signal + input + 0.3 * noise(rng);
        input = 0.8 * input + noise(rng);
        let mut cells = [input, signal].map(|cell| format!("{:.3}", 20.0 + cell));
        if let Some((_, column, text)) = fault.filter(|fault| fault.0 == row) {
            cells[column] = text.into();
        }
        cells.join(",")
    })
}

#[test]
fn one_bad_reading_is_counted_and_does_no_harm() {
    let clean = lagging_log(None);
    let signal = column(&clean, "y");
    let error = |values: Vec<f64>| held_out_error(&values, &signal, |_| 0.8);
    let reference = Fit::new(&clean, "--signal y --gamma 0.8");
    let learning = error(reference.predict(&clean, "--learn"));
    for column in [0, 1] {
        for text in ["NaN", "inf", "65535"] {
            let faulty = lagging_log(Some((1500, column, text)));
            let streamed = error(reference.predict(&faulty, "--learn"));
            assert_near(streamed / learning, 1.0, 0.01);

            let fit = Fit::new(&faulty, "--signal y --gamma 0.8");
            let counted = fit.number("/log/incomplete_rows") + fit.number("/refused_rows");
            assert_eq!(counted, 1.0, "{text} in column {column}");
            for method in ["frozen", "learning", "mean", "ridge"] {
                assert_near(fit.error(method) / reference.error(method), 1.0, 0.01);
            }
        }
    }
}

#[test]
fn a_bad_reading_among_the_held_out_rows_is_not_scored() {
    let reference = Fit::new(&lagging_log(None), "--signal y --gamma 0.8");
    let fit = Fit::new(
        &lagging_log(Some((4000, 1, "65535"))),
        "--signal y --gamma 0.8",
    );
    for method in ["frozen", "learning", "mean", "persistence", "ridge"] {
        assert_near(fit.error(method) / reference.error(method), 1.0, 0.02);
    }
}

#[test]
fn a_rare_large_reward_keeps_its_weight() {
    let log = log("x,r", 100_000, 0, |_, rng| {
        format!(
            "{:.3},{}",
            noise(rng),
            if rng.random_bool(0.01) { 100 } else { 0 }
        )
    });
    let fit = Fit::new(&log, "--reward r --gamma 0");
    assert_near(mean(fit.values()), 1.0, 0.2);
    assert!(!fit.claims_a_win(), "{}", fit.verdict());
}
