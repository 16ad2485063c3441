//! A question about a log: the steps between its rows, and what really came after each.

mod usual;

use std::ops::Range;
use std::sync::OnceLock;

use tinytd::{Discount, PredictorConfig, Question, Scaling};

use crate::dataset::{Dataset, Link};
use crate::heap::Predictor;
use crate::log::{self, Loaded};

/// An outcome counts as known if no more than this share of its weight lies past an end.
const UNSEEN_WEIGHT: f64 = 0.01;
/// Unusable rows within a run are passed over, if they hold no more than this share of its weight.
const SKIPPED_WEIGHT: f64 = 0.25;
/// Importance-weighted outcomes are cut off here, so that their squares stay finite.
const LARGEST_OUTCOME: f64 = 1e30;

/// The first rows of a log, and what is asked of them. It knows nothing of any later row.
pub(crate) struct Task<'a> {
    pub dataset: &'a Dataset,
    /// The question, with the core's default settings.
    pub config: PredictorConfig,
    /// What is usual for each reading.
    pub scalings: Vec<Scaling>,
    /// For each row, whether its readings are all there and believable.
    usable: Vec<bool>,
    horizon: OnceLock<f64>,
}

/// The step out of a row: its outcome is G = ρ (cumulant + discount · G of the next row).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    /// The reward or, for a signal, (1 − γ) times its next value.
    pub cumulant: f32,
    /// γ. It is zero at the end of an episode, and then there need be no next row.
    pub discount: f32,
    /// ρ.
    pub ratio: f32,
}

impl<'a> Task<'a> {
    /// The task of all the rows that were loaded.
    pub fn of(loaded: &'a Loaded) -> Self {
        let dataset = &loaded.dataset;
        let discount = match loaded.question.discount {
            log::Discount::Gamma(gamma) => Discount::PerStep(gamma as f32),
            log::Discount::Horizon { ticks, .. } => Discount::Horizon(ticks as f32),
        };
        let mut config = match loaded.question.outcome {
            log::Outcome::Signal(_) => PredictorConfig::signal(dataset.columns(), discount),
            log::Outcome::Reward(_) => PredictorConfig::reward(dataset.columns(), discount),
        };
        config.off_policy = loaded.columns.probabilities.is_some();
        Self::new(dataset, config, dataset.len())
    }

    /// The task of the first `rows` rows.
    pub fn new(dataset: &'a Dataset, mut config: PredictorConfig, rows: usize) -> Self {
        let scalings = usual::scalings(dataset, rows);
        let is_usable = |row| {
            let mut readings = dataset.row(row).readings.iter().zip(&scalings);
            readings.all(|(&reading, scaling)| usual::is_within(scaling, reading))
        };
        let usable = (0..rows).map(is_usable).collect();
        if let Discount::Horizon(_) = config.discount {
            // A log that is sampled more slowly than its horizon is not all gaps.
            let by_horizon = PredictorConfig::reward(1, config.discount).longest_step;
            config.longest_step = by_horizon.max(typical_step(dataset, rows).saturating_mul(10));
        }
        Self {
            dataset,
            config,
            scalings,
            usable,
            horizon: OnceLock::new(),
        }
    }

    /// The same question of the first `rows` rows alone.
    pub fn first(&self, rows: usize) -> Self {
        Self::new(self.dataset, self.config, rows)
    }

    pub fn rows(&self) -> usize {
        self.usable.len()
    }

    /// Whether the row's readings are all there, and none is far outside its usual range.
    pub fn is_usable(&self, row: usize) -> bool {
        self.usable[row]
    }

    /// The signal in a row, which is also what persistence predicts. None for a reward.
    pub fn signal(&self, row: usize) -> Option<f32> {
        let last = self.dataset.row(row).readings.last().copied();
        last.filter(|_| self.config.question == Question::Signal)
    }

    /// 1 − γ for the step out of `row`, or None where the log or the clock breaks there.
    fn fading(&self, row: usize) -> Option<f32> {
        let event = self.dataset.row(row).event;
        match event.link {
            Link::Terminated => Some(1.0),
            Link::Continues if row + 1 < self.rows() => self.config.fading(
                self.dataset
                    .row(row + 1)
                    .event
                    .ticks
                    .wrapping_sub(event.ticks),
            ),
            // With no future to wait for, a reward is the whole outcome.
            _ if self.signal(row).is_none() && self.config.discount == Discount::PerStep(0.0) => {
                Some(1.0)
            }
            _ => None,
        }
    }

    /// The step out of `row`, unless a gap or a bad value lies on it.
    pub fn step(&self, row: usize) -> Option<Step> {
        let event = self.dataset.row(row).event;
        let fading = self.fading(row)?;
        let ends = event.link != Link::Continues || row + 1 == self.rows();
        let arrival = if ends { row } else { row + 1 };
        let cumulant = self
            .signal(arrival)
            .map_or(event.reward, |signal| fading * signal);
        let sound = cumulant.abs() <= Scaling::LIMIT && event.ratio.is_finite();
        (sound && self.usable[row] && self.usable[arrival]).then_some(Step {
            cumulant,
            discount: 1.0 - fading,
            ratio: event.ratio,
        })
    }

    /// What really came after each row, with per-decision importance weights, or NaN where too
    /// little of it was logged to say.
    pub fn outcomes(&self) -> Vec<f32> {
        self.outcomes_with(|_| None)
    }

    /// The same, where `stand_in` may give the value of a row that has no step out of it.
    pub fn outcomes_with(&self, stand_in: impl Fn(usize) -> Option<f32>) -> Vec<f32> {
        let mut outcomes = vec![f32::NAN; self.rows()];
        // Since ρ averages 1, weighting only the distance from this level adds no bias. It keeps
        // the ratios' noise from growing with the size of the values.
        let level = self.level();
        let (mut outcome, mut unseen, mut skipped) = (0.0, 1.0, 0.0);
        for row in (0..self.rows()).rev() {
            let step = self.step(row);
            if let Some(value) = stand_in(row).filter(|_| step.is_none()) {
                (outcome, unseen, skipped) = (value.into(), 0.0, 0.0);
                continue;
            }
            match (step, self.fading(row)) {
                (Some(step), _) => {
                    let discount = f64::from(step.discount);
                    let ratio = f64::from(step.ratio);
                    let unweighted = f64::from(step.cumulant) + discount * outcome;
                    outcome = ratio * unweighted + (1.0 - ratio) * level;
                    outcome = outcome.clamp(-LARGEST_OUTCOME, LARGEST_OUTCOME);
                    (unseen, skipped) = (discount * unseen, discount * skipped);
                    if unseen <= UNSEEN_WEIGHT && skipped <= SKIPPED_WEIGHT {
                        outcomes[row] = outcome as f32;
                    }
                }
                (None, Some(fading)) if fading < 1.0 => {
                    // Without a discount there is no telling how much one reward matters.
                    let share = if self.config.discount == Discount::PerStep(1.0) {
                        1.0
                    } else {
                        fading
                    };
                    skipped += f64::from(share) * (1.0 - skipped);
                }
                (None, _) => {
                    let last_signal = self.signal(row).filter(|_| self.usable[row]);
                    (outcome, unseen, skipped) = (last_signal.map_or(0.0, f64::from), 1.0, 0.0);
                }
            }
        }
        outcomes
    }

    /// The share of its outcome that lies past a gap or the end, for the tenth of rows with the most.
    pub fn unseen_share(&self) -> f64 {
        let mut unseen = 1.0;
        let shares = (0..self.rows()).rev().filter_map(|row| {
            let step = self.step(row);
            unseen = step.map_or(1.0, |step| unseen * step.discount);
            step.map(|_| unseen)
        });
        let mut shares: Vec<f32> = shares.collect();
        match shares.len() {
            0 => 0.0,
            count => f64::from(
                *shares
                    .select_nth_unstable_by(count * 9 / 10, f32::total_cmp)
                    .1,
            ),
        }
    }

    /// The constant that best solves the Bellman equation of the policy that was logged.
    fn level(&self) -> f64 {
        let (mut cumulants, mut fadings) = (0.0, 0.0);
        for step in (0..self.rows()).filter_map(|row| self.step(row)) {
            cumulants += f64::from(step.cumulant);
            fadings += 1.0 - f64::from(step.discount);
        }
        if fadings > 0.0 {
            cumulants / fadings
        } else {
            0.0
        }
    }

    /// The horizon in rows: one over the mean of 1 − γ.
    pub fn horizon(&self) -> f64 {
        *self.horizon.get_or_init(|| {
            let fadings = (0..self.rows()).filter_map(|row| self.fading(row));
            let (steps, sum) = fadings.fold((1.0, 1.0), |(steps, sum), fading| {
                (steps + 1.0, sum + f64::from(fading))
            });
            steps / sum
        })
    }

    /// The predictions of `predictor` as it is fed `rows` after a gap, NaN where it makes none.
    pub fn stream(&self, predictor: &mut Predictor, rows: Range<usize>) -> Vec<f32> {
        predictor.gap();
        rows.map(|row| self.dataset.row(row).feed(predictor).unwrap_or(f32::NAN))
            .collect()
    }
}

/// The median step of the clock over the first rows.
fn typical_step(dataset: &Dataset, rows: usize) -> u32 {
    let ticks = |row| dataset.row(row).event.ticks;
    let steps = (1..rows.min(100_000)).map(|row| ticks(row).wrapping_sub(ticks(row - 1)));
    let mut steps: Vec<u32> = steps.filter(|&step| step > 0).collect();
    steps.sort_unstable();
    steps.get(steps.len() / 2).copied().unwrap_or(0)
}
