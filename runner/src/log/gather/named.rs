//! Lines that name their readings: JSON objects, `name = value`, and what consoles print.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use regex_lite::Regex;

use super::pairs::{self, STAMP};
use super::{Joins, Record, Records, number_name, patterns};
use crate::log::cells::{split_bare_stamp, split_stamp, trim};
use crate::log::columns::Form;
use crate::log::lines::{Line, Lines};
use crate::log::number;
use crate::log::tally::{Count, Counts, Kind};

/// Each list of names that a line has, with the number of such lines.
type Lists = IndexMap<Vec<String>, usize>;

/// The records of such lines.
pub(in crate::log) struct Named {
    lines: Lines,
    form: Form,
    pattern: Option<Regex>,
    counts: Counts,
    /// The length of the shortest value so far that ended a line, by its name.
    shortest: HashMap<String, usize>,
}

impl Named {
    pub fn new(lines: Lines, form: Form, pattern: Option<Regex>) -> Self {
        Self {
            lines,
            form,
            pattern,
            counts: Counts::default(),
            shortest: HashMap::new(),
        }
    }

    /// The form of most of `lines` if they name their readings, and the names that they have.
    pub fn sample(lines: &VecDeque<Line>, pattern: Option<&Regex>) -> Option<(Form, Lists)> {
        let mut record = Record::default();
        let has_digits = |line: &&Line| line.text.contains(|c: char| c.is_ascii_digit());
        let json = pattern.is_none().then_some(Form::JsonLines);
        json.into_iter().chain([Form::NamedLines]).find_map(|form| {
            let mut lists = Lists::new();
            for line in lines {
                if parse(line, form, pattern, &mut record) {
                    let names = record.fields().map(|(name, _)| name.to_owned());
                    *lists.entry(names.collect()).or_default() += 1;
                }
            }
            let is_usual =
                2 * lists.values().sum::<usize>() > lines.iter().filter(has_digits).count();
            (is_usual || pattern.is_some()).then_some((form, lists))
        })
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
        let has_room = self.shortest.len() < super::MAX_COLUMNS;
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
            let kind = match parse(&line, self.form, self.pattern.as_ref(), record) {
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
fn parse(line: &Line, form: Form, pattern: Option<&Regex>, record: &mut Record) -> bool {
    let is_json = form == Form::JsonLines;
    record.start(
        line.number,
        if is_json { Joins::Never } else { Joins::InTurn },
    );
    if let Some(pattern) = pattern {
        return patterns::read(pattern, &line.text, record).is_some();
    }
    let (mut stamp, mut text) = split_stamp(trim(&line.text));
    if number::starts_with_digit(text)
        && let Some((time, rest)) = split_bare_stamp(text)
    {
        (stamp, text) = (Some(time), rest);
    }
    if let Some(stamp) = stamp {
        record.push_key(STAMP, stamp);
    }
    let read = match is_json {
        true => message(trim(text), record),
        false => pairs::read("", trim(text), record),
    };
    read.is_some() && record.has_readings()
}

/// Reads an object, which may follow an MQTT topic or be an item of a list.
fn message(text: &str, record: &mut Record) -> Option<()> {
    let (topic, text) = text.split_at(text.find('{')?);
    // A table may have an object in its last cell.
    match trim(topic.trim_start_matches(['[', ','])) {
        "" => {}
        topic if topic.contains([',', ';', '\t', '"']) => return None,
        topic => record.push_key("topic", topic),
    }
    pairs::object("", text, record)
}
