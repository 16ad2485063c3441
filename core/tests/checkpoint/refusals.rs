//! Wrong checkpoints, wrong regions and failing flash each get their own error.

use crc::{CRC_32_ISO_HDLC, Crc};
use embedded_storage::nor_flash::NorFlashErrorKind;
use tinytd::checkpoint::{CheckpointError, Checkpoints};
use tinytd::{Error, LearnerConfig, Shape};

use crate::mock::{Cells, Mock};
use crate::{Failure, Flash, LABELS, Td, learn, started, state, tiny, whole};

/// Makes the last four bytes the checksum of the rest.
pub fn seal(bytes: &mut [u8]) {
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    let crc = Crc::<u32>::new(&CRC_32_ISO_HDLC);
    *checksum = crc.checksum(body).to_le_bytes();
}

fn holding(learner: &Td) -> Flash {
    let mut flash = Flash::new(1024);
    whole(&mut flash).save(learner).unwrap();
    flash
}

/// The error of a restore, which must leave `learner` as it was.
fn refusal(flash: &mut Flash, labels: &[u8], mut learner: Td) -> Failure {
    learn(&mut learner, 3);
    let before = state(&learner);
    let mut checkpoints = Checkpoints::new(flash, 0..1024, labels).unwrap();
    let error = checkpoints.restore(&mut learner).unwrap_err();
    assert_eq!(state(&learner), before);
    error
}

#[test]
fn another_shape_with_as_many_weights_is_refused() {
    let needed = Shape::new(4, 8, 1);
    let mut flash = holding(&started(&LearnerConfig::td(needed)));
    let transposed = started(&LearnerConfig::td(Shape::new(8, 4, 1)));
    let error = refusal(&mut flash, LABELS, transposed);
    assert_eq!(error, Error::Shape { needed }.into());
}

#[test]
fn other_labels_or_settings_are_refused() {
    let mut flash = holding(&tiny());
    for labels in [&b"pomp"[..], b"pum", b"pumps", b""] {
        let error = refusal(&mut flash, labels, tiny());
        assert_eq!(error, Error::WrongQuestion.into());
    }
    let gtd = started(&LearnerConfig::gtd(Shape::new(2, 2, 1)));
    let error = refusal(&mut flash, LABELS, gtd);
    assert_eq!(error, Error::WrongQuestion.into());
}

#[test]
fn a_later_version_is_refused() {
    let mut flash = holding(&tiny());
    let end = 12 + state(&tiny()).len();
    flash.bytes[12 + 4] = 200;
    seal(&mut flash.bytes[12..end]);
    seal(&mut flash.bytes[..end + 4]);
    let error = refusal(&mut flash, LABELS, tiny());
    assert_eq!(error, Error::Version { found: 200 }.into());
}

#[test]
fn any_flipped_bit_is_refused_or_falls_back_on_the_older_save() {
    let mut flash = holding(&tiny());
    let bits = 8 * (16 + state(&tiny()).len());
    for bit in 0..bits {
        let mut flash = flash.clone();
        flash.bytes[bit / 8] ^= 1 << (bit % 8);
        let error = refusal(&mut flash, LABELS, tiny());
        assert_eq!(error, CheckpointError::Damaged);
    }
    // The fourth save begins the second slot.
    for number in 2..=4 {
        assert_eq!(whole(&mut flash).save(&tiny()), Ok(number));
    }
    for bit in 0..bits {
        let mut flash = flash.clone();
        flash.bytes[512 + bit / 8] ^= 1 << (bit % 8);
        assert_eq!(whole(&mut flash).restore(&mut tiny()), Ok(3));
    }
}

#[test]
fn blank_flash_is_told_from_other_data() {
    for cells in Cells::ALL {
        let mut flash = Flash::of(cells, 1024);
        assert_eq!(refusal(&mut flash, LABELS, tiny()), CheckpointError::Empty);
        flash.bytes[3] ^= 0xFF;
        let error = refusal(&mut flash, LABELS, tiny());
        assert_eq!(error, CheckpointError::Damaged);
        assert_eq!(whole(&mut flash).save(&tiny()), Ok(1));
    }
}

#[test]
fn a_model_too_large_erases_nothing_and_names_a_size_that_fits() {
    let large = started(&LearnerConfig::td(Shape::new(8, 16, 1)));
    let mut flash = holding(&tiny());
    let before = flash.bytes.clone();
    let Err(CheckpointError::TooSmall { needed }) = whole(&mut flash).save(&large) else {
        panic!("the model should not fit");
    };
    assert_eq!(flash.bytes, before);
    assert_eq!(whole(&mut Flash::new(needed as usize)).save(&large), Ok(1));
    let mut smaller = Flash::new(needed as usize - 64);
    assert!(whole(&mut smaller).save(&large).is_err());
}

#[test]
fn a_region_must_be_whole_blocks_within_the_device() {
    let mut flash = Flash::new(1024);
    for (start, end) in [(0, 64), (0, 0), (512, 0), (4, 516), (0, 1000), (512, 1088)] {
        let error = Checkpoints::new(&mut flash, start..end, LABELS).err();
        assert_eq!(error, Some(CheckpointError::Region), "{start}..{end}");
    }
    let error = Checkpoints::new(Mock::<1, 256, 256>::new(1024), 0..1024, LABELS).err();
    assert_eq!(error, Some(CheckpointError::Granularity));
}

#[test]
fn worn_flash_is_noticed_and_the_earlier_save_kept() {
    let mut flash = holding(&tiny());
    flash.worn = Some(512 + 40);
    for number in 2..=3 {
        assert_eq!(whole(&mut flash).save(&tiny()), Ok(number));
    }
    assert_eq!(whole(&mut flash).save(&tiny()), Err(CheckpointError::Worn));
    assert_eq!(whole(&mut flash).restore(&mut tiny()), Ok(3));
}

#[test]
fn a_failed_read_gives_the_drivers_error_and_never_half_a_model() {
    let mut saved = started(&LearnerConfig::td(Shape::new(4, 8, 1)));
    let fresh = saved.clone();
    learn(&mut saved, 5);
    let mut flash = holding(&saved);
    for reads in 0.. {
        (flash.reads, flash.outage) = (0, reads..usize::MAX);
        let mut learner = fresh.clone();
        let Err(error) = whole(&mut flash).restore(&mut learner) else {
            assert_eq!(state(&learner), state(&saved));
            return;
        };
        assert_eq!(error, CheckpointError::Flash(NorFlashErrorKind::Other));
        let unstarted = learner.network().err() == Some(Error::NotStarted);
        assert!(unstarted || state(&learner) == state(&fresh));
    }
}
