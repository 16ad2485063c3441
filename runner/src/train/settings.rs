//! What a fitted model is made of, for people.

use std::fmt;

use serde::Serialize;
use tinytd::pipeline::{self, Neural};

use super::baselines::Baseline;
use super::plan::Plan;
use crate::log::plural;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Settings {
    /// Hidden units.
    width: usize,
    linear: bool,
    /// Times that least squares went over the log.
    passes: usize,
    /// λ on the host and on the device.
    replay_trace_decay: f32,
    trace_decay: f32,
    /// α for the network on the device, or zero if its weights are constants.
    step_size: f32,
    /// Whether the first answer starts as persistence.
    persistence_only: bool,
    features: usize,
    /// The features that least squares covers, and the rows that it remembers.
    solved: usize,
    memory_rows: usize,
    lstd: bool,
    periods: usize,
    /// For each answer, the baseline that it gives until learning finds better.
    baselines: Vec<Option<Baseline>>,
    #[serde(flatten)]
    papers: Option<Papers>,
}

/// The papers' network and its steps.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Papers {
    algorithm: &'static str,
    depth: u8,
    activation: &'static str,
    radius: f32,
    /// The mean number of rows that a step spans.
    span: u16,
    #[serde(skip)]
    shape: String,
    /// Whether the verdict recommends a baseline in its place.
    #[serde(skip)]
    is_outdone: bool,
}

impl Settings {
    pub(super) fn of(plan: &Plan, baselines: Vec<Option<Baseline>>) -> Self {
        let settings = &plan.settings;
        Self {
            width: settings.units.into(),
            linear: settings.units == 0,
            passes: 1,
            replay_trace_decay: settings.trace_decay,
            trace_decay: settings.trace_decay,
            step_size: settings.step_size,
            persistence_only: baselines[0] == Some(Baseline::Persistence),
            features: plan.features.len(),
            solved: settings.solved.into(),
            memory_rows: settings.forgetting.recip().round() as usize,
            lstd: settings.has(pipeline::Settings::LSTD),
            periods: plan.periods.len(),
            baselines,
            papers: None,
        }
    }

    /// Of a plan with the papers' network.
    pub(super) fn of_papers(plan: &Plan, is_outdone: bool) -> Self {
        let neural = &plan.neural[0];
        Self {
            width: neural.width as usize,
            linear: false,
            step_size: neural.step_size,
            replay_trace_decay: 0.0,
            trace_decay: 0.0,
            memory_rows: 0,
            papers: Some(Papers {
                algorithm: if neural.method == Neural::GTD {
                    "gtd"
                } else {
                    "td"
                },
                depth: neural.depth,
                activation: neural.activation().name(),
                radius: neural.radius,
                span: neural.span,
                shape: neural.shape().to_string(),
                is_outdone,
            }),
            ..Self::of(plan, vec![None; plan.heads.len()])
        }
    }
}

impl Settings {
    /// The baselines that were saved in place of the learner, if any.
    pub fn stand_ins(&self) -> Option<String> {
        let is_used = |baseline: &Baseline| self.baselines.contains(&Some(*baseline));
        let names: Vec<_> = Baseline::ALL
            .into_iter()
            .filter(is_used)
            .map(Baseline::name)
            .collect();
        let list = match names.split_last()? {
            (last, []) => (*last).to_owned(),
            (last, others) => format!("{} and {last}", others.join(", ")),
        };
        let partly = if self.baselines.contains(&None) {
            " for some answers"
        } else {
            ""
        };
        Some(list + partly)
    }

    pub fn has_periods(&self) -> bool {
        self.periods > 0
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let many = |count: usize, noun| plural(count as u64, noun);
        if let Some(papers) = &self.papers {
            let Papers {
                shape,
                activation,
                radius,
                span,
                ..
            } = papers;
            let (method, step) = (papers.algorithm.to_uppercase(), self.step_size);
            write!(
                f,
                "projected {method} on a {shape} {activation} network, in a ball of radius {radius:.1}, with a step size of {step:.4}"
            )?;
            if *span > 1 {
                write!(f, " and steps that span about {span} rows")?;
            }
            if papers.is_outdone {
                f.write_str(". It is saved as asked; leave out --algorithm to save what the verdict recommends")?;
            }
            return Ok(());
        }
        if let Some(baselines) = self.stand_ins() {
            write!(f, "{baselines}, to be improved on while learning by ")?;
        }
        let method = if self.lstd {
            "least-squares TD"
        } else {
            "least squares"
        };
        write!(f, "{method} on {}", many(self.solved, "feature"))?;
        if self.periods > 0 {
            write!(f, " and {}", many(self.periods, "period"))?;
        }
        write!(f, ", with a memory of {}", many(self.memory_rows, "row"))?;
        if self.width > 0 {
            let kind = if self.step_size > 0.0 {
                "learning"
            } else {
                "fixed"
            };
            write!(
                f,
                ", mixed with a {kind} network of {} on {}",
                many(self.width, "unit"),
                many(self.features, "feature")
            )?;
        }
        Ok(())
    }
}
