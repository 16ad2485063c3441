//! What `fit` claims, on logs where the right claim is known.

use tinytd_tests::Scratch;

use crate::support::{
    Fit, arguments, assert_near, column, held_out_error, log, noise, product_log, training_part,
};

#[test]
fn a_win_is_claimed_where_only_a_network_can_see_and_its_figures_are_true() {
    let (log, flags) = (product_log(4000), "--signal y --gamma 0.3");
    let fit = Fit::new(&log, flags);
    assert_eq!(fit.json["outcome"], "wins", "{}", fit.verdict());

    // A fit that was never given the held-out rows predicts them exactly as the judged one did.
    let blind = Fit::new(&training_part(&log), flags);
    let signal = column(&log, "y");
    let error = |values: &[f64]| held_out_error(values, &signal, |_| 0.3);
    for (method, mode) in [("frozen", "--frozen"), ("learning", "--learn")] {
        let values = blind.predict_held_out(&log, mode);
        assert_near(fit.error(method), error(&values), 1e-6);
    }
    assert_near(fit.error("persistence"), error(&signal), 1e-6);
    assert_ne!(
        fit.values(),
        blind.predict(&log, "--frozen"),
        "the saved model saw every row"
    );
}

#[test]
fn a_win_that_needs_learning_says_so() {
    let mut input = 0.0;
    let log = log("x,y", 4000, 0, |row, rng| {
        let signal = if row < 2800 { input } else { -input };
        input = noise(rng);
        format!("{input:.3},{signal:.3}")
    });
    let fit = Fit::new(&log, "--signal y --gamma 0");
    assert_eq!(
        fit.json["outcome"],
        "wins_while_learning",
        "{}",
        fit.verdict()
    );
}

#[test]
fn ridge_is_named_where_the_truth_is_linear() {
    let mut input = 0.0;
    let log = log("x,y", 3000, 0, |_, rng| {
        let signal = 3.0 * input + noise(rng);
        input = noise(rng);
        format!("{input:.3},{signal:.3}")
    });
    let fit = Fit::new(&log, "--signal y --gamma 0");
    assert!(
        fit.verdict().starts_with("Use ridge regression"),
        "{}",
        fit.verdict()
    );

    // What was saved is that regression, and it has the error that was printed.
    for flags in ["--signal y --gamma 0", "--signal y --gamma 0 --ram 2KiB"] {
        let blind = Fit::new(&training_part(&log), flags);
        assert_eq!(blind.json["settings"]["baselines"][0], "ridge");
        let values = blind.predict_held_out(&log, "--frozen");
        let error = held_out_error(&values, &column(&log, "y"), |_| 0.0);
        assert_near(error, fit.error("ridge"), 1e-5);
    }
}

/// A random walk, where nothing beats persistence.
fn walk(seed: u64, slope: impl Fn(usize) -> f64) -> String {
    let mut level = 0.0;
    log("x,y", 4000, seed, |row, rng| {
        level += noise(rng) + slope(row);
        format!("{:.3},{level:.3}", noise(rng))
    })
}

#[test]
fn persistence_is_named_on_a_random_walk() {
    let fit = Fit::new(&walk(0, |_| 0.0), "--signal y --gamma 0.9");
    assert!(
        fit.verdict().starts_with("Use persistence"),
        "{}",
        fit.verdict()
    );
    assert_eq!(fit.values(), column(&fit.folder.read("log.csv"), "y"));
}

#[test]
fn while_learning_the_model_keeps_up_with_persistence_when_the_world_changes() {
    let wave = |period: f64, size: f64| {
        log("x,y", 4000, 1, |row, rng| {
            format!(
                "{:.3},{:.3}",
                noise(rng),
                size * (row as f64 / period).sin()
            )
        })
    };
    let fit = Fit::new(&wave(3.0, 1.0), "--signal y --gamma 0.9");
    let drifted = [
        ("a random walk", walk(1, |_| 0.0)),
        (
            "a walk that turns into a ramp",
            walk(2, |row| if row < 2800 { 0.0 } else { 1.0 }),
        ),
        ("a slower and larger wave", wave(300.0, 50.0)),
        ("a nearly still signal", wave(300.0, 0.01)),
    ];
    for (name, log) in drifted {
        let signal = column(&log, "y");
        let error = |values: &[f64]| held_out_error(values, &signal, |_| 0.9);
        let ratio = error(&fit.predict(&log, "--learn")) / error(&signal);
        assert!(
            ratio <= 1.05,
            "{name}: {ratio} times the error of persistence"
        );
    }
}

fn wins_on_noise(rows: usize, flags: &str, seeds: u64) -> usize {
    let wins = |&seed: &u64| {
        let log = log("a,b,c,y", rows, seed, |_, rng| {
            [(); 4].map(|()| format!("{:.3}", noise(rng))).join(",")
        });
        Fit::new(&log, &format!("{flags} --seed {seed}")).claims_a_win()
    };
    (0..seeds).filter(wins).count()
}

#[test]
fn no_win_is_claimed_on_noise() {
    assert_eq!(wins_on_noise(1000, "--signal y --gamma 0.9", 2), 0);
}

#[test]
#[ignore = "long"]
fn long_no_win_is_claimed_on_noise() {
    for (rows, flags) in [
        (5000, "--signal y --gamma 0.9"),
        (5000, "--reward y --gamma 0.98"),
        (600, "--signal y --gamma 0.9"),
        (300, "--signal y --gamma 0"),
    ] {
        let wins = wins_on_noise(rows, flags, 20);
        println!("{rows} rows, {flags}: {wins} wins in 20 seeds");
        assert!(wins <= 1);
    }
}

#[test]
fn too_little_data_is_a_verdict_and_a_model_is_saved() {
    for rows in [1, 2, 3, 10, 60, 300] {
        let fit = Fit::new(&product_log(rows), "--signal y --gamma 0.9");
        assert!(
            fit.verdict().starts_with("Too little data"),
            "{}",
            fit.verdict()
        );
        assert!(fit.values().iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_baseline_with_more_features_than_least_squares_chose_is_saved_on_a_small_part() {
    for rows in [300, 800, 2000] {
        let mut level = 0.0;
        let log = log("x,y", rows, 0, |_, rng| {
            let input = noise(rng);
            let cells = format!("{input:.3},{level:.3}");
            level = 0.9 * level + input + 0.3 * noise(rng);
            cells
        });
        let fit = Fit::new(&log, "--signal y --gamma 0.5 --ram 2KiB");
        assert!(fit.number("/device/ram_bytes") <= 2048.0);
        assert!(fit.values().iter().all(|value| value.is_finite()));
    }
}

#[test]
fn the_model_fits_the_ram_that_was_given() {
    let log = product_log(1000);
    let fit = Fit::new(&log, "--signal y --gamma 0.3 --ram 1KiB");
    assert!(fit.number("/device/ram_bytes") <= 1024.0);
    let message = fit
        .folder
        .refusal(&arguments("--signal y --gamma 0.3 --ram 16"));
    assert!(message.contains("--ram"), "{message}");
}

#[test]
fn the_seed_decides_the_model_and_threads_do_not() {
    let folder = Scratch::default();
    folder.write("log.csv", product_log(600));
    let fit = |seed: u32, threads: &str| {
        let flags = format!("--signal y --gamma 0.3 --seed {seed}");
        let mut command = folder.command(&arguments(&flags));
        let output = command.env("RAYON_NUM_THREADS", threads).output().unwrap();
        (
            output.stdout,
            std::fs::read(folder.path("model.tinytd")).unwrap(),
        )
    };
    assert!(fit(1, "1") == fit(1, "3"));
    assert!(fit(1, "1").1 != fit(2, "1").1);
}
