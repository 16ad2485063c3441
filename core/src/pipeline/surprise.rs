//! How far the world is from behaving as predicted.
//!
//! The log says what is no surprise. While the model learns, each limit gives way to a world that
//! keeps pressing on it, and slowly comes back.

use super::maths::{greatest, least, within};
use super::records::{Head, RUNAWAY};
use super::state::{Expected, Recent};

/// A limit gives way while the surprise that it measures is over this.
const PRESSING: f32 = 0.8;
/// It does so by a factor of e in so many horizons, and comes back in so many. So the world presses
/// on it in one row of thirty, and passes it in far fewer.
const YIELDING_HORIZONS: f32 = 30.0;
const RETURNING_HORIZONS: f32 = 900.0;
/// The most that each gives way. A sensor that is stuck thus stays a surprise.
const MOST_CALMER: f32 = 100.0;
const MOST_BUSIER: f32 = 1e4;

impl Expected {
    /// The least activity and the greatest error that are no surprise now.
    #[inline]
    fn limits(&self, head: &Head) -> [f32; 2] {
        let [calm, busy] = head.expected;
        [calm / (1.0 + self.calm), busy * (1.0 + self.busy)]
    }

    /// The recent TD error over the greatest that is expected or, as with a stuck sensor, the least
    /// activity that is expected over the recent one.
    pub fn surprise(&self, head: &Head, recent: &Recent) -> f32 {
        let [calm, busy] = self.limits(head);
        let activity = greatest(recent.activity, calm * (1.0 / RUNAWAY));
        let too_busy = if busy > 0.0 { recent.error / busy } else { 0.0 };
        let too_calm = if activity > 0.0 { calm / activity } else { 0.0 };
        least(greatest(too_busy, too_calm), RUNAWAY)
    }

    #[inline]
    pub fn settle(&mut self, head: &Head, recent: &Recent) {
        let [calm, busy] = self.limits(head);
        give_way(
            &mut self.calm,
            PRESSING * recent.activity < calm,
            head.recency,
            MOST_CALMER,
        );
        give_way(
            &mut self.busy,
            busy > 0.0 && recent.error > PRESSING * busy,
            head.recency,
            MOST_BUSIER,
        );
    }
}

#[inline]
fn give_way(share: &mut f32, is_pressed: bool, recency: f32, most: f32) {
    if is_pressed || share.to_bits() != 0 {
        let rate = if is_pressed {
            1.0 / YIELDING_HORIZONS
        } else {
            -1.0 / RETURNING_HORIZONS
        };
        *share = within(*share + rate * recency * (1.0 + *share), 0.0, most);
    }
}
