//! The version-1 learner goes on learning with the bits of tinytd 0.1.0.
//!
//! The checksums were recorded by running this file against that release. They are never remade.

mod common;

use common::{predictor, predictor_bytes, uniform};
use crc::{CRC_32_ISCSI, Crc};
use tinytd::{Activation, Discount, Encoding, Model, PredictorConfig, Question, Scaling};

const ENCODINGS: [Encoding; 4] = [
    Encoding::Raw,
    Encoding::Knots(4),
    Encoding::Standard,
    Encoding::Trends,
];

/// For each encoding: a signal and a reward on-policy, then both off-policy.
const RECORDED: [[u32; 4]; 4] = [
    [0xda06_0494, 0x6f95_a0d3, 0x18dc_1160, 0xd0f4_547c],
    [0x86be_21be, 0xf2ea_01b6, 0x3768_2b8c, 0x42c4_5b15],
    [0xd69e_a283, 0x4157_c561, 0x8f83_3047, 0xa623_bcca],
    [0xddde_0cdc, 0x490f_75ed, 0x88e1_f731, 0x3fc6_d594],
];

/// The other settings take turns, so that each meets both questions and both kinds of policy.
fn config(encoding: usize, variant: usize) -> PredictorConfig {
    let turn = (encoding + variant) % 4;
    let discount = [Discount::PerStep(0.8), Discount::Horizon(60.0)][turn % 2];
    let mut config = [PredictorConfig::signal, PredictorConfig::reward][variant % 2](3, discount);
    if turn == 3 {
        config = config.stationary();
    }
    (config.encoding, config.off_policy) = (ENCODINGS[encoding], variant >= 2);
    (config.width, config.trace_decay) = (6 + turn, [0.0, 0.7][encoding % 2]);
    config.anchored &= encoding != 2;
    if turn == 1 {
        (config.depth, config.activation) = (2, Activation::Elu);
    }
    config
}

/// A checksum of every answer, and of the state at the end.
fn run(config: &PredictorConfig, scaled: bool) -> u32 {
    let crc = Crc::<u32>::new(&CRC_32_ISCSI);
    let (mut predictor, mut digest) = (predictor(config, 1), crc.digest());
    for index in (0..3).filter(|_| scaled) {
        let scaling = Scaling::range(0.0, 3.0);
        predictor.set_scaling(index, &scaling).unwrap();
    }
    let (rng, mut ticks, mut level) = (&mut tinytd::rng(2), u32::MAX - 5000, 0.0);
    for step in 0..3000_u32 {
        let drive = 1.5 + 1.5 * uniform(rng);
        let shift = if step > 2200 { 40.0 } else { 0.0 };
        let mut readings = [drive, shift + 0.001 * step as f32, level];
        level += 0.2 * (drive - level);
        ticks = ticks.wrapping_add(9 + step % 3);
        match step % 211 {
            30 => ticks = ticks.wrapping_sub(9 + step % 3),
            50 => ticks = ticks.wrapping_sub(500),
            70 => ticks = ticks.wrapping_add(100_000),
            100 => readings[0] = f32::NAN,
            120..=122 => readings[2] = 65535.0,
            140 | 160..=163 => readings[2] = -4000.0,
            180 => predictor.set_learning(false).unwrap(),
            190 => predictor.set_learning(true).unwrap(),
            200 => predictor.gap(),
            _ => {}
        }
        let answers = [
            predictor.observe(&readings, ticks),
            predictor.value(&[1.0, 1.0, level]),
        ];
        for answer in answers {
            digest.update(&answer.unwrap_or(f32::INFINITY).to_le_bytes());
        }
        if config.question == Question::Reward {
            predictor.reward(level).unwrap();
        }
        if config.off_policy {
            predictor.importance_ratio(1.0 + uniform(rng)).unwrap();
        }
        if step % 97 == 96 {
            predictor.terminate();
        }
        if step % 1000 == 500 {
            let bytes = predictor_bytes(&predictor);
            predictor.load(&Model::parse(&bytes).unwrap()).unwrap();
        }
    }
    assert!(predictor.health().updates > 1500);
    digest.update(&predictor_bytes(&predictor));
    digest.finalize()
}

#[test]
fn every_encoding_learns_as_it_did_through_gaps_and_wild_readings() {
    let found: [[u32; 4]; 4] = std::array::from_fn(|encoding| {
        let scaled = |variant| encoding > 0 && variant % 3 == 0;
        std::array::from_fn(|variant| run(&config(encoding, variant), scaled(variant)))
    });
    assert_eq!(found, RECORDED, "{found:#010x?}");
}
