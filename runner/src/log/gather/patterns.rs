//! What consoles print around their readings. A new console is one more line in [`KNOWN`].

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::pairs::{self, STAMP};
use super::{Joins, Record};
use crate::log::cells::{split_stamp, trim};
use crate::log::lines::Line;
use crate::log::number::{is_unit, starts_with_digit};

/// The start of each kind of line, with the groups that [`read`] knows. The first that fits is used.
const KNOWN: [&str; 11] = [
    // ESP-IDF, and the Arduino core on it
    r"^[EWIDV] \((?:(?<ms>\d+)|(?<time>[\d:. -]+))\) (?<tag>[^:]+): ",
    r"^\[ *(?<ms>\d+)\]\[[EWIDV]\]\[[^\]]*\] \w+\(\): ",
    // Zephyr, which may print the shell's prompt first
    r"^(?:\S+:~\$ )?\[(?:(?<time>[\d:. -]+),\d{3}| *(?<s>\d+\.\d+))\] <\w+> (?<tag>[^:]+): ",
    // ESPHome's states, then its other messages
    r"^\[(?<time>[\d:.]+)\]\[[A-Z]+\]\[[^\]]*\]: (?:'(?<name>[^']+)'(?:: Sending state| >>) (?<value>\S+) ?(?<unit>\S*))?",
    r"^\[(?<time>[\d:.]+)\]\[[A-Z]+\]\[(?<tag>[^:\]]+)[^\]]*\]: ",
    // Klipper
    r"^Stats (?<s>\d+\.\d+): ",
    // ArduPilot's mavlogdump.py, where a message may be of one sensor among several
    r"^(?<time>[\d-]+ [\d:.]+): (?<tag>\w+) \{(?:TimeUS : (?<time_us>\d+), (?:(?:I|Inst|Instance|IMU|C) : (?<tag_instance>\d), )?)?",
    // ROS
    r"^(?:\[\S+\] )?\[ ?[A-Z]+\] \[(?<s>\d+\.\d+)\](?: \[(?<tag>[^\]]+)\])?: ",
    // The kernel's, and MicroPython's copies of it
    r"^\[ *(?<s>\d+\.\d+)\] (?<rest>[A-Za-z][^,;\t]*[:=].*)",
    LINE_PROTOCOL,
    // Teleplot
    r"^>(?<name>[^:]+):(?:(?<time_ms>[^:|§]+):)?(?<value>[^|§]*)",
];

/// InfluxDB's.
pub(in crate::log) const LINE_PROTOCOL: &str = r"^(?<tag>[^ ,=:]+)(?:,(?<labels>(?:\\.|[^ ])+))? (?<fields>[^ =]+=(?:\\.|\x22[^\x22]*\x22|[^ ])+) (?<time>\d{10,19})$";

/// The time of such a line, and its labels.
pub(in crate::log) fn place_of_point(line: &Line) -> (Option<u64>, Option<String>) {
    let mut words = trim(&line.text).split(' ');
    let labels = words.next().and_then(|it| it.split_once(','));
    let time = words.next_back().and_then(|it| it.parse().ok());
    (time, labels.map(|it| it.1.to_owned()))
}

/// The known pattern that most of the `lines` with a digit start with, if it finds readings in some.
pub(in crate::log) fn find(lines: &VecDeque<Line>) -> Option<Regex> {
    static PATTERNS: LazyLock<[Regex; KNOWN.len()]> =
        LazyLock::new(|| KNOWN.map(|text| Regex::new(text).expect("a test reads each")));
    // No console's stamp is this long, and a wide table's rows take long to rule out.
    let has_digits =
        |it: &&Line| it.text.len() < 4096 && it.text.contains(|c: char| c.is_ascii_digit());
    let lines = lines.iter().filter(has_digits);
    let lines: Vec<_> = lines.clone().step_by(1 + lines.count() / 200).collect();
    let fits = |pattern: &&Regex| {
        let matches = lines
            .iter()
            .filter(|it| captures(pattern, &it.text).is_some());
        let gives = |line: &&Line| read(pattern, &line.text, &mut Record::default()).is_some();
        2 * matches.count() > lines.len() && lines.iter().any(gives)
    };
    PATTERNS.iter().find(fits).cloned()
}

/// The groups of `pattern` in a line, which may follow a terminal's stamp, and what is left of it.
fn captures<'a>(pattern: &Regex, line: &'a str) -> Option<(Captures<'a>, &'a str)> {
    let within = |text: &'a str| {
        let groups = pattern.captures(text)?;
        let rest = &text[groups.get(0)?.end()..];
        Some((groups, rest))
    };
    let (stamp, text) = split_stamp(trim(line));
    within(trim(line)).or_else(|| within(stamp.and(Some(text))?))
}

/// Adds the readings of `line` to `record`, if it has any.
///
/// | Group | Holds |
/// |---|---|
/// | `time`, or `s`, `ms`, `us` | the stamp, or a stamp in that unit |
/// | `tag` | what goes before each name |
/// | `name`, `value`, `unit` | the line's one reading |
/// | `labels`, `fields` | lists of `name=value`, which say where and what was measured |
/// | `rest` | more readings, as is otherwise what follows the match |
/// | any other | the reading of that name |
pub(super) fn read(pattern: &Regex, line: &str, record: &mut Record) -> Option<()> {
    let (groups, rest) = captures(pattern, line)?;
    let group = |name| groups.name(name).map(|it| it.as_str());
    let names = || pattern.capture_names().flatten();
    let (mut tag, mut own) = (String::new(), Vec::new());
    for (name, text) in names().filter_map(|name| Some((name, group(name)?))) {
        match name {
            "s" | "ms" | "us" => record.push_key(STAMP, &format!("{text} {name}")),
            _ if name.starts_with(STAMP) => record.push_key(name, text),
            _ if name.starts_with("tag") => tag.extend([text, "."]),
            "labels" => {
                record.joins = Joins::ByKeys;
                items(text).for_each(|(name, label)| record.push_key(&name, label));
            }
            "fields" => own.extend(items(text)),
            "name" | "value" | "unit" | "rest" => {}
            _ => own.push((name.to_owned(), text)),
        }
    }
    for (name, value) in own {
        record.push(&format!("{tag}{name}"), value);
    }
    if let Some((name, value)) = group("name").zip(group("value")) {
        let unit = group("unit")
            .filter(|unit| is_unit(unit) && value.ends_with(|c: char| c.is_ascii_digit()));
        record.push(
            &format!("{tag}{name}"),
            &format!("{value} {}", unit.unwrap_or("")),
        );
    } else if !record.has_readings() && !names().any(|name| name == "value") {
        let rest = trim(group("rest").unwrap_or(rest));
        match rest {
            _ if rest.starts_with('{') => pairs::object(&tag, rest, record)?,
            _ if starts_with_digit(rest.trim_start_matches('-')) => pairs::read(
                "",
                &format!("{}: {rest}", tag.trim_end_matches('.')),
                record,
            )?,
            _ => pairs::read(&tag, rest.trim_end_matches('}'), record)?,
        }
    }
    record.has_readings().then_some(())
}

/// The items of `a=1i,b="on"`, without the marks of their types.
fn items(list: &str) -> impl Iterator<Item = (String, &str)> {
    list.split(',').filter_map(|item| {
        let (name, value) = item.split_once('=')?;
        let whole = value
            .strip_suffix(['i', 'u'])
            .filter(|it| it.parse::<i128>().is_ok());
        let value = match whole.unwrap_or(value) {
            "t" | "T" => "true",
            "f" | "F" => "false",
            other => other.trim_matches('"'),
        };
        Some((name.replace('\\', ""), value))
    })
}
