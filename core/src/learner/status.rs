//! Whether the values can be trusted.

use crate::codec::record;
use crate::method::Transition;

/// What a caller should know about the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// Nothing looks wrong.
    Healthy,
    /// The projection moved the weights on over a tenth of recent steps, so the values are likely
    /// too small. Raise the radius. With N one-hot inputs it must be about √N times a typical value.
    ProjectionBinding,
    /// A recent value lay far beyond what the rewards seen so far could add up to. Lower the step
    /// size or, off-policy, use GTD.
    Diverged,
}

/// About how many steps count as recent.
const MEMORY: u32 = 1024;
/// More than a new network gives for inputs of unit length, whatever the rewards.
const INITIAL_VALUES: f32 = 8.0;

/// Watches the steps for the signs that [`Status`] names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Monitor {
    pub largest_reward: f32,
    pub largest_discount: f32,
    /// Recent steps that were projected, in 1/65536ths of all. An integer decays to no subnormal.
    binding: u32,
    /// Steps until an excessive value is forgotten.
    alarm: u32,
}

record!(Monitor {
    largest_reward,
    largest_discount,
    binding,
    alarm
});

impl Monitor {
    pub const ZERO: Self = Self {
        largest_reward: 0.0,
        largest_discount: 0.0,
        binding: 0,
        alarm: 0,
    };

    #[inline]
    pub fn see_value(&mut self, transition: &Transition<'_>, value: f32) {
        if transition.reward.abs() > self.largest_reward {
            self.largest_reward = transition.reward.abs();
        }
        if transition.discount > self.largest_discount {
            self.largest_discount = transition.discount;
        }
        // |value| > 2 r / (1 − γ) + allowance, with no division and a limit at γ = 1 too.
        let stop = 1.0 + 1e-6 - self.largest_discount;
        let excessive = (value.abs() - INITIAL_VALUES) * stop > 2.0 * self.largest_reward;
        self.alarm = if excessive {
            MEMORY
        } else {
            self.alarm.saturating_sub(1)
        };
    }

    #[inline]
    pub fn see_projection(&mut self, projected: bool) {
        let kept = self.binding - self.binding / MEMORY;
        self.binding = kept + if projected { 65536 / MEMORY } else { 0 };
    }

    pub fn status(&self) -> Status {
        if self.alarm > 0 {
            Status::Diverged
        } else if self.binding > 65536 / 10 {
            Status::ProjectionBinding
        } else {
            Status::Healthy
        }
    }
}
