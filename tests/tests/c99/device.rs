//! Firmware that calls an export as the manual does, with raw readings and its own `millis()`.

use std::fmt::Write;

use tinytd_tests::Scratch;

use crate::designs::Dice;
use crate::export::Export;

fn exported(log: &str, flags: &str) -> Export {
    let scratch = Scratch::default();
    scratch.write("log.csv", log);
    let command = format!("fit log.csv {flags} --ram 4KiB -o model.tinytd");
    scratch.run(&command.split(' ').collect::<Vec<_>>());
    let export = Export::in_folder(scratch, false);
    export.run(&format!(
        "gcc {} model/model.c life.c host.c -o life",
        export.flags()
    ));
    export
}

/// The answers of a model of one reading and one answer, NaN where it refuses.
fn answers(export: &Export, readings: &[f32], step: u32) -> Vec<f32> {
    let calls = (0..)
        .zip(readings)
        .flat_map(|(row, reading)| [1, row * step, reading.to_bits(), 0]);
    let words = [5].into_iter().chain(calls).chain([0]);
    export.scratch.write(
        "script.bin",
        words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
    );
    export.run("./life");
    let answer = |said: &[u32]| {
        if said[0] == 0 {
            f32::from_bits(said[1])
        } else {
            f32::NAN
        }
    };
    export.read_trace().chunks(2).map(answer).collect()
}

/// The bits of what `predict --learn` gives for the same model on its log.
fn predicted(export: &Export) -> Vec<u32> {
    let command = ["predict", "model.tinytd", "log.csv", "--learn"];
    let value = |line: &str| line.rsplit(',').next().unwrap().parse().unwrap_or(f32::NAN);
    let lines = export.scratch.run(&command);
    lines.lines().skip(1).map(value).map(f32::to_bits).collect()
}

/// A load each half hour, which is high from 8 to 17.
fn loads(days: usize, dice: &mut Dice) -> Vec<f32> {
    let load = |row| if (16..34).contains(&(row % 48)) { 100.0 } else { 10.0 } + dice.between(-9.0, 9.0);
    (0..48 * days).map(load).collect()
}

fn lines(header: &str, values: &[f32], time: impl Fn(usize) -> String) -> String {
    let mut text = format!("{header}\n");
    for (row, value) in values.iter().enumerate() {
        writeln!(text, "{},{value}", time(row)).unwrap();
    }
    text
}

#[test]
fn until_its_clock_is_set_a_model_does_nearly_as_well_as_one_with_no_period() {
    let dice = &mut Dice::new(0);
    let (logged, later) = (loads(28, dice), &loads(6, dice)[24..]);
    let date = |row: usize| {
        format!(
            "2025-03-{:02}T{:02}:{:02}Z",
            1 + row / 48,
            row % 48 / 2,
            row % 2 * 30
        )
    };
    let logs = [
        lines("time,load", &logged, date),
        lines("time(s),load", &logged, |row| (1800 * row).to_string()),
    ];
    let mut truth = later.to_vec();
    for row in (1..later.len()).rev() {
        truth[row - 1] = later[row] + (-0.25_f32).exp() * (truth[row] - later[row]);
    }
    let [mut dated, plain] = logs.map(|log| exported(&log, "--signal load --time 1 --horizon 2h"));
    let error = |export| {
        let pairs = answers(export, later, 1_800_000)
            .into_iter()
            .zip(&truth[..later.len() - 20]);
        pairs
            .map(|(said, truth)| (said - truth).powi(2))
            .sum::<f32>()
            .sqrt()
    };
    // It is 1.3, since the other's network was trained for having no clock.
    assert!(
        error(&dated) <= 1.35 * error(&plain),
        "{} against {}",
        error(&dated),
        error(&plain)
    );

    let mut pipeline = dated.model.pipeline();
    for (set, ticks) in [(false, 0), (true, 1_800_000)] {
        if set {
            pipeline.set_clock(0, 0);
        }
        pipeline.observe(&[10.0], ticks).unwrap();
        assert_eq!(pipeline.is_clockless(), !set);
    }
    // The ticks start again, as after a reboot.
    pipeline.observe(&[10.0], 0).unwrap();
    assert!(pipeline.is_clockless());
}

#[test]
fn missing_codes_are_part_of_the_model() {
    let mut readings = loads(20, &mut Dice::new(0));
    readings
        .iter_mut()
        .step_by(97)
        .for_each(|reading| *reading = 55.0);
    let log = lines("n,load", &readings, |_| "1".into());
    let export = exported(
        &log,
        "--signal load --inputs load --gamma 0.8 --missing load=55",
    );
    let device = answers(&export, &readings, 1);
    assert!(device[97].is_nan());
    assert_eq!(
        device.into_iter().map(f32::to_bits).collect::<Vec<_>>(),
        predicted(&export)
    );
}

#[test]
fn marks_that_test_a_reading_need_no_call() {
    let readings = loads(20, &mut Dice::new(0));
    let log = lines("n,load", &readings, |_| "1".into());
    for marks in [
        "--truncated load>105",
        "--terminal load<=2",
        "--terminal load>107 --truncated load>=104",
    ] {
        let question = "--signal load --inputs load --gamma 0.8";
        let export = exported(&log, &format!("{question} {marks}"));
        let device = answers(&export, &readings, 1).into_iter();
        assert!(device.map(f32::to_bits).eq(predicted(&export)), "{marks}");
    }
}
