//! The names of a log's columns, and how one is found among them.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::columns::Column;
use super::moment::TimeUnit;
use super::number::plain_characters;
use super::tally::{excerpt, list};

/// The columns of one file.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    /// As the header has them: perhaps empty or repeated.
    written: Vec<String>,
    /// One of its own for each column: `column 3` for no name, `Loop#2` for a repeat.
    unique: Vec<String>,
    loose: Vec<String>,
}

impl Names {
    pub fn new(written: Vec<String>) -> Self {
        let one_line = |name: &String| {
            let parts = name.split(char::is_control).filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join(" ").trim().to_owned()
        };
        let written: Vec<_> = written.iter().map(one_line).collect();
        let mut uses = HashMap::<&str, Vec<usize>>::new();
        for (index, name) in written.iter().enumerate() {
            uses.entry(name).or_default().push(index);
        }
        let unique = |(index, name): (usize, &String)| match &uses[name.as_str()][..] {
            _ if name.is_empty() => format!("column {}", index + 1),
            [_] => name.clone(),
            places => format!("{name}#{}", places.partition_point(|&place| place <= index)),
        };
        let unique: Vec<_> = written.iter().enumerate().map(unique).collect();
        Self {
            loose: unique.iter().map(|name| loose(name)).collect(),
            written,
            unique,
        }
    }

    pub fn len(&self) -> usize {
        self.unique.len()
    }

    pub fn get(&self, index: usize) -> &str {
        &self.unique[index]
    }

    pub fn written(&self, index: usize) -> &str {
        &self.written[index]
    }

    pub fn column(&self, index: usize) -> Column {
        Column {
            name: self.unique[index].clone(),
            number: index + 1,
        }
    }

    pub fn is_headerless(&self) -> bool {
        self.written.iter().all(String::is_empty)
    }

    /// The one column called `name`, give or take letter case, spacing and punctuation.
    pub fn named(&self, name: &str) -> Option<usize> {
        let exact = self.unique.iter().position(|unique| unique == name);
        exact.or_else(|| {
            let name = loose(name);
            self.only(|index| !name.is_empty() && self.loose[index] == name)
        })
    }

    /// The column that a user means, who may also give its number, or leave out its unit or
    /// the `sensor.` before it.
    pub fn meant(&self, text: &str) -> Option<usize> {
        let text = text.trim();
        let bare = loose(text);
        let numbered = text.parse::<usize>().ok().and_then(|n| n.checked_sub(1));
        let without_unit = |index: usize| {
            let name = self.written[index].split(['(', '[', '\u{ff08}']).next();
            !bare.is_empty() && name.is_some_and(|name| loose(name) == bare)
        };
        // `a=1` is a test of `a`, even beside a column `a1`.
        if text.contains(['=', '<', '>']) {
            return self.only(|index| self.unique[index].eq_ignore_ascii_case(text));
        }
        self.named(text)
            .or(numbered.filter(|&index| index < self.len()))
            .or_else(|| self.only(without_unit))
            .or_else(|| {
                self.only(|index| self.unique[index].rsplit(['.', '/']).next() == Some(text))
            })
    }

    /// As `meant`, with a message for the user of `flag`.
    pub fn find(&self, text: &str, flag: &str) -> Result<usize> {
        if let Some(index) = self.meant(text) {
            return Ok(index);
        }
        let name = loose(text);
        let same = (0..self.len()).filter(|&i| !name.is_empty() && loose(&self.written[i]) == name);
        let numbers: Vec<_> = same.map(|index| index + 1).collect();
        if numbers.len() > 1 {
            bail!(
                "{flag}: several columns are called `{text}`; give the number of one: {}",
                list(numbers)
            );
        }
        bail!("{flag}: there is no column `{text}`. {}", self.choices())
    }

    /// The items of `A,B`, where a name such as `Flow (l, total)` may hold commas of its own.
    pub fn split(&self, list: &str) -> Vec<String> {
        let mut parts = &list.split(',').collect::<Vec<_>>()[..];
        let mut items = Vec::new();
        while !parts.is_empty() {
            let is_name = |&count: &usize| {
                let index = self.named(&parts[..count].join(","));
                index.is_some_and(|index| self.get(index).contains(','))
            };
            let count = (2..=parts.len().min(4)).rfind(is_name).unwrap_or(1);
            items.push(parts[..count].join(","));
            parts = &parts[count..];
        }
        items.retain(|item| !item.trim().is_empty());
        items
    }

    /// The columns of such a list.
    pub fn find_all(&self, list: &str, flag: &str) -> Result<Vec<usize>> {
        let items = self.split(list);
        ensure!(
            !items.is_empty(),
            "{flag}: name a column. {}",
            self.choices()
        );
        items.iter().map(|text| self.find(text, flag)).collect()
    }

    /// A sentence that lists the columns.
    pub fn choices(&self) -> String {
        if self.is_headerless() {
            return format!(
                "No header was found, so the columns are known by number, 1 to {}; --names A,B,... \
                 names them, and --header LINE says where a header is",
                self.len()
            );
        }
        let garbled = self.unique.iter().any(|name| name.contains('\u{fffd}'));
        let hint = if garbled {
            ". The file is not UTF-8: try --encoding windows-1252"
        } else {
            ""
        };
        let names = list(self.unique.iter().map(|name| excerpt(name)));
        format!("The columns are {names}{hint}")
    }

    fn only(&self, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let mut found = (0..self.len()).filter(|&index| fits(index));
        found.next().filter(|_| found.next().is_none())
    }
}

/// What is left of a name without case, spacing and punctuation. `V+` and `V-` stay apart.
pub(super) fn loose(name: &str) -> String {
    let name = plain_characters(name).to_lowercase();
    let kept = |c: &char| c.is_alphanumeric() || matches!(c, '+' | '%');
    let sign = name.ends_with('-').then_some('-');
    name.chars().filter(kept).chain(sign).collect()
}

/// What is left of a label without letter case, the form of its characters and a full stop.
pub(super) fn fold(label: &str) -> Cow<'_, str> {
    let label = label.trim_end_matches('.');
    match label
        .bytes()
        .all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
    {
        true => label.into(),
        false => plain_characters(label).to_lowercase().into(),
    }
}

/// The lower-case words of `Time (ms)`, `time_ms` or `timeMs`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in plain_characters(name).chars() {
        // `mS` and `uS` are one word.
        let in_unit = c == 'S'
            && spaced
                .rsplit(' ')
                .next()
                .is_some_and(|w| w.chars().count() == 1);
        if after_lower && c.is_uppercase() && !in_unit {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        // A byte that was not UTF-8 may be the µ of `µs`, so it stays in its word.
        spaced.push(if c.is_alphanumeric() || c == '\u{fffd}' {
            c
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The unit that a name such as `Time(s)`, `t_ms` or `millis` states.
pub(super) fn stated_unit(name: &str) -> Option<TimeUnit> {
    let words = words(name);
    // `Time (10 ms)` and `hh:mm:ss` state something else.
    if words
        .iter()
        .any(|word| word.starts_with(|c: char| c.is_ascii_digit()))
    {
        return None;
    }
    let mut units = words
        .iter()
        .filter(|word| *word != "m")
        .filter_map(|word| TimeUnit::named(word));
    units.next().filter(|_| units.next().is_none())
}

/// Whether a word of `name` is among the `known`, which spaces separate.
pub(super) fn has_word(name: &str, known: &str) -> bool {
    words(name)
        .iter()
        .any(|word| known.split(' ').any(|known| known == word))
}

/// Whether `name` is one that people give to a clock.
pub(super) fn suggests_time(name: &str) -> bool {
    const WORDS: &str = "t ts time times timestamp stamp datetime date epoch unix unixtime uptime \
                         elapsed clock tick ticks millis micros utc zeit temps tiempo";
    has_word(name, WORDS)
        || matches!(&words(name)[..], [word] if word.len() > 1 && TimeUnit::named(word).is_some())
}

/// Whether `name` is one that people give to a count of rows or episodes.
pub(super) fn suggests_index(name: &str) -> bool {
    const NAMES: &str = "i n k no nr id idx index row rowid line sample samples sampleno record \
                         seq sequence frame step timestep iteration counter unnamed0 episode \
                         episodeid";
    let name = loose(name);
    name.is_empty() || NAMES.split_whitespace().any(|known| known == name)
}
