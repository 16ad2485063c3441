//! The default learner that the benchmark runs, made by hand so that its size never varies: 6
//! readings, 24 features, least squares on all of them, 8 frozen units and intervals.

use std::path::Path;
use std::{fs, io};

use rand_core::Rng;
use tinytd::Model;
use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Pipeline, Settings};

const READINGS: u16 = 6;
const FEATURES: usize = 24;
const UNITS: usize = 8;
/// 1 − γ.
const SHORTFALL: f32 = 0.1;

/// Writes the model with so many `heads`, which share a horizon, and its `Factory` in Rust.
pub fn write(heads: u16, folder: &Path) -> io::Result<()> {
    // The pending rows and the renewal are those that `fit` gives this horizon and this memory.
    let settings = Settings {
        solved: FEATURES as u16,
        units: UNITS as u16,
        pending: 8,
        renewal: 16,
        flags: Settings::NETWORK | Settings::VIGILANT,
        forgetting: 1e-4,
        penalty: 1.0,
        trace_decay: 1.0,
        adaptation: 1e-4,
        stride: 3.25,
        stride_rows: 3.75,
        miss_rate: 0.1,
        ..Settings::default()
    };
    let input = Input {
        spread: 0.7,
        familiar: [-2.0, 2.0],
        fence: [-20.0, 20.0],
        ..Input::default()
    };
    let horizons = [Horizon {
        length: SHORTFALL,
        ..Horizon::default()
    }];
    let rng = &mut tinytd::rng(1);
    let mut draw = |count, size: f32| -> Vec<f32> {
        let uniform = |_| size * rng.next_u32().cast_signed() as f32 / i32::MAX as f32;
        (0..count).map(uniform).collect()
    };
    let hidden = draw(FEATURES * UNITS, 0.3);
    let output = draw(usize::from(heads) * (FEATURES + UNITS), 0.05);
    let (inputs, features) = ([input; READINGS as usize], features());
    let heads: Vec<_> = (0..heads).map(average).collect();

    let mut design = Design::EMPTY;
    (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
    (design.horizons, design.heads) = (&horizons, &heads);
    (design.hidden, design.output) = (&hidden, &output);
    export(&design, folder)
}

/// A constant, and each reading's level and its movement at three time scales.
fn features() -> Vec<Feature> {
    let feature = |kind, source, parameter| Feature {
        kind,
        source,
        parameter,
        centre: 0.01,
        gain: 1.3,
    };
    let kinds = [
        (Feature::LEVEL, 0.0),
        (Feature::TREND, 0.6),
        (Feature::BAND, 0.9),
        (Feature::BAND, 0.98),
    ];
    let of_readings =
        (0..READINGS).flat_map(|source| kinds.map(|(kind, memory)| feature(kind, source, memory)));
    let all = [feature(Feature::CONSTANT, 0, 0.0)].into_iter();
    all.chain(of_readings).take(FEATURES).collect()
}

fn average(input: u16) -> Head {
    Head {
        kind: Head::AVERAGE,
        input,
        gain: 1.1,
        bounds: [-2.0, 2.0],
        share: 0.1,
        penalty: 0.5,
        recency: SHORTFALL,
        activity: 0.1,
        error: 0.1,
        quantile: 3.0,
        expected: [0.01, 0.5],
        ..Head::default()
    }
}

fn export(design: &Design<'_>, folder: &Path) -> io::Result<()> {
    let (words, layout) = (Vec::from_iter(design.words()), design.layout());
    let mut state = vec![0; layout.words];
    let started = Pipeline::new(&words, &mut state).map(|mut pipeline| {
        pipeline.start();
        (0..design.heads.len()).for_each(|head| pipeline.set_trust(head, 1.0));
    });
    started.expect("the state fits");

    let mut model = Vec::new();
    let sink = |bytes: &[u8]| {
        model.extend(bytes);
        Ok(())
    };
    Model::write_pipeline(&words, &state, &[], sink).expect("the design is valid");
    let name = format!("heads_{}", design.heads.len());
    fs::write(folder.join(format!("{name}.tinytd")), model)?;

    let (stages, length, stored) = (design.stages().0, layout.words, &state[layout.scratch..]);
    let call = format!("factory!({stages}, {length}, {words:?}, {stored:?});");
    fs::write(folder.join(format!("{name}.rs")), call)
}
