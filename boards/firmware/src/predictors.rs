//! Runs of the predictor, on readings with drift, faults and an uneven clock that wraps.

use tinytd::{
    Activation, Discount, Encoding, Error, Predictor, PredictorConfig, Question, Storage,
};

use crate::{Outcome, signed};

const READINGS: usize = 3;

#[derive(Clone, Copy)]
pub struct Run {
    pub name: &'static str,
    pub config: PredictorConfig,
    steps: u32,
}

pub const TRACKING: Run = {
    let mut config = PredictorConfig::signal(READINGS, Discount::Horizon(200.0));
    (config.width, config.trace_decay) = (16, 0.8);
    Run {
        name: "predictor-tracking",
        config,
        steps: 10_000,
    }
};

const STATIONARY: Run = {
    let mut config = PredictorConfig::reward(READINGS, Discount::PerStep(0.9)).stationary();
    (config.width, config.encoding, config.off_policy) = (22, Encoding::Knots(4), true);
    Run {
        name: "predictor-stationary",
        config,
        steps: 2000,
    }
};

const DEEP: Run = {
    let mut config = PredictorConfig::reward(READINGS, Discount::Horizon(50.0));
    (config.width, config.depth, config.activation) = (7, 2, Activation::Elu);
    Run {
        name: "predictor-deep",
        config,
        steps: 2000,
    }
};

pub const ALL: [Run; 3] = [TRACKING, STATIONARY, DEEP];

impl Run {
    /// The whole run on a chip with an FPU, and otherwise just past the survey of the scales.
    pub const fn for_chip(self, has_fpu: bool) -> Self {
        if has_fpu {
            self
        } else {
            Self {
                steps: 1200,
                ..self
            }
        }
    }

    /// Starts `predictor` afresh, and makes the run.
    pub fn on(&self, predictor: &mut Predictor<impl Storage>) -> Result<u32, Error> {
        predictor.start(&self.config, &mut tinytd::rng(1))?;
        let (mut rng, mut outcome) = (tinytd::rng(2), Outcome::default());
        let (mut ticks, mut level) = (u32::MAX - 5000, 0.0);
        for step in 0..self.steps {
            let drive = 1.5 + 1.5 * signed(&mut rng);
            let mut readings = [drive, 101_325.0 + 0.001 * step as f32, level];
            level += 0.1 * (drive - level);
            match step % 211 {
                100 => readings[0] = f32::NAN,
                150 => readings[2] = 65535.0,
                200 => predictor.gap(),
                _ => {}
            }
            ticks = ticks.wrapping_add(9 + step % 3);
            match predictor.observe(&readings, ticks) {
                Err(Error::NonFinite) => {}
                answer => outcome.add(&answer?.to_le_bytes())?,
            }
            if self.config.question == Question::Reward {
                predictor.reward(level)?;
                predictor.importance_ratio(1.0 + 0.5 * signed(&mut rng))?;
            }
            if step % 97 == 96 {
                predictor.terminate();
            }
        }
        predictor.save(b"", |bytes| outcome.add(bytes))?;
        Ok(outcome.finish())
    }
}
