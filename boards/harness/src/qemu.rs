//! Runs firmware in QEMU and reads what it logs over semihosting.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{DecodeError, Table};

use crate::target::Target;

/// Firmware that logs nothing for this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

/// A running QEMU, which is stopped when dropped.
pub struct Machine {
    qemu: Child,
    lines: Receiver<String>,
}

impl Machine {
    /// Starts `elf`, with `folder` as the place of its files and `options` added to QEMU's.
    pub fn start(elf: &Path, folder: &Path, options: &[impl AsRef<OsStr>]) -> Result<Self> {
        let image = fs::read(elf).with_context(|| format!("cannot read {}", elf.display()))?;
        let target = Target::of(&image).with_context(|| format!("cannot run {}", elf.display()))?;
        let table = Table::parse(&image)?;
        let mut qemu = Command::new(target.qemu)
            .args(target.machine)
            .args(["-display", "none", "-monitor", "none", "-serial", "none"])
            // One instruction a nanosecond, and sleep takes no time, so that every run is the same.
            .args(["-icount", "shift=0,sleep=off"])
            .args(["-semihosting-config", "enable=on,target=native"])
            .args(options)
            .arg("-kernel")
            .arg(fs::canonicalize(elf)?)
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", target.qemu))?;
        let output = qemu.stdout.take().context("QEMU has no output")?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || match table {
            Some(table) => send_frames(output, &table, &sender),
            None => send_text(output, &sender),
        });
        Ok(Self { qemu, lines })
    }

    /// The next line of the log, `None` after a clean exit, or an error after any other.
    pub fn line(&mut self) -> Result<Option<String>> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => bail!("the firmware was silent for {PATIENCE:?}"),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.qemu.wait()?;
                ensure!(status.success(), "the firmware ended with {status}");
                Ok(None)
            }
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // Both fail only if QEMU has already gone.
        self.qemu.kill().ok();
        self.qemu.wait().ok();
    }
}

/// All that a firmware logged.
pub struct Log(Vec<String>);

impl Log {
    /// Runs `elf` to its end.
    pub fn of(elf: &Path) -> Result<Self> {
        Self::with_files(elf, Path::new("."))
    }

    /// Runs `elf` to its end, with `folder` as the place of its files.
    pub fn with_files(elf: &Path, folder: &Path) -> Result<Self> {
        let mut machine = Machine::start(elf, folder, &[""; 0])?;
        let mut lines = Vec::new();
        while let Some(line) = machine
            .line()
            .with_context(|| format!("{} logged {lines:#?}", elf.display()))?
        {
            lines.push(line);
        }
        Ok(Self(lines))
    }

    /// The number on each line that reads `name NUMBER`. There must be at least one.
    pub fn numbers(&self, name: &str) -> Result<Vec<u64>> {
        let pairs = self.0.iter().filter_map(|line| line.split_once(' '));
        let named = pairs.filter(|pair| pair.0 == name);
        let numbers = named
            .map(|pair| pair.1.parse())
            .collect::<Result<Vec<_>, _>>()?;
        ensure!(!numbers.is_empty(), "no `{name}` in {:#?}", self.0);
        Ok(numbers)
    }

    /// The first of those numbers.
    pub fn number(&self, name: &str) -> Result<u64> {
        Ok(self.numbers(name)?[0])
    }
}

fn send_text(output: impl Read, lines: &Sender<String>) -> Result<()> {
    for line in BufReader::new(output).lines() {
        lines.send(line?)?;
    }
    Ok(())
}

fn send_frames(mut output: impl Read, table: &Table, lines: &Sender<String>) -> Result<()> {
    let mut decoder = table.new_stream_decoder();
    let mut bytes = [0; 4096];
    while let count @ 1.. = output.read(&mut bytes)? {
        decoder.received(&bytes[..count]);
        loop {
            match decoder.decode() {
                Ok(frame) => lines.send(frame.display(false).to_string())?,
                Err(DecodeError::UnexpectedEof) => break,
                // A reset can cut a frame short; the decoder picks up at the next one.
                Err(DecodeError::Malformed) => lines.send("(a damaged frame)".into())?,
            }
        }
    }
    Ok(())
}
