//! Where the behaviour's Markov chain stays.

use anyhow::{Context, Result};
use nalgebra::{DMatrix, DVector};

use crate::env::mdp::Mdp;

/// μ: the share of its samples that the behaviour takes in each state in the long run. A linear
/// solve finds it for a periodic chain too.
pub(crate) fn stationary(mdp: &Mdp) -> Result<Vec<f64>> {
    let states = mdp.states();
    let start = DVector::from_column_slice(&mdp.start);
    // μ solves (I − Pᵀ + start·1ᵀ) μ = start, where the last term pins its sum at 1.
    let mut system = DMatrix::identity(states, states);
    for state in (0..states).filter(|&state| mdp.chain.visited[state]) {
        let mut goes_on = 0.0;
        for (probability, outcome) in mdp.outcomes_under(&mdp.behavior, state) {
            if !outcome.terminated {
                let flow = probability * (1.0 - mdp.chain.restart[state]);
                system[(outcome.next, state)] -= flow;
                goes_on += flow;
            }
        }
        system.column_mut(state).axpy(goes_on, &start, 1.0);
    }
    let shares = system.lu().solve(&start);
    let shares = shares.context("the behaviour has no stationary distribution")?;
    let share = |(share, &visited): (&f64, &bool)| if visited { share.max(0.0) } else { 0.0 };
    Ok(shares.iter().zip(&mdp.chain.visited).map(share).collect())
}
