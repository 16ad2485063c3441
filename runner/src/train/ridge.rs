//! Ridge regression that chooses its own penalty.

use nalgebra::{DMatrix, DVector};

/// Penalties on the mean squared error of features of unit size, strongest first.
const PENALTIES: [f64; 10] = [1e2, 1e1, 1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
/// The penalty is chosen on this last share of the examples.
const VALIDATION_SHARE: f64 = 0.25;
/// Examples go through the matrix product this many at a time.
const CHUNK: usize = 256;

/// Features, of which the first is a constant 1, and a target.
pub(super) type Example<'a> = (&'a [f32], f32);

/// The weights for `examples`, which are in order of time, unless they are too few to choose a
/// penalty.
pub(super) fn fit(examples: &[Example<'_>]) -> Option<Vec<f32>> {
    fit_above(examples, 0.0)
}

/// The same with a penalty of at `least` so much.
pub(super) fn fit_above(examples: &[Example<'_>], least: f64) -> Option<Vec<f32>> {
    let held = (examples.len() as f64 * VALIDATION_SHARE) as usize;
    let (early, late) = examples.split_at(examples.len() - held);
    let (late, early) = (Moments::of(late)?, Moments::of(early)?);
    let (_, penalty) = PENALTIES
        .into_iter()
        .filter(|&penalty| penalty >= least)
        .filter_map(|penalty| Some((late.loss(&early.solve(penalty)?), penalty)))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let all = Moments {
        gram: early.gram + late.gram,
        cross: early.cross + late.cross,
    };
    Some(all.solve(penalty)?.iter().map(|&x| x as f32).collect())
}

/// XᵀX and Xᵀy.
struct Moments {
    gram: DMatrix<f64>,
    cross: DVector<f64>,
}

impl Moments {
    fn of(examples: &[Example<'_>]) -> Option<Self> {
        let size = examples.first()?.0.len();
        let mut gram = DMatrix::zeros(size, size);
        let mut cross = DVector::zeros(size);
        for chunk in examples.chunks(CHUNK) {
            let targets = chunk.iter().map(|example| f64::from(example.1));
            let targets = DVector::from_iterator(chunk.len(), targets);
            let features = chunk.iter().flat_map(|example| example.0);
            let columns = DMatrix::from_iterator(size, chunk.len(), features.map(|&x| x.into()));
            gram.gemm(1.0, &columns, &columns.transpose(), 1.0);
            cross.gemv(1.0, &columns, &targets, 1.0);
        }
        Some(Self { gram, cross })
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
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Generator;

    /// Rows of a constant and `width` uniform numbers.
    fn draw(rows: usize, width: usize) -> Vec<Vec<f32>> {
        let mut rng = Generator::seed_from_u64(0);
        let mut cell = |column| {
            if column == 0 {
                1.0
            } else {
                rng.random_range(-1.0..1.0)
            }
        };
        (0..rows)
            .map(|_| (0..=width).map(&mut cell).collect())
            .collect()
    }

    #[test]
    fn finds_a_plane_despite_constants_and_copies() {
        let rows: Vec<_> = (draw(1000, 2).iter())
            .map(|x| [1.0, x[1], x[2], 0.0, x[2]])
            .collect();
        let examples: Vec<_> = rows
            .iter()
            .map(|x| (&x[..], 7.0 + 3.0 * x[1] - x[2]))
            .collect();
        let weights = fit(&examples).unwrap();
        for (weight, exact) in weights.into_iter().zip([7.0, 3.0, -0.5, 0.0, -0.5]) {
            assert!((weight - exact).abs() < 1e-3, "{weight}");
        }
    }

    #[test]
    fn shrinks_to_the_mean_when_features_are_many_and_useless() {
        let rows = draw(200, 151);
        let examples: Vec<_> = rows.iter().map(|x| (&x[..151], x[151])).collect();
        // Least squares would give about 3.
        let size: f32 = fit(&examples).unwrap().iter().map(|x| x * x).sum();
        assert!(size < 0.05, "{size}");
    }

    #[test]
    fn three_examples_are_too_few() {
        assert!(fit(&[(&[1.0][..], 1.0); 3]).is_none());
    }
}
