//! Runs the self-test of each model that was simulated and exported to the folder `TINYTD_MODELS`.
#![no_std]
#![no_main]

use board::ConstStaticCell;
use defmt::{println, unwrap};
use tinytd::{Next, Transition};

board::entry!(main);

macro_rules! self_test {
    ($name:ident: $type:ident) => {{
        mod $name {
            include!(concat!(
                env!("TINYTD_MODELS"),
                "/",
                stringify!($name),
                ".rs"
            ));
        }
        static CELL: ConstStaticCell<$name::$type> = ConstStaticCell::new($name::new());
        let name = stringify!($name);
        let learner = CELL.take();
        defmt::assert!($name::self_test(learner), "{=str} has other bits", name);
        println!("{=str} {=usize}", name, size_of::<$name::$type>());
        println!("{=str}-stack {=usize}", name, board::stack::peak());
        learner
    }};
}

fn main() {
    // The peak of the stack only rises, so those that need the least go first.
    self_test!(predictor: Predictor);
    self_test!(frozen_predictor: Predictor);
    self_test!(td: Learner);
    self_test!(q: Learner);
    // Solving a game takes more stack than any other step.
    let (minimax, pairs) = (self_test!(minimax: Learner), &[0.5; 16]);
    let next = Next::Minimax { pairs, replies: 2 };
    unwrap!(minimax.step(&Transition::new(&pairs[..4], 1.0, 0.9, next)));
    self_test!(gtd: Learner);
    self_test!(frozen_gtd: Learner);
}
