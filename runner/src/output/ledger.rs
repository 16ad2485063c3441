//! A folder's list of the files that tinytd wrote there, each with a checksum.
//!
//! The list is kept beside the files, since a table of CSV has no place for a checksum of its own.
//! It is also the folder's lock: while one command has it open, others wait.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crc::{CRC_64_XZ, Crc};
use itertools::Itertools;
use same_file::Handle;

const NAME: &str = ".written-by-tinytd";
const HEADING: &str =
    "# tinytd replaces only these files, and only while they have these checksums.\n";

static CRC: Crc<u64> = Crc::<u64>::new(&CRC_64_XZ);

/// A checksum of some text. Carriage returns do not count, since git adds them on Windows.
pub(super) fn checksum(text: impl Read) -> io::Result<u64> {
    let (mut text, mut digest) = (BufReader::new(text), CRC.digest());
    loop {
        let part = text.fill_buf()?;
        let length = part.len();
        if length == 0 {
            return Ok(digest.finalize());
        }
        part.split(|&byte| byte == b'\r')
            .for_each(|run| digest.update(run));
        text.consume(length);
    }
}

/// One line of the list.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    /// The file's path from the folder, the same on every system.
    name: String,
    kind: String,
    pub checksum: u64,
}

impl Entry {
    pub fn new(path: &Path, kind: &str, checksum: u64) -> Self {
        let mut parts = path.iter().map(|part| part.to_string_lossy());
        Self {
            name: format!("{:?}", parts.join("/")),
            kind: kind.into(),
            checksum,
        }
    }

    fn parse(line: &str) -> Option<Self> {
        let (checksum, kind, name) = line.splitn(3, ' ').collect_tuple()?;
        Some(Self {
            name: name.into(),
            kind: kind.into(),
            checksum: u64::from_str_radix(checksum, 16).ok()?,
        })
    }

    fn line(&self) -> String {
        format!("{:016x} {} {}\n", self.checksum, self.kind, self.name)
    }
}

pub(super) struct Ledger {
    path: PathBuf,
    file: File,
    entries: BTreeSet<Entry>,
}

impl Ledger {
    /// Opens the list in `folder`, once no other command has it.
    pub fn lock(folder: &Path) -> io::Result<Self> {
        let path = folder.join(NAME);
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let mut file = loop {
            let file = options.open(&path)?;
            match file.lock() {
                Err(error) if error.kind() != io::ErrorKind::Unsupported => return Err(error),
                _ => {}
            }
            // The command before may have removed the list, as it had nothing to put in it.
            if Handle::from_path(&path).ok() == Some(Handle::from_file(file.try_clone()?)?) {
                break file;
            }
        };
        let mut text = String::new();
        file.read_to_string(&mut text)?;
        let entries = text.lines().filter_map(Entry::parse).collect();
        Ok(Self {
            path,
            file,
            entries,
        })
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.entries.contains(entry)
    }

    /// Whether it has a file of this name and kind, with any checksum.
    pub fn knows(&self, entry: &Entry) -> bool {
        let is_same = |known: &Entry| known.name == entry.name && known.kind == entry.kind;
        self.entries.iter().any(is_same)
    }

    /// Lists the files that `replace` writes. Both their old and their new checksums are listed
    /// meanwhile, so a command that is killed leaves none that looks edited.
    pub fn record(
        &mut self,
        written: &[Entry],
        replace: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let added = written.iter().filter(|entry| !self.has(entry));
        let added: String = added.map(Entry::line).collect();
        self.file.write_all(added.as_bytes())?;
        replace()?;

        let before = self.entries.clone();
        (self.entries).retain(|old| written.iter().all(|new| new.name != old.name));
        self.entries.extend(written.iter().cloned());
        if self.entries != before {
            let text = HEADING.to_owned() + &self.entries.iter().map(Entry::line).join("");
            self.file.rewind()?;
            self.file.write_all(text.as_bytes())?;
            self.file.set_len(text.len() as u64)?;
        }
        Ok(())
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|file| file.len() == 0) {
            fs::remove_file(&self.path).ok();
        }
    }
}
