//! Between the network's output, which works best near unit size, and the user's units.

use crate::codec::record;

/// A value is `offset + scale · f`, plus the signal if the predictor is anchored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Units {
    /// Zero until anything but zero has been seen.
    pub scale: f32,
    pub offset: Sum,
    /// The offset that goes with the averaged weights.
    pub average_offset: Sum,
    /// The mean of 1 − γ: how much of an error in the offset shows in one TD error.
    mean_termination: Sum,
    /// Whether the offset and scale were given, and so stay as they are.
    pub given: bool,
}

record!(Units {
    scale,
    offset,
    average_offset,
    mean_termination,
    given
});

impl Units {
    pub const ZERO: Self = Self {
        scale: 0.0,
        offset: Sum::new(0.0),
        average_offset: Sum::new(0.0),
        mean_termination: Sum::new(0.0),
        given: false,
    };

    /// Learns the values' common level directly. Through the network it would take 1 / (1 − γ)
    /// times as long as their differences. `earlier` counts the updates before this one.
    pub fn learn_offset(&mut self, td_error: f32, termination: f32, ratio: f32, earlier: u64) {
        let earlier = earlier as f32;
        let newest = 1.0 / (earlier + 1.0);
        self.mean_termination.approach(termination, newest);
        let rate = (ratio * (1.5 / (earlier + 1.5))).min(1.0);
        self.offset
            .add(rate * td_error / (self.mean_termination.value + newest));
    }
}

/// A compensated (Kahan) sum. Late in a long run the terms are below an `f32`'s resolution, and
/// `f64` is slow and large on a microcontroller.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub value: f32,
    lost: f32,
}

record!(Sum { value, lost });

impl Sum {
    pub const fn new(value: f32) -> Self {
        Self { value, lost: 0.0 }
    }

    fn add(&mut self, term: f32) {
        let term = term + self.lost;
        let value = self.value + term;
        self.lost = term - (value - self.value);
        self.value = value;
    }

    pub fn approach(&mut self, target: f32, rate: f32) {
        self.add(rate * (target - self.value));
    }
}
