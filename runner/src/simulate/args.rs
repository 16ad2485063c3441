//! The flags of `simulate`, and which of them go together.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, ValueEnum, value_parser};
use tinytd::game::MAX_ACTIONS;
use tinytd::{Activation, OutputScale, Shape};

use crate::env::Problem;
use crate::env::catalog::{Name, ProblemArgs};
use crate::env::features::{FeatureArgs, Kind};
use crate::exact::bellman::Backup;
use crate::train::activation;

const EXAMPLES: &str = "Examples:
  tinytd simulate
  tinytd simulate frozen-lake --algorithm q
  tinytd simulate cart-pole --choose -o pole.tinytd
  tinytd simulate heater --log heater.csv
  tinytd simulate --mdp problem.json --algorithm gtd --curve curve.csv";

/// Learn a value function in a simulation, and compare it with the true one
#[derive(Parser, Clone)]
#[command(name = "simulate", after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct SimulateArgs {
    /// Transitions to learn from [default: 1e6; 2e5 with --choose, or 5e5 for q; 5e4 for heater; 1e4 with --sampling population]
    #[arg(long, value_name = "N", value_parser = count)]
    pub steps: Option<u64>,
    /// Draws the random problem, the initial weights and the samples
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Where transitions come from
    #[arg(long, value_name = "KIND", default_value = "markov")]
    pub sampling: Sampling,
    /// Draw this many transitions once, and go over them again and again
    #[arg(long, value_name = "N", value_parser = count)]
    pub replay: Option<u64>,
    /// Save the learned model
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Save the learning curve
    #[arg(long, value_name = "OUT.csv")]
    pub curve: Option<PathBuf>,
    /// Save the transitions as a log that `fit` and `predict` read
    #[arg(long, value_name = "OUT.csv", conflicts_with = "replay")]
    pub log: Option<PathBuf>,
    /// Learn a controller by trying: it picks the actions, and is then scored on new episodes
    #[arg(long, conflicts_with_all = ["sampling", "replay", "curve", "log", "step_size", "on_policy", "epsilon_greedy", "FeatureArgs", "MethodArgs"])]
    pub choose: bool,
    /// The most RAM that the controller may take on a device [default: 8KiB]
    #[arg(long, value_name = "SIZE", requires = "choose", value_parser = crate::ram::parse_size)]
    pub ram: Option<usize>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub problem: ProblemArgs,
    #[command(flatten, next_help_heading = "Learner")]
    pub learner: LearnerArgs,
    #[command(flatten)]
    pub features: FeatureArgs,
    #[command(flatten, next_help_heading = "The papers' methods")]
    pub method: MethodArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Sampling {
    /// One path of the behaviour
    Markov,
    /// Each from the behaviour's stationary distribution
    Iid,
    /// None: GTD follows its exact expected gradients
    Population,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Algorithm {
    /// Projected TD
    Td,
    /// Neural GTD
    Gtd,
    /// Neural Q-learning
    #[value(alias = "q-learning")]
    Q,
    /// Minimax Q in mixed strategies
    #[value(alias = "minimax-q")]
    Minimax,
    /// Minimax Q in pure strategies, as its paper writes it
    Maximin,
}

/// The flags that every learner takes.
#[derive(Args, Clone)]
pub(crate) struct LearnerArgs {
    /// One of the papers' methods [default: td with a flag for a network, else least squares]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub algorithm: Option<Algorithm>,
    /// Learn with a network that has this many units in each hidden layer [default: 64]
    #[arg(long, value_name = "M")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub width: Option<u32>,
    /// Its hidden layers [default: 1]
    #[arg(long, value_name = "L")]
    #[arg(value_parser = value_parser!(u32).range(1..=64))]
    pub depth: Option<u32>,
    /// The units' nonlinearity [default: fast-elu; relu for gtd]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = activation())]
    pub activation: Option<Activation>,
    /// The first step size; without --schedule, that of every step
    #[arg(long, value_name = "A", value_parser = positive)]
    pub step_size: Option<f32>,
}

impl LearnerArgs {
    pub fn width(&self) -> u32 {
        self.width.unwrap_or(64)
    }

    pub fn depth(&self) -> u32 {
        self.depth.unwrap_or(1)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Decay {
    /// A
    Constant,
    /// A / (1 + t/D)
    Harmonic,
    /// A / √(1 + t/D)
    SquareRoot,
    /// From A down to 0 at the last step, in stairs of D steps
    Linear,
    /// The method's theorem: c / (t + 1), or GTD's largest step
    Theorem,
    /// c / (t + c) with the theorem's c, which starts at 1
    TheoremDelayed,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Iterate {
    Last,
    /// An average that favours late iterates
    Average,
    /// Iterate k with probability in proportion to its step size
    Random,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Scale {
    /// By 1/√m
    Once,
    /// By 1/m
    Twice,
}

impl From<Scale> for OutputScale {
    fn from(scale: Scale) -> Self {
        match scale {
            Scale::Once => Self::Once,
            Scale::Twice => Self::Twice,
        }
    }
}

/// The flags that only the papers' methods take.
#[derive(Args, Clone)]
#[group(requires = "algorithm")]
pub(crate) struct MethodArgs {
    /// Make td learn Q of state-action pairs, not V of states
    #[arg(long)]
    pub pairs: bool,
    /// How the step size A falls with the steps taken, t [default: linear]
    #[arg(long, value_name = "KIND")]
    pub schedule: Option<Decay>,
    /// The schedule's D [default: 1 for linear, else a hundredth of the steps]
    #[arg(long, value_name = "D", value_parser = count)]
    pub decay_steps: Option<u64>,
    /// The constant ν that the theorems of q, minimax and maximin assume
    #[arg(long, value_name = "NU", value_parser = positive)]
    pub nu: Option<f32>,
    /// Radius of the ball around the initial weights, or inf [default: ample for the rewards]
    #[arg(long, value_name = "R", value_parser = positive)]
    pub radius: Option<f32>,
    /// GTD's regulariser υ [default: 0]
    #[arg(long, value_name = "U", value_parser = non_negative)]
    pub upsilon: Option<f32>,
    /// Step along the mean semi-gradient of this many transitions
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=65_536))]
    pub batch: Option<u32>,
    /// Which weights are the answer [default: last]
    #[arg(long, value_name = "WHICH")]
    pub iterate: Option<Iterate>,
    /// How the last layer is scaled [default: once]
    #[arg(long, value_name = "SCALE")]
    pub output_scale: Option<Scale>,
    /// Variance of the first layer's initial weights [default: 1; 1/inputs for gtd, unless they are one-hot]
    #[arg(long, value_name = "V", value_parser = positive)]
    pub initial_variance: Option<f32>,
    /// Start from pairs of units that cancel, so that every value starts at 0
    #[arg(long)]
    pub mirrored: bool,
    /// Compare with the network linearised at its initial weights, even where that is slow
    #[arg(long, alias = "linearized")]
    pub linearised: bool,
}

/// Reads a count such as `20000`, `20_000` or `2e4`.
pub(crate) fn count(text: &str) -> Result<u64, String> {
    match text.replace('_', "").parse::<f64>() {
        Ok(number) if (1.0..=1e12).contains(&number) && number.fract() == 0.0 => Ok(number as u64),
        _ => Err("it must be a whole number from 1 to 1e12".into()),
    }
}

fn positive(text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|&number| number > 0.0);
    number.ok_or_else(|| "it must be a number above 0".into())
}

fn non_negative(text: &str) -> Result<f32, String> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..=f32::MAX).contains(number));
    number.ok_or_else(|| "it must be a number, 0 or above".into())
}

/// A network's shape, if it is within the core's limit.
pub(crate) fn shape(inputs: usize, width: u32, depth: u32) -> Result<Shape> {
    let shape = Shape::new(inputs, width as usize, depth as usize);
    ensure!(
        shape.weights() <= Shape::MAX_WEIGHTS,
        "a {shape} network is past the limit of {} weights; use a smaller --width or --depth",
        Shape::MAX_WEIGHTS
    );
    Ok(shape)
}

impl SimulateArgs {
    /// Reads flags that do not come from this process's command line.
    pub fn from_flags<'a>(flags: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self::try_parse_from(["simulate"].into_iter().chain(flags))?)
    }

    pub fn steps(&self) -> u64 {
        self.steps
            .unwrap_or(match (self.sampling, self.problem.name) {
                (Sampling::Population, _) => 10_000,
                (_, Some(Name::Heater)) => 50_000,
                _ => 1_000_000,
            })
    }

    /// The same, with TD as the method if a flag describes a network, or what that is shown of the
    /// readings of a continuous `problem`.
    pub fn completed(&self, problem: &Problem) -> Self {
        let (mut args, learner) = (self.clone(), &self.learner);
        if learner.width.or(learner.depth).is_some()
            || learner.activation.is_some()
            || learner.step_size.is_some()
            || self.features.grid.is_some()
            || (problem.table().is_none() && self.features.features == Some(Kind::Own))
        {
            args.learner.algorithm.get_or_insert(Algorithm::Td);
        }
        args
    }

    pub fn backup(&self) -> Backup {
        match self.learner.algorithm {
            Some(Algorithm::Td) if self.method.pairs => Backup::Pair,
            None | Some(Algorithm::Td | Algorithm::Gtd) => Backup::State,
            Some(Algorithm::Q) => Backup::Max,
            Some(Algorithm::Minimax) => Backup::Minimax,
            Some(Algorithm::Maximin) => Backup::Maximin,
        }
    }

    /// Refuses flags that would have no effect, or that do not suit `problem`.
    pub fn check(&self, problem: &Problem) -> Result<()> {
        let (algorithm, method) = (self.learner.algorithm, &self.method);
        let gtd = algorithm == Some(Algorithm::Gtd);
        ensure!(
            !method.pairs || algorithm == Some(Algorithm::Td),
            "--pairs is for --algorithm td"
        );
        ensure!(
            gtd || method.upsilon.is_none_or(|upsilon| upsilon == 0.0),
            "--upsilon is for --algorithm gtd"
        );
        ensure!(
            !gtd || method.batch.is_none(),
            "--algorithm gtd takes no --batch"
        );
        ensure!(
            method
                .batch
                .is_none_or(|batch| u64::from(batch) <= self.steps()),
            "--batch is larger than --steps, which counts transitions"
        );
        ensure!(
            !method.mirrored || self.learner.width().is_multiple_of(2),
            "--mirrored needs an even --width"
        );
        ensure!(
            self.replay.is_none_or(|replay| replay <= 10_000_000),
            "--replay is limited to 1e7 transitions"
        );
        ensure!(
            self.log.is_none() || self.sampling == Sampling::Markov,
            "a log is one path, so --log needs --sampling markov"
        );
        let population = self.sampling == Sampling::Population;
        ensure!(
            problem.table().is_some() || !(population || method.linearised),
            "--sampling population and --linearised are for finite problems"
        );
        if population {
            ensure!(gtd, "--sampling population is for --algorithm gtd");
            ensure!(
                self.output.is_none()
                    && self.replay.is_none()
                    && method.iterate != Some(Iterate::Average),
                "--sampling population takes no --output, --replay or --iterate average"
            );
        }
        self.check_players(problem)
    }

    fn check_players(&self, problem: &Problem) -> Result<()> {
        let name = &problem.name;
        match (
            self.backup(),
            problem.table().and_then(|mdp| mdp.opponent_actions),
        ) {
            (Backup::Max, Some(_)) => bail!("{name} is a game; use --algorithm minimax or maximin"),
            (Backup::Minimax | Backup::Maximin, None) => bail!(
                "{name} has one player; use --algorithm q, or a game: matching-pennies, \
                 random-game, or an --mdp file with opponent_actions"
            ),
            (Backup::Minimax | Backup::Maximin, Some(replies)) => ensure!(
                replies.max(problem.environment().actions() / replies) <= MAX_ACTIONS,
                "each player may have at most {MAX_ACTIONS} actions"
            ),
            _ => {}
        }
        Ok(())
    }
}
