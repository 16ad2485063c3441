//! Logs of one policy, and questions about another.

use rand::RngExt;
use tinytd_tests::Scratch;

use crate::support::{Fit, arguments, assert_near, log, mean, noise};

const FLAGS: &str = "--reward r --target-prob pi --behavior-prob mu --gamma";

/// Two actions pay 1 and 0. The behavior takes them equally, and the target 0.7 to 0.3. `fault`
/// may give a row other probabilities.
fn bandit(rows: usize, fault: impl Fn(usize) -> Option<&'static str>) -> String {
    log("x,r,pi,mu", rows, 0, |row, rng| {
        let (reward, probabilities) = if rng.random() {
            (1, "0.7,0.5")
        } else {
            (0, "0.3,0.5")
        };
        format!(
            "{:.3},{reward},{}",
            noise(rng),
            fault(row).unwrap_or(probabilities)
        )
    })
}

fn interval(fit: &Fit, of: &str) -> std::ops::RangeInclusive<f64> {
    let end = |index| fit.number(&format!("/off_policy/{of}/interval/{index}"));
    end(0)..=end(1)
}

#[test]
fn the_importance_ratio_is_kept() {
    let fit = Fit::new(&bandit(100_000, |_| None), &format!("{FLAGS} 0"));
    assert_near(mean(fit.values()), 0.7, 0.035);
    assert_near(fit.number("/off_policy/target/value"), 0.7, 0.005);
    assert_near(fit.number("/off_policy/behavior/value"), 0.5, 0.005);
    // The ratios are 1.4 and 0.6, whose mean square is 1.16.
    assert_near(
        fit.number("/off_policy/effective_sample_size"),
        1e5 / 1.16,
        1000.0,
    );
    assert_eq!(fit.warnings(), "[]");
    assert!(!fit.claims_a_win(), "{}", fit.verdict());
}

#[test]
fn exploding_ratios_leave_finite_values_and_a_warning() {
    let faults = [
        (100..101, "0.7,0"),
        (4000..4001, "0.7,1e-30"),
        (100..150, "1,0.1"),
        (4000..4050, "1,0.1"),
    ];
    for (rows, probabilities) in faults {
        let log = bandit(5000, |row| rows.contains(&row).then_some(probabilities));
        let fit = Fit::new(&log, &format!("{FLAGS} 0.9"));
        assert!(
            fit.warnings().contains("effective sample size"),
            "{:#}",
            fit.json
        );
        assert_eq!(fit.json["off_policy"]["supported"], false);
        assert!(!fit.claims_a_win(), "{}", fit.verdict());
        for values in [fit.values(), fit.predict(&log, "--learn")] {
            assert!(
                values.iter().all(|value| (0.0..10.01).contains(value)),
                "{probabilities}"
            );
        }
    }
}

#[test]
fn an_impossible_probability_is_refused_by_column_and_line() {
    for (probabilities, column) in [("-0.69,0.5", "`pi`"), ("0.7,1.2", "`mu`")] {
        let folder = Scratch::default();
        folder.write(
            "log.csv",
            bandit(100, |row| (row == 40).then_some(probabilities)),
        );
        let message = folder.refusal(&arguments(&format!("{FLAGS} 0.9")));
        assert!(
            message.contains(column) && message.contains("42"),
            "{message}"
        );
    }
}

#[test]
fn a_mean_ratio_far_from_one_gets_a_warning() {
    for probabilities in ["0.9,0.5", "0.2,0.5", "0,0.5"] {
        let fit = Fit::new(
            &bandit(1000, |_| Some(probabilities)),
            &format!("{FLAGS} 0.5"),
        );
        assert!(fit.warnings().contains("far from 1"), "{:#}", fit.json);
    }
}

/// The features of the Collision task's eight states (Ghiassian and Sutton, 2021). Two are alike.
const BITS: [&str; 8] = [
    "1,0,1,1,0,0",
    "0,1,1,1,0,0",
    "0,0,1,1,1,0",
    "1,1,1,0,0,0",
    "0,1,0,1,1,0",
    "1,0,0,1,1,0",
    "1,1,1,0,0,0",
    "1,1,0,0,1,0",
];

#[test]
fn the_saved_model_is_right_where_the_inputs_hide_the_state() {
    let (mut state, mut truths) = (0, Vec::new());
    let log = log("a,b,c,d,e,f,r,done,pi,mu", 10_000, 0, |_, rng| {
        let forward = state < 4 || rng.random();
        let (done, behavior) = (!forward || state == 7, if state < 4 { 1.0 } else { 0.5 });
        let [reward, flag, target] = [forward && state == 7, done, forward].map(u8::from);
        let line = format!("{},{reward},{flag},{target},{behavior}", BITS[state]);
        truths.push(0.9_f64.powi(7 - state as i32));
        state = if done {
            rng.random_range(0..4)
        } else {
            state + 1
        };
        line
    });
    let fit = Fit::new(&log, &format!("{FLAGS} 0.9 --terminal done"));
    let (values, truth) = (fit.values(), mean(truths.clone()));
    let squares = values.iter().zip(&truths).map(|(a, b)| (a - b).powi(2));
    // A constant has 0.12, and the best linear function 0.057.
    let error = mean(squares.collect::<Vec<_>>()).sqrt();
    assert!(error < 0.07, "{error}");
    assert_near(mean(values), truth, 0.02);
    assert_near(fit.number("/off_policy/target/value"), truth, 0.02);
}

#[test]
fn simulate_is_right_where_the_features_hide_the_state() {
    let moves = |state: usize| {
        let (next, last) = ((state + 1).min(7), state == 7);
        format!("[[[1,{next},{},{last}]],[[1,0,0,true]]]", u8::from(last))
    };
    let list = |row: &dyn Fn(usize) -> String| (0..8).map(row).collect::<Vec<_>>().join(",");
    let problem = format!(
        r#"{{"P":[{}],"start":[0.25,0.25,0.25,0.25,0,0,0,0],"behavior":[{}],"target":[{}],"features":[{}]}}"#,
        list(&moves),
        list(&|state| if state < 4 { "[1,0]" } else { "[0.5,0.5]" }.into()),
        list(&|_| "[1,0]".into()),
        list(&|state| format!("[{}]", BITS[state])),
    );
    let folder = Scratch::default();
    folder.write("collision.json", problem);
    let line = "simulate --mdp collision.json --gamma 0.9 --steps 2e4";
    let report = folder.json(&line.split(' ').collect::<Vec<_>>());
    let error = report["rmse"].as_f64().unwrap();
    assert!(error < 0.1, "{error}");
}

/// Cuts one run of the simulated heater into `logs` logs of 5,000 rows and fits each. Also gives
/// the true value of the other controller.
fn heater(logs: usize) -> (impl Iterator<Item = Fit>, f64) {
    const ROWS: usize = 5000;
    const FLAGS: &str = "--reward reward --gamma 0.9 --inputs room,outside \
                         --target-prob target_prob --behavior-prob behavior_prob";
    let (folder, steps) = (Scratch::default(), (logs * ROWS).to_string());
    let simulated = folder.json(&["simulate", "heater", "--steps", &steps, "--log", "log.csv"]);
    let run = folder.read("log.csv");
    let lines: Vec<&str> = run.split_inclusive('\n').collect();
    let pieces = lines[1..].chunks_exact(ROWS);
    let logs: Vec<String> = pieces
        .map(|rows| lines[0].to_owned() + &rows.concat())
        .collect();
    let truth = simulated["target_value"]["mean"].as_f64().unwrap();
    (logs.into_iter().map(|log| Fit::new(&log, FLAGS)), truth)
}

#[test]
fn the_heaters_controllers_are_told_apart() {
    let (mut fits, truth) = heater(1);
    let fit = fits.next().unwrap();
    assert_near(
        fit.number("/off_policy/target/value"),
        truth,
        0.15 * truth.abs(),
    );
    assert!(*interval(&fit, "difference").start() > 0.0);
    assert_eq!(fit.json["off_policy"]["supported"], true);
}

#[test]
#[ignore = "long"]
fn long_the_interval_covers_the_other_controllers_value() {
    let (fits, truth) = heater(100);
    let (mut covered, mut apart, mut width) = (0, 0, 0.0);
    for fit in fits {
        let target = interval(&fit, "target");
        covered += u32::from(target.contains(&truth));
        apart += u32::from(target.start() > interval(&fit, "behavior").end());
        width += (target.end() - target.start()) / 100.0;
    }
    println!("of 100 logs: {covered} cover {truth:.2}, {apart} tell apart; mean width {width:.2}");
    assert!(covered >= 90 && apart >= 90);
}
