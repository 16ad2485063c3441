//! The default learner's stages, against answers that are worked out in other ways.

mod clock;
#[path = "../common/mod.rs"]
mod common;
mod control;
mod least_squares;
mod network;
mod off_policy;
mod promises;
mod rig;
mod samples;
mod soak;
mod stored;
mod windows;
