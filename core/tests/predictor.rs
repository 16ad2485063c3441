//! The predictor on its own, with no host to scale or tune it, against answers known exactly.

mod common;

use common::{Heap, heap, predictor, predictor_bytes, uniform};
use tinytd::pipeline::Design;
use tinytd::{
    Activation, Discount, Encoding, Error, Model, Predictor, PredictorConfig, Scaling, Setting,
};

/// Rewards, with one reading that numbers the state.
fn tabular(states: usize, discount: Discount) -> PredictorConfig {
    let mut config = PredictorConfig::reward(1, discount);
    config.encoding = Encoding::Knots(states);
    config
}

fn design(predictor: &Predictor<Heap>) -> Vec<u32> {
    Model::parse(&predictor_bytes(predictor))
        .unwrap()
        .design()
        .collect()
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} against {expected}"
    );
}

/// A signal that rises by `size` for one step after each step on which an input is high, so that
/// with γ = 0 the answer is `level + size · input`. Gives the RMSE over the last half, in `size`s.
fn echo(
    predictor: &mut Predictor<Heap>,
    level: f32,
    size: f32,
    spoil: impl Fn(u32, &mut [f32; 3]),
) -> f32 {
    let (rng, mut signal, mut squares) = (&mut tinytd::rng(1), level, 0.0);
    for step in 0..6000 {
        let input = uniform(rng).signum();
        let mut readings = [level + size * input, 7.0, signal];
        signal = readings[0];
        spoil(step, &mut readings);
        let value = predictor.observe(&readings, 0);
        if step >= 3000 {
            squares += ((value.unwrap() - signal) / size).powi(2);
        }
    }
    (squares / 3000.0_f32).sqrt()
}

fn echo_predictor() -> Predictor<Heap> {
    predictor(&PredictorConfig::signal(3, Discount::PerStep(0.0)), 1)
}

#[test]
fn it_finds_its_own_scaling_whatever_the_units() {
    for (level, size) in [(0.0, 1.0), (101_325.0, 0.5), (0.0, 1e-9), (-3e12, 1e10)] {
        let error = echo(&mut echo_predictor(), level, size, |_, _| {});
        assert!(error < 0.05, "{level} ± {size}: {error}");
    }
}

#[test]
fn one_bad_reading_is_counted_and_does_no_harm() {
    for bad in [f32::NAN, f32::INFINITY, 65_535.0, -1e30, 4e6] {
        for column in 0..3 {
            let mut predictor = echo_predictor();
            let error = echo(&mut predictor, 500.0, 20.0, |step, readings| {
                if step == 2990 {
                    readings[column] = bad;
                }
            });
            let health = predictor.health();
            assert_eq!(health.refused + health.outliers, 1, "{bad} in {column}");
            assert!(error < 0.05, "{bad} in {column}: {error}");
        }
    }
}

#[test]
fn a_stuck_sensor_is_never_learned_from_but_a_new_level_is() {
    let updates = |stuck: f32| {
        let mut predictor = echo_predictor();
        for step in 0..6000 {
            let level = if step < 2000 { 7.0 } else { stuck };
            predictor
                .observe(&[(step % 3) as f32, level, (step % 5) as f32], 0)
                .ok();
        }
        predictor.health().updates
    };
    assert!(updates(65_535.0) < 2000);
    assert!(updates(60_000.0) > 5800, "{}", updates(60_000.0));
}

#[test]
fn refused_calls_leave_what_was_learned() {
    let mut predictor = predictor(&tabular(2, Discount::PerStep(0.5)), 1);
    for _ in 0..10 {
        predictor.observe(&[1.0], 0).unwrap();
        predictor.reward(1.0).unwrap();
    }
    let (bytes, value) = (predictor_bytes(&predictor), predictor.value(&[1.0]));
    assert_eq!(
        predictor.observe(&[1.0, 2.0], 0),
        Err(Error::Length { expected: 1 })
    );
    assert_eq!(predictor.value(&[f32::NAN]), Err(Error::NonFinite));
    assert_eq!(
        predictor.set_scaling(1, &Scaling::range(0.0, 1.0)),
        Err(Error::Setting(Setting::Scaling))
    );
    assert_eq!(predictor_bytes(&predictor), bytes);

    // These are counted, and nothing is learned across them.
    assert_eq!(predictor.reward(f32::NAN), Err(Error::NonFinite));
    assert_eq!(predictor.observe(&[1.0], 0), value);
    assert_eq!(predictor.importance_ratio(-1.0), Err(Error::NegativeRatio));
    assert_eq!(predictor.observe(&[1.0], 0), value);
    assert_eq!(predictor.observe(&[f32::NAN], 0), Err(Error::NonFinite));
    assert_eq!(predictor.observe(&[1.0], 0), value);
    assert_eq!(
        (predictor.value(&[1.0]), predictor.health().refused),
        (value, 3)
    );
}

#[test]
fn a_gap_is_no_end_and_clears_the_trace() {
    let mut config = tabular(3, Discount::PerStep(0.9));
    (config.trace_decay, config.width) = (0.9, 64);
    let mut predictor = predictor(&config, 1);
    for _ in 0..3000 {
        // State 0 pays 1 for ever but is cut short. State 2 pays 100 and ends.
        for _ in 0..5 {
            predictor.observe(&[0.0], 0).unwrap();
            predictor.reward(1.0).unwrap();
        }
        predictor.gap();
        predictor.observe(&[2.0], 0).unwrap();
        // The first is doubted.
        predictor.reward(100.0).ok();
        predictor.terminate();
    }
    assert_near(predictor.value(&[0.0]).unwrap(), 10.0, 0.1);
    assert_near(predictor.value(&[2.0]).unwrap(), 100.0, 0.1);
    assert_eq!(predictor.health().gaps, 3000);
}

#[test]
fn steps_are_discounted_by_their_length_on_a_clock_that_wraps() {
    let mut predictor = predictor(&tabular(2, Discount::Horizon(100.0)), 1);
    let mut now = u32::MAX - 5000;
    for _ in 0..2000 {
        for (state, reward, elapsed) in [(0.0, 1.0, 10), (1.0, 0.0, 200)] {
            predictor.observe(&[state], now).unwrap();
            predictor.reward(reward).unwrap();
            now = now.wrapping_add(elapsed);
        }
    }
    let first = 1.0 / (1.0 - (-2.1_f32).exp());
    assert_near(predictor.value(&[0.0]).unwrap(), first, 1e-3);
    assert_near(
        predictor.value(&[1.0]).unwrap(),
        (-2.0_f32).exp() * first,
        1e-3,
    );

    let before = predictor.health();
    assert_eq!((before.updates, before.backward_times), (3999, 0));
    for ticks in [now, now, now - 1, now + 5000] {
        predictor.observe(&[0.0], ticks).unwrap();
    }
    let health = predictor.health();
    assert_eq!(
        (
            health.repeated_times,
            health.backward_times,
            health.long_steps
        ),
        (1, 1, 1)
    );
    assert_eq!(health.updates, before.updates + 2);
}

#[test]
fn importance_ratios_give_the_target_policys_value_even_when_some_explode() {
    let mut config = tabular(2, Discount::PerStep(0.5)).stationary();
    config.off_policy = true;
    let (mut predictor, rng) = (predictor(&config, 1), &mut tinytd::rng(2));
    for step in 0..50_000 {
        let pays = uniform(rng) > 0.0;
        predictor.observe(&[0.0], 0).unwrap();
        predictor.reward(f32::from(pays)).unwrap();
        let honest = if pays { 0.7 / 0.5 } else { 0.3 / 0.5 };
        predictor
            .importance_ratio(if step < 50 { 1e30 } else { honest })
            .unwrap();
    }
    assert_near(predictor.value(&[0.0]).unwrap(), 1.4, 0.03);
    assert_eq!(predictor.health().large_ratios, 50);
}

#[test]
fn while_learning_it_stays_near_persistence_when_the_signal_goes_quiet() {
    let mut predictor = predictor(&PredictorConfig::signal(2, Discount::PerStep(0.9)), 1);
    let (rng, mut input, mut signal) = (&mut tinytd::rng(3), 0.0, 0.0);
    let mut rows = Vec::new();
    for step in 0..12_000 {
        input = 0.95 * input + uniform(rng);
        signal += if step < 8000 {
            0.1 * (input - signal)
        } else {
            0.0
        } + 0.002 * uniform(rng);
        rows.push((signal, predictor.observe(&[input, signal], 0).unwrap()));
    }
    let ratio = |scored: std::ops::Range<usize>| {
        let (mut outcome, mut own, mut persistence) = (0.0, 0.0, 0.0);
        for (row, &(signal, value)) in rows.iter().enumerate().rev() {
            if scored.contains(&row) {
                own += (value - outcome).powi(2);
                persistence += (signal - outcome).powi(2);
            }
            outcome = 0.1 * signal + 0.9 * outcome;
        }
        (own / persistence).sqrt()
    };
    assert!(ratio(4000..7900) < 0.9, "{}", ratio(4000..7900));
    assert!(ratio(8400..11_800) < 1.05, "{}", ratio(8400..11_800));
}

#[test]
fn a_frozen_predictor_needs_no_memory_for_training_and_gives_the_same_bits() {
    let mut config = PredictorConfig::signal(3, Discount::PerStep(0.0)).stationary();
    (config.trace_decay, config.off_policy) = (0.5, true);
    let mut full = predictor(&config, 1);
    echo(&mut full, 0.0, 1.0, |_, _| {});
    let bytes = predictor_bytes(&full);
    let model = Model::parse(&bytes).unwrap();
    let footprint = model.frozen_footprint().unwrap();
    assert!(
        footprint == config.frozen_footprint() && footprint.words() < config.footprint().words()
    );

    let mut frozen = Predictor::new(heap(footprint.words()));
    assert_eq!(
        frozen.load(&model),
        Err(Error::Capacity {
            needed: config.footprint().words()
        })
    );
    frozen.load_frozen(&model).unwrap();
    assert_eq!(frozen.set_learning(true), Err(Error::Frozen));
    full.set_learning(false).unwrap();
    let steady = full.value(&[1.0, 7.0, 1.0]);
    for step in 0..100 {
        let readings = [step as f32 / 50.0, 7.0, -1.0];
        assert_eq!(frozen.observe(&readings, 0), full.observe(&readings, 0));
    }
    assert_eq!(full.value(&[1.0, 7.0, 1.0]), steady);
}

#[test]
fn no_run_of_extreme_inputs_leaves_a_state_that_cannot_be_saved() {
    use rand_core::Rng;
    const VALUES: [f32; 10] = [
        0.0,
        1.0,
        -1.0,
        1e-30,
        1e-12,
        65_535.0,
        1e12,
        -9e19,
        9e19,
        f32::MAX,
    ];
    let rng = &mut tinytd::rng(4);
    for round in 0..150 {
        let mut pick = |count: usize| rng.next_u32() as usize % count;
        let discount = [
            Discount::PerStep(0.0),
            Discount::PerStep(1.0),
            Discount::Horizon(5.0),
        ][pick(3)];
        let mut config = [PredictorConfig::signal, PredictorConfig::reward][pick(2)](2, discount);
        config = if pick(2) == 0 {
            config.stationary()
        } else {
            config
        };
        config.encoding = [
            Encoding::Raw,
            Encoding::Knots(3),
            Encoding::Standard,
            Encoding::Trends,
        ][pick(4)];
        (config.width, config.depth, config.off_policy) = (1 + pick(6), 1 + pick(2), pick(2) == 0);
        (config.trace_decay, config.step_size) = ([0.0, 1.0][pick(2)], [0.0, 0.1, 100.0][pick(3)]);
        let mut predictor = predictor(&config, round);
        let (mut readings, variety) = ([0.0; 2], 3 + pick(8));
        for step in 0..1500 {
            readings[pick(2)] = VALUES[pick(variety)];
            assert!(
                predictor
                    .observe(&readings, step / 2)
                    .map_or(true, f32::is_finite)
            );
            predictor.reward(VALUES[pick(variety)]).ok();
            predictor.importance_ratio(VALUES[pick(variety)]).ok();
            match pick(50) {
                0 => predictor.terminate(),
                1 => predictor.gap(),
                _ => {}
            }
        }
        let bytes = predictor_bytes(&predictor);
        assert_eq!(
            Model::parse(&bytes).and_then(|model| predictor.load(&model)),
            Ok(()),
            "{round}: {config:?}"
        );
    }
}

#[test]
fn a_discount_that_is_changed_to_a_horizon_gets_a_longest_step() {
    let mut config = PredictorConfig::signal(1, Discount::PerStep(0.9));
    config.discount = Discount::Horizon(100.0);
    let mut predictor = predictor(&config, 1);
    for ticks in [0, 10, 1010, 2011] {
        predictor.observe(&[1.0], ticks).unwrap();
    }
    assert_eq!(predictor.health().long_steps, 1);
}

#[test]
fn giving_one_readings_scaling_leaves_the_others_to_find_theirs() {
    let mut predictor = predictor(&PredictorConfig::signal(2, Discount::PerStep(0.5)), 1);
    predictor.set_scaling(0, &Scaling::range(0.0, 2.0)).unwrap();
    let rng = &mut tinytd::rng(2);
    for _ in 0..2000 {
        let readings = [0.1 * uniform(rng), 5000.0 + 100.0 * uniform(rng)];
        predictor.observe(&readings, 0).unwrap();
    }
    let (design, health) = (design(&predictor), predictor.health());
    let inputs = Design::parse(&design).unwrap().inputs;
    assert_eq!((inputs[0].centre, inputs[0].spread), (1.0, 0.5));
    assert_near(inputs[1].centre, 5000.0, 10.0);
    assert_near(inputs[1].spread, 100.0 / 3.0_f32.sqrt(), 8.0);
    assert_eq!((health.outliers, health.unfamiliar), (0, 0));
}

#[test]
fn it_finds_its_usual_step() {
    for step in [1, 40] {
        let mut predictor = predictor(&PredictorConfig::signal(1, Discount::Horizon(200.0)), 1);
        (0..100).for_each(|row| assert!(predictor.observe(&[1.0], row * step).is_ok()));
        let memory = 1.0
            / Design::parse(&design(&predictor))
                .unwrap()
                .settings
                .forgetting;
        // Two hundred horizons.
        assert_near(memory * step as f32 / 200.0, 200.0, 25.0);
    }
}

#[test]
fn rewards_may_have_any_size_and_may_grow() {
    for (first, later) in [(1e-12, 1e-12), (-3e12, -3e12), (1e-6, 1e3)] {
        let mut predictor = predictor(&tabular(2, Discount::PerStep(0.5)), 1);
        for step in 0..20_000 {
            predictor.observe(&[(step % 2) as f32], 0).unwrap();
            let reward = if step < 20 { first } else { later };
            predictor.reward(reward * (step % 2) as f32).ok();
        }
        assert_near(predictor.value(&[1.0]).unwrap() / later, 4.0 / 3.0, 0.01);
        assert_eq!(predictor.health().divergences, 0);
    }
}

#[test]
fn every_network_learns_what_no_straight_line_can() {
    for (depth, activation) in [
        (1, Activation::Relu),
        (1, Activation::Gelu),
        (2, Activation::Relu),
    ] {
        let mut config = PredictorConfig::reward(2, Discount::PerStep(0.0));
        (config.width, config.depth, config.activation) = (32, depth, activation);
        let (mut predictor, rng, mut squares) = (predictor(&config, 1), &mut tinytd::rng(2), 0.0);
        for step in 0..20_000 {
            let [a, b] = [uniform(rng), uniform(rng)];
            let value = predictor.observe(&[50.0 + 10.0 * a, 1e-3 * b], 0).unwrap();
            predictor.reward(300.0 * a * b).ok();
            squares += f32::from(step >= 18_000) * (value - 300.0 * a * b).powi(2);
        }
        // The best straight line is off by 100.
        let error = (squares / 2000.0).sqrt();
        assert!(error < 20.0, "{depth} of {activation:?}: {error}");
    }
}

#[test]
fn a_footprint_is_exactly_what_its_pipeline_takes() {
    let encodings = [
        Encoding::Raw,
        Encoding::Knots(2),
        Encoding::Knots(9),
        Encoding::Standard,
        Encoding::Trends,
    ];
    for (encoding, choices) in encodings
        .into_iter()
        .flat_map(|it| (0..32).map(move |bits| (it, bits)))
    {
        let bit = |place: usize| choices >> place & 1;
        let asking = [PredictorConfig::signal, PredictorConfig::reward][bit(0)];
        let mut config = asking([1, 45][bit(1)], Discount::PerStep(0.9));
        (config.encoding, config.off_policy) = (encoding, bit(2) == 1);
        (config.width, config.depth) = ([3, 90][bit(3)], 1 + bit(4));
        let words = design(&predictor(&config, 1));
        let layout = Design::parse(&words).unwrap().layout();
        assert_eq!(
            [config.footprint(), config.frozen_footprint()].map(|it| it.words() - words.len()),
            [layout.words, layout.frozen],
            "{config:?}"
        );
    }
}

#[test]
fn a_retuned_predictor_resumes_what_it_saved_and_keeps_its_new_step_size() {
    let mut config = tabular(2, Discount::PerStep(0.0));
    let mut before = predictor(&config, 1);
    for _ in 0..100 {
        before.observe(&[1.0], 0).unwrap();
        before.reward(3.0).unwrap();
    }
    config.step_size = 0.01;
    let (mut after, bytes) = (predictor(&config, 2), predictor_bytes(&before));
    after.resume(&Model::parse(&bytes).unwrap()).unwrap();
    assert_eq!(after.value(&[1.0]), before.value(&[1.0]));
    assert_eq!(
        Design::parse(&design(&after)).unwrap().settings.step_size,
        0.01
    );

    config.width += 1;
    let refusal = predictor(&config, 2).resume(&Model::parse(&bytes).unwrap());
    assert_eq!(refusal, Err(Error::WrongQuestion));
}
