//! The built-in problems by name, and the flags that choose a problem.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use rand::RngExt;

use super::bellman::{Backup, Bellman};
use super::control::CartPole;
use super::garnet::Size;
use super::mdp::{Mdp, Table, check_size};
use super::{Environment, Problem, World, chains, control, garnet, grids, heater, mdp_file};
use crate::random::Stream;

/// A Garnet of the largest size may not list every state under every action.
const MAX_OUTCOMES: usize = 1 << 22;
/// γ of a user's own problem.
pub(crate) const DEFAULT_DISCOUNT: f64 = 0.9;

/// A built-in problem.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Name {
    Garnet,
    RandomWalk,
    #[value(alias = "boyan-chain")]
    Boyan,
    Baird,
    RandomBaird,
    MatchingPennies,
    #[value(aliases = ["game", "zero-sum", "zero-sum-game", "markov-game"])]
    RandomGame,
    #[value(alias = "frozen-lake-4x4")]
    FrozenLake,
    #[value(name = "frozen-lake-8x8")]
    FrozenLake8x8,
    #[value(alias = "cliff")]
    CliffWalking,
    CartPole,
    CartPoleV0,
    MountainCar,
    #[value(alias = "thermostat")]
    Heater,
}

impl Name {
    /// Reads a name whatever its case, separators and Gymnasium version, as in `FrozenLake-v1`.
    /// A version that is another problem has a name of its own.
    fn parse(text: &str) -> Result<Self, String> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let unversioned = match text.rsplit_once("-v") {
            Some((name, version)) if version.parse::<u8>().is_ok() => name,
            _ => text,
        };
        let names = Self::value_variants();
        let find = |wanted: &str| {
            names.iter().copied().find(|name| {
                let value = name.to_possible_value().expect("no name is hidden");
                let mut spellings = value.get_name_and_aliases();
                spellings.any(|spelling| letters(spelling) == letters(wanted))
            })
        };
        find(text).or_else(|| find(unversioned)).ok_or_else(|| {
            let names: Vec<String> = names.iter().map(flag_value).collect();
            format!("the environments are {}", names.join(", "))
        })
    }

    /// γ, as the problem is usually posed.
    fn discount(self) -> f64 {
        match self {
            Self::RandomWalk | Self::Boyan => 1.0,
            Self::Garnet | Self::MatchingPennies | Self::RandomGame => 0.9,
            Self::CliffWalking | Self::Heater => 0.9,
            Self::Baird | Self::RandomBaird | Self::FrozenLake | Self::FrozenLake8x8 => 0.99,
            Self::CartPole | Self::CartPoleV0 | Self::MountainCar => 0.99,
        }
    }
}

/// How `value` is written on the command line.
pub(crate) fn flag_value(value: &impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

/// The flags that choose a problem.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Problem")]
pub(crate) struct ProblemArgs {
    /// garnet (the default), random-walk, boyan, baird, random-baird, matching-pennies,
    /// random-game, frozen-lake, frozen-lake-8x8, cliff-walking, cart-pole, cart-pole-v0,
    /// mountain-car or heater
    #[arg(value_name = "ENV", value_parser = Name::parse)]
    pub name: Option<Name>,
    /// Your own finite problem: JSON with a Gymnasium toy-text table `P`
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    pub mdp: Option<PathBuf>,
    /// The discount, from 0 to 1 [default: the problem's usual one]
    #[arg(long, value_name = "G")]
    pub gamma: Option<f64>,
    /// States of a garnet, random-game, random-walk or boyan [default: 30, 5, 19, 13]
    #[arg(long, value_name = "N")]
    pub states: Option<usize>,
    /// Actions of a garnet, or of each player of a random-game [default: 3, 2]
    #[arg(long, value_name = "N")]
    pub actions: Option<usize>,
    /// States that an action of a garnet or random-game can lead to [default: 5]
    #[arg(long, value_name = "N")]
    pub branching: Option<usize>,
    /// Evaluate the behaviour policy itself, not the target
    #[arg(long)]
    pub on_policy: bool,
    /// Make both policies of a finite problem ε-greedy around the optimal one, with ε = 0.1
    #[arg(long)]
    pub epsilon_greedy: bool,
    /// Multiply every reward by this
    #[arg(long, value_name = "X")]
    pub reward_scale: Option<f64>,
}

impl ProblemArgs {
    /// The problem that the flags name. `seed` draws a random one.
    pub fn build(&self, seed: u64) -> Result<Problem> {
        let Some(path) = &self.mdp else {
            let name = self.name.unwrap_or(Name::Garnet);
            self.check_sizes(Some(name))?;
            let mut problem =
                Problem::new(flag_value(&name), self.world(name, seed)?, name.discount());
            problem.period = (name == Name::Heater).then_some(heater::PERIOD);
            return self.adjust(problem);
        };
        self.check_sizes(None)?;
        let name = path.display().to_string();
        let (mdp, notes) = mdp_file::read(path).with_context(|| name.clone())?;
        let mut problem = Problem::new(name, World::Finite(mdp), DEFAULT_DISCOUNT);
        problem.notes = notes;
        self.adjust(problem)
    }

    /// The problem of a user's `environment`, under the flags that apply to any problem.
    pub fn wrap(&self, environment: Box<dyn Environment>) -> Result<Problem> {
        ensure!(
            self.name.is_none() && self.mdp.is_none(),
            "the environment is already given, so leave out ENV and --mdp"
        );
        self.check_sizes(None)?;
        let world = World::Continuous(environment);
        self.adjust(Problem::new("custom", world, DEFAULT_DISCOUNT))
    }

    fn adjust(&self, mut problem: Problem) -> Result<Problem> {
        problem.discount = self.gamma.unwrap_or(problem.discount);
        ensure!(
            (0.0..=1.0).contains(&problem.discount),
            "--gamma must be from 0 to 1, not {}",
            problem.discount
        );
        let scale = self.reward_scale.unwrap_or(1.0);
        ensure!(
            (1e-12..=1e12).contains(&scale.abs()),
            "--reward-scale must be from 1e-12 to 1e12 in size, not {scale}"
        );
        if self.epsilon_greedy {
            let mdp = problem.table().filter(|mdp| mdp.opponent_actions.is_none());
            let mdp = mdp.context("--epsilon-greedy is for finite problems with one player")?;
            problem.world = World::Finite(near_optimal(mdp, problem.discount)?);
        }
        Ok(problem.vary(self.on_policy, scale))
    }

    fn check_sizes(&self, name: Option<Name>) -> Result<()> {
        let random = matches!(name, Some(Name::Garnet | Name::RandomGame));
        let line = matches!(name, Some(Name::RandomWalk | Name::Boyan));
        ensure!(
            random || line || self.states.is_none(),
            "--states is for garnet, random-game, random-walk and boyan"
        );
        ensure!(
            random || (self.actions.is_none() && self.branching.is_none()),
            "--actions and --branching are for garnet and random-game"
        );
        Ok(())
    }

    fn world(&self, name: Name, seed: u64) -> Result<World> {
        let rng = &mut Stream::Problem.of(seed);
        let table: Table = match name {
            Name::Garnet => garnet::garnet(self.size(30, 3, 1)?, rng),
            Name::RandomWalk => chains::random_walk(self.size(19, 2, 1)?.states),
            Name::Boyan => chains::boyan(self.size(13, 1, 1)?.states),
            Name::Baird => chains::baird(|| 0.0),
            Name::RandomBaird => chains::baird(|| rng.random_range(-1.0..1.0)),
            Name::MatchingPennies => garnet::matching_pennies(),
            Name::RandomGame => garnet::random_game(self.size(5, 2, 2)?, rng),
            Name::FrozenLake => grids::frozen_lake(grids::SMALL_LAKE),
            Name::FrozenLake8x8 => grids::frozen_lake(grids::LARGE_LAKE),
            Name::CliffWalking => grids::cliff_walking(),
            Name::CartPole => return Ok(World::Continuous(Box::new(CartPole::V1))),
            Name::CartPoleV0 => return Ok(World::Continuous(Box::new(CartPole::V0))),
            Name::MountainCar => return Ok(World::Continuous(Box::new(control::MountainCar))),
            Name::Heater => return Ok(World::Continuous(Box::new(heater::Heater))),
        };
        Ok(World::Finite(table.check()?))
    }

    /// The size that the flags ask for, given a problem's usual one and its number of players.
    fn size(&self, states: usize, actions: usize, players: u32) -> Result<Size> {
        let states = self.states.unwrap_or(states);
        let actions = self.actions.unwrap_or(actions);
        let joint_actions = actions.saturating_pow(players);
        check_size(states, joint_actions)?;
        let most = states.min(MAX_OUTCOMES / (states * joint_actions));
        let branching = self.branching.unwrap_or(most.min(5));
        ensure!(
            (1..=most).contains(&branching),
            "--branching must be from 1 to {most} at this size"
        );
        Ok(Size {
            states,
            actions,
            branching,
        })
    }
}

/// `mdp` with an ε-greedy form of its optimal policy as both behaviour and target.
fn near_optimal(mdp: &Mdp, discount: f64) -> Result<Mdp> {
    let bellman = Bellman {
        mdp,
        discount,
        backup: Backup::Max,
    };
    let mut policy = bellman.policy(&bellman.solve()?);
    policy
        .iter_mut()
        .for_each(|greedy| control::explore(greedy));
    let table = Table {
        outcomes: mdp.outcomes.clone(),
        start: Some(mdp.start.clone()),
        behavior: Some(policy.clone()),
        target: Some(policy),
        features: mdp.features.clone(),
        opponent_actions: None,
    };
    table.check()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_of_cart_pole_has_gymnasiums_time_limit() {
        for (name, limit) in [
            ("CartPole-v0", 200),
            ("CartPole-v1", 500),
            ("cart-pole", 500),
        ] {
            let arguments = ProblemArgs {
                name: Name::parse(name).ok(),
                ..ProblemArgs::default()
            };
            let problem = arguments.build(0).unwrap();
            assert_eq!(problem.environment().time_limit(), Some(limit), "{name}");
        }
    }
}
