//! The example firmware, copied out as the manual says. The heater survives a reset and a full
//! queue, and the gauge tells how long its cell has left.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::manual;
use crate::build::{example_path, scratch};
use crate::image::Image;
use crate::models::{json, tinytd};
use crate::qemu::Machine;
use crate::target::Target;

#[path = "../../../microbit/src/thermistor.rs"]
mod thermistor;

/// Where `memory.x` puts the checkpoints, and their size.
const REGION: &str = "0x38000 0x8000";

pub fn check(target: Target) -> Result<String> {
    conversion()?;
    let folder = scratch("manual-rust")?;
    let printed = manual::run("docs/firmware.md", &folder)?;
    ensure!(
        printed.contains("saved checkpoint 1"),
        "it logged:\n{printed}"
    );
    // The manual builds for QEMU last.
    let (elf, folder) = (example_path("heater", target), folder.join("heater"));
    let resumed = reset(&elf, &folder)?;
    overflow(&elf, &folder)?;

    let dumped = json(tinytd("inspect")?.arg(folder.join("flash.bin")))?;
    let named = dumped["inputs"] == serde_json::json!(["power", "temperature"]);
    ensure!(
        named && dumped["checkpoint"].as_u64() > Some(resumed),
        "the dump holds {dumped}"
    );
    manual::run("docs/checkpoints.md", &folder)?;
    let Image { ram, flash, .. } = Image::of(&elf)?;
    let gauge = gauge(&example_path("gauge", target), &folder)?;
    Ok(format!(
        "the heater resumes after a reset, and its dump opens; RAM {ram}, flash {flash}. {gauge}"
    ))
}

/// Holds the thermistor's conversion to its equation, at every count from -20 to 100 °C.
fn conversion() -> Result<()> {
    for counts in 67..=934 {
        let ratio = f64::from(counts) / f64::from(1023 - counts);
        let exact = 1.0 / (1.0 / 298.15 + ratio.ln() / 3950.0) - 273.15;
        let found = thermistor::celsius(counts);
        let is_close =
            (f64::from(found) - exact).abs() < 0.01 && thermistor::counts(found) == counts;
        ensure!(is_close, "{counts} counts are {exact} °C, and not {found}");
    }
    let faults = [0, 1023].map(thermistor::celsius);
    ensure!(
        faults.iter().all(|it| it.is_nan()),
        "a broken wire reads {faults:?}"
    );
    Ok(())
}

/// Compares what the gauge says over some flights with what then happens.
fn gauge(elf: &Path, folder: &Path) -> Result<String> {
    const FLIGHTS: usize = 10;
    const WINDOW: f64 = 120.0;
    let mut machine = Machine::start(elf, folder, &[""; 0])?;
    let (mut said, mut flights) = (Vec::new(), 0);
    let (mut count, mut squares, mut brier, mut held) = (0.0, 0.0, 0.0, 0.0);
    while flights < FLIGHTS {
        let line = machine.line()?.context("the firmware ended")?;
        let numbers = line.split([' ', ';', '%']).flat_map(str::parse::<f64>);
        match numbers.collect::<Vec<_>>()[..] {
            [now, left, low, high, percent] => said.push((now, left, low..=high + 1.0, percent)),
            [end, _volts] => {
                for (now, left, interval, percent) in said.drain(..) {
                    let (wait, came) = (WINDOW.min(end - now), end - now <= WINDOW);
                    count += 1.0;
                    squares += (left - wait).powi(2);
                    brier += (percent / 100.0 - f64::from(came)).powi(2);
                    held += f64::from(interval.contains(&wait));
                }
                flights += 1;
            }
            _ => bail!("the gauge logged `{line}`"),
        }
    }
    let (error, brier, held) = ((squares / count).sqrt(), brier / count, held / count);
    let Image { ram, flash, .. } = Image::of(elf)?;
    let found = format!(
        "The gauge's wait is off by {error:.1} s RMS, its Brier score is {brier:.3}, and its \
         interval holds {held:.2} of waits; RAM {ram}, flash {flash}"
    );
    ensure!(error < 10.0 && brier < 0.06 && held > 0.75, found);
    Ok(found)
}

/// Reads up to the next line that has `phrase`, and gives the numbers that follow it there.
fn wait_for(machine: &mut Machine, phrase: &str) -> Result<Vec<u64>> {
    for _ in 0..10_000 {
        let line = machine.line()?.context("the firmware ended")?;
        if let Some((_, rest)) = line.split_once(phrase) {
            return Ok(rest.split(' ').flat_map(str::parse).collect());
        }
    }
    bail!("the firmware never logged `{phrase}`")
}

/// Resets the running chip from outside, and then dumps its flash. Gives the checkpoint resumed.
fn reset(elf: &Path, folder: &Path) -> Result<u64> {
    let mut machine = Machine::start(elf, folder, &["-monitor", "unix:monitor,server,nowait"])?;
    let first = wait_for(&mut machine, "saved checkpoint")?;
    let second = wait_for(&mut machine, "saved checkpoint")?;
    let mut monitor = UnixStream::connect(folder.join("monitor"))?;
    writeln!(monitor, "system_reset")?;

    // Each is the checkpoint's number and its count of updates. The reset lands where it may.
    let resumed = wait_for(&mut machine, "resumed checkpoint")?;
    let expected = first[1] + (resumed[0] - 1) * (second[1] - first[1]);
    ensure!(
        resumed[0] >= 2 && resumed[1] == expected,
        "resumed {resumed:?} after {second:?}"
    );
    let next = wait_for(&mut machine, "saved checkpoint")?;
    ensure!(
        next[0] == resumed[0] + 1 && next[1] > resumed[1],
        "saved {next:?} after {resumed:?}"
    );

    writeln!(monitor, "stop\nmemsave {REGION} flash.bin\nquit")?;
    while machine.line()?.is_some() {}
    Ok(resumed[0])
}

/// At a million instructions a second, the pause at each save is longer than the queue lasts.
fn overflow(elf: &Path, folder: &Path) -> Result<()> {
    let mut machine = Machine::start(elf, folder, &["-icount", "shift=10"])?;
    let first = wait_for(&mut machine, "gaps so far:")?;
    let second = wait_for(&mut machine, "gaps so far:")?;
    ensure!(
        second[0] == first[0] + 1,
        "an overflow was not counted as a gap"
    );
    Ok(())
}
