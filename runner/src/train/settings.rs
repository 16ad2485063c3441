//! The choices that `fit` makes for itself.

use std::fmt;

use serde::{Serialize, Serializer};
use tinytd::{Encoding, Error, PredictorConfig};

use crate::heap::{self, Predictor};

/// One way to build, train and go on training a predictor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Settings {
    #[serde(serialize_with = "encoding_name")]
    pub encoding: Encoding,
    pub width: usize,
    /// Whether the units start so far from their kink that the network is linear.
    pub linear: bool,
    /// Whether the network adds to the signal's present value, and not to its mean.
    pub anchored: bool,
    /// Times that the log is replayed on the host.
    pub passes: usize,
    /// λ of the returns that are replayed.
    pub replay_trace_decay: f32,
    /// α on the device.
    pub step_size: f32,
    /// λ on the device.
    pub trace_decay: f32,
    /// Whether it answers with persistence while it learns, having shown no real gain over that.
    pub persistence_only: bool,
}

impl Settings {
    /// The predictor that asks `question` with these settings.
    pub(super) fn config(&self, question: &PredictorConfig) -> PredictorConfig {
        let mut config = *question;
        (config.encoding, config.width, config.anchored) =
            (self.encoding, self.width, self.anchored);
        (config.step_size, config.trace_decay) = (self.step_size, self.trace_decay);
        config.persistence_only = self.persistence_only;
        config
    }

    /// The network of `trained` in a new predictor, which goes on learning as these settings say.
    pub(super) fn deploy(&self, trained: &Predictor) -> Result<Predictor, Error> {
        let config = self.config(trained.config());
        let mut predictor = Predictor::new(heap::storage(config.footprint()));
        predictor.start_like(&config, trained)?;
        Ok(predictor)
    }

    /// The RAM that it takes on a device while it learns.
    pub(super) fn ram(&self, question: &PredictorConfig) -> usize {
        heap::predictor_ram(self.config(question).footprint())
    }
}

fn encoding_name<S: Serializer>(encoding: &Encoding, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match encoding {
        Encoding::Trends => "trends",
        Encoding::Knots(_) => "knots",
        _ => "standard",
    })
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.linear {
            true => write!(f, "linear in the readings")?,
            false => write!(f, "{} units on the readings", self.width)?,
        }
        match self.encoding {
            Encoding::Trends => write!(f, " and their trends")?,
            Encoding::Knots(knots) => write!(f, " at {knots} knots each")?,
            _ => {}
        }
        if self.anchored {
            write!(f, ", added to the present value")?;
        }
        write!(
            f,
            "; {} passes; then step size {} and lambda {}",
            self.passes, self.step_size, self.trace_decay
        )?;
        if self.persistence_only {
            write!(f, ", answering with persistence while it learns")?;
        }
        Ok(())
    }
}
