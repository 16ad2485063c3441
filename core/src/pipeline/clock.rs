//! The time between rows, and the phase of each period.
//!
//! A *row* is a call that moves the history on. In a paced design, a call that comes before the
//! model's own step has passed is only a *glance*, so how often it is called changes nothing learned.

use super::build::Build;
use super::maths::decay;
use super::records::{Horizon, Settings};
use super::stages::{Linked, Stages};
use super::state::{Counters, Times, count};

/// An elapsed time of half the clock's range or more is a step back.
const FORWARD: u32 = u32::MAX / 2;
/// A row may come early by this part of the step, as a timer's jitter makes it.
const JITTER: u32 = 16;
/// A call is counted as odd if it comes this many times sooner than the model's own step.
const ODD: u32 = 3;
/// At most so many rows are made up between two calls, which bounds the time of one.
const MOST_MADE_UP: u32 = 256;

/// What is known of the phases: nothing, that they are the next call's, or that they follow the ticks.
const UNSET: u8 = 0;
const JUST_SET: u8 = 1;
const FOLLOWING: u8 = 2;

pub(super) struct Clock<'a> {
    pub times: &'a mut Times,
    pub running: &'a mut u8,
    pub phased: &'a mut u8,
    pub phases: &'a mut [u32],
}

/// The step that led to some readings, as the features need it.
#[derive(Clone, Copy, Default)]
pub(super) struct Interval {
    /// False at the start of a run.
    pub follows: bool,
    pub ticks: u32,
    /// In rows or, if the pipeline is timed, in ticks.
    pub length: f32,
    /// The most that a moving average may keep. Early in a run that makes it a plain mean.
    pub most_kept: f32,
    /// For a glance, the share of the step that has passed.
    pub partial: Option<f32>,
    /// For a row that is made up, the ticks by which it lies before the call.
    pub ago: u32,
}

/// The step out of the last row, as learning needs it.
#[derive(Clone, Copy)]
pub(super) struct Transition {
    /// Whether it can be learned from.
    pub linked: bool,
    /// Whether it ends the episode.
    pub terminal: bool,
    /// ρ.
    pub ratio: f32,
}

impl Transition {
    pub const BROKEN: Self = Self {
        linked: false,
        terminal: false,
        ratio: 0.0,
    };
}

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

/// Whether a call that comes `elapsed` ticks after a row is a glance, to a model of this `step`.
#[inline]
pub fn is_glance(step: u32, elapsed: u32) -> bool {
    elapsed < step - step / JITTER
}

/// For each row that a model of this `step` makes up, where readings are held and a call comes
/// `elapsed` ticks after a row, the ticks by which it lies before the call.
#[inline]
pub fn made_up_rows(step: u32, mut elapsed: u32) -> impl Iterator<Item = u32> {
    let stride = step.max(elapsed / MOST_MADE_UP).max(1);
    core::iter::from_fn(move || {
        elapsed = elapsed.saturating_sub(stride);
        (elapsed > stride / JITTER).then_some(elapsed)
    })
}

impl Clock<'_> {
    /// Puts each phase where it is before a first row. The rest is all zeros then.
    pub fn begin<L: Linked>(&mut self, design: &Build<'_, L>) {
        (*self.times, *self.running, *self.phased) = (Times::default(), 0, UNSET);
        for (phase, period) in self.phases.iter_mut().zip(design.periods) {
            *phase = if period.timed == 0 {
                period.length.wrapping_sub(1)
            } else {
                0
            };
        }
    }

    /// Says that the next call comes at `ticks` since the origin of the periods or, for those that
    /// count rows, at `rows`.
    pub fn set<L: Linked>(&mut self, design: &Build<'_, L>, ticks: u64, rows: u64) {
        for (phase, period) in self.phases.iter_mut().zip(design.periods) {
            let time = if period.timed == 0 { rows } else { ticks };
            *phase = time.checked_rem(period.length.into()).unwrap_or(0) as u32;
        }
        *self.phased = JUST_SET;
    }

    /// Whether the model must do without its periods.
    #[inline]
    pub fn is_unset<L: Linked>(&self, design: &Build<'_, L>) -> bool {
        design.has(Stages::PERIODS, Settings::CLOCKLESS) && *self.phased == UNSET
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        *self.running != 0
    }

    /// Makes the next row the first of a run.
    #[inline]
    pub fn stop(&mut self) {
        *self.running = 0;
    }

    /// Notes that rows were lost, after which a period that counts them has no known phase.
    pub fn lose_rows<L: Linked>(&mut self, design: &Build<'_, L>) {
        if *self.phased == FOLLOWING && design.periods.iter().any(|period| period.timed == 0) {
            *self.phased = UNSET;
        }
    }

    /// Moves to a call, whether or not that will be refused, and says whether its time breaks the run.
    /// Only differences of ticks are used, so the counter may wrap.
    pub fn call<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        ticks: u32,
        counters: &mut Counters,
    ) -> bool {
        let before = core::mem::replace(&mut self.times.call, ticks);
        if L::STAGES.has(Stages::PERIODS) && !design.periods.is_empty() {
            self.advance_phases(design, before, ticks);
        }
        let settings = design.settings;
        if !(L::STAGES.has(Stages::CLOCK) && settings.longest_step != 0 && self.is_running()) {
            return false;
        }
        let ([shortest, longest], elapsed) = (settings.usual_steps, ticks.wrapping_sub(before));
        let shortest = if design.is_paced() {
            shortest / ODD
        } else {
            shortest
        };
        if elapsed < shortest || elapsed > longest {
            count(&mut counters.odd_steps);
        }
        if elapsed == 0 {
            count(&mut counters.repeated_times);
        }
        let elapsed = ticks.wrapping_sub(self.times.row);
        if settings.is_gap(elapsed) {
            count(match elapsed > FORWARD {
                true => &mut counters.backward_times,
                false => &mut counters.long_steps,
            });
        }
        settings.is_gap(elapsed)
    }

    fn advance_phases<L: Linked>(&mut self, design: &Build<'_, L>, before: u32, ticks: u32) {
        if *self.phased == JUST_SET {
            *self.phased = FOLLOWING;
            return;
        }
        let elapsed = ticks.wrapping_sub(before);
        for (phase, period) in self.phases.iter_mut().zip(design.periods) {
            let length = period.length.max(1);
            // A counter that has started again, as at a reboot, says nothing of the time that passed.
            if period.timed != 0 && ticks < before && elapsed > design.settings.usual_steps[1] {
                *self.phased = UNSET;
            }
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

    /// The ticks from the last row to the call.
    #[inline]
    pub fn elapsed(&self) -> u32 {
        self.times.call.wrapping_sub(self.times.row)
    }

    /// Whether the call is a glance.
    #[inline]
    pub fn is_early<L: Linked>(&self, design: &Build<'_, L>) -> bool {
        let step = design.settings.usual_steps[0];
        design.is_paced() && self.is_running() && is_glance(step, self.elapsed())
    }

    /// Takes a row so many `ticks` after the last, or the first of a run.
    pub fn advance<L: Linked>(&mut self, design: &Build<'_, L>, ticks: u32) -> Interval {
        self.times.row = self.times.row.wrapping_add(ticks);
        let follows = core::mem::replace(self.running, 1) != 0;
        let mut step = self.interval(design, follows, if follows { ticks } else { 0 });
        step.ago = if design.is_paced() { self.elapsed() } else { 0 };
        if follows {
            self.times.age += step.length;
            self.times.unbroken += step.length;
        } else {
            self.times.unbroken = 0.0;
        }
        step
    }

    /// The step that a glance is a part of.
    pub fn glance<L: Linked>(&self, design: &Build<'_, L>) -> Interval {
        let mut step = self.interval(design, true, design.settings.usual_steps[0]);
        step.partial = Some(self.elapsed() as f32 / step.length);
        step
    }

    #[inline]
    fn interval<L: Linked>(&self, design: &Build<'_, L>, follows: bool, ticks: u32) -> Interval {
        let length = design.length_of(design.settings.has(Settings::TIMED), ticks);
        let unbroken = self.times.unbroken + length;
        let most_kept = match follows && unbroken > 0.0 {
            _ if design.settings.has(Settings::EXPONENTIAL) => u8::from(follows).into(),
            true => unbroken / (unbroken + length),
            false => 0.0,
        };
        Interval {
            follows,
            ticks,
            length,
            most_kept,
            partial: None,
            ago: 0,
        }
    }

    /// How far a period had come, from 0 to 1, so many ticks `ago`. Half a tick keeps whole rows off
    /// the edges of bins.
    pub fn turns<L: Linked>(&self, design: &Build<'_, L>, period: usize, ago: u32) -> f32 {
        let (Some(&phase), Some(period)) = (self.phases.get(period), design.periods.get(period))
        else {
            return 0.0;
        };
        let back = if ago == 0 || period.timed == 0 {
            0
        } else {
            ago % period.length.max(1)
        };
        let phase =
            phase
                .wrapping_sub(back)
                .wrapping_add(if back > phase { period.length } else { 0 });
        (phase as f32 + 0.5) / period.length as f32
    }
}
