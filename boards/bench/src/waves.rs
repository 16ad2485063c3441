//! Readings that go round a circle, for the predictors.

use core::f32::consts::TAU;

use crate::STATES;
use crate::ring::DISCOUNT;

pub struct Waves<const READINGS: usize>([[f32; READINGS]; STATES]);

impl<const READINGS: usize> Waves<READINGS> {
    /// Each reading is a sine wave that fits the ring, with a period and a phase of its own.
    pub fn new() -> Self {
        let wave = |state: usize, index: usize| {
            let turns = (4 + index % 5) * state % STATES;
            libm::sinf(TAU * turns as f32 / STATES as f32 + index as f32)
        };
        Self(core::array::from_fn(|state| {
            core::array::from_fn(|index| wave(state, index))
        }))
    }

    pub fn at(&self, state: usize) -> &[f32; READINGS] {
        &self.0[state % STATES]
    }

    /// The weighted average of one reading after `state`.
    pub fn coming(&self, state: usize, index: usize) -> f32 {
        let signals = (1..=STATES)
            .rev()
            .map(|ahead| self.at(state + ahead)[index]);
        signals.fold(0.0, |later, signal| {
            (1.0 - DISCOUNT) * signal + DISCOUNT * later
        })
    }
}
