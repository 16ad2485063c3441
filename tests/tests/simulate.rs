//! `simulate` as a user runs it: its flags, its files and its refusals.

use serde_json::{Value, json};
use tinytd_tests::Scratch;

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn simulate(scratch: &Scratch, flags: &str) -> Value {
    scratch.json(&words(&format!("simulate {flags}")))
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let index = rows
        .next()
        .unwrap()
        .iter()
        .position(|&cell| cell == name)
        .unwrap();
    rows.map(|row| row[index].parse().unwrap()).collect()
}

fn assert_close(ours: &[f64], theirs: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), theirs.len());
    let close = ours
        .iter()
        .zip(theirs)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{ours:?} against {theirs:?}");
}

#[test]
fn nrmse_follows_from_the_values_and_the_curve_ends_with_it() {
    let scratch = Scratch::default();
    let report = simulate(&scratch, "FrozenLake-v1 --steps 3000 --curve curve.csv");
    let (values, exact) = (numbers(&report["values"]), numbers(&report["exact"]));
    let mean = exact.iter().sum::<f64>() / 16.0;
    let error: f64 = values
        .iter()
        .zip(&exact)
        .map(|(a, b)| (a - b).powi(2))
        .sum();
    let spread: f64 = exact.iter().map(|value| (value - mean).powi(2)).sum();
    let nrmse = report["nrmse"].as_f64().unwrap();
    assert_close(&[nrmse], &[(error / spread).sqrt()], 1e-12);
    assert_eq!(
        column(&scratch.read("curve.csv"), "nrmse").last(),
        Some(&nrmse)
    );
    assert_eq!(simulate(&scratch, "frozen_lake --steps 3e3"), report);
}

#[test]
fn a_saved_model_predicts_the_learned_values_from_the_log() {
    let scratch = Scratch::default();
    for flags in [
        "garnet",
        "garnet --width 8",
        "frozen-lake",
        "random-walk --algorithm td",
        "random-baird",
        "boyan --features own --algorithm gtd",
        "garnet --features random --algorithm td --activation softplus --depth 2 --width 7",
        "garnet --algorithm q --activation gelu --radius inf --iterate average",
        "garnet --algorithm td --reward-scale 1e-3 --output-scale twice",
        "random-game --algorithm minimax --activation tanh",
        "random-game --algorithm maximin",
    ] {
        let report = simulate(
            &scratch,
            &format!("{flags} --steps 500 -o model --log log.csv"),
        );
        let values = numbers(&report["values"]);
        let states = column(&scratch.read("log.csv"), "state");
        let learned: Vec<f64> = states.iter().map(|&state| values[state as usize]).collect();
        let predicted = column(&scratch.run(&["predict", "model", "log.csv"]), "value");
        assert_close(&predicted, &learned, 1e-4);
        scratch.run(&["predict", "model", "log.csv", "--learn"]);
    }
}

#[test]
fn a_saved_model_of_pairs_reads_the_action_too() {
    let scratch = Scratch::default();
    let flags = "garnet --algorithm td --pairs --steps 500 -o model --log log.csv";
    let (report, log) = (simulate(&scratch, flags), scratch.read("log.csv"));
    let pairs = column(&log, "state")
        .into_iter()
        .zip(column(&log, "action_number"));
    let value = |(state, action)| report["action_values"][state as usize][action as usize].as_f64();
    let learned: Vec<f64> = pairs
        .map(|pair: (f64, f64)| value((pair.0 as u32, pair.1 as u32)).unwrap())
        .collect();
    let predicted = column(&scratch.run(&["predict", "model", "log.csv"]), "value");
    assert_close(&predicted, &learned, 1e-5);
}

/// With a constant step, a model saved after one transition and then shown the rest of the log takes
/// the steps that the simulation took. That holds the stage and its encoder to `Learner`.
#[test]
fn a_saved_model_goes_on_from_raw_readings_as_the_simulation_would() {
    let scratch = Scratch::default();
    for flags in [
        "mountain-car --algorithm q --gamma 0.9",
        "cart-pole --algorithm q --gamma 0.9 --features own",
        "garnet --algorithm gtd --radius 3",
        "random-game --algorithm minimax",
    ] {
        let flags = format!("{flags} --width 16 --step-size 0.1");
        simulate(&scratch, &format!("{flags} --steps 1 -o early"));
        simulate(
            &scratch,
            &format!("{flags} --steps 150 -o late --log log.csv"),
        );
        let log = scratch.read("log.csv");
        let mut rest: Vec<&str> = log.lines().collect();
        rest.remove(1);
        scratch.write("rest.csv", rest.join("\n"));
        scratch.run(&words("predict early rest.csv --learn -o continued"));
        // The log ends before the last transition's next state, so that one step is missing.
        simulate(&scratch, &format!("{flags} --steps 149 -o expected"));
        let [early, continued, expected] = ["early", "continued", "expected"]
            .map(|model| column(&scratch.run(&["predict", model, "log.csv"]), "value"));
        assert_close(&continued, &expected, 1e-4);
        assert!(
            early
                .iter()
                .zip(&expected)
                .any(|(a, b)| (a - b).abs() > 0.1),
            "{flags}"
        );
        for file in ["early", "late", "continued", "expected", "log.csv"] {
            std::fs::remove_file(scratch.path(file)).unwrap();
        }
    }
}

#[test]
fn the_heater_prints_a_fit_command_that_works() {
    let scratch = Scratch::default();
    let report = simulate(&scratch, "heater --gamma 0.5 --steps 1000 --log heater.csv");
    let [target, behavior] = ["target_value", "behavior_value"].map(|name| &report[name]);
    let gain = target["mean"].as_f64().unwrap() - behavior["mean"].as_f64().unwrap();
    assert!(gain > 5.0 * target["standard_error"].as_f64().unwrap());
    scratch.run(&words(report["fit_command"].as_str().unwrap())[1..]);
    assert!(scratch.path("heater.tinytd").exists());
}

#[test]
fn the_learners_report_a_tight_ball_and_divergence() {
    let scratch = Scratch::default();
    let tight = simulate(&scratch, "--algorithm td --radius 1 --steps 3000");
    assert_eq!(tight["status"], "projection_binding");
    let flags = "baird --algorithm td --step-size 0.3 --radius inf --steps 2e4";
    assert_eq!(simulate(&scratch, flags)["status"], "diverged");
    let earlier = include_bytes!("../fixtures/v2/reward.tinytd");
    scratch.write("model", earlier);
    assert!(
        scratch
            .refusal(&words(&format!("simulate {flags} -o model")))
            .contains("diverged")
    );
    assert_eq!(std::fs::read(scratch.path("model")).unwrap(), earlier);
    scratch.write("log.csv", "a,b");
    let message = scratch.refusal(&words("simulate -o log.csv"));
    assert!(message.contains("not a model"), "{message}");
}

#[test]
fn wrong_flags_get_a_message_that_says_what_is_right() {
    let scratch = Scratch::default();
    let cases = [
        ("pong", "mountain-car"),
        ("--algorithm sarsa", "minimax"),
        ("--activation swish", "softplus"),
        ("--gamma 1.5", "from 0 to 1"),
        ("--gamma 1", "state 0"),
        ("--steps 0", "whole number"),
        ("--states 5000", "4096"),
        ("--width 100000 --depth 2", "limit"),
        ("--radius 5", "--algorithm"),
        ("--algorithm minimax", "matching-pennies"),
        ("matching-pennies --algorithm q", "minimax"),
        ("random-game --actions 9 --algorithm minimax", "at most 8"),
        ("--algorithm gtd --schedule theorem", "--upsilon"),
        ("--algorithm gtd --upsilon -1", "--upsilon"),
        ("--algorithm q --schedule theorem", "--nu"),
        ("heater --states 3", "garnet"),
        ("-o same --curve same", "overwritten"),
        ("--curve missing/curve.csv", "missing"),
    ];
    for (flags, hint) in cases {
        let message = scratch.refusal(&words(&format!("simulate {flags}")));
        assert!(message.contains(hint), "{flags}: {message}");
    }
}

/// Action 0 stays for nothing, and action 1 pays 1 and swaps the two states.
fn two_states() -> Value {
    json!({"P": {
        "0": {"0": [[1.0, 0, 0.0, false]], "1": [[1.0, 1, 1.0, false]]},
        "1": {"0": [[1.0, 1, 0.0, false]], "1": [[1.0, 0, 1.0, false]]},
    }})
}

fn simulate_table(table: &Value, flags: &str) -> Value {
    let scratch = Scratch::default();
    scratch.write("mdp.json", table.to_string());
    simulate(
        &scratch,
        &format!("--mdp mdp.json --gamma 0.5 --steps 2e4 {flags}"),
    )
}

#[test]
fn a_table_is_read_in_each_of_its_forms() {
    let mut keyed = two_states();
    keyed["target"] = json!({"1": {"1": 1}, "0": [0.5, 0.5]});
    keyed["Behaviour"] = json!([[0.3, 0.7], [0.6, 0.4]]);
    let listed = json!([
        [[[1, 0, 0, 0]], [[1, 1, 1, 0]]],
        [[[1, 1, 0, 0]], [[1, 0, 1, 0]]]
    ]);
    let cases = [
        (keyed, [1.2, 1.6]),
        (two_states()["P"].clone(), [1.0; 2]),
        (listed, [1.0; 2]),
    ];
    for (table, exact) in cases {
        let report = simulate_table(&table, "");
        assert_close(&numbers(&report["exact"]), &exact, 1e-12);
        assert_close(&numbers(&report["values"]), &exact, 0.05);
        assert_eq!(report["nrmse"].is_null(), exact[0] == exact[1]);
    }
}

#[test]
fn a_reducible_chain_is_named_and_learned_everywhere() {
    let stay = |state, reward| json!([[[1, state, reward, false]]]);
    let fork = json!([[[0.5, 1, 0, false], [0.5, 2, 0, false]]]);
    let table = json!({"P": [fork, stay(1, 1), stay(2, 0), stay(0, 9)], "start": {"0": 1}});
    let report = simulate_table(&table, "");
    assert_close(&numbers(&report["values"])[..3], &[0.5, 2.0, 0.0], 0.05);
    assert!(report["notes"][0].as_str().unwrap().contains("reducible"));
    assert_eq!(report["unreachable"], json!([3]));
}

#[test]
fn a_faulty_table_gets_a_message_that_names_the_place() {
    let scratch = Scratch::default();
    let cases = [
        (
            "/P/1/0",
            json!([[0.9, 1, 0, false]]),
            "P[1][0] (state 1, action 0): the probabilities sum to 0.9",
        ),
        (
            "/P/0/1",
            json!([[1, 7, 0, false]]),
            "action 1): unknown next state 7",
        ),
        (
            "/P/0/1",
            json!([[1.5, 0, 0, false], [-0.5, 1, 0, false]]),
            "1.5 is not a probability",
        ),
        ("/P/0/1", json!([[1, 0, 0]]), "P[0][1][0] should be"),
        (
            "/P/1",
            json!({"0": [[1, 0, 0, false]]}),
            "P[1] (state 1) has 1 actions",
        ),
        ("/P", json!({"1": []}), "P[0] is missing"),
        (
            "/P",
            json!(vec![json!([[[1, 0, 0, false]]]); 4097]),
            "4097 states, and the limit is 4096",
        ),
        (
            "/behavior",
            json!([[0.5, 0.5], [1, 0]]),
            "(state 1): the target takes action 1",
        ),
        ("/start", json!({"2": 1}), "start: unknown state 2"),
    ];
    for (pointer, value, expected) in cases {
        let mut table = json!({"P": two_states()["P"], "start": null, "behavior": null});
        *table.pointer_mut(pointer).unwrap() = value;
        scratch.write("mdp.json", table.to_string());
        let message = scratch.refusal(&words("simulate --mdp mdp.json"));
        assert!(message.contains(expected), "{message}");
    }
    scratch.write("mdp.json", two_states().to_string());
    let message = scratch.refusal(&words("simulate --mdp mdp.json --log ./mdp.json"));
    assert!(message.contains("overwritten"), "{message}");
}

#[test]
fn a_controller_learns_by_trying() {
    let scratch = Scratch::default();
    // The shortest way past the cliff has 13 steps.
    for (flags, least) in [
        ("cart-pole", 475.0),
        ("mountain-car", -115.0),
        ("cliff-walking --steps 50000", -13.0),
    ] {
        let result = simulate(&scratch, &format!("{flags} --choose -o model"));
        assert!(result["mean_return"].as_f64().unwrap() >= least, "{result}");
        assert!(result["ram_bytes"].as_u64().unwrap() <= 8192);
    }
    // From the start it goes up, away from the cliff.
    scratch.write("start.csv", "state\n36\n");
    let answers = scratch.run(&words("predict model start.csv"));
    assert_eq!(column(&answers, "action"), [0.0]);
    assert_close(
        &column(&answers, "value"),
        &[-(1.0 - 0.9_f64.powi(13)) / 0.1],
        0.05,
    );

    for (flags, advice) in [
        ("matching-pennies --choose", "one player"),
        ("--choose --algorithm gtd", "--algorithm q"),
        ("--choose --ram 100", "needs at least"),
        ("--choose --log log.csv", "--log"),
    ] {
        let message = scratch.refusal(&words(&format!("simulate {flags}")));
        assert!(message.contains(advice), "{flags}: {message}");
    }
}
