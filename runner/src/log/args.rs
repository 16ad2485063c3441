//! The flags that say how to read a log and what is asked of it.

// The fields' comments are also the command's help, where brackets are no links.
#![allow(rustdoc::broken_intra_doc_links, rustdoc::invalid_html_tags)]

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::{ArgGroup, ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::moment::{self, DateOrder, Nanos, TimeUnit};
use super::number::{self, Mark};

/// What to predict, from which columns, and how to read them. Each field is the flag of its name.
///
/// The answers are those of the signals, then the reward's, then the events'.
#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct LogArgs {
    #[doc(hidden)]
    #[arg(skip)]
    pub order: Order,

    /// Predict this column's weighted future average. COL=TEXT, 'COL<3.3' and 'COL>3.3' predict
    /// the share of the time that the test holds. A column can be named by its number, from 1.
    /// May be repeated
    #[arg(
        long,
        value_name = "COL[=TEXT]",
        requires = "discount",
        help_heading = "Question"
    )]
    pub signal: Vec<String>,

    /// Predict the discounted sum of this column or test, the reward that followed each row
    #[arg(
        long,
        value_name = "COL",
        requires = "discount",
        help_heading = "Question"
    )]
    pub reward: Option<String>,

    /// Discount for each row, at least 0 and below 1 (1 is allowed with --reward and --terminal).
    /// May be repeated
    #[arg(long, value_name = "G", value_parser = gamma, value_delimiter = ',', allow_negative_numbers = true, help_heading = "Question")]
    pub gamma: Vec<f64>,

    /// Discount by elapsed time, over each of these horizons; needs `time`
    #[arg(skip)]
    pub horizon: Vec<Length>,

    /// Predict each signal's value at each of these distances
    #[arg(skip)]
    pub ahead: Vec<Length>,

    /// Predict the chance of an event and the time until it: a test such as 'Voltage<3.3' or
    /// 'temp>target', or `end` for the last row of each series or file. May be repeated
    #[arg(
        long,
        value_name = "TEST|end",
        requires = "within",
        help_heading = "Question"
    )]
    pub until: Vec<String>,

    /// How far ahead `until` looks
    #[arg(skip)]
    pub within: Vec<Length>,

    /// For how long each test of `until` must hold
    #[arg(skip)]
    pub lasting: Vec<Length>,

    /// The world repeats after each of these
    #[arg(skip)]
    pub period: Vec<Length>,

    /// Also give a range that holds this share of the outcomes, such as 0.9
    #[arg(long, value_name = "P", value_parser = share, help_heading = "Question")]
    pub interval: Option<f64>,

    /// A column that the device sets: the action that followed each row's readings. `predict --if`
    /// then tells what holding it would do. May be repeated
    #[arg(long, value_name = "COL", help_heading = "Question")]
    pub action: Vec<String>,

    /// Learn a controller: which --action to take, so as to earn the most --reward
    #[arg(long, requires = "reward", help_heading = "Question")]
    pub choose: bool,

    /// The column that holds the time, or several: Date,Time or Year,Month,Day,Hour
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub time: Option<String>,

    /// The column that tells devices or episodes apart. Each has its own history
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub series: Option<String>,

    /// A value stands until the next row, as in a log that is written on change
    #[arg(long, help_heading = "Columns")]
    pub hold: bool,

    /// A column of directions that wrap, in degrees or radians. May be repeated
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub angle: Vec<String>,

    /// A column that is a plain reading, though it looks like a direction, a device's name or an
    /// episode's end, or seems to hold fault codes. May be repeated
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub as_is: Vec<String>,

    /// The columns to predict from, each with an optional test as in --signal [default: all
    /// numeric columns but time, flags, probabilities and the reward]
    #[arg(long, value_name = "A,B", help_heading = "Columns")]
    pub inputs: Vec<String>,

    /// The flag that is set where the episode ended after this row, a test such as
    /// 'Voltage<3.3', or `end` for the last row of each series or file
    #[arg(long, value_name = "COL|TEST|end", help_heading = "Columns")]
    pub terminal: Option<String>,

    /// The flag that is set where the episode went on after this row but the log does not, or a
    /// test such as status=Charging. No wait is counted across it
    #[arg(long, value_name = "COL|TEST", help_heading = "Columns")]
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

    /// What a file may leave open about its own form
    #[command(flatten)]
    pub format: Format,
}

/// The same on a command line, where one flag may list several lengths.
#[derive(Args)]
#[command(group(ArgGroup::new("outcome").required(true).multiple(true).args(["signal", "reward", "until"])))]
#[command(group(ArgGroup::new("discount").multiple(true).args(["gamma", "horizon", "ahead"])))]
pub(crate) struct LogFlags {
    // This stands first, since reading a later field takes its flag out of the matches.
    #[command(flatten)]
    order: Order,

    #[command(flatten)]
    rest: LogArgs,

    /// Discount by elapsed time, over a horizon such as 500ms, 60s or 2h; needs --time. May be
    /// repeated, or a list: 10s,60s
    #[arg(long, value_name = "DURATION", value_parser = horizons, help_heading = "Question")]
    horizon: Vec<Lengths>,

    /// Predict the value of each --signal at a fixed time: a duration such as 1h, or a number of
    /// rows. May be repeated, or a list
    #[arg(long, value_name = "DURATION|ROWS", value_parser = Length::parse_list, requires = "signal", help_heading = "Question")]
    ahead: Vec<Lengths>,

    /// The event of --until comes once its test has held for this long without a break
    #[arg(long, value_name = "DURATION|ROWS", value_parser = Length::parse_list, requires = "until", help_heading = "Question")]
    lasting: Vec<Lengths>,

    /// How far ahead --until looks: a duration such as 10min, or a number of rows
    #[arg(long, value_name = "DURATION|ROWS", value_parser = Length::parse_list, requires = "until", help_heading = "Question")]
    within: Vec<Lengths>,

    /// The world repeats after this duration or number of rows. May be repeated
    #[arg(long, value_name = "DURATION|ROWS", value_parser = Length::parse_list, help_heading = "Question")]
    period: Vec<Lengths>,
}

impl From<LogFlags> for LogArgs {
    fn from(mut flags: LogFlags) -> Self {
        let lists = flags.horizon.iter().enumerate();
        let places = lists.flat_map(|(at, list)| vec![flags.order.of("horizon", at); list.len()]);
        let places = places.collect();
        flags.order.0.insert("horizon", places);
        Self {
            order: flags.order,
            horizon: flags.horizon.concat(),
            ahead: flags.ahead.concat(),
            within: flags.within.concat(),
            lasting: flags.lasting.concat(),
            period: flags.period.concat(),
            ..flags.rest
        }
    }
}

impl LogArgs {
    /// A program's request, held to the rules that a command line's is read by.
    pub(crate) fn checked(&self) -> Result<Self> {
        for &discount in &self.gamma {
            ensure!(
                (0.0..=1.0).contains(&discount),
                "--gamma: {GAMMA}, not {discount}"
            );
        }
        let is_share = |share| 0.0 < share && share < 1.0;
        ensure!(self.interval.is_none_or(is_share), "--interval: {SHARE}");
        let is_time = |length: &Length| length.nanos().is_some_and(|nanos| nanos > 0);
        ensure!(self.horizon.iter().all(is_time), "--horizon: {HORIZON}");
        for (flag, lengths) in [
            ("--ahead", &self.ahead),
            ("--lasting", &self.lasting),
            ("--within", &self.within),
            ("--period", &self.period),
        ] {
            let is_sound = |it: &Length| is_time(it) || matches!(it, Length::Rows(1..=MOST_ROWS));
            ensure!(lengths.iter().all(is_sound), "{flag}: {LENGTH}");
        }
        ensure!(
            self.until.is_empty() == self.within.is_empty(),
            "--until and --within go together"
        );
        ensure!(
            self.target_prob.is_some() == self.behavior_prob.is_some(),
            "--target-prob and --behavior-prob go together"
        );
        Ok(Self {
            format: self.format.checked()?,
            ..self.clone()
        })
    }

    /// Whether it says anything but how to read the files.
    pub(crate) fn asks(&self) -> bool {
        let bare = Self {
            order: self.order.clone(),
            format: self.format.clone(),
            ..Self::default()
        };
        *self != bare
    }

    /// The flags in `words`, as the command line would take them.
    #[cfg(test)]
    pub(crate) fn parse(
        words: impl IntoIterator<Item = impl Into<String>>,
    ) -> clap::error::Result<Self> {
        let command = LogFlags::augment_args(Command::new("fit").no_binary_name(true));
        let matches = command.try_get_matches_from(words.into_iter().map(Into::into))?;
        LogFlags::from_arg_matches(&matches).map(Self::from)
    }
}

/// How far ahead a question looks, or how long a period is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// So many rows.
    Rows(u32),
    /// So many nanoseconds.
    Time(Nanos),
}

impl From<Duration> for Length {
    fn from(duration: Duration) -> Self {
        Self::Time(duration.as_nanos() as Nanos)
    }
}

impl Length {
    /// Reads a list such as `10s,60s` or `100,200`. `1,5s` is a second and a half.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, &'static str> {
        let one = |text: &str| match text.trim().parse() {
            Ok(rows @ 1..=MOST_ROWS) => Some(Length::Rows(rows)),
            _ => moment::duration(text)
                .filter(|&nanos| nanos > 0)
                .map(Length::Time),
        };
        if let Some((whole, rest)) = text.split_once(',')
            && whole.parse::<u32>().is_ok()
            && let Some(length @ Length::Time(_)) = one(text)
        {
            // Nobody writes a fraction that ends in 0, so `10,60s` lacks a unit.
            let digits = rest.split(|c: char| !c.is_ascii_digit()).next();
            return match digits.is_some_and(|digits| digits.ends_with('0')) || rest.contains(',') {
                true => {
                    Err("give each time its unit, as in 10s,60s, and write fractions with a point")
                }
                false => Ok(vec![length]),
            };
        }
        let list = text.split(',').map(one).collect::<Option<_>>();
        list.ok_or(LENGTH)
    }

    pub(super) fn nanos(self) -> Option<Nanos> {
        match self {
            Self::Rows(_) => None,
            Self::Time(nanos) => Some(nanos),
        }
    }
}

/// The lengths that one flag lists.
type Lengths = Vec<Length>;

/// Where the values of each flag stood among the arguments, which is the order of the answers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Order(HashMap<&'static str, Vec<usize>>);

impl Order {
    pub(super) fn of(&self, flag: &str, value: usize) -> usize {
        let place = self.0.get(flag).and_then(|places| places.get(value));
        place.copied().unwrap_or(0)
    }
}

impl FromArgMatches for Order {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let flags = ["signal", "reward", "until", "gamma", "horizon"];
        let places = |id| (id, matches.indices_of(id).into_iter().flatten().collect());
        Ok(Self(flags.map(places).into()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        Self::from_arg_matches(matches).map(|order| *self = order)
    }
}

impl Args for Order {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

/// What a file may leave open about its own form. A model stores these, so the fields must last.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Format {
    /// In a long table, the column that names each row's reading
    #[arg(long, value_name = "KEY", requires = "values", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pivot: Option<String>,

    /// In a long table, the column that holds the reading
    #[arg(long, value_name = "COL", requires = "pivot", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<String>,

    /// A value that stands for a missing reading: -999 in any column, or temp=85 in one; may be
    /// repeated
    #[arg(long, value_name = "[COL=]VALUE", allow_hyphen_values = true, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,

    /// The number that a word stands for: Low=39 in any column, or dose:empty=0 for the empty
    /// cells of one; may be repeated
    #[arg(long = "word", value_name = "[COL:]WORD=NUMBER", value_parser = word, help_heading = HEADING)]
    #[serde(rename = "word", skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<String>,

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

    /// A regular expression for the lines of a console, with a named group for each reading, as in
    /// 'T(?<temp>\S+) at (?<ms>\d+)' [default: found from the file]
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[allow(rustdoc::invalid_html_tags, reason = "this is also the flag's help")]
    pub pattern: Option<String>,

    /// The sheet to read, in a workbook that has several
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,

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
    #[doc(hidden)]
    #[arg(skip)]
    #[serde(skip)]
    pub expected_name: Option<String>,

    /// The decimal mark to assume while the file shows none.
    #[doc(hidden)]
    #[arg(skip)]
    #[serde(skip)]
    pub likely_decimal: Option<Mark>,
}

impl Format {
    /// As [`LogArgs::checked`].
    pub(crate) fn checked(&self) -> Result<Self> {
        ensure!(
            self.pivot.is_some() == self.values.is_some(),
            "--pivot and --values go together"
        );
        for text in &self.words {
            word(text).map_err(|advice| anyhow!("--word: {advice}"))?;
        }
        let encoding = self.encoding.as_deref().map(encoding).transpose();
        Ok(Self {
            encoding: encoding.map_err(|advice| anyhow!("--encoding: {advice}"))?,
            ..self.clone()
        })
    }

    /// Each code for a missing value, after its column if it has one. The values of a long table
    /// are every column once it is pivoted.
    pub(super) fn missing_codes(&self) -> Vec<(Option<&str>, &str)> {
        let mut found = Vec::new();
        for text in &self.missing {
            let (mut name, codes) = text.split_once('=').unwrap_or(("", text));
            // `NA,-999` is two codes, and `-999,9` is one.
            for code in codes.split(|c| c == ',' && !number::is_number(codes)) {
                let (own, code) = code.split_once('=').unwrap_or(("", code));
                name = if own.is_empty() { name } else { own };
                let is_one = !name.is_empty() && Some(name) != self.values.as_deref();
                found.push((is_one.then_some(name), code.trim()));
            }
        }
        found
    }
}

/// The column, if it names one, the word and the number of a `--word`.
pub(super) fn split_word(text: &str) -> Option<(Option<&str>, &str, f32)> {
    let (word, number) = text.rsplit_once('=')?;
    let (column, word) = word
        .rsplit_once(':')
        .map_or((None, word), |it| (Some(it.0), it.1));
    let word = if word == "empty" { "" } else { word.trim() };
    Some((
        column,
        word,
        number::plain(number).filter(|it: &f32| it.is_finite())?,
    ))
}

fn word(text: &str) -> Result<String, &'static str> {
    let word = split_word(text).map(|_| text.to_owned());
    word.ok_or("give a word and its number, as in Low=39 or dose:empty=0")
}

const HEADING: &str = "Reading the file";

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    Tab = b'\t',
    #[value(alias = ";")]
    Semicolon = b';',
    #[value(alias = "|")]
    Bar = b'|',
    #[value(alias = ",")]
    #[default]
    Comma = b',',
    // Any run of spaces and tabs.
    #[value(alias = " ")]
    Space = b' ',
}

impl Separator {
    pub(crate) fn byte(self) -> u8 {
        self as u8
    }
}

const GAMMA: &str = "a discount is a number from 0 to 1, such as 0.9";
const SHARE: &str = "give a share above 0 and below 1, such as 0.9";
const HORIZON: &str =
    "a horizon is a positive time with its unit (us, ms, s, min, h or d), as in 60s or 10s,60s";
const LENGTH: &str = "give a whole number of rows, or a positive time with its unit, such as 10min";
const MOST_ROWS: u32 = i32::MAX as u32;

fn gamma(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|gamma| (0.0..=1.0).contains(gamma))
        .ok_or(GAMMA)
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&p| 0.0 < p && p < 1.0);
    share.ok_or(SHARE)
}

fn horizons(text: &str) -> Result<Lengths, &'static str> {
    let is_timed = |list: &Lengths| list.iter().all(|length| length.nanos().is_some());
    Length::parse_list(text)
        .ok()
        .filter(is_timed)
        .ok_or(HORIZON)
}

fn header(text: &str) -> Result<u64, &'static str> {
    if text == "none" {
        return Ok(0);
    }
    text.parse()
        .map_err(|_| "give a line number, from 1, or 0 for no header")
}

/// The encoding that the web or Python calls `name`.
pub(super) fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let dashed = name.to_lowercase().replace('_', "-").replace("-sig", "");
    let joined = dashed.replace('-', "");
    let own = match &*joined {
        "cp932" | "shiftjis" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "cp874" => "windows-874",
        "macroman" => "macintosh",
        "utf16le" | "utf16" => "utf-16le",
        "utf16be" => "utf-16be",
        other => other,
    };
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    find(&dashed).or_else(|| find(own))
}

fn encoding(name: &str) -> Result<String, &'static str> {
    let encoding = encoding_named(name).map(|encoding| encoding.name().to_owned());
    encoding.ok_or("give an encoding such as utf-8, utf-16le, windows-1252, shift_jis or gbk")
}
