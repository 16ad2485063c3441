//! Runs the self-test of each model that was simulated and exported to the folder `TINYTD_MODELS`.
#![no_std]
#![no_main]

use board::ConstStaticCell;
use defmt::println;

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
        defmt::assert!($name::self_test(CELL.take()), "{=str} has other bits", name);
        println!("{=str} {=usize}", name, size_of::<$name::$type>());
    }};
}

fn main() {
    self_test!(td: Learner);
    self_test!(q: Learner);
    self_test!(minimax: Learner);
    self_test!(gtd: Learner);
    self_test!(frozen_gtd: Learner);
    self_test!(predictor: Predictor);
    self_test!(frozen_predictor: Predictor);
    println!("stack {=usize}", board::stack::peak());
}
