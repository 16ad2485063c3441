//! The trial behind the verdict: fit on the early rows alone, and predict the late ones.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use tinytd::pipeline::Head;

use super::scores::{Forecasts, Method};
use crate::task::Task;
use crate::train::{Baseline, Model, Options, Trained};

/// The share of a log that is trained on.
const TRAINING_PERCENT: usize = 70;

#[derive(Default)]
pub(super) struct Trial {
    pub training_rows: usize,
    pub held_out: Vec<Range<usize>>,
    /// One for each answer. It is empty if the training or the held-out rows have no known outcome.
    pub forecasts: Vec<Forecasts>,
    /// The model that was judged, unless nothing could be scored.
    pub trained: Option<Trained>,
    /// Times that it diverged while it went on learning.
    pub divergences: u32,
    /// Held-out rows with a reading far outside the training rows' range.
    pub strange_rows: u32,
}

impl Trial {
    /// `train` makes a model of some rows.
    pub fn run(
        whole: &Task<'_>,
        options: Options,
        train: impl Fn(&Task<'_>) -> Result<Trained>,
    ) -> Result<Self> {
        let [early, late] = whole.split(TRAINING_PERCENT);
        let (training, held_out) = (whole.only(early), whole.within(late));
        let heads = 0..whole.heads.len();
        let mut trial = Self {
            training_rows: training.len(),
            held_out: held_out.parts.clone(),
            forecasts: heads
                .map(|head| facts(&training, &held_out, head))
                .collect(),
            ..Self::default()
        };
        if trial.forecasts.iter().all(|answer| answer.rows.is_empty()) {
            return Ok(trial);
        }

        let baseline = |baseline: &Baseline| {
            let (mut model, heads) = baseline.model(&training, options.limits)?;
            let answers = match heads.is_empty() {
                true => Vec::new(),
                false => held_out.answers(&mut model.pipeline())?,
            };
            Ok((Method::Baseline(*baseline), answers, heads))
        };
        let baselines: Vec<_> = Baseline::ALL
            .par_iter()
            .map(baseline)
            .collect::<Result<_>>()?;
        let trained = train(&training)?;
        let (mut frozen, mut learning) = (trained.model.frozen(), trained.model.clone());
        let (answers, learned) = rayon::join(
            || held_out.answers(&mut frozen.pipeline()),
            || trial.learn(&held_out, &mut learning),
        );
        let all: Vec<usize> = (0..whole.heads.len()).collect();
        let own = [
            (Method::Frozen, answers?, all.clone()),
            (Method::Learning, learned?, all),
        ];
        for (method, answers, heads) in own.into_iter().chain(baselines) {
            heads
                .into_iter()
                .for_each(|head| trial.forecasts[head].add(method, &answers[head]));
        }
        trial.divergences = learning.pipeline().counters().divergences;
        trial.strange_rows = frozen.pipeline().counters().outliers;
        trial.trained = Some(trained);
        Ok(trial)
    }

    /// The answers of `model` as it learns from the held-out rows. Its intervals are noted.
    fn learn(&mut self, held_out: &Task<'_>, model: &mut Model) -> Result<Vec<Vec<f32>>> {
        let mut answers = vec![vec![f32::NAN; held_out.dataset.len()]; self.forecasts.len()];
        held_out.stream(&mut model.pipeline(), |row, pipeline| {
            for (head, forecasts) in self.forecasts.iter_mut().enumerate() {
                answers[head][row] = held_out.unwrapped(head, row, pipeline.answers()[head]);
                if let Some(interval) = pipeline.interval(head)
                    && let Ok(place) = forecasts.rows.binary_search(&row)
                {
                    forecasts
                        .intervals
                        .resize(forecasts.rows.len(), [f32::NAN; 2]);
                    forecasts.intervals[place] =
                        interval.map(|end| held_out.unwrapped(head, row, end));
                }
            }
        })?;
        Ok(answers)
    }
}

/// The held-out rows that a head can be scored on, and what came after them.
fn facts(training: &Task<'_>, held_out: &Task<'_>, head: usize) -> Forecasts {
    let waits = held_out.heads[head].waits();
    let known = training.outcomes(head);
    // On the row of an event there is nothing to learn.
    let teaches = |row: usize| known[row].is_finite() && !(waits && training.is_event(head, row));
    if !training.rows().any(teaches) {
        return Forecasts::default();
    }
    let outcomes = held_out.outcomes(head);
    let rows: Vec<usize> = held_out
        .rows()
        .filter(|&row| outcomes[row].is_finite())
        .collect();
    let steps = rows.iter().filter_map(|&row| held_out.step(head, row));
    Forecasts {
        horizons: match held_out.is_sampled(head) {
            // Two windows overlap about as much as two returns of half that horizon.
            true => rows.len() as f64 / (held_out.length(head) / 2.0).max(1.0),
            false => steps.map(|step| 1.0 - f64::from(step.discount)).sum(),
        },
        events: waits.then(|| held_out.onsets(head).count()),
        is_chance: held_out.heads[head].kind == Head::CHANCE,
        outcomes: rows.iter().map(|&row| f64::from(outcomes[row])).collect(),
        rows,
        ..Forecasts::default()
    }
}
