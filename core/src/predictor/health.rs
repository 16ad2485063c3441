//! Counters of what a predictor has met.

use crate::model::record;

/// What a predictor has met since it was started, or since `tinytd fit` made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Health {
    /// Observations that got a prediction.
    pub observations: u64,
    /// Transitions learned from.
    pub updates: u64,
    /// Observations, rewards and importance ratios that were refused, mostly as not finite.
    pub refused: u64,
    /// Observations with a reading far outside its usual range. They are not learned from.
    pub outliers: u64,
    /// Calls of [`gap`](crate::Predictor::gap) that broke a run of observations.
    pub gaps: u64,
    /// Observations with the same time as the one before. No time is taken to have passed.
    pub repeated_times: u64,
    /// Times that the clock stepped back. Each is taken as a gap.
    pub backward_times: u64,
    /// Steps longer than [`longest_step`](crate::PredictorConfig::longest_step). Each is a gap.
    pub long_steps: u64,
    /// Importance ratios over 100. Many of them mean that the behaviour seldom does what the
    /// target policy would.
    pub large_ratios: u64,
    /// Transitions whose error was a million times the values' scale. If that came from the
    /// network, it started again from zero.
    pub divergences: u64,
}

record!(Health {
    observations,
    updates,
    refused,
    outliers,
    gaps,
    repeated_times,
    backward_times,
    long_steps,
    large_ratios,
    divergences
});

impl Health {
    pub(super) const ZERO: Self = Self {
        observations: 0,
        updates: 0,
        refused: 0,
        outliers: 0,
        gaps: 0,
        repeated_times: 0,
        backward_times: 0,
        long_steps: 0,
        large_ratios: 0,
        divergences: 0,
    };
}

/// Adds one. No device lives to fill 64 bits, but a stored counter can hold anything.
#[inline]
pub(super) fn count(counter: &mut u64) {
    *counter = counter.wrapping_add(1);
}
