//! Signals, rewards, flags, probabilities and the choice of inputs.

use super::*;

#[test]
fn the_signal_is_the_last_reading_and_appears_once() {
    let log = "Voltage(V),Current(A),Mode\n3.5,1,CHRG\n3.2,2,rest\n,3,\n3.3,4,Rest\n3.3,4,CHRG\n";
    let plain = read(log, "--signal voltage --inputs 1,2 --gamma 0.5");
    assert_eq!(plain.columns.names(), ["Current(A)", "Voltage(V)"]);

    let last = |signal: &str| {
        let loaded = read(log, &format!("--signal {signal} --gamma 0.5"));
        assert_eq!(loaded.dataset.columns(), 3);
        format!(
            "{:?}",
            [0, 1, 2, 3].map(|row| loaded.dataset.row(row).readings[2])
        )
    };
    assert_eq!(last("Mode=REST"), "[0.0, 1.0, NaN, 1.0]");
    assert_eq!(last("1<3.3"), "[0.0, 1.0, NaN, 0.0]");
    assert_eq!(last("Voltage(V)>=3.3"), "[1.0, 0.0, NaN, 1.0]");
    assert_eq!(last("Current=2.0"), "[0.0, 1.0, 0.0, 0.0]");
}

#[test]
fn an_empty_cell_among_events_is_no_event() {
    let loaded = read(
        "x,event\n1,\n2,bump\n1,\n",
        "--signal event=bump --gamma 0.5",
    );
    assert_eq!(readings(&loaded), "[[1.0, 0.0], [2.0, 1.0], [1.0, 0.0]]");
}

#[test]
fn a_wrong_column_lists_the_valid_ones() {
    let log = "Loop,Loop,,Mode\n1,2,3,CHRG\n4,5,6,REST\n";
    assert_refused(
        log,
        "--signal volts --gamma 0.5",
        &["`volts`", "`Loop#2`, `column 3`, `Mode`"],
    );
    assert_refused(log, "--signal loop --gamma 0.5", &["several", "`1`, `2`"]);
    assert_refused(
        log,
        "--signal Mode --gamma 0.5",
        &["text", "--signal 'Mode=CHRG'"],
    );
    assert_refused(
        log,
        "--signal Mode=RST --gamma 0.5",
        &["no row", "`CHRG`, `REST`"],
    );
    assert_refused(log, "--signal 1<low --gamma 0.5", &["`low`"]);
}

#[test]
fn default_inputs_leave_out_clocks_and_counts_and_say_so() {
    let rows = (0..30).map(|n| {
        format!(
            "{n},{},{},{},{},True,No,{}\n",
            n * 10,
            n / 10,
            20 + n % 7,
            n % 5,
            n % 3
        )
    });
    let log = format!(
        ",millis,episode,T,step,relay,Exclude,x\n{}",
        rows.collect::<String>()
    );
    let loaded = read(log, "--signal x --gamma 0.5");
    assert_eq!(loaded.columns.names(), ["T", "step", "relay", "x"]);
    assert_eq!(loaded.tally.notes.len(), 4);
}

#[test]
fn rewards_and_flags_follow_gymnasium() {
    let log = "state,r,terminated,truncated\nA,0,False,FALSE\nB,1,True,true\nA,,0,1\nB,2,,\nA,3,NaN,0\nB,4,0.0,0\n";
    let loaded = read(
        log,
        "--reward r --terminal terminated --truncated truncated --gamma 0.5",
    );
    assert_eq!(loaded.columns.names(), ["state=A", "state=B"]);
    assert_eq!(links(&loaded), "-TC-CC");
    assert_eq!(
        format!("{:?}", events(&loaded, |event| event.reward)),
        "[0.0, 1.0, NaN, 2.0, 3.0, 4.0]"
    );
    assert_eq!(
        loaded.question.to_string(),
        "the discounted sum of r, with gamma 0.5"
    );

    let flags = "--reward r --terminal done --gamma 0.5";
    assert_refused(
        "x,r,done\n1,1,0\n1,1,2\n",
        flags,
        &["row 2", "`done`", "not a flag"],
    );
}

#[test]
fn probabilities_are_checked_and_ratios_stay_finite() {
    let flags = "--reward r --target-prob pi --behavior-prob mu --gamma 0";
    let log = |mu: &str| format!("x,action,r,pi,mu\n1,0,1,0.75,0.5\n1,1,0,0.3,{mu}\n");
    let loaded = read(log("0.6"), flags);
    assert_eq!(events(&loaded, |event| event.ratio), [1.5, 0.5]);
    assert_eq!(loaded.columns.names(), ["x"]);

    assert_refused(
        log("-0.69"),
        flags,
        &["log.csv", "row 2", "`mu`", "logarithm"],
    );
    assert_refused(log("1.2"), flags, &["row 2", "`mu`", "`1.2`"]);
    for tiny in ["0", "-0", "1e-30"] {
        let loaded = read(log(tiny), flags);
        assert_eq!(events(&loaded, |event| event.ratio), [1.5, 1e6]);
        assert!(loaded.tally.warnings[0].contains("`mu`"));
    }
}

/// Models in the field hold this text, so it must go on meaning the same.
#[test]
fn stored_columns_keep_their_form() {
    let stored = r#"{"readings":[{"name":"x","number":2},{"name":"v","number":3,"test":{"below":3.3}}],
        "time":{"name":"t_ms","number":1,"unit":"ms","tick":"ms"},
        "width":3,"headerless":false,"format":{"missing":["-999"]}}"#;
    let flags = "--signal v<3.3 --inputs x --time t_ms --horizon 1s --missing -999";
    let columns = read("t_ms,x,v\n0,1,2\n10,1,4\n", flags).columns;
    assert_eq!(serde_json::from_str::<Columns>(stored).unwrap(), columns);
    assert_eq!(
        serde_json::to_string(&columns).unwrap(),
        stored.replace([' ', '\n'], "")
    );
}
