//! The papers' learner: refusals, the ball, batches, schedules and status.

mod common;

use common::{Heap, features, learner, learner_bytes, uniform};
use tinytd::{
    Batch, Error, Fixed, Learner, LearnerConfig, Model, Next, Origin, Schedule, Setting, Shape,
    Status, Transition,
};

const SHAPE: Shape = Shape::new(2, 8, 2);
const A: &[f32] = &[1.0, 0.0];
const B: &[f32] = &[0.0, 1.0];

fn weights(learner: &mut Learner<Heap>) -> Vec<f32> {
    learner.network().unwrap().weights().collect()
}

#[test]
fn a_refused_transition_changes_nothing() {
    let good = Transition::new(A, 1.0, 0.9, Next::State(B));
    let cases = [
        (
            Transition::new(&[f32::NAN, 0.0], 1.0, 0.9, Next::End),
            Error::NonFinite,
        ),
        (
            Transition::new(A, 1.0, 0.9, Next::State(&[0.0, f32::INFINITY])),
            Error::NonFinite,
        ),
        (
            Transition::new(A, f32::NAN, 0.9, Next::End),
            Error::NonFinite,
        ),
        (Transition::new(A, 1.0, 1.01, Next::End), Error::Discount),
        (Transition::new(A, 1.0, -0.1, Next::End), Error::Discount),
        (
            Transition::new(A, 1.0, f32::NAN, Next::End),
            Error::Discount,
        ),
        (good.with_ratio(-0.5), Error::NegativeRatio),
        (good.with_ratio(f32::INFINITY), Error::NonFinite),
        (
            Transition::new(&[1.0], 1.0, 0.9, Next::End),
            Error::Length { expected: 2 },
        ),
        (
            Transition::new(A, 1.0, 0.9, Next::State(&[0.0; 3])),
            Error::Length { expected: 2 },
        ),
        (Transition::new(A, 3e38, 0.9, Next::End), Error::Diverged),
    ];
    for config in [LearnerConfig::td(SHAPE), LearnerConfig::gtd(SHAPE)] {
        let mut learner = learner(&config, 1);
        learner.step(&good).unwrap();
        let before = learner_bytes(&learner);
        for (transition, error) in &cases {
            assert_eq!(learner.step(transition), Err(*error), "{transition:?}");
            assert_eq!(learner_bytes(&learner), before);
        }
    }
}

#[test]
fn backups_of_the_wrong_form_are_refused() {
    let step = |config, next| learner(&config, 1).step(&Transition::new(A, 0.0, 0.9, next));
    let td = LearnerConfig::td(SHAPE);
    assert_eq!(step(td, Next::Max(&[])), Err(Error::Length { expected: 2 }));
    assert_eq!(
        step(td, Next::Max(&[0.0; 3])),
        Err(Error::Length { expected: 2 })
    );
    assert_eq!(
        step(td, Next::Max(&[0.0, 0.0, f32::NAN, 0.0])),
        Err(Error::NonFinite)
    );
    assert_eq!(
        step(
            td,
            Next::Minimax {
                pairs: &[0.0; 200],
                replies: 10
            }
        ),
        Err(Error::Actions)
    );
    assert_eq!(
        step(LearnerConfig::gtd(SHAPE), Next::Max(B)),
        Err(Error::Setting(Setting::Method))
    );
}

#[test]
fn storage_is_checked_at_the_start() {
    let (config, rng) = (LearnerConfig::gtd(SHAPE), &mut tinytd::rng(1));
    let mut small = Learner::new(Fixed::<2, 8, 1, 2>::new());
    assert_eq!(
        small.start(&config, rng),
        Err(Error::Capacity {
            needed: config.footprint().words()
        })
    );
    assert_eq!(
        small.step(&Transition::new(A, 0.0, 0.9, Next::End)),
        Err(Error::NotStarted)
    );
    assert_eq!(
        Learner::new(Fixed::<8, 2, 1, 3>::new()).start(&config, rng),
        Err(Error::Shape { needed: SHAPE })
    );
    let huge = LearnerConfig::td(Shape::new(usize::MAX, usize::MAX, usize::MAX));
    assert_eq!(small.start(&huge, rng), Err(Error::Setting(Setting::Shape)));
}

#[test]
fn the_lazy_norm_never_lets_the_weights_leave_the_ball() {
    // The small step is near the rounding of a weight, where a step moves further than its length.
    for (step_size, radius) in [(0.3, 0.5), (0.01, 0.5), (2e-7, 1e-4)] {
        let mut config = LearnerConfig::td(SHAPE);
        (config.schedule, config.radius) = (Schedule::constant(step_size), radius);
        let (mut learner, rng) = (learner(&config, 2), &mut tinytd::rng(3));
        let initial = weights(&mut learner);
        let mut projections = 0;
        for _ in 0..5000 {
            let (x, next) = ([0.8, 0.6 * uniform(rng)], features(2, rng));
            let step = learner.step(&Transition::new(
                &x,
                3.0 + uniform(rng),
                0.9,
                Next::State(&next),
            ));
            projections += usize::from(step.unwrap().projected);
            let moves = weights(&mut learner)
                .into_iter()
                .zip(&initial)
                .map(|(now, then)| f64::from(now - then));
            assert!(moves.map(|part| part * part).sum::<f64>().sqrt() <= f64::from(radius) + 1e-6);
        }
        assert!(projections > 0);
        assert_eq!(learner.status(), Status::ProjectionBinding);
    }
}

#[test]
fn a_batch_takes_the_mean_of_steps_from_the_same_weights() {
    let mut config = LearnerConfig::td(SHAPE);
    config.batches = true;
    let transitions = [
        Transition::new(A, 1.0, 0.9, Next::State(B)).with_ratio(2.0),
        Transition::new(B, -1.0, 0.5, Next::Max(&[1.0, 0.0, 0.6, 0.8])),
        Transition::new(&[0.6, 0.8], 2.0, 0.9, Next::End),
    ];
    let mut batch = Batch::<2, 3, 2>::new();
    let mut mean = vec![0.0; SHAPE.weights()];
    for transition in &transitions {
        batch.push(transition).unwrap();
        let mut alone = learner(&config, 4);
        alone.step(transition).unwrap();
        mean.iter_mut()
            .zip(weights(&mut alone))
            .for_each(|(mean, weight)| *mean += weight / 3.0);
    }
    assert_eq!(batch.push(&transitions[0]), Err(Error::Full));

    let mut together = learner(&config, 4);
    let before = (weights(&mut together), learner_bytes(&together));
    let spoilt = [transitions[0], transitions[1].with_ratio(-1.0)];
    assert_eq!(together.step_batch(spoilt), Err(Error::NegativeRatio));
    assert_eq!(learner_bytes(&together), before.1);
    together.step_batch(batch.iter()).unwrap();
    assert_ne!(weights(&mut together), before.0);
    assert!(
        weights(&mut together)
            .iter()
            .zip(&mean)
            .all(|(found, mean)| (found - mean).abs() < 1e-6)
    );
}

#[test]
fn the_average_is_steadier_than_the_last_iterate() {
    let error = |averaged| {
        let mut config = LearnerConfig::gtd(Shape::new(2, 16, 1));
        config.averaged = averaged;
        let (mut learner, rng) = (learner(&config, 5), &mut tinytd::rng(6));
        let mut squares = 0.0;
        for step in 0..40_000 {
            learner
                .step(&Transition::new(A, 1.0 + uniform(rng), 0.0, Next::End))
                .unwrap();
            if step >= 20_000 {
                squares += (learner.network().unwrap().value(A).unwrap() - 1.0).powi(2);
            }
        }
        (squares / 20_000.0).sqrt()
    };
    assert!(error(true) < 0.02 && error(false) > 0.05);
}

#[test]
fn divergence_shows_in_the_status_and_never_in_the_weights() {
    // The smallest off-policy counterexample: a state whose successor has twice its features.
    let mut config = LearnerConfig::td(Shape::new(1, 16, 1));
    config.radius = f32::INFINITY;
    let mut learner = learner(&config, 7);
    assert_eq!(learner.status(), Status::Healthy);
    let transition = Transition::new(&[1.0], 0.0, 0.99, Next::State(&[2.0]));
    let last = (0..10_000)
        .map(|_| learner.step(&transition))
        .last()
        .unwrap();
    assert_eq!(
        (last, learner.status()),
        (Err(Error::Diverged), Status::Diverged)
    );
    assert!(
        weights(&mut learner)
            .iter()
            .all(|weight| weight.is_finite())
    );
}

#[test]
fn initial_weights_in_flash_give_the_same_bits_as_in_ram() {
    const FIRST: [[f32; 2]; 3] = [[0.5, -1.0], [1.5, 0.25], [-0.75, 1.0]];
    const DEEPER: [[[f32; 3]; 3]; 1] = [[[1.0, 0.5, -0.5], [0.25, -1.0, 2.0], [0.5, 1.0, 0.75]]];
    static ORIGIN: Origin<2, 3, 1> = Origin::new(&FIRST, &DEEPER, 2);
    static OTHER: Origin<2, 3, 1> = Origin::new(&[[1.0; 2]; 3], &DEEPER, 2);
    let mut config = LearnerConfig::td(Shape::new(2, 3, 2));
    config.radius = 0.2;

    let mut in_ram = Learner::new(Fixed::<2, 3, 1, 2>::new());
    in_ram
        .start_from(
            &config,
            &[FIRST.as_flattened(), DEEPER[0].as_flattened()].concat(),
            2,
        )
        .unwrap();
    let mut in_flash = Learner::new(Fixed::<2, 3, 1, 1>::new());
    in_flash.start_at(&config, &ORIGIN).unwrap();
    let transition = Transition::new(A, 5.0, 0.9, Next::State(B));
    for _ in 0..50 {
        assert_eq!(in_ram.step(&transition), in_flash.step(&transition));
    }
    let bytes = learner_bytes(&in_ram);
    assert_eq!(bytes, learner_bytes(&in_flash));

    let model = Model::parse(&bytes).unwrap();
    assert_eq!(in_flash.load_at(&model, &OTHER), Err(Error::WrongQuestion));
    in_flash.load_at(&model, &ORIGIN).unwrap();
    assert_eq!(in_ram.step(&transition), in_flash.step(&transition));
}

#[test]
fn schedules_follow_their_formulas() {
    assert_eq!(Schedule::square_root(1.0, 10.0).step_size(30), 0.5);
    let linear = Schedule::linear(1.0, 4, 10);
    assert_eq!(
        [0, 9, 10, 39, 40, u64::MAX].map(|steps| linear.step_size(steps)),
        [1.0, 1.0, 0.75, 0.25, 0.0, 0.0]
    );
    assert_eq!(Schedule::td_theorem(0.5, 0.125).unwrap().step_size(3), 2.0);
    assert_eq!(
        Schedule::gtd_theorem(1.0, 0.5).unwrap().step_size(3),
        0.5 / (12.0 * 5.0) / 2.0
    );
    assert_eq!(
        Schedule::gtd_population_theorem(1.0, 2.0)
            .unwrap()
            .step_size(99),
        1.0 / 64.0
    );
    assert_eq!(
        Schedule::gtd_theorem(0.9, 0.0),
        Err(Error::Setting(Setting::Regulariser))
    );
}
