//! Designs that own their tables, a pipeline that owns its words, and arithmetic in f64.

use rand_core::Rng;
use tinytd::pipeline::{
    Design, Feature, FeatureKind, Head, HeadKind, Horizon, Input, Layout, Period, Pipeline,
    Profile, Settings,
};

use crate::common::uniform;

/// The flags of a network that learns throughout.
pub const LEARNING_NETWORK: u32 =
    Settings::NETWORK | Settings::OUTPUT_LEARNS | Settings::HIDDEN_LEARNS;

#[derive(Clone, Default)]
pub struct Parts {
    pub settings: Settings,
    pub inputs: Vec<Input>,
    pub features: Vec<Feature>,
    pub periods: Vec<Period>,
    pub profiles: Vec<Profile>,
    pub horizons: Vec<Horizon>,
    pub heads: Vec<Head>,
    pub hidden: Vec<f32>,
    pub output: Vec<f32>,
}

impl Parts {
    /// Least squares on the readings as they come, with no heads yet.
    pub fn linear(inputs: u16) -> Self {
        let levels = (0..inputs).map(|input| feature(Feature::LEVEL, input, 0.0));
        Self::solving(inputs, levels.collect())
    }

    /// Least squares on a table of `states`, whose number is the one reading.
    pub fn tabular(states: u16) -> Self {
        let tent = |state: u16| Feature {
            centre: state.into(),
            ..feature(Feature::TENT, 0, 0.0)
        };
        Self::solving(1, (0..states).map(tent).collect())
    }

    pub fn solving(inputs: u16, features: Vec<Feature>) -> Self {
        let input = Input {
            spread: 1.0,
            familiar: [-20.0, 20.0],
            fence: [-50.0, 50.0],
            ..Input::default()
        };
        Self {
            settings: Settings {
                solved: features.len() as u16,
                renewal: 1,
                penalty: 1.0,
                trace_decay: 1.0,
                ..Settings::default()
            },
            inputs: vec![input; inputs.into()],
            features,
            ..Self::default()
        }
    }

    /// Adds a head of this `kind` with a discount of its own.
    pub fn discounted(self, kind: HeadKind, discount: f32) -> Self {
        let horizon = Horizon {
            length: 1.0 - discount,
            ..Horizon::default()
        };
        self.asking(horizon, &[kind])
    }

    /// Adds a `horizon`, and a head of each of the `kinds` on it.
    pub fn asking(mut self, horizon: Horizon, kinds: &[HeadKind]) -> Self {
        for &kind in kinds {
            self.heads.push(Head {
                kind,
                horizon: self.horizons.len() as u8,
                gain: 1.0,
                bounds: match kind {
                    Head::CHANCE => [0.0, 1.0],
                    Head::TIME => [0.0, horizon.length],
                    _ => [-1e6, 1e6],
                },
                recency: 0.1,
                penalty: 0.05,
                quantile: 1.0,
                ..Head::default()
            });
        }
        self.horizons.push(horizon);
        self
    }

    /// Puts a network that learns from each step in the place of least squares.
    pub fn by_gradient(mut self, units: u16, step_size: f32) -> Self {
        let settings = &mut self.settings;
        (settings.solved, settings.units, settings.pending) = (0, units, 1);
        settings.step_size = step_size;
        settings.flags |= match units {
            0 => Settings::NETWORK | Settings::OUTPUT_LEARNS,
            _ => LEARNING_NETWORK,
        };
        self.heads.iter_mut().for_each(|head| head.share = 1.0);
        self
    }

    pub fn design(&self) -> Design<'_> {
        let mut design = Design::EMPTY;
        (design.settings, design.inputs) = (&self.settings, &self.inputs);
        (design.features, design.heads) = (&self.features, &self.heads);
        (design.periods, design.profiles) = (&self.periods, &self.profiles);
        design.horizons = &self.horizons;
        (design.hidden, design.output) = (&self.hidden, &self.output);
        design
    }

    /// A started pipeline, whose hidden weights are random if they learn.
    pub fn start(&self) -> Rig {
        let design = self.design();
        design.check().unwrap();
        let layout = design.layout();
        let mut rig = Rig {
            design: design.words().collect(),
            state: vec![0; layout.words],
            layout,
        };
        let (mut pipeline, rng) = (rig.pipeline(), &mut tinytd::rng(1));
        pipeline.start();
        pipeline.weights().hidden.fill_with(|| uniform(rng));
        rig
    }
}

#[derive(Clone)]
pub struct Rig {
    pub design: Vec<u32>,
    pub state: Vec<u32>,
    pub layout: Layout,
}

impl Rig {
    pub fn pipeline(&mut self) -> Pipeline<'_> {
        Pipeline::new(&self.design, &mut self.state).unwrap()
    }

    /// The answers for `readings` that hold steady.
    pub fn steady(&mut self, readings: &[f32]) -> Vec<f64> {
        let mut pipeline = self.pipeline();
        pipeline.evaluate_steady(readings).unwrap();
        wide(pipeline.answers())
    }
}

pub fn feature(kind: FeatureKind, source: u16, parameter: f32) -> Feature {
    Feature {
        kind,
        source,
        parameter,
        centre: 0.0,
        gain: 1.0,
    }
}

/// An index, drawn with these `chances`.
pub fn pick(chances: &[f64], rng: &mut impl Rng) -> usize {
    let mut left = f64::from(rng.next_u32()) / 2_f64.powi(32);
    let found = chances.iter().position(|chance| {
        left -= chance;
        left < 0.0
    });
    found.unwrap_or(chances.len() - 1)
}

pub fn wide(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The largest difference, or NaN if there is one.
pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let gaps = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    gaps.max_by(f64::total_cmp).unwrap()
}

/// Asserts that a figure is under its bound, and shows it to `--nocapture`.
#[track_caller]
pub fn assert_under(what: &str, figure: f64, bound: f64) {
    println!("{what}: {figure:.2e}");
    assert!(figure < bound, "{what}: {figure} is not under {bound}");
}

/// A w = b, as the rows of (A | b).
pub struct Equations(pub Vec<Vec<f64>>);

impl Equations {
    /// `diagonal` · w = 0.
    pub fn new(size: usize, diagonal: f64) -> Self {
        let mut rows = vec![vec![0.0; size + 1]; size];
        (0..size).for_each(|index| rows[index][index] = diagonal);
        Self(rows)
    }

    /// Adds z (v · w = `target`) with a `weight`.
    pub fn add(&mut self, weight: f64, z: &[f64], v: &[f64], target: f64) {
        for (row, z) in self.0.iter_mut().zip(z) {
            for (entry, v) in row.iter_mut().zip(v.iter().chain([&target])) {
                *entry += weight * z * v;
            }
        }
    }

    /// By Gauss–Jordan elimination.
    pub fn solve(self) -> Vec<f64> {
        let (size, mut rows) = (self.0.len(), self.0);
        for column in 0..size {
            rows[column..].sort_by(|a, b| b[column].abs().total_cmp(&a[column].abs()));
            let pivot: Vec<f64> = (rows[column].iter().map(|x| x / rows[column][column])).collect();
            for row in &mut rows {
                let factor = row[column];
                (row.iter_mut().zip(&pivot)).for_each(|(x, pivot)| *x -= factor * pivot);
            }
            rows[column] = pivot;
        }
        rows.iter().map(|row| row[size]).collect()
    }
}
