//! Runs the self-test of each model that was exported to the folder `TINYTD_MODELS`.
#![no_std]
#![no_main]

use defmt::{println, unwrap};
use tinytd::{Learner, Next, Storage, Transition};

board::entry!(main);

/// Tests one model in a frame of its own, and then gives it to `more`. It lies on the stack, since
/// the smallest chip has no room for all of them at once.
macro_rules! self_test {
    ($name:ident: $type:ident $(, $more:expr)?) => {{
        mod $name {
            include!(concat!(env!("TINYTD_MODELS"), "/", stringify!($name), ".rs"));
        }
        #[inline(never)]
        fn run() {
            let (name, size) = (stringify!($name), size_of::<$name::$type>());
            let mut learner = const { $name::new() };
            let learner = core::hint::black_box(&mut learner);
            defmt::assert!($name::self_test(learner), "{=str} has other bits", name);
            $($more(learner);)?
            println!("{=str} {=usize}", name, size);
            println!("{=str}-stack {=usize}", name, board::peak_stack() - size);
        }
        board::stack::paint();
        run();
    }};
}

fn main() {
    self_test!(frozen_v2: Predictor);
    self_test!(v2: Predictor);
    self_test!(frozen_v1: Predictor);
    self_test!(v1: Predictor);
    self_test!(controller: Predictor);
    self_test!(controller_q: Predictor);
    self_test!(controller_logged: Predictor);
    self_test!(td: Predictor);
    self_test!(q: Predictor);
    self_test!(minimax: Predictor);
    self_test!(learner: Learner, play);
    self_test!(frozen_learner: Learner);
    self_test!(gtd: Predictor);
    self_test!(frozen_gtd: Predictor);
}

/// Solving a game takes more stack than any other step.
fn play(minimax: &mut Learner<impl Storage>) {
    let pairs = &[0.5; 16];
    let next = Next::Minimax { pairs, replies: 2 };
    unwrap!(minimax.step(&Transition::new(&pairs[..4], 1.0, 0.9, next)));
}
