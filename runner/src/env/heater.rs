//! A heated room under a thermostat: what would a warmer setting cost?

use rand::Rng;

use super::{Environment, Reading, Step};
use crate::random::gaussian;

/// Seconds between the thermostat's decisions.
pub(super) const PERIOD: u64 = 300;

// Temperatures are in °C, and rates are per step.
const COMFORTABLE: f64 = 21.0;
const HEATING: f64 = 1.0;
const LEAK: f64 = 0.05;
const DRAUGHT: f64 = 0.1;
const USUAL_OUTSIDE: f64 = 10.0;
const OUTSIDE_DEVIATION: f64 = 2.0;
const OUTSIDE_MEMORY: f64 = 0.95;
/// A step of heating costs as much as a step this far from comfort.
const ENERGY_PRICE: f64 = 0.5;

const INSTALLED: Thermostat = Thermostat {
    set_point: 19.5,
    floor: 0.2,
};
const PROPOSED: Thermostat = Thermostat {
    set_point: 20.7,
    floor: 0.15,
};

/// Switches on (action 1) with a probability that falls smoothly through the set point.
struct Thermostat {
    set_point: f64,
    /// The least probability of either action, which bounds the importance ratios.
    floor: f64,
}

impl Thermostat {
    fn decide(&self, room: f64, probabilities: &mut [f64]) {
        let demand = 1.0 / (1.0 + libm::exp(room - self.set_point));
        let on = self.floor + (1.0 - 2.0 * self.floor) * demand;
        probabilities.copy_from_slice(&[1.0 - on, on]);
    }
}

/// The room leaks heat to wandering weather. The reward is minus discomfort and energy.
pub(super) struct Heater;

impl Environment for Heater {
    fn readings(&self) -> Vec<Reading> {
        vec![
            Reading::new("room", 15.0..=24.0),
            Reading::new("outside", 4.0..=16.0),
        ]
    }

    fn actions(&self) -> usize {
        2
    }

    fn start(&self, state: &mut [f64], rng: &mut dyn Rng) {
        state[0] = INSTALLED.set_point + gaussian(rng);
        state[1] = USUAL_OUTSIDE + OUTSIDE_DEVIATION * gaussian(rng);
    }

    fn step(&self, state: &mut [f64], action: usize, rng: &mut dyn Rng) -> Step {
        let (room, outside, power) = (state[0], state[1], action as f64);
        let gust = OUTSIDE_DEVIATION * (1.0 - OUTSIDE_MEMORY * OUTSIDE_MEMORY).sqrt();
        state[0] = room + HEATING * power - LEAK * (room - outside) + DRAUGHT * gaussian(rng);
        state[1] =
            USUAL_OUTSIDE + OUTSIDE_MEMORY * (outside - USUAL_OUTSIDE) + gust * gaussian(rng);
        let cost = (state[0] - COMFORTABLE).abs() + ENERGY_PRICE * power;
        Step::new(-cost, false)
    }

    fn behavior(&self, state: &[f64], probabilities: &mut [f64]) {
        INSTALLED.decide(state[0], probabilities);
    }

    fn target(&self, state: &[f64], probabilities: &mut [f64]) {
        PROPOSED.decide(state[0], probabilities);
    }
}
