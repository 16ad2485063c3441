//! From raw readings to the network's features.

use super::channel::{Channel, Scaling, Trust, clip, gain_of};
use crate::pipeline::LIMIT;
use crate::slices::{rows_mut, take};
use crate::{Discount, Encoding, Error, PredictorConfig, Setting};

/// Observations from which a predictor with no given scaling estimates its own.
pub(super) const WARM_UP: u32 = 1024;
/// Observations before that estimate is good enough to guard and to learn with.
pub(super) const SETTLING: u32 = 16;
/// Unscaled features may be this large.
const RAW_LIMIT: f32 = 1e6;

/// A reading minus its moving average, in its own spreads, and the gain that makes it so.
type Trend = [f32; 2];

/// The part of a predictor's memory that concerns its readings.
pub(super) struct Inputs<'a> {
    encoding: Encoding,
    channels: &'a mut [[f32; Channel::WORDS]],
    /// The fast and the slow trend of each reading; empty for other encodings.
    trends: &'a mut [[Trend; 2]],
    /// The features of the latest observation.
    pub features: &'a mut [f32],
    /// Those of the observation before; empty in a frozen predictor.
    pub previous: &'a mut [f32],
}

/// What the guard makes of an observation.
#[derive(Clone, Copy)]
pub(super) struct Screening {
    /// Of the least trusted reading.
    pub worst: Trust,
    /// Of the last reading.
    pub signal: Trust,
}

impl<'a> Inputs<'a> {
    #[inline]
    pub fn new(config: &PredictorConfig, mut words: &'a mut [f32]) -> Self {
        let inputs = config.shape().inputs;
        let features = take(&mut words, inputs);
        let channels = take(&mut words, config.readings * Channel::WORDS)
            .as_chunks_mut()
            .0;
        let trends = take(&mut words, config.readings * config.trend_words())
            .as_chunks_mut()
            .0;
        let (trends, previous) = (trends.as_chunks_mut().0, take(&mut words, inputs));
        Self {
            encoding: config.encoding,
            channels,
            trends,
            features,
            previous,
        }
    }

    pub fn standardises(&self) -> bool {
        matches!(self.encoding, Encoding::Standard | Encoding::Trends)
    }

    /// Sets up zeroed words for readings of which nothing is known yet.
    pub fn open(&mut self) {
        let largest = if self.encoding == Encoding::Raw {
            RAW_LIMIT
        } else {
            LIMIT
        };
        self.channels
            .iter_mut()
            .for_each(|words| Channel::new(words).open(largest));
    }

    /// Turns scaled readings back into raw ones.
    pub fn unscale(&mut self, readings: &mut [f32]) {
        for (reading, words) in readings.iter_mut().zip(self.channels.iter_mut()) {
            let Channel { centre, gain, .. } = Channel::new(words);
            *reading = *centre + if *gain > 0.0 { *reading / *gain } else { 0.0 };
        }
    }

    /// Fixes one reading's scaling. While others are still `warming`, it gives whether any is left.
    pub fn set_scaling(
        &mut self,
        index: usize,
        scaling: &Scaling,
        warming: bool,
    ) -> Result<bool, Error> {
        scaling.check()?;
        let (centre, gain) = match self.encoding {
            Encoding::Raw => return Err(Error::Setting(Setting::Scaling)),
            Encoding::Knots(knots) => (
                scaling.low,
                gain_of((scaling.high - scaling.low) / (knots - 1) as f32),
            ),
            Encoding::Standard | Encoding::Trends => (scaling.centre, gain_of(scaling.spread)),
        };
        let words = self
            .channels
            .get_mut(index)
            .ok_or(Error::Setting(Setting::Scaling))?;
        *words = Default::default();
        let mut channel = Channel::new(words);
        (*channel.centre, *channel.gain, *channel.reading) = (centre, gain, scaling.centre);
        channel.set_fence(scaling);
        channel.mark_given(warming);
        if let Some(trends) = self.trends.get_mut(index) {
            *trends = scaling.trend_spreads.map(|spread| [0.0, gain_of(spread)]);
        }
        let mut channels = self.channels.iter_mut().map(Channel::new);
        let left = warming && channels.any(|channel| !channel.is_given());
        if warming && !left {
            for words in self.channels.iter_mut() {
                Channel::new(words).mark_given(false);
            }
        }
        Ok(left)
    }

    /// Passes finite `readings` through the guard and into the history, of which the share `keep`
    /// stays for each trend.
    #[inline]
    pub fn admit(
        &mut self,
        readings: &[f32],
        lasting: bool,
        learning: bool,
        keep: [f32; 2],
    ) -> Screening {
        let mut screening = Screening {
            worst: Trust::Usual,
            signal: Trust::Usual,
        };
        let mut trends = self.trends.iter_mut();
        for (words, &reading) in self.channels.iter_mut().zip(readings) {
            let mut channel = Channel::new(words);
            let before = *channel.reading;
            screening.signal = channel.admit(reading, lasting);
            if screening.signal != Trust::Usual {
                screening.worst = screening.worst.max(screening.signal);
                if learning {
                    channel.give_way(reading, screening.signal);
                }
            }
            // Kept as a difference, since an average near 101,325 could not move by 0.001. The
            // last term keeps that of a steady reading out of the slow subnormal numbers.
            let change = *channel.reading - before;
            for ([trend, gain], keep) in trends.next().into_iter().flatten().zip(keep) {
                *trend = keep * (*trend + change * *gain) + 1e-12;
            }
        }
        screening
    }

    /// The last good value of the last reading.
    pub fn last_signal(&mut self) -> f32 {
        self.channels
            .last_mut()
            .map_or(0.0, |words| *Channel::new(words).reading)
    }

    /// Takes the `count`th observation into the estimates of the scaling.
    pub fn warm_up(&mut self, count: u32) {
        for (index, words) in self.channels.iter_mut().enumerate() {
            let mut channel = Channel::new(words);
            if !channel.is_given() {
                channel.warm_up(count, count >= SETTLING);
                guess_trend_gains(self.trends.get_mut(index), *channel.gain);
            }
        }
    }

    /// Keeps the scaling useful as the readings move away from what it was made for.
    #[inline]
    pub fn adapt(&mut self) {
        for (index, words) in self.channels.iter_mut().enumerate() {
            let mut channel = Channel::new(words);
            if *channel.gain == 0.0 {
                *channel.gain = gain_of((*channel.reading - *channel.centre).abs());
                guess_trend_gains(self.trends.get_mut(index), *channel.gain);
            }
            channel.follow_drift();
        }
    }

    /// Writes the features of the readings that were admitted last.
    #[inline]
    pub fn encode(&mut self) {
        let rest = encode_levels(self.encoding, self.channels, self.features, |channel| {
            *channel.reading
        });
        for (feature, [trend, _]) in rest.iter_mut().zip(self.trends.as_flattened()) {
            *feature = clip(*trend);
        }
    }

    /// Writes the features that `readings` would have after holding steady for long.
    pub fn encode_steady(&mut self, readings: &[f32]) {
        let mut readings = readings.iter();
        let next = |channel: &Channel<'_>| {
            readings
                .next()
                .map_or(0.0, |&reading| channel.fenced(reading))
        };
        encode_levels(self.encoding, self.channels, self.features, next).fill(0.0);
    }
}

/// Writes all features but the trends, and gives the place for those.
#[inline]
fn encode_levels<'a>(
    encoding: Encoding,
    channels: &mut [[f32; Channel::WORDS]],
    mut features: &'a mut [f32],
    mut reading: impl FnMut(&Channel<'_>) -> f32,
) -> &'a mut [f32] {
    let count = channels.len();
    let scaled = channels
        .iter_mut()
        .map(Channel::new)
        .map(|channel| channel.scaled(reading(&channel)));
    if let Encoding::Knots(knots) = encoding {
        features.fill(0.0);
        for (shares, position) in rows_mut(features, knots).zip(scaled) {
            let position = position.max(0.0).min((knots - 1) as f32);
            let below = position as usize;
            let above = position - below as f32;
            for (share, value) in shares.iter_mut().skip(below).zip([1.0 - above, above]) {
                *share = value;
            }
        }
        return &mut [];
    }
    for (feature, scaled) in take(&mut features, count).iter_mut().zip(scaled) {
        *feature = if encoding == Encoding::Raw {
            scaled.clamp(-RAW_LIMIT, RAW_LIMIT)
        } else {
            clip(scaled)
        };
    }
    // The network has no biases, so all but raw features get a constant.
    take(&mut features, 1).fill(1.0);
    features
}

fn guess_trend_gains(trends: Option<&mut [Trend; 2]>, gain: f32) {
    for [_, trend_gain] in trends.into_iter().flatten() {
        *trend_gain = 2.0 * gain;
    }
}

/// How much of the fast and the slow trend outlasts a step whose 1 − γ is `termination`.
pub(super) fn trend_memory(discount: Discount, termination: f32) -> [f32; 2] {
    let slow = match discount {
        // Averages over less than a few steps, or over all time, would say nothing.
        Discount::PerStep(_) => (1.0 - termination).clamp(0.8, 0.999),
        Discount::Horizon(_) => 1.0 - termination,
    };
    [(slow * slow) * (slow * slow), slow]
}
