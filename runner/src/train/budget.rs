//! What a model may take of a device's memory, and how it is shared out.

use anyhow::Result;
use tinytd::pipeline::{Feature, Settings};

use super::dynamics::Plant;
use super::limits::Limits;
use super::plan::{Plan, feature};
use crate::task::Task;

/// The hidden units, and the most pending rows, where memory allows.
const UNITS: usize = 32;
const PENDING: usize = 16;
/// The bins of a profile: a day's quarters of an hour.
const BINS: usize = 96;
/// A discounted outcome is waited for over this many horizons, which hold 95% of its weight.
const WAITED_HORIZONS: f64 = 3.0;
/// With a limit on RAM, the stored model gets three times that less this, since the code needs it:
/// parts have about four times as much flash as RAM. It always gets `LEAST_FLASH`.
const CODE_FLASH: usize = 5 * 1024;
const LEAST_FLASH: usize = 7 * 1024;

/// More free RAM than this changes no choice.
const AMPLE_RAM: usize = 32 * 1024;
/// About the most bytes of flash, and instructions in a step, that a baseline's feature takes.
const BASELINE_FEATURE: [usize; 2] = [32, 2000];

#[derive(Clone)]
pub(super) struct Budget {
    pub limits: Limits,
    /// The bytes of flash and the instructions beyond those of the smallest model.
    left: [usize; 2],
    ram: usize,
    plant: Option<Plant>,
    /// The bytes beyond those of the smallest model.
    pub free: usize,
    /// The features of the baselines that every plan will be given.
    later: Vec<Feature>,
    /// The rows that will wait for a window's outcome, each with all of its features.
    replayed: usize,
}

impl Budget {
    /// Refuses a limit that no model of `task` can meet.
    pub fn new(task: &Task<'_>, limits: Limits) -> Result<Self> {
        let ram = limits.ram.unwrap_or(usize::MAX / 4);
        let mut budget = Self {
            limits,
            left: [0; 2],
            ram,
            plant: None,
            free: 0,
            later: Vec::new(),
            replayed: 0,
        };
        let mut least = Plan::of(task);
        // A constant, and room for one more and for a baseline's level for each head.
        least.features = vec![feature(Feature::CONSTANT, 0, 0.0); 2 + task.heads.len()];
        least.features[1] = feature(Feature::LEVEL, 0, 0.0);
        least.settings.solved = 2;
        budget.set_pending(task, &mut least);
        // Regression has more code than LSTD, and less state.
        let mut lstd = least.clone();
        lstd.settings.flags |= Settings::LSTD;
        let (subject, ram_only) = (
            "these inputs and questions need",
            Limits {
                ram: limits.ram,
                ..Limits::default()
            },
        );
        ram_only.check(&lstd, subject)?;
        least.settings.miss_rate = task
            .loaded
            .questions
            .interval
            .map_or(0.0, |it| (1.0 - it) as f32);
        if task.is_off_policy() {
            least.settings.flags |= Settings::LSTD;
        }
        least.finish();
        limits.check(&least, subject)?;
        (budget.free, budget.left) = (ram - lstd.ram(), limits.left(&least));
        budget.set_pending(task, &mut least);
        // A larger state takes more code to reach into.
        while budget.free > 0 && !budget.holds(&least) {
            budget.free = budget.free.min(AMPLE_RAM) / 2;
            budget.set_pending(task, &mut least);
        }
        if task.samples() {
            budget.replayed = least.settings.pending.into();
        }
        Ok(budget)
    }

    /// The same, for plans that will be given these features too.
    pub fn leaving_room_for(&self, later: impl Iterator<Item = Feature>) -> Self {
        Self {
            later: later.collect(),
            ..self.clone()
        }
    }

    /// The same, less what the dynamics of `task` take, if it has any.
    pub fn beside(&self, task: &Task<'_>, plant: Option<&Plant>) -> Self {
        let bytes = plant.map_or(0, |plant| plant.bytes(task));
        Self {
            ram: self.ram - bytes,
            free: self.free - bytes,
            plant: plant.cloned(),
            ..self.clone()
        }
    }

    /// The most features for each of so many `baselines`, which share half of the free RAM.
    pub fn baseline_features(&self, baselines: usize) -> usize {
        let bytes = 4 * (2 + self.replayed);
        let others = (self.left.iter().zip(BASELINE_FEATURE)).map(|(left, each)| left / each);
        (others.fold(self.free / bytes, usize::min) / 2 / baselines).max(1)
    }

    /// Whether the part is so small that each stage's code counts.
    pub fn is_small(&self) -> bool {
        let flash = self.limits.flash.map_or(3 * self.ram, |(flash, _)| flash);
        flash <= CODE_FLASH + LEAST_FLASH
    }

    /// The most hidden units.
    pub fn units(&self) -> usize {
        (self.free / 256 * 4).min(UNITS)
    }

    /// The most bins for each of so many `profiles`.
    pub fn bins(&self, profiles: usize) -> usize {
        (self.free / 48 / profiles.max(1)).clamp(4, BINS)
    }

    /// Whether a plan of least squares alone leaves room for a network's units.
    pub fn leaves_room(&self, plan: &Plan) -> bool {
        // With no log there is nothing to train them on.
        if plan.settings.has(Settings::SURVEYED) {
            return self.holds(plan);
        }
        self.whole(plan).ram() + 4 * self.units() <= self.ram && self.holds(plan)
    }

    /// Whether a whole plan keeps to the limits.
    pub fn holds(&self, plan: &Plan) -> bool {
        let mut plan = self.whole(plan);
        if !self.later.is_empty() {
            plan.settings.flags |= Settings::NETWORK;
        }
        self.plant.iter().for_each(|plant| plant.install(&mut plan));
        plan.finish();
        self.limits.hold(&plan)
    }

    fn whole(&self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        plan.features.extend(&self.later);
        plan
    }

    /// How many more words a plan's stored form may have, unless there is a limit on flash itself.
    pub fn flash_left(&self, plan: &Plan) -> usize {
        if self.limits.flash.is_some() {
            return usize::MAX;
        }
        let design = plan.design();
        let flash = (3 * self.ram).saturating_sub(CODE_FLASH).max(LEAST_FLASH);
        (flash / 4).saturating_sub(design.words().count() + design.layout().words)
    }

    /// Gives a plan the rows that wait for their outcomes.
    pub fn set_pending(&self, task: &Task<'_>, plan: &mut Plan) {
        /// A window's rows wait a little longer than it, so that each place is free in its turn.
        const WAITED_WINDOWS: f64 = 1.15;
        let wait = |head: usize| match task.is_sampled(head) {
            true => WAITED_WINDOWS * task.length(head) + 1.0,
            false => WAITED_HORIZONS * task.length(head),
        };
        let wait = (0..task.heads.len()).map(wait).fold(1.0, f64::max);
        // Windows learn from nothing else. An interval or a share is one number, and needs few.
        let wanted = match task.samples() {
            true => self.free / 1024,
            false => (self.free / 512 / task.heads.len()).min(PENDING / 2),
        };
        let mut pending = wanted.clamp(2, PENDING).min(wait.ceil() as usize);
        let mut stride = wait / pending as f64;
        if task.is_off_policy() {
            // The gradient correction is that of one step.
            (pending, stride) = (1, 0.0);
        }
        let settings = &mut plan.settings;
        settings.pending = pending as u16;
        // A row is kept at the first step after it is due, which adds half a row.
        settings.stride = ((stride - 0.5).max(0.0) * task.pace.row()) as f32;
        settings.stride_rows = stride.max(1.0) as f32;
    }
}
