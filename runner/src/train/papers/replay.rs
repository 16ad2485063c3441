//! A log's transitions, drawn independently as the papers' theorems have them.

use anyhow::Result;
use rand::{Rng, RngExt};
use tinytd::pipeline::{Head, Neural, Settings};
use tinytd::{Next, Transition};

use crate::task::Task;
use crate::train::plan::Plan;
use crate::train::vectors::dot;

/// The features of a task's rows, and each head's steps between them.
pub(super) struct Replay {
    /// The log's row at each place.
    pub rows: Vec<usize>,
    width: usize,
    /// What brought the features to a mean squared length of 1.
    pub input_scale: f32,
    /// `[place][feature]`.
    inputs: Vec<f32>,
    squares: Vec<f32>,
    /// `[head][place]`.
    tracks: Vec<Vec<Mark>>,
}

/// What lies between one place and the end of its unbroken run.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The discounted sum of the cumulants, and the logarithm of the whole discount.
    total: f64,
    log_discount: f64,
    steps: u32,
    terminates: bool,
    /// ρ of the first step.
    ratio: f32,
}

impl Replay {
    /// Of the features and the heads of `plan`, which has no estimator yet.
    pub fn new(task: &Task<'_>, plan: &Plan) -> Result<Self> {
        let (mut rows, mut inputs) = (Vec::new(), Vec::new());
        task.stream(&mut plan.start_for(task)?.pipeline(), |row, pipeline| {
            rows.push(row);
            inputs.extend(pipeline.features());
        })?;
        let width = plan.features.len();
        let total: f64 = inputs.iter().map(|&x: &f32| f64::from(x * x)).sum();
        let input_scale = (total / rows.len().max(1) as f64).max(1.0).sqrt().recip() as f32;
        inputs.iter_mut().for_each(|x| *x *= input_scale);
        let heads = plan.heads.iter().enumerate();
        Ok(Self {
            tracks: heads.map(|head| track(task, head, &rows)).collect(),
            squares: inputs.chunks(width).map(|x| dot(x, x)).collect(),
            rows,
            width,
            input_scale,
            inputs,
        })
    }

    pub fn input(&self, place: usize) -> &[f32] {
        &self.inputs[place * self.width..][..self.width]
    }

    /// Whether a step of `head` leaves `place`.
    pub fn leaves(&self, head: usize, place: usize) -> bool {
        self.tracks[head][place].steps > 0
    }

    /// The root mean square of the importance ratios, each weighted by itself: a ratio of the size
    /// that most of the weight comes with.
    pub fn heavy_ratio(&self) -> f32 {
        let marks = self.tracks[0].iter().filter(|mark| mark.steps > 0);
        let ratios = marks.map(|mark| f64::from(mark.ratio));
        let (sum, cubes) = ratios.fold((1.0, 1.0), |(sum, cubes), ratio| {
            (sum + ratio, cubes + ratio.powi(3))
        });
        (cubes / sum).sqrt() as f32
    }

    /// A transition of `head` from one of `starts`, as the stage with these `constants` would make
    /// it, and the greater squared length of its two inputs.
    pub fn draw(
        &self,
        (head, starts): (usize, &[usize]),
        constants: &Neural,
        rng: &mut impl Rng,
    ) -> (Transition<'_>, f32) {
        let start = starts[rng.random_range(0..starts.len() as u32) as usize];
        let from = self.tracks[head][start];
        let span = constants.draw_span(rng.next_u32()).min(from.steps);
        let (x, square) = (self.input(start), self.squares[start]);
        if span == from.steps && from.terminates {
            let last = Transition::new(x, from.total as f32, 0.0, Next::End);
            return (last.with_ratio(from.ratio), square);
        }
        let end = start + span as usize;
        let to = self.tracks[head][end];
        let discount = libm::exp(from.log_discount - to.log_discount);
        let (reward, next) = (
            from.total - discount * to.total,
            Next::State(self.input(end)),
        );
        let transition = Transition::new(x, reward as f32, discount as f32, next);
        (
            transition.with_ratio(from.ratio),
            square.max(self.squares[end]),
        )
    }
}

/// The marks of one head at `rows`, in the units of its departures.
fn track(task: &Task<'_>, (index, head): (usize, &Head), rows: &[usize]) -> Vec<Mark> {
    /// The pipeline counts a larger importance ratio as this.
    const LARGEST_RATIO: f32 = 100.0;
    let mut marks = vec![Mark::default(); rows.len()];
    for (place, &row) in rows.iter().enumerate().rev() {
        let Some(step) = task.step(index, row) else {
            continue;
        };
        let (ends, follows) = (
            step.discount == 0.0,
            rows.get(place + 1) == Some(&(row + 1)),
        );
        let change = || task.departure(index, row, task.signal(index, row + 1));
        let cumulant = match head.kind {
            _ if !(ends || follows) => continue,
            Head::SUM => step.cumulant - (1.0 - step.discount) * head.offset,
            _ if ends => task.departure(index, row, step.cumulant),
            _ if task.settings.has(Settings::HOLD) => step.discount * change(),
            _ => change(),
        };
        let (later, log_discount) = match ends {
            true => (Mark::default(), 0.0),
            false => (marks[place + 1], libm::log(step.discount.into())),
        };
        marks[place] = Mark {
            total: f64::from(cumulant * head.gain) + f64::from(step.discount) * later.total,
            log_discount: log_discount + later.log_discount,
            steps: later.steps + 1,
            terminates: ends || later.terminates,
            ratio: step.ratio.min(LARGEST_RATIO),
        };
    }
    marks
}
