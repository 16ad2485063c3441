//! Why a checkpoint could not be saved or restored.

use core::fmt;

use crate::Error;

/// Why a checkpoint could not be saved or restored. `E` is the flash driver's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CheckpointError<E> {
    /// Nothing has been saved yet.
    Empty,
    /// There is no complete checkpoint: the first save was cut short, or the flash holds other data.
    Damaged,
    /// The learner refused the checkpoint, or has nothing to save.
    Model(Error),
    /// The region is not two or more whole erase blocks of the device.
    Region,
    /// The device's read or write size does not divide its erase size, or the buffer's size.
    Granularity,
    /// The model does not fit a slot.
    TooSmall {
        /// The size of a region that would do, in bytes.
        needed: u32,
    },
    /// What was written reads back otherwise. The save before it is still there.
    Worn,
    /// The driver failed. A word that is torn, and so cannot be read, does not count as that.
    Flash(E),
}

impl<E> From<Error> for CheckpointError<E> {
    fn from(error: Error) -> Self {
        Self::Model(error)
    }
}

impl<E: fmt::Debug> fmt::Display for CheckpointError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("nothing has been saved"),
            Self::Damaged => f.write_str("there is no complete checkpoint"),
            Self::Model(error) => error.fmt(f),
            Self::Region => f.write_str("the region must be two or more whole erase blocks"),
            Self::Granularity => f.write_str("the read or write size does not divide the buffer"),
            Self::TooSmall { needed } => write!(f, "the region must hold {needed} bytes"),
            Self::Worn => f.write_str("the flash does not keep what is written to it"),
            Self::Flash(error) => write!(f, "the flash driver failed: {error:?}"),
        }
    }
}

impl<E: fmt::Debug> core::error::Error for CheckpointError<E> {}
