//! The features of a config.

use core::iter::once;

use crate::config::{Discount, Encoding, PredictorConfig, Question};
use crate::pipeline::Feature;

/// The time constant of each trend in horizons, and a guess at how much less than its level a
/// reading moves in that time. Every reading has the first two, and a signal has them all.
const TRENDS: [(f32, f32); 5] = [
    (0.25, 3.0),
    (1.0, 2.0),
    (1.0 / 64.0, 6.0),
    (1.0 / 16.0, 4.0),
    (4.0, 1.0),
];
pub(super) const COMMON_TRENDS: usize = 2;
/// The same guess for the size of a signal's changes.
const ACTIVITY_GAIN: f32 = 2.0;
/// Averages over less than a few rows, or over all time, would say nothing.
const HORIZON_ROWS: (f32, f32) = (4.0, 1000.0);
/// Small enough that the anchor is never clipped, and that gradient steps leave its weight alone.
pub(super) const ANCHOR_GAIN: f32 = 1.0 / 1024.0;

/// What one feature stands for. The first number is that of a reading.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Constant,
    Level(usize),
    /// One of [`TRENDS`].
    Trend(usize, usize),
    /// The share of one of so many knots.
    Knot(usize, usize, usize),
    Activity(usize),
    /// The signal's level again, with which an answer can cancel its anchor.
    Anchor(usize),
}

impl PredictorConfig {
    /// The terms, with those that least squares should cover first.
    pub(super) fn terms(&self) -> impl Iterator<Item = Term> + use<> {
        let (signal, encoding) = (self.readings.saturating_sub(1), self.encoding);
        let own = (0..TRENDS.len()).map(move |span| Term::Trend(signal, span));
        let own = own.chain(once(Term::Activity(signal)));
        let levels = (0..self.levels()).map(move |place| match encoding {
            Encoding::Knots(knots @ 1..) => Term::Knot(place / knots, place % knots, knots),
            _ => Term::Level(signal - place),
        });
        let trends = (0..self.common_trends())
            .map(|place| Term::Trend(place / COMMON_TRENDS, place % COMMON_TRENDS));
        once(Term::Constant)
            .chain(own.take(self.own_history()))
            .chain(levels)
            .chain(trends)
            .chain(once(Term::Anchor(signal)).take(self.anchors()))
    }

    /// How many terms there are. The count saturates rather than overflows.
    pub(super) const fn features(&self) -> usize {
        let others = self.memories().saturating_add(1 + self.anchors());
        self.levels().saturating_add(others)
    }

    /// How many of them remember.
    pub(super) const fn memories(&self) -> usize {
        self.common_trends().saturating_add(self.own_history())
    }

    pub(super) const fn anchors(&self) -> usize {
        matches!(self.question, Question::Signal) as usize
    }

    pub(super) const fn levels(&self) -> usize {
        match self.encoding {
            Encoding::Knots(knots) => self.readings.saturating_mul(knots),
            _ => self.readings,
        }
    }

    const fn own_history(&self) -> usize {
        match self.encoding {
            Encoding::Trends => self.anchors() * (TRENDS.len() + 1),
            _ => 0,
        }
    }

    const fn common_trends(&self) -> usize {
        match self.encoding {
            Encoding::Trends => {
                (self.readings.saturating_sub(self.anchors())).saturating_mul(COMMON_TRENDS)
            }
            _ => 0,
        }
    }
}

impl Term {
    pub fn feature(self, discount: Discount) -> Feature {
        let memory = |horizons: f32| match discount {
            Discount::Horizon(ticks) => (horizons * ticks).min(f32::MAX),
            Discount::PerStep(discount) => {
                let rows = (1.0 / (1.0 - discount)).clamp(HORIZON_ROWS.0, HORIZON_ROWS.1);
                horizons * rows / (horizons * rows + 1.0)
            }
        };
        let (kind, source, parameter, centre, gain) = match self {
            Self::Constant => (Feature::CONSTANT, 0, 0.0, 0.0, 1.0),
            Self::Level(reading) => (Feature::LEVEL, reading, 0.0, 0.0, 1.0),
            Self::Trend(reading, span) => {
                let (horizons, gain) = TRENDS.get(span).copied().unwrap_or_default();
                (Feature::TREND, reading, memory(horizons), 0.0, gain)
            }
            // The knots at the ends keep their share beyond them, so they are ramps: 2 · share − 1.
            Self::Knot(reading, 0, _) => (Feature::RAMP, reading, 0.0, 0.5, -2.0),
            Self::Knot(reading, knot, knots) if knot + 1 == knots => {
                (Feature::RAMP, reading, 0.0, knot as f32 - 0.5, 2.0)
            }
            Self::Knot(reading, knot, _) => (Feature::TENT, reading, 0.0, knot as f32, 1.0),
            Self::Activity(reading) => {
                (Feature::ACTIVITY, reading, memory(1.0), 0.0, ACTIVITY_GAIN)
            }
            Self::Anchor(reading) => (Feature::LEVEL, reading, 0.0, 0.0, ANCHOR_GAIN),
        };
        Feature {
            kind,
            source: source as u16,
            parameter,
            centre,
            gain,
        }
    }
}
