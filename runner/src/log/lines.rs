//! From bytes to lines.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::MAX_LINE_BYTES;
use super::args::{self, Format};

/// The most lines, and about the most bytes, that the layout is found from.
pub(super) const SAMPLE_LINES: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;

/// The most lines of a log that is put in order, which is done in memory.
const MAX_SORTED: usize = 10_000_000;

/// The most line breaks in the quoted cells of one row.
const QUOTED_BREAKS: usize = 16;

/// What may stand beside the quotes of a cell.
const BOUNDS: [char; 5] = [',', ';', '\t', '|', ' '];

/// One line of a file, without its line end. A quoted cell may make one line of several.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub text: String,
    /// From 1.
    pub number: u64,
    /// Whether a line end followed. Only a file's last line can lack one.
    pub ended: bool,
}

/// The lines of a stream, each given as soon as it has arrived.
pub(super) struct Lines {
    input: BufReader<Box<dyn Read + Send>>,
    /// Lines read ahead, which `next` gives first.
    pub ahead: VecDeque<Line>,
    /// Lines that were read in search of a closing quote.
    spare: VecDeque<Line>,
    count: u64,
    after_return: bool,
}

impl Default for Lines {
    fn default() -> Self {
        Self::new(std::io::empty(), &Format::default())
    }
}

impl Lines {
    pub fn new(input: impl Read + Send + 'static, format: &Format) -> Self {
        let encoding = format.encoding.as_deref().and_then(args::encoding_named);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.or(Some(encoding_rs::UTF_8)))
            .bom_override(true)
            .build(input);
        Self {
            input: BufReader::with_capacity(1 << 16, Box::new(decoded)),
            ahead: VecDeque::new(),
            spare: VecDeque::new(),
            count: 0,
            after_return: false,
        }
    }

    pub fn next(&mut self) -> Result<Option<Line>> {
        match self.ahead.pop_front() {
            Some(line) => Ok(Some(line)),
            None => self.read(),
        }
    }

    /// Adds a line to `ahead`, unless that sample is full or the stream has ended.
    pub fn grow_sample(&mut self) -> Result<bool> {
        let bytes: usize = self.ahead.iter().map(|line| line.text.len()).sum();
        let count = self.ahead.len();
        let is_full = count >= SAMPLE_LINES || (bytes >= SAMPLE_BYTES && count >= 20);
        let line = if is_full { None } else { self.read()? };
        let more = line.is_some();
        self.ahead.extend(line);
        Ok(more)
    }

    /// Reads all the rest, to give the lines from number `start` on in the order of a `key`.
    pub fn sort_from<K: Ord>(&mut self, start: u64, key: impl Fn(&Line) -> K) -> Result<()> {
        while let Some(line) = self.read()? {
            ensure!(
                self.ahead.len() < MAX_SORTED,
                "the limit is {MAX_SORTED} lines where they must be put in order of time; use a part of them"
            );
            self.ahead.push_back(line);
        }
        let heading = self.ahead.partition_point(|line| line.number < start);
        self.ahead.make_contiguous()[heading..].sort_by_cached_key(key);
        Ok(())
    }

    /// A quote that is not closed as a cell's would be is a stray one, and spoils only its line.
    fn read(&mut self) -> Result<Option<Line>> {
        let first = match self.spare.pop_front() {
            None => self.read_one()?,
            spare => spare,
        };
        let Some(mut line) = first else {
            return Ok(None);
        };
        let mut at = 0;
        while at < QUOTED_BREAKS && opens_cell(&line.text) {
            if at == self.spare.len() {
                let Some(next) = self.read_one()? else { break };
                self.spare.push_back(next);
            }
            match self.spare[at].text.replace("\"\"", "").split_once('"') {
                None => at += 1,
                Some((_, after)) if after.is_empty() || after.starts_with(BOUNDS) => {
                    for next in self.spare.drain(..=std::mem::take(&mut at)) {
                        line.text.extend(["\n", &next.text]);
                        line.ended = next.ended;
                    }
                    if line.text.len() > MAX_LINE_BYTES {
                        break;
                    }
                }
                Some(_) => break,
            }
        }
        Ok(Some(line))
    }

    /// `BufRead::lines` would know no lone carriage return, and no limit.
    fn read_one(&mut self) -> Result<Option<Line>> {
        let mut bytes = Vec::new();
        let ended = loop {
            let buffer = match self.input.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                other => other?,
            };
            let Some(&first) = buffer.first() else {
                break false;
            };
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                self.input.consume(1);
                continue;
            }
            let stop = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let length = stop.unwrap_or(buffer.len());
            let stop = stop.map(|at| buffer[at]);
            bytes.extend_from_slice(&buffer[..length]);
            self.input.consume(length + usize::from(stop.is_some()));
            ensure!(
                bytes.len() <= MAX_LINE_BYTES,
                "line {} is longer than the limit of {MAX_LINE_BYTES} bytes; is this file binary?",
                self.count + 1
            );
            match stop {
                // A card that lost power leaves megabytes of zeros. One marks the place.
                Some(0) if bytes.last() != Some(&0) => bytes.push(0),
                Some(0) | None => {}
                Some(end) => {
                    self.after_return = end == b'\r';
                    break true;
                }
            }
        };
        if !ended && bytes.is_empty() {
            return Ok(None);
        }
        self.count += 1;
        let mut text = String::from_utf8(bytes)?;
        if text.contains("\x1b[") {
            text = anstream::adapter::strip_str(&text).to_string();
        }
        Ok(Some(Line {
            text,
            number: self.count,
            ended,
        }))
    }
}

/// Whether `text` ends inside a quoted cell.
fn opens_cell(text: &str) -> bool {
    let quotes = memchr::memchr_iter(b'"', text.as_bytes()).count();
    if quotes.is_multiple_of(2) {
        return false;
    }
    let text = text.replace("\"\"", "");
    text.rsplit_once('"')
        .is_some_and(|(before, _)| before.is_empty() || before.ends_with(BOUNDS))
}
