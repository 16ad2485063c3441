//! Writes files without harm to any that are the user's.
//!
//! An output replaces only an empty file, or one of its own kind whose checksum shows that it is as
//! tinytd wrote it. A model carries its checksum, and the folder's [`Ledger`] has the others.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use tinytd::Model;

use super::destinations::resolve;
use super::ledger::{Entry, Ledger, checksum};
use super::staged::{Staged, fill};
use super::terminal::say;

/// What an output is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Model,
    Report,
    Log,
    /// A figure, or the numbers of one.
    Result,
    Export,
}

/// The first release kept no checksums, so its files may have been edited unseen. They have one of
/// these phrases near their top, and are set aside. The last speaks for its whole folder.
const UNLISTED: [(Kind, &str, bool); 3] = [
    (Kind::Report, "<title>tinytd: ", false),
    (
        Kind::Export,
        "`tinytd export` 0.1.0, which will replace this file",
        false,
    ),
    (
        Kind::Export,
        "`tinytd export`, which will replace this folder's",
        true,
    ),
];
/// How much of a file its top is.
const TOP_BYTES: u64 = 256;

/// What is in an output's place.
#[derive(PartialEq)]
enum Occupant {
    /// Nothing that would be missed.
    Replaceable,
    /// The very text that is to be written.
    Same,
    /// A file or folder of the first release.
    Unlisted(PathBuf),
    Edited,
    Foreign,
}

impl Occupant {
    fn unlisted(&self) -> Option<&Path> {
        match self {
            Self::Unlisted(old) => Some(old),
            _ => None,
        }
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Report => "report",
            Self::Log => "log",
            Self::Result => "result",
            Self::Export => "export",
        }
    }

    /// Refuses, before any work is done, a `path` that [`write`](Self::write) would.
    pub fn check(self, path: &Path) -> Result<()> {
        if !path.is_file() {
            return Ok(());
        }
        let occupant = || match self {
            Self::Model => Ok(model_at(path)?),
            _ => {
                let (ledger, name) = ledger_of(path)?;
                self.occupant(path, &Entry::new(&name, self.name(), 0), &ledger)
            }
        };
        self.admit(path, &occupant().with_context(|| cannot_write(path))?)
    }

    /// Writes one file of this kind, whole or not at all.
    pub fn write(
        self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let failure = || cannot_write(path);
        if path.exists() && !path.is_file() {
            // A rename would put a plain file in the place of a pipe or a device.
            return fill(&File::create(path).with_context(failure)?, write).with_context(failure);
        }
        let staged = Staged::new(path, write).with_context(failure)?;
        if self == Self::Model {
            self.check(path)?;
            return staged.commit().with_context(failure);
        }
        let (mut ledger, name) = ledger_of(path).with_context(failure)?;
        let entry = Entry::new(&name, self.name(), checksum(File::open(staged.path())?)?);
        let occupant = self.occupant(path, &entry, &ledger).with_context(failure)?;
        self.admit(path, &occupant)?;
        let replace = || {
            occupant.unlisted().map_or(Ok(()), set_aside)?;
            staged.commit()
        };
        ledger.record(&[entry], replace).with_context(failure)
    }

    /// What is at `path`, where `new` is to go.
    fn occupant(self, path: &Path, new: &Entry, ledger: &Ledger) -> Result<Occupant> {
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => return Ok(Occupant::Foreign),
            Ok(found) if found.len() > 0 => {}
            _ => return Ok(Occupant::Replaceable),
        }
        let mut old = new.clone();
        old.checksum = checksum(File::open(path)?)?;
        if old == *new {
            return Ok(Occupant::Same);
        } else if ledger.has(&old) {
            return Ok(Occupant::Replaceable);
        } else if ledger.knows(&old) {
            return Ok(Occupant::Edited);
        }
        let top = top_of(path)?;
        let top = String::from_utf8_lossy(&top);
        let found =
            (UNLISTED.iter()).find(|(kind, phrase, _)| *kind == self && top.contains(phrase));
        Ok(match (found, path.parent()) {
            (Some((.., true)), Some(folder)) => Occupant::Unlisted(folder.into()),
            (Some(_), _) => Occupant::Unlisted(path.into()),
            (None, _) => Occupant::Foreign,
        })
    }

    fn admit(self, path: &Path, occupant: &Occupant) -> Result<()> {
        let reason = match occupant {
            Occupant::Replaceable | Occupant::Same => return Ok(()),
            Occupant::Unlisted(old) if !aside(old).exists() => return Ok(()),
            Occupant::Unlisted(_) => "may have been edited since an earlier tinytd wrote it".into(),
            Occupant::Edited => "has been edited since tinytd wrote it".into(),
            Occupant::Foreign if self == Self::Export => {
                "is not from an export to this folder".into()
            }
            Occupant::Foreign => format!("is not a {} that tinytd wrote", self.name()),
        };
        Err(anyhow!(
            "{} {reason}, so it is not overwritten; give another name, or move or delete it first",
            path.display()
        ))
    }
}

/// The files of an export, which are written all together or not at all.
pub(crate) struct Folder {
    root: PathBuf,
    /// By their paths from the root.
    files: BTreeMap<PathBuf, Vec<u8>>,
    examples: Vec<PathBuf>,
}

impl Folder {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.into(),
            files: BTreeMap::new(),
            examples: Vec::new(),
        }
    }

    pub fn put(&mut self, name: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) {
        self.files.insert(name.into(), contents.into());
    }

    /// Says that a file is there to be edited. Once it has been, the rest are written without it.
    pub fn mark_example(&mut self, name: &str) {
        self.examples.push(name.into());
    }

    /// Writes the files that have changed, so that build tools redo only what they must.
    pub fn write(&self) -> Result<()> {
        make_folder(&self.root)?;
        let mut ledger = Ledger::lock(&self.root).with_context(|| cannot_write(&self.root))?;
        let places = self.survey(&ledger)?;
        let unlisted: Vec<_> = places
            .iter()
            .filter_map(|it| it.occupant.unlisted())
            .collect();
        let goes_aside = |place: &Place| unlisted.iter().any(|old| place.path.starts_with(old));
        for place in &places {
            if place.occupant != Occupant::Foreign || !goes_aside(place) {
                Kind::Export.admit(&place.path, &place.occupant)?;
            }
        }
        unlisted.iter().try_for_each(|old| set_aside(old))?;

        let changes = |place: &&Place| place.occupant != Occupant::Same || goes_aside(place);
        let staged = places.iter().filter(changes).map(Place::stage);
        let staged = staged.collect::<Result<Vec<_>>>()?;
        let entries: Vec<_> = places.iter().map(|place| place.entry.clone()).collect();
        let replace = || staged.into_iter().try_for_each(Staged::commit);
        (ledger.record(&entries, replace)).with_context(|| cannot_write(&self.root))
    }

    /// The place of each file, but for examples that the user has made their own.
    fn survey(&self, ledger: &Ledger) -> Result<Vec<Place<'_>>> {
        let mut places = Vec::new();
        for (name, contents) in &self.files {
            let path = self.root.join(name);
            let entry = Entry::new(name, Kind::Export.name(), checksum(&contents[..])?);
            let occupant = Kind::Export.occupant(&path, &entry, ledger);
            let occupant = occupant.with_context(|| cannot_write(&path))?;
            let is_ours = matches!(occupant, Occupant::Replaceable | Occupant::Same);
            if is_ours || !self.examples.contains(name) {
                places.push(Place {
                    path,
                    contents,
                    entry,
                    occupant,
                });
            } else {
                let path = path.display();
                say(
                    "note",
                    format!("{path} is kept, with any edits; delete it to get a new one"),
                );
            }
        }
        Ok(places)
    }
}

/// One of a folder's files, and what is there now.
struct Place<'a> {
    path: PathBuf,
    contents: &'a [u8],
    entry: Entry,
    occupant: Occupant,
}

impl Place<'_> {
    fn stage(&self) -> Result<Staged> {
        self.path.parent().map_or(Ok(()), make_folder)?;
        let staged = Staged::new(&self.path, |out| Ok(out.write_all(self.contents)?));
        staged.with_context(|| cannot_write(&self.path))
    }
}

/// The ledger of the folder that `path` leads to, and the file's name there.
fn ledger_of(path: &Path) -> Result<(Ledger, PathBuf)> {
    let path = resolve(path)?;
    let (folder, name) = (path.parent().zip(path.file_name())).context("it is not a file name")?;
    Ok((Ledger::lock(folder)?, name.into()))
}

/// A dump of flash has a model in it, but is the user's.
fn model_at(path: &Path) -> io::Result<Occupant> {
    let top = top_of(path)?;
    let is_whole = |bytes: Vec<u8>| Model::parse(&bytes).is_ok_and(|it| it.bytes() == bytes);
    Ok(
        match top.is_empty() || (top.starts_with(b"TyTD") && is_whole(fs::read(path)?)) {
            true => Occupant::Replaceable,
            false => Occupant::Foreign,
        },
    )
}

fn top_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut top = Vec::new();
    File::open(path)?.take(TOP_BYTES).read_to_end(&mut top)?;
    Ok(top)
}

fn aside(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(".old");
    name.into()
}

fn set_aside(path: &Path) -> Result<()> {
    let (old, name) = (aside(path), path.display());
    fs::rename(path, &old).with_context(|| format!("cannot move {name}"))?;
    let remark = format!(
        "an earlier tinytd wrote {name}; in case you edited it, it is kept as {}",
        old.display()
    );
    say("note", remark);
    Ok(())
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make the folder {}", path.display()))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
