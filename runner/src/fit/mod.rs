//! Judges a model on a log's last rows, then fits the one that it recommends on all of them.
//!
//! `trial` makes the held-out predictions, of the model and of the baselines. `scores` gives their
//! errors, and `verdict` reads those. `off_policy` values another policy, `what_if` judges held
//! actions, and `choosing` a controller. All of it meets in a
//! `summary`, which the command prints, or in a `report`.

mod bootstrap;
mod choosing;
mod device;
mod interruptions;
mod off_policy;
mod report;
mod scores;
mod summary;
mod trial;
mod verdict;
mod warnings;
mod what_if;
mod words;

use anyhow::{Result, bail};
use tinytd::pipeline::Head;

pub use self::bootstrap::Interval;
pub use self::choosing::Prospect;
pub use self::device::Device;
pub(crate) use self::off_policy::States;
pub use self::off_policy::{Estimate, PolicyValues};
use self::scores::Scores;
use self::summary::Finding;
pub use self::summary::{Judgement, Summary};
use self::trial::Trial;
pub use self::verdict::Outcome;
use self::verdict::{Evidence, Verdict};
pub use self::what_if::{Effect, HeldError, WhatIf};
use crate::control::logged::Lesson;
use crate::log::{Discount, Loaded};
use crate::model_file::{Labels, ModelFile};
use crate::task::{Task, Watch};
use crate::train::{self, LearnerChoice, Limits, Model, Options, Trained};

/// What is asked of a fit, beside the questions.
pub(crate) struct Request {
    pub limits: Limits,
    /// A model to train further, in place of a new design, and its labels.
    pub from: Option<(Model, Labels)>,
    pub seed: u64,
    pub learner: LearnerChoice,
    /// Whether to make the HTML page.
    pub report: bool,
    /// What to call the logs and the model.
    pub logs: Vec<String>,
    pub model: String,
}

pub(crate) struct Fitted {
    pub file: ModelFile,
    pub summary: Summary,
    pub report: Option<String>,
}

/// Fits a model to `loaded`. `progress` is told, from any thread, how far the work has come from
/// 0 to 1, and stops it by giving false.
pub(crate) fn fit(
    loaded: &Loaded,
    request: &Request,
    progress: &(dyn Fn(f64) -> bool + Sync),
) -> Result<Fitted> {
    if loaded.choices > 0 {
        return fit_controller(loaded, request, progress);
    }
    let filled = crate::task::filled_in(loaded);
    let (loaded, watch) = (filled.as_ref().unwrap_or(loaded), Watch::new(progress));
    let task = Task::of(loaded, &watch);
    let options = Options {
        limits: request.limits,
        seed: request.seed,
        learner: request.learner,
    };
    let kept = request.from.as_ref().map(|(model, _)| model);
    train::check(&task, options, kept)?;
    let train = |task: &Task<'_>, advice: &[_]| match kept {
        Some(model) => train::train_further(task, model),
        None => train::train(task, options, advice),
    };
    let trial = Trial::run(&task, options, |task| train(task, &[]))?;
    let answers = loaded.questions.answers().into_iter().zip(&trial.forecasts);
    let judge = |(head, (answer, forecasts))| {
        let held_out = Scores::of(forecasts, request.seed);
        Finding {
            verdict: Verdict::of(&held_out, evidence(&task, head)),
            answer,
            held_out,
        }
    };
    let findings: Vec<Finding> = answers.enumerate().map(judge).collect();
    let advice: Vec<_> = findings.iter().map(|one| one.verdict.advice()).collect();
    let trained = train(&task, &advice)?;
    let file = ModelFile::from_pipeline(
        &trained.model.design,
        &trained.model.state,
        labels(request, loaded, &trained),
    )?;
    let mut summary = summarise(request, &task, &trial, findings, trained, &file)?;
    if request.from.is_some() && advice.iter().any(Option::is_some) {
        let kept =
            "--from keeps the design, so the model is saved though the verdict prefers a baseline";
        summary.warnings.push(kept.into());
    }
    let report = request
        .report
        .then(|| report::page(&request.logs, request.seed, &task, &summary, Some(&trial)));
    Ok(Fitted {
        report: report.transpose()?,
        file,
        summary,
    })
}

/// The same for a log whose last readings are the flags of a controller's actions.
fn fit_controller(
    loaded: &Loaded,
    request: &Request,
    progress: &(dyn Fn(f64) -> bool + Sync),
) -> Result<Fitted> {
    let (watch, mut columns) = (Watch::new(progress), loaded.columns.clone());
    let task = Task::of(loaded, &watch);
    let Some(Discount::Gamma(gamma)) = loaded.questions.asks[0].discount() else {
        bail!("a controller needs --gamma");
    };
    let lesson = Lesson {
        actions: loaded.choices,
        gamma,
        limits: request.limits,
        seed: request.seed,
        learner: request.learner,
    };
    columns.drop_clock();
    let labels = Labels {
        actions: (columns.readings).split_off(loaded.columns.readings.len() - loaded.choices),
        columns,
        questions: Some(loaded.questions.clone()),
        source: format!("fit on {} rows", loaded.dataset.len()),
        ..Labels::default()
    };
    let names = labels.action_names().into_iter().map(Into::into).collect();
    let judged = choosing::judge(&task, &lesson, names)?;
    let (plan, model) = (&judged.learned.plan, &judged.learned.model);
    let file = ModelFile::from_pipeline(&model.design, &model.state, labels)?;
    let action = &file.labels.actions[0].column.name;
    let summary = Summary {
        verdict: Verdict::plain(judged.outcome, judged.sentence),
        question: format!("{action} for {}", file.answers()[0].description),
        inputs: file.labels.columns.names(),
        log: loaded.tally.clone(),
        refused_rows: refused_rows(&task),
        long_steps: 0,
        training_rows: judged.training_rows,
        held_out: Scores::of(&Default::default(), request.seed),
        answers: Vec::new(),
        off_policy: None,
        control: Some(judged.prospect),
        model: request.model.clone(),
        what_if: None,
        device: Device::of(plan, &file),
        settings: None,
        tuned: true,
        warnings: [loaded.tally.warnings.clone(), judged.warnings].concat(),
    };
    let page = || report::page(&request.logs, request.seed, &task, &summary, None);
    Ok(Fitted {
        report: request.report.then(page).transpose()?,
        file,
        summary,
    })
}

/// The rows that are complete, and were taken for faulty.
fn refused_rows(task: &Task<'_>) -> usize {
    let is_wild = |&row: &usize| {
        !task.is_usable(row) && task.dataset.row(row).readings.iter().all(|x| x.is_finite())
    };
    task.rows().filter(is_wild).count()
}

fn evidence(task: &Task<'_>, head: usize) -> Evidence {
    if task.heads[head].kind == Head::SUM && task.is_cut_short(head) {
        Evidence::CutShort
    } else if task.is_off_policy() {
        Evidence::Reweighted
    } else {
        Evidence::Fair
    }
}

fn labels(request: &Request, loaded: &Loaded, trained: &Trained) -> Labels {
    if let Some((_, labels)) = &request.from {
        return Labels {
            later_rows: Some(labels.later_rows.unwrap_or(0) + loaded.dataset.len()),
            ..labels.clone()
        };
    }
    let saved = (trained.settings.stand_ins()).map(|baselines| format!(", saved as {baselines}"));
    let (rows, saved) = (loaded.dataset.len(), saved.unwrap_or_default());
    let source = format!("fit on {rows} rows{saved}");
    Labels::of(loaded, &trained.plan.design(), source)
}

fn summarise(
    request: &Request,
    task: &Task<'_>,
    trial: &Trial,
    mut answers: Vec<Finding>,
    trained: Trained,
    file: &ModelFile,
) -> Result<Summary> {
    let (loaded, mut frozen) = (task.loaded, trained.model.frozen());
    let mut values = task.answers(&mut frozen.pipeline())?;
    let mut warnings = loaded.tally.warnings.clone();
    warnings.extend(warnings::of(task, trial, &values));

    let off_policy = (task.is_off_policy())
        .then(|| policy_values(task, values.swap_remove(0), request.seed))
        .flatten();
    warnings.extend(off_policy.iter().flat_map(|values| values.doubts.clone()));
    if off_policy.as_ref().is_some_and(|values| !values.supported) {
        answers
            .iter_mut()
            .for_each(|answer| answer.verdict = Verdict::unsupported());
    }
    Ok(Summary {
        verdict: answers[0].verdict.clone(),
        question: answers[0].answer.description.clone(),
        inputs: loaded.columns.names(),
        log: loaded.tally.clone(),
        refused_rows: refused_rows(task),
        long_steps: frozen.pipeline().counters().long_steps as usize,
        training_rows: trial.training_rows,
        held_out: answers[0].held_out.clone(),
        answers,
        off_policy,
        what_if: WhatIf::of(task, trial, &trained)?,
        model: request.model.clone(),
        control: None,
        device: Device::of(&trained.plan, file),
        settings: Some(trained.settings),
        tuned: trained.tuned,
        warnings,
    })
}

fn policy_values(task: &Task<'_>, mut values: Vec<f32>, seed: u64) -> Option<PolicyValues> {
    for (row, value) in values.iter_mut().enumerate() {
        *value = match task.is_usable(row) {
            false => f32::NAN,
            true if value.is_finite() => *value,
            // The estimate can do without the predictor, so a diverged one does not spoil it.
            true => 0.0,
        };
    }
    let steps: Vec<_> = task.steps(0).collect();
    let states = States {
        data: task.dataset,
        values: &values,
    };
    let columns = &task.loaded.columns;
    PolicyValues::estimate(
        states,
        &steps,
        columns.terminal.is_some() || columns.ends,
        seed,
    )
}
