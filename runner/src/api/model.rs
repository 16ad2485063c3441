//! A model: its file, its contents and its export.

use std::fmt;
use std::path::Path;

use anyhow::Result;

use super::{Rendered, Target};
use crate::model_file::ModelFile;
use crate::{export, inspect, output};

/// A model of any release. It never changes: learning gives another.
#[derive(Clone)]
pub struct Model(pub(super) ModelFile);

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.0.labels.source).finish()
    }
}

impl Model {
    /// Reads a model, or a dump of a device's checkpoints.
    pub fn open(path: &Path) -> Result<Self> {
        ModelFile::open(path).map(Self)
    }

    /// The same from the bytes of the file.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        ModelFile::from_bytes(bytes).map(Self)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.model().bytes().to_vec()
    }

    /// Writes it whole or not at all, unless something other than a model is at `path`.
    pub fn save(&self, path: &Path) -> Result<()> {
        output::check_destinations([&path.to_owned()], [])?;
        self.0.save(path)
    }

    /// What it holds, and its health.
    pub fn inspect(&self) -> Result<Rendered> {
        Rendered::of(&inspect::model::describe(Path::new("the model"), &self.0)?)
    }

    /// Writes it as source for firmware, and gives the memory that it needs there. A `frozen` export
    /// only predicts.
    pub fn export(&self, target: &Target, frozen: bool) -> Result<Rendered> {
        Rendered::of(&export::export(&self.0, target, frozen)?)
    }
}
