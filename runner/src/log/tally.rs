//! The count of everything in a log that was not a plain row of readings, and what was done.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

/// What reading one or more logs met with.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Tally {
    /// Data rows, whole or not.
    pub rows: u64,
    /// Data rows that lack at least one reading.
    pub incomplete_rows: u64,
    pub counts: Vec<Count>,
    /// Choices made for the user, such as a column left out.
    pub notes: Vec<String>,
    /// What may make the result wrong.
    pub warnings: Vec<String>,
}

impl Tally {
    /// Adds a warning, unless another log gave the same.
    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// The counts and notes, one sentence each.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let counts = self.counts.iter().map(Count::to_string);
        counts.chain(self.notes.iter().cloned())
    }
}

/// The rows, counts and notes. The warnings are left to the caller, for standard error.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} read", plural(self.rows, "row"))?;
        if self.incomplete_rows > 0 {
            write!(f, ", {} with a reading missing", self.incomplete_rows)?;
        }
        self.sentences()
            .try_for_each(|line| write!(f, "\n  {line}"))
    }
}

/// The counts of one file, by kind and column.
#[derive(Clone, Default)]
pub(super) struct Counts(BTreeMap<(Kind, Option<usize>), Count>);

impl Counts {
    /// Counts one case, in a column with its name or in a whole line.
    pub fn add(&mut self, kind: Kind, column: Option<(usize, &str)>, line: u64, text: &str) {
        let first = || Count {
            kind,
            file: String::new(),
            column: column.map(|(_, name)| excerpt(name)),
            count: 0,
            first_line: line,
            example: excerpt(text),
        };
        let key = (kind, column.map(|(index, _)| index));
        self.0.entry(key).or_insert_with(first).count += 1;
    }

    pub fn all(&self) -> Vec<Count> {
        self.0.values().cloned().collect()
    }
}

/// How often one thing happened in one file, or in one of its columns.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Count {
    pub kind: Kind,
    pub file: String,
    pub column: Option<String>,
    pub count: u64,
    pub first_line: u64,
    /// The text of the first case, shortened.
    pub example: String,
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (noun, rest) = self.kind.wording();
        write!(f, "{}", self.file)?;
        if let Some(column) = &self.column {
            write!(f, ", column `{column}`")?;
        }
        let first = if self.count > 1 { "first on " } else { "" };
        let counted = plural(self.count, noun);
        write!(f, ": {counted}{rest} ({first}line {}", self.first_line)?;
        if !self.example.is_empty() {
            write!(f, ": `{}`", self.example)?;
        }
        f.write_str(")")
    }
}

/// Something other than a plain row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Preamble,
    EmptyLine,
    TextLine,
    RepeatedHeader,
    Summary,
    EmptyRow,
    DamagedRow,
    BrokenLine,
    CutOff,
    ExtraCells,
    Missing,
    Unreadable,
    OtherUnit,
    MissingFlag,
    MissingTime,
    TimeRepeats,
    TimeGoesBack,
    TimeJumps,
    ClockWraps,
    HugeRatio,
}

impl Kind {
    /// The thing counted, and what follows it in a sentence.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Preamble => ("line", " above the table, skipped"),
            Self::EmptyLine => ("empty line", ", skipped"),
            Self::TextLine => ("line", " of text, skipped"),
            Self::RepeatedHeader => ("repeat", " of the file's heading, taken as a restart"),
            Self::Summary => ("row", " of totals, skipped"),
            Self::EmptyRow => ("row", " of empty cells in a run, taken as a gap"),
            Self::DamagedRow => ("row", " with too few or too many cells, taken as a gap"),
            Self::BrokenLine => ("line", " of broken JSON, skipped"),
            Self::CutOff => ("last line", " cut off, taken as missing"),
            Self::ExtraCells => ("row", " with text after the last column, read without it"),
            Self::Missing => ("missing value", ""),
            Self::Unreadable => ("cell", " with no number, taken as missing"),
            Self::OtherUnit => ("cell", " in another unit, converted"),
            Self::MissingFlag => ("unreadable flag", ", taken as a gap"),
            Self::MissingTime => ("row", " with no time, given that of the row before"),
            Self::TimeRepeats => ("repeated time", ", taken as no time passing"),
            Self::TimeGoesBack => ("step", " back in time, taken as a restart"),
            Self::TimeJumps => ("step", " too long for the clock, taken as a gap"),
            Self::ClockWraps => ("wrap", " of the clock, read as time going on"),
            Self::HugeRatio => ("row", " with next to no behaviour probability"),
        }
    }

    /// Whether this loses data that the user may not know to be bad.
    pub(super) fn is_alarming(self) -> bool {
        use Kind::*;
        [DamagedRow, BrokenLine, CutOff, MissingFlag, MissingTime].contains(&self)
    }
}

/// `1 row`, `2 rows`.
pub(crate) fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The start of a user's text, fit to print on one line of a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 48;
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let mut short: String = text.trim().chars().take(LENGTH).map(printable).collect();
    if text.trim().chars().nth(LENGTH).is_some() {
        short.push_str("...");
    }
    short
}

/// A list for a message, cut short where it is long.
pub(crate) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    const SHOWN: usize = 40;
    let mut items = items.into_iter();
    let mut shown = items.by_ref().take(SHOWN).map(|item| format!("`{item}`"));
    let shown = shown.join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
