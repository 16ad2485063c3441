//! Streams on which a fitted model has to go on learning, and to stay possible.

use rand::RngExt;

use crate::support::{
    Fit, assert_at_most, assert_near, column, distance, held_out_error, log, mean, normal,
};

const SIGNAL: &str = "--signal y --gamma 0.9";

/// A slow input `u`, and a `y` that follows `response` of it. `shown` gives each row's cells.
fn plant(
    rows: usize,
    seed: u64,
    response: fn(f64) -> f64,
    shown: impl Fn(usize, f64, f64) -> (f64, f64),
) -> String {
    let (mut u, mut y) = (0.0, 0.0);
    log("u,y", rows, seed, |row, rng| {
        u = 0.96 * u + 0.3 * normal(rng);
        let cells = shown(row, u, y);
        y += 0.12 * (response(u) - y) + 0.01 * normal(rng);
        format!("{:.4},{:.4}", cells.0, cells.1)
    })
}

fn saturating(u: f64) -> f64 {
    (2.5 * u).tanh()
}

fn plain(_: usize, u: f64, y: f64) -> (f64, f64) {
    (u, y)
}

/// A learning model's error over persistence's, on the last 30% of `stream`.
fn over_persistence(fit: &Fit, stream: &str) -> f64 {
    let signal = column(stream, "y");
    let error = |values: &[f64]| held_out_error(values, &signal, |_| 0.9);
    error(&fit.predict(stream, "--learn")) / error(&signal)
}

#[test]
fn a_model_that_had_nothing_to_learn_can_still_learn() {
    let flat = |rows, seed, level: f64| {
        log("a,b,r", rows, seed, |_, rng| {
            let [a, b, r] = [(); 3].map(|()| normal(rng));
            format!("{a:.3},{b:.3},{:.3}", level + 0.5 * r)
        })
    };
    let later = flat(30_000, 9, 2.0);
    for seed in 0..3 {
        let fit = Fit::new(&flat(4000, seed, 1.0), "--reward r --gamma 0.9");
        assert_near(
            mean(fit.predict(&later, "--learn").split_off(28_000)),
            20.0,
            1.0,
        );
    }
}

#[test]
fn an_input_that_shifts_or_comes_alive_is_learned_through_every_kind_of_feature() {
    // A line needs levels and trends, a saturation a network or knots, and a bump knots or units.
    let responses: [fn(f64) -> f64; 3] = [|u| u, saturating, |u| (-4.0 * u * u).exp()];
    for response in responses {
        let fit = Fit::new(&plant(6000, 0, response, plain), SIGNAL);
        let stream = plant(30_000, 1, response, plain);
        let usual = over_persistence(&fit, &stream);
        let shifted = plant(30_000, 1, response, |_, u, y| (u + 6.5, y));
        assert_at_most(over_persistence(&fit, &shifted), 1.1 * usual);
        let still = Fit::new(&plant(6000, 0, |_| 0.0, |_, _, y| (0.0, y)), SIGNAL);
        assert_at_most(over_persistence(&still, &stream), 1.15 * usual);
    }
}

#[test]
fn knots_follow_a_shifted_input() {
    let steps = |rows, seed, shift: u32| {
        log("level,r", rows, seed, |_, rng| {
            let level = rng.random_range(0..6);
            format!("{},{}", level + shift, [0, 3, 1, 4, 0, 2][level as usize])
        })
    };
    let fit = Fit::new(&steps(3000, 0, 0), "--reward r --gamma 0");
    let model = fit.folder.json(&["inspect", "model.tinytd"]);
    assert!(model["method"]["features"].to_string().contains("knot"));
    let stream = steps(60_000, 1, 10);
    let values = fit.predict(&stream, "--learn");
    // The rewards' own deviation is 1.5.
    assert_at_most(
        distance(&values[55_000..], &column(&stream, "r")[55_000..]),
        0.4,
    );
}

#[test]
fn a_spell_in_the_wrong_unit_is_forgotten() {
    let fit = Fit::new(&plant(6000, 0, saturating, plain), SIGNAL);
    let wrong = |row, u, y| {
        (
            u,
            if (4000..14_000).contains(&row) {
                1000.0 * y
            } else {
                y
            },
        )
    };
    let [clean, spoiled] = [
        plant(50_000, 1, saturating, plain),
        plant(50_000, 1, saturating, wrong),
    ];
    assert_at_most(
        over_persistence(&fit, &spoiled),
        1.05 * over_persistence(&fit, &clean),
    );
}

#[test]
fn one_wild_reward_is_named_and_does_no_harm() {
    let flags = "--reward y --gamma 0.9";
    let fit = Fit::new(&plant(6000, 0, saturating, plain), flags);
    let wild = plant(8000, 1, saturating, |row, u, y| {
        (u, if row == 2000 { 65535.0 } else { y })
    });
    let clean = fit.predict(&plant(8000, 1, saturating, plain), "--learn");
    // The values' deviation is about 6.
    assert_at_most(
        distance(&fit.predict(&wild, "--learn")[2100..], &clean[2100..]),
        0.2,
    );
    assert!(Fit::new(&wild, flags).warnings().contains("65535"));
}

#[test]
fn answers_stay_above_a_floor_that_the_log_rests_on_and_shares_stay_shares() {
    let mut cloud: f64 = 0.6;
    let solar = log("solar", 3000, 0, |row, rng| {
        cloud = (cloud + 0.1 * normal(rng)).clamp(0.1, 1.0);
        let sun = (row as f64 * std::f64::consts::TAU / 40.0).sin();
        format!("{:.0}", 5000.0 * cloud * sun.max(0.0))
    });
    for (signal, most) in [("solar", f64::INFINITY), ("solar>2000", 1.0)] {
        let fit = Fit::new(&solar, &format!("--signal {signal} --gamma 0.5"));
        let values = [fit.values(), fit.predict(&solar, "--learn")].concat();
        assert!(
            values.iter().all(|value| (0.0..=most).contains(value)),
            "{signal}"
        );
    }
}

#[test]
fn a_falling_signal_is_predicted_below_any_value_seen() {
    let falling = log("v", 3000, 0, |row, rng| {
        format!("{:.4}", 4.2 - 3e-4 * row as f64 + 1e-4 * normal(rng))
    });
    let last = *Fit::new(&falling, "--signal v --gamma 0.95")
        .values()
        .last()
        .unwrap();
    assert_near(last, 4.2 - 3e-4 * 3019.0, 1e-3);
}

#[test]
fn numbered_states_get_another_policys_exact_values() {
    // A ring with a pit and a prize. A move goes the other way one time in four.
    const STATES: usize = 12;
    let (pit, prize) = (3, 9);
    let onward = |state: usize| if state.is_multiple_of(3) { 0.85 } else { 0.3 };
    let next = |state: usize, up: bool| (state + if up { 1 } else { STATES - 1 }) % STATES;
    let ends = |state| state == pit || state == prize;
    let mut exact = [0.0; STATES];
    for state in (0..STATES).cycle().take(5000).filter(|&state| !ends(state)) {
        let worth = |to: usize| if to == prize { 1.0 } else { 0.95 * exact[to] };
        let up = 0.25 + 0.5 * onward(state);
        exact[state] = up * worth(next(state, true)) + (1.0 - up) * worth(next(state, false));
    }
    let (header, mut state) = ("state,r,end,mu,pi", 0);
    let walk = log(header, 200_000, 0, |_, rng| {
        let (from, up) = (state, rng.random_bool(0.5));
        let to = next(from, up ^ rng.random_bool(0.25));
        state = if ends(to) {
            6 * rng.random_range(0..2)
        } else {
            to
        };
        let target = if up { onward(from) } else { 1.0 - onward(from) };
        format!(
            "{from},{},{},0.5,{target:.2}",
            u8::from(to == prize),
            u8::from(ends(to))
        )
    });
    let fit = Fit::new(
        &walk,
        "--reward r --gamma 0.95 --terminal end --behavior-prob mu --target-prob pi",
    );
    let values = fit.predict(
        &log(header, STATES, 0, |state, _| format!("{state},0,1,0.5,0.5")),
        "--frozen",
    );
    for state in (0..STATES).filter(|&state| !ends(state)) {
        assert_near(values[state], exact[state], 0.02);
    }
}
