//! Whether devices keep what they have learned when an export replaces another.
//!
//! Firmware restores only checkpoints that have its own labels, and those name the model that it
//! descends from. Every export holds them, as the first of some numbers in its source.

use std::path::Path;

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Checkpoints {
    Kept,
    Lost,
    /// No export was there before.
    Unknown,
}

impl Checkpoints {
    /// Of devices that run the `source` that is about to be replaced by an export with these `labels`.
    /// The array that holds them there starts at `mark`, and its numbers have `width` bytes.
    pub fn of(source: &Path, (mark, width): (&str, usize), labels: &[u8]) -> Self {
        let text = std::fs::read_to_string(source).unwrap_or_default();
        let Some((_, array)) = text.split_once(mark).and_then(|it| it.1.split_once('=')) else {
            return Self::Unknown;
        };
        let array = array.split(';').next().unwrap_or_default();
        let numbers = array.split(|c: char| !c.is_ascii_alphanumeric());
        let numbers = numbers.filter_map(|it| u32::from_str_radix(it.strip_prefix("0x")?, 16).ok());
        let bytes = numbers.flat_map(|number| number.to_le_bytes().into_iter().take(width));
        let bytes: Vec<u8> = bytes.collect();
        match bytes.windows(labels.len()).any(|part| part == labels) {
            true => Self::Kept,
            false => Self::Lost,
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Kept => "Devices that run the export that was here keep what they have learned.",
            Self::Lost => {
                "The export that was here had another design, so devices that run it will start again.\n\
                 A model from `fit --from` keeps what they have learned."
            }
            Self::Unknown => {
                "Devices keep what they have learned with this model, or with the one that it was made\n\
                 from by `fit --from`. Those with any other design will start again."
            }
        }
    }
}
