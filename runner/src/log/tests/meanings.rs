//! Tables whose rows mean something other than they seem to. Each gets its flag named, and a
//! plain log that looks much the same gets no warning.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const BY_ROW: &str = "--signal x --gamma 0.9";
const BY_TIME: &str = "--signal x --time t_s --horizon 60s";

/// 400 rows, each made from its number and a value that wanders about 20.
fn log(header: &str, mut row: impl FnMut(usize, f32) -> String) -> String {
    let (mut rng, mut x) = (Xoshiro256PlusPlus::seed_from_u64(0), 0.0f32);
    let rows = (0..400).map(|n| {
        x = 0.95 * x + rng.random_range(-0.3..0.3);
        row(n, ((20.0 + x) * 100.0).round() / 100.0) + "\n"
    });
    format!("{header}\n{}", rows.collect::<String>())
}

#[track_caller]
fn assert_quiet(log: impl AsRef<[u8]>, flags: &str) -> Loaded {
    let loaded = read(log, flags);
    assert_eq!(loaded.tally.warnings, [""; 0]);
    loaded
}

#[test]
fn series_of_a_row_or_two_are_doubted_unless_they_are_episodes() {
    let rows = (0..400).map(|row| format!("{},{}\n", row / 2, row % 7));
    let log = format!("id,x\n{}", rows.collect::<String>());
    let flags = "--series id --signal x --gamma 0.9";
    assert_warns(&read(&log, flags), "400 rows into 200 series");
    let episodes = read(&log, &format!("{flags} --terminal end"));
    assert_eq!(episodes.tally.warnings, [""; 0]);
}

#[test]
fn a_log_that_is_written_on_change_is_named() {
    let switch = log("t_s,x", |n, _| {
        format!("{},{}", n / 2 * 30 + n % 2 * 5, n % 2)
    });
    assert_warns(&read(&switch, BY_TIME), "--hold");
    assert_warns(
        &read(&switch, "--signal x=1 --time t_s --horizon 60s"),
        "--hold",
    );
    assert_quiet(&switch, &format!("{BY_TIME} --hold"));
    let power = log("t_s,x", |n, x| {
        format!("{},{}", n / 2 * 30 + n % 2 * 5, x * (1 + n % 2 * 9) as f32)
    });
    assert_warns(&read(power, BY_TIME), "--hold");
    assert_quiet(
        log("t_s,x", |n, x| format!("{},{x}", n * 10 + n * n % 7)),
        BY_TIME,
    );
    assert_quiet(log("t_s,x", |n, _| format!("{n},{}", n / 9 % 2)), BY_TIME);
}

#[test]
fn devices_and_episodes_are_named_whatever_their_column_is_called() {
    let in_turn = |name: fn(usize) -> String| {
        log("t_s,q,x", |n, x| {
            format!("{n},{},{}", name(n % 3), x + 5.0 * (n % 3) as f32)
        })
    };
    let in_blocks = log("t_s,q,x", |n, x| format!("{},{},{x}", n % 100, n / 100));
    for log in [
        in_turn(|n| format!("dev{n}")),
        in_turn(|n| n.to_string()),
        in_blocks,
    ] {
        assert_warns(&read(&log, BY_TIME), "--series q");
        assert_eq!(
            assert_quiet(log, &format!("{BY_TIME} --series q"))
                .columns
                .names(),
            ["x"]
        );
    }
    let aged = log("q,age,x", |n, x| format!("{},{},{x}", n / 50, n % 50));
    assert_warns(&read(aged, BY_ROW), "--series q");
    let episodes = log("episode,x,r", |n, x| format!("{},{x},1", n / 5));
    assert_warns(
        &read(episodes, "--reward r --gamma 0.9"),
        "--series episode",
    );
    assert_quiet(
        log("mode,x", |n, x| format!("{},{x}", ["a", "b"][n / 40 % 2])),
        BY_ROW,
    );
    assert_quiet(log("action,x", |n, x| format!("{},{x}", n * n % 3)), BY_ROW);
}

#[test]
fn a_slow_sensor_is_an_input_and_a_dead_one_is_named() {
    let sometimes = |has: fn(usize) -> bool| {
        log("slow,x", |n, x| {
            format!("{},{x}", if has(n) { x.to_string() } else { String::new() })
        })
    };
    let slow = assert_quiet(sometimes(|n| n % 12 == 0), BY_ROW);
    assert_eq!(slow.columns.names(), ["slow", "x"]);
    assert_eq!(
        assert_quiet(sometimes(|n| n < 50), BY_ROW).columns.names(),
        ["x"]
    );
    assert_warns(
        &read(sometimes(|n| n < 250), BY_ROW),
        "long missing: `slow`",
    );
}

#[test]
fn glitches_are_named_and_can_be_missing_in_one_column() {
    let glitched = |code: f32, level: f32| {
        log("y,x", |n, x| {
            format!(
                "{},{}",
                85 * (n / 50 % 2),
                if n % 90 == 45 { code } else { x + level }
            )
        })
    };
    for (code, level) in [(85.0, 0.0), (0.0, 30_000.0), (-127.0, 0.0)] {
        let (log, flag) = (glitched(code, level), format!("x={code}"));
        assert_warns(&read(&log, BY_ROW), &flag);
        let mended = assert_quiet(&log, &format!("{BY_ROW} --missing 2={code}"));
        assert_eq!(
            (
                counted(&mended, Kind::Missing),
                &mended.columns.format.missing
            ),
            (4, &vec![flag])
        );
        assert_eq!(streamed(&log, &mended.columns).unwrap(), readings(&mended));
    }
    // A total that grows from nothing has no range for a zero to stand apart from.
    let total = log("x", |n, x| {
        if n % 150 == 140 {
            "0".into()
        } else {
            format!("{}", n as f32 + x - 20.0)
        }
    });
    assert_warns(&read(total, BY_ROW), "x=0");
    assert_quiet(
        log("x", |n, _| format!("{}", u8::from(n % 90 == 45))),
        BY_ROW,
    );
    assert_refused(
        "x\n1\n",
        &format!("{BY_ROW} --missing z=1"),
        &["--missing", "`z`"],
    );
}

#[test]
fn counters_are_no_default_inputs_but_an_age_is() {
    let counters = log("a,b,c,d,age,x", |n, x| {
        format!(
            "{},{},{},{:.1},{},{x}",
            7 + 4 * n + n / 100,
            (n + 100) % 256,
            900 - n,
            n as f32 / 10.0,
            n % 50
        )
    });
    assert_eq!(read(counters, BY_ROW).columns.names(), ["age", "x"]);
    let own = log("dev,packet,x", |n, x| {
        format!("{},{},{x}", n % 2, n % 2 * 5000 + n / 2)
    });
    assert_eq!(
        read(own, &format!("{BY_ROW} --series dev")).columns.names(),
        ["x"]
    );
}

#[test]
fn prefixes_are_converted_to_the_unit_that_the_model_learned() {
    let loaded = read("x\n200 W\n1.95 kW\n300 W\n5 mw\n9 A\n", BY_ROW);
    assert_eq!(
        readings(&loaded),
        "[[200.0], [1950.0], [300.0], [0.005], [NaN]]"
    );
    assert_eq!(counted(&loaded, Kind::OtherUnit), 2);
    assert_warns(&loaded, "`9 A`");
    let later = streamed("x\n2 kW\n3 kW\n", &loaded.columns).unwrap();
    assert_eq!(later, "[[2000.0], [3000.0]]");
}

#[test]
fn words_among_numbers_are_named_however_rare() {
    let words = |n, x: f32| match n {
        100 => "Low".into(),
        200 => "High".into(),
        _ => x.to_string(),
    };
    let loaded = read(log("x", words), BY_ROW);
    assert_warns(&loaded, "`Low`, `High`");
    assert_quiet(log("x", words), &format!("{BY_ROW} --missing x=Low,High"));
}

#[test]
fn directions_are_named_and_given_their_turn() {
    for turn in [360.0, std::f32::consts::TAU] {
        let log = log("x", |_, x| {
            format!("{}", ((x - 20.0) * turn / 30.0).rem_euclid(turn))
        });
        assert_warns(&read(&log, BY_ROW), "--angle x");
        let loaded = assert_quiet(log, &format!("{BY_ROW} --angle x"));
        assert_eq!(loaded.columns.readings[0].turn, turn);
    }
    assert_quiet(
        log("x", |n, x| format!("{}", (n / 20 % 2) as f32 * (x + 310.0))),
        BY_ROW,
    );
}

#[test]
fn a_clock_that_is_a_thousand_times_off_is_named() {
    let seconds = log("t,x", |n, x| format!("{},{x}", n * 10));
    let flags = |unit| format!("--signal x --time t --horizon 60s --time-unit {unit}");
    assert_warns(&read(&seconds, &flags("ms")), "--time-unit");
    assert_warns(&read(&seconds, &flags("h")), "--time-unit");
    let columns = assert_quiet(&seconds, &flags("s")).columns;
    for (step, word) in [(0.01, "shorter"), (10_000.0, "longer")] {
        let later = log("t,x", |n, x| format!("{},{x}", n as f64 * step));
        let (_, tally) = followed(source(later), &columns).unwrap();
        assert!(tally.warnings[0].contains(word));
    }
}

/// The one warning is true: that probe's pH reads 0 now and then.
#[test]
#[ignore = "needs the real logs"]
fn real_logs_get_no_false_warning() {
    let folder = std::path::PathBuf::from(std::env::var_os("TINYTD_LOGS").unwrap());
    let named = [
        (
            "wall-robot.csv",
            "--signal OUTPUT=Sharp-Right-Turn --gamma 0.9",
        ),
        ("wall-robot.csv", "--signal S1 --gamma 0.9"),
        (
            "leaf-cell-pulses.csv",
            "--signal Voltage(V) --horizon 60s --time Time(s)",
        ),
        (
            "leaf-cell-discharge.csv",
            "--signal 10 --horizon 60s --time 2 --time-unit s",
        ),
        ("heater.txt", "--signal 4 --time 1 --horizon 20s"),
        ("imu.csv", "--signal 2 --time 1 --horizon 1s"),
        ("engines.txt", "--series 1 --until end --within 125"),
    ];
    let wide = std::fs::read_dir(folder.join("wide"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let wide = wide.filter(|path| path.extension().is_some_and(|it| it == "csv"));
    let logs = named
        .map(|(name, flags)| (folder.join(name), flags))
        .into_iter();
    let logs = logs.chain(wide.map(|path| (path, "--signal 1 --gamma 0.9")));
    let warnings =
        logs.flat_map(|(path, flags)| read(std::fs::read(path).unwrap(), flags).tally.warnings);
    let warnings: Vec<_> = warnings.collect();
    assert!(
        warnings.len() == 1 && warnings[0].contains("ph=0"),
        "{warnings:#?}"
    );
}
