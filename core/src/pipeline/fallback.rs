//! How far to believe a departure: the network's share of it, and the fallback on persistence.
//!
//! An average's answer is its signal's present value plus w·y, where y is the learned departure and
//! w the trust in it. A model that is sound in busy times can go on claiming large moves when the
//! world has gone still. So claims are judged apart by their size beside the recent activity, and
//! each band's trust learns by normalised TD(1):
//!
//! ```text
//! w ← w + zδ      z ← γz + η y / (y² + σ²)
//! ```
//!
//! σ² is the variance that noise of that activity gives a return.

use super::maths::{approach, flush, least, within};
use super::records::Head;
use super::state::{Calibration, Outcome, Traces};

/// Each band holds claims four times as large as the one before.
pub(super) const BANDS: usize = 4;
/// The trust in each band before any evidence. A claim that a steady move at the recent pace could
/// not meet has to earn it.
const FIRST_TRUST: [f32; BANDS] = [MOST_TRUST, MOST_TRUST, 0.0, 0.0];
/// Trust past 1 counts as 1. The reserve keeps a sound model's answers clear of the noise in it.
const MOST_TRUST: f32 = 1.25;
/// η, for each horizon.
const TRUST_RATE: f32 = 0.1;
/// The network's share rests on this many horizons.
const SHARE_HORIZONS: f32 = 30.0;

/// A departure, as the fallback sees it.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    band: usize,
    /// η y / (y² + σ²).
    eligibility: f32,
}

impl Claim {
    /// `activity` is the mean size of the signal's recent changes, and `recency` is 1 − γ.
    pub fn new(departure: f32, activity: f32, recency: f32) -> Self {
        let (pace, mut edge, mut band) = (departure.abs() * recency, 0.5 * activity, 0);
        while band + 1 < BANDS && pace > edge {
            (edge, band) = (4.0 * edge, band + 1);
        }
        let variance = departure.abs() * pace + activity * activity;
        let eligibility = match variance > 0.0 {
            true => TRUST_RATE * recency * (departure * recency / variance),
            false => 0.0,
        };
        Self { band, eligibility }
    }
}

impl Calibration {
    pub fn new(head: &Head) -> Self {
        Self {
            share: head.share,
            evidence: 0.0,
            trust: FIRST_TRUST,
            quantile: head.quantile,
            usual: head.activity,
        }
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
            }
        }
    }

    /// Moves the network's share toward the ridge regression of outcomes on its lead. The outcome
    /// stands for so many `rows`.
    pub fn learn_share(&mut self, head: &Head, outcome: &Outcome, rows: f32) {
        let rate = least(1.0, rows * head.recency) / SHARE_HORIZONS;
        approach(&mut self.evidence, outcome.lead * outcome.lead, rate);
        let error = flush(outcome.value - outcome.linear - self.share * outcome.lead);
        let slope = outcome.lead * error + head.penalty * (head.share - self.share);
        let curvature = self.evidence + head.penalty;
        if curvature > 0.0 {
            self.share = flush(within(self.share + rate * slope / curvature, 0.0, 1.0));
        }
    }
}
