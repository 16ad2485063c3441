//! What a simulation asks of a learner.

use anyhow::Result;
use serde::Serialize;
use tinytd::{Error, Network, Status};

use crate::env::sampler::Sample;
use crate::model_file::{Labels, ModelFile};

/// A learner together with its view of the states.
pub(super) trait Agent {
    fn learn(&mut self, sample: &Sample) -> Result<(), Error>;

    /// The value of `state`, or of `state` and `action` if it learns those.
    fn value(&mut self, state: &[f64], action: usize) -> Result<f32, Error>;

    fn status(&self) -> Status;

    fn settings(&self) -> Settings;

    /// The weights of a paper's method, for the comparison with the linearised network.
    fn iterates(&mut self) -> Result<Option<Iterates>, Error> {
        Ok(None)
    }

    fn model(&mut self, labels: Labels) -> Result<ModelFile>;
}

/// θ, and GTD's w.
pub(super) struct Iterates {
    pub primal: Vec<f32>,
    pub dual: Option<Vec<f32>>,
}

pub(super) fn weights(network: Result<Network<'_>, Error>) -> Result<Vec<f32>, Error> {
    Ok(network?.weights().collect())
}

/// A learner's settings, with the defaults filled in.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Settings {
    pub shape: String,
    pub activation: &'static str,
    pub step_size: f32,
    pub radius: Option<f32>,
    /// What the learner takes on a 32-bit chip.
    pub ram_bytes: usize,
}
