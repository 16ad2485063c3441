//! The answers that learners are checked against.

pub(crate) mod chain;
pub(crate) mod linearised;
pub(crate) mod monte_carlo;
pub(crate) mod tangent;
#[cfg(test)]
mod tests;

pub(crate) use crate::env::bellman;
