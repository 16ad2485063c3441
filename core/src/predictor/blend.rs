//! Falls back on persistence where the network has not been beating it.
//!
//! Persistence predicts the signal's present value c. Call what the network adds to that its claim,
//! u, and let y = G − c be what really came. The network's squared error exceeds persistence's by
//! u² − 2uy, and the blend c + w·u has the least at w = Σuy / Σu².
//!
//! y is not known for a horizon or more, but it is the discounted sum of the coming changes of c.
//! So Σuy is the sum of each change times a discounted trace of past claims, which needs no
//! history. A claim is charged its u² at once and credited only as it comes true, which errs toward
//! persistence. Two records are kept in this way, and a claim must pass both.
//!
//! All sizes are in units of the values' scale, and all times in horizons.

use crate::model::record;

/// Keeps the sums finite.
const LARGEST: f32 = 1e6;
/// Added to what decays, to keep it out of the slow subnormal numbers.
const FLOOR: f32 = 1e-15;

#[derive(Clone, Copy, Debug)]
pub(super) struct Blend {
    /// Claims are judged apart by size, in bands a factor of eight wide. A network can be right
    /// about large moves while its small ones are noise, and a size never seen has earned nothing.
    bands: [Band; 6],
    debt: Debt,
}

/// How far the claims of one size have come true.
#[derive(Clone, Copy, Debug)]
struct Band {
    /// The discounted sum of past claims.
    trace: f32,
    /// Σuy.
    borne_out: f32,
    /// Σu².
    claimed: f32,
}

/// How far the network's recent squared error exceeds persistence's. Gains are not saved up, so
/// that a quiet spell after a wild one is judged on its own small scale.
#[derive(Clone, Copy, Debug)]
struct Debt {
    owed: f32,
    /// The moving average of the claims.
    trace: f32,
    /// The signal minus its moving average: about the size of persistence's recent error.
    movement: f32,
}

record!(Blend { bands, debt });
record!(Band {
    trace,
    borne_out,
    claimed
});
record!(Debt {
    owed,
    trace,
    movement
});

impl Blend {
    pub const ZERO: Self = Self {
        bands: [Band {
            trace: 0.0,
            borne_out: 0.0,
            claimed: 0.0,
        }; 6],
        debt: Debt {
            owed: 0.0,
            trace: 0.0,
            movement: 0.0,
        },
    };

    /// Credits earlier claims with the signal's `change` over a step, and then fades them.
    #[inline]
    pub fn settle(&mut self, change: f32, fading: f32) {
        let change = change.clamp(-LARGEST, LARGEST);
        for band in &mut self.bands {
            band.settle(change, fading);
        }
        self.debt.settle(change, fading);
    }

    /// Records the network's `claim`, and gives the share of it to believe.
    #[inline]
    pub fn weigh(&mut self, claim: f32, fading: f32) -> f32 {
        let claim = claim.clamp(-LARGEST, LARGEST);
        // The bands part at 2⁻⁷·⁵, 2⁻⁴·⁵ and so on, read off the exponent of the square.
        let half_octaves = ((claim * claim).to_bits() >> 23).saturating_sub(127 - 21) as usize;
        let band = &mut self.bands[(half_octaves / 6).min(5)];
        band.weigh(claim, fading) * self.debt.weigh(claim, fading)
    }

    /// Drops the claims that are still open, since what follows them will not be seen.
    pub fn interrupt(&mut self) {
        self.bands.iter_mut().for_each(|band| band.trace = 0.0);
        self.debt = Debt {
            trace: 0.0,
            movement: 0.0,
            ..self.debt
        };
    }
}

impl Band {
    /// Time spent in the band over which its record fades.
    const MEMORY: f32 = 4.0;
    /// One windfall must not pay for a long run of false claims.
    const MOST_CREDIT: f32 = 1.5;
    /// Belief rises from none to full as the share borne out rises between these. Noise does not
    /// reach the first, and open claims keep even a perfect network from reaching one.
    const BELIEF: (f32, f32) = (0.25, 0.65);

    #[inline]
    fn settle(&mut self, change: f32, fading: f32) {
        self.borne_out += change * self.trace;
        self.trace = (1.0 - fading) * self.trace + FLOOR;
    }

    #[inline]
    fn weigh(&mut self, claim: f32, fading: f32) -> f32 {
        let keep = 1.0 - fading / Self::MEMORY;
        self.trace += claim;
        self.borne_out = keep * self.borne_out.min(Self::MOST_CREDIT * self.claimed);
        self.claimed = keep * self.claimed + claim * claim + FLOOR * FLOOR;
        ramp(self.borne_out / self.claimed, Self::BELIEF)
    }
}

impl Debt {
    const MEMORY: f32 = 32.0;
    /// The share of persistence's own squared error that is forgiven.
    const ALLOWANCE: f32 = 0.5;
    /// Belief in a claim falls from full to none as the debt grows from two horizons' worth of
    /// such claims to three. True claims run up about one before they are paid.
    const PATIENCE: (f32, f32) = (3.0, 2.0);

    #[inline]
    fn settle(&mut self, change: f32, fading: f32) {
        self.movement = (1.0 - fading) * (self.movement + change) + FLOOR;
        let credit =
            2.0 * change * self.trace + fading * Self::ALLOWANCE * self.movement * self.movement;
        self.owed = ((1.0 - fading / Self::MEMORY) * self.owed - credit).max(0.0);
        self.trace = (1.0 - fading) * self.trace + FLOOR;
    }

    #[inline]
    fn weigh(&mut self, claim: f32, fading: f32) -> f32 {
        self.trace += fading * claim;
        self.owed += fading * claim * claim;
        ramp(self.owed / (claim * claim + FLOOR * FLOOR), Self::PATIENCE)
    }
}

/// Zero at `none`, one at `full`, and straight between.
#[inline]
fn ramp(value: f32, (none, full): (f32, f32)) -> f32 {
    ((value - none) * (1.0 / (full - none))).clamp(0.0, 1.0)
}
