//! Runs a model on the rows of a log.

use anyhow::{Result, ensure};
use tinytd::Health;
use tinytd::pipeline::{Design, Pipeline};

use super::fleet::Fleet;
use super::held_actions::HeldActions;
use crate::dataset::Link;
use crate::feed::feed;
use crate::log::{Columns, Entry, Purpose};
use crate::model_file::{Labels, ModelFile};

/// A model that is ready for the first row.
pub(super) struct Engine(pub Fleet);

impl Engine {
    pub fn new(file: &ModelFile, learn: bool) -> Result<Self> {
        let fresh = file.fresh_pipeline(learn);
        ensure!(
            !matches!(fresh, Err(tinytd::Error::Frozen)),
            "--learn: this was saved by a frozen export, and cannot learn; use the model that was exported"
        );
        let (design, state) = fresh?.ok_or(tinytd::Error::Corrupt)?;
        Ok(Self(Fleet::new(design, state)?))
    }

    pub fn design(&self) -> Design<'_> {
        self.0.design()
    }

    /// The columns to read. A model that firmware made may name none.
    pub fn columns(&self, labels: &Labels, purpose: Purpose) -> Result<Columns> {
        let design = self.design();
        let has_clock = design.stages().has(tinytd::pipeline::Stages::CLOCK);
        let (readings, sums_rewards) = (design.inputs.len(), design.sums_rewards());
        let mut columns = match &labels.columns {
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
        if purpose == Purpose::Learning {
            columns.readings.extend(labels.actions.iter().cloned());
        }
        Ok(columns)
    }

    /// Takes a row that is joined to the next of its series by `link`, and adds what it gives to
    /// `values`: each answer with its interval, then the surprise. A refused row adds nothing.
    /// Gives the action that a controller would choose.
    pub fn step(
        &mut self,
        entry: &Entry<'_>,
        link: Link,
        held: Option<&HeldActions>,
        values: &mut Vec<f32>,
    ) -> Result<Option<usize>> {
        let first =
            (entry.place == 0).then(|| with_usual_actions(&self.design(), entry.row.readings));
        let mut row = entry.row;
        (row.readings, row.event.link) = (first.as_deref().unwrap_or(row.readings), link);
        let pipeline = &mut self.0.turn_to(entry.series)?;
        if entry.after_gap {
            pipeline.gap();
        }
        let clock = || (entry.time, entry.place);
        let mut chosen = None;
        feed(pipeline, row, clock, |pipeline| {
            read(pipeline, held, values);
            chosen = pipeline.best_action(0).ok();
        });
        Ok(chosen)
    }

    pub fn health(&mut self) -> Health {
        (*self.0.pipeline().counters()).into()
    }

    /// The model as it is now.
    pub fn to_file(&self, labels: Labels) -> Result<ModelFile> {
        self.0.to_file(labels)
    }
}

/// A first row's `readings`. An action that is yet to be chosen is taken to have been as usual.
fn with_usual_actions(design: &Design<'_>, readings: &[f32]) -> Vec<f32> {
    let mut readings = readings.to_vec();
    for term in design
        .dynamics
        .iter()
        .flat_map(|it| &design.terms[it.action_terms()])
    {
        let input = usize::from(term.source);
        if readings[input].is_nan() {
            readings[input] = design.inputs[input].centre;
        }
    }
    readings
}

fn read(pipeline: &Pipeline<'_>, held: Option<&HeldActions>, values: &mut Vec<f32>) {
    if let Some(held) = held {
        held.answer(pipeline, values);
    } else {
        for (index, &answer) in pipeline.answers().iter().enumerate() {
            values.push(answer);
            values.extend(pipeline.interval(index).into_iter().flatten());
        }
    }
    values.push(pipeline.surprise());
}
