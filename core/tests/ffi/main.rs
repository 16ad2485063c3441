//! The C interface against the safe one that it wraps.

mod flash;
#[allow(dead_code, reason = "the checkpoints' own tests use the rest")]
#[path = "../checkpoint/mock.rs"]
mod mock;
mod pipeline;

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "the pipeline's own tests use the rest")]
#[path = "../pipeline/rig.rs"]
mod rig;
#[allow(dead_code, reason = "the pipeline's own tests use the rest")]
#[path = "../pipeline/samples.rs"]
mod samples;

use std::collections::HashSet;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

use tinytd::ffi::*;
use tinytd::{
    Buffer, Discount, Learner, LearnerConfig, Next, Predictor, PredictorConfig, Shape, Transition,
};

type Words = Buffer<Vec<f32>>;

/// The model file of a predictor or a learner.
macro_rules! model {
    ($learner:expr) => {{
        let mut bytes = Vec::<u8>::new();
        let sink = |part: &[u8]| {
            bytes.extend(part);
            Ok(())
        };
        $learner.save(b"labels", sink).unwrap();
        bytes
    }};
}
use model;

fn predictor(discount: f32) -> Predictor<Words> {
    let config = PredictorConfig::reward(2, Discount::PerStep(discount));
    let mut predictor = Predictor::new(Buffer::new(vec![0.0; config.footprint().words()]));
    predictor.start(&config, &mut tinytd::rng(1)).unwrap();
    predictor
}

fn learner() -> Learner<Words> {
    let config = LearnerConfig::td(Shape::new(2, 6, 2));
    let mut learner = Learner::new(Buffer::new(vec![0.0; config.footprint().words()]));
    learner.start(&config, &mut tinytd::rng(1)).unwrap();
    learner
}

/// A handle with the memory that it points into.
struct Running {
    handle: *mut Handle,
    memory: Vec<u8>,
    model: Vec<u8>,
}

const GUARD: u8 = 0xA5;

impl Running {
    /// Starts in a buffer that lies `offset` bytes into its allocation and is `short` too small.
    fn at(model: Vec<u8>, offset: usize, short: usize) -> Result<Self, Status> {
        let (mut handle, mut size) = (null_mut(), 0);
        let (bytes, length) = (model.as_ptr().cast(), model.len());
        // SAFETY: the pointers come from live vectors, with their lengths.
        unsafe {
            assert_eq!(tinytd_buffer_size(bytes, length, &mut size), TINYTD_OK);
            let mut memory = vec![GUARD; offset + size + 16];
            let buffer = memory.as_mut_ptr().add(offset).cast();
            match tinytd_start(&mut handle, buffer, size - short, bytes, length) {
                TINYTD_OK => Ok(Self {
                    handle,
                    memory,
                    model,
                }),
                status => Err(status),
            }
        }
    }

    fn new(model: Vec<u8>) -> Self {
        Self::at(model, 0, 0).unwrap()
    }

    fn get(&mut self) -> Option<&mut Handle> {
        // SAFETY: the handle points into `memory`, which lives as long as `self`.
        unsafe { self.handle.as_mut() }
    }

    fn observe(&mut self, readings: &[f32]) -> Result<f32, Status> {
        let (start, count, mut value) = (readings.as_ptr(), readings.len(), 0.0);
        // SAFETY: the pointer and count are a slice's.
        match unsafe { tinytd_observe(self.get(), start, count, 0, &mut value) } {
            TINYTD_OK => Ok(value),
            status => Err(status),
        }
    }

    fn saved(&mut self) -> Vec<u8> {
        let (handle, mut size) = (self.get().map(|handle| &*handle), 0);
        // SAFETY: nothing is written with a capacity of zero, and then there is room.
        unsafe {
            assert_eq!(
                tinytd_save(handle, null_mut(), 0, &mut size),
                TINYTD_TOO_SMALL
            );
            let mut bytes = vec![0; size];
            let status = tinytd_save(handle, bytes.as_mut_ptr().cast(), size, null_mut());
            assert_eq!(status, TINYTD_OK);
            bytes
        }
    }

    fn load(&mut self, bytes: &[u8]) -> Status {
        // SAFETY: the pointer and size are a slice's.
        unsafe { tinytd_load(self.get(), bytes.as_ptr().cast(), bytes.len()) }
    }
}

fn readings(step: usize) -> [f32; 2] {
    [(step % 7) as f32, (step % 5) as f32 - 2.0]
}

#[test]
fn a_predictor_gives_the_safe_bits_at_any_alignment_and_stays_in_its_buffer() {
    for offset in 0..9 {
        let mut safe = predictor(0.9);
        let mut c = Running::at(model!(safe), offset, 0).unwrap();
        for step in 0..200 {
            let expected = safe.observe(&readings(step), 0).unwrap();
            assert_eq!(c.observe(&readings(step)), Ok(expected));
            safe.reward(step as f32).unwrap();
            assert_eq!(tinytd_reward(c.get(), step as f32), TINYTD_OK);
            let learning = step % 30 != 17;
            safe.set_learning(learning).unwrap();
            assert_eq!(tinytd_set_learning(c.get(), learning), TINYTD_OK);
            if step % 30 == 7 {
                safe.gap();
                assert_eq!(tinytd_gap(c.get()), TINYTD_OK);
            } else if step % 30 == 11 {
                safe.terminate();
                assert_eq!(tinytd_terminate(c.get()), TINYTD_OK);
            } else {
                safe.importance_ratio(1.5).unwrap();
                assert_eq!(tinytd_importance_ratio(c.get(), 1.5), TINYTD_OK);
            }
        }
        assert_eq!(c.saved(), model!(safe));

        let (mut counters, mut value) = (Counters::default(), 0.0);
        // SAFETY: the pointers are to locals, with their lengths.
        unsafe {
            assert_eq!(tinytd_health(c.get(), &mut counters), TINYTD_OK);
            assert_eq!(
                tinytd_predict(c.get(), readings(1).as_ptr(), 2, &mut value),
                TINYTD_OK
            );
        }
        assert_eq!(
            (counters.updates, counters.gaps),
            (safe.health().updates, 7)
        );
        assert_eq!(Ok(value), safe.value(&readings(1)));
        let after = &c.memory[c.memory.len() - 16..];
        assert!(
            c.memory[..offset]
                .iter()
                .chain(after)
                .all(|&byte| byte == GUARD)
        );
    }
}

#[test]
fn a_learner_gives_the_safe_bits_for_every_backup() {
    let mut safe = learner();
    let mut c = Running::new(model!(safe));
    let (features, pairs) = ([0.6, -0.8], [1.0, 0.0, 0.0, 1.0, -1.0, 0.0, 0.6, 0.8]);
    let backups = [
        (TINYTD_NEXT_END, 0, Next::End),
        (TINYTD_NEXT_STATE, 2, Next::State(&pairs[..2])),
        (TINYTD_NEXT_MAX, 8, Next::Max(&pairs)),
        (
            TINYTD_NEXT_MINIMAX,
            8,
            Next::Minimax {
                pairs: &pairs,
                replies: 2,
            },
        ),
        (
            TINYTD_NEXT_MAXIMIN,
            8,
            Next::Maximin {
                pairs: &pairs,
                replies: 2,
            },
        ),
    ];
    for (next_kind, next_count, next) in backups {
        let expected = safe.step(&Transition::new(&features, 1.0, 0.9, next).with_ratio(1.5));
        let transition = Experience {
            features: features.as_ptr(),
            feature_count: 2,
            reward: 1.0,
            discount: 0.9,
            importance_ratio: 1.5,
            next_kind,
            next: if next_count == 0 {
                null()
            } else {
                pairs.as_ptr()
            },
            next_count,
            replies: 2,
        };
        let mut error = 0.0;
        // SAFETY: the pointers are to locals, with their lengths.
        assert_eq!(
            unsafe { tinytd_step(c.get(), Some(&transition), &mut error) },
            TINYTD_OK
        );
        assert_eq!(error, expected.unwrap().error);
    }
    assert_eq!(c.saved(), model!(safe));

    let mut network = safe.network().unwrap();
    let (mut value, mut action, mut steps, mut mix) = (0.0, 9, 0, [9.0; 2]);
    // SAFETY: the pointers are to locals, with their lengths.
    unsafe {
        tinytd_value(c.get(), features.as_ptr(), 2, &mut value);
        assert_eq!(Ok(value), network.value(&features));
        tinytd_greedy(c.get(), pairs.as_ptr(), 8, &mut action, &mut value);
        assert_eq!(Ok((action, value)), network.greedy(&pairs));
        tinytd_equilibrium(
            c.get(),
            pairs.as_ptr(),
            8,
            2,
            null_mut(),
            mix.as_mut_ptr(),
            &mut value,
        );
        tinytd_learner_health(c.get(), &mut steps, null_mut());
    }
    let solved = network.equilibrium(&pairs, 2).unwrap();
    assert_eq!(
        (value, &mix[..], steps),
        (solved.value(), solved.minimiser(), 5)
    );
}

#[test]
fn bad_calls_get_their_own_status_and_change_nothing() {
    let model = model!(predictor(0.9));
    assert_eq!(
        Running::at(model.clone(), 0, 1).err(),
        Some(TINYTD_TOO_SMALL)
    );
    let mut c = Running::new(model.clone());
    assert_eq!(c.observe(&[1.0]), Err(TINYTD_BAD_LENGTH));
    assert_eq!(tinytd_gap(None), TINYTD_BAD_ARGUMENT);
    // SAFETY: null is refused before it is read.
    unsafe {
        assert_eq!(
            tinytd_observe(c.get(), null(), 2, 0, null_mut()),
            TINYTD_BAD_ARGUMENT
        );
        assert_eq!(tinytd_step(c.get(), None, null_mut()), TINYTD_WRONG_KIND);
    }
    assert_eq!(c.load(&model!(predictor(0.5))), TINYTD_WRONG_QUESTION);
    assert_eq!(c.load(&model!(learner())), TINYTD_WRONG_KIND);
    assert_eq!(c.load(&model[..model.len() - 1]), TINYTD_CORRUPT);
    assert_eq!(c.load(b"time,value"), TINYTD_NOT_A_MODEL);
    assert_eq!(c.saved(), model);
    assert_eq!(c.observe(&[1.0, f32::NAN]), Err(TINYTD_NON_FINITE));
}

#[test]
fn a_model_can_be_saved_over_the_one_that_it_started_from() {
    let mut c = Running::new(model!(predictor(0.9)));
    for step in 0..50 {
        c.observe(&readings(step)).unwrap();
    }
    let (expected, out, size) = (c.saved(), c.model.as_mut_ptr(), c.model.len());
    assert_ne!(c.model, expected);
    let handle = c.get().map(|handle| &*handle);
    // SAFETY: the pointer and size are a live vector's, and a refused call writes nothing.
    unsafe {
        let shifted = tinytd_save(handle, out.add(1).cast(), size, null_mut());
        assert_eq!(shifted, TINYTD_BAD_ARGUMENT);
        assert_eq!(tinytd_save(handle, out.cast(), size, null_mut()), TINYTD_OK);
    }
    assert_eq!(c.model, expected);
    assert_eq!(c.saved(), expected);
}

#[test]
fn every_status_has_its_own_text() {
    // SAFETY: the texts are static C strings.
    let text = |status| unsafe { CStr::from_ptr(tinytd_status_text(status)) };
    let texts: HashSet<_> = (-1..=TINYTD_MISMATCH).map(text).collect();
    assert_eq!(texts.len(), TINYTD_MISMATCH as usize + 2);
}
