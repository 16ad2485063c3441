//! The simple alternatives. Each is a weighted sum of the pipeline's features, so that it can be
//! scored, saved and exported like any other model.

use std::cell::LazyCell;

use anyhow::Result;
use serde::Serialize;
use tinytd::pipeline::{Feature, Head, Settings};

use super::budget::Budget;
use super::catalogue::{levels, moving, reach};
use super::knots::Knots;
use super::limits::Limits;
use super::plan::{Model, Plan, feature};
use super::ridge;
use super::sample::Sample;
use super::select::screen;
use super::targets::{Targets, scaled_heads, time_scale};
use crate::stats;
use crate::task::Task;

/// Only this many inputs get trends, which would triple a wide log.
const MOST_TRENDS: usize = 100;
/// The slow trend's time constant is the horizon, held to this range of rows.
const TREND_ROWS: (f64, f64) = (4.0, 1000.0);
/// A level is shrunk by this much where it must never be clipped.
const UNCLIPPED: f32 = 1.0 / 1024.0;
/// A baseline's share and its penalty on a device. Least squares gets a say as soon as it does
/// better or, against a firm one, once it explains as much as the whole usual departure.
const HOLD: (f32, f32) = (1.0, 0.004);
const FIRM_HOLD: (f32, f32) = (11.0, 0.1);

/// The simplest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Baseline {
    /// The mean of the outcomes: for a chance, the base rate.
    Mean,
    /// The signal's present value.
    Persistence,
    /// The tested reading's trend, carried on to the threshold.
    Line,
    /// A broken line through nine evenly spaced values of the tested reading.
    Table,
    /// Ridge regression on the readings, and each less its moving averages over a horizon and a
    /// quarter of one.
    Ridge,
}

/// A baseline that a head is to start as.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Advice {
    pub baseline: Baseline,
    /// Whether it should stand unless the world changes greatly.
    pub is_firm: bool,
}

/// A head's departure as a weighted sum.
#[derive(Clone, Default)]
struct Linear(Vec<(Feature, f32)>);

/// A baseline that was fitted for a head.
pub(super) struct Advised {
    pub head: usize,
    pub advice: Advice,
    linear: Linear,
}

impl Advised {
    /// Fits the baseline of each head that has `advice`, where it has an answer.
    pub fn fit(
        task: &Task<'_>,
        heads: &[Head],
        advice: &[Option<Advice>],
        budget: &Budget,
    ) -> Result<Vec<Self>> {
        let outcomes = LazyCell::new(|| Targets::known(task, heads));
        let mut fitted = Vec::new();
        for (head, advice) in advice.iter().enumerate() {
            if let Some(advice) = *advice
                && let Some(linear) = advice
                    .baseline
                    .fit(task, (heads, head), &outcomes, budget)?
            {
                fitted.push(Self {
                    head,
                    advice,
                    linear,
                });
            }
        }
        Ok(fitted)
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.linear.0.iter().map(|term| term.0)
    }

    /// Makes it its head's network, with the whole share.
    pub fn install(&self, plan: &mut Plan) {
        self.linear.install(self.head, plan);
        let head = &mut plan.heads[self.head];
        (head.share, head.penalty) = if self.advice.is_firm { FIRM_HOLD } else { HOLD };
    }
}

impl Baseline {
    pub const ALL: [Self; 5] = [
        Self::Mean,
        Self::Persistence,
        Self::Line,
        Self::Table,
        Self::Ridge,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mean => "the mean",
            Self::Persistence => "persistence",
            Self::Line => "a straight line",
            Self::Table => "a table",
            Self::Ridge => "ridge regression",
        }
    }

    /// Fits it to `task`, and gives a frozen model of it with the heads that it can answer.
    pub fn model(self, task: &Task<'_>, limits: Limits) -> Result<(Model, Vec<usize>)> {
        let mut plan = Plan {
            heads: scaled_heads(task),
            ..Plan::bare(task)
        };
        let advice = Advice {
            baseline: self,
            is_firm: false,
        };
        let advice = vec![Some(advice); plan.heads.len()];
        let fitted = Advised::fit(task, &plan.heads, &advice, &Budget::new(task, limits)?)?;
        fitted.iter().for_each(|one| one.install(&mut plan));
        let answered: Vec<usize> = fitted.iter().map(|one| one.head).collect();
        let mut model = plan.start_for(task)?.frozen();
        answered
            .iter()
            .for_each(|&head| model.pipeline().set_trust(head, 1.0));
        Ok((model, answered))
    }

    /// Gives None if it has no answer for this head, or no outcome is known.
    fn fit(
        self,
        task: &Task<'_>,
        (heads, index): (&[Head], usize),
        outcomes: &Targets,
        budget: &Budget,
    ) -> Result<Option<Linear>> {
        let (head, known) = (&heads[index], outcomes.of_head(index));
        if !known.iter().any(|outcome| outcome.is_finite()) {
            return Ok(None);
        }
        let constant = feature(Feature::CONSTANT, 0, 0.0);
        let tested = task.subject(index).filter(|_| head.waits());
        let features = match (self, tested) {
            (Self::Mean, _) => return Ok(mean(task, (head, index), known)),
            (Self::Persistence, _) => return Ok((head.kind == Head::AVERAGE).then(Linear::default)),
            (Self::Line | Self::Table, None) => return Ok(None),
            // A label has no trend.
            (Self::Line, Some(input)) if task.loaded.columns.readings[input].test.is_some() => {
                return Ok(None);
            }
            // A line says nothing of how long a test will last.
            (Self::Line, _) if task.tests[usize::from(head.horizon)].lasting > 0.0 => {
                return Ok(None);
            }
            (Self::Line, _) => {
                let [trend, mut reach] = reach(task, index);
                // Any reach at all makes the event certain.
                let is_chance = head.kind == Head::CHANCE;
                reach.gain = if is_chance { 1e6 } else { 1.0 };
                let weight = head.gain / if is_chance { Feature::CLIP } else { 1.0 };
                let terms = [
                    (constant, -head.offset * head.gain),
                    (trend, 0.0),
                    (reach, weight),
                ];
                return Ok(Some(Linear(terms.into())));
            }
            (Self::Table, Some(input)) => Knots::of(task, input).by_value(),
            (Self::Ridge, _) => ridge_features(task, index, outcomes),
        };
        let most = budget.baseline_features(heads.len());
        let mut plan = Plan {
            features: [constant]
                .into_iter()
                .chain(features)
                .take(1 + most)
                .collect(),
            ..Plan::of(task)
        };
        let sample = Sample::standardising(task, &mut plan)?;
        let weights = ridge::fit(&outcomes.examples(index, &sample));
        Ok(weights.map(|weights| Linear(plan.features.into_iter().zip(weights).collect())))
    }
}

fn mean(task: &Task<'_>, (head, index): (&Head, usize), known: &[f32]) -> Option<Linear> {
    let input = &task.inputs[usize::from(head.input)];
    let is_average = head.kind == Head::AVERAGE && input.spread > 0.0;
    // An average's departure counts from its signal's level.
    let slope = if is_average { head.gain } else { 0.0 };
    let anchor = |row| match is_average {
        true => slope * (task.signal(index, row) - input.centre) / input.spread,
        false => 0.0,
    };
    let values = task.rows().filter(|&row| known[row].is_finite());
    let values: Vec<f64> = values
        .map(|row| f64::from(known[row] + anchor(row)))
        .collect();
    let mut terms = vec![(
        feature(Feature::CONSTANT, 0, 0.0),
        stats::mean(&values) as f32,
    )];
    let level = Feature {
        gain: UNCLIPPED,
        ..feature(Feature::LEVEL, head.input.into(), 0.0)
    };
    terms.extend(is_average.then_some((level, -slope / UNCLIPPED)));
    (input.turn == 0.0 || !is_average).then_some(Linear(terms))
}

/// The most needed first.
fn ridge_features(task: &Task<'_>, head: usize, outcomes: &Targets) -> Vec<Feature> {
    let subject = task.subject(head);
    let mut others: Vec<usize> = (0..task.inputs.len())
        .filter(|&input| Some(input) != subject)
        .collect();
    screen(task, outcomes, &mut others);
    let slow = (time_scale(task, head) - 1.0).clamp(TREND_ROWS.0, TREND_ROWS.1);
    let trends = |&input: &usize| {
        [slow, (slow - 1.5) / 4.0].map(|rows| moving(task, Feature::TREND, input, rows))
    };
    let mut features = Vec::new();
    for inputs in [subject.as_slice(), &others] {
        features.extend(inputs.iter().flat_map(|&input| levels(task, input)));
        features.extend(inputs.iter().take(MOST_TRENDS).flat_map(trends));
    }
    features
}

impl Linear {
    /// Makes it the output weights of a head's network.
    fn install(&self, head: usize, plan: &mut Plan) {
        let (before, units) = (plan.features.len(), usize::from(plan.settings.units));
        let mut weights = vec![0.0; before];
        let is_chained = self.0.iter().any(|term| term.0.kind == Feature::REACH);
        for &(feature, weight) in &self.0 {
            // A reach reads the trend before it, so those keep their places.
            match plan
                .features
                .iter()
                .position(|&known| known == feature && !is_chained)
            {
                Some(place) => weights[place] += weight,
                None => {
                    plan.features.push(feature);
                    weights.push(weight);
                }
            }
        }
        let after = plan.features.len();
        plan.output.resize(plan.heads.len() * (before + units), 0.0);
        let mut rows: Vec<Vec<f32>> = plan.output.chunks(before + units).map(Vec::from).collect();
        for row in &mut rows {
            row.splice(before..before, vec![0.0; after - before]);
        }
        weights.resize(after + units, 0.0);
        rows[head] = weights;
        plan.output = rows.concat();
        plan.hidden.resize(after * units, 0.0);
        plan.settings.flags |= Settings::NETWORK;
    }
}
