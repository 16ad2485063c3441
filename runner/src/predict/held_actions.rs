//! The actions of `predict --if`, as a model takes them.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use tinytd::pipeline::{Design, Pipeline};

use crate::log::{self, Reading, Test};

/// A value for each of a model's actions, or none for one that stays as it is.
#[derive(Clone)]
pub(super) struct HeldActions(Vec<(usize, Option<f32>)>);

impl HeldActions {
    /// Reads each `COL=VALUE` of `given`.
    pub fn parse(given: &[String], design: &Design<'_>, readings: &[Reading]) -> Result<Self> {
        let dynamics = design.dynamics.first();
        let dynamics =
            dynamics.context("--if: this model knows of no action; fit it with --action COL")?;
        let inputs = design.terms[dynamics.action_terms()].iter();
        let mut held = inputs
            .map(|term| (usize::from(term.source), None))
            .collect_vec();
        let names = held
            .iter()
            .map(|&(input, _)| &readings[input].column.name)
            .unique()
            .collect_vec();
        for text in given {
            let mut splits = text
                .match_indices('=')
                .map(|(at, _)| (&text[..at], text[at + 1..].trim()));
            let Some((name, value)) = splits
                .find_map(|(name, value)| Some((names[log::place_among(&names, name)?], value)))
            else {
                bail!(
                    "--if: give COL=VALUE, where COL is one of the model's actions: `{}`",
                    names.iter().join("`, `")
                );
            };
            let mut own = held
                .iter_mut()
                .filter(|it| readings[it.0].column.name == *name)
                .collect_vec();
            for (input, setting) in &mut own {
                ensure!(setting.is_none(), "--if: `{name}` is given twice");
                let number = reading_of(&readings[*input], value)
                    .with_context(|| format!("--if: `{value}` is not a number"))?;
                let [low, high] = design.inputs[*input].familiar;
                ensure!(
                    (low..=high).contains(&number),
                    "--if: {name}={value} lies far outside the values of the model's log, which cannot tell what it would do. Give one from {low} to {high}"
                );
                *setting = Some(number);
            }
            ensure!(
                own.len() == 1 || own.iter().any(|it| it.1 == Some(1.0)),
                "--if: the model's log never had {name}={value}. It had `{}`",
                own.iter().map(|it| &readings[it.0]).join("`, `")
            );
        }
        Ok(Self(held))
    }

    /// Adds each answer of `pipeline` under these actions to `values`, with its interval if it has one.
    pub fn answer(&self, pipeline: &Pipeline<'_>, values: &mut Vec<f32>) {
        let settings = self
            .0
            .iter()
            .map(|&(input, held)| held.unwrap_or(pipeline.readings()[input]));
        let heads = pipeline.answers().len();
        let (mut answers, mut intervals) = (vec![f32::NAN; heads], vec![[f32::NAN; 2]; heads]);
        // What cannot be told stays NaN.
        pipeline
            .what_if(&settings.collect_vec(), &mut answers, &mut intervals)
            .ok();
        for (index, (answer, ends)) in answers.into_iter().zip(intervals).enumerate() {
            values.push(answer);
            values.extend(pipeline.interval(index).into_iter().flat_map(|_| ends));
        }
    }
}

/// What `reading` is where its cell holds `value`.
fn reading_of(reading: &Reading, value: &str) -> Option<f32> {
    let number = log::number_in(value);
    match &reading.test {
        None => number,
        Some(Test::Equals(text) | Test::Marks(text)) => {
            let is_same = log::place_among(&[text], value).is_some()
                || (number.is_some() && number == log::number_in(text));
            Some(u8::from(is_same).into())
        }
        Some(test) => Some(u8::from(test.compare(number?)?).into()),
    }
}
