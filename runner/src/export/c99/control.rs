//! What the templates need to know of a controller.

use serde::Serialize;
use tinytd::pipeline::{Controller, Design, Settings};

/// What decides its code.
#[derive(Serialize)]
pub(super) struct Kind {
    supported: bool,
    finds_ranges: bool,
    grids: u16,
    /// The length of each of its tables.
    table: usize,
}

impl Kind {
    pub fn of(design: &Design<'_>) -> Option<Self> {
        design.controller.first().map(|controller| Self {
            supported: design.settings.has(Settings::SUPPORTED),
            finds_ranges: design.inputs.iter().any(|input| input.spread == 0.0),
            grids: controller.grids,
            table: controller.knots as usize * usize::from(controller.actions),
        })
    }
}

/// The macros of its sizes.
pub(super) fn sizes(controller: &Controller) -> [(&'static str, usize); 3] {
    [
        ("CHOICES", controller.actions.into()),
        ("GRIDS", controller.grids.into()),
        ("LAG", controller.lag.into()),
    ]
}
