//! Takes the functions and macros that nothing uses out of C source, so that a template needs a
//! condition only where a stage is called.
//!
//! This reads the templates' own style, not any C: an item starts in the first column after a blank
//! line, and defines one name.

use std::collections::HashSet;

struct Item<'a> {
    text: &'a str,
    /// The private function or macro that it defines. Other items always stay.
    name: Option<String>,
    words: HashSet<String>,
}

/// `source` without what no public function leads to, or the headings of stages left empty.
pub(super) fn prune(source: &str) -> String {
    let mut items: Vec<_> = split(source).map(Item::new).collect();
    while let Some(unused) = (0..items.len()).find(|&index| is_unused(&items, index)) {
        items.remove(unused);
    }
    let texts: Vec<_> = items.iter().map(|item| item.text).collect();
    texts.join("\n\n") + "\n"
}

fn is_unused(items: &[Item<'_>], index: usize) -> bool {
    let later = &items[index + 1..];
    match &items[index].name {
        Some(name) => !later.iter().any(|item| item.words.contains(name)),
        None => items[index].is_heading() && later.first().is_none_or(Item::is_heading),
    }
}

fn split(source: &str) -> impl Iterator<Item = &str> {
    let breaks = source.match_indices("\n\n").map(|(at, _)| at + 2);
    let starts = breaks.filter(|&at| !source[at..].starts_with(char::is_whitespace));
    let mut start = 0;
    let items = starts
        .chain([source.len()])
        .map(move |end| source[std::mem::replace(&mut start, end)..end].trim());
    items.filter(|item| !item.is_empty())
}

impl<'a> Item<'a> {
    fn new(text: &'a str) -> Self {
        let code = without_comments(text);
        let name = match words(&code).next() {
            Some("define") => words(&code).nth(1),
            Some("static") => code.split('(').next().and_then(|head| words(head).last()),
            _ => None,
        };
        Self {
            text,
            name: name.map(str::to_owned),
            words: words(&code).map(str::to_owned).collect(),
        }
    }

    fn is_heading(&self) -> bool {
        self.words.is_empty()
    }
}

/// How many names and numbers `source` has outside its comments.
pub(super) fn count_words(source: &str) -> usize {
    all_words(&without_comments(source)).count()
}

fn without_comments(text: &str) -> String {
    let outside = text.split("*/").filter_map(|part| part.split("/*").next());
    outside.collect()
}

fn all_words(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

/// The names and numbers in `code`, but for the names of members.
fn words(code: &str) -> impl Iterator<Item = &str> {
    let is_member = move |word: &str| {
        let before = &code[..word.as_ptr().addr() - code.as_ptr().addr()];
        before.ends_with('.') || before.ends_with("->")
    };
    all_words(code).filter(move |word| !is_member(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_public_function_leads_to_stays() {
        let kept =
            "/* One */\n\n#define A 1\n\nstatic int f(void)\n{\n    int a;\n\n    return A;\n}\n\n";
        let unused = "/* Two */\n\n#define B 2\n\n/* f */\nstatic int g(void) { return B; }\n\n";
        let public = "/* Three */\n\n/* Not g. */\nint h(S *s) { return f() + s->g; }\n";
        assert_eq!(
            prune(&[kept, unused, public].concat()),
            [kept, public].concat()
        );
    }
}
