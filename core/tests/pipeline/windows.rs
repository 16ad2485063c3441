//! Chances and waits on a small chain, against sums over its paths.

use tinytd::pipeline::{Head, Horizon, Settings};

use crate::rig::{Parts, assert_under, distance, pick};

const MOVES: [[f64; 4]; 4] = [
    [0.6, 0.4, 0.0, 0.0],
    [0.3, 0.3, 0.4, 0.0],
    [0.1, 0.2, 0.2, 0.5],
    [0.8, 0.0, 0.0, 0.2],
];
/// The state that is waited for, and for how many rows.
const LAST: usize = 3;
const WINDOW: usize = 4;
const TICKS: u32 = 250;

/// P(T ≤ window) and E[min(T, window)] in rows, for each state.
fn exact() -> ([f64; 4], [f64; 4]) {
    let (mut waiting, mut wait) = ([1.0, 1.0, 1.0, 0.0], [0.0; 4]);
    for _ in 0..WINDOW {
        (wait.iter_mut().zip(waiting)).for_each(|(wait, waiting)| *wait += waiting);
        waiting = MOVES.map(|moves| crate::rig::dot(&moves, &waiting));
        waiting[LAST] = 0.0;
    }
    (waiting.map(|waiting| 1.0 - waiting), wait)
}

/// With the window's `kind`, a clock or none, and so many pending rows at a stride in rows.
fn check(kind: tinytd::pipeline::HorizonKind, timed: bool, pending: u16, stride: f32) {
    let row = if timed { TICKS as f32 } else { 1.0 };
    let horizon = Horizon {
        kind,
        timed: timed.into(),
        length: WINDOW as f32 * row,
        input: 0,
        threshold: LAST as f32,
    };
    let mut parts = Parts::tabular(4).asking(horizon, &[Head::CHANCE, Head::TIME]);
    parts.heads.iter_mut().for_each(|head| head.offset = 0.3);
    let settings = &mut parts.settings;
    (settings.pending, settings.stride) = (pending, stride * row);
    settings.stride_rows = stride.max(1.0);
    settings.flags = if timed { Settings::TIMED } else { 0 };
    let (mut rig, rng, mut state) = (parts.start(), &mut tinytd::rng(4), 0);
    let mut pipeline = rig.pipeline();
    let mut answers = [[0.0; 2]; 4];
    for step in 0..200_000 {
        pipeline.observe(&[state as f32], step * TICKS).unwrap();
        answers[state].copy_from_slice(pipeline.answers());
        if kind == Horizon::END && state == LAST {
            pipeline.terminate();
        }
        state = pick(&MOVES[state], rng);
    }
    let (chances, waits) = exact();
    let case = format!("{kind:?}, timed {timed}, {pending} rows");
    let learned = answers.map(|[chance, _]| chance.into());
    assert_under(&case, distance(&learned, &chances), 0.01);
    let learned = answers.map(|[_, wait]| (wait / row).into());
    assert_under(&case, distance(&learned, &waits), 0.02);
}

#[test]
fn the_wait_for_a_threshold_is_exact() {
    for timed in [false, true] {
        check(Horizon::AT_LEAST, timed, 4, 0.0);
        check(Horizon::AT_LEAST, timed, 2, 3.0);
    }
}

#[test]
fn the_wait_for_the_end_is_exact() {
    for timed in [false, true] {
        check(Horizon::END, timed, 5, 0.0);
        check(Horizon::END, timed, 2, 3.0);
    }
}
