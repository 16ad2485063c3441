//! The learner behind `control`, which is asked for each action.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tinytd_runner::api;
use tinytd_runner::control::{self, Blank, Sense};

use crate::model::Model;
use crate::request::Keywords;
use crate::{lock, raise};

/// A controller that learns by trying.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Trainer(Mutex<control::Trainer>);

#[pymethods]
impl Trainer {
    /// An observation is one of `size` states if it is `discrete`, and otherwise so many readings. The
    /// `keywords` are those of `fit`.
    #[new]
    fn new(
        discrete: bool,
        size: u32,
        actions: Vec<String>,
        gamma: f64,
        steps: u64,
        keywords: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let readings = match discrete {
            true => vec![("state".into(), Sense::State(size))],
            false => (0..size)
                .map(|at| (format!("x{at}"), Sense::Number))
                .collect(),
        };
        let given = Keywords(keywords).fit()?;
        let request = Blank {
            steps,
            ram: given.ram,
            seed: given.seed,
            learner: given.learner,
            ..Blank::new(readings, actions, gamma)
        };
        Ok(Self(control::Trainer::new(request).map_err(raise)?.into()))
    }

    fn act(&self, observation: Vec<f32>, forbidden: u32) -> PyResult<usize> {
        lock(&self.0).act(&observation, forbidden).map_err(raise)
    }

    fn reward(&self, reward: f32) -> PyResult<()> {
        lock(&self.0).reward(reward).map_err(raise)
    }

    fn terminate(&self) {
        lock(&self.0).terminate();
    }

    fn truncate(&self, observation: Vec<f32>) {
        lock(&self.0).truncate(&observation);
    }

    fn to_model(&self, what: &str) -> PyResult<Model> {
        let model = api::Model::of_trainer(&lock(&self.0), what);
        Ok(model.map_err(raise)?.into())
    }
}
