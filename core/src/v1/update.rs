//! The learning step: normalised TD(λ), with TDRC's correction off-policy.

use super::State;
use super::counters::count;
use super::inputs::Inputs;
use crate::network::{Tape, WeightsMut};
use crate::storage::Pool;
use crate::{Preset, Question, average, kernel};

/// An output or an error this many times the values' scale is beyond any honest value.
const RUNAWAY: f32 = 1e6;
/// In a stationary world the step size halves after three times this many visits to each input.
const DECAY_VISITS: f32 = 10.0;

/// A predictor taken apart for one call.
pub(super) struct Parts<'a> {
    pub state: &'a mut State,
    pub inputs: Inputs<'a>,
    average: Option<WeightsMut<'a>>,
    /// θ or, in a frozen predictor, whichever weights give the answer.
    pub weights: WeightsMut<'a>,
    trace: Option<WeightsMut<'a>>,
    /// w, such that h = ∇f · w estimates the expected TD error. Being linear in the gradient, it
    /// starts and decays at zero, and needs no initial weights of its own.
    correction: Option<WeightsMut<'a>>,
    pub tape: Tape<'a>,
    next_tape: Tape<'a>,
    /// Scratch for h.
    spare_tape: Option<Tape<'a>>,
}

/// How a transition ended.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// 1 − γ.
    pub termination: f32,
    /// The signal there.
    pub signal: f32,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn new(state: &'a mut State, mut pool: Pool<'a>) -> Self {
        let (config, trains) = (&state.config, !state.frozen);
        Self {
            average: pool.weights_if(trains && config.averages()),
            weights: pool.weights(),
            trace: pool.weights_if(trains && config.has_trace()),
            correction: pool.weights_if(trains && config.off_policy),
            tape: pool.tape(),
            spare_tape: config.off_policy.then(|| pool.tape()),
            next_tape: pool.next_tape,
            inputs: Inputs::new(config, pool.extra),
            state,
        }
    }

    /// Starts θ, and its average, from `seed`.
    pub fn seed(&mut self, seed: &mut dyn FnMut(&mut WeightsMut<'_>)) {
        seed(&mut self.weights);
        if let Some(average) = &mut self.average {
            average.assign(self.weights.view());
        }
        self.trace
            .iter_mut()
            .chain(&mut self.correction)
            .for_each(WeightsMut::clear);
    }

    /// The answering network's output for the latest features.
    #[inline]
    pub fn output(&mut self) -> f32 {
        let weights = self.average.as_ref().unwrap_or(&self.weights).view();
        self.state
            .architecture
            .forward(weights, self.inputs.features, &mut self.tape)
    }

    /// Learns from the step from the previous features to the latest, and gives the answering
    /// network's output for the latest.
    pub fn learn(&mut self, arrival: Arrival) -> f32 {
        self.widen_scale(arrival);
        let features = [&*self.inputs.previous, &*self.inputs.features];
        let tapes = [&mut self.tape, &mut self.next_tape];
        let [output, next_output] =
            self.state
                .architecture
                .forward_pair(self.weights.view(), features, tapes, true);

        let td_error = self.state.td_error(arrival, output, next_output);
        let scale = self.state.units.scale;
        let sound = output.abs() <= RUNAWAY && next_output.abs() <= RUNAWAY;
        if !(sound && td_error.abs() <= RUNAWAY * scale) {
            count(&mut self.state.health.divergences);
            self.state.normaliser.trace_kept = 0.0;
            if !sound {
                self.rescale_outputs(0.0);
            }
            return self.output();
        }

        if scale > 0.0 {
            self.descend(td_error / scale, 1.0 - arrival.termination);
        }
        let State {
            units,
            last,
            health,
            ..
        } = &mut *self.state;
        if !units.given {
            units.learn_offset(td_error, arrival.termination, last.ratio, health.updates);
        }
        count(&mut health.updates);
        let Some(average) = &mut self.average else {
            return next_output;
        };
        if let Some(rate) = average::rate(health.updates) {
            average.approach(self.weights.view(), rate);
            units.average_offset.approach(units.offset.value, rate);
        }
        self.output()
    }

    /// With the error δ in the network's units, and both forward passes on the tapes:
    ///
    /// z ← γλ min(1, ρ) z + ∇f(x), with the last transition's γ and ρ
    /// θ ← θ + ηρ (δ z − γ (1 − λ) h ∇f(x′))
    /// w ← (1 − α) w + η (ρδ − h) ∇f(x)
    fn descend(&mut self, error: f32, discount: f32) {
        let step_size = self.state.step_size();
        let State {
            architecture: network,
            config,
            normaliser,
            last,
            health,
            ..
        } = &mut *self.state;
        let gradient = network.backward(self.weights.view(), self.inputs.previous, &mut self.tape);
        let squared_norm = gradient.squared_norm();
        if !is_tame(squared_norm) {
            return count(&mut health.divergences);
        }
        let step_sizes = normaliser.step_sizes(squared_norm, step_size);
        let step = step_sizes.weighted(last.ratio);

        if let (Some(correction), Some(scratch)) = (&mut self.correction, &mut self.spare_tape) {
            let expected = gradient.along(correction.view(), scratch);
            let expected = if expected.abs() <= RUNAWAY {
                expected
            } else {
                0.0
            };
            let keep = (1.0 - step_size).max(0.0);
            gradient.decay_add_to(
                correction,
                keep,
                step * error - step_sizes.weighted(1.0) * expected,
            );
            let next = network.backward(
                self.weights.view(),
                self.inputs.features,
                &mut self.next_tape,
            );
            if is_tame(next.squared_norm()) {
                let bootstrap = discount * (1.0 - config.trace_decay);
                next.add_to(&mut self.weights, -step * bootstrap * expected);
            }
        }
        if let Some(trace) = &mut self.trace {
            gradient.decay_add_to(trace, normaliser.trace_kept, 1.0);
            self.weights.add_scaled(trace.view(), step * error);
            normaliser.trace_kept = discount * config.trace_decay * last.ratio.min(1.0);
        } else {
            gradient.add_to(&mut self.weights, step * error);
        }
    }

    /// Keeps the scale at the largest reward, or change of the signal, so far.
    #[inline]
    fn widen_scale(&mut self, arrival: Arrival) {
        let State {
            config,
            units,
            last,
            ..
        } = &mut *self.state;
        let size = match config.question {
            Question::Signal => (arrival.signal - last.signal).abs(),
            Question::Reward => last.reward.abs(),
        };
        if !units.given && size > units.scale {
            let keep = units.scale / size;
            units.scale = size;
            self.rescale_outputs(keep);
        }
    }

    /// Multiplies f by about `keep`.
    #[cold]
    fn rescale_outputs(&mut self, keep: f32) {
        let shape = self.state.architecture.shape;
        self.weights.narrow_twins(shape, keep);
        self.average
            .iter_mut()
            .for_each(|average| average.narrow_twins(shape, keep));
        self.correction.iter_mut().for_each(WeightsMut::clear);
    }
}

/// Whether a step along a gradient of this squared norm is sure to leave the weights finite. Only
/// a deep network that has run away fails this.
fn is_tame(squared_norm: f32) -> bool {
    squared_norm <= 1e18
}

impl State {
    /// δ = cumulant + γ V(x′) − V(x) in the user's units, arranged so that a signal's large steady
    /// part cancels before anything is rounded.
    #[inline]
    fn td_error(
        &self,
        Arrival {
            termination,
            signal,
        }: Arrival,
        output: f32,
        next_output: f32,
    ) -> f32 {
        let offset = self.units.offset.value;
        let without_network = match self.config.question {
            Question::Reward => self.last.reward - termination * offset,
            Question::Signal if self.config.anchored => {
                (signal - self.last.signal) - termination * offset
            }
            Question::Signal => termination * (signal - offset),
        };
        without_network + self.units.scale * ((1.0 - termination) * next_output - output)
    }

    /// α now.
    #[inline]
    fn step_size(&self) -> f32 {
        match self.config.preset {
            Preset::Tracking => self.config.step_size,
            Preset::Stationary => {
                let visits = self.health.updates as f32 / self.architecture.shape.inputs as f32;
                self.config.step_size / kernel::sqrt(1.0 + visits / DECAY_VISITS)
            }
        }
    }
}
