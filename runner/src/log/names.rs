//! The names of a log's columns, and how one is found among them.

use std::borrow::Cow;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::columns::Column;
use super::moment::TimeUnit;
use super::number::{is_among, plain_characters};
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
    pub fn new(written: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let one_line = |name: &str| {
            let mut parts = name.split(char::is_control).filter(|part| !part.is_empty());
            parts.join(" ").trim().to_owned()
        };
        let written = written.into_iter().map(|name| one_line(name.as_ref()));
        let written = written.collect_vec();
        let uses = written.iter().zip(0..).into_group_map();
        let unique = |(index, name): (usize, &String)| match &uses[name][..] {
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

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.unique.iter().map(String::as_str)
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
        let without_prefix = |index| {
            let name = self.get(index);
            let mut starts = name.match_indices(['.', '/']);
            !bare.is_empty() && starts.any(|(at, _)| loose(&name[at + 1..]) == bare)
        };
        let is_heading = |index| self.get(index).split('.').next() == Some(text);
        let ends_so = |index| self.get(index).rsplit(['.', '/']).next() == Some(text);
        self.named(text)
            .or(numbered.filter(|&index| index < self.len()))
            .or_else(|| self.only(without_unit))
            .or_else(|| self.only(ends_so))
            .or_else(|| self.only(without_prefix))
            .or_else(|| self.only(is_heading))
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
        if items.is_empty() {
            bail!("{flag}: name a column. {}", self.choices());
        }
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
        let names = list(self.iter().map(excerpt));
        match self.iter().any(|name| name.contains('\u{fffd}')) {
            true => format!(
                "The columns are {names}. The file is not UTF-8: try --encoding windows-1252"
            ),
            false => format!("The columns are {names}"),
        }
    }

    fn only(&self, fits: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.len()).filter(|&at| fits(at)).exactly_one().ok()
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
    let is_plain = |byte: u8| byte.is_ascii() && !byte.is_ascii_uppercase();
    match label.bytes().all(is_plain) {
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
        let word = spaced.rsplit(' ').next().unwrap_or("");
        let in_unit = c == 'S' && word.chars().count() == 1;
        if after_lower && c.is_uppercase() && !in_unit {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        // A byte that was not UTF-8 may be the µ of `µs`, so it stays in its word.
        let in_word = c.is_alphanumeric() || c == '\u{fffd}';
        spaced.push(if in_word { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The unit that a name such as `Time(s)`, `t_ms` or `millis` states.
pub(super) fn stated_unit(name: &str) -> Option<TimeUnit> {
    let words = words(name);
    // `Time (10 ms)` and `hh:mm:ss` state something else.
    let is_number = |word: &String| word.starts_with(|c: char| c.is_ascii_digit());
    let units = words.iter().filter(|word| *word != "m");
    let unit = units.filter_map(|word| TimeUnit::named(word)).exactly_one();
    unit.ok().filter(|_| !words.iter().any(is_number))
}

/// Whether a word of `name` is among the `known`, which spaces separate.
pub(super) fn has_word(name: &str, known: &str) -> bool {
    words(name).iter().any(|word| is_among(word, known))
}

/// The word that says what a column is: the `node` of `sensor_node` and of `node_no`.
pub(super) fn head_word(name: &str) -> String {
    let mut words = words(name);
    words.pop_if(|word| is_among(word, "id no nr num number idx index name"));
    words.pop().unwrap_or_default()
}

/// Whether `name` is one that people give to a column of devices.
pub(super) fn is_device(name: &str) -> bool {
    const DEVICES: &str = "device node host mac address station serial engine machine location room site zone unit topic";
    is_among(&head_word(name), DEVICES) || words(name).pop().is_some_and(|it| it == "id")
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
    name.is_empty() || is_among(&name, NAMES)
}
