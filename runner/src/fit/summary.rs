//! All that a fit found, for JSON, the terminal and the report.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::bootstrap::Interval;
use super::choosing::Prospect;
use super::device::Device;
use super::off_policy::{Estimate, PolicyValues};
use super::scores::{Score, Scores};
use super::verdict::{Outcome, Verdict};
use super::what_if::WhatIf;
use super::words::{count, number, resolved};
use crate::log::{Tally, excerpt, plural};
use crate::question::Answer;
use crate::train::Settings;

/// All that a fit found. It displays as the command prints it, and serialises as its JSON, where the
/// fields before `answers` describe the first answer.
#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub(super) verdict: Verdict,
    pub(super) question: String,
    pub(super) held_out: Scores,
    pub(super) answers: Vec<Finding>,
    /// The readings that the model takes, in order.
    pub inputs: Vec<String>,
    pub(super) log: Tally,
    /// Complete rows that the predictor took for faulty.
    pub(super) refused_rows: usize,
    /// Steps of the clock so long that the predictor took them for gaps.
    pub(super) long_steps: usize,
    /// The rows that were not held out.
    pub(super) training_rows: usize,
    /// The two policies' values, if the log is off-policy.
    pub off_policy: Option<PolicyValues>,
    /// What the log tells of its actions, if any were named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub what_if: Option<WhatIf>,
    /// What a controller should earn. Such a model has no `answers` or `settings` here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Prospect>,
    pub(super) model: String,
    pub(super) settings: Option<Settings>,
    /// False if too few rows could be scored, so that the settings are the defaults.
    pub(super) tuned: bool,
    /// What the model takes on a chip.
    pub device: Device,
    /// What may make the model wrong.
    pub warnings: Vec<String>,
}

/// How one answer fared.
#[derive(Serialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    pub answer: Answer,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub held_out: Scores,
}

/// How one answer fared on the held-out rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Judgement {
    /// The answer's name.
    pub name: String,
    /// Whether the model beat the baselines.
    pub outcome: Outcome,
    /// That, and what to use, in words.
    pub verdict: String,
    /// Each method's name and root mean squared error.
    pub errors: Vec<(&'static str, f64)>,
}

/// A table of figures with their intervals, in words.
#[derive(Serialize)]
pub(super) struct Table {
    title: String,
    heading: &'static str,
    lines: Vec<Line>,
    note: String,
}

#[derive(Serialize)]
struct Line {
    name: &'static str,
    figure: String,
    interval: String,
    recommended: bool,
}

impl Line {
    fn of_value(name: &'static str, Estimate { value, interval }: Estimate) -> Self {
        // A value can be large beside its interval, of whose width two digits should show.
        let detail = interval.map_or(value, |interval| 10.0 * (interval.high - interval.low));
        Self::new(name, value, interval, |figure| resolved(figure, detail))
    }

    fn new(
        name: &'static str,
        figure: f64,
        interval: Option<Interval>,
        show: impl Fn(f64) -> String,
    ) -> Self {
        Self {
            name,
            figure: show(figure),
            interval: interval.map_or("none".into(), |interval| {
                format!("{} to {}", show(interval.low), show(interval.high))
            }),
            recommended: false,
        }
    }
}

impl Summary {
    /// How each answer fared.
    pub fn judgements(&self) -> impl Iterator<Item = Judgement> {
        self.answers.iter().map(|finding| Judgement {
            name: finding.answer.column.clone(),
            outcome: finding.verdict.outcome,
            verdict: finding.verdict.sentence.clone(),
            errors: (finding.held_out.all.iter().map(|it| (it.name(), it.rmse))).collect(),
        })
    }

    /// One answer's held-out errors, unless nothing could be scored.
    pub(super) fn error_table(&self, finding: &Finding) -> Option<Table> {
        // Outcomes that a few huge weights decide give errors that mean nothing.
        if self
            .off_policy
            .as_ref()
            .is_some_and(|values| !values.supported)
        {
            return None;
        }
        let scores = &finding.held_out;
        let is_chance = scores.all.first()?.brier.is_some();
        let line = |score: &Score| {
            let shown = |rmse: f64| number(if is_chance { rmse * rmse } else { rmse });
            Line {
                recommended: finding.verdict.recommended == Some(score.method),
                ..Line::new(score.name(), score.rmse, score.interval, shown)
            }
        };
        let mut note = format!(
            "Fitted on {} rows and scored on {} of the rest",
            count(self.training_rows),
            count(scores.rows),
        );
        if let Some(events) = scores.events {
            note += &format!(", with {}", plural(events as u64, "event"));
        }
        note += ".";
        if let Some(coverage) = scores.coverage {
            note += &format!(
                " The intervals held {:.0}% of the outcomes.",
                100.0 * coverage
            );
        }
        if self.off_policy.is_some() {
            note += " Outcomes are importance-weighted, so every error includes their noise.";
        }
        Some(Table {
            title: "Held-out error".into(),
            heading: if is_chance { "Brier" } else { "RMSE" },
            lines: scores.all.iter().map(line).collect(),
            note,
        })
    }

    /// The two policies' values, if the log is off-policy or a controller was learned.
    pub(super) fn value_table(&self) -> Option<Table> {
        let line = Line::of_value;
        if let Some(control) = &self.control {
            return Some(Table {
                title: "Over the logged states".into(),
                heading: "value",
                lines: vec![
                    line("learned controller", control.learned),
                    line("logged controller", control.logged),
                    line("gain", control.gain),
                ],
                note: format!(
                    "Learned from {} rows, and valued by the {:.0}% of the later decisions that agree with it.",
                    count(self.training_rows),
                    100.0 * control.agreement
                ),
            });
        }
        let values = self.off_policy.as_ref()?;
        let of_target = |name, estimate| match values.supported {
            true => line(name, estimate),
            false => Line {
                figure: "unknown".into(),
                ..line(name, estimate)
            },
        };
        let finding = match values.difference.interval.filter(|_| values.supported) {
            None => "This log cannot support the target policy's value: see the warnings.",
            Some(gap) if gap.low > 0.0 => "The target policy's value is higher.",
            Some(gap) if gap.high < 0.0 => "The target policy's value is lower.",
            Some(_) => "This log cannot tell the two values apart.",
        };
        Some(Table {
            title: "Over the logged states".into(),
            heading: "value",
            lines: vec![
                of_target("target policy", values.target),
                line("behaviour policy", values.behavior),
                of_target("difference", values.difference),
            ],
            note: format!(
                "{finding}\nEffective sample size {} of {} transitions; mean importance ratio {}.",
                count(values.effective_sample_size as usize),
                count(values.transitions),
                number(values.mean_ratio),
            ),
        })
    }

    /// What was done with rows that were not plain, one sentence each.
    pub(super) fn row_notes(&self) -> Vec<String> {
        let own = [
            (
                self.refused_rows,
                "row",
                "refused for a reading far outside its usual range",
            ),
            (self.long_steps, "step", "far longer than the horizon"),
        ];
        let own = own
            .into_iter()
            .filter(|note| note.0 > 0)
            .map(|(times, noun, what)| {
                format!("{} {what}, taken as a gap", plural(times as u64, noun))
            });
        self.log.sentences().chain(own).collect()
    }

    /// How the saved model came to be.
    pub(super) fn training(&self) -> String {
        let how = match self.tuned {
            true => "Fitted on every row",
            false => "Fitted on default settings, since this log cannot tell others from them",
        };
        let clock = match self.settings.as_ref().is_some_and(Settings::has_periods) {
            true => " A device must be told where it is in each period, by set_clock.",
            false => "",
        };
        let design = (self.settings.as_ref().map(ToString::to_string))
            .or(self.control.as_ref().map(|it| it.design.clone()));
        format!("{how}: {}.{clock}", design.unwrap_or_default())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<24}{:>11}   95% interval", self.title, self.heading)?;
        for line in &self.lines {
            writeln!(
                f,
                "  {:<22}{:>11}   {}",
                line.name, line.figure, line.interval
            )?;
        }
        writeln!(f, "{}", self.note)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_lone = self.answers.len() == 1;
        if is_lone {
            writeln!(f, "Predicting {}", self.question)?;
        } else if let Some(control) = &self.control {
            let actions = control.actions.iter().map(|it| excerpt(it)).join(", ");
            writeln!(f, "Choosing {}\nActions: {actions}", self.question)?;
        }
        let (rows, inputs) = (count(self.log.rows as usize), count(self.inputs.len()));
        writeln!(f, "Rows: {rows}; inputs: {inputs}")?;
        for note in self.row_notes() {
            writeln!(f, "  {note}")?;
        }
        for (index, finding) in self.answers.iter().enumerate() {
            if !is_lone {
                write!(
                    f,
                    "\n{}: {}\n",
                    finding.answer.column, finding.answer.description
                )?;
            }
            let values = self.value_table().filter(|_| index == 0);
            for table in self.error_table(finding).into_iter().chain(values) {
                write!(f, "\n{table}")?;
            }
            writeln!(f, "\n{}", finding.verdict.sentence)?;
        }
        if let Some(what_if) = &self.what_if {
            write!(f, "\n{what_if}")?;
        }
        if self.control.is_some() {
            (self.value_table().iter()).try_for_each(|table| write!(f, "\n{table}"))?;
            writeln!(f, "\n{}", self.verdict.sentence)?;
        }
        writeln!(f, "\n{}", self.training())?;
        self.device.describe(&self.model, f)
    }
}
