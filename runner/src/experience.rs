//! Transitions of a policy, and what is to be learned from them.

use anyhow::{Result, bail, ensure};
use tinytd::pipeline::LIMIT;

/// The most features for LSTD, whose memory and time for a step grow as their square.
pub(crate) const MOST_SOLVED: usize = 256;
/// Each state or reading takes a feature, and a design has one more for a constant.
const LARGEST_SPACE: usize = u16::MAX as usize - 1;

/// An action out of finitely many, by a policy that depends on the observation alone.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// Its number.
    pub action: usize,
    /// π(a|s), its probability under the target policy.
    pub probability: f64,
}

/// What an observation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// The number of one of so many states, from 0.
    Discrete(usize),
    /// So many real numbers.
    Box(usize),
}

impl Space {
    /// Refuses what is not one of its observations.
    pub(crate) fn check(self, observation: &[f32]) -> Result<()> {
        match (self, observation) {
            (Self::Discrete(states), &[x]) => ensure!(
                x.fract() == 0.0 && (0.0..states as f32).contains(&x),
                "an observation must be a whole number from 0 to {}, not {x}",
                states - 1
            ),
            (Self::Box(readings), _) if observation.len() == readings => {
                for &x in observation {
                    check_number("an observation", x)?;
                }
            }
            _ => bail!(
                "an observation has {} numbers, which does not suit {self:?}",
                observation.len()
            ),
        }
        Ok(())
    }
}

fn check_number(what: &str, x: f32) -> Result<()> {
    ensure!(
        x.abs() <= LIMIT,
        "{what} must be finite and within ±{LIMIT:e}, not {x:e}"
    );
    Ok(())
}

/// What is to be learned.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    /// What an observation is.
    pub space: Space,
    /// γ.
    pub discount: f64,
    /// How many transitions will come. More of them can pay for more features.
    pub steps: u64,
    /// Whether the transitions' importance ratios count.
    pub off_policy: bool,
    /// Draws a network's first weights.
    pub seed: u64,
    /// The most states that least squares learns. Its time for a step grows as their square.
    pub largest_table: u16,
}

impl Task {
    /// On-policy, with seed 0.
    pub fn new(space: Space, discount: f64, steps: u64) -> Self {
        Self {
            space,
            discount,
            steps,
            off_policy: false,
            seed: 0,
            largest_table: MOST_SOLVED as u16,
        }
    }

    /// Refuses a task that makes no sense, or whose `early` transitions do not suit it.
    pub(crate) fn check(&self, early: &[Transition]) -> Result<()> {
        let (Space::Discrete(size) | Space::Box(size)) = self.space;
        ensure!(
            (1..=LARGEST_SPACE).contains(&size),
            "there must be from 1 to {LARGEST_SPACE} states, or numbers in an observation, not {size}"
        );
        ensure!(
            (0.0..=1.0).contains(&self.discount),
            "gamma must be from 0 to 1, not {}",
            self.discount
        );
        ensure!(!early.is_empty(), "there are no transitions to learn from");
        early.iter().try_for_each(|step| step.check(self.space))
    }
}

/// What follows a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The next transition starts where this one arrived.
    Continues,
    /// The episode is over, and no more reward can come.
    Terminated,
    /// The episode could have gone on, but the next transition starts elsewhere.
    Truncated,
}

/// One step of the behaviour policy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transition {
    /// Where it starts.
    pub observation: Vec<f32>,
    /// What it pays.
    pub reward: f32,
    /// The action's probability under the target policy over that under the behaviour (ρ).
    pub importance_ratio: f32,
    /// The action, if its probability is known. Give it with every transition or with none.
    pub choice: Option<Choice>,
    /// Where it arrives. That is not read if the episode has terminated.
    pub next: Vec<f32>,
    /// What follows.
    pub ending: Ending,
}

impl Transition {
    /// A transition whose importance ratio is 1.
    pub fn new(observation: Vec<f32>, reward: f32, next: Vec<f32>, ending: Ending) -> Self {
        Self {
            observation,
            reward,
            importance_ratio: 1.0,
            choice: None,
            next,
            ending,
        }
    }

    pub(crate) fn check(&self, space: Space) -> Result<()> {
        space.check(&self.observation)?;
        check_number("a reward", self.reward)?;
        let ratio = self.importance_ratio;
        ensure!(
            (0.0..=f32::MAX).contains(&ratio),
            "an importance ratio must be finite and not negative, not {ratio}"
        );
        ensure!(
            (self.choice).is_none_or(|choice| (0.0..=1.0).contains(&choice.probability)),
            "an action's probability must be from 0 to 1"
        );
        match self.ending {
            Ending::Terminated => Ok(()),
            _ => space.check(&self.next),
        }
    }
}
