//! The version-1 predictor.

use core::hint::black_box;

use tinytd::{Discount, Predictor, PredictorConfig, Scaling, Storage};

use crate::ring::{DISCOUNT, relative_error};
use crate::waves::Waves;
use crate::{Case, Meter, STATES, Subject, Work};

/// As many as the wall-following robot has: 24 sonars and the signal.
const READINGS: usize = 25;
/// 32 units on the readings and their trends, and no trace.
const PLAIN: PredictorConfig = {
    let mut config = PredictorConfig::signal(READINGS, Discount::PerStep(DISCOUNT));
    config.width = 32;
    config
};
const TRACED: PredictorConfig = {
    let mut config = PLAIN;
    config.trace_decay = 0.8;
    config
};

pub fn run(meter: &mut impl Meter) {
    measure::<tinytd::fixed!(PLAIN.footprint())>(meter, Work::Predictor, &PLAIN);
    measure::<tinytd::fixed!(TRACED.footprint())>(meter, Work::PredictorWithTrace, &TRACED);
    measure::<tinytd::fixed!(PLAIN.footprint())>(meter, Work::PredictorFrozen, &PLAIN);
}

#[inline(never)]
fn measure<S: Storage + Default>(meter: &mut impl Meter, work: Work, config: &PredictorConfig) {
    let case = Case {
        shape: config.shape(),
        activation: config.activation,
        work,
    };
    if !meter.wants(case) {
        return;
    }
    let mut ours = Ours {
        predictor: Predictor::new(S::default()),
        waves: Waves::new(),
    };
    let predictor = &mut ours.predictor;
    predictor
        .start(config, &mut tinytd::rng(1))
        .expect("the storage fits");
    // An exported predictor knows its readings' ranges, and has learned from a log.
    for index in 0..READINGS {
        predictor
            .set_scaling(index, &Scaling::range(-1.0, 1.0))
            .expect("the range is valid");
    }
    (0..2 * STATES).for_each(|state| ours.step(state));
    ours.predictor
        .set_learning(work != Work::PredictorFrozen)
        .expect("it was started");
    meter.compare(case, &mut ours, core::iter::empty::<Ours<S>>());
}

struct Ours<S> {
    predictor: Predictor<S>,
    waves: Waves<READINGS>,
}

impl<S: Storage> Ours<S> {
    fn observe(&mut self, state: usize) -> f32 {
        let readings = self.waves.at(state);
        self.predictor
            .observe(readings, 0)
            .expect("the readings are valid")
    }
}

impl<S: Storage> Subject for Ours<S> {
    fn step(&mut self, state: usize) {
        black_box(self.observe(state));
    }

    fn error(&mut self) -> f32 {
        relative_error(
            (0..STATES).map(|state| (self.observe(state), self.waves.coming(state, READINGS - 1))),
        )
    }
}
