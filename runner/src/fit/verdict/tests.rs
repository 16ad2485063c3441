use crate::random::Generator;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::fit::scores::Forecasts;

const MEAN: Method = Method::Baseline(Baseline::Mean);
const RIDGE: Method = Method::Baseline(Baseline::Ridge);

/// The verdict on methods whose errors are independent noise of these sizes.
fn judge(rows: usize, [frozen, learning, mean, ridge]: [f32; 4]) -> Verdict {
    let mut rng = Generator::seed_from_u64(3);
    let sizes = [
        (Method::Frozen, frozen),
        (Method::Learning, learning),
        (MEAN, mean),
        (RIDGE, ridge),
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
        ..Forecasts::default()
    };
    Verdict::of(&Scores::of(&forecasts, 0), Evidence::Fair)
}

#[test]
fn each_outcome_recommends_and_names_the_right_method() {
    use Method::{Frozen, Learning};
    use Outcome::*;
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
            RIDGE,
            "Use ridge regression: it beats",
        ),
        (
            2000,
            [2.0, 1.0, 1.0, 3.0],
            Tie,
            MEAN,
            "Use the mean: it is simpler",
        ),
        (2000, [0.0; 4], Tie, MEAN, "Use the mean"),
        (
            90,
            [1.0, 2.0, 3.0, 2.0],
            TooLittleData,
            Frozen,
            "9 of the 10 horizons",
        ),
        (
            20,
            [3.0, 3.0, 1.0, 9.0],
            TooLittleData,
            MEAN,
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
                (MEAN, vec![1.0; 1000]),
            ],
            ..Forecasts::default()
        };
        assert_eq!(
            Verdict::of(&Scores::of(&forecasts, 0), Evidence::Fair).outcome,
            outcome
        );
    }
}

#[test]
fn a_slight_gain_in_wild_stretches_does_not_pay_for_a_loss_in_quiet_ones() {
    let errors =
        |wild: f32, quiet: f32| (0..1200).map(move |row| if row < 100 { wild } else { quiet });
    for (quiet, method) in [
        (1.0, Method::Baseline(Baseline::Persistence)),
        (0.1, Method::Frozen),
    ] {
        let forecasts = Forecasts {
            rows: (0..1200).collect(),
            outcomes: vec![0.0; 1200],
            horizons: 120.0,
            methods: vec![
                (Method::Frozen, errors(90.0, quiet).collect()),
                (Method::Learning, errors(90.0, quiet).collect()),
                (
                    Method::Baseline(Baseline::Persistence),
                    errors(100.0, 0.1).collect(),
                ),
            ],
            ..Forecasts::default()
        };
        assert_eq!(
            Verdict::of(&Scores::of(&forecasts, 0), Evidence::Fair).recommended,
            Some(method)
        );
    }
}

#[test]
fn a_certain_but_trifling_gain_is_a_tie() {
    assert_eq!(
        judge(2_000_000, [0.996, 0.996, 1.0, 2.0]).outcome,
        Outcome::Tie
    );
}
