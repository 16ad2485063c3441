//! The `fit` command: judges a predictor on a log's last rows, then trains one on all of them.
//!
//! `trial` makes the held-out predictions, of the predictor and of the `baselines`. `scores` gives
//! their errors, and `verdict` reads those. `off_policy` values another policy. All of it meets in
//! a `summary`, which is printed, or made into a `report`.

mod baselines;
mod bootstrap;
mod off_policy;
mod report;
mod ridge;
mod scores;
mod summary;
mod trial;
mod verdict;
mod warnings;
mod words;

use std::path::PathBuf;

use anyhow::Result;

use self::off_policy::{PolicyValues, States};
use self::scores::Scores;
use self::summary::{Device, Summary};
use self::trial::Trial;
use self::verdict::Verdict;
use crate::log::{self, Loaded, LogArgs};
use crate::model_file::{Labels, ModelFile};
use crate::task::Task;
use crate::train::{self, Options, Trained};
use crate::{heap, output};

const EXAMPLES: &str = "\
Examples:
  tinytd fit cell.csv --signal Voltage --horizon 60s --time Time -o cell.tinytd --report cell.html
  tinytd fit robot.csv --signal Action=Turn --gamma 0.9 --ram 8KiB -o turn.tinytd
  tinytd fit runs.csv --reward r --gamma 0.99 --terminal done --truncated timeout -o value.tinytd";

/// Learn a prediction from logs, and say whether it beats the simple alternatives
///
/// Tunes and trains on the first 70% of the rows, and compares the error on the rest with that of
/// the mean, persistence and ridge regression. Then it tunes and trains again on every row, and
/// saves that model whatever the verdict.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// Also write the findings as one HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    /// The most RAM that the model may take on the device while it learns, such as 8KiB
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    ram: Option<usize>,

    /// The seed of the initial weights and of the bootstrap
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    log: LogArgs,
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::parse_size(text).ok();
    size.and_then(|size| size.try_into().ok())
        .ok_or("give a size such as 4096, 8KiB or 20kB")
}

pub(crate) fn run(args: &Args) -> Result<()> {
    output::check_destinations(args.report.iter().chain([&args.output]), &args.log.logs)?;
    output::check_model(&args.output)?;
    args.report.as_deref().map(output::check_page).transpose()?;
    let loaded = log::load(&args.log)?;
    let task = Task::of(&loaded);
    let options = Options {
        ram: args.ram,
        seed: args.seed,
    };

    let progress = output::progress("fitting", 200);
    let trial = Trial::run(&task, options, &progress)?;
    progress.set_position(100);
    let trained = train::train(&task, options, &progress)?;
    let model = ModelFile::of_predictor(&trained.predictor, labels(&loaded))?;
    let summary = summarise(args, &loaded, &task, &trial, trained, &model)?;
    drop(progress);

    // The model goes last, so that a run that fails has not replaced it.
    if let Some(path) = &args.report {
        let page = report::page(args, &summary, &trial)?;
        output::write_file(path, |out| Ok(out.write_all(page.as_bytes())?))?;
    }
    model.save(&args.output)?;
    for warning in &summary.warnings {
        output::say("warning", warning);
    }
    output::print(&summary, args.json)
}

fn labels(loaded: &Loaded) -> Labels {
    Labels {
        factory: None,
        columns: loaded.columns.clone(),
        question: Some(loaded.question.clone()),
        questions: None,
        source: format!("fit on {} rows", loaded.dataset.len()),
    }
}

fn summarise(
    args: &Args,
    loaded: &Loaded,
    task: &Task<'_>,
    trial: &Trial,
    trained: Trained,
    model: &ModelFile,
) -> Result<Summary> {
    let mut predictor = trained.predictor;
    predictor.set_learning(false)?;
    let values = task.stream(&mut predictor, 0..task.rows());
    let mut warnings = loaded.tally.warnings.clone();
    warnings.extend(warnings::of(task, trial, &values));

    let off_policy = task
        .config
        .off_policy
        .then(|| policy_values(task, values, args.seed))
        .flatten();
    warnings.extend(off_policy.iter().flat_map(|values| values.doubts.clone()));
    let held_out = Scores::of(&trial.forecasts, args.seed);
    let supported = off_policy.as_ref().is_none_or(|values| values.supported);
    let unusable = (0..task.rows()).filter(|&row| !task.is_usable(row)).count();
    Ok(Summary {
        verdict: if supported {
            Verdict::of(&held_out)
        } else {
            Verdict::unsupported()
        },
        question: loaded.question.to_string(),
        inputs: loaded.columns.names(),
        log: loaded.tally.clone(),
        refused_rows: unusable.saturating_sub(loaded.tally.incomplete_rows as usize),
        long_steps: predictor.health().long_steps as usize,
        training_rows: trial::training_rows(task.rows()),
        held_out,
        off_policy,
        model: args.output.display().to_string(),
        settings: trained.settings,
        tuned: trained.tuned,
        device: Device {
            ram_bytes: heap::predictor_ram(predictor.config().footprint()),
            frozen_ram_bytes: heap::predictor_ram(predictor.config().frozen_footprint()),
            weights: predictor.config().shape().weights(),
            model_bytes: model.model().bytes().len(),
        },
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
    let steps: Vec<_> = (0..task.rows())
        .filter_map(|row| Some((row, task.step(row)?)))
        .collect();
    let states = States {
        data: task.dataset,
        values: &values,
    };
    PolicyValues::estimate(states, &steps, seed)
}
