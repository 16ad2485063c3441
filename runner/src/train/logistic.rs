//! Penalised logistic regression, for the heads that answer through the link.

use nalgebra::{DMatrix, DVector};
use tinytd::pipeline::Head;

use super::sample::Example;
use super::vectors::dot;

/// Penalties on the mean loss, strongest first. Each fit starts from the one before.
const PENALTIES: [f64; 6] = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
/// The penalty is chosen on about so many examples, by leaving out each of so many folds in turn.
const SAMPLE: usize = 6000;
const FOLDS: usize = 4;
/// Newton's steps end once one gains less than this share of the loss, or after so many.
const TOLERANCE: f64 = 2e-3;
const MOST_STEPS: usize = 12;
/// Examples go through the matrix product this many at a time.
const CHUNK: usize = 256;

/// Weights, and the penalty that they were fitted under.
#[derive(Clone)]
pub(super) struct Logistic {
    pub weights: Vec<f32>,
    pub penalty: f64,
}

/// The slope and the curvature of the log likelihood.
struct Expansion {
    slope: DVector<f64>,
    curvature: DMatrix<f64>,
}

impl Logistic {
    /// No departure from the base rate, for so many features.
    pub fn blank(width: usize, penalty: f64) -> Self {
        Self {
            weights: vec![0.0; width],
            penalty,
        }
    }

    /// Fits `examples` in order of time, of which a `window` spans so many. The folds take turns in
    /// blocks about that long, so each has its share of events however they bunch.
    pub fn choose(examples: &[Example<'_>], head: &Head, window: f64) -> Option<Self> {
        let stride = examples.len().div_ceil(SAMPLE).max(1);
        let few: Vec<_> = examples.iter().step_by(stride).copied().collect();
        let block = ((1.25 * window) as usize / stride)
            .clamp(few.len() / 200, few.len() / FOLDS)
            .max(1);
        let fold = |fold| {
            few.chunks(block)
                .skip(fold)
                .step_by(FOLDS)
                .flatten()
                .copied()
                .collect()
        };
        let folds: Vec<Vec<_>> = (0..FOLDS).map(fold).collect();

        let mut fit = Self::blank(few.first()?.0.len(), 0.0);
        let mut best: Option<(f64, Self)> = None;
        for penalty in PENALTIES {
            fit = Self { penalty, ..fit }.refit(&few, head);
            let loss = fit.left_out_loss(&folds, head)?;
            if best.as_ref().is_some_and(|best| loss >= best.0) {
                break;
            }
            best = Some((loss, fit.clone()));
        }
        Some(best?.1.refit(examples, head))
    }

    /// The best weights for `examples` under the same penalty, by damped Newton steps from these.
    pub fn refit(mut self, examples: &[Example<'_>], head: &Head) -> Self {
        let mut loss = self.penalised_loss(examples, head);
        for _ in 0..MOST_STEPS {
            let Some(step) = self.newton(self.expand(examples, head), examples.len()) else {
                break;
            };
            let tried = [1.0, 0.4, 0.1]
                .into_iter()
                .map(|share| self.moved(&step, share));
            let mut tried = tried.map(|fit| (fit.penalised_loss(examples, head), fit));
            let Some((lower, fit)) = tried.find(|tried| tried.0 < loss) else {
                break;
            };
            let is_done = loss - lower < TOLERANCE * loss;
            (loss, self) = (lower, fit);
            if is_done {
                break;
            }
        }
        self
    }

    /// The loss of each fold under the weights that one Newton step gives without it.
    fn left_out_loss(&self, folds: &[Vec<Example<'_>>], head: &Head) -> Option<f64> {
        let expansions: Vec<_> = folds.iter().map(|fold| self.expand(fold, head)).collect();
        let count: usize = folds.iter().map(Vec::len).sum();
        let slope: DVector<f64> = expansions.iter().map(|it| &it.slope).sum();
        let curvature: DMatrix<f64> = expansions.iter().map(|it| &it.curvature).sum();
        let loss = |(fold, own): (&Vec<Example<'_>>, &Expansion)| {
            let rest = Expansion {
                slope: &slope - &own.slope,
                curvature: &curvature - &own.curvature,
            };
            let step = self.newton(rest, (count - fold.len()).max(1))?;
            Some(self.moved(&step, 1.0).loss(fold, head))
        };
        folds.iter().zip(&expansions).map(loss).sum()
    }

    fn expand(&self, examples: &[Example<'_>], head: &Head) -> Expansion {
        let size = self.weights.len();
        let (mut slope, mut curvature) = (DVector::zeros(size), DMatrix::zeros(size, size));
        for chunk in examples.chunks(CHUNK) {
            let mut columns = DMatrix::zeros(size, chunk.len());
            for (&(x, y), column) in chunk.iter().zip(columns.as_mut_slice().chunks_mut(size)) {
                let p = f64::from(head.share_at(dot(&self.weights, x)));
                let (error, weight) = (
                    (share_of(head, y) - p) * scale(head),
                    (p * (1.0 - p) * scale(head)).sqrt(),
                );
                for ((to, slope), &x) in column.iter_mut().zip(slope.as_mut_slice()).zip(x) {
                    (*to, *slope) = (weight * f64::from(x), *slope + error * f64::from(x));
                }
            }
            curvature.gemm(1.0, &columns, &columns.transpose(), 1.0);
        }
        Expansion { slope, curvature }
    }

    /// The step to the top of an `expansion` over so many examples, with their penalty.
    fn newton(&self, mut expansion: Expansion, count: usize) -> Option<DVector<f64>> {
        let penalty = self.penalty * count as f64;
        for (feature, &weight) in self.weights.iter().enumerate() {
            expansion.curvature[(feature, feature)] += penalty;
            expansion.slope[feature] -= penalty * f64::from(weight);
        }
        Some(expansion.curvature.cholesky()?.solve(&expansion.slope))
    }

    fn moved(&self, step: &DVector<f64>, share: f64) -> Self {
        let pairs = self.weights.iter().zip(step.as_slice());
        Self {
            weights: pairs
                .map(|(weight, step)| weight + (share * step) as f32)
                .collect(),
            penalty: self.penalty,
        }
    }

    /// The divergence of the answers from the outcomes, which is zero where they agree.
    fn loss(&self, examples: &[Example<'_>], head: &Head) -> f64 {
        let part = |came: f64, said: f64| {
            if came > 1e-6 {
                came * libm::log(came / said.max(1e-7))
            } else {
                0.0
            }
        };
        let losses = examples.iter().map(|&(x, y)| {
            let (came, said) = (
                share_of(head, y),
                f64::from(head.share_at(dot(&self.weights, x))),
            );
            part(came, said) + part(1.0 - came, 1.0 - said)
        });
        losses.sum::<f64>() * scale(head)
    }

    fn penalised_loss(&self, examples: &[Example<'_>], head: &Head) -> f64 {
        let size = f64::from(dot(&self.weights, &self.weights));
        self.loss(examples, head) + 0.5 * self.penalty * examples.len() as f64 * size
    }
}

/// The chance or the share of the window that a departure stands for.
fn share_of(head: &Head, departure: f32) -> f64 {
    f64::from(head.offset + departure / head.gain).clamp(0.0, 1.0)
}

/// What gives an example at the base rate a curvature of 1, as on a device.
fn scale(head: &Head) -> f64 {
    f64::from(head.offset * (1.0 - head.offset)).recip()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Generator;

    /// Events whose log odds beyond the base rate's are `truth` times a constant and two uniform numbers.
    fn fit(truth: [f32; 3]) -> Logistic {
        let head = Head {
            offset: 0.2,
            gain: 2.0,
            ..Head::default()
        };
        let mut rng = Generator::seed_from_u64(0);
        let rows: Vec<_> = (0..20_000)
            .map(|_| {
                [
                    1.0,
                    rng.random_range(-2.0..2.0),
                    rng.random_range(-2.0..2.0),
                ]
            })
            .collect();
        let mut came = |x: &[f32; 3]| {
            let odds = 0.25 * libm::expf(dot(&truth, x));
            (f32::from(rng.random_bool((odds / (1.0 + odds)).into())) - head.offset) * head.gain
        };
        let examples: Vec<_> = rows.iter().map(|x| (&x[..], came(x))).collect();
        Logistic::choose(&examples, &head, 1.0).unwrap()
    }

    #[test]
    fn finds_the_odds_that_made_the_events() {
        let truth = [-1.0, 2.0, -0.5];
        for (weight, exact) in fit(truth).weights.into_iter().zip(truth) {
            assert!((weight - exact).abs() < 0.08, "{weight} for {exact}");
        }
    }

    #[test]
    fn keeps_to_the_base_rate_where_features_say_nothing() {
        let found = fit([0.0; 3]);
        assert!(
            found.weights.iter().all(|weight| weight.abs() < 0.04),
            "{:?}",
            found.weights
        );
    }
}
