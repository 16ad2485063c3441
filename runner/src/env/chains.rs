//! The small chains on which policy evaluation is usually tried.

use super::mdp::{Outcome, Table, certain};

/// Sutton's random walk from the middle of a line. The left exit pays −1 and the right one 1.
pub(super) fn random_walk(states: usize) -> Table {
    let moves = |state: usize| {
        let left = match state {
            0 => Outcome::new(1.0, state, -1.0, true),
            _ => Outcome::new(1.0, state - 1, 0.0, false),
        };
        let right = match state + 1 {
            next if next == states => Outcome::new(1.0, state, 1.0, true),
            next => Outcome::new(1.0, next, 0.0, false),
        };
        vec![vec![left], vec![right]]
    };
    Table {
        outcomes: (0..states).map(moves).collect(),
        start: Some(certain(states / 2, states)),
        ..Table::default()
    }
}

/// Boyan's chain, which counts down to state 0 by one or two. Undiscounted, state s is worth −2s.
/// Its own features interpolate between every fourth state.
pub(super) fn boyan(states: usize) -> Table {
    let down = |probability, next, reward| Outcome::new(probability, next, reward, next == 0);
    let moves = |state: usize| match state {
        0 => vec![down(1.0, 0, 0.0)],
        1 => vec![down(1.0, 0, -2.0)],
        _ => vec![down(0.5, state - 1, -3.0), down(0.5, state - 2, -3.0)],
    };
    let features = |state: usize| {
        let knots = 0..=(states - 1).div_ceil(4);
        let weight = |knot: usize| (1.0 - state.abs_diff(4 * knot) as f64 / 4.0).max(0.0);
        knots.map(weight).collect()
    };
    Table {
        outcomes: (0..states).map(|state| vec![moves(state)]).collect(),
        start: Some(certain(states - 1, states)),
        features: Some((0..states).map(features).collect()),
        ..Table::default()
    }
}

/// Baird's counterexample, with its features at unit length. Action 0 goes to any of the first six
/// states and action 1 to the seventh. The target always takes action 1, the behaviour once in
/// seven. `reward` is asked once for each state and action.
pub(super) fn baird(mut reward: impl FnMut() -> f64) -> Table {
    const HUB: usize = 6;
    let moves = |_| {
        let (dashed, solid) = (reward(), reward());
        let spokes = (0..HUB).map(|next| Outcome::new(1.0 / HUB as f64, next, dashed, false));
        vec![spokes.collect(), vec![Outcome::new(1.0, HUB, solid, false)]]
    };
    let features = |state: usize| {
        let (own, shared) = if state == HUB { (1.0, 2.0) } else { (2.0, 1.0) };
        let mut row = vec![0.0; HUB + 2];
        row[state] = own / 5f64.sqrt();
        row[HUB + 1] = shared / 5f64.sqrt();
        row
    };
    Table {
        outcomes: (0..=HUB).map(moves).collect(),
        behavior: Some(vec![vec![6.0 / 7.0, 1.0 / 7.0]; HUB + 1]),
        target: Some(vec![certain(1, 2); HUB + 1]),
        features: Some((0..=HUB).map(features).collect()),
        ..Table::default()
    }
}
