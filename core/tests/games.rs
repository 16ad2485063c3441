//! The game solver, judged by what a best reply could win against its strategies.

mod common;

use rand_core::Rng;
use tinytd::Error;
use tinytd::game::{MAX_ACTIONS, Payoffs};

fn assert_unexploitable(table: &[f32], replies: usize) {
    let payoffs = Payoffs::new(table, replies).unwrap();
    let equilibrium = payoffs.solve();
    let (rows, columns) = (equilibrium.maximiser(), equilibrium.minimiser());
    assert_eq!(
        (rows.len() * replies, columns.len()),
        (table.len(), replies)
    );
    for strategy in [rows, columns] {
        assert!(
            strategy.iter().all(|&probability| probability >= 0.0),
            "{table:?}"
        );
        assert!(
            (strategy.iter().sum::<f32>() - 1.0).abs() < 1e-5,
            "{table:?}"
        );
    }
    let slack = 2e-6
        * f64::from(
            table
                .iter()
                .fold(0.0_f32, |largest, payoff| largest.max(payoff.abs())),
        );
    let value = f64::from(equilibrium.value());
    let weighted = |weights: &[f32], payoff: &dyn Fn(usize) -> f32| -> f64 {
        weights
            .iter()
            .enumerate()
            .map(|(index, &weight)| f64::from(weight) * f64::from(payoff(index)))
            .sum()
    };
    for reply in 0..replies {
        assert!(
            weighted(rows, &|action| table[action * replies + reply]) >= value - slack,
            "{table:?}"
        );
    }
    for action in 0..rows.len() {
        assert!(
            weighted(columns, &|reply| table[action * replies + reply]) <= value + slack,
            "{table:?}"
        );
    }
    assert!(f64::from(payoffs.maximin().1) <= value + slack);
}

#[test]
fn strategies_are_unexploitable_on_random_and_degenerate_tables() {
    let rng = &mut tinytd::rng(1);
    for round in 0..30_000 {
        let mut size = || 1 + rng.next_u32() as usize % MAX_ACTIONS;
        let (actions, replies) = (size(), size());
        let (left, right) = (
            common::features(actions, rng),
            common::features(replies, rng),
        );
        let payoff = |index: usize| {
            let (random, tie) = (common::uniform(rng), (rng.next_u32() % 3) as f32);
            match round % 8 {
                0 => random,
                1 => tie,
                2 => tie + 1e-6 * random,
                3 => left[index / replies] * right[index % replies],
                4 => left[index / replies % 2] + tie.min(1.0),
                5 => 1e30 * random.powi(9),
                6 => 1000.0 + 1e-3 * random,
                _ => -3.5,
            }
        };
        let table: Vec<f32> = (0..actions * replies).map(payoff).collect();
        assert_unexploitable(&table, replies);
    }
}

#[test]
fn rock_paper_scissors_is_played_evenly() {
    let table = [0.0, -1.0, 1.0, 1.0, 0.0, -1.0, -1.0, 1.0, 0.0];
    let equilibrium = Payoffs::new(&table, 3).unwrap().solve();
    assert!(equilibrium.value().abs() < 1e-7);
    assert!(
        equilibrium
            .maximiser()
            .iter()
            .all(|share| (share - 1.0 / 3.0).abs() < 1e-7)
    );
}

#[test]
fn bad_tables_are_refused() {
    let refusal = |table: &[f32], replies| Payoffs::new(table, replies).unwrap_err();
    assert_eq!(refusal(&[], 1), Error::Actions);
    assert_eq!(refusal(&[1.0], 0), Error::Actions);
    assert_eq!(refusal(&[0.0; MAX_ACTIONS + 1], 1), Error::Actions);
    assert_eq!(refusal(&[0.0; 5], 2), Error::Length { expected: 2 });
    assert_eq!(refusal(&[0.0, f32::NAN], 2), Error::NonFinite);
}
