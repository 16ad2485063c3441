//! A model at work on rows that are handed to it one at a time.

use anyhow::Result;

use super::{Model, Options, Value};
use crate::log::{Bookmark, Intake, Purpose, Tally};
use crate::predict::{Session, Snapshot};

/// A model with the history of the rows that it has been given, as on a device.
///
/// A row has an entry for each of the [`columns`](Self::columns), which is `None` if it lacks that
/// column. Rewards and probabilities are needed only for learning and for the surprise.
pub struct Stream {
    session: Session,
    intake: Intake,
    answers: Vec<f32>,
    /// The last row, if it was not learned from, and how things stood before it.
    asked: Option<(Vec<Option<Value>>, Before)>,
}

type Before = (Snapshot, Bookmark);

impl Model {
    /// The model before the first row of a log.
    pub fn stream(&self) -> Result<Stream> {
        let session = Session::new(&self.0, Options::default())?;
        Ok(Stream {
            intake: Intake::new(session.columns(), &self.0.labels.actions),
            session,
            answers: Vec::new(),
            asked: None,
        })
    }
}

impl Stream {
    /// The columns that the model reads, its inputs first.
    pub fn columns(&self) -> Vec<&str> {
        self.intake.names().collect()
    }

    /// Where each of those is among `names`, give or take letter case, spacing and punctuation.
    pub fn places(&self, names: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        self.intake.places(names)
    }

    /// The column of times, if it reads one.
    pub fn time(&self) -> Option<&str> {
        Some(&self.session.columns().time.as_ref()?.column.name)
    }

    /// The name of each answer. The surprise follows them, if it is asked for.
    pub fn names(&self) -> &[String] {
        self.session.names()
    }

    /// Takes the next row, and gives its answers. They are NaN if a reading has long been missing.
    ///
    /// A row that is given without learning, and at once again with it, counts as one row. So a
    /// caller can ask first, and learn when the reward is known.
    pub fn observe(&mut self, row: &[Option<Value>], options: Options) -> Result<&[f32]> {
        let purpose = self.session.purpose_of(options)?;
        self.intake.check(row, purpose)?;
        if let Some((asked, before)) = self.asked.take()
            && options.learn
            && self.intake.is_same(&asked, row)
        {
            self.restore(before);
        }
        self.asked = (!options.learn).then(|| (row.to_vec(), self.save()));
        self.session.set_learning(options.learn)?;
        self.step(row, purpose, options.surprise)?;
        Ok(&self.answers)
    }

    /// The answers that `row` would get if it came next. Nothing changes.
    pub fn peek(&mut self, row: &[Option<Value>]) -> Result<&[f32]> {
        let before = self.save();
        let stepped = self.step(row, Purpose::Predicting, false);
        self.restore(before);
        stepped.map(|()| &self.answers[..])
    }

    /// The same if some actions were held from that row on, each as `COL=VALUE`.
    pub fn peek_if(&mut self, row: &[Option<Value>], actions: &[String]) -> Result<&[f32]> {
        self.session.hold(actions)?;
        let peeked = self.peek(row).map(drop);
        self.session.hold(&[])?;
        peeked.map(|()| &self.answers[..])
    }

    /// What may make the answers so far wrong.
    pub fn warnings(&mut self) -> Vec<String> {
        let mut tally = Tally::default();
        self.intake.add_to(&mut tally);
        self.session.add_to(&mut tally);
        tally.warnings
    }

    /// The model with what it has learned so far, ready to go on learning.
    pub fn to_model(&mut self) -> Result<Model> {
        let before = self.session.snapshot();
        // One that cannot learn is saved as it is.
        self.session.set_learning(true).ok();
        let file = self.session.to_file();
        self.session.restore(before);
        file.map(Model)
    }

    fn step(&mut self, row: &[Option<Value>], purpose: Purpose, surprise: bool) -> Result<()> {
        let count = self.names().len() + usize::from(surprise);
        self.session.step(&self.intake.read(row, purpose)?)?;
        self.answers.clear();
        self.answers.extend(self.session.latest());
        self.answers.resize(count, f32::NAN);
        Ok(())
    }

    fn save(&self) -> Before {
        (self.session.snapshot(), self.intake.bookmark())
    }

    fn restore(&mut self, (snapshot, bookmark): Before) {
        self.session.restore(snapshot);
        self.intake.rewind(bookmark);
    }
}
