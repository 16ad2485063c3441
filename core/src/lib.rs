//! Neural temporal-difference learning for microcontrollers: no heap, no panics, a few kB of RAM,
//! and the same bits on every target.
//!
//! There are two learners, on one engine:
//!
//! - [`Predictor`] takes raw readings and needs no tuning. It learns what a signal will average
//!   over a horizon, or what reward a policy will earn. Most firmware wants this one.
//! - [`Learner`] is the papers' methods as they give them: projected neural TD, Q-learning and
//!   minimax Q (Ke, Wen and Zhang, 2024), and neural GTD (Wai, Yang, Wang and Hong, 2020).
//!
//! Either keeps its numbers in a [`Storage`]: [`Fixed`] arrays that can be a zeroed static, or a
//! caller's [`Buffer`] when the shape is known only at run time. Either can be saved as a
//! [`Model`], which is also what `tinytd fit` writes on the host, and kept in flash
//! through power cuts by a [`checkpoint`].
//!
//! ```
//! use tinytd::{Discount, Fixed, Predictor, PredictorConfig};
//!
//! // What will the last of two readings average over the next ten steps or so?
//! const CONFIG: PredictorConfig = PredictorConfig::signal(2, Discount::PerStep(0.9));
//! let mut predictor: Predictor<tinytd::fixed!(CONFIG.footprint())> = Predictor::new(Fixed::new());
//! predictor.start(&CONFIG, &mut tinytd::rng(1))?;
//!
//! let mut temperature = 20.0;
//! for step in 0..20_000 {
//!     let power = if step % 100 < 50 { 1.0 } else { 0.0 };
//!     let coming = predictor.observe(&[power, temperature], 0)?;
//!     if step == 19_900 {
//!         // The heater has just come on, and the temperature does not show it yet.
//!         assert!(coming > temperature + 1.0);
//!     }
//!     temperature += 0.05 * (20.0 + 10.0 * power - temperature);
//! }
//! # Ok::<(), tinytd::Error>(())
//! ```
//!
//! # Features
//!
//! No feature changes a number.
//!
//! - `defmt`: `defmt::Format` for errors, settings and counters.

#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs)]

mod activation;
mod average;
pub mod checkpoint;
mod codec;
mod config;
#[doc(hidden)]
pub mod embedded;
mod error;
mod fingerprint;
pub mod game;
mod kernel;
mod learner;
mod method;
mod model;
mod network;
#[doc(hidden)]
pub mod pipeline;
mod predictor;
mod recipe;
mod shape;
mod slices;
#[cfg(feature = "source")]
#[doc(hidden)]
pub mod source;
mod storage;

pub use activation::Activation;
pub use config::{Discount, Encoding, PredictorConfig, Preset, Question, Scaling};
pub use error::{Error, Setting};
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub use kernel::InstructionSet;
pub use learner::{Batch, Learner, Status};
pub use method::{LearnerConfig, Method, Next, Origin, OutputScale, Schedule, Step, Transition};
pub use model::{Kind, Model, Persistent};
pub use network::{Network, rng};
pub use predictor::{Health, Predictor};
pub use shape::{Footprint, Shape};
pub use storage::{Buffer, Fixed, Storage};
