//! The time between observations, and the phase of each period.

use super::Pipeline;
use super::maths::decay;
use super::records::{Horizon, Settings};
use super::stages::{Linked, Stages};
use super::state::count;

/// An elapsed time of half the clock's range or more is a step back.
const FORWARD: u32 = u32::MAX / 2;

impl Horizon {
    /// γ for a step of so many `ticks`.
    #[inline]
    pub fn discount(&self, ticks: u32) -> f32 {
        if self.timed == 0 {
            1.0 - self.length
        } else {
            decay(ticks as f32 / self.length)
        }
    }
}

impl Settings {
    /// Whether a step of so many `ticks` breaks a run. One that has no longest step has no clock.
    #[inline]
    pub fn is_gap(&self, ticks: u32) -> bool {
        self.longest_step != 0 && ticks > self.longest_step.min(FORWARD)
    }
}

impl<L: Linked> Pipeline<'_, L> {
    /// Says that the next observation comes at `time` since the origin of the periods: in ticks
    /// or, for periods that count rows, in `rows`. Call it after a reboot. Otherwise the origin is
    /// the zero of the ticks, or the first row.
    pub fn set_clock(&mut self, ticks: u64, rows: u64) {
        for (phase, period) in self.state.phases.iter_mut().zip(self.design.periods) {
            let time = if period.timed == 0 { rows } else { ticks };
            *phase = time.checked_rem(period.length.into()).unwrap_or(0) as u32;
        }
        self.run.phased = 1;
    }

    /// Moves the phases on to an observation, whether or not that is refused. Only differences of
    /// ticks are used, so the counter may wrap.
    pub(super) fn advance_phases(&mut self, ticks: u32) {
        let before = core::mem::replace(&mut self.run.phase_ticks, ticks);
        if core::mem::take(&mut self.run.phased) != 0 {
            return;
        }
        let elapsed = ticks.wrapping_sub(before);
        for (phase, period) in self.state.phases.iter_mut().zip(self.design.periods) {
            let length = period.length.max(1);
            let forward = match period.timed {
                0 => 1,
                _ if elapsed > FORWARD && before != 0 => length - elapsed.wrapping_neg() % length,
                _ => elapsed % length,
            };
            *phase = phase.wrapping_add(forward);
            if *phase >= length {
                *phase -= length;
            }
        }
    }

    /// Moves to `ticks`, and gives the ticks since the last observation unless a new run starts.
    pub(super) fn advance_clock(&mut self, ticks: u32) -> Option<u32> {
        let elapsed = ticks.wrapping_sub(core::mem::replace(&mut self.run.ticks, ticks));
        if core::mem::replace(&mut self.run.running, 1) == 0 {
            return None;
        }
        let (settings, counters) = (self.design.settings, &mut self.common.counters);
        if L::STAGES.has(Stages::CLOCK) && settings.longest_step != 0 {
            let [shortest, longest] = settings.usual_steps;
            if elapsed < shortest || elapsed > longest {
                count(&mut counters.odd_steps);
            }
            if elapsed == 0 {
                count(&mut counters.repeated_times);
            }
            if settings.is_gap(elapsed) {
                count(match elapsed > FORWARD {
                    true => &mut counters.backward_times,
                    false => &mut counters.long_steps,
                });
                return None;
            }
        }
        Some(elapsed)
    }

    /// The length of a step of so many `ticks`: in ticks if `timed`, and otherwise one row.
    #[inline(always)]
    pub(super) fn length_of(timed: bool, ticks: u32) -> f32 {
        if L::STAGES.has(Stages::CLOCK) && timed {
            ticks as f32
        } else {
            1.0
        }
    }
}
