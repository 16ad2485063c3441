//! How far to believe a departure.

use bytemuck::{Pod, Zeroable};

use super::maths::{flush, within};

pub(super) const BANDS: usize = 6;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Gain {
    pub value: f32,
    pub evidence: f32,
}

impl Gain {
    pub fn learn(&mut self, claim: f32, credit: f32, prior: f32, rate: f32) {
        const PENALTY: f32 = 0.67;
        self.evidence = flush(self.evidence + rate * (claim * claim - self.evidence));
        let step = rate * (credit + PENALTY * (prior - self.value)) / (self.evidence + PENALTY);
        self.value = flush(within(self.value + step, 0.0, 1.0));
    }
}
