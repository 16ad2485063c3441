//! Tables whose rows mean something other than they seem to. Each is read as it is meant or
//! refused with its flag, and a plain log that looks much the same is left alone.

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

/// The name of the column of series, if the log is read with one.
fn series(log: &str, flags: &str) -> Option<String> {
    assert_quiet(log, flags).columns.series.map(|it| it.name)
}

#[test]
fn devices_are_told_apart_without_a_flag() {
    let level = |n: usize, x| x + 5.0 * n as f32;
    for (log, flags) in [
        (
            log("t_s,node,x", |n, x| {
                format!("{n},n{},{}", n % 3, level(n % 3, x))
            }),
            BY_TIME,
        ),
        (
            log("t_s,dev_id,x", |n, x| {
                format!("{n},{},{}", n % 2, level(n % 2, x))
            }),
            BY_TIME,
        ),
        (
            log("t_s,q,x,y", |n, x| format!("{},n{},{x},{x}", n / 2, n % 2)),
            BY_TIME,
        ),
        (
            log("t_s,q,x", |n, x| format!("{},{},{x}", n % 100, n / 100)),
            BY_TIME,
        ),
        (
            log("q,age,x", |n, x| {
                format!("{},{},{}", n / 50, n % 50, level(n % 50, x))
            }),
            BY_ROW,
        ),
    ] {
        let key = series(&log, flags).expect(&log[..20]);
        let told = read(&log, &format!("{flags} --series {key}"));
        let implied = read(&log, flags);
        assert_eq!(
            (&implied.columns, links(&implied)),
            (&told.columns, links(&told))
        );
        assert_eq!(readings(&implied), readings(&told));
        assert_eq!(
            read(&log, &format!("{flags} --as-is {key}")).columns.series,
            None
        );
    }
}

#[test]
fn a_column_that_may_name_devices_is_asked_about() {
    for prefix in ["dev", ""] {
        let log = log("t_s,q,x", |n, x| {
            format!("{n},{prefix}{},{}", n % 3, x + 5.0 * (n % 3) as f32)
        });
        assert_refused(&log, BY_TIME, &["--series q", "--as-is q"]);
        assert_eq!(series(&log, &format!("{BY_TIME} --series q")).unwrap(), "q");
        assert_eq!(series(&log, &format!("{BY_TIME} --as-is q")), None);
    }
}

#[test]
fn states_and_calendars_are_not_series() {
    let load = |is_on: usize, x| x + 900.0 * is_on as f32;
    for log in [
        log("mode,x", |n, x| format!("{},{x}", ["a", "b"][n / 40 % 2])),
        log("action,x", |n, x| {
            format!("{},{}", n * n / 7 % 3, load(n * n / 7 % 3, x))
        }),
        log("relay,x", |n, x| format!("{},{}", n % 2, load(n % 2, x))),
        log("engine,x", |n, x| {
            format!("{},{}", n / 5 % 2, load(n / 5 % 2, x))
        }),
        log("room,x", |n, x| {
            format!("{},{x}", ["hall", "den", "shed"][n / 8 % 3])
        }),
        log("day,hour,x", |n, x| {
            format!("{},{},{}", n / 24, n % 24, x + (n % 24) as f32)
        }),
        log("run_hours,x", |n, x| format!("{},{x}", n / 60)),
        // A cycler writes the last row of a step and the first of the next at one time.
        log("t_s,step,x", |n, x| {
            format!("{},{},{x}", n - n / 40, ["rest", "charge"][n / 40 % 2])
        }),
    ] {
        assert_eq!(series(&log, BY_ROW), None, "{}", &log[..20]);
    }
}

#[test]
fn episodes_are_ended_or_asked_about() {
    let reward = "--reward r --gamma 0.9";
    let numbered = log("episode,x,r", |n, x| format!("{},{x},1", n / 5));
    assert_refused(&numbered, reward, &["--series episode", "--terminal end"]);
    let ended = read(&numbered, &format!("{reward} --terminal end"));
    assert_eq!(links(&ended), "----T".repeat(80));

    let flagged = |header| {
        let flags = |n| [4, 9].map(|last| u8::from(n % 10 == last));
        log(header, |n, x| {
            format!("{x},{x},1,{},{}", flags(n)[0], flags(n)[1])
        })
    };
    let gymnasium = assert_quiet(flagged("x,next_x,r,terminated,truncated"), reward);
    assert_eq!(links(&gymnasium), "----T----C".repeat(40));
    assert_eq!(gymnasium.columns.names(), ["x"]);
    let gym = flagged("x,y,r,done,z");
    assert_refused(&gym, reward, &["--terminal done", "--truncated done"]);
    let kept = read(&gym, &format!("{reward} --as-is done"));
    assert_eq!(kept.columns.names(), ["x", "y", "done", "z"]);
    // A machine that stays done for a while is in a state.
    assert_quiet(log("done,x", |n, x| format!("{},{x}", n / 30 % 2)), BY_ROW);
}

#[test]
fn nothing_is_learned_across_a_restart_of_an_unnamed_clock() {
    let loaded = read(
        log("millis,x", |n, x| format!("{},{x}", n % 300 * 10)),
        BY_ROW,
    );
    assert_eq!(links(&loaded).find('C'), Some(299));
}

#[test]
fn amounts_are_zero_where_none_was_given() {
    let sparse = |header| {
        log(header, |n, x| {
            format!(
                "{},{x}",
                if [3, 9, 11, 200, 390].contains(&n) {
                    "4"
                } else {
                    ""
                }
            )
        })
    };
    let doses = assert_quiet(sparse("dose,x"), BY_ROW);
    let given = |loaded: &Loaded| [3, 4].map(|row| loaded.dataset.row(row).readings[0]);
    assert_eq!(given(&doses), [4.0, 0.0]);
    assert_eq!(
        streamed(sparse("dose,x"), &doses.columns).unwrap(),
        readings(&doses)
    );
    let unknown = read(sparse("q,x"), BY_ROW);
    assert_eq!(unknown.columns.names(), ["x"]);
    assert_warns(&unknown, ":empty=0");
    let told = assert_quiet(sparse("q,x"), &format!("{BY_ROW} --word q:empty=0"));
    assert_eq!(given(&told), [4.0, 0.0]);
    assert_refused(sparse("q,x"), "--reward q --gamma 0.9", &["q:empty=0"]);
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
fn glitches_are_missing_in_their_own_column() {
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
        let implied = read(&log, BY_ROW);
        assert_warns(&implied, &flag);
        let kept = assert_quiet(&log, &format!("{BY_ROW} --as-is x"));
        assert_eq!(kept.dataset.row(45).readings[1], code);
        let mended = assert_quiet(&log, &format!("{BY_ROW} --missing 2={code}"));
        assert_eq!(
            (
                counted(&mended, Kind::Missing),
                &mended.columns.format.missing
            ),
            (4, &vec![flag])
        );
        assert_eq!(implied.columns, mended.columns);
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
fn words_for_the_ends_of_a_range_are_never_missing() {
    let words = log("x", |n, _| match n {
        100 => "Low".into(),
        200 => ">400".into(),
        _ => (55 + n % 100).to_string(),
    });
    let ends = |loaded: &Loaded| [100, 200].map(|row| loaded.dataset.row(row).readings[0]);
    let alarm = read(&words, "--until x<70 --within 6");
    assert_eq!(ends(&alarm), [55.0, 154.0]);
    assert_warns(&alarm, "x:Low=55");
    assert_eq!(
        streamed("x\n60\nLOW\n", &alarm.columns).unwrap(),
        "[[60.0], [55.0]]"
    );
    let unseen = streamed("x\n60\nHigh\n", &alarm.columns).unwrap_err();
    assert!(format!("{unseen:#}").contains("--word"));
    for flags in [BY_ROW, "--until x<55 --within 6"] {
        assert_refused(&words, flags, &["`Low`", "--word"]);
    }
    let told = assert_quiet(&words, &format!("{BY_ROW} --word low=39 --word x:>400=160"));
    assert_eq!(ends(&told), [39.0, 160.0]);
    assert_quiet(&words, &format!("{BY_ROW} --missing x=Low,>400"));
}

#[test]
fn directions_are_given_their_turn_or_asked_about() {
    let turn_of = |log: &str, flags: &str| assert_quiet(log, flags).columns.readings[0].turn;
    for turn in [360.0, std::f32::consts::TAU] {
        let north = |name| {
            log(name, |_, x| {
                format!("{}", ((x - 20.0) * turn / 30.0).rem_euclid(turn))
            })
        };
        assert_eq!(turn_of(&north("heading"), "--signal 1 --gamma 0.9"), turn);
        assert_refused(north("x"), BY_ROW, &["--angle x", "--as-is x"]);
        assert_eq!(turn_of(&north("x"), &format!("{BY_ROW} --angle x")), turn);
        assert_eq!(turn_of(&north("x"), &format!("{BY_ROW} --as-is x")), 0.0);
    }
    for log in [
        log("x", |n, x| {
            format!("{}", (n / 20 % 2) as f32 * (x / 10.0 + 357.0))
        }),
        log("bearing_rpm", |n, x| {
            format!("{}", (n / 20 % 2) as f32 * (x + 310.0))
        }),
        log("phase", |n, _| format!("{}", n / 9 % 7)),
        log("hour", |n, _| format!("{}", n % 24)),
        log("percent", |n, _| {
            format!("{}", 100.0 - (n % 40) as f32 * 2.5)
        }),
    ] {
        assert_eq!(
            turn_of(&log, "--signal 1 --gamma 0.9"),
            0.0,
            "{}",
            &log[..20]
        );
    }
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
