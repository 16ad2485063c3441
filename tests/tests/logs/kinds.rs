//! Each kind of log is scored against its clean twin, or against an answer that is known.

use super::*;

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance, "{got}, not {expected}");
}

#[test]
fn a_pump_that_is_logged_on_change_is_on_for_its_share_of_the_time() {
    // It runs for 5 minutes in every 30.
    let rows = (0..600).map(|n| format!("{},{}", n / 2 * 1800 + n % 2 * 300, ["on", "off"][n % 2]));
    let fit = Fit::new(
        &lines("t_s,pump", rows),
        "--signal pump=on --time t_s --horizon 1h --hold",
    );
    let (on, off) = ((-5.0f64 / 60.0).exp(), (-25.0f64 / 60.0).exp());
    let at_start = (1.0 - on) / (1.0 - on * off);
    let values = fit.values();
    assert_near(values[500], at_start, 0.02);
    assert_near(values[501], off * at_start, 0.02);
}

#[test]
fn other_forms_give_the_predictions_of_the_table() {
    let rows = room(600, 0);
    let expected = Fit::new(&table(&rows), FLAGS).values();
    let each = |line: fn(usize, f64, f64) -> String| {
        rows.iter()
            .map(move |&(t, power, temp)| line(t, power, temp))
    };
    let blocks = each(|t, power, _| format!("power,{power},{t}"))
        .chain(each(|t, _, temp| format!("temp,{temp},{t}")));
    let in_units = |t, power: f64, temp| match power {
        1000.0.. => format!("{t},{} kW,{temp}", power / 1000.0),
        _ => format!("{t},{power} W,{temp}"),
    };
    let pivot = format!("{FLAGS} --pivot entity_id --values state");
    for (log, flags) in [
        (lines("entity_id,state,t_s", blocks), &*pivot),
        (lines("t_s,power,temp", each(in_units)), FLAGS),
        (
            lines(
                "t_s,entry,power,temp",
                each(|t, power, temp| format!("{t},{},{power},{temp}", 7 + t / 20)),
            ),
            FLAGS,
        ),
        (
            lines(
                "",
                each(|t, power, temp| format!(r#"{{"t_s":{t},"power":{power},"temp":{temp}}}"#)),
            ),
            FLAGS,
        ),
        (
            lines(
                "Ready",
                each(|t, power, temp| format!("t_s = {t}\npower = {power} W\ntemp = {temp} *C")),
            ),
            FLAGS,
        ),
    ] {
        assert_eq!(Fit::new(&log, flags).values(), expected, "{}", &log[..60]);
    }
}

#[test]
fn sparse_rows_and_a_slow_sensor_need_no_flag() {
    let rows = room(1500, 1);
    let twin = Fit::new(&table(&rows), FLAGS).error();
    let in_turn = rows
        .iter()
        .map(|(t, power, temp)| format!("{t},{power},\n{},,{temp}", t + 5));
    let slow = rows.iter().map(|(t, power, temp)| match t % 120 {
        0 => format!("{t},{power},{temp}"),
        _ => format!("{t},{power},"),
    });
    for log in [
        lines("t_s,power,temp", in_turn),
        lines("t_s,power,temp", slow),
    ] {
        let fit = Fit::new(&log, FLAGS);
        assert_near(fit.error(), twin, 0.4 * twin);
        assert!(fit.values()[2..].iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_glitch_that_is_named_costs_nothing() {
    let mut rows = room(1500, 2);
    let twin = Fit::new(&table(&rows), FLAGS).error();
    rows.iter_mut()
        .skip(70)
        .step_by(190)
        .for_each(|row| row.2 = 0.0);
    // The heater's zeros are readings.
    let fit = Fit::new(&table(&rows), &format!("{FLAGS} --missing temp=0"));
    assert_near(fit.error(), twin, 0.2 * twin);
}

#[test]
fn devices_that_take_turns_each_get_their_own_level() {
    let (warm, cold) = (room(700, 3), room(700, 4));
    let rows = warm.iter().zip(&cold).map(|(a, b)| {
        format!(
            "{},hall,{},{}\n{},shed,{},{:.2}",
            a.0,
            a.1,
            a.2,
            b.0 + 20,
            b.1,
            b.2 - 10.0
        )
    });
    let values = Fit::new(
        &lines("t_s,node,power,temp", rows),
        &format!("{FLAGS} --series node"),
    )
    .values();
    let level = |first| mean(values.iter().copied().skip(first).step_by(2));
    assert_near(level(0), mean(warm.iter().map(|row| row.2)), 0.5);
    assert_near(level(1), mean(cold.iter().map(|row| row.2 - 10.0)), 0.5);
}

#[test]
fn numbered_episodes_end_at_their_last_rows() {
    let rows = (0..1000).map(|n| format!("{},{},1", n / 5, n % 5));
    let flags = "--reward r --gamma 0.9 --series episode --terminal end";
    let values = Fit::new(&lines("episode,x,r", rows), flags).values();
    assert_near(values[0], (1.0 - 0.9f64.powi(5)) / 0.1, 0.2);
    assert_near(values[4], 1.0, 0.2);
}

#[test]
fn a_wind_about_north_is_predicted_about_north() {
    let rows = room(1000, 5)
        .into_iter()
        .map(|(t, _, temp)| format!("{t},{:.0}", (3.0 * (temp - 22.0)).rem_euclid(360.0)));
    let flags = "--signal wind --time t_s --horizon 10min --angle wind";
    let values = Fit::new(&lines("t_s,wind", rows), flags).values();
    let from_north = values
        .iter()
        .map(|value| ((value + 180.0).rem_euclid(360.0) - 180.0).abs());
    assert!(from_north.fold(0.0, f64::max) < 25.0);
}

#[test]
fn the_command_that_inspect_suggests_fits_an_export() {
    let rows = room(300, 6);
    let row = |name: &str, t: usize, value: f64| {
        format!(
            "sensor.{name},{value},2025-01-31T{:02}:{:02}:00.000Z",
            t / 3600,
            t / 60 % 60
        )
    };
    let power = rows.iter().map(|&(t, power, _)| row("power", t, power));
    let temp = rows.iter().map(|&(t, _, temp)| row("temp", t, temp));
    let folder = Scratch::default();
    folder.write(
        "history.csv",
        lines("entity_id,state,last_changed", power.chain(temp)),
    );
    let found = folder.json(&["inspect", "history.csv"]);
    let words: Vec<_> = found["suggestion"].as_str().unwrap().split(' ').collect();
    assert_eq!(
        folder.json(&words[1..])["inputs"],
        serde_json::json!(["sensor.power", "sensor.temp"])
    );

    // Standard input is sorted too, if it is a file.
    let mut command = folder.command(&["predict", "model.tinytd"]);
    let output = command
        .stdin(std::fs::File::open(folder.path("history.csv")).unwrap())
        .output();
    assert_eq!(
        String::from_utf8(output.unwrap().stdout).unwrap(),
        folder.run(&["predict", "model.tinytd", "history.csv"])
    );
}
