//! `tinytd reproduce`: the papers' experiments and their theorems' rates, each with a verdict.

mod finding;
mod gtd_paper;
mod lab;
mod rates;
mod td_paper;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, value_parser};
use serde::Serialize;

use finding::Finding;
use lab::Lab;

use crate::output;
use crate::plot::Chart;

struct Experiment {
    name: &'static str,
    claim: &'static str,
    run: fn(&mut Lab) -> Result<Finding>,
}

const EXPERIMENTS: [Experiment; 10] = [
    Experiment {
        name: "td-rate",
        claim: "TD converges as 1/T",
        run: td_paper::td_rate,
    },
    Experiment {
        name: "spectrum",
        claim: "The spectrum settles with width",
        run: td_paper::spectrum,
    },
    Experiment {
        name: "gym-error",
        claim: "TD's error falls with width on Gym tasks",
        run: td_paper::gym_error,
    },
    Experiment {
        name: "gym-spectrum",
        claim: "σmax/σmin settles with width on Gym tasks",
        run: td_paper::gym_spectrum,
    },
    Experiment {
        name: "minimax",
        claim: "Minimax Q finds the game's value",
        run: td_paper::minimax,
    },
    Experiment {
        name: "gtd-width",
        claim: "GTD's MSBE falls with width",
        run: gtd_paper::gtd_width,
    },
    Experiment {
        name: "baird",
        claim: "GTD is stable where TD diverges",
        run: gtd_paper::baird,
    },
    Experiment {
        name: "linearised-td",
        claim: "TD, Q and minimax Q near their linearised fixed points at the theorems' rate",
        run: rates::semi_gradient,
    },
    Experiment {
        name: "linearised-gtd",
        claim: "GTD nears its linearised saddle point at the theorems' rates",
        run: rates::gtd,
    },
    Experiment {
        name: "linearised-width",
        claim: "The distance that remains falls with width",
        run: rates::width,
    },
];

const EXAMPLES: &str = "Examples:
  tinytd reproduce --out figures
  tinytd reproduce gtd-width --full --out figures";

/// Run the papers' experiments, draw their figures and judge their claims
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ReproduceArgs {
    /// The experiments to run [default: all]
    #[arg(value_name = "NAME", value_parser = names())]
    names: Vec<String>,
    /// The folder for the figures, their numbers and verdicts.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Use the papers' ten runs, and more widths
    #[arg(long)]
    full: bool,
    /// How many seeds to run [default: 5, or 10 with --full]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1000))]
    seeds: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(EXPERIMENTS.map(|e| PossibleValue::new(e.name).help(e.claim)))
}

#[derive(Serialize)]
struct Results {
    seeds: u64,
    full: bool,
    experiments: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    claim: &'static str,
    #[serde(flatten)]
    finding: Finding,
    /// Each has a CSV file of the same stem.
    figures: Vec<String>,
    commands: Vec<String>,
}

pub(crate) fn command(args: &ReproduceArgs) -> Result<()> {
    let out = &args.out;
    fs::create_dir_all(out).with_context(|| format!("cannot make the folder {}", out.display()))?;
    let is_chosen =
        |e: &&Experiment| args.names.is_empty() || args.names.iter().any(|name| name == e.name);
    let chosen: Vec<_> = EXPERIMENTS.iter().filter(is_chosen).collect();
    let seeds = args.seeds.unwrap_or(if args.full { 10 } else { 5 });
    let mut results = Results {
        seeds,
        full: args.full,
        experiments: Vec::new(),
    };

    let progress = output::progress("", chosen.len() as u64);
    for &Experiment { name, claim, run } in chosen {
        progress.set_message(name);
        let mut lab = Lab {
            seeds,
            full: args.full,
            commands: Vec::new(),
        };
        let finding = run(&mut lab).context(name)?;
        let figures = finding
            .charts
            .iter()
            .map(|(stem, chart)| save(out, stem, chart))
            .collect::<Result<_>>()?;
        results.experiments.push(Entry {
            name,
            claim,
            finding,
            figures,
            commands: lab.commands,
        });
        progress.inc(1);
    }
    drop(progress);
    output::Kind::Result.write(&out.join("verdicts.json"), |file| {
        serde_json::to_writer_pretty(&mut *file, &results)?;
        Ok(writeln!(file)?)
    })?;
    output::print(&results, args.json)
}

/// Writes a figure and its numbers, and gives the figure's file name.
fn save(folder: &Path, stem: &str, chart: &Chart) -> Result<String> {
    let name = format!("{stem}.svg");
    output::Kind::Result.write(&folder.join(&name), |file| {
        Ok(file.write_all(chart.svg()?.as_bytes())?)
    })?;
    output::Kind::Result.write(&folder.join(format!("{stem}.csv")), |file| {
        write_numbers(chart, file)
    })?;
    Ok(name)
}

fn write_numbers(chart: &Chart, file: &mut dyn Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    csv.write_record(["series", &chart.x.label, "median", "least", "greatest"])?;
    for series in &chart.series {
        for point in &series.points {
            csv.serialize((&series.name, point.x, point.y, point.low, point.high))?;
        }
    }
    Ok(csv.flush()?)
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.experiments {
            writeln!(f, "{}: {}\n{}", entry.name, entry.claim, entry.finding)?;
        }
        writeln!(f, "Numbers are medians over seeds 0 to {}.", self.seeds - 1)
    }
}
