//! A network of a shape that the flags choose, which learns by gradient TD from samples.

use anyhow::{Result, ensure};
use tinytd::{Discount, Encoding, Error, PredictorConfig, Scaling, Status};

use super::agent::{Agent, Settings};
use super::args::{SimulateArgs, shape};
use crate::dataset::Link;
use crate::env::Problem;
use crate::env::features::{Features, StateFeatures};
use crate::env::sampler::Sample;
use crate::heap::{self, Predictor};
use crate::model_file::{Labels, ModelFile};
use crate::ram;

/// Knots along each reading of a continuous problem.
const KNOTS: u16 = 9;

/// The predictor with its stationary preset. It is shown the readings and encodes them itself,
/// unless the problem has a table of features.
pub(super) struct Shaped<'a> {
    predictor: Predictor,
    config: PredictorConfig,
    table: Option<&'a [Vec<f32>]>,
    readings: Vec<f32>,
    /// Whether it has already observed the state of the next sample.
    linked: bool,
}

impl<'a> Shaped<'a> {
    pub fn new(
        args: &SimulateArgs,
        problem: &Problem,
        features: &'a Features,
        off_policy: bool,
    ) -> Result<Self> {
        let readings = problem.environment().readings();
        let (encoding, table) = match features.states() {
            StateFeatures::Number(states) => (Encoding::Knots((*states).max(2)), None),
            StateFeatures::Table(rows) => (Encoding::Raw, Some(&rows[..])),
            StateFeatures::Grid(..) => (
                Encoding::Knots(args.features.grid.unwrap_or(KNOTS).into()),
                None,
            ),
            StateFeatures::Scaled(_) => (Encoding::Standard, None),
        };
        let learner = &args.learner;
        ensure!(
            learner.width().is_multiple_of(2),
            "this network pairs its units, so --width must be even"
        );
        let count = table.map_or(readings.len(), |rows| rows[0].len());
        let mut config =
            PredictorConfig::reward(count, Discount::PerStep(problem.discount as f32)).stationary();
        config.encoding = encoding;
        let shape = shape(config.shape().inputs, learner.width(), learner.depth())?;
        (config.width, config.depth) = (shape.width, shape.depth);
        config.activation = learner.activation.unwrap_or(config.activation);
        config.step_size = learner.step_size.unwrap_or(config.step_size);
        config.off_policy = off_policy;

        let mut predictor = heap::start_predictor(&config, args.seed)?;
        if problem.table().is_none() {
            for (index, reading) in readings.iter().enumerate() {
                predictor.set_scaling(
                    index,
                    &Scaling::range(reading.low as f32, reading.high as f32),
                )?;
            }
        }
        Ok(Self {
            predictor,
            config,
            table,
            readings: Vec::new(),
            linked: false,
        })
    }

    fn read(&mut self, state: &[f64]) {
        self.readings.clear();
        match self.table {
            Some(rows) => self.readings.extend(&rows[state[0] as usize]),
            None => self.readings.extend(state.iter().map(|&x| x as f32)),
        }
    }

    fn observe(&mut self, state: &[f64]) -> Result<f32, Error> {
        self.read(state);
        self.predictor.observe(&self.readings, 0)
    }
}

impl Agent for Shaped<'_> {
    fn learn(&mut self, sample: &Sample) -> Result<(), Error> {
        if !self.linked {
            self.observe(&sample.state)?;
        }
        self.predictor.reward(sample.reward as f32)?;
        self.predictor
            .importance_ratio(sample.importance_ratio() as f32)?;
        if sample.link == Link::Terminated {
            self.predictor.terminate();
        } else {
            self.observe(&sample.next)?;
        }
        if sample.link == Link::Cut {
            self.predictor.gap();
        }
        self.linked = sample.link == Link::Continues;
        Ok(())
    }

    fn value(&mut self, state: &[f64], _: usize) -> Result<f32, Error> {
        self.read(state);
        self.predictor.value(&self.readings)
    }

    fn status(&self) -> Status {
        if self.predictor.health().divergences > 0 {
            Status::Diverged
        } else {
            Status::Healthy
        }
    }

    fn settings(&self) -> Settings {
        let config = &self.config;
        Settings {
            shape: config.shape().to_string(),
            activation: config.activation.name(),
            step_size: config.step_size,
            radius: None,
            ram_bytes: ram::predictor(config.footprint().words()),
        }
    }

    fn model(&mut self, labels: Labels) -> Result<ModelFile> {
        // Whatever the model is shown next does not follow from the last sample.
        self.predictor.gap();
        ModelFile::of_predictor(&self.predictor, labels)
    }
}
