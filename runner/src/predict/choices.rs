//! A controller's choices, in the words of its log.

use crate::log::number_in;
use crate::model_file::Labels;

/// The column `action`. Numbers are given as the log had them. A text is given by its place among the
/// model's actions, and printed as itself.
#[derive(Clone)]
pub(super) struct Choices {
    /// Its place among a row's numbers.
    pub place: usize,
    numbers: Vec<f32>,
    cells: Vec<String>,
}

impl Choices {
    /// Of a controller with so many `actions`, which its `labels` may not name.
    pub fn new(labels: &Labels, actions: usize, place: usize) -> Self {
        let mut names: Vec<String> = labels.action_names().into_iter().map(Into::into).collect();
        if names.len() != actions {
            names = (0..actions).map(|action| action.to_string()).collect();
        }
        let numbers: Option<Vec<f32>> = names.iter().map(|name| number_in(name)).collect();
        let quoted = |name: String| match name.contains([',', '"', '\n', '\r']) {
            true => format!("\"{}\"", name.replace('"', "\"\"")),
            false => name,
        };
        Self {
            place,
            numbers: numbers.unwrap_or((0..actions).map(|action| action as f32).collect()),
            cells: names.into_iter().map(quoted).collect(),
        }
    }

    /// The number that stands for an `action`.
    pub fn number(&self, action: Option<usize>) -> f32 {
        action.map_or(f32::NAN, |action| self.numbers[action])
    }

    /// The CSV for that `number`.
    pub fn cell(&self, number: f32) -> &str {
        let action = self.numbers.iter().position(|&own| own == number);
        action.map_or("", |action| &self.cells[action])
    }
}
