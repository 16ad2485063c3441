//! The HTML report: one page, with no script and no other file.

use std::ops::Range;

use anyhow::Result;
use minijinja::{Environment, context};

use super::Request;
use super::scores::{Forecasts, Method, Scores};
use super::summary::Summary;
use super::trial::Trial;
use super::words::count;
use crate::plot::{Axis, Chart, Series};
use crate::task::Task;

/// More points than a chart has pixels only make the page heavy.
const POINTS: usize = 600;

pub(super) fn page(
    request: &Request,
    _task: &Task<'_>,
    summary: &Summary,
    trial: &Trial,
) -> Result<String> {
    let mut templates = Environment::new();
    templates.add_filter("count", count);
    // The name's ending turns on escaping.
    templates.add_template("report.html", include_str!("report.html"))?;
    let rounds = trial.trained.iter().flat_map(|trained| &trained.curve);
    let points: Vec<_> = (1..).map(f64::from).zip(rounds.copied()).collect();
    Ok(templates.get_template("report.html")?.render(context! {
        summary,
        logs => request.logs,
        seed => request.seed,
        version => env!("CARGO_PKG_VERSION"),
        errors => summary.error_table(&summary.answers[0]),
        values => summary.value_table(),
        row_notes => summary.row_notes(),
        training => summary.training(),
        predictions => predictions(summary, &trial.forecasts[0])?,
        curve => curve(&points)?,
    })?)
}

/// A chart of all the scored rows and, if that had to average them, a close view of the last.
fn predictions(summary: &Summary, forecasts: &Forecasts) -> Result<Vec<String>> {
    let Some(baseline) = summary.held_out.best_baseline() else {
        return Ok(Vec::new());
    };
    let chart =
        |title, range| overlay(title, forecasts, &summary.held_out, baseline.method, range).svg();
    let rows = forecasts.rows.len();
    if rows <= POINTS {
        return Ok(vec![chart("Held-out rows".into(), 0..rows)?]);
    }
    let merged = rows.div_ceil(POINTS);
    Ok(vec![
        chart(
            format!("Held-out rows, averaged {} at a time", count(merged)),
            0..rows,
        )?,
        chart(
            format!("The last {} held-out rows", POINTS / 2),
            rows - POINTS / 2..rows,
        )?,
    ])
}

/// The predictor and `baseline` over what happened, on the scored rows in `range`.
fn overlay(
    title: String,
    forecasts: &Forecasts,
    scores: &Scores,
    baseline: Method,
    range: Range<usize>,
) -> Chart {
    let merged = range.len().div_ceil(POINTS);
    let line = |name: &str, value: &dyn Fn(usize) -> f64| {
        let point = |start: usize| {
            let run = start..range.end.min(start + merged);
            let mean = run.clone().map(value).sum::<f64>() / run.len() as f64;
            ((forecasts.rows[start] + 1) as f64, mean)
        };
        Series::line(name, range.clone().step_by(merged).map(point))
    };
    let mut series = vec![line("what happened", &|index| forecasts.outcomes[index])];
    for ((method, values), score) in forecasts.methods.iter().zip(&scores.all) {
        if !method.is_baseline() || *method == baseline {
            series.push(Series {
                guide: method.is_baseline(),
                ..line(score.name(), &|index| f64::from(values[index]))
            });
        }
    }
    Chart {
        title,
        x: Axis::linear("data row"),
        y: Axis::linear("outcome"),
        series,
    }
}

fn curve(points: &[(f64, f64)]) -> Result<Option<String>> {
    let chart = Chart {
        title: "Error on the validation slice of the training rows".into(),
        x: Axis::linear("round of training"),
        y: Axis::linear("RMSE over that of least squares"),
        series: vec![Series::line("chosen settings", points.iter().copied())],
    };
    (points.len() > 1).then(|| chart.svg()).transpose()
}
