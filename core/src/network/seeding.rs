//! Initial weights.

use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

use super::WeightsMut;
use crate::Shape;
use crate::slices::{copy, rows_mut};

/// A small seeded generator that gives the same numbers on every target.
pub fn rng(seed: u64) -> impl Rng + Clone {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

impl WeightsMut<'_> {
    /// Draws the first layer from N(0, `first_variance`) and the others from N(0, 1).
    pub fn draw(&mut self, shape: Shape, first_variance: f32, rng: &mut dyn Rng) {
        let first_spread = libm::sqrtf(first_variance);
        self.fill_in_order(shape, &mut |layer| {
            gaussian(rng) * if layer == 0 { first_spread } else { 1.0 }
        });
    }

    /// Makes the second half of the last layer a copy of the first, so that f starts at zero.
    pub fn mirror(&mut self, shape: Shape) {
        for row in rows_mut(self.matrix(shape, shape.deeper_layers()), shape.width) {
            let (units, twins) = row
                .split_at_mut_checked(shape.width / 2)
                .unwrap_or_default();
            // A unit without a twin starts silent.
            twins.fill(0.0);
            copy(twins, units);
        }
    }
}

/// How many of `width` fair coins come up heads.
pub(crate) fn draw_positive_units(width: usize, rng: &mut dyn Rng) -> usize {
    (0..width).filter(|_| rng.next_u32() >> 31 == 1).count()
}

/// A standard normal number by Marsaglia's polar method, which needs no sine and so no `f64`.
fn gaussian(rng: &mut dyn Rng) -> f32 {
    let mut uniform = || (rng.next_u32() as i32 >> 8) as f32 / (1 << 23) as f32;
    loop {
        let (u, v) = (uniform(), uniform());
        let square = u * u + v * v;
        if square > 0.0 && square < 1.0 {
            return u * libm::sqrtf(-2.0 * libm::logf(square) / square);
        }
    }
}
