//! Ridge regression that chooses its own penalty.

use nalgebra::{DMatrix, DVector};

use super::sample::Example;
use super::vectors::dot;
use crate::stats;

/// Penalties on the mean squared error of features of unit size, strongest first.
const PENALTIES: [f64; 10] = [1e2, 1e1, 1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
/// The penalty is chosen on this last share of the examples.
const VALIDATION_SHARE: f64 = 0.25;
/// Examples go through the matrix product this many at a time.
const CHUNK: usize = 256;

/// The weights for `examples`, which are in order of time, unless they are too few to choose a
/// penalty.
pub(super) fn fit(examples: &[Example<'_>]) -> Option<Vec<f32>> {
    fit_above(examples, 0.0)
}

/// The same with a penalty of at `least` so much.
pub(super) fn fit_above(examples: &[Example<'_>], least: f64) -> Option<Vec<f32>> {
    let held = (examples.len() as f64 * VALIDATION_SHARE) as usize;
    let (early, late) = examples.split_at(examples.len() - held);
    if late.first()?.0.len() > examples.len() {
        return fit_wide(examples, early, late);
    }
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

/// The same where features outnumber examples, at a cost that grows with the cube of the examples.
fn fit_wide(all: &[Example<'_>], early: &[Example<'_>], late: &[Example<'_>]) -> Option<Vec<f32>> {
    let (early, (features, targets)) = (Kernel::of(early), matrices(late));
    let loss = |weights: DVector<f64>| (features.tr_mul(&weights) - &targets).norm_squared();
    let (_, penalty) = PENALTIES
        .into_iter()
        .filter_map(|penalty| Some((loss(early.solve(penalty)?), penalty)))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let weights = Kernel::of(all).solve(penalty)?;
    Some(weights.iter().map(|&x| x as f32).collect())
}

/// Xᵀ, with a column for each example, and y.
fn matrices(examples: &[Example<'_>]) -> (DMatrix<f64>, DVector<f64>) {
    let features = examples
        .iter()
        .flat_map(|example| example.0)
        .map(|&x| x.into());
    let targets = examples.iter().map(|example| example.1.into());
    (
        DMatrix::from_iterator(examples[0].0.len(), examples.len(), features),
        DVector::from_iterator(examples.len(), targets),
    )
}

/// XXᵀ of the features less their means, which leaves the intercept free.
struct Kernel {
    centred: DMatrix<f64>,
    means: DVector<f64>,
    products: DMatrix<f64>,
    targets: DVector<f64>,
}

impl Kernel {
    fn of(examples: &[Example<'_>]) -> Self {
        let (mut centred, targets) = matrices(examples);
        let means = centred.column_mean();
        centred
            .column_iter_mut()
            .for_each(|mut column| column -= &means);
        Self {
            products: centred.transpose() * &centred,
            centred,
            means,
            targets,
        }
    }

    /// w = Xᵀ (XXᵀ + λnI)⁻¹ y.
    fn solve(&self, penalty: f64) -> Option<DVector<f64>> {
        let (count, mean) = (self.targets.len(), self.targets.mean());
        let penalised = &self.products + DMatrix::identity(count, count) * (penalty * count as f64);
        let mut weights =
            &self.centred * penalised.cholesky()?.solve(&self.targets.add_scalar(-mean));
        weights[0] = mean - weights.dot(&self.means);
        Some(weights)
    }
}

/// The share of the targets' variance that no weights can explain.
pub(super) fn unexplained(examples: &[Example<'_>]) -> Option<f64> {
    let weights = Moments::of(examples)?.solve(PENALTIES[PENALTIES.len() - 1])?;
    let weights: Vec<f32> = weights.iter().map(|&x| x as f32).collect();
    let errors = examples
        .iter()
        .map(|&(x, y)| f64::from(y - dot(&weights, x)));
    let targets: Vec<f64> = examples.iter().map(|example| example.1.into()).collect();
    let share = (stats::root_mean_square(errors) / stats::deviation(&targets)).powi(2);
    share.is_finite().then_some(share)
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
            let (columns, targets) = matrices(chunk);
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
    fn few_examples_give_the_weights_of_the_normal_equations() {
        let rows = draw(12, 30);
        let examples: Vec<_> = rows.iter().map(|x| (&x[..], 2.0 + x[1] - x[2])).collect();
        let wide = Kernel::of(&examples).solve(0.01).unwrap();
        let usual = Moments::of(&examples).unwrap().solve(0.01).unwrap();
        assert!((wide - usual).amax() < 1e-9);
        assert_eq!(fit(&examples).unwrap().len(), 31);
    }

    #[test]
    fn three_examples_are_too_few() {
        assert!(fit(&[(&[1.0][..], 1.0); 3]).is_none());
    }
}
