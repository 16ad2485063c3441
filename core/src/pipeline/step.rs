//! One observation, through all the stages in turn.

use super::features::Interval;
use super::guard::Verdict;
use super::records::{Horizon, Settings};
use super::stages::{Linked, Stages};
use super::state::{Outcome, count};
use super::words::at;
use super::{Pipeline, is_fault_code};
use crate::error::{Error, check_finite, check_length};

/// The step out of the last observation.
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
    const BROKEN: Self = Self {
        linked: false,
        terminal: false,
        ratio: 0.0,
    };
}

impl<L: Linked> Pipeline<'_, L> {
    /// Takes the next readings, learns from the step that led to them, and works out the
    /// [`answers`](Self::answers).
    ///
    /// `ticks` is the time on a clock that may wrap. Readings that are missing for longer than
    /// their patience are refused; that is counted, and nothing is learned across it. Readings past
    /// their fence get answers but are not learned from.
    pub fn observe(&mut self, readings: &[f32], ticks: u32) -> Result<(), Error> {
        check_length(readings, self.design.inputs.len())?;
        if L::STAGES.has(Stages::PERIODS) && !self.design.periods.is_empty() {
            self.advance_phases(ticks);
        }
        if !self.is_complete(readings) {
            self.gather(readings);
            return Err(self.refuse(Error::NonFinite));
        }
        count(&mut self.common.counters.observations);
        let elapsed = self.advance_clock(ticks);
        let sound = self.admit(readings, elapsed.is_some()) < Verdict::Fault;
        let transition = match elapsed {
            Some(_) if sound => self.transition(false),
            _ => Transition::BROKEN,
        };
        if !transition.linked {
            self.close();
        }
        let step = self.pass_time(elapsed);
        let learns = self.is_learning() && sound;

        if self.is_learning() {
            self.adapt_scaling();
        }
        self.encode(step, None);
        if self.has_network() {
            self.activate();
        }
        self.evaluate(transition, learns);
        for (index, head) in self.design.heads.iter().enumerate() {
            let input = usize::from(head.input);
            let mut reading = at(self.state.readings, input);
            let mut departure = self
                .state
                .recent
                .get(index)
                .map_or(0.0, |recent| recent.departure);
            // An outlier may be a true jump, after which lagging by a row would lose to persistence.
            if !sound && self.is_learning() && head.kind == super::Head::AVERAGE {
                let given = at(readings, input);
                reading = if is_fault_code(given) { reading } else { given };
                departure = 0.0;
            }
            self.publish(index, head, reading, departure);
        }

        if learns {
            if L::STAGES.has(Stages::PROFILES) && transition.linked {
                self.learn_profiles(step.ticks);
            }
            if self.has_pending() {
                if L::STAGES.has(Stages::WINDOWS) {
                    self.watch_windows(step.ticks, false);
                }
                self.rotate_pending(step.length, transition);
            }
        }
        (self.run.linked, self.run.reward, self.run.ratio) = (sound.into(), 0.0, 1.0);
        Ok(())
    }

    /// Says that the episode has terminated: nothing follows the last observation and its reward.
    /// The next observation begins a new series. An episode that was only cut short, as by a time
    /// limit, ends with a [`gap`](Self::gap).
    pub fn terminate(&mut self) {
        let transition = self.transition(true);
        if transition.linked && self.is_learning() {
            self.state.discounts.fill(0.0);
            self.state.features.fill(0.0);
            self.evaluate(transition, true);
            if L::STAGES.has(Stages::WINDOWS) {
                self.watch_windows(0, true);
            }
        }
        self.end_run();
        self.run.age = 0.0;
    }

    /// Says that the next observation does not follow from the last, as after a reboot or lost
    /// samples. Nothing is learned across a gap, and the moving averages start anew.
    pub fn gap(&mut self) {
        if self.run.running != 0 {
            count(&mut self.common.counters.gaps);
        }
        self.end_run();
    }

    /// The departures for `readings` that have held steady for long become the answers. Nothing
    /// else changes.
    pub fn evaluate_steady(&mut self, readings: &[f32]) -> Result<(), Error> {
        check_length(readings, self.design.inputs.len())?;
        check_finite(readings)?;
        let step = Interval {
            ticks: 0,
            length: 0.0,
            most_kept: 0.0,
        };
        self.encode(step, Some(readings));
        if self.has_network() {
            self.activate();
        }
        self.predict_linear();
        for (index, head) in self.design.heads.iter().enumerate() {
            let mut departure = self.state.work.get(index).map_or(0.0, |work| work.linear);
            if let Some(calibration) = self
                .state
                .calibrations
                .get(index)
                .filter(|_| self.has_network())
            {
                departure += calibration.mix() * (self.network_departure(index) - departure);
            }
            let horizon = self.horizon_of(head);
            if horizon.holds(at(readings, horizon.input as usize)) {
                departure = head.departure_of_event(1.0);
            }
            self.publish(index, head, at(readings, head.input.into()), departure);
        }
        Ok(())
    }

    fn transition(&self, terminal: bool) -> Transition {
        match self.run.linked {
            0 => Transition::BROKEN,
            _ => Transition {
                linked: true,
                terminal,
                ratio: if L::STAGES.has(Stages::OFF_POLICY)
                    && self.design.settings.has(Settings::OFF_POLICY)
                {
                    self.run.ratio
                } else {
                    1.0
                },
            },
        }
    }

    /// Works out what a step of so many ticks, or the start of a run, does to the discounts and
    /// the moving averages.
    fn pass_time(&mut self, elapsed: Option<u32>) -> Interval {
        let ticks = elapsed.unwrap_or(0);
        for (discount, horizon) in self.state.discounts.iter_mut().zip(self.design.horizons) {
            *discount = match L::STAGES.has(Stages::CLOCK) {
                true if horizon.kind == Horizon::DISCOUNT => horizon.discount(ticks),
                _ => 1.0 - horizon.length,
            };
        }
        let length = Self::length_of(self.design.settings.has(Settings::TIMED), ticks);
        let mut most_kept = 0.0;
        if elapsed.is_some() {
            self.run.age += length;
            self.run.unbroken += length;
            if self.run.unbroken > 0.0 {
                most_kept = self.run.unbroken / (self.run.unbroken + length);
            }
        } else {
            self.run.unbroken = 0.0;
        }
        Interval {
            ticks,
            length,
            most_kept,
        }
    }

    /// Learns from `transition` if it `learns`, and finds each head's departure.
    fn evaluate(&mut self, transition: Transition, learns: bool) {
        self.find_cumulants(transition.terminal);
        self.predict_linear();
        if learns {
            if transition.linked {
                count(&mut self.common.counters.updates);
            }
            self.learn_linear(transition, self.row_weight());
        }
        let mut heads = self.design.heads.iter().enumerate();
        if !heads.all(|(index, head)| self.weigh(index, head, transition, learns)) {
            self.recover();
        }
    }

    /// Starts the weights again from zero, after they have run away. A call would make firmware
    /// keep the whole view in memory, at a cost of flash.
    #[inline(always)]
    fn recover(&mut self) {
        count(&mut self.common.counters.divergences);
        self.state.recent.fill(bytemuck::zeroed());
        if self.is_learning() {
            self.reset_least_squares();
            self.state.output.fill(0.0);
            self.state.correction.fill(0.0);
            self.state.eligibility.fill(0.0);
            self.state.traces.fill(bytemuck::zeroed());
            self.state.outcomes.fill(Outcome::NONE);
        }
    }

    /// Lets a step of so many ticks pass in every window, or the episode end.
    fn watch_windows(&mut self, ticks: u32, terminal: bool) {
        for (index, head) in self.design.heads.iter().enumerate() {
            let horizon = self.horizon_of(head);
            if head.waits() && !terminal {
                let elapsed = Self::length_of(horizon.timed != 0, ticks);
                self.extend_windows(index, head, elapsed, self.is_event(head));
            } else if horizon.kind == Horizon::END {
                self.extend_windows(index, head, 0.0, true);
            }
        }
    }

    #[inline]
    fn has_pending(&self) -> bool {
        L::STAGES.has(Stages::PENDING) && self.design.settings.pending > 0
    }

    /// Learns what can still be learned from the rows before a break.
    pub(super) fn close(&mut self) {
        if self.has_pending() && self.is_learning() {
            self.close_pending(Transition::BROKEN);
        }
    }

    fn end_run(&mut self) {
        self.close();
        (self.run.running, self.run.linked) = (0, 0);
        self.state.missing.fill(u32::MAX);
    }
}
