//! Models and checkpoints that a release stored still open, whole.
//!
//! `fixtures/vN` has models in version N of the format, and a dump of the example firmware's flash.
//! Beside each is a short log, and what the release that wrote it predicted. They are never remade
//! once released; `fixtures/v2/make` made that folder.

use std::fs;
use std::path::{Path, PathBuf};

use tinytd::{Buffer, Kind, Learner, Model, Predictor, checkpoint};
use tinytd_tests::Scratch;

const MODELS: [&str; 8] = [
    "v1/signal.tinytd",
    "v1/reward.tinytd",
    "v1/stationary.tinytd",
    "v1/td.tinytd",
    "v1/gtd.tinytd",
    "v1/minimax.tinytd",
    "v2/answers.tinytd",
    "v2/reward.tinytd",
];
/// Models in `v1/learning`, with a made-up log that has gaps and wild readings for each.
const LEARNING: [(&str, &str); 9] = [
    ("raw", "baird"),
    ("raw-off", "baird"),
    ("knots", "garnet"),
    ("knots-off", "garnet"),
    ("knots-fitted", "made"),
    ("standard", "made"),
    ("standard-off", "made"),
    ("trends", "made"),
    ("trends-off", "made"),
];
const DUMPS: [&str; 1] = ["v1/flash.bin"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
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
    for name in MODELS {
        let bytes = fs::read(fixture(name)).unwrap();
        assert!(loaded_and_saved(&bytes) == bytes, "{name}");
    }
    for name in DUMPS {
        let dump = fs::read(fixture(name)).unwrap();
        let bytes = checkpoint::find_in_dump(&dump).unwrap().model;
        assert!(loaded_and_saved(bytes) == bytes, "{name}");
    }
}

#[test]
fn they_predict_as_they_did() {
    let scratch = Scratch::default();
    for name in MODELS.into_iter().chain(DUMPS) {
        let model = fixture(name);
        let log = model.with_extension("csv");
        assert_eq!(
            scratch.run(&["predict", model.to_str().unwrap(), log.to_str().unwrap()]),
            fs::read_to_string(model.with_extension("predicted.csv")).unwrap(),
            "{name}"
        );
    }
}

#[test]
fn they_go_on_learning_as_they_did() {
    let scratch = Scratch::default();
    for (name, log) in LEARNING {
        let model = fixture(&format!("v1/learning/{name}.tinytd"));
        let log = fixture(&format!("v1/learning/{log}.csv"));
        let files = [model.to_str().unwrap(), log.to_str().unwrap()];
        assert_eq!(
            scratch.run(&[&["predict", "--learn", "-o", "learned"], &files[..]].concat()),
            fs::read_to_string(model.with_extension("predicted.csv")).unwrap(),
            "{name}"
        );
        let [found, recorded] = [
            scratch.path("learned"),
            model.with_extension("learned.tinytd"),
        ]
        .map(|path| fs::read(path).unwrap());
        assert!(after_labels(&found) == after_labels(&recorded), "{name}");
    }
}

#[test]
fn version_2_models_go_on_learning_as_they_did() {
    let scratch = Scratch::default();
    for name in MODELS.into_iter().filter(|name| name.starts_with("v2")) {
        let (model, log) = (fixture(name), fixture(name).with_extension("csv"));
        let files = [model.to_str().unwrap(), log.to_str().unwrap()];
        let predict = ["predict", "--learn", "--surprise", "-o", "learned"];
        assert_eq!(
            scratch.run(&[&predict[..], &files].concat()),
            fs::read_to_string(model.with_extension("learned.csv")).unwrap(),
            "{name}"
        );
        let recorded = fs::read(model.with_extension("learned.tinytd")).unwrap();
        let found = fs::read(scratch.path("learned")).unwrap();
        let [found, recorded] = [&found, &recorded].map(|bytes| Model::parse(bytes).unwrap());
        assert!(found.state().eq(recorded.state()), "{name}");
    }
}

/// All of a model's state: what lies between its labels and its checksum.
fn after_labels(bytes: &[u8]) -> &[u8] {
    let labels = Model::parse(bytes).unwrap().labels();
    &bytes[20 + labels.len()..bytes.len() - 4]
}
