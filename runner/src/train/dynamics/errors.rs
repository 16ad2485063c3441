//! How far the paths of some dynamics stray on a log, and how free its actions were.

use anyhow::Result;
use itertools::Itertools;
use tinytd::pipeline::{Outlook, Pipeline};

use crate::stats;
use crate::task::Task;
use crate::train::{Plan, ridge};

/// This share of the rows only teaches.
pub(super) const WARM_UP: f64 = 0.3;
/// Paths are followed from about so many rows, and actions are looked at in about so many.
const PATHS: usize = 500;
const ROWS: usize = 20_000;
/// A held action takes the plant where the log seldom was, so errors there are this much larger.
const WIDENING: f64 = 1.25;

/// The error of each response after each step of one path, in errors of one step.
type Path = Vec<Vec<f64>>;

/// Sets the errors of the outlooks of a `plan` that has only dynamics, and gives the freedom of its actions.
pub(super) fn measure(task: &Task<'_>, plan: &mut Plan) -> Result<Vec<f64>> {
    let constants = plan.dynamics[0];
    let steps = plan
        .outlooks
        .iter()
        .map(|it| it.steps.ceil() as usize)
        .max()
        .unwrap_or(1);
    let (mut paths, mut states, mut seen) = (Vec::new(), Vec::new(), 0);
    task.stream(&mut plan.start()?.pipeline(), |row, pipeline| {
        seen += 1;
        if seen % (task.len().div_ceil(PATHS) | 1) == 0 && seen as f64 > WARM_UP * task.len() as f64
        {
            paths.push(path(task, pipeline, row, steps));
        }
        if let Some(future) = pipeline
            .future()
            .filter(|_| seen % task.len().div_ceil(ROWS) == 0 && task.continues(row))
        {
            let terms = (0..constants.linear.into()).map(|place| future.level(place));
            states.push((row, terms.collect_vec()));
        }
    })?;
    let coverage = task.loaded.questions.interval.unwrap_or(0.9);
    for (head, outlook) in plan.outlooks.iter_mut().enumerate() {
        let errors = match task.heads[head].waits() {
            true => growth(outlook, &paths),
            false => width(outlook, &paths, coverage),
        };
        if let Some([base, growth]) = errors {
            outlook.errors = [
                (WIDENING * base).clamp(0.0, 1e3),
                (WIDENING * growth).clamp(0.01, 1e3),
            ]
            .map(|it| it as f32);
        }
    }
    let actions = constants.action_terms();
    Ok(actions
        .map(|action| freedom(task, plan, action, &states))
        .collect())
}

/// Rolls the dynamics on from `row` under the actions that were logged, while the log goes on.
fn path(task: &Task<'_>, pipeline: &Pipeline<'_>, mut row: usize, steps: usize) -> Path {
    let (design, mut path) = (pipeline.design(), Path::new());
    let (Some(mut future), constants) = (pipeline.future(), &design.dynamics[0]) else {
        return path;
    };
    let level = |row, place: usize| {
        let input = usize::from(design.terms[place].source);
        f64::from(pipeline.level(input, task.dataset.row(row).readings[input]))
    };
    while path.len() < steps {
        let (mut sums, mut time) = (vec![0.0; constants.actions.into()], 0.0);
        while time < f64::from(constants.step - 0.5 * constants.row) {
            if !(task.continues(row)
                && task
                    .dataset
                    .row(row + 1)
                    .readings
                    .iter()
                    .all(|it| it.is_finite()))
            {
                return path;
            }
            for (sum, place) in sums.iter_mut().zip(constants.action_terms()) {
                *sum += task.time_after(row) * level(task.acted(row), place);
            }
            (row, time) = (row + 1, time + task.time_after(row));
        }
        future.step(&sums.iter().map(|sum| (sum / time) as f32).collect_vec());
        let errors = constants.response_terms().zip(pipeline.step_errors());
        let error = |(place, &usual): (usize, &f32)| {
            (level(row, place) - f64::from(future.level(place))) / f64::from(usual).max(1e-4)
        };
        path.push(errors.map(error).collect());
    }
    path
}

/// The straight line through the mean size of the errors after each step.
fn growth(outlook: &Outlook, paths: &[Path]) -> Option<[f64; 2]> {
    let size = |step: usize| {
        let errors = paths
            .iter()
            .filter_map(|path| Some(path.get(step)?[outlook.response as usize].abs()));
        Some(stats::mean(&errors.collect_vec())).filter(|size| size.is_finite())
    };
    let sizes = (0..outlook.steps.ceil() as usize)
        .map_while(size)
        .collect_vec();
    // It passes through the first, which decides a countdown's end, and through the mean of all.
    let growth = 2.0 * (stats::mean(&sizes) - sizes.first()?) / (sizes.len() as f64 - 1.0).max(1.0);
    Some([sizes[0] - growth.max(0.0), growth])
}

/// The half-width for each step that would have held this share of a value's outcomes.
fn width(outlook: &Outlook, paths: &[Path], coverage: f64) -> Option<[f64; 2]> {
    let steps = f64::from(outlook.steps);
    let weight = |step: usize| {
        (steps - step as f64).min(1.0)
            * f64::from(outlook.first * libm::powf(outlook.keep, step as f32))
    };
    let weights = (0..steps.ceil() as usize).map(weight).collect_vec();
    let error = |path: &Path| {
        let errors = [0.0]
            .into_iter()
            .chain(path.iter().map(|errors| errors[outlook.response as usize]));
        errors
            .tuple_windows()
            .zip(&weights)
            .map(|((before, after), weight)| weight * (after - before))
            .sum::<f64>()
            .abs()
    };
    let errors = paths
        .iter()
        .filter(|path| path.len() >= weights.len())
        .map(error)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let quantile = errors.get((coverage * errors.len() as f64) as usize)?;
    Some([0.0, quantile / weights.iter().sum::<f64>().max(1e-3)])
}

/// The share of an action's variance that is left by the terms of the other columns in each of `states`.
fn freedom(task: &Task<'_>, plan: &Plan, action: usize, states: &[(usize, Vec<f32>)]) -> f64 {
    let (readings, levels) = (
        &task.loaded.columns.readings,
        usize::from(plan.dynamics[0].levels),
    );
    let input_of = |place: usize| {
        let level = if place < levels {
            place
        } else {
            plan.terms[place].source.into()
        };
        usize::from(plan.terms[level].source)
    };
    let (input, actions) = (input_of(action), &task.loaded.questions.actions);
    let is_other = |other: usize| readings[other].column != readings[input].column;
    let next = |row, input: usize| {
        (task.dataset.row(task.acted(row)).readings[input] - task.inputs[input].centre)
            / task.inputs[input].spread.max(1e-20)
    };
    let example = |(row, terms): &(usize, Vec<f32>)| {
        let known = terms
            .iter()
            .enumerate()
            .filter(|&(place, _)| place == 0 || is_other(input_of(place)));
        let beside = actions
            .iter()
            .filter(|&&other| is_other(other))
            .map(|&other| next(*row, other));
        (
            known.map(|(_, &term)| term).chain(beside).collect_vec(),
            next(*row, input),
        )
    };
    let examples = states
        .iter()
        .map(example)
        .filter(|(x, y)| (x.iter().sum::<f32>() + y).is_finite())
        .collect_vec();
    ridge::unexplained(&examples.iter().map(|(x, y)| (&x[..], *y)).collect_vec())
        .map_or(0.0, |share| share.min(1.0))
}
