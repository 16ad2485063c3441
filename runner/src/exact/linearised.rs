//! The network linearised at its initial weights, whose solution the papers' theorems aim at.

use nalgebra::{DMatrix, DVector};

use super::bellman::Bellman;
use super::tangent::{Tangent, non_zero, weighted};
use crate::stats::mean_square_gap;

const MAX_ITERATIONS: usize = 20_000;
/// Above the rounding of the game solver, which works in f32.
const SETTLED: f64 = 1e-7;

/// The functions f₀ + Φc, where the columns of Φ are orthonormal under the behaviour's samples.
pub(crate) struct Linearised {
    pub tangent: Tangent,
    /// The non-zero eigenvalues of Σ, largest first: one for each column of Φ.
    pub eigenvalues: Vec<f64>,
    /// D: how often each point is sampled.
    shares: Vec<f64>,
    /// f₀.
    initial: DVector<f64>,
    /// Φ.
    basis: DMatrix<f64>,
    /// ΦᵀD, which takes a function to its coordinates.
    projection: DMatrix<f64>,
}

/// A fixed point or a saddle point, found without regard to the ball.
pub(crate) struct Solution {
    pub values: Vec<f64>,
    /// The values of GTD's dual network.
    pub dual_values: Option<Vec<f64>>,
    /// The radius of the smallest ball around the initial weights that holds it.
    pub radius: f64,
}

impl Linearised {
    pub fn new(tangent: Tangent, shares: Vec<f64>) -> Self {
        let gram = tangent.gram();
        let eigen = weighted(&gram, &shares).symmetric_eigen();
        let kept = non_zero(eigen.eigenvalues.as_slice());
        let eigenvalues: Vec<f64> = kept.iter().map(|&index| eigen.eigenvalues[index]).collect();
        let vectors = eigen.eigenvectors.select_columns(&kept);
        let scaled = vectors.map_with_location(|point, _, u| u * shares[point].sqrt());
        // Φ = K √D U / Λ, which unlike U / √D also gives values where there are no samples.
        let basis = (gram * &scaled).map_with_location(|_, column, x| x / eigenvalues[column]);
        Self {
            initial: DVector::from_column_slice(&tangent.values),
            projection: scaled.transpose(),
            tangent,
            eigenvalues,
            shares,
            basis,
        }
    }

    /// The mean squared projected Bellman error of `values` (Ke, Wen and Zhang, eq. 8).
    pub fn mspbe(&self, bellman: Bellman, values: &[f64]) -> f64 {
        let projected = self.function(&self.coordinates(bellman.apply(values).into()));
        mean_square_gap(&self.shares, values, projected.as_slice())
    }

    /// The solution of f = ΠTf (Ke, Wen and Zhang, eq. 9), if there is one. `exact` solves f = Tf.
    pub fn fixed_point(&self, bellman: Bellman, exact: &[f64]) -> Option<Solution> {
        let coordinates = if bellman.backup.is_control() {
            self.iterate(bellman, exact)?
        } else {
            let (errors, slopes) = self.affine_errors(bellman);
            (&self.projection * slopes)
                .lu()
                .solve(&-(&self.projection * errors))?
        };
        Some(Solution {
            values: self.function(&coordinates).data.into(),
            dual_values: None,
            radius: self.radius(&coordinates),
        })
    }

    /// The saddle point of GTD's objective (Wai, Yang, Wang and Hong, eq. 15), if it is unique.
    pub fn saddle_point(&self, bellman: Bellman, regulariser: f64) -> Option<Solution> {
        // With δ = δ₀ + Mc, the best dual is y = y₀ + ΦAc, where A = ΦᵀDM and y₀ is the
        // projection of δ₀. The primal's gradient, MᵀDy + υ (ΦᵀD f₀ + c), is then linear in c.
        let (errors, slopes) = self.affine_errors(bellman);
        let coupling = &self.projection * &slopes;
        let dual_offset = self.coordinates(errors);
        let shares = DVector::from_column_slice(&self.shares);
        let gradient = slopes.tr_mul(&self.function(&dual_offset).component_mul(&shares))
            + regulariser * &self.projection * &self.initial;
        let rank = self.eigenvalues.len();
        let curvature = coupling.tr_mul(&coupling) + regulariser * DMatrix::identity(rank, rank);
        let primal = curvature.lu().solve(&-gradient)?;
        let dual = dual_offset + coupling * &primal;
        Some(Solution {
            values: self.function(&primal).data.into(),
            dual_values: Some(self.function(&dual).data.into()),
            radius: self.radius(&primal).max(self.radius(&dual)),
        })
    }

    /// δ₀ and M such that the expected TD errors of f₀ + Φc are δ₀ + Mc, for a linear backup.
    fn affine_errors(&self, bellman: Bellman) -> (DVector<f64>, DMatrix<f64>) {
        let errors = |values: &[f64]| DVector::from(bellman.errors(values));
        let at_zero = errors(&vec![0.0; self.shares.len()]);
        let mut slopes = self.basis.clone();
        for mut column in slopes.column_iter_mut() {
            column.copy_from(&(errors(column.as_slice()) - &at_zero));
        }
        (errors(self.initial.as_slice()), slopes)
    }

    /// Repeats ΠT from the projection of `start`. It need not settle, as ΠT need not contract.
    fn iterate(&self, bellman: Bellman, start: &[f64]) -> Option<DVector<f64>> {
        let mut coordinates = self.coordinates(start.to_vec().into());
        for _ in 0..MAX_ITERATIONS {
            let next =
                self.coordinates(bellman.apply(self.function(&coordinates).as_slice()).into());
            let size = next.norm();
            if size > f32::MAX.into() {
                return None;
            }
            if (&next - coordinates).norm() <= SETTLED * size {
                return Some(next);
            }
            coordinates = next;
        }
        None
    }

    /// c of the function in the class that is nearest to `values`.
    fn coordinates(&self, values: DVector<f64>) -> DVector<f64> {
        &self.projection * (values - &self.initial)
    }

    fn function(&self, coordinates: &DVector<f64>) -> DVector<f64> {
        &self.initial + &self.basis * coordinates
    }

    /// The least ‖θ − θ₀‖ that gives these coordinates.
    fn radius(&self, coordinates: &DVector<f64>) -> f64 {
        let terms = coordinates.iter().zip(&self.eigenvalues);
        terms
            .map(|(c, eigenvalue)| c * c / eigenvalue)
            .sum::<f64>()
            .sqrt()
    }
}
