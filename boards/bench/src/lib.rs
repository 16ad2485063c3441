//! The cases that the benchmark measures, shared by the host's program and the firmware.
#![no_std]

mod cases;
#[cfg(feature = "c99")]
mod least_squares;
#[cfg(feature = "c99")]
mod papers_in_c;
mod peer;
mod pipeline;
mod ring;
mod waves;

use core::fmt;

use tinytd::{Activation, Shape};

pub use cases::run;
pub use ring::STATES;

/// Laps of the ring after which a learner must be near the true values.
pub const LAPS: usize = 16;

/// What one step does.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "c99"), allow(dead_code))]
enum Work {
    /// Projected TD, well inside the ball.
    Td,
    /// The same in a caller's buffer, as through C and on the command line.
    TdInBuffer,
    /// Projected TD in a ball so small that it binds.
    TdProjecting,
    /// Projected TD through the export in C99.
    TdInC,
    Gtd,
    /// One forward pass.
    Value,
    /// `Predictor::observe` of the default learner.
    Default {
        heads: u8,
    },
    /// The same through its export in C99.
    DefaultInC {
        heads: u8,
    },
    /// That export's least squares alone.
    LeastSquares,
}

/// What is measured. It is written as `16-64-1/relu/td`.
#[derive(Clone, Copy)]
pub struct Case {
    shape: Shape,
    activation: Activation,
    work: Work,
}

impl Case {
    /// The name of the other side.
    pub fn peer(&self) -> &'static str {
        match self.work {
            Work::LeastSquares => "cmsis-dsp",
            _ => "rltools",
        }
    }

    /// How many steps are counted on a chip.
    pub fn measured(&self) -> usize {
        match self.work {
            // Least squares renews each of its 24 features' penalties once, one in 16 steps.
            Work::Default { .. } | Work::DefaultInC { .. } | Work::LeastSquares => 24 * 16,
            _ => 128,
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.work {
            Work::LeastSquares => write!(f, "{}-1/linear/", self.shape.inputs)?,
            _ => write!(f, "{}/{}/", self.shape, self.activation.name())?,
        }
        let work = match self.work {
            Work::Td => "td",
            Work::TdInBuffer => "td-buffer",
            Work::TdProjecting => "td-projecting",
            Work::Gtd => "gtd",
            Work::Value => "value",
            Work::Default { heads } => return write!(f, "default-{heads}"),
            Work::TdInC => "td-c99",
            Work::LeastSquares => "least-squares-c99",
            Work::DefaultInC { heads } => return write!(f, "default-{heads}-c99"),
        };
        f.write_str(work)
    }
}

/// One side of a case: a learner and its data.
pub trait Subject {
    /// The measured work, on the transition from `state`.
    fn step(&mut self, state: usize);

    /// The root mean square error of the estimates, where a constant scores 1.
    fn error(&mut self) -> f32;
}

/// A way to measure steps.
pub trait Meter {
    /// Whether to set `case` up at all.
    fn wants(&self, case: Case) -> bool;

    /// Measures tinytd's side, and each build of the peer in `peers`.
    fn compare(&mut self, case: Case, ours: &mut dyn Subject, peers: impl Iterator<Item: Subject>);
}
