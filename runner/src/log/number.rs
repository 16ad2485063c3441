//! Numbers as people write them.

use std::borrow::Cow;
use std::str::FromStr;

use clap::ValueEnum;
use itertools::iproduct;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Mark {
    #[value(alias = ".", alias = "dot")]
    Point,
    #[value(alias = ",")]
    Comma,
}

/// Why a cell gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NoNumber {
    /// It is empty, or says that there is none.
    Missing,
    Text,
    /// It is like `1,234`, and nothing has shown the file's decimal mark.
    Ambiguous,
}

/// Reads the numbers of one file, and learns its decimal mark from those that can have only one.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbers {
    /// The mark that the user gave.
    given: Option<Mark>,
    /// The mark to assume until one is seen.
    likely: Option<Mark>,
    point_seen: bool,
    comma_seen: bool,
    /// Whether even a point may stand between thousands, so that no mark is assumed.
    pub is_doubtful: bool,
}

impl Numbers {
    pub fn new(given: Option<Mark>, likely: Option<Mark>) -> Self {
        Self {
            given,
            likely,
            point_seen: given == Some(Mark::Point),
            comma_seen: given == Some(Mark::Comma),
            is_doubtful: false,
        }
    }

    /// The file's decimal mark, as far as is known.
    pub fn mark(&self) -> Option<Mark> {
        match (self.point_seen, self.comma_seen) {
            (true, _) => Some(Mark::Point),
            (false, true) => Some(Mark::Comma),
            (false, false) => None,
        }
    }

    /// Parses `text` straight to `T`: a detour through `f64` would round twice, and an `f32` would
    /// then differ from the one that firmware parses. The result may be NaN or infinite.
    pub fn read<T: FromStr>(&mut self, text: &str) -> Result<T, NoNumber> {
        if let Ok(number) = text.parse()
            && (self.point_seen || !text.contains('.'))
        {
            return Ok(number);
        }
        self.respell(text)?.parse().map_err(|_| NoNumber::Text)
    }

    /// The same number as Rust writes it.
    fn respell(&mut self, text: &str) -> Result<String, NoNumber> {
        if is_missing(text) {
            return Err(NoNumber::Missing);
        }
        let text = plain_characters(text);
        let (sign, body) = split_sign(unwrapped(&text));
        if !body.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
            return Err(NoNumber::Text);
        }
        if let Some(digits) = body.strip_prefix("0x").or(body.strip_prefix("0X")) {
            let number = u64::from_str_radix(digits, 16).map_err(|_| NoNumber::Text)?;
            return Ok(format!("{sign}{number}"));
        }
        let (mantissa, exponent) = body.split_at(body.find(['e', 'E']).unwrap_or(body.len()));
        if !exponent.is_empty() && exponent[1..].parse::<i32>().is_err() {
            return Err(NoNumber::Text);
        }
        let (whole, fraction) = self.split_mantissa(mantissa, exponent.is_empty())?;
        let mut plain = String::with_capacity(text.len() + 1);
        plain.push_str(sign);
        plain.extend(whole.chars().filter(char::is_ascii_digit));
        if !fraction.is_empty() {
            plain.extend([".", fraction]);
        }
        plain.push_str(exponent);
        Ok(plain)
    }

    /// The whole part, with any marks between thousands, and the fraction.
    fn split_mantissa<'a>(
        &mut self,
        text: &'a str,
        may_group: bool,
    ) -> Result<(&'a str, &'a str), NoNumber> {
        let under = |mark, symbol| {
            split_at_mark(text, symbol, may_group).filter(|_| self.given.is_none_or(|m| m == mark))
        };
        match (under(Mark::Point, '.'), under(Mark::Comma, ',')) {
            (None, None) => Err(NoNumber::Text),
            (Some(parts), None) => {
                self.point_seen = true;
                Ok(parts)
            }
            (None, Some(parts)) => {
                self.comma_seen = true;
                Ok(parts)
            }
            (Some(point), Some(comma)) if point == comma => Ok(point),
            (Some(point), Some(comma)) => {
                let has_comma = text.contains(',');
                let mark = if has_comma && self.comma_seen {
                    Some(Mark::Comma)
                } else if self.is_doubtful {
                    self.mark()
                } else if has_comma {
                    self.mark().or(self.likely)
                } else {
                    self.mark().or(Some(Mark::Point))
                };
                match mark.ok_or(NoNumber::Ambiguous)? {
                    Mark::Point => Ok(point),
                    Mark::Comma => Ok(comma),
                }
            }
        }
    }
}

fn split_at_mark(text: &str, mark: char, may_group: bool) -> Option<(&str, &str)> {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = text.split_once([mark]).unwrap_or((text, ""));
    if !digits(fraction) || text.ends_with(',') || whole.len() + fraction.len() == 0 {
        return None;
    }
    let Some(spacer) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some((whole, fraction));
    };
    let mut groups = whole.split([spacer]);
    let first = groups.next()?;
    let grouped = matches!(spacer, ',' | '.' | ' ' | '\'')
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && digits(group));
    (may_group && grouped).then_some((whole, fraction))
}

/// Takes off a remark after a number, and what Python prints around one.
fn unwrapped(text: &str) -> &str {
    if text.ends_with(|c: char| c.is_ascii_digit()) && !text.contains('#') {
        return text;
    }
    let mut text = text.split(" #").next().unwrap_or(text).trim_end();
    let calls = ["np.float", "np.int", "tensor("];
    if calls.iter().any(|name| text.starts_with(name)) {
        let argument = text.find('(').and_then(|at| inside(&text[at..], '(', ')'));
        text = argument.unwrap_or(text);
    }
    let item = inside(text, '[', ']').filter(|item| !item.contains(','));
    item.unwrap_or(text).trim()
}

/// What stands between the brackets that `text` opens and closes with.
pub(super) fn inside(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Takes the sign off `-1`, `+1`, and the accountant's `(1)` and `1-`.
fn split_sign(text: &str) -> (&'static str, &str) {
    let negative = text.strip_prefix('-').or(text.strip_suffix('-'));
    match negative.or_else(|| inside(text, '(', ')')) {
        Some(body) => ("-", body.trim_start()),
        None => ("", text.strip_prefix('+').unwrap_or(text).trim_start()),
    }
}

/// Replaces full-width forms, no-break spaces and typographic signs with the plain ones.
pub(super) fn plain_characters(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let plain = text.nfkc().map(|c| match c {
        '\u{2212}' | '\u{2013}' => '-',
        '\u{2019}' => '\'',
        other => other,
    });
    plain.collect::<String>().into()
}

/// Whether `text` is how some program says that it has no number.
pub(super) fn is_missing(text: &str) -> bool {
    const WORDS: &str = "na n/a n.a. nan nan(ind) nat null none nil <na> missing inf infinity ovf \
                         unavailable unknown \
                         ? - -- --- . \u{2014} \\n #n/a #div/0! #value! #num! #ref! #name? #null!";
    let word = text.strip_prefix(['-', '+']).unwrap_or(text);
    !starts_with_digit(word) && (word.is_empty() || is_among(word, WORDS))
}

/// An end of a sensor's range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Under,
    Over,
}

/// The end that `text` says a value was past, as `Low` and `>400` do.
pub(super) fn out_of_range(text: &str) -> Option<Side> {
    let bounds =
        |signs: [char; 2]| text.starts_with(signs) && text.ends_with(|c: char| c.is_ascii_digit());
    let is_under = bounds(['<', '≤']) || is_among(text, "low lo under underrange -ol niedrig");
    let is_over = bounds(['>', '≥']) || is_among(text, "high hi over overrange overload ol hoch");
    is_under
        .then_some(Side::Under)
        .or(is_over.then_some(Side::Over))
}

/// Whether `word` is among the `known`, which spaces separate, in any letter case.
pub(super) fn is_among(word: &str, known: &str) -> bool {
    let mut known = known.as_bytes().split(|&byte| byte == b' ');
    known.any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Reads `True`, `FALSE`, `yes`, `off` and the like.
pub(super) fn flag(text: &str) -> Option<bool> {
    let is_set = is_among(text, "true yes on wahr vrai");
    (is_set || is_among(text, "false no off falsch faux")).then_some(is_set)
}

/// What every cell of a column has around its number, as in `temp:21.5` or `3.3 V`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Affixes {
    pub label: String,
    pub unit: String,
}

impl Affixes {
    /// Those of one cell, if it is a number with any.
    pub fn of(text: &str) -> Option<Self> {
        let label_end = match text.find([':', '=']) {
            Some(at) if text.starts_with(char::is_alphabetic) => at + 1,
            _ => text.len() - text.trim_start_matches(['$', '€', '£', '¥']).len(),
        };
        let (label, rest) = text.split_at(label_end);
        // The last digit of `9.8 m/s^2` is the unit's.
        let start = rest.trim_end_matches("/s^2").trim_end_matches("/s2");
        let (number, unit) = rest.split_at(start.rfind(|c: char| c.is_ascii_digit())? + 1);
        let unit = unit.trim_start();
        let fits = is_unit(unit) || (unit.is_empty() && !label.is_empty());
        (fits && is_number(number.trim())).then(|| Self {
            label: label.to_owned(),
            unit: unit.to_owned(),
        })
    }

    /// The power of ten that turns a number with these into one with `other`, as from kW to W.
    pub fn scale(&self, other: &Self) -> Option<i32> {
        let mut pairs = iproduct!(split_prefix(&self.unit), split_prefix(&other.unit));
        pairs.find_map(|((up, base), (down, theirs))| {
            // Letter case matters only where it tells milli from mega.
            let is_same = theirs == base
                || (theirs.eq_ignore_ascii_case(base) && !base.starts_with(['m', 'M']));
            let is_shared = is_same && (up == down || is_unit(base));
            (is_shared && self.label == other.label).then_some(up - down)
        })
    }

    /// `text` without the label and the unit.
    pub fn strip<'a>(&self, text: &'a str) -> &'a str {
        let text = text.strip_prefix(&self.label).unwrap_or(text);
        text.strip_suffix(&self.unit).unwrap_or(text).trim()
    }
}

/// Each way to read `unit` as a power of ten and a base: as it stands, then after its prefix.
fn split_prefix(unit: &str) -> impl Iterator<Item = (i32, &str)> + Clone {
    const POWERS: [i32; 11] = [-9, -6, -6, -6, -3, -2, 2, 3, 3, 6, 9];
    let prefixes = "nuµμmchkKMG".chars().zip(POWERS);
    let prefixed = prefixes.filter_map(|(sign, power)| Some((power, unit.strip_prefix(sign)?)));
    [(0, unit)].into_iter().chain(prefixed)
}

/// The number that `text` is under either decimal mark.
pub(super) fn plain<T: FromStr>(text: &str) -> Option<T> {
    Numbers::new(None, Some(Mark::Comma)).read(text).ok()
}

/// Whether `text` is a finite number.
pub(super) fn is_number(text: &str) -> bool {
    plain(text).is_some_and(f64::is_finite)
}

/// Whether `text` is a common unit of measurement.
pub(super) fn is_unit(text: &str) -> bool {
    const BASES: &str =
        "s sec m g v a w va var ah wh hz pa bar t l n nm j k c f ohm ω b m/s m/s2 m/s^2";
    const OTHERS: &str = "% %rh rh min h hr d rpm ppm ppb lux lx db dbm psi deg degc degf deg/s \
                          dps rad rad/s km/h mph count counts lsb seconds";
    let text = plain_characters(text).to_lowercase();
    let unprefixed = text.strip_prefix(['n', 'u', 'μ', 'm', 'c', 'h', 'k', 'g']);
    text.starts_with(['°', '*', '\u{fffd}'])
        || is_among(&text, OTHERS)
        || is_among(&text, BASES)
        || unprefixed.is_some_and(|base| is_among(base, BASES))
}
