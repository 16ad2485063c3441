//! Baird's counterexample, on which plain off-policy TD diverges.

use tinytd_tests::Scratch;

use crate::support::{Fit, assert_near};

#[test]
fn plain_td_says_that_it_diverged_and_fit_finds_the_value_from_the_same_log() {
    let folder = Scratch::default();
    let line = "simulate baird --algorithm td --steps 20000 --log log.csv";
    let simulated = folder.json(&line.split(' ').collect::<Vec<_>>());
    assert_eq!(simulated["status"], "diverged");

    // No reward is ever paid, so every value is zero.
    let command = simulated["fit_command"].as_str().unwrap();
    let fit = Fit::inside(folder, &command.split(' ').skip(1).collect::<Vec<_>>());
    assert_near(fit.number("/off_policy/target/value"), 0.0, 1e-6);
    assert!(!fit.warnings().contains("diverged"), "{}", fit.warnings());
}
