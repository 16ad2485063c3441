//! Learners take the RAM that they should, and no large part of the stack.

use anyhow::{Result, ensure};
use tinytd::Learner;
use tinytd_firmware::learners::{INITIAL_WEIGHTS, POSITIVE_UNITS, TD};

use super::bits::heap;
use crate::budgets::Usage;
use crate::build::{OptLevel, firmware};
use crate::image::Image;
use crate::qemu::Log;
use crate::target::Target;

/// Half of what RLtools takes at 16-64-1.
const SMALL_TD_RAM: u64 = 4872;
const LARGE_STACK: u64 = 5120;

pub fn small_td(target: Target) -> Result<String> {
    let elf = firmware("small_td", target, OptLevel::Size)?;
    let log = Log::of(&elf)?;
    // The host keeps the initial weights in RAM.
    let mut learner = Learner::new(heap(TD.config.footprint()));
    learner.start_from(&TD.config, INITIAL_WEIGHTS.as_flattened(), POSITIVE_UNITS)?;
    let expected = TD.for_chip(target.has_fpu()).go_on(&mut learner)?;
    ensure!(
        log.number("outcome")? == u64::from(expected),
        "the bits are not the host's"
    );

    let usage = Usage {
        image: Image::of(&elf)?,
        stack: log.number("stack")?,
    };
    ensure!(
        usage.image.ram <= SMALL_TD_RAM,
        "over {SMALL_TD_RAM} bytes of RAM: {usage}"
    );
    usage.check("small-td", target)?;
    Ok(format!(
        "the learner is {} bytes; {usage}",
        log.number("learner")?
    ))
}

pub fn large(target: Target) -> Result<String> {
    let elf = firmware("large", target, OptLevel::Speed)?;
    let (stack, data) = (Log::of(&elf)?.number("stack")?, Image::of(&elf)?.data);
    ensure!(stack <= LARGE_STACK, "it took {stack} bytes of stack");
    ensure!(
        data < 256,
        "a static is not all zero, and takes {data} bytes of flash"
    );
    Ok(format!(
        "40 kB learners start, step, save and load in {stack} bytes of stack"
    ))
}
