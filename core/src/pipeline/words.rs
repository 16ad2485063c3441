//! Views of an array of words as records. Nothing here can panic: a table that does not fit is empty.

use bytemuck::Pod;

use crate::error::Error;

/// The size of a record in words.
pub(super) const fn words_in<T>() -> usize {
    size_of::<T>() / 4
}

/// Words that tables are taken off the front of.
pub(super) trait Table<'a> {
    fn table<T: Pod>(&mut self, count: usize) -> &'a [T];
}

impl<'a> Table<'a> for &'a [u32] {
    #[inline(always)]
    fn table<T: Pod>(&mut self, count: usize) -> &'a [T] {
        let Some((table, rest)) = self.split_at_checked(count * words_in::<T>()) else {
            return &[];
        };
        *self = rest;
        bytemuck::try_cast_slice(table).unwrap_or_default()
    }
}

/// Takes one record off the front.
#[inline(always)]
pub(super) fn first<'a, T: Pod>(words: &mut &'a [u32]) -> Result<&'a T, Error> {
    words.table(1).first().ok_or(Error::Corrupt)
}

/// Hands out tables in turn, to be changed. With no words, it only counts them.
pub(super) struct Cursor<'a> {
    rest: &'a mut [u32],
    /// Words asked for so far.
    pub asked: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(words: &'a mut [u32]) -> Self {
        Self {
            rest: words,
            asked: 0,
        }
    }

    pub fn record<T: Pod>(&mut self) -> Result<&'a mut T, Error> {
        self.table(1).first_mut().ok_or(Error::Corrupt)
    }

    #[inline(always)]
    pub fn table<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        let length = count * words_in::<T>();
        self.asked += length;
        let (table, rest) = core::mem::take(&mut self.rest)
            .split_at_mut_checked(length)
            .unwrap_or_default();
        self.rest = rest;
        bytemuck::try_cast_slice_mut(table).unwrap_or_default()
    }
}

/// The number at `index`, or zero.
#[inline(always)]
pub(super) fn at(values: &[f32], index: usize) -> f32 {
    values.get(index).copied().unwrap_or(0.0)
}
