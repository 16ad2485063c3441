//! What the version-1 learner has met. [`Health`](crate::Health) explains each count.

use bytemuck::Zeroable;

use crate::codec::record;

#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Counters {
    pub observations: u64,
    pub updates: u64,
    pub refused: u64,
    pub outliers: u64,
    pub gaps: u64,
    pub repeated_times: u64,
    pub backward_times: u64,
    pub long_steps: u64,
    pub large_ratios: u64,
    pub divergences: u64,
}

record!(Counters {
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

/// Adds one. No device lives to fill 64 bits, but a stored counter can hold anything.
#[inline]
pub(super) fn count(counter: &mut u64) {
    *counter = counter.wrapping_add(1);
}
