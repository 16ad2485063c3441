//! Many answers, many series, the calendar, and what a model says of rows that it does not know.

use std::fmt::Write;

use tinytd::{Buffer, Model, Predictor};
use tinytd_tests::Scratch;

use crate::{HEADER, csv, fitted, heater_rows};

fn run(scratch: &Scratch, command: &str) -> String {
    scratch.run(&command.split(' ').collect::<Vec<_>>())
}

fn warnings(scratch: &Scratch, command: &str) -> String {
    let arguments: Vec<_> = command.split(' ').collect();
    let output = scratch.command(&arguments).output().unwrap();
    assert!(output.status.success());
    let text = String::from_utf8(output.stderr).unwrap();
    text.lines()
        .filter(|it| it.starts_with("warning"))
        .collect()
}

/// The lines of an output, with no header and no row numbers.
fn lines(output: &str) -> Vec<&str> {
    let rows = output.lines().skip(1);
    rows.map(|row| row.split_once(',').unwrap().1).collect()
}

fn device(scratch: &Scratch, name: &str) -> Predictor<Buffer<Vec<f32>>> {
    let bytes = std::fs::read(scratch.path(name)).unwrap();
    let model = Model::parse(&bytes).unwrap();
    let mut device = Predictor::new(Buffer::new(vec![0.0; model.footprint().unwrap().words()]));
    device.load(&model).unwrap();
    device.set_learning(true).unwrap();
    device
}

#[test]
fn each_answer_has_its_columns_and_the_bits_of_a_device() {
    let scratch = Scratch::default();
    scratch.write("log.csv", csv(HEADER, &heater_rows()));
    let question = "--signal temp --gamma 0.8 --until temp>27 --within 10 --interval 0.8";
    run(&scratch, &format!("fit log.csv {question} --ram 4KiB -o m"));
    let output = run(&scratch, "predict m log.csv --learn --surprise");
    assert_eq!(
        output.lines().next().unwrap(),
        "row,temp,temp_low,temp_high,chance,chance_low,chance_high,time,time_low,time_high,surprise"
    );
    let mut device = device(&scratch, "m");
    for (row, line) in heater_rows().iter().zip(lines(&output)) {
        let readings: Vec<f32> = row.split(',').skip(1).flat_map(str::parse).collect();
        device.observe(&readings, 0).unwrap();
        let mut expected = Vec::new();
        for index in 0..3 {
            expected.push(device.answers()[index]);
            expected.extend(device.interval(index).unwrap());
        }
        expected.extend(device.surprise());
        let found: Vec<f32> = line.split(',').flat_map(str::parse).collect();
        assert_eq!(found, expected);
    }
}

/// The rows of an engine that wears until it fails.
fn engine(unit: u32) -> Vec<String> {
    let life = 40 + unit * 7 % 23;
    let row = |age: u32| {
        let wear = (f64::from(age) - f64::from(life)) / 20.0;
        format!("{unit},{:.4},{}", wear.exp(), (unit + age * age) % 5)
    };
    (0..life).map(row).collect()
}

fn fleet() -> Scratch {
    let (scratch, rows) = (Scratch::default(), (0..30).flat_map(engine));
    scratch.write("log.csv", csv("unit,wear,load", &rows.collect::<Vec<_>>()));
    run(
        &scratch,
        "fit log.csv --series unit --until end --within 20 --ram 4KiB -o m",
    );
    scratch
}

#[test]
fn series_that_take_turns_get_the_answers_that_each_gets_alone() {
    let (scratch, units) = (fleet(), [33, 43, 46]);
    let predict = |rows: &[String]| {
        scratch.write("new.csv", csv("unit,wear,load", rows));
        run(&scratch, "predict m new.csv")
    };
    let turns = (0..40).flat_map(|age| units.map(|unit| engine(unit)[age].clone()));
    let together = predict(&turns.collect::<Vec<_>>());
    for (turn, unit) in units.into_iter().enumerate() {
        // Two of these lives go on past row 40, so the end of a log tells nothing.
        let alone = predict(&engine(unit));
        let found: Vec<_> = lines(&together).into_iter().skip(turn).step_by(3).collect();
        assert_eq!(found, lines(&alone)[..40]);
        assert_ne!(found[0], found[39]);
    }
}

#[test]
fn learning_is_told_of_each_end_after_the_last_answer() {
    let scratch = fleet();
    let output = run(&scratch, "predict m log.csv --learn");
    let (mut device, mut found) = (device(&scratch, "m"), lines(&output).into_iter());
    for unit in 0..30 {
        device.begin_series();
        for row in engine(unit) {
            let readings: Vec<f32> = row.split(',').skip(1).flat_map(str::parse).collect();
            device.observe(&readings, 0).unwrap();
            let cells = found.next().unwrap().split(',');
            let cells: Vec<f32> = cells.flat_map(str::parse).collect();
            assert_eq!(cells, device.answers(), "{row}");
        }
        device.terminate();
    }
}

#[test]
fn the_time_of_day_comes_from_the_calendar_wherever_a_log_starts() {
    // A lamp that is on from 18:00 to 21:00, so that only the clock can foretell it.
    let log = |hours: std::ops::Range<u32>| {
        let mut text = String::from("time,lamp\n");
        for hour in hours {
            let (day, hour) = (1 + hour / 24, hour % 24);
            let lamp = u8::from((18..21).contains(&hour));
            writeln!(text, "2024-03-{day:02} {hour:02}:00,{lamp}").unwrap();
        }
        text
    };
    let scratch = Scratch::default();
    scratch.write("log.csv", log(0..28 * 24));
    run(
        &scratch,
        "fit log.csv --signal lamp --gamma 0.3 --period 1d --time time -o m",
    );
    for first in [3, 9] {
        scratch.write("new.csv", log(29 * 24 + first..30 * 24));
        let output = run(&scratch, "predict m new.csv");
        let value = |hour: u32| {
            let line = lines(&output)[(hour - first) as usize];
            line.rsplit(',').next().unwrap().parse::<f32>().unwrap()
        };
        assert!(value(11) < 0.2 && value(17) > 0.6, "{output}");
    }
}

#[test]
fn swapped_inputs_and_a_wrong_tick_show_in_warnings_and_in_health() {
    let scratch = fitted();
    assert_eq!(warnings(&scratch, "predict m log.csv"), "");
    scratch.write("swapped.csv", csv("t_ms,temp,power", &heater_rows()));
    let said = warnings(&scratch, "predict m swapped.csv");
    assert!(said.contains("300 in `power`"), "{said}");
    let said = warnings(&scratch, "predict m log.csv --time-unit us");
    assert!(said.contains("--time-unit"), "{said}");

    let health = |order: [usize; 2], tick: u32| {
        let mut device = device(&scratch, "m");
        let before = device.health();
        for (step, row) in (0..).zip(heater_rows()) {
            let cells: Vec<f32> = row.split(',').skip(1).flat_map(str::parse).collect();
            device.observe(&order.map(|at| cells[at]), step * tick).ok();
        }
        let after = device.health();
        [
            // A switch in the place of a thermometer looks stuck.
            (after.unfamiliar + after.refused) - (before.unfamiliar + before.refused),
            after.odd_steps - before.odd_steps,
        ]
    };
    assert_eq!(health([0, 1], 100), [0, 0]);
    assert_eq!(health([1, 0], 100), [300, 0]);
    assert_eq!(health([0, 1], 10), [0, 299]);
}

#[test]
fn inspect_names_each_answer_and_says_how_the_model_learns() {
    let scratch = Scratch::default();
    scratch.write("m", include_bytes!("../../fixtures/v2/answers.tinytd"));
    let (model, text) = (scratch.json(&["inspect", "m"]), run(&scratch, "inspect m"));
    let kinds = [0, 1, 2].map(|at| &model["answers"][at]["kind"]);
    assert_eq!(kinds, ["average", "chance", "time"]);
    let families = model["method"]["features"].as_array().unwrap().iter();
    let features: u64 = families.flat_map(|it| it["count"].as_u64()).sum();
    assert_eq!(model["network"]["inputs"], features);
    for part in [
        "chance: the chance of voltage<3.3",
        "least squares",
        "0.9 of outcomes",
    ] {
        assert!(text.contains(part), "{text}");
    }
}
