//! Models and checkpoints that a release stored still open, whole.
//!
//! `fixtures/vN` has models in version N of the format. Beside each is what a release predicted with
//! it, frozen, on a short log. How a model goes on learning is not pinned, so that it can be mended.
//! No fixture is ever made again.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tinytd::{
    Activation, Buffer, Discount, Encoding, Error, Kind, Learner, Model, Predictor,
    PredictorConfig, checkpoint,
};
use tinytd_tests::Scratch;

/// Models whose log has their own name.
const WITH_OWN_LOGS: [&str; 8] = [
    "v1/signal.tinytd",
    "v1/reward.tinytd",
    "v1/stationary.tinytd",
    "v1/flash.bin",
    "v1/started/raw.tinytd",
    "v1/td.tinytd",
    "v1/gtd.tinytd",
    "v1/minimax.tinytd",
];
/// Models, each also as it was after learning, and their logs, which have gaps and wild readings.
const IN_PAIRS: [(&str, &str); 16] = [
    ("v1/learning/raw", "v1/learning/baird"),
    ("v1/learning/raw-off", "v1/learning/baird"),
    ("v1/learning/knots", "v1/learning/garnet"),
    ("v1/learning/knots-off", "v1/learning/garnet"),
    ("v1/learning/knots-fitted", "v1/learning/made"),
    ("v1/learning/standard", "v1/learning/made"),
    ("v1/learning/standard-off", "v1/learning/made"),
    ("v1/learning/trends", "v1/learning/made"),
    ("v1/learning/trends-off", "v1/learning/made"),
    ("v2/answers", "v2/answers"),
    ("v2/reward", "v2/reward"),
    ("v3/answers", "v3/answers"),
    ("v3/action", "v3/action"),
    ("v3/gtd", "v3/gtd"),
    ("v3/new", "v3/new"),
    ("v3/controller", "v3/controller"),
];
/// Models in `v1/started`, which firmware began with `Predictor::start`.
const STARTED: [&str; 6] = ["signal", "young", "unanchored", "knots", "deep", "smooth"];

/// The lines of the logs in `v1/learning` before a spell of wild readings. Version 1 answered those
/// from its weights, and a pipeline does not.
const SOUND_LINES: usize = 56;
/// What is in `fixtures/firmware`: the flash of a device, the model that it was exported from, and the
/// rows that it was given.
const DEVICES: [(&str, &str, &str); 9] = [
    ("answers-rust", "v2/answers", "cell"),
    ("answers-c99", "v2/answers", "cell"),
    ("reward-rust", "v2/reward", "heater"),
    ("reward-c99", "v2/reward", "heater"),
    ("trends-rust", "v1/learning/trends", "made"),
    ("young-rust", "v1/started/young", "made"),
    ("unanchored-rust", "v1/started/unanchored", "made"),
    ("knots-rust", "v1/started/knots", "made"),
    ("deep-rust", "v1/started/deep", "made"),
];

struct Fixture {
    model: String,
    log: String,
}

fn path(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    folder.join(name)
}

fn fixtures() -> impl Iterator<Item = Fixture> {
    let own = WITH_OWN_LOGS.map(|model| (model.to_owned(), model));
    let pairs = IN_PAIRS.into_iter().flat_map(|(model, log)| {
        ["tinytd", "learned.tinytd"].map(|ending| (format!("{model}.{ending}"), log))
    });
    let started = STARTED.map(|name| (format!("v1/started/{name}.tinytd"), "v1/learning/made"));
    let all = own.into_iter().chain(pairs).chain(started);
    all.map(|(model, log)| Fixture {
        model: path(&model).display().to_string(),
        log: path(log).with_extension("csv").display().to_string(),
    })
}

impl Fixture {
    /// The model file, taken out of a dump if it is in one.
    fn bytes(&self) -> Vec<u8> {
        let mut bytes = fs::read(&self.model).unwrap();
        let dumped = checkpoint::find_in_dump(&mut bytes).map(|dumped| dumped.model.to_vec());
        dumped.unwrap_or(bytes)
    }

    /// The lines of a `table` of its answers that must be as they were.
    fn pinned(&self, table: &str) -> String {
        let has_spell = Path::new(&self.log).starts_with(path("v1/learning"));
        let lines = table.split_inclusive('\n');
        lines
            .take(if has_spell { SOUND_LINES } else { usize::MAX })
            .collect()
    }

    fn predicted(&self) -> String {
        fs::read_to_string(Path::new(&self.model).with_extension("predicted.csv")).unwrap()
    }
}

/// Holds two tables to the same text, but for numbers within 1e-5, relatively where they pass 1.
#[track_caller]
fn assert_alike(found: &str, recorded: &str, name: &str) {
    assert_eq!(found.lines().count(), recorded.lines().count(), "{name}");
    for (found, recorded) in found.lines().zip(recorded.lines()) {
        let is_near = |(found, recorded): (&str, &str)| match [found, recorded]
            .map(|cell| cell.trim().parse::<f64>())
        {
            [Ok(a), Ok(b)] => (a - b).abs() <= 1e-5 * b.abs().max(1.0),
            _ => found == recorded,
        };
        let [a, b] = [found, recorded].map(|line| line.split(','));
        assert!(
            a.clone().count() == b.clone().count() && a.zip(b).all(is_near),
            "{name}: {found} for {recorded}"
        );
    }
}

fn loaded(bytes: &[u8]) -> Predictor<Buffer<Vec<f32>>> {
    let model = Model::parse(bytes).unwrap();
    let mut predictor = Predictor::new(Buffer::new(vec![0.0; model.footprint().unwrap().words()]));
    predictor.load(&model).unwrap();
    predictor
}

fn loaded_and_saved(bytes: &[u8]) -> Vec<u8> {
    let model = Model::parse(bytes).unwrap();
    let storage = Buffer::new(vec![0.0; model.footprint().unwrap().words()]);
    let mut saved = Vec::new();
    let sink = |part: &[u8]| {
        saved.extend_from_slice(part);
        Ok(())
    };
    if model.kind() == Kind::Predictor {
        loaded(bytes).save(model.labels(), sink).unwrap();
    } else {
        let mut learner = Learner::new(storage);
        learner.load(&model).unwrap();
        learner.save(model.labels(), sink).unwrap();
    }
    saved
}

#[test]
fn nothing_in_them_is_lost() {
    for fixture in fixtures() {
        let bytes = fixture.bytes();
        let (model, saved) = (Model::parse(&bytes).unwrap(), loaded_and_saved(&bytes));
        if (model.version(), model.kind()) == (1, Kind::Predictor) {
            // Its count of observations is the first of the ten that end its single values.
            let single_values = u32::from_le_bytes(*bytes[12..].first_chunk().unwrap()) as usize;
            let counts = &bytes[20 + model.labels().len() + single_values - 80..];
            let observations = u64::from_le_bytes(*counts.first_chunk().unwrap());
            assert_eq!(loaded(&saved).health().observations, observations);
            assert_eq!(Model::parse(&saved).unwrap().labels(), model.labels());
        } else {
            assert!(saved == bytes, "{}", fixture.model);
        }
    }
}

#[test]
fn they_give_their_frozen_answers() {
    let scratch = Scratch::default();
    for fixture in fixtures() {
        let found = scratch.run(&["predict", &fixture.model, &fixture.log]);
        let [found, recorded] = [found, fixture.predicted()].map(|table| fixture.pinned(&table));
        assert_alike(&found, &recorded, &fixture.model);
    }
}

#[test]
fn they_go_on_learning() {
    let scratch = Scratch::default();
    for fixture in fixtures() {
        let Fixture { model, log } = &fixture;
        scratch.run(&["predict", model, log, "--learn", "-o", "later"]);
        let [before, after] = [model, "later"].map(|model| {
            let health = &scratch.json(&["inspect", model])["health"];
            ["updates", "divergences"].map(|name| health[name].as_u64().unwrap_or(0))
        });
        let rows = fixture.predicted().lines().count() as u64;
        assert!(after[0] > before[0] + rows / 2, "{model}: {after:?}");
        assert_eq!(after[1], before[1], "{model} ran away");
        fs::remove_file(scratch.path("later")).unwrap();
    }
}

/// Runs a `command` in `scratch`, which must succeed, and gives what it prints.
fn run(scratch: &Scratch, command: &mut Command) -> String {
    let output = command.current_dir(scratch.path("")).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {message}");
    String::from_utf8(output.stdout).unwrap()
}

/// Exports `model` as C99, and builds it with a `program` as `firmware`.
fn build_in_c(scratch: &Scratch, model: &str, program: &Path) {
    scratch.run(&["export", model, "--c99", "c"]);
    let mut gcc = Command::new("gcc");
    gcc.args([
        "-std=c99",
        "-Ic",
        "c/model.c",
        "c/model_store.c",
        "-ofirmware",
    ]);
    let takes_rewards = scratch.read("c/model.h").contains("int model_reward(");
    run(
        scratch,
        gcc.args(takes_rewards.then_some("-DREWARDS")).arg(program),
    );
}

/// The same in Rust, with the core that the command was built with.
fn build_in_rust(scratch: &Scratch, model: &str) {
    scratch.run(&["export", model, "--rust", "model.rs"]);
    fs::copy(path("firmware/firmware.rs"), scratch.path("firmware.rs")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "firmware.rs"]);
    for name in ["tinytd", "embedded_storage"] {
        let library = tinytd_tests::library(name);
        rustc.arg(format!("--extern={name}={}", library.display()));
        rustc.arg("-L").arg(library.parent().unwrap());
    }
    run(scratch, &mut rustc);
}

#[test]
fn they_export_as_c99_that_gives_the_hosts_bits() {
    let is_first = |fixture: &Fixture| !fixture.model.contains(".learned.");
    for Fixture { model, .. } in fixtures().filter(is_first) {
        let scratch = Scratch::default();
        let program =
            "#include \"model.h\"\nmodel_state s;\nint main(void) { return model_self_test(&s); }";
        scratch.write("main.c", program);
        build_in_c(&scratch, &model, Path::new("main.c"));
        run(&scratch, &mut Command::new(scratch.path("firmware")));
    }
}

fn boot(scratch: &Scratch) -> String {
    run(scratch, &mut Command::new(scratch.path("firmware")))
}

/// Gives the device of this `name` firmware with `model`. On its `rows`, it must say what it said before.
fn update(scratch: &Scratch, (name, rows): (&str, &str), model: &str) {
    match name.ends_with("c99") {
        true => build_in_c(scratch, model, &path("firmware/firmware.c")),
        false => build_in_rust(scratch, model),
    }
    let read = |name: String| fs::read(path("firmware").join(name)).unwrap();
    scratch.write("flash.bin", read(format!("{name}.bin")));
    scratch.write("rows.txt", read(format!("{rows}.txt")));
    let recorded = String::from_utf8(read(format!("{name}.printed"))).unwrap();
    assert_alike(&boot(scratch), &recorded, name);
    assert!(boot(scratch).starts_with("restored 3\n"), "{name}");
}

#[test]
fn a_devices_checkpoint_is_restored_by_a_new_export_of_its_model() {
    for (name, model, rows) in DEVICES {
        let model = path(model).with_extension("tinytd");
        update(&Scratch::default(), (name, rows), model.to_str().unwrap());
    }
}

#[test]
fn it_is_restored_by_a_model_that_was_trained_further_and_by_its_own_dump() {
    for (name, model, rows) in DEVICES.into_iter().take(4) {
        let (scratch, file) = (Scratch::default(), |name: String| {
            path(&name).display().to_string()
        });
        let (log, model) = (
            file(format!("{model}.csv")),
            file(format!("{model}.tinytd")),
        );
        scratch.run(&["fit", &log, "--from", &model, "-o", "second"]);
        scratch.run(&["fit", &log, "--from", "second", "-o", "third"]);
        let said = |model| scratch.run(&["predict", model, &log]);
        assert_ne!(said(&model), said("third"), "{name} learned nothing");
        update(&scratch, (name, rows), "third");
        if name.ends_with("c99") {
            update(
                &scratch,
                (name, rows),
                &file(format!("firmware/{name}.bin")),
            );
        }
    }
}

#[test]
fn an_updated_device_does_as_well_as_before_and_better_than_the_factory_model() {
    let (scratch, file) = (Scratch::default(), |name| path(name).display().to_string());
    let (model, log) = (file("v2/reward.tinytd"), file("v2/reward.csv"));
    update(&scratch, ("reward-c99", "heater"), &model);
    // It then works in a place where its rewards come at other times than the log's.
    let rows = scratch.read("rows.txt");
    let flipped = rows.lines().map(|line| {
        let mut cells: Vec<_> = line.split_whitespace().collect();
        cells[1] = if cells[1] == "0" { "1" } else { "0" };
        cells.join(" ")
    });
    let rows = vec![flipped.collect::<Vec<_>>(); 20].concat();
    scratch.write("rows.txt", rows.join("\n"));
    let error = |printed: String| {
        let said = printed.lines().filter_map(|line| line.parse::<f64>().ok());
        let rewards = rows
            .iter()
            .map(|row| f64::from(row.split(' ').nth(1) == Some("1")));
        let (mut sum, mut squares) = (0.0, 0.0);
        for (said, reward) in said.rev().zip(rewards.rev()) {
            sum = reward + 0.9 * sum;
            squares += (said - sum).powi(2);
        }
        (squares / rows.len() as f64).sqrt()
    };
    boot(&scratch);
    let flash = fs::read(scratch.path("flash.bin")).unwrap();
    let before = error(boot(&scratch));

    scratch.run(&["fit", &log, "--from", &model, "-o", "next"]);
    assert_eq!(
        scratch.json(&["export", "next", "--c99", "c"])["checkpoints"],
        "kept"
    );
    build_in_c(&scratch, "next", &path("firmware/firmware.c"));
    scratch.write("flash.bin", flash);
    let after = error(boot(&scratch));
    fs::remove_file(scratch.path("flash.bin")).unwrap();
    let factory = error(boot(&scratch));
    println!("{before} before, {after} after, and {factory} from the factory");
    assert!(after == before && after < 0.5 * factory);

    scratch.run(&[
        "fit",
        &log,
        "--reward",
        "temperature>45",
        "--gamma",
        "0.9",
        "-o",
        "other",
    ]);
    assert!(
        scratch
            .run(&["export", "other", "--c99", "c"])
            .contains("that run it will start again")
    );
    for (model, expected) in [(&*model, "unknown"), ("next", "kept"), ("other", "lost")] {
        assert_eq!(
            scratch.json(&["export", model, "--rust", "m.rs"])["checkpoints"],
            expected
        );
    }
    let message = scratch.refusal(&["fit", &log, "--from", "next", "--inputs", "1", "-o", "x"]);
    assert!(message.contains("--from keeps"), "{message}");
}

#[test]
fn firmware_that_starts_from_a_config_resumes_what_it_saved_in_version_1() {
    let (timed, stepped) = (Discount::Horizon(60.0), Discount::PerStep(0.8));
    let mut configs = [
        PredictorConfig::signal(2, timed),
        PredictorConfig::reward(2, stepped),
        PredictorConfig::signal(2, stepped),
        PredictorConfig::signal(2, stepped).stationary(),
        PredictorConfig::reward(2, timed),
        PredictorConfig::signal(2, stepped),
    ];
    let [_, _, unanchored, knots, deep, smooth] = &mut configs;
    unanchored.width = 7;
    (knots.encoding, knots.width) = (Encoding::Knots(3), 6);
    (deep.width, deep.depth, deep.activation) = (5, 3, Activation::Elu);
    (smooth.width, smooth.activation, smooth.off_policy) = (8, Activation::Gelu, true);

    let files = STARTED.map(|name| fs::read(path(&format!("v1/started/{name}.tinytd"))).unwrap());
    for (own, config) in configs.iter().enumerate() {
        let mut device = Predictor::new(Buffer::new(vec![0.0; config.footprint().words()]));
        device.start(config, &mut tinytd::rng(1)).unwrap();
        for (index, file) in files.iter().enumerate() {
            let resumed = device.resume(&Model::parse(file).unwrap());
            let expected = if index == own {
                Ok(())
            } else {
                Err(Error::WrongQuestion)
            };
            assert_eq!(resumed, expected, "{} in {}", STARTED[index], STARTED[own]);
        }
        assert_eq!(
            device.value(&[2.0, 1.5]),
            loaded(&files[own]).value(&[2.0, 1.5])
        );
    }
}

#[test]
fn a_migrated_predictor_follows_a_world_that_has_changed() {
    for name in STARTED {
        let mut predictor = loaded(&fs::read(path(&format!("v1/started/{name}.tinytd"))).unwrap());
        // The drive now works the other way round, and the reward with it.
        let (mut level, mut rows) = (1.5, Vec::new());
        for row in 0..20_000 {
            let drive = 1.2 + 0.3 * (row / 9 * 7 % 5) as f32;
            let answer = predictor.observe(&[drive, level], 10 * row).unwrap();
            level += 0.2 * (3.6 - drive - level);
            rows.push((answer, level, predictor.reward(level).is_ok()));
        }
        let discount = if ["signal", "deep"].contains(&name) {
            (-1.0_f32 / 6.0).exp()
        } else {
            0.8
        };
        let (mut outcome, mut pairs) = (0.0, Vec::new());
        for &(answer, level, is_sum) in rows.iter().rev().take(1100) {
            outcome = level * if is_sum { 1.0 } else { 1.0 - discount } + discount * outcome;
            pairs.push((answer, outcome));
        }
        let mean =
            |term: &dyn Fn(&(f32, f32)) -> f32| pairs[100..].iter().map(term).sum::<f32>() / 1e3;
        let usual = mean(&|pair| pair.1);
        let error = (mean(&|(a, b)| (a - b).powi(2)) / mean(&|(_, b)| (b - usual).powi(2))).sqrt();
        println!("{name}: {error} of a constant's error");
        assert!(error < 0.6, "{name}: {error}");
    }
}
