//! The `fit` command.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use super::budgets::Budgets;
use crate::api::{self, FitRequest, LearnerChoice, Log, Model};
use crate::log::LogFlags;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  tinytd fit cell.csv --signal Voltage --horizon 10s,60s --time Time -o cell.tinytd --report cell.html
  tinytd fit cell.csv --until 'Voltage<3.3' --within 10min --time Time --interval 0.9 -o gauge.tinytd
  tinytd fit robot.csv --signal Action=Turn --gamma 0.9 --ram 8KiB -o turn.tinytd
  tinytd fit runs.csv --reward r --gamma 0.99 --terminal done --truncated timeout -o value.tinytd
  tinytd fit tower.csv --action pump --reward r --gamma 0.98 --choose -o pump.tinytd";

/// Learn a prediction from logs, and say whether it beats the simple alternatives
///
/// Designs and trains a model on the first 70% of the rows, and compares its error on the rest with
/// that of the mean, persistence, ridge regression and the like. Then it fits again on every row,
/// and saves whichever it recommends.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_group("outcome", |group| group.arg("from")))]
pub(super) struct Args {
    /// The logs, oldest first; `-` is standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,

    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// Train this model further, with its own question and design. Firmware with the result keeps what
    /// devices have learned
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,

    /// Also write the findings as one HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    budgets: Budgets,

    /// The seed of the network's training and of the bootstrap
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    question: LogFlags,

    #[command(flatten, next_help_heading = "The papers' learners")]
    learner: LearnerChoice,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let logs: Vec<_> = self.logs.into_iter().map(Log::File).collect();
        let request = FitRequest {
            question: self.question.into(),
            ram: self.budgets.ram,
            flash: self.budgets.flash,
            instructions: self.budgets.instructions,
            from: self.from.as_deref().map(Model::open).transpose()?,
            seed: self.seed,
            learner: self.learner,
            output: Some(self.output),
            report: self.report,
            page: false,
        };
        // Reading has a bar of its own, so this one waits for the first news.
        let bar = OnceLock::new();
        let summary = api::fit(&logs, &request, &|done| {
            let bar = bar.get_or_init(|| output::progress("fitting", 100));
            bar.set_position((100.0 * done) as u64);
            true
        })?
        .summary;
        drop(bar);
        for warning in &summary.warnings {
            output::say("warning", warning);
        }
        output::print(&summary, self.json)
    }
}
