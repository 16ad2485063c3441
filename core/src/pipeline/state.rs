//! All that changes in a pipeline, as tables of records in one array of words.
//!
//! The tables lie in five parts, in this order:
//!
//! | Part | Saved | One for each series | Needed when frozen |
//! |---|---|---|---|
//! | Scratch | | | yes |
//! | What was learned | yes | | yes |
//! | History | yes | yes | yes |
//! | Traces | yes | yes | |
//! | What learning goes on from | yes | | |

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::design::{Counts, Design};
use super::records::{Input, Settings};
use super::words::Cursor;

/// Modest claims, then bold ones that are small, middling and large.
pub(super) const BANDS: usize = 4;

/// Where the parts of a state lie, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The scratch at the start, which need not be saved.
    pub scratch: usize,
    /// The words that belong to one series.
    pub history: Range<usize>,
    /// The length of a state that only predicts. It is the start of a whole one.
    pub frozen: usize,
    /// The length of a state that learns.
    pub words: usize,
}

impl Layout {
    /// Whether a state may have this `length`.
    pub(crate) fn allows(&self, length: usize) -> bool {
        length == self.words || length == self.frozen
    }
}

/// What a pipeline has met. Each count stops at its largest value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    /// Observations that got answers.
    pub observations: u32,
    /// Transitions learned from.
    pub updates: u32,
    /// Observations, rewards and importance ratios that were refused.
    pub refused: u32,
    /// Observations with a reading past its fence. They are not learned from.
    pub outliers: u32,
    /// Calls of `gap` that broke a run of observations.
    pub gaps: u32,
    /// Observations with the same time as the one before.
    pub repeated_times: u32,
    /// Times that the clock stepped back. Each is a gap.
    pub backward_times: u32,
    /// Steps longer than the longest allowed. Each is a gap.
    pub long_steps: u32,
    /// Importance ratios over 100. They count as 100.
    pub large_ratios: u32,
    /// Times that the weights ran away and started again from zero.
    pub divergences: u32,
    /// Observations with a reading well outside the range of training. Many of them point to
    /// swapped inputs, another unit, or a world that a frozen model does not know.
    pub unfamiliar: u32,
    /// Steps far shorter or longer than those of training. Many point to a tick of another length.
    pub odd_steps: u32,
}

/// The single values that all series share.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Common {
    pub counters: Counters,
    pub learning: u8,
    /// Whether the periods are left out, as the clock is not set.
    pub clock_unset: u8,
    /// The input whose scaling moves next.
    pub adapting: u16,
    pub renewal: Renewal,
    /// The least and the greatest reward that is known to come.
    pub rewards: [f32; 2],
}

/// The feature whose penalty is renewed next, and the rows since the last renewal.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Renewal {
    pub feature: u16,
    pub rows: u16,
}

/// The single values of one series.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Run {
    /// Whether there was an observation since the last gap.
    pub running: u8,
    /// Whether the step from the last row to the next can be learned from.
    pub linked: u8,
    /// What the guard made of the last readings past their fence.
    pub wild: u8,
    /// What is known of the phases.
    pub phased: u8,
    pub times: Times,
    pub sequel: Sequel,
    pub queue: Queue,
}

/// Where a series stands in time.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Times {
    /// The caller's clock at the last row, and at the last call of any kind.
    pub row: u32,
    pub call: u32,
    /// The time since the series began, and since the last gap.
    pub age: f32,
    pub unbroken: f32,
}

/// What followed the last row.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sequel {
    pub reward: f32,
    pub ratio: f32,
}

/// The time until the next row is kept, and the place that it will take.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Queue {
    pub due: f32,
    pub place: u32,
}

/// A spell of readings or rewards past the fences of the design. Times are in horizons.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Excursion {
    /// The least and the greatest reward of the log.
    pub rewards: [f32; 2],
    /// How long it has been away, and how long back at home.
    pub away: f32,
    pub home: f32,
    /// What was learned from while away.
    pub learned: u16,
    /// Spells of rewards that ended in forgetting.
    pub returns: u16,
}

/// The shares by which the limits of what is no surprise to a head have given way.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Expected {
    pub calm: f32,
    pub busy: f32,
}

/// How one input is standardised. Places count from the design's centre.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scaler {
    pub shift: f32,
    pub gain: f32,
    /// The slow mean of the reading, and of its distance from that.
    pub mean: f32,
    pub deviation: f32,
}

/// How far a survey has come.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Progress {
    pub rows: f32,
    /// How far the last of them moved what has been found. Zero once the survey is over.
    pub rate: f32,
}

/// What a survey has found of the sums of rewards over one horizon.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Payoff {
    /// Their anchor, and the inverse of the unit of rewards.
    pub level: f32,
    pub gain: f32,
    /// The means of the reward and of 1 − γ.
    pub reward: f32,
    pub fading: f32,
}

/// What a head has learned of its own departures.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Calibration {
    /// The network's share, and the mean square of its lead over least squares.
    pub share: f32,
    pub evidence: f32,
    /// How far departures of each size are trusted.
    pub trust: [f32; BANDS],
    /// An interval's half-width over the head's recent error.
    pub quantile: f32,
    /// The slow mean of the head's activity.
    pub usual: f32,
}

/// A head's recent past, in the units of its departures.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Recent {
    /// The last departure that it answered with.
    pub departure: f32,
    /// The mean size of its TD errors.
    pub error: f32,
    /// The mean size of its cumulants.
    pub activity: f32,
    /// An average's signal less its moving average, or the like for a sum, and the mean size of that.
    /// For a window, the trend of its input in that input's units, and its rule's squared error.
    pub movement: f32,
    pub swing: f32,
}

/// What a head learns from the next step with.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Traces {
    /// The last departure by least squares.
    pub linear: f32,
    /// The eligibility of each band's trust.
    pub trust: [f32; BANDS],
}

/// What one head knows so far of a pending row's outcome.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Outcome {
    /// The weight of the next TD error, or the time left in the window. Zero once it is known.
    pub open: f32,
    /// The departure that came.
    pub value: f32,
    /// The departure that was answered.
    pub answered: f32,
    /// The departure by least squares, and how far the network's lay beyond it.
    pub linear: f32,
    pub lead: f32,
    /// The half-width of its interval. Negative where there is no outcome to learn from.
    pub width: f32,
}

impl Outcome {
    pub const NONE: Self = Self {
        width: -1.0,
        ..bytemuck::zeroed()
    };
    /// Stands for `linear` in the outcome of a dormant window, which teaches no weights.
    pub const DORMANT: f32 = super::records::LIMIT;

    #[inline]
    pub fn is_kept(&self) -> bool {
        self.width.is_sign_positive()
    }
}

/// The recent past of a window's test.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Watch {
    /// For how long it has held, or −1 if it does not.
    pub held: f32,
    /// The discounted sums of its input's changes, and of their times in windows.
    pub moved: f32,
    pub time: f32,
}

/// What is worked out for each head at one observation.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Work {
    /// The cumulant of the step that led here, less the anchor's part.
    pub cumulant: f32,
    /// The departure by least squares, and how far the network's lies beyond it.
    pub linear: f32,
    pub lead: f32,
    /// The ends of the interval.
    pub interval: [f32; 2],
}

/// The tables of a state. Those that a frozen state lacks are empty.
pub(super) struct State<'a> {
    pub answers: &'a mut [f32],
    pub work: &'a mut [Work],
    /// γ of the last step, for each horizon.
    pub discounts: &'a mut [f32],
    /// Each input's change over that step.
    pub changes: &'a mut [f32],
    /// The features, then the hidden units.
    pub features: &'a mut [f32],

    pub common: &'a mut [Common],
    pub scalers: &'a mut [Scaler],
    /// In a surveyed design, what it has found of each input, feature and horizon.
    pub progress: &'a mut [Progress],
    pub found: &'a mut [Input],
    pub sizes: &'a mut [f32],
    pub payoffs: &'a mut [Payoff],
    /// The bins of the profiles, and how many periods each profile has seen.
    pub bins: &'a mut [f32],
    pub cycles: &'a mut [f32],
    /// `[head][solved feature]`.
    pub weights: &'a mut [f32],
    pub hidden: &'a mut [f32],
    pub output: &'a mut [f32],
    pub calibrations: &'a mut [Calibration],
    /// The weights of least squares for a clock that is not set.
    pub clockless: &'a mut [f32],
    pub excursion: &'a mut [Excursion],
    pub expected: &'a mut [Expected],

    pub run: &'a mut [Run],
    pub phases: &'a mut [u32],
    /// Each input's last good value, and for how many rows it has been missing.
    pub readings: &'a mut [f32],
    pub missing: &'a mut [u32],
    pub memories: &'a mut [f32],
    pub recent: &'a mut [Recent],
    /// In a paced design, each input's value at the last row.
    pub marks: &'a mut [f32],
    /// In a design with events, one for each horizon.
    pub watches: &'a mut [Watch],

    pub traces: &'a mut [Traces],
    /// `[horizon][solved feature]`.
    pub eligibility: &'a mut [f32],
    /// For LSTD, the solved features of the last observation.
    pub previous: &'a mut [f32],
    /// `[pending row][head]`. They end the history if intervals learn from them while frozen.
    pub outcomes: &'a mut [Outcome],
    /// `[pending row][feature]`.
    pub replayed: &'a mut [f32],
    /// `[pending row][head]`, if those rows keep their features.
    pub claims: &'a mut [f32],

    /// The packed LDLᵀ factor of the features' second moments or, for LSTD, an inverse for each horizon.
    pub matrix: &'a mut [f32],
    /// TDRC's weights, shaped like the output weights.
    pub correction: &'a mut [f32],
    /// The words of the papers' networks, which end the scratch, what was learned, the traces and
    /// what learning goes on from.
    pub networks: [&'a mut [f32]; 4],
    /// The words of the dynamics, in what was learned, the history and the scratch.
    pub plant: [&'a mut [f32]; 3],
    /// The words of a controller, which follow those in the first three parts.
    pub control: [&'a mut [u32]; 3],
    /// Room for one vector of solved features or hidden units; for LSTD, two.
    pub spare: &'a mut [f32],
}

impl<'a> State<'a> {
    /// Takes `words` apart. The order here is the stored format.
    #[inline(always)]
    pub fn of(counts: &Counts, design: &Design<'_>, words: &'a mut [u32]) -> (Self, Layout) {
        let (settings, neural, controller) = (design.settings, design.neural, design.controller);
        let when = |flags, count| if settings.has(flags) { count } else { 0 };
        let (inputs, features) = (usize::from(counts.inputs), usize::from(counts.features));
        let (horizons, heads) = (usize::from(counts.horizons), usize::from(counts.heads));
        let (solved, units) = (usize::from(settings.solved), usize::from(settings.units));
        let pending = usize::from(settings.pending);
        let (hidden, output) = counts.network(settings);
        let output = when(Settings::OUTPUT_LEARNS, output);
        let matrix = match settings.has(Settings::LSTD) {
            true => horizons * solved * solved,
            false => solved * (solved + 1) / 2,
        };
        let spare = solved + when(Settings::LSTD, solved);

        let words = &mut Cursor::new(words);
        let (scratch, history, frozen, shared, watched);
        let neural = neural
            .first()
            .map_or([0; 4], |it| it.lengths(features, heads));
        let (passes, thetas, held);
        let plant = design.dynamics.first().map_or([0; 3], |it| it.lengths());
        let (plant_learned, plant_history, plant_scratch);
        let control = (controller.first()).map_or([0; 3], |it| it.lengths(settings, features));
        let (choices, tables, waiting);
        let watches = settings.watches_frozen();
        let state = Self {
            answers: words.table(heads),
            work: words.table(heads),
            discounts: words.table(horizons),
            changes: words.table(inputs),
            features: words.table(features + units),

            common: {
                passes = words.table(neural[0]);
                plant_scratch = words.table(plant[2]);
                choices = words.table(control[0]);
                scratch = words.asked;
                words.table(1)
            },
            scalers: words.table(inputs),
            progress: words.table(when(Settings::SURVEYED, 1)),
            found: words.table(when(Settings::SURVEYED, inputs)),
            sizes: words.table(when(Settings::SURVEYED, features)),
            payoffs: words.table(when(Settings::SURVEYED, horizons)),
            bins: words.table(counts.bins.into()),
            cycles: words.table(counts.profiles.into()),
            weights: words.table(heads * solved),
            hidden: words.table(when(Settings::HIDDEN_LEARNS, hidden)),
            output: words.table(output),
            calibrations: words.table(heads),
            clockless: words.table(when(Settings::CLOCKLESS, heads * solved)),
            excursion: words.table(when(Settings::VIGILANT, 1)),
            expected: words.table(when(Settings::VIGILANT, heads)),

            run: {
                thetas = words.table(neural[1]);
                plant_learned = words.table(plant[0]);
                tables = words.table(control[1]);
                history = words.asked;
                words.table(1)
            },
            phases: words.table(counts.periods.into()),
            readings: words.table(inputs),
            missing: words.table(inputs),
            memories: words.table(counts.memories.into()),
            recent: words.table(heads),
            marks: words.table(when(Settings::PACED, inputs)),
            watches: words.table(when(Settings::EVENTS, horizons)),

            traces: {
                plant_history = words.table(plant[1]);
                watched = words.table(if watches { pending * heads } else { 0 });
                frozen = words.asked;
                words.table(heads)
            },
            eligibility: words.table(horizons * (solved - when(Settings::SAMPLED, solved))),
            previous: words.table(when(Settings::LSTD, solved)),
            outcomes: if watches {
                watched
            } else {
                words.table(pending * heads)
            },
            replayed: words.table(pending * usize::from(counts.replayed)),
            claims: words.table(when(
                Settings::VIGILANT,
                pending * heads * usize::from(counts.replayed > 0),
            )),

            matrix: {
                held = words.table(neural[2]);
                waiting = words.table(control[2]);
                shared = words.asked;
                words.table(matrix)
            },
            correction: words.table(when(Settings::OFF_POLICY, output)),
            networks: [passes, thetas, held, words.table(neural[3])],
            plant: [plant_learned, plant_history, plant_scratch],
            control: [choices, tables, waiting],
            spare: words.table(spare.max(when(Settings::OUTPUT_LEARNS, units))),
        };
        let layout = Layout {
            scratch,
            history: history..shared,
            frozen,
            words: words.asked,
        };
        (state, layout)
    }
}

impl Design<'_> {
    /// The size of its state, and where the parts lie.
    pub fn layout(&self) -> Layout {
        State::of(&self.counts(), self, Default::default()).1
    }
}

/// Adds one.
#[inline]
pub(super) fn count(counter: &mut u32) {
    *counter = counter.saturating_add(1);
}

/// Gives `turn`, and moves it on round `count` places.
#[inline]
pub(super) fn next_turn(turn: &mut u16, count: usize) -> usize {
    let index = usize::from(*turn);
    *turn = if index + 1 < count {
        turn.wrapping_add(1)
    } else {
        0
    };
    index
}
