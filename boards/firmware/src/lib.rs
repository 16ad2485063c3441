//! Learning runs that the chips and the host both make, and must end with the same bits.
//!
//! Between them they have every method, backup, activation, schedule and encoding, depths from one
//! to three, and widths that do and do not fill the kernels' tiles.
#![no_std]

pub mod learners;
pub mod predictors;

use crc::{CRC_32_ISCSI, Crc, Digest};
use rand_core::Rng;
use tinytd::Error;

/// Whether this build is for a chip with floating-point hardware.
pub const HAS_FPU: bool = cfg!(target_abi = "eabihf");

/// Another polynomial than the models' own, over which a whole model would sum to a constant.
static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

/// A checksum of every answer that a run gave, and of all its state at the end.
pub struct Outcome(Digest<'static, u32>);

impl Default for Outcome {
    fn default() -> Self {
        Self(CHECKSUM.digest())
    }
}

impl Outcome {
    /// Takes in more bytes. It fits a learner's `save`.
    pub fn add(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0.update(bytes);
        Ok(())
    }

    pub fn finish(self) -> u32 {
        self.0.finalize()
    }
}

/// A number in [−1, 1).
pub fn signed(rng: &mut impl Rng) -> f32 {
    (rng.next_u32() >> 8) as f32 / (1 << 23) as f32 - 1.0
}
