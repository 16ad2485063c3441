//! Writes the design of a config, and starts its state.

use rand_core::Rng;

use super::survey::{UNSEEN, set_pace};
use crate::config::{Discount, Encoding, PredictorConfig, Preset, Question, Scaling};
use crate::error::{Error, Setting};
use crate::method::LearnerConfig;
use crate::network::WeightsMut;
use crate::pipeline::{Draft, Feature, Head, Horizon, Input, LIMIT, Neural, Pipeline, Settings};

/// A step of more horizons than this is a gap, unless the config says otherwise.
const LONGEST_STEP: f32 = 10.0;
/// The share of a horizon that a row is taken to be, where only the rows to come can tell.
const FIRST_RECENCY: f32 = 0.1;
/// The ridge penalty before the first row, in rows: for regression, and for LSTD, in which it acts
/// as a heavier discount.
const FIRST_PENALTY: (f32, f32) = (1.0, 0.1);
/// The first departures rest on a few rows, so the rest of the trust in them must be earned.
const FIRST_TRUST: f32 = 0.5;
/// Off-policy, longer traces would lean on the noise of importance ratios.
const OFF_POLICY_TRACE_DECAY: f32 = 0.5;
/// The penalty that holds the network's share at its prior, as a squared departure.
const SHARE_PENALTY: f32 = 0.01;
/// Readings that are features already may be this large.
const RAW_LIMIT: f32 = 1e6;

/// Writes a pipeline that knows nothing yet into words that are all zeros.
pub(crate) fn start(
    config: &PredictorConfig,
    [design, state]: [&mut [u32]; 2],
    rng: &mut dyn Rng,
) -> Result<(), Error> {
    let recency = draft(config, design)?.head.recency;
    let mut pipeline = Pipeline::new(design, state)?;
    pipeline.start();
    pipeline.set_trust(0, FIRST_TRUST);

    // The first layer's sums should be near unit size.
    let (shape, weights) = (config.shape(), pipeline.weights());
    let active_features = match config.encoding {
        Encoding::Raw => 2,
        Encoding::Knots(_) => 1 + 3 * config.readings,
        Encoding::Standard | Encoding::Trends => shape.inputs,
    };
    let all = match config.is_papers() {
        true => weights.neural,
        false => weights.hidden,
    };
    let layers = all.split_at_mut_checked(shape.inputs * shape.width);
    let (first, deeper) = layers.unwrap_or_default();
    let mut network = WeightsMut { first, deeper };
    network.draw(shape, 1.0 / active_features as f32, rng);
    if config.is_papers() {
        network.mirror(shape);
    }
    set_pace(&mut Draft::open(design)?, recency);
    Ok(())
}

/// Writes the design of `config` into `words` that are all zeros.
pub(super) fn draft<'a>(
    config: &PredictorConfig,
    words: &'a mut [u32],
) -> Result<Draft<'a>, Error> {
    let counts = [config.readings, config.features(), config.memories()];
    let mut draft = Draft::new(words, settings(config), counts.map(|count| count as u16))?;
    draft.neural.fill(neural(config));
    draft.set_step_size(config.step_size.min(1.0));
    draft.inputs.fill(match config.encoding {
        Encoding::Raw => unscaled([-Feature::CLIP, Feature::CLIP], RAW_LIMIT),
        Encoding::Knots(knots) => unscaled([-1.0, knots as f32], LIMIT),
        Encoding::Standard | Encoding::Trends => UNSEEN,
    });
    for (feature, term) in draft.features.iter_mut().zip(config.terms()) {
        *feature = term.feature(config.discount);
    }
    let recency;
    (draft.horizon.timed, draft.horizon.length, recency) = match config.discount {
        Discount::Horizon(ticks) => (1, ticks, FIRST_RECENCY),
        Discount::PerStep(1.0) => (0, 0.0, FIRST_RECENCY),
        Discount::PerStep(discount) => (0, 1.0 - discount, 1.0 - discount),
    };
    draft.horizon.kind = Horizon::DISCOUNT;
    *draft.head = Head {
        kind: match config.question {
            Question::Signal => Head::AVERAGE,
            Question::Reward => Head::SUM,
        },
        input: (config.anchors() * (config.readings - 1)) as u16,
        gain: 1.0,
        bounds: [f32::MIN, f32::MAX],
        // Least squares learns far sooner, so the network must earn its share.
        share: if config.solved() == 0 { 1.0 } else { 0.0 },
        penalty: SHARE_PENALTY,
        recency,
        ..Head::default()
    };
    Ok(draft)
}

fn settings(config: &PredictorConfig) -> Settings {
    let longest_step = match (config.discount, config.longest_step) {
        (Discount::PerStep(_), _) => 0,
        (Discount::Horizon(ticks), 0) => ((LONGEST_STEP * ticks) as u32).max(1),
        (Discount::Horizon(_), given) => given,
    };
    let (is_timed, is_papers) = (longest_step > 0, config.is_papers());
    let flags = [
        (Settings::FROM_CONFIG, true),
        (Settings::SURVEYING, is_timed || config.standardises()),
        (Settings::TIMED, is_timed),
        (Settings::OFF_POLICY, config.off_policy),
        (Settings::LSTD, config.is_lstd() && config.solved() > 0),
        (Settings::PAPERS, is_papers),
        // Beside the papers' network, it is only the constant weight of the anchor.
        (Settings::NETWORK, !is_papers || config.anchors() > 0),
        (
            Settings::OUTPUT_LEARNS | Settings::HIDDEN_LEARNS,
            !is_papers,
        ),
    ];
    let set = flags.into_iter().filter(|&(_, is_set)| is_set);
    // The pace gives these their sizes, and leaves a zero as it is.
    let rate_if = |wanted: bool| if wanted { f32::EPSILON } else { 0.0 };
    Settings {
        solved: config.solved() as u16,
        units: if is_papers { 0 } else { config.width as u16 },
        pending: config.pending() as u16,
        flags: set.fold(0, |all, (flag, _)| all | flag),
        longest_step,
        usual_steps: [0, longest_step],
        forgetting: rate_if(config.preset == Preset::Tracking),
        adaptation: rate_if(config.standardises()),
        penalty: match config.is_lstd() {
            false => FIRST_PENALTY.0,
            true => FIRST_PENALTY.1,
        },
        trace_decay: match config.off_policy {
            true => config.trace_decay.min(OFF_POLICY_TRACE_DECAY),
            false => config.trace_decay,
        },
        stride_rows: 1.0,
        ..Settings::default()
    }
}

/// Semi-gradient TD with no ball.
fn neural(config: &PredictorConfig) -> Neural {
    let mut learner = LearnerConfig::td(config.shape());
    (learner.activation, learner.radius) = (config.activation, f32::INFINITY);
    Neural::of(&learner, config.width / 2)
}

fn unscaled(familiar: [f32; 2], largest: f32) -> Input {
    Input {
        spread: 1.0,
        familiar,
        fence: [-largest, largest],
        ..Input::default()
    }
}

/// Gives the input at `index` this `scaling` for good.
pub(crate) fn set_scaling(
    [design, state]: [&mut [u32]; 2],
    index: usize,
    scaling: &Scaling,
) -> Result<(), Error> {
    scaling.check()?;
    let draft = Draft::open(design)?;
    let is_knot = |feature: &&Feature| {
        usize::from(feature.source) == index
            && matches!(feature.kind, Feature::RAMP | Feature::TENT)
    };
    let mut input = scaling.input();
    if let knots @ 2.. = draft.features.iter().filter(is_knot).count() {
        input.centre = scaling.low;
        input.spread = (scaling.high - scaling.low) / (knots - 1) as f32;
    }
    *(draft.inputs.get_mut(index)).ok_or(Error::Setting(Setting::Scaling))? = input;
    Pipeline::new(design, state)?.place(index, input.centre, input.gain());
    Ok(())
}
