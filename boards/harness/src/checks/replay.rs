//! A fitted model, exported and fed its log's raw rows on a chip, does what `tinytd predict` does.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tinytd::Model;

use crate::budgets::Usage;
use crate::build::{OptLevel, cargo, example_path, output, scratch};
use crate::image::Image;
use crate::models::{Fitted, Needs, export, tinytd};
use crate::qemu::Log;
use crate::target::Target;

/// Rows for a chip with no FPU, which QEMU emulates slowly, unless the run is a long one.
const SHORT_RUN: usize = 500;
const FLASH_BYTES: usize = 128 * 1024;
/// The micro:bit's RAM.
const SMALL_RAM: u64 = 16 * 1024;
/// The flash of a Cortex-M0 in which a linear model with two answers must learn.
const SMALL_FLASH: u64 = 16_500;

/// How much of tinytd a firmware uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// It starts the model, observes, and reads the answers.
    Bare,
    /// It also reads intervals and surprise, runs the self-test, and keeps checkpoints.
    Whole,
}

/// What a run left behind.
struct Replay {
    folder: PathBuf,
    needs: Needs,
    usage: Usage,
    rows: usize,
    extent: Extent,
}

fn replay_rust(target: Target, fitted: &Fitted, extent: Extent) -> Result<Replay> {
    let folder = scratch(&format!("{}-{}", fitted.name, target.triple))?;
    let module = folder.join("model.rs");
    let needs = export(&fitted.model, &module)?;
    let example = match extent {
        Extent::Bare => "bare",
        Extent::Whole => "replay",
    };
    let mut build = cargo("build", target, OptLevel::Size);
    output(
        build
            .args(["--example", example])
            .env("TINYTD_MODEL", module),
    )?;
    let elf = example_path(example, target);

    let rows = prepare(&folder, target, fitted)?;
    Log::with_files(&elf, &folder)?;
    let usage = usage(&elf, &folder)?;
    needs.check_ram(usage.image.ram)?;
    Ok(Replay {
        folder,
        needs,
        usage,
        rows,
        extent,
    })
}

pub fn in_rust(target: Target, fitted: &Fitted, extent: Extent) -> Result<String> {
    let replay = replay_rust(target, fitted, extent)?;
    let found = replay.judge(fitted)?;
    let ram = replay.usage.image.ram + replay.usage.stack;
    ensure!(ram <= SMALL_RAM, "over 16 KiB of RAM: {found}");
    Ok(found)
}

/// The same for bare firmware that must also be small.
pub fn small(target: Target, fitted: &Fitted) -> Result<String> {
    let replay = replay_rust(target, fitted, Extent::Bare)?;
    let found = replay.judge(fitted)?;
    let fits = replay.usage.image.flash < SMALL_FLASH;
    ensure!(fits, "not under {SMALL_FLASH} bytes of flash: {found}");
    Ok(found)
}

/// The firmware puts its stack's peak after its last value.
fn usage(elf: &Path, folder: &Path) -> Result<Usage> {
    let values = fs::read(folder.join("values.bin"))?;
    Ok(Usage {
        image: Image::of(elf)?,
        stack: u32::from_le_bytes(*values.last_chunk().context("no stack figure")?).into(),
    })
}

/// Writes the rows for the chip and for the host, and blank flash. Gives the number of rows.
fn prepare(folder: &Path, target: Target, fitted: &Fitted) -> Result<usize> {
    let whole = target.has_fpu() || env::var_os("TINYTD_LONG").is_some();
    let text = fs::read_to_string(&fitted.log)?;
    let lines: Vec<_> = text
        .lines()
        .take(if whole { usize::MAX } else { 1 + SHORT_RUN })
        .collect();
    let (mut rows, mut setting) = (Vec::new(), None);
    for line in &lines[1..] {
        let (ticks, mut readings) = (fitted.parse)(&line.split(',').collect::<Vec<_>>())?;
        // A log has the action that followed a row, and a device gives the one that led to it.
        if fitted.what_if.is_some() {
            readings[0] = setting.replace(readings[0]).unwrap_or(readings[0]);
        }
        rows.extend(ticks.to_le_bytes());
        rows.extend(readings.into_iter().flat_map(f32::to_le_bytes));
    }
    fs::write(folder.join("rows.bin"), rows)?;
    fs::write(folder.join("rows.csv"), lines.join("\n") + "\n")?;
    fs::write(folder.join("values.bin"), [])?;
    fs::write(folder.join("flash.bin"), [0xFF; FLASH_BYTES])?;
    Ok(lines.len() - 1)
}

impl Replay {
    /// Compares each of the chip's numbers with the host's, and keeps what the host learned.
    fn compare_values(&self, fitted: &Fitted) -> Result<()> {
        let mut predict = tinytd("predict")?;
        predict.arg(&fitted.model).args([
            "rows.csv",
            "--learn",
            "--surprise",
            "-o",
            "learned.tinytd",
        ]);
        let table = output(predict.current_dir(&self.folder))?;
        let mut lines = table.lines().map(|line| line.split(','));
        let names: Vec<_> = lines.next().context("predict printed nothing")?.collect();
        let is_sent = |name: &str| {
            let is_extra = ["_low", "_high", "surprise"]
                .iter()
                .any(|end| name.ends_with(end));
            !["row", "seconds"].contains(&name) && (self.extent == Extent::Whole || !is_extra)
        };
        let supposed = self.supposed(fitted)?;
        let mut supposed = supposed.lines().skip(1).map(|line| line.split(',').skip(2));
        let values = fs::read(self.folder.join("values.bin"))?;
        let (mut values, mut rows) = (values.as_chunks().0.iter(), 0);
        for cells in lines {
            rows += 1;
            let plain = names.iter().zip(cells).filter(|(name, _)| is_sent(name));
            let held = supposed.next().into_iter().flatten();
            for (name, cell) in plain.chain(held.map(|cell| (&"what if", cell))) {
                let chip = f32::from_le_bytes(*values.next().context("too few values")?);
                ensure!(
                    match cell {
                        "" => chip.is_nan(),
                        _ => chip.to_bits() == cell.parse::<f32>()?.to_bits(),
                    },
                    "row {rows}, {name}: {chip} on the chip, {cell} on the host"
                );
            }
        }
        ensure!(rows == self.rows && values.len() == 1, "too many values");
        Ok(())
    }

    /// What the host answers under the held action, if the model has one.
    fn supposed(&self, fitted: &Fitted) -> Result<String> {
        let Some(held) = fitted.what_if else {
            return Ok(String::new());
        };
        let mut predict = tinytd("predict")?;
        (predict.arg(&fitted.model)).args(["rows.csv", "--learn", "--if", held]);
        let table = output(predict.current_dir(&self.folder))?;
        let is_answered = |line: &&str| !line.ends_with(',');
        let answered = table.lines().filter(is_answered).count();
        ensure!(
            2 * answered > self.rows,
            "only {answered} rows have what-ifs"
        );
        Ok(table)
    }

    /// Compares the chip's last checkpoint with what the host learned.
    fn compare_state(&self) -> Result<()> {
        let mut dump = fs::read(self.folder.join("flash.bin"))?;
        let learned = fs::read(self.folder.join("learned.tinytd"))?;
        let saved =
            tinytd::checkpoint::find_in_dump(&mut dump).context("no checkpoint was saved")?;
        ensure!(
            saved.sequence == 2,
            "the newest checkpoint is number {}",
            saved.sequence
        );
        ensure!(
            (Model::parse(saved.model)?.state()).eq(Model::parse(&learned)?.state()),
            "the state at the end is not the host's"
        );
        Ok(())
    }

    /// Holds the run to the host's, and its memory to what the export printed.
    fn judge(&self, fitted: &Fitted) -> Result<String> {
        let Self {
            needs, usage, rows, ..
        } = self;
        let (flash, stack) = (
            needs.get("model_flash")? + needs.get("code_flash")?,
            needs.get("stack")?,
        );
        let found = usage.to_string();
        self.compare_values(fitted).context(found.clone())?;
        if self.extent == Extent::Whole {
            self.compare_state().context(found.clone())?;
        }
        let is_within = usage.image.flash <= flash && usage.stack <= stack;
        ensure!(is_within, "mend runner/src/export/needs.rs: {found}");
        Ok(format!("{rows} rows give the host's bits; {found}"))
    }
}
