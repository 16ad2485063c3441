//! Features of some of a task's rows, as the pipeline itself works them out.

use anyhow::Result;
use tinytd::pipeline::Feature;

use super::plan::Plan;
use crate::task::Task;

/// The numbers in one sample, unless that gives fewer or more rows than these.
const NUMBERS: usize = 6_000_000;
const ROWS: (usize, usize) = (15_000, 60_000);
/// While their sizes are unknown, features are shrunk by this much so that none is clipped.
const PROBE_GAIN: f32 = 1.0 / 64.0;
/// A feature that varies by less than this share of its guessed size does not vary.
const FLAT: f64 = 1e-4;
/// Reboots add about this many rows, in at most so many passes over a short log.
const REBOOTED_ROWS: usize = 8000;
const MOST_PASSES: usize = 4;

/// Features, of which the first is a constant 1, and a target.
pub(super) type Example<'a> = (&'a [f32], f32);

pub(super) struct Sample {
    /// Rows of the log, in order.
    pub rows: Vec<usize>,
    pub width: usize,
    /// `[row][feature]`.
    values: Vec<f32>,
}

impl Sample {
    /// Samples the features of `plan`, and standardises those whose size was only guessed.
    pub fn standardising(task: &Task<'_>, plan: &mut Plan) -> Result<Self> {
        let mut probe = plan.clone();
        let guessed = probe.features.iter_mut().filter(|f| is_guessed(f));
        guessed.for_each(|feature| feature.gain *= PROBE_GAIN);
        let width = plan.features.len();
        let stride = task.len().div_ceil((NUMBERS / width).clamp(ROWS.0, ROWS.1)) as u64;
        let mut sample = Self {
            rows: Vec::new(),
            width,
            values: Vec::with_capacity((task.len() / stride.max(1) as usize + 1000) * width),
        };
        task.stream(&mut probe.start()?.pipeline(), |row, pipeline| {
            if (hash(row) * stride) >> 32 == 0 && task.is_usable(row) {
                sample.rows.push(row);
                sample.values.extend(pipeline.features());
            }
        })?;

        let mut scalings = vec![(0.0, 1.0); width];
        let features = plan.features.iter_mut().zip(sample.moments());
        for ((feature, (mean, deviation)), scaling) in features.zip(&mut scalings) {
            if !is_guessed(feature) {
                continue;
            }
            *scaling = match deviation > FLAT * f64::from(PROBE_GAIN) {
                true => (mean as f32, (1.0 / deviation) as f32),
                false => (0.0, 1.0 / PROBE_GAIN),
            };
            let probed = feature.gain * PROBE_GAIN;
            feature.centre += scaling.0 / probed;
            feature.gain = probed * scaling.1;
        }
        for row in sample.values.chunks_exact_mut(width) {
            for (value, (mean, gain)) in row.iter_mut().zip(&scalings) {
                *value = ((*value - mean) * gain).clamp(-Feature::CLIP, Feature::CLIP);
            }
        }
        Ok(sample)
    }

    /// Adds the features of `plan` as they are on a device that reboots about once in so many `rows`.
    /// A model fitted to one unbroken history leans on it, and is far off without it.
    pub fn add_reboots(&mut self, task: &Task<'_>, plan: &Plan, rows: f64) -> Result<()> {
        let passes = (REBOOTED_ROWS / task.len().max(1)).clamp(1, MOST_PASSES);
        let stride = task.len().div_ceil(REBOOTED_ROWS);
        for pass in 0..passes {
            // A short log has room for more of the first moments.
            let rows = rows / f64::from(1 << pass);
            let reboots = |row| {
                (hash(row + (pass + 1) * task.dataset.len()) as f64) * rows < (1_u64 << 32) as f64
            };
            let readings = |row| task.dataset.row(row).readings;
            task.stream_with(
                readings,
                reboots,
                &mut plan.start()?.pipeline(),
                |row, pipeline| {
                    if row % stride == 0 && task.is_usable(row) {
                        self.rows.push(row);
                        self.values.extend(pipeline.features());
                    }
                },
            )?;
        }
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        order.sort_by_key(|&index| self.rows[index]);
        self.values = order
            .iter()
            .flat_map(|&index| self.row(index))
            .copied()
            .collect();
        self.rows.sort_unstable();
        Ok(())
    }

    /// Each feature's mean and standard deviation.
    fn moments(&self) -> Vec<(f64, f64)> {
        let mut sums = vec![(0.0, 0.0); self.width];
        for row in self.values.chunks_exact(self.width) {
            for ((sum, squares), &value) in sums.iter_mut().zip(row) {
                *sum += f64::from(value);
                *squares += f64::from(value) * f64::from(value);
            }
        }
        let count = self.rows.len().max(1) as f64;
        let moments = |(sum, squares): (f64, f64)| {
            let mean = sum / count;
            (mean, (squares / count - mean * mean).max(0.0).sqrt())
        };
        sums.into_iter().map(moments).collect()
    }

    /// Multiplies one feature by `factor`.
    pub fn scale(&mut self, column: usize, factor: f32) {
        let values = self.values.iter_mut().skip(column).step_by(self.width);
        values.for_each(|value| *value *= factor);
    }

    /// The features of the sample's row at `index`.
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// The same rows, with `width` features that `write` makes of each row's.
    pub fn mapped(&self, width: usize, write: impl Fn(&[f32], &mut [f32])) -> Self {
        let mut values = vec![0.0; self.rows.len() * width];
        let rows = self.values.chunks_exact(self.width);
        rows.zip(values.chunks_exact_mut(width))
            .for_each(|(from, to)| write(from, to));
        Self {
            rows: self.rows.clone(),
            width,
            values,
        }
    }

    /// The same rows with only the features at `columns`.
    pub fn of_columns(&self, columns: &[usize]) -> Self {
        let rows = self.values.chunks_exact(self.width);
        Self {
            rows: self.rows.clone(),
            width: columns.len(),
            values: (rows.flat_map(|row| columns.iter().map(|&column| row[column]))).collect(),
        }
    }
}

/// 32 bits that fall in with no period of the log.
fn hash(row: usize) -> u64 {
    (row as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32
}

/// Whether a feature's size depends on the log. The others are of unit size as they are made.
fn is_guessed(feature: &Feature) -> bool {
    feature.is_of_history() || matches!(feature.kind, Feature::AGE | Feature::DISTANCE)
}
