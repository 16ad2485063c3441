//! The core's source, which a Rust export brings with it.

use std::path::Path;

use anyhow::Result;
use tinytd::source;

use crate::output::Folder;

/// The crate's folder, beside the module.
pub(super) const CRATE: &str = "tinytd";

/// Adds the core to `folder`, as a crate.
pub(super) fn put_core(folder: &mut Folder) -> Result<()> {
    let root = Path::new(CRATE);
    folder.put(root.join("Cargo.toml"), core_manifest()?);
    for (name, text) in source::LICENCES {
        folder.put(root.join(name), text);
    }
    let mut folders = vec![&source::SRC];
    while let Some(next) = folders.pop() {
        folders.extend(next.dirs());
        for file in next.files() {
            folder.put(root.join("src").join(file.path()), file.contents());
        }
    }
    Ok(())
}

/// The core's manifest, with nothing that refers to its workspace or its tests.
fn core_manifest() -> Result<String> {
    let mut manifest: toml::Table = source::MANIFEST.parse()?;
    manifest.retain(|key, _| ["dependencies", "features", "target"].contains(&key));
    // The core and the runner share these.
    let (version, licence) = (env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_LICENSE"));
    let rust = env!("CARGO_PKG_RUST_VERSION");
    Ok(format!(
        "# Written by `tinytd export` {version}.

[package]
name = \"tinytd\"
version = \"{version}\"
edition = \"2024\"
rust-version = \"{rust}\"
license = \"{licence}\"
publish = false

[lib]
test = false
doctest = false

{manifest}"
    ))
}
