//! The shape, settings and health of each kind of learner.

use std::fmt;

use serde::Serialize;
use tinytd::pipeline::{Design, Head, Horizon, Pipeline, Settings};
use tinytd::{Activation, Health, Shape, Status};

use super::pipeline::{self, Family};
use crate::heap::Learner;
use crate::log::{Columns, plural};
use crate::{question, ram};

/// What only a pipeline has.
#[derive(Serialize)]
pub(super) struct Method {
    model: String,
    features: Vec<Family>,
    learning: String,
    #[serde(skip)]
    pub second_part: &'static str,
    /// The lengths after which it expects the world to repeat.
    periods: Vec<String>,
    /// The share of outcomes that its intervals should hold.
    interval: Option<serde_json::Value>,
    /// False for a checkpoint of frozen firmware.
    can_learn: bool,
}

/// What the core holds.
#[derive(Serialize)]
pub(super) struct Contents {
    pub learner: &'static str,
    pub network: Network,
    /// Bytes on a 32-bit chip, stack aside.
    pub ram: usize,
    pub frozen_ram: Option<usize>,
    pub settings: Fields,
    pub health: Fields,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
}

#[derive(Serialize)]
pub(super) struct Network {
    pub inputs: usize,
    pub width: usize,
    pub depth: usize,
    pub weights: usize,
    pub activation: &'static str,
}

/// Named values, in order.
pub(super) struct Fields(Vec<(&'static str, serde_json::Value)>);

/// What a pipeline holds, whose state has this `length`.
pub(super) fn of_pipeline(
    pipeline: &mut Pipeline<'_>,
    length: usize,
    columns: &Columns,
) -> Contents {
    let design = &{ *pipeline.design() };
    let settings = design.settings;
    let tick = columns.time.as_ref().and_then(|time| time.tick);
    let periods = design.periods.iter().map(|period| {
        let length = f64::from(period.length);
        match tick {
            _ if period.timed == 0 => question::Span::Rows(length).to_string(),
            Some(tick) => question::Span::Time {
                ticks: length,
                seconds: length * tick.seconds(),
            }
            .to_string(),
            None => format!("{length} ticks"),
        }
    });
    Contents {
        learner: "predictor",
        network: match design.neural.first() {
            Some(neural) => Network::new(neural.shape(), neural.activation()),
            None => Network {
                inputs: design.features.len(),
                width: settings.units.into(),
                depth: (settings.units > 0).into(),
                weights: pipeline::weights(design),
                activation: Activation::Relu.name(),
            },
        },
        ram: ram::learning(design),
        frozen_ram: Some(ram::frozen(design)),
        settings: settings_of(design),
        health: counters((*pipeline.counters()).into()),
        method: Some(Method {
            model: pipeline::sort(design),
            features: pipeline::families(design),
            learning: pipeline::learning(design),
            second_part: pipeline::second_part(design),
            periods: periods.collect(),
            interval: (settings.miss_rate > 0.0).then(|| number(1.0 - settings.miss_rate)),
            can_learn: length == design.layout().words,
        }),
    }
}

/// The question is that of its rewards if it has any, and otherwise of its first answer.
fn settings_of(design: &Design<'_>) -> Fields {
    let sum = design.heads.iter().find(|head| head.kind == Head::SUM);
    let horizon = design.horizons[usize::from(sum.unwrap_or(&design.heads[0]).horizon)];
    let predicts = if sum.is_some() { "reward" } else { "signal" };
    let settings = design.settings;
    Fields(vec![
        ("predicts", predicts.into()),
        match horizon.kind {
            _ if horizon.timed == 1 => ("horizon_ticks", number(horizon.length)),
            Horizon::DISCOUNT => ("gamma", number(1.0 - horizon.length)),
            _ => ("gamma", number(1.0)),
        },
        ("step_size", number(settings.step_size)),
        ("trace_decay", number(settings.trace_decay)),
        ("off_policy", settings.has(Settings::OFF_POLICY).into()),
    ])
}

impl Method {
    pub fn lines(&self) -> [(&'static str, String); 5] {
        let count = |family: &Family| plural(family.count as u64, family.kind);
        let features: Vec<_> = self.features.iter().map(count).collect();
        let interval = self.interval.as_ref();
        let learning = match self.can_learn {
            true => &self.learning,
            false => "nothing: it was exported frozen",
        };
        [
            ("Model", self.model.clone()),
            ("Features", features.join(", ")),
            ("Periods", self.periods.join(", ")),
            ("Learns", learning.to_owned()),
            (
                "Intervals",
                interval.map_or(String::new(), |share| {
                    format!("meant to hold {share} of outcomes")
                }),
            ),
        ]
    }
}

fn counters(health: Health) -> Fields {
    let counters = [
        ("observations", health.observations),
        ("updates", health.updates),
        ("refused", health.refused),
        ("outliers", health.outliers),
        ("gaps", health.gaps),
        ("repeated_times", health.repeated_times),
        ("backward_times", health.backward_times),
        ("long_steps", health.long_steps),
        ("large_ratios", health.large_ratios),
        ("divergences", health.divergences),
        ("unfamiliar", health.unfamiliar),
        ("odd_steps", health.odd_steps),
    ];
    Fields(counters.map(|(name, count)| (name, count.into())).into())
}

pub(super) fn of_learner(learner: &Learner) -> Contents {
    let config = learner.config();
    let status = match learner.status() {
        Status::Healthy => "healthy",
        Status::ProjectionBinding => "projection_binding",
        _ => "diverged",
    };
    Contents {
        learner: if config.method == tinytd::Method::Gtd {
            "gtd"
        } else {
            "semi_gradient"
        },
        network: Network::new(config.shape, config.activation),
        ram: ram::learner(config.footprint()),
        frozen_ram: None,
        settings: Fields(vec![
            ("radius", number(config.radius)),
            ("averaged", config.averaged.into()),
        ]),
        health: Fields(vec![
            ("steps", learner.steps().into()),
            ("status", status.into()),
        ]),
        method: None,
    }
}

/// A number with only the digits of its `f32`. Infinity becomes null.
fn number(value: f32) -> serde_json::Value {
    value.to_string().parse().unwrap_or_default()
}

impl Network {
    fn new(shape: Shape, activation: Activation) -> Self {
        Self {
            inputs: shape.inputs,
            width: shape.width,
            depth: shape.depth,
            weights: shape.weights(),
            activation: activation.name(),
        }
    }
}

impl Serialize for Fields {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |(name, value): &(&str, serde_json::Value)| {
            let value = if value.is_null() {
                "none".to_owned()
            } else {
                value.to_string()
            };
            format!("{} {}", name.replace('_', " "), value.trim_matches('"'))
        };
        f.write_str(&self.0.iter().map(field).collect::<Vec<_>>().join(", "))
    }
}
