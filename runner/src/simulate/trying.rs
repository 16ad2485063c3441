//! `simulate --choose`: a controller learns by trying, and is then scored on new episodes.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tinytd::pipeline::Pipeline;

use super::args::{Algorithm, SimulateArgs};
use crate::control::{Blank, Sense, Trainer};
use crate::env::{Environment, Problem};
use crate::model_file::ModelFile;
use crate::output::{self, digits};
use crate::random::{Generator, Stream};
use crate::train::{self, LearnerChoice};
use crate::{ram, stats};

/// The papers' network learns more slowly than the default.
const NETWORK_STEPS: u64 = 500_000;
const SCORED_EPISODES: usize = 100;
/// Episodes are cut after so many steps if the problem has no limit of its own.
const TIME_LIMIT: u64 = 1000;
const CURVE_POINTS: u64 = 10;

/// How a controller did. A return is the plain sum of an episode's rewards.
#[derive(Serialize)]
pub(super) struct Outcome {
    environment: String,
    algorithm: &'static str,
    gamma: f64,
    seed: u64,
    steps: u64,
    ram_bytes: usize,
    curve: Vec<Point>,
    /// Of new episodes, with no exploring.
    mean_return: f64,
    standard_error: f64,
    time_limit: u64,
}

/// The mean return of the episodes that ended since the last point, if any did.
#[derive(Serialize)]
struct Point {
    step: u64,
    mean_return: Option<f64>,
}

pub(super) fn run(args: &SimulateArgs, problem: &Problem) -> Result<Outcome> {
    output::check_destinations(&args.output, &args.problem.mdp)?;
    (args.output.as_deref()).map_or(Ok(()), |path| output::Kind::Model.check(path))?;
    let (request, environment) = (request(args, problem)?, problem.environment());
    let (steps, is_network) = (request.steps, request.learner.algorithm.is_some());
    let mut trainer = Trainer::new(request)?;
    let curve = learn(&mut trainer, environment, steps, args.seed)?;
    let file = trainer.file(&format!("{} with seed {}", problem.name, args.seed))?;
    let (returns, ram_bytes) = score(&file, environment, args.seed)?;
    (args.output.as_deref()).map_or(Ok(()), |path| file.save(path))?;
    Ok(Outcome {
        environment: problem.name.clone(),
        algorithm: if is_network { "q" } else { "default" },
        gamma: problem.discount,
        seed: args.seed,
        steps,
        ram_bytes,
        curve,
        mean_return: stats::mean(&returns),
        standard_error: stats::standard_error(&returns),
        time_limit: time_limit(environment),
    })
}

fn request(args: &SimulateArgs, problem: &Problem) -> Result<Blank> {
    let (learner, environment) = (&args.learner, problem.environment());
    ensure!(
        problem
            .table()
            .is_none_or(|mdp| mdp.opponent_actions.is_none()),
        "{} is a game, and --choose is for one player; use --algorithm minimax",
        problem.name
    );
    ensure!(
        matches!(learner.algorithm, None | Some(Algorithm::Q)),
        "--choose learns by the default, or by --algorithm q"
    );
    let sense = (problem.table()).map_or(Sense::Number, |mdp| Sense::State(mdp.states() as u32));
    let readings = environment
        .readings()
        .into_iter()
        .map(|it| (it.name, sense));
    let actions = (0..environment.actions()).map(|action| action.to_string());
    let usual = learner.algorithm.map_or(Blank::STEPS, |_| NETWORK_STEPS);
    Ok(Blank {
        steps: args.steps.unwrap_or(usual),
        ram: args.ram,
        seed: args.seed,
        learner: LearnerChoice {
            algorithm: learner.algorithm.map(|_| train::Algorithm::Q),
            width: learner.width,
            depth: learner.depth,
            activation: learner.activation,
        },
        ..Blank::new(readings.collect(), actions.collect(), problem.discount)
    })
}

fn time_limit(environment: &dyn Environment) -> u64 {
    environment.time_limit().unwrap_or(TIME_LIMIT)
}

/// One episode of an environment.
struct Episode<'a> {
    environment: &'a dyn Environment,
    state: Vec<f64>,
    steps: u64,
    total: f64,
}

impl<'a> Episode<'a> {
    fn start(environment: &'a dyn Environment, rng: &mut Generator) -> Self {
        let mut state = vec![0.0; environment.readings().len()];
        environment.start(&mut state, rng);
        Self {
            environment,
            state,
            steps: 0,
            total: 0.0,
        }
    }

    fn readings(&self) -> Vec<f32> {
        self.state.iter().map(|&x| x as f32).collect()
    }

    fn step(&mut self, action: usize, rng: &mut Generator) -> crate::env::Step {
        let mut step = self.environment.step(&mut self.state, action, rng);
        (self.steps, self.total) = (self.steps + 1, self.total + step.reward);
        step.truncated = self.steps >= time_limit(self.environment);
        step
    }
}

fn learn(
    trainer: &mut Trainer,
    environment: &dyn Environment,
    steps: u64,
    seed: u64,
) -> Result<Vec<Point>> {
    let (rng, progress) = (
        &mut Stream::Samples.of(seed),
        output::progress("learning", steps),
    );
    let (mut episode, mut returns, mut curve) =
        (Episode::start(environment, rng), Vec::new(), Vec::new());
    for taken in 1..=steps {
        let step = episode.step(trainer.act(&episode.readings(), 0)?, rng);
        trainer.reward(step.reward as f32)?;
        if step.terminated || step.truncated {
            match step.terminated {
                true => trainer.terminate(),
                false => trainer.truncate(&episode.readings()),
            }
            returns.push(episode.total);
            episode = Episode::start(environment, rng);
            progress.set_position(taken);
        }
        if taken.is_multiple_of(steps.div_ceil(CURVE_POINTS)) || taken == steps {
            curve.push(Point {
                step: taken,
                mean_return: (!returns.is_empty()).then(|| stats::mean(&returns)),
            });
            returns.clear();
        }
    }
    Ok(curve)
}

/// The returns of the saved controller while it is frozen, and the RAM that it learns in.
fn score(file: &ModelFile, environment: &dyn Environment, seed: u64) -> Result<(Vec<f64>, usize)> {
    let (design, mut state) = file.fresh_pipeline(false)?.context("it was just saved")?;
    let (mut pipeline, rng) = (
        Pipeline::new(&design, &mut state)?,
        &mut Stream::Truth.of(seed),
    );
    let mut next = || play(&mut pipeline, Episode::start(environment, rng), rng);
    let returns = (0..SCORED_EPISODES)
        .map(|_| next())
        .collect::<Result<_>>()?;
    Ok((returns, ram::learning(pipeline.design())))
}

fn play(pipeline: &mut Pipeline<'_>, mut episode: Episode<'_>, rng: &mut Generator) -> Result<f64> {
    loop {
        pipeline.observe(&episode.readings(), 0)?;
        let step = episode.step(pipeline.choose(0)?, rng);
        if step.terminated || step.truncated {
            return Ok(episode.total);
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Problem    {}, gamma {}, seed {}",
            self.environment, self.gamma, self.seed
        )?;
        let (algorithm, kib) = (self.algorithm, self.ram_bytes as f64 / 1024.0);
        writeln!(
            f,
            "Learner    {algorithm}, by trying, {kib:.1} KiB of RAM on a device\n"
        )?;
        writeln!(f, "{:>11}  return while exploring", "steps")?;
        for point in &self.curve {
            let earned = point.mean_return.map_or("no episode ended".into(), digits);
            writeln!(f, "{:>11}  {earned}", point.step)?;
        }
        writeln!(
            f,
            "\nReturn     {} ± {} over {SCORED_EPISODES} new episodes of up to {} steps",
            digits(self.mean_return),
            digits(self.standard_error),
            self.time_limit
        )
    }
}
