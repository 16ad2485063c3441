//! `--ahead`: the value at a fixed time, against processes whose best forecast is known.

use rand::RngExt;

use crate::support::{Fit, assert_at_most, assert_near, column, distance, log, normal};

/// A process of unit variance that forgets over so many `seconds`, read every 4 to 16.
fn relaxing(rows: usize, seed: u64, seconds: f64) -> String {
    let (mut time, mut x) = (0.0, 0.0);
    log("t,x", rows, seed, |_, rng| {
        let step: f64 = rng.random_range(4.0..16.0);
        let keep = (-step / seconds).exp();
        (time, x) = (
            time + step,
            keep * x + (1.0 - keep * keep).sqrt() * normal(rng),
        );
        format!("{time:.3},{x:.4}")
    })
}

const QUESTION: &str = "--signal x --time t --time-unit s --ram 4KiB --ahead";

#[test]
fn the_best_forecast_is_found_and_a_device_follows_another_process() {
    let fit = Fit::new(
        &relaxing(20_000, 0, 200.0),
        &format!("{QUESTION} 100s --interval 0.9"),
    );
    assert_eq!(fit.json["answers"][0]["kind"], "ahead");
    assert_near(fit.error("learning"), (1.0 - (-1.0_f64).exp()).sqrt(), 0.05);
    assert_near(fit.number("/held_out/coverage"), 0.9, 0.04);
    let error = |seconds: f64, mode| {
        let log = relaxing(40_000, 1, seconds);
        let exact: Vec<f64> = column(&log, "x")
            .iter()
            .map(|x| x * (-100.0 / seconds).exp())
            .collect();
        distance(&fit.predict(&log, mode)[30_000..], &exact[30_000..])
    };
    assert_at_most(error(200.0, "--frozen"), 0.12);
    assert!(error(40.0, "--frozen") > 0.4);
    assert_at_most(error(40.0, "--learn"), 0.2);
}

#[test]
fn a_wave_is_foreseen_at_its_phase_and_memory_does_not_grow_with_the_distance() {
    let wave = |row: usize| (row as f64 * std::f64::consts::TAU / 400.0).sin();
    let log = log("x", 20_000, 0, |row, rng| {
        format!("{:.3}", wave(row) + 0.02 * normal(rng))
    });
    // The log spans only 18 of the longer distance, where persistence is off by 1.
    let rams = [(100, 0.01), (1100, 0.08)].map(|(rows, most)| {
        let fit = Fit::new(&log, &format!("--signal x --period 400 --ahead {rows}"));
        let exact: Vec<f64> = (10_000..20_000).map(|row| wave(row + rows)).collect();
        assert_at_most(distance(&fit.values()[10_000..], &exact), most);
        fit.number("/device/ram_bytes")
    });
    assert_at_most(rams[1], 1.25 * rams[0]);
}
