//! Numbers as people write them.

use std::borrow::Cow;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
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
    /// Whether even a point may stand between thousands.
    is_doubtful: bool,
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

    /// Assumes no mark from now on, and waits to be shown one.
    pub fn doubt(&mut self) {
        self.is_doubtful = true;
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
    if ["np.float", "np.int", "tensor("]
        .iter()
        .any(|name| text.starts_with(name))
    {
        text = text
            .split_once('(')
            .and_then(|(_, rest)| rest.strip_suffix(')'))
            .unwrap_or(text);
    }
    let listed = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    listed
        .filter(|item| !item.contains(','))
        .unwrap_or(text)
        .trim()
}

/// Takes the sign off `-1`, `+1`, and the accountant's `(1)` and `1-`.
fn split_sign(text: &str) -> (&'static str, &str) {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let negative = text.strip_prefix('-').or(text.strip_suffix('-'));
    match negative.or_else(bracketed) {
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
    !word.starts_with(|c: char| c.is_ascii_digit())
        && (word.is_empty()
            || WORDS
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(word)))
}

/// Reads `True`, `FALSE`, `yes`, `off` and the like.
pub(super) fn flag(text: &str) -> Option<bool> {
    let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "yes", "on", "wahr", "vrai"]) {
        Some(true)
    } else {
        among(["false", "no", "off", "falsch", "faux"]).then_some(false)
    }
}

/// What every cell of a column has around its number, as in `temp:21.5` or `3.3 V`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
        let start = rest
            .strip_suffix("/s^2")
            .or(rest.strip_suffix("/s2"))
            .unwrap_or(rest);
        let (number, unit) = rest.split_at(start.rfind(|c: char| c.is_ascii_digit())? + 1);
        let unit = unit.trim_start();
        let fits = if unit.is_empty() {
            !label.is_empty()
        } else {
            is_unit(unit)
        };
        (fits && is_number(number.trim())).then(|| Self {
            label: label.to_owned(),
            unit: unit.to_owned(),
        })
    }

    /// The power of ten that turns a number with these into one with `other`, as from kW to W.
    pub fn scale(&self, other: &Self) -> Option<i32> {
        const PREFIXES: [(&str, i32); 12] = [
            ("", 0),
            ("n", -9),
            ("u", -6),
            ("µ", -6),
            ("μ", -6),
            ("m", -3),
            ("c", -2),
            ("h", 2),
            ("k", 3),
            ("K", 3),
            ("M", 6),
            ("G", 9),
        ];
        let mut pairs = PREFIXES
            .iter()
            .flat_map(|from| PREFIXES.map(|to| (*from, to)));
        pairs.find_map(|((from, up), (to, down))| {
            let base = self.unit.strip_prefix(from)?;
            let theirs = other.unit.strip_prefix(to)?;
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
    let among = |units: &str, text: &str| units.split(' ').any(|unit| unit == text);
    let unprefixed = text.strip_prefix(['n', 'u', 'μ', 'm', 'c', 'h', 'k', 'g']);
    text.starts_with(['°', '*', '\u{fffd}'])
        || among(OTHERS, &text)
        || among(BASES, &text)
        || unprefixed.is_some_and(|base| among(BASES, base))
}
