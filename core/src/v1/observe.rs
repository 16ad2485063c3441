//! One observation, from the clock and the guard to the answer.

use super::State;
use super::channel::Trust;
use super::counters::count;
use super::inputs::{SETTLING, Screening, WARM_UP, trend_memory};
use super::units::Sum;
use super::update::{Arrival, Parts};
use crate::Question;
use crate::codec::record;
use crate::kernel::copy;

/// What is remembered of the last observation, and of what has happened since.
#[derive(Clone, Copy, Debug)]
pub(super) struct Last {
    /// Whether the step from it to the next observation can be learned from.
    pub linked: bool,
    /// Whether a reading lay outside its fence.
    unusual: bool,
    pub signal: f32,
    pub reward: f32,
    pub ratio: f32,
}

record!(Last {
    linked,
    unusual,
    signal,
    reward,
    ratio
});

impl Last {
    pub const ZERO: Self = Self {
        linked: false,
        unusual: false,
        signal: 0.0,
        reward: 0.0,
        ratio: 0.0,
    };
}

impl Parts<'_> {
    /// Takes finite readings of the right number, and gives the prediction.
    pub fn observe(&mut self, readings: &[f32], ticks: u32) -> f32 {
        let state = &mut *self.state;
        count(&mut state.health.observations);
        let termination = state.clock.advance(ticks, &state.config, &mut state.health);
        if termination.is_none() {
            state.interrupt();
        }
        let memory = termination.map_or([0.0; 2], |termination| {
            trend_memory(state.config.discount, termination)
        });
        let screening = self
            .inputs
            .admit(readings, state.last.unusual, state.learning, memory);
        let unusual = screening.worst != Trust::Usual;
        if unusual {
            count(&mut state.health.outliers);
        }
        let signal = self.signal(readings, screening);
        let learnable = self.state.learning && !unusual && self.adapt_scaling(signal);
        self.inputs.encode();

        let arrival = Arrival {
            termination: termination.unwrap_or(0.0),
            signal,
        };
        let output = if learnable && self.state.last.linked {
            self.learn(arrival)
        } else {
            self.state.unlink();
            self.output()
        };
        copy(self.inputs.previous, self.inputs.features);
        let state = &mut *self.state;
        let value = if state.blends() {
            state.blended(arrival, output, learnable)
        } else {
            state.value(signal, output)
        };
        // A fault code does not vouch for the next odd reading.
        let unusual = matches!(screening.worst, Trust::Lasting | Trust::Isolated);
        state.last = Last {
            linked: learnable,
            unusual,
            signal,
            reward: 0.0,
            ratio: 1.0,
        };
        value
    }

    /// The signal's value as far as it is believed.
    fn signal(&mut self, readings: &[f32], screening: Screening) -> f32 {
        let believed = match screening.signal {
            Trust::Usual | Trust::Lasting => true,
            // It may be a true jump, after which lagging by a step would lose to persistence.
            Trust::Isolated => self.state.blends(),
            Trust::Fault => false,
        };
        match readings.last() {
            Some(&signal) if believed => signal,
            _ => self.inputs.last_signal(),
        }
    }

    /// Fits the scaling to the latest readings, and tells whether it is good enough to learn with.
    #[inline]
    fn adapt_scaling(&mut self, signal: f32) -> bool {
        let State {
            config,
            warmed,
            units,
            health,
            ..
        } = &mut *self.state;
        if health.updates == 0
            && !units.given
            && config.question == Question::Signal
            && !config.anchored
        {
            (units.offset, units.average_offset) = (Sum::new(signal), Sum::new(signal));
        }
        if !self.inputs.standardises() {
            return true;
        }
        if *warmed < WARM_UP {
            *warmed += 1;
            self.inputs.warm_up(*warmed);
        } else {
            self.inputs.adapt();
        }
        *warmed >= SETTLING
    }

    /// Learns from the last observation as the end of its episode.
    pub fn terminate(&mut self) {
        if self.state.last.linked {
            self.learn(Arrival {
                termination: 1.0,
                signal: self.state.last.signal,
            });
        }
        self.state.end_run();
    }
}

impl State {
    /// The prediction in the user's units, before any blending.
    pub(super) fn value(&self, signal: f32, output: f32) -> f32 {
        let anchor = if self.config.anchored { signal } else { 0.0 };
        anchor + (self.answer_offset() + self.units.scale * output)
    }

    fn answer_offset(&self) -> f32 {
        if self.config.averages() {
            self.units.average_offset.value
        } else {
            self.units.offset.value
        }
    }

    /// Whether persistence is a fallback. It says nothing of rewards, or of another policy.
    fn blends(&self) -> bool {
        self.learning && self.config.question == Question::Signal && !self.config.off_policy
    }

    /// The prediction, moved toward persistence as far as the network's record demands.
    fn blended(
        &mut self,
        Arrival {
            termination,
            signal,
        }: Arrival,
        output: f32,
        trusted: bool,
    ) -> f32 {
        let scale = self.units.scale;
        if self.config.persistence_only || scale <= 0.0 || !output.is_finite() {
            return signal;
        }
        // A jump to or from an outlier says nothing of the departures made before it.
        let change = if trusted && !self.last.unusual {
            signal - self.last.signal
        } else {
            0.0
        };
        self.blend.settle(change / scale, termination);
        if !trusted {
            return signal;
        }
        let level = if self.config.anchored { 0.0 } else { signal };
        let departure = (self.answer_offset() - level) + scale * output;
        signal + self.blend.weigh(departure / scale, termination) * departure
    }

    /// Makes sure that nothing is learned from the step out of the last observation.
    pub(super) fn unlink(&mut self) {
        self.last.linked = false;
        self.normaliser.trace_kept = 0.0;
    }

    fn interrupt(&mut self) {
        self.unlink();
        self.blend.interrupt();
    }

    /// Makes the next observation the first of a new run.
    pub(super) fn end_run(&mut self) {
        self.unlink();
        self.clock.running = false;
    }
}
