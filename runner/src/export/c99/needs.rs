//! The memory that a C99 export needs.

use std::fmt;

use serde::Serialize;

use super::factory::Factory;

/// Sizes in bytes.
#[derive(Serialize)]
pub(super) struct Needs {
    ram: usize,
    /// The design and the factory state.
    model_flash: usize,
    /// One checkpoint. Each of the two slots must hold it.
    checkpoint: usize,
}

impl Needs {
    pub fn of(factory: &Factory) -> Self {
        let constants = [factory.design_words(), factory.learned(), factory.matrix()];
        let saved = factory.file.model().bytes().len();
        Self {
            ram: size_of_val(&*factory.state),
            model_flash: constants.into_iter().map(size_of_val).sum(),
            checkpoint: tinytd::checkpoint::record_bytes(saved as u32) as usize,
        }
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "RAM          {} bytes", self.ram)?;
        writeln!(
            f,
            "flash        {} bytes of model, beside the code",
            self.model_flash
        )
    }
}
