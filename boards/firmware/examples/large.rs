//! Learners of over 40 kB in statics are started, stepped, saved and restored, to show that none
//! of that builds a copy on the stack.
#![no_std]
#![no_main]

#[path = "replays/ram.rs"]
mod ram;

use board::ConstStaticCell;
use defmt::{println, unwrap};
use tinytd::checkpoint::Checkpoints;
use tinytd::{
    Discount, Fixed, Learner, LearnerConfig, Model, Next, Persistent, Predictor, PredictorConfig,
    Shape, Transition, fixed,
};

type Ram = ram::Ram<FLASH_BYTES>;

board::entry!(main);

const GTD: LearnerConfig = LearnerConfig::gtd(Shape::new(8, 56, 2));
const SIGNAL: PredictorConfig = {
    let mut config = PredictorConfig::signal(16, Discount::PerStep(0.9));
    config.width = 160;
    config
};
const _: () = assert!(GTD.footprint().words() >= 10_000 && SIGNAL.footprint().words() >= 10_000);
const FLASH_BYTES: usize = 128 * 1024;

static LEARNER: ConstStaticCell<Learner<fixed!(GTD.footprint())>> =
    ConstStaticCell::new(Learner::new(Fixed::new()));
static PREDICTOR: ConstStaticCell<Predictor<fixed!(SIGNAL.footprint())>> =
    ConstStaticCell::new(Predictor::new(Fixed::new()));
static FLASH: ConstStaticCell<Ram> = ConstStaticCell::new(ram::Ram([0; FLASH_BYTES]));

fn main() {
    let flash = FLASH.take();

    let learner = LEARNER.take();
    unwrap!(learner.start(&GTD, &mut tinytd::rng(1)));
    let transition = Transition::new(&[0.3; 8], 1.0, 0.9, Next::State(&[-0.3; 8]));
    unwrap!(learner.step(&transition));
    round_trip(flash, learner, |learner| {
        unwrap!(learner.step(&transition)).value
    });
    unwrap!(learner.load(&newest(flash)));

    let predictor = PREDICTOR.take();
    unwrap!(predictor.start(&SIGNAL, &mut tinytd::rng(1)));
    for step in 0..40 {
        unwrap!(predictor.observe(&[(step % 7) as f32; 16], 0));
    }
    round_trip(flash, predictor, |predictor| {
        unwrap!(predictor.observe(&[1.0; 16], 0));
        unwrap!(predictor.value(&[2.0; 16]))
    });
    unwrap!(predictor.load(&newest(flash)));

    println!("stack {=usize}", board::peak_stack());
}

/// Checks that `step` gives the same after a restore as it did after the save.
fn round_trip<L: Persistent>(flash: &mut Ram, learner: &mut L, step: impl Fn(&mut L) -> f32) {
    let mut checkpoints = unwrap!(Checkpoints::new(flash, 0..FLASH_BYTES as u32, b""));
    unwrap!(checkpoints.save(learner));
    let first = step(learner);
    defmt::assert!(step(learner) != first);
    unwrap!(checkpoints.restore(learner));
    defmt::assert!(step(learner) == first);
}

fn newest(flash: &mut Ram) -> Model<'_> {
    unwrap!(Model::parse(
        unwrap!(tinytd::checkpoint::find_in_dump(&mut flash.0)).model
    ))
}
