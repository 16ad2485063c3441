//! What a model may take of a device's memory, and how it is shared out.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Feature, Settings};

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

#[derive(Clone, Debug)]
pub(super) struct Budget {
    ram: usize,
    /// The bytes beyond those of the smallest model.
    pub free: usize,
    /// The features of the baselines that every plan will be given.
    later: Vec<Feature>,
    /// The rows that will wait for a window's outcome, each with all of its features.
    replayed: usize,
}

impl Budget {
    /// Refuses a limit that no model of `task` can meet.
    pub fn new(task: &Task<'_>, ram: Option<usize>) -> Result<Self> {
        let ram = ram.unwrap_or(usize::MAX / 4);
        let mut budget = Self {
            ram,
            free: 0,
            later: Vec::new(),
            replayed: 0,
        };
        let mut least = Plan::of(task);
        // A constant, and room for one more and for a baseline's level for each head.
        least.features = vec![feature(Feature::CONSTANT, 0, 0.0); 2 + task.heads.len()];
        least.settings.solved = 2;
        least.settings.flags |= Settings::LSTD;
        budget.set_pending(task, &mut least);
        let needed = least.ram();
        ensure!(
            needed <= ram,
            "--ram {ram} is too little: these inputs and questions need at least {needed} bytes"
        );
        budget.free = ram - needed;
        budget.set_pending(task, &mut least);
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

    /// The same, less some `bytes` that are set aside.
    pub fn less(&self, bytes: usize) -> Self {
        Self {
            ram: self.ram - bytes,
            free: self.free - bytes,
            ..self.clone()
        }
    }

    /// The most features for each of so many `baselines`, which share half of the free RAM.
    pub fn baseline_features(&self, baselines: usize) -> usize {
        let bytes = 4 * (2 + self.replayed);
        (self.free / 2 / bytes / baselines).max(1)
    }

    /// Whether the part is so small that each stage's code counts.
    pub fn is_small(&self) -> bool {
        3 * self.ram <= CODE_FLASH + LEAST_FLASH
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
        self.ram_of(plan) + 4 * self.units() <= self.ram
    }

    /// Whether a whole plan fits in RAM.
    pub fn holds(&self, plan: &Plan) -> bool {
        self.ram_of(plan) <= self.ram
    }

    fn ram_of(&self, plan: &Plan) -> usize {
        let mut plan = plan.clone();
        plan.features.extend(&self.later);
        plan.ram()
    }

    /// How many more words a plan's stored form may have.
    pub fn flash_left(&self, plan: &Plan) -> usize {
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
