//! The weights of chances and waits, solved from all rows. A device has room to learn from only some
//! rows' windows, so it starts from these.

use rayon::prelude::*;
use tinytd::pipeline::{Pipeline, Settings};

use super::logistic::Logistic;
use super::plan::Plan;
use super::recipe::Workshop;
use super::targets::Targets;

/// In rows. With less, the first outcomes on a device could undo weights that no row has yet pinned down.
const LEAST_PENALTY: f64 = 0.1;

/// For each head that waits and has outcomes, its fit.
pub(super) struct Windows(pub Vec<Option<Logistic>>);

impl Windows {
    /// On the features at `columns`.
    pub fn solve(workshop: &Workshop<'_>, columns: &[usize], returns: &Targets) -> Self {
        let task = workshop.task;
        if !task.settings.has(Settings::EVENTS) {
            return Self(vec![None; task.heads.len()]);
        }
        let sample = workshop.sample.of_columns(columns);
        let density = sample.rows.len() as f64 / task.len() as f64;
        let fit = |head: usize| {
            let record = Some(returns.record(head)).filter(|record| record.waits())?;
            Logistic::choose(
                &returns.examples(head, &sample),
                record,
                density * task.length(head),
            )
        };
        Self((0..task.heads.len()).into_par_iter().map(fit).collect())
    }

    /// Where every head is a window's, gives a plan that learns from so many `rows` their penalty. A
    /// heavier one would wear the weights down on the device.
    pub fn set_penalty(&self, plan: &mut Plan, rows: usize) {
        let penalties = self.0.iter().map(|fit| Some(fit.as_ref()?.penalty));
        if let Some(penalties) = penalties.collect::<Option<Vec<_>>>() {
            let remembered = (rows as f64).min(f64::from(plan.settings.forgetting).recip());
            let least = penalties.into_iter().fold(f64::MAX, f64::min);
            plan.settings.penalty = (least * remembered).max(LEAST_PENALTY) as f32;
        }
    }

    pub fn install(&self, pipeline: &mut Pipeline<'_>) {
        let solved = pipeline.design().settings.solved.into();
        for (weights, fit) in pipeline.weights().linear.chunks_mut(solved).zip(&self.0) {
            fit.iter()
                .for_each(|fit| weights.copy_from_slice(&fit.weights));
        }
    }
}
