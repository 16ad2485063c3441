//! What a model holds.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use tinytd::pipeline::{Design, Pipeline, Settings};
use tinytd::{Activation, Discount, Encoding, Health, Kind, Preset, Question, Shape, Status};

use super::pipeline::{self, Family};
use crate::export;
use crate::heap::{self, Learner, Predictor};
use crate::log::{Columns, excerpt, plural};
use crate::model_file::ModelFile;
use crate::question;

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
    answers: Vec<Answer>,
    /// The names of the readings, in the order that firmware gives them.
    inputs: Vec<String>,
    columns: Columns,
    #[serde(flatten)]
    contents: Contents,
}

#[derive(Serialize)]
struct Answer {
    kind: question::Kind,
    column: String,
    description: String,
    /// What it answers with for now, if its weights have no say.
    #[serde(skip_serializing_if = "Option::is_none")]
    stand_in: Option<&'static str>,
    /// How much of it comes from the part beside least squares, if there are both.
    #[serde(skip_serializing_if = "Option::is_none")]
    network_share: Option<f32>,
}

/// What only a version-2 model has.
#[derive(Serialize)]
struct Method {
    model: String,
    features: Vec<Family>,
    learning: String,
    #[serde(skip)]
    second_part: &'static str,
    /// The lengths after which it expects the world to repeat.
    periods: Vec<String>,
    /// The share of outcomes that its intervals should hold.
    interval: Option<serde_json::Value>,
    /// False for a checkpoint of frozen firmware.
    can_learn: bool,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<Method>,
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
    let mut contents = match model.kind() {
        Kind::Learner => of_learner(&file.learner()?),
        _ => of_predictor(&file.predictor()?),
    };
    let answers = file.answers().into_iter().map(|answer| Answer {
        kind: answer.kind,
        column: answer.column,
        description: answer.description,
        stand_in: None,
        network_share: None,
    });
    let mut answers: Vec<_> = answers.collect();
    if let Some((design, mut state)) = file.pipeline() {
        let (length, mut pipeline) = (state.len(), Pipeline::new(&design, &mut state)?);
        for (index, answer) in answers.iter_mut().enumerate() {
            answer.stand_in = pipeline::stand_in(&mut pipeline, index);
            let settings = pipeline.design().settings;
            let is_mixed = settings.solved > 0 && settings.has(Settings::NETWORK);
            answer.network_share = is_mixed.then(|| pipeline.share(index));
        }
        contents.set_pipeline(pipeline.design(), length, &labels.columns);
    }
    let first = answers.first().map(|answer| answer.description.clone());
    Ok(Description {
        kind: "model",
        file: path.display().to_string(),
        bytes: model.bytes().len(),
        version: model.version(),
        source: labels.source.clone(),
        checkpoint: file.checkpoint,
        question: labels
            .question
            .as_ref()
            .map(ToString::to_string)
            .or(first.filter(|text| !text.is_empty())),
        answers,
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
        method: None,
    }
}

impl Contents {
    /// Puts what is true of a pipeline, whose state has this `length`, in the place of the rest.
    fn set_pipeline(&mut self, design: &Design<'_>, length: usize, columns: &Columns) {
        let settings = design.settings;
        self.network = Network {
            inputs: design.features.len(),
            width: settings.units.into(),
            depth: (settings.units > 0).into(),
            weights: pipeline::weights(design),
            activation: Activation::Relu.name(),
        };
        (self.ram, self.frozen_ram) = (export::ram(design), Some(export::frozen_ram(design)));
        let forgets = settings.forgetting > 0.0 || settings.has(Settings::OUTPUT_LEARNS);
        for (name, value) in &mut self.settings.0 {
            *value = match *name {
                "encoding" => "features".into(),
                "preset" if !forgets => "stationary".into(),
                "step_size" => number(settings.step_size),
                "trace_decay" => number(settings.trace_decay),
                _ => continue,
            };
        }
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
        self.method = Some(Method {
            model: pipeline::sort(design),
            features: pipeline::families(design),
            learning: pipeline::learning(design),
            second_part: pipeline::second_part(design),
            periods: periods.collect(),
            interval: (settings.miss_rate > 0.0).then(|| number(1.0 - settings.miss_rate)),
            can_learn: length == design.layout().words,
        });
    }
}

impl Method {
    fn lines(&self) -> [(&'static str, String); 5] {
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

fn of_learner(learner: &Learner) -> Contents {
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
            format!("{}{unit}{tick}", time.flag())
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
            (
                "Series",
                columns.series.as_ref().map(|column| column.name.clone()),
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
            method,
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
        let mut lines = Vec::new();
        for (index, answer) in self.answers.iter().enumerate() {
            let mut text = answer.description.clone();
            if self.answers.len() > 1 {
                text = format!("{}: {text}", answer.column);
            }
            let mix = answer.network_share.zip(method.as_ref());
            if let Some(stand_in) = answer.stand_in {
                text += &format!(" (for now by {stand_in})");
            } else if let Some((share, Method { second_part, .. })) = mix {
                text += &format!(" (for now {:.0}% by the {second_part})", 100.0 * share);
            }
            lines.push((if index == 0 { "Predicts" } else { "" }, text));
        }
        lines.extend([("From", self.source.clone()), ("Inputs", inputs)]);
        lines.extend(self.roles());
        let Network {
            inputs,
            activation,
            weights,
            ..
        } = network;
        match method {
            Some(method) => lines.extend(method.lines()),
            None => lines.extend([
                (
                    "Learner",
                    format!("{}: {settings}", learner.replace('_', "-")),
                ),
                (
                    "Network",
                    format!("{inputs}{layers}-1, {activation}, {weights} weights"),
                ),
            ]),
        }
        lines.extend([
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
