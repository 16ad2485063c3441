//! Values a policy from its transitions with the default learner, whatever they come from.
//!
//! ```
//! use tinytd_runner::evaluation::{Ending, Evaluator, Space, Task, Transition};
//!
//! // Two states take turns, and leaving the second pays 1.
//! let step = |index: usize| {
//!     let state = (index % 2) as f32;
//!     Transition::new(vec![state], state, vec![1.0 - state], Ending::Continues)
//! };
//! let transitions: Vec<Transition> = (0..1000).map(step).collect();
//! let mut evaluator = Evaluator::new(&Task::new(Space::Discrete(2), 0.5, 1000), &transitions)?;
//! for transition in &transitions {
//!     evaluator.learn(transition)?;
//! }
//! assert!((evaluator.value(&[1.0])? - 4.0 / 3.0).abs() < 1e-3);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod balance;
mod traces;

use anyhow::Result;
use rand::RngExt;
use tinytd::pipeline::{Counters, Design, Pipeline};

use balance::Balance;

pub use crate::experience::{Choice, Ending, Space, Task, Transition};
use crate::train::{Model, Sampled};

/// How many of the first transitions [`Evaluator::new`] should be shown, if there are so many.
pub const SURVEYED: usize = 5000;
/// A step size is lowered after each so many transitions.
const STAIR: u64 = 256;
/// After so many transitions, one more changes LSTD's matrix by little more than an f32's rounding.
/// So it starts again, and the answer is the mean of its solutions.
const EPOCH: u64 = 1 << 21;

/// A pipeline with one head, the discounted sum of rewards, and features that suit its task.
#[derive(Clone, Debug)]
pub struct Evaluator {
    task: Task,
    plan: Sampled,
    /// For a table that least squares learns, where the actions' probabilities are known.
    balance: Option<Balance>,
    /// The words of the plan's design, and of the state.
    design: Vec<u32>,
    state: Vec<u32>,
    /// The sum of the solutions of the epochs that are over.
    solutions: Vec<f64>,
    steps: u64,
    /// Whether it has already observed the start of the next transition.
    linked: bool,
}

impl Evaluator {
    /// Chooses the features and the method by the `early` transitions, of which [`SURVEYED`] are
    /// enough. It has not yet learned from them.
    pub fn new(task: &Task, early: &[Transition]) -> Result<Self> {
        let early = &early[..early.len().min(SURVEYED)];
        task.check(early)?;
        let plan = Sampled::new(task, early);
        let rival = plan.with_whole_traces(task);
        let short = Self::of_plan(task, plan, early)?;
        let Some(rival) = rival else {
            return Ok(short);
        };
        let whole = Self::of_plan(task, rival, early)?;
        let pick = |is_whole| if is_whole { &whole } else { &short }.clone();
        let values = |is_whole, block| pick(is_whole).rehearse(early, block);
        traces::are_needed(task, early, values).map(pick)
    }

    /// The values before and after each transition, by what the blocks before its own taught.
    fn rehearse(mut self, early: &[Transition], block: usize) -> Result<Vec<[f64; 2]>> {
        let mut values = Vec::new();
        for block in early.chunks(block) {
            for step in block {
                let next = match step.ending {
                    Ending::Terminated => 0.0,
                    _ => self.value(&step.next)?,
                };
                values.push([self.value(&step.observation)?, next].map(f64::from));
            }
            block.iter().try_for_each(|step| self.learn(step))?;
        }
        Ok(values)
    }

    fn of_plan(task: &Task, mut plan: Sampled, early: &[Transition]) -> Result<Self> {
        let balance = match (task.space, early[0].choice) {
            (Space::Discrete(states), Some(_)) if plan.design().settings.solved > 0 => {
                plan.weigh(true);
                Some(Balance::new(states))
            }
            _ => None,
        };
        let Model { design, mut state } = plan.start()?;
        let mut pipeline = Pipeline::new(&design, &mut state)?;
        // The anchor is only a guess, so there is nothing to fall back on.
        pipeline.set_trust(0, 1.0);
        let reach = (3.0 / plan.design().features.len() as f32).sqrt();
        let rng = &mut tinytd::rng(task.seed);
        let hidden = pipeline.weights().hidden;
        hidden.fill_with(|| rng.random_range(-reach..reach));
        Ok(Self {
            task: task.clone(),
            solutions: vec![0.0; plan.design().settings.solved.into()],
            plan,
            balance,
            design,
            state,
            steps: 0,
            linked: false,
        })
    }

    /// Learns from the next transition. One with an observation that is not in the space, or with
    /// a number that is not finite, is refused and changes nothing.
    pub fn learn(&mut self, transition: &Transition) -> Result<()> {
        transition.check(self.task.space)?;
        let widened = self.plan.admit(transition.reward);
        if widened || (self.steps.is_multiple_of(STAIR) && self.plan.anneal(self.steps)) {
            self.design = self.plan.design().words().collect();
        }
        let mut pipeline = Pipeline::new(&self.design, &mut self.state)?;
        let [low, high] = self.plan.rewards();
        pipeline.expect_rewards(low, high);
        if !self.linked {
            pipeline.observe(&transition.observation, 0)?;
        }
        pipeline.reward(transition.reward)?;
        let mut ratio = if self.task.off_policy {
            transition.importance_ratio
        } else {
            1.0
        };
        if let (Some(balance), Some(choice)) = (&mut self.balance, transition.choice) {
            ratio = balance.weigh(transition.observation[0] as usize, choice, ratio);
        }
        pipeline.importance_ratio(ratio)?;
        match transition.ending {
            Ending::Terminated => pipeline.terminate(),
            _ => pipeline.observe(&transition.next, 0)?,
        }
        if transition.ending == Ending::Truncated {
            pipeline.gap();
        }
        self.steps += 1;
        self.linked = transition.ending == Ending::Continues;
        if self.steps.is_multiple_of(EPOCH) && !self.solutions.is_empty() {
            self.begin_epoch();
        }
        Ok(())
    }

    /// Empties the matrix. The weights stay, for the states that the new epoch has yet to see.
    fn begin_epoch(&mut self) {
        let mut pipeline = self.pipeline();
        let (weights, counters) = (pipeline.weights().linear.to_vec(), *pipeline.counters());
        for (sum, &weight) in self.solutions.iter_mut().zip(&weights) {
            *sum += f64::from(weight);
        }
        self.state.fill(0);
        let [low, high] = self.plan.rewards();
        let mut pipeline = self.pipeline();
        pipeline.start();
        pipeline.set_trust(0, 1.0);
        pipeline.expect_rewards(low, high);
        pipeline.weights().linear.copy_from_slice(&weights);
        *pipeline.counters() = counters;
        self.linked = false;
    }

    /// Makes the weights the mean over all epochs, and gives those that they were.
    fn pool_epochs(&mut self) -> Vec<f32> {
        let latest = self.pipeline().weights().linear.to_vec();
        if self.steps >= EPOCH {
            let epochs = self.steps as f64 / EPOCH as f64;
            let mean = |(sum, &weight): (&f64, &f32)| {
                ((sum + epochs.fract() * f64::from(weight)) / epochs) as f32
            };
            let pooled: Vec<f32> = self.solutions.iter().zip(&latest).map(mean).collect();
            self.pipeline().weights().linear.copy_from_slice(&pooled);
        }
        latest
    }

    /// The value of an observation, by what has been learned so far.
    pub fn value(&mut self, observation: &[f32]) -> Result<f32> {
        self.task.space.check(observation)?;
        let latest = self.pool_epochs();
        let mut pipeline = self.pipeline();
        let evaluated = pipeline.evaluate_steady(observation);
        pipeline.weights().linear.copy_from_slice(&latest);
        evaluated?;
        Ok(pipeline.answers()[0])
    }

    /// What it has met, such as divergences and importance ratios that were too large.
    pub fn counters(&self) -> Counters {
        *self.clone().pipeline().counters()
    }

    /// The features and the method that were chosen.
    pub fn design(&self) -> Design<'_> {
        self.plan.design()
    }

    /// The words of its design and of its state, as for a model whose next observation begins a run.
    pub fn words(&self) -> (Vec<u32>, Vec<u32>) {
        let mut copy = self.clone();
        copy.pool_epochs();
        copy.pipeline().gap();
        copy.plan.weigh(self.task.off_policy);
        (copy.design().words().collect(), copy.state)
    }

    fn pipeline(&mut self) -> Pipeline<'_> {
        Pipeline::new(&self.design, &mut self.state).expect("the state was made for this design")
    }
}
