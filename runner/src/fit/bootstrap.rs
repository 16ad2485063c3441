//! Intervals for means over rows that depend on their neighbors: a circular block bootstrap.

use rand::{RngExt, SeedableRng};
use serde::Serialize;

use crate::random::Generator;

/// Returns overlap for about a horizon, so a shorter block would pass for more evidence than it is.
const HORIZONS_PER_BLOCK: f64 = 2.0;
const ROWS_PER_BLOCK: usize = 6;
const FEWEST_BLOCKS: usize = 5;
/// Logs drift over times far longer than the horizon, so more rows make longer blocks, not more.
const MOST_BLOCKS: usize = 24;
/// Rows are summed into cells first, so that a resample costs the same on a log of any length.
const CELLS_PER_BLOCK: usize = 6;
const RESAMPLES: usize = 2000;

/// The fewest rows that give an interval.
pub(super) const FEWEST_ROWS: usize = FEWEST_BLOCKS * ROWS_PER_BLOCK;
/// The fewest horizons that those rows must span.
pub(super) const FEWEST_HORIZONS: f64 = FEWEST_BLOCKS as f64 * HORIZONS_PER_BLOCK;

/// A 95% interval, which JSON holds as `[low, high]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "[f64; 2]")]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.low, interval.high]
    }
}

impl Interval {
    /// The smallest interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}

/// One choice of resamples. Every series gets the same ones, so their statistics are paired.
pub(super) struct Bootstrap {
    rows: usize,
    blocks: usize,
    /// What makes the percentiles of the resamples as wide as they should be.
    stretch: f64,
    /// The first cell of each block, resample after resample.
    starts: Vec<usize>,
}

impl Bootstrap {
    /// Resamples of `rows` rows that span `horizons` horizons, or `None` if that is too little.
    pub fn new(rows: usize, horizons: f64, seed: u64) -> Option<Self> {
        let blocks = ((horizons / HORIZONS_PER_BLOCK) as usize)
            .min(rows / ROWS_PER_BLOCK)
            .min(MOST_BLOCKS);
        if blocks < FEWEST_BLOCKS {
            return None;
        }
        let mut rng = Generator::seed_from_u64(seed);
        let starts = (0..RESAMPLES * blocks)
            .map(|_| rng.random_range(0..blocks * CELLS_PER_BLOCK))
            .collect();
        Some(Self {
            rows,
            blocks,
            stretch: stretch(rows as f64, horizons, blocks as f64),
            starts,
        })
    }

    /// The mean of `series`, which has one number a row, in each resample.
    pub fn means(&self, series: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut cells = vec![(0.0, 0.0); self.blocks * CELLS_PER_BLOCK];
        let count = cells.len();
        for (row, value) in series.enumerate() {
            let (sum, rows) = &mut cells[(row as u64 * count as u64 / self.rows as u64) as usize];
            *sum += value;
            *rows += 1.0;
        }
        let mean = |starts: &[usize]| {
            let (sum, rows) = starts
                .iter()
                .flat_map(|&start| start..start + CELLS_PER_BLOCK)
                .map(|cell| cells[cell % count])
                .fold((0.0, 0.0), |total, cell| {
                    (total.0 + cell.0, total.1 + cell.1)
                });
            sum / rows
        };
        self.starts.chunks(self.blocks).map(mean).collect()
    }

    /// The interval around `estimate`, given the same statistic in each resample.
    pub fn interval(&self, estimate: f64, resampled: impl Iterator<Item = f64>) -> Interval {
        let mut sorted: Vec<f64> = resampled.collect();
        sorted.sort_by(f64::total_cmp);
        let tail = sorted.len() / 40;
        Interval {
            low: estimate - self.stretch * (estimate - sorted[tail]).max(0.0),
            high: estimate + self.stretch * (sorted[sorted.len() - 1 - tail] - estimate).max(0.0),
        }
    }
}

/// Plain percentiles are too narrow with few or short blocks. They are stretched as Student's t is
/// wider than the normal, and for the variance lost by resampling and by cutting blocks apart.
fn stretch(rows: f64, horizons: f64, blocks: f64) -> f64 {
    let discount = (1.0 - horizons / rows).max(0.0);
    let kept = (1.0 - 1.0 / blocks) * share_within_blocks(discount, rows / blocks);
    student_over_normal(blocks - 1.0) / kept.sqrt()
}

/// The share of a long sum's variance that lies within blocks of `length` rows, if rows k apart
/// are correlated by `discount`ᵏ, as the returns of independent rewards are.
fn share_within_blocks(discount: f64, length: f64) -> f64 {
    1.0 - 2.0 * discount * (1.0 - libm::pow(discount, length)) / (length * (1.0 - discount.powi(2)))
}

/// The ratio of the two distributions' 97.5% points, by the Cornish-Fisher series.
fn student_over_normal(freedom: f64) -> f64 {
    1.0 + 1.2104 / freedom + 1.4401 / freedom.powi(2) + 1.3040 / freedom.powi(3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stretch_matches_the_tables_of_students_t() {
        for (freedom, t) in [(4.0, 2.776), (9.0, 2.262), (23.0, 2.069)] {
            assert!((1.96 * student_over_normal(freedom) - t).abs() < 0.01);
        }
    }

    #[test]
    fn the_share_within_blocks_is_a_sum_of_correlations() {
        for (discount, length) in [(0.0_f64, 6), (0.9, 20), (0.98, 500)] {
            let pairs = (0..length).flat_map(|row: i32| (0..length).map(move |other| row - other));
            let within: f64 = pairs.map(|lag| discount.powi(lag.abs())).sum();
            let all = f64::from(length) * (1.0 + discount) / (1.0 - discount);
            assert!((share_within_blocks(discount, length.into()) - within / all).abs() < 1e-9);
        }
    }

    #[test]
    fn too_few_rows_or_horizons_give_no_interval() {
        assert!(Bootstrap::new(FEWEST_ROWS, FEWEST_HORIZONS, 0).is_some());
        assert!(Bootstrap::new(FEWEST_ROWS - 1, 1e3, 0).is_none());
        assert!(Bootstrap::new(100_000, FEWEST_HORIZONS - 0.1, 0).is_none());
    }

    #[test]
    fn intervals_cover_the_mean_of_a_correlated_series() {
        let mut rng = Generator::seed_from_u64(1);
        for (rows, memory) in [(200, 0.0), (300, 0.9), (1500, 0.98), (5000, 0.9)] {
            let bootstrap = Bootstrap::new(rows, rows as f64 * (1.0 - memory), 2).unwrap();
            let mut level = 0.0;
            let mut covers = || {
                let mut next = |_| {
                    level = memory * level + rng.random_range(-1.0..1.0);
                    level
                };
                let series: Vec<f64> = (0..rows).map(&mut next).collect();
                let mean = series.iter().sum::<f64>() / rows as f64;
                let means = bootstrap.means(series.into_iter());
                let interval = bootstrap.interval(mean, means.into_iter());
                interval.low <= 0.0 && 0.0 <= interval.high
            };
            let covered = (0..400).filter(|_| covers()).count();
            assert!((370..392).contains(&covered), "{rows} rows: {covered}");
        }
    }
}
