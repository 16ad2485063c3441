//! Weights that take the luck out of which actions were drawn.
//!
//! With plain importance ratios, the share of each action in a state's data is right only on
//! average. That *policy sampling error* (Pavse et al., 2020) is often most of LSTD's. So an action
//! that has had too little weight gets more, and one that has had too much gets less:
//!
//! ```text
//! weight = ρ + (π(a|s) · visits(s) − earlier weights(s, a) − ρ) / K
//! ```
//!
//! A weight never depends on what came of its action, so the fixed point stays where it was.

use std::collections::HashMap;

use crate::experience::Choice;

/// K, the draws of an action over which a shortfall is made up. With fewer the weights are noisy,
/// and with more the shortfall is large.
const PAYBACK: f64 = 16.0;

#[derive(Clone, Debug)]
pub(super) struct Balance {
    visits: Vec<f64>,
    weights: HashMap<(usize, usize), f64>,
}

impl Balance {
    pub fn new(states: usize) -> Self {
        Self {
            visits: vec![0.0; states],
            weights: HashMap::new(),
        }
    }

    /// The weight of a `choice` in `state`, whose importance ratio is `ratio`.
    pub fn weigh(&mut self, state: usize, choice: Choice, ratio: f32) -> f32 {
        self.visits[state] += 1.0;
        let earlier = self.weights.entry((state, choice.action)).or_default();
        let shortfall = choice.probability * self.visits[state] - *earlier - f64::from(ratio);
        let weight = (f64::from(ratio) + shortfall / PAYBACK).max(0.0);
        *earlier += weight;
        weight as f32
    }
}
