//! Rows of a log as the network sees them, kept so that they can be replayed in any order.

use std::ops::Range;

use anyhow::Result;
use tinytd::{Encoding, PredictorConfig};

use crate::heap::{self, Predictor};
use crate::task::{Step, Task};

/// A log too long to hold as features is dealt out in blocks, this many to a hand.
const BLOCKS: usize = 16;
/// The history is run in over this many horizons before a block.
const LEAD_HORIZONS: f64 = 4.0;
/// Rows over which the trends' spreads are measured.
const TREND_SAMPLE: usize = 30_000;
/// Trends are divided by this many of their spreads, so that two weigh less than their reading.
const TREND_SPREADS: f32 = 2.0;

/// Deals `rows` out into hands of at most `capacity` rows, each spread over the whole log.
pub(super) fn deal(rows: usize, capacity: usize) -> Vec<Vec<Range<usize>>> {
    let hands = rows.div_ceil(capacity).max(1);
    let blocks = if hands == 1 { 1 } else { hands * BLOCKS };
    let block = |index: usize| index * rows / blocks..(index + 1) * rows / blocks;
    (0..hands)
        .map(|hand| (hand..blocks).step_by(hands).map(block).collect())
        .collect()
}

/// Turns rows into features, with the scaling that every predictor trained on them is given.
pub(super) struct Encoder<'a> {
    task: &'a Task<'a>,
    scalings: Vec<tinytd::Scaling>,
    config: PredictorConfig,
}

/// The features of some blocks of rows, and the steps between them.
pub(super) struct Examples {
    inputs: usize,
    features: Vec<f32>,
    pub rows: Vec<Example>,
}

pub(super) struct Example {
    /// The row of the log.
    pub row: usize,
    pub step: Option<Step>,
    /// Zero for a reward.
    pub signal: f32,
    /// Whether the next example is the next row of the log.
    pub continues: bool,
}

impl Examples {
    pub fn features(&self, index: usize) -> &[f32] {
        &self.features[index * self.inputs..][..self.inputs]
    }
}

impl<'a> Encoder<'a> {
    pub fn new(task: &'a Task<'a>, encoding: Encoding) -> Result<Self> {
        let mut config = task.config;
        // Only its features are used, so the network may as well be small.
        (config.encoding, config.width) = (encoding, 2);
        let mut encoder = Self {
            task,
            scalings: task.scalings.clone(),
            config,
        };
        if encoding == Encoding::Trends {
            encoder.measure_trends()?;
        }
        Ok(encoder)
    }

    pub fn inputs(&self) -> usize {
        self.config.shape().inputs
    }

    /// A predictor with this scaling and random weights.
    pub fn start(&self, config: &PredictorConfig, seed: u64) -> Result<Predictor> {
        let mut predictor = heap::start_predictor(config, seed)?;
        for (index, scaling) in self.scalings.iter().enumerate() {
            predictor.set_scaling(index, scaling)?;
        }
        Ok(predictor)
    }

    pub fn examples(&self, blocks: &[Range<usize>]) -> Result<Examples> {
        let count: usize = blocks.iter().map(Range::len).sum();
        let inputs = self.inputs();
        let mut examples = Examples {
            inputs,
            features: Vec::with_capacity(count * inputs),
            rows: Vec::with_capacity(count),
        };
        self.visit(blocks, |row, features| {
            if let Some(last) = examples.rows.last_mut() {
                last.continues = last.row + 1 == row;
            }
            let signal = self.task.signal(row).unwrap_or(0.0);
            examples.rows.push(Example {
                row,
                step: self.task.step(row),
                signal,
                continues: false,
            });
            examples.features.extend_from_slice(features);
        })?;
        Ok(examples)
    }

    /// Calls `visit` with the features of each usable row of `blocks`.
    fn visit(&self, blocks: &[Range<usize>], mut visit: impl FnMut(usize, &[f32])) -> Result<()> {
        let mut predictor = self.start(&self.config, 0)?;
        predictor.set_learning(false)?;
        for block in blocks {
            let lead = ((LEAD_HORIZONS * self.task.horizon()) as usize)
                .min(block.start)
                .min(4 * block.len());
            self.task
                .stream(&mut predictor, block.start - lead..block.start);
            for row in block.clone() {
                self.task.dataset.row(row).feed(&mut predictor);
                if self.task.is_usable(row) {
                    visit(row, predictor.features());
                }
            }
        }
        Ok(())
    }

    /// Gives each trend its own spread. A slow reading's trends are tiny beside the reading's.
    fn measure_trends(&mut self) -> Result<()> {
        let first_trend = self.scalings.len() + 1;
        let mut squares = vec![0.0; self.inputs() - first_trend];
        let mut largest = vec![0.0_f32; squares.len()];
        let mut count = 1.0;
        self.visit(&deal(self.task.rows(), TREND_SAMPLE)[0], |_, features| {
            for ((sum, largest), trend) in squares
                .iter_mut()
                .zip(&mut largest)
                .zip(&features[first_trend..])
            {
                *sum += f64::from(trend * trend);
                *largest = largest.max(trend.abs());
            }
            count += 1.0;
        })?;
        let spreads = self
            .scalings
            .iter_mut()
            .flat_map(|scaling| &mut scaling.trend_spreads);
        for (spread, (sum, largest)) in spreads.zip(squares.iter().zip(largest)) {
            // A trend that is mostly zero should not have its few large values clipped.
            let typical = ((sum / count).sqrt() as f32).max(largest / 5.0);
            *spread *= TREND_SPREADS * typical.max(1e-3);
        }
        Ok(())
    }
}
