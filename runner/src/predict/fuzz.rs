//! Damaged models give values or an error, never a panic, even with their checksum mended.

use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use crc::{CRC_32_ISO_HDLC, Crc};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Pipeline, Settings};
use tinytd::{LearnerConfig, Shape};

use super::{Options, Session};
use crate::log::{Columns, Format, Source};
use crate::model_file::{Labels, ModelFile};
use crate::{heap, inspect};

const LOG: &str = "0,1,2\n10,0,3\n10,,3\n4294967295,1e30,-1e30\n5,1,2\n6,0,2\n";

/// One small model of each kind, so that most damage falls on its settings.
fn models() -> Vec<Vec<u8>> {
    let labels = Labels {
        columns: Columns::by_place(true, 2),
        ..Labels::default()
    };
    let config = LearnerConfig::gtd(Shape::new(2, 2, 1));
    let mut learner = heap::Learner::new(heap::storage(config.footprint()));
    learner.start(&config, &mut tinytd::rng(1)).unwrap();
    let learner = ModelFile::of_learner(&learner, labels).unwrap();
    let predictors = ["signal", "knots", "deep"].map(|name| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/v1/started");
        std::fs::read(format!("{folder}/{name}.tinytd")).unwrap()
    });
    [
        &predictors[..],
        &[learner.model().bytes().to_vec(), pipeline()],
    ]
    .concat()
}

/// An average, a chance and a wait with intervals, by least squares.
fn pipeline() -> Vec<u8> {
    let settings = Settings {
        solved: 2,
        pending: 2,
        renewal: 1,
        penalty: 1.0,
        stride: 1.0,
        stride_rows: 1.0,
        miss_rate: 0.1,
        ..Settings::default()
    };
    let input = Input {
        spread: 1.0,
        familiar: [-5.0, 5.0],
        fence: [-9.0, 9.0],
        ..Input::default()
    };
    let features = [Feature::LEVEL, Feature::TREND].map(|kind| Feature {
        kind,
        gain: 1.0,
        ..Feature::default()
    });
    let horizons = [(Horizon::DISCOUNT, 0.5), (Horizon::END, 3.0)].map(|(kind, length)| Horizon {
        kind,
        length,
        ..Horizon::default()
    });
    let heads =
        [(Head::AVERAGE, 0), (Head::CHANCE, 1), (Head::TIME, 1)].map(|(kind, horizon)| Head {
            kind,
            horizon,
            gain: 1.0,
            bounds: [0.0, 1.0],
            ..Head::default()
        });
    let (inputs, mut design) = ([input; 3], Design::EMPTY);
    (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
    (design.horizons, design.heads) = (&horizons, &heads);
    let (words, mut state): (Vec<_>, _) =
        (design.words().collect(), vec![0; design.layout().words]);
    Pipeline::new(&words, &mut state).unwrap().start();
    let file = ModelFile::from_pipeline(&words, &state, Labels::default()).unwrap();
    file.model().bytes().to_vec()
}

fn damage(mut bytes: Vec<u8>, rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let words = [
        0,
        1,
        2,
        u32::MAX,
        1 << 31,
        1 << 16,
        f32::MAX.to_bits(),
        f32::NAN.to_bits(),
    ];
    let body = bytes.len() - 4;
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..body - 4);
        match rng.random_range(0..4) {
            0 => bytes[at] ^= 1 << rng.random_range(0..8),
            1 => bytes[at] = *b"0123456789".choose(rng).unwrap(),
            _ => bytes[at..at + 4].copy_from_slice(&words.choose(rng).unwrap().to_le_bytes()),
        }
    }
    let checksum = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&bytes[..body]);
    bytes[body..].copy_from_slice(&checksum.to_le_bytes());
    if rng.random_ratio(1, 20) {
        bytes.truncate(rng.random_range(0..body));
    }
    bytes
}

fn inspect_and_predict(bytes: Vec<u8>, learn: bool) -> Result<()> {
    let file = ModelFile::from_bytes(bytes)?;
    let description = inspect::model::describe(Path::new("m"), &file)?;
    assert!(description.to_string().starts_with("m: "));
    let surprise = false;
    let mut session = Session::new(&file, Options { learn, surprise })?;
    let mut rows = session.open(Source::stream("log", Cursor::new(LOG)), &Format::default())?;
    while let Some(entry) = rows.next()? {
        let values = session.step(&entry)?.unwrap_or_default();
        // A pipeline's state has integers in it, so a load cannot tell that a float is NaN.
        assert!(file.model().version() > 1 || values.iter().all(|value| value.is_finite()));
    }
    Ok(())
}

fn fuzz(cases: u64) {
    let models = models();
    let runs = |&seed: &u64| {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let bytes = damage(models.choose(rng).unwrap().clone(), rng);
        inspect_and_predict(bytes, rng.random()).is_ok()
    };
    let accepted = (0..cases).filter(runs).count() as u64;
    assert!(accepted > cases / 10, "most cases never reach the rows");
}

#[test]
fn damaged_models_never_panic() {
    fuzz(5000);
}

#[test]
#[ignore = "long"]
fn long_damaged_models_never_panic() {
    fuzz(100_000);
}
