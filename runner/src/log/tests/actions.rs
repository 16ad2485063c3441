//! The logged action is told from the state by the probabilities.

use rand::{RngExt, SeedableRng};

use super::{assert_refused, read};
use crate::random::Generator;

const FLAGS: &str = "--reward r --gamma 0.5 --target-prob pi --behavior-prob mu";

type Target<'a> = &'a dyn Fn(f64, bool) -> f64;

/// A log in which `arm` is 1 with the chance `behavior`, and would be with the chance `target` of
/// `x` and `mode`. The latter is a switch that seldom moves.
fn log(seed: u64, behavior: f64, target: impl Fn(f64, bool) -> f64) -> String {
    let (mut rng, mut mode) = (Generator::seed_from_u64(seed), false);
    let line = |_| {
        let (x, arm) = (rng.random_range(-1.0..1.0), rng.random_bool(behavior));
        mode ^= rng.random_bool(0.1);
        let [pi, mu] = [target(x, mode), behavior].map(|p| if arm { p } else { 1.0 - p });
        let (mode, arm) = (u8::from(mode), u8::from(arm));
        format!("{x:.3},{mode},{arm},{arm},{pi:.2},{mu:.2}\n")
    };
    let lines: String = (0..1500).map(line).collect();
    format!("x,mode,arm,r,pi,mu\n{lines}")
}

#[test]
fn the_action_is_no_input_under_any_name_and_the_state_stays() {
    let side = |holds: bool| if holds { 0.9 } else { 0.1 };
    let targets: [(f64, Target); 5] = [
        (0.5, &|_, _| 0.9),
        (0.5, &|_, _| 0.53),
        (0.05, &|_, _| 1.0),
        // These take each arm as often as the behaviour does.
        (0.5, &|x, _| side(x > 0.0)),
        (0.5, &|_, mode| side(mode)),
    ];
    for (seed, (behavior, target)) in (0..).zip(targets) {
        let log = log(seed, behavior, target);
        assert_eq!(read(&log, FLAGS).columns.names(), ["x", "mode"], "{seed}");
        let misnamed = log.replacen("mode", "action", 1);
        assert_eq!(read(misnamed, FLAGS).columns.names(), ["x", "action"]);
    }
}

#[test]
fn an_action_that_is_asked_for_is_refused() {
    let log = log(0, 0.5, |_, _| 0.9);
    let inputs = format!("{FLAGS} --inputs x,arm");
    assert_refused(&log, &inputs, &["--inputs", "`arm`", "logged action"]);
    let signal = FLAGS.replace("--reward r", "--signal arm");
    assert_refused(&log, &signal, &["`arm`", "--reward"]);
}
