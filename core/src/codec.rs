//! Little-endian fields, streamed a few bytes at a time.
//!
//! Both directions remember their first failure and go on harmlessly, which keeps the code for a
//! record of forty fields small.

use crc::{CRC_32_ISO_HDLC, Crc};

use crate::network::{Weights, WeightsMut};
use crate::{Activation, Error, Shape};

/// The CRC-32 of zlib and Ethernet, so far. Its table takes 1 kB of flash.
#[derive(Clone, Copy)]
pub(crate) struct Checksum(pub u32);

impl Checksum {
    pub const NEW: Self = Self(u32::MAX);

    /// After `bytes` too. Unlike the crate's own loop, this reads whole words where it can.
    #[inline(never)]
    pub fn with(self, bytes: &[u8]) -> Self {
        static TABLE: [u32; 256] = Crc::<u32>::new(&CRC_32_ISO_HDLC).table()[0];
        let step = |crc: u32| crc >> 8 ^ TABLE[usize::from(crc as u8)];
        let byte = |crc, &byte| step(crc ^ u32::from(byte));
        let word = |crc, &word| step(step(step(step(crc ^ u32::from_le(word)))));
        let (before, words, after) = bytemuck::pod_align_to::<u8, u32>(bytes);
        let crc = words.iter().fold(before.iter().fold(self.0, byte), word);
        Self(after.iter().fold(crc, byte))
    }

    /// Its stored form.
    pub fn to_bytes(self) -> [u8; 4] {
        (!self.0).to_le_bytes()
    }

    /// Whether the bytes so far end in their own checksum.
    pub fn is_sound(self) -> bool {
        self.0 == CRC_32_ISO_HDLC.residue
    }
}

/// Takes a model's bytes in order.
pub type Sink<'a> = dyn FnMut(&[u8]) -> Result<(), Error> + 'a;

/// A model's bytes, which can be read more than once.
pub trait Source {
    /// Fills `bytes` from `offset`, or gives [`Error::Corrupt`] if they end before that.
    fn read_at(&mut self, offset: usize, bytes: &mut [u8]) -> Result<(), Error>;

    /// Whether the model's constants have the `expected` bytes at `offset`.
    fn has(&mut self, offset: usize, expected: &[u8]) -> Result<bool, Error>;
}

impl Source for &[u8] {
    fn has(&mut self, offset: usize, expected: &[u8]) -> Result<bool, Error> {
        Ok(self
            .get(offset..)
            .is_some_and(|rest| rest.starts_with(expected)))
    }

    fn read_at(&mut self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let rest = self.get(offset..).filter(|rest| rest.len() >= bytes.len());
        for (to, from) in bytes.iter_mut().zip(rest.ok_or(Error::Corrupt)?) {
            *to = *from;
        }
        Ok(())
    }
}

pub(crate) struct Writer<'a> {
    sink: &'a mut Sink<'a>,
    checksum: Checksum,
    result: Result<(), Error>,
}

impl<'a> Writer<'a> {
    pub fn new(sink: &'a mut Sink<'a>) -> Self {
        Self {
            sink,
            checksum: Checksum::NEW,
            result: Ok(()),
        }
    }

    #[inline(never)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if self.result.is_ok() {
            self.checksum = self.checksum.with(bytes);
            self.result = (self.sink)(bytes);
        }
    }

    pub fn words(&mut self, words: &[u32]) {
        match cfg!(target_endian = "little") {
            true => self.bytes(bytemuck::must_cast_slice(words)),
            false => words.iter().for_each(|word| word.put(self)),
        }
    }

    pub fn weights(&mut self, weights: Weights<'_>, shape: Shape) {
        weights.in_order(shape).for_each(|weight| weight.put(self));
    }

    /// Appends the checksum.
    pub fn finish(self) -> Result<(), Error> {
        self.result?;
        (self.sink)(&self.checksum.to_bytes())
    }
}

pub(crate) struct Reader<'a> {
    source: &'a mut dyn Source,
    offset: usize,
    result: Result<(), Error>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a mut dyn Source, offset: usize) -> Self {
        Self {
            source,
            offset,
            result: Ok(()),
        }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn seek(&mut self, offset: usize) {
        self.offset = offset;
    }

    /// The next `N` bytes, or zeros after a failure.
    #[inline(never)]
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        if self.result.is_ok() {
            self.result = self.source.read_at(self.offset, &mut bytes);
            self.offset = self.offset.saturating_add(N);
        }
        bytes
    }

    /// Fills `words` in one read.
    pub fn words(&mut self, words: &mut [u32]) {
        if self.result.is_ok() {
            self.result = self
                .source
                .read_at(self.offset, bytemuck::must_cast_slice_mut(words));
            self.offset = self.offset.saturating_add(size_of_val(words));
            words
                .iter_mut()
                .for_each(|word| *word = u32::from_le(*word));
        }
    }

    pub fn weights(&mut self, mut weights: WeightsMut<'_>, shape: Shape) {
        weights.fill_in_order(shape, &mut |_| f32::get(self));
    }

    /// Notes that a field held a value that no learner writes.
    pub fn reject(&mut self) {
        self.result = self.result.and(Err(Error::Corrupt));
    }

    /// The first failure so far.
    pub fn finish(&self) -> Result<(), Error> {
        self.result
    }
}

/// A value with a stored form.
pub(crate) trait Field {
    fn put(&self, writer: &mut Writer<'_>);
    fn get(reader: &mut Reader<'_>) -> Self;
}

/// Gives a struct the stored form of the listed fields in that order, or a plain enum that of the
/// listed byte. Changing a list changes the format.
macro_rules! record {
    (enum $name:ident { $first:ident = $first_code:literal $(, $variant:ident = $code:literal)* $(,)? }) => {
        impl $crate::codec::Field for $name {
            fn put(&self, writer: &mut $crate::codec::Writer<'_>) {
                writer.bytes(&[match self {
                    Self::$first => $first_code,
                    $(Self::$variant => $code,)*
                }]);
            }

            fn get(reader: &mut $crate::codec::Reader<'_>) -> Self {
                match reader.bytes() {
                    [$first_code] => Self::$first,
                    $([$code] => Self::$variant,)*
                    _ => {
                        reader.reject();
                        Self::$first
                    }
                }
            }
        }
    };
    ($name:ident { $($field:ident),* $(,)? }) => {
        impl $crate::codec::Field for $name {
            fn put(&self, writer: &mut $crate::codec::Writer<'_>) {
                $($crate::codec::Field::put(&self.$field, writer);)*
            }

            fn get(reader: &mut $crate::codec::Reader<'_>) -> Self {
                Self { $($field: $crate::codec::Field::get(reader),)* }
            }
        }
    };
}
pub(crate) use record;

record!(Shape {
    inputs,
    width,
    depth
});
record!(
    enum Activation {
        Relu = 0,
        Elu = 1,
        Gelu = 2,
        Sigmoid = 3,
        Tanh = 4,
        Softplus = 5,
        FastElu = 6,
        FastSigmoid = 7,
        FastTanh = 8,
        FastGelu = 9,
        FastSoftplus = 10,
    }
);

macro_rules! integer_fields {
    ($($type:ty),*) => {$(
        impl Field for $type {
            #[inline(never)]
            fn put(&self, writer: &mut Writer<'_>) {
                writer.bytes(&self.to_le_bytes());
            }

            #[inline(never)]
            fn get(reader: &mut Reader<'_>) -> Self {
                Self::from_le_bytes(reader.bytes())
            }
        }
    )*};
}

integer_fields!(u8, u16, u32, u64);

/// Stored in 32 bits on every target; [`Shape::MAX_WEIGHTS`] keeps every size within them.
impl Field for usize {
    fn put(&self, writer: &mut Writer<'_>) {
        (*self as u32).put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Self {
        u32::get(reader) as usize
    }
}

impl Field for bool {
    fn put(&self, writer: &mut Writer<'_>) {
        u8::from(*self).put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Self {
        u8::get(reader) != 0
    }
}

impl Field for f32 {
    fn put(&self, writer: &mut Writer<'_>) {
        self.to_bits().put(writer);
    }

    #[inline(never)]
    fn get(reader: &mut Reader<'_>) -> Self {
        let value = Self::from_bits(u32::get(reader));
        if value.is_nan() {
            reader.reject();
        }
        value
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn put(&self, writer: &mut Writer<'_>) {
        self.iter().for_each(|item| item.put(writer));
    }

    fn get(reader: &mut Reader<'_>) -> Self {
        core::array::from_fn(|_| T::get(reader))
    }
}
