//! Saving and loading a [`Predictor`].

use super::{Engine, Predictor};
use crate::codec::{Field, Sink, Source};
use crate::error::require;
use crate::model::{self, Kind, Layout, Load, Model, Persist, Persistent};
use crate::pipeline::{Design, Outline};
use crate::{Error, Footprint, PredictorConfig, Storage, learner, v1};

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
        self.load_any(model, false)
    }

    /// Loads only what prediction needs, into storage of [`Model::frozen_footprint`].
    pub fn load_frozen(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.load_any(model, true)
    }

    /// Goes on from a model that this predictor saved. One with another shape or question is
    /// refused. A predictor that was loaded frozen stays so, and one that was
    /// [started](Self::start) keeps its step size.
    pub fn resume(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.resume_from(&mut model.bytes(), model.layout())
    }

    fn load_any(&mut self, model: &Model<'_>, freeze: bool) -> Result<(), Error> {
        let (source, layout) = (&mut model.bytes(), model.layout());
        match (layout.is_pipeline(), self.storage.design()) {
            (false, _) => self.read_v1(source, layout, Load::Any, freeze),
            (true, _) if !S::PIPELINE => Err(Error::WrongKind),
            (true, Some(design)) => {
                require(
                    model.design().eq(design.iter().copied()),
                    Error::WrongQuestion,
                )?;
                self.read_state(source, layout, freeze)
            }
            (true, None) => {
                self.copy_design(model, freeze)?;
                self.read_state(source, layout, freeze)
            }
        }
    }

    /// Lays the storage out for the pipeline of `model`, and takes its design.
    fn copy_design(&mut self, model: &Model<'_>, freeze: bool) -> Result<(), Error> {
        let footprint = model.pipeline_footprint(freeze)?;
        self.storage.arrange(footprint)?;
        // A design that is not aligned can be checked only once it has been copied.
        self.engine = Engine::UNSTARTED;
        let design = model.layout().design().len() / 4;
        let words: &mut [u32] = bytemuck::must_cast_slice_mut(self.storage.pool().extra);
        let words = words.get_mut(..design).unwrap_or_default();
        words
            .iter_mut()
            .zip(model.design())
            .for_each(|(to, from)| *to = from);
        self.engine = Engine::Copied {
            config: PredictorConfig::describing(&Design::parse(words).or(Err(Error::Corrupt))?),
            design,
            state: 0,
        };
        Ok(())
    }

    /// Takes the state of a model whose design is this predictor's.
    fn read_state(
        &mut self,
        source: &mut dyn Source,
        stored: &Layout,
        freeze: bool,
    ) -> Result<(), Error> {
        let (Outline { inputs, layout, .. }, length) = stored.outline(source)?;
        let length = if freeze { layout.frozen } else { length };
        if let Engine::Copied { design, state, .. } = &mut self.engine {
            self.storage
                .arrange(Footprint::flat(inputs, *design + length))?;
            *state = length;
        } else {
            let front = layout.front.min(length);
            self.storage
                .arrange(Footprint::flat(inputs, length - front))?;
            self.place(front, length - front);
        }
        let mut reader = stored.reader(source, Kind::Predictor)?;
        reader.seek(stored.numbers_at(0));
        self.fill(layout.scratch, &mut || u32::get(&mut reader));
        // Should the medium fail halfway, the predictor is left unstarted and not half loaded.
        reader
            .finish()
            .inspect_err(|_| self.engine = Engine::UNSTARTED)
    }

    fn read_v1(
        &mut self,
        source: &mut dyn Source,
        layout: &Layout,
        load: Load,
        freeze: bool,
    ) -> Result<(), Error> {
        require(S::VERSION_1, Error::WrongKind)?;
        let mut reader = layout.reader(source, Kind::Predictor)?;
        let mut state = v1::State::read(&mut reader, layout)?;
        let stored = state.footprint();
        if load == Load::Same {
            state.take_over(self.v1_state().ok_or(Error::WrongQuestion)?)?;
        }
        if freeze {
            state.freeze();
        }
        self.storage.arrange(state.footprint())?;
        self.engine = Engine::UNSTARTED;
        state.read_arrays(&mut self.storage, &mut reader, layout, stored)?;
        self.engine = Engine::V1(state);
        Ok(())
    }
}

impl<S: Storage> Persistent for Predictor<S> {}

impl<S: Storage> Persist for Predictor<S> {
    fn write_to(&self, labels: &[u8], sink: &mut Sink<'_>) -> Result<(), Error> {
        if let Some(state) = self.v1_state() {
            return state.save(&self.storage, labels, sink);
        }
        let (design, state) = self.words().ok_or(Error::NotStarted)?;
        let scratch = Outline::of_design(design)?.layout.scratch;
        model::write_pipeline(sink, labels, design, state, scratch)
    }

    fn resume_from(&mut self, source: &mut dyn Source, layout: &Layout) -> Result<(), Error> {
        if let Some(state) = self.v1_state() {
            require(!layout.is_pipeline(), Error::WrongQuestion)?;
            return self.read_v1(source, layout, Load::Same, state.frozen);
        }
        let (design, _) = self.words().ok_or(Error::NotStarted)?;
        let mut reader = layout.reader(source, Kind::Predictor)?;
        let same = layout.is_pipeline()
            && layout.design().len() == 4 * design.len()
            && design.iter().all(|&word| word == u32::get(&mut reader));
        reader.finish()?;
        require(same, Error::WrongQuestion)?;
        let frozen = self.state_words() == Outline::of_design(design)?.layout.frozen;
        self.read_state(source, layout, frozen)
    }
}

impl Model<'_> {
    /// The storage that `load` needs.
    pub fn footprint(&self) -> Result<Footprint, Error> {
        match self.kind() {
            Kind::Predictor => self.predictor_footprint(false),
            Kind::Learner => Ok(learner::stored_config(self)?.footprint()),
        }
    }

    /// The storage that [`Predictor::load_frozen`] needs.
    pub fn frozen_footprint(&self) -> Result<Footprint, Error> {
        self.predictor_footprint(true)
    }

    fn predictor_footprint(&self, freeze: bool) -> Result<Footprint, Error> {
        match self.layout().is_pipeline() {
            true => self.pipeline_footprint(freeze),
            false => self.version_1_footprint(freeze),
        }
    }

    pub(crate) fn version_1_footprint(&self, freeze: bool) -> Result<Footprint, Error> {
        let (mut bytes, layout) = (self.bytes(), self.layout());
        let mut state = v1::State::read(&mut layout.reader(&mut bytes, Kind::Predictor)?, layout)?;
        if freeze {
            state.freeze();
        }
        Ok(state.footprint())
    }

    /// Room for the design and the state.
    fn pipeline_footprint(&self, freeze: bool) -> Result<Footprint, Error> {
        if let Some(design) = self.design_in_place() {
            Design::parse(design).or(Err(Error::Corrupt))?;
        }
        let (outline, length) = self.layout().outline(&mut self.bytes())?;
        let state = if freeze {
            outline.layout.frozen
        } else {
            length
        };
        let design = self.layout().design().len() / 4;
        Ok(Footprint::flat(outline.inputs, design + state))
    }
}
