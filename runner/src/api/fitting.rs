//! From logs to a model, and to what was found of it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Log, Model, Progress, Question, Summary};
use crate::log;
use crate::model_file::{Labels, ModelFile};
use crate::output::{self, Kind};
use crate::train::{self, LearnerChoice, Limits};

const UNFITTED: &str = "--from: give a model that `fit` or `new` made, or a dump of one";

/// What [`fit`] is asked to do.
#[derive(Clone, Debug, Default)]
pub struct FitRequest {
    /// What to predict, from which columns, and how to read them.
    pub question: Question,
    /// The most bytes of RAM that the model may take on a device while it learns.
    pub ram: Option<usize>,
    /// The most bytes of flash that its C may take on a Cortex-M0, with its weights and without saving.
    pub flash: Option<usize>,
    /// The most instructions that a Cortex-M0 may take for its worst step.
    pub instructions: Option<usize>,
    /// A model to train further, with its own question and design. Firmware with the result restores
    /// that model's checkpoints. Of the `question`, only the `format` may then be given.
    pub from: Option<Model>,
    /// The seed of the network's training and of the bootstrap.
    pub seed: u64,
    /// One of the papers' learners, in the place of the default.
    pub learner: LearnerChoice,
    /// Where to save the model. A path that cannot be written is refused before any work is done.
    pub output: Option<PathBuf>,
    /// Where to save the findings as one HTML page, likewise.
    pub report: Option<PathBuf>,
    /// Whether to make that page even if it is not saved.
    pub page: bool,
}

/// What [`fit`] gives.
#[non_exhaustive]
pub struct Fitted {
    /// The model that it recommends, fitted on every row.
    pub model: Model,
    /// How that fared on held-out rows, beside the baselines.
    pub summary: Summary,
    /// The findings as HTML, if they were asked for.
    pub page: Option<String>,
}

/// Learns a prediction from `logs`, oldest first, and says whether it beats the simple alternatives.
pub fn fit(logs: &[Log], request: &FitRequest, progress: Progress) -> Result<Fitted> {
    ensure!(!logs.is_empty(), "there is no log to fit");
    let (output, report) = (request.output.as_ref(), request.report.as_ref());
    output::check_destinations(
        report.into_iter().chain(output),
        logs.iter().filter_map(Log::path),
    )?;
    output.map_or(Ok(()), |path| Kind::Model.check(path))?;
    report.map_or(Ok(()), |path| Kind::Report.check(path))?;

    let question = request.question.checked()?;
    let sources = logs.iter().map(Log::open).collect::<Result<Vec<_>>>()?;
    let job = crate::fit::Request {
        limits: limits(request.ram, request.flash, request.instructions),
        from: request
            .from
            .as_ref()
            .map(|it| ancestor(&it.0, request))
            .transpose()?,
        seed: request.seed,
        learner: request.learner,
        report: request.page || report.is_some(),
        logs: sources.iter().map(|source| source.name.clone()).collect(),
        model: output.map_or("the model".into(), |path| path.display().to_string()),
    };
    let loaded = match &request.from {
        Some(Model(file)) => {
            let questions = file.questions().context(UNFITTED)?;
            log::load_for(sources, (&file.labels.columns, questions), &question.format)?
        }
        None => log::load_from(sources, &question)?,
    };
    // The threads of a global pool would be missing after a fork.
    let pool = rayon::ThreadPoolBuilder::new().build()?;
    let fitted = pool.install(|| crate::fit::fit(&loaded, &job, progress))?;
    ensure!(progress(1.0), "stopped");

    // The model goes last, so that a run that fails has not replaced it.
    if let Some((path, page)) = report.zip(fitted.report.as_ref()) {
        Kind::Report.write(path, |out| Ok(out.write_all(page.as_bytes())?))?;
    }
    output.map_or(Ok(()), |path| fitted.file.save(path))?;
    Ok(Fitted {
        model: Model(fitted.file),
        summary: fitted.summary,
        page: fitted.report,
    })
}

/// The model in `file`, ready to learn, and the labels that its descendants have.
fn ancestor(file: &ModelFile, request: &FitRequest) -> Result<(train::Model, Labels)> {
    ensure!(
        !request.question.asks() && request.learner == LearnerChoice::default(),
        "--from keeps the model's question, columns and learner, so leave out the flags for those"
    );
    let is_predictor = file.model().kind() == tinytd::Kind::Predictor;
    ensure!(is_predictor, UNFITTED);
    ensure!(
        file.labels.actions.is_empty(),
        "--from: a controller is judged on all of its logs together, so fit it again from the old and the new"
    );
    let learning = file.fresh_pipeline(true).ok().flatten();
    let (design, state) = learning.context(
        "--from: this was saved by a frozen export, and cannot learn; use the model that was exported",
    )?;
    let labels = Labels {
        later_rows: file.labels.later_rows,
        ..file.exported_labels()
    };
    Ok((train::Model { design, state }, labels))
}

pub(super) fn limits(
    ram: Option<usize>,
    flash: Option<usize>,
    instructions: Option<usize>,
) -> Limits {
    Limits {
        ram,
        flash: flash.map(|flash| (flash, crate::export::flash_of as _)),
        instructions,
    }
}

/// Reads a count such as `250000`, `250k` or `1.2M`.
pub fn parse_count(text: &str) -> Result<usize, &'static str> {
    let count = crate::ram::parse_size(&text.replace([',', '_'], "")).ok();
    (count.filter(|_| !text.ends_with(['b', 'B', 'i'])))
        .ok_or("give a number such as 250000, 250k or 1.2M")
}
