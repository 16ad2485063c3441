//! What a slot holds. It starts with a whole record: a header, a model, and a checksum of both.
//! If there is room, a [`Mark`] follows, and then short records, which leave the model's constants out.
//!
//! The first slot starts at the region's start, and the second at half its size, rounded down to whole
//! erase blocks. Numbers are little-endian. Later releases will go on reading this layout. A slot starts with a
//! *whole record*:
//!
//! | Offset | Bytes | Content |
//! |--:|--:|---|
//! | 0 | 4 | `TTDC` |
//! | 4 | 4 | Sequence number: 1, then one more than the newest. It may wrap |
//! | 8 | 4 | *n*, the model's length |
//! | 12 | *n* | A model file, with its own version and checksum |
//! | 12 + *n* | 4 | CRC-32 (as in zlib) of all the above |
//! | 16 + *n* | 8 | If a short record fits, the *mark*: the model's CRC register after its constants, and *m*, the bytes after those |
//!
//! The constants are the model's header, labels and design. *Short records* follow the mark, each at the next multiple
//! of 8 bytes, or of the device's read or write size if that is larger. Padding is `0xFF`.
//!
//! | Offset | Bytes | Content |
//! |--:|--:|---|
//! | 0 | 4 | `TTDS` |
//! | 4 | 4 | Sequence number |
//! | 8 | 4 | That number xor the whole record's |
//! | 12 | *m* | The end of the model file: its state and its checksum |
//!
//! A record is complete if it can be read and its CRC holds. The newer slot is the one whose whole record's
//! number is ahead by less than 2³¹. A place is blank if its first 12 bytes are all `0xFF` or all zero. If the
//! newest checkpoint is later damaged, an earlier one is used.

const WHOLE: [u8; 4] = *b"TTDC";
const SHORT: [u8; 4] = *b"TTDS";
pub(super) const HEADER_BYTES: u32 = 12;
const CHECKSUM_BYTES: u32 = 4;
pub(super) const MARK_BYTES: u32 = 8;

/// The size of a whole record, which holds a model of `model_bytes`. A slot must be at least this large.
pub const fn record_bytes(model_bytes: u32) -> u32 {
    model_bytes.saturating_add(HEADER_BYTES + CHECKSUM_BYTES)
}

/// Whether one save came after another. The difference is signed so that the count may wrap.
pub(super) fn follows(sequence: u32, other: u32) -> bool {
    sequence.wrapping_sub(other).cast_signed() > 0
}

/// The start of a whole record.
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
            WHOLE,
            self.sequence.to_le_bytes(),
            self.length.to_le_bytes(),
        ]
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        match bytes.as_chunks().0 {
            [WHOLE, sequence, length, ..] => Some(Self {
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

    /// The start of a short record in this one's slot. Its last word ties the two, and checks its number.
    pub fn short(self, sequence: u32) -> [[u8; 4]; 3] {
        [
            SHORT,
            sequence.to_le_bytes(),
            (sequence ^ self.sequence).to_le_bytes(),
        ]
    }

    /// The number of the short record that `bytes` begin, if it belongs to this one.
    pub fn parse_short(self, bytes: &[u8]) -> Option<u32> {
        let words = bytes.as_chunks().0.first_chunk::<3>()?;
        let sequence = u32::from_le_bytes(words[1]);
        (*words == self.short(sequence) && follows(sequence, self.sequence)).then_some(sequence)
    }
}

/// Shows that a slot was erased to its end, and says how to check its short records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mark {
    /// The CRC so far, after the model's constants.
    pub crc: u32,
    /// The size of the rest of the model, which is what a short record holds.
    pub state_bytes: u32,
}

impl Mark {
    pub fn to_bytes(self) -> [[u8; 4]; 2] {
        [self.crc, self.state_bytes].map(u32::to_le_bytes)
    }

    /// Reads what follows the record that `whole` begins. Blank flash is no mark.
    pub fn parse(bytes: &[u8], whole: Header) -> Option<Self> {
        let [crc, state_bytes] = bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
        (1..whole.length)
            .contains(&state_bytes)
            .then_some(Self { crc, state_bytes })
    }
}

/// Where the short records of a slot go.
#[derive(Clone, Copy)]
pub(super) struct Places {
    first: u32,
    pub stride: u32,
    pub count: u32,
}

impl Places {
    /// Each starts at a multiple of `unit`.
    pub fn new(whole: Header, state_bytes: u32, unit: u32, slot_size: u32) -> Self {
        let first = round_up(whole.record_bytes().saturating_add(MARK_BYTES), unit);
        let stride = round_up(state_bytes.saturating_add(HEADER_BYTES), unit);
        let count = slot_size
            .saturating_sub(first)
            .checked_div(stride)
            .unwrap_or(0);
        Self {
            first,
            stride,
            count,
        }
    }

    pub fn offset(self, place: u32) -> u32 {
        self.first + place * self.stride
    }
}

/// `bytes`, rounded up to whole `unit`s.
pub(super) fn round_up(bytes: u32, unit: u32) -> u32 {
    bytes.checked_next_multiple_of(unit).unwrap_or(u32::MAX)
}
