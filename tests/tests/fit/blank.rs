//! `new`: models that start with no log.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tinytd_tests::Scratch;

use crate::support::column;

fn words(command: &str) -> Vec<&str> {
    command.split_whitespace().collect()
}

/// Rows of an input `u` that wanders, and a signal `y` that follows it within about ±1.
fn plant(rows: usize) -> Vec<[f64; 2]> {
    let (mut rng, mut u, mut y) = (Xoshiro256PlusPlus::seed_from_u64(1), 0.0_f64, 0.0);
    let row = |_| {
        u = 0.97 * u + rng.random_range(-0.4..0.4);
        let row = [u, y];
        y += 0.1 * (u.tanh() - y) + rng.random_range(-0.01..0.01);
        row
    };
    (0..rows).map(row).collect()
}

/// What a new model of `question` prints as it learns from `rows`, which are a minute apart.
fn learned(question: &str, rows: &[[f64; 2]]) -> String {
    let (scratch, mut log) = (Scratch::default(), String::from("t_s,u,y,r\n"));
    for (row, [u, y]) in rows.iter().enumerate() {
        writeln!(log, "{},{u},{y},{y}", 60 * row).unwrap();
    }
    scratch.write("log.csv", log);
    let made = scratch.json(&words(&format!(
        "new --inputs u,y {question} --ram 4KiB -o m"
    )));
    assert!(made["device"]["ram_bytes"].as_u64().unwrap() <= 4096);
    scratch.run(&words("predict m log.csv --learn"))
}

/// Each row's weighted average of `y` from the next row on.
fn future(rows: &[[f64; 2]], gamma: f64) -> Vec<f64> {
    let mut values: Vec<_> = rows.iter().map(|row| row[1]).collect();
    for row in (1..rows.len()).rev() {
        values[row - 1] = (1.0 - gamma) * rows[row][1] + gamma * values[row];
    }
    values
}

fn error(said: impl Fn(usize) -> f64, truth: &[f64], rows: std::ops::Range<usize>) -> f64 {
    let squares = rows.clone().map(|row| (said(row) - truth[row]).powi(2));
    (squares.sum::<f64>() / rows.len() as f64).sqrt()
}

/// The error of an average's answers over that of persistence.
fn ratio(question: &str, rows: &[[f64; 2]]) -> impl Fn(std::ops::Range<usize>) -> f64 + use<> {
    let (said, truth) = (column(&learned(question, rows), "value"), future(rows, 0.9));
    let rows = rows.to_vec();
    move |part| error(|at| said[at], &truth, part.clone()) / error(|at| rows[at][1], &truth, part)
}

const AVERAGE: &str = "--signal y --gamma 0.9";

#[test]
fn it_starts_as_persistence_and_learns_alike_in_any_unit() {
    let mut ratios = Vec::new();
    for (zero, unit) in [(0.0, 1.0), (101_325.0, 300.0), (0.0, 1e-7), (-4e9, 1e8)] {
        let rows: Vec<_> = (plant(4000).iter())
            .map(|row| row.map(|value| zero + unit * value))
            .collect();
        let ratio = ratio(AVERAGE, &rows);
        assert!((ratio(0..3) - 1.0).abs() < 0.01 && ratio(0..300) < 1.05);
        ratios.push(ratio(3000..3900));
    }
    assert!(ratios[0] < 0.7, "{ratios:?}");
    assert!(
        ratios.iter().all(|it| (it - ratios[0]).abs() < 0.01),
        "{ratios:?}"
    );
}

#[test]
fn it_learns_by_the_clock_whether_or_not_it_is_told_the_step() {
    let by_rows = ratio(AVERAGE, &plant(4000))(3000..3900);
    for step in ["", "--step 1min"] {
        let question = format!("--signal y --horizon 569s --time t_s {step}");
        let late = ratio(&question, &plant(4000))(3000..3900);
        assert!(late < 1.05 * by_rows, "{step}: {late} against {by_rows}");
    }
}

#[test]
fn a_bad_start_does_not_spoil_its_life() {
    type Spoil = fn(usize, [f64; 2]) -> [f64; 2];
    let starts: [(&str, Spoil); 5] = [
        ("a first reading of 85", |at, row| {
            if at == 0 { [85.0; 2] } else { row }
        }),
        ("fault codes", |at, row| {
            if at % 50 == 3 && at < 900 {
                [9999.0; 2]
            } else {
                row
            }
        }),
        ("a week switched off", |at, row| {
            if at < 2000 { [0.0; 2] } else { row }
        }),
        ("a week on the bench", |at, row| {
            row.map(|it| if at < 2000 { 40.0 + it / 500.0 } else { it })
        }),
        ("a spell of nonsense", |at, row| {
            row.map(|it| {
                if (300..500).contains(&at) {
                    3000.0 * it
                } else {
                    it
                }
            })
        }),
    ];
    let unspoiled = ratio(AVERAGE, &plant(14_000))(12_000..13_900);
    assert!(unspoiled < 0.8, "{unspoiled}");
    for (what, spoil) in starts {
        let rows = plant(14_000).into_iter().enumerate();
        let rows: Vec<_> = rows.map(|(at, row)| spoil(at, row)).collect();
        let late = ratio(AVERAGE, &rows)(12_000..13_900);
        assert!(
            late < 1.05 * unspoiled,
            "{what}: {late} against {unspoiled}"
        );
    }
}

#[test]
fn a_range_keeps_a_dead_sensor_out_from_the_first_row() {
    let mut rows = plant(1500);
    for row in [0..20, 400..600].into_iter().flatten() {
        rows[row][1] = -127.0;
    }
    let said = column(
        &learned(&format!("{AVERAGE} --range y=-2..2"), &rows),
        "value",
    );
    assert!(said[10].is_nan() && said[500].is_nan());
    assert!(said[620..].iter().all(|value| value.abs() <= 2.0));
}

#[test]
fn with_no_range_a_signal_that_sticks_far_off_is_refused_and_an_input_may_rest_there() {
    for (stuck, is_refused) in [(1, true), (0, false)] {
        let mut rows = plant(1500);
        rows[400..600]
            .iter_mut()
            .for_each(|row| row[stuck] = -127.0);
        let said = column(&learned(AVERAGE, &rows), "value");
        assert!(said[405..600].iter().all(|it| it.is_nan() == is_refused));
        assert!(said[620..].iter().all(|value| value.abs() <= 2.0));
    }
}

#[test]
fn it_learns_sums_in_any_unit() {
    for (zero, unit) in [(0.0, 1.0), (5e8, 1e7), (0.0, 1e-8)] {
        let rows: Vec<_> = (plant(4000).iter())
            .map(|&[u, y]| [u, zero + unit * y])
            .collect();
        let said = column(&learned("--reward r --gamma 0.9", &rows), "value");
        let later = future(&rows, 0.9);
        let truth: Vec<_> = rows
            .iter()
            .zip(later)
            .map(|(row, it)| row[1] + 9.0 * it)
            .collect();
        let constant = error(|_| 10.0 * zero, &truth, 3000..3900);
        let own = error(|at| said[at], &truth, 3000..3900);
        assert!(own < 0.6 * constant, "{unit}: {own} against {constant}");
    }
}

#[test]
fn it_learns_chances_and_its_intervals_hold() {
    let rows = plant(8000);
    let printed = learned("--until y<-0.4 --within 15", &rows);
    let comes = |at: usize| rows[at..].iter().take(16).any(|row| row[1] < -0.4);
    let truth: Vec<f64> = (0..rows.len()).map(|at| comes(at).into()).collect();
    let (said, rate) = (
        column(&printed, "chance"),
        truth.iter().sum::<f64>() / 8000.0,
    );
    let rule = |at: usize| if rows[at][1] < -0.4 { 1.0 } else { rate };
    let [own, rule] = [
        error(|at| said[at], &truth, 4000..7900),
        error(rule, &truth, 4000..7900),
    ];
    assert!(own < 0.8 * rule, "{own} against {rule}");

    let printed = learned(&format!("{AVERAGE} --interval 0.9"), &rows);
    let ([low, high], truth) = (
        ["value_low", "value_high"].map(|it| column(&printed, it)),
        future(&rows, 0.9),
    );
    let held = (2000..7900).filter(|&at| (low[at]..=high[at]).contains(&truth[at]));
    let share = held.count() as f64 / 5900.0;
    assert!((0.85..0.95).contains(&share), "{share}");
}

#[test]
fn it_takes_the_flags_of_fit_and_exports() {
    let scratch = Scratch::default();
    let questions = [
        (
            "--signal door=open --gamma 0.9 --inputs mode=2,mode=3",
            "mode=2 mode=3 door=open",
        ),
        ("--signal a --signal b --horizon 1s,1min --period 1d", "a b"),
        (
            "--until temp>target --lasting 1min --within 1h",
            "temp target",
        ),
        (
            "--until level>80 --within 10min --action pump",
            "level pump",
        ),
        ("--signal wind --angle wind --gamma 0.9 --period 24", "wind"),
        (
            "--signal pump --horizon 1h --hold --missing pump=-1",
            "pump",
        ),
        (
            "--until end --within 50 --series unit --inputs heat",
            "heat",
        ),
        (
            "--until alarm --until x>9 --within 10min --interval 0.8",
            "alarm x",
        ),
        (
            "--reward r --gamma 1 --terminal done --truncated cut --inputs x",
            "x",
        ),
        (
            "--reward r --gamma 0.9 --target-prob p --behavior-prob q --inputs x",
            "x",
        ),
    ];
    for (question, inputs) in questions {
        let made = scratch.json(&words(&format!("new {question} --ram 6KiB -o m")));
        assert_eq!(
            made["inputs"],
            serde_json::json!(words(inputs)),
            "{question}"
        );
        scratch.run(&words("export m --c99 c"));
    }
}

#[test]
fn what_it_cannot_make_is_refused_by_its_flag() {
    let scratch = Scratch::default();
    let refusals = [
        ("--signal y --gamma 0.9 --range z=0..1", "--range: `z`"),
        ("--signal y --gamma 0.9 --range y=3..1", "--range: `y`"),
        ("--signal y --gamma 0.9 --range y", "--range"),
        ("--signal y --gamma 0.9 --step 5", "--step"),
        ("--signal y --horizon 1h --period 24", "--step"),
        ("--signal y --horizon 1h --time y", "--time"),
        ("--signal y --gamma 0.9 --ram 100", "--ram"),
        ("--reward r --gamma 0.9", "--inputs"),
    ];
    for (flags, expected) in refusals {
        let message = scratch.refusal(&words(&format!("new {flags} -o m")));
        assert!(message.contains(expected), "{flags}: {message}");
        assert!(!scratch.path("m").exists());
    }
}

#[test]
fn it_learns_a_value_ahead_and_what_an_action_would_do() {
    // A radiator lags behind its switch and warms a room, which a thermostat keeps near 20 degrees.
    let step = |[room, radiator]: [f64; 2], on: f64, outside: f64| {
        let warming = 0.04 * (radiator - room) - 0.02 * (room - outside);
        [
            room + warming,
            radiator + 0.25 * (room + 16.0 * on - radiator),
        ]
    };
    let (mut rng, mut log) = (
        Xoshiro256PlusPlus::seed_from_u64(2),
        String::from("time,outside,heater,room\n"),
    );
    let (mut state, mut on, mut outside, mut states) = ([15.0; 2], 0.0, 5.0, Vec::new());
    for row in 0..4000 {
        let room = state[0] + rng.random_range(-0.05..0.05);
        on = if (room - 20.0_f64).abs() > 0.6 {
            f64::from(room < 20.0)
        } else {
            on
        };
        writeln!(log, "{},{outside},{on},{room}", 1_700_000_000 + 300 * row).unwrap();
        states.push((state, outside));
        state = step(state, on, outside);
        outside += 0.003 * (5.0 - outside) + rng.random_range(-0.2..0.2);
    }
    let scratch = Scratch::default();
    scratch.write("log.csv", log);
    scratch.run(&words(
        "new --inputs outside --action heater --signal room --ahead 1h --ram 4KiB -o m",
    ));
    let said = |flags| {
        column(
            &scratch.run(&words(&format!("predict m log.csv --learn {flags}"))),
            "value",
        )
    };

    let (ahead, room) = (said(""), |at: usize| states[at].0[0]);
    let truth: Vec<_> = (12..4000).map(room).collect();
    let [own, rule] = [
        error(|at| ahead[at], &truth, 2000..3900),
        error(room, &truth, 2000..3900),
    ];
    assert!(own < 0.6 * rule, "{own} against {rule}");
    for (flags, on) in [("--if heater=0", 0.0), ("--if heater=1", 1.0)] {
        let held = |hour: &[([f64; 2], f64)]| {
            hour.iter()
                .fold(hour[0].0, |state, now| step(state, on, now.1))[0]
        };
        let (said, truth) = (
            said(flags),
            states.windows(12).map(held).collect::<Vec<_>>(),
        );
        let off = error(|at| said[at], &truth, 2000..3900);
        assert!(said[0].is_nan() && off < 0.3, "{flags}: {off}");
    }
}
