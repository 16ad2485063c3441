//! A network's values and gradients at a list of inputs, and the spectrum of E[∇f ∇fᵀ].

use anyhow::{Result, ensure};
use nalgebra::DMatrix;
use tinytd::Network;

/// The spectrum needs a dense matrix with a row and a column for each input.
pub(crate) const MAX_POINTS: usize = 2048;
/// Non-zero components of all the gradients, which take 8 bytes each.
const MAX_COMPONENTS: usize = 1 << 27;
/// Gradients have the seven digits of an f32, so an eigenvalue under this share of the largest
/// is rounding.
const NULL: f64 = 1e-11;

/// The network to first order around its present weights.
pub(crate) struct Tangent {
    pub weights: Vec<f32>,
    pub values: Vec<f64>,
    /// Only the components that are not zero, since one-hot inputs leave few.
    gradients: Vec<Vec<(u32, f32)>>,
}

impl Tangent {
    pub fn new(network: &mut Network<'_>, inputs: &[Vec<f32>]) -> Result<Self> {
        let mut tangent = Self {
            weights: network.weights().collect(),
            values: Vec::new(),
            gradients: Vec::new(),
        };
        let mut gradient = vec![0.0; tangent.weights.len()];
        let mut components = 0;
        for features in inputs {
            tangent
                .values
                .push(network.gradient(features, &mut gradient)?.into());
            let all = (0..).zip(gradient.iter().copied());
            let sparse: Vec<_> = all.filter(|&(_, slope)| slope != 0.0).collect();
            components += sparse.len();
            ensure!(
                components <= MAX_COMPONENTS,
                "the network's gradients are too large to analyse; use a smaller width or depth"
            );
            tangent.gradients.push(sparse);
        }
        Ok(tangent)
    }

    /// f̂: the values of the linearised network at other `weights`.
    pub fn values_at(&self, weights: &[f32]) -> Vec<f64> {
        let moved = |(new, old): (&f32, &f32)| f64::from(*new) - f64::from(*old);
        let change: Vec<f64> = weights.iter().zip(&self.weights).map(moved).collect();
        let points = 0..self.values.len();
        points
            .map(|point| self.values[point] + self.along(point, &change))
            .collect()
    }

    /// Adds `factor` times the gradient at `point` to `sum`.
    pub fn add_gradient(&self, point: usize, factor: f64, sum: &mut [f64]) {
        for &(index, slope) in &self.gradients[point] {
            sum[index as usize] += factor * f64::from(slope);
        }
    }

    fn along(&self, point: usize, direction: &[f64]) -> f64 {
        let term = |&(index, slope): &(u32, f32)| f64::from(slope) * direction[index as usize];
        self.gradients[point].iter().map(term).sum()
    }

    /// K: the inner products of the gradients.
    pub fn gram(&self) -> DMatrix<f64> {
        let points = self.values.len();
        let mut gram = DMatrix::zeros(points, points);
        let mut gradient = vec![0.0; self.weights.len()];
        for row in 0..points {
            self.add_gradient(row, 1.0, &mut gradient);
            for column in 0..=row {
                gram[(row, column)] = self.along(column, &gradient);
            }
            self.add_gradient(row, -1.0, &mut gradient);
        }
        gram.fill_upper_triangle_with_lower_triangle();
        gram
    }

    /// The non-zero eigenvalues of Σ = Σᵢ `shares`ᵢ ∇fᵢ ∇fᵢᵀ, largest first.
    pub fn spectrum(&self, shares: &[f64]) -> Vec<f64> {
        let all = weighted(&self.gram(), shares).symmetric_eigenvalues();
        non_zero(all.as_slice())
            .iter()
            .map(|&index| all[index])
            .collect()
    }
}

/// √D K √D, which has the non-zero eigenvalues of Σ (Ke, Wen and Zhang, remark D.6).
pub(super) fn weighted(gram: &DMatrix<f64>, shares: &[f64]) -> DMatrix<f64> {
    gram.map_with_location(|row, column, product| product * (shares[row] * shares[column]).sqrt())
}

/// The indices of the `eigenvalues` that are not zero, largest first.
pub(super) fn non_zero(eigenvalues: &[f64]) -> Vec<usize> {
    let floor = NULL * crate::stats::largest(eigenvalues.iter().copied());
    let mut indices: Vec<usize> = (0..eigenvalues.len())
        .filter(|&i| eigenvalues[i] > floor)
        .collect();
    indices.sort_by(|&a, &b| eigenvalues[b].total_cmp(&eigenvalues[a]));
    indices
}
