//! Saving and loading a [`Predictor`].

use super::Predictor;
use crate::codec::{Sink, Source};
use crate::error::{Error, require};
use crate::learner;
use crate::model::{self, Kind, Layout, Model, Persist, Persistent};
use crate::pipeline::{Design, Draft, Outline, Settings};
use crate::recipe::Version1;
use crate::shape::Footprint;
use crate::storage::Storage;

impl<S: Storage> Predictor<S> {
    /// Whether a version-1 model could be its own. Other firmware links no code for them.
    const MIGRATES: bool = match S::DESIGN {
        Some(design) => Settings::flagged(design, Settings::FROM_CONFIG),
        None => true,
    };

    /// Writes all of its state as a model, a few bytes at a time. `labels` are kept with it
    /// unread; the command line has its column names there.
    pub fn save(
        &self,
        labels: &[u8],
        mut sink: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write_to(labels, &mut sink)
    }

    /// Becomes the predictor that `model` holds, exactly as it was saved. If samples were lost
    /// since, follow this with a [`gap`](Self::gap). After a sleep between two samples, just go on.
    ///
    /// One in version 1 of the format keeps its weights, scaling and counters, and so its frozen
    /// answers. Its history starts anew, as after a gap.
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
        if S::DESIGN.is_none() {
            model.check_design()?;
        }
        self.read(&mut model.bytes(), model.layout(), freeze)
    }

    fn read(
        &mut self,
        source: &mut dyn Source,
        stored: &Layout,
        freeze: bool,
    ) -> Result<(), Error> {
        if !stored.is_pipeline() {
            require(Self::MIGRATES, Error::WrongQuestion)?;
            return self.migrate(&mut Version1::read(source, stored)?, freeze);
        }
        let Outline { inputs, layout, .. } = match S::DESIGN {
            Some(design) => {
                require(stored.has_design(source, design)?, Error::WrongQuestion)?;
                Outline::read(design.first_chunk().ok_or(Error::Corrupt)?)?
            }
            None => stored.outline(source)?,
        };
        let whole = stored.state_length(&layout)?;
        let mut length = if freeze { layout.frozen } else { whole };
        if S::DESIGN.is_some() {
            length = self.storage.extra().len();
            require(length <= whole, Error::Frozen)?;
        }
        self.arrange(inputs, [stored.design().len() / 4, length])?;

        let [design, state] = self.words_mut()?;
        let mut reader = stored.reader(source, Kind::Predictor)?;
        reader.words(design);
        reader.seek(stored.numbers_at(0));
        let kept = state.get_mut(layout.scratch..).unwrap_or_default();
        reader.words(kept);
        self.finish(reader.finish())?;
        match freeze && length > layout.frozen {
            true => self.set_learning(false),
            false => Ok(()),
        }
    }

    #[inline(never)]
    fn migrate(&mut self, old: &mut Version1<'_>, freeze: bool) -> Result<(), Error> {
        let config = old.config;
        let mut length = config.state_words(freeze || old.frozen);
        if let Some(design) = S::DESIGN {
            require(old.is_kin(design), Error::WrongQuestion)?;
            length = self.storage.extra().len();
        }
        self.arrange(config.readings, [config.design_words(), length])?;
        let mut written = Ok(());
        if S::DESIGN.is_none() {
            written = old.write_design(self.words_mut()?[0]);
        }
        let written = written.and_then(|()| old.write_state(&mut self.pipeline()?, freeze));
        self.finish(written)
    }

    /// Checks a design that has been copied or written. Should that fail, or the medium have failed
    /// halfway, the predictor is left unstarted and not half loaded.
    fn finish(&mut self, read: Result<(), Error>) -> Result<(), Error> {
        let check = |[design, _]: [&[u32]; 2]| S::DESIGN.is_some() || Design::parse(design).is_ok();
        let checked = read.and(require(self.words().is_some_and(check), Error::Corrupt));
        checked.inspect_err(|_| self.state = 0)
    }
}

impl<S: Storage> Persistent for Predictor<S> {}

impl<S: Storage> Persist for Predictor<S> {
    fn write_to(&self, labels: &[u8], sink: &mut Sink<'_>) -> Result<(), Error> {
        let [design, state] = self.words().ok_or(Error::NotStarted)?;
        let scratch = self.outline().ok_or(Error::Corrupt)?.0.layout.scratch;
        model::write_pipeline(sink, labels, design, state, scratch)
    }

    fn resume_from(&mut self, source: &mut dyn Source, stored: &Layout) -> Result<(), Error> {
        let [design, state] = self.words().ok_or(Error::NotStarted)?;
        let is_frozen = state.len() == self.outline().ok_or(Error::Corrupt)?.0.layout.frozen;
        if !self.has_draft(Settings::FROM_CONFIG) {
            // Reading checks a design in flash.
            let is_own = S::DESIGN.is_some() || stored.has_design(source, design)?;
            require(is_own, Error::WrongQuestion)?;
            return self.read(source, stored, is_frozen);
        }

        // The saved design has the scales that were found, so it takes the place of this one.
        let is_kin = match stored.is_pipeline() {
            true => stored.design_matches(source, design, &Draft::shaping_words(design)?)?,
            false => Version1::read(source, stored)?.is_kin(design),
        };
        require(is_kin, Error::WrongQuestion)?;
        let step_size = Draft::open(self.words_mut()?[0])?.settings.step_size;
        self.read(source, stored, is_frozen)?;
        Draft::open(self.words_mut()?[0])?.set_step_size(step_size);
        Ok(())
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

    /// Room for the design and the state.
    fn predictor_footprint(&self, freeze: bool) -> Result<Footprint, Error> {
        let (mut bytes, stored) = (self.bytes(), self.layout());
        if !stored.is_pipeline() {
            let old = Version1::read(&mut bytes, stored)?;
            return Ok(match freeze || old.frozen {
                true => old.config.frozen_footprint(),
                false => old.config.footprint(),
            });
        }
        self.check_design()?;
        let Outline { inputs, layout, .. } = stored.outline(&mut bytes)?;
        let whole = stored.state_length(&layout)?;
        let state = if freeze { layout.frozen } else { whole };
        Ok(Footprint::flat(inputs, stored.design().len() / 4 + state))
    }
}
