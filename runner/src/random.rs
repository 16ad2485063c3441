//! Seeded random numbers that come out the same on every host.

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The generator behind every simulation.
pub(crate) type Generator = Xoshiro256PlusPlus;

/// What a run draws numbers for. Each use has a stream of its own, so that a wider network or a
/// longer run leaves the problem and its samples as they were.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Problem,
    Features,
    Samples,
    Visits,
    Truth,
    Iterate,
}

impl Stream {
    pub fn of(self, seed: u64) -> Generator {
        let mut generator = Generator::seed_from_u64(seed);
        for _ in 0..self as u8 {
            generator.jump();
        }
        generator
    }
}

/// A standard normal number, by Marsaglia's polar method.
pub(crate) fn gaussian(rng: &mut dyn Rng) -> f64 {
    loop {
        let u: f64 = rng.random_range(-1.0..1.0);
        let v: f64 = rng.random_range(-1.0..1.0);
        let square = u * u + v * v;
        if square > 0.0 && square < 1.0 {
            return u * (-2.0 * libm::log(square) / square).sqrt();
        }
    }
}

/// An index drawn with the given probabilities. Rounding never picks one of probability 0.
pub(crate) fn pick(probabilities: impl IntoIterator<Item = f64>, rng: &mut dyn Rng) -> usize {
    let mut left: f64 = rng.random();
    let mut picked = 0;
    for (index, probability) in probabilities.into_iter().enumerate() {
        if probability > 0.0 {
            picked = index;
            left -= probability;
            if left < 0.0 {
                break;
            }
        }
    }
    picked
}
