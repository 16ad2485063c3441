//! The estimators of a config, and the memory that they take. It is worked out in constants, so that
//! it can size a static.

use crate::activation::Activation;
use crate::config::{PredictorConfig, Question};
use crate::error::{Error, Setting};
use crate::pipeline::{Draft, Neural};
use crate::shape::{Footprint, Shape};

/// The most features for least squares, whose time and memory grow as their square.
const MOST_SOLVED: usize = 40;
/// The widest layer that a pipeline's own network may have.
const MOST_UNITS: usize = 1024;
/// On-policy, the steps of the returns that this network learns from.
const RETURN_STEPS: usize = 2;

impl PredictorConfig {
    /// The size of the network.
    pub const fn shape(&self) -> Shape {
        Shape::new(self.features(), self.width, self.depth)
    }

    /// The storage that it needs to learn.
    pub const fn footprint(&self) -> Footprint {
        self.storage(false)
    }

    /// The storage that it needs only to predict.
    pub const fn frozen_footprint(&self) -> Footprint {
        self.storage(true)
    }

    const fn storage(&self, frozen: bool) -> Footprint {
        let words = match self.is_bounded() {
            true => self.design_words() + self.state_words(frozen),
            false => 0,
        };
        Footprint::flat(self.readings, words)
    }

    /// Refuses a config that makes no pipeline.
    pub(crate) fn check_all(&self) -> Result<(), Error> {
        self.check()?;
        self.shape().check()?;
        Setting::Shape.require(self.is_bounded())
    }

    const fn is_bounded(&self) -> bool {
        self.features() <= u16::MAX as usize
            && self.depth <= u8::MAX as usize
            && self.shape().weights() <= Shape::MAX_WEIGHTS
    }

    /// Whether only the papers' network can have its shape.
    pub(super) const fn is_papers(&self) -> bool {
        self.depth != 1 || self.width > MOST_UNITS || !matches!(self.activation, Activation::Relu)
    }

    /// Regression on returns needs them to be those of the policy that ran, and a signal's to be
    /// short beside its runs. A reward's episodes may well be cut sooner.
    pub(super) const fn is_lstd(&self) -> bool {
        self.off_policy || matches!(self.question, Question::Reward)
    }

    /// The features that least squares covers. Only standardised ones come in order of worth.
    pub(super) const fn solved(&self) -> usize {
        match self.features() - self.anchors() {
            _ if self.is_papers() => 0,
            all @ ..=MOST_SOLVED => all,
            _ if self.standardises() => MOST_SOLVED,
            _ => 0,
        }
    }

    pub(super) const fn pending(&self) -> usize {
        match self.off_policy {
            _ if self.is_papers() => 0,
            // The gradient correction is that of one step.
            true => 1,
            false => RETURN_STEPS,
        }
    }

    pub(crate) const fn design_words(&self) -> usize {
        let papers = size_of::<Neural>() / 4 + self.anchors() * self.features();
        Draft::words(self.readings, self.features()) + self.is_papers() as usize * papers
    }

    /// What the design's layout gives, table by table. A test holds the two together.
    pub(crate) const fn state_words(&self, frozen: bool) -> usize {
        let (features, solved, shape) = (self.features(), self.solved(), self.shape());
        // The single records; each input's change, scaler, reading and patience; and so on.
        let common = 45 + 7 * self.readings + features + self.memories() + solved;
        let (answering, learning) = if self.is_papers() {
            (features + shape.tape() + 2, features + 8)
        } else {
            let (output, lstd) = (features + self.width, self.is_lstd() as usize);
            let (matrix, spare) = match self.is_lstd() {
                true => (solved * solved, 2 * solved),
                false => (solved * (solved + 1) / 2, solved),
            };
            let traces = (1 + lstd) * solved + self.pending() * (6 + features);
            let spare = if spare > self.width {
                spare
            } else {
                self.width
            };
            let correction = self.off_policy as usize * output;
            (self.width + output, traces + matrix + correction + spare)
        };
        common + shape.weights() + answering + if frozen { 0 } else { 5 + learning }
    }
}
