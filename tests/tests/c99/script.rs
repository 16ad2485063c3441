//! Streams of calls, which the core plays here and `c/player.c` plays on an export. Each gives a
//! trace of every status and number that came back.

use tinytd::pipeline::{Design, Input, Pipeline, Settings, Stages, Term};

use crate::designs::{Dice, Model, STEP};

#[derive(Clone, Debug)]
pub enum Call {
    Observe(Vec<f32>, u32),
    Reward(f32),
    Ratio(f32),
    Action(u32),
    WhatIf(Vec<f32>),
    /// With the forbidden actions.
    Choose(u32),
    Explore(f32, u32),
    Gap,
    Terminate,
    BeginSeries,
    SwapHistory,
    SetClock(u64, u64),
    SetLearning(bool),
}

pub struct Script(pub Vec<Call>);

const ODD_NUMBERS: [f32; 12] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::MAX,
    9999.0,
    -32768.0,
    -3e4,
    1e19,
    1e-25,
    150.0,
    0.0,
    -0.0,
];

impl Script {
    /// A world that behaves as the design expects.
    pub fn calm(design: &Design<'_>, rows: usize, seed: u64) -> Self {
        Self::new(design, rows, seed, false)
    }

    /// The same with holes, faults, stuck sensors, wrong units, a wayward clock and every call.
    pub fn hostile(design: &Design<'_>, rows: usize, seed: u64) -> Self {
        Self::new(design, rows, seed, true)
    }

    fn new(design: &Design<'_>, rows: usize, seed: u64, hostile: bool) -> Self {
        let (dice, stages) = (&mut Dice::new(!seed), design.stages());
        let [shortest, longest] = design.settings.usual_steps;
        let step = ((f64::from(shortest) * f64::from(longest)).sqrt() as u32).max(STEP);
        let step = if design.settings.has(Settings::PACED) {
            shortest.max(2)
        } else {
            step
        };
        let mut world = vec![0.0; design.inputs.len()];
        let mut ticks = 0_u32.wrapping_sub(step.wrapping_mul(rows as u32 / 3));
        let (mut calls, mut unit, mut stuck) = (Vec::new(), 1.0, false);
        for _ in 0..rows {
            for level in world.iter_mut().filter(|_| !stuck) {
                *level = 0.9 * *level + dice.between(-0.7, 0.7);
            }
            let levels = design.inputs.iter().zip(&world);
            // A reading whose range is still to be found must vary too.
            let spread = |input: &Input| {
                if input.spread == 0.0 {
                    1.0
                } else {
                    input.spread
                }
            };
            let readings = levels.map(|(input, level)| input.centre + unit * level * spread(input));
            let mut readings: Vec<_> = readings.collect();
            let mut after = [world[0] + 0.5, dice.between(0.0, 2.0)];
            ticks = ticks.wrapping_add(step / 2 + dice.word() % step);
            match if hostile { dice.below(250) } else { u16::MAX } {
                0..4 => calls.push(Call::Gap),
                4..8 => calls.push(Call::Terminate),
                8 => calls.push(Call::BeginSeries),
                9 => calls.extend([Call::SwapHistory, Call::BeginSeries]),
                10..13 => calls.push(Call::SetLearning(dice.one_in(2))),
                13..18 => calls.push(Call::SetLearning(true)),
                18..20 => calls.push(Call::SetClock(u64::from(dice.word()) << 20, ticks.into())),
                20..22 => ticks = dice.word(),
                22..24 => ticks = ticks.wrapping_sub(dice.word() % (3 * step)),
                24..36 => readings[usize::from(dice.below(world.len()))] = dice.pick(&ODD_NUMBERS),
                36..40 => after[usize::from(dice.below(2))] = dice.pick(&ODD_NUMBERS),
                40 => readings.fill(f32::NAN),
                41 => unit = dice.pick(&[1e3, 1e9, 1e-3]),
                42 => stuck = true,
                50..54 => ticks = ticks.wrapping_add(7 * step),
                43..50 => (unit, stuck) = (1.0, false),
                _ => {}
            }
            calls.push(Call::Observe(readings, ticks));
            if let Some(dynamics) = design.dynamics.first().filter(|_| dice.one_in(3)) {
                let setting = |term: &Term| {
                    let input = design.inputs[usize::from(term.source)];
                    match hostile && dice.one_in(20) {
                        true => dice.pick(&ODD_NUMBERS),
                        false => input.centre + input.spread * dice.between(-1.0, 1.0),
                    }
                };
                calls.push(Call::WhatIf(
                    design.terms[dynamics.action_terms()]
                        .iter()
                        .map(setting)
                        .collect(),
                ));
            }
            calls.extend(stages.has(Stages::SUMS).then_some(Call::Reward(after[0])));
            calls.extend(
                stages
                    .has(Stages::OFF_POLICY)
                    .then_some(Call::Ratio(after[1])),
            );
            let chooses = stages.has(Stages::CONTROL) && !dice.one_in(8);
            if chooses {
                let forbidden = if dice.one_in(5) { dice.word() } else { 0 };
                calls.push(Call::Choose(forbidden));
                let share = dice.pick(&[0.0, 0.3, 1.0, 1e-40, -0.0, 1.5, f32::NAN]);
                calls.extend(
                    (hostile && dice.one_in(100)).then(|| Call::Explore(share, dice.word())),
                );
            }
            // Now and then the action is out of range, or is not given.
            if design.actions() > 0 && !chooses && !(hostile && dice.one_in(30)) {
                let choices = design.actions() + usize::from(hostile && dice.one_in(10));
                calls.push(Call::Action(dice.below(choices).into()));
            }
        }
        Self(calls)
    }

    /// As `c/player.c` reads it. The `stored` words of the state end the trace.
    pub fn words(&self, model: &Model) -> Vec<u32> {
        let mut words = Vec::new();
        for call in &self.0 {
            match *call {
                Call::Observe(ref readings, ticks) => {
                    words.extend([1, ticks]);
                    words.extend(readings.iter().map(|reading| reading.to_bits()));
                }
                Call::Reward(reward) => words.extend([2, reward.to_bits()]),
                Call::Ratio(ratio) => words.extend([3, ratio.to_bits()]),
                Call::Action(action) => words.extend([10, action]),
                Call::WhatIf(ref actions) => {
                    words.push(22);
                    words.extend(actions.iter().map(|action| action.to_bits()));
                }
                Call::Choose(forbidden) => words.extend([20, forbidden]),
                Call::Explore(share, seed) => words.extend([21, share.to_bits(), seed]),
                Call::Gap => words.push(4),
                Call::Terminate => words.push(5),
                Call::BeginSeries => words.push(6),
                Call::SwapHistory => words.push(7),
                Call::SetClock(ticks, rows) => {
                    words.extend([8, ticks >> 32, ticks, rows >> 32, rows].map(|x| x as u32));
                }
                Call::SetLearning(learning) => words.extend([9, learning.into()]),
            }
        }
        let after = model.state.len() - model.design().layout().scratch;
        words.extend([0, after as u32, stored(model).len() as u32]);
        words
    }

    /// Plays the calls that need only a view of the state.
    pub fn play(&self, pipeline: &mut Pipeline<'_>) {
        for call in &self.0 {
            call.make(pipeline, &mut Vec::new());
        }
    }

    /// What came back, without the state at the end.
    pub fn trace(&self, model: &mut Model) -> Vec<u32> {
        let history = model.design().layout().history;
        let history = history.start..history.end.min(model.state.len());
        let (mut other, mut trace) = (vec![0; history.len()], Vec::new());
        for call in &self.0 {
            if let Call::SwapHistory = call {
                model.state[history.clone()].swap_with_slice(&mut other);
            }
            call.make(&mut model.pipeline(), &mut trace);
        }
        trace
    }
}

/// The words of a state that mean something between two calls.
pub fn stored(model: &Model) -> &[u32] {
    let (layout, settings) = (model.design().layout(), model.design().settings);
    let vectors = 1 + u16::from(settings.has(Settings::LSTD));
    let units = settings.units * u16::from(settings.has(Settings::OUTPUT_LEARNS));
    let end = layout.words - usize::from(units.max(vectors * settings.solved));
    &model.state[layout.scratch..end.min(model.state.len())]
}

impl Call {
    fn make(&self, pipeline: &mut Pipeline<'_>, trace: &mut Vec<u32>) {
        match *self {
            Self::Observe(ref readings, ticks) => {
                let refused = pipeline.observe(readings, ticks).is_err();
                trace.push(refused.into());
                if !refused {
                    let heads = 0..pipeline.answers().len();
                    let intervals = heads.filter_map(|head| pipeline.interval(head)).flatten();
                    let numbers = pipeline.answers().iter().copied().chain(intervals);
                    trace.extend(numbers.chain([pipeline.surprise()]).map(f32::to_bits));
                    let policy = pipeline.policy().iter().copied();
                    trace.extend(pipeline.action_values().chain(policy).map(f32::to_bits));
                }
            }
            Self::Reward(reward) => trace.push(pipeline.reward(reward).is_err().into()),
            Self::Ratio(ratio) => trace.push(pipeline.importance_ratio(ratio).is_err().into()),
            // A frozen export has no such call.
            Self::Action(_) | Self::Explore(..) if !pipeline.is_learning() => {}
            Self::Action(action) => trace.push(pipeline.action(action as usize).is_err().into()),
            Self::WhatIf(ref actions) => {
                let heads = pipeline.answers().len();
                let (mut answers, mut ends) = (vec![0.0; heads], vec![[0.0; 2]; heads]);
                let result = pipeline.what_if(actions, &mut answers, &mut ends);
                trace
                    .extend([result.is_ok(), result == Err(tinytd::Error::Unknown)].map(u32::from));
                let numbers = answers
                    .into_iter()
                    .zip(ends)
                    .flat_map(|(answer, [low, high])| [answer, low, high]);
                trace.extend(numbers.map(f32::to_bits));
            }
            Self::Choose(forbidden) => {
                trace.push(pipeline.choose(forbidden).map_or(u32::MAX, |it| it as u32));
            }
            Self::Explore(share, seed) => {
                trace.push(pipeline.set_exploration(share).is_err().into());
                pipeline.seed(seed).unwrap();
            }
            Self::Gap => pipeline.gap(),
            Self::Terminate => pipeline.terminate(),
            Self::BeginSeries => begin_series(pipeline),
            Self::SwapHistory => {}
            Self::SetClock(ticks, rows) if !pipeline.design().periods.is_empty() => {
                pipeline.set_clock(ticks, rows);
            }
            Self::SetClock(..) => {}
            // A frozen state refuses to learn, and its export has no such call.
            Self::SetLearning(learning) => pipeline.set_learning(learning).unwrap_or(()),
        }
    }
}

pub fn begin_series(pipeline: &mut Pipeline<'_>) {
    if pipeline.is_running() {
        pipeline.gap();
    }
    pipeline.begin_series();
}
