//! The phases of the periods, against a clock of 64 bits.

use std::f64::consts::TAU;

use rand_core::Rng;
use tinytd::pipeline::{Feature, Head, Period, Pipeline, Settings};

use crate::rig::{Parts, Rig, distance, feature, wide};

/// A day in milliseconds, which does not divide 2³², and a cycle of rows.
const LENGTHS: [u32; 2] = [86_400_000, 7];

fn rig() -> Rig {
    let waves = |period| [Feature::SINE, Feature::COSINE].map(|kind| feature(kind, period, 1.0));
    let mut parts = Parts::solving(1, [waves(0), waves(1)].concat()).discounted(Head::AVERAGE, 0.5);
    let periods = LENGTHS.into_iter().zip([1, 0]);
    parts.periods = (periods.map(|(length, timed)| Period { length, timed })).collect();
    (parts.settings.flags, parts.settings.longest_step) = (Settings::TIMED, 3_000_000);
    parts.start()
}

/// Observes when the counter shows `ticks`, and checks that the phases are of this `time` and `row`.
fn assert_phases(pipeline: &mut Pipeline, ticks: u32, time: u64, row: u64) {
    pipeline.observe(&[0.0], ticks).unwrap();
    let waves = |count: u64, length: u32| {
        let angle = TAU * ((count % u64::from(length)) as f64 + 0.5) / f64::from(length);
        [angle.sin(), angle.cos()]
    };
    let exact = [waves(time, LENGTHS[0]), waves(row, LENGTHS[1])].concat();
    let error = distance(&wide(pipeline.features()), &exact);
    assert!(error < 3e-4, "row {row} at {time}: {error}");
}

#[test]
fn phases_survive_wraps_gaps_refusals_and_steps_back() {
    let (mut rig, rng) = (rig(), &mut tinytd::rng(0));
    let mut pipeline = rig.pipeline();
    let mut time = 4_000_000_000_u64;
    for row in 0..20_000 {
        match row % 100 {
            30 => assert!(pipeline.observe(&[f32::NAN], time as u32).is_err()),
            _ => assert_phases(&mut pipeline, time as u32, time, row),
        }
        match row % 100 {
            50 => pipeline.gap(),
            60 => pipeline.terminate(),
            70 => time -= 100_000_000,
            80 => time += 200_000_000,
            _ => time += u64::from(rng.next_u32() % 1_000_000),
        }
    }
    assert!(time > 5 << 32);
    let counters = pipeline.counters();
    assert_eq!((counters.backward_times, counters.long_steps), (200, 200));
}

#[test]
fn the_clock_is_set_after_a_reboot() {
    let mut rig = rig();
    let mut pipeline = rig.pipeline();
    assert_phases(&mut pipeline, 123_456, 123_456, 0);
    for ticks in [0, 17, u32::MAX - 5_000_000] {
        let (time, row) = (1_800_000_123_456, 1 << 40);
        pipeline.gap();
        pipeline.set_clock(time, row);
        for step in 0..100 {
            let elapsed = step * 1_000_000;
            let now = ticks.wrapping_add(elapsed as u32);
            assert_phases(&mut pipeline, now, time + elapsed, row + step);
        }
    }
}
