//! How far to believe a departure: the network's share of it, its interval, and the fallback on
//! persistence.
//!
//! An average's answer is its signal's present value plus w·y, where y is the learned departure and
//! w the trust in it. A model that is sound in busy times can go on claiming large moves when the
//! world has gone still. So claims that are bold beside persistence's recent error σ are judged apart,
//! in bands by their size, and each band's trust learns by normalised TD(1):
//!
//! ```text
//! w ← w + zδ      z ← γz + η y / (y² + σ²)
//! ```
//!
//! In a vigilant design the other heads fall back too: a sum and a chance on their means, and a wait
//! on a straight line. A window's trust learns from pending rows, apart for claims that the event is
//! nearer and that it is further off. So does that of a value at a fixed time, for rises and falls.

use super::maths::{approach, exceeds, flush, greatest, least, within};
use super::records::{Head, Settings};
use super::state::{BANDS, Calibration, Outcome, Recent, Traces};

/// A claim is bold if it is this many times persistence's recent error.
const BOLD: f32 = 1.5;
/// The edges between bold claims' bands, in typical departures. A solar panel's claims are all bold
/// at night, when the small ones are noise and the large ones are the dawn.
const EDGES: [f32; 2] = [0.25, 1.0];
/// Trust past 1 counts as 1. The reserve keeps a sound model's answers clear of the noise in it.
const MOST_TRUST: f32 = 1.25;
/// η for each horizon, for modest claims and for bold ones, which say more and can do more harm.
const TRUST_RATES: [f32; 2] = [0.025, 0.1];
/// η for each window.
const WINDOW_RATE: f32 = 0.15;
/// Its σ² is this many times its rule's squared error, over so many windows.
const WINDOW_CAUTION: f32 = 3.0;
const RECENT_WINDOWS: f32 = 5.0;
/// Rewards and events are too noisy for their trust to stay near 1 by itself. So it is drawn up by
/// this share, and falls only for claims of which less than the rest comes true.
const LENIENCE: f32 = 1.0 / 3.0;
/// With that to steady it, a sum's trust can learn this many times faster.
const LENIENT_HASTE: f32 = 4.0;
/// A head's recency is that of a part of its window, of which there are so many.
pub(super) const PARTS_OF_WINDOW: f32 = 4.0;
/// A window has two bands to spare. One is for its claims while it is dormant. The other counts up to
/// 1 while it is awake, over so many windows.
const DORMANT: usize = 2;
const CALM: usize = 3;
const WAKING_WINDOWS: f32 = 16.0;
/// The network's share is one number, so it can forget this many times faster than least squares.
const SHARE_HASTE: f32 = 6.0;
/// The same for a window, whose outcomes are noisier.
const WINDOW_HASTE: f32 = 1.5;
/// It rests on at least so many outcomes, and at most so many horizons.
const SHARE_OUTCOMES: f32 = 30.0;
const SHARE_HORIZONS: f32 = 1000.0;
/// How far one outcome moves an interval's width.
const QUANTILE_RATE: f32 = 0.05;
/// The quantile stays within these, from where it can soon come back.
const QUANTILES: [f32; 2] = [1e-3, 1e3];

/// A departure, as the fallback sees it.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    band: usize,
    /// η y / (y² + σ²).
    eligibility: f32,
    /// The share by which lenience raises its trust.
    lift: f32,
}

impl Recent {
    /// Follows persistence's recent error, for which a signal's distance from its moving average
    /// stands in.
    #[inline]
    pub fn follow(&mut self, change: f32, discount: f32, recency: f32) {
        self.movement = flush(discount * (self.movement + change));
        approach(&mut self.swing, self.movement.abs(), 0.5 * recency);
    }
}

impl Claim {
    /// `swing` is σ, and `recency` is 1 − γ.
    pub fn new(departure: f32, swing: f32, recency: f32, is_lenient: bool) -> Self {
        let is_bold = departure.abs() > BOLD * swing;
        let larger = EDGES.iter().filter(|&&edge| exceeds(departure, edge));
        let band = if is_bold { 1 + larger.count() } else { 0 };
        let rate = if is_bold {
            TRUST_RATES[1]
        } else {
            TRUST_RATES[0]
        };
        let variance = departure * departure + swing * swing;
        let eligibility = match variance > 0.0 {
            true => rate * recency * (departure / variance),
            false => 0.0,
        };
        if !is_lenient {
            return Self {
                band,
                eligibility,
                lift: 0.0,
            };
        }
        let eligibility = LENIENT_HASTE * eligibility;
        let lift = LENIENCE * flush(eligibility * departure);
        Self {
            band,
            eligibility,
            lift,
        }
    }
}

impl Calibration {
    pub fn new(head: &Head) -> Self {
        Self {
            share: head.share,
            evidence: 0.0,
            trust: [MOST_TRUST; BANDS],
            quantile: head.quantile,
            usual: head.activity,
        }
    }

    /// The network's share as it counts.
    #[inline]
    pub fn mix(&self) -> f32 {
        least(1.0, self.share)
    }

    /// The share of a claim to believe.
    #[inline]
    pub fn trust_in(&self, claim: &Claim) -> f32 {
        least(1.0, super::words::at(&self.trust, claim.band))
    }

    /// Credits earlier claims with a TD `error`, lets them `decay`, and notes the latest.
    pub fn learn_trust(&mut self, traces: &mut Traces, claim: Claim, error: f32, decay: f32) {
        for (band, (trust, trace)) in self.trust.iter_mut().zip(&mut traces.trust).enumerate() {
            if trace.to_bits() != 0 {
                *trust = flush(within(*trust + *trace * error, 0.0, MOST_TRUST));
                *trace = flush(decay * *trace);
            }
            if band == claim.band {
                *trace = flush(*trace + claim.eligibility);
                if claim.lift.to_bits() != 0 {
                    *trust = least(*trust + claim.lift * *trust, MOST_TRUST);
                }
            }
        }
    }

    /// The share to believe of a window's `claim` beyond its simple rule.
    #[inline]
    pub fn trust_in_window(&self, claim: f32, is_dormant: bool) -> f32 {
        least(
            1.0,
            super::words::at(&self.trust, band_of(claim, is_dormant)),
        )
    }

    /// Whether an event has lately come from further off than any did in the log.
    #[inline]
    pub fn is_awake(&self) -> bool {
        self.trust[CALM] < 1.0
    }

    /// Notes such an event.
    pub fn wake(&mut self) {
        self.trust[CALM] = 0.0;
    }

    /// Notes a row that is so far off.
    pub fn tire(&mut self, head: &Head) {
        self.trust[CALM] = least(
            MOST_TRUST,
            self.trust[CALM] + head.recency * (1.0 / (PARTS_OF_WINDOW * WAKING_WINDOWS)),
        );
    }

    /// Credits such a claim with the error of the answer that it led to. `variance` follows the
    /// rule's squared error.
    pub fn judge_window(
        &mut self,
        settings: &Settings,
        head: &Head,
        (claim, outcome, is_dormant): (f32, &Outcome, bool),
        variance: &mut f32,
    ) {
        let part = if head.waits() {
            1.0 / PARTS_OF_WINDOW
        } else {
            1.0
        };
        let windows = least(1.0, settings.stride_rows * head.recency * part);
        if let Some(trust) = self
            .trust
            .get_mut(band_of(claim, is_dormant))
            .filter(|_| claim.to_bits() != 0)
        {
            let error = flush(outcome.value - outcome.answered);
            let missed = flush(error + least(1.0, *trust) * claim);
            let step = WINDOW_RATE * windows * claim / (claim * claim + WINDOW_CAUTION * *variance);
            *trust = flush(within(
                *trust + step * flush(error + LENIENCE * *trust * claim),
                0.0,
                MOST_TRUST,
            ));
            approach(variance, missed * missed, windows * (1.0 / RECENT_WINDOWS));
        }
    }

    /// Widens an interval that missed, and narrows one that did not.
    pub fn learn_quantile(&mut self, settings: &Settings, outcome: &Outcome) {
        let missed = (outcome.value - outcome.answered).abs() > outcome.width;
        let excess = if missed { 1.0 } else { 0.0 } - settings.miss_rate;
        let quantile = self.quantile * (1.0 + QUANTILE_RATE * excess);
        self.quantile = within(quantile, QUANTILES[0], QUANTILES[1]);
    }

    /// Moves the network's share toward the ridge regression of outcomes on its lead.
    pub fn learn_share(&mut self, settings: &Settings, head: &Head, outcome: &Outcome) {
        let slowest = head.recency * (1.0 / SHARE_HORIZONS);
        let haste = if head.waits() {
            WINDOW_HASTE
        } else {
            SHARE_HASTE
        };
        let forgetting = greatest(haste * settings.forgetting, slowest);
        let rate = least(1.0 / SHARE_OUTCOMES, settings.stride_rows * forgetting);
        approach(&mut self.evidence, outcome.lead * outcome.lead, rate);
        let error = flush(outcome.value - outcome.linear - self.share * outcome.lead);
        let slope = outcome.lead * error + head.penalty * (head.share - self.share);
        let curvature = self.evidence + head.penalty;
        if curvature > 0.0 {
            let moved = self.share + rate * slope / curvature;
            self.share = flush(within(moved, 0.0, greatest(1.0, head.share)));
        }
    }
}

/// The band of a window's claim.
#[inline]
fn band_of(claim: f32, is_dormant: bool) -> usize {
    if is_dormant {
        DORMANT
    } else {
        usize::from(claim > 0.0)
    }
}
