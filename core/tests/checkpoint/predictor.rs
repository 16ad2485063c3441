//! A predictor has much state beside its weights, and a checkpoint must hold all of it.

use std::ops::Range;

use tinytd::{Buffer, Discount, Encoding, Error, Predictor, PredictorConfig};

use crate::{Flash, features, whole};

type Subject = Predictor<Buffer<Vec<f32>>>;

fn started(config: &PredictorConfig) -> Subject {
    let mut predictor = Predictor::new(Buffer::new(vec![0.0; config.footprint().words()]));
    predictor.start(config, &mut tinytd::rng(1)).unwrap();
    predictor
}

/// Feeds `steps` of an uneven stream with some bad readings, and gives the answers.
fn feed(predictor: &mut Subject, steps: Range<u64>) -> Vec<Result<f32, Error>> {
    let step = |step| {
        let mut readings = features(step, 3);
        match step % 97 {
            13 => readings[0] = f32::NAN,
            14 => readings[2] = 65535.0,
            _ => {}
        }
        let answer = predictor.observe(&readings, (step * 10 + step % 3) as u32);
        if predictor.reward(readings[1]).is_ok() {
            predictor.importance_ratio(1.0 + readings[1]).unwrap();
        }
        answer
    };
    steps.map(step).collect()
}

fn state(predictor: &Subject) -> Vec<u8> {
    let mut bytes = Vec::new();
    let sink = |part: &[u8]| {
        bytes.extend(part);
        Ok(())
    };
    predictor.save(b"", sink).unwrap();
    bytes
}

#[test]
fn resuming_gives_the_bits_of_an_unbroken_run() {
    let mut tracking = PredictorConfig::signal(3, Discount::Horizon(100.0));
    tracking.trace_decay = 0.8;
    let mut stationary = PredictorConfig::reward(3, Discount::PerStep(0.9)).stationary();
    (stationary.off_policy, stationary.encoding) = (true, Encoding::Knots(3));
    for config in [tracking, stationary] {
        // Before learning begins, just after bad readings, and after the scaling has settled.
        for cut in [3, 499, 500, 1500] {
            let mut unbroken = started(&config);
            feed(&mut unbroken, 0..cut);
            let mut flash = Flash::new(32768);
            whole(&mut flash).save(&unbroken).unwrap();
            let mut resumed = started(&config);
            whole(&mut flash).restore(&mut resumed).unwrap();
            let rest = cut..cut + 500;
            assert_eq!(feed(&mut resumed, rest.clone()), feed(&mut unbroken, rest));
            assert_eq!(state(&resumed), state(&unbroken));
        }
    }
}

#[test]
fn another_question_is_refused_and_changes_nothing() {
    let mut flash = Flash::new(8192);
    let asked = |discount| started(&PredictorConfig::signal(3, Discount::PerStep(discount)));
    whole(&mut flash).save(&asked(0.9)).unwrap();
    let mut other = asked(0.99);
    feed(&mut other, 0..50);
    let before = state(&other);
    let restored = whole(&mut flash).restore(&mut other);
    assert_eq!(restored, Err(Error::WrongQuestion.into()));
    assert_eq!(state(&other), before);
    let restored = whole(&mut flash).restore(&mut crate::tiny());
    assert_eq!(restored, Err(Error::WrongKind.into()));
}
