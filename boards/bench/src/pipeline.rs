//! The default learner of `design.rs`, laid out as `tinytd export` does it.

use core::hint::black_box;

use tinytd::{Activation, Predictor, Shape};

use crate::ring::relative_error;
use crate::waves::Waves;
use crate::{Case, Meter, STATES, Subject, Work};

const READINGS: usize = 6;

/// Defines `start`, which gives a predictor's `observe`.
macro_rules! factory {
    ($stages:expr, $words:expr, $design:expr, $state:expr) => {
        use tinytd::embedded::{Embedded, Factory};
        use tinytd::pipeline::{Linked, Stages};

        use super::{Predictor, READINGS};

        struct Model;

        impl Linked for Model {
            const STAGES: Stages = Stages($stages);
        }

        impl Factory for Model {
            const DESIGN: &'static [u32] = &$design;
            const STATE: &'static [u32] = &$state;
        }

        pub fn start() -> impl FnMut(&[f32; READINGS]) -> f32 {
            let mut predictor = Predictor::new(Embedded::<Model, $words>::new());
            predictor.reset().expect("the storage fits");
            move |readings| {
                let answer = predictor.observe(readings, 0);
                answer.expect("the readings are valid")
            }
        }
    };
}

/// Defines `start_in_c` for the export in C99, from two functions of `twin.c`.
macro_rules! twin {
    ($start:ident, $observe:ident) => {
        #[cfg(feature = "c99")]
        pub fn start_in_c() -> impl FnMut(&[f32; READINGS]) -> f32 {
            unsafe extern "C" {
                safe fn $start();
                safe fn $observe(readings: &[f32; READINGS], first: &mut f32) -> core::ffi::c_int;
            }
            $start();
            |readings| {
                let mut answer = 0.0;
                assert!($observe(readings, &mut answer) == 0);
                answer
            }
        }
    };
}

mod one {
    include!(concat!(env!("OUT_DIR"), "/heads_1.rs"));
    twin!(bench_start_heads_1, bench_observe_heads_1);
}

mod four {
    include!(concat!(env!("OUT_DIR"), "/heads_4.rs"));
    twin!(bench_start_heads_4, bench_observe_heads_4);
}

pub fn run(meter: &mut impl Meter) {
    measure(meter, Work::Default { heads: 1 }, one::start);
    measure(meter, Work::Default { heads: 4 }, four::start);
    #[cfg(feature = "c99")]
    {
        measure(meter, Work::DefaultInC { heads: 1 }, one::start_in_c);
        measure(meter, Work::DefaultInC { heads: 4 }, four::start_in_c);
    }
}

#[inline(never)]
fn measure<F: FnMut(&[f32; READINGS]) -> f32>(
    meter: &mut impl Meter,
    work: Work,
    start: fn() -> F,
) {
    let case = Case {
        shape: Shape::new(24, 8, 1),
        activation: Activation::Relu,
        work,
    };
    if !meter.wants(case) {
        return;
    }
    let mut ours = Ours {
        observe: start(),
        waves: Waves::new(),
    };
    (0..2 * STATES).for_each(|state| ours.step(state));
    meter.compare(case, &mut ours, core::iter::empty::<Ours<F>>());
}

struct Ours<F> {
    /// Gives the first head's answer.
    observe: F,
    waves: Waves<READINGS>,
}

impl<F: FnMut(&[f32; READINGS]) -> f32> Subject for Ours<F> {
    fn step(&mut self, state: usize) {
        black_box((self.observe)(self.waves.at(state)));
    }

    fn error(&mut self) -> f32 {
        let Self { observe, waves } = self;
        relative_error((0..STATES).map(|state| (observe(waves.at(state)), waves.coming(state, 0))))
    }
}
