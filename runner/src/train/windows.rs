//! The weights of chances and waits, solved from all rows. A device has room to learn from only some
//! rows' windows, so it starts from these.

use rayon::prelude::*;
use tinytd::pipeline::{Head, Pipeline, Settings};

use super::logistic::Logistic;
use super::plan::Plan;
use super::recipe::Workshop;
use super::targets::Targets;
use super::vectors::dot;

/// In rows. With less, the first outcomes on a device could undo weights that no row has yet pinned down.
const LEAST_PENALTY: f64 = 0.1;
/// The share of a memory that all the rows add to those kept. More would slow a device that must adapt.
const VOUCHED: f32 = 0.4;
/// A row with less curvature than this adds nothing.
const SETTLED: f32 = 1e-6;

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

    /// Tells a pipeline what a log of so many `rows` says of the weights of the features at `columns`. The few
    /// that it kept for itself pin too little down, and its first outcomes would undo the rest.
    pub fn vouch(
        &self,
        workshop: &Workshop<'_>,
        columns: &[usize],
        rows: usize,
        pipeline: &mut Pipeline<'_>,
    ) {
        let design = *pipeline.design();
        if !design.settings.has(Settings::SAMPLED) {
            return;
        }
        let sample = workshop.sample.of_columns(columns);
        let remembered = (rows as f32).min(design.settings.forgetting.recip());
        let weight = VOUCHED * remembered / sample.rows.len() as f32;
        for x in (0..sample.rows.len()).map(|place| sample.row(place)) {
            let curvature = |(fit, head): (&Option<Logistic>, &Head)| {
                let p = head.share_at(dot(&fit.as_ref()?.weights, x));
                Some(p * (1.0 - p) / (head.offset * (1.0 - head.offset)))
            };
            let curvatures = self.0.iter().zip(design.heads).filter_map(curvature);
            if let Some(most) = curvatures.reduce(f32::max).filter(|&most| most > SETTLED) {
                pipeline.add_evidence(&mut x.to_vec(), weight * most);
            }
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
