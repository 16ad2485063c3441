//! Runs `simulate` and `spectrum` over seeds, and turns their numbers into series.

use anyhow::Result;
use clap::Parser;
use rayon::prelude::*;

use crate::plot::{Point, Series, Style};
use crate::simulate::{self, Curve, Score, SimulateArgs};
use crate::spectrum::{Spectra, Spectrum, SpectrumArgs};
use crate::stats::{mean, median};

/// Picks one error out of a score.
pub(super) type Metric = fn(&Score) -> Option<f64>;

/// The shape of a bound, up to its constant.
pub(super) type Rate = fn(f64) -> f64;

/// Where one experiment makes its runs.
pub(super) struct Lab {
    pub seeds: u64,
    /// Whether to use the papers' sizes.
    pub full: bool,
    /// What was run, so that a reader can repeat any one line of a figure.
    pub commands: Vec<String>,
}

impl Lab {
    /// `quick`, or `full` if the papers' sizes were asked for.
    pub fn size<T>(&self, quick: T, full: T) -> T {
        if self.full { full } else { quick }
    }

    pub fn simulate(&mut self, flags: &str) -> Result<Curves> {
        let run = |words: Vec<&str>| simulate::curve(&SimulateArgs::try_parse_from(words)?);
        self.over_seeds(&format!("simulate {flags}"), run)
            .map(Curves)
    }

    pub fn spectrum(&mut self, flags: &str) -> Result<SpectraOverSeeds> {
        let run = |words: Vec<&str>| SpectrumArgs::try_parse_from(words)?.measure();
        self.over_seeds(&format!("spectrum {flags}"), run)
            .map(SpectraOverSeeds)
    }

    /// Results come in the order of the seeds, however many threads there are.
    fn over_seeds<T: Send>(
        &mut self,
        command: &str,
        run: impl Fn(Vec<&str>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let words: Vec<&str> = command.split_whitespace().collect();
        self.commands.push(format!("tinytd {}", words.join(" ")));
        let seeded = |seed| {
            run(format!("{command} --seed {seed}")
                .split_whitespace()
                .collect())
        };
        (0..self.seeds).into_par_iter().map(seeded).collect()
    }
}

/// The median of one value for each seed, in a band from the least to the greatest.
pub(super) fn point(x: f64, values: impl Iterator<Item = f64>) -> Point {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Point {
        x,
        y: median(&values),
        low: values[0],
        high: values[values.len() - 1],
    }
}

/// The learning curve of each seed.
pub(super) struct Curves(pub Vec<Curve>);

impl Curves {
    /// `metric` against steps. A run that has overflowed counts as infinitely wrong.
    pub fn series(&self, name: &str, metric: Metric) -> Series {
        let longest = self
            .0
            .iter()
            .map(|curve| &curve.scores)
            .max_by_key(|scores| scores.len());
        let at = |(index, score): (usize, &Score)| {
            let value = |curve: &Curve| {
                curve
                    .scores
                    .get(index)
                    .and_then(metric)
                    .unwrap_or(f64::INFINITY)
            };
            point(score.step as f64, self.0.iter().map(value))
        };
        Series::banded(
            name,
            longest.into_iter().flatten().enumerate().map(at).collect(),
        )
    }

    /// `metric` at the end of the runs, as a point at `x`.
    pub fn end(&self, x: u32, metric: Metric) -> Point {
        let last = |curve: &Curve| {
            curve
                .scores
                .last()
                .and_then(metric)
                .unwrap_or(f64::INFINITY)
        };
        point(x.into(), self.0.iter().map(last))
    }
}

/// The spectra of each seed.
pub(super) struct SpectraOverSeeds(Vec<Spectra>);

impl SpectraOverSeeds {
    pub fn series(&self, name: &str, quantity: fn(&Spectrum) -> f64) -> Series {
        let at = |(index, first): (usize, &Spectrum)| {
            point(
                first.width.into(),
                self.0.iter().map(|seed| quantity(&seed.spectra[index])),
            )
        };
        Series::banded(name, self.0[0].spectra.iter().enumerate().map(at).collect())
    }
}

/// What a verdict reads off a series.
impl Series {
    /// The median at `x`.
    pub(super) fn at(&self, x: f64) -> f64 {
        self.points
            .iter()
            .find(|point| point.x == x)
            .map_or(f64::NAN, |point| point.y)
    }

    pub(super) fn last(&self) -> f64 {
        self.points.last().map_or(f64::NAN, |point| point.y)
    }

    fn since(&self, x: f64) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(move |point| point.x >= x)
    }

    /// The least-squares slope of the medians on logarithmic axes, from `x` on.
    pub(super) fn slope(&self, x: f64) -> f64 {
        let (xs, ys): (Vec<f64>, Vec<f64>) = self
            .since(x)
            .map(|p| (libm::log(p.x), libm::log(p.y)))
            .unzip();
        let centre = mean(&xs);
        let covariance: f64 = xs.iter().zip(&ys).map(|(x, y)| (x - centre) * y).sum();
        covariance / xs.iter().map(|x| (x - centre) * (x - centre)).sum::<f64>()
    }

    /// How often the median rises from one point to the next.
    pub(super) fn rises(&self) -> f64 {
        self.points
            .windows(2)
            .filter(|pair| pair[1].y > pair[0].y)
            .count() as f64
    }

    /// By what share the greatest median exceeds the least, from `x` on.
    pub(super) fn variation(&self, x: f64) -> f64 {
        let medians = || self.since(x).map(|point| point.y);
        medians().fold(0.0, f64::max) / medians().fold(f64::INFINITY, f64::min) - 1.0
    }

    /// A guide of the shape `rate` that meets this series at its first point from `x` on.
    pub(super) fn guide(&self, name: &str, x: f64, rate: Rate) -> Self {
        let scale = self
            .since(x)
            .next()
            .map_or(f64::NAN, |first| first.y / rate(first.x));
        let points = self.since(x).map(|point| (point.x, scale * rate(point.x)));
        Self {
            style: Style::Guide,
            ..Self::line(name, points)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slope_and_a_variation_use_only_their_window() {
        let series = Series::line("", [(1.0, 1e-9), (10.0, 4.0), (40.0, 2.0), (160.0, 1.0)]);
        assert!((series.slope(10.0) + 0.5).abs() < 1e-12);
        assert_eq!(series.variation(10.0), 3.0);
    }
}
