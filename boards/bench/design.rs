//! The models that the benchmark runs, made by hand so that their sizes never vary. The default
//! learner has 6 readings, 24 features, least squares on all of them, 8 frozen units and intervals.

use std::path::Path;
use std::{fs, io};

use rand_core::Rng;
use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Neural, Pipeline, Settings};
use tinytd::{Activation, LearnerConfig, Model, Schedule, Shape};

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
    let horizons = horizons();
    let rng = &mut tinytd::rng(1);
    let hidden = draw(rng, FEATURES * UNITS, 0.3);
    let output = draw(rng, usize::from(heads) * (FEATURES + UNITS), 0.05);
    let (inputs, features) = ([input; READINGS as usize], features());
    let heads: Vec<_> = (0..heads).map(average).collect();

    let mut design = Design::EMPTY;
    (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
    (design.horizons, design.heads) = (&horizons, &heads);
    (design.hidden, design.output) = (&hidden, &output);
    export(&design, &format!("heads_{}", heads.len()), folder)
}

/// Writes the papers' TD at 16-64-1, set up as `src/cases.rs` sets up a `Learner`.
pub fn write_papers(folder: &Path) -> io::Result<()> {
    let shape = Shape::new(16, 64, 1);
    let settings = Settings {
        flags: Settings::PAPERS,
        penalty: 1.0,
        ..Settings::default()
    };
    for (name, activation) in [
        ("td_relu", Activation::Relu),
        ("td_tanh", Activation::FastTanh),
    ] {
        let mut config = LearnerConfig::td(shape);
        (config.activation, config.radius) = (activation, 30.0);
        config.schedule = Schedule::constant(0.5);
        let mut origin = draw(&mut tinytd::rng(1), shape.weights(), 3_f32.sqrt());
        if activation != Activation::Relu {
            let half = shape.width / 2;
            let rows = origin.chunks_mut(shape.width);
            rows.for_each(|row| row.copy_within(..half, half));
        }
        let neural = [Neural::of(&config, shape.width / 2)];
        let mut design = Design::EMPTY;
        (design.settings, design.neural, design.origin) = (&settings, &neural, &origin);
        export_sum(design, shape.inputs, name, folder)?;
    }
    Ok(())
}

/// Writes a model that is the default learner's least squares alone.
pub fn write_solver(folder: &Path) -> io::Result<()> {
    let settings = Settings {
        solved: FEATURES as u16,
        renewal: 16,
        forgetting: 1e-4,
        penalty: 1.0,
        trace_decay: 1.0,
        ..Settings::default()
    };
    let mut design = Design::EMPTY;
    design.settings = &settings;
    export_sum(design, FEATURES, "solver", folder)
}

/// Completes a design with a sum of rewards, whose features are so many `readings` as they are.
fn export_sum(design: Design<'_>, readings: usize, name: &str, folder: &Path) -> io::Result<()> {
    let input = Input {
        spread: 1.0,
        familiar: [-1.0, 1.0],
        fence: [-20.0, 20.0],
        ..Input::default()
    };
    let level = |source| Feature {
        kind: Feature::LEVEL,
        source,
        gain: 1.0,
        ..Feature::default()
    };
    let (inputs, features) = (
        vec![input; readings],
        Vec::from_iter((0..readings as u16).map(level)),
    );
    let heads = [Head {
        kind: Head::SUM,
        gain: 1.0,
        bounds: [-20.0, 20.0],
        share: 1.0,
        recency: SHORTFALL,
        ..Head::default()
    }];
    let (mut design, horizons) = (design, horizons());
    (design.inputs, design.features) = (&inputs, &features);
    (design.horizons, design.heads) = (&horizons, &heads);
    export(&design, name, folder)
}

/// So many numbers, evenly within ±`size`.
fn draw(rng: &mut impl Rng, count: usize, size: f32) -> Vec<f32> {
    let uniform = |_| size * rng.next_u32().cast_signed() as f32 / i32::MAX as f32;
    (0..count).map(uniform).collect()
}

fn horizons() -> [Horizon; 1] {
    [Horizon {
        length: SHORTFALL,
        ..Horizon::default()
    }]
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

fn export(design: &Design<'_>, name: &str, folder: &Path) -> io::Result<()> {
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
    fs::write(folder.join(format!("{name}.tinytd")), model)?;

    let (stages, length, stored) = (design.stages().0, layout.words, &state[layout.scratch..]);
    let call = format!("factory!({stages}, {length}, {words:?}, {stored:?});");
    fs::write(folder.join(format!("{name}.rs")), call)
}
