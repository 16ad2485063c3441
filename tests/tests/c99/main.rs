//! `export --c99`: the C gives the core's bits, and builds wherever the manual says.
//!
//! Tests named `chip_…` need cross compilers and emulators, so they are ignored by default.

mod chips;
mod designs;
mod export;
mod fitted;
mod host;
mod library;
mod script;
mod sizes;
