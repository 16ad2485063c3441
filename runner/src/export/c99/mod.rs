//! `tinytd export --c99`: a pipeline as plain C, which needs no Rust.
//!
//! This is the one place where the learner's arithmetic is written a second time. Each file in
//! `stages` is the twin of the file of that name in the core's `pipeline`, and `tests/tests/c99`
//! holds the two to the same bits.

mod assembly;
mod control;
mod factory;
mod needs;
mod neural;
mod prune;
mod render;
mod saving;
mod tables;
mod triangle;
mod uses;

use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::model_file::ModelFile;
use crate::output::Folder;
use factory::Factory;
pub(crate) use needs::flash_of;
use needs::{Needs, Time};

/// The folder goes on the include path, where a header of one of these names would hide C's own.
const STANDARD_HEADERS: &str = "arduino assert complex ctype errno fenv float inttypes limits \
    locale math memory sched setjmp signal stdarg stdbool stddef stdint stdio stdlib string strings \
    tgmath time unistd wchar wctype features";

#[derive(Serialize)]
pub(crate) struct Summary {
    language: &'static str,
    path: String,
    name: String,
    /// The names of the answers, in order.
    answers: Vec<String>,
    frozen: bool,
    bytes: Needs,
    instructions: Time,
}

fn check_name(name: &str) -> Result<()> {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(plain),
        "--name: use ASCII letters, digits and underscores, with a letter first"
    );
    let mut headers = STANDARD_HEADERS.split(' ');
    ensure!(
        !headers.any(|header| header.eq_ignore_ascii_case(name)),
        "--name: {name}.h would hide the system's header of that name; choose another"
    );
    Ok(())
}

pub(super) fn export(file: &ModelFile, folder: &Path, name: &str, frozen: bool) -> Result<Summary> {
    check_name(name)?;
    let factory = Factory::new(file, frozen)?;
    let library = render::library(&factory, name)?;
    let mut files = Folder::new(folder);
    for (path, text) in library.files {
        files.put(path, text);
    }
    files.mark_example(render::SKETCH);
    files.write()?;
    let answers = factory.file.answers().into_iter();
    let bytes = Needs::of(&factory, library.words);
    Ok(Summary {
        language: "c99",
        path: folder.display().to_string(),
        name: name.into(),
        answers: answers.map(|answer| answer.column).collect(),
        frozen: !factory.uses.learning,
        instructions: Time::of(&factory, &bytes),
        bytes,
    })
}

impl fmt::Display for Summary {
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
        writeln!(f, "{}{}", self.instructions, self.bytes)?;
        write!(
            f,
            "Add {name}.c to your build, and call what {name}.h declares. The folder is also a library\n\
             for Arduino, PlatformIO, Zephyr, ESP-IDF and CMake."
        )
    }
}
