//! The time and peak memory that each form of log takes, as its rows grow.
//!
//! `cargo bench --bench logs` goes up to a million rows. Add `-- --huge` for ten million, which
//! need 1 GB of disk, and the name of a form to run only that one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::process::Stdio;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tinytd_tests::Scratch;
use wait4::Wait4;

/// Each form, and the flags that read it.
const FORMS: [(&str, &str); 4] = [
    ("table", ""),
    ("series", "--series node"),
    ("long", "--pivot key --values value"),
    ("json", ""),
];

fn main() -> io::Result<()> {
    let folder = Scratch::default();
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    let runs_all = !FORMS.iter().any(|(form, _)| has(form));
    println!("form          rows  command   CPU seconds   peak MB");
    for (form, flags) in FORMS.into_iter().filter(|(form, _)| runs_all || has(form)) {
        for rows in [100_000, 1_000_000]
            .into_iter()
            .chain(has("--huge").then_some(10_000_000))
        {
            write_log(File::create(folder.path("log"))?, form, rows)?;
            for line in [
                format!("inspect log {flags}"),
                format!("fit log {flags} --signal x3 --time t_s --horizon 10s -o model"),
                "predict model log".to_owned(),
            ] {
                let words: Vec<_> = line.split_whitespace().collect();
                let mut command = folder.command(&words);
                command
                    .stdout(Stdio::null())
                    .stderr(File::create(folder.path("errors"))?);
                let used = command.spawn()?.wait4()?;
                assert!(used.status.success(), "{}", folder.read("errors"));
                let seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
                let megabytes = used.rusage.maxrss / 1_000_000;
                println!(
                    "{form:<8}{rows:>10}  {:<8}{seconds:>13.1}{megabytes:>10}",
                    words[0]
                );
            }
        }
    }
    Ok(())
}

/// Writes four wandering readings. A long table has each in a block of its own, and the series are
/// those of 100 devices that take turns.
fn write_log(file: File, form: &str, rows: usize) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut devices = [[0.0f32; 4]; 100];
    match form {
        "table" => writeln!(out, "t_s,x0,x1,x2,x3")?,
        "series" => writeln!(out, "t_s,node,x0,x1,x2,x3")?,
        "long" => writeln!(out, "t_s,key,value")?,
        _ => {}
    }
    for row in 0..rows {
        let node = if form == "series" { row % 100 } else { 0 };
        devices[node] = devices[node].map(|x| 0.95 * x + rng.random_range(-0.5..0.5));
        let [a, b, c, d] = devices[node];
        match form {
            "table" => writeln!(out, "{row},{a:.3},{b:.3},{c:.3},{d:.3}"),
            "series" => writeln!(out, "{},n{node},{a:.3},{b:.3},{c:.3},{d:.3}", row / 100),
            "long" => writeln!(out, "{},x{},{a:.3}", row % (rows / 4), row / (rows / 4)),
            _ => writeln!(
                out,
                r#"{{"t_s":{row},"x0":{a:.3},"x1":{b:.3},"x2":{c:.3},"x3":{d:.3}}}"#
            ),
        }?;
    }
    out.flush()
}
