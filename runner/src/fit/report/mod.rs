//! The HTML report: one page, with no script and no other file.
//!
//! Each answer has `pictures` of its held-out rows along a `timeline`, and a table of the `inputs`
//! that mattered.

mod futures;
mod inputs;
mod pictures;
mod timeline;

use anyhow::Result;
use minijinja::{Environment, context};
use serde::Serialize;

use self::inputs::Ranking;
use self::pictures::{Comparison, Picture, SIZE};
use super::summary::{Finding, Summary, Table};
use super::trial::Trial;
use super::words::count;
use crate::plot::{Axis, Chart, Series};
use crate::task::Task;

/// What the page says of one answer.
#[derive(Serialize)]
struct Section<'a> {
    finding: &'a Finding,
    errors: Option<Table>,
    /// The errors of tinytd and of the best baseline.
    figures: [String; 2],
    pictures: Vec<Picture>,
    inputs: Option<Ranking>,
}

pub(super) fn page(
    logs: &[String],
    seed: u64,
    task: &Task<'_>,
    summary: &Summary,
    trial: Option<&Trial>,
) -> Result<String> {
    let rankings = trial.map(|trial| inputs::rank(task, trial)).transpose()?;
    let mut rankings = rankings.into_iter().flatten();
    let mut answers = Vec::new();
    let forecasts = trial.iter().flat_map(|trial| &trial.forecasts);
    for (head, (finding, forecasts)) in summary.answers.iter().zip(forecasts).enumerate() {
        let comparison = Comparison::of(task, head, finding, forecasts);
        answers.push(Section {
            finding,
            errors: summary.error_table(finding),
            figures: comparison
                .as_ref()
                .map(Comparison::figures)
                .unwrap_or_default(),
            pictures: comparison.map_or(Ok(Vec::new()), |it| it.pictures())?,
            inputs: rankings.next().flatten(),
        });
    }
    let title = match answers.len() {
        0 => format!("Choosing {}", summary.question),
        1 => format!("Predicting {}", summary.question),
        several => format!("{several} answers from one model"),
    };

    let mut templates = Environment::new();
    templates.add_filter("count", count);
    // The name's ending turns on escaping.
    templates.add_template("page.html", include_str!("page.html"))?;
    Ok(templates.get_template("page.html")?.render(context! {
        title,
        summary,
        answers,
        logs,
        seed,
        version => env!("CARGO_PKG_VERSION"),
        values => summary.value_table(),
        what_if => summary.what_if.as_ref().map(super::WhatIf::sentences),
        futures => trial.map(|trial| futures::charts(task, trial)).transpose()?.unwrap_or_default(),
        row_notes => summary.row_notes(),
        training => summary.training(),
        curve => curve(trial)?,
    })?)
}

/// How the network's training went, if there was one.
fn curve(trial: Option<&Trial>) -> Result<Option<String>> {
    let trained = trial.and_then(|trial| trial.trained.as_ref());
    let Some(trained) = trained.filter(|it| it.curve.len() > 1) else {
        return Ok(None);
    };
    let points = (1..).map(f64::from).zip(trained.curve.iter().copied());
    let mut chart = Chart::new(
        "Training the network that was judged",
        Axis::counting("round of training"),
        Axis::linear("RMSE over that of least squares"),
        vec![Series::line("on validation rows", points)],
    );
    chart.size = SIZE;
    chart.svg().map(Some)
}
