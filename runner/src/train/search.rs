//! Chooses a recipe. Each candidate learns its way through the rows as a device would, and is scored
//! on what it said before it had seen the outcome. That makes most of the log a validation set.

use anyhow::Result;
use rayon::prelude::*;

use super::errors::{Blocks, Errors, STANDARD_ERRORS};
use super::recipe::{History, Recipe, Workshop};
use super::targets::Targets;
use super::targets::time_scales;
use crate::cost;

/// The share of the rows, from the first, that only teach.
const WARM_UP: f64 = 0.3;
/// A day is added if it is better by so many standard errors.
const DAY_ERRORS: f64 = 0.5;

/// A recipe, and how it fared.
pub(super) struct Candidate {
    pub recipe: Recipe,
    pub columns: Vec<usize>,
    /// `[head][row]`.
    pub answers: Vec<Vec<f32>>,
    errors: Errors,
}

pub(super) struct Search<'a> {
    workshop: &'a Workshop<'a>,
    first: Recipe,
    blocks: Blocks,
}

impl<'a> Search<'a> {
    pub fn new(workshop: &'a Workshop<'a>) -> Self {
        let task = workshop.task;
        let rows = task.rows().skip((WARM_UP * task.len() as f64) as usize);
        Self {
            workshop,
            first: workshop.first_recipe(),
            blocks: Blocks::new(rows, &workshop.outcomes, time_scales(task).longest),
        }
    }

    /// Whether there is enough to tell two recipes apart. Importance weights leave too much noise,
    /// and short runs too few outcomes.
    pub fn is_possible(&self) -> bool {
        self.blocks.suffice() && !self.first.lstd
    }

    /// Tries one kind of change at a time, from the first recipe.
    pub fn run(&self) -> Result<Candidate> {
        let (workshop, task) = (self.workshop, self.workshop.task);
        let first = self.first;
        let mut best = self.attempt(first, workshop.columns(&first))?;
        if first.lstd && task.is_off_policy() {
            return self.lengthen_traces(best);
        }
        if !self.is_possible() {
            return Ok(best);
        }
        let histories = [
            History::None,
            History::Lean,
            History::Trends,
            History::Averages,
        ];
        best = self.improve(best, &histories, |recipe, history| recipe.history = history)?;
        for (index, cycle) in workshop
            .cycles
            .iter()
            .enumerate()
            .filter(|it| !it.1.is_given)
        {
            // Most things follow the day, and its table is still learning while it is scored.
            let errors = if cycle.is_day {
                DAY_ERRORS
            } else {
                STANDARD_ERRORS
            };
            best = self.improve_by(errors, best, &[1 << index], |recipe, bit| {
                recipe.cycles |= bit
            })?;
        }
        // Only whole series show the same ages again.
        if task.has_many_series() {
            best = self.improve(best, &[true], |recipe, age| recipe.age = age)?;
        }
        best = self.improve(best, &[false, true], |recipe, knots| recipe.knots = knots)?;
        let factors = match first.penalty < time_scales(workshop.task).typical / 10.0 {
            true => [30.0, 1000.0],
            false => [0.02, 10.0],
        };
        // Windows choose their own.
        if !task.heads.iter().all(|head| head.waits()) {
            best = self.improve(best, &factors, |recipe, factor| recipe.penalty *= factor)?;
        }
        // A device has few rows to learn windows from, and would be slow to follow a change.
        let waits = task.heads.iter().any(|head| head.waits());
        best = self.improve(
            best,
            &[0.15, 6.0][..2 - usize::from(waits)],
            |recipe, factor| recipe.memory *= factor,
        )?;
        Ok(best)
    }

    /// Short traces lean on the features, and are biased where those hide some of the state. Whole
    /// ones are noisier. Both are scored on doubly robust returns from the answers of the `short`
    /// ones, which thus stay unless the bias shows through the noise.
    fn lengthen_traces(&self, mut short: Candidate) -> Result<Candidate> {
        if !self.blocks.suffice() {
            return Ok(short);
        }
        let recipe = Recipe {
            whole_ratios: true,
            ..short.recipe
        };
        let mut whole = self.attempt(recipe, self.workshop.columns(&recipe))?;
        let returns = self.workshop.returns(&short.answers, true);
        for candidate in [&mut short, &mut whole] {
            candidate.errors = self.errors(&candidate.answers, &returns);
        }
        Ok(whole
            .errors
            .gain_over(&short.errors, STANDARD_ERRORS)
            .map_or(short, |_| whole))
    }

    /// The best of the recipes that `change` makes with each of `values`, if it is clearly better,
    /// or else the cheapest that ties.
    fn improve<T: Copy + Sync>(
        &self,
        best: Candidate,
        values: &[T],
        change: impl Fn(&mut Recipe, T) + Sync,
    ) -> Result<Candidate> {
        self.improve_by(STANDARD_ERRORS, best, values, change)
    }

    /// The same, if it is better by so many standard `errors`.
    fn improve_by<T: Copy + Sync>(
        &self,
        errors: f64,
        best: Candidate,
        values: &[T],
        change: impl Fn(&mut Recipe, T) + Sync,
    ) -> Result<Candidate> {
        let attempt = |&value: &T| {
            let mut recipe = best.recipe;
            change(&mut recipe, value);
            let columns = self.workshop.columns(&recipe);
            let plan = |recipe, columns: &[usize]| self.workshop.plan(recipe, columns, 1).settings;
            let is_new =
                columns != best.columns || plan(&recipe, &columns) != plan(&best.recipe, &columns);
            is_new.then(|| self.attempt(recipe, columns))
        };
        let rivals: Vec<Candidate> = values
            .par_iter()
            .filter_map(attempt)
            .collect::<Result<_>>()?;
        self.workshop.task.watch.advance(3)?;
        let merit = |rival: &Candidate| {
            let plan = |it: &Candidate| {
                self.workshop
                    .plan(&it.recipe, &it.columns, it.columns.len())
            };
            let is_bargain = rival.errors.ties_with(&best.errors)
                && cost::is_far_cheaper(&plan(rival).design(), &plan(&best).design());
            let thrift = is_bargain.then_some(-(rival.columns.len() as f64));
            rival.errors.gain_over(&best.errors, errors).or(thrift)
        };
        let merits = (rivals.into_iter()).filter_map(|rival| Some((merit(&rival)?, rival)));
        let winner = merits.max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(winner.map_or(best, |(_, rival)| rival))
    }

    fn attempt(&self, recipe: Recipe, columns: Vec<usize>) -> Result<Candidate> {
        let task = self.workshop.task;
        let plan = self.workshop.plan(&recipe, &columns, columns.len());
        let answers = task.answers(&mut plan.start_for(task)?.pipeline())?;
        Ok(Candidate {
            errors: self.errors(&answers, &self.workshop.outcomes),
            recipe,
            columns,
            answers,
        })
    }

    /// How far `answers` lie from `targets`.
    fn errors(&self, answers: &[Vec<f32>], targets: &Targets) -> Errors {
        let heads = &self.workshop.catalogue.plan.heads;
        let said = Targets::of(self.workshop.task, heads, answers.to_vec());
        self.blocks.errors(&said, targets)
    }
}
