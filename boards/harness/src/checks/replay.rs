//! A fitted model, exported and fed its log's raw rows on a chip, does what `tinytd predict` does.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tinytd::Model;

use super::c;
use crate::budgets::Usage;
use crate::build::{OptLevel, boards, cargo, example_path, output, scratch};
use crate::image::Image;
use crate::models::{Fitted, Needs, export, tinytd};
use crate::qemu::Log;
use crate::target::Target;

/// Rows for a chip with no FPU, which QEMU emulates slowly, unless the run is a long one.
const SHORT_RUN: usize = 500;
const FLASH_BYTES: usize = 32 * 1024;
const SMALL_RAM: u64 = 16 * 1024;
const SMALL_CODE: u64 = 32 * 1024;
/// Statics of the C library's start-up code and files.
const C_LIBRARY_RAM: u64 = 1536;

/// What a run of the Rust firmware left behind.
struct Replay {
    folder: PathBuf,
    needs: Needs,
    usage: Usage,
    rows: usize,
}

fn replay_rust(target: Target, fitted: &Fitted, features: &str) -> Result<Replay> {
    let folder = scratch(&format!("{}-{}", fitted.name, target.triple))?;
    let module = folder.join("model.rs");
    let needs = export(&fitted.model, "--rust", &module)?;
    let mut build = cargo("build", target, OptLevel::Size);
    build.args(["--example=replay", "--features", features]);
    output(build.env("TINYTD_MODEL", module))?;
    let elf = example_path("replay", target);

    let rows = prepare(&folder, target, fitted)?;
    let log = Log::with_files(&elf, &folder)?;
    needs.check_ram(log.number("learner")?)?;
    let usage = Usage {
        image: Image::of(&elf)?,
        stack: log.number("stack")?,
    };
    Ok(Replay {
        folder,
        needs,
        usage,
        rows,
    })
}

pub fn in_rust(target: Target, fitted: &Fitted) -> Result<String> {
    let replay = replay_rust(target, fitted, "")?;
    replay.compare_values(fitted)?;
    replay.compare_state()?;
    replay.judge(fitted, "rust", target)
}

/// Firmware that learns and logs, with no self-test and no checkpoints, fits the micro:bit.
pub fn learning_alone(target: Target, fitted: &Fitted) -> Result<String> {
    let replay = replay_rust(target, fitted, "learning-alone")?;
    replay.compare_values(fitted)?;
    let found = replay.judge(fitted, "alone", target)?;
    let ram = replay.usage.image.ram + replay.usage.stack;
    ensure!(
        ram <= SMALL_RAM && replay.code()? <= SMALL_CODE,
        "over 16 KiB of RAM or 32 KiB of code: {found}"
    );
    Ok(found)
}

pub fn in_c(target: Target, fitted: &Fitted) -> Result<String> {
    let folder = c::folder(target)?;
    let needs = export(&fitted.model, "--c", &folder)?;
    let rows = prepare(&folder, target, fitted)?;
    let elf = c::run(target, &boards().join("c/replay.c"), &["FLOAT_PRINTF="])?;
    let stack = *fs::read(folder.join("stack.bin"))?
        .first_chunk()
        .context("no stack figure")?;
    let usage = Usage {
        image: Image::of(&elf)?,
        stack: u32::from_le_bytes(stack).into(),
    };
    let printed = needs.get("ram")?;
    let as_printed = (printed..printed + C_LIBRARY_RAM).contains(&usage.image.ram);
    ensure!(as_printed, "export printed {printed} bytes of RAM: {usage}");
    let replay = Replay {
        folder,
        needs,
        usage,
        rows,
    };
    replay.compare_values(fitted)?;
    replay.compare_state()?;
    replay.judge(fitted, "c", target)
}

/// Writes the rows for the chip and for the host, and blank flash. Gives the number of rows.
fn prepare(folder: &Path, target: Target, fitted: &Fitted) -> Result<usize> {
    let whole = target.has_fpu() || env::var_os("TINYTD_LONG").is_some();
    let text = fs::read_to_string(&fitted.log)?;
    let lines: Vec<_> = text
        .lines()
        .take(if whole { usize::MAX } else { 1 + SHORT_RUN })
        .collect();
    let mut rows = Vec::new();
    for line in &lines[1..] {
        let (ticks, readings) = (fitted.parse)(&line.split(',').collect::<Vec<_>>())?;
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
    /// Compares each of the chip's predictions with the host's, and keeps what the host learned.
    fn compare_values(&self, fitted: &Fitted) -> Result<()> {
        let mut predict = tinytd("predict")?;
        predict
            .arg(&fitted.model)
            .args(["rows.csv", "--learn", "-o", "learned.tinytd"]);
        let table = output(predict.current_dir(&self.folder))?;
        let cells = table
            .lines()
            .skip(1)
            .filter_map(|line| line.rsplit(',').next());
        let expected = cells.map(str::parse).collect::<Result<Vec<f32>, _>>()?;
        let values = fs::read(self.folder.join("values.bin"))?;
        let values = values.as_chunks().0;
        let counts = [values.len(), expected.len()];
        ensure!(
            counts == [self.rows; 2],
            "{counts:?} values for {} rows",
            self.rows
        );
        for (row, (&chip, host)) in (1..).zip(values.iter().zip(expected)) {
            let value = f32::from_le_bytes(chip);
            ensure!(
                chip == host.to_le_bytes(),
                "row {row}: {value} on the chip, {host} on the host"
            );
        }
        Ok(())
    }

    /// Compares the chip's last checkpoint with what the host learned.
    fn compare_state(&self) -> Result<()> {
        let dump = fs::read(self.folder.join("flash.bin"))?;
        let learned = fs::read(self.folder.join("learned.tinytd"))?;
        let saved = tinytd::checkpoint::find_in_dump(&dump).context("no checkpoint was saved")?;
        ensure!(
            saved.sequence == 2,
            "the newest checkpoint is number {}",
            saved.sequence
        );
        ensure!(
            state(saved.model)? == state(&learned)?,
            "the state at the end is not the host's"
        );
        Ok(())
    }

    /// All of the flash but the model's.
    fn code(&self) -> Result<u64> {
        Ok(self.usage.image.flash - self.needs.get("model_flash")?)
    }

    /// Holds the memory used to what the export printed, and to its budget.
    fn judge(&self, fitted: &Fitted, variant: &str, target: Target) -> Result<String> {
        let Self {
            needs, usage, rows, ..
        } = self;
        let code = self.code()?;
        let found = format!("{usage}, code {code}");
        ensure!(
            code <= needs.get("code_flash")?,
            "more code than export printed: {found}"
        );
        ensure!(
            usage.stack <= needs.get("stack")?,
            "more stack than export printed: {found}"
        );
        usage.check(&format!("{}-{variant}", fitted.name), target)?;
        let error = fitted.error;
        Ok(format!(
            "{rows} rows give the host's bits; held-out error {error:.4}; {found}"
        ))
    }
}

/// What lies between a model's labels and its checksum.
fn state(bytes: &[u8]) -> Result<&[u8]> {
    let start = Model::parse(bytes)?.labels().as_ptr_range().end.addr() - bytes.as_ptr().addr();
    Ok(&bytes[start..bytes.len() - 4])
}
