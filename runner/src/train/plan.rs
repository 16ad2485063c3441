//! A design that owns its tables, and one that runs.

use anyhow::Result;
use tinytd::pipeline::{
    Code, Controller, Design, Dynamics, Ending, Feature, FeatureKind, Grid, Head, Horizon, Input,
    LIMIT, Neural, Outlook, Period, Pipeline, Profile, Settings, Term, Test,
};

use crate::log::{Columns, Reading};
use crate::task::Task;

/// The tables of a [`Design`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub settings: Settings,
    pub inputs: Vec<Input>,
    pub features: Vec<Feature>,
    pub periods: Vec<Period>,
    pub profiles: Vec<Profile>,
    pub horizons: Vec<Horizon>,
    pub heads: Vec<Head>,
    /// The network's weights, whether they are to be constants or to learn.
    pub hidden: Vec<f32>,
    pub output: Vec<f32>,
    /// Its output weights for a clock that is not set. Until they are fitted, the others stand in.
    pub clockless: Vec<f32>,
    pub codes: Vec<Code>,
    pub neural: Vec<Neural>,
    pub origin: Vec<f32>,
    pub table: Vec<f32>,
    pub tests: Vec<Test>,
    pub dynamics: Vec<Dynamics>,
    pub terms: Vec<Term>,
    pub outlooks: Vec<Outlook>,
    /// The weights that the papers' networks start from, where those are not the origin.
    pub thetas: Vec<f32>,
    pub controller: Vec<Controller>,
    pub grids: Vec<Grid>,
    pub endings: Vec<Ending>,
}

/// The words of a design and of its state.
#[derive(Clone)]
pub(crate) struct Model {
    pub design: Vec<u32>,
    pub state: Vec<u32>,
}

impl Plan {
    /// The questions of `task`, with no features yet.
    pub(crate) fn of(task: &Task<'_>) -> Self {
        let endings = endings(&task.loaded.columns);
        Self {
            settings: Settings {
                penalty: 1.0,
                flags: task.settings.flags | (Settings::ENDINGS * u32::from(!endings.is_empty())),
                ..task.settings
            },
            inputs: task.inputs.clone(),
            horizons: task.horizons.clone(),
            tests: task.tests.clone(),
            heads: task.heads.clone(),
            codes: codes(&task.loaded.columns),
            endings,
            ..Self::default()
        }
    }

    /// The same with a constant, so that it can run.
    pub(super) fn bare(task: &Task<'_>) -> Self {
        Self {
            features: vec![feature(Feature::CONSTANT, 0, 0.0)],
            ..Self::of(task)
        }
    }

    pub fn design(&self) -> Design<'_> {
        let constant = |weights, learns| match self.settings.has(learns) {
            true => &[][..],
            false => weights,
        };
        let mut design = Design::EMPTY;
        (design.settings, design.inputs) = (&self.settings, &self.inputs);
        (design.features, design.heads) = (&self.features, &self.heads);
        (design.periods, design.profiles) = (&self.periods, &self.profiles);
        (design.horizons, design.codes) = (&self.horizons, &self.codes);
        if self.settings.has(Settings::CLOCKLESS) {
            design.clockless = if self.clockless.is_empty() {
                &self.output
            } else {
                &self.clockless
            };
        }
        (design.neural, design.origin, design.table) = (&self.neural, &self.origin, &self.table);
        (design.tests, design.dynamics) = (&self.tests, &self.dynamics);
        (design.terms, design.outlooks) = (&self.terms, &self.outlooks);
        (design.controller, design.grids) = (&self.controller, &self.grids);
        design.endings = &self.endings;
        design.hidden = constant(&self.hidden[..], Settings::HIDDEN_LEARNS);
        design.output = constant(&self.output[..], Settings::OUTPUT_LEARNS);
        design
    }

    /// Makes the papers' network its estimator.
    pub fn set_neural(&mut self, neural: Neural, origin: Vec<f32>) {
        self.settings.flags |= Settings::PAPERS;
        (self.neural, self.origin) = (vec![neural], origin);
    }

    /// The bytes of RAM in which it learns on a device.
    pub fn ram(&self) -> usize {
        crate::ram::learning(&self.design())
    }

    /// A model that has learned nothing but its network's weights.
    pub fn start(&self) -> Result<Model> {
        let design = self.design();
        design.check()?;
        let mut model = Model {
            design: design.words().collect(),
            state: vec![0; design.layout().words],
        };
        let mut pipeline = model.pipeline();
        pipeline.start();
        let weights = pipeline.weights();
        for (state, known) in [
            (weights.hidden, &self.hidden),
            (weights.output, &self.output),
            (weights.neural, &self.thetas),
        ] {
            state
                .iter_mut()
                .zip(known)
                .for_each(|(to, from)| *to = *from);
        }
        Ok(model)
    }

    /// The same, told of the rewards that `task` has.
    pub fn start_for(&self, task: &Task<'_>) -> Result<Model> {
        let mut model = self.start()?;
        (model.pipeline()).expect_rewards(task.rewards.low, task.rewards.high);
        Ok(model)
    }

    /// Settles what could not be known until all of its parts were.
    pub(super) fn finish(&mut self) {
        let samples = self.horizons.iter().any(|it| it.kind != Horizon::DISCOUNT);
        let settings = &mut self.settings;
        if !settings.has(Settings::NETWORK) && settings.miss_rate == 0.0 && !samples {
            settings.pending = 0;
        }
        // Only then does a device count the steps that are unlike the log's.
        if settings.longest_step == 0 && self.periods.iter().any(|period| period.timed != 0) {
            settings.longest_step = u32::MAX / 2;
        }
    }

    /// Leaves out the periods and profiles that no feature uses.
    pub(super) fn prune(&mut self) {
        let is_of_profile =
            |kind| matches!(kind, Feature::AHEAD | Feature::BEHIND | Feature::WITHIN);
        let users = self.features.iter_mut().filter(|f| is_of_profile(f.kind));
        self.profiles = renumber(&self.profiles, users.map(|f| &mut f.source));
        let mut start = 0;
        for profile in &mut self.profiles {
            (profile.start, start) = (start, start + profile.bins);
        }
        let is_harmonic = |kind| matches!(kind, Feature::SINE | Feature::COSINE);
        let harmonics = self.features.iter_mut().filter(|f| is_harmonic(f.kind));
        let users = (harmonics.map(|feature| &mut feature.source))
            .chain(self.profiles.iter_mut().map(|profile| &mut profile.period));
        self.periods = renumber(&self.periods, users);
        if !self.periods.is_empty() {
            self.settings.flags |= Settings::CLOCKLESS;
        }
    }
}

/// A feature that is not scaled.
pub(crate) fn feature(kind: FeatureKind, source: usize, parameter: f32) -> Feature {
    Feature {
        kind,
        source: source as u16,
        parameter,
        centre: 0.0,
        gain: 1.0,
    }
}

/// The codes that the log was read with, so that a device treats them alike.
fn codes(columns: &Columns) -> Vec<Code> {
    let rewards = columns.reward.iter().map(|reward| (Code::REWARD, reward));
    let all = (0..).zip(&columns.readings).chain(rewards);
    all.flat_map(|(input, reading)| {
        columns
            .missing_numbers(reading)
            .map(move |value| Code { input, value })
    })
    .collect()
}

/// The log's marks of terminated and truncated episodes, if a device's readings show either.
fn endings(columns: &Columns) -> Vec<Ending> {
    let ending = |mark: &Reading| {
        let is_plain = |it: &Reading| it.column == mark.column && it.test.is_none() && !it.is_late;
        let (input, range) = match columns.readings.iter().position(|it| it == mark) {
            Some(input) => (input, [1.0; 2]),
            None => (
                columns.readings.iter().position(is_plain)?,
                mark.test.as_ref()?.range()?,
            ),
        };
        let input = input as u32;
        Some(Ending { input, range })
    };
    let endings = [&columns.terminal, &columns.truncated].map(|it| it.as_ref().and_then(ending));
    match endings {
        [None, None] => Vec::new(),
        _ => endings.map(|it| it.unwrap_or(Ending::NEVER)).into(),
    }
}

/// An input with no fence, as a simulation has no faulty sensors.
pub(crate) fn unfenced(centre: f32, spread: f32, familiar: [f32; 2]) -> Input {
    Input {
        centre,
        spread,
        familiar,
        fence: [-LIMIT, LIMIT],
        ..Input::default()
    }
}

/// The records of `table` that `users` point to, to which they then point.
fn renumber<'a, T: Copy>(table: &[T], users: impl Iterator<Item = &'a mut u16>) -> Vec<T> {
    let mut kept: Vec<u16> = Vec::new();
    for user in users {
        if !kept.contains(user) {
            kept.push(*user);
        }
        *user = kept.iter().take_while(|&index| index != user).count() as u16;
    }
    kept.iter()
        .map(|&index| table[usize::from(index)])
        .collect()
}

impl Model {
    pub fn pipeline(&mut self) -> Pipeline<'_> {
        Pipeline::new(&self.design, &mut self.state).expect("the state was laid out for the design")
    }

    /// A copy that does not learn.
    pub fn frozen(&self) -> Self {
        let mut model = self.clone();
        let stopped = model.pipeline().set_learning(false);
        stopped.expect("learning can always be turned off");
        model
    }
}
