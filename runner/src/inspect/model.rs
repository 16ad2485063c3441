//! A model's file: its questions, its columns and its [contents](super::contents).

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use tinytd::pipeline::{Pipeline, Settings};

use super::contents::{Contents, Method, Network, of_learner, of_pipeline};
use super::pipeline;
use crate::log::{Columns, excerpt};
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
    /// What its log calls each action that it values, in the order of their numbers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    actions: Vec<String>,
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

pub(crate) fn describe(path: &Path, file: &ModelFile) -> Result<Description> {
    let (model, labels) = (file.model(), &file.labels);
    let answers = file.answers().into_iter().map(|answer| Answer {
        kind: answer.kind,
        column: answer.column,
        description: answer.description,
        stand_in: None,
        network_share: None,
    });
    let mut answers: Vec<_> = answers.collect();
    let pipeline = file
        .pipeline()
        .filter(|_| model.kind() != tinytd::Kind::Learner);
    let contents = if let Some((design, mut state)) = pipeline {
        let (length, mut pipeline) = (state.len(), Pipeline::new(&design, &mut state)?);
        for (index, answer) in answers.iter_mut().enumerate() {
            answer.stand_in = pipeline::stand_in(&mut pipeline, index);
            let settings = pipeline.design().settings;
            let is_mixed = settings.solved > 0 && settings.has(Settings::NETWORK);
            answer.network_share = is_mixed.then(|| pipeline.share(index));
        }
        of_pipeline(&mut pipeline, length, &labels.columns)
    } else {
        of_learner(&file.learner()?)
    };
    let first = answers.first().map(|answer| answer.description.clone());
    Ok(Description {
        kind: "model",
        file: path.display().to_string(),
        bytes: model.bytes().len(),
        version: model.version(),
        source: match labels.later_rows {
            Some(rows) => format!("{}, then trained on {rows} more rows", labels.source),
            None => labels.source.clone(),
        },
        checkpoint: file.checkpoint,
        question: first.filter(|text| !text.is_empty()),
        answers,
        inputs: labels.columns.names(),
        actions: labels.action_names().into_iter().map(Into::into).collect(),
        columns: labels.columns.clone(),
        contents,
    })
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
        let actions: Vec<_> = self.actions.iter().map(|it| excerpt(it)).collect();
        let roles = [
            ("Actions", (!actions.is_empty()).then(|| actions.join(", "))),
            ("Time", time),
            (
                "Terminal",
                columns.terminal.as_ref().map(ToString::to_string),
            ),
            (
                "Truncated",
                columns.truncated.as_ref().map(ToString::to_string),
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
