//! The time between observations.

use super::config::FORWARD_TICKS;
use super::health::count;
use super::{Discount, Health, PredictorConfig};
use crate::model::record;

/// Only differences of the caller's ticks are used, so the clock may wrap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// Whether there was an observation since the last gap.
    pub running: bool,
    ticks: u32,
    /// The last step and its 1 − γ, which spare a steady clock the exponential.
    elapsed: u32,
    fading: f32,
}

record!(Clock {
    running,
    ticks,
    elapsed,
    fading
});

impl Clock {
    pub const ZERO: Self = Self {
        running: false,
        ticks: 0,
        elapsed: 0,
        fading: 0.0,
    };

    /// Moves to `ticks` and gives the step's 1 − γ, or `None` if a new run starts here.
    #[inline]
    pub fn advance(
        &mut self,
        ticks: u32,
        config: &PredictorConfig,
        health: &mut Health,
    ) -> Option<f32> {
        let elapsed = ticks.wrapping_sub(core::mem::replace(&mut self.ticks, ticks));
        if !core::mem::replace(&mut self.running, true) {
            return None;
        }
        if let Discount::PerStep(_) = config.discount {
            return config.fading(elapsed);
        }
        if elapsed == 0 {
            count(&mut health.repeated_times);
        }
        if elapsed != self.elapsed {
            let Some(fading) = config.fading(elapsed) else {
                let back = elapsed > FORWARD_TICKS;
                count(if back {
                    &mut health.backward_times
                } else {
                    &mut health.long_steps
                });
                return None;
            };
            (self.elapsed, self.fading) = (elapsed, fading);
        }
        Some(self.fading)
    }
}
