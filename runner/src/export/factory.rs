//! The model that firmware starts from: a model file, made ready for a chip.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Design, Ending, Stages};
use tinytd::{Footprint, Kind, LearnerConfig, Method, Schedule};

use crate::heap::{self, Learner};
use crate::inspect::pipeline;
use crate::log::{Columns, Reading};
use crate::model_file::{Labels, ModelFile};

/// Far more than a microcontroller holds, and as much as compilers take quickly as source.
const MAX_BYTES: usize = 8 << 20;

pub(super) struct Factory {
    pub file: ModelFile,
    /// The storage that it needs on the chip.
    pub footprint: Footprint,
    /// Its layers' sizes, and what sort of model it is.
    pub shape: String,
    pub sort: String,
    pub readings: Vec<Reading>,
    pub frozen: bool,
    pub details: Details,
    /// What the self-test gives here, on the host.
    pub fingerprint: u32,
}

pub(super) enum Details {
    Learner {
        origin: Option<Origin>,
    },
    /// With the stages to link.
    Pipeline(Stages),
}

/// Initial weights, which stay in flash.
pub(super) struct Origin {
    /// In the order `[layer][unit][input]`.
    pub weights: Vec<f32>,
    pub positive_units: usize,
}

impl Factory {
    pub fn new(source: &ModelFile, frozen: bool) -> Result<Self> {
        let model = source.model();
        let size = model.bytes().len();
        ensure!(
            size <= MAX_BYTES,
            "the model has {size} bytes, and the most that can be exported is {MAX_BYTES}; make a smaller one with `fit --ram` or `simulate --width`"
        );
        let labels = source.exported_labels();
        match model.kind() {
            Kind::Predictor => Self::of_predictor(source, labels, frozen),
            _ => Self::of_learner(source.learner()?, labels, frozen),
        }
    }

    fn of_predictor(source: &ModelFile, labels: Labels, frozen: bool) -> Result<Self> {
        let mut predictor = source.predictor()?;
        // A checkpoint of frozen firmware has no memory for learning, whatever was asked.
        let frozen = frozen || predictor.set_learning(true).is_err();
        if frozen {
            predictor.load_frozen(&source.model())?;
        }
        // The chip's first readings do not follow from whatever the model saw last.
        predictor.begin_series();
        let file = ModelFile::of_predictor(&predictor, labels)?;
        let (words, state) = file.pipeline().expect("a predictor is saved as a pipeline");
        let design = Design::parse(&words)?;
        let (mut footprint, mut stages) = (file.model().footprint()?, design.stages());
        // The design stays in flash.
        footprint.extra = state.len();
        if frozen {
            stages.0 &= !Stages::LEARNING;
        }
        Ok(Self {
            footprint,
            shape: pipeline::shape(&design),
            sort: pipeline::sort(&design),
            readings: readings(&file.labels, design.inputs.len()),
            frozen,
            details: Details::Pipeline(stages),
            fingerprint: (file.predictor()?).fingerprint(&mut vec![0.0; design.inputs.len()])?,
            file,
        })
    }

    fn of_learner(mut learner: Learner, labels: Labels, frozen: bool) -> Result<Self> {
        if frozen {
            learner = network_alone(&mut learner)?;
        }
        let file = ModelFile::of_learner(&learner, labels)?;
        let origin = learner.initial_network().ok().map(|network| Origin {
            weights: network.weights().collect(),
            positive_units: network.positive_units(),
        });
        let all = learner.config().footprint();
        Ok(Self {
            footprint: if origin.is_some() {
                all.without_origin()
            } else {
                all
            },
            shape: all.shape.to_string(),
            sort: format!("a {} network", all.shape),
            readings: readings(&file.labels, all.shape.inputs),
            frozen,
            details: Details::Learner { origin },
            fingerprint: file
                .learner()?
                .fingerprint(&mut vec![0.0; 2 * all.shape.inputs])?,
            file,
        })
    }

    pub fn origin(&self) -> Option<&Origin> {
        match &self.details {
            Details::Learner { origin } => origin.as_ref(),
            _ => None,
        }
    }

    /// How many floats the self-test keeps on the stack.
    pub fn scratch(&self) -> usize {
        match self.details {
            Details::Learner { .. } => 2 * self.readings.len(),
            _ => self.readings.len(),
        }
    }
}

/// A learner with the same values, one copy of the weights and a step size of zero.
fn network_alone(learner: &mut Learner) -> Result<Learner> {
    let mut config: LearnerConfig = *learner.config();
    (config.method, config.schedule) = (Method::SemiGradient, Schedule::constant(0.0));
    (config.radius, config.averaged, config.batches) = (f32::INFINITY, false, false);
    let network = learner.network()?;
    let weights: Vec<_> = network.weights().collect();
    let mut alone = Learner::new(heap::storage(config.footprint()));
    alone.start_from(&config, &weights, network.positive_units())?;
    Ok(alone)
}

/// The readings that `labels` name. A model that firmware made may name none, and gets numbers.
fn readings(labels: &Labels, count: usize) -> Vec<Reading> {
    if labels.columns.readings.len() == count {
        return labels.columns.readings.clone();
    }
    Columns::by_place(false, count).readings
}

/// The place among the readings of each action of a what-if.
pub(super) fn action_inputs(design: &Design<'_>) -> Vec<usize> {
    let terms = (design.dynamics.iter()).flat_map(|it| &design.terms[it.action_terms()]);
    terms.map(|term| term.source.into()).collect()
}

/// The calls that stand for those of a log's marks that the readings do not show, each with its mark.
pub(super) fn endings(file: &ModelFile) -> Vec<(&'static str, String)> {
    let columns = &file.labels.columns;
    let marks = [
        ("terminate", &columns.terminal),
        ("gap", &columns.truncated),
    ];
    let words = file.pipeline().unwrap_or_default().0;
    let shown = Design::parse(&words).map_or(&[][..], |design| design.endings);
    let is_shown = |at: usize| shown.get(at).is_some_and(|it| *it != Ending::NEVER);
    let unseen = marks.into_iter().enumerate().filter(|it| !is_shown(it.0));
    unseen
        .filter_map(|(_, (call, mark))| Some((call, mark.as_ref()?.to_string())))
        .collect()
}
