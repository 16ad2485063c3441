//! Waits that users rely on most: in their last minutes, with few events, after a boot, on a worn
//! cell and after a quiet season. Each is checked against the plant's own future.

use rand::{RngExt, SeedableRng};

use crate::support::{
    Fit, Random, assert_at_most, assert_near, column, distance, log, mean, noise,
};

/// Rows of readings a minute apart, each with the minutes that were truly left, or NaN.
#[derive(Clone, Default)]
struct Course {
    rows: Vec<(String, f64)>,
}

impl Course {
    fn then(mut self, next: &Self) -> Self {
        self.rows.extend_from_slice(&next.rows);
        self
    }

    fn csv(&self, header: &str) -> String {
        log(&format!("t,{header}"), self.rows.len(), 0, |row, _| {
            format!("{},{}", 60 * row, self.rows[row].0)
        })
    }

    /// The minutes said and the true ones, on the rows from `first` whose true ones are `within` these.
    fn waits(&self, fit: &Fit, mode: &str, first: usize, within: [f64; 2]) -> [Vec<f64>; 2] {
        let header = fit.folder.read("log.csv");
        let said = column(
            &fit.output(&self.csv(&header.lines().next().unwrap()[2..]), mode),
            "time",
        );
        let pairs = said
            .iter()
            .zip(&self.rows)
            .skip(first)
            .map(|(said, row)| (said / 60.0, row.1));
        let (said, truth): (Vec<f64>, _) = pairs
            .filter(|pair| (within[0]..=within[1]).contains(&pair.1))
            .unzip();
        assert!(!said.is_empty());
        [said, truth]
    }

    fn error(&self, fit: &Fit, mode: &str, first: usize, within: [f64; 2]) -> f64 {
        let [said, truth] = self.waits(fit, mode, first, within);
        distance(&said, &truth)
    }
}

const SCANNER: &str = "charge,draw,docked";
const FLAT: &str = "--until charge<10 --within 6h --time t --time-unit s";

/// A scanner that is used down to each of `stops` and then docked, with this share of a new cell.
fn shifts(seed: u64, stops: impl IntoIterator<Item = f64>, health: f64) -> Course {
    let (rng, mut course) = (&mut Random::seed_from_u64(seed), Course::default());
    for stop in stops {
        let (draw, mut charge) = (rng.random_range(0.35..0.7), 100.0);
        while charge > stop {
            let left = ((charge - 10.0) * health / draw).ceil();
            course.rows.push((
                format!("{charge:.1},{:.3},0", draw + 0.03 * noise(rng)),
                left,
            ));
            charge -= draw / health;
        }
        for _ in 0..rng.random_range(90..400) {
            charge = f64::min(100.0, charge + 1.3);
            course.rows.push((format!("{charge:.1},0,1"), f64::NAN));
        }
    }
    course
}

fn shallow(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(|shift| 25.0 + (shift * 17 % 50) as f64)
}

#[test]
fn a_countdown_is_right_in_its_last_minutes_after_a_boot_and_on_a_worn_cell() {
    let fit = Fit::new(&shifts(0, [8.0; 20], 1.0).csv(SCANNER), FLAT);
    let new = shifts(1, [8.0; 5], 1.0);
    assert_at_most(new.error(&fit, "--frozen", 0, [1.0, 10.0]), 1.5);

    let switched_on = new.rows.iter().position(|row| row.1 < 20.0).unwrap();
    let late = Course {
        rows: new.rows[switched_on..][..19].to_vec(),
    };
    assert_at_most(late.error(&fit, "--frozen", 3, [1.0, 20.0]), 3.0);

    let (ageing, worn) = (shifts(2, [8.0; 20], 0.55), shifts(3, [8.0; 5], 0.55));
    let [said, truth] =
        ageing
            .clone()
            .then(&worn)
            .waits(&fit, "--learn", ageing.rows.len(), [5.0, 50.0]);
    assert_near(mean(said) / mean(truth), 1.0, 0.08);
}

#[test]
fn three_events_on_either_side_of_the_split_or_none_still_give_a_countdown() {
    let (flat, usual, new) = (
        shifts(0, [8.0; 3], 1.0),
        shifts(1, shallow(30), 1.0),
        shifts(2, [8.0; 4], 1.0),
    );
    for course in [flat.clone().then(&usual), usual.clone().then(&flat), usual] {
        let fit = Fit::new(&course.csv(SCANNER), &format!("{FLAT} --ram 8KiB"));
        assert_at_most(new.error(&fit, "--frozen", 0, [1.0, 4.0]), 20.0);
    }
}

#[test]
fn a_wait_that_runs_on_through_a_charge_names_the_flag_that_mends_it() {
    let stops = shallow(30)
        .enumerate()
        .map(|(shift, stop)| if shift % 5 == 0 { 8.0 } else { stop });
    let (log, new) = (shifts(0, stops, 1.0).csv(SCANNER), shifts(1, [8.0; 4], 1.0));
    let warnings = Fit::new(&log, &format!("{FLAT} --ram 4KiB")).warnings();
    assert!(warnings.contains("--truncated 'docked'"), "{warnings}");
    let fit = Fit::new(&log, &format!("{FLAT} --ram 8KiB --truncated docked>0"));
    let [said, truth] = new.waits(&fit, "--frozen", 0, [40.0, 80.0]);
    assert_near(mean(said) / mean(truth), 1.0, 0.2);
}

#[test]
fn sleep_between_rows_is_warned_of() {
    let (course, mut time) = (shifts(0, [8.0; 15], 1.0), 0);
    let log = log(&format!("t,{SCANNER}"), course.rows.len(), 0, |row, rng| {
        let sleeps = course.rows[row].1 > 0.0 && rng.random_bool(0.015);
        time += if sleeps {
            rng.random_range(3600..30_000)
        } else {
            60
        };
        format!("{time},{}", course.rows[row].0)
    });
    let warnings = Fit::new(&log, &format!("{FLAT} --ram 4KiB")).warnings();
    assert!(warnings.contains("sleep"), "{warnings}");
}

/// Bakes of an oven that idles at `idle` degrees between them. With no `targets` it only idles.
fn bakes(seed: u64, count: usize, idle: f64, targets: &[f64]) -> Course {
    let (rng, mut course, mut heat) = (&mut Random::seed_from_u64(seed), Course::default(), idle);
    let step =
        |heat: f64, target: f64| heat + 0.015 * (20.0 + 330.0 * f64::from(heat < target) - heat);
    for bake in 0..count {
        let (start, wanted) = (
            rng.random_range(150..200),
            targets.get(bake * 7 % targets.len().max(1)),
        );
        for minute in 0..start + 100 {
            let target = wanted.copied().filter(|_| minute >= start);
            let path = std::iter::successors(Some(heat), |&heat| Some(step(heat, 1e3)));
            let left = target.map_or(f64::NAN, |target| {
                path.take_while(|&heat| heat <= target.min(180.0)).count() as f64
            });
            let target = target.unwrap_or(idle);
            course.rows.push((
                format!(
                    "{:.1},{target},{}",
                    heat + 0.1 * noise(rng),
                    u8::from(heat < target)
                ),
                left,
            ));
            heat = step(heat, target);
        }
    }
    course
}

const OVEN: &str = "heat,target,element";

#[test]
fn a_quiet_season_erases_nothing_and_is_not_met_with_false_promises() {
    let fit = Fit::new(
        &bakes(0, 30, 90.0, &[200.0]).csv(OVEN),
        "--until heat>180 --within 1h --time t --time-unit s --ram 8KiB",
    );
    let (closed, open) = (bakes(1, 60, 35.0, &[]), bakes(2, 3, 90.0, &[200.0]));
    let (first, course) = (closed.rows.len(), closed.then(&open));
    let error = |mode| course.error(&fit, mode, first, [1.0, 60.0]);
    assert_at_most(error("--learn"), 1.25 * error("--frozen"));
    let chances = column(&fit.output(&course.csv(OVEN), "--learn"), "chance");
    assert_at_most(mean(chances[first / 2..first].iter().copied()), 0.03);
}

#[test]
fn events_from_further_off_than_the_log_was_are_learned() {
    let fit = Fit::new(
        &bakes(0, 30, 150.0, &[200.0]).csv(OVEN),
        "--until heat>180 --within 90min --time t --time-unit s --ram 8KiB",
    );
    let course = bakes(1, 80, 60.0, &[200.0]);
    let error = |mode| course.error(&fit, mode, course.rows.len() * 3 / 4, [15.0, 90.0]);
    assert_at_most(error("--learn"), 0.6 * error("--frozen"));
}

#[test]
fn a_threshold_may_be_another_column() {
    let targets = [120.0, 140.0, 160.0, 175.0];
    let fit = Fit::new(
        &bakes(0, 40, 20.0, &targets).csv(OVEN),
        "--until heat>target --within 1h --time t --time-unit s --ram 8KiB",
    );
    assert_at_most(
        bakes(1, 8, 20.0, &targets).error(&fit, "--frozen", 0, [3.0, 60.0]),
        3.0,
    );
}

/// Runs of a dryer that pauses for nine minutes twice. Its end is known twelve minutes after it.
fn loads(seed: u64, count: usize) -> Course {
    let (rng, mut course) = (&mut Random::seed_from_u64(seed), Course::default());
    for _ in 0..count {
        course
            .rows
            .extend(vec![("1".into(), f64::NAN); rng.random_range(40..200)]);
        let phases = [
            (900.0, rng.random_range(20..23)),
            (1.0, 9),
            (500.0, 25),
            (1.0, 9),
            (150.0, 10),
        ];
        let watts: Vec<f64> = phases
            .into_iter()
            .flat_map(|(watts, minutes)| vec![watts; minutes])
            .collect();
        for (minute, load) in watts.iter().enumerate() {
            course.rows.push((
                format!("{:.0}", load * (1.0 + 0.04 * noise(rng))),
                (watts.len() - minute + 12) as f64,
            ));
        }
    }
    course.rows.extend(vec![("1".into(), f64::NAN); 40]);
    course
}

#[test]
fn a_test_that_must_last_passes_over_pauses_also_just_after_a_boot() {
    let fit = Fit::new(
        &loads(0, 25).csv("watts"),
        "--until watts<5 --lasting 12min --within 2h --time t --time-unit s",
    );
    let new = loads(1, 5);
    assert_at_most(new.error(&fit, "--frozen", 0, [0.0, 120.0]), 5.0);
    let start = new.rows.iter().position(|row| row.1 > 0.0).unwrap();
    let booted = Course {
        rows: new.rows[start - 2..][..90].to_vec(),
    };
    assert_at_most(booted.error(&fit, "--frozen", 0, [0.0, 120.0]), 10.0);
}

#[test]
fn chances_are_never_certain_and_agree_with_the_wait_and_the_window() {
    let fit = Fit::new(
        &shifts(0, [8.0; 10], 1.0).csv(SCANNER),
        &format!("{FLAT} --within 1h --ram 8KiB"),
    );
    let log = shifts(1, [8.0, 40.0, 8.0], 0.7).csv(SCANNER);
    let (output, charges) = (fit.output(&log, "--learn"), column(&log, "charge"));
    let names = fit.json["answers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["column"].as_str().unwrap());
    let answers: Vec<Vec<f64>> = names.map(|name| column(&output, name)).collect();
    for (row, charge) in charges.into_iter().enumerate() {
        let [long, long_wait, short, short_wait] = [0, 1, 2, 3].map(|at| answers[at][row]);
        assert!(
            short > 0.0 && short <= long && (long == 1.0) == (charge < 10.0),
            "row {row}"
        );
        assert!(
            short_wait <= long_wait && long >= 1.0 - long_wait / 21_600.0 - 2e-4,
            "row {row}"
        );
    }
}
