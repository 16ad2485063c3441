//! The chips end the shared runs with the host's bits.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use tinytd::{Buffer, Footprint, Learner, Predictor};
use tinytd_firmware::{learners, predictors};

use crate::build::{OptLevel, firmware};
use crate::qemu::Log;
use crate::target::Target;

pub fn heap(footprint: Footprint) -> Buffer<Vec<f32>> {
    Buffer::new(vec![0.0; footprint.words()])
}

fn on_host(target: Target) -> Result<BTreeMap<&'static str, u32>> {
    let mut outcomes = BTreeMap::new();
    for run in learners::all() {
        let mut learner = Learner::new(heap(run.config.footprint()));
        outcomes.insert(run.name, run.for_chip(target.has_fpu()).on(&mut learner)?);
    }
    for run in predictors::ALL {
        let mut predictor = Predictor::new(heap(run.config.footprint()));
        outcomes.insert(run.name, run.for_chip(target.has_fpu()).on(&mut predictor)?);
        let learned = predictor.health().updates;
        ensure!(
            learned > 1000,
            "{} learned from only {learned} steps",
            run.name
        );
    }
    Ok(outcomes)
}

pub fn check(target: Target) -> Result<String> {
    let log = Log::of(&firmware("bits", target, OptLevel::Speed)?)?;
    let mut runs = 0;
    for (name, expected) in on_host(target)? {
        let found = log.numbers(name)?;
        let same = found.iter().all(|&outcome| outcome == u64::from(expected));
        ensure!(
            same,
            "{name} ended with {found:?}, and with {expected} on the host"
        );
        runs += found.len();
    }
    Ok(format!("{runs} runs end with the host's bits"))
}
