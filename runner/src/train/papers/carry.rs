//! Makes a pipeline of a `Learner` and of what turns readings into its inputs.

use anyhow::{Result, ensure};
use tinytd::pipeline::{Feature, Head, Horizon, Input, LIMIT, Neural, Settings};

use crate::heap::Learner;
use crate::train::plan::feature;
use crate::train::plan::{Model, Plan, unfenced};
use crate::train::vectors::dot;

/// A learner whose step size has fallen to nothing goes on with steps that remove this share of
/// their error.
const LEAST_SHARE: f32 = 0.01;
/// Inputs that come as they are pass the features' clipping at this size, which rounds nothing.
const SHRUNK: f32 = 1.0 / 256.0;

/// What makes the inputs of a network from raw readings.
pub(crate) struct Encoder {
    inputs: Vec<Input>,
    features: Vec<Feature>,
    encoding: u8,
    cells: usize,
    table: Vec<f32>,
    /// The method where there are actions, the actions, and the replies among them.
    choices: Option<(u8, usize, usize)>,
}

impl Encoder {
    /// So many readings, which are the inputs themselves.
    pub fn plain(readings: usize) -> Self {
        let mut encoder = Self::new(Neural::SCALED, 0);
        for _ in 0..readings {
            encoder.add(unfenced(0.0, 1.0, [-LIMIT, LIMIT]), 0.0, SHRUNK);
        }
        encoder
    }

    /// One input for each of so many `cells` along each of the readings' `ranges`.
    pub fn grid(ranges: impl IntoIterator<Item = [f32; 2]>, cells: usize) -> Self {
        let mut encoder = Self::new(Neural::GRID, cells);
        ranges
            .into_iter()
            .for_each(|range| encoder.add_range(range));
        encoder
    }

    /// One input for each of so many numbered `states`.
    pub fn numbered(states: usize) -> Self {
        Self::grid([numbers(states)], states)
    }

    /// The row of each numbered state.
    pub fn table(rows: &[Vec<f32>]) -> Self {
        Self {
            encoding: Neural::TABLE,
            table: rows.concat(),
            ..Self::numbered(rows.len())
        }
    }

    /// The readings, taken from their `ranges` to ±1, and a constant, at unit length.
    pub fn unit(ranges: impl IntoIterator<Item = [f32; 2]>) -> Self {
        let mut encoder = Self::new(Neural::UNIT, 0);
        for range in ranges {
            encoder.add(spanning(range), 0.0, 1.0);
        }
        encoder.features.push(feature(Feature::CONSTANT, 0, 0.0));
        encoder
    }

    /// The same in the block of one of so many `actions`, for a `method` that values those. With
    /// [`Neural::PAIRS`], the action's number is one more reading.
    pub fn for_actions(mut self, method: u8, actions: usize, replies: usize) -> Self {
        if method == Neural::PAIRS {
            self.add_range(numbers(actions));
        }
        self.choices = Some((method, actions, replies));
        self
    }

    fn new(encoding: u8, cells: usize) -> Self {
        Self {
            inputs: Vec::new(),
            features: Vec::new(),
            encoding,
            cells,
            table: Vec::new(),
            choices: None,
        }
    }

    /// Adds a reading whose feature goes from 0 to 1 over its `range`.
    fn add_range(&mut self, range: [f32; 2]) {
        self.add(spanning(range), -1.0, 0.5);
    }

    fn add(&mut self, input: Input, centre: f32, gain: f32) {
        let level = feature(Feature::LEVEL, self.inputs.len(), 0.0);
        self.features.push(Feature {
            centre,
            gain,
            ..level
        });
        self.inputs.push(input);
    }
}

/// The range in which each of so many numbers from 0 has the middle of a cell.
fn numbers(count: usize) -> [f32; 2] {
    [-0.5, count as f32 - 0.5]
}

/// An input whose level goes from −1 to 1 over a range.
fn spanning([low, high]: [f32; 2]) -> Input {
    unfenced(0.5 * (low + high), 0.5 * (high - low), [low, high])
}

/// The mean ‖∇f‖² of `learner` at these `inputs`, over their mean squared length.
pub(super) fn slope<'a>(
    learner: &mut Learner,
    inputs: impl Iterator<Item = &'a [f32]>,
) -> Result<f32> {
    /// Stands in where there are no inputs, or no unit is on at any.
    const ONE_RELU_LAYER: f32 = 0.5;
    let mut gradient = vec![0.0; learner.config().shape.weights()];
    let (mut slopes, mut lengths) = (0.0, 0.0);
    for x in inputs {
        learner.network()?.gradient(x, &mut gradient)?;
        (slopes, lengths) = (slopes + dot(&gradient, &gradient), lengths + dot(x, x));
    }
    Ok(Some(slopes / lengths)
        .filter(|slope| slope.is_normal())
        .unwrap_or(ONE_RELU_LAYER))
}

/// A model that gives the values of `learner`, and goes on learning by its steps at a constant size.
/// The importance ratios count if it is `off_policy`.
pub(crate) fn carry(
    learner: &mut Learner,
    encoder: Encoder,
    discount: f32,
    off_policy: bool,
) -> Result<Model> {
    let config = *learner.config();
    let (size, reward) = (
        config.shape.inputs,
        learner.largest_reward().clamp(1.0, LIMIT),
    );
    ensure!(
        encoder.features.len() <= u16::MAX.into() && config.shape.depth <= u8::MAX.into(),
        "a {} network is too large for a model file",
        config.shape
    );
    let even = vec![(size as f32).sqrt().recip(); size];
    let whole_step = slope(learner, [&even[..]].into_iter())?.recip();
    let own = Neural::of(&config, learner.network()?.positive_units());
    let (method, actions, replies) = encoder.choices.unwrap_or((own.method, 1, 1));
    let neural = Neural {
        method,
        encoding: encoder.encoding,
        block: (size / actions) as u32,
        cells: encoder.cells as u32,
        actions: actions as u32,
        replies: replies as u16,
        input_scale: SHRUNK.recip(),
        step_size: (config.schedule.step_size(learner.steps())).max(LEAST_SHARE * whole_step),
        largest_step: whole_step,
        ..own
    };

    // Departures are near unit size, by a power of two so that nothing is rounded.
    let gain = f32::from_bits(reward.to_bits() & f32::INFINITY.to_bits()).recip();
    let mut plan = Plan {
        settings: Settings {
            flags: if off_policy { Settings::OFF_POLICY } else { 0 },
            penalty: 1.0,
            ..Settings::default()
        },
        inputs: encoder.inputs,
        features: encoder.features,
        horizons: vec![Horizon {
            length: 1.0 - discount,
            ..Horizon::default()
        }],
        heads: vec![Head {
            kind: Head::SUM,
            gain,
            bounds: [f32::MIN, f32::MAX],
            recency: 1.0 - discount,
            ..Head::default()
        }],
        table: encoder.table,
        thetas: learner.network()?.weights_by_input().collect(),
        ..Plan::default()
    };
    let origin = learner
        .initial_network()
        .map(|it| it.weights_by_input().collect());
    plan.set_neural(neural, origin.unwrap_or_default());
    let mut model = plan.start()?;
    let mut pipeline = model.pipeline();
    pipeline.expect_rewards(-reward, reward);
    let weights = pipeline.weights();
    weights.units.fill([0.0, gain]);
    if let Ok(dual) = learner.dual_network() {
        (weights.duals.iter_mut().zip(dual.weights_by_input())).for_each(|(to, from)| *to = from);
    }
    Ok(model)
}
