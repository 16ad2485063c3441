//! From a question alone to a model that learns on the device.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use tinytd::pipeline::Controller;

use super::{Device, Length, Model, Question, Range};
use crate::control::{Blank, Sense};
use crate::log;
use crate::model_file::{Labels, ModelFile};
use crate::output::{self, Kind};
use crate::question::Answer;
use crate::task::{Task, Watch};
use crate::train::{self, Limits, Plan};

const SOURCE: &str = "made with no log";

/// What [`new`] is asked to do.
#[derive(Clone, Debug, Default)]
pub struct NewRequest {
    /// What to predict, from which columns. Any logs that the model later reads have those names.
    pub question: Question,
    /// What some of the columns can read. A reading well outside its range is taken for a fault.
    pub ranges: Vec<Range>,
    /// The usual time between two rows.
    pub step: Option<Length>,
    /// The most bytes of RAM that the model may take on a device while it learns.
    pub ram: Option<usize>,
    /// The most bytes of flash that its C may take on a Cortex-M0, with its weights and without saving.
    pub flash: Option<usize>,
    /// The most instructions that a Cortex-M0 may take for its worst step.
    pub instructions: Option<usize>,
    /// The seed of whatever the model draws at random.
    pub seed: u64,
    /// Where to save the model.
    pub output: Option<PathBuf>,
}

/// What [`new`] gives.
#[non_exhaustive]
pub struct Created {
    /// The model, which has learned nothing.
    pub model: Model,
    /// What it takes and gives.
    pub summary: Outline,
}

/// What a model with no log takes and gives.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Outline {
    /// The readings that the model takes, in order.
    pub inputs: Vec<String>,
    answers: Vec<Answer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    actions: Vec<String>,
    model: String,
    features: usize,
    /// What the model takes on a chip.
    pub device: Device,
}

/// Makes a model with no log. It starts as the simple rule, finds its own scales, and earns trust as it
/// learns.
pub fn new(request: &NewRequest) -> Result<Created> {
    let output = request.output.as_ref();
    output::check_destinations(output, [])?;
    output.map_or(Ok(()), |path| Kind::Model.check(path))?;

    let question = request.question.checked()?;
    let limits = super::fitting::limits(request.ram, request.flash, request.instructions);
    let (plan, file) = match question.choose {
        true => controller(&question, request, limits)?,
        false => predictor(&question, request, limits)?,
    };
    output.map_or(Ok(()), |path| file.save(path))?;
    let summary = Outline {
        inputs: file.labels.columns.names(),
        answers: file.answers(),
        actions: (file.labels.action_names().into_iter())
            .map(Into::into)
            .collect(),
        model: output.map_or("the model".into(), |path| path.display().to_string()),
        features: plan.features.len(),
        device: Device::of(&plan, &file),
    };
    Ok(Created {
        model: Model(file),
        summary,
    })
}

fn predictor(
    question: &Question,
    request: &NewRequest,
    limits: Limits,
) -> Result<(Plan, ModelFile)> {
    let loaded = log::load_blank(question, &request.ranges, request.step)?;
    // The threads of a global pool would be missing after a fork.
    let pool = rayon::ThreadPoolBuilder::new().build()?;
    let (plan, model) = pool.install(|| {
        let (filled, watch) = (crate::task::filled_in(&loaded), Watch::new(&super::quiet));
        let task = Task::of(filled.as_ref().unwrap_or(&loaded), &watch);
        train::blank(&task, &request.ranges, limits)
    })?;
    let labels = Labels::of(&loaded, &plan.design(), SOURCE.into());
    let file = ModelFile::from_pipeline(&model.design, &model.state, labels)?;
    Ok((plan, file))
}

/// One that learns by trying. Its actions are the whole numbers in their column's range, or 0 and 1.
fn controller(
    question: &Question,
    request: &NewRequest,
    limits: Limits,
) -> Result<(Plan, ModelFile)> {
    log::check_choices(question)?;
    let (action, mut ends) = (&question.action[0], [0.0, 1.0]);
    for range in &request.ranges {
        ensure!(
            range.column == *action,
            "--range: a controller finds the range of `{}` for itself; give only that of its action",
            range.column
        );
        ends = range.ends;
    }
    ensure!(
        ends.iter().all(|end| end.fract() == 0.0)
            && ends[1] - ends[0] < Controller::MOST_ACTIONS as f32,
        "--range: a controller's actions are whole numbers, and at most {} of them",
        Controller::MOST_ACTIONS
    );
    let names = question.inputs.iter().flat_map(|list| list.split(','));
    let readings = names.map(|name| (name.trim().to_owned(), Sense::Number));
    let levels = (ends[0] as i64..=ends[1] as i64).map(|level| level.to_string());
    let flags = [&question.terminal, &question.truncated].map(Clone::clone);
    ensure!(
        flags
            .iter()
            .flatten()
            .all(|name| !name.contains(['<', '=', '>'])),
        "a controller with no log takes plain columns for --terminal and --truncated, and no tests"
    );
    let blank = Blank {
        actions: (action.clone(), levels.collect()),
        reward: question.reward.clone().unwrap_or_default(),
        flags,
        ram: request.ram,
        seed: request.seed,
        ..Blank::new(readings.collect(), Vec::new(), question.gamma[0])
    };
    let (plan, model) = blank.start(limits)?;
    Ok((plan, blank.file(&model, SOURCE.into())?))
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "From {}, it learns", self.inputs.join(", "))?;
        for answer in &self.answers {
            writeln!(f, "  {}", answer.description)?;
        }
        match self.actions.as_slice() {
            [] => writeln!(
                f,
                "\nIt starts as the simple rule, and departs from that as its {} features earn trust.",
                self.features
            )?,
            actions => writeln!(
                f,
                "\nIt chooses among {}, at random to begin with, and settles over {} steps.",
                actions.join(", "),
                Blank::STEPS
            )?,
        }
        writeln!(f, "It learns on a device, or in `predict --learn`.")?;
        self.device.describe(&self.model, f)
    }
}
