//! What the importance ratios say of the log, before any value is estimated.

use std::ops::Range;

/// A mean ratio this close to 1 is put down to rounded probabilities.
const MEAN_SLACK: f64 = 0.05;
/// Past the slack, the mean is wrong if it lies this many standard errors from 1.
const MEAN_STANDARD_ERRORS: f64 = 4.0;
/// The chance that true probabilities are taken for an impossible run.
const FALSE_ALARM: f64 = 1e-4;

/// A summary of the ratios of a log's transitions.
pub(super) struct Ratios {
    count: f64,
    pub mean: f64,
    pub effective_size: f64,
    /// The consecutive transitions whose ratios have the largest product, and its logarithm.
    heaviest_run: (Range<usize>, f64),
}

impl Ratios {
    pub fn of(ratios: impl Iterator<Item = f64> + Clone) -> Self {
        let count = ratios.clone().count() as f64;
        let mut heaviest_run = (0..0, 0.0);
        let (mut start, mut log_product) = (0, 0.0);
        for (index, ratio) in ratios.clone().enumerate() {
            log_product += ratio.log10();
            if log_product <= 0.0 {
                (start, log_product) = (index + 1, 0.0);
            } else if log_product > heaviest_run.1 {
                heaviest_run = (start..index + 1, log_product);
            }
        }
        Self {
            count,
            mean: ratios.clone().sum::<f64>() / count,
            effective_size: effective_size(ratios),
            heaviest_run,
        }
    }

    /// Whether the mean is further from 1 than chance explains. True probabilities average 1, unless
    /// the target takes actions that the behavior never does.
    pub fn mean_is_wrong(&self) -> bool {
        let variance = self.mean.powi(2) * (self.count / self.effective_size - 1.0);
        // With all ratios 0 the variance is NaN, which `max` drops.
        let standard_error = (variance.max(0.0) / self.count).sqrt();
        (self.mean - 1.0).abs() > MEAN_SLACK.max(MEAN_STANDARD_ERRORS * standard_error)
    }

    /// Transitions whose ratios multiply to more than true probabilities allow, and the product's
    /// logarithm to base 10.
    ///
    /// From any start the product is a martingale with mean 1, so by Ville's inequality it ever
    /// reaches `x` with probability at most 1/x.
    pub fn impossible_run(&self) -> Option<(Range<usize>, f64)> {
        let (run, log_product) = self.heaviest_run.clone();
        // Rounded probabilities can put a steady bias into every ratio of a long run.
        let rounding = run.len() as f64 * (1.0 + MEAN_SLACK).log10();
        (log_product - rounding > (self.count / FALSE_ALARM).log10()).then_some((run, log_product))
    }
}

/// Kish's effective sample size, (Σw)²/Σw².
pub(super) fn effective_size(weights: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), weight| {
        (sum + weight, squares + weight * weight)
    });
    if squares > 0.0 {
        sum * sum / squares
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use crate::random::Generator;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Ratios of 5,000 choices between two actions.
    fn honest(behavior: f64, target: f64, seed: u64) -> Vec<f64> {
        let mut rng = Generator::seed_from_u64(seed);
        let draw = |_| match rng.random_bool(behavior) {
            true => target / behavior,
            false => (1.0 - target) / (1.0 - behavior),
        };
        (0..5000).map(draw).collect()
    }

    #[test]
    fn true_probabilities_raise_no_alarm() {
        for seed in 0..50 {
            for (behavior, target) in [(0.5, 0.7), (0.1, 1.0), (0.9, 1.0), (0.02, 0.5)] {
                let ratios = Ratios::of(honest(behavior, target, seed).into_iter());
                assert!(!ratios.mean_is_wrong() && ratios.impossible_run().is_none());
            }
        }
    }

    #[test]
    fn an_impossible_run_is_located() {
        let mut ratios = vec![1.0; 5000];
        ratios[700..750].fill(10.0);
        let (run, log_product) = Ratios::of(ratios.into_iter()).impossible_run().unwrap();
        assert_eq!((run, log_product.round()), (700..750, 50.0));
    }

    #[test]
    fn an_action_that_was_never_logged_lowers_the_mean() {
        for ratio in [0.0, 0.8] {
            assert!(Ratios::of([ratio; 100].into_iter()).mean_is_wrong());
        }
    }

    #[test]
    fn the_effective_size_counts_the_rows_that_agree_with_a_fixed_target() {
        assert_eq!(effective_size([4.0, 0.0, 0.0, 4.0, 0.0].into_iter()), 2.0);
    }
}
