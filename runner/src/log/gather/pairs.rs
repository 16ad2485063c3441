//! The readings in the text of one line: a JSON object, or `name = value`.

use indexmap::IndexMap;
use serde_json::value::{RawValue, Value};

use super::Record;
use crate::log::cells::{Look, look, trim};
use crate::log::moment::Moment;
use crate::log::number;

/// The name given to a time that stands before a line.
pub(in crate::log) const STAMP: &str = "time";

/// Objects within objects are opened to this depth.
const DEPTH: usize = 8;

/// JSON5 is parsed by recursion, so a line with more brackets than this must be strict JSON.
const MOST_BRACKETS: usize = 100;

/// The most values that follow one name.
const MOST_VALUES: usize = 16;

const SEPARATORS: [char; 4] = [',', ';', '|', '\t'];

/// Reads an object, and puts `tag` before its names. JSON5 has `NaN`, single quotes and a comma
/// after the last item, as Python and loops in C print them.
pub(super) fn object(tag: &str, text: &str, record: &mut Record) -> Option<()> {
    let (tag, text) = (tag.trim_end_matches('.'), text.trim_end_matches([',', ']']));
    flatten(tag, text, DEPTH, record).or_else(|| {
        let text = Some(text).filter(|it| it.matches(['[', '{']).count() <= MOST_BRACKETS)?;
        let items: IndexMap<String, Value> = json5::from_str(text).ok()?;
        flatten(tag, &serde_json::to_string(&items).ok()?, DEPTH, record)
    })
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

/// Reads `Air temp = 21.5 *C` and `x:1, y:2`, and puts `tag` before each name.
pub(super) fn read(tag: &str, text: &str, record: &mut Record) -> Option<()> {
    let (mut rest, mut is_value, mut group) = (text, false, Group::default());
    while let Some((name, after)) = rest.split_once([':', '=']) {
        let (name, (value, tail)) = (trim(name), split_value(after.trim_start()));
        if !name.starts_with(char::is_alphabetic) || name.contains(SEPARATORS) {
            return None;
        }
        let is_name = value.contains([':', '=']) || tail.starts_with(" =");
        if is_name && value.starts_with(char::is_alphabetic) {
            (group, rest) = (Group::Heading(name.rsplit(' ').next()?), after);
            continue;
        }
        let name = format!("{tag}{}", group.qualify(name));
        record.push(&name, value);
        is_value = look(value) != Look::Text;
        rest = if is_value {
            more_values(&name, tail, record)
        } else {
            skip_separators(tail)
        };
    }
    // A word after a number is its unit or a remark. Other words make a message.
    let is_remark = is_value && !rest.contains(|c: char| c.is_ascii_digit());
    (rest.is_empty() || is_remark).then_some(())
}

/// What keeps the short names of one line apart from those of the next.
#[derive(Default)]
enum Group<'a> {
    #[default]
    None,
    /// The `gyro` of `gyro: x=1 y=2`.
    Heading(&'a str),
    /// The `Gyro` of `Gyro X: 1, Y: 2`.
    Axes(&'a str),
}

impl<'a> Group<'a> {
    fn qualify(&mut self, name: &'a str) -> String {
        match (&*self, name.rsplit_once(' ')) {
            (Self::Heading(heading), _) => return format!("{heading}.{name}"),
            (Self::Axes(sensor), _) if name.len() == 1 => return format!("{sensor} {name}"),
            (Self::None, Some((sensor, axis))) if axis.len() == 1 => *self = Self::Axes(sensor),
            _ => {}
        }
        name.to_owned()
    }
}

/// Reads the `70°F` of `21°C 70°F` and the rest of `1, 2, 3`, and gives what follows them.
fn more_values<'a>(name: &str, text: &'a str, record: &mut Record) -> &'a str {
    let mut rest = skip_separators(text);
    for nth in 2..=MOST_VALUES {
        let (value, tail) = split_value(rest);
        if value.starts_with(char::is_alphabetic) || look(value) != Look::Value {
            break;
        }
        record.push(&format!("{name} {nth}"), value);
        rest = skip_separators(tail);
    }
    rest
}

fn skip_separators(text: &str) -> &str {
    text.trim_start_matches(|c| c == ' ' || SEPARATORS.contains(&c))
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
