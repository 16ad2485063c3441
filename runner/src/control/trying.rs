//! A controller that learns by trying, on the host.

use anyhow::{Context, Result, bail, ensure};

use super::blank::Blank;
use super::network;
use crate::model_file::ModelFile;
use crate::train::{Limits, Model, Plan};

/// The papers' step size falls in this many stairs.
const STAIRS: u64 = 200;

/// Makes the calls that firmware would: [`act`](Self::act) on each observation, then give the
/// [`reward`](Self::reward), and at the end of an episode [`terminate`](Self::terminate) or
/// [`truncate`](Self::truncate).
pub struct Trainer {
    request: Blank,
    plan: Plan,
    model: Model,
    taken: u64,
    /// The least and the greatest so far.
    rewards: [f32; 2],
}

impl Trainer {
    /// Starts from nothing.
    pub fn new(request: Blank) -> Result<Self> {
        let (plan, model) = request.start(Limits::default())?;
        Ok(Self {
            request,
            plan,
            model,
            taken: 0,
            rewards: [0.0; 2],
        })
    }

    /// Picks an action that has no bit in `forbidden`.
    pub fn act(&mut self, observation: &[f32], forbidden: u32) -> Result<usize> {
        let steps = self.request.steps.max(1);
        if self.taken.is_multiple_of(steps.div_ceil(STAIRS)) && !self.plan.neural.is_empty() {
            self.plan.neural[0].step_size = network::step_size(self.taken as f32 / steps as f32);
            self.model.design = self.plan.design().words().collect();
        }
        self.taken += 1;
        let mut pipeline = self.model.pipeline();
        let observed = pipeline.observe(observation, 0);
        observed.with_context(|| format!("the observation {observation:?} is refused"))?;
        match pipeline.choose(forbidden) {
            Err(tinytd::Error::Actions) => bail!("every action is forbidden"),
            Err(tinytd::Error::NonFinite) => Err(tinytd::Error::Diverged.into()),
            chosen => Ok(chosen?),
        }
    }

    /// Takes what followed that action.
    pub fn reward(&mut self, reward: f32) -> Result<()> {
        ensure!(reward.is_finite(), "a reward of {reward} is refused");
        let mut pipeline = self.model.pipeline();
        // A simulation has no faulty sensors, so a reward far beyond the others is believed.
        self.rewards = [self.rewards[0].min(reward), self.rewards[1].max(reward)];
        pipeline.expect_rewards(self.rewards[0], self.rewards[1]);
        (pipeline.reward(reward)).with_context(|| format!("a reward of {reward} is refused"))
    }

    /// Says that nothing follows.
    pub fn terminate(&mut self) {
        self.model.pipeline().terminate();
    }

    /// Says that the episode was cut short at this `observation`.
    pub fn truncate(&mut self, observation: &[f32]) {
        let mut pipeline = self.model.pipeline();
        pipeline.observe(observation, 0).ok();
        pipeline.gap();
    }

    /// The controller as it is now, which has been trying `what`. The ranges that it found become
    /// the design's.
    pub(crate) fn file(&self, what: &str) -> Result<ModelFile> {
        let (mut plan, mut model) = (self.plan.clone(), self.model.clone());
        let mut pipeline = model.pipeline();
        pipeline.gap();
        for (input, [centre, spread]) in plan.inputs.iter_mut().zip(pipeline.found_ranges()) {
            if input.spread == 0.0 && spread > 0.0 {
                (input.centre, input.spread) = (centre, spread);
            }
        }
        model.design = plan.design().words().collect();
        let mut pipeline = model.pipeline();
        pipeline.restart_scaling();
        pipeline.begin_series();
        *pipeline.counters() = Default::default();
        (self.request).file(&model, format!("{} steps of trying {what}", self.taken))
    }
}
