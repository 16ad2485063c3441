//! The pipeline that a [`PredictorConfig`](crate::PredictorConfig) stands for.
//!
//! One recipe serves a predictor that starts from nothing and one that was stored in version 1 of the
//! format. The two have tables of the same sizes, so storage that was sized by a config also holds
//! the checkpoints that earlier firmware saved with that config.

mod design;
mod sizes;
mod survey;
mod terms;
mod version_1;

pub(crate) use design::{set_scaling, start};
pub(crate) use survey::{is_settling, resize_rewards, survey};
pub(crate) use version_1::Version1;
