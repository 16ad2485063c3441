//! The futures under each action, from one held-out row.

use anyhow::Result;
use itertools::Itertools;
use tinytd::pipeline::Pipeline;

use super::pictures::SIZE;
use crate::fit::trial::Trial;
use crate::fit::what_if::{range_of, with_action};
use crate::plot::{Axis, Chart, Series, Style};
use crate::task::Task;

/// An action with more values than this is drawn at its ends and its middle.
const MOST_LEVELS: usize = 5;

/// A chart for each action, of the first answer's signal.
pub(super) fn charts(whole: &Task<'_>, trial: &Trial) -> Result<Vec<String>> {
    let (task, mut charts) = (&whole.within(trial.held_out.clone()), Vec::new());
    if let Some(trained) = trial.trained.as_ref().filter(|it| !it.freedom.is_empty()) {
        let middle = task.rows().nth(task.len() / 2).unwrap_or(0);
        task.stream(&mut trained.model.frozen().pipeline(), |row, pipeline| {
            if row >= middle && charts.is_empty() {
                charts.extend(
                    task.loaded
                        .questions
                        .actions
                        .iter()
                        .filter_map(|&action| chart(task, pipeline, row, action)),
                );
            }
        })?;
    }
    charts.iter().map(Chart::svg).collect()
}

fn chart(task: &Task<'_>, pipeline: &Pipeline<'_>, row: usize, action: usize) -> Option<Chart> {
    let (design, start) = (pipeline.design(), pipeline.future()?);
    let (dynamics, outlook, input) = (
        &design.dynamics[0],
        &design.outlooks[0],
        usize::from(design.heads[0].input),
    );
    let (place, rows) = (
        dynamics.response_terms().start + outlook.response as usize,
        f64::from(dynamics.step / dynamics.row),
    );
    let (now, spread, steps) = (
        task.signal(0, row),
        design.inputs[input].spread,
        outlook.steps.ceil() as usize,
    );
    let readings = &task.loaded.columns.readings;

    let values = task
        .rows()
        .map(|row| task.dataset.row(row).readings[action])
        .filter(|it| it.is_finite());
    let mut values = values
        .unique_by(|it| it.to_bits())
        .take(MOST_LEVELS + 1)
        .sorted_by(f32::total_cmp)
        .collect_vec();
    if values.len() > MOST_LEVELS {
        let [low, high] = range_of(task, action);
        values = vec![low, 0.5 * (low + high), high];
    }
    let held = |&value: &f32| {
        let settings = with_action(task, pipeline, action, value)
            .into_iter()
            .zip(&task.loaded.questions.actions);
        let (levels, mut future) = (
            settings
                .map(|(value, &input)| pipeline.level(input, value))
                .collect_vec(),
            start.clone(),
        );
        let points = (0..=steps).map(|step| {
            let reading = now + spread * (future.level(place) - start.level(place));
            future.step(&levels);
            (step as f64 * rows, f64::from(reading))
        });
        Series::line(format!("held at {value}"), points.collect_vec())
    };
    let came = (row..)
        .take_while_inclusive(|&row| task.continues(row))
        .take(1 + steps * rows as usize);
    let came = came.map(|later| ((later - row) as f64, f64::from(task.signal(0, later))));
    let mut series = values.iter().map(held).collect_vec();
    series.push(Series::line("as logged", came).styled(Style::Truth));
    let title = format!("What {} would do, from one held-out row", readings[action]);
    let mut chart = Chart::new(
        title,
        Axis::linear("rows ahead"),
        Axis::linear(readings[input].to_string()),
        series,
    );
    chart.size = SIZE;
    Some(chart)
}
