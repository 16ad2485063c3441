//! The one sentence that says whether the predictor is worth its RAM.

#[cfg(test)]
mod tests;

use serde::Serialize;

use super::bootstrap::{FEWEST_HORIZONS, FEWEST_ROWS};
use super::scores::{Method, Score, Scores};
use super::words::{count, number};
use crate::train::{Advice, Baseline};

/// By chance alone, the outcomes of H held-out horizons lie off the training rows' level, which adds
/// about 1.4/H to the mean's error. At three standard deviations it adds this much over H.
const LUCKY_LEVEL: f64 = 13.0;
/// Where the log cannot decide, a baseline is advised unless tinytd's error is lower by this share.
const SIMPLICITY: f64 = 0.03;
/// Persistence is advised over a method whose error is more than this share of its own, if in a
/// typical stretch that method's is this many times its own.
const SLIGHT_GAIN: f64 = 0.75;
const UNSTEADY: f64 = 1.75;
/// With fewer held-out events, a chance or a wait is not judged.
const FEWEST_EVENTS: usize = 5;

/// What the held-out rows show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The predictor beats every baseline even when frozen.
    Wins,
    /// It beats every baseline, but only while it keeps learning.
    WinsWhileLearning,
    /// It cannot be told from the best baseline.
    Tie,
    /// A baseline beats it, frozen and learning.
    BaselineWins,
    /// The log cannot judge it.
    TooLittleData,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Verdict {
    pub outcome: Outcome,
    /// The method to use, if any could be scored.
    pub recommended: Option<Method>,
    #[serde(rename = "verdict")]
    pub sentence: String,
    /// Whether a device should keep to a recommended baseline unless its world changes greatly.
    #[serde(skip)]
    is_firm: bool,
}

/// How well the scored rows stand for the question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Evidence {
    Fair,
    /// They are another policy's, weighted by importance ratios.
    Reweighted,
    /// Many outcomes were never seen, so those that were are no fair sample.
    CutShort,
}

impl Verdict {
    /// One that recommends no method of prediction.
    pub fn plain(outcome: Outcome, sentence: String) -> Self {
        Self {
            outcome,
            recommended: None,
            sentence,
            is_firm: false,
        }
    }

    /// The model is not given up for a baseline on `evidence` that cannot support that.
    pub fn of(scores: &Scores, evidence: Evidence) -> Self {
        let verdict = Self::by_steadiness(scores);
        match evidence {
            _ if verdict.advice().is_none() => verdict,
            Evidence::CutShort => Self::cut_short(),
            // A few events cannot choose, and no baseline but the base rate keeps its chances honest.
            _ if scores.events.is_some_and(|events| {
                events < FEWEST_EVENTS || !(verdict.is_loss() || verdict.is_mean())
            }) =>
            {
                Self::undecided(scores, verdict.outcome)
            }
            Evidence::Reweighted if !verdict.is_loss() => Self::undecided(scores, verdict.outcome),
            _ => verdict,
        }
    }

    /// The baseline that the head is to start as, if any.
    pub fn advice(&self) -> Option<Advice> {
        let Method::Baseline(baseline) = self.recommended? else {
            return None;
        };
        let is_firm = self.is_firm;
        Some(Advice { baseline, is_firm })
    }

    /// The verdict of the errors, unless a slight gain over persistence hides many bad stretches.
    fn by_steadiness(scores: &Scores) -> Self {
        let verdict = Self::by_error(scores);
        let persistence = scores.get(Method::Baseline(Baseline::Persistence));
        let (Some(persistence), Some(learning)) = (persistence, scores.get(Method::Learning))
        else {
            return verdict;
        };
        let best = verdict
            .recommended
            .and_then(|method| scores.get(method))
            .unwrap_or(learning);
        let times = learning.typical / persistence.typical;
        if verdict.outcome != Outcome::Tie && !verdict.is_loss()
            || best.rmse < SLIGHT_GAIN * persistence.rmse
            || times <= UNSTEADY
            || !times.is_finite()
        {
            return verdict;
        }
        Self {
            recommended: Some(persistence.method),
            is_firm: true,
            sentence: format!(
                "Use persistence: nothing is clearly better, and in a typical stretch tinytd's error is \
                 {times:.1} times as large. Over all rows it is {} against {}.",
                number(learning.rmse),
                number(persistence.rmse),
            ),
            ..verdict
        }
    }

    /// The verdict of the errors over all the held-out rows.
    fn by_error(scores: &Scores) -> Self {
        let (Some(frozen), Some(learning), Some(baseline)) = (
            scores.get(Method::Frozen),
            scores.get(Method::Learning),
            scores.best_baseline(),
        ) else {
            return Self {
                outcome: Outcome::TooLittleData,
                recommended: None,
                is_firm: false,
                sentence: "Too little data to judge: no row can be scored on each side of the \
                           split, because too few are followed by several unbroken horizons, an \
                           episode's end or a whole wait."
                    .into(),
            };
        };
        let better = better(frozen, learning);
        let name = baseline.name();
        let is_too_little =
            frozen.excess.is_none() || scores.events.is_some_and(|events| events < FEWEST_EVENTS);
        let (outcome, recommended, sentence) = if !is_too_little && beats(frozen, baseline, scores)
        {
            let sentence = format!(
                "tinytd beats {name}, the best baseline, even when frozen: {}, and {} while learning.",
                margin(frozen, baseline),
                number(learning.figure()),
            );
            (Outcome::Wins, frozen, sentence)
        } else if !is_too_little && beats(learning, baseline, scores) {
            let sentence = format!(
                "tinytd beats {name}, the best baseline, but only with learning left on: {}.",
                margin(learning, baseline),
            );
            (Outcome::WinsWhileLearning, learning, sentence)
        } else if !is_too_little && loses(frozen, baseline) && loses(learning, baseline) {
            let sentence = format!(
                "Use {name}: it beats tinytd, {}.",
                contrast(baseline, better)
            );
            (Outcome::BaselineWins, baseline, sentence)
        } else {
            let outcome = if is_too_little {
                Outcome::TooLittleData
            } else {
                Outcome::Tie
            };
            if better.rmse < (1.0 - SIMPLICITY) * baseline.rmse && better.is_clearly_below(baseline)
            {
                return Self::undecided(scores, outcome);
            }
            let contrast = contrast(baseline, better);
            let sentence = match is_too_little {
                true => format!(
                    "{}. Until the log is longer, use {name}, {contrast}.",
                    shortage(scores)
                ),
                false => format!(
                    "Use {name}: it is simpler, and this log cannot tell it from tinytd, {contrast}."
                ),
            };
            (outcome, baseline, sentence)
        };
        Self {
            outcome,
            recommended: Some(recommended.method),
            is_firm: false,
            sentence,
        }
    }

    /// The verdict that keeps to tinytd, though the log has not shown that it is the best.
    fn undecided(scores: &Scores, outcome: Outcome) -> Self {
        let own = scores.get(Method::Frozen).zip(scores.get(Method::Learning));
        let (Some((frozen, learning)), Some(baseline)) = (own, scores.best_baseline()) else {
            return Self::by_error(scores);
        };
        let (better, name) = (better(frozen, learning), baseline.name());
        let (own, rival) = (number(better.figure()), number(baseline.figure()));
        let figures = format!(
            "its held-out {} is {own} {}, against {rival}",
            measure(better),
            mode(better)
        );
        Self {
            outcome,
            recommended: Some(better.method),
            is_firm: false,
            sentence: match outcome {
                Outcome::Tie => {
                    format!("Use tinytd, though this log cannot tell it from {name}: {figures}.")
                }
                _ if better.rmse > baseline.rmse => format!(
                    "{}. Until the log is longer, use tinytd, as so little cannot rule it out: {figures} for {name}.",
                    shortage(scores)
                ),
                _ => format!(
                    "{}. Until the log is longer, use tinytd: {figures} for {name}.",
                    shortage(scores)
                ),
            },
        }
    }

    fn is_mean(&self) -> bool {
        self.recommended == Some(Method::Baseline(Baseline::Mean))
    }

    /// Whether a baseline is shown to be better.
    fn is_loss(&self) -> bool {
        self.outcome == Outcome::BaselineWins
    }

    /// The verdict where the rows that can be scored are no fair sample.
    fn cut_short() -> Self {
        Self {
            outcome: Outcome::TooLittleData,
            recommended: Some(Method::Learning),
            is_firm: false,
            sentence: "Too little data to judge: many rows' outcomes were cut short. Use tinytd, \
                       which alone learns from those too."
                .into(),
        }
    }

    /// The verdict where the importance ratios make the held-out errors meaningless.
    pub fn unsupported() -> Self {
        Self {
            outcome: Outcome::TooLittleData,
            recommended: None,
            is_firm: false,
            sentence: "Too little data to judge: this log does not show enough of what the target \
                       policy would do."
                .into(),
        }
    }
}

fn beats(predictor: &Score, baseline: &Score, scores: &Scores) -> bool {
    // A predictor that some constant would beat may owe its whole gain to its level.
    let follows_outcomes = predictor.rmse < scores.spread;
    let beyond_luck = predictor.rmse < (1.0 - LUCKY_LEVEL / scores.horizons) * baseline.rmse;
    predictor.excess.is_some_and(|excess| excess.high < 0.0)
        && predictor.is_clearly_below(baseline)
        && (follows_outcomes || beyond_luck)
}

fn loses(predictor: &Score, baseline: &Score) -> bool {
    predictor.excess.is_some_and(|excess| excess.low > 0.0) && baseline.is_clearly_below(predictor)
}

fn better<'a>(frozen: &'a Score, learning: &'a Score) -> &'a Score {
    if frozen.rmse <= learning.rmse {
        frozen
    } else {
        learning
    }
}

fn measure(score: &Score) -> &'static str {
    if score.brier.is_some() {
        "Brier score"
    } else {
        "error"
    }
}

fn mode(predictor: &Score) -> &'static str {
    match predictor.method {
        Method::Frozen => "when frozen",
        _ => "while learning",
    }
}

fn margin(predictor: &Score, baseline: &Score) -> String {
    format!(
        "its held-out {} is {} against {}, {:.0}% lower",
        measure(predictor),
        number(predictor.figure()),
        number(baseline.figure()),
        100.0 * (1.0 - predictor.figure() / baseline.figure()),
    )
}

fn contrast(baseline: &Score, predictor: &Score) -> String {
    format!(
        "with a held-out {} of {} against tinytd's {} {}",
        measure(baseline),
        number(baseline.figure()),
        number(predictor.figure()),
        mode(predictor),
    )
}

fn shortage(scores: &Scores) -> String {
    let (what, share) = match scores.events {
        Some(events) if events < FEWEST_EVENTS => (
            "few events",
            format!("{events} of the {FEWEST_EVENTS} held-out events"),
        ),
        _ if scores.rows < FEWEST_ROWS => (
            "little data",
            format!("{} of the {FEWEST_ROWS} scored rows", count(scores.rows)),
        ),
        _ => {
            let horizons = (scores.horizons * 10.0).floor() / 10.0;
            (
                "little data",
                format!("{horizons} of the {FEWEST_HORIZONS} horizons"),
            )
        }
    };
    format!("Too {what} to judge ({share} that it takes)")
}
