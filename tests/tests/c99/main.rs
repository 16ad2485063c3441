//! `export --c99`: the C gives the core's bits, and builds wherever the manual says.
//!
//! Tests that need more than GCC are ignored by default.

mod chips;
mod control;
mod costs;
mod designs;
mod device;
mod export;
mod fitted;
mod host;
mod library;
mod life;
mod papers;
mod script;
mod sizes;
mod sleep;
mod tuned;
