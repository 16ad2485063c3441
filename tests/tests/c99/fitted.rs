//! Models that `fit` makes: a plain C program gives the bits of `predict --learn`.

use std::fs;

use tinytd_tests::{Scratch, real_log};

use crate::designs::Dice;
use crate::export::{Export, WARNINGS};
use crate::script::Script;

/// A table of numbers. A column named `t_ms` is its clock.
pub struct Log {
    pub names: Vec<String>,
    rows: Vec<Vec<f32>>,
}

/// Two signals at two horizons, and a wait.
pub const SIX_ANSWERS: &str = "--signal volts --signal amps --time t_ms --horizon 1s --horizon 5s \
    --until volts<3.5 --within 3s --period 10s --interval 0.9";

/// A question of each kind about the log of a cell.
pub const KINDS: [&str; 12] = [
    "--signal volts --gamma 0.9",
    "--signal volts --gamma 0.9 --inputs volts",
    "--signal celsius --signal amps --gamma 0.8",
    "--signal celsius --time t_ms --horizon 2s --hold",
    "--signal amps --gamma 0.9 --period 100",
    "--signal amps>18 --time t_ms --horizon 1s --interval 0.8",
    "--signal volts --gamma 0.9 --angle celsius",
    "--reward amps --gamma 0.9",
    "--reward volts<3.5 --gamma 0.95 --terminal amps>22 --interval 0.9",
    "--until volts<3.5 --within 30",
    "--until volts<3.5 --within 3s --time t_ms --interval 0.9",
    SIX_ANSWERS,
];

impl Log {
    /// A cell whose voltage sags under a load that comes and goes, sampled at about 10 Hz.
    pub fn cell(rows: usize) -> Self {
        let (dice, mut sag, mut load, mut heat) = (&mut Dice::new(0), 0.0, 0.0_f32, 0.0);
        let row = |row: usize| {
            load = 0.95 * load + dice.between(-1.0, 1.0);
            let amps = 15.0 + load + if row % 100 < 30 { 4.0 } else { 0.0 };
            sag += 0.1 * (0.002 * amps * amps - sag);
            heat += 0.02 * (amps - heat);
            let time = 100 * row + usize::from(dice.below(20));
            vec![
                time as f32,
                4.1 - sag + dice.between(-0.01, 0.01),
                amps,
                20.0 + heat,
            ]
        };
        Self {
            names: ["t_ms", "volts", "amps", "celsius"]
                .map(String::from)
                .into(),
            rows: (0..rows).map(row).collect(),
        }
    }

    fn read(csv: &str) -> Self {
        let mut lines = csv.lines().map(|line| line.split(','));
        let names = lines.next().unwrap().map(String::from).collect();
        let rows = lines.map(|cells| cells.map(|cell| cell.parse().unwrap_or(f32::NAN)).collect());
        let rows = rows.collect();
        Self { names, rows }
    }

    fn text(&self, rows: usize) -> String {
        let line = |row: &Vec<f32>| row.iter().map(f32::to_string).collect::<Vec<_>>().join(",");
        let lines = self.rows[..rows].iter().map(line);
        let lines: Vec<_> = [self.names.join(",")].into_iter().chain(lines).collect();
        lines.join("\n") + "\n"
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other == name)
    }

    /// Fits the first half and exports the model. Gives what `fit --json` printed too.
    pub fn fit(&self, flags: &[&str]) -> (Export, serde_json::Value) {
        let scratch = Scratch::default();
        scratch.write("early.csv", self.text(self.rows.len() / 2));
        let fit = scratch.json(&[&["fit", "early.csv", "-o", "model.tinytd"], flags].concat());
        (Export::in_folder(scratch, false), fit)
    }

    pub fn fit_words(&self, flags: &str) -> (Export, serde_json::Value) {
        self.fit(&flags.split_whitespace().collect::<Vec<_>>())
    }

    /// What the program prints for these columns, on a clock whose tick is so many milliseconds.
    fn replay(&self, export: &Export, inputs: &[usize], tick: u32) -> Vec<Vec<f32>> {
        let clock = self.column("t_ms");
        let line = |row: &Vec<f32>| {
            let ticks = clock.map_or(0, |clock| row[clock] as u32 / tick);
            let readings = inputs.iter().map(|&input| format!(" {}", row[input]));
            format!("{ticks}{}\n", readings.collect::<String>())
        };
        (export.scratch).write("rows.txt", self.rows.iter().map(line).collect::<String>());
        let numbers = |line: &str| {
            line.split_whitespace()
                .map(|x| x.parse().unwrap())
                .collect()
        };
        export.run("./replay").lines().map(numbers).collect()
    }

    fn inputs(&self, fit: &serde_json::Value) -> Vec<usize> {
        let names = fit["inputs"].as_array().unwrap().iter();
        names
            .map(|name| self.column(name.as_str().unwrap()).unwrap())
            .collect()
    }

    /// Holds the C under each of the `compilers` to what `predict --learn` prints for the whole log.
    fn check(&self, (export, fit): &(Export, serde_json::Value), compilers: &[impl AsRef<str>]) {
        export.scratch.write("all.csv", self.text(self.rows.len()));
        let predicted = export
            .scratch
            .run(&["predict", "model.tinytd", "all.csv", "--learn"]);
        let predicted = Self::read(&predicted);
        let answers = fit["answers"].as_array().unwrap().iter();
        let columns = answers.map(|answer| predicted.column(answer["column"].as_str().unwrap()));
        let columns: Vec<_> = columns.map(Option::unwrap).collect();
        assert_eq!(predicted.rows.len(), self.rows.len());
        for compiler in compilers.iter().map(AsRef::as_ref) {
            build(export, compiler);
            let found = self.replay(export, &self.inputs(fit), 1);
            assert_eq!(found.len(), self.rows.len() + 1);
            for (row, (found, predicted)) in found.iter().zip(&predicted.rows).enumerate() {
                let expected = columns.iter().map(|&column| predicted[column].to_bits());
                let same = expected.eq(found.iter().map(|answer| answer.to_bits()));
                assert!(same, "{compiler}, row {row}: {found:?}, not {predicted:?}");
            }
        }
    }
}

/// With nothing on the path but the system's own programs.
fn build(export: &Export, compiler: &str) {
    export.run(&format!(
        "env PATH=/usr/bin:/bin {compiler} {WARNINGS} {} model/model.c replay.c -o replay",
        export.flags()
    ));
}

#[test]
fn six_answers_are_those_of_predict_and_health_tells_of_misuse() {
    let log = Log::cell(4000);
    let fitted = log.fit_words(SIX_ANSWERS);
    log.check(&fitted, &["cc"]);

    let (export, mut inputs) = (&fitted.0, log.inputs(&fitted.1));
    let health = |inputs: &[usize], tick| log.replay(export, inputs, tick).pop().unwrap();
    let (usual, slow_tick) = (health(&inputs, 1), health(&inputs, 10));
    inputs.rotate_left(1);
    let swapped = health(&inputs, 1);
    assert!(usual[0] < 40.0 && usual[1] < 40.0, "{usual:?}");
    assert!(slow_tick[1] > 3900.0, "{slow_tick:?}");
    assert!(swapped[0] > 3900.0, "{swapped:?}");

    let script = Script::hostile(&export.model.design(), 2000, 0);
    export.check_on_host(&script, "cc -O1", "six answers");
}

/// Each wide log with the question that its manifest asks, and these `flags`.
pub fn wide_logs(flags: &str) -> impl Iterator<Item = (Log, (Export, serde_json::Value))> {
    let read = |name: &str| fs::read_to_string(real_log(&format!("wide/{name}"))).unwrap();
    let manifest: Vec<serde_json::Value> = serde_json::from_str(&read("manifest.json")).unwrap();
    manifest.into_iter().map(move |entry| {
        let [name, signal] = ["name", "signal"].map(|key| entry[key].as_str().unwrap());
        let period = entry["period_rows"].as_u64();
        let period = period.map_or(String::new(), |rows| format!("--period {rows}"));
        let gamma = &entry["gamma"];
        println!("{name}");
        let log = Log::read(&read(&format!("{name}.csv")));
        let fitted = log.fit_words(&format!(
            "--signal {signal} --gamma {gamma} {period} {flags}"
        ));
        (log, fitted)
    })
}

#[test]
#[ignore = "needs the real logs"]
fn real_wide_logs_give_the_bits_of_predict() {
    let compilers = ["gcc -O2 -march=native", "clang -O2 -march=native"];
    for ((log, fitted), compiler) in wide_logs("").zip(compilers.iter().cycle()) {
        log.check(&fitted, &[compiler]);
    }
}

#[test]
#[ignore = "long, and needs the real logs"]
fn long_wide_logs_give_the_bits_of_predict_under_every_compiler() {
    let levels = [
        "-O0",
        "-O1",
        "-O2",
        "-O3",
        "-O3 -march=native -flto",
        "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all",
    ];
    let compilers = levels.map(|flags| ["gcc", "clang"].map(|cc| format!("{cc} {flags}")));
    for (log, fitted) in wide_logs("") {
        log.check(&fitted, compilers.as_flattened());
    }
}
