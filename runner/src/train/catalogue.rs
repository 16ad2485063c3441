//! Every feature that a model of a task might have, in named groups.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use tinytd::pipeline::{Feature, FeatureKind, Head, Period, Profile, Settings};

use super::countdown::has_distance;
use super::knots::Knots;
use super::periods::Cycle;
use super::plan::{Plan, feature};
use super::sample::Sample;
use super::select::screen;
use super::targets::{Targets, time_scale, time_scales};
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
/// This many inputs may switch a tested input's broken line, as a load does a battery's.
const SWITCHES: usize = 2;
/// The time since an event fades over each of these many windows, and its share is taken over these.
const SINCE_SPANS: [f64; 4] = [0.25, 1.0, 4.0, 16.0];
const SHARE_SPANS: [f64; 2] = [1.0, 8.0];
/// A slow trend is too stale for the end of a countdown, so there are also these parts of a window.
const QUICK_SPANS: [f64; 2] = [1.0 / 32.0, 1.0 / 128.0];
/// A distance counts as at least this many spreads.
const LEAST_DISTANCE: f64 = 0.01;
/// How far a profile's bins move in one period: it remembers about the last seven.
const PROFILE_RATE: f32 = 0.15;
/// An event is on or off, which is noisier, so its profile remembers ten.
const EVENT_RATE: f32 = 0.1;
/// These bring the logarithm of a countdown, and a share from 0 to 1, to about unit size.
const LOGARITHM_GAIN: f32 = 0.7;
const PAST_GAIN: f32 = 2.0;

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

/// The features of a window's test.
pub(super) struct Event {
    /// How far off the threshold is, and how long the test has held.
    pub distance: Group,
    /// When the main trend meets it, and when quicker trends and the recent movement would.
    pub line: Group,
    pub other_lines: Group,
    /// The time since the event, and how often the test has held.
    pub past: Group,
    /// For each cycle, how much of the coming window the event usually takes.
    pub profiles: Vec<Group>,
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
    /// One for each window with a test.
    pub events: Vec<Event>,
    /// A tested input's ramps, each times a ramp of another input.
    pub switched: Group,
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
        let inputs = task.subjects();
        let subjects = inputs
            .iter()
            .map(|&input| maker.subject(input, cycles, bins));
        let subjects: Vec<Subject> = subjects.collect();

        let scale = time_scales(task).typical;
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
        let tested = (0..task.heads.len())
            .filter(|&head| task.heads[head].kind == Head::TIME && task.subject(head).is_some());
        let events = tested.map(|head| maker.event(head, cycles, bins)).collect();

        let switches =
            others
                .iter()
                .take(SWITCHES)
                .flat_map(|other| match other.ramps.is_empty() {
                    true => other.level.clone(),
                    false => other.ramps.clone(),
                });
        let tested = subjects.iter().find(|subject| subject.is_tested);
        let ramps = tested.map_or(0..0, |subject| subject.ramps.clone());
        let switched = maker.add(switches.flat_map(|switch| {
            ramps
                .clone()
                .map(move |ramp| feature(Feature::PRODUCT, ramp, switch as f32))
        }));

        let mut plan = maker.plan;
        let mut sample = Sample::standardising(task, &mut plan)?;
        for column in others.iter().flat_map(|other| other.trends.clone()) {
            plan.features[column].gain *= TREND_SIZE;
            sample.scale(column, TREND_SIZE);
        }
        let catalogue = Self {
            plan,
            subjects,
            others,
            harmonics,
            age,
            events,
            switched,
        };
        Ok((catalogue, sample))
    }

    /// `columns`, with the factors of each product before it. A feature that reads a trend or an
    /// activity comes straight after that.
    pub fn with_factors(&self, columns: Vec<usize>) -> Vec<usize> {
        let features = &self.plan.features;
        let reads = |at: &usize| {
            matches!(
                features[*at].kind,
                Feature::REACH | Feature::APPROACH | Feature::CLEARANCE
            )
        };
        let mut complete = Vec::new();
        for column in columns {
            let feature = &features[column];
            let read = (0..column)
                .rfind(|at| !reads(at))
                .filter(|_| reads(&column));
            let factors = [feature.source.into(), feature.parameter as usize];
            let factors = factors
                .into_iter()
                .filter(|_| feature.kind == Feature::PRODUCT);
            for needed in factors.chain(read) {
                if !complete.contains(&needed) {
                    complete.push(needed);
                }
            }
            if !complete.contains(&column) {
                let after = complete.iter().position(|&at| Some(at) == read);
                complete.insert(after.map_or(complete.len(), |place| place + 1), column);
            }
        }
        complete
    }

    /// A plan with only the features at `columns`.
    pub fn plan_of(&self, columns: &[usize]) -> Plan {
        let mut plan = Plan {
            features: columns.iter().map(|&at| self.plan.features[at]).collect(),
            ..self.plan.clone()
        };
        let place = |factor: usize| columns.iter().take_while(|&&at| at != factor).count();
        for product in plan
            .features
            .iter_mut()
            .filter(|feature| feature.kind == Feature::PRODUCT)
        {
            product.source = place(product.source.into()) as u16;
            product.parameter = place(product.parameter as usize) as f32;
        }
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
                _ => (1.1 * row, row + SLOWEST_BAND * longest),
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
        let own = (0..task.heads.len()).filter(|&head| task.subject(head) == Some(input));
        let (sampled, discounted): (Vec<usize>, _) = own.partition(|&head| task.is_sampled(head));
        let lengths = |heads: Vec<usize>| {
            heads
                .into_iter()
                .map(|head| task.length(head))
                .sorted_by(f64::total_cmp)
                .dedup()
                .collect_vec()
        };
        let (sampled, discounted) = (lengths(sampled), lengths(discounted));
        let behind = [(shortest - 1.0) / 4.0, longest - 1.0];
        let profiles = (0..cycles.len()).map(|period| {
            self.profile(
                input,
                [&discounted, &sampled, &behind],
                (cycles, period),
                bins,
            )
        });
        let profiles = profiles.collect();
        let is_tested = (0..task.heads.len())
            .any(|head| task.heads[head].waits() && task.subject(head) == Some(input));
        let knots = Knots::of(task, input);
        Subject {
            level: self.add(levels(task, input)),
            bands: bands.into(),
            activity: self.add([moving(task, Feature::ACTIVITY, input, shortest - 1.0)]),
            ramps: self.add(if is_tested {
                knots.fine()
            } else {
                knots.by_rows()
            }),
            is_tested,
            profiles,
        }
    }

    fn event(&mut self, head: usize, cycles: &[Cycle], bins: usize) -> Event {
        let (task, record) = (self.task, &self.task.heads[head]);
        let (horizon, input, window) = (
            usize::from(record.horizon),
            usize::from(record.input),
            task.length(head),
        );
        let is_number = has_distance(task, head);
        let numeric = |features: Vec<Feature>| features.into_iter().filter(move |_| is_number);
        let least = (LEAST_DISTANCE * f64::from(task.inputs[input].spread)).max(1e-20);
        // Only a log can give the unit of a distance.
        let distance = Some(feature(Feature::DISTANCE, horizon, least as f32))
            .filter(|_| !task.settings.has(Settings::SURVEYED));
        let lasting = Some(task.tests[horizon].lasting).filter(|&lasting| lasting > 0.0);
        let held = lasting.map(|lasting| Feature {
            gain: 2.0 / lasting,
            ..feature(Feature::HELD, horizon, 0.0)
        });
        let logarithm = |kind, span: f64| Feature {
            centre: 1.0,
            gain: LOGARITHM_GAIN,
            ..feature(kind, horizon, span.min(1.0) as f32)
        };
        let [trend, reach] = reach(task, head);
        let mut other_lines = vec![
            moving(task, Feature::ACTIVITY, input, window),
            logarithm(Feature::CLEARANCE, window.sqrt().recip()),
        ];
        for span in QUICK_SPANS
            .into_iter()
            .filter(|span| span * window >= task.pace.shortest())
        {
            other_lines.extend([
                moving(task, Feature::TREND, input, span * window),
                logarithm(Feature::APPROACH, span),
            ]);
        }
        let past = |kind, span: &f64| Feature {
            gain: PAST_GAIN,
            ..moving(task, kind, horizon, span * window)
        };
        let since = SINCE_SPANS.iter().map(|span| past(Feature::SINCE, span));
        let table = task.inputs.len() + horizon;
        Event {
            distance: self.add(numeric(distance.into_iter().collect()).chain(held)),
            line: self.add(numeric(vec![
                trend,
                reach,
                logarithm(Feature::APPROACH, reach.parameter.into()),
            ])),
            other_lines: self.add(numeric(other_lines)),
            past: self.add(since.chain(SHARE_SPANS.iter().map(|span| past(Feature::SHARE, span)))),
            profiles: (0..cycles.len())
                .map(|period| {
                    self.profile(
                        table,
                        [&[], &[window / 4.0, window], &[]],
                        (cycles, period),
                        bins,
                    )
                })
                .collect(),
        }
    }

    /// A profile of an input: what lies ahead over each of some horizons, what comes within each of
    /// some spans, and what it expected over each of some in the past. All are in rows.
    fn profile(
        &mut self,
        input: usize,
        [horizons, spans, behind]: [&[f64]; 3],
        (cycles, period): (&[Cycle], usize),
        bins: usize,
    ) -> Group {
        let (task, index, cycle) = (self.task, self.plan.profiles.len(), &cycles[period]);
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
            rate: if input >= task.inputs.len() {
                EVENT_RATE
            } else {
                PROFILE_RATE
            },
        });
        let discount = |scale: &f64| libm::pow(1.0 - 1.0 / scale, cycle.rows / bins) as f32;
        let ahead = horizons
            .iter()
            .map(|scale| feature(Feature::AHEAD, index, discount(scale)));
        // Whole periods add the same at any phase.
        let within = spans.iter().map(|rows| {
            feature(
                Feature::WITHIN,
                index,
                (rows % cycle.rows * bins / cycle.rows) as f32,
            )
        });
        let behind = behind
            .iter()
            .map(|&span| moving(task, Feature::BEHIND, index, span));
        self.add(ahead.chain(within).chain(behind))
    }

    fn other(&mut self, input: usize, scale: f64, is_favoured: bool) -> Other {
        let task = self.task;
        let wraps = task.inputs[input].turn > 0.0;
        let group = |kind, spans: [f64; 3], is_wanted: bool| {
            let features = spans.map(|span| moving(task, kind, input, span * scale));
            features.into_iter().filter(move |_| is_wanted)
        };
        let knots = is_favoured.then(|| Knots::of(task, input));
        Other {
            level: self.add(levels(task, input)),
            trends: self.add(group(Feature::TREND, TREND_SPANS, is_favoured)),
            averages: self.add(group(
                Feature::AVERAGE,
                AVERAGE_SPANS,
                is_favoured && !wraps,
            )),
            ramps: self.add(knots.iter().flat_map(Knots::by_rows)),
            is_discrete: knots.is_some_and(|knots| knots.is_discrete()),
        }
    }
}

/// A feature with a moving average whose time constant is so many `rows`.
pub(super) fn moving(task: &Task<'_>, kind: FeatureKind, source: usize, rows: f64) -> Feature {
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
