//! Random problems of the Garnet class, and zero-sum games.

use std::ops::Range;

use rand::seq::index;
use rand::{Rng, RngExt};

use super::mdp::{Outcome, Table};
use crate::stats::normalised;

/// The size of a random problem.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub states: usize,
    /// In a game, the actions of each player.
    pub actions: usize,
    /// How many states an action can lead to.
    pub branching: usize,
}

/// A Garnet with rewards from U(0, 1), and two random policies whose weights are from U(0.5, 1.5),
/// which keeps the importance ratios moderate.
pub(super) fn garnet(size: Size, rng: &mut dyn Rng) -> Table {
    let outcomes = outcomes(size, 0.0..1.0, rng);
    let mut policy = || {
        let row = |_| normalised((0..size.actions).map(|_| rng.random_range(0.5..1.5)));
        Some((0..size.states).map(row).collect())
    };
    Table {
        outcomes,
        behavior: policy(),
        target: policy(),
        ..Table::default()
    }
}

/// A Garnet over the joint actions of two players, with payoffs from U(−1, 1).
pub(super) fn random_game(size: Size, rng: &mut dyn Rng) -> Table {
    let joint = Size {
        actions: size.actions * size.actions,
        ..size
    };
    Table {
        outcomes: outcomes(joint, -1.0..1.0, rng),
        opponent_actions: Some(size.actions),
        ..Table::default()
    }
}

/// Matching pennies, played for ever: the first player wins 1 on a match and loses 1 otherwise.
pub(super) fn matching_pennies() -> Table {
    let round = |payoff| vec![Outcome::new(1.0, 0, payoff, false)];
    Table {
        outcomes: vec![[1.0, -1.0, -1.0, 1.0].map(round).into()],
        opponent_actions: Some(2),
        ..Table::default()
    }
}

fn outcomes(size: Size, rewards: Range<f64>, rng: &mut dyn Rng) -> Vec<Vec<Vec<Outcome>>> {
    let mut action = || {
        let reward = rng.random_range(rewards.clone());
        let successors = index::sample(rng, size.states, size.branching);
        // Normalised exponentials are spread as the pieces of an interval cut at random.
        let pieces = (0..size.branching).map(|_| -libm::log(1.0 - rng.random::<f64>()));
        let outcome = |(probability, next)| Outcome::new(probability, next, reward, false);
        let probabilities = normalised(pieces).into_iter();
        probabilities.zip(successors).map(outcome).collect()
    };
    let state = |_| (0..size.actions).map(|_| action()).collect();
    (0..size.states).map(state).collect()
}
