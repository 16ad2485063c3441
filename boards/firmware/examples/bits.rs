//! Makes every shared run with a run-time shape, and some with a const-generic one too, and logs
//! the checksum of each.
#![no_std]
#![no_main]

use defmt::{println, unwrap};
use tinytd::{Buffer, Fixed, Learner, Predictor, fixed};
use tinytd_firmware::{HAS_FPU, learners, predictors};

board::entry!(main);

/// Makes a run on its own const-generic type, in a frame of its own so that one fits at a time.
macro_rules! with_fixed_shape {
    ($learner:ident, $run:expr) => {{
        #[inline(never)]
        fn run() {
            let mut learner: $learner<fixed!($run.config.footprint())> =
                const { $learner::new(Fixed::new()) };
            println!(
                "{=str} {=u32}",
                $run.name,
                unwrap!($run.for_chip(HAS_FPU).on(&mut learner))
            );
        }
        run()
    }};
}

fn main() {
    with_run_time_shapes();
    with_fixed_shape!(Learner, learners::TD);
    with_fixed_shape!(Learner, learners::Q);
    with_fixed_shape!(Learner, learners::MINIMAX);
    with_fixed_shape!(Learner, learners::GTD);
    with_fixed_shape!(Predictor, predictors::TRACKING);
    // This panics if the stack has overflowed.
    board::peak_stack();
}

#[inline(never)]
fn with_run_time_shapes() {
    let mut words = [0.0; 2304];
    for run in learners::all() {
        let mut learner = Learner::new(Buffer::new(&mut words[..]));
        println!(
            "{=str} {=u32}",
            run.name,
            unwrap!(run.for_chip(HAS_FPU).on(&mut learner))
        );
    }
    for run in predictors::ALL {
        let mut predictor = Predictor::new(Buffer::new(&mut words[..]));
        println!(
            "{=str} {=u32}",
            run.name,
            unwrap!(run.for_chip(HAS_FPU).on(&mut predictor))
        );
    }
}
