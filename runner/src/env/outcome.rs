//! The entries of a finite problem's table.

/// One way that an action can turn out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outcome {
    pub probability: f64,
    pub next: usize,
    pub reward: f64,
    pub terminated: bool,
}

impl Outcome {
    pub fn new(probability: f64, next: usize, reward: f64, terminated: bool) -> Self {
        Self {
            probability,
            next,
            reward,
            terminated,
        }
    }
}
