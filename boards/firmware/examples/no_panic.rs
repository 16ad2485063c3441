//! Uses the whole of the core on inputs that the compiler cannot see, with a panic handler that
//! cannot be linked. It links only if no path leads to a panic. It is never run.
#![no_std]
#![no_main]

use core::fmt::{Display, Write};
use core::hint::black_box;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use tinytd::checkpoint::{self, Checkpoints};
use tinytd::game::Payoffs;
use tinytd::{
    Activation, Batch, Buffer, Error, Fixed, Footprint, Learner, LearnerConfig, Model, Network,
    Origin, Persistent, Predictor, PredictorConfig, Scaling, Schedule, Shape, Storage, Transition,
};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn something_can_panic() -> !;
    }
    something_can_panic()
}

fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}

/// A value of which the compiler knows nothing.
fn any<T>() -> T {
    black_box(None).unwrap_or_else(|| halt())
}

/// Keeps the code that made `value`.
fn keep<T>(value: T) {
    black_box(value);
}

#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
#[cfg_attr(target_arch = "riscv32", riscv_rt::entry)]
fn main() -> ! {
    if cfg!(feature = "control") {
        keep(any::<&[f32]>()[any::<usize>()]);
        halt()
    }
    learner::<Fixed<3, 20, 1, 4>>(any());
    learner::<Buffer<&mut [f32]>>(any());
    predictor::<Fixed<7, 20, 0, 4, 64>>(any());
    predictor::<Buffer<&mut [f32]>>(any());
    network(any());
    settings(any(), any(), any());
    files();
    halt()
}

fn learner<S: Storage>(learner: &mut Learner<S>) {
    let origin: &'static Origin<3, 20, 1> = any();
    keep(learner.start(any(), &mut tinytd::rng(any())));
    keep(learner.start_from(any(), any(), any()));
    keep(learner.start_at(any(), origin));
    keep(learner.step(any()));
    let batch: &mut Batch<3, 4, 2> = any();
    keep(batch.push(&Transition::new(any(), any(), any(), any()).with_ratio(any())));
    keep(learner.step_batch(batch.iter()));
    keep(batch.is_full());
    batch.clear();
    keep(learner.network());
    keep(learner.dual_network());
    keep(learner.initial_network());
    keep((learner.config(), learner.steps(), learner.status()));
    keep(learner.save(any(), any::<fn(&[u8]) -> Result<(), Error>>()));
    keep(learner.load(any()));
    keep(learner.load_at(any(), origin));
    keep(learner.resume(any()));
    keep(learner.fingerprint(any()));
    checkpoints(learner);
}

fn predictor<S: Storage>(predictor: &mut Predictor<S>) {
    keep(predictor.start(any(), &mut tinytd::rng(any())));
    keep(predictor.set_scaling(any(), &Scaling::range(any(), any())));
    keep(predictor.observe(any(), any()));
    keep(predictor.reward(any()));
    keep(predictor.importance_ratio(any()));
    keep((predictor.choose(any()), predictor.action(any())));
    keep((predictor.set_exploration(any()), predictor.seed(any())));
    predictor.terminate();
    black_box(&mut *predictor).gap();
    black_box(&mut *predictor).begin_series();
    black_box(&mut *predictor).set_clock(any(), any());
    keep(predictor.answers());
    keep(predictor.what_if(any(), any(), any()));
    keep(predictor.last_ticks());
    keep((predictor.interval(any()), predictor.surprise()));
    keep(predictor.history_words());
    keep(predictor.swap_history(any()));
    keep(predictor.value(any()));
    keep(predictor.set_learning(any()));
    keep((predictor.is_learning(), predictor.health()));
    keep(predictor.save(any(), any::<fn(&[u8]) -> Result<(), Error>>()));
    keep(predictor.load(any()));
    keep(predictor.load_frozen(any()));
    keep(predictor.resume(any()));
    keep(predictor.fingerprint(any()));
    checkpoints(predictor);
}

fn network(network: &mut Network<'_>) {
    keep((network.shape(), network.positive_units()));
    network.weights().for_each(keep);
    keep(network.value(any()));
    keep(network.gradient(any(), any()));
    keep(network.greedy(any()));
    keep(network.equilibrium(any(), any()));
    keep(network.maximin(any(), any()));
    if let Ok(payoffs) = Payoffs::new(any(), any()) {
        let solved = black_box(payoffs.solve());
        keep((
            payoffs.maximin(),
            solved.value(),
            solved.maximiser(),
            solved.minimiser(),
        ));
    }
}

fn settings(shape: Shape, footprint: Footprint, schedule: Schedule) {
    keep((
        shape.weights(),
        footprint.words(),
        footprint.without_origin(),
    ));
    keep((LearnerConfig::td(shape), LearnerConfig::gtd(shape)));
    keep(any::<LearnerConfig>().footprint());
    keep(PredictorConfig::signal(any(), any()).stationary());
    keep(PredictorConfig::reward(any(), any()));
    keep(any::<PredictorConfig>().footprint());
    keep(any::<PredictorConfig>().frozen_footprint());
    keep(Origin::<3, 4, 1>::new(any(), any(), any()));
    keep(Buffer::<&mut [f32]>::new(any()));
    keep(any::<Activation>().name());
    keep(schedule.step_size(any()));
    keep((Schedule::constant(any()), Schedule::harmonic(any(), any())));
    keep((
        Schedule::square_root(any(), any()),
        Schedule::linear(any(), any(), any()),
    ));
    keep(Schedule::td_theorem(any(), any()));
    keep(Schedule::gtd_theorem(any(), any()));
    keep(Schedule::gtd_population_theorem(any(), any()));
}

fn files() {
    if let Ok(model) = Model::parse(any()) {
        keep((model.kind(), model.version(), model.labels(), model.bytes()));
        keep((model.footprint(), model.frozen_footprint()));
    }
    keep((
        checkpoint::find_in_dump(any()),
        checkpoint::record_bytes(any()),
    ));
    show(any::<Error>());
}

fn show(value: impl Display) {
    keep(write!(any::<&mut dyn Write>(), "{value}"));
}

fn checkpoints(learner: &mut impl Persistent) {
    if let Ok(mut checkpoints) = Checkpoints::new(Flash, any(), any()) {
        keep(checkpoints.save(learner));
        keep(checkpoints.restore(learner));
        keep(checkpoints.clear());
        keep(checkpoints.into_inner());
    }
}

/// A driver that may do anything.
struct Flash;

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        keep((offset, bytes));
        any()
    }

    fn capacity(&self) -> usize {
        any()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 2048;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        keep((from, to));
        any()
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        keep((offset, bytes));
        any()
    }
}
