//! `tinytd export --c99`: a pipeline as plain C, which needs no Rust.
//!
//! This is the one place where the learner's arithmetic is written a second time. Each file in
//! `stages` is the twin of the file of that name in the core's `pipeline`, and `tests/tests/c99`
//! holds the two to the same bits.

mod factory;
mod needs;
mod prune;
mod render;
mod tables;
mod uses;

use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::ExportArgs;
use super::files::Files;
use crate::model_file::ModelFile;
use crate::output::Rendered;
use factory::Factory;
use needs::Needs;

/// The folder goes on the include path, where a header of one of these names would hide C's own.
const STANDARD_HEADERS: &str = "arduino assert complex ctype errno fenv float inttypes limits \
    locale math memory sched setjmp signal stdarg stdbool stddef stdint stdio stdlib string strings \
    tgmath time unistd wchar wctype features";

#[derive(Serialize)]
struct Summary<'a> {
    language: &'static str,
    path: String,
    name: &'a str,
    /// The names of the answers, in order.
    answers: Vec<String>,
    frozen: bool,
    bytes: Needs,
}

pub(super) fn export(args: &ExportArgs, file: &ModelFile, folder: &Path) -> Result<Rendered> {
    let name = &args.name;
    let mut headers = STANDARD_HEADERS.split(' ');
    ensure!(
        !headers.any(|header| header.eq_ignore_ascii_case(name)),
        "--name: {name}.h would hide the system's header of that name; choose another"
    );
    let factory = Factory::new(file, args.frozen)?;
    let library = render::library(&factory, name)?;
    let mut files = Files::default();
    for (path, text) in library.files {
        files.put_if_ours(folder.join(path), text)?;
    }
    files.write(&args.model)?;
    let answers = factory.file.answers().into_iter();
    let summary = Summary {
        language: "c99",
        path: folder.display().to_string(),
        name,
        answers: answers.map(|answer| answer.column).collect(),
        frozen: !factory.uses.learning,
        bytes: Needs::of(&factory, library.words),
    };
    Rendered::of(&summary)
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, name, .. } = self;
        let mode = match self.frozen {
            true => "is frozen",
            false => "keeps learning",
        };
        writeln!(
            f,
            "Wrote {path}: a model in C99 that {mode}. On a Cortex-M0 with GCC at -Os it needs\n"
        )?;
        writeln!(f, "{}", self.bytes)?;
        write!(
            f,
            "Add {name}.c to your build, and call what {name}.h declares. The folder is also a library\n\
             for Arduino, PlatformIO, Zephyr, ESP-IDF and CMake."
        )
    }
}
