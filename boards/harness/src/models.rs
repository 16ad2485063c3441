//! The models that the checks export, each made once by the `tinytd` command.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tinytd::Model;
use tinytd::pipeline::{Design, Pipeline, Settings};

use crate::build::{boards, output, repository, target_dir};
use crate::skipped::Skipped;

/// Ridge regression's held-out error on the robot log.
const ROBOT_RIDGE: f64 = 0.192;

/// Stored models of each version, by name. `exported.rs` lists them too.
const STORED: [(&str, &str); 6] = [
    ("learner", "v1/minimax.tinytd"),
    ("frozen_learner", "v1/gtd.tinytd"),
    ("frozen_v2", "v2/answers.tinytd"),
    ("v2", "v2/reward.tinytd"),
    ("frozen_v1", "v1/stationary.tinytd"),
    ("v1", "v1/signal.tinytd"),
];

/// The same for simulated models, with the arguments that make each.
const SIMULATED: [(&str, &str); 7] = [
    ("controller", "cart-pole --choose --ram 4KiB"),
    (
        "controller_q",
        "mountain-car --choose --algorithm q --width 8",
    ),
    ("td", "--algorithm td --states 16 --width 64"),
    (
        "q",
        "--algorithm q --states 4 --branching 2 --width 8 --depth 2 --activation gelu",
    ),
    (
        "minimax",
        "matching-pennies --algorithm minimax --width 12 --activation elu",
    ),
    (
        "gtd",
        "--algorithm gtd --states 6 --width 10 --activation softplus",
    ),
    (
        "frozen_gtd",
        "--algorithm gtd --states 6 --width 10 --activation sigmoid",
    ),
];

/// Gives the ticks and the readings in the cells of a line.
type Parse = fn(&[&str]) -> Result<(u32, Vec<f32>)>;

/// A model fitted on a log whose first line is its header and whose cells need no quotes.
pub struct Fitted {
    pub name: &'static str,
    pub model: PathBuf,
    pub log: PathBuf,
    pub parse: Parse,
    /// If its first reading is an action, the `--if` that the replaying firmware asks.
    pub what_if: Option<&'static str>,
}

fn shared<T>(made: &'static LazyLock<Result<T>>) -> Result<&'static T> {
    made.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// The `tinytd` command: `TINYTD_BIN`, or else built from the repository.
pub fn binary() -> Result<&'static PathBuf> {
    static BINARY: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
        if let Some(path) = env::var_os("TINYTD_BIN") {
            return Ok(fs::canonicalize(path)?);
        }
        let mut build = Command::new("cargo");
        build.args([
            "build",
            "--workspace",
            "--bin=tinytd",
            "--message-format=json",
        ]);
        let messages = output(build.current_dir(repository()))?;
        let messages = messages.lines().flat_map(serde_json::from_str::<Value>);
        let mut built = messages.filter_map(|message| Some(message["executable"].as_str()?.into()));
        built.next().context("cargo built no tinytd")
    });
    shared(&BINARY)
}

pub fn tinytd(subcommand: &str) -> Result<Command> {
    let mut command = Command::new(binary()?);
    command.arg(subcommand);
    Ok(command)
}

/// Runs `command` with `--json`.
pub fn json(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&output(command.arg("--json"))?)?)
}

/// The memory that an export printed, in bytes.
pub struct Needs(Value);

impl Needs {
    /// Checks that a learner's size on the chip is the RAM that was printed, but for some padding.
    pub fn check_ram(&self, size: u64) -> Result<()> {
        let printed = self.get("ram")?;
        let close = (size..=size + 32).contains(&printed);
        ensure!(
            close,
            "it takes {size} bytes of RAM, and export printed {printed}: mend runner/src/ram.rs"
        );
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<u64> {
        self.0["bytes"][name]
            .as_u64()
            .with_context(|| format!("export printed no {name}"))
    }
}

/// Exports `model` as a Rust module. One named so is frozen.
pub fn export(model: &Path, to: &Path) -> Result<Needs> {
    let name = model.file_name().unwrap_or_default().to_string_lossy();
    let frozen = name.starts_with("frozen").then_some("--frozen");
    json(
        tinytd("export")?
            .arg(model)
            .arg("--rust")
            .arg(to)
            .args(frozen),
    )
    .map(Needs)
}

fn path(name: &str) -> Result<PathBuf> {
    let folder = target_dir().join("models");
    fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

/// A model of each kind, in a file that has its name.
pub fn every_kind() -> Result<&'static Vec<PathBuf>> {
    static MODELS: LazyLock<Result<Vec<PathBuf>>> = LazyLock::new(|| {
        let copy = |(name, fixture): (&str, &str)| {
            let model = path(name)?.with_extension("tinytd");
            fs::copy(repository().join("tests/fixtures").join(fixture), &model)?;
            Ok(model)
        };
        let make = |(name, arguments): (&str, &str)| {
            let model = path(name)?.with_extension("tinytd");
            let mut simulate = tinytd("simulate")?;
            output(
                simulate
                    .args(arguments.split(' '))
                    .args(["--steps=3000", "-o"])
                    .arg(&model),
            )?;
            Ok(model)
        };
        let stored = STORED.into_iter().map(copy);
        let simulated = SIMULATED.into_iter().map(make);
        stored
            .chain(simulated)
            .chain([logged_controller()])
            .collect()
    });
    shared(&MODELS)
}

/// A controller that keeps to what a log of the simulated heater supports.
fn logged_controller() -> Result<PathBuf> {
    let (log, model) = (path("actions.csv")?, path("controller_logged.tinytd")?);
    output(
        tinytd("simulate")?
            .args(["heater", "--steps=5000", "--log"])
            .arg(&log),
    )?;
    let question = "--action=action --reward=reward --gamma=0.9 --choose --ram=3KiB";
    fit(&log, &model, &question.split(' ').collect::<Vec<_>>())?;
    Ok(model)
}

/// Gives what `fit` printed.
fn fit(log: &Path, model: &Path, arguments: &[&str]) -> Result<Value> {
    json(tinytd("fit")?.arg(log).args(arguments).arg("-o").arg(model))
}

/// A model of one of the micro:bit example's logs, whose first column is the time.
fn of_example(name: &'static str, log: &str, question: &str, parse: Parse) -> Result<Fitted> {
    let (log, model) = (
        boards().join("microbit").join(log),
        path(name)?.with_extension("tinytd"),
    );
    fit(&log, &model, &question.split(' ').collect::<Vec<_>>())?;
    Ok(Fitted {
        name,
        model,
        log,
        parse,
        what_if: None,
    })
}

/// An average, a chance and a wait, with intervals and on a clock.
pub fn gauge() -> Result<&'static Fitted> {
    static GAUGE: LazyLock<Result<Fitted>> = LazyLock::new(|| {
        let question = "--signal=voltage --horizon=10s --until=voltage<3.3 --within=2min \
                        --interval=0.9 --time=1 --ram=6KiB";
        of_example("gauge", "cell.csv", question, |cells| {
            Ok((1000 * cells[0].parse::<u32>()?, numbers(&cells[1..])?))
        })
    });
    shared(&GAUGE)
}

/// A value ahead, a chance and a wait, which can be asked for a held action.
pub fn heater() -> Result<&'static Fitted> {
    static HEATER: LazyLock<Result<Fitted>> = LazyLock::new(|| {
        let question = "--action=power --signal=temperature --ahead=2s --until=temperature>45 \
                        --within=3s --time=1 --ram=6KiB";
        let fitted = of_example("what-if", "heater.csv", question, |cells| {
            Ok((cells[0].parse()?, numbers(&cells[1..])?))
        })?;
        Ok(Fitted {
            what_if: Some("power=50"),
            ..fitted
        })
    });
    shared(&HEATER)
}

/// Two averages, in 2 KiB.
pub fn pair() -> Result<&'static Fitted> {
    static PAIR: LazyLock<Result<Fitted>> = LazyLock::new(|| {
        let question = "--signal=temperature --gamma=0.9 --gamma=0.97 --ram=2KiB";
        of_example("pair", "heater.csv", question, |cells| {
            Ok((0, numbers(&cells[1..])?))
        })
    });
    shared(&PAIR)
}

/// The same by least squares alone, whatever `fit` chose to mix that with.
pub fn linear() -> Result<&'static Fitted> {
    static LINEAR: LazyLock<Result<Fitted>> = LazyLock::new(|| {
        let pair = pair()?;
        let bytes = fs::read(&pair.model)?;
        let fitted = Model::parse(&bytes)?;
        let words: Vec<_> = fitted.design().collect();
        let mut design = Design::parse(&words)?;
        let mut settings = *design.settings;
        settings.flags &= !(Settings::NETWORK | Settings::OUTPUT_LEARNS | Settings::HIDDEN_LEARNS);
        (settings.units, settings.pending) = (0, 0);
        design.features = &design.features[..settings.solved.into()];
        (design.settings, design.hidden, design.output) = (&settings, &[], &[]);

        let words: Vec<_> = design.words().collect();
        let (mut state, mut file) = (vec![0; design.layout().words], Vec::new());
        Pipeline::new(&words, &mut state)?.start();
        Model::write_pipeline(&words, &state, fitted.labels(), |part| {
            file.extend_from_slice(part);
            Ok(())
        })?;
        let model = path("linear.tinytd")?;
        fs::write(&model, file)?;
        Ok(Fitted {
            name: "linear",
            model,
            log: pair.log.clone(),
            parse: pair.parse,
            what_if: None,
        })
    });
    shared(&LINEAR)
}

/// A model of raw ADC counts, from a made-up log whose column names try to break out of source.
pub fn adc() -> Result<&'static Fitted> {
    static ADC: LazyLock<Result<Fitted>> = LazyLock::new(|| {
        let mut text = String::from("ms,\"say \"\"*/\"\" \\\",温度 ??/,type,`level` /* {{ 7 }}\n");
        let mut level = 2000;
        for row in 0..800_u32 {
            let (drive, noise) = (row / 23 * 1571 % 4096, row * 7919 % 13);
            level = (7 * level + drive) / 8;
            writeln!(
                text,
                "{},{drive},{},{noise},{}",
                10 * row + row % 3,
                60_000 + noise,
                level + noise
            )?;
        }
        let (log, model) = (path("adc.csv")?, path("adc.tinytd")?);
        fs::write(&log, text)?;
        let question = [
            "--signal=5",
            "--horizon=100ms",
            "--time=1",
            "--time-unit=ms",
            "--ram=3KiB",
        ];
        fit(&log, &model, &question)?;
        Ok(Fitted {
            name: "adc",
            parse: |cells| Ok((cells[0].parse()?, numbers(&cells[1..])?)),
            model,
            log,
            what_if: None,
        })
    });
    shared(&ADC)
}

/// A model of the wall-following robot that `fit --ram` sized for the micro:bit.
pub fn robot() -> Result<&'static Fitted> {
    static LOG: LazyLock<PathBuf> = LazyLock::new(|| {
        let beside = || repository().join("../shared/logs");
        env::var_os("TINYTD_LOGS")
            .map_or_else(beside, PathBuf::from)
            .join("wall-robot.csv")
    });
    static ROBOT: LazyLock<Result<Fitted>> = LazyLock::new(|| {
        let model = path("robot.tinytd")?;
        let question = [
            "--signal=OUTPUT=Sharp-Right-Turn",
            "--gamma=0.9",
            "--ram=8KiB",
        ];
        let error = fit(&LOG, &model, &question)?["held_out"]["errors"]["frozen"]["rmse"].as_f64();
        let error = error.context("fit printed no held-out error")?;
        ensure!(
            error < ROBOT_RIDGE,
            "its error of {error} is no better than ridge regression's"
        );
        let parse = |cells: &[&str]| {
            let (turn, ranges) = cells.split_last().context("an empty row")?;
            let signal = f32::from(*turn == "Sharp-Right-Turn");
            Ok((0, [numbers(ranges)?, vec![signal]].concat()))
        };
        Ok(Fitted {
            name: "robot",
            model,
            log: LOG.clone(),
            parse,
            what_if: None,
        })
    });
    ensure!(
        LOG.exists(),
        Skipped(format!(
            "no {}; TINYTD_LOGS names its folder",
            LOG.display()
        ))
    );
    shared(&ROBOT)
}

fn numbers(cells: &[&str]) -> Result<Vec<f32>> {
    cells.iter().map(|cell| Ok(cell.parse()?)).collect()
}
