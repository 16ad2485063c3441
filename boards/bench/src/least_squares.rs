//! One update and answer of least squares: the C99 export's, and that of `rls.c` on CMSIS-DSP.

use core::hint::black_box;

use tinytd::{Activation, Shape};

use crate::ring::{Ring, relative_error, value};
use crate::{Case, Meter, STATES, Subject, Work};

const FEATURES: usize = 24;

/// Mirrors what each build of `rls.c` exports.
#[repr(C)]
struct Solver {
    start: extern "C" fn(),
    step: extern "C" fn(&[f32; FEATURES], f32) -> f32,
}

unsafe extern "C" {
    safe fn bench_start_solver();
    safe fn bench_step_solver(features: &[f32; FEATURES], reward: f32) -> f32;
    #[cfg(feature = "cmsis")]
    safe fn cmsis_build(index: usize) -> Option<&'static Solver>;
}

#[cfg(not(feature = "cmsis"))]
fn cmsis_build(_: usize) -> Option<&'static Solver> {
    None
}

#[inline(never)]
pub fn run(meter: &mut impl Meter) {
    let case = Case {
        shape: Shape::new(FEATURES, 1, 1),
        activation: Activation::Relu,
        work: Work::LeastSquares,
    };
    if !meter.wants(case) {
        return;
    }
    let ring = &Ring::random();
    // Ours finds the values from the rewards. The peer is told them.
    let ours = |state| {
        let (_, reward, next) = ring.transition(state);
        (bench_step_solver(next, reward), next)
    };
    let peers = (0..).map_while(|index| cmsis_build(index)).map(|solver| {
        (solver.start)();
        Side::warm(move |state| {
            let (features, ..) = ring.transition(state);
            ((solver.step)(features, value(features)), features)
        })
    });
    bench_start_solver();
    meter.compare(case, &mut Side::warm(ours), peers);
}

/// Takes a step, and gives the answer with the features that it is for.
struct Side<F>(F);

impl<'a, F: FnMut(usize) -> (f32, &'a [f32; FEATURES])> Side<F> {
    /// After one lap, so that no matrix is still full of zeros.
    fn warm(step: F) -> Self {
        let mut side = Self(step);
        (0..STATES).for_each(|state| side.step(state));
        side
    }
}

impl<'a, F: FnMut(usize) -> (f32, &'a [f32; FEATURES])> Subject for Side<F> {
    fn step(&mut self, state: usize) {
        black_box((self.0)(state).0);
    }

    fn error(&mut self) -> f32 {
        let answers = (0..STATES).map(&mut self.0);
        relative_error(answers.map(|(answer, features)| (answer, value(features))))
    }
}
