//! Lines that name their readings: JSON objects, and `name = value`.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::value::RawValue;

use super::{Form, Joins, Record, Records, number_name};
use crate::log::cells::{split_bare_stamp, split_stamp, trim};
use crate::log::layout::{Look, look};
use crate::log::lines::{Line, Lines};
use crate::log::moment::Moment;
use crate::log::number;
use crate::log::tally::{Count, Counts, Kind};

/// The name given to a time that stands before a line.
pub(in crate::log) const STAMP: &str = "time";

/// Objects within objects are opened to this depth.
const DEPTH: usize = 8;

/// The most values that follow one name.
const MOST_VALUES: usize = 16;

/// The records of such lines.
pub(in crate::log) struct Named {
    lines: Lines,
    form: Form,
    counts: Counts,
    /// The length of the shortest value so far that ended a line, by its name.
    shortest: HashMap<String, usize>,
}

impl Named {
    pub fn new(lines: Lines, form: Form) -> Self {
        Self {
            lines,
            form,
            counts: Counts::default(),
            shortest: HashMap::new(),
        }
    }

    /// The form of most of `lines` if they name their readings, and each list of names that a line
    /// has, with the number of such lines.
    pub fn sample(lines: &VecDeque<Line>) -> Option<(Form, IndexMap<Vec<String>, usize>)> {
        let mut record = Record::default();
        let has_digits = |line: &&Line| line.text.contains(|c: char| c.is_ascii_digit());
        for form in [Form::JsonLines, Form::NamedLines] {
            let mut lists = IndexMap::new();
            for line in lines {
                if parse(line, form, &mut record) {
                    let names = record.fields().map(|(name, _)| name.to_owned());
                    *lists.entry(names.collect()).or_default() += 1;
                }
            }
            if 2 * lists.values().sum::<usize>() > lines.iter().filter(has_digits).count() {
                return Some((form, lists));
            }
        }
        None
    }

    /// The names in all the records to come, in the order of their first use.
    pub fn names(mut self) -> Result<IndexSet<String>> {
        let (mut record, mut names) = Default::default();
        while self.next(&mut record)? {
            for (name, _) in record.fields() {
                number_name(&mut names, name)?;
            }
        }
        Ok(names)
    }

    /// Whether the file stops in a number that is shorter than any of its name.
    fn is_cut(&mut self, line: &Line, record: &Record) -> bool {
        let (name, value) = record.fields().last().unwrap_or_default();
        let has_room = self.shortest.len() < super::MAX_NAMES;
        match self.shortest.get_mut(name) {
            Some(shortest) if !line.ended => return value.len() < *shortest,
            Some(shortest) => *shortest = value.len().min(*shortest),
            None if has_room => drop(self.shortest.insert(name.to_owned(), value.len())),
            None => {}
        }
        false
    }
}

impl Records for Named {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        while let Some(line) = self.lines.next()? {
            let kind = match parse(&line, self.form, record) {
                true if self.form == Form::NamedLines && self.is_cut(&line, record) => Kind::CutOff,
                true => return Ok(true),
                false if trim(split_stamp(&line.text).1).is_empty() => continue,
                false if self.form == Form::JsonLines && line.text.contains(['{', '}']) => {
                    Kind::BrokenLine
                }
                false => Kind::TextLine,
            };
            self.counts.add(kind, None, line.number, &line.text);
        }
        Ok(false)
    }

    fn counts(&self) -> Vec<Count> {
        self.counts.all()
    }
}

/// Fills `record`, and says whether the line is of this form.
fn parse(line: &Line, form: Form, record: &mut Record) -> bool {
    let (read, joins): (fn(&str, &mut Record) -> _, _) = match form {
        Form::JsonLines => (object, Joins::Never),
        _ => (pairs, Joins::InTurn),
    };
    record.start(line.number, joins);
    let (mut stamp, mut text) = split_stamp(trim(&line.text));
    if number::starts_with_digit(text)
        && let Some((time, rest)) = split_bare_stamp(text)
    {
        (stamp, text) = (Some(time), rest);
    }
    if let Some(stamp) = stamp {
        record.push_key(STAMP, stamp);
    }
    read(trim(text), record).is_some() && record.cells.len() > 2 * record.keys
}

/// Reads an object, which may follow an MQTT topic or be an item of a list.
fn object(text: &str, record: &mut Record) -> Option<()> {
    let (topic, text) = text.split_at(text.find('{')?);
    // A table may have an object in its last cell.
    match trim(topic.trim_start_matches(['[', ','])) {
        "" => {}
        topic if topic.contains([',', ';', '\t', '"']) => return None,
        topic => record.push_key("topic", topic),
    }
    let text = text.trim_end_matches([',', ']']);
    flatten("", text, DEPTH, record).or_else(|| flatten("", &respelled(text), DEPTH, record))
}

/// Mends how Python and C print what JSON cannot say, how Python prints a dict, and the comma that
/// a loop leaves after its last item.
fn respelled(text: &str) -> String {
    let nulls = "-Infinity Infinity NaN -nan nan -inf inf None".split(' ');
    let flags = [("True", "true"), ("False", "false")];
    let mut text = text.replace('\'', "\"");
    for (from, to) in nulls.map(|word| (word, "null")).chain(flags) {
        text = text.replace(&format!(": {from}"), &format!(":{from}"));
        text = text.replace(&format!(":{from}"), &format!(":{to}"));
    }
    let mut parts = text.split_inclusive(['}', ']']).map(|part| {
        let (items, close) = part.split_at(part.rfind(['}', ']']).unwrap_or(part.len()));
        items.trim_end_matches([',', ' ']).to_owned() + close
    });
    parts.join("")
}

/// Adds each value in `json` under its path, as in `air.temp` or `accel.0`. Numbers stay as they
/// are written, so that they are rounded once.
fn flatten(path: &str, json: &str, depth: usize, record: &mut Record) -> Option<()> {
    let items: IndexMap<String, &RawValue> = match json.as_bytes().first()? {
        b'{' if depth > 0 => serde_json::from_str(json).ok()?,
        b'[' if depth > 0 => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            (0..).map(|at: usize| at.to_string()).zip(items).collect()
        }
        _ => {
            let text = json
                .starts_with('"')
                .then(|| serde_json::from_str(json).ok());
            let text: Option<String> = text.flatten();
            record.push(path, text.as_deref().unwrap_or(json));
            return Some(());
        }
    };
    let dot = if path.is_empty() { "" } else { "." };
    let add = |(key, value): (String, &RawValue)| {
        flatten(&format!("{path}{dot}{key}"), value.get(), depth - 1, record)
    };
    items.into_iter().try_for_each(add)
}

/// Reads `Air temp = 21.5 *C`, `x:1, y:2`, and Teleplot's `>x:1` and `>x:TIME:1§V|g`.
fn pairs(text: &str, record: &mut Record) -> Option<()> {
    if let Some((name, rest)) = text.strip_prefix('>').and_then(|text| text.split_once(':')) {
        let rest = rest.split(['|', '§']).next()?;
        let (time, value) = rest.rsplit_once(':').unwrap_or(("", rest));
        if !time.is_empty() {
            record.push_key("time_ms", time);
        }
        record.push(name, value);
        return Some(());
    }
    let (mut rest, mut is_value, mut group) = (text, false, String::new());
    while let Some((name, after)) = rest.split_once([':', '=']) {
        let (name, (value, tail)) = (trim(name), split_value(after.trim_start()));
        if !name.starts_with(char::is_alphabetic) || name.contains([',', ';', '\t', '|']) {
            return None;
        }
        // `Gyro: x=1 y=2` and `Gyro X: 1, Y: 2` must not share their names with the next line.
        if value.starts_with(char::is_alphabetic)
            && (value.contains([':', '=']) || tail.starts_with(" ="))
        {
            (group, rest) = (format!("{}.", name.rsplit(' ').next()?), after);
            continue;
        }
        let is_shared = group.ends_with('.') || name.len() == 1;
        let name = format!("{}{name}", if is_shared { &group } else { "" });
        if let Some((start, _)) = name.rsplit_once(' ').filter(|(_, axis)| axis.len() == 1)
            && group.is_empty()
        {
            group = format!("{start} ");
        }
        record.push(&name, value);
        is_value = look(value) != Look::Text;
        // The `70°F` of `21°C 70°F`, and the rest of `1, 2, 3`.
        rest = tail;
        for nth in 2..=MOST_VALUES {
            rest = rest.trim_start_matches([',', ';', '|', ' ', '\t']);
            let (value, tail) = split_value(rest);
            if !is_value || value.starts_with(char::is_alphabetic) || look(value) != Look::Value {
                break;
            }
            record.push(&format!("{name} {nth}"), value);
            rest = tail;
        }
    }
    // A word after a number is its unit or a remark. Other words make a message.
    let is_remark = is_value && !rest.contains(|c: char| c.is_ascii_digit());
    (rest.is_empty() || is_remark).then_some(())
}

/// The value at the start of `text`, with any unit or time of day, and what follows it.
fn split_value(text: &str) -> (&str, &str) {
    let word_end = |text: &str| {
        let ends = |&(at, c): &(usize, char)| match c {
            ',' => !number::starts_with_digit(&text[at + 1..]),
            _ => c.is_whitespace() || c == ';' || c == '|',
        };
        let end = text.char_indices().find(ends);
        end.map_or(text.len(), |(at, _)| at)
    };
    let end = word_end(text);
    let rest = text[end..].trim_start_matches(' ');
    let (word, after) = rest.split_at(word_end(rest));
    let is_unit = number::is_unit(word) && !after.trim_start().starts_with([':', '=']);
    let both = text.len() - after.len();
    let is_time = word.contains(':') && Moment::parse(&text[..both]).is_some();
    text.split_at(if is_unit || is_time { both } else { end })
}
