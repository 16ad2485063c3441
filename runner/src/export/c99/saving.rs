//! What the templates for saving refer to.

use crc::{CRC_32_ISO_HDLC, Crc};
use minijinja::{Value, context};

use super::factory::Factory;
use super::tables::hexadecimal;

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

pub(super) fn describe(factory: &Factory) -> Value {
    let bytes = factory.file.model().bytes();
    let (constants, state) = bytes.split_at(bytes.len() - factory.saved_state().len());
    let preamble = factory.preamble().as_chunks().0.iter().copied();
    context! {
        preamble => hexadecimal(preamble.map(u32::from_le_bytes)),
        save_size => bytes.len(),
        state_size => state.len(),
        constants_crc => format!("{:#010X}", !CRC.checksum(constants)),
        crc_table => hexadecimal(CRC.table()[0]),
    }
}
