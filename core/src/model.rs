//! The model file, which holds all of a learner's state. `docs/format.md` describes it.
//!
//! A model is read twice, once to check it and once to load it, so that a bad one changes nothing
//! and no second copy is ever held in RAM.

use crate::Error;
use crate::codec::{Checksum, Field, Reader, Sink, Source, Writer, record};
use crate::error::require;
use crate::pipeline::{self, Design, Outline};

const MAGIC: [u8; 4] = *b"TyTD";
/// The first version that holds a pipeline, and the latest. A `Learner` is stored in version 1.
const PIPELINE: u16 = 2;
const LATEST: u16 = 3;
/// Bytes before the labels.
pub(crate) const HEADER: usize = 20;
/// The most bytes of labels or of state, and the most numbers: far more than any learner has,
/// and few enough that no offset overflows 32 bits.
const MAX_PART: usize = 1 << 29;

/// Which type a [`Model`] loads into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Kind {
    /// A [`Predictor`](crate::Predictor).
    Predictor,
    /// A [`Learner`](crate::Learner).
    Learner,
}

record!(
    enum Kind {
        Predictor = 0,
        Learner = 1,
    }
);

/// A learner that can be saved and resumed: [`Predictor`](crate::Predictor) or
/// [`Learner`](crate::Learner). This trait is sealed.
pub trait Persistent: Persist {}

/// What a checkpoint asks of a [`Persistent`] learner.
pub trait Persist {
    /// Writes the model.
    fn write_to(&self, labels: &[u8], sink: &mut Sink<'_>) -> Result<(), Error>;
    /// Loads a checked model, if it answers the same question with the same shape.
    fn resume_from(&mut self, source: &mut dyn Source, layout: &Layout) -> Result<(), Error>;
}

/// Which models a learner accepts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Load {
    /// Any that fits its storage.
    Any,
    /// Only one that it could have saved itself.
    Same,
}

/// A model's bytes, checked to be whole.
///
/// ```
/// use tinytd::{Buffer, Learner, LearnerConfig, Model, Shape};
///
/// # let config = LearnerConfig::td(Shape::new(2, 8, 1));
/// # let mut learner = Learner::new(tinytd::Fixed::<2, 8>::new());
/// # learner.start(&config, &mut tinytd::rng(1))?;
/// let mut file = Vec::new();
/// learner.save(b"", |bytes| Ok(file.extend(bytes)))?;
///
/// let model = Model::parse(&file)?;
/// let mut copy = Learner::new(Buffer::new(vec![0.0; model.footprint()?.words()]));
/// copy.load(&model)?;
/// # Ok::<(), tinytd::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    bytes: &'a [u8],
    layout: Layout,
}

impl<'a> Model<'a> {
    /// Checks the version and the checksum. Bytes after the model's end are ignored.
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self, Error> {
        let layout = Layout::check(&mut bytes)?;
        Ok(Self {
            bytes: bytes.get(..layout.size()).ok_or(Error::Corrupt)?,
            layout,
        })
    }

    /// Which type it loads into.
    pub fn kind(&self) -> Kind {
        self.layout.kind
    }

    /// The version of the format that it is stored in.
    pub fn version(&self) -> u16 {
        self.layout.version
    }

    /// The bytes that were saved beside the learner.
    pub fn labels(&self) -> &'a [u8] {
        self.bytes.get(self.layout.labels()).unwrap_or_default()
    }

    /// All of its bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The words of its pipeline's design. A version-1 model has none.
    pub fn design(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.pipeline_words(self.layout.design())
    }

    /// The words of its pipeline's state, after the [scratch](crate::pipeline::Layout::scratch).
    pub fn state(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.pipeline_words(self.layout.numbers_at(0)..self.layout.size() - 4)
    }

    fn pipeline_words(
        &self,
        range: core::ops::Range<usize>,
    ) -> impl Iterator<Item = u32> + use<'a> {
        let bytes = self.bytes.get(range).filter(|_| self.layout.is_pipeline());
        let words = bytes.unwrap_or_default().as_chunks().0;
        words.iter().map(|word| u32::from_le_bytes(*word))
    }

    /// Refuses a pipeline whose parts do not fit together. A design that does not lie at a multiple of
    /// four bytes can be checked only once it has been copied.
    pub(crate) fn check_design(&self) -> Result<(), Error> {
        let is_in_order = self.layout.is_pipeline() && cfg!(target_endian = "little");
        let bytes = self.bytes.get(self.layout.design()).filter(|_| is_in_order);
        let words = bytes.and_then(|bytes| bytemuck::try_cast_slice(bytes).ok());
        require(
            words.is_none_or(|words| Design::parse(words).is_ok()),
            Error::Corrupt,
        )
    }

    /// Writes a pipeline as a model, a few bytes at a time. Its `state` is whole or frozen, and
    /// starts with the scratch.
    pub fn write_pipeline(
        design: &[u32],
        state: &[u32],
        labels: &[u8],
        mut sink: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let layout = Design::parse(design)?.layout();
        let expected = layout.words;
        require(layout.allows(state.len()), Error::Length { expected })?;
        write_pipeline(&mut sink, labels, design, state, layout.scratch)
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }
}

/// Where the parts of a checked model lie.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    version: u16,
    kind: Kind,
    /// Bytes of labels.
    labels: usize,
    /// Bytes of settings, counters and other single values, or of a pipeline's design.
    state: usize,
    /// How many words follow: the weights and the scaling, or a pipeline's state.
    numbers: usize,
}

impl Layout {
    /// That of the model that `learner` would write, found by stopping it after the header.
    pub(crate) fn of(learner: &dyn Persist, labels: &[u8]) -> Result<Self, Error> {
        let mut header = [0; HEADER];
        let mut room = header.iter_mut();
        let stopped = learner.write_to(labels, &mut |bytes| {
            bytes
                .iter()
                .zip(&mut room)
                .for_each(|(from, to)| *to = *from);
            require(room.len() > 0, Error::Io)
        });
        if room.len() > 0 {
            stopped?;
        }
        Self::read(&mut &header[..])
    }

    /// Reads a model's header.
    pub(crate) fn read(source: &mut dyn Source) -> Result<Self, Error> {
        let reader = &mut Reader::new(source, 0);
        let magic = reader.bytes();
        require(
            magic == MAGIC || reader.finish() == Err(Error::Io),
            Error::NotAModel,
        )?;
        let version = u16::get(reader);
        require(version <= LATEST, Error::Version { found: version })?;
        let (kind, _padding) = (Kind::get(reader), u8::get(reader));
        let [labels, state, numbers] = Field::get(reader);
        let layout = Self {
            version,
            kind,
            labels,
            state,
            numbers,
        };
        reader.finish()?;
        require(
            version > 0
                && (version < PIPELINE || (kind == Kind::Predictor && state % 4 == 0))
                && labels.max(state).max(numbers) <= MAX_PART,
            Error::Corrupt,
        )?;
        Ok(layout)
    }

    /// Reads the whole model once, and refuses it unless it is whole and its numbers are finite.
    pub(crate) fn check(source: &mut dyn Source) -> Result<Self, Error> {
        let layout = Self::read(source)?;
        let reader = &mut Reader::new(source, layout.numbers_at(layout.numbers));
        let stored = reader.bytes();
        reader.finish()?;
        reader.seek(0);
        let mut checksum = Checksum::NEW;
        for _ in 0..layout.numbers_at(0) {
            checksum = checksum.with(&reader.bytes::<1>());
        }
        let mut finite = true;
        for _ in 0..layout.numbers {
            let bytes = reader.bytes();
            checksum = checksum.with(&bytes);
            finite &= f32::from_le_bytes(bytes).is_finite();
        }
        reader.finish()?;
        // Some words of a pipeline are integers.
        require(
            (finite || layout.is_pipeline()) && checksum.to_bytes() == stored,
            Error::Corrupt,
        )?;
        Ok(layout)
    }

    pub(crate) fn labels(&self) -> core::ops::Range<usize> {
        HEADER..HEADER + self.labels
    }

    /// The offset of the `index`th number.
    pub(crate) fn numbers_at(&self, index: usize) -> usize {
        self.state_at() + self.state + 4 * index
    }

    fn state_at(&self) -> usize {
        let padding = if self.is_pipeline() {
            padding(self.labels).len()
        } else {
            0
        };
        HEADER + self.labels + padding
    }

    pub(crate) fn is_pipeline(&self) -> bool {
        self.version >= PIPELINE
    }

    /// The bytes of a pipeline's design.
    pub(crate) fn design(&self) -> core::ops::Range<usize> {
        self.state_at()..self.numbers_at(0)
    }

    /// The outline of the stored pipeline.
    pub(crate) fn outline(&self, source: &mut dyn Source) -> Result<Outline, Error> {
        let reader = &mut self.reader(source, Kind::Predictor)?;
        let front = Field::get(reader);
        reader.finish()?;
        Outline::of(&front)
    }

    /// The words of its state, with the scratch, if a design with this `layout` allows so many.
    pub(crate) fn state_length(&self, layout: &pipeline::Layout) -> Result<usize, Error> {
        let length = layout.scratch + self.numbers;
        require(layout.allows(length), Error::Corrupt).map(|()| length)
    }

    /// Whether it holds a pipeline with this `design`.
    pub(crate) fn has_design(
        &self,
        source: &mut dyn Source,
        design: &[u32],
    ) -> Result<bool, Error> {
        let is_as_long = self.design().len() == size_of_val(design);
        match cfg!(target_endian = "little") && self.is_pipeline() && is_as_long {
            true => source.has(self.state_at(), bytemuck::must_cast_slice(design)),
            false => self.design_matches(source, design, &|_| u32::MAX),
        }
    }

    /// The same, in only those bits of each word that `mask` gives for its index.
    pub(crate) fn design_matches(
        &self,
        source: &mut dyn Source,
        design: &[u32],
        mask: &dyn Fn(usize) -> u32,
    ) -> Result<bool, Error> {
        let mut reader = self.reader(source, Kind::Predictor)?;
        let mut words = design.iter().enumerate();
        let same = self.is_pipeline()
            && self.design().len() == 4 * design.len()
            && words.all(|(index, word)| (word ^ u32::get(&mut reader)) & mask(index) == 0);
        reader.finish().map(|()| same)
    }

    /// How many of the model's first bytes stay the same as it learns.
    pub(crate) fn constant_bytes(&self) -> usize {
        if self.is_pipeline() {
            self.numbers_at(0)
        } else {
            self.state_at()
        }
    }

    /// The model's length in bytes.
    pub(crate) fn size(&self) -> usize {
        self.numbers_at(self.numbers) + 4
    }

    /// A reader at the start of the state, if the model is of this `kind`.
    pub(crate) fn reader<'a>(
        &self,
        source: &'a mut dyn Source,
        kind: Kind,
    ) -> Result<Reader<'a>, Error> {
        require(self.kind == kind, Error::WrongKind)?;
        Ok(Reader::new(source, self.state_at()))
    }

    /// Writes the header, the `labels`, the `body` and the checksum.
    fn write(
        &self,
        sink: &mut Sink<'_>,
        labels: &[u8],
        body: &dyn Fn(&mut Writer<'_>),
    ) -> Result<(), Error> {
        let largest = self.labels.max(self.state).max(self.numbers);
        require(largest <= MAX_PART, Error::Length { expected: MAX_PART })?;
        let mut sink = |bytes: &[u8]| sink(bytes);
        let mut writer = Writer::new(&mut sink);
        writer.bytes(&MAGIC);
        self.version.put(&mut writer);
        self.kind.put(&mut writer);
        0_u8.put(&mut writer);
        [self.labels, self.state, self.numbers].put(&mut writer);
        writer.bytes(labels);
        body(&mut writer);
        writer.finish()
    }

    /// Checks that `reader` has come to the end of the state, and that `numbers` follow.
    pub(crate) fn check_rest(&self, reader: &Reader<'_>, numbers: usize) -> Result<(), Error> {
        require(
            reader.offset() == self.numbers_at(0) && numbers == self.numbers,
            Error::Corrupt,
        )
    }
}

/// Writes a version-1 model whose `state` is followed by `count` numbers.
pub(crate) fn write(
    sink: &mut Sink<'_>,
    kind: Kind,
    labels: &[u8],
    state: &dyn Fn(&mut Writer<'_>),
    count: usize,
    numbers: &dyn Fn(&mut Writer<'_>),
) -> Result<(), Error> {
    let mut state_length = 0;
    state(&mut Writer::new(&mut |bytes| {
        state_length += bytes.len();
        Ok(())
    }));

    let layout = Layout {
        version: 1,
        kind,
        labels: labels.len(),
        state: state_length,
        numbers: count,
    };
    layout.write(sink, labels, &|writer| {
        state(writer);
        numbers(writer);
    })
}

/// Writes a pipeline, less the first `scratch` words of its state.
pub(crate) fn write_pipeline(
    sink: &mut Sink<'_>,
    labels: &[u8],
    design: &[u32],
    state: &[u32],
    scratch: usize,
) -> Result<(), Error> {
    let layout = Layout {
        version: Design::unchecked(design)?.version(),
        kind: Kind::Predictor,
        labels: labels.len(),
        state: 4 * design.len(),
        numbers: state.len().saturating_sub(scratch),
    };
    layout.write(sink, labels, &|writer| {
        writer.bytes(padding(labels.len()));
        writer.words(design);
        writer.words(state.get(scratch..).unwrap_or_default());
    })
}

/// The zeros that bring so many bytes of labels to a whole number of words.
fn padding(labels: usize) -> &'static [u8] {
    &[0; 3][..labels.wrapping_neg() % 4]
}
