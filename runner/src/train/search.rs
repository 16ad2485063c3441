//! The search for settings: first the kind of model, then one change at a time, then how it
//! should go on learning. Trials run on threads, and the result does not depend on their number.

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::examples::{Encoder, deal};
use super::replay::{Returns, Trainer};
use super::settings::Settings;
use super::space::Space;
use super::validation::{Errors, Validation};
use crate::heap::Predictor;
use crate::task::Task;

/// A longer or wider log is tuned on a sample of this many rows, or features.
const SAMPLE_ROWS: usize = 24_000;
const SAMPLE_FEATURES: usize = 1 << 23;
const ROUNDS: usize = 3;
/// A change must lower the error by this factor to be worth another round.
const REAL_GAIN: f64 = 0.99;
/// The share of the error that twice the RAM must save.
const RAM_PRICE: f64 = 0.01;
/// The same for predicting around the mean, which fails worse than persistence when a log drifts.
const UNANCHORED_PRICE: f64 = 0.05;
/// The same for a step size ten times below the default, since the world may drift more than the
/// validation slice does.
const SLOWNESS_PRICE: f64 = 0.04;
/// An error this small beside the outcomes' own spread is not worth another round.
const NEGLIGIBLE: f64 = 0.01;
/// Importance weights make outcomes so noisy that a change must lead by this many standard errors.
const OFF_POLICY_LEAD: f64 = 2.0;
/// While learning, the network risks being wrong when a log's character changes. That is worth it
/// for a large gain over persistence, or a small one that is steady. These are ratios of RMSE.
const LARGE_GAIN: f64 = 0.7;
const STEADY_GAIN: f64 = 0.95;
const CURVE_POINTS: usize = 16;

pub(super) struct Search<'a> {
    /// The rows before the validation slice.
    task: Task<'a>,
    returns: Returns,
    validation: Validation<'a>,
    space: &'a Space,
    seed: u64,
}

#[derive(Clone)]
struct Trial {
    settings: Settings,
    predictor: Predictor,
    frozen: Errors,
    learning: Errors,
}

impl<'a> Search<'a> {
    /// None if the task has nothing to score.
    pub fn new(task: &'a Task<'a>, space: &'a Space, seed: u64) -> Result<Option<Self>> {
        let Some(validation) = Validation::of(task) else {
            return Ok(None);
        };
        let task = task.first(validation.start());
        let mut search = Self {
            returns: Returns::of(&task),
            task,
            validation,
            space,
            seed,
        };
        if search.validation.has_gaps() {
            let reference = search.replay(space.default()?, |_, _, _| Ok(()))?;
            search.validation.close_gaps(&reference)?;
        }
        Ok(Some(search))
    }

    /// The best settings found from `default`. It moves `progress` on by 70.
    pub fn run(&self, default: Settings, progress: &ProgressBar) -> Result<Settings> {
        let mut tried = Vec::new();
        let mut try_new = |all: Vec<Settings>| {
            let known = tried.len();
            for settings in all {
                if !tried.contains(&settings) {
                    tried.push(settings);
                }
            }
            tried[known..]
                .par_iter()
                .map(|&settings| self.trial(settings))
                .collect::<Result<Vec<_>>>()
        };
        let mut best = self.best(try_new(
            [vec![default], self.space.kinds(default)].concat(),
        )?);
        progress.inc(30);
        for _ in 0..ROUNDS {
            if best.frozen.rmse() <= NEGLIGIBLE * self.validation.spread() {
                break;
            }
            let before = self.cost(&best);
            let neighbours = try_new(self.space.neighbours(best.settings))?;
            best = self.best([vec![best], neighbours].concat());
            if self.cost(&best) >= REAL_GAIN * before {
                break;
            }
        }
        progress.inc(35);

        let paces = self
            .space
            .paces(best.settings)
            .into_par_iter()
            .map(|settings| {
                let learning = self
                    .validation
                    .errors(&settings.deploy(&best.predictor)?, true)?;
                Ok(Trial {
                    settings,
                    learning,
                    ..best.clone()
                })
            });
        let paces = paces.collect::<Result<Vec<_>>>()?;
        let best = self.best([vec![best], paces].concat());
        progress.inc(5);

        let persistence = self
            .validation
            .persistence()
            .filter(|_| !self.task.config.off_policy);
        let persistence_only = persistence.is_some_and(|errors| {
            best.learning.rmse() > LARGE_GAIN * errors.rmse()
                && best.learning.cautious_ratio(&errors) > STEADY_GAIN
        });
        Ok(Settings {
            persistence_only,
            ..best.settings
        })
    }

    /// The frozen error on the validation slice as `settings` are trained, by passes made.
    pub fn curve(&self, settings: Settings) -> Result<Vec<(f64, f64)>> {
        let mut curve = Vec::new();
        self.replay(settings, |pass, passes, predictor| {
            if pass == passes || pass.is_multiple_of(passes.div_ceil(CURVE_POINTS)) {
                curve.push((
                    pass as f64,
                    self.validation.errors(predictor, false)?.rmse(),
                ));
            }
            Ok(())
        })?;
        Ok(curve)
    }

    fn trial(&self, settings: Settings) -> Result<Trial> {
        let predictor = self.replay(settings, |_, _, _| Ok(()))?;
        let frozen = self.validation.errors(&predictor, false)?;
        let learning = self.validation.errors(&predictor, true)?;
        Ok(Trial {
            settings,
            predictor,
            frozen,
            learning,
        })
    }

    /// Trains on the sample, and shows `watch` the predictor after each of so many passes.
    fn replay(
        &self,
        settings: Settings,
        mut watch: impl FnMut(usize, usize, &Predictor) -> Result<()>,
    ) -> Result<Predictor> {
        let encoder = Encoder::new(&self.task, settings.encoding)?;
        let sample = &deal(
            self.task.rows(),
            SAMPLE_ROWS.min(SAMPLE_FEATURES / encoder.inputs()),
        )[0];
        let examples = encoder.examples(sample)?;
        let passes = self
            .space
            .affordable_passes(&settings, examples.rows.len(), 1);
        let mut trainer = Trainer::new(
            &self.task,
            &self.returns,
            &encoder,
            settings,
            passes,
            self.seed,
        )?;
        watch(0, passes, &trainer.predictor)?;
        for pass in 1..=passes {
            trainer.pass(&examples)?;
            watch(pass, passes, &trainer.predictor)?;
        }
        Ok(settings.deploy(&trainer.predictor)?)
    }

    /// The first trial, unless a later one is better.
    fn best(&self, trials: Vec<Trial>) -> Trial {
        let is_better = |trial: &Trial, best: &Trial| {
            let lead = trial
                .frozen
                .lead_over(&best.frozen)
                .max(trial.learning.lead_over(&best.learning));
            self.cost(trial) < self.cost(best)
                && (!self.task.config.off_policy || lead > OFF_POLICY_LEAD)
        };
        let best = trials.into_iter().reduce(|best, trial| {
            if is_better(&trial, &best) {
                trial
            } else {
                best
            }
        });
        best.expect("every list of trials starts with the best so far")
    }

    /// One model must serve both frozen and learning, so both errors count alike.
    fn cost(&self, trial: &Trial) -> f64 {
        let ram = 1.0 + RAM_PRICE * libm::log2(self.space.ram(&trial.settings) as f64 / 1024.0);
        let unanchored = self.task.config.anchored && !trial.settings.anchored;
        let risk = if unanchored {
            1.0 + UNANCHORED_PRICE
        } else {
            1.0
        };
        let slowness = libm::log10((self.task.config.step_size / trial.settings.step_size).into());
        let prices = ram * risk * (1.0 + SLOWNESS_PRICE * slowness.max(0.0));
        let cost = (trial.frozen.rmse() * trial.learning.rmse()).sqrt() * prices;
        if cost.is_nan() { f64::INFINITY } else { cost }
    }
}
