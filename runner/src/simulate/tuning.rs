//! Settings for the papers' methods: those that the flags give, and working ones for the rest.

use anyhow::{Context, Result, ensure};
use tinytd::{Activation, LearnerConfig, Schedule};

use super::args::{Algorithm, Decay, Iterate, Sampling, SimulateArgs, shape};
use crate::env::Problem;
use crate::env::features::Features;
use crate::env::sampler::Sampler;
use crate::exact::bellman::Backup;
use crate::heap::{Learner, start_learner};
use crate::random::Stream;

/// Samples in which to look for the largest reward and ratio, and for the largest gradient.
const SURVEY: usize = 20_000;
pub(super) const GRADIENTS: usize = 16;
/// The share of its TD error that the first step removes at most.
const FIRST_STEP: f64 = 0.5;
/// How many times larger the ball is than the largest possible values need.
const ROOM: f64 = 4.0;
/// Stands for 1 / (1 − γ) where γ is 1.
const LONGEST_HORIZON: f64 = 1e4;

/// The settings that fix the initial network. Its step size and radius are still to be chosen.
pub(super) fn network(args: &SimulateArgs, features: &Features) -> Result<LearnerConfig> {
    let (learner, method) = (&args.learner, &args.method);
    features.check_size()?;
    let shape = shape(features.len(), learner.width(), learner.depth())?;
    let (mut config, activation) = match learner.algorithm {
        Some(Algorithm::Gtd) => (LearnerConfig::gtd(shape), Activation::Relu),
        _ => (LearnerConfig::td(shape), Activation::FastElu),
    };
    config.activation = learner.activation.unwrap_or(activation);
    config.output_scale = method.output_scale.map_or(config.output_scale, Into::into);
    // GTD's N(0, 1/d) gives a one-hot input weights so small that noise swamps them.
    let variance = if features.is_one_hot() {
        1.0
    } else {
        config.initial_variance
    };
    config.initial_variance = method.initial_variance.unwrap_or(variance);
    config.mirrored = method.mirrored;
    config.regulariser = method.upsilon.unwrap_or(0.0);
    config.averaged = method.iterate == Some(Iterate::Average);
    config.batches = method.batch.is_some_and(|batch| batch > 1);
    Ok(config)
}

/// The sizes of things in a problem, from which a step size and a radius follow.
pub(super) struct Survey {
    reward: f64,
    importance_ratio: f64,
    /// ‖∇f‖² at the initial weights.
    squared_gradient: f64,
    /// The number of values that the network has to hold.
    points: usize,
    horizon: f64,
}

impl Survey {
    /// Before any sample, for a network that has to hold so many `points`.
    pub fn new(points: usize, discount: f64) -> Self {
        Self {
            // The initial network's values are of this size whatever the rewards.
            reward: 1.0,
            importance_ratio: 1.0,
            squared_gradient: 1e-12,
            points,
            horizon: (1.0 / (1.0 - discount)).min(LONGEST_HORIZON),
        }
    }

    pub fn take(
        args: &SimulateArgs,
        problem: &Problem,
        features: &Features,
        config: &LearnerConfig,
    ) -> Result<Self> {
        let states = problem.table().map_or(0, |mdp| mdp.states());
        let mut survey = Self::new(
            features.len().max(states * features.blocks()),
            problem.discount,
        );
        let weighted = args.backup() == Backup::State && args.sampling != Sampling::Population;
        let mut learner = start_learner(config, args.seed)?;
        let mut sampler = Sampler::markov(problem.environment(), Stream::Samples.of(args.seed));
        for index in 0..SURVEY {
            let sample = sampler.sample();
            survey.see(
                sample.reward,
                if weighted {
                    sample.importance_ratio()
                } else {
                    1.0
                },
            );
            if index % (SURVEY / GRADIENTS) == 0 {
                survey.see_gradient(&mut learner, &features.of(&sample.state, sample.action))?;
            }
        }
        Ok(survey)
    }

    pub fn see(&mut self, reward: f64, importance_ratio: f64) {
        self.reward = self.reward.max(reward.abs());
        self.importance_ratio = self.importance_ratio.max(importance_ratio);
    }

    /// Takes in the gradient of a new `learner` at these `inputs`.
    pub fn see_gradient(&mut self, learner: &mut Learner, inputs: &[f32]) -> Result<()> {
        let mut gradient = vec![0.0; learner.config().shape.weights()];
        learner.network()?.gradient(inputs, &mut gradient)?;
        let squared = gradient.iter().map(|&slope| f64::from(slope * slope)).sum();
        self.squared_gradient = self.squared_gradient.max(squared);
        Ok(())
    }

    pub fn step_size(&self) -> f32 {
        (FIRST_STEP / (self.squared_gradient * self.importance_ratio)) as f32
    }

    /// N separate values of size v lie √N · v / ‖∇f‖ from the initial weights.
    pub fn radius(&self) -> f32 {
        (ROOM * self.reward * self.horizon * (self.points as f64 / self.squared_gradient).sqrt())
            as f32
    }
}

/// The steps that the run takes: one for each batch.
pub(super) fn updates(args: &SimulateArgs) -> u64 {
    args.steps() / args.method.batch.map_or(1, u64::from)
}

pub(super) fn follows_theorem(args: &SimulateArgs) -> bool {
    matches!(
        args.method.schedule,
        Some(Decay::Theorem | Decay::TheoremDelayed)
    )
}

/// The schedule of the flags. The theorems of Ke, Wen and Zhang need `smallest_eigenvalue`, λ₀.
pub(super) fn schedule(
    args: &SimulateArgs,
    discount: f64,
    survey: &Survey,
    smallest_eigenvalue: Option<f64>,
) -> Result<Schedule> {
    let (given, method) = (args.learner.step_size, &args.method);
    let decay = method.schedule.unwrap_or(if given.is_some() {
        Decay::Constant
    } else {
        Decay::Linear
    });
    let theorem = follows_theorem(args);
    ensure!(
        !theorem || given.is_none(),
        "a theorem's schedule sets the step size, so leave out --step-size"
    );
    ensure!(
        method.decay_steps.is_none() || !(theorem || decay == Decay::Constant),
        "--decay-steps is for --schedule harmonic, square-root or linear"
    );
    ensure!(
        method.nu.is_none() || (theorem && args.backup().is_control()),
        "--nu is for the theorems' schedules of q, minimax and maximin"
    );
    let size = given.unwrap_or(survey.step_size());
    let updates = updates(args);
    let delay = method.decay_steps.unwrap_or(updates.div_ceil(100)) as f32;
    Ok(match decay {
        Decay::Constant => Schedule::constant(size),
        Decay::Harmonic => Schedule::harmonic(size, delay),
        Decay::SquareRoot => Schedule::square_root(size, delay),
        Decay::Linear => {
            let stair = method
                .decay_steps
                .unwrap_or(1)
                .max(updates.div_ceil(u32::MAX.into()));
            let stair = u32::try_from(stair).context("--decay-steps is too large")?;
            Schedule::linear(size, updates.div_ceil(stair.into()) as u32, stair)
        }
        Decay::Theorem | Decay::TheoremDelayed
            if args.learner.algorithm == Some(Algorithm::Gtd) =>
        {
            ensure!(
                decay == Decay::Theorem,
                "--algorithm gtd has --schedule theorem, but no theorem-delayed"
            );
            gtd_theorem(args, discount as f32)?
        }
        Decay::Theorem => td_theorem(args, discount, smallest_eigenvalue)?,
        Decay::TheoremDelayed => Schedule::harmonic(
            1.0,
            td_theorem(args, discount, smallest_eigenvalue)?.step_size(0),
        ),
    })
}

fn td_theorem(
    args: &SimulateArgs,
    discount: f64,
    smallest_eigenvalue: Option<f64>,
) -> Result<Schedule> {
    let eigenvalue = smallest_eigenvalue.context(
        "the theorem's step needs λ₀, which is exact only for a finite problem; estimate it with \
         `tinytd spectrum` and use --schedule harmonic",
    )?;
    ensure!(discount < 1.0, "the theorem's step needs a --gamma below 1");
    let gap = if args.backup().is_control() {
        args.method
            .nu
            .filter(|&nu| nu < 1.0)
            .context("the theorem's step needs --nu, between 0 and 1")?
    } else {
        (1.0 - discount) as f32
    };
    Ok(Schedule::td_theorem(gap, eigenvalue as f32)?)
}

fn gtd_theorem(args: &SimulateArgs, discount: f32) -> Result<Schedule> {
    let upsilon = args.method.upsilon.filter(|&upsilon| upsilon > 0.0);
    let upsilon = upsilon.context("GTD's theorems need an --upsilon above 0")?;
    Ok(match args.sampling {
        Sampling::Population => Schedule::gtd_population_theorem(discount, upsilon)?,
        Sampling::Markov | Sampling::Iid => Schedule::gtd_theorem(discount, upsilon)?,
    })
}

/// Says so if a run with a theorem's step size lies outside that theorem.
pub(super) fn theorem_note(
    args: &SimulateArgs,
    problem: &Problem,
    features: &Features,
) -> Option<String> {
    let mdp = problem.table().filter(|_| follows_theorem(args))?;
    if args.learner.algorithm == Some(Algorithm::Td) && mdp.behavior != mdp.target {
        return Some(
            "TD's theorem is on-policy, so this run lies outside it; see --on-policy".into(),
        );
    }
    // With one-hot features, (1 − ν)² Σ ⪰ γ² Σ* comes down to each action's probability.
    let rarest = mdp.behavior.iter().flatten().copied().fold(1.0, f64::min);
    let largest = 1.0 - problem.discount / rarest.sqrt();
    let nu = args.method.nu.filter(|_| features.is_one_hot())?;
    (nu > largest as f32).then(|| {
        format!(
            "this run lies outside the theorem, which here needs ν ≤ 1 − γ/√(the least probability \
             of an action) = {largest:.3}"
        )
    })
}
