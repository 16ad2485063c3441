//! The features of a simulation in the form that a saved model carries.

use tinytd::pipeline::Neural;

use crate::env::Reading;
use crate::env::features::{Features, StateFeatures};
use crate::exact::bellman::Backup;
use crate::train::Encoder;

/// What makes `features` of raw readings, for a `backup` in which the opponent has so many `replies`.
pub(super) fn encoder(features: &Features, backup: Backup, replies: usize) -> Encoder {
    let range = |reading: &Reading| [reading.low as f32, reading.high as f32];
    let states = match features.states() {
        StateFeatures::Number(states) => Encoder::numbered(*states),
        StateFeatures::Table(rows) => Encoder::table(rows),
        StateFeatures::Grid(readings, cells) => Encoder::grid(readings.iter().map(range), *cells),
        StateFeatures::Scaled(readings) => Encoder::unit(readings.iter().map(range)),
    };
    let (method, replies) = match backup {
        Backup::State => return states,
        Backup::Pair => (Neural::PAIRS, 1),
        Backup::Max => (Neural::Q, 1),
        Backup::Minimax => (Neural::MINIMAX, replies),
        Backup::Maximin => (Neural::MAXIMIN, replies),
    };
    states.for_actions(method, features.blocks(), replies)
}
