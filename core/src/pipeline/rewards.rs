//! What followed the last row: its reward, which has a fence of its own, and its importance ratio.

use super::guard::{Verdict, is_fault_code};
use super::maths::{clip, exceeds, greatest, least, significant};
use super::records::LIMIT;
use super::state::Sequel;

/// A reward this many times larger than any that is known is doubted.
const FENCE: f32 = 64.0;
/// One this many times larger than any of the log is abroad.
const ABROAD: f32 = 8.0;
/// A lone doubted reward widens the fence by this factor, so that one which keeps coming gets in.
const WIDENING: f32 = 8.0;
/// In a spell of them, the fence widens by a factor of e in so many horizons.
const WIDENING_HORIZONS: f32 = 4.0;
/// It closes again over so many.
const CLOSING_HORIZONS: f32 = 100.0;
/// Importance ratios count as this at most. Beyond it, one row would outweigh all others.
const LARGEST_RATIO: f32 = 100.0;

pub(super) struct Rewards<'a> {
    /// The least and the greatest reward that is known to come.
    pub known: &'a mut [f32; 2],
    pub sequel: &'a mut Sequel,
}

impl Rewards<'_> {
    /// Adds `reward` unless it is a glitch or wild, beside the rewards of the log, which are `usual`.
    pub fn add(&mut self, reward: f32, usual: [f32; 2]) -> Verdict {
        let (total, known) = (self.sequel.reward + reward, largest(*self.known));
        let doubted = exceeds(total, FENCE * known);
        if exceeds(total, LIMIT) || (doubted && is_fault_code(total)) {
            return Verdict::Glitch;
        }
        if doubted && known > 0.0 {
            return Verdict::Wild;
        }
        let [low, high] = *self.known;
        *self.known = [least(low, total), greatest(high, total)];
        self.sequel.reward = total;
        match largest(usual) {
            usual if usual > 0.0 && exceeds(total, ABROAD * usual) => Verdict::Abroad,
            _ => Verdict::Usual,
        }
    }

    /// Widens the fence after a lone wild reward.
    pub fn widen(&mut self) {
        self.scale(WIDENING);
    }

    /// Widens it for a row of a spell of them, which takes the share `recency` of a horizon.
    pub fn widen_slowly(&mut self, recency: f32) {
        self.scale(1.0 + recency * (1.0 / WIDENING_HORIZONS));
    }

    fn scale(&mut self, factor: f32) {
        if !exceeds(largest(*self.known), LIMIT) {
            *self.known = self.known.map(|end| factor * end);
        }
    }

    /// Lets the fence close toward that of the `usual` rewards, if the log had any.
    pub fn close(&mut self, usual: [f32; 2], recency: f32) {
        if largest(usual) > 0.0 {
            for (end, usual) in self.known.iter_mut().zip(usual) {
                *end = significant(*end + recency * (1.0 / CLOSING_HORIZONS) * (usual - *end));
            }
        }
    }

    /// Takes an importance ratio, and says whether it had to be cut.
    pub fn set_ratio(&mut self, ratio: f32) -> bool {
        self.sequel.ratio = clip(ratio, LARGEST_RATIO);
        exceeds(ratio, LARGEST_RATIO)
    }

    /// Starts on what follows a new row.
    #[inline]
    pub fn clear(&mut self) {
        *self.sequel = Sequel {
            reward: 0.0,
            ratio: 1.0,
        };
    }
}

#[inline]
fn largest([low, high]: [f32; 2]) -> f32 {
    greatest(-low, high).abs()
}
