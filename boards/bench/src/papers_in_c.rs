//! The papers' TD step as the C99 export takes it: one whole `observe`, and the reward after it.

use core::hint::black_box;

use tinytd::{Activation, Shape};

use crate::ring::{Ring, relative_error, value};
use crate::{Case, Meter, STATES, Subject, Work, peer};

const INPUTS: usize = 16;

type Step = extern "C" fn(features: &[f32; INPUTS], reward: f32) -> f32;

unsafe extern "C" {
    safe fn bench_start_td_relu();
    safe fn bench_step_td_relu(features: &[f32; INPUTS], reward: f32) -> f32;
    safe fn bench_start_td_tanh();
    safe fn bench_step_td_tanh(features: &[f32; INPUTS], reward: f32) -> f32;
}

pub fn run(meter: &mut impl Meter, ring: &Ring<INPUTS>, has_fpu: bool) {
    let networks: [(_, extern "C" fn(), Step); 2] = [
        (Activation::Relu, bench_start_td_relu, bench_step_td_relu),
        (
            Activation::FastTanh,
            bench_start_td_tanh,
            bench_step_td_tanh,
        ),
    ];
    for (activation, start, step) in networks.into_iter().take(1 + usize::from(has_fpu)) {
        let case = Case {
            shape: Shape::new(INPUTS, 64, 1),
            activation,
            work: Work::TdInC,
        };
        if meter.wants(case) {
            let mut ours = Ours { step, ring };
            start();
            // The first row has no transition to learn from.
            ours.step(STATES - 1);
            meter.compare(case, &mut ours, peer::builds(case, ring));
        }
    }
}

struct Ours<'a> {
    step: Step,
    ring: &'a Ring<INPUTS>,
}

impl Subject for Ours<'_> {
    fn step(&mut self, state: usize) {
        let (features, reward, _) = self.ring.transition(state);
        black_box((self.step)(features, reward));
    }

    fn error(&mut self) -> f32 {
        let transitions = (0..STATES).map(|state| self.ring.transition(state));
        relative_error(transitions.map(|(x, reward, _)| ((self.step)(x, reward), value(x))))
    }
}
