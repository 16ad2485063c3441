//! The status codes.

use core::ffi::c_char;

use crate::Error;
use crate::checkpoint::CheckpointError;

/// The result of a call: TINYTD_OK, or why it was refused.
pub type Status = i32;

/// The call succeeded.
pub const TINYTD_OK: Status = 0;
/// A pointer is null, or an argument is not one of the values listed for it.
pub const TINYTD_BAD_ARGUMENT: Status = 1;
/// A load failed halfway. Start again.
pub const TINYTD_NOT_STARTED: Status = 2;
/// An input is NaN or infinite.
pub const TINYTD_NON_FINITE: Status = 3;
/// A discount lies outside [0, 1].
pub const TINYTD_BAD_DISCOUNT: Status = 4;
/// An importance ratio is negative.
pub const TINYTD_NEGATIVE_RATIO: Status = 5;
/// An array has the wrong length, or a game has no action or too many.
pub const TINYTD_BAD_LENGTH: Status = 6;
/// The values have grown too large to step on.
pub const TINYTD_DIVERGED: Status = 7;
/// The model's question or method does not allow this call.
pub const TINYTD_UNSUPPORTED: Status = 8;
/// The saved model has another shape.
pub const TINYTD_WRONG_SHAPE: Status = 9;
/// The buffer, or the region of flash, is too small.
pub const TINYTD_TOO_SMALL: Status = 10;
/// The model was exported without the memory that learning takes.
pub const TINYTD_FROZEN: Status = 11;
/// The bytes are not a tinytd model.
pub const TINYTD_NOT_A_MODEL: Status = 12;
/// The model was written by a later release.
pub const TINYTD_LATER_VERSION: Status = 13;
/// The model is cut short or damaged, or the flash holds no complete checkpoint.
pub const TINYTD_CORRUPT: Status = 14;
/// The call is for a predictor and the model is a learner, or the reverse.
pub const TINYTD_WRONG_KIND: Status = 15;
/// The saved model has another question, other columns or other settings.
pub const TINYTD_WRONG_QUESTION: Status = 16;
/// One of the flash's functions failed.
pub const TINYTD_FLASH_FAILED: Status = 17;
/// No checkpoint has been saved yet.
pub const TINYTD_EMPTY: Status = 18;
/// The flash's region or sizes break the rules of tinytd_flash.
pub const TINYTD_BAD_REGION: Status = 19;
/// What was written to flash reads back otherwise. The save before it is still there.
pub const TINYTD_WORN: Status = 20;
/// The self-test gave other bits here than on the host.
pub const TINYTD_MISMATCH: Status = 21;

/// A few words on `status`, for a log.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_status_text(status: Status) -> *const c_char {
    let text = match status {
        TINYTD_OK => c"ok",
        TINYTD_BAD_ARGUMENT => c"null pointer or bad argument",
        TINYTD_NOT_STARTED => c"not started",
        TINYTD_NON_FINITE => c"NaN or infinite input",
        TINYTD_BAD_DISCOUNT => c"discount outside [0, 1]",
        TINYTD_NEGATIVE_RATIO => c"negative importance ratio",
        TINYTD_BAD_LENGTH => c"wrong length",
        TINYTD_DIVERGED => c"values diverged",
        TINYTD_UNSUPPORTED => c"not a call for this model",
        TINYTD_WRONG_SHAPE => c"another shape",
        TINYTD_TOO_SMALL => c"buffer or region too small",
        TINYTD_FROZEN => c"no memory for learning",
        TINYTD_NOT_A_MODEL => c"not a tinytd model",
        TINYTD_LATER_VERSION => c"model from a later release",
        TINYTD_CORRUPT => c"cut short or damaged",
        TINYTD_WRONG_KIND => c"another kind of learner",
        TINYTD_WRONG_QUESTION => c"another question",
        TINYTD_FLASH_FAILED => c"flash driver failed",
        TINYTD_EMPTY => c"nothing saved",
        TINYTD_BAD_REGION => c"bad flash region or sizes",
        TINYTD_WORN => c"flash worn out",
        TINYTD_MISMATCH => c"other bits than on the host",
        _ => c"unknown status",
    };
    text.as_ptr()
}

/// Any status but [`TINYTD_OK`].
pub(super) struct Refusal(pub Status);

/// Runs the body of an exported function.
pub(super) fn status(body: impl FnOnce() -> Result<(), Refusal>) -> Status {
    body().map_or_else(|refusal| refusal.0, |()| TINYTD_OK)
}

/// What a pointer that may not be null points to.
pub(super) fn given<T>(pointer: Option<T>) -> Result<T, Refusal> {
    pointer.ok_or(Refusal(TINYTD_BAD_ARGUMENT))
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::NotStarted => TINYTD_NOT_STARTED,
            Error::NonFinite => TINYTD_NON_FINITE,
            Error::Discount => TINYTD_BAD_DISCOUNT,
            Error::NegativeRatio => TINYTD_NEGATIVE_RATIO,
            Error::Length { .. } | Error::Actions => TINYTD_BAD_LENGTH,
            Error::Diverged => TINYTD_DIVERGED,
            Error::Setting(_) => TINYTD_UNSUPPORTED,
            Error::Shape { .. } => TINYTD_WRONG_SHAPE,
            Error::Capacity { .. } | Error::Full => TINYTD_TOO_SMALL,
            Error::Frozen => TINYTD_FROZEN,
            Error::NotAModel => TINYTD_NOT_A_MODEL,
            Error::Version { .. } => TINYTD_LATER_VERSION,
            Error::Corrupt => TINYTD_CORRUPT,
            Error::WrongKind => TINYTD_WRONG_KIND,
            Error::WrongQuestion => TINYTD_WRONG_QUESTION,
            Error::Io => TINYTD_FLASH_FAILED,
        })
    }
}

impl<E> From<CheckpointError<E>> for Refusal {
    fn from(error: CheckpointError<E>) -> Self {
        Self(match error {
            CheckpointError::Model(error) => return error.into(),
            CheckpointError::Empty => TINYTD_EMPTY,
            CheckpointError::Damaged => TINYTD_CORRUPT,
            CheckpointError::Region | CheckpointError::Granularity => TINYTD_BAD_REGION,
            CheckpointError::TooSmall { .. } => TINYTD_TOO_SMALL,
            CheckpointError::Worn => TINYTD_WORN,
            CheckpointError::Flash(_) => TINYTD_FLASH_FAILED,
        })
    }
}
