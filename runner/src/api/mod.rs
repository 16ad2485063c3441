//! The commands as a library: [`fit`] a [`Model`] to logs, then [`predict`](Model::predict) with it
//! or [`export`](Model::export) it. The command line and the Python package call the same code.
//!
//! ```
//! use tinytd_runner::api::{self, FitRequest, Frame, Log, PredictRequest, Question, Values};
//!
//! // A room that warms and cools as its heater switches.
//! let heater: Vec<i64> = (0..600).map(|row| row * row / 3000 % 2).collect();
//! let warm = |room: &mut f64, &on: &i64| {
//!     *room += 0.1 * (15.0 + 8.0 * on as f64 - *room);
//!     Some(*room)
//! };
//! let room = heater.iter().scan(18.0, warm).collect();
//! let columns = [("heater", Values::Integers(heater)), ("room", Values::Doubles(room))];
//! let log = Log::from(Frame::new(columns)?);
//!
//! let request = FitRequest {
//!     question: Question {
//!         signal: vec!["room".into()],
//!         gamma: vec![0.8],
//!         ..Question::default()
//!     },
//!     ram: Some(2048),
//!     ..FitRequest::default()
//! };
//! let fitted = api::fit(&[log.clone()], &request, &api::quiet)?;
//! println!("{}", fitted.summary);
//! assert!(fitted.summary.device.ram_bytes <= 2048);
//!
//! let answers = fitted.model.predict(&log, &PredictRequest::default(), &api::quiet)?;
//! assert!(answers.column("value").unwrap().all(|room| (14.0..24.0).contains(&room)));
//!
//! let folder = tempfile::tempdir()?;
//! let target = api::Target::C99 {
//!     folder: folder.path().into(),
//!     name: "room".into(),
//! };
//! fitted.model.export(&target, false)?;
//! assert!(folder.path().join("room.c").exists());
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! Later releases may add fields to a request, so end each with `..Default::default()`. Messages
//! call a field by its flag: `time_unit` is `--time-unit`.

mod blank;
mod controlled;
mod evaluated;
mod fitting;
mod model;
mod predict;
mod stream;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

pub use self::blank::{Created, NewRequest, Outline, new};
pub use self::evaluated::policy_value;
pub use self::fitting::{FitRequest, Fitted, fit, parse_count};
pub use self::model::Model;
pub use self::predict::{PredictRequest, Predictions};
pub use self::stream::Stream;
pub use crate::cost::Instructions;
pub use crate::export::Target;
pub use crate::fit::{
    Device, Effect, Estimate, HeldError, Interval, Judgement, Outcome, PolicyValues, Prospect,
    Summary, WhatIf,
};
use crate::log::Source;
pub use crate::log::{
    DateOrder, Format, Frame, Length, LogArgs as Question, Mark, Range, Separator, TimeUnit, Value,
    Values,
};
pub use crate::output::Rendered;
pub use crate::predict::Options;
pub use crate::ram::parse_size;
pub use crate::train::{Algorithm, LearnerChoice};

/// Is told, from any thread, how far the work has come from 0 to 1, or NaN if that is unknown. It
/// stops the work by giving false.
pub type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// The [`Progress`] of a caller that does not watch.
pub fn quiet(_: f64) -> bool {
    true
}

/// Where rows come from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Log {
    /// A file in any form that the command reads. `-` is standard input.
    File(PathBuf),
    /// Columns in memory.
    Frame(Arc<Frame>),
}

impl From<Frame> for Log {
    fn from(frame: Frame) -> Self {
        Self::Frame(frame.into())
    }
}

impl Log {
    fn open(&self) -> Result<Source> {
        match self {
            Self::File(path) => Source::open(path),
            Self::Frame(frame) => Ok(Source::frame("the table", Arc::clone(frame))),
        }
    }

    fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::File(path) => Some(path),
            Self::Frame(_) => None,
        }
    }
}
