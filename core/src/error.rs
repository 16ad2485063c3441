//! Why a call was refused.

use core::fmt;

use crate::Shape;

/// Why a call was refused. A refused call leaves all that was learned as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The learner has been neither started nor loaded.
    NotStarted,
    /// An input is NaN or infinite.
    NonFinite,
    /// A discount lies outside [0, 1].
    Discount,
    /// An importance ratio is negative.
    NegativeRatio,
    /// A slice has the wrong length.
    Length {
        /// The length that fits, or of which it must be a multiple.
        expected: usize,
    },
    /// A game has no action, or more than [`game::MAX_ACTIONS`](crate::game::MAX_ACTIONS) a player.
    Actions,
    /// The batch is full.
    Full,
    /// The values have grown too large to step on.
    Diverged,
    /// A setting is out of range, or does not allow this call.
    Setting(Setting),
    /// The storage, or the learner to be resumed, has another shape.
    Shape {
        /// The shape that was asked for.
        needed: Shape,
    },
    /// The storage is too small.
    Capacity {
        /// How many `f32` words it takes; [`Footprint`](crate::Footprint) has the parts.
        needed: usize,
    },
    /// The predictor was loaded without the memory that learning takes.
    Frozen,
    /// The bytes are not a tinytd model.
    NotAModel,
    /// The model was written by a later release.
    Version {
        /// Its format version.
        found: u16,
    },
    /// The model is cut short or damaged.
    Corrupt,
    /// The model holds another kind of learner.
    WrongKind,
    /// The model answers another question, or has other inputs or initial weights.
    WrongQuestion,
    /// The medium could not be read or written.
    Io,
    /// What was learned cannot tell what that action would do.
    Unknown,
}

/// The setting that an [`Error::Setting`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Setting {
    /// The inputs, width and depth must each be at least 1 and within [`Shape`]'s limits.
    Shape,
    /// A step size must be finite and not negative.
    StepSize,
    /// A radius must be positive.
    Radius,
    /// GTD's regulariser must be finite and not negative, and positive for its theorems' steps.
    Regulariser,
    /// The method does not take this kind of transition, or was not set up for batches.
    Method,
    /// A horizon must be finite and positive.
    Horizon,
    /// The trace decay must lie in [0, 1].
    TraceDecay,
    /// There must be at least two knots.
    Knots,
    /// A scaling must be finite and in order, and belong to one of the readings.
    Scaling,
    /// The call or setting belongs to the other kind of question.
    Question,
    /// The share of choices that are random must lie in [0, 1].
    Exploration,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotStarted => "the learner has been neither started nor loaded",
            Self::NonFinite => "an input is NaN or infinite",
            Self::Discount => "the discount must lie between 0 and 1",
            Self::NegativeRatio => "an importance ratio is negative",
            Self::Length { expected } => return write!(f, "expected {expected} numbers"),
            Self::Actions => "a player has no action, or too many",
            Self::Full => "the batch is full",
            Self::Diverged => "the values have diverged",
            Self::Setting(setting) => setting.rule(),
            Self::Shape { needed } => return write!(f, "the shape must be {needed}"),
            Self::Capacity { needed } => return write!(f, "the storage must hold {needed} words"),
            Self::Frozen => "the predictor has no memory for learning",
            Self::NotAModel => "not a tinytd model",
            Self::Version { found } => {
                return write!(f, "model format {found} needs a later release of tinytd");
            }
            Self::Corrupt => "the model is cut short or damaged",
            Self::WrongKind => "the model holds another kind of learner",
            Self::WrongQuestion => "the model answers another question",
            Self::Io => "the medium could not be read or written",
            Self::Unknown => "what was learned cannot tell what that action would do",
        })
    }
}

impl core::error::Error for Error {}

impl Setting {
    fn rule(self) -> &'static str {
        match self {
            Self::Shape => "the network is empty or past the size limits",
            Self::StepSize => "the step size must be finite and not negative",
            Self::Radius => "the radius must be positive",
            Self::Regulariser => {
                "the regulariser must be finite and not negative, and positive for the theorems' steps"
            }
            Self::Method => "the method does not take this kind of step",
            Self::Horizon => "the horizon must be finite and positive",
            Self::TraceDecay => "the trace decay must lie between 0 and 1",
            Self::Exploration => "the exploration must lie between 0 and 1",
            Self::Knots => "there must be at least two knots",
            Self::Scaling => "a scaling must be finite and in order, and belong to a reading",
            Self::Question => "this belongs to the other kind of question, signal or reward",
        }
    }

    /// Refuses with this setting's error unless `valid`.
    pub(crate) fn require(self, valid: bool) -> Result<(), Error> {
        require(valid, Error::Setting(self))
    }
}

impl Shape {
    pub(crate) fn check(self) -> Result<(), Error> {
        let empty = self.inputs == 0 || self.width == 0 || self.depth == 0;
        Setting::Shape.require(!empty && self.weights() <= Self::MAX_WEIGHTS)
    }
}

pub(crate) fn require(valid: bool, error: Error) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(error) }
}

pub(crate) fn check_length(values: &[f32], expected: usize) -> Result<(), Error> {
    require(values.len() == expected, Error::Length { expected })
}

#[inline]
pub(crate) fn check_finite(values: &[f32]) -> Result<(), Error> {
    require(crate::kernel::all_finite(values), Error::NonFinite)
}

pub(crate) fn check_discount(discount: f32) -> Result<(), Error> {
    require((0.0..=1.0).contains(&discount), Error::Discount)
}

pub(crate) fn check_ratio(ratio: f32) -> Result<(), Error> {
    require(ratio.is_finite(), Error::NonFinite)?;
    require(ratio >= 0.0, Error::NegativeRatio)
}

/// Whether `value` is finite and not negative.
pub(crate) fn is_magnitude(value: f32) -> bool {
    (0.0..=f32::MAX).contains(&value)
}
