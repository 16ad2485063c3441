//! From a question alone to a model that learns on the device.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Device, Length, Model, Question, Range};
use crate::model_file::{Labels, ModelFile};
use crate::output::{self, Kind};
use crate::question::Answer;
use crate::task::{Task, Watch};
use crate::{log, train};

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
    let loaded = log::load_blank(&question, &request.ranges, request.step)?;
    // The threads of a global pool would be missing after a fork.
    let pool = rayon::ThreadPoolBuilder::new().build()?;
    let (plan, model) = pool.install(|| {
        let (filled, watch) = (crate::task::filled_in(&loaded), Watch::new(&super::quiet));
        let task = Task::of(filled.as_ref().unwrap_or(&loaded), &watch);
        let limits = super::fitting::limits(request.ram, request.flash, request.instructions);
        train::blank(&task, &request.ranges, limits)
    })?;
    let labels = Labels::of(&loaded, &plan.design(), "made with no log".into());
    let file = ModelFile::from_pipeline(&model.design, &model.state, labels)?;
    output.map_or(Ok(()), |path| file.save(path))?;
    let summary = Outline {
        inputs: loaded.columns.names(),
        answers: file.answers(),
        model: output.map_or("the model".into(), |path| path.display().to_string()),
        features: plan.features.len(),
        device: Device::of(&plan, &file),
    };
    Ok(Created {
        model: Model(file),
        summary,
    })
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "From {}, it learns", self.inputs.join(", "))?;
        for answer in &self.answers {
            writeln!(f, "  {}", answer.description)?;
        }
        writeln!(
            f,
            "\nIt starts as the simple rule, and departs from that as its {} features earn trust.\n\
             It learns on a device, or in `predict --learn`.",
            self.features
        )?;
        self.device.describe(&self.model, f)
    }
}
