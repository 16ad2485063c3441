//! The constants of each stage. They are stored as they lie in memory, so no record ever changes.

use bytemuck::{Pod, Zeroable};

/// No reading or reward may be larger, which leaves room for sums and for the largest gain.
pub const LIMIT: f32 = 1e20;
/// A departure this many times the typical one is beyond any honest value.
pub(super) const RUNAWAY: f32 = 1e6;

/// An enumeration that any stored word is a value of. `Design::check` refuses the unknown ones.
macro_rules! kind {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub $number);
    };
}

kind!(
    /// One of the constants of [`Feature`].
    FeatureKind(u16)
);
kind!(
    /// One of the constants of [`Horizon`].
    HorizonKind(u16)
);
kind!(
    /// One of the constants of [`Head`].
    HeadKind(u8)
);

/// What holds for the whole pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// How many of the features, from the first, the least-squares weights cover.
    pub solved: u16,
    /// Hidden ReLU units in the network.
    pub units: u16,
    /// Rows that can wait at once for what follows them.
    pub pending: u16,
    /// Rows between two renewals of the penalty, each of one feature.
    pub renewal: u16,
    /// Any of the constants of this type that are flags, joined by `|`.
    pub flags: u32,
    /// With a clock, a step of more ticks than this is a gap.
    pub longest_step: u32,
    /// The shortest and the longest step, in ticks, that are not counted as odd. If the design is
    /// [paced](Self::PACED), the first is its own step.
    pub usual_steps: [u32; 2],
    /// The share of their memory that the least-squares weights lose at each row (1 − β).
    pub forgetting: f32,
    /// The ridge penalty, in rows.
    pub penalty: f32,
    /// The decay of the eligibility trace (λ).
    pub trace_decay: f32,
    /// The share of its error that a step of the network removes (α).
    pub step_size: f32,
    /// How far an input's scaling moves each time that its turn comes.
    pub adaptation: f32,
    /// The mean time between two pending rows.
    pub stride: f32,
    /// The same in rows.
    pub stride_rows: f32,
    /// The share of outcomes that an interval may miss. Zero for no intervals.
    pub miss_rate: f32,
}

impl Settings {
    /// Time is in the ticks of the caller's clock. Otherwise it is in rows.
    pub const TIMED: u32 = 1;
    /// A signal keeps its value until the next row, as in a log that is written on change.
    pub const HOLD: u32 = 1 << 1;
    /// The values are those of another policy, through importance ratios.
    pub const OFF_POLICY: u32 = 1 << 2;
    /// Least squares solves for the TD fixed point (LSTD), in twice the memory for each horizon.
    /// Otherwise it regresses on λ-returns, which is slow or unstable where those bootstrap much.
    pub const LSTD: u32 = 1 << 3;
    /// There is a network: for each head, a weighted sum of all features and hidden units.
    pub const NETWORK: u32 = 1 << 4;
    /// The network's output weights learn, and so are part of the state.
    pub const OUTPUT_LEARNS: u32 = 1 << 5;
    /// Its hidden weights do too.
    pub const HIDDEN_LEARNS: u32 = 1 << 6;
    /// The model has a step of its own. A call that comes sooner gets answers, but moves no history
    /// and teaches nothing. With [`HOLD`](Self::HOLD), the steps between two calls are made up.
    pub const PACED: u32 = 1 << 7;
    /// There is a second set of weights, which answer without the periods until the clock is set.
    pub const CLOCKLESS: u32 = 1 << 8;
    /// The model watches over itself: fences close again, nonsense is forgotten, surprise settles,
    /// windows agree, and intervals keep their coverage even while it is frozen.
    pub const VIGILANT: u32 = 1 << 9;
    /// Chances and waits answer through a logistic link, and each horizon has a [`Test`].
    pub const EVENTS: u32 = 1 << 10;
    /// No horizon is a discount, and least squares learns from pending rows alone.
    pub const SAMPLED: u32 = 1 << 11;
    /// It has [`Dynamics`](super::Dynamics), which say what an action would do.
    pub const DYNAMICS: u32 = 1 << 13;
    /// The estimator is the papers' network, whose constants are a [`Neural`](super::Neural). Beside
    /// it there may be no weights that learn. A constant network is added to it, with a share of 1.
    pub const PAPERS: u32 = 1 << 12;
    /// It was made from a [`PredictorConfig`](crate::PredictorConfig), or from a version-1 model.
    pub const FROM_CONFIG: u32 = 1 << 16;
    /// A [`Predictor`](crate::Predictor) that has it in RAM is still finding its scales.
    pub const SURVEYING: u32 = 1 << 17;
    /// Moving averages fade by exp(−elapsed / time constant), and are no plain means early in a run.
    pub const EXPONENTIAL: u32 = 1 << 18;
    /// LSTD's trace keeps importance ratios whole until it is heavy. Otherwise they are cut at 1,
    /// which is steadier, but biased where the features do not tell the states apart.
    pub const WHOLE_RATIOS: u32 = 1 << 19;
    /// It chooses among actions, by the constants of a [`Controller`](super::Controller).
    pub const CONTROLS: u32 = 1 << 20;
    /// The controller keeps to the actions that its log supports.
    pub const SUPPORTED: u32 = 1 << 21;
    /// It was made with no log. Its inputs and the sizes of its features are only guesses, and its
    /// state has those that it finds.
    pub const SURVEYED: u32 = 1 << 22;
    /// Its readings tell where episodes end, by two [`Ending`]s.
    pub const ENDINGS: u32 = 1 << 14;
    /// All the flags that there are.
    pub(super) const KNOWN: u32 = ((1 << 12) - 1)
        | Self::ENDINGS
        | Self::DYNAMICS
        | Self::SURVEYED
        | Self::PAPERS
        | Self::FROM_CONFIG
        | Self::SURVEYING
        | Self::EXPONENTIAL
        | Self::CONTROLS
        | Self::SUPPORTED
        | Self::WHOLE_RATIOS;
    /// A trace of this size is heavy: it has room for five or six ratios of 2 in a row.
    pub const HEAVY_TRACE: f32 = 64.0;

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether a renewal of the penalty moves the matrix in one row, and the weights in the next.
    #[inline(always)]
    pub const fn renews_in_two_rows(&self) -> bool {
        !self.has(Self::LSTD | Self::SAMPLED) && self.renewal > 1
    }

    /// Whether rows wait for their outcomes even while the model is frozen, for its intervals' sake.
    #[inline]
    pub const fn watches_frozen(&self) -> bool {
        self.has(Self::VIGILANT) && self.pending > 0 && self.miss_rate.to_bits() << 1 != 0
    }
}

/// What is usual for one reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Input {
    /// The mean.
    pub centre: f32,
    /// The standard deviation. With zero, the reading is ignored until it is seen to vary.
    pub spread: f32,
    /// Readings outside this range are counted as unfamiliar.
    pub familiar: [f32; 2],
    /// Readings outside this wider range are outliers, until the scaling has followed them.
    pub fence: [f32; 2],
    /// For a direction, one full turn. Otherwise zero.
    pub turn: f32,
    /// For how many rows the last value stands in for a missing one.
    pub patience: u32,
}

/// A value that a sensor gives in place of a reading, and that counts as a missing one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Code {
    /// The input, or [`REWARD`](Self::REWARD).
    pub input: u32,
    /// The value.
    pub value: f32,
}

impl Code {
    /// Stands for the reward, in the place of an input.
    pub const REWARD: u32 = u32::MAX;
}

/// The values of one input that mark an episode's last row.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ending {
    /// The input.
    pub input: u32,
    /// The least and the greatest of those values.
    pub range: [f32; 2],
}

impl Ending {
    /// One that marks no row.
    pub const NEVER: Self = Self {
        input: 0,
        range: [1.0, -1.0],
    };

    /// Whether it marks a row with these `readings`.
    #[inline]
    pub fn marks(&self, readings: &[f32]) -> bool {
        let [low, high] = self.range;
        (readings.get(self.input as usize)).is_some_and(|&it| low <= it && it <= high)
    }
}

/// One feature: (its kind's quantity − `centre`) · `gain`, clipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Feature {
    /// One of this type's constants.
    pub kind: FeatureKind,
    /// The input, period, profile, horizon or earlier feature that it is made from.
    pub source: u16,
    /// What its kind says. A *memory* is the share kept at each row or, if the pipeline is timed,
    /// a time constant in ticks.
    pub parameter: f32,
    /// Taken from the quantity.
    pub centre: f32,
    /// What the rest is multiplied by.
    pub gain: f32,
}

impl Feature {
    /// Features are clipped at this size.
    pub const CLIP: f32 = 12.0;

    /// One.
    pub const CONSTANT: FeatureKind = FeatureKind(0);
    /// An input, standardised.
    pub const LEVEL: FeatureKind = FeatureKind(1);
    /// An input less its moving average. The parameter is the average's memory.
    pub const TREND: FeatureKind = FeatureKind(2);
    /// The same, less the trend before it in the list: the movement at one time scale.
    pub const BAND: FeatureKind = FeatureKind(3);
    /// An input's moving average.
    pub const AVERAGE: FeatureKind = FeatureKind(4);
    /// The moving average of the size of an input's changes.
    pub const ACTIVITY: FeatureKind = FeatureKind(5);
    /// A level clipped at ±1: a ramp between two knots.
    pub const RAMP: FeatureKind = FeatureKind(6);
    /// A level that gives 1 at the knot `centre` and falls to 0 at the knots beside it.
    pub const TENT: FeatureKind = FeatureKind(7);
    /// An earlier feature times the one whose index is the parameter.
    pub const PRODUCT: FeatureKind = FeatureKind(8);
    /// The sine of a direction, advanced by the parameter in turns.
    pub const DIRECTION: FeatureKind = FeatureKind(9);
    /// The sine of a period's harmonic, whose number is the parameter.
    pub const SINE: FeatureKind = FeatureKind(10);
    /// Its cosine.
    pub const COSINE: FeatureKind = FeatureKind(11);
    /// The sum of a profile's coming changes, discounted by the parameter for each bin.
    pub const AHEAD: FeatureKind = FeatureKind(12);
    /// The trend that a profile expected. The parameter is its memory.
    pub const BEHIND: FeatureKind = FeatureKind(13);
    /// The time since the series began.
    pub const AGE: FeatureKind = FeatureKind(14);
    /// The share of a window that is left when the trend before it in the list, carried on in a
    /// straight line, meets the threshold. The parameter is that trend's time constant in windows.
    pub const REACH: FeatureKind = FeatureKind(15);
    /// 1 while a window's event is on, and fading from then on. The parameter is its memory.
    pub const SINCE: FeatureKind = FeatureKind(16);
    /// The moving average of whether a window's test holds.
    pub const SHARE: FeatureKind = FeatureKind(17);
    /// The logarithm of the parameter plus the distance to a window's threshold.
    pub const DISTANCE: FeatureKind = FeatureKind(18);
    /// The logarithm of the time to that threshold, with a trend and a parameter as for a reach.
    pub const APPROACH: FeatureKind = FeatureKind(19);
    /// The same, were the activity before it in the list all toward the threshold.
    pub const CLEARANCE: FeatureKind = FeatureKind(20);
    /// How long a window's test has held.
    pub const HELD: FeatureKind = FeatureKind(21);
    /// The sum of a profile's coming changes, over as many bins as the parameter says.
    pub const WITHIN: FeatureKind = FeatureKind(22);

    /// Whether it keeps a word of history.
    #[inline]
    pub const fn remembers(&self) -> bool {
        matches!(
            self.kind,
            Self::TREND
                | Self::BAND
                | Self::AVERAGE
                | Self::ACTIVITY
                | Self::BEHIND
                | Self::SINCE
                | Self::SHARE
        )
    }

    /// Whether it rests on what has gone before, so that only a log or a survey can tell its size.
    #[inline]
    pub const fn is_of_history(&self) -> bool {
        match self.kind {
            Self::SINCE | Self::SHARE => false,
            Self::AHEAD | Self::WITHIN => true,
            _ => self.remembers(),
        }
    }

    /// Whether it rests on the phase of a period.
    #[inline]
    pub const fn is_of_clock(&self) -> bool {
        matches!(
            self.kind,
            Self::SINE | Self::COSINE | Self::AHEAD | Self::BEHIND | Self::WITHIN
        )
    }
}

/// A length of time after which the world repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Period {
    /// Under 2³¹.
    pub length: u32,
    /// 1 if the length is in ticks, 0 if in rows.
    pub timed: u32,
}

/// A learned table of how an input changes, or how often a test holds, in each part of a period.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Profile {
    /// The input or, counting on from the last of those, the horizon of the test.
    pub input: u16,
    /// The period.
    pub period: u16,
    /// Its first bin among those of all profiles, which follow one another.
    pub start: u16,
    /// How many parts the period has.
    pub bins: u16,
    /// How far a bin moves in one period.
    pub rate: f32,
}

/// How far ahead some of the heads look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Horizon {
    /// One of this type's constants.
    pub kind: HorizonKind,
    /// 1 if the length is in ticks, 0 if in rows.
    pub timed: u16,
    /// A window's length. For a discount, 1 − γ or, if timed, the h of γ = exp(−elapsed / h).
    pub length: f32,
    /// The input that a window's test is about.
    pub input: u32,
    /// What the test compares it with.
    pub threshold: f32,
}

impl Horizon {
    /// The future is discounted.
    pub const DISCOUNT: HorizonKind = HorizonKind(0);
    /// A window in which the episode may terminate.
    pub const END: HorizonKind = HorizonKind(1);
    /// A window in which the input may be at most the threshold.
    pub const AT_MOST: HorizonKind = HorizonKind(2);
    /// A window in which the input may be at least the threshold.
    pub const AT_LEAST: HorizonKind = HorizonKind(3);
    /// All the weight is on the one moment that lies its length ahead.
    pub const AHEAD: HorizonKind = HorizonKind(4);

    /// Whether a window's test holds for this value of its input.
    #[inline]
    pub fn holds(&self, reading: f32) -> bool {
        match self.kind {
            Self::AT_MOST => reading <= self.threshold,
            Self::AT_LEAST => reading >= self.threshold,
            _ => false,
        }
    }

    /// Whether it is a window with a test.
    #[inline]
    pub const fn tests(&self) -> bool {
        matches!(self.kind, Self::AT_MOST | Self::AT_LEAST)
    }

    /// 1 if its input must rise for the test to hold, and otherwise −1.
    #[inline]
    pub fn way(&self) -> f32 {
        if self.kind == Self::AT_LEAST {
            1.0
        } else {
            -1.0
        }
    }
}

/// What more there is to a window's test.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Test {
    /// An input that is taken from the horizon's own before the comparison, if there is such a one.
    pub against: u32,
    /// For how long it must hold without a break, in the horizon's time.
    pub lasting: f32,
    /// The greatest distance from the threshold that the weights were fitted at.
    pub remote: f32,
    /// The time constant of the countdown's slope, as a share of the window.
    pub span: f32,
    /// How far the countdown is believed when it says each of [`NEARNESS`](Self::NEARNESS).
    pub faith: [f32; 3],
}

impl Test {
    /// Nothing more.
    pub const PLAIN: Self = Self {
        against: u32::MAX,
        lasting: 0.0,
        remote: LIMIT,
        span: 1.0,
        faith: [0.0; 3],
    };
    /// Waits, as shares of the window.
    pub const NEARNESS: [f32; 3] = [1.0 / 64.0, 1.0 / 16.0, 0.25];
}

/// One question: a general value function, whose answer is its anchor plus a learned departure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    /// One of this type's constants.
    pub kind: HeadKind,
    /// Its horizon.
    pub horizon: u8,
    /// The input whose average it gives.
    pub input: u16,
    /// The anchor, except of an average, which is anchored on its input's present value. For a
    /// window it is a chance, or the share of the window that is left at the event.
    pub offset: f32,
    /// What brings departures to about unit size: from standardised units for an average, and
    /// from the units of the offset otherwise.
    pub gain: f32,
    /// The least and the greatest answer that is possible.
    pub bounds: [f32; 2],
    /// The network's share of the departure, before any evidence. Any more than 1 is a reserve,
    /// which least squares must wear down before it has a say. With 1 or more it is a baseline.
    pub share: f32,
    /// The penalty that holds the share there, as a squared departure.
    pub penalty: f32,
    /// The share of the recent TD error and activity that each row renews: about 1 − γ.
    pub recency: f32,
    /// The usual size of its cumulant.
    pub activity: f32,
    /// The usual size of its TD error.
    pub error: f32,
    /// An interval's half-width over its scale, before any evidence.
    pub quantile: f32,
    /// The least recent activity, and the greatest recent TD error, that is no surprise.
    pub expected: [f32; 2],
}

impl Head {
    /// The weighted future average of an input: G = (1 − γ) c′ + γ G′. With a horizon that is
    /// [ahead](Horizon::AHEAD), its value then.
    pub const AVERAGE: HeadKind = HeadKind(0);
    /// The discounted sum of rewards: G = r + γ G′.
    pub const SUM: HeadKind = HeadKind(1);
    /// The chance that the window's event comes within it.
    pub const CHANCE: HeadKind = HeadKind(2);
    /// The expected wait for that event, counted up to the window's length.
    pub const TIME: HeadKind = HeadKind(3);

    /// Whether its horizon is a window.
    #[inline]
    pub const fn waits(&self) -> bool {
        self.kind.0 >= Self::CHANCE.0
    }

    /// The departure of a window whose event comes with the share `left` of it still to run.
    #[inline]
    pub(super) fn departure_of_event(&self, left: f32) -> f32 {
        let outcome = if self.kind == Self::CHANCE { 1.0 } else { left };
        (outcome - self.offset) * self.gain
    }

    /// The departure of a window whose event does not come.
    #[inline]
    pub(super) fn departure_of_no_event(&self) -> f32 {
        -self.offset * self.gain
    }
}
