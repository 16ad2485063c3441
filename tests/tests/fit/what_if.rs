//! `--action` and `--if`, against each plant's own future. Every log is that of an ordinary controller.

use rand::{RngExt, SeedableRng};
use tinytd_tests::{Scratch, real_log};

use crate::support::{Fit, Random, arguments, assert_at_most, column, distance, log, mean, normal};

/// What is read, and what is hidden.
type State = [f64; 3];

/// A plant with the action `u`, a logged disturbance `load` of about ±1, and the reading `y`.
#[derive(Clone, Copy)]
struct Plant {
    start: State,
    step: fn(State, f64, f64) -> State,
    /// The next action, from the reading, the last action and the row.
    control: fn(f64, f64, usize) -> f64,
    noise: f64,
}

/// Switches on under `low` and off over `high`.
fn relay(y: f64, on: f64, [low, high]: [f64; 2]) -> f64 {
    if y < low {
        1.0
    } else if y > high {
        0.0
    } else {
        on
    }
}

/// A water bath with an element that lags, kept at one of two temperatures.
const BATH: Plant = Plant {
    start: [40.0, 40.0, 0.0],
    step: |[water, element, _], u, load| {
        let given = 0.05 * (element - water);
        [
            water + given - 0.012 * (water - 20.0 - 3.0 * load),
            element + 5.0 * (0.65 * u - given),
            0.0,
        ]
    },
    control: |y, on, row| {
        relay(
            y,
            on,
            if row % 400 < 200 {
                [37.0, 38.0]
            } else {
                [44.0, 45.0]
            },
        )
    },
    noise: 0.03,
};

/// The same, with heat that is given as the 1.3th power of the element's excess, as by a radiator.
const CONVECTOR: Plant = Plant {
    step: |[air, fins, _], u, load| {
        let given = 0.022 * (fins - air).max(0.0).powf(1.3);
        [
            air + given - 0.012 * (air - 20.0 - 3.0 * load),
            fins + 5.0 * (0.65 * u - given),
            0.0,
        ]
    },
    ..BATH
};

/// The same as the first, with heat that takes two rows to arrive.
const PIPE: Plant = Plant {
    start: [40.0, 0.0, 0.0],
    step: |[water, late, early], u, load| {
        [
            water + 0.6 * late - 0.012 * (water - 20.0 - 3.0 * load),
            early,
            u,
        ]
    },
    ..BATH
};

/// A fan with drag as the square of its speed and thrust as the square of its duty, under a
/// proportional controller whose set point moves.
const FAN: Plant = Plant {
    start: [30.0, 0.0, 0.0],
    step: |[speed, ..], u, load| {
        [
            speed + 3.0 * u * u - 0.0008 * (1.0 + 0.1 * load) * speed * speed,
            0.0,
            0.0,
        ]
    },
    control: |y, _, row| {
        let wanted = [20.0, 45.0, 30.0, 52.0, 38.0][row / 70 % 5];
        (wanted / 61.0 + 0.02 * (wanted - y)).clamp(0.1, 1.0)
    },
    noise: 0.1,
};

/// A hopper that empties as the root of its level, and that its feeder never fills past 70.
const HOPPER: Plant = Plant {
    start: [50.0, 0.0, 0.0],
    step: |[level, ..], u, load| {
        [
            level + 0.6 * u - (0.09 + 0.01 * load) * level.max(0.0).sqrt(),
            0.0,
            0.0,
        ]
    },
    control: |y, u, row| match () {
        () if y < 35.0 && u < 2.0 => [2.0, 3.0][row % 2],
        () if y > 70.0 => 0.0,
        () => u,
    },
    noise: 0.08,
};

/// A plant's log, and what was hidden at each row.
struct Run {
    plant: Plant,
    log: String,
    states: Vec<State>,
    loads: Vec<f64>,
}

impl Plant {
    fn run(self, rows: usize, seed: u64) -> Run {
        let (rng, mut load) = (&mut Random::seed_from_u64(seed + 100), 0.0);
        let drift = |_| {
            load = 0.999 * load + 0.03 * normal(rng);
            load
        };
        let loads: Vec<f64> = (0..rows + 100).map(drift).collect();
        let (mut state, mut u, mut states) = (self.start, 0.0, Vec::new());
        let log = log("load,u,y", rows, seed, |row, rng| {
            let y = state[0] + self.noise * normal(rng);
            u = (self.control)(y, u, row);
            states.push(state);
            state = (self.step)(state, u, loads[row]);
            format!("{:.3},{u:.3},{y:.3}", loads[row])
        });
        Run {
            plant: self,
            log,
            states,
            loads,
        }
    }

    fn fit(self, question: &str) -> Fit {
        Fit::new(
            &self.run(6000, 0).log,
            &format!("--action u {question} --ram 4KiB"),
        )
    }
}

impl Run {
    /// The readings after `row`, with the action held.
    fn future(&self, row: usize, u: f64) -> impl Iterator<Item = f64> {
        self.loads[row..]
            .iter()
            .scan(self.states[row], move |state, &load| {
                *state = (self.plant.step)(*state, u, load);
                Some(state[0])
            })
    }

    /// All that `predict` prints for the action held.
    fn supposing(&self, fit: &Fit, u: f64, mode: &str) -> String {
        fit.folder.write("new.csv", &self.log);
        fit.folder.run(&[
            "predict",
            "model.tinytd",
            "new.csv",
            mode,
            "--if",
            &format!("u={u}"),
        ])
    }

    /// The error of one column in the second half, against what the `truth` makes of each future.
    fn error(
        &self,
        said: &[f64],
        u: f64,
        truth: impl Fn(&mut dyn Iterator<Item = f64>) -> f64,
    ) -> f64 {
        let half = self.states.len() / 2;
        let exact: Vec<f64> = (half..self.states.len())
            .map(|row| truth(&mut self.future(row, u)))
            .collect();
        distance(&said[half..], &exact)
    }
}

fn twelfth(future: &mut dyn Iterator<Item = f64>) -> f64 {
    future.nth(11).unwrap()
}

#[test]
fn values_ahead_under_held_actions_are_those_of_plants_straight_and_bent() {
    for (plant, settings, most) in [
        (BATH, [0.0, 1.0], 0.15),
        (CONVECTOR, [0.0, 1.0], 0.25),
        (PIPE, [0.0, 1.0], 0.2),
        (FAN, [0.3, 0.9], 0.8),
    ] {
        let (fit, run) = (plant.fit("--signal y --ahead 12"), plant.run(1500, 1));
        for u in settings {
            let said = column(&run.supposing(&fit, u, "--learn"), "value");
            assert_at_most(run.error(&said, u, twelfth), most);
        }
    }
}

#[test]
fn an_average_and_its_interval_follow_the_held_action() {
    let (fit, run) = (
        BATH.fit("--signal y --gamma 0.85 --interval 0.9"),
        BATH.run(1500, 1),
    );
    let average = |future: &mut dyn Iterator<Item = f64>| {
        future
            .zip(0..80)
            .map(|(y, step)| 0.15 * 0.85_f64.powi(step) * y)
            .sum::<f64>()
    };
    for u in [0.0, 1.0] {
        let output = run.supposing(&fit, u, "--frozen");
        let [said, low, high] =
            ["value", "value_low", "value_high"].map(|name| column(&output, name));
        assert_at_most(run.error(&said, u, average), 0.15);
        let holds = |row: usize| {
            f64::from((low[row]..=high[row]).contains(&average(&mut run.future(row, u))))
        };
        assert_at_most(0.85, mean((750..1500).map(holds)));
        assert_at_most(mean((750..1500).map(|row| high[row] - low[row])), 0.8);
    }
    assert!(fit.number("/what_if/actions/0/effects/0") > 1.0);
}

#[test]
fn the_time_to_warm_up_and_an_overflow_that_never_came_are_foreseen() {
    for (plant, u, limit, most) in [
        (BATH, 1.0, 46.0, 1.0),
        (CONVECTOR, 1.0, 46.0, 1.5),
        (HOPPER, 3.0, 80.0, 1.5),
    ] {
        let (fit, run) = (
            plant.fit(&format!("--until y>{limit} --within 60")),
            plant.run(1500, 1),
        );
        let output = run.supposing(&fit, u, "--learn");
        let (mut said, mut exact) = (Vec::new(), Vec::new());
        for (row, time) in column(&output, "time")
            .into_iter()
            .enumerate()
            .skip(300)
            .filter(|&(row, _)| run.states[row][0] < limit - 1.0)
        {
            said.push(time);
            exact.push(
                1.0 + run
                    .future(row, u)
                    .take(59)
                    .take_while(|&y| y <= limit)
                    .count() as f64,
            );
        }
        assert_at_most(distance(&said, &exact), most);
        let chances = column(&run.supposing(&fit, 0.0, "--frozen"), "chance");
        assert_at_most(
            mean(
                (300..1500)
                    .filter(|&row| run.states[row][0] < limit - 4.0)
                    .map(|row| chances[row]),
            ),
            0.02,
        );
    }
}

#[test]
fn a_device_learns_that_its_element_has_weakened() {
    let weak = Plant {
        step: |state, u, load| (BATH.step)(state, 0.7 * u, load),
        ..BATH
    };
    let (fit, run) = (BATH.fit("--signal y --ahead 12"), weak.run(40_000, 1));
    let error = |mode| {
        run.error(
            &column(&run.supposing(&fit, 1.0, mode), "value"),
            1.0,
            twelfth,
        )
    };
    assert_at_most(error("--learn"), 0.3 * error("--frozen"));
}

#[test]
fn actions_whose_effect_cannot_be_told_are_refused() {
    let refusal = |log: &str| {
        let folder = Scratch::default();
        folder.write("log.csv", log);
        let message = folder.refusal(&arguments("--action u --signal y --ahead 12"));
        assert!(!folder.path("model.tinytd").exists());
        message
    };
    let ruled = Plant {
        control: |y, _, _| 6.0 - 0.1 * y,
        ..HOPPER
    };
    assert!(refusal(&ruled.run(4000, 0).log).contains("cannot tell what `u` does"));
    let still = Plant {
        control: |_, _, _| 1.0,
        ..HOPPER
    };
    assert!(refusal(&still.run(4000, 0).log).contains("`u` never varies"));
    let names = log("u,y", 4000, 0, |_, rng| {
        format!("mode{},{:.2}", rng.random_range(0..20), normal(rng))
    });
    assert!(refusal(&names).contains("at most"));

    let fit = BATH.fit("--signal y --ahead 12");
    for (setting, cause) in [
        ("u=40", "outside"),
        ("load=1", "one of the model's actions"),
    ] {
        let message = fit
            .folder
            .refusal(&["predict", "model.tinytd", "log.csv", "--if", setting]);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_report_draws_the_futures() {
    let fit = BATH.fit("--signal y --ahead 12 --report report.html");
    let page = fit.folder.read("report.html");
    assert!(page.contains("held at 0") && page.contains("held at 1"));
}

#[test]
#[ignore = "needs the real logs"]
fn real_cell_under_a_held_current_is_foreseen_better_than_plainly() {
    let log = std::fs::read_to_string(real_log("leaf-cell-pulses.csv")).unwrap();
    let fit = Fit::new(
        &log,
        "--action Current(A) --signal Voltage(V) --inputs Current(A) --ahead 8s --time Time(s)",
    );
    let [told, plain] =
        ["rmse", "plain_rmse"].map(|name| fit.number(&format!("/what_if/answers/0/{name}")));
    assert_at_most(told, 0.8 * plain);
}
