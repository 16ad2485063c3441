//! One answer's held-out rows in pictures: all of them, the worst stretch, and calibration.

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::timeline::Timeline;
use crate::fit::scores::{Forecasts, Method, Score};
use crate::fit::summary::Finding;
use crate::fit::words::{count, number};
use crate::plot::{Axis, Chart, Point, Series, Style};
use crate::question::{Ask, Kind, Span};
use crate::task::Task;

/// A chart's size in pixels, which is as wide as the page.
pub(super) const SIZE: (u32, u32) = (900, 340);

/// More points than a chart has pixels only make the page heavy.
const POINTS: usize = 600;
/// Importance-weighted outcomes mean little until many are averaged.
const WEIGHTED_POINTS: usize = 40;
/// More series than this cannot be told apart on one chart.
const MOST_SERIES: usize = 12;
/// A line is broken at a step of more than this share of the chart's width, and this many usual
/// steps.
const BREAK: (f64, f64) = (0.02, 10.0);
/// The worst stretch spans this many horizons and at least so many rows, but no more than this
/// share of the rows. As much again is shown on each side.
const STRETCH: (f64, usize, f64) = (4.0, 30, 0.1);
/// Chances are grouped in this many bins.
const BINS: usize = 10;
/// The characters of a name that fit along the y axis.
const LONGEST_NAME: usize = 32;

#[derive(Serialize)]
pub(super) struct Picture {
    svg: String,
    caption: String,
}

/// A method's error, and its answers to the scored rows.
#[derive(Clone, Copy)]
struct Entrant<'a> {
    score: &'a Score,
    answers: &'a [f32],
}

/// tinytd and the best baseline, beside what happened. Ranges are of the scored rows.
pub(super) struct Comparison<'a> {
    task: &'a Task<'a>,
    head: usize,
    finding: &'a Finding,
    forecasts: &'a Forecasts,
    own: Entrant<'a>,
    baseline: Entrant<'a>,
}

impl<'a> Comparison<'a> {
    /// None if nothing could be scored.
    pub fn of(
        task: &'a Task<'a>,
        head: usize,
        finding: &'a Finding,
        forecasts: &'a Forecasts,
    ) -> Option<Self> {
        let entrant = |method| {
            let (_, answers) = forecasts.methods.iter().find(|(it, _)| *it == method)?;
            let score = finding.held_out.get(method)?;
            Some(Entrant { score, answers })
        };
        // The intervals are those of the model that went on learning.
        let own = match finding.verdict.recommended {
            Some(Method::Frozen) if forecasts.intervals.is_empty() => Method::Frozen,
            _ => Method::Learning,
        };
        Some(Self {
            task,
            head,
            finding,
            forecasts,
            own: entrant(own)?,
            baseline: entrant(finding.held_out.best_baseline()?.method)?,
        })
    }

    pub fn figures(&self) -> [String; 2] {
        let own = match self.finding.verdict.recommended {
            Some(Method::Frozen) => self.finding.held_out.get(Method::Frozen),
            _ => None,
        };
        [own.unwrap_or(self.own.score), self.baseline.score].map(|score| number(score.figure()))
    }

    pub fn pictures(&self) -> Result<Vec<Picture>> {
        let series = self.series();
        // Off-policy, the largest errors only show where the importance ratios were largest.
        let worst = (!self.task.is_off_policy()).then(|| self.worst(&self.runs()));
        let calibration = self.forecasts.is_chance.then(|| self.calibration());
        let charts = [Some(self.overview(&series)), worst.flatten(), calibration];
        let draw = |(mut chart, caption): (Chart, String)| {
            chart.size = SIZE;
            let svg = chart.svg()?;
            Ok(Picture { svg, caption })
        };
        charts.into_iter().flatten().map(draw).collect()
    }

    fn timeline(&self, range: &Range<usize>) -> Timeline<'a> {
        Timeline::of(self.task.loaded, &self.forecasts.rows[range.clone()])
    }

    /// The scored rows of each series that has any.
    fn series(&self) -> Vec<Range<usize>> {
        let all = 0..self.forecasts.rows.len();
        let timeline = self.timeline(&all);
        split(all, |at| timeline.starts_series(at))
    }

    /// The same, cut at the pauses that a chart leaves out.
    fn runs(&self) -> Vec<Range<usize>> {
        let all = 0..self.forecasts.rows.len();
        let timeline = self.timeline(&all);
        split(all, |at| timeline.starts_series(at) || timeline.resumes(at))
    }

    fn overview(&self, series: &[Range<usize>]) -> (Chart, String) {
        let first = series.len().saturating_sub(MOST_SERIES);
        let title = match first {
            0 => "The held-out rows".to_owned(),
            _ => format!(
                "The last {MOST_SERIES} of {} held-out series",
                count(series.len())
            ),
        };
        let range = series[first].start..self.forecasts.rows.len();
        let mut caption = "Each answer is drawn at the moment that it was given, with the outcome \
                           that it was about."
            .to_owned();
        if let Some(share) = self.task.loaded.questions.interval {
            caption += &format!(" The band is the {}% interval.", (100.0 * share) as f32);
        }
        if self.merged(&range) > 1 {
            let merged = count(self.merged(&range));
            caption += &format!(" A point is the mean of {merged} rows, which hides some error.");
        }
        (self.overlay(title, range), caption)
    }

    /// The stretch of one run with the most squared error, unless rows are too few to have one.
    fn worst(&self, runs: &[Range<usize>]) -> Option<(Chart, String)> {
        let rows = self.forecasts.rows.len();
        let length = ((STRETCH.0 * self.task.length(self.head)) as usize).max(STRETCH.1);
        let length = length.min((STRETCH.2 * rows as f64) as usize);
        let squares = self.squares(self.own, 0..rows);
        let (stretch, whole) = heaviest(&squares, runs, length).filter(|_| length > 1)?;
        let shown = stretch.start.saturating_sub(length).max(whole.start)
            ..(stretch.end + length).min(whole.end);
        let timeline = self.timeline(&shown);
        let [first, last] = [stretch.start, stretch.end - 1].map(|at| at - shown.start);

        let sum = |entrant| self.squares(entrant, stretch.clone()).iter().sum::<f64>();
        let figure = |entrant| match sum(entrant) / stretch.len() as f64 {
            brier if self.forecasts.is_chance => number(brier),
            mean_square => number(mean_square.sqrt()),
        };
        let (all, row) = (self.task.dataset.series(), self.forecasts.rows[shown.start]);
        let place = match all.partition_point(|series| series.start <= row) {
            _ if all.len() == 1 => String::new(),
            place => format!(" in series {} of {}", count(place), count(all.len())),
        };
        let caption = format!(
            "From {} to {}{place}, tinytd's error was {}, against {} on all held-out rows, and \
             that of {} was {}. These {} rows have {}% of tinytd's squared error.",
            timeline.name(first),
            timeline.name(last),
            figure(self.own),
            number(self.own.score.figure()),
            self.baseline.score.name(),
            figure(self.baseline),
            count(stretch.len()),
            number(100.0 * sum(self.own) / squares.iter().sum::<f64>()),
        );
        let mut chart = self.overlay("The worst stretch".into(), shown);
        chart.shaded = Some(timeline.position(first)..timeline.position(last));
        Some((chart, caption))
    }

    fn squares(&self, entrant: Entrant<'_>, range: Range<usize>) -> Vec<f64> {
        let error = |at| f64::from(entrant.answers[at]) - self.forecasts.outcomes[at];
        range.map(|at| error(at).powi(2)).collect()
    }

    /// The rows that make one point of a chart.
    fn merged(&self, range: &Range<usize>) -> usize {
        let is_weighted = self.task.is_off_policy();
        (range.len()).div_ceil(if is_weighted { WEIGHTED_POINTS } else { POINTS })
    }

    fn overlay(&self, title: String, range: Range<usize>) -> Chart {
        let (timeline, merged) = (self.timeline(&range), self.merged(&range));
        let x = |at: usize| timeline.position(at - range.start);
        let width = x(range.end - 1) - x(range.start);
        let longest = width * BREAK.0.max(BREAK.1 / range.len() as f64);
        let is_break = |at: usize| {
            let place = at - range.start;
            timeline.starts_series(place) || timeline.resumes(place) || x(at) - x(at - 1) > longest
        };
        let runs = split(range.clone(), is_break);

        let line = |name: &str, value: &dyn Fn(usize) -> [f64; 3]| {
            let point = |rows: Range<usize>| {
                let mean = |part: &dyn Fn(usize) -> f64| {
                    rows.clone().map(part).sum::<f64>() / rows.len() as f64
                };
                let [y, low, high] = [0, 1, 2].map(|part| mean(&|at| value(at)[part]));
                let x = mean(&x);
                Point { x, y, low, high }
            };
            let mut points = Vec::new();
            for run in &runs {
                let starts = run.clone().step_by(merged);
                points.extend(starts.map(|start| point(start..run.end.min(start + merged))));
                // The mean of no rows is no number, which breaks the line.
                points.push(point(0..0));
            }
            Series::banded(name, points)
        };
        let own = |at: usize| {
            let answer = self.own.answers[at];
            let [low, high] = *self.forecasts.intervals.get(at).unwrap_or(&[answer; 2]);
            [answer, low, high].map(f64::from)
        };
        let baseline = |at: usize| [f64::from(self.baseline.answers[at]); 3];
        let happened = match self.task.is_off_policy() {
            true => "weighted outcomes",
            false => "what happened",
        };
        let series = vec![
            line(self.own.score.name(), &own),
            line(self.baseline.score.name(), &baseline).styled(Style::Thin),
            line(happened, &|at| [self.forecasts.outcomes[at]; 3]).styled(Style::Truth),
        ];
        Chart::new(
            title,
            timeline.axis(),
            Axis::linear(self.quantity()),
            series,
        )
    }

    /// What the answer measures. A signal's units are part of its name.
    fn quantity(&self) -> String {
        let answer = &self.finding.answer;
        let ask = &self.task.loaded.questions.asks[answer.ask];
        let mut name: String = ask.name().chars().take(LONGEST_NAME).collect();
        if name != ask.name() {
            name.push('…');
        }
        match (answer.kind, ask) {
            (Kind::Average | Kind::Ahead, _) => name,
            (Kind::Sum, _) => format!("sum of {name}"),
            (Kind::Chance, _) => "chance".into(),
            (
                Kind::Time,
                Ask::Until {
                    within: Span::Rows(_),
                    ..
                },
            ) => "wait (rows)".into(),
            (Kind::Time, _) => "wait (s)".into(),
        }
    }

    fn calibration(&self) -> (Chart, String) {
        let trials = (self.forecasts.horizons / self.forecasts.rows.len() as f64).min(1.0);
        let points = reliability(self.own.answers, &self.forecasts.outcomes, trials);
        let series = vec![
            Series::banded(self.own.score.name(), points).styled(Style::Dots),
            Series::line("a true chance", [(0.0, 0.0), (1.0, 1.0)]).styled(Style::Guide),
        ];
        let (x, y) = (
            Axis::linear("chance given"),
            Axis::linear("share that happened"),
        );
        let caption = "Rows are grouped by the chance that they were given. A dot above the line \
                       says that the event came more often than that. Whiskers are rough 95% \
                       intervals, which allow for windows that overlap.";
        (Chart::new("Calibration", x, y, series), caption.into())
    }
}

/// `range`, cut before each later place that `starts` a part.
fn split(range: Range<usize>, starts: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let cuts = (range.start + 1..range.end).filter(|&at| starts(at));
    let mut start = range.start;
    let ends = cuts.chain([range.end]);
    ends.map(|end| std::mem::replace(&mut start, end)..end)
        .collect()
}

/// The run of at most `length` `weights` within one of `parts` whose sum is greatest, and that
/// part. None if no weight is positive.
fn heaviest(
    weights: &[f64],
    parts: &[Range<usize>],
    length: usize,
) -> Option<(Range<usize>, Range<usize>)> {
    let (mut most, mut found) = (0.0, None);
    for part in parts {
        let (length, mut sum) = (length.min(part.len()), 0.0);
        for at in part.clone() {
            sum += weights[at];
            if at >= part.start + length {
                sum -= weights[at - length];
            }
            if at + 1 >= part.start + length && sum > most {
                (most, found) = (sum, Some((at + 1 - length..at + 1, part.clone())));
            }
        }
    }
    found
}

/// For each bin of `chances` that has any, their mean and that of their `outcomes`, with Wilson's
/// interval. A row counts as so many independent `trials`.
fn reliability(chances: &[f32], outcomes: &[f64], trials: f64) -> Vec<Point> {
    const Z: f64 = 1.96;
    let mut bins = [(0.0, 0.0, 0.0); BINS];
    for (&chance, outcome) in chances.iter().zip(outcomes) {
        let bin = &mut bins[((chance * BINS as f32) as usize).min(BINS - 1)];
        *bin = (bin.0 + 1.0, bin.1 + f64::from(chance), bin.2 + outcome);
    }
    let point = |(rows, given, happened): (f64, f64, f64)| {
        let (x, y, n) = (given / rows, happened / rows, (rows * trials).max(1.0));
        let centre = (n * y + Z * Z / 2.0) / (n + Z * Z);
        let reach = Z * (n * y * (1.0 - y) + Z * Z / 4.0).sqrt() / (n + Z * Z);
        let (low, high) = (centre - reach, centre + reach);
        Point { x, y, low, high }
    };
    bins.into_iter()
        .filter(|bin| bin.0 > 0.0)
        .map(point)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_stretch_stays_in_one_series() {
        let weights = [0.0, 0.0, 5.0, 5.0, 0.0, 3.0, 3.0, 1.0];
        assert_eq!(heaviest(&weights, &[0..3, 3..8], 2), Some((5..7, 3..8)));
        assert_eq!(heaviest(&weights, &[0..4, 4..8], 9), Some((0..4, 0..4)));
        assert_eq!(heaviest(&[0.0; 4], &[0..2, 2..4], 2), None);
    }

    #[test]
    fn a_bin_has_its_share_and_wilsons_interval() {
        // Newcombe (1998) gives 0.2553 to 0.3662 for 81 of 263.
        let outcomes: Vec<_> = (0..526).map(|row| f64::from(row < 162)).collect();
        let [point] = reliability(&[1.0; 526], &outcomes, 0.5)[..] else {
            panic!("one bin is used");
        };
        assert_eq!((point.x, point.y), (1.0, 81.0 / 263.0));
        assert!((point.low - 0.2553).abs() < 1e-4 && (point.high - 0.3662).abs() < 1e-4);
    }
}
