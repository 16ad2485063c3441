//! Every feature that a model of a task might have, in named groups.

use std::ops::Range;

use anyhow::Result;
use tinytd::pipeline::{Feature, Head, Period, Profile};

use super::knob;
use super::periods::Cycle;
use super::plan::Plan;
use super::sample::Sample;
use super::targets::{Targets, time_scale};
use crate::stats;
use crate::task::Task;

/// How many bands a subject's history may be split into, from rich to lean.
pub(super) const BAND_COUNTS: [usize; 4] = [8, 5, 3, 2];
/// The slowest band spans this many horizons.
const SLOWEST_BAND: f64 = 4.0;
/// The time constants of other inputs' trends, and of their averages, in horizons.
const TREND_SPANS: [f64; 3] = [0.125, 0.5, 2.0];
const AVERAGE_SPANS: [f64; 3] = [0.25, 1.0, 8.0];
/// The size of those trends. Few of them matter, and a smaller feature bears a heavier penalty.
const TREND_SIZE: f32 = 0.5;
/// In a wider log, only this many inputs get more than a level.
const FAVOURED: usize = 32;
/// The pieces of a broken line. An input with up to `MOST_LEVELS` values has a knot at each.
const PIECES: usize = 8;
const MOST_LEVELS: usize = 32;
/// Rows on which knots are placed and inputs are screened.
const SCREENED_ROWS: usize = 20_000;
/// How far a profile's bins move in one period: it remembers about the last seven.
const PROFILE_RATE: f32 = 0.15;

/// Places in the catalogue's list of features.
pub(super) type Group = Range<usize>;

/// The features of an input that a question is about.
pub(super) struct Subject {
    pub level: Group,
    /// One group for each of `BAND_COUNTS`.
    pub bands: Vec<Group>,
    pub activity: Group,
    pub ramps: Group,
    /// Whether a window waits for it to pass a threshold, near which a straight line will not do.
    pub is_tested: bool,
    /// For each cycle, what its profile says.
    pub profiles: Vec<Group>,
}

/// The features of any other input.
pub(super) struct Other {
    pub level: Group,
    pub trends: Group,
    pub averages: Group,
    pub ramps: Group,
    /// Whether its ramps give each of its values a weight of its own.
    pub is_discrete: bool,
}

pub(super) struct Catalogue {
    /// Has all the features, of which the first is the constant.
    pub plan: Plan,
    pub subjects: Vec<Subject>,
    /// The likeliest to matter first.
    pub others: Vec<Other>,
    /// For each cycle, its first two harmonics.
    pub harmonics: Vec<Group>,
    pub age: Group,
    /// For each window with a test, where a straight line meets it.
    pub reaches: Vec<Group>,
}

impl Catalogue {
    /// Lists and standardises the features. A profile has at most `bins`.
    pub fn new(
        task: &Task<'_>,
        mut plan: Plan,
        targets: &Targets,
        cycles: &[Cycle],
        bins: usize,
    ) -> Result<(Self, Sample)> {
        plan.features = vec![feature(Feature::CONSTANT, 0, 0.0)];
        plan.periods = cycles
            .iter()
            .map(|cycle| cycle.period)
            .collect::<Vec<Period>>();
        let mut maker = Maker { task, plan };
        let heads = 0..task.heads.len();
        let mut inputs: Vec<usize> = heads
            .clone()
            .filter_map(|head| task.subject(head))
            .collect();
        inputs.sort_unstable();
        inputs.dedup();
        let subjects = inputs
            .iter()
            .map(|&input| maker.subject(input, cycles, bins));
        let subjects = subjects.collect();

        let scales: Vec<f64> = heads
            .clone()
            .map(|head| time_scale(task, head).ln())
            .collect();
        let scale = stats::mean(&scales).exp();
        let mut others: Vec<usize> = (0..task.inputs.len())
            .filter(|i| !inputs.contains(i))
            .collect();
        screen(task, targets, &mut others);
        let others = others.iter().enumerate();
        let others = others.map(|(rank, &input)| maker.other(input, scale, rank < FAVOURED));
        let others: Vec<Other> = others.collect();

        let harmonics = (0..cycles.len()).map(|period| {
            let pair =
                |number| [Feature::SINE, Feature::COSINE].map(|kind| feature(kind, period, number));
            let waves = [1.0, 2.0].into_iter().flat_map(pair);
            maker.add(waves.map(|wave| Feature { gain: 1.5, ..wave }))
        });
        let harmonics = harmonics.collect();
        let life = task.len() as f64 / task.parts.len().max(1) as f64 * task.pace.row();
        let age = maker.add([Feature {
            gain: (1.0 / life.max(1.0)) as f32,
            ..feature(Feature::AGE, 0, 0.0)
        }]);
        let tested = heads
            .filter(|&head| task.heads[head].kind == Head::TIME && task.subject(head).is_some());
        let reaches = tested.map(|head| maker.add(reach(task, head))).collect();

        let mut plan = maker.plan;
        let mut sample = Sample::standardising(task, &mut plan)?;
        for column in others.iter().flat_map(|other| other.trends.clone()) {
            let size = knob("TG", TREND_SIZE.into()) as f32;
            plan.features[column].gain *= size;
            sample.scale(column, size);
        }
        let catalogue = Self {
            plan,
            subjects,
            others,
            harmonics,
            age,
            reaches,
        };
        Ok((catalogue, sample))
    }

    /// A plan with only the features at `columns`.
    pub fn plan_of(&self, columns: &[usize]) -> Plan {
        let mut plan = Plan {
            features: columns.iter().map(|&at| self.plan.features[at]).collect(),
            ..self.plan.clone()
        };
        plan.prune();
        plan
    }
}

struct Maker<'a> {
    task: &'a Task<'a>,
    plan: Plan,
}

impl Maker<'_> {
    fn add(&mut self, features: impl IntoIterator<Item = Feature>) -> Group {
        let start = self.plan.features.len();
        self.plan.features.extend(features);
        start..self.plan.features.len()
    }

    fn subject(&mut self, input: usize, cycles: &[Cycle], bins: usize) -> Subject {
        let task = self.task;
        let heads = (0..task.heads.len()).filter(|&head| task.subject(head) == Some(input));
        let mut scales: Vec<f64> = heads.map(|head| time_scale(task, head)).collect();
        scales.sort_by(f64::total_cmp);
        scales.dedup();
        let (shortest, longest) = (scales[0], scales[scales.len() - 1]);
        let bands = BAND_COUNTS.map(|count| {
            // The fastest band is nearly the last step's change.
            let row = task.pace.shortest();
            let (first, last) = match count {
                2 => (row + shortest / 4.0, row + longest),
                3 => (row + shortest / 16.0, row + 2.0 * longest),
                _ => (1.1 * row, row + knob("SLOW", SLOWEST_BAND) * longest),
            };
            self.add((0..count).map(|band| {
                let span = first * libm::pow(last / first, band as f64 / (count - 1) as f64);
                let kind = if band == 0 {
                    Feature::TREND
                } else {
                    Feature::BAND
                };
                moving(task, kind, input, span - row)
            }))
        });
        let profiles = (cycles.iter().enumerate())
            .map(|(period, cycle)| self.profile(input, &scales, period, cycle, bins));
        let profiles = profiles.collect();
        Subject {
            level: self.add(levels(task, input)),
            bands: bands.into(),
            activity: self.add([moving(task, Feature::ACTIVITY, input, shortest - 1.0)]),
            ramps: self.add(ramps(task, input, &knots(task, input, task.rows()).0)),
            is_tested: (0..task.heads.len())
                .any(|head| task.heads[head].waits() && task.subject(head) == Some(input)),
            profiles,
        }
    }

    /// A profile of an input: what lies ahead at each time scale, and what it expected of late.
    fn profile(
        &mut self,
        input: usize,
        scales: &[f64],
        period: usize,
        cycle: &Cycle,
        bins: usize,
    ) -> Group {
        let (task, index) = (self.task, self.plan.profiles.len());
        // A design's tables of profiles end at 32.
        if index == 32 {
            return 0..0;
        }
        let rows_per_bin = (cycle.rows / (bins * cycle.detail) as f64).max(1.0);
        // Bins of whole rows see the same rows in every period.
        let rows_per_bin = if cycle.rows < 1000.0 {
            (rows_per_bin - 0.01).ceil()
        } else {
            rows_per_bin
        };
        let bins = (cycle.rows / rows_per_bin).round().max(1.0);
        self.plan.profiles.push(Profile {
            input: input as u16,
            period: period as u16,
            start: (self.plan.profiles.iter().map(|profile| profile.bins)).sum(),
            bins: bins as u16,
            rate: knob("PRATE", PROFILE_RATE.into()) as f32,
        });
        let discount = |scale: &f64| libm::pow(1.0 - 1.0 / scale, cycle.rows / bins) as f32;
        let ahead = scales
            .iter()
            .map(|scale| feature(Feature::AHEAD, index, discount(scale)));
        let behind = [(scales[0] - 1.0) / 4.0, scales[scales.len() - 1] - 1.0];
        self.add(ahead.chain(behind.map(|span| moving(task, Feature::BEHIND, index, span))))
    }

    fn other(&mut self, input: usize, scale: f64, is_favoured: bool) -> Other {
        let task = self.task;
        let wraps = task.inputs[input].turn > 0.0;
        let group = |kind, spans: [f64; 3], is_wanted: bool| {
            let features = spans.map(|span| moving(task, kind, input, span * scale));
            features.into_iter().filter(move |_| is_wanted)
        };
        let (knots, is_discrete) = match is_favoured {
            true => knots(task, input, task.rows()),
            false => (Vec::new(), false),
        };
        Other {
            level: self.add(levels(task, input)),
            trends: self.add(group(Feature::TREND, TREND_SPANS, is_favoured)),
            averages: self.add(group(
                Feature::AVERAGE,
                AVERAGE_SPANS,
                is_favoured && !wraps,
            )),
            ramps: self.add(ramps(task, input, &knots)),
            is_discrete,
        }
    }
}

pub(super) fn feature(kind: u16, source: usize, parameter: f32) -> Feature {
    Feature {
        kind,
        source: source as u16,
        parameter,
        centre: 0.0,
        gain: 1.0,
    }
}

/// A feature with a moving average whose time constant is so many `rows`.
pub(super) fn moving(task: &Task<'_>, kind: u16, source: usize, rows: f64) -> Feature {
    /// A guess at how much less than its level an input moves, for one that has not moved yet.
    const GAIN: f32 = 3.0;
    let least = 0.1 * task.pace.shortest();
    Feature {
        gain: if kind == Feature::AVERAGE { 1.0 } else { GAIN },
        ..feature(kind, source, task.pace.memory(rows.max(least)))
    }
}

/// An input as it stands. A direction takes a sine and a cosine.
pub(super) fn levels(task: &Task<'_>, input: usize) -> Vec<Feature> {
    match task.inputs[input].turn > 0.0 {
        true => [0.0, 0.25]
            .map(|lead| feature(Feature::DIRECTION, input, lead))
            .into(),
        false => vec![feature(Feature::LEVEL, input, 0.0)],
    }
}

/// A trend, and where it meets the threshold of a head's window.
pub(super) fn reach(task: &Task<'_>, head: usize) -> [Feature; 2] {
    let (record, scale) = (&task.heads[head], time_scale(task, head));
    let span = (scale / task.length(head)) as f32;
    [
        moving(task, Feature::TREND, record.input.into(), scale),
        feature(Feature::REACH, record.horizon.into(), span),
    ]
}

/// The knots for an input on `rows`, in spreads from its centre, and whether each of its values
/// is one. An input that has not varied gets some for when it does.
pub(super) fn knots(
    task: &Task<'_>,
    input: usize,
    rows: impl Iterator<Item = usize>,
) -> (Vec<f32>, bool) {
    let scaling = &task.inputs[input];
    if scaling.spread == 0.0 {
        return (vec![-1.5, -0.5, 0.5, 1.5], false);
    }
    let rows = rows.step_by(task.len().div_ceil(SCREENED_ROWS) | 1);
    let mut values: Vec<f32> = (rows.filter(|&row| task.is_usable(row)))
        .map(|row| (task.dataset.row(row).readings[input] - scaling.centre) / scaling.spread)
        .filter(|value| value.is_finite())
        .collect();
    values.sort_by(f32::total_cmp);
    let quantile = |knot| {
        values
            .get(knot * values.len().saturating_sub(1) / PIECES)
            .copied()
    };
    let mut knots: Vec<f32> = (0..=PIECES).filter_map(quantile).collect();
    let count = values.len();
    values.dedup();
    let is_discrete = values.len() <= MOST_LEVELS.min(count / 2);
    knots.dedup();
    (if is_discrete { values } else { knots }, is_discrete)
}

/// A broken line through `knots`. With two, that is the level itself, and there is none.
pub(super) fn ramps(task: &Task<'_>, input: usize, knots: &[f32]) -> Vec<Feature> {
    let ramp = |pair: &[f32]| Feature {
        centre: 0.5 * (pair[0] + pair[1]),
        gain: 2.0 / (pair[1] - pair[0]).max(1e-6),
        ..feature(Feature::RAMP, input, 0.0)
    };
    let is_bent = knots.len() > 2 && task.inputs[input].turn == 0.0;
    knots.windows(2).filter(|_| is_bent).map(ramp).collect()
}

/// Orders `inputs` by how well each one's level or last change goes with any target.
pub(super) fn screen(task: &Task<'_>, targets: &Targets, inputs: &mut [usize]) {
    let mut relevance = vec![0.0; task.inputs.len()];
    for target in targets.heads() {
        let rows = task.rows().step_by(task.len().div_ceil(SCREENED_ROWS) | 1);
        let rows: Vec<usize> = rows
            .filter(|&row| row > 0 && target[row].is_finite())
            .collect();
        let mean = rows.iter().map(|&row| f64::from(target[row])).sum::<f64>() / rows.len() as f64;
        // For each input, Σxy and Σx² of its level and of its change.
        let mut sums = vec![[(0.0, 0.0); 2]; task.inputs.len()];
        for &row in &rows {
            let (now, before) = (
                task.dataset.row(row).readings,
                task.dataset.row(row - 1).readings,
            );
            for (input, sums) in sums.iter_mut().enumerate() {
                let xs = [
                    now[input] - task.inputs[input].centre,
                    now[input] - before[input],
                ];
                for (x, sum) in xs
                    .map(f64::from)
                    .into_iter()
                    .zip(sums)
                    .filter(|x| x.0.is_finite())
                {
                    *sum = (sum.0 + x * (f64::from(target[row]) - mean), sum.1 + x * x);
                }
            }
        }
        for (relevance, sums) in relevance.iter_mut().zip(sums) {
            let explained = sums.map(|(products, squares)| products * products / squares);
            *relevance = explained.into_iter().fold(*relevance, f64::max);
        }
    }
    inputs.sort_by(|&a, &b| relevance[b].total_cmp(&relevance[a]));
}
