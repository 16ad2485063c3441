//! Trains a predictor by replaying a log's λ-returns in random order.
//!
//! In the log's own order, a network mostly remembers the last rows. The forward view of TD(λ) has
//! the same fixed point and needs no order.

use anyhow::Result;
use rand::seq::SliceRandom;

use super::examples::{Encoder, Examples};
use super::settings::Settings;
use crate::heap::Predictor;
use crate::random::{Generator, Stream};
use crate::stats;
use crate::task::{Step, Task};

/// α at the start of a replay.
const STEP_SIZE: f32 = 0.3;
/// The size of a typical target of the network. Above one, the units move enough to find features.
const TARGET_SIZE: f64 = 2.0;

/// A first estimate of every row's value, from the log alone.
pub(super) struct Returns {
    /// For each row, its return with the mean, or the signal, in place of what was not logged.
    values: Vec<f32>,
    /// The value that a constant prediction would learn.
    mean: f64,
}

impl Returns {
    pub fn of(task: &Task<'_>) -> Self {
        let steps = || (0..task.rows()).filter_map(|row| task.step(row));
        let sum = |part: fn(Step) -> f32| {
            steps()
                .map(|step| weight(step) * f64::from(part(step)))
                .sum::<f64>()
        };
        let (cumulants, fadings) = (sum(|step| step.cumulant), sum(|step| 1.0 - step.discount));
        let resting = task
            .signal(0)
            .map_or(0.0, |_| task.scalings[task.scalings.len() - 1].centre);
        let mean = if fadings > 0.0 {
            cumulants / fadings
        } else {
            resting.into()
        };
        let guess = |row| {
            task.signal(row)
                .filter(|_| task.is_usable(row))
                .map_or(mean, f64::from)
        };

        let mut values = vec![0.0; task.rows()];
        let mut next = (mean, mean);
        for row in (0..task.rows()).rev() {
            let value = guess(row);
            let target = task
                .step(row)
                .map_or(value, |step| lambda_return(step, value, next, 1.0));
            (values[row], next) = (target as f32, (value, target));
        }
        Self { values, mean }
    }
}

/// Ratios beyond this come from a broken log, and would leave nothing of the other rows.
fn weight(step: Step) -> f64 {
    f64::from(step.ratio).min(100.0)
}

/// V + ρδ + γλ min(1, ρ) (G′ − V′), given the next row's value V′ and return G′. Cutting the ratio
/// in the last term, as Retrace does, bounds the variance and leaves the fixed point as it is.
fn lambda_return(
    step: Step,
    value: f64,
    (next_value, next_return): (f64, f64),
    trace_decay: f64,
) -> f64 {
    let discount = f64::from(step.discount);
    let td_error = f64::from(step.cumulant) + discount * next_value - value;
    value
        + weight(step) * td_error
        + discount * trace_decay * weight(step).min(1.0) * (next_return - next_value)
}

/// A predictor in the course of its replay.
pub(super) struct Trainer<'a> {
    returns: &'a Returns,
    settings: Settings,
    pub predictor: Predictor,
    rng: Generator,
    /// Passes over a hand so far, and in all.
    done: usize,
    total: usize,
}

impl<'a> Trainer<'a> {
    /// Prepares for `total` passes over hands of the task's rows.
    pub fn new(
        task: &Task<'_>,
        returns: &'a Returns,
        encoder: &Encoder<'_>,
        settings: Settings,
        total: usize,
        seed: u64,
    ) -> Result<Self> {
        let mut predictor = encoder.start(&settings.config(&task.config), seed)?;
        if settings.linear {
            predictor.straighten()?;
        }
        let anchor = |row| {
            task.signal(row)
                .filter(|_| settings.anchored)
                .map_or(returns.mean, f64::from)
        };
        let rows = (0..task.rows())
            .step_by(task.rows().div_ceil(100_000).max(1))
            .filter(|&row| task.is_usable(row));
        let residuals: Vec<f64> = rows
            .map(|row| f64::from(returns.values[row]) - anchor(row))
            .collect();
        // Returns can be constant, so the scale needs a floor.
        let scale = stats::root_mean_square(residuals.into_iter()).max(1e-6 * returns.mean.abs());
        let offset = if settings.anchored { 0.0 } else { returns.mean };
        predictor.set_units(
            offset as f32,
            if scale > 1e-20 {
                (scale / TARGET_SIZE) as f32
            } else {
                1.0
            },
        )?;

        Ok(Self {
            returns,
            settings,
            predictor,
            rng: Stream::Samples.of(seed),
            done: 0,
            total,
        })
    }

    /// Replays `examples` once.
    pub fn pass(&mut self, examples: &Examples) -> Result<()> {
        let mut targets = self.targets(examples)?;
        targets.shuffle(&mut self.rng);
        for (position, &(index, target)) in targets.iter().enumerate() {
            // Falling to zero, the step size averages the noise away as an average of weights would.
            let progress =
                (self.done as f32 + position as f32 / targets.len() as f32) / self.total as f32;
            let step_size = STEP_SIZE * (1.0 - progress);
            self.predictor
                .rehearse(examples.features(index), target, step_size)?;
        }
        self.done += 1;
        Ok(())
    }

    /// The λ-return of each example that has a step, as an output of the network.
    fn targets(&mut self, examples: &Examples) -> Result<Vec<(usize, f32)>> {
        let (offset, scale) = self.predictor.units();
        let (offset, scale) = (f64::from(offset), f64::from(scale));
        let mut targets = Vec::with_capacity(examples.rows.len());
        let mut next = (0.0, 0.0);
        for (index, example) in examples.rows.iter().enumerate().rev() {
            let base = offset
                + if self.settings.anchored {
                    example.signal.into()
                } else {
                    0.0
                };
            let value = base + scale * f64::from(self.predictor.output(examples.features(index))?);
            if !example.continues {
                let after = self
                    .returns
                    .values
                    .get(example.row + 1)
                    .map_or(0.0, |&value| value.into());
                next = (after, after);
            }
            let trace_decay = self.settings.replay_trace_decay.into();
            let target = example
                .step
                .map(|step| lambda_return(step, value, next, trace_decay));
            targets.extend(target.map(|target| (index, ((target - base) / scale) as f32)));
            next = (value, target.unwrap_or(value));
        }
        Ok(targets)
    }
}
