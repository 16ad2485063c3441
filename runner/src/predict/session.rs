//! A model at work on a log, for the command line and for any other caller.

use anyhow::{Context, Result, ensure};
use tinytd::Health;
use tinytd::pipeline::Settings;

use super::choices::Choices;
use super::engine::Engine;
use super::fleet::Fleet;
use super::held_actions::HeldActions;
use super::warnings::{Strangers, add_health};
use crate::dataset::Link;
use crate::log::{self, Columns, Entry, Format, Purpose, Rows, Source, Tally};
use crate::model_file::{Labels, ModelFile};

const NO_SURPRISE: &str = "--surprise: a controller has no such figure";

/// What is asked of a model at work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Go on learning, as a device would.
    pub learn: bool,
    /// Give the surprise after the answers.
    pub surprise: bool,
}

/// A model at work on one log: [`open`](Self::open) it, [`step`](Self::step) with each of its
/// rows, and [`finish`](Self::finish).
pub(crate) struct Session {
    engine: Engine,
    learn: bool,
    purpose: Purpose,
    labels: Labels,
    columns: Columns,
    names: Vec<String>,
    choices: Option<Choices>,
    values: Vec<f32>,
    /// The rows of each series, if their ends are learned from and can be seen ahead.
    lengths: Vec<u64>,
    strangers: Strangers,
    health_before: Health,
    held: Option<HeldActions>,
    /// Rows with an answer that could not be told under those actions.
    unknown: u64,
}

/// All that a row changes in a [`Session`].
pub(crate) struct Snapshot(Fleet, Strangers, bool);

impl Session {
    pub fn new(file: &ModelFile, Options { learn, surprise }: Options) -> Result<Self> {
        let mut engine = Engine::new(file, learn)?;
        let design = engine.design();
        ensure!(
            !surprise
                || design.heads.iter().any(|head| head.expected != [0.0; 2])
                || !design
                    .settings
                    .has(Settings::FROM_CONFIG | Settings::PAPERS | Settings::SURVEYED),
            "--surprise: this model has no such figure; fit it again"
        );
        let has_intervals = design.settings.miss_rate > 0.0;
        let ends = if has_intervals {
            &["", "_low", "_high"][..]
        } else {
            &[""]
        };
        let mut names = Vec::new();
        for answer in file.answers() {
            names.extend(ends.iter().map(|end| format!("{}{end}", answer.column)));
        }
        let choices = (design.controller.first())
            .map(|_| Choices::new(&file.labels, design.actions(), names.len()));
        ensure!(!surprise || choices.is_none(), NO_SURPRISE);
        names.extend(choices.iter().map(|_| "action".to_owned()));
        names.extend(surprise.then(|| "surprise".to_owned()));
        // The TD error of a sum needs the rewards, as learning does.
        let needs_rewards = surprise && design.sums_rewards();
        let purpose = match learn || needs_rewards {
            true => Purpose::Learning,
            false => Purpose::Predicting,
        };
        Ok(Self {
            learn,
            purpose,
            labels: file.labels.clone(),
            columns: engine.columns(&file.labels, purpose)?,
            names,
            choices,
            values: Vec::new(),
            lengths: Vec::new(),
            strangers: Strangers::new(&design),
            health_before: engine.health(),
            held: None,
            unknown: 0,
            engine,
        })
    }

    /// From now on the answers are those for actions that are held as `given`, each `COL=VALUE`.
    pub fn hold(&mut self, given: &[String]) -> Result<()> {
        self.held = match given {
            [] => None,
            _ => Some(HeldActions::parse(
                given,
                &self.engine.design(),
                &self.columns.readings,
            )?),
        };
        Ok(())
    }

    /// The name of each number that a row gets.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How a controller's choices are written.
    pub(super) fn choices(&self) -> Option<&Choices> {
        self.choices.as_ref()
    }

    /// The columns that the model reads.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Whether the model's questions are about elapsed time, so that rows have `seconds`.
    pub fn is_timed(&self) -> bool {
        let time = self.columns.time.as_ref();
        time.is_some_and(|time| time.tick.is_some() && !time.by_row)
    }

    /// What the log is read for.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// The rows of `source`, as the model reads them.
    ///
    /// A model that learns when series end is told of each end after it has answered the last
    /// row, as a device would be. That takes a first pass, so a stream's series all end with it.
    pub fn open(&mut self, source: Source, format: &Format) -> Result<Rows> {
        let purpose = self.purpose();
        if let Some(copy) = source.try_clone().filter(|_| self.learns_ends()) {
            let mut rows = log::follow(copy, &self.columns, format, purpose)?;
            while let Some(entry) = rows.next()? {
                self.lengths
                    .resize(self.lengths.len().max(entry.series + 1), 0);
                self.lengths[entry.series] = entry.place + 1;
            }
        }
        log::follow(source, &self.columns, format, purpose)
    }

    /// The numbers for the next row, in the order of their [`names`](Self::names). A row that lacks
    /// a reading, and has no stand-in for it, gets none.
    pub fn step(&mut self, entry: &Entry<'_>) -> Result<Option<&[f32]>> {
        let link = match self.lengths.get(entry.series) {
            Some(&length) if entry.place + 1 == length => Link::Terminated,
            _ => entry.row.event.link,
        };
        self.strangers.count(entry.row.readings);
        self.values.clear();
        let chosen = self
            .engine
            .step(entry, link, self.held.as_ref(), &mut self.values)?;
        self.unknown += u64::from(self.held.is_some() && self.values.iter().any(|it| it.is_nan()));
        if let Some(choices) = self.choices.as_ref().filter(|_| !self.values.is_empty()) {
            self.values.insert(choices.place, choices.number(chosen));
        }
        Ok(self.values.get(..self.names.len()))
    }

    /// The numbers of the last row and then its surprise, or none.
    pub fn latest(&self) -> &[f32] {
        &self.values
    }

    /// What a row would be read for under other `options`.
    pub fn purpose_of(&self, Options { learn, surprise }: Options) -> Result<Purpose> {
        if !(learn || surprise) {
            return Ok(Purpose::Predicting);
        }
        let design = self.engine.design();
        ensure!(
            !(surprise
                && design
                    .settings
                    .has(Settings::FROM_CONFIG | Settings::SURVEYED)),
            "--surprise: this model has no such figure; fit it again"
        );
        ensure!(!surprise || self.choices.is_none(), NO_SURPRISE);
        let sums = design.sums_rewards();
        ensure!(
            !sums || self.columns.reward.is_some(),
            "the model names no column of rewards, which --learn and --surprise need"
        );
        Ok(match learn || sums {
            true => Purpose::Learning,
            false => Purpose::Predicting,
        })
    }

    /// Turns learning on or off. The history stays.
    pub fn set_learning(&mut self, learn: bool) -> Result<()> {
        if learn != self.learn {
            let turned = self.engine.0.pipeline().set_learning(learn);
            turned.context("--learn: this was saved by a frozen export")?;
            self.learn = learn;
        }
        Ok(())
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.engine.0.clone(), self.strangers.clone(), self.learn)
    }

    pub fn restore(&mut self, Snapshot(fleet, strangers, learn): Snapshot) {
        self.engine = Engine(fleet);
        (self.strangers, self.learn) = (strangers, learn);
    }

    /// Says that the log has come to its end, and was not broken off.
    pub fn finish(&mut self) -> Result<()> {
        let is_due = self.learns_ends() && self.lengths.is_empty();
        if is_due {
            let fleet = &mut self.engine.0;
            for series in 0..fleet.count() {
                fleet.turn_to(series)?.terminate();
            }
        }
        Ok(())
    }

    /// What was met with in `rows`, by their reader and by the model.
    pub fn tally(&mut self, rows: &Rows) -> Tally {
        let mut tally = Tally::default();
        rows.add_to(&mut tally);
        self.add_to(&mut tally);
        tally
    }

    /// Adds what the model has met with to `tally`.
    pub fn add_to(&mut self, tally: &mut Tally) {
        let strangers = self.strangers.worst(&self.columns.names());
        let health = [self.health_before, self.engine.health()];
        add_health(tally, health, &strangers, self.learn);
        if self.unknown > 0 {
            tally.warnings.push(format!(
                "--if: {} had no answer, as nothing like that action in that state was logged. Log some \
                 spells in which it is held so, whatever the controller would have done",
                log::plural(self.unknown, "row")
            ));
        }
    }

    /// The model, with what it has learned so far.
    pub fn to_file(&self) -> Result<ModelFile> {
        self.engine.to_file(self.labels.clone())
    }

    fn learns_ends(&self) -> bool {
        self.learn && self.columns.ends
    }
}
