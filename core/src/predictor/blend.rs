//! Falls back toward persistence where the network has not been beating it.
//!
//! Persistence predicts the signal's present value c. Let u be what the network adds to that, and
//! y = G − c what really came. The blend c + w·u has the least squared error at w = Σuy / Σu², and
//! the network beats persistence exactly when that is over one half.
//!
//! y is not known for a horizon or more, but it is the discounted sum of the coming changes of c.
//! So Σuy is the sum of each change times a discounted trace of past u, which needs no history.
//! A claim counts in Σu² at once and in Σuy only as it comes true, which errs toward persistence.

use crate::model::record;

/// Claims are judged apart by size, in bands a factor of four wide. A network can be right about
/// large moves while its small ones are noise, and a size never seen before has earned nothing.
const BANDS: usize = 8;
/// Horizons spent in a band over which its record fades.
const MEMORY: f32 = 30.0;
/// Keeps the sums finite. It is in units of the values' scale, like all here.
const LARGEST: f32 = 1e6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Blend {
    bands: [Band; BANDS],
}

#[derive(Clone, Copy, Debug)]
struct Band {
    /// The discounted sum of past claims.
    trace: f32,
    /// Σuy.
    borne_out: f32,
    /// Σu².
    claimed: f32,
}

record!(Blend { bands });
record!(Band {
    trace,
    borne_out,
    claimed
});

impl Blend {
    pub const ZERO: Self = Self {
        bands: [Band {
            trace: 0.0,
            borne_out: 0.0,
            claimed: 0.0,
        }; BANDS],
    };

    /// Credits earlier claims with the signal's `change` over a step, and then fades them.
    #[inline]
    pub fn settle(&mut self, change: f32, fading: f32) {
        let change = change.clamp(-LARGEST, LARGEST);
        for band in &mut self.bands {
            band.borne_out += change * band.trace;
            // The last term keeps an idle trace out of the slow subnormal numbers.
            band.trace = (1.0 - fading) * band.trace + 1e-20;
        }
    }

    /// Records the network's `claim`, and gives the share of it to believe.
    #[inline]
    pub fn weigh(&mut self, claim: f32, fading: f32) -> f32 {
        let claim = claim.clamp(-LARGEST, LARGEST);
        let octave = (claim.abs().to_bits() >> 23).saturating_sub(127 - 10) as usize;
        let band = &mut self.bands[(octave / 2).min(BANDS - 1)];
        let keep = 1.0 - fading / MEMORY;
        band.trace += claim;
        band.borne_out *= keep;
        band.claimed = keep * band.claimed + claim * claim + 1e-20;
        (band.borne_out / band.claimed).clamp(0.0, 1.0)
    }

    /// Drops the claims that are still open, since what follows them will not be seen.
    pub fn interrupt(&mut self) {
        self.bands.iter_mut().for_each(|band| band.trace = 0.0);
    }
}
