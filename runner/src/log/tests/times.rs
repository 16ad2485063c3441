//! From times as they are written to ticks.

use super::*;
use crate::log::Discount;

const FLAGS: &str = "--signal x --time 1 --horizon 60s";

fn log(name: &str, times: &[&str]) -> String {
    let rows = times.iter().map(|time| format!("{time};1\n"));
    format!("{name};x\n{}", rows.collect::<String>())
}

fn ticks(loaded: &Loaded) -> Vec<u32> {
    events(loaded, |event| event.ticks)
}

fn steps(loaded: &Loaded) -> Vec<u32> {
    ticks(loaded)
        .windows(2)
        .map(|pair| pair[1].wrapping_sub(pair[0]))
        .collect()
}

#[test]
fn every_spelling_gives_the_same_steps() {
    let spellings = [
        ("Time(s)", ["0.5", "2", "62"]),
        ("t_ms", ["500", "2000", "62000.0"]),
        ("elapsedMillis", ["500", "2000", "62000"]),
        ("time [min]", ["0", "0,025", "1,025"]),
        ("t", ["500ms", "2 s", "1min 2s"]),
        ("t", ["1706745599.5", "1706745601", "1706745661"]),
        ("t", ["1706745599500", "1706745601000", "1706745661000"]),
        ("t", ["23:59:59.5", "00:00:01", "0:01:01"]),
        ("t", ["00:00.5", "00:02.0", "01:02.0"]),
        (
            "t",
            ["0 days 23:59:59.500", "1 days 00:00:01", "1 days 00:01:01"],
        ),
        (
            "t",
            [
                "2024-01-31T23:59:59.5Z",
                "2024-02-01 00:00:01+00:00",
                "2024-02-01T05:31:01+0530",
            ],
        ),
        (
            "t",
            [
                "31.01.2024 23:59:59,5",
                "01.02.2024 00:00:01",
                "01.02.2024 00:01:01",
            ],
        ),
        (
            "t",
            [
                "1/31/24 11:59:59.5 PM",
                "2/1/24 12:00:01 AM",
                "2/1/24 12:01:01 AM",
            ],
        ),
        (
            "t",
            [
                "01/02/2024 23:59:59.5",
                "02/02/2024 00:00:01",
                "02/02/2024 00:01:01",
            ],
        ),
        (
            "t",
            [
                "31 Jan 2024 23:59:59.5",
                "1-Feb-2024 00:00:01",
                "Thu Feb  1 00:01:01 2024",
            ],
        ),
    ];
    for (name, times) in spellings {
        let loaded = read(log(name, &times), FLAGS);
        assert_eq!(steps(&loaded), [1500, 60_000], "{times:?}");
        let horizon = Discount::Horizon {
            ticks: 60_000.0,
            seconds: 60.0,
        };
        assert_eq!(loaded.questions.asks[0].discount(), Some(horizon));
    }
}

#[test]
fn a_date_and_a_time_of_day_are_joined() {
    let log = "Date,Time,x\n30/01/2024,12:00:00,1\n31/01/2024,12:00:01,2\n";
    for time in ["Date,Time", "Time", "Date"] {
        let loaded = read(log, &format!("--signal x --time {time} --horizon 1d"));
        assert_eq!(steps(&loaded), [86_401_000]);
    }
}

#[test]
fn an_integer_clock_passes_through_and_may_wrap() {
    for name in ["millis", "time_us"] {
        let loaded = read(log(name, &["4294967290", "4", "4", "500", "20"]), FLAGS);
        assert_eq!(ticks(&loaded), [4_294_967_290, 4, 4, 500, 20]);
        assert_eq!(links(&loaded), "----C");
        let kinds = [Kind::ClockWraps, Kind::TimeRepeats, Kind::TimeGoesBack];
        assert_eq!(kinds.map(|kind| counted(&loaded, kind)), [1, 1, 1]);
    }
}

#[test]
fn the_tick_is_a_millisecond_unless_the_log_cannot_be_told_in_it() {
    for (name, times, expected) in [
        ("t (s)", ["0", "0.020078", "0.039158"], [20, 19]),
        ("t_us", ["4294957296", "10000", "30400"], [20, 21]),
        ("t_ns", ["0", "999000", "1998000"], [1, 1]),
        (
            "t",
            ["2024-01-01", "2024-01-08", "2024-01-15"],
            [604_800_000; 2],
        ),
        ("t (s)", ["0", "0.000125", "0.00025"], [125, 125]),
    ] {
        assert_eq!(
            steps(&read(log(name, &times), FLAGS)),
            expected,
            "{times:?}"
        );
    }
    let nanos = read(
        log("t_ns", &["1706745599000000499", "1706745599000001501"]),
        FLAGS,
    );
    assert_eq!(steps(&nanos), [2]);
    let slow = read(log("t", &["2024-01-01", "2024-02-01", "2024-03-01"]), FLAGS);
    assert_eq!(steps(&slow), [31 * 86_400, 29 * 86_400]);
}

#[test]
fn a_step_that_the_ticks_would_hide_is_cut() {
    let loaded = read(
        log("t_ms", &["0", "10", "20", "4294967326", "4294967336", "30"]),
        FLAGS,
    );
    assert_eq!(links(&loaded), "--C-CC");
    let by_row = read(
        log("t", &["5", "6", "0", "1"]),
        "--signal x --time t --gamma 0.9",
    );
    assert_eq!(links(&by_row), "-C-C");
}

#[test]
fn a_row_with_no_time_takes_the_last() {
    let loaded = read(log("t_ms", &["10", "", "30"]), FLAGS);
    assert_eq!(ticks(&loaded), [10, 10, 30]);
    assert_eq!(counted(&loaded, Kind::MissingTime), 1);
}

#[test]
fn a_reach_past_the_whole_log_is_called_what_its_flag_calls_it() {
    let rows: String = (0..40).map(|t| format!("{t},{}\n", t % 7)).collect();
    let log = format!("t_s,x\n{rows}");
    let loaded = read(&log, "--signal x --time t_s --horizon 1h");
    assert_warns(&loaded, "a horizon of 3600 s is longer");
    let loaded = read(&log, "--until x>5 --time t_s --within 1h");
    assert_warns(&loaded, "a window of 3600 s is longer");
}

#[test]
fn open_times_name_the_flag_that_mends_them() {
    let bare = log("time", &["0", "10"]);
    assert_refused(&bare, FLAGS, &["`time`", "--time-unit"]);
    assert_refused(&bare, "--signal x --horizon 1s", &["--time 'time'"]);
    assert_eq!(
        steps(&read(bare, &format!("{FLAGS} --time-unit s"))),
        [10_000]
    );

    let dates = log("t", &["01/02/2024", "01/03/2024"]);
    assert_refused(&dates, FLAGS, &["row 2", "--date-order"]);
    assert_eq!(
        steps(&read(dates, &format!("{FLAGS} --date-order mdy"))),
        [86_400_000]
    );

    let short = log("t", &["12:30", "12:31"]);
    assert_refused(&short, FLAGS, &["--time-unit min"]);
    assert_eq!(
        steps(&read(short, &format!("{FLAGS} --time-unit min"))),
        [60_000]
    );
}

#[test]
fn compact_dates_and_short_years_are_dates() {
    for times in [
        ["19991231T235900Z", "20000101T010000+0100"],
        ["199912312359", "200001010000"],
        ["31/12/99 23:59:00", "01/01/00 00:00:00"],
    ] {
        let loaded = read(log("t", &times), FLAGS);
        assert_eq!(
            [0, 1].map(|row| loaded.dataset.time(row)),
            [946_684_740_000, 946_684_800_000]
        );
    }
    assert_eq!(
        steps(&read(log("date", &["20240131", "20240201"]), FLAGS)),
        [86_400_000]
    );
}

#[test]
fn a_time_may_be_spread_over_many_columns() {
    for (names, first, second) in [
        (
            "Year,Month,Day,Hour,Minute,Second",
            "2023,12,31,23,59,0",
            "2024,1,1,1,0,30",
        ),
        ("u,v,w,p,q,r", "23,12,31,23,59,0", "24,1,1,1,0,30.0"),
        (
            "day,month,year,clock",
            "31,Dec,2023,23:59:00",
            "1,Jan,2024,01:00:30",
        ),
        (
            "date,hour,min,sec",
            "2023-12-31,23,59,0",
            "2024-01-01,1,0,30",
        ),
        ("year,doy,seconds", "2023,365,86340", "2024,1,3630"),
        ("hour,minute,second", "23,59,0", "1,0,30"),
        ("sec,nanosec", "10,500000000", "3700,500000000"),
    ] {
        let log = format!("{names},x\n{first},1\n{second},2\n");
        let loaded = read(&log, &format!("--signal x --time {names} --horizon 1h"));
        assert_eq!(
            (steps(&loaded), loaded.columns.names()),
            (vec![3_690_000], vec!["x".into()]),
            "{names}"
        );
    }
    let flags = "--signal x --time date,hm --horizon 1h";
    assert_refused("date,hm,x\n2024-01-01,1330,1\n", flags, &["`hm`"]);
}
