//! Saving and loading a [`Predictor`].

use super::{Predictor, PredictorConfig, State};
use crate::error::require;
use crate::model::{
    self, Field, Kind, Layout, Load, Model, Persist, Persistent, Reader, Sink, Source, Writer,
};
use crate::{Error, Footprint, Storage};

impl<S: Storage> Predictor<S> {
    /// Writes all of its state as a model, a few bytes at a time. `labels` are kept with it
    /// unread; the command line has its column names there.
    pub fn save(
        &self,
        labels: &[u8],
        mut sink: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write_to(labels, &mut sink)
    }

    /// Becomes the predictor that `model` holds, exactly as it was saved. If time has passed
    /// since, follow this with a [`gap`](Self::gap).
    pub fn load(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.read(&mut model.bytes(), model.layout(), Load::Any, false)
    }

    /// Loads only what prediction needs, into storage of [`Model::frozen_footprint`].
    pub fn load_frozen(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.read(&mut model.bytes(), model.layout(), Load::Any, true)
    }

    /// Goes on from a model that this predictor saved. One with another shape or question is
    /// refused. A predictor that was loaded frozen stays so.
    pub fn resume(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.resume_from(&mut model.bytes(), model.layout())
    }

    fn read(
        &mut self,
        source: &mut dyn Source,
        layout: &Layout,
        load: Load,
        freeze: bool,
    ) -> Result<(), Error> {
        let mut reader = layout.reader(source, Kind::Predictor)?;
        let mut state = State::read(&mut reader, layout)?;
        let stored = state.footprint();
        if load == Load::Same {
            self.state.architecture.check_started()?;
            require(
                stored.shape == self.state.architecture.shape,
                Error::Shape {
                    needed: stored.shape,
                },
            )?;
            require(state.config == self.state.config, Error::WrongQuestion)?;
        }
        if freeze {
            (state.frozen, state.learning) = (true, false);
            state.unlink();
        }

        let footprint = state.footprint();
        self.storage.arrange(footprint)?;
        // Should the medium fail halfway, the predictor is left unstarted and not half loaded.
        self.state = State::ZERO;
        let mut pool = self.storage.pool();
        reader.weights(&mut pool, footprint.shape, footprint.copies);
        reader.seek(layout.numbers_at(stored.copies * stored.shape.weights()));
        for word in pool
            .extra
            .get_mut(kept_words(footprint))
            .unwrap_or_default()
        {
            *word = f32::get(&mut reader);
        }
        reader.finish()?;
        self.state = state;
        Ok(())
    }
}

impl<S: Storage> Persistent for Predictor<S> {}

impl<S: Storage> Persist for Predictor<S> {
    fn write_to(&self, labels: &[u8], sink: &mut Sink<'_>) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        let footprint = self.state.footprint();
        let state = |writer: &mut Writer<'_>| self.state.write(writer);
        model::write(
            sink,
            Kind::Predictor,
            labels,
            &state,
            numbers(footprint),
            &|writer| {
                for copy in 0..footprint.copies {
                    writer.weights(self.storage.weights(copy), footprint.shape);
                }
                for word in self
                    .storage
                    .extra()
                    .get(kept_words(footprint))
                    .unwrap_or_default()
                {
                    word.put(writer);
                }
            },
        )
    }

    fn resume_from(&mut self, source: &mut dyn Source, layout: &Layout) -> Result<(), Error> {
        self.read(source, layout, Load::Same, self.state.frozen)
    }
}

/// The extra words that are state. Those before them are scratch for the latest features.
fn kept_words(footprint: Footprint) -> core::ops::Range<usize> {
    footprint.shape.inputs..footprint.extra
}

fn numbers(footprint: Footprint) -> usize {
    footprint.copies * footprint.shape.weights() + kept_words(footprint).len()
}

/// The storage that the predictor in a model needs.
pub(crate) fn stored_footprint(model: &Model<'_>, frozen: bool) -> Result<Footprint, Error> {
    let (mut bytes, layout) = (model.bytes(), model.layout());
    let state = State::read(&mut layout.reader(&mut bytes, Kind::Predictor)?, layout)?;
    Ok(if frozen {
        state.config.frozen_footprint()
    } else {
        state.footprint()
    })
}

impl State {
    fn write(&self, writer: &mut Writer<'_>) {
        self.config.put(writer);
        self.frozen.put(writer);
        self.learning.put(writer);
        self.warmed.put(writer);
        self.units.put(writer);
        self.pace.put(writer);
        self.blend.put(writer);
        self.clock.put(writer);
        self.last.put(writer);
        self.health.put(writer);
    }

    fn read(reader: &mut Reader<'_>, layout: &Layout) -> Result<Self, Error> {
        let config = PredictorConfig::get(reader);
        let state = Self {
            frozen: Field::get(reader),
            learning: Field::get(reader),
            warmed: Field::get(reader),
            units: Field::get(reader),
            pace: Field::get(reader),
            blend: Field::get(reader),
            clock: Field::get(reader),
            last: Field::get(reader),
            health: Field::get(reader),
            ..Self::new(&config)
        };
        reader.finish()?;
        require(
            config.check().is_ok() && !(state.frozen && state.learning),
            Error::Corrupt,
        )?;
        layout.check_rest(reader, numbers(state.footprint()))?;
        Ok(state)
    }
}
