//! Several questions in one model, the clock, series and intervals.

use rand::RngExt;

use crate::support::{Fit, assert_at_most, assert_near, column, log, mean, noise, normal};

/// Two autoregressions, whose future averages are known multiples of their values.
fn pair(rows: usize, seed: u64) -> String {
    let (mut a, mut b) = (0.0, 0.0);
    log("a,b", rows, seed, |_, rng| {
        (a, b) = (0.9 * a + normal(rng), 0.5 * b + normal(rng));
        format!("{a:.3},{b:.3}")
    })
}

#[test]
fn each_signal_at_each_horizon_gets_its_own_answer() {
    let fit = Fit::new(&pair(20_000, 0), "--signal a --signal b --gamma 0.5,0.9");
    let log = pair(2000, 1);
    let output = fit.output(&log, "--frozen");
    let questions = [
        ("a", 0.9, 0.5),
        ("a", 0.9, 0.9),
        ("b", 0.5, 0.5),
        ("b", 0.5, 0.9),
    ];
    let answers = fit.json["answers"].as_array().unwrap();
    assert_eq!(answers.len(), questions.len());
    assert_eq!(answers[0]["held_out"], fit.json["held_out"]);
    for (answer, (signal, keep, gamma)) in answers.iter().zip(questions) {
        let (values, signal) = (
            column(&output, answer["column"].as_str().unwrap()),
            column(&log, signal),
        );
        let slope = mean(values.iter().zip(&signal).map(|(v, x)| v * x))
            / mean(signal.iter().map(|x| x * x));
        assert_near(slope, (1.0 - gamma) * keep / (1.0 - gamma * keep), 0.05);
    }
}

#[test]
fn intervals_hold_their_share_when_the_noise_grows() {
    let fit = Fit::new(&pair(6000, 0), "--signal b --gamma 0 --interval 0.8");
    let mut b = 0.0;
    let louder = log("a,b", 12_000, 1, |_, rng| {
        b = 0.5 * b + 2.5 * normal(rng);
        format!("{:.3},{b:.3}", normal(rng))
    });
    let output = fit.output(&louder, "--learn");
    let (low, high, b) = (
        column(&output, "value_low"),
        column(&output, "value_high"),
        column(&louder, "b"),
    );
    let held = (4000..11_999).map(|row| f64::from((low[row]..=high[row]).contains(&b[row + 1])));
    assert_near(mean(held), 0.8, 0.02);
}

/// A load that comes on from 8:00 to 17:00 on five days of seven, every quarter of an hour.
fn office(rows: usize) -> String {
    log("time,load", rows, 0, |row, rng| {
        let is_on = (32..68).contains(&(row % 96)) && row / 96 % 7 < 5;
        format!(
            "{},{:.3}",
            1_700_006_400 + 900 * row,
            f64::from(is_on) + 0.2 * noise(rng)
        )
    })
}

#[test]
fn a_day_and_a_week_are_found_in_calendar_times_and_a_period_can_be_given_in_rows() {
    let log = office(96 * 70);
    let fit = |flags: &str| Fit::new(&log, &format!("--signal load --inputs load {flags}"));
    let blind = fit("--gamma 0.8").error("learning");
    for flags in [
        "--gamma 0.8 --time time",
        "--gamma 0.8 --period 96",
        "--horizon 67min --time time",
    ] {
        let fit = fit(flags);
        assert_eq!(fit.json["settings"]["periods"], 2, "{flags}");
        assert_at_most(fit.error("learning"), 0.5 * blind);
    }
}

#[test]
fn many_series_are_held_out_whole_and_their_age_can_matter() {
    // Each device's signal steps up on its thirtieth row, with no other sign.
    let (mut device, mut age, mut life) = (0, 0, 0);
    let fleet = log("device,y", 6000, 0, |_, rng| {
        if age == life {
            (device, age, life) = (device + 1, 0, rng.random_range(50..70));
        }
        age += 1;
        format!("{device},{:.3}", f64::from(age >= 30) + 0.3 * noise(rng))
    });
    let fit = Fit::new(&fleet, "--signal y --gamma 0.7 --series device");
    let (devices, split) = (
        column(&fleet, "device"),
        fit.number("/training_rows") as usize,
    );
    assert_ne!(devices[split - 1], devices[split]);
    assert_at_most(fit.error("frozen"), 0.6 * fit.error("ridge"));
}

#[test]
fn the_intervals_of_a_constant_hold_it() {
    let log = log("k,x", 6000, 0, |_, rng| format!("5.3,{:.3}", noise(rng)));
    for gamma in [0.9, 0.99] {
        let fit = Fit::new(&log, &format!("--signal k --gamma {gamma} --interval 0.9"));
        assert_eq!(fit.number("/held_out/coverage"), 1.0);
    }
}

#[test]
fn a_model_with_a_period_in_time_counts_a_clock_that_stands_still() {
    let day = |step: usize| {
        log("t,y", 2000, 0, move |row, rng| {
            format!(
                "{},{:.3}",
                step * row,
                f64::from(row % 48 < 20) + 0.1 * noise(rng)
            )
        })
    };
    let flags = "--signal y --gamma 0.8 --time t --time-unit s --period 1d";
    let fit = Fit::new(&day(1800), flags);
    let odd_steps = |step| {
        fit.folder.write("new.csv", day(step));
        fit.folder.run(&[
            "predict",
            "model.tinytd",
            "new.csv",
            "--learn",
            "-o",
            "after.tinytd",
        ]);
        fit.folder.json(&["inspect", "after.tinytd"])["health"]["odd_steps"].clone()
    };
    assert_eq!([odd_steps(1800), odd_steps(0)], [0, 1999]);
}
