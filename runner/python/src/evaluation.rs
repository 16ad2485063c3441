//! The learner behind `evaluate`, which is given transitions in blocks.

use std::collections::VecDeque;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tinytd_runner::evaluation::{self, Choice, Ending, Space, Task, Transition};
use tinytd_runner::{Papers, api};

use crate::model::Model;
use crate::{floats, lock, numbers, raise, status_name, to_bytes};

/// The mean value rests on the last transitions: this many, or as many as hold this many numbers.
const KEPT: (usize, usize) = (200_000, 10_000_000);

enum Method {
    Default(Box<evaluation::Evaluator>),
    Papers(Box<Papers>),
}

impl Method {
    fn value(&mut self, observation: &[f32]) -> Result<f32> {
        match self {
            Self::Default(evaluator) => evaluator.value(observation),
            Self::Papers(papers) => papers.value(observation),
        }
    }
}

/// The mean value, its interval, and the reasons to doubt them.
type Mean = (f64, Option<(f64, f64)>, Vec<String>);

/// Learns the values of observations.
#[pyclass(frozen, module = "tinytd._native")]
pub struct Evaluator {
    task: Task,
    /// The numbers in an observation.
    size: usize,
    method: Mutex<Method>,
    kept: Mutex<VecDeque<Transition>>,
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
            kept: Mutex::default(),
            task,
            size,
        })
    }

    fn learn(&self, py: Python<'_>, block: &[u8]) -> PyResult<()> {
        let learned = py.detach(|| -> Result<()> {
            let (mut method, mut kept) = (lock(&self.method), lock(&self.kept));
            for transition in transitions(block, self.size) {
                match &mut *method {
                    Method::Default(evaluator) => evaluator.learn(&transition)?,
                    Method::Papers(papers) => papers.learn(&transition)?,
                }
                if kept.len() >= KEPT.0.min(KEPT.1 / self.size) {
                    kept.pop_front();
                }
                kept.push_back(transition);
            }
            Ok(())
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
            let value = |observation| method.value(observation);
            observations.chunks(self.size).map(value).collect()
        });
        Ok(to_bytes(py, &values.map_err(raise)?))
    }

    /// The value averaged over the states since the last call, if it is finite.
    fn mean(&self, py: Python<'_>) -> PyResult<Option<Mean>> {
        let found = py.detach(|| {
            let (mut method, kept) = (lock(&self.method), std::mem::take(&mut *lock(&self.kept)));
            api::policy_value(&self.task, &Vec::from(kept), |state| method.value(state))
        });
        Ok(found.map_err(raise)?.map(|found| {
            let interval = found.target.interval.map(|ends| (ends.low, ends.high));
            (found.target.value, interval, found.doubts)
        }))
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
            Method::Default(evaluator) => api::Model::of_evaluation(evaluator.words(), &self.task),
            Method::Papers(papers) => api::Model::of_evaluation(papers.words()?, &self.task),
        };
        Ok(model().map_err(raise)?.into())
    }
}
