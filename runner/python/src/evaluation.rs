//! The learner behind `evaluate`, which is given transitions in blocks.

use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tinytd_runner::embed::{self, Papers};
use tinytd_runner::evaluation::{self, Choice, Ending, Space, Task, Transition};

use crate::model::Model;
use crate::{floats, lock, numbers, raise, status_name, to_bytes};

enum Method {
    Default(Box<evaluation::Evaluator>),
    Papers(Box<Papers>),
}

/// Learns the values of observations.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Evaluator {
    task: Task,
    /// The numbers in an observation.
    size: usize,
    method: Mutex<Method>,
}

/// Reads rows of f64: the observation, the next, the reward, the importance ratio, the ending, and
/// the action with its probability under the target, or two NaNs.
fn transitions(block: &[u8], size: usize) -> Vec<Transition> {
    let narrow = |values: &[f64]| values.iter().map(|&x| x as f32).collect();
    let read = |row: &[f64]| {
        let (observations, &[reward, ratio, ending, action, probability]) =
            row.split_last_chunk()?;
        let ending = match ending {
            0.0 => Ending::Continues,
            1.0 => Ending::Terminated,
            _ => Ending::Truncated,
        };
        let (before, after) = observations.split_at(size);
        let mut transition = Transition::new(narrow(before), reward as f32, narrow(after), ending);
        transition.importance_ratio = ratio as f32;
        transition.choice = (!probability.is_nan()).then_some(Choice {
            action: action as usize,
            probability,
        });
        Some(transition)
    };
    numbers(block, f64::from_ne_bytes)
        .chunks_exact(2 * size + 5)
        .filter_map(read)
        .collect()
}

#[pymethods]
impl Evaluator {
    /// Chooses its settings by the `early` transitions. With `flags`, it is one of the papers'.
    #[new]
    #[allow(clippy::too_many_arguments)]
    fn new(
        py: Python<'_>,
        discrete: bool,
        size: u32,
        gamma: f64,
        steps: u64,
        off_policy: bool,
        seed: u64,
        largest_table: u16,
        flags: Vec<String>,
        early: &[u8],
    ) -> PyResult<Self> {
        let (space, size) = match discrete {
            true => (Space::Discrete(size as usize), 1),
            false => (Space::Box(size as usize), size as usize),
        };
        let mut task = Task::new(space, gamma, steps);
        (task.off_policy, task.seed, task.largest_table) = (off_policy, seed, largest_table);
        let method = py.detach(|| -> Result<_> {
            let early = transitions(early, size);
            Ok(match flags.is_empty() {
                true => Method::Default(evaluation::Evaluator::new(&task, &early)?.into()),
                false => Method::Papers(Papers::new(&task, &early, &flags)?.into()),
            })
        });
        Ok(Self {
            method: Mutex::new(method.map_err(raise)?),
            task,
            size,
        })
    }

    fn learn(&self, py: Python<'_>, block: &[u8]) -> PyResult<()> {
        let learned = py.detach(|| {
            let mut method = lock(&self.method);
            transitions(block, self.size)
                .iter()
                .try_for_each(|transition| match &mut *method {
                    Method::Default(evaluator) => evaluator.learn(transition),
                    Method::Papers(papers) => papers.learn(transition),
                })
        });
        learned.map_err(raise)
    }

    fn values<'py>(&self, py: Python<'py>, observations: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        let values = py.detach(|| -> Result<Vec<f32>> {
            let (mut method, observations) = (lock(&self.method), floats(observations));
            ensure!(
                observations.len() % self.size == 0,
                "an observation is cut short"
            );
            let value = |observation| match &mut *method {
                Method::Default(evaluator) => evaluator.value(observation),
                Method::Papers(papers) => papers.value(observation),
            };
            observations.chunks(self.size).map(value).collect()
        });
        Ok(to_bytes(py, &values.map_err(raise)?))
    }

    /// The status, and how many importance ratios were cut down.
    fn health(&self) -> (&'static str, u32) {
        match &*lock(&self.method) {
            Method::Papers(papers) => (status_name(papers.status()), 0),
            Method::Default(evaluator) => {
                let counters = evaluator.counters();
                (
                    if counters.divergences > 0 {
                        "diverged"
                    } else {
                        "healthy"
                    },
                    counters.large_ratios,
                )
            }
        }
    }

    fn to_model(&self) -> PyResult<Model> {
        let model = || match &*lock(&self.method) {
            Method::Default(evaluator) => embed::Model::of_evaluator(evaluator, &self.task),
            Method::Papers(_) => bail!(
                "only the default learner makes a model of raw observations; step a tinytd.Learner with your own features"
            ),
        };
        Ok(model().map_err(raise)?.into())
    }
}
