//! A design and a state as the stages that they make, and the calls that take no readings.

use super::build::Build;
use super::clock::Clock;
use super::control::Control;
use super::design::Design;
use super::dynamics::Plant;
use super::features::Features;
use super::guard::Guard;
use super::heads::Heads;
use super::least_squares::LeastSquares;
use super::maths::{greatest, least, within};
use super::networks::Networks;
use super::pending::Pending;
use super::profiles::Profiles;
use super::records::{RUNAWAY, Settings};
use super::rewards::Rewards;
use super::stages::{Everything, Linked, Stages};
use super::state::{Counters, Excursion, State};
use super::survey::Survey;
use super::trunk::Trunk;
use crate::error::{Error, require};
use crate::kernel::triangle;
use crate::method::Reach;

/// A design and a state, borrowed for some calls. `L` names the stages that are compiled in.
pub struct Pipeline<'a, L = Everything> {
    pub(super) design: Build<'a, L>,
    pub(super) guard: Guard<'a>,
    pub(super) survey: Survey<'a>,
    pub(super) rewards: Rewards<'a>,
    pub(super) clock: Clock<'a>,
    pub(super) features: Features<'a>,
    pub(super) least_squares: LeastSquares<'a>,
    pub(super) trunk: Trunk<'a>,
    pub(super) networks: Option<Networks<'a>>,
    pub(super) plant: Option<Plant<'a>>,
    pub(super) control: Option<Control<'a>>,
    pub(super) heads: Heads<'a>,
    pub(super) pending: Pending<'a>,
    pub(super) answers: &'a mut [f32],

    /// One if the design is vigilant.
    pub(super) excursion: &'a mut [Excursion],
    pub(super) counters: &'a mut Counters,
    /// Whether the step out of the last row can be learned from.
    pub(super) linked: &'a mut u8,
    /// Scratch that the estimators take in turn.
    pub(super) spare: &'a mut [f32],
    learning: &'a mut u8,
    clock_unset: &'a mut u8,
}

/// The weights of a pipeline, for a host that trains them in its own way.
#[non_exhaustive]
pub struct Weights<'a> {
    /// Those of least squares, as `[head][solved feature]`.
    pub linear: &'a mut [f32],
    /// The same for a clock that is not set, if the design is [clockless](Settings::CLOCKLESS).
    pub clockless: &'a mut [f32],
    /// The network's hidden weights if they learn, shaped as [`Design::hidden`].
    pub hidden: &'a mut [f32],
    /// Its output weights if they learn, shaped as [`Design::output`].
    pub output: &'a mut [f32],
    /// θ of the papers' networks, as `[head][layer][input][unit]`.
    pub neural: &'a mut [f32],
    /// GTD's w, shaped like θ.
    pub duals: &'a mut [f32],
    /// For each of those networks, the level and the scale that make a departure of its output.
    pub units: &'a mut [[f32; 2]],
    /// A controller's values, as `[knot][action]`.
    pub values: &'a mut [f32],
    /// Its log-odds, likewise, if it is [supported](Settings::SUPPORTED).
    pub support: &'a mut [f32],
}

impl<'a> Pipeline<'a> {
    /// Views the words of a design that was checked, and of its state. A state of the
    /// [frozen](super::Layout::frozen) length cannot learn.
    pub fn new(design: &'a [u32], state: &'a mut [u32]) -> Result<Self, Error> {
        Self::linking(design, state)
    }
}

impl<'a, L: Linked> Pipeline<'a, L> {
    /// As [`new`](Pipeline::new), with only the stages of `L` compiled in.
    #[inline]
    pub fn linking(design: &'a [u32], state: &'a mut [u32]) -> Result<Self, Error> {
        let (design, counts) = Design::view(design)?;
        let length = state.len();
        let (state, layout) = State::of(counts, &design, state);
        let too_small = Error::Capacity {
            needed: layout.words,
        };
        require(length >= layout.words || length == layout.frozen, too_small)?;
        let ([common], [run]) = (state.common, state.run) else {
            return Err(too_small);
        };
        let design = Build::new(design);
        let (weights, idle) =
            match design.has(Stages::PERIODS, Settings::CLOCKLESS) && common.clock_unset != 0 {
                true => (state.clockless, state.weights),
                false => (state.weights, state.clockless),
            };
        let neural = design
            .neural
            .first()
            .filter(|_| L::STAGES.has(Stages::PAPERS));
        let (tables, heads) = ([design.origin, design.table], design.heads.len());
        let dynamics = design
            .dynamics
            .first()
            .filter(|_| L::STAGES.has(Stages::DYNAMICS));
        let controller = (design.controller.first()).filter(|_| L::STAGES.has(Stages::CONTROL));
        let horizon = design.horizons.first().map_or(0.0, |it| it.length);
        let sizes = (design.settings, horizon, design.features.len());
        Ok(Self {
            control: controller
                .and_then(|it| Control::new((it, design.grids), sizes, state.control)),
            plant: dynamics.and_then(|it| Plant::new(it, design.terms, state.plant)),
            networks: neural.map(|neural| Networks::new(neural, tables, heads, state.networks)),
            design,
            guard: Guard {
                scalers: state.scalers,
                found: state.found,
                payoffs: state.payoffs,
                readings: state.readings,
                missing: state.missing,
                marks: state.marks,
                watches: state.watches,
                changes: state.changes,
                wild: &mut run.wild,
                adapting: &mut common.adapting,
            },
            survey: Survey {
                progress: state.progress,
                sizes: state.sizes,
            },
            rewards: Rewards {
                known: &mut common.rewards,
                sequel: &mut run.sequel,
            },
            clock: Clock {
                times: &mut run.times,
                running: &mut run.running,
                phased: &mut run.phased,
                phases: state.phases,
            },
            features: Features {
                values: state.features,
                memories: state.memories,
                profiles: Profiles {
                    bins: state.bins,
                    cycles: state.cycles,
                },
            },
            least_squares: LeastSquares {
                weights,
                idle,
                matrix: state.matrix,
                eligibility: state.eligibility,
                previous: state.previous,
                renewal: &mut common.renewal,
            },
            trunk: Trunk {
                hidden: state.hidden,
                output: state.output,
                correction: state.correction,
            },
            heads: Heads {
                work: state.work,
                discounts: state.discounts,
                calibrations: state.calibrations,
                expected: state.expected,
                recent: state.recent,
                traces: state.traces,
            },
            pending: Pending {
                outcomes: state.outcomes,
                replayed: state.replayed,
                claims: state.claims,
                queue: &mut run.queue,
            },
            answers: state.answers,
            excursion: state.excursion,
            counters: &mut common.counters,
            linked: &mut run.linked,
            spare: state.spare,
            learning: &mut common.learning,
            clock_unset: &mut common.clock_unset,
        })
    }

    /// Sets up a state that is all zeros, with learning on. It answers with its anchors until it
    /// has learned more.
    pub fn start(&mut self) {
        *self.learning = self.can_learn().into();
        self.guard.start(&self.design);
        self.survey.start(&self.design, &mut self.guard);
        self.heads.start(&self.design);
        self.least_squares.reset(&self.design);
        self.networks().into_iter().for_each(Networks::start);
        self.plant_mut().into_iter().for_each(Plant::reset);
        self.control().into_iter().for_each(Control::start);
        self.begin_series();
    }

    /// Forgets the history, so that the next observation is the first of another series. What was
    /// learned stays. End the last series first, with a gap or by terminating it.
    pub fn begin_series(&mut self) {
        self.clock.begin(&self.design);
        self.guard.begin(&self.design);
        self.heads.begin(&self.design);
        self.control().into_iter().for_each(|it| it.drain(false));
        self.pending.clear();
        self.plant_mut().into_iter().for_each(Plant::begin);
        (*self.linked, *self.rewards.sequel, *self.pending.queue) = Default::default();
        if self.clock.is_unset(&self.design) != self.is_clockless() {
            self.change_weights();
        }
    }

    /// Says when the next observation comes, since the origin of the periods: in `ticks` or, for
    /// periods that count rows, in `rows`. Call it after a reboot.
    pub fn set_clock(&mut self, ticks: u64, rows: u64) {
        self.clock.set(&self.design, ticks, rows);
    }

    /// Whether it is doing without its periods, as the clock is not set.
    #[inline]
    pub fn is_clockless(&self) -> bool {
        self.design.has(Stages::PERIODS, Settings::CLOCKLESS) && *self.clock_unset != 0
    }

    /// The papers' networks, which are a constant `None` where they are not linked.
    #[inline(always)]
    pub(super) fn networks(&mut self) -> Option<&mut Networks<'a>> {
        self.networks
            .as_mut()
            .filter(|_| L::STAGES.has(Stages::PAPERS))
    }

    /// The dynamics, likewise.
    #[inline(always)]
    pub(super) fn plant_mut(&mut self) -> Option<&mut Plant<'a>> {
        self.plant
            .as_mut()
            .filter(|_| L::STAGES.has(Stages::DYNAMICS))
    }

    /// The controller, likewise.
    #[inline(always)]
    pub(super) fn control(&mut self) -> Option<&mut Control<'a>> {
        self.control
            .as_mut()
            .filter(|_| L::STAGES.has(Stages::CONTROL))
    }

    /// Takes up the weights for the clock's other state.
    pub(super) fn change_weights(&mut self) {
        *self.clock_unset = (!self.is_clockless()).into();
        core::mem::swap(
            &mut self.least_squares.weights,
            &mut self.least_squares.idle,
        );
    }

    /// Its design.
    pub fn design(&self) -> &Design<'a> {
        &self.design
    }

    /// The answers to the last observation, one for each head.
    pub fn answers(&self) -> &[f32] {
        self.answers
    }

    /// The interval of the answer at `index`, if the design has intervals. A direction's may wrap.
    pub fn interval(&self, index: usize) -> Option<[f32; 2]> {
        let work = self.heads.work.get(index);
        work.filter(|_| self.design.has_intervals())
            .map(|work| work.interval)
    }

    /// How far the world is from behaving as predicted, for the most surprised head: its recent TD
    /// error over the greatest that is expected or, as with a stuck sensor, the least activity that
    /// is expected over the recent one. Values up to 1 are usual.
    pub fn surprise(&self) -> f32 {
        let heads = self
            .design
            .heads
            .iter()
            .zip(&*self.heads.recent)
            .enumerate();
        let surprises = heads.map(|(index, (head, recent))| {
            let expected = self.heads.expected.get(index).copied().unwrap_or_default();
            expected.surprise(head, recent)
        });
        surprises.fold(0.0, greatest)
    }

    /// The value of each of the design's [actions](Design::actions) at the last observation.
    pub fn action_values(&self) -> impl Iterator<Item = f32> {
        let first = self.networks.as_ref().zip(self.design.heads.first());
        let of_networks = first.into_iter().flat_map(|(networks, head)| {
            let departures = networks.values.iter().map(|&f| networks.departure(0, f));
            departures.map(|departure| head.offset + departure / head.gain)
        });
        let own = self.control.iter().filter(|_| self.networks.is_none());
        of_networks.chain(own.flat_map(Control::action_values))
    }

    /// The probability of each action under the policy that is best by those values. All but one are
    /// zero, unless a game calls for a mixed strategy.
    pub fn policy(&self) -> &[f32] {
        self.networks.as_ref().map_or(&[], |it| it.policy)
    }

    /// How many steps of the papers' networks the projection has moved. If it keeps growing, the
    /// ball is too small for the values.
    pub fn projections(&self) -> u32 {
        let heads = self.networks.iter().flat_map(|it| it.progress.iter());
        heads.fold(0, |all, head| all.saturating_add(head.projections))
    }

    /// Each input's last good value.
    pub fn readings(&self) -> &[f32] {
        self.guard.readings
    }

    /// The features of the last observation.
    pub fn features(&self) -> &[f32] {
        (self.features.values.get(..self.design.features.len())).unwrap_or_default()
    }

    /// Its weights.
    pub fn weights(&mut self) -> Weights<'_> {
        let is_clockless = self.is_clockless();
        let LeastSquares { weights, idle, .. } = &mut self.least_squares;
        let (linear, clockless) = if is_clockless {
            (idle, weights)
        } else {
            (weights, idle)
        };
        let (neural, duals, units) = self.networks.as_mut().map_or_else(Default::default, |it| {
            it.set_reaches(Reach::UNKNOWN);
            (&mut *it.weights, &mut *it.duals, &mut *it.units)
        });
        let (values, support) = (self.control.as_mut())
            .map_or_else(Default::default, |it| (&mut *it.weights, &mut *it.support));
        Weights {
            values,
            support,
            neural,
            duals,
            units,
            linear,
            clockless,
            hidden: self.trunk.hidden,
            output: self.trunk.output,
        }
    }

    /// Says that the weights of least squares rest also on a row with these `features`, which it uses
    /// up: A ← A + `weight` · x xᵀ. It is for a design that learns from pending rows alone.
    pub fn add_evidence(&mut self, features: &mut [f32], weight: f32) {
        triangle::add_row(self.least_squares.matrix, 1.0, features, weight);
    }

    /// Says how far a head's departures are trusted, from 0 for persistence to 1, until more is learned.
    pub fn set_trust(&mut self, head: usize, trust: f32) {
        if let Some(calibration) = self.heads.calibrations.get_mut(head) {
            calibration.trust.fill(within(trust, 0.0, 1.0));
        }
    }

    /// The most that any of a head's departures is trusted.
    pub fn trust(&self, head: usize) -> f32 {
        let bands = self.heads.calibrations.get(head).map(|it| it.trust);
        bands.into_iter().flatten().fold(0.0, greatest)
    }

    /// Sets the half-width of a head's interval over its scale, until more is learned.
    pub fn set_quantile(&mut self, head: usize, quantile: f32) {
        if let Some(calibration) = self.heads.calibrations.get_mut(head) {
            calibration.quantile = within(quantile, 0.0, RUNAWAY);
        }
    }

    /// The recent size of a head's cumulant, in the units of its departures.
    pub fn recent_activity(&self, head: usize) -> f32 {
        self.heads
            .recent
            .get(head)
            .map_or(0.0, |head| head.activity)
    }

    /// The network's share of a head's departure.
    pub fn share(&self, head: usize) -> f32 {
        self.heads.calibrations.get(head).map_or(0.0, |it| it.mix())
    }

    /// The recent size of a head's TD error, in the units of its departures.
    pub fn recent_error(&self, head: usize) -> f32 {
        self.heads.recent.get(head).map_or(0.0, |head| head.error)
    }

    /// Says that rewards from `low` to `high` are known to come.
    pub fn expect_rewards(&mut self, low: f32, high: f32) {
        *self.rewards.known = [least(0.0, low), greatest(0.0, high)];
        if let Some(excursion) = self.excursion.first_mut() {
            excursion.rewards = *self.rewards.known;
        }
    }

    /// What it has met. Its caller may clear the counts.
    pub fn counters(&mut self) -> &mut Counters {
        self.counters
    }

    /// The ticks of the last observation.
    pub fn last_ticks(&self) -> u32 {
        self.clock.times.call
    }

    /// Whether there was an observation since the last gap or end of an episode.
    pub fn is_running(&self) -> bool {
        self.clock.is_running()
    }

    /// Whether learning is on.
    #[inline]
    pub fn is_learning(&self) -> bool {
        *self.learning != 0 && self.can_learn()
    }

    /// Turns learning on or off. With it off, the weights and the scaling stay as they are.
    pub fn set_learning(&mut self, learning: bool) -> Result<(), Error> {
        require(!learning || self.can_learn(), Error::Frozen)?;
        if learning != self.is_learning() {
            self.pending.clear();
            *self.linked = 0;
        }
        *self.learning = learning.into();
        Ok(())
    }

    /// Whether rows wait for their outcomes.
    #[inline]
    pub(super) fn is_watching(&self) -> bool {
        let for_intervals =
            L::STAGES.has(Stages::INTERVALS) && self.design.settings.watches_frozen();
        self.design.has_pending() && (self.is_learning() || for_intervals)
    }

    #[inline]
    fn can_learn(&self) -> bool {
        L::STAGES.has(Stages::LEARNING) && !self.heads.traces.is_empty()
    }
}
