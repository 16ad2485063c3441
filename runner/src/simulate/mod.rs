//! `tinytd simulate`: learns in a simulation, and compares the result with the truth.

mod agent;
mod analysis;
pub(crate) mod args;
mod encoder;
mod log;
mod method;
mod notes;
mod papers;
mod population;
mod report;
mod run;
mod truth;
mod trying;
mod tuning;
mod untuned;
mod worth;

use std::io::Write;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use tinytd::{Schedule, Status};

pub(crate) use args::SimulateArgs;
use log::Layout;
pub use papers::Papers;
pub use report::Report;
use run::Run;
pub(crate) use truth::Score;
use truth::Truth;

use crate::env::features::Features;
use crate::env::{Environment, Problem};
use crate::exact::bellman::Backup;
use crate::output;

/// Runs the command.
pub(crate) fn command(args: &SimulateArgs) -> Result<()> {
    let problem = args.problem.build(args.seed)?;
    if args.choose {
        return output::print(&trying::run(args, &problem)?, args.json);
    }
    let report = report(args, &problem)?;
    for note in &report.notes {
        output::say("note", note);
    }
    output::print(&report, args.json)
}

/// Learns the values of your own `environment`, as `tinytd simulate` would with these `flags`, and
/// compares them with Monte Carlo rollouts. γ is 0.9 unless a flag says otherwise.
///
/// ```
/// use tinytd_runner::{Environment, Reading, Rng, Step, simulate};
///
/// /// A tank that is drained (action 0) or filled (1), and pays its level.
/// struct Tank;
///
/// impl Environment for Tank {
///     fn readings(&self) -> Vec<Reading> {
///         vec![Reading::new("level", 0.0..=1.0)]
///     }
///     fn actions(&self) -> usize {
///         2
///     }
///     fn start(&self, state: &mut [f64], _: &mut dyn Rng) {
///         state[0] = 0.5;
///     }
///     fn step(&self, state: &mut [f64], action: usize, _: &mut dyn Rng) -> Step {
///         state[0] += 0.2 * (action as f64 - state[0]);
///         Step::new(state[0], false)
///     }
///     fn target(&self, _: &[f64], probabilities: &mut [f64]) {
///         probabilities.copy_from_slice(&[0.3, 0.7]);
///     }
/// }
///
/// let report = simulate(Tank, &["--gamma", "0.8", "--steps", "50000"])?;
/// assert!(report.nrmse().unwrap() < 0.2, "{report}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn simulate(environment: impl Environment + 'static, flags: &[&str]) -> Result<Report> {
    let args = SimulateArgs::from_flags(flags.iter().copied())?;
    ensure!(!args.choose, "--choose is for the command's own problems");
    report(&args, &args.problem.wrap(Box::new(environment))?)
}

/// The scores along a run, and the step sizes of a paper's method.
pub(crate) struct Curve {
    pub scores: Vec<Score>,
    pub schedule: Option<Schedule>,
}

/// Runs for the curve alone.
pub(crate) fn curve(args: &SimulateArgs) -> Result<Curve> {
    let problem = args.problem.build(args.seed)?;
    let args = &args.completed(&problem);
    let (features, truth) = prepare(args, &problem)?;
    let mut run = Run::new(args, &truth, &features)?;
    run.train(&ProgressBar::hidden())?;
    Ok(Curve {
        scores: run.curve,
        schedule: run.schedule,
    })
}

fn prepare<'a>(args: &SimulateArgs, problem: &'a Problem) -> Result<(Features, Truth<'a>)> {
    args.check(problem)?;
    let blocks = match args.backup() {
        Backup::State => 1,
        _ => problem.environment().actions(),
    };
    let features = Features::new(args.features.build(problem, args.seed)?, blocks);
    Ok((features, Truth::new(problem, args.backup(), args.seed)?))
}

/// Runs, and writes the files that the flags ask for.
fn report(args: &SimulateArgs, problem: &Problem) -> Result<Report> {
    let args = &args.completed(problem);
    let outputs = [&args.output, &args.curve, &args.log];
    output::check_destinations(outputs.into_iter().flatten(), &args.problem.mdp)?;
    args.output
        .as_deref()
        .map_or(Ok(()), |path| output::Kind::Model.check(path))?;
    let (features, truth) = prepare(args, problem)?;
    let mut run = Run::new(args, &truth, &features)?;
    run.train(&output::progress("learning", args.steps()))?;
    let mut report = Report::new(args, &mut run)?;
    report.notes = notes::notes(args, &run, &features);

    let layout = Layout::new(args, &truth, &features);
    ensure!(
        args.output.is_none() || run.status() != Status::Diverged,
        "the values diverged, so nothing was saved; leave out --output to see the run"
    );
    if let Some(path) = &args.curve {
        output::Kind::Result.write(path, |out| write_curve(&run.curve, out))?;
    }
    if let Some(path) = &args.log {
        output::Kind::Log.write(path, |out| layout.write(out))?;
        report.fit_command = Some(layout.fit_command(path));
    }
    // The model goes last, so that a run that fails has not replaced it.
    if let Some(path) = &args.output {
        run.agent.model(layout.labels())?.save(path)?;
    }
    Ok(report)
}

fn write_curve(curve: &[Score], out: &mut dyn Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    curve.iter().try_for_each(|score| csv.serialize(score))?;
    Ok(csv.flush()?)
}
