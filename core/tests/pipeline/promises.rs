//! What holds for every design.

use rand_core::Rng;
use tinytd::pipeline::{Counters, Design, Feature, Head, Linked, Pipeline, Settings, Stages};

use crate::rig::{Parts, Rig};
use crate::samples::{self, run};

fn trained(parts: &Parts) -> Rig {
    let mut rig = parts.start();
    let mut pipeline = rig.pipeline();
    let output = run(&mut pipeline, 3000, 0);
    assert!(output.iter().all(|&bits| f32::from_bits(bits).is_finite()));
    let counters = *pipeline.counters();
    assert!(counters.updates > 2500 && counters.outliers > 0 && counters.divergences == 0);
    rig
}

#[test]
fn a_refused_input_is_counted_and_breaks_the_link_and_does_nothing_else() {
    let refusals: [fn(&mut Pipeline) -> bool; 7] = [
        |pipeline| pipeline.observe(&[f32::NAN, 0.0, 0.0], 7).is_err(),
        |pipeline| pipeline.observe(&[f32::INFINITY; 3], 7).is_err(),
        |pipeline| pipeline.reward(f32::NAN).is_err(),
        |pipeline| pipeline.reward(-1e30).is_err(),
        |pipeline| pipeline.reward(65535.0).is_err(),
        |pipeline| pipeline.importance_ratio(-1.0).is_err(),
        |pipeline| pipeline.importance_ratio(f32::NAN).is_err(),
    ];
    for parts in samples::all() {
        let mut before = trained(&parts);
        before.pipeline().observe(&[0.1, 0.2, 0.3], 7).unwrap();
        *before.pipeline().counters() = Counters::default();
        let mut rig = before.clone();
        assert!(rig.pipeline().observe(&[0.0; 2], 7).is_err());
        assert!(rig.pipeline().evaluate_steady(&[f32::NAN; 3]).is_err());
        assert_eq!(rig.state, before.state);
        for refuses in refusals {
            let mut rig = before.clone();
            assert!(refuses(&mut rig.pipeline()));
            assert_eq!(std::mem::take(rig.pipeline().counters()).refused, 1);
            // The history notes how long each reading has been missing.
            let kept =
                (rig.layout.scratch..rig.state.len()).filter(|at| !rig.layout.history.contains(at));
            assert_eq!(
                kept.filter(|&at| rig.state[at] != before.state[at]).count(),
                0
            );
            assert_eq!(rig.pipeline().readings(), before.pipeline().readings());
            assert_eq!(rig.pipeline().answers(), before.pipeline().answers());
            rig.pipeline().observe(&[0.3, 0.2, 0.1], 17).unwrap();
            assert_eq!(rig.pipeline().counters().updates, 0);
        }
    }
}

#[test]
fn a_row_with_no_reading_is_answered_only_if_readings_are_held() {
    for flags in [0, Settings::HOLD] {
        let mut parts = Parts::linear(2).discounted(Head::AVERAGE, 0.9);
        parts.settings.flags |= flags;
        parts
            .inputs
            .iter_mut()
            .for_each(|input| input.patience = u32::MAX);
        let mut rig = parts.start();
        let mut pipeline = rig.pipeline();
        assert!(pipeline.observe(&[f32::NAN; 2], 0).is_err());
        pipeline.observe(&[0.5, 0.25], 1).unwrap();
        assert_eq!(pipeline.observe(&[f32::NAN; 2], 2).is_ok(), flags != 0);
    }
}

#[test]
fn a_frozen_state_predicts_as_a_whole_one_that_is_not_learning() {
    for parts in samples::all() {
        let mut whole = trained(&parts);
        let mut frozen = whole.clone();
        frozen.state.truncate(whole.layout.frozen);
        assert!(frozen.pipeline().set_learning(true).is_err());
        let learning = run(&mut whole.clone().pipeline(), 1000, 1);
        whole.pipeline().set_learning(false).unwrap();
        let before = whole.clone();
        let output = run(&mut whole.pipeline(), 1000, 1);
        assert!(output == run(&mut frozen.pipeline(), 1000, 1) && output != learning);

        // Only the history and the counters have changed.
        let [after, before] = [whole, before].map(|mut rig| {
            *rig.pipeline().counters() = Counters::default();
            rig.pipeline().expect_rewards(0.0, 0.0);
            rig.state.drain(rig.layout.history.clone());
            rig.state.split_off(rig.layout.scratch)
        });
        assert_eq!(after, before);
    }
}

struct Only<const STAGES: u64>;

impl<const STAGES: u64> Linked for Only<STAGES> {
    const STAGES: Stages = Stages(STAGES);
}

fn assert_same_bits<const STAGES: u64>(parts: &Parts) {
    assert_eq!(parts.design().stages(), Stages(STAGES));
    let (mut everything, mut only) = (parts.start(), parts.start());
    let mut linked = Pipeline::<Only<STAGES>>::linking(&only.design, &mut only.state).unwrap();
    assert!(run(&mut linked, 3000, 2) == run(&mut everything.pipeline(), 3000, 2));
    assert_eq!(only.state, everything.state);
}

#[test]
fn a_designs_own_stages_give_the_bits_of_all() {
    const LEVELS: u64 = Stages::LEARNING | Stages::feature(Feature::LEVEL);
    const TRENDS: u64 = LEVELS | Stages::feature(Feature::TREND);
    const SUMS: u64 = LEVELS | Stages::SUMS | Stages::OFF_POLICY | Stages::NETWORK;
    const PLAIN: u64 = TRENDS | Stages::CLOCK | Stages::AVERAGES | Stages::REGRESSION;
    const UNUSED: u64 = Stages::LSTD | Stages::OFF_POLICY | 1 << 15 | u64::MAX << 31;
    assert_same_bits::<PLAIN>(&samples::plain());
    assert_same_bits::<{ !UNUSED }>(&samples::rich());
    assert_same_bits::<{ SUMS | Stages::LSTD }>(&samples::lstd());
    assert_same_bits::<{ SUMS | Stages::GRADIENT | Stages::PENDING }>(&samples::gradient());
}

fn garbage(old: u32, rng: &mut impl Rng) -> u32 {
    const ODD: [f32; 6] = [f32::NAN, f32::INFINITY, f32::MAX, -1.0, 1e-40, 0.0];
    match rng.next_u32() % 5 {
        0 => rng.next_u32(),
        1 => u32::MAX,
        2 => rng.next_u32() & 0x0303_0303,
        3 => old ^ 1 << (rng.next_u32() % 32),
        _ => ODD[rng.next_u32() as usize % ODD.len()].to_bits(),
    }
}

#[test]
fn garbage_in_a_design_or_a_state_never_panics() {
    let rng = &mut tinytd::rng(0);
    let rigs = samples::all().map(|parts| trained(&parts));
    let (mut ran, mut parsed) = (0, 0);
    for case in 0..8000 {
        let mut rig = rigs[case % rigs.len()].clone();
        for words in [&mut rig.design, &mut rig.state] {
            for _ in 0..[0, 1, 4, 200][rng.next_u32() as usize % 4] {
                let at = rng.next_u32() as usize % words.len();
                words[at] = garbage(words[at], rng);
            }
        }
        if case % 11 == 0 {
            rig.design.truncate(case % rig.design.len());
        }
        parsed += u32::from(Design::parse(&rig.design).is_ok());
        if let Ok(mut pipeline) = Pipeline::new(&rig.design, &mut rig.state) {
            ran += 1;
            run(&mut pipeline, 20, case as u64);
            pipeline.evaluate_steady(&[0.5; 3]).ok();
            pipeline.terminate();
            pipeline.set_clock(u64::MAX, u64::MAX);
            pipeline.start();
            run(&mut pipeline, 5, 0);
        }
    }
    assert!(
        ran > 4000 && (2000..6000).contains(&parsed),
        "{ran} {parsed}"
    );
}
