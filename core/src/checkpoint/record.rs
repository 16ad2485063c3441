//! What a slot holds: a header, a model, and a checksum of both.

use crate::codec::CHECKSUM;

const MAGIC: [u8; 4] = *b"TTDC";
pub(super) const HEADER_BYTES: u32 = 12;
pub(super) const CHECKSUM_BYTES: u32 = 4;

/// The size of a record that holds a model of `model_bytes`. A slot must be at least this large.
pub const fn record_bytes(model_bytes: u32) -> u32 {
    model_bytes.saturating_add(HEADER_BYTES + CHECKSUM_BYTES)
}

/// The start of a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Header {
    /// One more than the save before it, wrapping.
    pub sequence: u32,
    /// The model's size in bytes.
    pub length: u32,
}

impl Header {
    pub fn to_bytes(self) -> [[u8; 4]; 3] {
        [
            MAGIC,
            self.sequence.to_le_bytes(),
            self.length.to_le_bytes(),
        ]
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        match bytes.as_chunks().0 {
            [MAGIC, sequence, length, ..] => Some(Self {
                sequence: u32::from_le_bytes(*sequence),
                length: u32::from_le_bytes(*length),
            }),
            _ => None,
        }
    }

    /// The size of the whole record.
    pub fn record_bytes(self) -> u32 {
        record_bytes(self.length)
    }

    /// Whether this save came after `other`. The difference is signed so that the count may wrap.
    pub fn follows(self, other: Self) -> bool {
        self.sequence.wrapping_sub(other.sequence).cast_signed() > 0
    }
}

/// A complete checkpoint in a copy of a device's flash.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dumped<'a> {
    /// The number of the save, counting from 1.
    pub sequence: u32,
    /// The model file that it holds.
    pub model: &'a [u8],
}

/// Finds the newest complete checkpoint in `dump`, which may cover any part of the flash.
pub fn find_in_dump(dump: &[u8]) -> Option<Dumped<'_>> {
    let (header, model) = (0..dump.len())
        .filter_map(|start| complete_record(dump.get(start..)?))
        .reduce(|best, next| if next.0.follows(best.0) { next } else { best })?;
    Some(Dumped {
        sequence: header.sequence,
        model,
    })
}

fn complete_record(bytes: &[u8]) -> Option<(Header, &[u8])> {
    let header = Header::parse(bytes)?;
    let record = bytes.get(..header.record_bytes() as usize)?;
    let (body, checksum) = record.split_last_chunk()?;
    let model = body.get(HEADER_BYTES as usize..)?;
    (CHECKSUM.checksum(body) == u32::from_le_bytes(*checksum)).then_some((header, model))
}
