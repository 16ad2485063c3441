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
        loaded.questions.answers()[0].description,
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
        "time":{"name":"t_ms","number":1,"step":0.01,"unit":"ms","tick":"ms"},
        "width":3,"headerless":false,"format":{"missing":["-999"]}}"#;
    let flags = "--signal v<3.3 --inputs x --time t_ms --horizon 1s --missing -999";
    let columns = read("t_ms,x,v\n0,1,2\n10,1,4\n", flags).columns;
    assert_eq!(serde_json::from_str::<Columns>(stored).unwrap(), columns);
    assert_eq!(
        serde_json::to_string(&columns).unwrap(),
        stored.replace([' ', '\n'], "")
    );
}

const BENCH: &str = "t_s,a,b,mode\n0,1,5,x\n1,2,4,y\n2,1,3,x\n3,2,2,y\n";

fn answer_columns(flags: &str) -> Vec<String> {
    let answers = read(BENCH, flags).questions.answers();
    answers.into_iter().map(|answer| answer.column).collect()
}

#[test]
fn answers_come_in_the_order_of_the_flags_with_signals_outermost() {
    assert_eq!(answer_columns("--signal a --gamma 0.9"), ["value"]);
    assert_eq!(answer_columns("--until b<3 --within 2"), ["chance", "time"]);
    assert_eq!(
        answer_columns("--time t_s --signal b --horizon 10s,60s --gamma 0.5 --signal a"),
        ["b_10s", "b_60s", "b_g0_5", "a_10s", "a_60s", "a_g0_5"]
    );
    assert_eq!(
        answer_columns("--until b<3 --until end --within 2 --signal a --gamma 0.5"),
        [
            "chance_b_below_3",
            "time_b_below_3",
            "chance_end",
            "time_end",
            "a"
        ]
    );
}

#[test]
fn what_is_waited_for_is_always_a_reading() {
    use crate::question::{Ask, Event};
    let loaded = read(BENCH, "--inputs a --until b<3 --until mode=y --within 2");
    assert_eq!(loaded.columns.names(), ["a", "b", "mode=y"]);
    let tests = [
        (1, crate::log::Test::Below(3.0)),
        (2, crate::log::Test::Above(0.5)),
    ];
    for (ask, (reading, test)) in loaded.questions.asks.iter().zip(tests) {
        let expected = Event::Test {
            reading,
            test,
            against: None,
            lasting: None,
        };
        assert!(matches!(ask, Ask::Until { event, .. } if *event == expected));
    }
}

#[test]
fn rewards_and_endings_can_be_tests() {
    let loaded = read(BENCH, "--inputs b --reward b<4 --terminal b<3 --gamma 1");
    assert_eq!(events(&loaded, |event| event.reward), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(links(&loaded), "---T");
}

#[test]
fn series_that_take_turns_are_kept_apart() {
    let loaded = read(
        BENCH.replace("2,1,3,x", "2,1,3,X"),
        "--series mode --time t_s --until end --within 5s --inputs b",
    );
    assert_eq!(readings(&loaded), "[[5.0], [3.0], [4.0], [2.0]]");
    assert_eq!(links(&loaded), "-T-T");
    let data = &loaded.dataset;
    assert_eq!(data.series(), [0..2, 2..4]);
    let rows: Vec<_> = (0..4)
        .map(|row| (data.time(row), data.place(row)))
        .collect();
    assert_eq!(rows, [(0, 0), (2000, 1), (1000, 0), (3000, 1)]);
}

#[test]
fn questions_past_the_limits_are_refused() {
    let many = "--signal a --signal b --gamma 0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9";
    assert_refused(BENCH, many, &["18 answers"]);
    assert_refused(
        BENCH,
        "--signal a --gamma 0.9 --period 2,3,4,5,6",
        &["--period"],
    );
    assert_refused(
        BENCH,
        "--signal a --time t_s --horizon 10,60s",
        &["10s,60s"],
    );
    let off_policy = "--until end --within 2 --target-prob a --behavior-prob b";
    assert_refused(BENCH, off_policy, &["--target-prob"]);
}

#[test]
fn an_operator_is_never_taken_for_a_names_punctuation() {
    for test in [
        "b!=3", "mode~=x", "!b<3", "-b<3", "|b|<3", "b=>3", "b=<3", "b<>3", "-b",
    ] {
        let flags = format!("--signal={test} --gamma 0.9");
        assert_refused(BENCH, &flags, &["no test that tinytd knows"]);
    }
    let loaded = read(
        "V-,ok!\n1,a\n2,b\n3,a\n",
        "--signal v-<3 --signal ok!=a --gamma 0.5",
    );
    assert_eq!(loaded.questions.asks.len(), 2);
}
