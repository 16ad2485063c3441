//! Whether LSTD needs whole traces, as it does where the observations hide some of the state.
//!
//! Short traces lean on the features and whole ones are noisier. So both learn from the first
//! transitions, and are scored on doubly robust returns from the values of the short ones. Those
//! thus stay unless their bias shows through the noise.

use anyhow::Result;
use tinytd::pipeline::Settings;

use crate::experience::{Ending, Task, Transition};
use crate::stats;

/// The transitions are cut into this many blocks, of which the first few only teach.
const BLOCKS: usize = 25;
const WARM_UP: usize = 5;
/// Blocks shorter than this say too little.
const SHORTEST_BLOCK: usize = 20;
/// Whole traces must lower the squared error by so many standard errors.
const STANDARD_ERRORS: f64 = 2.0;

/// Whether whole traces are clearly better. `values` gives, for traces that are whole or not and a
/// length of block, the values before and after each transition by what the earlier blocks taught.
pub(super) fn are_needed(
    task: &Task,
    early: &[Transition],
    values: impl Fn(bool, usize) -> Result<Vec<[f64; 2]>>,
) -> Result<bool> {
    let (block, discount) = (early.len() / BLOCKS, task.discount);
    if block < SHORTEST_BLOCK {
        return Ok(false);
    }
    let ratio = |step: &Transition| match task.off_policy {
        true => f64::from(step.importance_ratio),
        false => 1.0,
    };
    let ratios: Vec<f64> = early.iter().map(ratio).collect();
    // What the trace of a constant carries over each step.
    let mut trace = 1.0;
    let carry = |(step, ratio): (&Transition, &f64)| {
        let room = (f64::from(Settings::HEAVY_TRACE) / trace).max(1.0);
        let carried = discount * ratio.min(room) * f64::from(step.ending == Ending::Continues);
        trace = 1.0 + carried * trace;
        carried
    };
    let carried: Vec<f64> = early.iter().zip(&ratios).map(carry).collect();

    let (short, whole) = (values(false, block)?, values(true, block)?);
    let (mut gains, mut excess) = ([0.0; BLOCKS], 0.0);
    for at in (0..block * BLOCKS).rev() {
        let [value, next] = short[at];
        let error = f64::from(early[at].reward) + discount * next - value;
        excess = ratios[at] * error + carried[at] * excess;
        gains[at / block] += excess.powi(2) - (value + excess - whole[at][0]).powi(2);
    }
    let gains = &gains[WARM_UP..];
    Ok(stats::mean(gains) > STANDARD_ERRORS * stats::standard_error(gains))
}
