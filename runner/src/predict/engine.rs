//! Runs any kind of model on the rows of a log.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Design, Pipeline};
use tinytd::{Health, Kind};

use super::fleet::Fleet;
use crate::dataset::Link;
use crate::feed::feed;
use crate::heap::Learner;
use crate::log::{Columns, Entry, Purpose};
use crate::model_file::{Labels, ModelFile};

/// A model of any kind, ready for the first row.
pub(super) enum Engine {
    Pipeline(Fleet),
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
        let fresh = file.fresh_pipeline(learn);
        ensure!(
            !matches!(fresh, Err(tinytd::Error::Frozen)),
            "--learn: this was saved by a frozen export, and cannot learn; use the model that was exported"
        );
        let (design, state) = fresh?.ok_or(tinytd::Error::Corrupt)?;
        Ok(Self::Pipeline(Fleet::new(design, state)?))
    }

    pub fn design(&self) -> Option<Design<'_>> {
        match self {
            Self::Pipeline(fleet) => Some(fleet.design()),
            _ => None,
        }
    }

    /// The columns to read. A model that firmware made may name none.
    pub fn columns(&self, labels: &Labels, purpose: Purpose) -> Result<Columns> {
        let (readings, has_clock, sums_rewards) = match self {
            Self::Learner(learner) => (learner.config().shape.inputs, false, false),
            Self::Pipeline(fleet) => {
                let design = fleet.design();
                let has_clock = design.stages().has(tinytd::pipeline::Stages::CLOCK);
                (design.inputs.len(), has_clock, design.sums_rewards())
            }
        };
        let columns = match &labels.columns {
            named if named.readings.is_empty() => Columns::by_place(has_clock, readings),
            named => named.clone(),
        };
        ensure!(
            columns.readings.len() == readings,
            "the model takes {readings} readings, but names {} columns",
            columns.readings.len()
        );
        ensure!(
            !(purpose == Purpose::Learning && sums_rewards) || columns.reward.is_some(),
            "the model names no column of rewards, which --learn and --surprise need"
        );
        Ok(columns)
    }

    /// Takes a row that is joined to the next of its series by `link`, and adds what it gives to
    /// `values`: each answer with its interval, then the surprise. A refused row adds nothing.
    pub fn step(&mut self, entry: &Entry<'_>, link: Link, values: &mut Vec<f32>) -> Result<()> {
        let mut row = entry.row;
        row.event.link = link;
        match self {
            Self::Learner(learner) => values.extend(learner.network()?.value(row.readings)),
            Self::Pipeline(fleet) => {
                let pipeline = &mut fleet.turn_to(entry.series)?;
                if entry.after_gap {
                    pipeline.gap();
                }
                let clock = || (entry.time, entry.place);
                feed(pipeline, row, clock, |pipeline| read(pipeline, values));
            }
        }
        Ok(())
    }

    pub fn health(&mut self) -> Health {
        match self {
            Self::Pipeline(fleet) => (*fleet.pipeline().counters()).into(),
            Self::Learner(_) => Health::default(),
        }
    }

    /// The model as it is now.
    pub fn to_file(&self, labels: Labels) -> Result<ModelFile> {
        match self {
            Self::Pipeline(fleet) => fleet.to_file(labels),
            Self::Learner(learner) => ModelFile::of_learner(learner, labels),
        }
    }
}

fn read(pipeline: &Pipeline<'_>, values: &mut Vec<f32>) {
    for (index, &answer) in pipeline.answers().iter().enumerate() {
        values.push(answer);
        values.extend(pipeline.interval(index).into_iter().flatten());
    }
    values.push(pipeline.surprise());
}
