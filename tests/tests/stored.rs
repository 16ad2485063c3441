//! Models and checkpoints that a release stored still open, whole.
//!
//! `fixtures/vN` has models in version N of the format. Beside each is what a release predicted with
//! it, frozen, on a short log. How a model goes on learning is not pinned, so that it can be mended.
//! No fixture is ever made again.

use std::fs;
use std::path::{Path, PathBuf};

use tinytd::{Buffer, Kind, Learner, Model, Predictor, checkpoint};
use tinytd_tests::Scratch;

/// Models whose log has their own name.
const WITH_OWN_LOGS: [&str; 7] = [
    "v1/signal.tinytd",
    "v1/reward.tinytd",
    "v1/stationary.tinytd",
    "v1/flash.bin",
    "v1/td.tinytd",
    "v1/gtd.tinytd",
    "v1/minimax.tinytd",
];
/// Models, each also as it was after learning, and their logs, which have gaps and wild readings.
const IN_PAIRS: [(&str, &str); 11] = [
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
];
/// Models in `v1/started`, which firmware began with `Predictor::start`.
const STARTED: [&str; 6] = ["signal", "young", "unanchored", "knots", "deep", "smooth"];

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
        let bytes = fs::read(&self.model).unwrap();
        let dumped = checkpoint::find_in_dump(&bytes).map(|dumped| dumped.model.to_vec());
        dumped.unwrap_or(bytes)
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

fn loaded_and_saved(bytes: &[u8]) -> Vec<u8> {
    let model = Model::parse(bytes).unwrap();
    let storage = Buffer::new(vec![0.0; model.footprint().unwrap().words()]);
    let mut saved = Vec::new();
    let sink = |part: &[u8]| {
        saved.extend_from_slice(part);
        Ok(())
    };
    if model.kind() == Kind::Predictor {
        let mut predictor = Predictor::new(storage);
        predictor.load(&model).unwrap();
        predictor.save(model.labels(), sink).unwrap();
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
        assert!(loaded_and_saved(&bytes) == bytes, "{}", fixture.model);
    }
}

#[test]
fn they_give_their_frozen_answers() {
    let scratch = Scratch::default();
    for fixture in fixtures() {
        let found = scratch.run(&["predict", &fixture.model, &fixture.log]);
        assert_alike(&found, &fixture.predicted(), &fixture.model);
    }
}

#[test]
fn they_go_on_learning() {
    let scratch = Scratch::default();
    for fixture in fixtures() {
        let Fixture { model, log } = &fixture;
        if Model::parse(&fixture.bytes()).unwrap().kind() == Kind::Learner {
            continue;
        }
        scratch.run(&["predict", model, log, "--learn", "-o", "later"]);
        let [before, after] = [model, "later"].map(|model| {
            let health = &scratch.json(&["inspect", model])["health"];
            ["updates", "divergences"].map(|name| health[name].as_u64().unwrap())
        });
        let rows = fixture.predicted().lines().count() as u64;
        assert!(after[0] > before[0] + rows / 2, "{model}: {after:?}");
        assert_eq!(after[1], before[1], "{model} ran away");
        fs::remove_file(scratch.path("later")).unwrap();
    }
}
