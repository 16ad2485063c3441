//! `fit --algorithm`: the papers' learners on a log.

use tinytd_tests::Scratch;

use crate::support::{
    Fit, arguments, assert_at_most, column, distance, held_out_error, log, noise, product_log,
    training_part,
};

#[test]
fn both_methods_learn_what_no_linear_model_can() {
    let log = product_log(3000);
    let signal = column(&log, "y");
    for flags in [
        "--algorithm td",
        "--algorithm gtd --width 16",
        "--algorithm td --width 12 --depth 2 --activation gelu",
    ] {
        let fit = Fit::new(
            &training_part(&log),
            &format!("--signal y --gamma 0 {flags}"),
        );
        assert!(fit.claims_a_win(), "{flags}: {}", fit.verdict());
        for mode in ["--frozen", "--learn"] {
            // The noise alone is 0.115, and a linear model's error is 0.35.
            let error = held_out_error(&fit.predict(&log, mode), &signal, |_| 0.0);
            assert_at_most(error, 0.17);
        }
    }
}

/// A tank that a pump fills now and then, in units of `scale` about `level`. From the row `change`
/// on, the pump drains it.
fn tank(rows: usize, [level, scale]: [f64; 2], change: usize) -> String {
    let (mut pump, mut depth) = (0.0, 0.0);
    log("pump,depth", rows, 2, |row, rng| {
        depth += 0.2 * (if row < change { pump } else { -pump } - depth) + 0.02 * noise(rng);
        pump = if noise(rng) > 0.8 { 1.0 - pump } else { pump };
        format!("{pump},{}", level + scale * depth)
    })
}

#[test]
fn units_need_no_tuning() {
    let errors = [[0.0, 1.0], [101_325.0, 400.0], [0.0, 1e-6]].map(|units| {
        let flags = "--signal depth --gamma 0.8 --algorithm gtd --width 8";
        let fit = Fit::new(&tank(1200, units, 1200), flags);
        fit.error("learning") / fit.error("persistence")
    });
    for error in errors {
        assert_at_most(error, 0.8);
        assert_at_most((error / errors[0] - 1.0).abs(), 0.05);
    }
}

#[test]
fn a_device_goes_on_learning_for_each_answer() {
    let flags = "--signal depth --gamma 0.8 --gamma 0.5 --algorithm td --ram 3KiB --interval 0.9";
    let fit = Fit::new(&tank(600, [0.0, 1.0], 600), flags);
    assert_at_most(fit.number("/device/ram_bytes"), 3072.0);
    let changed = tank(6000, [0.0, 1.0], 0);
    let signal = column(&changed, "depth");
    for (answer, discount) in [0.8, 0.5].into_iter().enumerate() {
        let name = fit.json["answers"][answer]["column"].as_str().unwrap();
        let values = column(&fit.output(&changed, "--learn"), name);
        let [learning, persistence] =
            [&values, &signal].map(|said| held_out_error(said, &signal, |_| discount));
        assert_at_most(learning, 0.85 * persistence);
    }
}

#[test]
#[ignore = "long"]
fn long_rewards_of_another_policy_get_their_exact_values() {
    for algorithm in ["td", "gtd"] {
        let folder = Scratch::default();
        let line = "simulate --states 6 --gamma 0.7 --steps 8000 --log log.csv";
        let simulated = folder.json(&line.split(' ').collect::<Vec<_>>());
        let command = simulated["fit_command"]
            .as_str()
            .unwrap()
            .replace("log.tinytd", "model.tinytd");
        let command = format!("{command} --algorithm {algorithm} --width 16");
        let fit = Fit::inside(folder, &command.split(' ').skip(1).collect::<Vec<_>>());
        let states = column(&fit.folder.read("log.csv"), "state");
        let exact = |&state: &f64| simulated["exact"][state as usize].as_f64().unwrap();
        let exact: Vec<f64> = states.iter().map(exact).collect();
        let spread = simulated["constant_rmse"].as_f64().unwrap();
        assert_at_most(distance(&fit.values(), &exact), 0.2 * spread);
    }
}

#[test]
fn the_network_is_saved_even_where_a_baseline_is_recommended() {
    let log = log("y", 400, 3, |_, rng| noise(rng).to_string());
    let fit = Fit::new(
        &log,
        "--signal y --gamma 0.5 --algorithm td --width 5 --activation tanh",
    );
    assert!(!fit.claims_a_win(), "{}", fit.verdict());
    let described = fit.folder.run(&["inspect", "model.tinytd"]);
    assert!(described.contains("-5-1 fast-tanh network"), "{described}");
}

#[test]
fn what_it_cannot_do_is_refused_with_the_flag_that_mends_it() {
    let folder = Scratch::default();
    folder.write("log.csv", tank(300, [0.0, 1.0], 300));
    let cases = [
        (
            "--until depth>0.5 --within 9 --algorithm td",
            "--signal and --reward",
        ),
        ("--signal depth --gamma 0.9 --width 8", "--algorithm"),
        ("--signal depth --gamma 0.9 --algorithm sarsa", "gtd"),
        (
            "--signal depth --gamma 0.9 --algorithm td --width 0",
            "--width",
        ),
        (
            "--signal depth --gamma 0.9 --algorithm td --depth 99",
            "--depth",
        ),
        (
            "--signal depth --gamma 0.9 --algorithm td --width 4000000000",
            "smaller --width",
        ),
        (
            "--signal depth --gamma 0.9 --algorithm gtd --width 256 --ram 2KiB",
            "--ram",
        ),
    ];
    for (flags, hint) in cases {
        let message = folder.refusal(&arguments(flags));
        assert!(message.contains(hint), "{flags}: {message}");
    }
}
