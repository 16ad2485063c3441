//! The answers that learners are checked against.

pub(crate) mod bellman;
pub(crate) mod chain;
pub(crate) mod monte_carlo;
#[cfg(test)]
mod tests;
