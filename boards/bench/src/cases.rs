//! tinytd's side of each case, through its public interface.

use core::hint::black_box;

use tinytd::{
    Activation, Buffer, Fixed, Learner, LearnerConfig, Next, Schedule, Shape, Status, Storage,
    Transition,
};

use crate::ring::{DISCOUNT, Ring};
use crate::{Case, Meter, Subject, Work, peer, pipeline};

const SMALL: Shape = Shape::new(16, 64, 1);
const DEEP: Shape = Shape::new(16, 64, 2);
const WIDE: Shape = Shape::new(32, 1024, 1);

const HAS_FPU: bool = cfg!(any(target_abi = "eabihf", not(target_os = "none")));

const WORDS: usize = LearnerConfig::td(SMALL).footprint().words();

/// A caller's buffer that starts on a cache line, as the command line's do.
#[repr(align(64))]
struct Words([f32; WORDS]);

impl AsRef<[f32]> for Words {
    fn as_ref(&self) -> &[f32] {
        &self.0
    }
}

impl AsMut<[f32]> for Words {
    fn as_mut(&mut self) -> &mut [f32] {
        &mut self.0
    }
}

/// Measures every case that suits this target.
pub fn run(meter: &mut impl Meter) {
    let ring = &Ring::<16>::random();
    let case = |shape, activation, work| Case {
        shape,
        activation,
        work,
    };
    let relu = |shape, work| case(shape, Activation::Relu, work);

    for work in [Work::Td, Work::TdProjecting, Work::Value] {
        measure(meter, relu(SMALL, work), ring, Fixed::<16, 64>::new);
    }
    measure(
        meter,
        relu(SMALL, Work::Gtd),
        ring,
        Fixed::<16, 64, 0, 3>::new,
    );
    measure(meter, relu(SMALL, Work::TdInBuffer), ring, || {
        Buffer::new(Words([0.0; WORDS]))
    });
    pipeline::run(meter);
    #[cfg(feature = "c99")]
    {
        crate::papers_in_c::run(meter, ring, HAS_FPU);
        crate::least_squares::run(meter);
    }

    if HAS_FPU {
        measure(meter, relu(DEEP, Work::Td), ring, Fixed::<16, 64, 1>::new);
        // The last two exist for the C export's sake, and have no tuned kernels.
        let skipped = [
            Activation::Relu,
            Activation::FastGelu,
            Activation::FastSoftplus,
        ];
        for &activation in Activation::ALL.iter().filter(|any| !skipped.contains(any)) {
            measure(
                meter,
                case(SMALL, activation, Work::Td),
                ring,
                Fixed::<16, 64>::new,
            );
        }
    }
    if cfg!(not(target_os = "none")) {
        measure(
            meter,
            relu(WIDE, Work::Td),
            &Ring::<32>::random(),
            Fixed::<32, 1024>::new,
        );
    }
}

// Not inlined, so that the stack holds one learner at a time.
#[inline(never)]
fn measure<S: Storage, const INPUTS: usize>(
    meter: &mut impl Meter,
    case: Case,
    ring: &Ring<INPUTS>,
    storage: impl FnOnce() -> S,
) {
    if !meter.wants(case) {
        return;
    }
    let mut ours = Ours {
        learner: Learner::new(storage()),
        work: case.work,
        ring,
    };
    ours.learner
        .start(&config(case), &mut tinytd::rng(1))
        .expect("the storage fits");
    meter.compare(case, &mut ours, peer::builds(case, ring));
}

fn config(case: Case) -> LearnerConfig {
    let mut config = match case.work {
        Work::Gtd => LearnerConfig::gtd(case.shape),
        _ => LearnerConfig::td(case.shape),
    };
    config.activation = case.activation;
    // With no biases, units that are never negative are slow to unlearn a constant.
    config.mirrored = case.activation != Activation::Relu;
    config.schedule = Schedule::constant(0.5);
    // The weights need to move by about 5. With 30 the norm is still computed now and then.
    config.radius = if case.work == Work::TdProjecting {
        0.01
    } else {
        30.0
    };
    config
}

struct Ours<'a, S, const INPUTS: usize> {
    learner: Learner<S>,
    work: Work,
    ring: &'a Ring<INPUTS>,
}

impl<S: Storage, const INPUTS: usize> Ours<'_, S, INPUTS> {
    fn value(&mut self, features: &[f32]) -> f32 {
        let value = self
            .learner
            .network()
            .and_then(|mut network| network.value(features));
        value.expect("the features are valid")
    }
}

impl<S: Storage, const INPUTS: usize> Subject for Ours<'_, S, INPUTS> {
    fn step(&mut self, state: usize) {
        let (features, reward, next) = self.ring.transition(state);
        if self.work == Work::Value {
            black_box(self.value(features));
        } else {
            let transition = Transition::new(features, reward, DISCOUNT, Next::State(next));
            self.learner.step(&transition).expect("the step is valid");
        }
    }

    fn error(&mut self) -> f32 {
        let binds = self.learner.status() == Status::ProjectionBinding;
        assert_eq!(binds, self.work == Work::TdProjecting);
        let ring = self.ring;
        ring.error(|features| self.value(features))
    }
}
