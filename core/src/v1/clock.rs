//! The time between observations.

use super::counters::{Counters, count};
use crate::codec::record;
use crate::config::{Discount, FORWARD_TICKS, PredictorConfig};

/// Only differences of the caller's ticks are used, so the clock may wrap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// Whether there was an observation since the last gap.
    pub running: bool,
    ticks: u32,
    /// The last step and its 1 − γ, which spare a steady clock the exponential.
    elapsed: u32,
    termination: f32,
}

record!(Clock {
    running,
    ticks,
    elapsed,
    termination
});

impl Clock {
    pub const ZERO: Self = Self {
        running: false,
        ticks: 0,
        elapsed: 0,
        termination: 0.0,
    };

    /// Moves to `ticks` and gives the step's 1 − γ, or `None` if a new run starts here.
    #[inline]
    pub fn advance(
        &mut self,
        ticks: u32,
        config: &PredictorConfig,
        health: &mut Counters,
    ) -> Option<f32> {
        let elapsed = ticks.wrapping_sub(core::mem::replace(&mut self.ticks, ticks));
        if !core::mem::replace(&mut self.running, true) {
            return None;
        }
        if let Discount::PerStep(_) = config.discount {
            return config.termination(elapsed);
        }
        if elapsed == 0 {
            count(&mut health.repeated_times);
        }
        if elapsed != self.elapsed {
            let Some(termination) = config.termination(elapsed) else {
                let back = elapsed > FORWARD_TICKS;
                count(if back {
                    &mut health.backward_times
                } else {
                    &mut health.long_steps
                });
                return None;
            };
            (self.elapsed, self.termination) = (elapsed, termination);
        }
        Some(self.termination)
    }
}
