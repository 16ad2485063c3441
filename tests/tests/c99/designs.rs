//! Random designs, which between them use every stage in most combinations.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tinytd::pipeline::{
    Code, Design, Dynamics, Ending, Feature, FeatureKind, Head, Horizon, HorizonKind, Input, LIMIT,
    Neural, Outlook, Period, Pipeline, Profile, Settings, Term, Test,
};
use tinytd::{Activation, LearnerConfig, Shape};

use crate::script::Script;

/// The ticks of a usual step.
pub const STEP: u32 = 10;

#[derive(Clone)]
pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn word(&mut self) -> u32 {
        self.0.random()
    }

    pub fn below(&mut self, count: usize) -> u16 {
        self.0.random_range(0..count) as u16
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0.random_range(low..high)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[usize::from(self.below(options.len()))]
    }

    fn some<T>(&mut self, least: u16, most: u16, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let count = least + self.below(usize::from(most - least) + 1);
        (0..count).map(|_| make(self)).collect()
    }
}

/// A design's words, and a whole state.
#[derive(Clone)]
pub struct Model {
    pub words: Vec<u32>,
    pub state: Vec<u32>,
}

impl Model {
    /// A random design, which has been learning for a while.
    pub fn random(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        Self::trained(&Parts::random(dice), dice)
    }

    /// A random design that finds its own scales, and knows no range for some of its inputs.
    pub fn surveyed(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let mut parts = Parts::random(dice);
        parts.settings.flags |= Settings::SURVEYED;
        parts.settings.adaptation = dice.pick(&[0.002, 0.01, 0.05]);
        for input in parts.inputs.iter_mut().filter(|_| !dice.one_in(3)) {
            input.fence = [-LIMIT, LIMIT];
        }
        Self::trained(&parts, dice)
    }

    /// A random design whose estimator is the papers' network. The method, the activation and the
    /// encoding each go round with the `seed`.
    pub fn neural(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let mut parts = Parts::random(dice);
        while parts.horizons.iter().any(|it| it.kind != Horizon::DISCOUNT)
            || !parts.dynamics.is_empty()
        {
            parts = Parts::random(dice);
        }
        parts.add_neural(seed as usize, dice);
        Self::trained(&parts, dice)
    }

    /// The averages of one of three inputs at two horizons, by least squares on so many `features`.
    pub fn linear(features: u16) -> Self {
        let dice = &mut Dice::new(0);
        let mut parts = Parts::default();
        parts.settings = Settings {
            solved: features,
            renewal: 16,
            forgetting: 0.001,
            penalty: 1.0,
            trace_decay: 1.0,
            adaptation: 0.001,
            ..parts.settings
        };
        parts.inputs = dice.some(3, 3, |dice| Input {
            turn: 0.0,
            ..input(dice)
        });
        let kinds = [
            Feature::CONSTANT,
            Feature::LEVEL,
            Feature::TREND,
            Feature::BAND,
            Feature::ACTIVITY,
        ];
        for &kind in kinds.iter().cycle().take(features.into()) {
            parts.add_feature(kind, dice);
        }
        for (horizon, length) in [(0, 0.1), (1, 0.02)] {
            parts.horizons.push(Horizon {
                length,
                ..Horizon::default()
            });
            parts.heads.push(Head {
                horizon,
                gain: 1.0,
                recency: length,
                ..Head::default()
            });
        }
        Self::trained(&parts, dice)
    }

    fn trained(parts: &Parts, dice: &mut Dice) -> Self {
        let words = parts.words();
        let state = vec![0; Design::parse(&words).unwrap().layout().words];
        let mut model = Self { words, state };
        let mut pipeline = model.pipeline();
        pipeline.start();
        let hidden = pipeline.weights().hidden;
        hidden.fill_with(|| dice.between(-0.5, 0.5));
        if parts.origin.is_empty() {
            pipeline
                .weights()
                .neural
                .fill_with(|| dice.between(-1.0, 1.0));
            pipeline
                .weights()
                .duals
                .fill_with(|| dice.between(-1.0, 1.0));
        }
        pipeline
            .weights()
            .units
            .fill_with(|| dice.pick(&[[0.0, 1.0], [0.3, 0.7]]));
        let design = *pipeline.design();
        Script::calm(&design, 100, dice.word().into()).play(&mut pipeline);
        model
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let stored = tinytd::Model::parse(bytes).unwrap();
        let words: Vec<_> = stored.design().collect();
        let mut state = vec![0; Design::parse(&words).unwrap().layout().scratch];
        state.extend(stored.state());
        Self { words, state }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let append = |part: &[u8]| {
            bytes.extend(part);
            Ok(())
        };
        tinytd::Model::write_pipeline(&self.words, &self.state, b"", append).unwrap();
        bytes
    }

    pub fn design(&self) -> Design<'_> {
        Design::parse(&self.words).unwrap()
    }

    pub fn pipeline(&mut self) -> Pipeline<'_> {
        Pipeline::new(&self.words, &mut self.state).unwrap()
    }
}

#[derive(Default)]
struct Parts {
    settings: Settings,
    inputs: Vec<Input>,
    features: Vec<Feature>,
    periods: Vec<Period>,
    profiles: Vec<Profile>,
    horizons: Vec<Horizon>,
    heads: Vec<Head>,
    hidden: Vec<f32>,
    output: Vec<f32>,
    clockless: Vec<f32>,
    codes: Vec<Code>,
    neural: Vec<Neural>,
    origin: Vec<f32>,
    table: Vec<f32>,
    tests: Vec<Test>,
    dynamics: Vec<Dynamics>,
    terms: Vec<Term>,
    outlooks: Vec<Outlook>,
    endings: Vec<Ending>,
}

impl Parts {
    fn random(dice: &mut Dice) -> Self {
        let mut parts = Self {
            settings: settings(dice),
            inputs: dice.some(1, 4, input),
            ..Self::default()
        };
        for _ in 0..=dice.below(3) {
            parts.add_question(dice);
        }
        if parts.heads.iter().any(Head::waits) && !dice.one_in(4) {
            parts.add_tests(dice);
        }
        if parts.horizons.iter().all(|it| it.kind != Horizon::DISCOUNT) {
            parts.settings.flags |= dice.pick(&[0, Settings::SAMPLED, Settings::SAMPLED]);
        }
        if dice.one_in(3) {
            parts.add_periods(dice);
        }
        if dice.one_in(2) {
            parts.add_dynamics(dice);
        }
        let kinds = dice.some(1, 14, |dice| {
            FeatureKind(dice.below(usize::from(Feature::WITHIN.0) + 1))
        });
        for _ in 0..=dice.below(20) {
            let kind = dice.pick(&kinds);
            parts.add_feature(kind, dice);
        }
        parts.add_weights(dice);
        if dice.one_in(3) {
            let inputs = [0, parts.inputs.len() as u32 - 1, Code::REWARD];
            parts.codes = dice.some(1, 3, |dice| Code {
                input: dice.pick(&inputs),
                value: dice.pick(&[150.0, -3e4]),
            });
        }
        // With no draw, so that the rest of each seed's design does not depend on it.
        if parts.features.len().is_multiple_of(3) {
            parts.add_endings();
        }
        parts
    }

    /// Episodes end at the far highs of the first input, and at the far lows of the last.
    fn add_endings(&mut self) {
        let (last, level) = (self.inputs.len() - 1, |it: Input, z: f32| {
            it.centre + z * it.spread
        });
        let ranges = [
            (0, [level(self.inputs[0], 1.2), f32::MAX]),
            (last as u32, [f32::MIN, level(self.inputs[last], -1.2)]),
        ];
        self.endings = ranges.map(|(input, range)| Ending { input, range }).into();
        self.settings.flags |= Settings::ENDINGS;
    }

    fn add_periods(&mut self, dice: &mut Dice) {
        self.periods = dice.some(1, 2, |dice| Period {
            length: dice.pick(&[1, 7, 240, 1000, 2_000_000_000]),
            timed: (self.settings.longest_step != 0 && dice.one_in(2)).into(),
        });
        self.settings.flags |= dice.pick(&[0, Settings::CLOCKLESS]);
        let mut start = 0;
        self.profiles = dice.some(0, 2, |dice| {
            let bins = 1 + dice.below(12);
            start += bins;
            Profile {
                input: dice.below(self.inputs.len() + self.tests.len()),
                period: dice.below(self.periods.len()),
                start: start - bins,
                bins,
                rate: dice.between(0.0, 0.3),
            }
        });
    }

    fn add_tests(&mut self, dice: &mut Dice) {
        self.settings.flags |= Settings::EVENTS;
        for horizon in &mut self.horizons {
            let mut test = Test::PLAIN;
            if dice.one_in(3) {
                test.against = dice.below(self.inputs.len()).into();
                horizon.threshold -= self.inputs[test.against as usize].centre;
            }
            test.lasting = horizon.length * dice.pick(&[0.0, 0.0, 0.2]);
            test.remote =
                self.inputs[horizon.input as usize].spread * dice.pick(&[0.5, 1.5, 100.0]);
            test.span = dice.pick(&[0.03, 0.25]);
            test.faith = [(); 3].map(|()| dice.pick(&[0.0, 0.4, 1.0]));
            self.tests.push(test);
        }
        for head in self.heads.iter_mut().filter(|head| head.waits()) {
            head.offset = head.offset.clamp(0.01, 0.99);
            head.share = dice.pick(&[head.share, head.share, 1.0]);
        }
    }

    /// Adds dynamics, if the questions allow them.
    fn add_dynamics(&mut self, dice: &mut Dice) {
        let suits = |head: &Head| match head.waits() {
            true => !self.tests.is_empty() && self.horizons[usize::from(head.horizon)].tests(),
            false => head.kind == Head::AVERAGE,
        };
        if self.settings.has(Settings::OFF_POLICY) || !self.heads.iter().all(suits) {
            return;
        }
        let [actions, responses, held, trends, products] = [(1, 2), (1, 2), (0, 2), (0, 5), (0, 3)]
            .map(|(least, choices)| least + dice.below(choices) as u8);
        let actions = actions.min(self.inputs.len() as u8);
        let levels = 1 + actions + responses + held;
        let (linear, terms) = (levels + trends, levels + trends + products);
        for place in 0..terms {
            let sources = match place {
                _ if place < levels => self.inputs.len(),
                _ if place < linear => levels.into(),
                _ => place.into(),
            };
            let source = dice.below(sources);
            self.terms.push(Term {
                // No input is two actions.
                source: match (2..=actions).contains(&place) {
                    true => (self.terms[usize::from(place) - 1].source + 1) % sources as u16,
                    false => source,
                },
                other: dice.below(sources),
                keep: dice.between(0.1, 0.95),
            });
        }
        let row = if self.settings.has(Settings::TIMED) {
            STEP as f32
        } else {
            1.0
        };
        self.settings.flags |= Settings::DYNAMICS;
        self.dynamics = vec![Dynamics {
            actions,
            responses,
            levels,
            linear,
            terms,
            step: row * dice.pick(&[1.0, 1.0, 3.0]),
            row,
            forgetting: dice.pick(&[0.0, 0.01]),
            penalty: dice.pick(&[0.01, 3.0, 30.0]),
            ..Dynamics::default()
        }];
        let outlook = |_| Outlook {
            response: dice.below(responses.into()).into(),
            steps: dice.pick(&[0.5, 3.0, 6.25]),
            first: dice.between(0.2, 1.0),
            keep: dice.pick(&[0.7, 1.0]),
            errors: [dice.between(0.0, 1.0), dice.between(0.01, 1.0)],
        };
        self.outlooks = self.heads.iter().map(outlook).collect();
    }

    /// Adds a horizon, and one or two heads on it.
    fn add_question(&mut self, dice: &mut Dice) {
        let samples = !self.settings.has(Settings::LSTD | Settings::OFF_POLICY) && !dice.one_in(3);
        let waits = samples && !dice.one_in(3);
        let timed = self.settings.longest_step != 0 && dice.one_in(2);
        let rows = dice.between(2.0, 20.0);
        let earlier = self
            .horizons
            .last()
            .filter(|last| waits && last.tests())
            .copied();
        let watched = dice.below(self.inputs.len());
        let Input { centre, spread, .. } = self.inputs[usize::from(watched)];
        let horizon = Horizon {
            kind: match (waits, samples) {
                (true, _) => HorizonKind(1 + dice.below(3)),
                (false, true) => Horizon::AHEAD,
                (false, false) => Horizon::DISCOUNT,
            },
            timed: timed.into(),
            length: match (timed, samples) {
                (true, _) => rows * STEP as f32,
                (false, true) => rows.round(),
                (false, false) => 1.0 / rows,
            },
            input: watched.into(),
            threshold: centre + spread * dice.between(-1.0, 1.0),
        };
        // Another window for the same event.
        let horizon = earlier.map_or(horizon, |last| Horizon {
            length: 2.0 * last.length,
            ..last
        });
        for _ in 0..=dice.below(2) {
            let kind = match waits {
                true => dice.pick(&[Head::CHANCE, Head::TIME]),
                false if samples => Head::AVERAGE,
                false => dice.pick(&[Head::AVERAGE, Head::AVERAGE, Head::SUM]),
            };
            let input = dice.below(self.inputs.len());
            let [low, high] = self.inputs[usize::from(input)].familiar;
            self.heads.push(Head {
                kind,
                horizon: self.horizons.len() as u8,
                input,
                offset: dice.between(0.0, 1.0),
                gain: dice.between(0.3, 3.0),
                bounds: match kind {
                    Head::AVERAGE => [low, high],
                    Head::SUM => dice.pick(&[[-9.0, 9.0], [f32::NEG_INFINITY, f32::INFINITY]]),
                    Head::CHANCE => [0.0, 1.0],
                    _ => [0.0, horizon.length],
                },
                share: dice.between(0.0, 1.0),
                penalty: dice.pick(&[0.0, 0.3]),
                recency: 1.0 / rows,
                activity: dice.pick(&[0.0, 0.4]),
                error: dice.between(0.0, 1.0),
                quantile: dice.between(0.5, 4.0),
                expected: dice.pick(&[[0.0, 0.0], [0.1, 2.0]]),
            });
        }
        self.horizons.push(horizon);
    }

    /// Adds a feature of this `kind`, or a level if the design has nothing to make it from.
    fn add_feature(&mut self, kind: FeatureKind, dice: &mut Dice) {
        let sources = match kind {
            Feature::CONSTANT | Feature::AGE => 1,
            Feature::PRODUCT => self.features.len(),
            Feature::SINE | Feature::COSINE => self.periods.len(),
            Feature::AHEAD | Feature::BEHIND | Feature::WITHIN => self.profiles.len(),
            Feature::REACH => self.horizons.len(),
            _ if kind.0 >= Feature::SINCE.0 => self.tests.len(),
            _ => self.inputs.len(),
        };
        if sources == 0 {
            return self.add_feature(Feature::LEVEL, dice);
        }
        let mut feature = Feature {
            kind,
            source: dice.below(sources),
            parameter: dice.between(0.0, 1.0),
            centre: dice.between(-0.5, 0.5),
            gain: dice.between(0.2, 2.0),
        };
        match kind {
            Feature::PRODUCT => feature.parameter = dice.below(sources).into(),
            Feature::SINE | Feature::COSINE => feature.parameter = dice.pick(&[1.0, 2.0, 3.0]),
            Feature::WITHIN => feature.parameter *= 15.0,
            Feature::AGE => feature.gain = 1e-3,
            _ if feature.remembers() && self.settings.has(Settings::TIMED) => {
                feature.parameter *= 100.0;
            }
            _ => {}
        }
        self.features.push(feature);
    }

    fn add_weights(&mut self, dice: &mut Dice) {
        let (settings, count) = (&mut self.settings, self.features.len());
        settings.solved = dice.pick(&[count, count, count, count / 2, 0]) as u16;
        let units = usize::from(settings.units);
        let mut weights = |count, learns| match settings.has(learns) {
            true => Vec::new(),
            false => (0..count).map(|_| dice.between(-0.5, 0.5)).collect(),
        };
        if settings.has(Settings::NETWORK) {
            self.hidden = weights(count * units, Settings::HIDDEN_LEARNS);
            self.output = weights(self.heads.len() * (count + units), Settings::OUTPUT_LEARNS);
            if settings.has(Settings::CLOCKLESS) {
                self.clockless = weights(self.heads.len() * (count + units), 0);
            }
        }
    }

    /// Puts the papers' network in the place of all weights that learn.
    fn add_neural(&mut self, turn: usize, dice: &mut Dice) {
        let method = (turn % 6) as u8;
        let (controls, is_game) = (method >= Neural::Q, method >= Neural::MINIMAX);
        let replies = if is_game { 1 + dice.below(3) } else { 1 };
        let moves = if method >= Neural::PAIRS {
            2 + dice.below(2)
        } else {
            1
        };
        let (encoding, cells) = (
            (turn / 2 + turn / 12) as u8 % 4,
            2 + usize::from(dice.below(2)),
        );
        let of_pairs = usize::from(method == Neural::PAIRS);
        while self.features.len() < 3 {
            self.add_feature(Feature::LEVEL, dice);
        }
        let (features, block) = match encoding {
            Neural::GRID => (2, cells * cells),
            Neural::TABLE => (1, 5),
            _ if controls => (2, 2),
            _ => (
                self.features.len() - of_pairs,
                self.features.len() - of_pairs,
            ),
        };
        self.features.truncate(features + of_pairs);
        if controls {
            self.heads.truncate(1);
            (self.heads[0].kind, self.heads[0].bounds) = (Head::SUM, [-99.0, 99.0]);
        }

        let actions = usize::from(moves * replies);
        let width = dice.pick(&[1, 6, 16, 19]);
        let depth = if width < 16 { dice.pick(&[1, 2, 3]) } else { 1 };
        let mut config = LearnerConfig::td(Shape::new(block * actions, width, depth));
        config.activation = Activation::ALL[(turn + turn / 6) % 6];
        config.radius = dice.pick(&[0.3, 3.0, f32::INFINITY]);
        config.regulariser = dice.pick(&[0.0, 0.1]);
        let spans = !controls && !self.settings.has(Settings::OFF_POLICY);
        self.neural = vec![Neural {
            method,
            encoding,
            block: block as u32,
            cells: cells as u32,
            actions: actions as u32,
            replies,
            span: if spans { dice.pick(&[1, 4]) } else { 1 },
            input_scale: 0.4,
            largest_step: dice.pick(&[0.2, 1.0]),
            ..Neural::of(&config, dice.below(width + 1).into())
        }];

        let settings = &mut self.settings;
        let has_trunk = !controls && dice.one_in(4);
        settings.flags &= !(Settings::NETWORK | Settings::OUTPUT_LEARNS | Settings::HIDDEN_LEARNS);
        settings.flags |= Settings::PAPERS | if has_trunk { Settings::NETWORK } else { 0 };
        (settings.solved, settings.units) = (0, 0);
        self.heads.iter_mut().for_each(|head| head.share = 1.0);
        let mut draw = |count: usize, is_there: bool| -> Vec<f32> {
            (0..count * usize::from(is_there))
                .map(|_| dice.between(-1.0, 1.0))
                .collect()
        };
        let outputs = self.heads.len() * self.features.len();
        (self.hidden, self.output) = (Vec::new(), draw(outputs, has_trunk));
        self.clockless = draw(outputs, has_trunk && settings.has(Settings::CLOCKLESS));
        self.origin = draw(config.shape.weights(), config.radius.is_finite());
        self.table = draw(cells * block, encoding == Neural::TABLE);
    }

    fn words(&self) -> Vec<u32> {
        let mut design = Design::EMPTY;
        (design.settings, design.inputs) = (&self.settings, &self.inputs);
        (design.features, design.heads) = (&self.features, &self.heads);
        (design.periods, design.profiles) = (&self.periods, &self.profiles);
        (design.hidden, design.output) = (&self.hidden, &self.output);
        (design.clockless, design.codes) = (&self.clockless, &self.codes);
        (design.neural, design.origin, design.table) = (&self.neural, &self.origin, &self.table);
        design.endings = &self.endings;
        (design.horizons, design.tests) = (&self.horizons, &self.tests);
        (design.dynamics, design.terms, design.outlooks) =
            (&self.dynamics, &self.terms, &self.outlooks);
        design.words().collect()
    }
}

fn settings(dice: &mut Dice) -> Settings {
    let output_learns = Settings::NETWORK | Settings::OUTPUT_LEARNS;
    let all_learns = output_learns | Settings::HIDDEN_LEARNS;
    let network = dice.pick(&[0, 0, Settings::NETWORK, output_learns, all_learns]);
    let clock = dice.one_in(2);
    let flags = [
        (Settings::TIMED, clock && dice.one_in(2)),
        (Settings::HOLD, dice.one_in(4)),
        (Settings::OFF_POLICY, dice.one_in(4)),
        (Settings::LSTD, dice.one_in(5)),
        (Settings::VIGILANT, !dice.one_in(3)),
    ];
    let flags = flags.into_iter().filter(|&(_, set)| set);
    let flags = flags.fold(network, |all, (flag, _)| all | flag);
    let can_pace = flags & (Settings::TIMED | Settings::OFF_POLICY) == Settings::TIMED;
    let pace = dice.pick(&[0, Settings::PACED, Settings::PACED]) * u32::from(can_pace);
    let whole = Settings::WHOLE_RATIOS
        * u32::from(flags & (Settings::LSTD | Settings::HOLD) == Settings::LSTD);
    let flags = flags | pace | whole;
    let stride_rows = dice.pick(&[0.0, 1.0, 3.5]);
    Settings {
        solved: 0,
        units: dice.pick(&[0, 3, 8, 19]) * u16::from(network != 0),
        pending: dice.pick(&[0, 1, 3, 4]),
        renewal: dice.below(4),
        flags,
        longest_step: dice.pick(&[50 * STEP, 50 * STEP, u32::MAX]) * u32::from(clock),
        usual_steps: [STEP / if pace == 0 { 2 } else { 1 }, 2 * STEP]
            .map(|step| step * u32::from(clock)),
        forgetting: dice.pick(&[0.0, 0.001, 0.02]),
        penalty: dice.pick(&[0.1, 1.0, 30.0]),
        trace_decay: dice.pick(&[0.0, 0.7, 1.0]),
        step_size: dice.between(0.0, 0.2),
        adaptation: dice.pick(&[0.0, 0.001, 0.05]),
        stride: stride_rows
            * if flags & Settings::TIMED != 0 {
                STEP as f32
            } else {
                1.0
            },
        stride_rows,
        miss_rate: dice.pick(&[0.0, 0.1]),
    }
}

fn input(dice: &mut Dice) -> Input {
    let usual = [
        (0.0, 1.0),
        (3.7, 0.2),
        (101_325.0, 0.5),
        (-40.0, 1e3),
        (0.0, 1e-6),
        (5.0, 0.0),
    ];
    let (centre, spread): (f32, f32) = dice.pick(&usual);
    let about = |spreads: f32| [centre - spreads * spread, centre + spreads * spread];
    Input {
        centre,
        spread,
        familiar: about(2.0),
        fence: about(20.0),
        turn: if dice.one_in(8) { 4.0 * spread } else { 0.0 },
        patience: dice.pick(&[0, 0, 2, u32::MAX]),
    }
}
