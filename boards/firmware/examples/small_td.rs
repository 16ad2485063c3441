//! Projected TD at 16-64-1 in a static, with its initial weights in flash: the least RAM that
//! this shape can take.
#![no_std]
#![no_main]

use board::ConstStaticCell;
use defmt::{println, unwrap};
use tinytd::{Fixed, Learner, fixed};
use tinytd_firmware::HAS_FPU;
use tinytd_firmware::learners::{ORIGIN, TD};

board::entry!(main);

type Td = Learner<fixed!(TD.config.footprint().without_origin())>;

static LEARNER: ConstStaticCell<Td> = ConstStaticCell::new(Learner::new(Fixed::new()));

fn main() {
    let learner = LEARNER.take();
    unwrap!(learner.start_at(&TD.config, &ORIGIN));
    println!(
        "outcome {=u32}",
        unwrap!(TD.for_chip(HAS_FPU).go_on(learner))
    );
    println!("learner {=usize}", size_of::<Td>());
    println!("stack {=usize}", board::peak_stack());
}
