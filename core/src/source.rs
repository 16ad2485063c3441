//! This crate's own files, which `tinytd export` writes out beside a model.

/// The manifest, as it is in the repository or as `cargo package` rewrote it.
pub const MANIFEST: &str = include_str!("../Cargo.toml");

/// The licences, by file name.
pub const LICENCES: [(&str, &str); 2] = [
    ("LICENSE-APACHE", include_str!("../LICENSE-APACHE")),
    ("LICENSE-MIT", include_str!("../LICENSE-MIT")),
];

/// The `src` folder.
pub static SRC: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");

pub use crate::kernel::assembly::ROUTINES;
