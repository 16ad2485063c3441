//! Features for a box of real numbers: functions of each reading, and products of two of those.
//!
//! A reading's functions are its level, its square, and tents at knots across its range. So the
//! features hold every quadratic, and as much finer detail as there is room for.

use tinytd::pipeline::{Feature, Input};

use crate::train::knots::tent;

/// The most functions of one reading.
const MOST_FUNCTIONS: usize = 24;
/// A feature is left out if the earlier ones explain all but this share of its sum of squares.
/// Least squares in f32 could not tell it from them.
const NOVELTY: f64 = 1e-5;

/// Features, and what each adds to the earlier ones on some observations.
pub(super) struct Basis {
    pub features: Vec<Feature>,
    /// The values of each feature.
    columns: Vec<Vec<f64>>,
    /// Orthonormal vectors with the same span.
    axes: Vec<Vec<f64>>,
}

/// How many features every quadratic in so many `readings` takes.
pub(super) fn quadratics(readings: usize) -> usize {
    (readings + 1) * (readings + 2) / 2
}

/// A constant, and each reading taken from its familiar range to ±1.
pub(super) fn levels(inputs: &[Input]) -> Vec<Feature> {
    let constant = Feature {
        kind: Feature::CONSTANT,
        gain: 1.0,
        ..Feature::default()
    };
    let level = |(source, input): (usize, &Input)| {
        let [low, high] = input.familiar.map(|x| (x - input.centre) / input.spread);
        Feature {
            kind: Feature::LEVEL,
            source: source as u16,
            parameter: 0.0,
            centre: 0.5 * (low + high),
            gain: 2.0 / (high - low).max(1.0),
        }
    };
    let levels = inputs.iter().enumerate().map(level);
    [constant].into_iter().chain(levels).collect()
}

impl Basis {
    /// Up to `room` features, which is enough for the [`quadratics`], less those that add nothing
    /// on these `observations`.
    pub fn new(inputs: &[Input], observations: &[&[f32]], room: usize) -> Self {
        let count = inputs.len();
        let pairs = count * (count - 1) / 2;
        let size = |paired: usize, all: usize| 1 + count * all + pairs * paired * paired;
        let most = |fits: &dyn Fn(usize) -> bool| (1..=MOST_FUNCTIONS).rfind(|&n| fits(n));
        // Products take the room first, but for one square of each reading.
        let paired = most(&|n| size(n, n.max(2)) <= room).unwrap_or(1);
        let functions = most(&|n| size(paired, n) <= room).unwrap_or(2);
        let functions = if paired > 2 { paired } else { functions };

        let mut basis = Self {
            features: Vec::new(),
            columns: Vec::new(),
            axes: Vec::new(),
        };
        let mut of_each = Vec::new();
        for feature in levels(inputs) {
            let (source, input) = (feature.source as usize, inputs[feature.source as usize]);
            let value = |observation: &&[f32]| match feature.kind {
                Feature::CONSTANT => 1.0,
                _ => {
                    let level = (observation[source] - input.centre) / input.spread;
                    f64::from((level - feature.centre) * feature.gain)
                }
            };
            let column: Vec<f64> = observations.iter().map(value).collect();
            if feature.kind == Feature::CONSTANT {
                basis.offer(feature, column);
            } else if input.familiar[0] == input.familiar[1] {
                // A reading that was still in the sample may move later.
                basis.push(feature, column);
            } else {
                of_each.extend(basis.offer(feature, column).map(|level| vec![level]));
            }
        }
        for functions in &mut of_each {
            functions.extend(basis.offer_product(functions[0], functions[0]));
        }
        basis.offer_products(&of_each, 0..1);
        let knots = functions - 2;
        for functions in &mut of_each {
            let level = functions[0];
            functions.extend((1..=knots).filter_map(|knot| basis.offer_tent(level, knot, knots)));
        }
        basis.offer_products(&of_each, 1..paired);
        basis
    }

    /// Offers the products of two readings' functions, the later of which has a place in `ranks`.
    fn offer_products(&mut self, of_each: &[Vec<usize>], ranks: std::ops::Range<usize>) {
        for (index, first) in of_each.iter().enumerate() {
            for second in &of_each[..index] {
                for (i, &a) in first.iter().enumerate() {
                    for (j, &b) in second.iter().enumerate() {
                        if ranks.contains(&i.max(j)) {
                            self.offer_product(a, b);
                        }
                    }
                }
            }
        }
    }

    fn offer_product(&mut self, a: usize, b: usize) -> Option<usize> {
        let feature = Feature {
            kind: Feature::PRODUCT,
            source: a as u16,
            parameter: b as f32,
            centre: 0.0,
            gain: 1.0,
        };
        let pairs = self.columns[a].iter().zip(&self.columns[b]);
        self.offer(feature, pairs.map(|(a, b)| a * b).collect())
    }

    /// Offers the tent at one of so many `knots`, which lie evenly inside the range of a `level`.
    fn offer_tent(&mut self, level: usize, knot: usize, knots: usize) -> Option<usize> {
        let spacing = 2.0 / (knots + 1) as f32;
        let (place, scaling) = (knot as f32 * spacing - 1.0, self.features[level]);
        let centre = scaling.centre + place / scaling.gain;
        let feature = tent(scaling.source.into(), centre, scaling.gain / spacing);
        let height = |x: &f64| (1.0 - (x - f64::from(place)).abs() / f64::from(spacing)).max(0.0);
        self.offer(feature, self.columns[level].iter().map(height).collect())
    }

    /// Takes a feature with these values if it adds something, and gives its index.
    fn offer(&mut self, feature: Feature, column: Vec<f64>) -> Option<usize> {
        (!self.is_complete() && self.widen(&column)).then(|| self.push(feature, column))
    }

    fn push(&mut self, feature: Feature, column: Vec<f64>) -> usize {
        self.features.push(feature);
        self.columns.push(column);
        self.features.len() - 1
    }

    /// A step of Gram–Schmidt. Gives whether `column` lay outside the span.
    fn widen(&mut self, column: &[f64]) -> bool {
        let mut rest = column.to_vec();
        for axis in &self.axes {
            let along = dot(axis, &rest);
            (rest.iter_mut().zip(axis)).for_each(|(x, axis)| *x -= along * axis);
        }
        let left = dot(&rest, &rest);
        let is_new = left > NOVELTY * dot(column, column);
        if is_new {
            (self.axes).push(rest.iter().map(|x| x / left.sqrt()).collect());
        }
        is_new
    }

    /// Whether the features can give each of the observations a value of its own.
    pub fn is_complete(&self) -> bool {
        self.axes
            .first()
            .is_some_and(|axis| axis.len() == self.axes.len())
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
