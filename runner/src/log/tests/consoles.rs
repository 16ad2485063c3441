//! What consoles print and programs export, each read as its plain table is.

use super::*;

const FLAGS: &str = "--signal temp --time time --horizon 60s";

/// Eight rows, a minute apart, each written by `line` from its minute, power and temperature.
fn log(head: &str, line: impl Fn(u64, u64, f32) -> String) -> String {
    let rows = (0..8).map(|n| line(n, 700 - n * n, 20.25 + (n % 3) as f32) + "\n");
    format!("{head}{}", rows.collect::<String>())
}

fn table(head: &str) -> String {
    log(head, |n, power, temp| {
        format!("2025-03-14 00:0{n}:00,{power},{temp}")
    })
}

#[track_caller]
fn assert_plain(log: impl AsRef<[u8]>, flags: &str) -> Loaded {
    let (loaded, twin) = (read(&log, flags), read(table("time,power,temp\n"), FLAGS));
    let shown = String::from_utf8_lossy(log.as_ref());
    assert_eq!(readings(&loaded), readings(&twin), "{shown}");
    let ticks = events(&loaded, |event| event.ticks);
    assert!(
        ticks
            .windows(2)
            .all(|it| it[1].wrapping_sub(it[0]) == 60_000),
        "{shown}"
    );
    assert_eq!(links(&loaded), links(&twin), "{shown}");
    loaded
}

#[test]
fn consoles_give_the_rows_of_the_table() {
    for line in [
        "I ({ms}) heater: power={p} temp={t}\nW ({ms}) wifi: lost the beacon",
        "\x1b[0;32mI (00:0{n}:00.312) heater: power: {p} W, temp: {t} C\x1b[0m",
        "12:00:00.000 -> I ({ms}) app: {\"power\":{p},\"temp\":{t}}",
        "[{ms}][I][main.cpp:12] loop(): power={p} temp={t}",
        "uart:~$ [00:0{n}:00.004,120] <inf> main: power: {p} temp: {t}",
        "[00:0{n}:00][D][sensor:094]: 'Power': Sending state {p}.000 W with 1 decimals of accuracy\n\
         [00:0{n}:00][D][dht:048]: Got Temperature=23.0°C\n\
         [00:0{n}:00][D][sensor:094]: 'Temp': Sending state {t} °C with 1 decimals of accuracy",
        "[00:0{n}:00.120][D][custom:031]: power={p} temp={t}",
        "Stats {s}.4: bed: power={p} temp={t}",
        "1970-01-01 10:0{n}:00.33: BAT {TimeUS : {ms}000, Inst : 0, Power : {p}}\n\
         1970-01-01 10:0{n}:00.33: BARO {TimeUS : {ms}000, Temp : {t}}",
        "[INFO] [{s}.25] [heater]: power: {p}, temp: {t}",
        "[   {s}.000100] power={p} temp={t}",
        "air,room=great\\ hall power={p}i,note=\"a b\",temp={t} {unix}000000000",
    ] {
        let log = log("", |n, power, temp| {
            let numbers = [("n", n), ("s", 60 * n), ("ms", 60_000 * n), ("p", power)];
            let numbers = numbers
                .into_iter()
                .chain([("unix", 1_741_910_400 + 60 * n)]);
            let fill = |line: String, (name, number): (&str, u64)| {
                line.replace(&format!("{{{name}}}"), &number.to_string())
            };
            numbers.fold(line.replace("{t}", &temp.to_string()), fill)
        });
        let loaded = assert_plain(&log, &format!("{FLAGS} --inputs power"));
        assert_eq!(
            streamed(&log, &loaded.columns).unwrap(),
            readings(&loaded),
            "{line}"
        );
    }
}

#[test]
fn line_protocol_in_blocks_gives_the_rows_of_the_table() {
    let time = |n| 1_741_910_400 + 60 * n;
    for labels in [",room=hall", ""] {
        let powers = log("# DML\n", |n, power, _| {
            format!("heater{labels} power={power}i {}", time(n))
        });
        let temps = log("", |n, _, temp| {
            format!("air{labels} temp={temp} {}", time(n))
        });
        assert_plain(powers + &temps, &format!("{FLAGS} --inputs power"));
    }
}

#[test]
fn a_console_is_found_under_a_long_dump_of_its_settings() {
    let settings = "rotation_distance = 40\n".repeat(2500);
    let stats = (0..3000).map(|n| format!("Stats {n}.0: bed: temp={}\n", n % 7));
    let loaded = read(settings + &stats.collect::<String>(), FLAGS);
    assert_eq!(
        (loaded.columns.names(), loaded.dataset.len()),
        (vec!["bed.temp".into()], 3000)
    );
}

#[test]
fn a_pipe_may_start_as_its_device_boots() {
    let boot: String = (0..60)
        .map(|n| format!("I ({n}) boot: size={n}\n"))
        .collect();
    let log = boot + &log("", |n, _, temp| format!("I ({}) app: temp={temp}", 100 + n));
    let loaded = read(&log, "--signal temp --inputs temp --gamma 0.5");
    assert_eq!(streamed(&log, &loaded.columns).unwrap(), readings(&loaded));
}

#[test]
fn a_pattern_of_the_users_own_stays_with_the_model() {
    let log = log("booted\n", |n, power, temp| {
        format!("<{}> P{power}/T{temp}", 60 * n)
    });
    let loaded = assert_plain(
        &log,
        &format!(r"{FLAGS} --pattern <(?<s>\d+)>\sP(?<power>\d+)/T(?<temp>\S+)"),
    );
    assert_eq!(streamed(&log, &loaded.columns).unwrap(), readings(&loaded));
    for later in [log.clone(), table("time,power,temp\n")] {
        let file = Source::memory("log", later.as_bytes());
        assert_eq!(
            followed(file, &loaded.columns).unwrap().0,
            readings(&loaded)
        );
    }
    assert_refused(
        &log,
        &format!("{FLAGS} --pattern ^(?<temp>x)"),
        &["--pattern"],
    );
    assert_refused(&log, &format!("{FLAGS} --pattern ("), &["--pattern"]);
}

#[test]
fn the_labels_of_line_protocol_tell_devices_apart() {
    let log = log("", |n, _, temp| {
        let time = 1_741_910_400 + n;
        format!("air,host=a temp={temp} {time}\nair,host=b temp=-{temp} {time}")
    });
    assert_eq!(links(&read(log, FLAGS)), "-------C-------C");
}

#[test]
fn exports_give_the_rows_of_the_table() {
    let plain = table("time,power,temp\n");
    let quoted = plain
        .lines()
        .map(|line| format!("\"{}\";;\n", line.replace("temp", "\"\"temp\"\"")));
    let nested = log("Step,Kind,Length\n,time,power,temp\n", |n, power, temp| {
        let step = if n % 3 == 0 { "1,Heat,01:20:00\n" } else { "" };
        format!("{step},2025-03-14 00:0{n}:00,{power},{temp}")
    });
    let heads = "Cycle,Charge,,,\n,Step,Kind,Length,Energy\n,,time,power,temp\n";
    let cycled = log(heads, |n, power, temp| {
        let step = if n % 7 == 0 {
            "1,12.5,,,\n,1,Heat,Long,3.3\n"
        } else {
            ""
        };
        format!("{step},,2025-03-14 00:0{n}:00,{power},{temp}")
    });
    let totals = plain.replace("2025-03-14 00:04", "Daily total,9,9\n2025-03-14 00:04");
    for log in [
        quoted.collect(),
        nested,
        cycled,
        totals,
        table("time,Heater,\n,Power,Temp\n"),
    ] {
        let loaded = assert_plain(&log, FLAGS);
        assert_eq!(streamed(&log, &loaded.columns).unwrap(), readings(&loaded));
    }
    let stacked = assert_plain(
        table("time,Cell [5],Cell [5]\nUTC,Power,Temp\n,W,C\n"),
        FLAGS,
    );
    assert_eq!(stacked.columns.names(), ["Cell [5].Power", "Cell [5].Temp"]);
    let commas = read("\"x\"\n\"1,5\"\n\"2,5\"\n", "--signal x --gamma 0");
    assert_eq!(readings(&commas), "[[1.5], [2.5]]");
}

#[test]
fn a_log_with_its_newest_row_first_is_read_from_its_end() {
    let newest_first = |name| {
        let rows: String = table("").split_inclusive('\n').rev().collect();
        format!("{name},power,temp\n{rows}")
    };
    let log = newest_first("time");
    let loaded = assert_plain(&log, FLAGS);
    let by_row = read(&log, "--signal temp --gamma 0.5");
    assert_eq!(readings(&by_row), readings(&loaded));
    let file = Source::memory("log.csv", log.as_bytes());
    let mut rows = follow(
        file,
        &by_row.columns,
        &Format::default(),
        Purpose::Predicting,
    )
    .unwrap();
    let first = rows.next().unwrap().unwrap();
    assert_eq!((first.number, first.row.readings), (8, &[700.0, 20.25][..]));
    assert!(streamed(&log, &loaded.columns).is_err());
    let countdown = read(newest_first("time_left"), "--signal temp --gamma 0.5");
    assert_eq!(countdown.dataset.row(0).readings[0], 651.0);
}

#[test]
fn files_that_are_no_logs_are_refused_by_name() {
    let message = |n: u8| {
        [
            &[9, 0, b'F'],
            &b"gps:float a,b;uint8_t c;"[..],
            &[n, 0, 0x1b, n % 16],
        ]
        .concat()
    };
    assert_refused(
        (0..200).flat_map(message).collect::<Vec<_>>(),
        FLAGS,
        &["binary"],
    );
    let deep = "setting 1 is 2\n".repeat(1500) + &table("time,power,temp\n");
    assert_refused(deep, FLAGS, &["line 1501", "limit of 999"]);
    assert_refused(
        "{'temp': 1, 'on': True}\n".repeat(3),
        FLAGS,
        &["json.dumps"],
    );
}
