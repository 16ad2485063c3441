//! What a model holds.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use tinytd::{
    Activation, Discount, Encoding, Health, Kind, Method, Preset, Question, Shape, Status,
};

use crate::heap::{self, Learner, Predictor};
use crate::log::{Columns, excerpt};
use crate::model_file::ModelFile;

#[derive(Serialize)]
pub(crate) struct Description {
    /// Always `model`, to tell this from the description of a log.
    kind: &'static str,
    file: String,
    bytes: usize,
    version: u16,
    source: String,
    /// The number of the save, in a dump of flash.
    checkpoint: Option<u32>,
    question: Option<String>,
    /// The names of the readings, in the order that firmware gives them.
    inputs: Vec<String>,
    columns: Columns,
    #[serde(flatten)]
    contents: Contents,
}

/// What the core holds.
#[derive(Serialize)]
struct Contents {
    learner: &'static str,
    network: Network,
    /// Bytes on a 32-bit chip, stack aside.
    ram: usize,
    frozen_ram: Option<usize>,
    settings: Fields,
    health: Fields,
}

#[derive(Serialize)]
struct Network {
    inputs: usize,
    width: usize,
    depth: usize,
    weights: usize,
    activation: &'static str,
}

/// Named values, in order.
struct Fields(Vec<(&'static str, serde_json::Value)>);

pub(crate) fn describe(path: &Path, file: &ModelFile) -> Result<Description> {
    let (model, labels) = (file.model(), &file.labels);
    let contents = match model.kind() {
        Kind::Learner => of_learner(&file.learner()?),
        _ => of_predictor(&file.predictor()?),
    };
    Ok(Description {
        kind: "model",
        file: path.display().to_string(),
        bytes: model.bytes().len(),
        version: model.version(),
        source: labels.source.clone(),
        checkpoint: file.checkpoint,
        question: labels.question.as_ref().map(ToString::to_string),
        inputs: labels.columns.names(),
        columns: labels.columns.clone(),
        contents,
    })
}

fn of_predictor(predictor: &Predictor) -> Contents {
    let config = predictor.config();
    let discount = match config.discount {
        Discount::Horizon(ticks) => ("horizon_ticks", number(ticks)),
        Discount::PerStep(gamma) => ("gamma", number(gamma)),
        _ => ("gamma", serde_json::Value::Null),
    };
    let encoding = match config.encoding {
        Encoding::Knots(knots) => format!("{knots} knots"),
        other => format!("{other:?}").to_lowercase(),
    };
    let predicts = if config.question == Question::Reward {
        "reward"
    } else {
        "signal"
    };
    let preset = if config.preset == Preset::Stationary {
        "stationary"
    } else {
        "tracking"
    };
    Contents {
        learner: "predictor",
        network: Network::new(config.shape(), config.activation),
        ram: heap::predictor_ram(config.footprint()),
        frozen_ram: Some(heap::predictor_ram(config.frozen_footprint())),
        settings: Fields(vec![
            ("predicts", predicts.into()),
            discount,
            ("encoding", encoding.into()),
            ("preset", preset.into()),
            ("step_size", number(config.step_size)),
            ("trace_decay", number(config.trace_decay)),
            ("off_policy", config.off_policy.into()),
            ("anchored", config.anchored.into()),
        ]),
        health: counters(predictor.health()),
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
    ];
    Fields(counters.map(|(name, count)| (name, count.into())).into())
}

fn of_learner(learner: &Learner) -> Contents {
    let config = learner.config();
    let status = match learner.status() {
        Status::Healthy => "healthy",
        Status::ProjectionBinding => "projection_binding",
        _ => "diverged",
    };
    Contents {
        learner: if config.method == Method::Gtd {
            "gtd"
        } else {
            "semi_gradient"
        },
        network: Network::new(config.shape, config.activation),
        ram: heap::learner_ram(config.footprint()),
        frozen_ram: None,
        settings: Fields(vec![
            ("radius", number(config.radius)),
            ("averaged", config.averaged.into()),
        ]),
        health: Fields(vec![
            ("steps", learner.steps().into()),
            ("status", status.into()),
        ]),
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

impl Description {
    /// The columns that are not readings, by their role.
    fn roles(&self) -> Vec<(&'static str, String)> {
        let columns = &self.columns;
        let time = columns.time.as_ref().map(|time| {
            let unit = time
                .unit
                .map_or(String::new(), |unit| format!(", in {unit}"));
            let tick = time
                .tick
                .map_or(String::new(), |tick| format!("; one tick is 1 {tick}"));
            format!("{}{unit}{tick}", time.column.name)
        });
        let ratio = columns
            .probabilities
            .as_ref()
            .map(|both| format!("{} over {}", both.target.name, both.behavior.name));
        let missing = Some(columns.format.missing.join(", ")).filter(|codes| !codes.is_empty());
        let roles = [
            ("Time", time),
            (
                "Terminal",
                columns.terminal.as_ref().map(ToString::to_string),
            ),
            (
                "Truncated",
                columns.truncated.as_ref().map(|column| column.name.clone()),
            ),
            ("Ratio", ratio),
            ("Missing", missing),
        ];
        roles
            .into_iter()
            .filter_map(|(role, text)| Some((role, text?)))
            .collect()
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Contents {
            learner,
            network,
            ram,
            frozen_ram,
            settings,
            health,
        } = &self.contents;
        let place = self
            .checkpoint
            .map(|number| format!("checkpoint {number} holds "));
        writeln!(
            f,
            "{}: {}a model of {} bytes, in format {}\n",
            self.file,
            place.unwrap_or_default(),
            self.bytes,
            self.version
        )?;
        let inputs = match &self.inputs[..] {
            [] => "not named".to_owned(),
            names => names
                .iter()
                .map(|name| excerpt(name))
                .collect::<Vec<_>>()
                .join(", "),
        };
        let layers = format!("-{}", network.width).repeat(network.depth);
        let frozen = frozen_ram.map_or(String::new(), |ram| format!(", {ram} frozen"));
        let mut lines = vec![
            ("Predicts", self.question.clone().unwrap_or_default()),
            ("From", self.source.clone()),
            ("Inputs", inputs),
        ];
        lines.extend(self.roles());
        lines.extend([
            (
                "Learner",
                format!("{}: {settings}", learner.replace('_', "-")),
            ),
            (
                "Network",
                format!(
                    "{}{layers}-1, {}, {} weights",
                    network.inputs, network.activation, network.weights
                ),
            ),
            (
                "RAM",
                format!("{ram} bytes to learn{frozen}, on a 32-bit chip, stack aside"),
            ),
            ("Health", health.to_string()),
        ]);
        let mut lines = lines.into_iter().filter(|(_, text)| !text.is_empty());
        lines.try_for_each(|(label, text)| writeln!(f, "{label:10} {text}"))
    }
}
