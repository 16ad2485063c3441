//! The two papers' methods as single steps, which own no weights: projected TD, Q-learning, minimax Q
//! and GTD.

mod ball;
mod config;
mod schedule;
mod steps;
mod transition;

pub use ball::Origin;
pub(crate) use ball::{Ball, Reach};
pub use config::{LearnerConfig, Method, OutputScale};
pub use schedule::Schedule;
pub(crate) use steps::Parts;
pub use transition::{Next, Step, Transition};
