//! Checkpoints in a copy of a device's flash.

use super::record::{HEADER_BYTES, Header, Mark, follows};
use crate::codec::Checksum;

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
///
/// Most checkpoints hold only a state. To make a model of one, this copies it over the state of the
/// whole record before it, so search a copy if the dump is needed again.
pub fn find_in_dump(dump: &mut [u8]) -> Option<Dumped<'_>> {
    let wholes = (0..dump.len()).filter_map(|start| {
        let header = complete_whole(dump.get(start..)?)?;
        Some((header.sequence, (start, header)))
    });
    let (mut sequence, (start, whole)) = newest(wholes)?;
    let (record, rest) = dump
        .get_mut(start..)?
        .split_at_mut_checked(whole.record_bytes() as usize)?;
    let model = record
        .get_mut(HEADER_BYTES as usize..)?
        .get_mut(..whole.length as usize)?;
    if let Some((later, state)) = newest_short(rest, whole) {
        let pairs = model.iter_mut().rev().zip(state.iter().rev());
        pairs.for_each(|(to, from)| *to = *from);
        sequence = later;
    }
    Some(Dumped { sequence, model })
}

fn newest<T>(saves: impl Iterator<Item = (u32, T)>) -> Option<(u32, T)> {
    saves.reduce(|best, next| if follows(next.0, best.0) { next } else { best })
}

fn complete_whole(bytes: &[u8]) -> Option<Header> {
    let header = Header::parse(bytes)?;
    let record = bytes.get(..header.record_bytes() as usize)?;
    Checksum::NEW.with(record).is_sound().then_some(header)
}

/// The number and the state of the last short record in `rest`, which follows a `whole` one.
fn newest_short(rest: &[u8], whole: Header) -> Option<(u32, &[u8])> {
    let mark = Mark::parse(rest, whole)?;
    newest((0..rest.len()).filter_map(|start| {
        let (header, after) = rest.get(start..)?.split_at_checked(HEADER_BYTES as usize)?;
        let sequence = whole.parse_short(header)?;
        let state = after.get(..mark.state_bytes as usize)?;
        Checksum(mark.crc)
            .with(state)
            .is_sound()
            .then_some((sequence, state))
    }))
}
