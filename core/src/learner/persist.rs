//! Saving and loading a [`Learner`], in version 1 of the format. Its weights, flags and choices are
//! written as those of a version-1 predictor are.
//!
//! | Single values | Fields, in order |
//! |---|---|
//! | Network | semi-gradient or GTD; inputs, width and depth, 3 `u32`; activation; output scaled once or twice; initial variance `f32`; flag: mirrored |
//! | Schedule | constant, harmonic, square root or linear; first step `f32`; time scale `f32`; period `u32` |
//! | Learning | radius `f32`; υ `f32`; flags: averaged, batches |
//! | Progress | *p* `u32`; steps `u64`; bounds on the distance from θ₀ of θ and of the dual, 2 `f32` |
//! | Status | largest reward and discount, 2 `f32`; recent projections `u32`; steps of alarm left `u32` |
//!
//! | Numbers | Present |
//! |---|---|
//! | Averaged weights | if averaged |
//! | Weights | always |
//! | GTD's dual weights, or with batches a set that is ignored | with either |
//! | Initial weights | if the radius is finite |

use super::{Learner, State, footprint};
use crate::codec::{Field, Reader, Sink, Source, Writer};
use crate::error::require;
use crate::method::{LearnerConfig, Origin};
use crate::model::{self, Kind, Layout, Load, Model, Persist, Persistent};
use crate::network::Weights;
use crate::{Error, Shape, Storage};

impl<S: Storage> Learner<S> {
    /// Writes all of its state as a model, a few bytes at a time. `labels` are kept with it
    /// unread; the command line has its column names there.
    pub fn save(
        &self,
        labels: &[u8],
        mut sink: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write_to(labels, &mut sink)
    }

    /// Becomes the learner that `model` holds.
    pub fn load(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.read(&mut model.bytes(), model.layout(), Load::Any, None)
    }

    /// As [`load`](Self::load), with the model's initial weights staying in flash.
    pub fn load_at<const I: usize, const M: usize, const D: usize>(
        &mut self,
        model: &Model<'_>,
        origin: &'static Origin<I, M, D>,
    ) -> Result<(), Error> {
        let needed = stored_config(model)?.shape;
        require(needed == Shape::new(I, M, D + 1), Error::Shape { needed })?;
        self.read(
            &mut model.bytes(),
            model.layout(),
            Load::Any,
            Some(origin.weights()),
        )
    }

    /// Goes on from a model that this learner saved. It keeps its own step sizes, and refuses a
    /// model whose other settings differ.
    pub fn resume(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.resume_from(&mut model.bytes(), model.layout())
    }

    fn read(
        &mut self,
        source: &mut dyn Source,
        layout: &Layout,
        load: Load,
        origin: Option<Weights<'static>>,
    ) -> Result<(), Error> {
        let mut reader = layout.reader(source, Kind::Learner)?;
        let mut state = State::read(&mut reader, layout)?;
        let (shape, config) = (state.config.shape, &mut state.config);
        if load == Load::Same {
            config.schedule = self.state.config.schedule;
            self.state.architecture.check_started()?;
            require(
                shape == self.state.config.shape,
                Error::Shape { needed: shape },
            )?;
            require(*config == self.state.config, Error::WrongQuestion)?;
        }
        let footprint = footprint(config, origin);
        if let Some(origin) = origin.filter(|_| config.has_ball()) {
            reader.seek(layout.numbers_at(footprint.copies * shape.weights()));
            let same = origin
                .in_order(shape)
                .all(|weight| weight == f32::get(&mut reader));
            reader.finish()?;
            require(same, Error::WrongQuestion)?;
        }

        self.storage.arrange(footprint)?;
        // Should the medium fail halfway, the learner is left unstarted and not half loaded.
        self.state = State::ZERO;
        reader.seek(layout.numbers_at(0));
        let mut pool = self.storage.pool();
        (0..footprint.copies).for_each(|_| reader.weights(pool.weights(), shape));
        reader.finish()?;
        (self.state, self.origin) = (state, origin);
        Ok(())
    }
}

impl<S: Storage> Persistent for Learner<S> {}

impl<S: Storage> Persist for Learner<S> {
    fn write_to(&self, labels: &[u8], sink: &mut Sink<'_>) -> Result<(), Error> {
        self.state.architecture.check_started()?;
        let config = &self.state.config;
        let footprint = config.footprint();
        let numbers = footprint.copies * footprint.shape.weights();
        model::write(
            sink,
            Kind::Learner,
            labels,
            &|writer| self.state.write(writer),
            numbers,
            &|writer| {
                for copy in 0..footprint.copies {
                    // What a batch left in its scratch copy is no part of the state.
                    let scratch = config.batches && copy == 1 + usize::from(config.averaged);
                    let copy = if scratch { 0 } else { copy };
                    let weights = self
                        .in_flash(copy)
                        .unwrap_or_else(|| self.storage.weights(copy));
                    writer.weights(weights, footprint.shape);
                }
            },
        )
    }

    fn resume_from(&mut self, source: &mut dyn Source, layout: &Layout) -> Result<(), Error> {
        self.read(source, layout, Load::Same, self.origin)
    }
}

/// The settings of the learner that a model holds.
pub(crate) fn stored_config(model: &Model<'_>) -> Result<LearnerConfig, Error> {
    let (mut bytes, layout) = (model.bytes(), model.layout());
    Ok(State::read(&mut layout.reader(&mut bytes, Kind::Learner)?, layout)?.config)
}

impl State {
    fn write(&self, writer: &mut Writer<'_>) {
        self.config.put(writer);
        self.architecture.positive.put(writer);
        self.steps.put(writer);
        self.reaches.iter().for_each(|reach| reach.put(writer));
        self.monitor.put(writer);
    }

    fn read(reader: &mut Reader<'_>, layout: &Layout) -> Result<Self, Error> {
        let config = LearnerConfig::get(reader);
        let state = Self {
            config,
            architecture: config.architecture(Field::get(reader)),
            steps: Field::get(reader),
            reaches: [Field::get(reader), Field::get(reader)],
            monitor: Field::get(reader),
        };
        reader.finish()?;
        config.check().map_err(|_| Error::Corrupt)?;
        require(
            state.architecture.positive <= config.shape.width,
            Error::Corrupt,
        )?;
        layout.check_rest(reader, config.footprint().copies * config.shape.weights())?;
        Ok(state)
    }
}
