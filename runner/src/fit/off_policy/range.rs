//! What the rewards allow a value to be, and estimates that are held to it.

use itertools::Itertools;
use serde::Serialize;

use crate::fit::bootstrap::Interval;
use crate::fit::words::number;
use crate::task::Step;

/// An interval that spans more than this share of the range says next to nothing.
const WIDEST_SHARE: f64 = 0.5;
/// Rounding may take an estimate past the range by this share of its ends' size.
const ROUNDING: f64 = 1e-4;

/// A value, and its interval if the log is long enough to give one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The likeliest value.
    pub value: f64,
    /// Its 95% interval.
    pub interval: Option<Interval>,
}

/// The least and the greatest value that any policy can have. Either may be infinite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range(Interval);

impl Range {
    /// Every value is a weighted average of the steps' cumulant / (1 − γ). Where episodes `may_end`,
    /// a target can also end one that the behaviour never did.
    pub fn of(steps: impl Iterator<Item = Step>, may_end: bool) -> Self {
        let level = |step: &Step, widen: fn(f32) -> f64| {
            widen(step.cumulant) / (1.0 - widen(step.discount))
        };
        // An undiscounted reward of 0 gives NaN, and bounds nothing.
        let levels = steps.map(|step| (level(&step, f64::from), step));
        let ends = levels.filter(|it| !it.0.is_nan()).minmax_by_key(|it| it.0);
        // As the user wrote it, so that -1 / (1 − 0.99) is not past -100.
        let decimal = |number: f32| number.to_string().parse().unwrap_or(number.into());
        let (low, high) = ends.into_option().map_or((0.0, 0.0), |(low, high)| {
            (level(&low.1, decimal), level(&high.1, decimal))
        });
        Self(Interval {
            low: if may_end { low.min(0.0) } else { low },
            high: if may_end { high.max(0.0) } else { high },
        })
    }

    /// The range of any value less a given `estimate`.
    pub fn less(self, estimate: Estimate) -> Self {
        let Interval { low, high } = estimate.span();
        Self(Interval {
            low: self.0.low - high,
            high: self.0.high - low,
        })
    }

    /// Why `estimate` is not to be believed, if it is impossible or spans much of what is possible.
    pub fn doubt(self, estimate: Estimate) -> Option<String> {
        let (Interval { low, high }, found) = (self.0, estimate.span());
        let ends = [low, high].into_iter().filter(|end| end.is_finite());
        let slack = ROUNDING * ends.map(f64::abs).fold(0.0, f64::max);
        let is_possible = found.high >= low - slack && found.low <= high + slack;
        let is_narrow = found.high - found.low <= WIDEST_SHARE * (high - low) + slack;
        // With no bound on one side, what spills over the other tells as much.
        let spill = (low - found.low).max(found.high - high);
        let is_inside =
            spill <= self.held(estimate).value.abs().max(slack) || (high - low).is_finite();
        (!(is_possible && is_narrow && is_inside)).then(|| {
            let allowed = match [low, high].map(f64::is_finite) {
                [true, true] => format!("from {} to {}", number(low), number(high)),
                [true, false] => format!("at least {}", number(low)),
                [false, true] => format!("at most {}", number(high)),
                [false, false] => "finite".to_owned(),
            };
            format!("the rewards say that it is {allowed}, and the rows say little more")
        })
    }

    /// `estimate`, with no figure outside the range.
    pub fn held(self, Estimate { value, interval }: Estimate) -> Estimate {
        let hold = |figure: f64| figure.max(self.0.low).min(self.0.high);
        Estimate {
            value: hold(value),
            interval: interval.map(|Interval { low, high }| Interval {
                low: hold(low),
                high: hold(high),
            }),
        }
    }

    /// The same for an estimate that the log does not support. Its interval is the whole range.
    pub fn unknown(self, estimate: Estimate) -> Estimate {
        Estimate {
            interval: (self.0.high - self.0.low).is_finite().then_some(self.0),
            ..self.held(estimate)
        }
    }
}

impl Estimate {
    fn span(self) -> Interval {
        self.interval.unwrap_or(Interval {
            low: self.value,
            high: self.value,
        })
    }
}
