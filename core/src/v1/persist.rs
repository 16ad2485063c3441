//! The version-1 learner in a model.

use super::State;
use crate::codec::{Field, Reader, Sink, Writer};
use crate::error::require;
use crate::model::{self, Kind, Layout};
use crate::{Error, Footprint, PredictorConfig, Storage};

impl State {
    /// Writes it and its arrays as a model.
    pub fn save(
        &self,
        storage: &impl Storage,
        labels: &[u8],
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        self.architecture.check_started()?;
        let footprint = self.footprint();
        let arrays = |writer: &mut Writer<'_>| {
            for copy in 0..footprint.copies {
                writer.weights(storage.weights(copy), footprint.shape);
            }
            let words = storage.extra().get(kept_words(footprint));
            words
                .unwrap_or_default()
                .iter()
                .for_each(|word| word.put(writer));
        };
        let state = |writer: &mut Writer<'_>| self.write(writer);
        model::write(
            sink,
            Kind::Predictor,
            labels,
            &state,
            numbers(footprint),
            &arrays,
        )
    }

    /// Takes the step size, trace decay and longest step of `running`, which an update of the
    /// firmware may have changed. Any other difference is refused.
    pub fn take_over(&mut self, running: &Self) -> Result<(), Error> {
        running.architecture.check_started()?;
        let needed = self.architecture.shape;
        require(
            needed == running.architecture.shape,
            Error::Shape { needed },
        )?;
        let tuned = PredictorConfig {
            step_size: running.config.step_size,
            trace_decay: running.config.trace_decay,
            longest_step: running.config.longest_step,
            ..self.config
        };
        let same = tuned == running.config && tuned.has_trace() == self.config.has_trace();
        require(same, Error::WrongQuestion)?;
        self.config = tuned;
        Ok(())
    }

    /// Keeps only what prediction needs.
    pub fn freeze(&mut self) {
        (self.frozen, self.learning) = (true, false);
        self.unlink();
    }

    /// Fills `storage` from the numbers of a model whose footprint is `stored`.
    pub fn read_arrays(
        &self,
        storage: &mut impl Storage,
        reader: &mut Reader<'_>,
        layout: &Layout,
        stored: Footprint,
    ) -> Result<(), Error> {
        let (footprint, mut pool) = (self.footprint(), storage.pool());
        (0..footprint.copies).for_each(|_| reader.weights(pool.weights(), footprint.shape));
        reader.seek(layout.numbers_at(stored.copies * stored.shape.weights()));
        let words = pool.extra.get_mut(kept_words(footprint));
        words.unwrap_or_default().fill_with(|| f32::get(reader));
        reader.finish()
    }

    fn write(&self, writer: &mut Writer<'_>) {
        self.config.put(writer);
        self.frozen.put(writer);
        self.learning.put(writer);
        self.warmed.put(writer);
        self.units.put(writer);
        self.normaliser.put(writer);
        self.blend.put(writer);
        self.clock.put(writer);
        self.last.put(writer);
        self.health.put(writer);
    }

    pub fn read(reader: &mut Reader<'_>, layout: &Layout) -> Result<Self, Error> {
        let config = PredictorConfig::get(reader);
        let state = Self {
            frozen: Field::get(reader),
            learning: Field::get(reader),
            warmed: Field::get(reader),
            units: Field::get(reader),
            normaliser: Field::get(reader),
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

/// The extra words that are state. Those before them are scratch for the latest features.
fn kept_words(footprint: Footprint) -> core::ops::Range<usize> {
    footprint.shape.inputs..footprint.extra
}

fn numbers(footprint: Footprint) -> usize {
    footprint.copies * footprint.shape.weights() + kept_words(footprint).len()
}
