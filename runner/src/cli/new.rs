//! The `new` command.

use std::path::PathBuf;

use anyhow::Result;

use super::budgets::Budgets;
use crate::api::{self, Length, NewRequest, Range};
use crate::log::LogFlags;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  tinytd new --inputs outside,heater --signal room --horizon 1h --step 5min --ram 4KiB -o room.tinytd
  tinytd new --inputs amps --until 'volts<3.3' --within 10min --range volts=2.5..4.3 -o gauge.tinytd";

/// Make a model with no log, from the names of its readings and a question
///
/// It starts as the simple rule, finds its own scales, and earns trust as it learns on the device.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// What a column can read, such as temp=-20..60. A reading well outside is taken for a fault. May
    /// be repeated
    #[arg(long, value_name = "COL=LOW..HIGH", value_parser = Range::parse)]
    range: Vec<Range>,

    /// The usual time between two readings [default: a sixteenth of the shortest look ahead]
    #[arg(long, value_name = "DURATION", value_parser = step)]
    step: Option<Length>,

    #[command(flatten)]
    budgets: Budgets,

    /// The seed of a controller's random numbers
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    question: LogFlags,
}

fn step(text: &str) -> Result<Length, &'static str> {
    match Length::parse_list(text).as_deref() {
        Ok(&[step @ Length::Time(_)]) => Ok(step),
        _ => Err("give a positive time with its unit, such as 5min"),
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let created = api::new(&NewRequest {
            question: self.question.into(),
            ranges: self.range,
            step: self.step,
            ram: self.budgets.ram,
            flash: self.budgets.flash,
            instructions: self.budgets.instructions,
            seed: self.seed,
            output: Some(self.output),
        })?;
        output::print(&created.summary, self.json)
    }
}
