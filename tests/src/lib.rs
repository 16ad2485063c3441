//! What the end-to-end tests share: the `tinytd` binary, a scratch folder and the real logs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

/// The `tinytd` binary, built on first use unless `TINYTD_BIN` names one.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::var_os("TINYTD_BIN").map_or_else(build, PathBuf::from));
    &BINARY
}

fn build() -> PathBuf {
    cargo().run().expect("tinytd builds").path().to_owned()
}

fn cargo() -> escargot::CargoBuild {
    let workspace = escargot::CargoBuild::new().arg("--workspace");
    workspace.bin("tinytd").current_release()
}

/// The compiled crate `name` that the binary is linked with, for programs that `rustc` builds.
pub fn library(name: &str) -> PathBuf {
    static FILES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let messages = cargo().exec().expect("tinytd builds").flatten();
        let messages = messages.flat_map(|message| message.decode_custom::<serde_json::Value>());
        let files =
            messages.flat_map(|it| serde_json::from_value::<Vec<_>>(it["filenames"].clone()));
        files.flatten().collect()
    });
    let is_own = |file: &&PathBuf| {
        let file = file
            .file_name()
            .and_then(|it| it.to_str())
            .unwrap_or_default();
        file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
    };
    FILES
        .iter()
        .find(is_own)
        .expect("the binary links it")
        .clone()
}

/// A real log from the folder that `TINYTD_LOGS` names. Tests that call this are `#[ignore]`d.
pub fn real_log(name: &str) -> PathBuf {
    let folder = std::env::var_os("TINYTD_LOGS").expect("TINYTD_LOGS names the real logs' folder");
    Path::new(&folder).join(name)
}

/// An empty folder in which `tinytd` runs, removed when dropped.
pub struct Scratch(TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }
}

impl Scratch {
    /// The full path of the file `name` in this folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes the file `name`.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).expect("the scratch folder is writable");
    }

    /// Reads the text file `name`.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect("the file was written")
    }

    /// A `tinytd` command that runs in this folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(args).current_dir(self.0.path());
        command
    }

    /// Runs `tinytd`, which must succeed, and gives its standard output.
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.output(args);
        assert!(
            output.status.success(),
            "{args:?}: {}",
            text(&output.stderr)
        );
        text(&output.stdout)
    }

    /// Runs `tinytd` with `--json` added, and parses what it prints.
    pub fn json(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.run(&[args, &["--json"]].concat())).expect("valid JSON")
    }

    /// Runs `tinytd`, which must fail without a panic, and gives its standard error.
    pub fn refusal(&self, args: &[&str]) -> String {
        let output = self.output(args);
        let message = text(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{args:?}: {}, {message}",
            output.status
        );
        message
    }

    fn output(&self, args: &[&str]) -> Output {
        self.command(args).output().expect("tinytd starts")
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
