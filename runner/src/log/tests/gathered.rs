//! Logs that name each reading: long tables, JSON lines and `name = value` lines.

use std::io::{self, Read};

use super::*;
use crate::log::describe;

const PIVOT: &str = "--pivot key --values value --signal temp --time t_s --horizon 60s";
const IN_TURN: &str =
    "t_s,key,value\n0,power,5\n0,temp,20\n9,power,6\n10,temp,21\n20,temp,22\n20,power,7\n";
const IN_BLOCKS: &str =
    "t_s,key,value\n0,power,5\n9,power,6\n20,power,7\n0,temp,20\n10,temp,21\n20,temp,22\n";
const WIDE: &str = "t_s,power,temp\n0,5,20\n9,6,\n10,,21\n20,7,22\n";

#[test]
fn a_long_table_gives_the_rows_of_its_wide_twin() {
    let twin = read(WIDE, "--signal temp --time t_s --horizon 60s");
    let json = IN_TURN.lines().skip(1).map(|line| {
        let cells: Vec<_> = line.split(',').collect();
        format!(
            "{{\"t_s\":{},\"key\":\"{}\",\"value\":{}}}\n",
            cells[0], cells[1], cells[2]
        )
    });
    let json: String = json.collect();
    for log in [IN_TURN, IN_BLOCKS, &json] {
        let loaded = read(log, PIVOT);
        assert_eq!(readings(&loaded), readings(&twin));
        assert_eq!(events(&loaded, |event| event), events(&twin, |event| event));
        assert_eq!(loaded.tally.warnings, [""; 0]);
        for piped in [IN_TURN, WIDE, &json] {
            assert_eq!(streamed(piped, &loaded.columns).unwrap(), readings(&twin));
        }
        let file = Source::memory("log.csv", IN_BLOCKS.as_bytes());
        assert_eq!(followed(file, &loaded.columns).unwrap().0, readings(&twin));
    }
}

#[test]
fn readings_that_are_not_used_make_no_rows() {
    let loaded = read(IN_TURN, &format!("{PIVOT} --inputs temp"));
    assert_eq!(readings(&loaded), "[[20.0], [21.0], [22.0]]");
}

#[test]
fn a_clock_that_restarts_is_not_sorted_into_one_run() {
    let log = format!("{IN_TURN}0,power,1\n0,temp,2\n5,power,3\n5,temp,4\n");
    let loaded = read(log, PIVOT);
    assert!(readings(&loaded).ends_with("[7.0, 22.0], [1.0, 2.0], [3.0, 4.0]]"));
    assert_eq!(events(&loaded, |event| event.ticks)[3..], [20_000, 0, 5000]);
}

#[test]
fn blocks_in_a_pipe_are_not_misread_in_silence() {
    let log = "time,key,value\n2024-01-01,a,1\n2024-01-02,a,2\n2024-01-01,b,3\n2024-01-02,b,4\n";
    let loaded = read(log, "--pivot key --values value --signal b --gamma 0.5");
    assert_eq!(readings(&loaded), "[[1.0, 3.0], [2.0, 4.0]]");
    let (_, tally) = followed(source(log), &loaded.columns).unwrap();
    assert!(tally.warnings[0].contains("named as a file"));
}

#[test]
fn a_held_value_stands_until_the_next_or_until_it_is_unavailable() {
    let log = "t_s,key,value\n0,mode,heat\n0,temp,20\n5,temp,21\n6,mode,unavailable\n7,temp,22\n8,mode,idle\n";
    let loaded = read(log, &format!("{PIVOT} --hold --inputs mode=heat"));
    let rows = "[[1.0, 20.0], [1.0, 21.0], [NaN, 21.0], [NaN, 22.0], [0.0, 22.0]]";
    assert_eq!(readings(&loaded), rows);
    assert_eq!(streamed(log, &loaded.columns).unwrap(), rows);
}

#[test]
fn devices_in_a_long_table_are_kept_apart_or_named() {
    let log = "t_s,host,key,value\n0,a,temp,1\n1,a,temp,2\n0,b,temp,11\n1,b,temp,12\n";
    let loaded = read(log, &format!("{PIVOT} --series host"));
    assert_eq!(readings(&loaded), "[[1.0], [2.0], [11.0], [12.0]]");
    assert_eq!(links(&loaded), "-C-C");
    assert_refused(log, PIVOT, &["--series host", "--as-is host"]);
    assert_eq!(read(log, &format!("{PIVOT} --as-is host")).dataset.len(), 4);
    let both = read(
        log,
        "--pivot host,key --values value --signal b.temp --gamma 0",
    );
    assert_eq!(readings(&both), "[[1.0, 11.0], [2.0, 12.0]]");
}

#[test]
fn a_long_table_that_is_not_pivoted_is_named() {
    for log in [IN_TURN, IN_BLOCKS] {
        for flags in ["--signal value --gamma 0.9", "--signal temp --gamma 0.9"] {
            assert_refused(log, flags, &["--pivot key --values value"]);
        }
        let description = describe(source(log), &Format::default(), None, None).unwrap();
        let command = "tinytd fit log.csv --pivot key --values value --signal temp --time t_s";
        assert!(description.to_string().contains(command), "{description}");
    }
}

#[test]
fn json_is_flattened_and_its_broken_lines_are_counted() {
    let log = "{\"air\":{\"temp\":1},\"g\":[2,3]}\n{\"air\":{\"temp\":NaN},\"g\":[4,null]}\n{\"air\":{\"te\n{\"g\":[5,6],\"air\":{\"temp\":7}}\n";
    let loaded = read(log, "--signal temp --gamma 0");
    assert_eq!(loaded.columns.names(), ["g.0", "g.1", "air.temp"]);
    assert_eq!(
        readings(&loaded),
        "[[2.0, 3.0, 1.0], [4.0, NaN, NaN], [5.0, 6.0, 7.0]]"
    );
    assert_eq!(counted(&loaded, Kind::BrokenLine), 1);
    assert_refused(
        "[{\"a\":1},{\"a\":2}]",
        "--signal a --gamma 0",
        &["each line"],
    );
}

#[test]
fn a_comma_after_the_last_item_of_json_loses_no_line() {
    let loaded = read(
        "{\"g\":[1,2,],\"air\":{\"temp\":3, },}\n".repeat(2),
        "--signal temp --gamma 0",
    );
    assert_eq!(readings(&loaded), "[[1.0, 2.0, 3.0], [1.0, 2.0, 3.0]]");
}

#[test]
fn readings_that_share_a_name_in_a_sketch_are_kept_apart() {
    for (round, names, row) in [
        (
            "Wet: 40%  Heat: 21°C 70°F  Heat index: 22°C",
            &["Wet", "Heat", "Heat 2", "Heat index"][..],
            "40.0, 21.0, 70.0, 22.0",
        ),
        (
            "Accel X: 1, Y: 2 m/s^2\nGyro X: 3, Y: 4 rad/s",
            &["Accel X", "Accel Y", "Gyro X", "Gyro Y"],
            "1.0, 2.0, 3.0, 4.0",
        ),
        (
            "accel: x=1 y=2\ngyro: x=3 y=4",
            &["accel.x", "accel.y", "gyro.x", "gyro.y"],
            "1.0, 2.0, 3.0, 4.0",
        ),
        (
            "a: 1, -2, 3\nb: 4",
            &["a", "a 2", "a 3", "b"],
            "1.0, -2.0, 3.0, 4.0",
        ),
    ] {
        let log = format!("Sensor test\n{round}\nIt failed to read this time\n{round}\n{round}\n");
        let loaded = read(log, "--signal 4 --gamma 0");
        assert_eq!(loaded.columns.names(), names);
        assert_eq!(readings(&loaded), format!("[[{row}], [{row}], [{row}]]"));
    }
}

#[test]
fn a_pipe_that_opens_within_a_round_falls_into_step() {
    let columns = read("a = 1\nb = 2\na = 3\nb = 4\n", "--signal b --gamma 0").columns;
    let rows = streamed("b = 2\na = 3\nb = 4\na = 5\nb = 6\n", &columns).unwrap();
    assert_eq!(rows, "[[NaN, 2.0], [3.0, 4.0], [5.0, 6.0]]");
}

#[test]
fn a_row_from_a_pipe_is_given_before_the_next_line_is_read() {
    struct Stalled;
    impl Read for Stalled {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the reader waited for more"))
        }
    }
    for (log, lines, flags) in [
        (
            "a = 5\ntemp = 20\na = 3\ntemp = 4\n",
            2,
            "--signal temp --gamma 0",
        ),
        (
            "{\"a\":5,\"temp\":20}\n{\"a\":3,\"temp\":4}\n",
            1,
            "--signal temp --gamma 0",
        ),
        (IN_TURN, 3, PIVOT),
    ] {
        let start: String = log.split_inclusive('\n').take(lines).collect();
        let pipe = Source::stream("pipe", Cursor::new(start).chain(Stalled));
        let (columns, format) = (read(log, flags).columns, Format::default());
        let mut rows = follow(pipe, &columns, &format, Purpose::Predicting).unwrap();
        assert_eq!(rows.next().unwrap().unwrap().row.readings, [5.0, 20.0]);
    }
}

#[test]
fn names_and_series_have_limits() {
    let long = |names: usize| {
        let rows = (0..names).map(|name| format!("0,n{name},1\n1,n{name},2\n"));
        format!("t_s,key,value\n{}", rows.collect::<String>())
    };
    let flags = "--pivot key --values value --signal n0 --gamma 0";
    assert_eq!(read(long(4095), flags).dataset.columns(), 4095);
    assert_refused(long(4096), flags, &["`n4095`", "limit of 4096"]);
    let json: String = (0..4097)
        .map(|name| format!("{{\"n{name}\":1}}\n"))
        .collect();
    assert_refused(json, "--signal n0 --gamma 0", &["limit of 4096"]);
}

#[test]
#[ignore = "long"]
fn long_series_have_a_limit() {
    let rows: String = (0..=1_000_000).map(|id| format!("{id},1\n")).collect();
    assert_refused(
        format!("id,x\n{rows}"),
        "--series id --signal x --gamma 0",
        &["limit of 1000000"],
    );
}
