//! Model files: the core's format, with the runner's labels inside it as JSON.

use std::fs::File;
use std::io::Read;
use std::iter::repeat_n;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tinytd::pipeline::{Design, Head, Pipeline, Stages};
use tinytd::{Error, Model};

use crate::heap::{self, Learner, Predictor};
use crate::log::{Columns, Loaded, Question, Reading};
use crate::output;
use crate::question::{Answer, Kind, Questions};
use crate::train::{Encoder, carry};

/// More than four copies of the largest network that the core allows.
const MAX_BYTES: u64 = 2 << 30;

/// What the command line knows of a model and the core does not. A field may be added with a
/// default, but none may be renamed or change its meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Labels {
    /// The columns that it reads. For a stored `Learner` these are the network's inputs.
    pub columns: Columns,
    /// The one question of an older model. It is kept only so that a new export has the same labels,
    /// and so restores the old one's checkpoints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
    /// All that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub questions: Option<Questions>,
    /// For a model that chooses among actions, the test that tells of each that it was taken.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Reading>,
    /// Where it came from, in a few words.
    pub source: String,
    /// In an export and all that is made from one or from a model, the checksum of that first model.
    /// Firmware thus restores the checkpoints of its own line, and refuses those of another fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factory: Option<u32>,
    /// The rows that `fit --from` has added since. No export has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later_rows: Option<usize>,
}

impl Labels {
    /// What the log calls each action.
    pub fn action_names(&self) -> Vec<&str> {
        self.actions.iter().filter_map(Reading::text).collect()
    }

    /// Those of a model of the questions in `loaded`, with this `design`.
    pub fn of(loaded: &Loaded, design: &Design<'_>, source: String) -> Self {
        let mut columns = loaded.columns.clone();
        if !design.stages().has(Stages::CLOCK) {
            columns.drop_clock();
        }
        Self {
            columns,
            questions: Some(loaded.questions.clone()),
            source,
            ..Self::default()
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("labels have only text keys")
    }
}

/// A design and a state.
pub(crate) type PipelineWords = (Vec<u32>, Vec<u32>);

/// A model in memory, checked to be whole.
#[derive(Clone)]
pub(crate) struct ModelFile {
    bytes: Vec<u8>,
    pub labels: Labels,
    /// The number of the save, if it came from a dump of a device's flash.
    pub checkpoint: Option<u32>,
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Self> {
        let read = || {
            let file = File::open(path)?;
            ensure!(file.metadata()?.len() <= MAX_BYTES, Error::NotAModel);
            let mut bytes = Vec::new();
            file.take(MAX_BYTES).read_to_end(&mut bytes)?;
            Self::from_bytes(bytes)
        };
        read().with_context(|| format!("cannot read the model {}", path.display()))
    }

    /// Takes a model file, or the newest complete checkpoint in a dump of flash.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Result<Self> {
        let mut checkpoint = None;
        if Model::parse(&bytes).err() == Some(Error::NotAModel) {
            let dumped = tinytd::checkpoint::find_in_dump(&mut bytes).context(
                "not a tinytd model, nor a binary dump of flash with a complete checkpoint",
            )?;
            (checkpoint, bytes) = (Some(dumped.sequence), dumped.model.to_vec());
        }
        let model = Model::parse(&bytes)?;
        model.footprint()?;
        // Firmware may save a model with no labels, or with its own.
        let labels = serde_json::from_slice(model.labels()).unwrap_or_default();
        let file = Self {
            bytes,
            labels,
            checkpoint,
        };
        file.migrated()?;
        Ok(file)
    }

    /// What it is asked, unless its labels do not say.
    pub fn questions(&self) -> Option<Questions> {
        let Labels {
            question, columns, ..
        } = &self.labels;
        let older = || Some(Questions::of_one(question.clone()?, columns.readings.len()));
        self.labels.questions.clone().or_else(older)
    }

    /// The labels of its exports, which are the same for all models of its line.
    pub fn exported_labels(&self) -> Labels {
        let checksum = self.bytes.last_chunk().copied().map(u32::from_le_bytes);
        Labels {
            factory: self.labels.factory.or(checksum),
            later_rows: None,
            ..self.labels.clone()
        }
    }

    /// The pipeline that it becomes, if it is a predictor in version 1 of the format.
    fn migrated(&self) -> Result<Option<Self>> {
        let model = self.model();
        let is_old = model.version() == 1 && model.kind() == tinytd::Kind::Predictor;
        let migrate = || Self::of_predictor(&self.predictor()?, Labels::default());
        is_old.then(migrate).transpose()
    }

    pub fn of_predictor(predictor: &Predictor, labels: Labels) -> Result<Self> {
        let mut bytes = Vec::new();
        predictor.save(&labels.to_json(), append_to(&mut bytes))?;
        Ok(Self {
            bytes,
            labels,
            checkpoint: None,
        })
    }

    /// A model of a design's words and a state of its whole or its frozen length.
    pub fn from_pipeline(design: &[u32], state: &[u32], labels: Labels) -> Result<Self> {
        let mut bytes = Vec::new();
        Model::write_pipeline(design, state, &labels.to_json(), append_to(&mut bytes))?;
        Ok(Self {
            bytes,
            labels,
            checkpoint: None,
        })
    }

    /// The design and the state of its pipeline, as `Pipeline::new` takes them.
    pub fn pipeline(&self) -> Option<PipelineWords> {
        if self.model().kind() == tinytd::Kind::Learner {
            return self.carried_learner().ok();
        }
        let migrated = self.migrated().ok()?;
        let model = migrated.as_ref().unwrap_or(self).model();
        let design: Vec<_> = model.design().collect();
        let scratch = Design::parse(&design).ok()?.layout().scratch;
        Some((design, repeat_n(0, scratch).chain(model.state()).collect()))
    }

    /// A stored `Learner` as a pipeline whose readings are the network's inputs. The file does not say
    /// whether it backed up a maximum, so it goes on by TD or GTD.
    fn carried_learner(&self) -> Result<PipelineWords> {
        let (mut learner, columns) = (self.learner()?, &self.labels.columns);
        let encoder = Encoder::plain(learner.config().shape.inputs);
        let off_policy = columns.probabilities.is_some() || columns.readings.is_empty();
        let discount = learner.largest_discount();
        let model = carry(&mut learner, encoder, discount, off_policy)?;
        Ok((model.design, model.state))
    }

    /// The same at the beginning of a series, where `predict` and every export start.
    pub fn fresh_pipeline(&self, learn: bool) -> Result<Option<PipelineWords>, Error> {
        let Some((design, mut state)) = self.pipeline() else {
            return Ok(None);
        };
        let mut pipeline = Pipeline::new(&design, &mut state)?;
        pipeline.set_learning(learn)?;
        if pipeline.is_running() {
            pipeline.gap();
        }
        pipeline.begin_series();
        Ok(Some((design, state)))
    }

    /// What it answers, in order. Answers that its labels do not name are numbered.
    pub fn answers(&self) -> Vec<Answer> {
        let (words, _) = self.pipeline().unwrap_or_default();
        let kinds: Vec<_> = match Design::parse(&words) {
            Ok(design) => design.heads.iter().map(kind_of).collect(),
            Err(_) if self.labels.columns.reward.is_some() => vec![Kind::Sum],
            Err(_) => vec![Kind::Average],
        };
        let named = self.labels.questions.as_ref().map(Questions::answers);
        if let Some(answers) = named.filter(|answers| answers.len() == kinds.len()) {
            return answers;
        }
        let question = self.labels.question.as_ref().map(ToString::to_string);
        let answer = |(ask, &kind)| Answer {
            kind,
            column: match kinds.len() {
                1 => "value".to_owned(),
                _ => format!("value_{}", ask + 1),
            },
            description: question.clone().filter(|_| ask == 0).unwrap_or_default(),
            ask,
        };
        kinds.iter().enumerate().map(answer).collect()
    }

    pub fn of_learner(learner: &Learner, labels: Labels) -> Result<Self> {
        let mut bytes = Vec::new();
        learner.save(&labels.to_json(), append_to(&mut bytes))?;
        Ok(Self {
            bytes,
            labels,
            checkpoint: None,
        })
    }

    /// Writes it to `path`, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        output::Kind::Model.write(path, |out| Ok(out.write_all(&self.bytes)?))
    }

    pub fn model(&self) -> Model<'_> {
        Model::parse(&self.bytes).expect("the bytes were checked, or written by the core")
    }

    /// The predictor that it holds.
    pub fn predictor(&self) -> Result<Predictor, Error> {
        let model = self.model();
        let mut predictor = Predictor::new(heap::storage(model.footprint()?));
        predictor.load(&model)?;
        Ok(predictor)
    }

    /// The papers' learner that it holds.
    pub fn learner(&self) -> Result<Learner, Error> {
        let model = self.model();
        let mut learner = Learner::new(heap::storage(model.footprint()?));
        learner.load(&model)?;
        Ok(learner)
    }
}

fn kind_of(head: &Head) -> Kind {
    match head.kind {
        Head::AVERAGE => Kind::Average,
        Head::SUM => Kind::Sum,
        Head::CHANCE => Kind::Chance,
        _ => Kind::Time,
    }
}

fn append_to(bytes: &mut Vec<u8>) -> impl FnMut(&[u8]) -> Result<(), Error> {
    |part| {
        bytes.extend_from_slice(part);
        Ok(())
    }
}
