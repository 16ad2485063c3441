//! The time and peak memory of `tinytd fit`, on the real logs and on large made-up ones.
//!
//! `cargo bench --bench fit` runs the real logs too if `TINYTD_LOGS` names their folder. Add
//! `-- --huge` for ten million rows, which need 2 GB of disk.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tinytd_tests::{Scratch, real_log};
use wait4::Wait4;

const REAL: [(&str, &str); 5] = [
    (
        "wall-robot.csv",
        "--signal OUTPUT=Sharp-Right-Turn --gamma 0.9",
    ),
    (
        "leaf-cell-pulses.csv",
        "--signal Voltage(V) --horizon 60s --time Time(s)",
    ),
    (
        "leaf-cell-discharge.csv",
        "--signal 10 --horizon 60s --time 2 --time-unit s",
    ),
    ("heater.txt", "--signal 4 --gamma 0.95"),
    ("imu.csv", "--signal 2 --gamma 0.98"),
];

fn main() -> io::Result<()> {
    let folder = Scratch::default();
    println!(
        "{:<26}{:>10}{:>14}{:>10}",
        "log", "seconds", "CPU seconds", "peak MB"
    );
    if std::env::var_os("TINYTD_LOGS").is_some() {
        for (name, flags) in REAL {
            measure(&folder, name, &real_log(name), flags)?;
        }
    }
    let mut sizes = vec![(100_000, 24), (1_000_000, 24), (20_000, 1000)];
    if std::env::args().any(|argument| argument == "--huge") {
        sizes.push((10_000_000, 24));
    }
    for (rows, columns) in sizes {
        let log = folder.path("log.csv");
        write_log(&log, rows, columns)?;
        let name = format!("{rows} rows of {columns}");
        measure(&folder, &name, &log, "--signal y --gamma 0.9")?;
    }
    Ok(())
}

fn measure(folder: &Scratch, name: &str, log: &Path, flags: &str) -> io::Result<()> {
    let mut command = folder.command(&["fit", "-o", "model.tinytd", "--report", "report.html"]);
    command.arg(log).args(flags.split(' '));
    command
        .stdout(Stdio::null())
        .stderr(File::create(folder.path("messages"))?);
    let start = Instant::now();
    let used = command.spawn()?.wait4()?;
    assert!(used.status.success(), "{}", folder.read("messages"));
    println!(
        "{name:<26}{:>10.1}{:>14.1}{:>10.0}",
        start.elapsed().as_secs_f64(),
        (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        used.rusage.maxrss as f64 / 1e6,
    );
    Ok(())
}

/// Writes wandering readings, and a last column `y` that depends on three of them.
fn write_log(path: &Path, rows: usize, columns: usize) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut readings = vec![0.0f32; columns - 1];
    for column in 1..columns {
        write!(out, "x{column},")?;
    }
    writeln!(out, "y")?;
    for _ in 0..rows {
        for reading in &mut readings {
            *reading = 0.95 * *reading + rng.random_range(-0.5..0.5);
            write!(out, "{reading:.3},")?;
        }
        writeln!(out, "{:.3}", readings[0] * readings[1] + readings[2].abs())?;
    }
    out.flush()
}
