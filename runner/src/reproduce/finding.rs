//! What an experiment found.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::output::digits;
use crate::plot::{Axis, Chart, Series};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Holds,
    HoldsUnderConditions,
    NotSeen,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Holds => "holds",
            Self::HoldsUnderConditions => "holds under stated conditions",
            Self::NotSeen => "not seen",
        })
    }
}

#[derive(Serialize)]
pub(super) struct Finding {
    pub verdict: Verdict,
    /// What it takes for the claim to hold, beyond what its paper says.
    pub conditions: Option<String>,
    /// Medians over the seeds, by name.
    pub measured: BTreeMap<String, f64>,
    /// Each with the stem of its files.
    #[serde(skip)]
    pub charts: Vec<(String, Chart)>,
}

impl Finding {
    /// A claim that nothing has yet spoken against.
    pub fn new() -> Self {
        Self {
            verdict: Verdict::Holds,
            conditions: None,
            measured: BTreeMap::new(),
            charts: Vec::new(),
        }
    }

    /// Records `value`, and gives it back.
    pub fn measure(&mut self, name: impl Into<String>, value: f64) -> f64 {
        self.measured.insert(name.into(), value);
        value
    }

    /// The claim is not seen unless `met`.
    pub fn require(&mut self, met: bool) {
        if !met {
            (self.verdict, self.conditions) = (Verdict::NotSeen, None);
        }
    }

    /// Unless it is also met `as_published`, the claim holds only under `conditions`.
    pub fn qualify(&mut self, as_published: bool, conditions: &str) {
        if !as_published && self.verdict == Verdict::Holds {
            (self.verdict, self.conditions) =
                (Verdict::HoldsUnderConditions, Some(conditions.into()));
        }
    }

    /// Adds a chart with logarithmic axes.
    pub fn draw(&mut self, stem: &str, title: &str, [x, y]: [&str; 2], series: Vec<Series>) {
        let chart = Chart::new(title, Axis::logarithmic(x), Axis::logarithmic(y), series);
        self.charts.push((stem.into(), chart));
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.conditions {
            Some(conditions) => writeln!(f, "  {}: {conditions}", self.verdict)?,
            None => writeln!(f, "  {}", self.verdict)?,
        }
        let mut measured = self.measured.iter();
        measured.try_for_each(|(name, value)| writeln!(f, "    {name:<44}{:>10}", digits(*value)))
    }
}
