//! What a network is shown of a state, or of a state and an action.

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::{Problem, Reading};
use crate::random::{Stream, gaussian};

/// The most inputs that a network is given.
const MAX_INPUTS: usize = 65_536;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Kind {
    /// An input for each state, or for each cell of a grid over the readings
    #[value(alias = "grid")]
    OneHot,
    /// The problem's own features, or else its readings and a constant, at unit length
    Own,
    /// A random unit vector for each state
    Random,
}

/// The flags that choose features.
#[derive(Args, Clone, Default)]
pub(crate) struct FeatureArgs {
    /// The network's inputs [default: own for baird and a file with features, else one-hot]
    #[arg(long, value_name = "KIND")]
    pub features: Option<Kind>,
    /// Cells or knots along each reading of a continuous problem [default: 9, fewer cells with
    /// more than two readings]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..))]
    pub grid: Option<u16>,
    /// Length of random features [default: 16]
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub dimension: Option<u16>,
}

/// A map from states to inputs.
pub(crate) enum StateFeatures {
    /// One-hot over this many numbered states.
    Number(usize),
    /// A row for each numbered state.
    Table(Vec<Vec<f32>>),
    /// One-hot over a grid with this many cells along each reading.
    Grid(Vec<Reading>, usize),
    /// The readings, taken from their ranges to ±1, and a constant, at unit length.
    Scaled(Vec<Reading>),
}

impl FeatureArgs {
    pub fn build(&self, problem: &Problem, seed: u64) -> Result<StateFeatures> {
        ensure!(
            self.dimension.is_none() || self.features == Some(Kind::Random),
            "--dimension is for --features random"
        );
        let Some(mdp) = problem.table() else {
            return self.continuous(problem.environment().readings());
        };
        ensure!(self.grid.is_none(), "--grid is for continuous problems");
        // Boyan's features are there to be asked for; the others are the point of their problem.
        let usual = match mdp.features {
            Some(_) if problem.name != "boyan" => Kind::Own,
            _ => Kind::OneHot,
        };
        let narrow = |row: &Vec<f64>| row.iter().map(|&x| x as f32).collect();
        Ok(match (self.features.unwrap_or(usual), &mdp.features) {
            (Kind::OneHot, _) => StateFeatures::Number(mdp.states()),
            (Kind::Own, Some(rows)) => StateFeatures::Table(rows.iter().map(narrow).collect()),
            (Kind::Own, None) => bail!(
                "{} has no features of its own; use --features one-hot or random",
                problem.name
            ),
            (Kind::Random, _) => {
                let rng = &mut Stream::Features.of(seed);
                let row = |_| {
                    let draws = (0..self.dimension.unwrap_or(16)).map(|_| gaussian(rng) as f32);
                    let mut row: Vec<f32> = draws.collect();
                    normalise(&mut row);
                    row
                };
                StateFeatures::Table((0..mdp.states()).map(row).collect())
            }
        })
    }

    pub fn continuous(&self, readings: Vec<Reading>) -> Result<StateFeatures> {
        let usual = if readings.len() <= 2 { 9 } else { 4 };
        Ok(match self.features.unwrap_or(Kind::OneHot) {
            Kind::OneHot => StateFeatures::Grid(readings, self.grid.unwrap_or(usual).into()),
            Kind::Own => StateFeatures::Scaled(readings),
            Kind::Random => bail!("--features random is for finite problems; use grid or own"),
        })
    }
}

impl StateFeatures {
    fn len(&self) -> usize {
        match self {
            Self::Number(states) => *states,
            Self::Table(rows) => rows[0].len(),
            Self::Grid(readings, cells) => cells.saturating_pow(readings.len() as u32),
            Self::Scaled(readings) => readings.len() + 1,
        }
    }

    /// Writes the inputs for `state` over zeros.
    fn write(&self, state: &[f64], out: &mut [f32]) {
        let share = |reading: &Reading, x: f64| (x - reading.low) / (reading.high - reading.low);
        match self {
            Self::Number(_) => out[state[0] as usize] = 1.0,
            Self::Table(rows) => out.copy_from_slice(&rows[state[0] as usize]),
            Self::Grid(readings, cells) => {
                // The outer cells reach beyond the range.
                let cell = readings.iter().zip(state).fold(0, |cell, (reading, &x)| {
                    cell * cells + ((share(reading, x) * *cells as f64) as usize).min(cells - 1)
                });
                out[cell] = 1.0;
            }
            Self::Scaled(readings) => {
                for (index, reading) in readings.iter().enumerate() {
                    out[index] = (2.0 * share(reading, state[index]) - 1.0) as f32;
                }
                out[readings.len()] = 1.0;
                normalise(out);
            }
        }
    }
}

fn normalise(vector: &mut [f32]) {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|x| *x /= length);
}

/// φ(s), or φ(s, a): the state's features in the action's block, and zeros in the other blocks.
pub(crate) struct Features {
    states: StateFeatures,
    blocks: usize,
}

impl Features {
    /// `blocks` is the number of actions for φ(s, a), and 1 for φ(s).
    pub fn new(states: StateFeatures, blocks: usize) -> Self {
        Self { states, blocks }
    }

    /// Refuses features that are too long to write out, as a grid over many readings is.
    pub fn check_size(&self) -> Result<()> {
        ensure!(
            self.states.len().saturating_mul(self.blocks) <= MAX_INPUTS,
            "the features would need more than {MAX_INPUTS} inputs; use a smaller --grid or other \
             --features"
        );
        Ok(())
    }

    pub fn states(&self) -> &StateFeatures {
        &self.states
    }

    pub fn blocks(&self) -> usize {
        self.blocks
    }

    pub fn len(&self) -> usize {
        self.states.len() * self.blocks
    }

    /// Writes the inputs for `state` and `action`, which φ(s) ignores.
    pub fn write(&self, state: &[f64], action: usize, out: &mut [f32]) {
        let length = self.states.len();
        let block = if self.blocks == 1 { 0 } else { action };
        out.fill(0.0);
        self.states
            .write(state, &mut out[block * length..][..length]);
    }

    pub fn is_one_hot(&self) -> bool {
        matches!(
            self.states,
            StateFeatures::Number(_) | StateFeatures::Grid(..)
        )
    }

    /// The inputs of a finite problem, for each state and then each block.
    pub fn of_every_state(&self, states: usize) -> Vec<Vec<f32>> {
        let blocks = |state| (0..self.blocks).map(move |action| self.of(&[state as f64], action));
        (0..states).flat_map(blocks).collect()
    }

    /// The inputs for `state` and `action`.
    pub fn of(&self, state: &[f64], action: usize) -> Vec<f32> {
        let mut inputs = vec![0.0; self.len()];
        self.write(state, action, &mut inputs);
        inputs
    }
}
