//! The one sentence that says whether the predictor is worth its RAM.

use serde::Serialize;

use super::bootstrap::{FEWEST_HORIZONS, FEWEST_ROWS};
use super::scores::{Method, Score, Scores};
use super::words::{count, number};

/// By chance alone, the outcomes of H held-out horizons lie off the training rows' level, which adds
/// about 1.4/H to the mean's error. At three standard deviations it adds this much over H.
const LUCKY_LEVEL: f64 = 13.0;

/// What the held-out rows show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    /// The predictor beats every baseline even when frozen.
    Wins,
    /// It beats every baseline, but only while it keeps learning.
    WinsWhileLearning,
    /// It cannot be told from the best baseline.
    Tie,
    /// A baseline beats it, frozen and learning.
    BaselineWins,
    TooLittleData,
}

#[derive(Debug, Serialize)]
pub(super) struct Verdict {
    pub outcome: Outcome,
    /// The method to use, if any could be scored.
    pub recommended: Option<Method>,
    #[serde(rename = "verdict")]
    pub sentence: String,
}

impl Verdict {
    pub fn of(scores: &Scores) -> Self {
        let (Some(frozen), Some(learning), Some(baseline)) = (
            scores.get(Method::Frozen),
            scores.get(Method::Learning),
            scores.best_baseline(),
        ) else {
            return Self {
                outcome: Outcome::TooLittleData,
                recommended: None,
                sentence: "Too little data to judge: no row can be scored on each side of the \
                           split, because too few are followed by several unbroken horizons or an \
                           episode's end."
                    .into(),
            };
        };
        let better = if frozen.rmse <= learning.rmse {
            frozen
        } else {
            learning
        };
        let name = baseline.method.name();
        let (outcome, recommended, sentence) = if frozen.excess.is_none() {
            let sentence = too_little(scores, better, baseline);
            (Outcome::TooLittleData, baseline, sentence)
        } else if beats(frozen, baseline, scores) {
            let sentence = format!(
                "tinytd beats {name}, the best baseline, even when frozen: {}, and {} while learning.",
                margin(frozen, baseline),
                number(learning.rmse),
            );
            (Outcome::Wins, frozen, sentence)
        } else if beats(learning, baseline, scores) {
            let sentence = format!(
                "tinytd beats {name}, the best baseline, but only with learning left on: {}.",
                margin(learning, baseline),
            );
            (Outcome::WinsWhileLearning, learning, sentence)
        } else if loses(frozen, baseline) && loses(learning, baseline) {
            let sentence = format!(
                "Use {name}: it beats tinytd, {}.",
                contrast(baseline, better)
            );
            (Outcome::BaselineWins, baseline, sentence)
        } else {
            let sentence = format!(
                "Use {name}: it is simpler, and this log cannot tell it from tinytd, {}.",
                contrast(baseline, better),
            );
            (Outcome::Tie, baseline, sentence)
        };
        Self {
            outcome,
            recommended: Some(recommended.method),
            sentence,
        }
    }

    /// The verdict where the importance ratios make the held-out errors meaningless.
    pub fn unsupported() -> Self {
        Self {
            outcome: Outcome::TooLittleData,
            recommended: None,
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

fn margin(predictor: &Score, baseline: &Score) -> String {
    format!(
        "its held-out error is {} against {}, {:.0}% lower",
        number(predictor.rmse),
        number(baseline.rmse),
        100.0 * (1.0 - predictor.rmse / baseline.rmse),
    )
}

fn contrast(baseline: &Score, predictor: &Score) -> String {
    format!(
        "with a held-out error of {} against tinytd's {} {}",
        number(baseline.rmse),
        number(predictor.rmse),
        if predictor.method == Method::Frozen {
            "when frozen"
        } else {
            "while learning"
        },
    )
}

fn too_little(scores: &Scores, predictor: &Score, baseline: &Score) -> String {
    let shortage = if scores.rows < FEWEST_ROWS {
        format!("{} of the {FEWEST_ROWS} scored rows", count(scores.rows))
    } else {
        let horizons = (scores.horizons * 10.0).floor() / 10.0;
        format!("{horizons} of the {FEWEST_HORIZONS} horizons")
    };
    format!(
        "Too little data to judge ({shortage} that it takes): until there is more, use {}, {}.",
        baseline.method.name(),
        contrast(baseline, predictor),
    )
}

#[cfg(test)]
mod tests {
    use crate::random::Generator;
    use rand::{RngExt, SeedableRng};

    use super::super::scores::Forecasts;
    use super::*;

    /// The verdict on methods whose errors are independent noise of these sizes.
    fn judge(rows: usize, [frozen, learning, mean, ridge]: [f32; 4]) -> Verdict {
        let mut rng = Generator::seed_from_u64(3);
        let sizes = [
            (Method::Frozen, frozen),
            (Method::Learning, learning),
            (Method::Mean, mean),
            (Method::Ridge, ridge),
        ];
        let noise = |(method, size): (Method, f32)| {
            (
                method,
                (0..rows)
                    .map(|_| size * rng.random_range(-1.0..1.0))
                    .collect(),
            )
        };
        let forecasts = Forecasts {
            rows: (0..rows).collect(),
            outcomes: vec![0.0; rows],
            horizons: rows as f64 / 10.0,
            methods: sizes.map(noise).into(),
        };
        Verdict::of(&Scores::of(&forecasts, 0))
    }

    #[test]
    fn each_outcome_recommends_and_names_the_right_method() {
        use {Method::*, Outcome::*};
        for (rows, sizes, outcome, method, words) in [
            (
                2000,
                [1.0, 1.0, 3.0, 2.0],
                Wins,
                Frozen,
                "beats ridge regression",
            ),
            (
                2000,
                [2.5, 1.0, 2.0, 3.0],
                WinsWhileLearning,
                Learning,
                "learning left on",
            ),
            (
                2000,
                [2.0, 2.0, 3.0, 1.0],
                BaselineWins,
                Ridge,
                "Use ridge regression: it beats",
            ),
            (
                2000,
                [2.0, 1.0, 1.0, 3.0],
                Tie,
                Mean,
                "Use the mean: it is simpler",
            ),
            (2000, [0.0; 4], Tie, Mean, "Use the mean"),
            (
                90,
                [1.0, 1.0, 3.0, 2.0],
                TooLittleData,
                Ridge,
                "9 of the 10 horizons",
            ),
            (
                20,
                [1.0, 1.0, 2.0, 9.0],
                TooLittleData,
                Mean,
                "20 of the 30 scored rows",
            ),
        ] {
            let verdict = judge(rows, sizes);
            assert_eq!(
                (verdict.outcome, verdict.recommended),
                (outcome, Some(method))
            );
            assert!(verdict.sentence.contains(words), "{}", verdict.sentence);
        }
    }

    #[test]
    fn a_gain_in_level_alone_must_be_more_than_luck() {
        let outcomes: Vec<f32> = [-1.0, 1.0].repeat(500);
        let nearer_level = vec![0.5; 1000];
        let following: Vec<f32> = outcomes.iter().map(|outcome| 0.1 * outcome).collect();
        for (predictions, horizons, outcome) in [
            (&nearer_level, 20.0, Outcome::Tie),
            (&nearer_level, 200.0, Outcome::Wins),
            (&following, 20.0, Outcome::Wins),
        ] {
            let forecasts = Forecasts {
                rows: (0..1000).collect(),
                outcomes: outcomes.iter().copied().map(f64::from).collect(),
                horizons,
                methods: vec![
                    (Method::Frozen, predictions.clone()),
                    (Method::Learning, predictions.clone()),
                    (Method::Mean, vec![1.0; 1000]),
                ],
            };
            assert_eq!(Verdict::of(&Scores::of(&forecasts, 0)).outcome, outcome);
        }
    }

    #[test]
    fn a_certain_but_trifling_gain_is_a_tie() {
        assert_eq!(
            judge(2_000_000, [0.996, 0.996, 1.0, 2.0]).outcome,
            Outcome::Tie
        );
    }
}
