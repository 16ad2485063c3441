//! Checkpoints on a mock flash: exact resumption, refusals and power cuts.

mod mock;
mod outages;
mod power;
mod predictor;
mod refusals;
mod wear;

use embedded_storage::nor_flash::NorFlashErrorKind;
use tinytd::checkpoint::{CheckpointError, Checkpoints, find_in_dump};
use tinytd::{Buffer, Learner, LearnerConfig, Next, Schedule, Shape, Transition};

use mock::Mock;

type Td = Learner<Buffer<Vec<f32>>>;
type Flash = Mock<1, 4, 64>;
type Failure = CheckpointError<NorFlashErrorKind>;

const LABELS: &[u8] = b"pump";

fn started(config: &LearnerConfig) -> Td {
    let mut learner = Learner::new(Buffer::new(vec![0.0; config.footprint().words()]));
    learner.start(config, &mut tinytd::rng(1)).unwrap();
    learner
}

/// A learner with so few weights that a save can be cut at every pair of bytes.
fn tiny() -> Td {
    started(&LearnerConfig::td(Shape::new(2, 2, 1)))
}

fn features(step: u64, inputs: usize) -> Vec<f32> {
    let feature = |input| ((step * 7 + input * 13) % 11) as f32 / 11.0 - 0.4;
    (0..inputs as u64).map(feature).collect()
}

/// Takes `steps` more steps of a stream that depends only on the learner's step count.
fn learn(learner: &mut Td, steps: u64) {
    let inputs = learner.config().shape.inputs;
    for step in learner.steps()..learner.steps() + steps {
        let (now, next) = (features(step, inputs), features(step + 1, inputs));
        let transition = Transition::new(&now, now[0], 0.9, Next::State(&next));
        learner.step(&transition).unwrap();
    }
}

/// All of the learner's state.
fn state(learner: &Td) -> Vec<u8> {
    let mut bytes = Vec::new();
    let sink = |part: &[u8]| {
        bytes.extend(part);
        Ok(())
    };
    learner.save(LABELS, sink).unwrap();
    bytes
}

/// The number and the model of the newest checkpoint in a dump.
fn dumped(bytes: &[u8]) -> Option<(u32, Vec<u8>)> {
    find_in_dump(&mut bytes.to_vec()).map(|found| (found.sequence, found.model.into()))
}

fn whole(flash: &mut Flash) -> Checkpoints<'static, &mut Flash> {
    let size = flash.bytes.len() as u32;
    Checkpoints::new(flash, 0..size, LABELS).unwrap()
}

#[test]
fn resuming_gives_the_bits_of_an_unbroken_run() {
    let shape = Shape::new(3, 8, 2);
    for mut config in [LearnerConfig::td(shape), LearnerConfig::gtd(shape)] {
        config.schedule = Schedule::harmonic(0.3, 100.0);
        config.radius = 0.5;
        config.averaged = true;
        let mut unbroken = started(&config);
        learn(&mut unbroken, 1000);

        let mut flash = Flash::new(4096);
        let mut before = started(&config);
        learn(&mut before, 500);
        assert_eq!(whole(&mut flash).save(&before), Ok(1));
        let mut after = started(&config);
        assert_eq!(whole(&mut flash).restore(&mut after), Ok(1));
        learn(&mut after, 500);
        assert_eq!(state(&after), state(&unbroken));
    }
}

fn round_trips<const READ: usize, const WRITE: usize, const ERASE: usize, const BUFFER: usize>() {
    let mut flash = Mock::<READ, WRITE, ERASE>::new(4 * 4096);
    let region = 4096..3 * 4096;
    // Each length of labels ends the record at another place in a write unit.
    for length in 0..70 {
        let labels = vec![b'x'; length];
        let mut checkpoints =
            Checkpoints::<_, BUFFER>::with_buffer(&mut flash, region.clone(), &labels).unwrap();
        let (mut saved, mut restored) = (tiny(), tiny());
        learn(&mut saved, length as u64 + 1);
        assert_eq!(checkpoints.save(&saved), Ok(length as u32 + 1));
        assert_eq!(checkpoints.restore(&mut restored), Ok(length as u32 + 1));
        assert_eq!(state(&restored), state(&saved));
    }
    let (below, above) = (
        &flash.erases[..4096 / ERASE],
        &flash.erases[3 * 4096 / ERASE..],
    );
    assert!(below.iter().chain(above).all(|&erases| erases == 0));
}

#[test]
fn accesses_keep_to_the_devices_sizes_and_to_the_region() {
    round_trips::<1, 1, 4096, 64>();
    round_trips::<1, 4, 1024, 64>();
    round_trips::<4, 8, 2048, 64>();
    round_trips::<16, 32, 32, 64>();
    round_trips::<1, 256, 4096, 256>();
    round_trips::<4, 512, 512, 512>();
}

#[test]
fn the_sequence_number_may_wrap() {
    let mut flash = Flash::new(512);
    let mut learner = tiny();
    whole(&mut flash).save(&learner).unwrap();
    let end = 12 + state(&learner).len();
    flash.bytes[4..8].copy_from_slice(&(u32::MAX - 1).to_le_bytes());
    refusals::seal(&mut flash.bytes[..end + 4]);

    for expected in [u32::MAX, 0, 1, 2] {
        learn(&mut learner, 1);
        assert_eq!(whole(&mut flash).save(&learner), Ok(expected));
        assert_eq!(whole(&mut flash).restore(&mut tiny()), Ok(expected));
        assert_eq!(dumped(&flash.bytes), Some((expected, state(&learner))));
    }
}

#[test]
fn a_dump_of_any_extent_gives_the_newest_model() {
    let mut flash = Flash::new(1024);
    assert!(dumped(&flash.bytes).is_none());
    let mut learner = tiny();
    for _ in 0..9 {
        learn(&mut learner, 5);
        let sequence = whole(&mut flash).save(&learner).unwrap();
        let dump = [b"code that holds TTDC itself", &flash.bytes[..], b"TTDC"].concat();
        assert_eq!(dumped(&dump), Some((sequence, state(&learner))));
    }
}
