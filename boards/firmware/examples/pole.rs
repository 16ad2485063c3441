//! Learns to balance a pole from nothing, in closed loop with a simulated cart.
//!
//! `TINYTD_MODEL` names the export of a controller that has learned nothing: see `docs/controller.md`.
#![no_std]
#![no_main]

mod model {
    include!(env!("TINYTD_MODEL"));
}

use board::ConstStaticCell;
use defmt::{println, unwrap};
use rand_core::Rng;

board::entry!(main);

/// It learns for so many steps of 20 ms, and is then tried for so many episodes.
const STEPS: u32 = 200_000;
const TRIALS: u32 = 20;
/// An episode is cut short after so many steps.
const LIMIT: u32 = 500;

static CONTROLLER: ConstStaticCell<model::Predictor> = ConstStaticCell::new(model::new());

fn main() {
    let (controller, rng) = (CONTROLLER.take(), &mut tinytd::rng(1));
    unwrap!(model::start(controller));
    println!("ram {=usize}", size_of::<model::Predictor>());
    let (mut steps, mut episodes) = (0, 0_u32);
    while steps < STEPS {
        let lasted = episode(controller, Cart::new(rng));
        (steps, episodes) = (steps + lasted, episodes + 1);
        if episodes.is_power_of_two() {
            println!("episode {=u32} lasted {=u32} steps", episodes, lasted);
        }
    }
    unwrap!(controller.set_exploration(0.0));
    for _ in 0..TRIALS {
        println!("trial {=u32}", episode(controller, Cart::new(rng)));
    }
}

/// Balances for as long as it can, and gives the steps that that was.
fn episode(controller: &mut model::Predictor, mut cart: Cart) -> u32 {
    for step in 1..=LIMIT {
        unwrap!(controller.observe(&cart.0, 0));
        cart.push([-10.0, 10.0][unwrap!(controller.choose(0))]);
        unwrap!(controller.reward(1.0));
        if cart.has_failed() {
            controller.terminate();
            return step;
        }
    }
    controller.gap();
    LIMIT
}

/// A cart of 1 kg with a pole of 1 m and 100 g: its position and velocity, and the pole's angle and spin.
struct Cart([f32; 4]);

impl Cart {
    fn new(rng: &mut impl Rng) -> Self {
        Self([(); 4].map(|()| 0.1 * (rng.next_u32() as f32 / u32::MAX as f32 - 0.5)))
    }

    /// Applies so many newtons for a step.
    fn push(&mut self, force: f32) {
        const LEVER: f32 = 0.1 * 0.5 / 1.1;
        let [_, velocity, angle, spin] = self.0;
        // The pole has fallen long before these series are off.
        let (sin, cos) = (
            angle - angle * angle * angle / 6.0,
            1.0 - angle * angle / 2.0,
        );
        let push = force / 1.1 + LEVER * spin * spin * sin;
        let spin_rate = (9.8 * sin - cos * push) / (0.5 * 4.0 / 3.0 - LEVER * cos * cos);
        let rates = [velocity, push - LEVER * spin_rate * cos, spin, spin_rate];
        for (value, rate) in self.0.iter_mut().zip(rates) {
            *value += 0.02 * rate;
        }
    }

    fn has_failed(&self) -> bool {
        self.0[0].abs() > 2.4 || self.0[2].abs() > 12_f32.to_radians()
    }
}
