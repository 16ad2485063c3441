//! The flags that say how to read a log and what is asked of it.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::moment::{self, DateOrder, TimeUnit};
use super::number::Mark;

/// The logs to learn from, and the question.
#[derive(Args, Clone, Debug)]
#[command(group(ArgGroup::new("outcome").required(true).args(["signal", "reward"])))]
#[command(group(ArgGroup::new("discount").required(true).args(["gamma", "horizon"])))]
pub(crate) struct LogArgs {
    /// CSV logs, oldest first; `-` is standard input
    #[arg(value_name = "LOG", required = true)]
    pub logs: Vec<PathBuf>,

    /// Predict this column's weighted future average. COL=TEXT, 'COL<3.3' and 'COL>3.3' predict
    /// the share of the time that the test holds. A column can be named by its number, from 1
    #[arg(long, value_name = "COL[=TEXT]", help_heading = "Question")]
    pub signal: Option<String>,

    /// Predict the discounted sum of this column, the reward that followed each row
    #[arg(long, value_name = "COL", help_heading = "Question")]
    pub reward: Option<String>,

    /// Discount for each row, at least 0 and below 1 (1 is allowed with --reward and --terminal)
    #[arg(long, value_name = "G", value_parser = gamma, allow_negative_numbers = true, help_heading = "Question")]
    pub gamma: Option<f64>,

    /// Discount by elapsed time, over a horizon such as 500ms, 60s or 2h; needs --time
    #[arg(long, value_name = "DURATION", value_parser = horizon, help_heading = "Question")]
    pub horizon: Option<f64>,

    /// The column that holds the time, or DATE,TIME for two
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub time: Option<String>,

    /// The columns to predict from, each with an optional test as in --signal [default: all
    /// numeric columns but time, flags, probabilities and the reward]
    #[arg(long, value_name = "A,B", help_heading = "Columns")]
    pub inputs: Vec<String>,

    /// The flag that is set where the episode ended after this row
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub terminal: Option<String>,

    /// The flag that is set where the episode went on after this row, but the log does not
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub truncated: Option<String>,

    /// The probability that the policy to evaluate gives to the logged action
    #[arg(
        long,
        value_name = "COL",
        requires = "behavior_prob",
        help_heading = "Columns"
    )]
    pub target_prob: Option<String>,

    /// The probability with which the logged action was taken
    #[arg(
        long,
        alias = "behaviour-prob",
        value_name = "COL",
        requires = "target_prob",
        help_heading = "Columns"
    )]
    pub behavior_prob: Option<String>,

    #[command(flatten)]
    pub format: Format,
}

/// What a file may leave open about its own form. A model stores these, so the fields must last.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Format {
    /// A value that stands for a missing reading, such as -999; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,

    /// The unit of the time column, unless its name or its values state one
    #[arg(long, value_name = "UNIT", ignore_case = true, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_unit: Option<TimeUnit>,

    /// What stands between cells [default: found from the file]
    #[arg(long, alias = "delimiter", value_name = "NAME", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separator: Option<Separator>,

    /// The decimal mark [default: found from the file]
    #[arg(long, value_name = "MARK", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Mark>,

    /// The line that holds the column names, or 0 for none [default: found from the file]
    #[arg(long, value_name = "LINE", value_parser = header, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<u64>,

    /// Names for the cells of a row, in place of the header's
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = HEADING)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,

    /// How to read a date such as 01/02/2024 [default: found from the file]
    #[arg(long, value_name = "ORDER", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_order: Option<DateOrder>,

    /// The text encoding, such as windows-1252 [default: UTF-8, or UTF-16 with a byte-order mark]
    #[arg(long, value_name = "NAME", value_parser = encoding, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,

    /// A name that the header should have, which tells it from a title of the same width.
    #[arg(skip)]
    #[serde(skip)]
    pub expected_name: Option<String>,
}

const HEADING: &str = "Reading the file";

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    Tab,
    #[value(alias = ";")]
    Semicolon,
    #[value(alias = "|")]
    Bar,
    #[value(alias = ",")]
    Comma,
    // Any run of spaces and tabs.
    #[value(alias = " ")]
    Space,
}

impl Separator {
    pub fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Bar => b'|',
            Self::Comma => b',',
            Self::Space => b' ',
        }
    }
}

fn gamma(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|gamma| (0.0..=1.0).contains(gamma))
        .ok_or("a discount is a number from 0 to 1, such as 0.9")
}

/// The horizon in seconds.
fn horizon(text: &str) -> Result<f64, &'static str> {
    moment::duration(text)
        .filter(|&nanos| nanos > 0)
        .map(moment::seconds)
        .ok_or("a horizon is a positive time with its unit (us, ms, s, min, h or d), such as 60s")
}

fn header(text: &str) -> Result<u64, &'static str> {
    if text == "none" {
        return Ok(0);
    }
    text.parse()
        .map_err(|_| "give a line number, from 1, or 0 for no header")
}

fn encoding(label: &str) -> Result<String, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .map(|encoding| encoding.name().to_owned())
        .ok_or("give an encoding such as utf-8, utf-16le, windows-1252, shift_jis or gbk")
}
