//! Counters of what a predictor has met.

use crate::pipeline;

/// What a predictor has met since it was started, or since `tinytd fit` made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    /// Steps longer than the longest allowed. Each is a gap.
    pub long_steps: u64,
    /// Importance ratios over 100. Many of them mean that the behaviour seldom does what the
    /// target policy would.
    pub large_ratios: u64,
    /// Times that an error was a million times the values' scale. Weights that had run away
    /// started again from zero.
    pub divergences: u64,
    /// Observations with a reading well outside the range of training. Many of them point to
    /// swapped inputs, another unit, or a world that a frozen model does not know.
    pub unfamiliar: u64,
    /// Steps far shorter or longer than those of training. Many point to a tick of another length.
    pub odd_steps: u64,
    /// Whether the model is doing without its periods, until [`set_clock`](crate::Predictor::set_clock)
    /// is called.
    pub clock_unset: bool,
}

impl From<pipeline::Counters> for Health {
    fn from(counters: pipeline::Counters) -> Self {
        Self {
            observations: counters.observations.into(),
            updates: counters.updates.into(),
            refused: counters.refused.into(),
            outliers: counters.outliers.into(),
            gaps: counters.gaps.into(),
            repeated_times: counters.repeated_times.into(),
            backward_times: counters.backward_times.into(),
            long_steps: counters.long_steps.into(),
            large_ratios: counters.large_ratios.into(),
            divergences: counters.divergences.into(),
            unfamiliar: counters.unfamiliar.into(),
            odd_steps: counters.odd_steps.into(),
            clock_unset: false,
        }
    }
}
