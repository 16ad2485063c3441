//! The core's `Learner`, stepped from arrays.

use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tinytd::{Activation, Buffer, Footprint, LearnerConfig, Next, Schedule, Shape, Transition};

use crate::{floats, lock, raise, status_name, to_bytes};

type Core = tinytd::Learner<Buffer<Vec<f32>>>;

/// One of the papers' learners.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Learner(Mutex<Core>);

/// The settings, from a dict. What is `None` stays as the papers have it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    gtd: bool,
    inputs: u32,
    width: u32,
    depth: u8,
    activation: String,
    step_size: f32,
    schedule: String,
    decay_steps: u32,
    radius: f32,
    upsilon: f32,
    initial_variance: Option<f32>,
    mirrored: bool,
    averaged: bool,
    seed: u64,
}

fn unstarted(footprint: Footprint) -> Result<Core> {
    let shape = footprint.shape;
    ensure!(
        shape.weights() <= Shape::MAX_WEIGHTS,
        "a {shape} network is past the limit of {} weights",
        Shape::MAX_WEIGHTS
    );
    Ok(Core::new(Buffer::new(vec![0.0; footprint.words()])))
}

impl Settings {
    fn start(&self) -> Result<Core> {
        let shape = Shape::new(self.inputs as usize, self.width as usize, self.depth.into());
        let mut config = if self.gtd {
            LearnerConfig::gtd(shape)
        } else {
            LearnerConfig::td(shape)
        };
        let names: Vec<_> = Activation::ALL.iter().map(|one| one.name()).collect();
        let named = names.iter().position(|&name| name == self.activation);
        config.activation = Activation::ALL[named
            .with_context(|| format!("the activation must be one of {}", names.join(", ")))?];
        config.schedule = match self.schedule.as_str() {
            "constant" => Schedule::constant(self.step_size),
            "harmonic" => Schedule::harmonic(self.step_size, self.decay_steps as f32),
            "square-root" => Schedule::square_root(self.step_size, self.decay_steps as f32),
            "linear" => Schedule::linear(self.step_size, self.decay_steps, 1),
            _ => bail!("the schedule must be constant, harmonic, square-root or linear"),
        };
        (config.radius, config.regulariser) = (self.radius, self.upsilon);
        (config.mirrored, config.averaged) = (self.mirrored, self.averaged);
        config.initial_variance = self.initial_variance.unwrap_or(config.initial_variance);
        let mut learner = unstarted(config.footprint())?;
        learner.start(&config, &mut tinytd::rng(self.seed))?;
        Ok(learner)
    }
}

impl Learner {
    /// Does `work` without the GIL, and gives its numbers.
    fn run<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut Core) -> Result<Vec<f32>> + Send,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let values = py.detach(|| work(&mut lock(&self.0)));
        Ok(to_bytes(py, &values.map_err(raise)?))
    }
}

#[pymethods]
impl Learner {
    #[new]
    fn new(settings: Settings) -> PyResult<Self> {
        Ok(Self(Mutex::new(settings.start().map_err(raise)?)))
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        let model = tinytd::Model::parse(data).map_err(raise)?;
        let mut learner = unstarted(model.footprint().map_err(raise)?).map_err(raise)?;
        learner.load(&model).map_err(raise)?;
        Ok(Self(Mutex::new(learner)))
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        let saved = lock(&self.0).save(b"", |part: &[u8]| {
            bytes.extend_from_slice(part);
            Ok::<(), tinytd::Error>(())
        });
        saved.map_err(raise)?;
        Ok(bytes)
    }

    /// Takes a step for each row of `events`, which holds a reward, a discount, an importance ratio
    /// and whether the episode ends. Gives the TD errors.
    fn step<'py>(
        &self,
        py: Python<'py>,
        features: &[u8],
        events: &[u8],
        following: &[u8],
        backup: &str,
        replies: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        self.run(py, |learner| {
            let (features, events, following) =
                (floats(features), floats(events), floats(following));
            let (inputs, events) = (learner.config().shape.inputs, events.as_chunks().0);
            let length = following.len().checked_div(events.len()).unwrap_or(0);
            let mut errors = Vec::new();
            for (row, (x, &[reward, discount, ratio, ends])) in
                features.chunks(inputs).zip(events).enumerate()
            {
                let pairs = &following[row * length..][..length];
                let next = match backup {
                    _ if ends != 0.0 => Next::End,
                    "q" => Next::Max(pairs),
                    "minimax" => Next::Minimax { pairs, replies },
                    "maximin" => Next::Maximin { pairs, replies },
                    _ => Next::State(pairs),
                };
                let step =
                    learner.step(&Transition::new(x, reward, discount, next).with_ratio(ratio));
                errors.push(
                    step.with_context(|| format!("step {}", learner.steps() + 1))?
                        .error,
                );
            }
            Ok(errors)
        })
    }

    fn values<'py>(&self, py: Python<'py>, features: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        self.run(py, |learner| {
            let (mut network, features) = (learner.network()?, floats(features));
            features
                .chunks(network.shape().inputs)
                .map(|x| Ok(network.value(x)?))
                .collect()
        })
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.run(py, |learner| Ok(learner.network()?.weights().collect()))
    }

    /// The steps taken, the status, and how many units of the last layer count positively.
    fn state(&self) -> (u64, &'static str, usize) {
        let mut learner = lock(&self.0);
        let positive = learner
            .network()
            .map_or(0, |network| network.positive_units());
        (learner.steps(), status_name(learner.status()), positive)
    }
}
