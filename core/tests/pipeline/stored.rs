//! Version-2 models, and `Predictor` as the face of the pipeline in them.

use std::ops::Range;

use crc::{CRC_32_ISO_HDLC, Crc};
use tinytd::{Discount, Error, Fixed, Model, Predictor, PredictorConfig, Setting, Storage};

use crate::common::{self, Heap, heap, predictor_bytes, uniform};
use crate::rig::Rig;
use crate::samples::{self, INPUTS};

fn file(rig: &Rig, labels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let sink = |part: &[u8]| {
        bytes.extend(part);
        Ok(())
    };
    Model::write_pipeline(&rig.design, &rig.state, labels, sink).unwrap();
    bytes
}

fn loaded(bytes: &[u8]) -> Predictor<Heap> {
    let model = Model::parse(bytes).unwrap();
    let mut predictor = Predictor::new(heap(model.footprint().unwrap().words()));
    predictor.load(&model).unwrap();
    predictor
}

fn readings(step: u32) -> [f32; INPUTS as usize] {
    let rng = &mut tinytd::rng(step.into());
    [(step as f32 / 9.0).sin(), uniform(rng), uniform(rng)]
}

/// Gives all answers to these `steps`.
fn feed(predictor: &mut Predictor<impl Storage>, steps: Range<u32>) -> Vec<f32> {
    let mut answers = Vec::new();
    for step in steps {
        if step % 50 == 0 {
            predictor.terminate();
        }
        let first = predictor.observe(&readings(step), 10 * step).unwrap();
        assert_eq!(first, predictor.answers()[0]);
        answers.extend(predictor.answers());
        answers.extend(predictor.interval(0).into_iter().flatten());
        answers.extend(predictor.surprise());
        predictor.reward(readings(step)[0]).ok();
    }
    answers
}

#[test]
fn a_predictor_gives_its_pipelines_bits_though_it_is_saved_and_loaded_at_every_step() {
    for parts in samples::all() {
        let mut rig = parts.start();
        let (mut bytes, mut expected, mut found) = (file(&rig, b"labels"), vec![], vec![]);
        let mut pipeline = rig.pipeline();
        for step in 0..300 {
            if step % 50 == 0 {
                pipeline.terminate();
            }
            pipeline.observe(&readings(step), 10 * step).unwrap();
            expected.extend(pipeline.answers());
            expected.extend(pipeline.interval(0).into_iter().flatten());
            expected.push(pipeline.surprise());
            if pipeline.design().sums_rewards() {
                pipeline.reward(readings(step)[0]).ok();
            }
            let mut predictor = loaded(&bytes);
            found.extend(feed(&mut predictor, step..step + 1));
            bytes = predictor_bytes(&predictor);
        }
        assert_eq!(found, expected);
        let (counters, health) = (*pipeline.counters(), loaded(&bytes).health());
        assert_eq!(
            (health.observations, health.updates),
            (300, counters.updates.into())
        );
        assert_eq!(bytes, file(&rig, b"labels"));
    }
}

#[test]
fn the_design_is_aligned_whatever_the_labels_and_loads_from_any_address() {
    let rig = samples::rich().start();
    for length in 0..5 {
        let labels = vec![b'x'; length];
        let bytes = file(&rig, &labels);
        let start = (20 + length).next_multiple_of(4);
        assert!(bytes[start..].starts_with(bytemuck::cast_slice(&rig.design)));
        let shifted = [&labels[..], &bytes].concat();
        let model = Model::parse(&shifted[length..]).unwrap();
        assert_eq!((model.version(), model.labels()), (2, &*labels));
        assert_eq!(
            predictor_bytes(&loaded(model.bytes())),
            file(&rig, b"labels")
        );
    }
}

#[test]
fn a_frozen_predictor_answers_as_one_that_does_not_learn_and_stays_frozen() {
    for parts in samples::all() {
        let mut whole = loaded(&file(&parts.start(), b""));
        feed(&mut whole, 0..200);
        let bytes = predictor_bytes(&whole);
        let model = Model::parse(&bytes).unwrap();
        let mut frozen = Predictor::new(heap(model.frozen_footprint().unwrap().words()));
        assert!(matches!(frozen.load(&model), Err(Error::Capacity { .. })));
        frozen.load_frozen(&model).unwrap();
        frozen.resume(&model).unwrap();
        assert!(whole.is_learning() && !frozen.is_learning());
        assert_eq!(frozen.set_learning(true), Err(Error::Frozen));

        let mut frozen = loaded(&predictor_bytes(&frozen));
        whole.set_learning(false).unwrap();
        assert_eq!(feed(&mut frozen, 200..300), feed(&mut whole, 200..300));
    }
}

#[test]
fn series_that_take_turns_keep_their_own_histories() {
    let mut trained = loaded(&file(&samples::rich().start(), b""));
    feed(&mut trained, 0..200);
    trained.set_learning(false).unwrap();
    trained.begin_series();
    let (first, second) = (301..340, 701..740);
    let expected = [first.clone(), second.clone()].map(|steps| feed(&mut trained.clone(), steps));

    let (mut other, mut found) = (vec![0; trained.history_words()], [vec![], vec![]]);
    trained.swap_history(&mut other).unwrap();
    trained.begin_series();
    for steps in first.zip(second) {
        for (found, step) in found.iter_mut().zip([steps.0, steps.1]) {
            found.extend(feed(&mut trained, step..step + 1));
            trained.swap_history(&mut other).unwrap();
        }
    }
    assert_eq!(found, expected);
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() {
    let plain = file(&samples::plain().start(), b"labels");
    let config = PredictorConfig::signal(3, Discount::PerStep(0.8));
    let mut started = common::predictor(&config, 1);
    let others = [
        file(&samples::lstd().start(), b""),
        predictor_bytes(&started),
    ];
    let mut predictor = loaded(&plain);
    for other in others {
        assert_eq!(
            predictor.resume(&Model::parse(&other).unwrap()),
            Err(Error::WrongQuestion)
        );
    }
    assert_eq!(
        predictor.reward(1.0),
        Err(Error::Setting(Setting::Question))
    );
    assert_eq!(predictor_bytes(&predictor), plain);

    let model = Model::parse(&plain).unwrap();
    assert_eq!(started.resume(&model), Err(Error::WrongQuestion));
    assert_eq!(
        Predictor::new(Fixed::<3, 4>::new()).load(&model),
        Err(Error::Shape {
            needed: model.footprint().unwrap().shape
        })
    );
    Predictor::new(Fixed::<3, 0, 0, 0, 400>::new())
        .load(&model)
        .unwrap();
}

#[test]
fn no_word_of_a_model_with_a_true_checksum_causes_a_panic() {
    let whole = file(&samples::rich().start(), b"");
    let (end, mut refused) = (whole.len() - 4, 0);
    for (place, word) in (4..end)
        .step_by(4)
        .flat_map(|place| [0, 3, 0x7F80_0000, u32::MAX].map(|word| (place, word)))
    {
        let mut bytes = whole.clone();
        bytes[place..place + 4].copy_from_slice(&word.to_le_bytes());
        let checksum = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&bytes[..end]);
        bytes[end..].copy_from_slice(&checksum.to_le_bytes());
        if Model::parse(&bytes)
            .and_then(|model| model.footprint())
            .is_err()
        {
            refused += 1;
            continue;
        }
        let mut predictor = loaded(&bytes);
        for step in 0..12 {
            let answer = predictor.observe(&readings(step), 10 * step);
            assert!(answer.is_err() || answer.is_ok_and(f32::is_finite));
        }
        predictor.terminate();
    }
    assert!(refused > 100);
}
