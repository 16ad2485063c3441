//! The face of the pipeline: raw readings in, answers in the user's units out.

mod choose;
mod health;
mod memory;
mod persist;
mod start;

use core::ops::Range;

pub use health::Health;

use crate::error::{Error, Setting, require};
use crate::pipeline::{Outline, Settings, peek};
use crate::recipe;
use crate::storage::Storage;

/// The default learner: raw readings in, answers in the user's units out, with no tuning.
///
/// It scales its inputs and values, keeps their history, discounts by elapsed time, and guards
/// against bad readings. It runs a model from `tinytd fit`, which may have several
/// [`answers`](Self::answers), or [starts](Self::start) with none.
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
    /// The words that its design takes in the storage, and then its state. Unstarted, it has no state.
    design: usize,
    state: usize,
}

impl<S: Storage> Predictor<S> {
    /// A predictor that must be started or loaded before use. With [`Fixed`](crate::Fixed) or an
    /// export's storage it is all zeros.
    pub const fn new(storage: S) -> Self {
        Self {
            storage,
            design: 0,
            state: 0,
        }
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
        if self.has_draft(Settings::SURVEYING) {
            self.survey(readings, ticks)?;
            return first(self.answers());
        }
        // In line, the view of an embedded model is all constants, and so is much of the step.
        let mut view = match S::DESIGN {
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
        let answers = (self.outline()).and_then(|(outline, state)| state.get(..outline.heads));
        bytemuck::must_cast_slice(answers.unwrap_or_default())
    }

    /// The low and the high end of the interval about the answer at `index`, if the model was
    /// fitted with `--interval`.
    pub fn interval(&mut self, index: usize) -> Option<[f32; 2]> {
        self.with_pipeline(|pipeline| pipeline.interval(index))
            .ok()?
    }

    /// For a model that was fitted with `--action`, writes the answers that the last observation
    /// would have if the actions were held at these values from then on. It also writes as many
    /// `intervals` as there is room for. Nothing changes.
    ///
    /// Where what was learned cannot tell, an answer is NaN and the result is [`Error::Unknown`].
    pub fn what_if(
        &mut self,
        actions: &[f32],
        answers: &mut [f32],
        intervals: &mut [[f32; 2]],
    ) -> Result<(), Error> {
        self.with_pipeline(|pipeline| pipeline.what_if(actions, answers, intervals))?
    }

    /// How far the world is from behaving as predicted, by the recent TD error. Values up to 1 are
    /// usual. Only a fitted model knows what to expect.
    pub fn surprise(&mut self) -> Option<f32> {
        self.with_pipeline(|pipeline| {
            let is_fitted = !pipeline.design().settings.has(Settings::FROM_CONFIG);
            is_fitted.then(|| pipeline.surprise())
        })
        .ok()?
    }

    /// Adds to the reward that followed the last observation, which is otherwise zero.
    pub fn reward(&mut self, reward: f32) -> Result<(), Error> {
        let resizes = self.has_draft(Settings::FROM_CONFIG);
        let (is_first, is_learning) = self.with_pipeline(|pipeline| {
            Setting::Question.require(pipeline.design().sums_rewards())?;
            let before = (!pipeline.knows_rewards(), pipeline.is_learning());
            pipeline.reward(reward).map(|()| before)
        })??;
        match resizes && is_learning {
            true => recipe::resize_rewards(self.words_mut()?, reward, is_first),
            false => Ok(()),
        }
    }

    /// Gives the probability of the action taken after the last observation under the policy being
    /// evaluated, over that under the policy being followed. It is otherwise one.
    pub fn importance_ratio(&mut self, ratio: f32) -> Result<(), Error> {
        self.with_pipeline(|pipeline| pipeline.importance_ratio(ratio))?
    }

    /// For a controller, or a model of Q-learning or minimax Q, says which action followed the last observation. In a
    /// game that is the pair's number: action · replies + reply.
    pub fn action(&mut self, action: usize) -> Result<(), Error> {
        self.with_pipeline(|pipeline| pipeline.action(action))?
    }

    /// Writes such a model's value of each action, or pair, at the last observation.
    pub fn action_values(&mut self, values: &mut [f32]) -> Result<(), Error> {
        self.with_pipeline(|pipeline| {
            crate::error::check_length(values, pipeline.design().actions())?;
            (values.iter_mut().zip(pipeline.action_values())).for_each(|(to, from)| *to = from);
            Ok(())
        })?
    }

    /// Writes the probability of each action under the policy that is best by those values.
    pub fn policy(&mut self, chances: &mut [f32]) -> Result<(), Error> {
        self.with_pipeline(|pipeline| {
            crate::error::check_length(chances, pipeline.policy().len())?;
            crate::slices::copy(chances, pipeline.policy());
            Ok(())
        })?
    }

    /// Says that the episode has terminated: nothing follows the last observation and its reward.
    /// An episode that was only cut short, as by a time limit, ends with a [`gap`](Self::gap).
    pub fn terminate(&mut self) {
        self.with_pipeline(|pipeline| pipeline.terminate()).ok();
    }

    /// Says that the next observation does not follow from the last, as when samples were lost.
    /// Nothing is learned across a gap, and the moving averages start anew, so sleep between two
    /// samples is none.
    pub fn gap(&mut self) {
        self.with_pipeline(|pipeline| pipeline.gap()).ok();
    }

    /// Says that the next observation is the first of another series, such as a new cell or another
    /// engine. It is a [`gap`](Self::gap) that also forgets the age and the phase of each period.
    pub fn begin_series(&mut self) {
        self.with_pipeline(|pipeline| {
            if pipeline.is_running() {
                pipeline.gap();
            }
            pipeline.begin_series();
        })
        .ok();
    }

    /// Says when the next observation comes, since the origin of the model's periods: in `ticks`,
    /// and in `rows` for periods that count rows. Call it after a reboot.
    pub fn set_clock(&mut self, ticks: u64, rows: u64) {
        self.with_pipeline(|pipeline| pipeline.set_clock(ticks, rows))
            .ok();
    }

    /// The ticks of the last observation. Where sleep resets the clock, add the time asleep to these.
    pub fn last_ticks(&mut self) -> u32 {
        (self.with_pipeline(|pipeline| pipeline.last_ticks())).unwrap_or(0)
    }

    /// The words that belong to one series.
    pub fn history_words(&self) -> usize {
        self.history().len()
    }

    /// Exchanges the history of the present series for `other`, so that series can take turns and
    /// share what is learned. Give zeros for a new one, and then call
    /// [`begin_series`](Self::begin_series).
    pub fn swap_history(&mut self, other: &mut [u32]) -> Result<(), Error> {
        let history = self.history();
        let expected = history.len();
        require(other.len() == expected, Error::Length { expected })?;
        let [_, state] = self.words_mut()?;
        let own = state.iter_mut().skip(history.start);
        own.zip(other)
            .for_each(|(own, other)| core::mem::swap(own, other));
        Ok(())
    }

    fn history(&self) -> Range<usize> {
        self.outline()
            .map_or(0..0, |(Outline { layout, .. }, state)| {
                layout.history.start..layout.history.end.min(state.len())
            })
    }

    /// The first answer for `readings` that have held steady for long. Nothing is learned, and the
    /// history stays as it is.
    pub fn value(&mut self, readings: &[f32]) -> Result<f32, Error> {
        self.with_pipeline(|pipeline| {
            pipeline.evaluate_steady(readings)?;
            first(pipeline.answers())
        })?
    }

    /// Turns learning on or off. With it off, only the history and the counters change.
    pub fn set_learning(&mut self, learning: bool) -> Result<(), Error> {
        self.with_pipeline(|pipeline| pipeline.set_learning(learning))?
    }

    /// Whether learning is on.
    pub fn is_learning(&self) -> bool {
        self.outline()
            .is_some_and(|(Outline { layout, .. }, state)| {
                state.len() > layout.frozen && peek(state, layout.scratch).1
            })
    }

    /// Counters of what it has met.
    pub fn health(&self) -> Health {
        self.outline()
            .map_or_else(Health::default, |(outline, state)| {
                let (counters, _, clock_unset) = peek(state, outline.layout.scratch);
                Health {
                    clock_unset,
                    ..counters.into()
                }
            })
    }
}

fn first(answers: &[f32]) -> Result<f32, Error> {
    let answer = answers.first().filter(|answer| answer.is_finite());
    answer.copied().ok_or(Error::Diverged)
}
