//! The most that a model may take of a device.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Design, Settings};

use super::plan::Plan;
use crate::cost::Instructions;

type FlashOf = fn(&Design<'_>) -> usize;

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    /// Bytes of RAM while it learns.
    pub ram: Option<usize>,
    /// Bytes of flash, and how many a design takes. Only the export knows its code.
    pub flash: Option<(usize, FlashOf)>,
    /// Instructions in a Cortex-M0's worst step.
    pub instructions: Option<usize>,
}

impl Limits {
    pub fn with_ram(self, ram: Option<usize>) -> Self {
        Self { ram, ..self }
    }

    /// These with a quarter of each kept back.
    pub fn three_quarters(self) -> Self {
        let part = |limit: usize| limit / 4 * 3;
        Self {
            ram: self.ram.map(part),
            flash: self.flash.map(|(limit, of)| (part(limit), of)),
            instructions: self.instructions.map(part),
        }
    }

    /// Refuses a `plan` that passes one of them. `what` is the subject and verb of that sentence.
    pub fn check(&self, plan: &Plan, what: &str) -> Result<()> {
        for (flag, unit, limit, needed) in self.needs(plan) {
            ensure!(
                needed <= limit,
                "--{flag} {limit} is too little: {what} at least {needed} {unit}"
            );
        }
        Ok(())
    }

    pub fn hold(&self, plan: &Plan) -> bool {
        self.needs(plan).all(|(.., limit, needed)| needed <= limit)
    }

    /// How far `plan` passes them, as the sum of a share of each.
    pub fn excess(&self, plan: &Plan) -> f64 {
        let share = |(.., limit, needed): (_, _, usize, usize)| {
            needed.saturating_sub(limit) as f64 / limit.max(1) as f64
        };
        self.needs(plan).map(share).sum()
    }

    /// The bytes of flash and the instructions that `plan` leaves.
    pub fn left(&self, plan: &Plan) -> [usize; 2] {
        ["flash", "instructions"].map(|wanted| {
            let found = self.needs(plan).find(|&(flag, ..)| flag == wanted);
            found.map_or(usize::MAX, |(.., limit, needed)| {
                limit.saturating_sub(needed)
            })
        })
    }

    /// For each limit that there is, its flag, its unit, its size and what `plan` needs. The flash is
    /// the slowest to find, so it comes last.
    fn needs(&self, plan: &Plan) -> impl Iterator<Item = (&str, &str, usize, usize)> {
        let ram = self.ram.map(|limit| ("ram", "bytes", limit, plan.ram()));
        let time = self.instructions.map(|limit| {
            let worst = Instructions::of(&plan.design(), true).worst;
            (
                "instructions",
                "instructions in the worst step",
                limit,
                worst,
            )
        });
        let flash = (self.flash.into_iter())
            .map(|(limit, of)| ("flash", "bytes", limit, of(&with_weights(plan).design())));
        ram.into_iter().chain(time).chain(flash)
    }
}

/// `plan` with room for its network's weights, which it may not have yet.
fn with_weights(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    if plan.settings.has(Settings::NETWORK) {
        let (features, units) = (plan.features.len(), usize::from(plan.settings.units));
        plan.hidden = vec![0.0; features * units];
        plan.output = vec![0.0; plan.heads.len() * (features + units)];
        plan.clockless.clear();
    }
    plan
}
