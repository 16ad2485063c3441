//! Falls back on persistence where the network has not been beating it.
//!
//! Persistence predicts the signal's present value c. Call what the network adds to that its departure,
//! u, and let y = G − c be what really came. The network's squared error exceeds persistence's by
//! u² − 2uy, and the blend c + w·u has the least at w = Σuy / Σu².
//!
//! y is not known for a horizon or more, but it is the discounted sum of the coming changes of c.
//! So Σuy is the sum of each change times a discounted trace of past departures, which needs no
//! history. A departure is charged its u² at once and credited only as it comes true, which errs toward
//! persistence. Two records are kept in this way, and a departure must pass both.
//!
//! All sizes are in units of the values' scale, and all times in horizons.

use crate::codec::record;

/// Keeps the sums finite.
const LARGEST: f32 = 1e6;
/// Added to what decays, to keep it out of the slow subnormal numbers.
const FLOOR: f32 = 1e-15;

#[derive(Clone, Copy, Debug)]
pub(super) struct Blend {
    /// Departures are judged apart by size, in bands a factor of eight wide. A network can be right
    /// about large moves while its small ones are noise, and a size never seen has earned nothing.
    bands: [Band; 6],
    regret: Regret,
}

/// How far the departures of one size have come true.
#[derive(Clone, Copy, Debug)]
struct Band {
    /// The discounted sum of past departures.
    trace: f32,
    /// Σuy.
    covariance: f32,
    /// Σu².
    variance: f32,
}

/// How far the network's recent squared error exceeds persistence's. Gains are not saved up, so
/// that a quiet spell after a wild one is judged on its own small scale.
#[derive(Clone, Copy, Debug)]
struct Regret {
    excess: f32,
    /// The moving average of the departures.
    trace: f32,
    /// The signal minus its moving average: about the size of persistence's recent error.
    movement: f32,
}

record!(Blend { bands, regret });
record!(Band {
    trace,
    covariance,
    variance
});
record!(Regret {
    excess,
    trace,
    movement
});

impl Blend {
    pub const ZERO: Self = Self {
        bands: [Band {
            trace: 0.0,
            covariance: 0.0,
            variance: 0.0,
        }; 6],
        regret: Regret {
            excess: 0.0,
            trace: 0.0,
            movement: 0.0,
        },
    };

    /// Credits earlier departures with the signal's `change` over a step, and then fades them.
    #[inline]
    pub fn settle(&mut self, change: f32, termination: f32) {
        let change = change.clamp(-LARGEST, LARGEST);
        for band in &mut self.bands {
            band.settle(change, termination);
        }
        self.regret.settle(change, termination);
    }

    /// Records the network's `departure`, and gives the share of it to believe.
    #[inline]
    pub fn weigh(&mut self, departure: f32, termination: f32) -> f32 {
        let departure = departure.clamp(-LARGEST, LARGEST);
        // The bands part at 2⁻⁷·⁵, 2⁻⁴·⁵ and so on, read off the exponent of the square.
        let half_octaves =
            ((departure * departure).to_bits() >> 23).saturating_sub(127 - 21) as usize;
        let band = &mut self.bands[(half_octaves / 6).min(5)];
        band.weigh(departure, termination) * self.regret.weigh(departure, termination)
    }

    /// Drops the departures that are still open, since what follows them will not be seen.
    pub fn interrupt(&mut self) {
        self.bands.iter_mut().for_each(|band| band.trace = 0.0);
        self.regret = Regret {
            trace: 0.0,
            movement: 0.0,
            ..self.regret
        };
    }
}

impl Band {
    /// Time spent in the band over which its record fades.
    const MEMORY: f32 = 4.0;
    /// One windfall must not pay for a long run of false departures.
    const MOST_CREDIT: f32 = 1.5;
    /// Belief rises from none to full as the share borne out rises between these. Noise does not
    /// reach the first, and open departures keep even a perfect network from reaching one.
    const BELIEF: (f32, f32) = (0.25, 0.65);

    #[inline]
    fn settle(&mut self, change: f32, termination: f32) {
        self.covariance += change * self.trace;
        self.trace = (1.0 - termination) * self.trace + FLOOR;
    }

    #[inline]
    fn weigh(&mut self, departure: f32, termination: f32) -> f32 {
        let keep = 1.0 - termination / Self::MEMORY;
        self.trace += departure;
        self.covariance = keep * self.covariance.min(Self::MOST_CREDIT * self.variance);
        self.variance = keep * self.variance + departure * departure + FLOOR * FLOOR;
        ramp(self.covariance / self.variance, Self::BELIEF)
    }
}

impl Regret {
    const MEMORY: f32 = 32.0;
    /// The share of persistence's own squared error that is forgiven.
    const ALLOWANCE: f32 = 0.5;
    /// Belief in a departure falls from full to none as the regret grows from two horizons' worth of
    /// such departures to three. True departures run up about one before they are paid.
    const PATIENCE: (f32, f32) = (3.0, 2.0);

    #[inline]
    fn settle(&mut self, change: f32, termination: f32) {
        self.movement = (1.0 - termination) * (self.movement + change) + FLOOR;
        let credit = 2.0 * change * self.trace
            + termination * Self::ALLOWANCE * self.movement * self.movement;
        self.excess = ((1.0 - termination / Self::MEMORY) * self.excess - credit).max(0.0);
        self.trace = (1.0 - termination) * self.trace + FLOOR;
    }

    #[inline]
    fn weigh(&mut self, departure: f32, termination: f32) -> f32 {
        self.trace += termination * departure;
        self.excess += termination * departure * departure;
        ramp(
            self.excess / (departure * departure + FLOOR * FLOOR),
            Self::PATIENCE,
        )
    }
}

/// Zero at `none`, one at `full`, and straight between.
#[inline]
fn ramp(value: f32, (none, full): (f32, f32)) -> f32 {
    ((value - none) * (1.0 / (full - none))).clamp(0.0, 1.0)
}
