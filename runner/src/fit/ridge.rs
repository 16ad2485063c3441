//! Ridge regression that chooses its own penalty.

use nalgebra::{DMatrix, DVector};

/// Penalties on the mean squared error of standardised features, strongest first.
const PENALTIES: [f64; 8] = [1e2, 1e1, 1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5];
/// The penalty is chosen on this last share of the examples.
const VALIDATION_SHARE: f64 = 0.25;
/// Features are clipped at this many standard deviations, as the predictor's are.
const CLIP: f64 = 5.0;
/// Examples go through the matrix product this many at a time.
const CHUNK: usize = 256;

/// Features and targets, in time order.
pub(super) struct Examples {
    width: usize,
    features: Vec<f32>,
    targets: Vec<f64>,
}

impl Examples {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            features: Vec::new(),
            targets: Vec::new(),
        }
    }

    /// The most examples worth keeping: time grows with their number times the width squared.
    pub fn capacity(width: usize) -> usize {
        (20_000_000 / width.max(1)).min(200_000)
    }

    pub fn push(&mut self, features: &[f32], target: f64) {
        self.features.extend_from_slice(features);
        self.targets.push(target);
    }

    fn features(&self, index: usize) -> &[f32] {
        &self.features[index * self.width..][..self.width]
    }
}

/// A fitted linear model.
pub(super) struct Ridge {
    scaling: Scaling,
    /// The intercept, then one weight a feature.
    weights: DVector<f64>,
}

impl Ridge {
    /// Fits `examples`, or gives `None` if they are too few to choose a penalty.
    pub fn fit(examples: &Examples) -> Option<Self> {
        let count = examples.targets.len();
        let split = count - (count as f64 * VALIDATION_SHARE) as usize;
        if split == count {
            return None;
        }
        let scaling = Scaling::of(examples);
        let early = Moments::of(examples, 0..split, &scaling);
        let late = Moments::of(examples, split..count, &scaling);
        let (_, penalty) = PENALTIES
            .into_iter()
            .filter_map(|penalty| Some((late.loss(&early.solve(penalty)?), penalty)))
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        let all = Moments {
            gram: early.gram + late.gram,
            cross: early.cross + late.cross,
        };
        let weights = all.solve(penalty)?;
        Some(Self { scaling, weights })
    }

    pub fn predict(&self, features: &[f32]) -> f64 {
        let terms = self.scaling.apply(features).zip(&self.weights);
        terms.map(|(feature, weight)| feature * weight).sum()
    }
}

/// Each feature's mean, and the reciprocal of its standard deviation: 0 for a constant.
struct Scaling(Vec<(f64, f64)>);

impl Scaling {
    fn of(examples: &Examples) -> Self {
        let count = examples.targets.len();
        let mut moments = vec![(0.0, 0.0); examples.width];
        for index in 0..count {
            // Welford's update, since a reading can be large beside its spread.
            for ((mean, squares), &feature) in moments.iter_mut().zip(examples.features(index)) {
                let step = f64::from(feature) - *mean;
                *mean += step / (index + 1) as f64;
                *squares += step * (f64::from(feature) - *mean);
            }
        }
        let gain = |squares: f64| match squares {
            0.0 => 0.0,
            _ => (count as f64 / squares).sqrt(),
        };
        let scales = moments.iter().map(|&(mean, squares)| (mean, gain(squares)));
        Self(scales.collect())
    }

    /// A constant 1, then the standardised features.
    fn apply(&self, features: &[f32]) -> impl Iterator<Item = f64> {
        let scaled = features
            .iter()
            .zip(&self.0)
            .map(|(&feature, (mean, gain))| {
                ((f64::from(feature) - mean) * gain).clamp(-CLIP, CLIP)
            });
        std::iter::once(1.0).chain(scaled)
    }
}

/// XᵀX and Xᵀy.
struct Moments {
    gram: DMatrix<f64>,
    cross: DVector<f64>,
}

impl Moments {
    fn of(examples: &Examples, range: std::ops::Range<usize>, scaling: &Scaling) -> Self {
        let size = examples.width + 1;
        let mut gram = DMatrix::zeros(size, size);
        let mut cross = DVector::zeros(size);
        for start in range.clone().step_by(CHUNK) {
            let chunk = start..range.end.min(start + CHUNK);
            let targets = DVector::from_column_slice(&examples.targets[chunk.clone()]);
            let scaled = chunk.flat_map(|index| scaling.apply(examples.features(index)));
            let columns = DMatrix::from_iterator(size, targets.len(), scaled);
            gram.gemm(1.0, &columns, &columns.transpose(), 1.0);
            cross.gemv(1.0, &columns, &targets, 1.0);
        }
        Self { gram, cross }
    }

    /// The weights under `penalty`, from which the intercept is free.
    fn solve(&self, penalty: f64) -> Option<DVector<f64>> {
        let count = self.gram[(0, 0)];
        let mut penalised = self.gram.clone();
        for feature in 1..penalised.nrows() {
            penalised[(feature, feature)] += penalty * count;
        }
        Some(penalised.cholesky()?.solve(&self.cross))
    }

    /// The squared error of `weights`, less the constant yᵀy.
    fn loss(&self, weights: &DVector<f64>) -> f64 {
        weights.dot(&(&self.gram * weights - 2.0 * &self.cross))
    }
}

#[cfg(test)]
mod tests {
    use crate::random::Generator;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn finds_a_plane_despite_offsets_constants_and_copies() {
        let mut rng = Generator::seed_from_u64(0);
        let mut examples = Examples::new(4);
        for _ in 0..1000 {
            let pressure = 101_325.0 + rng.random_range(-0.5..0.5f32);
            let tiny = rng.random_range(-1e-6..1e-6f32);
            let target = 3.0 * f64::from(pressure - 101_325.0) - 1e6 * f64::from(tiny) + 7.0;
            examples.push(&[pressure, tiny, 42.0, tiny], target);
        }
        let ridge = Ridge::fit(&examples).unwrap();
        let prediction = ridge.predict(&[101_325.25, 5e-7, 0.0, 5e-7]);
        assert!((prediction - 7.25).abs() < 1e-3, "{prediction}");
    }

    #[test]
    fn shrinks_to_the_mean_when_features_are_many_and_useless() {
        let mut rng = Generator::seed_from_u64(0);
        let mut draw =
            |count| -> Vec<f32> { (0..count).map(|_| rng.random_range(-1.0..1.0)).collect() };
        let mut examples = Examples::new(150);
        for target in draw(200) {
            examples.push(&draw(150), f64::from(target));
        }
        let ridge = Ridge::fit(&examples).unwrap();
        // Least squares would predict with a standard deviation of about 1.
        assert!((0..50).all(|_| ridge.predict(&draw(150)).abs() < 0.3));
    }

    #[test]
    fn three_examples_are_too_few() {
        let mut examples = Examples::new(1);
        (0..3).for_each(|_| examples.push(&[1.0], 1.0));
        assert!(Ridge::fit(&examples).is_none());
    }
}
