//! Two-player zero-sum matrix games, solved with no heap.
//!
//! ```
//! use tinytd::game::Payoffs;
//!
//! let pennies = Payoffs::new(&[1.0, -1.0, -1.0, 1.0], 2)?;
//! assert_eq!(pennies.maximin().1, -1.0);
//! let equilibrium = pennies.solve();
//! assert_eq!(equilibrium.value(), 0.0);
//! assert_eq!(equilibrium.maximiser(), [0.5, 0.5]);
//! # Ok::<(), tinytd::Error>(())
//! ```

use crate::Error;
use crate::error::{check_finite, require};
use crate::slices::rows;

/// The most actions that either player may have.
pub const MAX_ACTIONS: usize = 8;

/// What the minimiser pays the maximiser for each pair of actions.
#[derive(Clone, Copy, Debug)]
pub struct Payoffs<'a> {
    table: &'a [f32],
    actions: usize,
    replies: usize,
}

/// A game's value, and mixed strategies that secure it for each player.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Equilibrium {
    value: f32,
    maximiser: [f32; MAX_ACTIONS],
    minimiser: [f32; MAX_ACTIONS],
    actions: usize,
    replies: usize,
}

impl Equilibrium {
    /// The expected payoff when both play well.
    pub fn value(&self) -> f32 {
        self.value
    }

    /// The probability of each of the maximiser's actions.
    pub fn maximiser(&self) -> &[f32] {
        self.maximiser.get(..self.actions).unwrap_or_default()
    }

    /// The probability of each of the minimiser's replies.
    pub fn minimiser(&self) -> &[f32] {
        self.minimiser.get(..self.replies).unwrap_or_default()
    }
}

impl<'a> Payoffs<'a> {
    /// Takes a table laid out as `[maximiser's action][minimiser's reply]`.
    pub fn new(table: &'a [f32], replies: usize) -> Result<Self, Error> {
        let actions = table.len().checked_div(replies).unwrap_or(0);
        require(
            (1..=MAX_ACTIONS).contains(&actions) && replies <= MAX_ACTIONS,
            Error::Actions,
        )?;
        require(
            actions * replies == table.len(),
            Error::Length { expected: replies },
        )?;
        check_finite(table)?;
        Ok(Self {
            table,
            actions,
            replies,
        })
    }

    /// The pure action whose worst case is best, and that worst case.
    pub fn maximin(&self) -> (usize, f32) {
        maximin(self.table, self.replies)
    }

    /// Solves the game in mixed strategies.
    pub fn solve(&self) -> Equilibrium {
        let (low, high) = extremes(self.table);
        let range = f64::from(high) - f64::from(low);
        // Filled in place, since a tableau returned by value would be on the stack twice.
        let mut simplex = Simplex::ZERO;
        simplex.fill(self, f64::from(low), if range > 0.0 { range } else { 1.0 });
        simplex.optimise();

        // The optimum is 1 / value, and the strategies are the primal and dual solutions over it.
        let value = 1.0 / simplex.objective.bound;
        let mut equilibrium = Equilibrium {
            value: (f64::from(low) + (value - 1.0) * range) as f32,
            maximiser: [0.0; MAX_ACTIONS],
            minimiser: [0.0; MAX_ACTIONS],
            actions: self.actions,
            replies: self.replies,
        };
        for row in &simplex.rows {
            if let Some(probability) = equilibrium.minimiser.get_mut(row.variable) {
                *probability = (row.bound * value).max(0.0) as f32;
            }
        }
        for (variable, price) in simplex.columns.iter().zip(&simplex.objective.factors) {
            if let Some(probability) = equilibrium.maximiser.get_mut(variable.wrapping_sub(SLACK)) {
                *probability = (price * value).max(0.0) as f32;
            }
        }
        equilibrium
    }
}

/// [`Payoffs::maximin`] for a table of any size. With one reply it is the greatest value.
pub(crate) fn maximin(table: &[f32], replies: usize) -> (usize, f32) {
    let worst_cases = rows(table, replies).map(|row| extremes(row).0).enumerate();
    worst_cases.fold((0, f32::NEG_INFINITY), |best, next| {
        if next.1 > best.1 { next } else { best }
    })
}

fn extremes(values: &[f32]) -> (f32, f32) {
    let start = (f32::INFINITY, f32::NEG_INFINITY);
    values.iter().fold(start, |(low, high), &value| {
        (low.min(value), high.max(value))
    })
}

/// Variables below this number are the minimiser's replies; the rest are the rows' slacks.
const SLACK: usize = MAX_ACTIONS;
/// Differences smaller than this are ties: the payoffs are `f32`, scaled to lie in [1, 2].
const TOLERANCE: f64 = 2e-8;
/// Several times what any table takes. It bounds the time of a step should the exchanges cycle.
const MAX_PIVOTS: usize = 64;

/// The compact tableau of "maximise Σy where Ay ≤ 1 and y ≥ 0". Nearly equal payoffs make small
/// pivots, so it is kept in `f64`. Unused rows and columns are zero, and are never chosen.
struct Simplex {
    rows: [Row; MAX_ACTIONS],
    objective: Row,
    /// The variable that each column stands for.
    columns: [usize; MAX_ACTIONS],
}

#[derive(Clone, Copy)]
struct Row {
    factors: [f64; MAX_ACTIONS],
    bound: f64,
    /// The basic variable that the row stands for.
    variable: usize,
}

impl Simplex {
    const ZERO: Self = Self {
        rows: [Row::ZERO; MAX_ACTIONS],
        objective: Row::ZERO,
        columns: [0; MAX_ACTIONS],
    };

    fn fill(&mut self, payoffs: &Payoffs<'_>, low: f64, range: f64) {
        for (index, (row, column)) in self.rows.iter_mut().zip(&mut self.columns).enumerate() {
            (row.bound, row.variable, *column) = (1.0, SLACK + index, index);
        }
        let table = rows(payoffs.table, payoffs.replies);
        for (row, payoffs) in self.rows.iter_mut().zip(table) {
            for (factor, &payoff) in row.factors.iter_mut().zip(payoffs) {
                *factor = 1.0 + (f64::from(payoff) - low) / range;
            }
        }
        for factor in self.objective.factors.iter_mut().take(payoffs.replies) {
            *factor = -1.0;
        }
    }

    fn optimise(&mut self) {
        for _ in 0..MAX_PIVOTS {
            if self.pivot().is_none() {
                break;
            }
        }
    }

    /// Makes one exchange, unless the tableau is optimal.
    fn pivot(&mut self) -> Option<()> {
        let gains = self
            .objective
            .factors
            .iter()
            .zip(&mut self.columns)
            .enumerate();
        let (column, (_, entering)) = gains
            .filter(|(_, (factor, _))| **factor < -TOLERANCE)
            .min_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b))?;

        // Harris's ratio test: of the rows that tie but for rounding, take the largest pivot.
        let factor = |row: &Row| row.factors.get(column).copied().unwrap_or(0.0);
        let limiting = || {
            self.rows
                .iter()
                .filter(|row| factor(row) > TOLERANCE / 100.0)
        };
        let room = limiting()
            .map(|row| (row.bound.max(0.0) + TOLERANCE) / factor(row))
            .reduce(f64::min)?;
        let ties = limiting().filter(|row| row.bound <= room * factor(row));
        let mut pivot = *ties.max_by(|a, b| factor(a).total_cmp(&factor(b)))?;
        pivot.bound = pivot.bound.max(0.0);

        let leaving = pivot.variable;
        let inverse = 1.0 / factor(&pivot);
        *pivot.factors.get_mut(column)? = 1.0;
        for factor in &mut pivot.factors {
            *factor *= inverse;
        }
        pivot.bound *= inverse;
        pivot.variable = core::mem::replace(entering, leaving);

        self.objective.eliminate(column, &pivot);
        for row in &mut self.rows {
            if row.variable == leaving {
                *row = pivot;
            } else {
                row.eliminate(column, &pivot);
            }
        }
        Some(())
    }
}

impl Row {
    const ZERO: Self = Self {
        factors: [0.0; MAX_ACTIONS],
        bound: 0.0,
        variable: 0,
    };

    fn eliminate(&mut self, column: usize, pivot: &Self) {
        let multiple = self.factors.get_mut(column).map_or(0.0, core::mem::take);
        if multiple != 0.0 {
            for (factor, pivot) in self.factors.iter_mut().zip(&pivot.factors) {
                *factor -= multiple * pivot;
            }
            self.bound -= multiple * pivot.bound;
        }
    }
}
