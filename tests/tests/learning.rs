//! How near each learner comes to the exact answers with no tuning, and what `reproduce` finds.

use serde_json::Value;
use tinytd_tests::Scratch;

fn run(line: &str) -> Value {
    Scratch::default().json(&line.split_whitespace().collect::<Vec<_>>())
}

fn number(report: &Value, pointer: &str) -> f64 {
    report
        .pointer(pointer)
        .and_then(Value::as_f64)
        .unwrap_or_else(|| panic!("no {pointer} in {report}"))
}

fn nrmse(flags: &str) -> f64 {
    number(&run(&format!("simulate {flags}")), "/nrmse")
}

/// The nrmse of seeds 0 to 4, least first.
fn five_seeds(flags: &str) -> [f64; 5] {
    let mut errors = [0, 1, 2, 3, 4].map(|seed| nrmse(&format!("{flags} --seed {seed}")));
    errors.sort_by(f64::total_cmp);
    println!("{flags}: {errors:.4?}");
    errors
}

#[test]
fn every_learner_beats_a_constant_by_far() {
    let small = "--states 6 --gamma 0.5 --width 16 --steps 5e4";
    let cases = [
        "garnet",
        "garnet --sampling iid",
        "garnet --algorithm td --pairs --batch 4 --iterate average",
        "garnet --algorithm gtd",
        "garnet --algorithm q --output-scale twice --mirrored",
        "random-game --algorithm minimax",
        "random-game --algorithm maximin --depth 2",
    ];
    for flags in cases {
        let error = nrmse(&format!("{flags} {small}"));
        assert!(error < 0.2, "{flags}: {error}");
    }
}

#[test]
fn least_squares_nears_the_truth_in_few_steps() {
    let cases = [
        ("garnet --steps 5e4", 0.06),
        ("garnet --sampling iid --steps 5e4", 0.06),
        ("garnet --features random --dimension 25 --steps 5e4", 0.15),
        ("random-baird --steps 2e4", 0.02),
        ("mountain-car --steps 2e4", 0.25),
        // All of this chain's noise is in the actions, which balancing takes out.
        ("random-walk --steps 5e4", 0.01),
    ];
    for (flags, limit) in cases {
        let report = run(&format!("simulate {flags}"));
        let error = number(&report, "/nrmse");
        assert_eq!(report["activation"], "linear", "{flags}");
        assert!(error < limit, "{flags}: {error}");
    }
}

#[test]
fn a_table_too_large_for_least_squares_gets_gradient_steps() {
    let report = run("simulate --states 300 --gamma 0.5 --steps 5e4");
    assert_eq!(report["shape"], "301-1");
    assert!(number(&report, "/nrmse") < 0.3);
}

#[test]
fn matching_pennies_separates_the_mixed_backup_from_the_pure() {
    for (algorithm, value) in [("minimax", 0.0), ("maximin", -10.0)] {
        let report = run(&format!(
            "simulate matching-pennies --algorithm {algorithm} --steps 1e4"
        ));
        assert!((number(&report, "/exact/0") - value).abs() < 1e-9);
        assert!((number(&report, "/values/0") - value).abs() < 0.1);
        assert!(report["nrmse"].is_null());
    }
}

#[test]
fn the_population_form_reaches_the_saddle_point_of_a_poor_linearisation() {
    // With one input, the true values are out of the linearised network's reach.
    let report = run(
        "simulate --states 5 --gamma 0.5 --features random --dimension 1 --algorithm gtd \
         --upsilon 0.5 --width 256 --sampling population --step-size 0.2 --steps 1000",
    );
    for state in 0..5 {
        let [learned, saddle, exact] = ["values", "linearised/values", "exact"]
            .map(|list| number(&report, &format!("/{list}/{state}")));
        assert!(
            (learned - saddle).abs() < 0.01 && (saddle - exact).abs() > 0.1,
            "{report}"
        );
    }
}

#[test]
fn the_random_iterate_stops_early() {
    let report = run(
        "simulate --algorithm gtd --upsilon 1 --schedule theorem --iterate random --steps 2000",
    );
    assert!((1.0..2000.0).contains(&number(&report, "/steps")));
}

#[test]
fn a_sampled_spectrum_nears_the_exact_one() {
    let command = "spectrum garnet --states 5 --actions 2 --widths 64";
    let (exact, sampled) = (run(command), run(&format!("{command} --samples 1e5")));
    for field in ["/spectra/0/smallest", "/spectra/0/largest"] {
        assert!((number(&sampled, field) / number(&exact, field) - 1.0).abs() < 0.1);
    }
    // Half of a wide ReLU network's units are on, and the states of Baird's problem are equally likely.
    let relu = run("spectrum baird --features one-hot --no-pairs --activation relu --widths 4096");
    assert!((number(&relu, "/spectra/0/smallest") * 14.0 - 1.0).abs() < 0.1);
}

#[test]
fn reproduce_writes_the_same_files_on_any_number_of_threads() {
    let files = ["1", "3"].map(|threads| {
        let scratch = Scratch::default();
        let mut command =
            scratch.command(&["reproduce", "spectrum", "--seeds", "3", "--out", "out"]);
        assert!(
            command
                .env("RAYON_NUM_THREADS", threads)
                .output()
                .unwrap()
                .status
                .success()
        );
        ["spectrum.svg", "spectrum.csv", "verdicts.json"]
            .map(|name| scratch.read(&format!("out/{name}")))
    });
    assert_eq!(files[0], files[1]);
    assert!(files[0][0].contains("<polygon") && files[0][2].contains("holds_under_conditions"));
}

#[test]
#[ignore = "long"]
fn long_the_default_learner_meets_its_table() {
    let table = [
        ("random-walk", 0.0003, 0.001),
        ("boyan", 0.0009, 0.0015),
        ("garnet --on-policy", 0.01, 0.015),
        ("garnet", 0.008, 0.013),
        ("garnet --gamma 0.99", 0.04, 0.13),
        ("mountain-car", 0.12, 0.14),
    ];
    for (flags, median, greatest) in table {
        let errors = five_seeds(flags);
        assert!(errors[2] <= median && errors[4] <= greatest, "{flags}");
    }
}

#[test]
#[ignore = "long"]
fn long_the_default_learner_ignores_the_size_of_rewards() {
    for flags in [
        "random-walk",
        "boyan",
        "garnet --on-policy",
        "garnet",
        "garnet --gamma 0.99",
        "mountain-car",
    ] {
        let errors =
            ["1", "1000", "0.001"].map(|scale| nrmse(&format!("{flags} --reward-scale {scale}")));
        println!("{flags}: {errors:.5?}");
        assert!(
            errors
                .iter()
                .all(|error| (error / errors[0] - 1.0).abs() < 0.05),
            "{flags}"
        );
    }
}

#[test]
#[ignore = "long"]
fn long_the_default_learner_converges_on_random_baird_problems() {
    let errors = (0..30).map(|seed| nrmse(&format!("random-baird --steps 2e5 --seed {seed}")));
    let worst = errors.fold(0.0, f64::max);
    println!("random-baird: at worst {worst}");
    assert!(worst < 0.003);
}

#[test]
#[ignore = "long"]
fn long_the_default_learner_keeps_improving() {
    let (short, long) = (nrmse("garnet"), nrmse("garnet --steps 3e7"));
    println!("garnet: {short} after 1e6 steps, {long} after 3e7");
    assert!(long <= short);
}

#[test]
#[ignore = "long"]
fn long_q_learning_needs_no_tuning() {
    for seed in 0..5 {
        let report = run(&format!("simulate frozen-lake --algorithm q --seed {seed}"));
        let share = number(&report, "/policy_value/mean") / number(&report, "/optimal_value");
        println!("frozen-lake, seed {seed}: {share} of the optimum");
        assert!(share >= 0.98);
    }
    assert!(five_seeds("garnet --algorithm q")[4] <= 0.15);
}

#[test]
#[ignore = "long"]
fn long_the_papers_claims_reproduce() {
    let results = run("reproduce --out out");
    for experiment in results["experiments"].as_array().unwrap() {
        println!("{experiment}");
        assert!(experiment["verdict"] != "not_seen" || experiment["name"] == "gym-error");
    }
}
