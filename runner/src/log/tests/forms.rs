//! Every way of saving one table gives the same rows, or a message with the remedy.

use super::*;

const FLAGS: &str = "--signal volts --gamma 0.9";
const CLEAN: &str = "amps,volts\n0.5,3.25\n-1.5,3.5\n1200,4\n";
const ROWS: &str = "[[0.5, 3.25], [-1.5, 3.5], [1200.0, 4.0]]";

fn forms() -> Vec<String> {
    let semicolons = CLEAN.replace(',', ";");
    let body = CLEAN.strip_prefix("amps,volts\n").unwrap();
    let mut forms = vec![
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.replace('\n', ", ,\n"),
        CLEAN.replace('\n', "\n\n  \n,\n"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace(',', " ").replace('.', ","),
        CLEAN.to_uppercase(),
        CLEAN.replace("1200", "\"1,200\""),
        CLEAN
            .replace("1200", "1.2E+3")
            .replace("-1.5", "\u{2212}1.5"),
        CLEAN.replace("1200", "0x4B0").replace("-1.5", "(1.5)"),
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1200", "1.200"),
        semicolons.replace('.', ",").replace("1200", "1\u{a0}200,0"),
        format!("sep=;\n{semicolons}"),
        format!("\u{feff}{CLEAN}"),
        format!("Cell test\n\n{CLEAN}"),
        format!("Cell test,\n,\n{CLEAN},\n,\n,\n,\n"),
        format!("Cell test, second run\n{CLEAN}"),
        format!("Rate,100\nGain,2\n{CLEAN}"),
        format!("# Saved 2024-01-31, 12:00\n{CLEAN}# End\n"),
        format!("```csv\n{CLEAN}```\n"),
        format!("# amps,volts\n{body}"),
        format!("amps,volts\nA,V\n{body}"),
        format!("amps,volts\n{}", body.replace('\n', ",ok\n")),
        format!("{CLEAN}Total,10.75\n"),
        format!("{CLEAN}{}", "\0".repeat(2 << 20)),
    ];
    let written_out = [
        "volts,amps\n3.25,0.5\n3.5,-1.5\n4,1200\n",
        ",amps,volts\n0,0.5,3.25\n1,-1.5,3.5\n2,1200,4\n",
        "\"amps\",\"volts\"\n\"1\",0.5,3.25\n\"2\",-1.5,3.5\n\"3\",1200,4\n",
        "\"amps\" \"volts\"\n\"7\" 0.5 3.25\n\"9\" -1.5 3.5\n\"12\" 1200 4\n",
        "amps\tvolts\n1\t0.5\t3.25\n2\t-1.5\t3.5\n3\t1200\t4\n",
        "amps, volts\n\"0,5\", \"3,25\"\n\"-1,5\", \"3,5\"\n\"1200\", \"4\"\n",
        "amps,volts\n0.5 A,3.25V\n-1.5 A,3.5V\n1200 A,4V\n",
        "amps:0.5,volts:3.25\namps:-1.5,volts:3.5\namps:1200,volts:4\n",
        "amps=0.5 volts=3.25\namps=-1.5 volts=3.5\namps=1200 volts=4\n",
        "amps,note,volts\n0.5,\"a, b\",3.25\n-1.5,\"two\nlines\",3.5\n1200,5\" pipe,4\n",
        "amps,note,volts\n0.5,a,3.25\n-1.5,\"stray,3.5\n1200,b,4\n",
        "\"amps\n\",\"\nvolts\"\n0.5,3.25\n-1.5,3.5\n1200,4\n",
        "amps,volts\n0.5 A,3.25 V\n-1.5 A,3500 mV\n1.2 kA,4 V\n",
        "amps = 0.5 A\nvolts = 3.25 V\n\namps = -1.5 A\nvolts = 3.5 V\n\namps = 1.2 kA\nvolts = 4 V\n",
        "Ready\nAmps: 0,5\nVolts: 3,25\n---\nAmps: -1,5\nVolts: 3,5\n---\nAmps: 1200\nVolts: 4\n",
        ">amps:0.5\n>volts:3.25\n>amps:-1.5§A\n>volts:3.5|g\n>amps:1200\n>volts:4\n",
        "12:00:00.001 -> amps=0.5\n12:00:00.002 -> volts=3.25\n12:00:01.001 -> amps=-1.5\n12:00:01.002 -> volts=3.5\n12:00:02.001 -> amps=1200\n12:00:02.002 -> volts=4\n",
        "{\"amps\":0.5,\"volts\":3.25}\n{\"volts\":3.5,\"amps\":\"-1.5\"}\n{\"amps\":1.2e3,\"volts\":4}\n",
        "[\n {\"amps\":0.5,\"volts\":3.25},\n {\"amps\":-1.5,\"volts\":3.5},\n {\"amps\":1200,\"volts\":4}\n]\n",
        "{\"amps\":0.5,\"volts\":3.25,}\n{\"amps\":-1.5,\"volts\":3.5, }\n{\"amps\":1200,\"volts\":4,},\n",
        "tele/plug {'amps': 0.5, 'volts': 3.25}\ntele/plug {'amps': -1.5, 'volts': 3.5}\ntele/plug {'amps': 1200, 'volts': 4}\n",
        "amps,volts\n31/01/2024 12:00:00 0.5, 3.25\n31/01/2024 12:00:01 -1.5, 3.5\n31/01/2024 12:00:02 1200, 4\n",
        "time amps volts\n12:00:00 0,5 3,25\n12:00:01 -1,5 3,5\n12:00:02 1200 4\n",
        "amps,volts\n-,-\n0.5,3.25\n-1.5,3.5\n1200,4\n",
        "| amps | volts |\n|---|--:|\n| 0.5 | 3.25 |\n| -1.5 | 3.5 |\n| 1200 | 4 |\n",
        "amps,volts\nStarting, please wait\n# in amps, volts\n0.5,3.25\n-1.5,3.5\n1200,4\n",
        "amps\t\tvolts\n0.5\t3.25\n-1.5\t3.5\n1200\t4\n",
        "amps\tvolts\tthe note\n0.5\t3.25\trun 12345\n-1.5\t3.5\trun 12346\n1200\t4\trun 12347\n",
        "amps,volts,note\n0.5,3.25,id 123456789\n-1.5,3.5,id 123456789\n1200,4,id 123456789\n",
        "('amps', 'volts')\n(0.5, 3.25)\n(-1.5, 3.5)\n(1200, 4)\n",
        "12:00:00.000 -> amps,volts\n12:00:00.100 -> 0.5,3.25\n12:00:00.200 -> -1.5,3.5\n12:00:00.300 -> 1200,4\n",
        "[2024-01-31 12:00:00] amps;volts\n[2024-01-31 12:00:01] 0,5;3,25\n[2024-01-31 12:00:02] -1,5;3,5\n[2024-01-31 12:00:03] 1200;4\n",
        "amps,volts\nampere,potential\nSmp,Avg\n0.5,3.25\n-1.5,3.5\n1200,4\n",
        "rst:0x1 (POWERON),boot:0x13 (FLASH)\nload:0x3f18,len:4\nload:0x3f1c,len:1216\namps,volts\n0.5,3.25\n-1.5,3.5\n1200,4\n",
        "amps: 0.5 volts = 3.25\namps: -1.5 volts = 3.5\namps: 1200 volts = 4\n",
        "amps,volts\nnp.float32(0.5),[3.25]\ntensor(-1.5),[3.5]\n1200,4 # full\n",
        "time amps volts\n2024-01-31 12:00:00 0.5 3.25\n2024-01-31 12:00:01 -1.5 3.5\n2024-01-31 12:00:02 1200 4\n",
        "n,amps,volts\n1,0.5,3.25,ok\n2,-1.5,3.5,ok\n3,1200,4,low\n",
        "amps,volts,note\n0.5,3.25\n-1.5,3.5,checked\n1200,4\n",
        "amps,volts\n\x1b[32m0.5,3.25\x1b[0m\nI (512) wifi: up\n-1.5,3.5\n1200,4\n",
        "amps,volts\n0.5,3.25\nvolts,amps\n3.5,-1.5\namps,volts\n1200,4\n",
    ];
    forms.extend(written_out.map(str::to_owned));
    forms
}

#[test]
fn every_form_gives_the_clean_rows() {
    let columns = read(CLEAN, FLAGS).columns;
    for form in forms() {
        let shown = super::super::tally::excerpt(&form);
        let loaded = try_all(&[form.as_bytes()], FLAGS).map_err(|error| format!("{error:#}"));
        assert_eq!(
            loaded.as_ref().map(readings).as_deref(),
            Ok(ROWS),
            "{shown}"
        );
        let piped = streamed(&form, &columns).map_err(|error| format!("{error:#}"));
        assert_eq!(piped.as_deref(), Ok(ROWS), "piped: {shown}");
    }
}

#[test]
fn other_encodings_are_read() {
    let units = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    let utf16: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
    assert_eq!(readings(&read(utf16, FLAGS)), ROWS);

    let latin = b"a,Temp\xe9rature\n1,2\n3,4\n";
    let flags = "--signal température --gamma 0.9";
    assert_refused(latin, flags, &["--encoding"]);
    for name in ["latin1", "latin-1", "iso8859_15", "cp1252"] {
        let loaded = read(latin, &format!("{flags} --encoding {name}"));
        assert_eq!(loaded.columns.names(), ["a", "Température"]);
    }
    let marked = read(
        format!("\u{feff}{CLEAN}"),
        &format!("{FLAGS} --encoding utf_8_sig"),
    );
    assert_eq!(readings(&marked), ROWS);
}

#[test]
fn a_log_with_no_header_is_read_by_place() {
    let body = CLEAN.strip_prefix("amps,volts\n").unwrap();
    assert_eq!(readings(&read(body, "--signal 2 --gamma 0.9")), ROWS);
    assert_eq!(
        readings(&read(body, &format!("{FLAGS} --names amps,volts"))),
        ROWS
    );
    assert_refused(body, FLAGS, &["No header", "--names"]);

    let columns = read(CLEAN, FLAGS).columns;
    assert_eq!(streamed(format!(".25\n{body}"), &columns).unwrap(), ROWS);
    assert_eq!(streamed(body, &columns).unwrap(), ROWS);
    assert!(streamed("1,2,3\n4,5,6\n", &columns).is_err());
}

#[test]
fn a_bad_first_row_is_not_taken_for_a_header() {
    for first in ["No,ERR,1,2", "No,about 1,1,2", "No,1,ERR,ERR"] {
        let loaded = read(
            format!("{first}\nNo,1,2,3\nNo,4,5,6\nNo,7,8,9\n"),
            "--signal 4 --gamma 0",
        );
        assert_eq!(
            (loaded.dataset.len(), loaded.columns.headerless),
            (4, true),
            "{first}"
        );
    }
    let channels = read("time,400,410\n0,1,2\n1,3,4\n", "--signal 410 --gamma 0");
    assert_eq!(channels.columns.names(), ["400", "410"]);
    let spaced = read(
        "Time (s)   Temp (C)\n0   1.5\n1   2.5\n",
        "--signal temp --gamma 0",
    );
    assert_eq!(spaced.columns.names(), ["Temp (C)"]);
}

#[test]
fn odd_headers_keep_their_names() {
    let rows = "1,2.5,3\n2,3.5,1\n3,1.5,2\n";
    for (header, names) in [
        ("5V,12V,temp", ["5V", "12V", "temp"]),
        ("ch,ch,x", ["ch#1", "ch#2", "x"]),
        (
            "rate,temp,flow\nper hour,Celsius,litres",
            ["rate", "temp", "flow"],
        ),
    ] {
        let loaded = read(format!("{header}\n{rows}"), "--signal 3 --gamma 0");
        assert_eq!(
            (loaded.columns.names(), loaded.dataset.len()),
            (names.map(String::from).into(), 3)
        );
    }
    let junk = read(
        format!("a,b,c\n{}", rows.replace('\n', ",ok\n")),
        "--signal c --gamma 0",
    );
    assert_eq!(junk.dataset.row(0).readings, [1.0, 2.5, 3.0]);
    let labels = read("state\nA\nB\nA\n", "--signal state=A --gamma 0");
    assert_eq!(readings(&labels), "[[1.0], [0.0], [1.0]]");
}

#[test]
fn a_number_is_rounded_once() {
    // Just above half way between two floats. As an `f64` it is exactly half way, and rounds down.
    let text = "1.00000005960464477539062500001";
    for log in [
        format!("x\n{text}\n"),
        format!("n;x\na;{}\n", text.replace('.', ",")),
    ] {
        let loaded = read(log, "--signal x --gamma 0.9");
        assert_eq!(loaded.dataset.row(0).readings, [1.0 + f32::EPSILON]);
    }
}

#[test]
fn ambiguous_files_name_the_flag_that_mends_them() {
    let marks = "amps\tvolts\n1,024\t3,250\n2,048\t3,500\n";
    assert_refused(
        marks,
        FLAGS,
        &["log.csv", "row 1 (line 2)", "`amps`", "--decimal"],
    );
    let decimal = read(marks, &format!("{FLAGS} --decimal comma"));
    assert_eq!(readings(&decimal), "[[1.024, 3.25], [2.048, 3.5]]");
    let thousands = read(marks, &format!("{FLAGS} --decimal point"));
    assert_eq!(readings(&thousands), "[[1024.0, 3250.0], [2048.0, 3500.0]]");

    assert_refused(
        "amps,volts\n0,5,3,25\n7,5,3,5\n",
        FLAGS,
        &["line 1", "semicolons"],
    );
    let counts = "amps;volts\n980;3\n1.024;4\n";
    assert_refused(counts, FLAGS, &["`1.024`", "--decimal"]);
    let short = "time,volts\n1,3.5,7\n2,3.25,7\n3,3,7\n";
    assert_refused(short, FLAGS, &["--names"]);
    assert_refused(
        format!("{CLEAN}amps,watts,volts\n1,2,3\n"),
        FLAGS,
        &["line 5", "other columns"],
    );
}

#[test]
fn bad_cells_are_missing_and_counted() {
    let log = "amps,volts\n1,\n2,NaN\n3,-inf\n4,#DIV/0!\n5,-999.0\n6,1e39\n7,about 3\n8,3\n9,4\n";
    let loaded = read(log, &format!("{FLAGS} --missing -999"));
    let volts: Vec<_> = (0..9)
        .map(|row| loaded.dataset.row(row).readings[1])
        .collect();
    assert_eq!(
        format!("{volts:?}"),
        "[NaN, NaN, NaN, NaN, NaN, NaN, NaN, 3.0, 4.0]"
    );
    assert_eq!(
        (
            counted(&loaded, Kind::Missing),
            counted(&loaded, Kind::Unreadable)
        ),
        (6, 1)
    );
    assert_eq!((loaded.tally.rows, loaded.tally.incomplete_rows), (9, 7));

    let unnamed = read("amps,volts\n1,3.1\n2,-999\n3,3.2\n", FLAGS);
    assert!(unnamed.tally.warnings[0].contains("volts=-999"));
}

#[test]
fn damaged_rows_keep_their_place_but_give_no_numbers() {
    let log = "a,b,volts\n1,2,3\n4,5\n1,2,34,5,6\n7,8,9\n1,2,3\n4,";
    let loaded = read(log, FLAGS);
    let lost = "[NaN, NaN, NaN]";
    let rows =
        format!("[[1.0, 2.0, 3.0], {lost}, {lost}, [7.0, 8.0, 9.0], [1.0, 2.0, 3.0], {lost}]");
    assert_eq!(readings(&loaded), rows);
    assert_eq!(
        (
            counted(&loaded, Kind::DamagedRow),
            counted(&loaded, Kind::CutOff)
        ),
        (2, 1)
    );
}

#[test]
fn a_last_number_that_was_cut_short_is_missing() {
    let whole = format!("amps,volts\n{}", "1,3.312\n".repeat(12));
    let cut = read(format!("{whole}1,3"), FLAGS);
    assert!(cut.dataset.row(12).readings[1].is_nan());
    let unended = read(format!("{whole}1,3.125"), FLAGS);
    assert_eq!(unended.dataset.row(12).readings, [1.0, 3.125]);
    for (head, row) in [
        ("amps,volts\n", "1,3.5 V\n"),
        ("", "amps = 1\nvolts = 3.5\n"),
    ] {
        let whole = format!("{head}{}", row.repeat(13));
        assert_eq!(
            read(whole.trim_end(), FLAGS).dataset.row(12).readings[1],
            3.5
        );
        let cut = read(&whole[..whole.rfind('.').unwrap()], FLAGS);
        assert!(cut.dataset.row(12).readings[1].is_nan());
    }
}

#[test]
fn restarts_and_dropouts_are_not_bridged() {
    let rebooted = read(
        "Logger 2.1 ready\namps,volts\n1,2\n3,4\nLogger 2.1 ready\namps,volts\n5,6\n",
        FLAGS,
    );
    assert_eq!(links(&rebooted), "-CC");

    let dropout = read("amps,volts\n1,2\n,\n,\n,\n3,4\n", FLAGS);
    assert_eq!(
        readings(&dropout),
        "[[1.0, 2.0], [NaN, NaN], [NaN, NaN], [NaN, NaN], [3.0, 4.0]]"
    );
    assert_eq!(counted(&dropout, Kind::EmptyRow), 3);
}

#[test]
fn several_logs_may_differ_in_form() {
    let logs: [&[u8]; 4] = [
        b"amps,volts\n1,2\n3,4\n",
        b"Volts;Amps\n6,5;5\n",
        b"amps,volts\n",
        b"7,8\n",
    ];
    let loaded = try_all(&logs, FLAGS).unwrap();
    assert_eq!(
        readings(&loaded),
        "[[1.0, 2.0], [3.0, 4.0], [5.0, 6.5], [7.0, 8.0]]"
    );
    assert_eq!(links(&loaded), "-CCC");
    assert_eq!(loaded.tally.warnings, ["log.csv has no data rows"]);
}

#[test]
fn limits_admit_a_wide_log_and_refuse_a_wider() {
    let table = |columns: usize| {
        let names: Vec<_> = (0..columns).map(|column| format!("c{column}")).collect();
        format!("{}\n{}\n", names.join(","), vec!["1.5"; columns].join(","))
    };
    let flags = "--signal c0 --gamma 0.9";
    assert_eq!(read(table(4096), flags).dataset.columns(), 4096);
    assert_refused(table(4097), flags, &["4097 columns", "4096"]);
    assert_refused("1".repeat(2 << 20), flags, &["line 1", "limit"]);
}
