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
pub(super) struct Interval {
    pub low: f64,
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
    ///
    /// Plain percentiles are too narrow with few blocks. They are stretched as Student's t is wider
    /// than the normal, and for the variance that resampling loses.
    pub fn interval(&self, estimate: f64, resampled: impl Iterator<Item = f64>) -> Interval {
        let mut sorted: Vec<f64> = resampled.collect();
        sorted.sort_by(f64::total_cmp);
        let tail = sorted.len() / 40;
        let blocks = self.blocks as f64;
        let stretch = student_over_normal(blocks - 1.0) * (blocks / (blocks - 1.0)).sqrt();
        Interval {
            low: estimate - stretch * (estimate - sorted[tail]).max(0.0),
            high: estimate + stretch * (sorted[sorted.len() - 1 - tail] - estimate).max(0.0),
        }
    }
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
    fn too_few_rows_or_horizons_give_no_interval() {
        assert!(Bootstrap::new(FEWEST_ROWS, FEWEST_HORIZONS, 0).is_some());
        assert!(Bootstrap::new(FEWEST_ROWS - 1, 1e3, 0).is_none());
        assert!(Bootstrap::new(100_000, FEWEST_HORIZONS - 0.1, 0).is_none());
    }

    #[test]
    fn intervals_cover_the_mean_of_a_correlated_series() {
        let mut rng = Generator::seed_from_u64(1);
        for (rows, memory, least) in [(200, 0.0, 185), (300, 0.9, 176), (5000, 0.9, 182)] {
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
            let covered = (0..200).filter(|_| covers()).count();
            assert!((least..200).contains(&covered), "{rows} rows: {covered}");
        }
    }
}
