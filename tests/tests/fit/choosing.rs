//! `fit --choose`: controllers from logs, judged by running them on the plant.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rand::{RngExt, SeedableRng};
use tinytd_tests::Scratch;

use crate::support::{
    Fit, Random, arguments, assert_at_most, assert_near, column, log, mean, noise,
};

const PUMP: &str = "--action pump --reward reward --gamma 0.98 --choose";

/// A tank of 60 that is drawn on, with a pump whose power is cheapest at two in the night.
struct Tank {
    level: f64,
    hour: f64,
}

impl Tank {
    const NEW: Self = Self {
        level: 30.0,
        hour: 0.0,
    };

    /// Gives the reward. Water that is lacking costs far more than pumping it.
    fn step(&mut self, pump: bool, rng: &mut Random) -> f64 {
        let price = 4.0 - 3.0 * (std::f64::consts::TAU * (self.hour - 2.0) / 24.0).cos();
        let left = self.level + 5.0 * f64::from(pump) - (1.8 + 0.6 * noise(rng));
        (self.level, self.hour) = (left.clamp(0.0, 60.0), (self.hour + 0.5) % 24.0);
        8.0 * left.min(0.0) - price * f64::from(pump)
    }

    /// The mean cost of a step under a `controller`.
    fn cost(mut controller: impl FnMut(&Self) -> bool) -> f64 {
        let (mut tank, rng) = (Self::NEW, &mut Random::seed_from_u64(99));
        -mean((0..3000).map(|_| tank.step(controller(&tank), rng)))
    }

    /// The log of a `controller` that is overridden on this `share` of the rows.
    fn log(
        mut controller: impl FnMut(&Self) -> bool,
        share: f64,
        rows: usize,
        seed: u64,
    ) -> String {
        let mut tank = Self::NEW;
        log("level,hour,pump,reward", rows, seed, |_, rng| {
            let pump = controller(&tank) ^ rng.random_bool(share);
            let readings = format!("{:.2},{}", tank.level, tank.hour);
            format!("{readings},{},{:.3}", u8::from(pump), tank.step(pump, rng))
        })
    }
}

/// A float switch that starts the pump at this level, and stops it near the top.
fn switch(low: f64) -> impl FnMut(&Tank) -> bool {
    let mut on = false;
    move |tank| {
        on = tank.level < low || (on && tank.level < 54.0);
        on
    }
}

/// What the saved controller costs, as it answers each line of a pipe.
fn cost_of(fit: &Fit) -> f64 {
    let mut command = fit.folder.command(&["predict", "model.tinytd"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut answers = lines.map(Result::unwrap).skip(1);
    writeln!(input, "level,hour").unwrap();
    let cost = Tank::cost(|tank| {
        input
            .write_all(format!("{:.2},{}\n", tank.level, tank.hour).as_bytes())
            .unwrap();
        answers.next().unwrap().ends_with(",1")
    });
    drop(input);
    assert!(child.wait().unwrap().success());
    cost
}

#[test]
fn it_pumps_when_that_is_cheap_and_foresees_its_gain() {
    let plain = Tank::cost(switch(9.0));
    let timer = |(start, hours): (f64, f64)| {
        Tank::cost(|it| {
            it.level < 4.0 || (it.level < 56.0 && (it.hour + 24.0 - start) % 24.0 < hours)
        })
    };
    let timers =
        [20.0, 21.0, 22.0, 23.0].map(|start| [7.0, 8.0, 9.0, 10.0].map(|it| timer((start, it))));
    let tuned = timers.into_iter().flatten().fold(f64::MAX, f64::min);
    for seed in 0..3 {
        let fit = Fit::new(&Tank::log(switch(2.0), 0.2, 30_000, seed), PUMP);
        let cost = cost_of(&fit);
        assert_at_most((cost - tuned) / (plain - tuned), 0.25);
        assert!(fit.claims_a_win(), "{}", fit.verdict());
        // A value is fifty steps' reward, less what the start costs.
        assert_near(
            fit.number("/control/learned/value"),
            -50.0 * cost,
            12.0 * cost,
        );
        assert_at_most(fit.number("/device/ram_bytes"), 8192.0);
    }
}

/// None of these logs shows a dry tank, so plain Q-iteration learns never to pump.
#[test]
fn it_is_never_worse_than_the_log() {
    let plain = Tank::cost(switch(9.0));
    for (seed, share) in (0..).zip([0.0, 0.0, 0.03, 0.15]) {
        let fit = Fit::new(&Tank::log(switch(9.0), share, 30_000, seed), PUMP);
        assert_at_most(cost_of(&fit) / plain, 1.0);
    }
}

#[test]
fn a_log_that_cannot_show_a_gain_is_imitated() {
    let rule = |tank: &Tank| tank.level < 20.0;
    let fit = Fit::new(&Tank::log(rule, 0.0, 10_000, 0), PUMP);
    assert!(!fit.claims_a_win() && fit.json["control"]["imitates"] == true);
    assert!(fit.warnings().contains("only one action"));
    assert_near(cost_of(&fit) / Tank::cost(rule), 1.0, 0.02);
}

#[test]
fn a_log_too_short_to_judge_by_is_refused() {
    let folder = Scratch::default();
    folder.write("log.csv", Tank::log(switch(9.0), 0.0, 300, 0));
    assert!(folder.refusal(&arguments(PUMP)).contains("too short"));
    assert!(!folder.path("model.tinytd").exists());
}

/// Three doors, of which the left pays `x`, the right `-x` and the middle a steady 0.3.
fn doors(rows: usize, seed: u64, sign: f64) -> String {
    log("x,door,reward", rows, seed, |_, rng| {
        let (x, door) = (noise(rng), rng.random_range(0..3));
        let reward = [sign * x, 0.3, -sign * x][door] + 0.3 * noise(rng);
        format!(
            "{x:.3},{},{reward:.3}",
            ["left", "\"the, middle\"", "right"][door]
        )
    })
}

const DOORS: &str = "--action door --reward reward --gamma 0 --choose";

fn assert_doors(answers: &str, expected: [&str; 3]) {
    for (line, door) in answers.lines().skip(1).zip(expected) {
        assert!(line.ends_with(door), "{answers}");
    }
}

#[test]
fn actions_keep_their_names_and_values_are_right() {
    for learner in ["", " --algorithm q"] {
        let fit = Fit::new(
            &doors(6000, 0, 1.0),
            &format!("{DOORS} --report page.html{learner}"),
        );
        let answers = fit.output("x\n0.8\n0\n-0.8\n", "--frozen");
        assert!(answers.starts_with("row,value,action\n"));
        assert_doors(&answers, [",left", ",\"the, middle\"", ",right"]);
        assert_near(column(&answers, "value")[0], 0.8, 0.1);
        // The best door pays max(|x|, 0.3), and a random one 0.1.
        let [low, high] = [0, 1].map(|end| fit.number(&format!("/control/gain/interval/{end}")));
        assert!(
            low < 0.445 && 0.445 < high && high - low < 0.12,
            "{low} {high}"
        );
        assert!(fit.folder.read("page.html").contains("learned controller"));
    }
}

#[test]
fn it_goes_on_learning_from_logged_actions() {
    let fit = Fit::new(&doors(2000, 0, 1.0), DOORS);
    fit.folder.write("swapped.csv", doors(60_000, 1, -1.0));
    fit.folder.run(&[
        "predict",
        "model.tinytd",
        "swapped.csv",
        "--learn",
        "-o",
        "later",
    ]);
    fit.folder.write("probe.csv", "x\n0.8\n0\n-0.8\n");
    let answers = fit.folder.run(&["predict", "later", "probe.csv"]);
    assert_doors(&answers, ["right", "middle\"", "left"]);
}

#[test]
fn bad_input_is_refused_and_nothing_is_written() {
    let folder = Scratch::default();
    let line = |row: usize, rng: &mut Random| {
        format!(
            "{:.3},{},1,{:.4},{}",
            noise(rng),
            row / 3 % 2,
            noise(rng),
            row % 3
        )
    };
    folder.write("log.csv", log("x,on,same,dial,r", 200, 0, line));
    for (flags, advice) in [
        ("--gamma 0.9", "one --action"),
        ("--gamma 0.9 --action same", "never varies"),
        ("--gamma 0.9 --action dial", "more than 32 values"),
        ("--gamma 0.9 --action r", "is the reward"),
        ("--gamma 0.9 --action off", "`on`"),
        ("--gamma 0.9 --action on --inputs x,on", "is the action"),
        ("--gamma 0.9 --action on --signal x", "--signal"),
        ("--gamma 0.9 --gamma 0.5 --action on", "one --gamma"),
        ("--gamma 0.9 --action on --algorithm gtd", "only evaluate"),
        ("--gamma 0.9 --action on --ram 200", "needs at least"),
    ] {
        let message = folder.refusal(&arguments(&format!("--choose --reward r {flags}")));
        assert!(message.contains(advice), "{flags}: {message}");
    }
    let message = folder.refusal(&arguments("--reward r --gamma 0.9 --algorithm q"));
    assert!(message.contains("--choose") && !folder.path("model.tinytd").exists());
}
