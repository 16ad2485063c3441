//! What a model is asked, in the user's terms. Models store these types as JSON: a field may be
//! added with a default, but none may be renamed or change its meaning.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most answers that one model gives.
pub(crate) const MAX_ANSWERS: usize = 16;
/// The most periods that can be asked for.
pub(crate) const MAX_PERIODS: usize = 4;

/// Everything that one model is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Questions {
    /// In the order of the flags, signals outermost.
    pub asks: Vec<Ask>,
    /// The lengths after which the user says that the world repeats.
    pub periods: Vec<Span>,
    /// The share of outcomes that an interval should hold.
    pub interval: Option<f64>,
    /// Whether a value stands until the next row.
    pub hold: bool,
    /// The readings that the device sets, of which it can be asked what they would do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<usize>,
}

/// What turns a cell into 1 or 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Test {
    /// The cell reads this text, in any letter case, or this number. An empty cell is missing.
    Equals(String),
    /// The same for a column of events, where an empty cell is an ordinary 0.
    Marks(String),
    Below(f32),
    Above(f32),
    AtMost(f32),
    AtLeast(f32),
}

impl Test {
    /// Whether it holds of `number`, if it is a comparison with a limit.
    pub fn compare(&self, number: f32) -> Option<bool> {
        match *self {
            Self::Equals(_) | Self::Marks(_) => None,
            Self::Below(limit) => Some(number < limit),
            Self::Above(limit) => Some(number > limit),
            Self::AtMost(limit) => Some(number <= limit),
            Self::AtLeast(limit) => Some(number >= limit),
        }
    }

    /// The least and the greatest number that it holds of, unless it is a test of text.
    pub fn range(&self) -> Option<[f32; 2]> {
        // A chip may take a subnormal limit for zero.
        let normal = |limit: f32| match limit.is_subnormal() {
            true => f32::MIN_POSITIVE.copysign(limit),
            false => limit,
        };
        let range = match self {
            Self::Equals(text) | Self::Marks(text) => [text.parse().ok()?; 2],
            Self::Below(limit) => [f32::MIN, limit.next_down()],
            Self::Above(limit) => [limit.next_up(), f32::MAX],
            Self::AtMost(limit) => [f32::MIN, *limit],
            Self::AtLeast(limit) => [*limit, f32::MAX],
        };
        Some(range.map(normal)).filter(|it| it.iter().all(|it| it.is_finite()))
    }

    /// Whether it compares a number with a limit.
    pub fn is_threshold(&self) -> bool {
        !matches!(self, Self::Equals(_) | Self::Marks(_))
    }
}

/// What is to be predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub outcome: Outcome,
    pub discount: Discount,
}

/// What is summed over the future, by its name in the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// The weighted average of the last reading, from the next row on.
    Signal(String),
    /// The plain discounted sum of rewards, from this row on.
    Reward(String),
}

/// How the future is weighted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Discount {
    /// By γ for each row.
    Gamma(f64),
    /// By exp(−elapsed / horizon), with the horizon both in ticks and in seconds.
    Horizon { ticks: f64, seconds: f64 },
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.outcome {
            Outcome::Signal(name) => write!(f, "the future average of {name}")?,
            Outcome::Reward(name) => write!(f, "the discounted sum of {name}")?,
        }
        match self.discount {
            Discount::Gamma(gamma) => write!(f, ", with gamma {gamma}"),
            Discount::Horizon { seconds, .. } => write!(f, ", over a horizon of {seconds} s"),
        }
    }
}

/// A length of time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Span {
    Rows(f64),
    Time { ticks: f64, seconds: f64 },
}

/// One question. A `reading` is a place among the model's readings, and a `name` is for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ask {
    /// The weighted average of a reading, from the next row on.
    Average {
        reading: usize,
        name: String,
        discount: Discount,
    },
    /// The value of a reading, so long after this row.
    Ahead {
        reading: usize,
        name: String,
        after: Span,
    },
    /// The discounted sum of rewards, from this row on.
    Sum { name: String, discount: Discount },
    /// The chance of an event within a window, and the wait for it.
    Until {
        event: Event,
        name: String,
        within: Span,
    },
}

/// What is waited for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// A terminal row.
    End,
    /// A row on which a reading passes a threshold. The test is never one of text.
    Test {
        reading: usize,
        test: Test,
        /// A reading that is taken from the first, before the test.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        against: Option<usize>,
        /// For how long the test must have held.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        lasting: Option<Span>,
    },
}

/// One number that a model gives for each row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Answer {
    pub kind: Kind,
    /// Its name in `predict`'s output: ASCII letters, digits and underscores.
    pub column: String,
    pub description: String,
    /// Its place in `Questions::asks`.
    pub ask: usize,
}

/// What sort of number an answer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Average,
    Ahead,
    Sum,
    Chance,
    Time,
}

impl Questions {
    /// Only the sum of the column `reward`, discounted by `gamma` at each row.
    pub fn of_rewards(gamma: f64) -> Self {
        Self::of_sum("reward", gamma)
    }

    /// The same for the column of this `name`.
    pub fn of_sum(name: &str, gamma: f64) -> Self {
        let (name, discount) = (name.into(), Discount::Gamma(gamma));
        Self {
            asks: vec![Ask::Sum { name, discount }],
            ..Self::default()
        }
    }

    /// The one `question` of an older model, whose signal is the last of so many `readings`.
    pub fn of_one(Question { outcome, discount }: Question, readings: usize) -> Self {
        let ask = match outcome {
            Outcome::Reward(name) => Ask::Sum { name, discount },
            Outcome::Signal(name) => Ask::Average {
                reading: readings.saturating_sub(1),
                name,
                discount,
            },
        };
        Self {
            asks: vec![ask],
            ..Self::default()
        }
    }

    /// The answers in order. An `Until` gives its chance, then its time.
    pub fn answers(&self) -> Vec<Answer> {
        let waits = self
            .asks
            .iter()
            .filter(|ask| matches!(ask, Ask::Until { .. }));
        let has_one_wait = waits.count() == 1;
        let mut answers = Vec::<Answer>::new();
        for (at, ask) in self.asks.iter().enumerate() {
            let namesakes = self.asks.iter().filter(|other| other.name() == ask.name());
            let label = match namesakes.count() {
                1 => plain(ask.name()),
                _ => plain(&format!("{} {}", ask.name(), ask.reach())),
            };
            for &kind in ask.kinds() {
                let wanted = match kind {
                    Kind::Chance if has_one_wait => "chance".to_owned(),
                    Kind::Time if has_one_wait => "time".to_owned(),
                    Kind::Chance => format!("chance_{label}"),
                    Kind::Time => format!("time_{label}"),
                    _ if self.asks.len() == 1 => "value".to_owned(),
                    _ => label.clone(),
                };
                answers.push(Answer {
                    kind,
                    column: unique(&wanted, &answers),
                    description: ask.describe(kind),
                    ask: at,
                });
            }
        }
        answers
    }
}

impl Ask {
    pub fn name(&self) -> &str {
        let (Self::Average { name, .. }
        | Self::Ahead { name, .. }
        | Self::Sum { name, .. }
        | Self::Until { name, .. }) = self;
        name
    }

    /// How the future is weighted, if it is discounted.
    pub fn discount(&self) -> Option<Discount> {
        match self {
            Self::Average { discount, .. } | Self::Sum { discount, .. } => Some(*discount),
            Self::Ahead { .. } | Self::Until { .. } => None,
        }
    }

    /// The reading that it is about.
    pub fn subject(&self) -> Option<usize> {
        match self {
            Self::Average { reading, .. }
            | Self::Ahead { reading, .. }
            | Self::Until {
                event: Event::Test { reading, .. },
                ..
            } => Some(*reading),
            _ => None,
        }
    }

    /// The same as older models with one answer stored it, if they could.
    fn as_question(&self) -> Option<Question> {
        let name = self.name().to_owned();
        let outcome = match self {
            Self::Sum { .. } => Outcome::Reward(name),
            _ => Outcome::Signal(name),
        };
        let discount = self.discount()?;
        Some(Question { outcome, discount })
    }

    fn kinds(&self) -> &'static [Kind] {
        match self {
            Self::Average { .. } => &[Kind::Average],
            Self::Ahead { .. } => &[Kind::Ahead],
            Self::Sum { .. } => &[Kind::Sum],
            Self::Until { .. } => &[Kind::Chance, Kind::Time],
        }
    }

    /// How far ahead it looks, as briefly as tells it from its namesakes.
    fn reach(&self) -> String {
        match self {
            Self::Until { within, .. } => within.to_string().replace(' ', ""),
            Self::Ahead { after, .. } => format!("in {}", after.to_string().replace(' ', "")),
            Self::Average { discount, .. } | Self::Sum { discount, .. } => match *discount {
                Discount::Gamma(gamma) => format!("g{gamma}"),
                Discount::Horizon { seconds, .. } => duration(seconds).replace(' ', ""),
            },
        }
    }

    fn describe(&self, kind: Kind) -> String {
        if let Self::Ahead { name, after, .. } = self {
            return format!("the value of {name} in {after}");
        }
        let Self::Until {
            event,
            name,
            within,
        } = self
        else {
            return self.as_question().map_or(String::new(), |q| q.to_string());
        };
        let name = if *event == Event::End {
            "the end"
        } else {
            name
        };
        match kind {
            Kind::Chance => format!("the chance of {name} within {within}"),
            _ => format!("the time until {name}, up to {within}"),
        }
    }
}

impl Span {
    /// Whether it is in ticks, and how many of those or of rows it is.
    pub fn length(self) -> (bool, f64) {
        match self {
            Self::Rows(rows) => (false, rows),
            Self::Time { ticks, .. } => (true, ticks),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Rows(1.0) => f.write_str("1 row"),
            Self::Rows(rows) => write!(f, "{rows} rows"),
            Self::Time { seconds, .. } => f.write_str(&duration(seconds)),
        }
    }
}

/// `seconds` in the longest unit that it is a whole number of. A minute stays `60 s`.
fn duration(seconds: f64) -> String {
    const UNITS: [(&str, f64); 6] = [
        ("d", 86_400e9),
        ("h", 3600e9),
        ("min", 60e9),
        ("s", 1e9),
        ("ms", 1e6),
        ("us", 1e3),
    ];
    let nanos = (seconds * 1e9).round();
    let fits = |&(_, unit): &(&str, f64)| nanos % unit == 0.0 && (nanos, unit) != (60e9, 60e9);
    let (name, unit) = UNITS.into_iter().find(fits).unwrap_or(("ns", 1.0));
    format!("{} {name}", nanos / unit)
}

/// `text` as a name that needs no quoting in CSV, Python or C.
fn plain(text: &str) -> String {
    let signs = [
        ("<=", " at most "),
        (">=", " at least "),
        ("<", " below "),
        (">", " above "),
        (" -", " minus "),
    ];
    let spell = |text: String, (sign, word): (&str, &str)| text.replace(sign, word);
    let text = signs.into_iter().fold(deunicode::deunicode(text), spell);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    match words.join("_") {
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name,
        name => format!("value_{name}").trim_end_matches('_').to_owned(),
    }
}

/// `wanted`, numbered if it or a column made from it would clash with another that `predict` prints.
fn unique(wanted: &str, earlier: &[Answer]) -> String {
    let is_free = |name: &String| {
        let name = name.to_ascii_lowercase();
        let is_made = ["_low", "_high", "surprise"]
            .iter()
            .any(|end| name.ends_with(end));
        let mut taken = earlier.iter().map(|answer| answer.column.as_str());
        !is_made
            && !["row", "seconds", "series"].contains(&name.as_str())
            && !taken.any(|other| other.eq_ignore_ascii_case(&name))
    };
    let mut names = (1..).map(|n| match n {
        1 => wanted.to_owned(),
        n => format!("{wanted}_{n}"),
    });
    names.find(is_free).expect("the numbers never end")
}
