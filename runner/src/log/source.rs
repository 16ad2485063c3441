//! Where a log's bytes come from.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::args::Format;
use super::frame::Frame;
use super::lines::Lines;
use super::unpack::unpack;
use crate::output;

/// A file of this size takes long enough to read for a progress bar.
const SLOW_BYTES: u64 = 32 << 20;

pub(super) const STANDARD_INPUT: &str = "standard input";

/// An open log: a file, a pipe or a device.
pub(crate) struct Source {
    /// How messages call it.
    pub name: String,
    input: Input,
}

enum Input {
    File(File),
    #[cfg(test)]
    Memory(Arc<[u8]>),
    Frame(Arc<Frame>),
    Stream(Box<dyn Read + Send>),
}

impl Source {
    /// Opens `path`, where `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            // A file behind `<` can be read more than once, as a long table must be.
            let handle = same_file::Handle::stdin();
            let file = handle.and_then(|handle| handle.as_file().try_clone()).ok();
            let is_whole = |mut file: &File| {
                file.metadata().is_ok_and(|it| it.is_file())
                    && file.stream_position().is_ok_and(|at| at == 0)
            };
            return Ok(match file.filter(|file| is_whole(file)) {
                Some(file) => Self::new(STANDARD_INPUT, Input::File(file)),
                None => Self::stream(STANDARD_INPUT, io::stdin()),
            });
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let kind = file.metadata()?.file_type();
        ensure!(!kind.is_dir(), "{name} is a folder; name the logs in it");
        Ok(match kind.is_file() {
            true => Self::new(&name, Input::File(file)),
            false => Self::stream(&name, file),
        })
    }

    fn new(name: &str, input: Input) -> Self {
        let name = name.to_owned();
        Self { name, input }
    }

    /// A log that can be read only once, and may arrive slowly.
    pub fn stream(name: &str, input: impl Read + Send + 'static) -> Self {
        Self::new(name, Input::Stream(Box::new(input)))
    }

    /// A log that is already in memory, as the bytes of a file.
    #[cfg(test)]
    pub fn memory(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::new(name, Input::Memory(bytes.into()))
    }

    /// A log that is already in memory, as columns.
    pub fn frame(name: &str, frame: Arc<Frame>) -> Self {
        Self::new(name, Input::Frame(frame))
    }

    pub(super) fn as_frame(&self) -> Option<&Arc<Frame>> {
        match &self.input {
            Input::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    /// The same log, to be read before this one, unless it is a stream.
    pub fn try_clone(&self) -> Option<Self> {
        let input = match &self.input {
            Input::File(file) => Input::File(file.try_clone().ok()?),
            Input::Frame(frame) => Input::Frame(frame.clone()),
            #[cfg(test)]
            Input::Memory(bytes) => Input::Memory(bytes.clone()),
            Input::Stream(_) => return None,
        };
        Some(Self::new(&self.name, input))
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.input, Input::Stream(_))
    }

    /// Whether this is standard input, and a person is at it.
    pub fn is_keyboard(&self) -> bool {
        self.name == STANDARD_INPUT && io::stdin().is_terminal()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.size() == Some(0)
    }

    fn size(&self) -> Option<u64> {
        match &self.input {
            Input::File(file) => Some(file.metadata().ok()?.len()),
            #[cfg(test)]
            Input::Memory(bytes) => Some(bytes.len() as u64),
            Input::Frame(_) | Input::Stream(_) => None,
        }
    }

    /// Lets the log be read more than once: a stream goes through a temporary file, and so does
    /// the text of a packed file.
    pub(super) fn spool(&mut self, format: &Format) -> Result<()> {
        if let Input::Stream(stream) = &mut self.input {
            let mut file = tempfile::tempfile()?;
            io::copy(stream, &mut file).context("cannot copy it to a temporary file")?;
            self.input = Input::File(file);
        }
        if let Input::File(file) = &mut self.input
            && let Some(text) = unpack(file, format.sheet.as_deref())?
        {
            *file = text;
        }
        Ok(())
    }

    /// Its line feeds, or none if it is too small for them to matter.
    pub(super) fn count_lines(&self) -> Result<u64> {
        let Some(copy) = self.try_clone().filter(|_| self.size() > Some(1 << 20)) else {
            return Ok(0);
        };
        let (mut bytes, mut block, mut count) = (copy.into_bytes()?, vec![0; 1 << 16], 0);
        while let length @ 1.. = bytes.read(&mut block)? {
            count += memchr::memchr_iter(b'\n', &block[..length]).count() as u64;
        }
        Ok(count)
    }

    /// The lines from the first on, for one of several passes.
    pub(super) fn lines(&self, format: &Format) -> Result<Lines> {
        let copy = self.try_clone().context("it can be read only once")?;
        let mut input = copy.into_bytes()?;
        if let Some(size @ SLOW_BYTES..) = self.size() {
            input = Box::new(output::progress("reading", size).wrap_read(input));
        }
        Ok(Lines::new(input, format))
    }

    /// The bytes as they arrive.
    pub(super) fn into_bytes(self) -> Result<Box<dyn Read + Send>> {
        Ok(match self.input {
            Input::File(mut file) => file.rewind().map(|()| Box::new(file))?,
            Input::Frame(_) => bail!("it is columns, and has no lines"),
            #[cfg(test)]
            Input::Memory(bytes) => Box::new(io::Cursor::new(bytes)),
            Input::Stream(stream) => stream,
        })
    }
}
