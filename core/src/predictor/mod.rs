//! The face of the default learner: raw readings in, answers in the user's units out.

mod engine;
mod health;
mod persist;

use rand_core::Rng;

use engine::Engine;
pub use health::Health;

use crate::error::{check_length, require};
use crate::pipeline::{Design, Outline, peek};
use crate::{Error, PredictorConfig, Scaling, Setting, Storage, v1};

/// The default learner: raw readings in, answers in the user's units out, with no tuning.
///
/// It scales its inputs and values, keeps their history, discounts by elapsed time, and guards
/// against bad readings. A model from `tinytd fit` runs on the [`pipeline`](crate::pipeline), and
/// may have several [`answers`](Self::answers). A version-1 model, or a predictor that
/// [starts](Self::start) with no model, runs one network with one answer.
///
/// Call [`observe`](Self::observe) with each set of readings. Before the next, say what followed
/// them: a [`reward`](Self::reward), an [`importance_ratio`](Self::importance_ratio), the
/// [end of the episode](Self::terminate) or a [`gap`](Self::gap).
///
/// ```
/// use tinytd::{Discount, Encoding, Fixed, Predictor, PredictorConfig};
///
/// const CONFIG: PredictorConfig = {
///     let mut config = PredictorConfig::reward(1, Discount::PerStep(0.5));
///     config.encoding = Encoding::Knots(2); // the reading is a state, 0 or 1
///     config
/// };
/// let mut predictor: Predictor<tinytd::fixed!(CONFIG.footprint())> = Predictor::new(Fixed::new());
/// predictor.start(&CONFIG, &mut tinytd::rng(1))?;
///
/// // State 0 leads to state 1, which ends the episode with a reward of 8.
/// for _ in 0..500 {
///     predictor.observe(&[0.0], 0)?;
///     predictor.observe(&[1.0], 0)?;
///     predictor.reward(8.0)?;
///     predictor.terminate();
/// }
/// assert!((predictor.value(&[0.0])? - 4.0).abs() < 0.01);
/// # Ok::<(), tinytd::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictor<S> {
    storage: S,
    engine: Engine,
}

impl<S: Storage> Predictor<S> {
    /// A predictor that must be started or loaded before use. With [`Fixed`](crate::Fixed) or
    /// [`Embedded`](crate::embedded::Embedded) storage it is all zeros.
    pub const fn new(storage: S) -> Self {
        Self {
            storage,
            engine: Engine::UNSTARTED,
        }
    }

    /// Starts afresh with no model, and with learning on.
    pub fn start(&mut self, config: &PredictorConfig, rng: &mut impl Rng) -> Result<(), Error> {
        self.engine = Engine::V1(v1::State::begin(&mut self.storage, config)?);
        self.v1().ok_or(Error::NotStarted)?.seed(rng)
    }

    /// Says what is usual for the reading at `index`, in place of the predictor's own estimate.
    /// Call it just after [`start`](Self::start). A version-2 model has its own, and refuses.
    pub fn set_scaling(&mut self, index: usize, scaling: &Scaling) -> Result<(), Error> {
        let mut v1 = self.v1().ok_or(Error::Setting(Setting::Scaling))?;
        v1.set_scaling(index, scaling)
    }

    /// Takes the next readings, learns from the step that led to them, and gives the first of the
    /// [`answers`](Self::answers).
    ///
    /// `ticks` is the time on a clock that may wrap, and matters only to a model with a clock.
    ///
    /// Readings that are not all finite are refused, unless the model lets the last value stand in
    /// for a while. That is counted, and nothing is learned across it. Readings far outside their
    /// usual range get answers but are not learned from.
    pub fn observe(&mut self, readings: &[f32], ticks: u32) -> Result<f32, Error> {
        if let Some(mut v1) = self.v1() {
            return v1.observe(readings, ticks);
        }
        require(S::PIPELINE, Error::NotStarted)?;
        // In line, the view of an embedded model is all constants, and so is much of the step.
        let mut view = match S::PLACES {
            Some(_) => self.view(),
            None => self.pipeline(),
        };
        let pipeline = view.as_mut().map_err(|error| *error)?;
        pipeline.observe(readings, ticks)?;
        first(pipeline.answers())
    }

    /// The answers to the last [`observe`](Self::observe) or [`value`](Self::value), in the order
    /// of the columns of `tinytd predict`. A load sets them to zero.
    pub fn answers(&self) -> &[f32] {
        if let Some(state) = self.v1_state() {
            return core::slice::from_ref(&state.answer);
        }
        let answers = self.outline().and_then(|(outline, [front, back])| {
            front.get(..outline.heads).or(back.get(..outline.heads))
        });
        bytemuck::must_cast_slice(answers.unwrap_or_default())
    }

    /// The low and the high end of the interval about the answer at `index`, if the model was
    /// fitted with `--interval`.
    pub fn interval(&mut self, index: usize) -> Option<[f32; 2]> {
        self.with_pipeline(|pipeline| pipeline.interval(index))
            .ok()?
    }

    /// How far the world is from behaving as predicted, by the recent TD error. Values up to 1 are
    /// usual. The version-1 learner has no such figure.
    pub fn surprise(&mut self) -> Option<f32> {
        self.with_pipeline(|pipeline| pipeline.surprise()).ok()
    }

    /// Adds to the reward that followed the last observation, which is otherwise zero.
    pub fn reward(&mut self, reward: f32) -> Result<(), Error> {
        if let Some(mut v1) = self.v1() {
            return v1.reward(reward);
        }
        self.with_pipeline(|pipeline| {
            Setting::Question.require(pipeline.design().sums_rewards())?;
            pipeline.reward(reward)
        })?
    }

    /// Gives the probability of the action taken after the last observation under the policy being
    /// evaluated, over that under the policy being followed. It is otherwise one.
    pub fn importance_ratio(&mut self, ratio: f32) -> Result<(), Error> {
        match self.v1() {
            Some(mut v1) => v1.importance_ratio(ratio),
            None => self.with_pipeline(|pipeline| pipeline.importance_ratio(ratio))?,
        }
    }

    /// Says that the episode has terminated: nothing follows the last observation and its reward.
    /// An episode that was only cut short, as by a time limit, ends with a [`gap`](Self::gap).
    pub fn terminate(&mut self) {
        match self.v1() {
            Some(mut v1) => v1.terminate(),
            None => self
                .with_pipeline(|pipeline| pipeline.terminate())
                .unwrap_or(()),
        }
    }

    /// Says that the next observation does not follow from the last, as after a reboot or lost
    /// samples. Nothing is learned across a gap, and the moving averages start anew.
    pub fn gap(&mut self) {
        match self.v1() {
            Some(mut v1) => v1.gap(),
            None => self.with_pipeline(|pipeline| pipeline.gap()).unwrap_or(()),
        }
    }

    /// Says that the next observation is the first of another series, such as a new cell or another
    /// engine. It is a [`gap`](Self::gap) that also forgets the age and the phase of each period.
    pub fn begin_series(&mut self) {
        let begun = self.with_pipeline(|pipeline| {
            if pipeline.is_running() {
                pipeline.gap();
            }
            pipeline.begin_series();
        });
        begun.unwrap_or_else(|_| self.gap());
    }

    /// Says when the next observation comes, since the origin of the model's periods: in `ticks`,
    /// and in `rows` for periods that count rows. Call it after a reboot.
    pub fn set_clock(&mut self, ticks: u64, rows: u64) {
        self.with_pipeline(|pipeline| pipeline.set_clock(ticks, rows))
            .ok();
    }

    /// The words that belong to one series. A version-1 model has none.
    pub fn history_words(&self) -> usize {
        self.outline()
            .map_or(0, |(outline, _)| self.history(&outline).len())
    }

    /// Exchanges the history of the present series for `other`, so that series can take turns and
    /// share what is learned. Give zeros for a new one, and then call
    /// [`begin_series`](Self::begin_series).
    pub fn swap_history(&mut self, other: &mut [u32]) -> Result<(), Error> {
        let history = self
            .outline()
            .map_or(0..0, |(outline, _)| self.history(&outline));
        let expected = history.len();
        require(other.len() == expected, Error::Length { expected })?;
        if let Some((_, [front, back])) = self.words_mut() {
            let own = front.iter_mut().chain(back).skip(history.start);
            own.zip(other)
                .for_each(|(own, other)| core::mem::swap(own, other));
        }
        Ok(())
    }

    fn history(&self, outline: &Outline) -> core::ops::Range<usize> {
        outline.layout.history.start..outline.layout.history.end.min(self.state_words())
    }

    /// The first answer for `readings` that have held steady for long. Nothing is learned, and the
    /// history stays as it is.
    pub fn value(&mut self, readings: &[f32]) -> Result<f32, Error> {
        if let Some(mut v1) = self.v1() {
            v1.state.answer = v1.value(readings)?;
            return Ok(v1.state.answer);
        }
        self.with_pipeline(|pipeline| {
            pipeline.evaluate_steady(readings)?;
            first(pipeline.answers())
        })?
    }

    /// Turns learning on or off. With it off, only the history and the counters change.
    pub fn set_learning(&mut self, learning: bool) -> Result<(), Error> {
        match self.v1() {
            Some(mut v1) => v1.set_learning(learning),
            None => self.with_pipeline(|pipeline| pipeline.set_learning(learning))?,
        }
    }

    /// Whether learning is on.
    pub fn is_learning(&self) -> bool {
        if let Some(state) = self.v1_state() {
            return state.learning;
        }
        self.outline()
            .is_some_and(|(Outline { layout, .. }, state)| {
                self.state_words() > layout.frozen && peek(state, layout.scratch).1
            })
    }

    /// Its settings. Of a version-2 model, only the question, the discount, the longest step, the
    /// readings and `off_policy` mean anything; its [`design`](Self::design) has the rest.
    pub fn config(&self) -> &PredictorConfig {
        match &self.engine {
            Engine::V1(state) => &state.config,
            Engine::Copied { config, .. } => config,
            Engine::InPlace { .. } => self.storage.config(),
        }
    }

    /// The constants of its pipeline, if it runs a version-2 model.
    pub fn design(&self) -> Option<Design<'_>> {
        Design::parse(self.words()?.0).ok()
    }

    /// Counters of what it has met.
    pub fn health(&self) -> Health {
        if let Some(state) = self.v1_state() {
            return Health::of_v1(&state.health);
        }
        self.outline()
            .map_or_else(Health::default, |(outline, state)| {
                let (counters, _, clock_unset) = peek(state, outline.layout.scratch);
                Health {
                    clock_unset,
                    ..counters.into()
                }
            })
    }

    /// Fills `readings` with the middle of what is usual for each.
    pub fn usual_readings(&mut self, readings: &mut [f32]) -> Result<(), Error> {
        if let Some(mut v1) = self.v1() {
            check_length(readings, v1.state.config.readings)?;
            readings.fill(0.0);
            return v1.unscale(readings);
        }
        self.with_pipeline(|pipeline| {
            let inputs = pipeline.design().inputs;
            check_length(readings, inputs.len())?;
            let pairs = readings.iter_mut().zip(inputs);
            pairs.for_each(|(reading, input)| *reading = input.centre);
            Ok(())
        })?
    }
}

fn first(answers: &[f32]) -> Result<f32, Error> {
    let answer = answers.first().filter(|answer| answer.is_finite());
    answer.copied().ok_or(Error::Diverged)
}
