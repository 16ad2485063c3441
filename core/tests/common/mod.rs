//! What the core's tests share.
#![allow(dead_code, reason = "each test binary uses a part")]

use rand_core::Rng;
use tinytd::{Buffer, Learner, LearnerConfig, Predictor, PredictorConfig, Storage};

pub type Heap = Buffer<Vec<f32>>;

/// A buffer full of garbage, as a caller's may be.
pub fn heap(words: usize) -> Heap {
    Buffer::new(vec![f32::NAN; words])
}

pub fn learner(config: &LearnerConfig, seed: u64) -> Learner<Heap> {
    let mut learner = Learner::new(heap(config.footprint().words()));
    learner.start(config, &mut tinytd::rng(seed)).unwrap();
    learner
}

pub fn predictor(config: &PredictorConfig, seed: u64) -> Predictor<Heap> {
    let mut predictor = Predictor::new(heap(config.footprint().words()));
    predictor.start(config, &mut tinytd::rng(seed)).unwrap();
    predictor
}

/// All of a learner's state.
pub fn learner_bytes(learner: &Learner<impl Storage>) -> Vec<u8> {
    let mut bytes = Vec::new();
    learner.save(b"labels", collect(&mut bytes)).unwrap();
    bytes
}

/// All of a predictor's state.
pub fn predictor_bytes(predictor: &Predictor<impl Storage>) -> Vec<u8> {
    let mut bytes = Vec::new();
    predictor.save(b"labels", collect(&mut bytes)).unwrap();
    bytes
}

fn collect(bytes: &mut Vec<u8>) -> impl FnMut(&[u8]) -> Result<(), tinytd::Error> {
    |part| {
        bytes.extend(part);
        Ok(())
    }
}

/// From −1 to 1.
pub fn uniform(rng: &mut impl Rng) -> f32 {
    (rng.next_u32() >> 8) as f32 / (1 << 23) as f32 - 1.0
}

/// A vector of about unit length.
pub fn features(length: usize, rng: &mut impl Rng) -> Vec<f32> {
    (0..length)
        .map(|_| uniform(rng) * (3.0 / length as f32).sqrt())
        .collect()
}
