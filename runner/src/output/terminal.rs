//! What people and programs read from a command: its result, its remarks and its progress.

use std::io::{self, Write};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// `value` to four significant digits.
pub(crate) fn digits(value: f64) -> String {
    match value.abs().log10().floor() {
        _ if value == 0.0 => "0".into(),
        power @ -3.0..=5.0 => format!("{value:.*}", (3.0 - power).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// A command's result in both of its forms.
pub struct Rendered {
    /// For people.
    pub text: String,
    /// For programs.
    pub json: String,
}

impl Rendered {
    /// Both forms of `result`.
    pub fn of(result: &(impl Serialize + std::fmt::Display)) -> Result<Self> {
        Ok(Self {
            text: result.to_string(),
            json: serde_json::to_string_pretty(result)?,
        })
    }

    pub(crate) fn print(&self, json: bool) -> Result<()> {
        let text = if json { &self.json } else { &self.text };
        Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
    }
}

/// Prints `result` to standard output, as JSON if `json` is set.
pub(crate) fn print(result: &(impl Serialize + std::fmt::Display), json: bool) -> Result<()> {
    Rendered::of(result)?.print(json)
}

/// Prints `label: message` to standard error. If that is full or closed, the work goes on.
pub(crate) fn say(label: &str, message: impl std::fmt::Display) {
    writeln!(io::stderr(), "{label}: {message}").ok();
}

/// A progress bar on standard error, drawn only on a terminal and cleared when dropped.
pub(crate) fn progress(label: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}")
        .expect("the template is a constant");
    ProgressBar::new(length)
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)
}
