//! `tinytd predict` and `tinytd inspect`.

mod answers;
mod stopping;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;
use tinytd::{Buffer, Discount, Model, Predictor, PredictorConfig};
use tinytd_tests::{Scratch, real_log};

const HEADER: &str = "t_ms,power,temp";

/// A heater that is switched every 20 rows, on a clock that wraps early in the log.
fn heater_rows() -> Vec<String> {
    let mut temp = 20.0_f32;
    let row = |n: u32| {
        let power = n / 20 % 2;
        let row = format!("{},{power},{temp:.2}", (n * 100).wrapping_sub(5000));
        temp += 0.1 * (20.0 + 10.0 * power as f32 - temp);
        row
    };
    (0..300).map(row).collect()
}

fn csv(header: &str, rows: &[String]) -> String {
    format!("{header}\n{}\n", rows.join("\n"))
}

/// A folder with `log.csv` and a model of it, `m`.
fn fitted() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("log.csv", csv(HEADER, &heater_rows()));
    let fit = "fit log.csv --signal temp --time t_ms --horizon 1s --missing -999 -o m";
    scratch.run(&fit.split(' ').collect::<Vec<_>>());
    scratch
}

fn values(output: &str) -> Vec<&str> {
    assert!(output.lines().next().unwrap().ends_with(",value"));
    let rows = output.lines().skip(1);
    rows.map(|row| row.rsplit(',').next().unwrap()).collect()
}

#[test]
fn a_device_fed_the_raw_rows_gets_the_same_bits() {
    let scratch = fitted();
    let bytes = std::fs::read(scratch.path("m")).unwrap();
    let model = Model::parse(&bytes).unwrap();
    for (flag, learning) in [("--frozen", false), ("--learn", true)] {
        let words = model.footprint().unwrap().words();
        let mut device = Predictor::new(Buffer::new(vec![0.0; words]));
        device.load(&model).unwrap();
        device.set_learning(learning).unwrap();
        let observe = |row: &String| {
            let cells: Vec<_> = row.split(',').collect();
            let readings = [cells[1].parse().unwrap(), cells[2].parse().unwrap()];
            let value = device.observe(&readings, cells[0].parse().unwrap());
            value.unwrap().to_string()
        };
        let expected: Vec<_> = heater_rows().iter().map(observe).collect();
        assert_eq!(
            values(&scratch.run(&["predict", "m", "log.csv", flag])),
            expected
        );
    }
}

#[test]
fn no_prediction_uses_a_later_row_or_depends_on_the_form_of_the_file() {
    let scratch = fitted();
    let whole = scratch.run(&["predict", "m", "log.csv", "--learn"]);
    let reversed = |row: &String| {
        row.rsplit(',')
            .collect::<Vec<_>>()
            .join(";")
            .replace('.', ",")
    };
    let start: Vec<_> = heater_rows()[..100].iter().map(reversed).collect();
    scratch.write("start.csv", csv("Heater\r\nTEMP; Power; T ms", &start));
    let part = scratch.run(&["predict", "m", "start.csv", "--learn"]);
    assert_eq!(values(&part), values(&whole)[..100]);
}

#[test]
fn a_missing_reading_gets_a_value_only_once_another_can_stand_in() {
    let scratch = fitted();
    let rows = "0,,20\n0,1,20\n100,1,-999\n\n200,,21\n,1,22\n400,1,65535\n0,0,23\n100,0";
    scratch.write("new.csv", format!("{HEADER}\n{rows}"));
    let output = scratch.run(&["predict", "m", "new.csv"]);
    let has_value: Vec<_> = values(&output)
        .iter()
        .map(|value| value.parse::<f32>().is_ok())
        .collect();
    assert_eq!(
        has_value,
        [false, true, true, true, true, true, true, false]
    );
    assert!(output.starts_with("row,seconds,value\n1,0,"), "{output}");
}

#[test]
fn each_line_of_a_slow_pipe_is_answered_before_the_next() {
    let scratch = fitted();
    let expected = scratch.run(&["predict", "m", "log.csv"]);
    // A serial port that is opened late starts in mid-line, and brings no header.
    for opening in [format!("Booting\r\n{HEADER}\r\n"), "0.25\r\n".to_owned()] {
        let mut command = scratch.command(&["predict", "m"]);
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let (mut port, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (sender, answers) = mpsc::channel();
        let lines = BufReader::new(output).lines().skip(1);
        std::thread::spawn(move || {
            lines
                .map(Result::unwrap)
                .try_for_each(|line| sender.send(line))
        });

        port.write_all(opening.as_bytes()).unwrap();
        for (row, answer) in heater_rows().iter().zip(expected.lines().skip(1)).take(5) {
            write!(port, "{row}\r\n").unwrap();
            assert_eq!(
                answers.recv_timeout(Duration::from_secs(60)).as_deref(),
                Ok(answer)
            );
        }
        drop(port);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn what_is_learned_can_be_saved_but_not_over_an_input() {
    let scratch = fitted();
    scratch.run(&["predict", "m", "log.csv", "--learn", "-o", "later"]);
    let seen = |model| {
        scratch.json(&["inspect", model])["health"]["observations"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(seen("later") - seen("m"), 300);
    assert_ne!(
        scratch.run(&["predict", "later", "log.csv"]),
        scratch.run(&["predict", "m", "log.csv"])
    );
    for input in ["m", "log.csv"] {
        let message = scratch.refusal(&["predict", "m", "log.csv", "--learn", "-o", input]);
        assert!(message.contains("overwritten"), "{message}");
    }
}

#[test]
fn rewards_and_flags_are_needed_only_to_learn() {
    let scratch = Scratch::default();
    scratch.write(
        "log.csv",
        format!("x,r,done\n{}", "0,0,0\n1,1,1\n".repeat(200)),
    );
    let fit = "fit log.csv --reward r --terminal done --gamma 0.5 -o m";
    scratch.run(&fit.split(' ').collect::<Vec<_>>());
    scratch.write("states.csv", "x\n0\n1\n");
    assert_eq!(
        values(&scratch.run(&["predict", "m", "states.csv"])).len(),
        2
    );
    let message = scratch.refusal(&["predict", "m", "states.csv", "--learn"]);
    assert!(message.contains("`r`, `done`"), "{message}");
}

#[test]
fn models_from_simulate_give_their_values() {
    for learner in [&[][..], &["--algorithm", "td"]] {
        let scratch = Scratch::default();
        let simulate = [
            "simulate",
            "random-walk",
            "--steps",
            "500",
            "-o",
            "m",
            "--log",
            "log.csv",
        ];
        let result = scratch.json(&[&simulate, learner].concat());
        let output = scratch.run(&["predict", "m", "log.csv"]);
        let log = scratch.read("log.csv");
        assert_eq!(values(&output).len(), 500);
        for (row, value) in log.lines().skip(1).zip(values(&output)) {
            let state: usize = row.split(',').next().unwrap().parse().unwrap();
            let reported = result["values"][state].as_f64().unwrap();
            assert!((value.parse::<f64>().unwrap() - reported).abs() < 1e-5);
        }
    }
}

#[test]
fn a_model_with_no_names_reads_ticks_and_readings_by_place() {
    let config = PredictorConfig::signal(1, Discount::Horizon(1000.0));
    let mut device = Predictor::new(Buffer::new(vec![0.0; config.footprint().words()]));
    device.start(&config, &mut tinytd::rng(1)).unwrap();
    // Long enough to have found its scales.
    for row in 0..1200 {
        device.observe(&[(row % 7) as f32], 250 * row).unwrap();
    }
    device.begin_series();
    let mut bytes = Vec::new();
    let append = |part: &[u8]| {
        bytes.extend_from_slice(part);
        Ok(())
    };
    device.save(b"", append).unwrap();

    let scratch = Scratch::default();
    scratch.write("m", bytes);
    scratch.write("log.csv", "10,3.5\n20,3.25\n");
    let expected =
        [(10, 3.5), (20, 3.25)].map(|(ticks, x)| device.observe(&[x], ticks).unwrap().to_string());
    assert_eq!(
        values(&scratch.run(&["predict", "m", "log.csv", "--learn"])),
        expected
    );
}

#[test]
fn wrong_files_get_a_message() {
    let scratch = fitted();
    scratch.write("other.csv", "t_ms,volts,temp\n0,1,2\n");
    let mut damaged = std::fs::read(scratch.path("m")).unwrap();
    damaged[100] ^= 1;
    scratch.write("damaged", damaged);
    for (args, part) in [
        (&["predict", "m", "other.csv"][..], "`power`"),
        (
            &["predict", "log.csv", "m"],
            "cannot read the model log.csv",
        ),
        (&["predict", "m", "m"], "not a log"),
        (&["predict", "m", "absent.csv"], "absent.csv"),
        (&["inspect", "damaged"], "cannot read the model damaged"),
    ] {
        let message = scratch.refusal(args);
        assert!(message.contains(part), "{args:?}: {message}");
    }
}

#[test]
fn inspect_shows_a_model() {
    let scratch = fitted();
    let model = scratch.json(&["inspect", "m"]);
    assert_eq!(model["inputs"], json!(["power", "temp"]));
    assert_eq!(model["settings"]["horizon_ticks"], 1000);
    assert!(model["frozen_ram"].as_u64() < model["ram"].as_u64());
    assert!(scratch.run(&["inspect", "m"]).contains("one tick is 1 ms"));
}

#[test]
fn inspect_shows_types_ranges_and_gaps() {
    let scratch = Scratch::default();
    let rows = "0;1,5;on;a\n1;;off;b\n2;-2;on;a\n3;oops;on;a\n90;4;on;a\n";
    scratch.write(
        "log.csv",
        format!("Bench run\nTime (s);x;relay;mode\n{rows}"),
    );
    let log = scratch.json(&["inspect", "log.csv"]);
    let types = [0, 1, 2, 3].map(|column| &log["columns"][column]["type"]);
    assert_eq!(types, ["number", "number", "flag", "text"]);
    let x = ["min", "max", "missing", "unreadable"].map(|field| log["columns"][1][field].as_f64());
    assert_eq!(x, [-2.0, 4.0, 1.0, 1.0].map(Some));
    assert_eq!(
        [&log["rows"], &log["header_line"], &log["time"]["gaps"]],
        [5, 2, 1]
    );
    assert_eq!(log["decimal"], "comma");
}

#[test]
#[ignore = "needs the real logs"]
fn real_logs_are_read_whole() {
    for (name, rows, inputs) in [
        ("wall-robot.csv", 5456, 24),
        ("leaf-cell-pulses.csv", 13_248, 11),
        ("leaf-cell-discharge.csv", 2507, 11),
        ("imu.csv", 13_514, 9),
        ("heater.txt", 599, 6),
    ] {
        let log = Scratch::default().json(&["inspect", real_log(name).to_str().unwrap()]);
        let columns = log["columns"].as_array().unwrap();
        assert_eq!(log["rows"], rows, "{name}");
        assert!(
            columns.iter().all(|column| column["unreadable"] == 0),
            "{name}"
        );
        let defaults = columns
            .iter()
            .filter(|column| column["default_input"] == true);
        assert_eq!(defaults.count(), inputs, "{name}");
    }
}
