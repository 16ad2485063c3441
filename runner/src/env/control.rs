//! Gymnasium's CartPole and MountainCar, each with a fixed ε-greedy policy.

use rand::{Rng, RngExt};

use super::{Environment, Reading, Step};

/// ε, as in the experiments of Ke, Wen and Zhang.
const EXPLORATION: f64 = 0.1;

/// Changes a policy so that with probability ε it takes any action.
pub(super) fn explore(probabilities: &mut [f64]) {
    let any = EXPLORATION / probabilities.len() as f64;
    probabilities
        .iter_mut()
        .for_each(|p| *p = (1.0 - EXPLORATION) * *p + any);
}

fn epsilon_greedy(preferred: usize, probabilities: &mut [f64]) {
    probabilities.fill(0.0);
    probabilities[preferred] = 1.0;
    explore(probabilities);
}

/// A pole on a cart that is pushed left (0) or right (1). Each step until it falls pays 1.
pub(super) struct CartPole {
    time_limit: u64,
}

impl CartPole {
    pub const V0: Self = Self { time_limit: 200 };
    pub const V1: Self = Self { time_limit: 500 };

    const GRAVITY: f64 = 9.8;
    const POLE_MASS: f64 = 0.1;
    const TOTAL_MASS: f64 = 1.1;
    const HALF_LENGTH: f64 = 0.5;
    const FORCE: f64 = 10.0;
    const SECONDS: f64 = 0.02;
    const TRACK: f64 = 2.4;
    const FALLEN: f64 = 12f64.to_radians();
}

impl Environment for CartPole {
    fn readings(&self) -> Vec<Reading> {
        // The pole falls long before the cart nears the end of the track.
        vec![
            Reading::new("position", -0.5..=0.5),
            Reading::new("velocity", -2.0..=2.0),
            Reading::new("angle", -Self::FALLEN..=Self::FALLEN),
            Reading::new("angular_velocity", -3.0..=3.0),
        ]
    }

    fn actions(&self) -> usize {
        2
    }

    fn start(&self, state: &mut [f64], rng: &mut dyn Rng) {
        state.fill_with(|| rng.random_range(-0.05..0.05));
    }

    fn step(&self, state: &mut [f64], action: usize, _: &mut dyn Rng) -> Step {
        let (velocity, spin) = (state[1], state[3]);
        let (sin, cos) = libm::sincos(state[2]);
        let force = [-Self::FORCE, Self::FORCE][action];
        let lever = Self::POLE_MASS * Self::HALF_LENGTH / Self::TOTAL_MASS;
        let push = force / Self::TOTAL_MASS + lever * spin * spin * sin;
        let inertia = Self::HALF_LENGTH * 4.0 / 3.0 - lever * cos * cos;
        let spin_rate = (Self::GRAVITY * sin - cos * push) / inertia;
        let acceleration = push - lever * spin_rate * cos;
        let rates = [velocity, acceleration, spin, spin_rate];
        for (value, rate) in state.iter_mut().zip(rates) {
            *value += Self::SECONDS * rate;
        }
        let fell = state[0].abs() > Self::TRACK || state[2].abs() > Self::FALLEN;
        Step::new(1.0, fell)
    }

    /// Pushes the way the pole leans, which lasts some forty steps.
    fn behavior(&self, state: &[f64], probabilities: &mut [f64]) {
        epsilon_greedy(usize::from(state[2] > 0.0), probabilities);
    }

    fn time_limit(&self) -> Option<u64> {
        Some(self.time_limit)
    }
}

/// A weak car in a valley that drives left (0), coasts (1) or drives right (2). Each step costs 1.
pub(super) struct MountainCar;

impl MountainCar {
    const LEFT_WALL: f64 = -1.2;
    const RIGHT_WALL: f64 = 0.6;
    const GOAL: f64 = 0.5;
    const TOP_SPEED: f64 = 0.07;
    const FORCE: f64 = 0.001;
    const GRAVITY: f64 = 0.0025;
}

impl Environment for MountainCar {
    fn readings(&self) -> Vec<Reading> {
        vec![
            Reading::new("position", Self::LEFT_WALL..=Self::RIGHT_WALL),
            Reading::new("velocity", -Self::TOP_SPEED..=Self::TOP_SPEED),
        ]
    }

    fn actions(&self) -> usize {
        3
    }

    fn start(&self, state: &mut [f64], rng: &mut dyn Rng) {
        state.copy_from_slice(&[rng.random_range(-0.6..-0.4), 0.0]);
    }

    fn step(&self, state: &mut [f64], action: usize, _: &mut dyn Rng) -> Step {
        let drive = (action as f64 - 1.0) * Self::FORCE;
        let slope = Self::GRAVITY * libm::cos(3.0 * state[0]);
        let mut velocity = (state[1] + drive - slope).clamp(-Self::TOP_SPEED, Self::TOP_SPEED);
        let position = (state[0] + velocity).clamp(Self::LEFT_WALL, Self::RIGHT_WALL);
        if position == Self::LEFT_WALL {
            velocity = velocity.max(0.0);
        }
        state.copy_from_slice(&[position, velocity]);
        Step::new(-1.0, position >= Self::GOAL && velocity >= 0.0)
    }

    /// Drives the way the car is moving, which swings it out of the valley.
    fn behavior(&self, state: &[f64], probabilities: &mut [f64]) {
        epsilon_greedy(if state[1] < 0.0 { 0 } else { 2 }, probabilities);
    }

    fn time_limit(&self) -> Option<u64> {
        Some(200)
    }
}
