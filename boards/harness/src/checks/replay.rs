//! A fitted model, exported and fed its log's raw rows on a chip, does what `tinytd predict` does.

use std::path::Path;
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
/// Statics of the C library's start-up code and files.
const C_LIBRARY_RAM: u64 = 1024;

pub fn in_rust(target: Target, fitted: &Fitted) -> Result<String> {
    let folder = scratch(&format!("{}-{}", fitted.name, target.triple))?;
    let module = folder.join("model.rs");
    let needs = export(&fitted.model, "--rust", &module)?;
    let mut build = cargo("build", target, OptLevel::Size);
    output(build.arg("--example=replay").env("TINYTD_MODEL", module))?;
    let elf = example_path("replay", target);

    let rows = prepare(&folder, target, fitted)?;
    let log = Log::with_files(&elf, &folder)?;
    compare(&folder, fitted)?;
    let (ram, printed) = (log.number("learner")?, needs.get("ram")?);
    ensure!(
        ram == printed,
        "it takes {ram} bytes of RAM, and export printed {printed}"
    );
    let usage = Usage {
        image: Image::of(&elf)?,
        stack: log.number("stack")?,
    };
    judge(
        usage,
        &needs,
        &format!("{}-rust", fitted.name),
        target,
        (rows, fitted.error),
    )
}

pub fn in_c(target: Target, fitted: &Fitted) -> Result<String> {
    let folder = c::folder(target)?;
    let needs = export(&fitted.model, "--c", &folder)?;
    let rows = prepare(&folder, target, fitted)?;
    let elf = c::run(target, &boards().join("c/replay.c"), &["FLOAT_PRINTF="])?;
    compare(&folder, fitted)?;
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
    judge(
        usage,
        &needs,
        &format!("{}-c", fitted.name),
        target,
        (rows, fitted.error),
    )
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

/// Compares each of the chip's predictions, and all of its state at the end, with the host's.
fn compare(folder: &Path, fitted: &Fitted) -> Result<()> {
    let mut predict = tinytd("predict")?;
    predict
        .arg(&fitted.model)
        .args(["rows.csv", "--learn", "-o", "learned.tytd"]);
    let table = output(predict.current_dir(folder))?;
    let cells = table
        .lines()
        .skip(1)
        .filter_map(|line| line.rsplit(',').next());
    let expected = cells.map(str::parse).collect::<Result<Vec<f32>, _>>()?;
    let values = fs::read(folder.join("values.bin"))?;
    let values = values.as_chunks().0;
    ensure!(
        values.len() == expected.len(),
        "{} rows got a value, of {}",
        values.len(),
        expected.len()
    );
    for (row, (&chip, host)) in (1..).zip(values.iter().zip(expected)) {
        let value = f32::from_le_bytes(chip);
        ensure!(
            chip == host.to_le_bytes(),
            "row {row}: {value} on the chip, {host} on the host"
        );
    }

    let (dump, learned) = (
        fs::read(folder.join("flash.bin"))?,
        fs::read(folder.join("learned.tytd"))?,
    );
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

/// What lies between a model's labels and its checksum.
fn state(bytes: &[u8]) -> Result<&[u8]> {
    let start = Model::parse(bytes)?.labels().as_ptr_range().end.addr() - bytes.as_ptr().addr();
    Ok(&bytes[start..bytes.len() - 4])
}

/// Holds `usage` to what the export printed, and to its budget.
fn judge(
    usage: Usage,
    needs: &Needs,
    name: &str,
    target: Target,
    (rows, error): (usize, f64),
) -> Result<String> {
    let code = usage.image.flash - needs.get("model_flash")?;
    let found = format!("{usage}; code {code}");
    ensure!(
        code <= needs.get("code_flash")?,
        "more code than export printed: {found}"
    );
    ensure!(
        usage.stack <= needs.get("stack")?,
        "more stack than export printed: {found}"
    );
    usage.check(name, target)?;
    Ok(format!(
        "{rows} rows give the host's bits; held-out error {error:.4}; {found}"
    ))
}
