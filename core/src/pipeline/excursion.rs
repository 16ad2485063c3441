//! Spells of readings or rewards past the fences of the design.
//!
//! While such a spell lasts, nothing tells a new world from a failed sensor, so the fences widen and
//! the model learns. If all then comes back to what the log had, it was nonsense, and is undone.

use super::guard::Verdict;
use super::state::Excursion;

/// A spell is over after so many horizons of usual readings and rewards.
const HOME_HORIZONS: f32 = 2.0;
/// Each spell of rewards that was undone makes that wait 2 to this power longer, since what keeps
/// coming back is real.
const LONGER: u16 = 2;
const MOST_RETURNS: u16 = 12;
/// What was learned in a spell of fewer horizons is kept. It may have been a true burst, and the
/// weights have not lost what they knew.
const LASTING_HORIZONS: f32 = 3.0;
/// A model that had no log takes a spell of so many for its world.
const SETTLED_HORIZONS: f32 = 100.0;

/// What was past its fence.
#[derive(Clone, Copy)]
pub(super) enum Stray {
    Reading = 1,
    Reward = 2,
}

impl Excursion {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.away.to_bits() != 0
    }

    #[inline]
    pub fn is_lasting(&self) -> bool {
        self.away.to_bits() >= LASTING_HORIZONS.to_bits()
    }

    #[inline]
    pub fn is_for_good(&self) -> bool {
        self.away.to_bits() >= SETTLED_HORIZONS.to_bits()
    }

    #[inline]
    pub fn end(&mut self) {
        (self.away, self.home, self.learned) = (0.0, 0.0, 0);
    }

    /// Notes a reading or a reward, in a row that takes the share `recency` of a horizon. Says whether
    /// this is the first row to be learned from in a lasting spell, which the weights know nothing of.
    #[inline]
    pub fn note(&mut self, what: Stray, verdict: Verdict, recency: f32) -> bool {
        if matches!(verdict, Verdict::Abroad | Verdict::Wild) {
            (self.away, self.home) = (self.away + recency, 0.0);
        }
        let is_first = verdict == Verdict::Abroad && self.learned == 0;
        self.learned |= if verdict == Verdict::Abroad {
            what as u16
        } else {
            0
        };
        is_first && self.is_lasting()
    }

    /// Notes a row inside the fences, whose readings may have `returned` from where their scaling
    /// had followed them. If that ends the spell, it says whether the weights are to be forgotten.
    pub fn rest(&mut self, returned: bool, recency: f32) -> Option<bool> {
        self.home += recency;
        let longer = if returned {
            1
        } else {
            1_u32 << (LONGER * self.returns.min(MOST_RETURNS))
        };
        if self.home <= HOME_HORIZONS * longer as f32 {
            return None;
        }
        let of_rewards = self.is_lasting() && self.learned >= Stray::Reward as u16;
        let forgets = of_rewards || (returned && self.learned != 0);
        self.end();
        self.returns = self.returns.saturating_add(of_rewards.into());
        Some(forgets)
    }
}
