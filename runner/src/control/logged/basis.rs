//! A log's rows as shares of a controller's knots, and least squares on those.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use tinytd::pipeline::Grid;

/// One decision of a log. It was taken in the state `at`, and led to the next if its `discount` is
/// above zero.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub at: usize,
    pub action: usize,
    pub reward: f64,
    pub discount: f64,
}

/// φ of each state: the corners about it on every grid.
pub(super) struct Basis {
    pub knots: usize,
    each: usize,
    corners: Vec<(u32, f32)>,
}

impl Basis {
    pub fn new<'a>(grids: &[Grid], states: impl Iterator<Item = &'a [f32]>) -> Self {
        let corners = states.flat_map(|state| grids.iter().flat_map(|grid| grid.corners(state)));
        Self {
            knots: grids.iter().map(Grid::size).sum(),
            each: 4 * grids.len(),
            corners: corners.map(|(knot, share)| (knot as u32, share)).collect(),
        }
    }

    fn of(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let corners = self.corners[state * self.each..][..self.each].iter();
        corners.map(|&(knot, share)| (knot as usize, share.into()))
    }

    pub fn grids(&self) -> usize {
        self.each / 4
    }

    pub fn zeros(&self) -> DVector<f64> {
        DVector::zeros(self.knots)
    }

    /// The weights that give `value` everywhere.
    pub fn level(&self, value: f64) -> DVector<f64> {
        DVector::repeat(self.knots, value / self.grids() as f64)
    }

    /// φ · w.
    pub fn dot(&self, state: usize, weights: &DVector<f64>) -> f64 {
        let weights = weights.as_slice();
        let corners = self.corners[state * self.each..][..self.each].as_chunks::<4>();
        // A sum for each corner lets the additions overlap.
        let mut sums = [0.0; 4];
        for grid in corners.0 {
            for (sum, &(knot, share)) in sums.iter_mut().zip(grid) {
                *sum += f64::from(share) * weights[knot as usize];
            }
        }
        sums.iter().sum()
    }

    /// Adds `amount` · φ to `sums`.
    pub fn add(&self, state: usize, amount: f64, sums: &mut [f64]) {
        (self.of(state)).for_each(|(knot, share)| sums[knot] += amount * share);
    }

    /// Adds `amount` · φ φ′ᵀ to a `matrix`, for a state and an `other`.
    pub fn add_product(&self, [state, other]: [usize; 2], amount: f64, matrix: &mut DMatrix<f64>) {
        for (knot, share) in self.of(other) {
            let column = &mut matrix.as_mut_slice()[knot * self.knots..][..self.knots];
            self.add(state, amount * share, column);
        }
    }

    /// Σ φ φᵀ over the decisions for each of so many `actions`.
    pub fn grams(&self, decisions: &[Decision], actions: usize) -> Vec<DMatrix<f64>> {
        let mut grams = vec![DMatrix::zeros(self.knots, self.knots); actions];
        for decision in decisions {
            self.add_product([decision.at; 2], 1.0, &mut grams[decision.action]);
        }
        grams
    }
}

/// What solves (`gram` + `penalty` I) w = b.
pub(super) fn ridge(mut gram: DMatrix<f64>, penalty: f64) -> Cholesky<f64, Dyn> {
    (0..gram.nrows()).for_each(|knot| gram[(knot, knot)] += penalty);
    Cholesky::new_unchecked(gram)
}
