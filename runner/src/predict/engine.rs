//! Runs either kind of model on the rows of a log.

use anyhow::{Result, ensure};
use tinytd::{Discount, Health, Kind, Question};

use crate::heap::{Learner, Predictor};
use crate::log::{Columns, Entry};
use crate::model_file::ModelFile;

/// Either kind of model, ready for the first row.
pub(super) enum Engine {
    Predictor(Box<Predictor>),
    Learner(Box<Learner>),
}

impl Engine {
    pub fn new(file: &ModelFile, learn: bool) -> Result<Self> {
        if file.model().kind() == Kind::Learner {
            ensure!(
                !learn,
                "--learn: this model holds one of the papers' learners, which learn only in \
                 `simulate`; leave out --algorithm there to get one that learns from logs"
            );
            return Ok(Self::Learner(Box::new(file.learner()?)));
        }
        let mut predictor = file.predictor()?;
        // The log does not follow from whatever the model saw last.
        predictor.gap();
        predictor.set_learning(learn)?;
        Ok(Self::Predictor(Box::new(predictor)))
    }

    /// The columns to read. A model that firmware made may name none.
    pub fn columns(&self, file: &ModelFile) -> Result<Columns> {
        let (readings, has_clock, needs_reward) = match self {
            Self::Learner(learner) => (learner.config().shape.inputs, false, false),
            Self::Predictor(predictor) => {
                let config = predictor.config();
                let needs_reward = config.question == Question::Reward && predictor.is_learning();
                (
                    config.readings,
                    matches!(config.discount, Discount::Horizon(_)),
                    needs_reward,
                )
            }
        };
        let columns = match &file.labels.columns {
            named if named.readings.is_empty() => Columns::by_place(has_clock, readings),
            named => named.clone(),
        };
        ensure!(
            columns.readings.len() == readings,
            "the model takes {readings} readings, but names {} columns",
            columns.readings.len()
        );
        ensure!(
            !needs_reward || columns.reward.is_some(),
            "--learn: the model names no column of rewards"
        );
        Ok(columns)
    }

    pub fn value(&mut self, entry: &Entry<'_>) -> Result<Option<f32>> {
        Ok(match self {
            Self::Learner(learner) => learner.network()?.value(entry.row.readings).ok(),
            Self::Predictor(predictor) => {
                if entry.after_gap {
                    predictor.gap();
                }
                entry.row.feed(predictor)
            }
        })
    }

    pub fn health(&self) -> Option<Health> {
        match self {
            Self::Predictor(predictor) => Some(predictor.health()),
            Self::Learner(_) => None,
        }
    }
}
