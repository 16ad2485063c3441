//! The flags that limit what a model may take of a device.

use crate::api;

#[derive(clap::Args)]
pub(super) struct Budgets {
    /// The most RAM that the model may take on the device while it learns, such as 8KiB
    #[arg(long, value_name = "SIZE", value_parser = api::parse_size)]
    pub ram: Option<usize>,

    /// The most flash that its C may take on a Cortex-M0, with its weights and without saving
    #[arg(long, value_name = "SIZE", value_parser = api::parse_size)]
    pub flash: Option<usize>,

    /// The most instructions that a Cortex-M0 may take for its worst step, such as 250k
    #[arg(long, value_name = "N", value_parser = api::parse_count)]
    pub instructions: Option<usize>,
}
