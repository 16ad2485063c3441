//! Designs that between them use every stage, and an unruly world to run them in.

use rand_core::Rng;
use tinytd::pipeline::{Feature, Head, Horizon, Linked, Period, Pipeline, Profile, Settings};

use crate::common::uniform;
use crate::rig::{LEARNING_NETWORK, Parts, feature};

/// Readings in each of these designs.
pub const INPUTS: u16 = 3;

/// An average by regression on levels and trends, where only gaps need the clock.
pub fn plain() -> Parts {
    let mut parts = Parts::linear(INPUTS).discounted(Head::AVERAGE, 0.8);
    parts.features.push(feature(Feature::TREND, 0, 0.7));
    let settings = &mut parts.settings;
    (settings.solved, settings.longest_step) = (4, 500);
    (settings.forgetting, settings.adaptation) = (0.002, 0.001);
    parts
}

/// Every kind of feature and head, on a clock, with intervals and a network that learns.
pub fn rich() -> Parts {
    let kinds = (0..=Feature::AGE.0)
        .map(tinytd::pipeline::FeatureKind)
        .map(|kind| match kind {
            Feature::TREND
            | Feature::BAND
            | Feature::AVERAGE
            | Feature::ACTIVITY
            | Feature::BEHIND => feature(kind, 0, 50.0),
            Feature::PRODUCT => feature(kind, 1, 2.0),
            Feature::DIRECTION => feature(kind, 2, 0.25),
            Feature::AHEAD => feature(kind, 0, 0.5),
            _ => feature(kind, 0, 1.0),
        });
    let horizon = |kind, length| Horizon {
        kind,
        timed: 1,
        length,
        input: 1,
        threshold: 0.8,
    };
    let waits = [Head::CHANCE, Head::TIME];
    let mut parts = Parts::solving(INPUTS, kinds.collect())
        .asking(
            horizon(Horizon::DISCOUNT, 50.0),
            &[Head::AVERAGE, Head::SUM],
        )
        .asking(horizon(Horizon::AT_LEAST, 60.0), &waits)
        .asking(horizon(Horizon::END, 90.0), &waits);
    (parts.inputs[1].patience, parts.inputs[2].turn) = (2, 4.0);
    parts.heads.iter_mut().for_each(|head| head.share = 0.5);
    let (length, timed) = (1000, 1);
    parts.periods = vec![Period { length, timed }];
    parts.profiles = vec![Profile {
        bins: 5,
        rate: 0.1,
        ..Profile::default()
    }];
    parts.settings = Settings {
        solved: 15,
        units: 4,
        pending: 4,
        flags: Settings::TIMED | LEARNING_NETWORK,
        step_size: 0.02,
        stride: 30.0,
        stride_rows: 3.0,
        miss_rate: 0.1,
        ..plain().settings
    };
    parts
}

/// Off-policy sums by LSTD, beside a network that is constant.
pub fn lstd() -> Parts {
    let mut parts = Parts::linear(INPUTS).discounted(Head::SUM, 0.9);
    let settings = &mut parts.settings;
    settings.flags = Settings::LSTD | Settings::OFF_POLICY | Settings::NETWORK;
    (settings.units, settings.forgetting) = (2, 0.002);
    (parts.hidden, parts.output) = (vec![0.5, -0.5, 0.1, 0.2, -0.3, 0.4], vec![0.1; 5]);
    parts
}

/// The same by TDRC.
pub fn gradient() -> Parts {
    let parts = Parts::linear(INPUTS).discounted(Head::SUM, 0.9);
    let mut parts = parts.by_gradient(0, 0.02);
    parts.settings.flags |= Settings::OFF_POLICY;
    parts
}

pub fn all() -> [Parts; 4] {
    [plain(), rich(), lstd(), gradient()]
}

/// Runs through gaps, ends, holes and wild readings, and gives the bits of all that came out.
pub fn run<L: Linked>(pipeline: &mut Pipeline<L>, steps: u32, seed: u64) -> Vec<u32> {
    let rng = &mut tinytd::rng(seed);
    let (mut world, mut ticks, mut output) = ([0.0; INPUTS as usize], 0, Vec::new());
    for _ in 0..steps {
        world = world.map(|x| 0.9 * x + 0.5 * uniform(rng));
        ticks += 5 + rng.next_u32() % 10;
        let mut readings = world;
        let odd = &mut readings[(rng.next_u32() % u32::from(INPUTS)) as usize];
        match rng.next_u32() % 200 {
            0 => pipeline.gap(),
            1 => pipeline.terminate(),
            2 => ticks += 1000,
            3 => *odd = f32::NAN,
            4 => *odd = 9999.0,
            5 => *odd = -3e4,
            6 => *odd = f32::MAX,
            _ => {}
        }
        let results = [
            pipeline.observe(&readings, ticks),
            pipeline.reward(world[1]),
            pipeline.importance_ratio(1.0 + uniform(rng)),
        ];
        output.extend(results.map(|result| u32::from(result.is_ok())));
        let answers = pipeline.answers().iter().copied();
        let intervals = (0..answers.len()).filter_map(|head| pipeline.interval(head));
        let numbers = answers.chain(intervals.flatten());
        output.extend(numbers.chain([pipeline.surprise()]).map(f32::to_bits));
    }
    output
}
