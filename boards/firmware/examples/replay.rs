//! Feeds the raw rows of `rows.bin` to the exported model that `TINYTD_MODEL` names. It writes each
//! prediction to `values.bin`, and a checkpoint to `flash.bin`. `../c/replay.c` does the same in C.
#![no_std]
#![no_main]

use board::ConstStaticCell;
use board::fs::File;
use board::io::{Read, Seek, SeekFrom, Write};
use defmt::{println, unwrap};
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use tinytd::checkpoint::Checkpoints;

mod model {
    include!(env!("TINYTD_MODEL"));
}

board::entry!(main);

const INPUTS: usize = model::Readings::COLUMNS.len();
const ALONE: bool = cfg!(feature = "learning-alone");
const FLASH_BYTES: u32 = 32 * 1024;

static PREDICTOR: ConstStaticCell<model::Predictor> = ConstStaticCell::new(model::new());

fn main() {
    let predictor = PREDICTOR.take();
    defmt::assert!(ALONE || model::self_test(predictor));
    unwrap!(model::start(predictor));

    let mut rows = unwrap!(File::open(c"rows.bin").ok());
    let mut values = unwrap!(File::create(c"values.bin").ok());
    let (mut ticks, mut row) = ([0; 4], [[0; 4]; INPUTS]);
    while rows.read_exact(&mut ticks).is_ok() {
        unwrap!(rows.read_exact(row.as_flattened_mut()).ok());
        let readings = row.map(f32::from_le_bytes);
        let value = unwrap!(predictor.observe(&readings, u32::from_le_bytes(ticks)));
        unwrap!(values.write_all(&value.to_le_bytes()).ok());
    }

    if !ALONE {
        save_and_restore(predictor);
    }
    println!("learner {=usize}", size_of::<model::Predictor>());
    println!("stack {=usize}", board::stack::peak());
}

fn save_and_restore(predictor: &mut model::Predictor) {
    let flash = unwrap!(
        File::options()
            .read(true)
            .write(true)
            .open(c"flash.bin")
            .ok()
    );
    let checkpoints = Checkpoints::new(FileFlash(flash), 0..FLASH_BYTES, model::LABELS);
    let mut checkpoints = unwrap!(checkpoints.ok());
    // The second save has the factory's state in it unless the restore works.
    unwrap!(checkpoints.save(predictor).ok());
    unwrap!(model::start(predictor));
    unwrap!(checkpoints.restore(predictor).ok());
    unwrap!(checkpoints.save(predictor).ok());
}

/// A file on the host in the place of flash.
struct FileFlash(File);

impl FileFlash {
    fn at(&mut self, offset: u32) -> Result<&mut File, NorFlashErrorKind> {
        self.0
            .seek(SeekFrom::Start(offset.into()))
            .map_err(failed)?;
        Ok(&mut self.0)
    }
}

fn failed(_: board::io::Error) -> NorFlashErrorKind {
    NorFlashErrorKind::Other
}

impl ErrorType for FileFlash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for FileFlash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.at(offset)?.read_exact(bytes).map_err(failed)
    }

    fn capacity(&self) -> usize {
        FLASH_BYTES as usize
    }
}

impl NorFlash for FileFlash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        (from..to)
            .step_by(64)
            .try_for_each(|offset| self.write(offset, &[0xFF; 64]))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.at(offset)?.write_all(bytes).map_err(failed)
    }
}
