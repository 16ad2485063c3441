//! A predictor in version 1 of the format, which becomes a pipeline with the same frozen answers.
//!
//! It answered `offset + scale · f(x)`, plus the signal if it was anchored, where f is the papers'
//! network. Its features are among a config's, so f's first layer only needs spreading over those.
//! Its traces, history and fallback have no counterpart, and start anew.
//!
//! Each set of weights is in the order `[layer][unit][input]`, whatever the layout in RAM. The output
//! weights are not stored: they are +1 for the first *p* units of the last layer and −1 for the rest.
//!
//! In the tables below a flag is one byte, and so is a choice, which counts from 0 in the order given. The
//! activations are `relu`, `elu`, `gelu`, `sigmoid`, `tanh`, `softplus`, `fast-elu`, `fast-sigmoid`,
//! `fast-tanh`, `fast-gelu` and `fast-softplus`.
//!
//! | Single values | Fields, in order |
//! |---|---|
//! | Question | signal or reward; per step or horizon, then γ or the horizon in ticks `f32`; longest step `u32` |
//! | Inputs | readings `u32`; raw, knots, standard or trends, then the knots `u32` |
//! | Network | width `u32`; depth `u32`; activation. *p* is half the width |
//! | Learning | tracking or stationary; α `f32`; λ `f32`; flags: off-policy, anchored, persistence only |
//! | Mode | flags: frozen, learning; observations taken into the scaling `u32` |
//! | Units | scale `f32`; offset, averaged offset and mean 1 − γ, each as `f32` value and `f32` rounding error; flag: given |
//! | Step size | mean leverage `f32`; its terms `u32`; the trace's decay, mass and energy, 3 `f32` |
//! | Fallback | for each of six sizes of claim: trace, borne out, claimed; then owed, trace, movement. 21 `f32` |
//! | Clock | flag: running; ticks `u32`; the last step `u32`; its 1 − γ `f32` |
//! | Last observation | flags: linked, unusual; signal, reward and ratio, 3 `f32` |
//! | Health | the first ten `u64` of `Health`, in its order |
//!
//! | Numbers | Present |
//! |---|---|
//! | Averaged weights | if stationary |
//! | Weights | unless frozen and stationary |
//! | Trace, in the weights' order | if λ > 0 and not frozen |
//! | Off-policy correction, in the same order | if off-policy and not frozen |
//! | For each reading: centre, gain, the fence's floor and ceiling, drift, last value | always |
//! | For each reading: the fast trend and its gain, the slow trend and its gain | with trends |
//! | The last observation's features | unless frozen |

use super::design::draft;
use super::survey::{known, set_pace};
use super::terms::{ANCHOR_GAIN, COMMON_TRENDS, Term};
use crate::activation::Activation;
use crate::codec::{Field, Reader, Source};
use crate::config::{Discount, Encoding, PredictorConfig, Preset, Question};
use crate::error::{Error, require};
use crate::model::{Kind, Layout};
use crate::pipeline::{
    Counters, Design, Draft, Feature, Head, Input, LIMIT, Linked, Pipeline, Settings,
};
use crate::shape::Shape;

/// It clipped standardised features at 5. Times this, they meet a pipeline's clip there.
const STRETCH: f32 = Feature::CLIP / 5.0;
/// The rows from which it found its own scales.
const WARM_UP: u32 = 1024;
/// It kept this much of its slow trend at each row, at the least and at the most.
const SLOW_MEMORY: (f32, f32) = (0.8, 0.999);
/// In a stationary world, its step size halved after three times this many visits to each input.
const DECAY_VISITS: f32 = 10.0;
/// The numbers that it stored for each reading, and for each reading's trends.
const CHANNEL: usize = 6;
const TRENDS: usize = 2 * COMMON_TRENDS;

/// Its single values, and where its arrays are.
pub(crate) struct Version1<'a> {
    pub config: PredictorConfig,
    /// Whether it was saved without the memory for learning.
    pub frozen: bool,
    anchored: bool,
    learning: bool,
    is_warm: bool,
    scale: f32,
    offset: f32,
    /// The mean of ‖∇f‖², and the last step's 1 − γ.
    curvature: f32,
    recency: f32,
    counters: Counters,
    reader: Reader<'a>,
    /// The offsets of the weights that it answered with, and of the first reading's scaling.
    weights: usize,
    channels: usize,
}

impl<'a> Version1<'a> {
    /// Reads and checks the single values. `docs/format.md` lists them.
    pub fn read(source: &'a mut dyn Source, layout: &Layout) -> Result<Self, Error> {
        let mut reader = layout.reader(source, Kind::Predictor)?;
        let mut config = read_config(&mut reader);
        let [anchored, _persistence_only, frozen, learning]: [bool; 4] = Field::get(&mut reader);
        let warmed = u32::get(&mut reader);
        let [scale, offset, _, average_offset, _, _, _]: [f32; 7] = Field::get(&mut reader);
        let (_given, curvature) = (bool::get(&mut reader), f32::get(&mut reader));
        // The rest of the step size, the fallback, and the start of the clock.
        reader.seek(reader.offset() + 16 + 84 + 9);
        let recency = f32::get(&mut reader);
        // The last observation.
        reader.seek(reader.offset() + 14);
        let mut counters = Counters::default();
        let counts: &mut [u32; 12] = bytemuck::must_cast_mut(&mut counters);
        counts[..10].fill_with(|| u64::get(&mut reader).try_into().unwrap_or(u32::MAX));
        reader.finish()?;
        let is_sound = [scale, offset, average_offset]
            .iter()
            .all(|it| it.is_finite());
        require(is_sound && !(frozen && learning), Error::Corrupt)?;
        config.check_all().or(Err(Error::Corrupt))?;

        let (shape, averaged) = (stored_shape(&config), config.preset == Preset::Stationary);
        let optional = [averaged, config.trace_decay > 0.0, config.off_policy];
        let (copies, previous) = match frozen {
            true => (1, 0),
            false => (1 + optional.iter().filter(|&&it| it).count(), shape.inputs),
        };
        let trends = usize::from(config.encoding == Encoding::Trends) * TRENDS;
        let (weights, scaling) = (
            copies * shape.weights(),
            config.readings * (CHANNEL + trends),
        );
        layout.check_rest(&reader, weights + scaling + previous)?;

        if averaged {
            let visits = counters.updates as f32 / shape.inputs as f32;
            config.step_size /= crate::kernel::sqrt(1.0 + visits / DECAY_VISITS);
        }
        // Its λ was that of gradient steps.
        config.trace_decay = asking(config.question, config.readings, config.discount).trace_decay;
        Ok(Self {
            config,
            frozen,
            anchored,
            learning,
            is_warm: warmed >= WARM_UP || !config.standardises(),
            scale,
            offset: if averaged { average_offset } else { offset },
            curvature,
            recency,
            counters,
            reader,
            weights: layout.numbers_at(0),
            channels: layout.numbers_at(weights),
        })
    }

    /// Whether `design` came from a config with its question, features and network.
    pub fn is_kin(&self, design: &[u32]) -> bool {
        let Ok(design) = Design::unchecked(design) else {
            return false;
        };
        let (config, settings) = (&self.config, design.settings);
        let horizon = match config.discount {
            Discount::Horizon(ticks) => (1, ticks),
            Discount::PerStep(discount) => (0, 1.0 - discount),
        };
        let kinds = config
            .terms()
            .map(|term| term.feature(config.discount).kind);
        let network = match design.neural.first() {
            Some(neural) => (neural.shape(), neural.activation()),
            None => (
                Shape::new(design.features.len(), settings.units.into(), 1),
                Activation::Relu,
            ),
        };
        settings.has(Settings::FROM_CONFIG)
            && settings.has(Settings::OFF_POLICY) == config.off_policy
            && design.inputs.len() == config.readings
            && design.sums_rewards() == (config.question == Question::Reward)
            && (design.horizons.iter().map(|it| (it.timed, it.length))).eq([horizon])
            && design.features.iter().map(|feature| feature.kind).eq(kinds)
            && network == (config.shape(), config.activation.fast())
    }

    /// Writes its design into `words` that are all zeros.
    pub fn write_design(&mut self, words: &mut [u32]) -> Result<(), Error> {
        let config = self.config;
        let mut draft = draft(&config, words)?;
        if self.is_warm {
            draft.settings.flags &= !Settings::SURVEYING;
        }
        if config.encoding == Encoding::Trends {
            draft.settings.flags |= Settings::EXPONENTIAL;
        }
        for (index, input) in draft.inputs.iter_mut().enumerate() {
            *input = self.input(index, input);
        }
        if config.standardises() {
            for (feature, term) in draft.features.iter_mut().zip(config.terms()) {
                self.stretch(feature, term);
            }
        }
        self.write_head(&mut draft);
        let is_paced = draft.horizon.timed == 1 && self.recency > 0.0;
        let recency = match is_paced {
            true => self.recency.min(1.0),
            false => draft.head.recency,
        };
        set_pace(&mut draft, recency);
        self.reader.finish()
    }

    fn input(&mut self, index: usize, unscaled: &Input) -> Input {
        let [centre, gain, floor, ceiling, drift, _] = self.channel(index);
        let spread = if gain > 0.0 { 1.0 / gain } else { 0.0 };
        let mut input = match self.config.encoding {
            // ‖∇f‖² is about ‖x‖² / 2, so this keeps features of any usual size clear of the clip.
            Encoding::Raw => Input {
                spread: crate::kernel::sqrt(2.0 * self.curvature.abs()).clamp(1.0, LIMIT),
                ..*unscaled
            },
            Encoding::Knots(_) => Input {
                centre,
                spread,
                ..*unscaled
            },
            Encoding::Standard | Encoding::Trends => known(centre, spread),
        };
        input.fence = [floor, ceiling];
        input.familiar = input.familiar.map(|end| end.max(floor).min(ceiling));
        // While it warmed up, the sign of this zero marked a scaling that was given.
        let is_surveyed = !self.is_warm && drift.is_sign_positive();
        // Nothing says what is familiar of the others, and it believed all inside their fence.
        if is_surveyed || !self.config.standardises() {
            input.familiar = input.fence;
        }
        input
    }

    /// Makes a standardised feature the stored one times [`STRETCH`].
    fn stretch(&mut self, feature: &mut Feature, term: Term) {
        if let Term::Trend(reading, span @ ..COMMON_TRENDS) = term {
            let trends = self.channels + 4 * CHANNEL * self.config.readings;
            let own = self.number(trends, TRENDS * reading + 2 * span + 1);
            // A reading that has not varied would get this when it does.
            feature.gain = match self.channel(reading) {
                [_, gain, ..] if gain > 0.0 => own / gain,
                _ => 2.0,
            };
            if let Discount::PerStep(discount) = self.config.discount {
                let slow = (1.0 - (1.0 - discount)).clamp(SLOW_MEMORY.0, SLOW_MEMORY.1);
                let fast = (slow * slow) * (slow * slow);
                feature.parameter = if span == 0 { fast } else { slow };
            }
        }
        if !matches!(term, Term::Anchor(_)) {
            feature.gain *= STRETCH;
        }
    }

    /// Makes its scale the unit of departures.
    fn write_head(&mut self, draft: &mut Draft<'_>) {
        let head = &mut *draft.head;
        let mut unit = self.scale;
        match draft.inputs.get(usize::from(head.input)) {
            Some(signal) if head.kind == Head::AVERAGE => unit *= signal.gain(),
            _ => head.offset = self.offset,
        }
        if unit.is_normal() {
            head.gain = 1.0 / unit.abs();
        }
        head.share = 1.0;
        if let Some(weight) = draft.output.last_mut() {
            *weight = self.anchor_weight(head);
        }
    }

    /// Writes its state into that of a `pipeline` whose design [is its kin](Self::is_kin), and whose
    /// state is all zeros. That design may be an earlier one of the same predictor, with another
    /// scaling, scale and offset.
    pub fn write_state<L: Linked>(
        &mut self,
        pipeline: &mut Pipeline<'_, L>,
        freeze: bool,
    ) -> Result<(), Error> {
        let (config, design) = (self.config, *pipeline.design());
        let head = design.heads.first().ok_or(Error::Corrupt)?;
        pipeline.start();
        *pipeline.counters() = self.counters;
        pipeline.set_learning(self.learning && !freeze && pipeline.is_learning())?;
        // The signs of its rewards were not stored.
        let largest = self.scale.abs().max(self.offset.abs() * head.recency);
        if head.kind == Head::SUM {
            pipeline.expect_rewards(-largest.min(LIMIT), largest.min(LIMIT));
        }

        // What brings the user's units to those of departures, and the signal's centre.
        let (mut gain, mut anchor) = (head.gain, head.offset);
        for (index, input) in design.inputs.iter().enumerate() {
            let [centre, own, ..] = match config.encoding {
                Encoding::Raw => [0.0, input.gain(), 0.0, 0.0, 0.0, 0.0],
                _ => self.channel(index),
            };
            pipeline.place(index, centre, own);
            if head.kind == Head::AVERAGE && index == usize::from(head.input) {
                (gain, anchor) = (gain * own, if self.anchored { 0.0 } else { centre });
            }
        }
        let (level, scale) = ((self.offset - anchor) * gain, self.scale * gain);

        let weights = pipeline.weights();
        if let Some(units) = weights.units.first_mut() {
            // With no scale yet, f is still zero.
            *units = [level, if scale > 0.0 { scale } else { 1.0 }];
            self.write_layers(&design, weights.neural);
            return self.reader.finish();
        }
        self.write_layers(&design, weights.hidden);
        let parts = weights.output.split_at_mut_checked(design.features.len());
        let (direct, through) = parts.unwrap_or_default();
        let size = scale / crate::kernel::sqrt(config.width as f32);
        for (unit, weight) in through.iter_mut().enumerate() {
            *weight = if unit < config.width / 2 { size } else { -size };
        }
        if let ([first, .., last], [constant, ..]) = (direct, design.features) {
            (*first, *last) = (level / constant.gain, self.anchor_weight(head));
        }
        self.reader.finish()
    }

    /// The weight with which the last feature takes the signal out of an answer that had no anchor.
    fn anchor_weight(&self, head: &Head) -> f32 {
        match head.kind == Head::AVERAGE && !self.anchored {
            true => -head.gain / ANCHOR_GAIN,
            false => 0.0,
        }
    }

    /// Writes the network's layers as `[input][unit]`. They are stored as `[unit][input]`.
    fn write_layers(&mut self, design: &Design<'_>, weights: &mut [f32]) {
        let (config, stored) = (self.config, stored_shape(&self.config));
        let (readings, width) = (config.readings, config.width);
        let mut add = |row: usize, unit: usize, weight: f32| {
            if let Some(sum) = weights.get_mut(row * width + unit) {
                *sum += weight;
            }
        };
        for (row, term) in config.terms().enumerate() {
            // The stored feature is `factor` times this one, plus `rest` times the constant.
            let (column, factor, rest) = match term {
                Term::Knot(reading, knot, knots) if knot == 0 || knot + 1 == knots => {
                    (reading * knots + knot, 0.5, 0.5)
                }
                Term::Knot(reading, knot, knots) => (reading * knots + knot, 1.0, 0.0),
                Term::Level(reading) if !config.standardises() => {
                    let input = design.inputs.get(reading);
                    (reading, input.map_or(0.0, |input| input.spread), 0.0)
                }
                Term::Level(reading) => (reading, 1.0 / STRETCH, 0.0),
                Term::Constant if config.standardises() => (readings, 1.0 / STRETCH, 0.0),
                Term::Trend(reading, span @ ..COMMON_TRENDS) => {
                    let column = readings + 1 + COMMON_TRENDS * reading + span;
                    (column, 1.0 / STRETCH, 0.0)
                }
                _ => continue,
            };
            for unit in 0..width {
                let weight = self.number(self.weights, unit * stored.inputs + column);
                add(row, unit, factor * weight);
                add(0, unit, rest * weight);
            }
        }
        self.reader.seek(self.weights + 4 * stored.inputs * width);
        for layer in 0..stored.deeper_layers() {
            for unit in 0..width {
                for input in 0..width {
                    let row = design.features.len() + layer * width + input;
                    add(row, unit, f32::get(&mut self.reader));
                }
            }
        }
    }

    /// A reading's centre and gain, its fence's floor and ceiling, its drift and its last value.
    fn channel(&mut self, index: usize) -> [f32; CHANNEL] {
        self.reader.seek(self.channels + 4 * CHANNEL * index);
        Field::get(&mut self.reader)
    }

    fn number(&mut self, start: usize, index: usize) -> f32 {
        self.reader.seek(start + 4 * index);
        f32::get(&mut self.reader)
    }
}

fn asking(question: Question, readings: usize, discount: Discount) -> PredictorConfig {
    match question {
        Question::Signal => PredictorConfig::signal(readings, discount),
        Question::Reward => PredictorConfig::reward(readings, discount),
    }
}

fn read_config(reader: &mut Reader<'_>) -> PredictorConfig {
    let question = choose(reader, [Question::Signal, Question::Reward]);
    let kinds: [fn(f32) -> Discount; 2] = [Discount::PerStep, Discount::Horizon];
    let discount = choose(reader, kinds)(f32::get(reader));
    let (longest_step, readings) = (Field::get(reader), Field::get(reader));
    let (knots, others) = (Encoding::Knots(0), [Encoding::Standard, Encoding::Trends]);
    let encoding = choose(reader, [Encoding::Raw, knots, others[0], others[1]]);
    let count = usize::get(reader);
    PredictorConfig {
        question,
        discount,
        longest_step,
        readings,
        encoding: match encoding == knots {
            true => Encoding::Knots(count),
            false => encoding,
        },
        width: Field::get(reader),
        depth: Field::get(reader),
        activation: Field::get(reader),
        preset: choose(reader, [Preset::Tracking, Preset::Stationary]),
        step_size: Field::get(reader),
        trace_decay: Field::get(reader),
        off_policy: Field::get(reader),
    }
}

/// The choice that the next byte numbers.
fn choose<T: Copy, const N: usize>(reader: &mut Reader<'_>, choices: [T; N]) -> T {
    let chosen = choices.get(usize::from(u8::get(reader))).copied();
    chosen.unwrap_or_else(|| {
        reader.reject();
        choices[0]
    })
}

/// The network as it was stored.
fn stored_shape(config: &PredictorConfig) -> Shape {
    let inputs = match config.encoding {
        Encoding::Raw | Encoding::Knots(_) => config.levels(),
        Encoding::Standard => config.readings + 1,
        Encoding::Trends => (1 + COMMON_TRENDS) * config.readings + 1,
    };
    Shape::new(inputs, config.width, config.depth)
}
