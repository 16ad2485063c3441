//! Spells of readings or rewards past the fences of the design.
//!
//! While such a spell lasts, nothing tells a new world from a failed sensor, so the fences widen and
//! the model learns. If all then comes back to what the log had, it was nonsense, and is undone.

use super::guard::Verdict;
use super::state::Excursion;

/// A spell is over after so many horizons of usual readings.
const HOME_HORIZONS: f32 = 2.0;
/// Each one that was undone makes that wait 2 to this power longer, since what comes back is real.
const LONGER: u16 = 2;
const MOST_RETURNS: u16 = 12;
/// What was learned in a spell of fewer horizons is kept. It may have been a true burst, and the
/// weights have not lost what they knew.
const LASTING_HORIZONS: f32 = 3.0;

/// What the end of a spell calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Homecoming {
    CloseFences,
    ForgetWeights,
}

impl Excursion {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.away.to_bits() != 0
    }

    /// Notes a reading or a reward, in a row that takes the share `recency` of a horizon.
    #[inline]
    pub fn note(&mut self, verdict: Verdict, recency: f32) {
        if matches!(verdict, Verdict::Abroad | Verdict::Wild) {
            (self.away, self.home) = (self.away + recency, 0.0);
            self.learned |= u16::from(verdict == Verdict::Abroad);
        }
    }

    /// Notes a row of usual readings, which may end the spell.
    pub fn rest(&mut self, recency: f32) -> Option<Homecoming> {
        self.home += recency;
        let longer = 1_u32 << (LONGER * self.returns.min(MOST_RETURNS));
        if self.home <= HOME_HORIZONS * longer as f32 {
            return None;
        }
        let is_lasting = self.away >= LASTING_HORIZONS;
        let forgets = is_lasting && self.learned != 0;
        (self.away, self.home, self.learned) = (0.0, 0.0, 0);
        self.returns = self.returns.saturating_add(forgets.into());
        match forgets {
            true => Some(Homecoming::ForgetWeights),
            false => is_lasting.then_some(Homecoming::CloseFences),
        }
    }
}
