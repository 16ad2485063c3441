//! Users' column names in generated source: as identifiers, and as text that stays text.

use std::collections::HashSet;

use crate::log::{Reading, Test};

/// Longer names are cut, to stay within the 63 characters that C promises to tell apart.
const LONGEST: usize = 40;

/// Rust's keywords, which cannot name a field. In C every name has a prefix.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// A distinct snake-case ASCII identifier for each reading.
pub(super) fn identifiers(readings: &[Reading]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(number, reading)| {
        let mut name = identifier(number, reading);
        while !taken.insert(name.clone()) {
            name = format!("{}_{number}", name.trim_end_matches('_'));
        }
        name
    };
    (1..).zip(readings).map(name).collect()
}

fn identifier(number: usize, reading: &Reading) -> String {
    let test = match &reading.test {
        None => String::new(),
        Some(Test::Equals(text) | Test::Marks(text)) => format!("is {text}"),
        Some(Test::Below(limit)) => format!("below {limit}"),
        Some(Test::Above(limit)) => format!("above {limit}"),
        Some(Test::AtMost(limit)) => format!("at most {limit}"),
        Some(Test::AtLeast(limit)) => format!("at least {limit}"),
    };
    let phrase = format!("{} {}", reading.column.name, test.replace(" -", " minus "));
    let ascii = deunicode::deunicode(&phrase).to_ascii_lowercase();
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric());
    let mut name = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_");
    name.truncate(LONGEST);
    match name.trim_end_matches('_') {
        "" => format!("reading_{number}"),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("reading_{name}"),
        name if KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("{name}_"),
        name => name.into(),
    }
}

/// The identifier of an answer, whose column's name is already plain and distinct.
pub(super) fn answer_identifier(column: &str) -> String {
    match column.to_ascii_lowercase() {
        name if KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("{name}_"),
        name => name,
    }
}

/// A Rust string literal that can also stand between backticks in a doc comment.
pub(super) fn rust_literal(text: &str) -> String {
    format!("{text:?}").replace('`', r"\u{60}")
}

/// A C string literal that can also stand in a comment.
pub(super) fn c_literal(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            // Two question marks can start a trigraph.
            '"' | '\\' | '?' => literal.extend(['\\', c]),
            // Control characters and those that reorder text are the ones that Rust escapes.
            _ if c == '\'' || c.escape_debug().len() == 1 => literal.push(c),
            _ => literal.extend(c.to_string().bytes().map(|byte| format!("\\{byte:03o}"))),
        }
    }
    literal.replace("*/", r"*\057").replace("/*", r"\057*") + "\""
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::Column;

    fn plain(names: &[&str]) -> Vec<Reading> {
        let column = |(number, &name): (usize, &&str)| Column {
            name: name.into(),
            number,
        };
        (1..).zip(names).map(column).map(Reading::plain).collect()
    }

    fn named(names: &[&str]) -> Vec<String> {
        identifiers(&plain(names))
    }

    #[test]
    fn identifiers_stay_close_to_the_names() {
        let names = [
            "Voltage(V)",
            " Temp °C ",
            "температура",
            "2nd",
            "type",
            "*/",
            "S1",
        ];
        let expected = [
            "voltage_v",
            "temp_degc",
            "temperatura",
            "reading_2nd",
            "type_",
            "reading_6",
            "s1",
        ];
        assert_eq!(named(&names), expected);
    }

    #[test]
    fn names_that_read_alike_get_distinct_identifiers() {
        let found = named(&["a_3", "a", "A", "a 3", "fn", "FN"]);
        assert_eq!(found, ["a_3", "a", "a_3_3", "a_3_4", "fn_", "fn_6"]);
    }

    #[test]
    fn a_test_is_part_of_the_identifier() {
        let mut readings = plain(&["V", "Mode"]);
        readings[0].test = Some(Test::Below(-3.3));
        readings[1].test = Some(Test::Equals("Sharp-Turn".into()));
        assert_eq!(
            identifiers(&readings),
            ["v_below_minus_3_3", "mode_is_sharp_turn"]
        );
    }

    #[test]
    fn literals_end_no_string_comment_or_line() {
        let text = "a\"\\ /*/ ??/\n1 `温\u{202e}";
        assert_eq!(rust_literal(text), r#""a\"\\ /*/ ??/\n1 \u{60}温\u{202e}""#);
        assert_eq!(
            c_literal(text),
            r#""a\"\\ \057*\057 \?\?/\0121 `温\342\200\256""#
        );
    }
}
