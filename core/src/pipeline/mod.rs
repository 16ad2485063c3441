//! The default learner, as stages with their constants apart from their state.
//!
//! ```text
//! readings ─► guard ─► features ─┬─► least squares ─┬─► fallback and bounds ─► answers
//!                                └─► network ───────┘
//! ```
//!
//! Each answer is a general value function: an average of a signal (nexting), a sum of rewards, or
//! the chance of an event and the wait for it. A [`Design`] says what they are, and stays in flash.
//! The state is one array of words in RAM, and a [`Pipeline`] is a view of the two. Firmware uses
//! them through [`Predictor`](crate::Predictor); this module is for programs that make designs.
//!
//! ```
//! use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Pipeline, Settings};
//!
//! // What will one reading average over the next ten steps or so?
//! let settings = Settings { solved: 2, forgetting: 0.001, penalty: 1.0, trace_decay: 1.0, ..Settings::default() };
//! let inputs = [Input { spread: 1.0, familiar: [-2.0, 2.0], fence: [-9.0, 9.0], ..Input::default() }];
//! let level = Feature { kind: Feature::LEVEL, gain: 1.0, ..Feature::default() };
//! let features = [level, Feature { kind: Feature::TREND, parameter: 0.5, gain: 10.0, ..level }];
//! let horizons = [Horizon { length: 0.1, ..Horizon::default() }];
//! let heads = [Head { gain: 1.0, bounds: [-1.0, 1.0], recency: 0.1, ..Head::default() }];
//! let mut design = Design::EMPTY;
//! (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
//! (design.horizons, design.heads) = (&horizons, &heads);
//! design.check()?;
//!
//! let (words, mut state): (Vec<u32>, _) = (design.words().collect(), vec![0; design.layout().words]);
//! let mut pipeline = Pipeline::new(&words, &mut state)?;
//! pipeline.start();
//! for step in 0..=2000 {
//!     pipeline.observe(&[(step as f32 * std::f32::consts::TAU / 50.0).sin()], 0)?;
//! }
//! // The wave is at zero and rising.
//! assert!(pipeline.answers()[0] > 0.4);
//! # Ok::<(), tinytd::Error>(())
//! ```

mod clock;
mod design;
mod fallback;
mod features;
mod guard;
mod heads;
mod least_squares;
mod maths;
mod outline;
mod pending;
mod records;
mod stages;
mod state;
mod step;
mod trunk;
mod words;

use core::marker::PhantomData;

pub use design::Design;
pub(crate) use outline::{Outline, peek};
pub use records::{Feature, Head, Horizon, Input, Period, Profile, Settings};
pub use stages::{Everything, Linked, Stages};
use state::{Calibration, Common, Outcome, Run, Scaler, State};
pub use state::{Counters, Layout};
pub(crate) use words::FRONT;

use crate::error::{Error, require};

/// No reading or reward may be larger, which leaves room for sums and for the largest gain.
pub const LIMIT: f32 = 1e20;

/// Whether `reading` is a value that buses and loggers give for a failed sensor, or is past [`LIMIT`].
pub fn is_fault_code(reading: f32) -> bool {
    const CODES: [f32; 8] = [
        999.0,
        9999.0,
        99999.0,
        32767.0,
        32768.0,
        65535.0,
        2_147_483_648.0,
        4_294_967_296.0,
    ];
    let bits = reading.abs().to_bits();
    maths::exceeds(reading, LIMIT) || CODES.iter().any(|code| code.to_bits() == bits)
}

/// A design and a state, borrowed for some calls. `L` names the stages that are compiled in.
pub struct Pipeline<'a, L = Everything> {
    design: Design<'a>,
    common: &'a mut Common,
    run: &'a mut Run,
    state: State<'a>,
    linked: PhantomData<L>,
}

/// The weights of a pipeline, for a host that trains them in its own way.
#[non_exhaustive]
pub struct Weights<'a> {
    /// Those of least squares, as `[head][solved feature]`.
    pub linear: &'a mut [f32],
    /// The network's hidden weights if they learn, shaped as [`Design::hidden`].
    pub hidden: &'a mut [f32],
    /// Its output weights if they learn, shaped as [`Design::output`].
    pub output: &'a mut [f32],
}

impl<'a> Pipeline<'a> {
    /// Views the words of a design that was checked, and of its state. A state of the
    /// [frozen](Layout::frozen) length cannot learn.
    pub fn new(design: &'a [u32], state: &'a mut [u32]) -> Result<Self, Error> {
        Self::linking(design, state)
    }
}

impl<'a, L: Linked> Pipeline<'a, L> {
    /// As [`new`](Pipeline::new), with only the stages of `L` compiled in.
    #[inline]
    pub fn linking(design: &'a [u32], state: &'a mut [u32]) -> Result<Self, Error> {
        Self::joining(design, [state, &mut []])
    }

    /// The same for a state in two parts, which meet where a table ends.
    #[inline]
    pub(crate) fn joining(design: &'a [u32], state: [&'a mut [u32]; 2]) -> Result<Self, Error> {
        let (design, counts) = Design::view(design)?;
        let length = state[0].len() + state[1].len();
        let (mut state, layout) = State::of(counts, design.settings, state);
        let too_small = Error::Capacity {
            needed: layout.words,
        };
        require(length >= layout.words || length == layout.frozen, too_small)?;
        Ok(Self {
            design,
            common: core::mem::take(&mut state.common)
                .first_mut()
                .ok_or(too_small)?,
            run: core::mem::take(&mut state.run)
                .first_mut()
                .ok_or(too_small)?,
            state,
            linked: PhantomData,
        })
    }

    /// Sets up a state that is all zeros, with learning on. It answers with its anchors until it
    /// has learned more.
    pub fn start(&mut self) {
        self.common.learning = self.can_learn().into();
        for (scaler, input) in self.state.scalers.iter_mut().zip(self.design.inputs) {
            *scaler = Scaler::new(input);
        }
        for (calibration, head) in self.state.calibrations.iter_mut().zip(self.design.heads) {
            *calibration = Calibration::new(head);
        }
        self.reset_least_squares();
        self.begin_series();
    }

    /// Forgets the history, so that the next observation is the first of another series. What was
    /// learned stays. End the last series first, with a gap or by terminating it.
    pub fn begin_series(&mut self) {
        *self.run = Run::default();
        let state = &mut self.state;
        for (phase, period) in state.phases.iter_mut().zip(self.design.periods) {
            *phase = if period.timed == 0 {
                period.length.wrapping_sub(1)
            } else {
                0
            };
        }
        for (reading, input) in state.readings.iter_mut().zip(self.design.inputs) {
            *reading = input.centre;
        }
        let heads = self.design.heads.iter().zip(state.calibrations.iter());
        for (recent, (head, calibration)) in state.recent.iter_mut().zip(heads) {
            (recent.departure, recent.error) = (0.0, head.error);
            recent.activity = calibration.usual;
            (recent.movement, recent.swing) = (0.0, 1.0);
        }
        state.missing.fill(u32::MAX);
        state.outcomes.fill(Outcome::NONE);
    }

    /// Its design.
    pub fn design(&self) -> &Design<'a> {
        &self.design
    }

    /// The answers to the last observation, one for each head.
    pub fn answers(&self) -> &[f32] {
        self.state.answers
    }

    /// The interval of the answer at `index`, if the design has intervals. A direction's may wrap.
    pub fn interval(&self, index: usize) -> Option<[f32; 2]> {
        let work = self.state.work.get(index);
        work.filter(|_| self.design.settings.miss_rate > 0.0)
            .map(|work| work.interval)
    }

    /// The features of the last observation.
    pub fn features(&self) -> &[f32] {
        self.state
            .features
            .get(..self.design.features.len())
            .unwrap_or_default()
    }

    /// Its weights.
    pub fn weights(&mut self) -> Weights<'_> {
        Weights {
            linear: self.state.weights,
            hidden: self.state.hidden,
            output: self.state.output,
        }
    }

    /// Says how far a head's departures are trusted, from 0 for persistence to 1, until more is learned.
    pub fn set_trust(&mut self, head: usize, trust: f32) {
        if let Some(calibration) = self.state.calibrations.get_mut(head) {
            calibration.trust.fill(maths::within(trust, 0.0, 1.0));
        }
    }

    /// The most that any of a head's departures is trusted.
    pub fn trust(&self, head: usize) -> f32 {
        let bands = self.state.calibrations.get(head).map(|it| it.trust);
        bands.into_iter().flatten().fold(0.0, maths::greatest)
    }

    /// Sets the half-width of a head's interval over its scale, until more is learned.
    pub fn set_quantile(&mut self, head: usize, quantile: f32) {
        if let Some(calibration) = self.state.calibrations.get_mut(head) {
            calibration.quantile = maths::within(quantile, 0.0, heads::RUNAWAY);
        }
    }

    /// The recent size of a head's cumulant, in the units of its departures.
    pub fn recent_activity(&self, head: usize) -> f32 {
        let recent = self.state.recent.get(head);
        recent.map_or(0.0, |head| head.activity)
    }

    /// The network's share of a head's departure.
    pub fn share(&self, head: usize) -> f32 {
        let calibration = self.state.calibrations.get(head);
        calibration.map_or(0.0, |it| maths::least(1.0, it.share))
    }

    /// The recent size of a head's TD error, in the units of its departures.
    pub fn recent_error(&self, head: usize) -> f32 {
        self.state.recent.get(head).map_or(0.0, |head| head.error)
    }

    /// Says that rewards from `low` to `high` are known to come.
    pub fn expect_rewards(&mut self, low: f32, high: f32) {
        self.common.rewards = [maths::least(0.0, low), maths::greatest(0.0, high)];
    }

    /// What it has met. Its caller may clear the counts.
    pub fn counters(&mut self) -> &mut Counters {
        &mut self.common.counters
    }

    /// Whether there was an observation since the last gap or end of an episode.
    pub fn is_running(&self) -> bool {
        self.run.running != 0
    }

    /// Whether learning is on.
    #[inline]
    pub fn is_learning(&self) -> bool {
        self.common.learning != 0 && self.can_learn()
    }

    /// Turns learning on or off. With it off, only the history and the counters change.
    pub fn set_learning(&mut self, learning: bool) -> Result<(), Error> {
        require(!learning || self.can_learn(), Error::Frozen)?;
        if learning != self.is_learning() {
            self.state.outcomes.fill(Outcome::NONE);
            self.run.linked = 0;
        }
        self.common.learning = learning.into();
        Ok(())
    }

    #[inline]
    fn can_learn(&self) -> bool {
        L::STAGES.has(Stages::LEARNING) && !self.state.traces.is_empty()
    }
}
