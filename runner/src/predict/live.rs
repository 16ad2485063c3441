//! A pipe or a device, read so that waiting for it holds up nothing else.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

/// How often a wait looks up, to see whether it should stop.
const GLANCE: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 1 << 16;

static STOPPED: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl-C and SIGTERM end the log rather than the program. A second one ends the program.
pub(super) fn catch_signals() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if STOPPED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    })
}

/// Whether a signal has come.
pub(super) fn is_stopped() -> bool {
    STOPPED.load(Ordering::Relaxed)
}

/// A stream that calls `idle` for as long as it has nothing to give, and fails once stopped.
pub(super) struct Live<F> {
    chunks: Receiver<io::Result<Vec<u8>>>,
    rest: Cursor<Vec<u8>>,
    idle: F,
}

impl<F: FnMut() -> io::Result<()>> Live<F> {
    /// Reads `path`, or standard input, on a thread of its own.
    pub fn new(path: Option<PathBuf>, idle: F) -> Self {
        let (sender, chunks) = sync_channel(4);
        thread::spawn(move || {
            let relay = || {
                let mut input: Box<dyn Read> = match path {
                    Some(path) => Box::new(File::open(path)?),
                    None => Box::new(io::stdin()),
                };
                let mut buffer = vec![0; CHUNK_BYTES];
                loop {
                    match input.read(&mut buffer) {
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        Err(error) => return Err(error),
                        Ok(0) => return Ok(()),
                        Ok(count) if sender.send(Ok(buffer[..count].to_vec())).is_ok() => {}
                        Ok(_) => return Ok(()),
                    }
                }
            };
            relay().or_else(|error| sender.send(Err(error))).ok();
        });
        Self {
            chunks,
            rest: Cursor::default(),
            idle,
        }
    }
}

impl<F: FnMut() -> io::Result<()>> Read for Live<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.position() == self.rest.get_ref().len() as u64 {
            (self.idle)()?;
            match self.chunks.recv_timeout(GLANCE) {
                Ok(chunk) => self.rest = Cursor::new(chunk?),
                // An end of file here would pass half a line off as a row.
                Err(_) if is_stopped() => return Err(io::Error::other("stopped")),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.rest.read(buffer)
    }
}
