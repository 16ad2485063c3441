//! The instructions that a Cortex-M0 takes for a step of the C99 export, under GCC 12 at `-Os`.
//!
//! Each stage's work is counted from the design, and priced by the constants here. They were fitted to
//! emulated runs of fitted models, the worst step with a margin. `tests/tests/c99/costs.rs` checks them.

use serde::Serialize;
use tinytd::pipeline::{
    Controller, Design, Dynamics, Ending, Feature, Head, Horizon, Neural, Settings,
};

/// A multiplication and an addition in a loop: in plain C, and in the assembly of a busy step.
const PLAIN_TERM: f64 = 193.0;
const TUNED_TERM: f64 = 57.0;
/// The same for a pass over the matrix, which holds half of its entries, and for a hidden weight.
const PLAIN_ENTRY: f64 = 159.0;
const TUNED_ENTRY: f64 = 56.0;
const PLAIN_WEIGHT: f64 = 180.0;
const TUNED_WEIGHT: f64 = 86.0;
/// The share of that which is saved for a feature that is often zero.
const SPARSE: f64 = 0.4;
/// A busy step has the products of least squares on 16 features.
const BUSY_PRODUCTS: usize = 512;
/// What a row takes beside its sums of products: once, and for each of the others.
const ROW: f64 = 800.0;
const INPUT: f64 = 125.0;
const FEATURE: f64 = 290.0;
const MEMORY: f64 = 50.0;
const WAVE: f64 = 1200.0;
const LOGARITHM: f64 = 2000.0;
const PROFILE: f64 = 2700.0;
const BIN: f64 = 225.0;
const HEAD: f64 = 650.0;
const MIXED_HEAD: f64 = 1500.0;
const WINDOW_HEAD: f64 = 4000.0;
const TIMED_HORIZON: f64 = 1050.0;
const INTERVAL: f64 = 10_200.0;
/// What learning adds for each head, and a survey for each input and feature.
const LEARNING_HEAD: f64 = 1000.0;
const SURVEYED: f64 = 500.0;
/// What a row that has waited adds for each head, and more for a window.
const RETIRED_HEAD: f64 = 2000.0;
const WINDOW_LESSON: f64 = 5300.0;
/// The share of regression's worst row that a terminal step takes, as it leaves the matrix alone.
const TERMINAL_SHARE: f64 = 0.2;
/// A division and a few products, for each column of the matrix that is worked on, and of a trace.
const COLUMN: f64 = 1440.0;
const TRACE: f64 = 540.0;
/// A value of the papers' network, each smooth unit in that, and each weight's step and projection.
const PAPERS_VALUE: f64 = 6000.0;
const SMOOTH_UNIT: f64 = 1000.0;
const DESCENDED: f64 = 80.0;
const PROJECTED: f64 = 350.0;
/// A controller's work for each grid, each action at its corners, each action, each waiting row and
/// each reading whose range it finds.
const GRID: f64 = 3750.0;
const CORNERS: f64 = 250.0;
const ACTION: f64 = 250.0;
const WAITING: f64 = 250.0;
const RANGE: f64 = 1700.0;
/// The share of a network's units that are on: in the mean, and at most.
const UNITS_ON: [f64; 2] = [0.5, 0.7];
/// How far a step may pass its count, as the time of the float routines varies with their operands.
const MARGIN: f64 = 1.1;
/// A byte that is saved, with a driver that copies words.
const SAVED_BYTE: usize = 32;
/// About 15 ms of a Cortex-M0 at 48 MHz.
const WORTH_SAVING: usize = 500_000;

/// Instructions for one call of `observe` that takes a row.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Instructions {
    /// In the mean.
    pub mean: usize,
    /// At most, when all the work that is done only now and then falls in one row.
    pub worst: usize,
}

impl Instructions {
    /// Of a design that is `learning`, or frozen.
    pub(crate) fn of(design: &Design<'_>, learning: bool) -> Self {
        let is_busy = is_busy(design, learning);
        let [mean, worst] = [false, true].map(|is_worst| {
            let work = Work {
                design,
                is_worst,
                is_busy,
            };
            work.answering() + when(learning, work.learning())
        });
        Self {
            mean: mean as usize,
            worst: (MARGIN * worst) as usize,
        }
    }
}

/// Whether a step has products enough to be worth the assembly's flash on a Cortex-M0 at `-Os`.
pub(crate) fn is_busy(design: &Design<'_>, learning: bool) -> bool {
    let matrix = usize::from(learning) * 2 * usize::from(design.settings.solved).pow(2);
    let weights = design.neural.iter().map(|neural| neural.shape().weights());
    let trunk = design.features.len() * usize::from(design.settings.units);
    matrix + trunk + weights.sum::<usize>() >= BUSY_PRODUCTS
}

/// Whether a step of `cheap` saves enough on one of `dear` to decide a tie between them. Smaller
/// savings are not worth the chance that the tie was luck.
pub(crate) fn is_far_cheaper(cheap: &Design<'_>, dear: &Design<'_>) -> bool {
    let [cheap, dear] = [cheap, dear].map(|it| Instructions::of(it, true).worst);
    4 * cheap <= 3 * dear && dear - cheap >= WORTH_SAVING
}

/// The instructions that saving so many `bytes` takes.
pub(crate) fn saving(bytes: usize) -> usize {
    SAVED_BYTE * bytes
}

/// The mean or the worst row of a design.
struct Work<'a> {
    design: &'a Design<'a>,
    is_worst: bool,
    is_busy: bool,
}

impl Work<'_> {
    fn answering(&self) -> f64 {
        let (design, [solved, heads]) = (self.design, self.sizes());
        let features = design.features.iter().map(|it| self.feature(it));
        let papers = design
            .neural
            .iter()
            .map(|it| f64::from(it.actions) * self.forward(it));
        ROW + INPUT * design.inputs.len() as f64
            + when(
                design.settings.has(Settings::TIMED),
                TIMED_HORIZON * design.horizons.len() as f64,
            )
            + when(design.settings.miss_rate > 0.0, INTERVAL * heads)
            + features.sum::<f64>()
            + WINDOW_HEAD * design.heads.iter().filter(|it| it.waits()).count() as f64
            + FEATURE * design.terms.len() as f64
            + heads
                * (HEAD
                    + when(design.settings.has(Settings::NETWORK), MIXED_HEAD)
                    + self.term() * (solved + self.outputs())
                    + papers.sum::<f64>())
            + self.hidden()
            + design
                .controller
                .iter()
                .map(|it| self.valuing(it))
                .sum::<f64>()
    }

    fn learning(&self) -> f64 {
        let (design, settings, [_, heads]) = (self.design, self.design.settings, self.sizes());
        let surveyed = (design.features.len() + 4 * design.inputs.len()) as f64;
        let papers = design
            .neural
            .iter()
            .map(|it| self.every(it.span.into(), self.descent(it)));
        let retiring = when(settings.pending > 0, self.retiring());
        heads * (LEARNING_HEAD + papers.sum::<f64>())
            + PROFILE * design.profiles.len() as f64
            + when(settings.has(Settings::SURVEYED), SURVEYED * surveyed)
            + self.least_squares()
            + when(self.is_worst, self.ending())
            + design
                .dynamics
                .iter()
                .map(|it| self.dynamics(it))
                .sum::<f64>()
            + self.every(settings.stride_rows.into(), retiring)
            + design
                .controller
                .iter()
                .map(|it| self.controlling(it))
                .sum::<f64>()
    }

    /// What a step adds that first ends an episode, in which all the rows that wait are learned from.
    fn ending(&self) -> f64 {
        let [terminal, _] = self.design.endings else {
            return 0.0;
        };
        let settings = self.design.settings;
        let is_sampled = settings.has(Settings::SAMPLED);
        // No row takes the place of one that has waited, which spares half of each head's work.
        let retired = self.retiring() - 0.5 * RETIRED_HEAD * self.design.heads.len() as f64;
        let last_step = match settings.has(Settings::LSTD) {
            true => self.least_squares(),
            false => TERMINAL_SHARE * self.least_squares(),
        };
        f64::from(settings.pending.saturating_sub(1))
            * (retired + when(is_sampled, self.least_squares()))
            + when(*terminal != Ending::NEVER && !is_sampled, last_step)
    }

    /// A controller's values, and its log-odds if it has them.
    fn valuing(&self, controller: &Controller) -> f64 {
        let tables = controller
            .tables(self.design.settings)
            .map(|size| when(size > 0, 1.0));
        (tables[0] + tables[1]) * self.table(controller.actions)
            + ACTION * f64::from(controller.actions)
    }

    /// Its step for the row that has waited longest. At worst, an episode ends and all take theirs.
    fn controlling(&self, controller: &Controller) -> f64 {
        let (lag, [values, _]) = (
            f64::from(controller.lag),
            controller.tables(self.design.settings),
        );
        let step = when(values > 0, self.table(controller.actions) + self.table(1))
            + ACTION * f64::from(controller.actions);
        let ranges = self.design.inputs.iter().filter(|it| it.spread == 0.0);
        RANGE * ranges.count() as f64
            + WAITING * lag
            + if self.is_worst {
                lag * (step + 0.5 * WAITING * lag)
            } else {
                step + WAITING * lag
            }
    }

    /// Reading or moving so many `actions` at the corners of every grid.
    fn table(&self, actions: u8) -> f64 {
        self.design.grids.len() as f64 * (GRID + CORNERS * f64::from(actions))
    }

    fn feature(&self, feature: &Feature) -> f64 {
        let profile = self.design.profiles.get(usize::from(feature.source));
        let own = match feature.kind {
            Feature::SINE | Feature::COSINE | Feature::DIRECTION => WAVE,
            Feature::DISTANCE | Feature::APPROACH | Feature::CLEARANCE => LOGARITHM,
            Feature::WITHIN => PROFILE + 2.0 * BIN * f64::from(feature.parameter),
            Feature::BEHIND => PROFILE,
            Feature::AHEAD => {
                // Bins are added until their weight is a fiftieth.
                let bins = libm::log(0.02) / libm::log(feature.parameter.into()).min(-1e-6);
                PROFILE + BIN * bins.min(profile.map_or(0.0, |it| it.bins.into()))
            }
            _ => 0.0,
        };
        let is_timed = self.design.settings.has(Settings::TIMED);
        FEATURE
            + own
            + when(
                feature.remembers(),
                MEMORY * if is_timed { 1.5 } else { 1.0 },
            )
    }

    fn least_squares(&self) -> f64 {
        let (settings, [solved, heads]) = (self.design.settings, self.sizes());
        let horizons = self.design.horizons.iter();
        let discounts = horizons.filter(|it| it.kind == Horizon::DISCOUNT).count() as f64;
        let (row, renewal) = if settings.has(Settings::LSTD) {
            let inverse = discounts * solved * ((self.term() + PLAIN_TERM) * solved + COLUMN);
            (1.35 * inverse + 3.0 * self.term() * heads * solved, inverse)
        } else {
            // A renewal's two passes skip the columns before its feature.
            let passes = if self.is_worst && !settings.renews_in_two_rows() {
                2.0
            } else {
                1.0
            };
            let traces = solved * (TRACE * discounts + self.term() * heads);
            (
                (1.0 + discounts) * self.pass() + traces,
                passes * self.pass(),
            )
        };
        let rows = if settings.has(Settings::SAMPLED) {
            settings.stride_rows.into()
        } else {
            1.0
        };
        self.every(
            rows,
            row + self.every(
                settings.renewal.into(),
                renewal + self.term() * heads * solved,
            ),
        )
    }

    /// Learning from a row that has waited.
    fn retiring(&self) -> f64 {
        let (settings, [solved, heads]) = (self.design.settings, self.sizes());
        let is_sampled = |head: &&Head| {
            self.design.horizons[usize::from(head.horizon)].kind != Horizon::DISCOUNT
        };
        let windows = self.design.heads.iter().filter(is_sampled).count() as f64;
        let outcomes =
            self.pass() + self.term() * solved * (1.0 + 2.0 * windows) + WINDOW_LESSON * windows;
        let passes = if settings.has(Settings::OFF_POLICY) {
            6.0
        } else {
            2.0
        };
        let output = self.hidden() + self.term() * self.outputs() * (1.0 + passes * heads);
        let hidden = heads * self.hidden() * UNITS_ON[usize::from(self.is_worst)];
        RETIRED_HEAD * heads
            + when(windows > 0.0, outcomes)
            + when(settings.has(Settings::OUTPUT_LEARNS), output)
            + when(settings.has(Settings::HIDDEN_LEARNS), hidden)
    }

    fn dynamics(&self, dynamics: &Dynamics) -> f64 {
        let [terms, responses] = [dynamics.terms, dynamics.responses].map(f64::from);
        let step = 2.0 * terms * (self.term() * (terms + responses) + COLUMN);
        self.every((dynamics.step / dynamics.row).into(), step)
    }

    /// One value of the papers' network.
    fn forward(&self, neural: &Neural) -> f64 {
        let (width, depth) = (f64::from(neural.width), f64::from(neural.depth));
        let inputs = if neural.encoding == Neural::GRID {
            1
        } else {
            neural.block
        };
        PAPERS_VALUE
            + self.term() * width * (f64::from(inputs) + 1.0 + (depth - 1.0) * width)
            + when(neural.activation != 0, SMOOTH_UNIT * width * depth)
    }

    /// One of its steps. At worst that must be projected.
    fn descent(&self, neural: &Neural) -> f64 {
        let (values, networks) = if neural.method == Neural::GTD {
            (3.0, 2.0)
        } else {
            (1.0, 1.0)
        };
        let projection = PROJECTED * networks * self.design.origin.len() as f64;
        values
            * (self.forward(neural)
                + DESCENDED * self.design.origin.len() as f64 / f64::from(neural.actions))
            + when(self.is_worst, projection)
    }

    /// What is done once in so many `rows`.
    fn every(&self, rows: f64, cost: f64) -> f64 {
        cost / if self.is_worst { 1.0 } else { rows.max(1.0) }
    }

    /// Adding a row to the matrix's factors, or solving by them.
    fn pass(&self) -> f64 {
        let [solved, _] = self.sizes();
        solved * (self.price(PLAIN_ENTRY, TUNED_ENTRY) * self.filled(solved as usize) + COLUMN)
    }

    /// The solved features, and the heads.
    fn sizes(&self) -> [f64; 2] {
        [
            self.design.settings.solved.into(),
            self.design.heads.len() as f64,
        ]
    }

    /// A pass through the network's hidden weights.
    fn hidden(&self) -> f64 {
        let weights =
            self.filled(self.design.features.len()) * f64::from(self.design.settings.units);
        self.price(PLAIN_WEIGHT, TUNED_WEIGHT) * weights
    }

    /// So many of the first features, where one that is often zero counts for less.
    fn filled(&self, count: usize) -> f64 {
        let is_sparse = |it: &&Feature| matches!(it.kind, Feature::RAMP | Feature::PRODUCT);
        count as f64
            - SPARSE
                * self
                    .design
                    .features
                    .iter()
                    .take(count)
                    .filter(is_sparse)
                    .count() as f64
    }

    /// A product in a sum.
    fn term(&self) -> f64 {
        self.price(PLAIN_TERM, TUNED_TERM)
    }

    fn price(&self, plain: f64, tuned: f64) -> f64 {
        if self.is_busy { tuned } else { plain }
    }

    /// Its output weights for one head.
    fn outputs(&self) -> f64 {
        let settings = self.design.settings;
        let weights = self.design.features.len() + usize::from(settings.units);
        when(settings.has(Settings::NETWORK), weights as f64)
    }
}

fn when(condition: bool, cost: f64) -> f64 {
    if condition { cost } else { 0.0 }
}
