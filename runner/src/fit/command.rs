//! The `fit` command.

use std::path::PathBuf;

use anyhow::Result;

use super::{Request, fit};
use crate::log::{self, LogArgs};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  tinytd fit cell.csv --signal Voltage --horizon 10s,60s --time Time -o cell.tinytd --report cell.html
  tinytd fit cell.csv --until 'Voltage<3.3' --within 10min --time Time --interval 0.9 -o gauge.tinytd
  tinytd fit robot.csv --signal Action=Turn --gamma 0.9 --ram 8KiB -o turn.tinytd
  tinytd fit runs.csv --reward r --gamma 0.99 --terminal done --truncated timeout -o value.tinytd";

/// Learn a prediction from logs, and say whether it beats the simple alternatives
///
/// Designs and trains a model on the first 70% of the rows, and compares its error on the rest with
/// that of the mean, persistence, ridge regression and the like. Then it fits again on every row,
/// and saves whichever it recommends.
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

    /// The seed of the network's training and of the bootstrap
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    log: LogArgs,
}

/// Reads a size such as `8KiB`.
pub(crate) fn bytes(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::parse_size(text).ok();
    size.and_then(|size| size.try_into().ok())
        .ok_or("give a size such as 4096, 8KiB or 20kB")
}

pub(crate) fn run(args: &Args) -> Result<()> {
    output::check_destinations(args.report.iter().chain([&args.output]), &args.log.logs)?;
    output::Kind::Model.check(&args.output)?;
    args.report
        .as_deref()
        .map(|path| output::Kind::Report.check(path))
        .transpose()?;
    let loaded = log::load(&args.log)?;
    let request = Request {
        ram: args.ram,
        seed: args.seed,
        report: args.report.is_some(),
        logs: (args.log.logs.iter().map(|path| path.display().to_string())).collect(),
        model: args.output.display().to_string(),
    };
    let bar = output::progress("fitting", 100);
    let fitted = fit(&loaded, &request, &|done| {
        bar.set_position((100.0 * done) as u64);
        true
    })?;
    drop(bar);

    // The model goes last, so that a run that fails has not replaced it.
    if let Some((path, page)) = args.report.as_ref().zip(fitted.report) {
        output::Kind::Report.write(path, |out| Ok(out.write_all(page.as_bytes())?))?;
    }
    fitted.file.save(&args.output)?;
    for warning in &fitted.summary.warnings {
        output::say("warning", warning);
    }
    output::print(&fitted.summary, args.json)
}
