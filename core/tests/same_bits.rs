//! After 10,000 steps, every kind of storage and every instruction set has the same bits.
//!
//! The instruction set is chosen for the whole process, so this binary has a single test.

mod common;

use common::{features, heap, learner_bytes, predictor_bytes, uniform};
use tinytd::{
    Activation, Discount, Fixed, Learner, LearnerConfig, Next, Predictor, PredictorConfig, Shape,
    Storage, Transition,
};

const STEPS: u32 = 10_000;

/// Takes TD, Q-learning and minimax steps in turn, or GTD steps.
fn run_learner(storage: impl Storage, config: &LearnerConfig) -> Vec<u8> {
    let (mut learner, rng) = (Learner::new(storage), &mut tinytd::rng(1));
    learner.start(config, rng).unwrap();
    let inputs = config.shape.inputs;
    let mut projections = 0;
    for step in 0..STEPS {
        let (x, pairs) = (features(inputs, rng), &features(4 * inputs, rng));
        let next = match step % 16 {
            0 => Next::End,
            1 if config.method == tinytd::Method::SemiGradient => Next::Max(pairs),
            2 if config.method == tinytd::Method::SemiGradient => {
                Next::Minimax { pairs, replies: 2 }
            }
            _ => Next::State(&pairs[..inputs]),
        };
        let transition =
            Transition::new(&x, x[0] + uniform(rng), 0.9, next).with_ratio(1.0 + uniform(rng));
        projections += u32::from(learner.step(&transition).unwrap().projected);
    }
    assert!(
        0 < projections && projections < STEPS,
        "{config:?} must meet the ball and leave it"
    );
    learner_bytes(&learner)
}

fn run_predictor(storage: impl Storage, config: &PredictorConfig) -> Vec<u8> {
    let (mut predictor, rng) = (Predictor::new(storage), &mut tinytd::rng(2));
    predictor.start(config, rng).unwrap();
    for step in 0..STEPS {
        predictor
            .observe(&features(config.readings, rng), 10 * step + step % 3)
            .unwrap();
        predictor.importance_ratio(1.0 + uniform(rng)).unwrap();
    }
    assert!(predictor.health().updates > 9_900);
    predictor_bytes(&predictor)
}

/// Runs `run` on each instruction set that the machine has, and compares it with `expected`.
fn assert_same(expected: &[u8], run: impl Fn() -> Vec<u8>) {
    #[cfg(target_arch = "x86_64")]
    for set in tinytd::InstructionSet::ALL
        .iter()
        .filter(|set| set.select())
    {
        assert!(run() == expected, "{set:?} has other bits");
    }
    #[cfg(not(target_arch = "x86_64"))]
    assert!(run() == expected);
}

fn compare_learner(fixed: impl Storage, mut config: LearnerConfig, activation: Activation) {
    (config.activation, config.radius) = (activation, 0.25);
    assert_same(&run_learner(fixed, &config), || {
        run_learner(heap(config.footprint().words()), &config)
    });
}

#[test]
fn storages_and_instruction_sets_agree() {
    for &activation in Activation::ALL {
        compare_learner(
            Fixed::<5, 19, 1>::new(),
            LearnerConfig::td(Shape::new(5, 19, 2)),
            activation,
        );
    }
    compare_learner(
        Fixed::<16, 64>::new(),
        LearnerConfig::td(Shape::new(16, 64, 1)),
        Activation::Relu,
    );
    compare_learner(
        Fixed::<7, 83, 0, 3>::new(),
        LearnerConfig::gtd(Shape::new(7, 83, 1)),
        Activation::Relu,
    );

    const CONFIG: PredictorConfig = {
        let mut config = PredictorConfig::signal(3, Discount::Horizon(100.0)).stationary();
        (config.width, config.trace_decay, config.off_policy) = (37, 0.8, true);
        config
    };
    let expected = run_predictor(<tinytd::fixed!(CONFIG.footprint())>::new(), &CONFIG);
    assert_same(&expected, || {
        run_predictor(heap(CONFIG.footprint().words()), &CONFIG)
    });
}
