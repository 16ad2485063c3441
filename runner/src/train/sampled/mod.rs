//! A plan for transitions that are yet to come, from the first few of them.

mod basis;

use std::collections::HashSet;

use anyhow::Result;
use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, LIMIT, Settings};

use self::basis::Basis;
use super::knots::tent;
use super::plan::{Model, Plan, unfenced};
use crate::experience::{Ending, MOST_SOLVED, Space, Task, Transition};

/// Features for each square root of the steps to come. More would fit the noise.
const FEATURES_PER_ROOT_STEP: f64 = 0.5;
/// λ where the features cannot give every state a value of its own. Long returns lean least on
/// their errors. Where they can, λ = 0 has no bias and the least variance.
const TRACE_DECAY: f32 = 0.95;
/// The ridge penalties in rows, for those two cases. A penalty acts as a heavier discount, and a
/// table needs only enough to start from.
const PENALTY: f32 = 0.1;
const TABLE_PENALTY: f32 = 1e-4;
/// Hidden units, where a box has too many readings for their products.
const UNITS: u16 = 64;
/// On-policy, the steps of a return that those units learn from.
const RETURN_STEPS: u16 = 2;
/// The first step size of gradient TD, and the share of it to which it falls in a straight line.
const STEP_SIZE: f64 = 0.3;
const LAST_STEP: f64 = 0.001;
/// The size of the constant through which the states of a large table learn what they share.
const SHARED_GAIN: f32 = 0.3;

/// A plan, and what its head and step size follow.
#[derive(Clone, Debug)]
pub(crate) struct Sampled {
    plan: Plan,
    /// The least and the greatest of zero and the rewards so far.
    rewards: [f32; 2],
    /// The steps over which the step size falls.
    steps: u64,
}

impl Sampled {
    pub fn new(task: &Task, early: &[Transition]) -> Self {
        let plan = Plan {
            settings: Settings {
                flags: if task.off_policy {
                    Settings::OFF_POLICY
                } else {
                    0
                },
                // Nothing is forgotten, so the penalty needs no renewal.
                renewal: u16::MAX,
                penalty: TABLE_PENALTY,
                ..Settings::default()
            },
            horizons: vec![Horizon {
                length: (1.0 - task.discount) as f32,
                ..Horizon::default()
            }],
            heads: vec![head(task, early)],
            ..Plan::default()
        };
        let mut sampled = Self {
            plan,
            rewards: [0.0; 2],
            steps: task.steps,
        };
        match task.space {
            Space::Discrete(states) => sampled.tabulate(states, task.largest_table.into()),
            Space::Box(readings) => sampled.approximate(readings, early),
        }
        if sampled.plan.settings.solved > 0 {
            sampled.plan.settings.flags |= Settings::LSTD;
        }
        for transition in early {
            sampled.widen(transition.reward);
        }
        sampled.anneal(0);
        sampled
    }

    /// One feature for each state.
    fn tabulate(&mut self, states: usize, most_solved: usize) {
        self.plan.inputs = vec![unfenced(0.0, 1.0, [0.0, (states - 1) as f32])];
        self.plan.features = (0..states)
            .map(|state| tent(0, state as f32, 1.0))
            .collect();
        if states <= most_solved {
            self.plan.settings.solved = states as u16;
        } else {
            self.plan.features.push(Feature {
                gain: SHARED_GAIN,
                ..Feature::default()
            });
            self.add_network(0, 1);
        }
    }

    fn approximate(&mut self, readings: usize, early: &[Transition]) {
        let mut observations: Vec<&[f32]> =
            early.iter().map(|step| &step.observation[..]).collect();
        let survey = |reading: usize| survey(observations.iter().map(move |row| row[reading]));
        self.plan.inputs = (0..readings).map(survey).collect();
        let mut seen = HashSet::new();
        observations.retain(|row| seen.insert(row.iter().map(|x| x.to_bits()).collect::<Vec<_>>()));

        // A few states, each seen many times.
        let states = observations.len();
        let few = 2 * states <= early.len() && states.max(readings) < MOST_SOLVED;
        let quadratics = basis::quadratics(readings);
        if quadratics > MOST_SOLVED && !few {
            self.plan.features = basis::levels(&self.plan.inputs);
            let off_policy = self.plan.settings.has(Settings::OFF_POLICY);
            return self.add_network(UNITS, if off_policy { 1 } else { RETURN_STEPS });
        }
        let room = FEATURES_PER_ROOT_STEP * (self.steps as f64).sqrt();
        let room = (room as usize).min(MOST_SOLVED).max(quadratics);
        let basis = Basis::new(&self.plan.inputs, &observations, room);
        if !(few && basis.is_complete()) {
            (self.plan.settings.trace_decay, self.plan.settings.penalty) = (TRACE_DECAY, PENALTY);
        }
        self.plan.features = basis.features;
        self.plan.settings.solved = self.plan.features.len() as u16;
    }

    /// The same with whole traces, if its own are cut and the observations may hide some state.
    pub fn with_whole_traces(&self, task: &Task) -> Option<Self> {
        let is_cut = task.off_policy || self.plan.settings.trace_decay == 0.0;
        (is_cut && self.plan.settings.solved > 0 && matches!(task.space, Space::Box(_))).then(
            || {
                let mut sampled = self.clone();
                (
                    sampled.plan.settings.trace_decay,
                    sampled.plan.settings.penalty,
                ) = (TRACE_DECAY, PENALTY);
                sampled.plan.settings.flags |= Settings::WHOLE_RATIOS * u32::from(task.off_policy);
                sampled
            },
        )
    }

    /// Adds a network that learns from every row, by returns of so many `steps`.
    fn add_network(&mut self, units: u16, steps: u16) {
        let (settings, head) = (&mut self.plan.settings, &mut self.plan.heads[0]);
        (settings.units, settings.pending) = (units, steps);
        settings.flags |= Settings::NETWORK | Settings::OUTPUT_LEARNS;
        if units > 0 {
            settings.flags |= Settings::HIDDEN_LEARNS;
        }
        head.share = 1.0;
    }

    /// Says whether importance ratios count. Only LSTD's state is the same either way.
    pub fn weigh(&mut self, weighted: bool) {
        self.plan.settings.flags &= !Settings::OFF_POLICY;
        self.plan.settings.flags |= if weighted { Settings::OFF_POLICY } else { 0 };
    }

    /// Sets the step size for after so many `steps`, and gives whether there is one.
    pub fn anneal(&mut self, steps: u64) -> bool {
        let learns = self.plan.settings.has(Settings::OUTPUT_LEARNS);
        if learns {
            let left = 1.0 - steps as f64 / self.steps.max(1) as f64;
            self.plan.settings.step_size = (STEP_SIZE * left.max(LAST_STEP)) as f32;
        }
        learns
    }

    /// Makes room for a `reward`, and gives whether that changed the design.
    pub fn admit(&mut self, reward: f32) -> bool {
        // Until the first reward all weights are zero, in any unit.
        if self.rewards == [0.0; 2] && reward != 0.0 {
            self.plan.heads[0].gain = gain_of(reward.abs().into());
        }
        self.widen(reward)
    }

    /// No value is beyond what the largest reward, paid for ever, would give.
    fn widen(&mut self, reward: f32) -> bool {
        let [low, high] = self.rewards;
        self.rewards = [low.min(reward), high.max(reward)];
        let length = self.plan.horizons[0].length.max(f32::MIN_POSITIVE);
        let bound = |reward: f32| (reward / length).clamp(f32::MIN, f32::MAX);
        self.plan.heads[0].bounds = self.rewards.map(bound);
        self.rewards != [low, high]
    }

    pub fn rewards(&self) -> [f32; 2] {
        self.rewards
    }

    pub fn design(&self) -> Design<'_> {
        self.plan.design()
    }

    /// A model that has learned nothing.
    pub fn start(&self) -> Result<Model> {
        self.plan.start()
    }
}

fn survey(values: impl Iterator<Item = f32> + Clone) -> Input {
    let count = values.clone().count() as f64;
    let mean = values.clone().map(f64::from).sum::<f64>() / count;
    let squares = values.clone().map(|x| (f64::from(x) - mean).powi(2));
    let spread = (squares.sum::<f64>() / count).sqrt() as f32;
    let range = |[low, high]: [f32; 2], x: f32| [low.min(x), high.max(x)];
    let [low, high] = values.fold([LIMIT, -LIMIT], range);
    let spread = if low < high { spread } else { 1.0 };
    unfenced(mean as f32, spread, [low, high])
}

/// A sum of rewards, anchored on the constant that best solves Bellman's equation.
fn head(task: &Task, early: &[Transition]) -> Head {
    let lost = |step: &Transition| match step.ending {
        Ending::Terminated => 1.0,
        _ => 1.0 - task.discount,
    };
    let total = |term: &dyn Fn(&Transition) -> f64| -> f64 {
        let ratio = |step: &Transition| match task.off_policy {
            true => f64::from(step.importance_ratio),
            false => 1.0,
        };
        early.iter().map(|step| ratio(step) * term(step)).sum()
    };
    let all_lost = total(&lost).max(1.0);
    let constant = total(&|step| step.reward.into()) / all_lost;
    // The TD errors of that constant add up, over a horizon, to about this.
    let squares = total(&|step| (f64::from(step.reward) - lost(step) * constant).powi(2));
    let spread = (squares / (2.0 * all_lost)).sqrt();
    // The states in which episodes end are never learned, and must be worth nothing.
    let ends = early.iter().any(|step| step.ending == Ending::Terminated);
    let offset = match task.space {
        Space::Discrete(_) if ends => 0.0,
        _ => constant as f32,
    };
    Head {
        kind: Head::SUM,
        offset,
        gain: gain_of(spread.max(0.01 * constant.abs())),
        ..Head::default()
    }
}

fn gain_of(spread: f64) -> f32 {
    match spread > 0.0 {
        true => (1.0 / spread).min(LIMIT.into()) as f32,
        false => 1.0,
    }
}
