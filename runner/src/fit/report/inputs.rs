//! Which inputs mattered: the frozen model's held-out error with each one taken away.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use tinytd::pipeline::Feature;

use crate::fit::trial::Trial;
use crate::fit::words::{count, number};
use crate::task::Task;
use crate::train::{Plan, Trained};

/// All the runs together take about this many multiplications, which is a second or so.
const WORK: usize = 1_000_000_000;
/// What a row costs beside its weights, in multiplications: for each input and feature, and once.
const OVERHEAD: (usize, usize) = (10, 200);
/// However wide the log, each run has this many rows.
const FEWEST_ROWS: usize = 200;
/// A smaller rise in the error is not listed.
const NOTABLE: f64 = 0.01;
const MOST_LINES: usize = 10;

/// Something that a model knows of a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Input(usize),
    Period,
    Age,
}

/// The inputs that mattered most to one answer.
#[derive(Serialize)]
pub(super) struct Ranking {
    lines: Vec<Line>,
    note: String,
}

#[derive(Serialize)]
struct Line {
    name: String,
    figure: String,
    change: String,
    /// The length of its bar.
    percent: u32,
}

/// A ranking for each answer that has rows to make it from, or an empty list if none has.
pub(super) fn rank(task: &Task<'_>, trial: &Trial) -> Result<Vec<Option<Ranking>>> {
    let Some(trained) = &trial.trained else {
        return Ok(Vec::new());
    };
    let plan = &trained.plan;
    let sources = sources(task, plan);
    let weights = plan.hidden.len() + plan.output.len() + plan.heads.len() * plan.features.len();
    let row = weights + OVERHEAD.0 * (plan.inputs.len() + plan.features.len()) + OVERHEAD.1;
    let rows = (WORK / (row * (sources.len() + 1))).max(FEWEST_ROWS);
    let sample = task.within(first_rows(&trial.held_out, rows));

    let run = |without| errors(&sample, trial, trained, without);
    let whole = run(None)?;
    let lacking = sources.par_iter().map(|&source| run(Some(source)));
    let lacking: Vec<_> = lacking.collect::<Result<_>>()?;
    let names = task.loaded.columns.names();
    let name = |source| match source {
        Source::Input(input) => names[input].clone(),
        Source::Period => "the time of day, or other period".to_owned(),
        Source::Age => "the time since the series began".to_owned(),
    };
    let ranking = |(head, &(error, rows)): (usize, &(f64, usize))| {
        let each = sources.iter().zip(&lacking);
        let each = each.map(|(&source, errors)| (name(source), errors[head].0));
        (error > 0.0).then(|| Ranking::new(error, rows, each.collect()))
    };
    Ok(whole.iter().enumerate().map(ranking).collect())
}

/// What the answers of `plan` can depend on.
fn sources(task: &Task<'_>, plan: &Plan) -> Vec<Source> {
    let subjects = (0..plan.heads.len()).filter_map(|head| task.subject(head));
    let features = plan.features.iter().filter_map(source_of);
    let all: BTreeSet<_> = subjects.map(Source::Input).chain(features).collect();
    all.into_iter().collect()
}

/// None for a feature that is made from other features, a head's subject or nothing.
fn source_of(feature: &Feature) -> Option<Source> {
    match feature.kind {
        Feature::CONSTANT | Feature::PRODUCT | Feature::REACH => None,
        Feature::SINE | Feature::COSINE | Feature::AHEAD | Feature::BEHIND => Some(Source::Period),
        Feature::AGE => Some(Source::Age),
        _ => Some(Source::Input(feature.source.into())),
    }
}

/// So many `rows` from the start of `parts`.
fn first_rows(parts: &[Range<usize>], mut rows: usize) -> Vec<Range<usize>> {
    let take = |part: &Range<usize>| {
        let taken = part.len().min(rows);
        rows -= taken;
        (taken > 0).then(|| part.start..part.start + taken)
    };
    parts.iter().map_while(take).collect()
}

/// Each answer's RMSE or Brier score on `sample`, `without` a source, and the rows that it is of.
fn errors(
    sample: &Task<'_>,
    trial: &Trial,
    trained: &Trained,
    without: Option<Source>,
) -> Result<Vec<(f64, usize)>> {
    let mut model = trained.model.frozen();
    // Time has no reading to hold, so its features are held at their centres.
    if let Some(Source::Period | Source::Age) = without {
        let mut plan = trained.plan.clone();
        let features = plan.features.iter_mut();
        (features.filter(|feature| source_of(feature) == without)).for_each(|it| it.gain = 0.0);
        model.design = plan.design().words().collect();
    }
    let readings = |row| {
        let mut readings = sample.dataset.row(row).readings.to_vec();
        if let Some(Source::Input(input)) = without
            && readings[input].is_finite()
        {
            readings[input] = trained.plan.inputs[input].centre;
        }
        readings
    };
    let mut sums = vec![(0.0, 0); trial.forecasts.len()];
    sample.stream_from(readings, &mut model.pipeline(), |row, pipeline| {
        for (head, (forecasts, sum)) in trial.forecasts.iter().zip(&mut sums).enumerate() {
            if let Ok(at) = forecasts.rows.binary_search(&row) {
                let answer = sample.unwrapped(head, row, pipeline.answers()[head]);
                let error = f64::from(answer) - forecasts.outcomes[at];
                *sum = (sum.0 + error * error, sum.1 + 1);
            }
        }
    })?;
    for ((sum, rows), forecasts) in sums.iter_mut().zip(&trial.forecasts) {
        let mean = *sum / *rows as f64;
        *sum = if forecasts.is_chance {
            mean
        } else {
            mean.sqrt()
        };
    }
    Ok(sums)
}

impl Ranking {
    /// From the `error` on so many `rows`, and that without each source.
    fn new(error: f64, rows: usize, mut lacking: Vec<(String, f64)>) -> Self {
        lacking.retain(|(_, without)| *without >= (1.0 + NOTABLE) * error);
        lacking.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rest = match lacking.len() {
            0 => format!("No one input is worth {}% of that.", 100.0 * NOTABLE),
            1..=MOST_LINES => format!("No other input is worth {}% of that.", 100.0 * NOTABLE),
            all => format!("{} more mattered less.", count(all - MOST_LINES)),
        };
        let longest = lacking.first().map_or(1.0, |first| (first.1 / error).ln());
        let line = |(name, without): (String, f64)| Line {
            name,
            figure: number(without),
            change: match without / error {
                ratio @ ..2.0 => format!("+{:.0}%", 100.0 * (ratio - 1.0)),
                ratio => format!("×{}", number(ratio)),
            },
            percent: (100.0 * (without / error).ln() / longest).ceil() as u32,
        };
        Self {
            lines: lacking.into_iter().take(MOST_LINES).map(line).collect(),
            note: format!(
                "With every input, the frozen model's error on {} held-out rows is {}. {rest}",
                count(rows),
                number(error),
            ),
        }
    }
}
