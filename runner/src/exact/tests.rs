//! Checks the exact answers against closed forms and against samples.

use tinytd::{LearnerConfig, Shape};

use super::bellman::{Backup, Bellman};
use super::chain::stationary;
use super::linearised::Linearised;
use super::monte_carlo::Rollouts;
use super::tangent::Tangent;
use crate::env::Environment;
use crate::env::catalog::{Name, ProblemArgs};
use crate::env::mdp::{Mdp, Outcome, Table, certain};
use crate::env::sampler::{Sampler, Visits};
use crate::heap::start_learner;
use crate::random::Stream;
use crate::stats::largest;

fn built_in(name: Name, seed: u64) -> Mdp {
    let args = ProblemArgs {
        name: Some(name),
        ..ProblemArgs::default()
    };
    args.build(seed).unwrap().table().unwrap().clone()
}

/// A chain that starts in state 0, and goes from each state to any of its `successors`.
fn chain(successors: &[&[usize]]) -> Mdp {
    let moves = |nexts: &&[usize]| {
        let outcome = |&next| Outcome::new(1.0 / nexts.len() as f64, next, 1.0, false);
        vec![nexts.iter().map(outcome).collect()]
    };
    let table = Table {
        outcomes: successors.iter().map(moves).collect(),
        start: Some(certain(0, successors.len())),
        ..Table::default()
    };
    table.check().unwrap()
}

fn state_values(mdp: &Mdp, discount: f64, backup: Backup) -> Vec<f64> {
    let bellman = Bellman {
        mdp,
        discount,
        backup,
    };
    bellman.state_values(&bellman.solve().unwrap())
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    largest(a.iter().zip(b).map(|(a, b)| a - b))
}

fn frequencies(mut sampler: Sampler, states: usize) -> Vec<f64> {
    const SAMPLES: usize = 200_000;
    let mut shares = vec![0.0; states];
    for _ in 0..SAMPLES {
        shares[sampler.sample().state[0] as usize] += 1.0 / SAMPLES as f64;
    }
    shares
}

#[test]
fn chains_have_their_known_values() {
    let walk: Vec<f64> = (-9..=9).map(|i| f64::from(i) / 10.0).collect();
    let boyan: Vec<f64> = (0..13).map(|i| -2.0 * f64::from(i)).collect();
    for (name, known) in [(Name::RandomWalk, walk), (Name::Boyan, boyan)] {
        let values = state_values(&built_in(name, 0), 1.0, Backup::State);
        assert!(distance(&values, &known) < 1e-12, "{values:?}");
    }
}

#[test]
fn rollouts_agree_with_the_linear_solve() {
    let mdp = built_in(Name::Garnet, 3);
    let policy = |state: &[f64], out: &mut [f64]| mdp.target(state, out);
    let rollouts = Rollouts {
        environment: &mdp,
        policy: &policy,
        discount: 0.8,
    };
    let states: Vec<_> = (0..mdp.states()).map(|state| vec![state as f64]).collect();
    let estimates = rollouts
        .values(&states, 400, &mut Stream::Truth.of(0))
        .unwrap();
    for (estimate, exact) in estimates.iter().zip(state_values(&mdp, 0.8, Backup::State)) {
        assert!(estimate.standard_error < 0.04);
        assert!((estimate.mean - exact).abs() < 4.0 * estimate.standard_error);
    }
}

#[test]
fn both_samplers_follow_the_stationary_distribution() {
    let reducible = chain(&[&[1, 2], &[1], &[3], &[2], &[0]]);
    let cycle = chain(&[&[1], &[2], &[0]]);
    for mdp in [
        built_in(Name::Garnet, 1),
        built_in(Name::FrozenLake, 0),
        reducible,
        cycle,
    ] {
        let visits = Visits {
            states: (0..mdp.states()).map(|state| vec![state as f64]).collect(),
            weights: stationary(&mdp).unwrap(),
        };
        let markov = Sampler::markov(&mdp, Stream::Samples.of(0));
        let independent = Sampler::independent(&mdp, &visits, Stream::Samples.of(0));
        for sampler in [markov, independent] {
            assert!(distance(&frequencies(sampler, mdp.states()), &visits.weights) < 0.007);
        }
    }
}

#[test]
fn periodic_and_reducible_chains_are_recognised() {
    assert_eq!(chain(&[&[1], &[2], &[0]]).chain.period, 3);
    assert_eq!(chain(&[&[1], &[2, 0], &[0]]).chain.period, 1);
    assert!(!built_in(Name::FrozenLake, 0).chain.is_reducible());
    let forked = chain(&[&[1, 2], &[1], &[2], &[0]]).chain;
    assert!(forked.is_reducible());
    assert_eq!(forked.visited, [true, true, true, false]);
}

#[test]
fn an_endless_undiscounted_problem_is_refused() {
    let mdp = chain(&[&[1], &[0]]);
    for backup in [Backup::State, Backup::Max] {
        let error = Bellman {
            mdp: &mdp,
            discount: 1.0,
            backup,
        }
        .solve()
        .unwrap_err();
        assert!(error.to_string().contains("state 0"));
    }
}

#[test]
fn a_game_is_worth_what_its_equilibrium_secures_and_no_policy_secures_more() {
    for seed in 0..5 {
        let mdp = built_in(Name::RandomGame, seed);
        let secured = |mdp: &Mdp| {
            let bellman = Bellman {
                mdp,
                discount: 0.9,
                backup: Backup::Minimax,
            };
            bellman
                .guarantee(&bellman.policy(&bellman.solve().unwrap()))
                .unwrap()
        };
        // The same game from the other side: what the opponent secures bounds the first player.
        let mut swapped = mdp.clone();
        for actions in &mut swapped.outcomes {
            actions.swap(1, 2);
            actions
                .iter_mut()
                .flatten()
                .for_each(|outcome| outcome.reward *= -1.0);
        }
        let ceiling: Vec<f64> = secured(&swapped).iter().map(|value| -value).collect();
        let values = state_values(&mdp, 0.9, Backup::Minimax);
        assert!(distance(&values, &secured(&mdp)) < 1e-5 && distance(&values, &ceiling) < 1e-5);
    }
}

/// A narrow network on two inputs, which cannot represent every function of 30 states.
fn narrow_linearisation(bellman: Bellman) -> (Linearised, Vec<f64>) {
    let shares = bellman.weights(&stationary(bellman.mdp).unwrap());
    let input = |point: usize| <[f32; 2]>::from(libm::sincosf(point as f32)).to_vec();
    let inputs: Vec<_> = (0..shares.len()).map(input).collect();
    let mut learner = start_learner(&LearnerConfig::td(Shape::new(2, 4, 1)), 1).unwrap();
    let tangent = Tangent::new(&mut learner.network().unwrap(), &inputs).unwrap();
    (Linearised::new(tangent, shares.clone()), shares)
}

#[test]
fn the_expected_semi_gradient_vanishes_at_the_linearised_fixed_point() {
    let mdp = built_in(Name::Garnet, 2);
    for backup in [Backup::State, Backup::Pair, Backup::Max] {
        let bellman = Bellman {
            mdp: &mdp,
            discount: 0.5,
            backup,
        };
        let (linearised, shares) = narrow_linearisation(bellman);
        let solution = linearised
            .fixed_point(bellman, &bellman.solve().unwrap())
            .unwrap();
        let errors = bellman.errors(&solution.values);
        let mut gradient = vec![0.0; 8];
        for (point, (share, error)) in shares.iter().zip(&errors).enumerate() {
            linearised
                .tangent
                .add_gradient(point, share * error, &mut gradient);
        }
        assert!(largest(gradient) < 1e-6 && largest(errors) > 0.1);
        assert!(linearised.mspbe(bellman, &solution.values) < 1e-12);
    }
}
