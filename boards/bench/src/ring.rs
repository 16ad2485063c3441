//! The problem that both sides learn: a ring of random unit vectors with known values.

use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

/// The states in the ring, and so the steps in one lap.
pub const STATES: usize = 256;
pub const DISCOUNT: f32 = 0.9;

/// Each state leads to the next, and the rewards are such that a state's value is twice its first
/// feature.
pub struct Ring<const INPUTS: usize> {
    features: [[f32; INPUTS]; STATES],
    rewards: [f32; STATES],
}

impl<const INPUTS: usize> Ring<INPUTS> {
    pub fn random() -> Self {
        let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
        let features: [[f32; INPUTS]; STATES] = core::array::from_fn(|_| {
            let point = [(); INPUTS].map(|()| rng.next_u32().cast_signed() as f32);
            let length = libm::sqrtf(point.iter().map(|x| x * x).sum());
            point.map(|x| x / length)
        });
        let rewards = core::array::from_fn(|state| {
            value(&features[state]) - DISCOUNT * value(&features[(state + 1) % STATES])
        });
        Self { features, rewards }
    }

    /// The features of `state`, the reward that follows it, and the next state's features.
    pub fn transition(&self, state: usize) -> (&[f32; INPUTS], f32, &[f32; INPUTS]) {
        (
            &self.features[state % STATES],
            self.rewards[state % STATES],
            &self.features[(state + 1) % STATES],
        )
    }

    /// The [`relative_error`] of `estimate` over the ring.
    pub fn error(&self, mut estimate: impl FnMut(&[f32; INPUTS]) -> f32) -> f32 {
        relative_error(self.features.iter().map(|x| (estimate(x), value(x))))
    }
}

/// The root mean square difference of estimates from true values, over that of a constant 0.
pub fn relative_error(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (mut missed, mut whole) = (0.0, 0.0);
    for (estimate, truth) in pairs {
        missed += (estimate - truth) * (estimate - truth);
        whole += truth * truth;
    }
    libm::sqrtf(missed / whole)
}

/// The true value of a state.
pub fn value(features: &[f32]) -> f32 {
    2.0 * features[0]
}
