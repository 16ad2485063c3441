//! Takes the functions and macros that nothing uses out of C source, so that a template needs a
//! condition only where a stage is called.
//!
//! This reads the templates' own style, not any C: an item starts in the first column after a blank
//! line, and defines one name. A whole `#if` is one item, which defines its last `static`.

use std::collections::HashSet;

use itertools::Itertools;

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
    let (mut scanned, mut depth) = (0, 0);
    let starts = starts.filter(move |&at| {
        let passed = &source[std::mem::replace(&mut scanned, at)..at];
        depth += passed.matches("#if").count();
        depth -= passed.matches("#endif").count();
        depth == 0
    });
    let mut start = 0;
    let items = starts
        .chain([source.len()])
        .map(move |end| source[std::mem::replace(&mut start, end)..end].trim());
    items.filter(|item| !item.is_empty())
}

impl<'a> Item<'a> {
    fn new(text: &'a str) -> Self {
        let code = code_of(text);
        let locals = locals(&code);
        let name = match words(&code).next() {
            Some("define") => words(&code).nth(1),
            Some("static") => declared(&code),
            Some("if" | "ifdef") => code.rfind("\nstatic").and_then(|at| declared(&code[at..])),
            _ => None,
        };
        Self {
            text,
            name: name.map(str::to_owned),
            words: (words(&code).filter(|word| !locals.contains(word)))
                .map(str::to_owned)
                .collect(),
        }
    }

    fn is_heading(&self) -> bool {
        self.words.is_empty()
    }
}

/// The name of the function or table that `code` starts with.
fn declared(code: &str) -> Option<&str> {
    let head = code.split(['(', '[']).next()?;
    words(head).last()
}

/// The numbers that `code` declares and never calls. Each hides any function of its name.
fn locals(code: &str) -> HashSet<&str> {
    let is_type = |word: &str| matches!(word, "float" | "bool" | "size_t" | "uint32_t");
    let is_declared = |kind, name| {
        [" ", " *"]
            .iter()
            .any(|it| code.contains(&format!("{kind}{it}{name}")))
    };
    (all_words(code).tuple_windows())
        .filter(|&(kind, name)| is_type(kind) && is_declared(kind, name))
        .map(|(_, name)| name)
        .filter(|name| !code.contains(&format!("{name}(")))
        .collect()
}

/// How many names and numbers the plain C of `source` has, outside its comments.
pub(super) fn count_words(source: &str) -> usize {
    // For each open `#if`, whether its last branch has begun.
    let mut plain = Vec::new();
    let code = code_of(source);
    let lines = code.lines().filter(|line| {
        match all_words(line).next().filter(|_| line.starts_with('#')) {
            Some("if" | "ifdef" | "ifndef") => plain.push(false),
            Some("else") => plain.last_mut().into_iter().for_each(|last| *last = true),
            Some("endif") => drop(plain.pop()),
            _ if line.trim() == "UNROLLED" => {}
            _ => return !plain.contains(&false),
        }
        false
    });
    lines.flat_map(all_words).count()
}

/// `text` without its comments, its strings, and the names of its assembly's operands.
fn code_of(text: &str) -> String {
    let outside = text.split("*/").filter_map(|part| part.split("/*").next());
    let code: String = outside.collect();
    let unquoted = code.split('"').step_by(2);
    let unnamed = unquoted.map(|part| match part.ends_with("] ") {
        true => part.rsplit_once('[').map_or(part, |(before, _)| before),
        false => part,
    });
    unnamed.collect()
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
        let public =
            "/* Three */\n\n/* Not g. */\nint h(S *s, float g) { return f() + s->g + g; }\n";
        assert_eq!(
            prune(&[kept, unused, public].concat()),
            [kept, public].concat()
        );
    }

    #[test]
    fn a_condition_goes_or_stays_whole_and_assembly_calls_nothing() {
        let called = "static void f(void) {}\n\n";
        let tuned = "#ifdef A\nstatic void g(void) {}\n\nstatic void h(void) { g(); }\n#endif\n\n";
        let public = |call| format!("void i(void) {{ __asm__(\"f\" : [f] \"r\"({call})); }}\n");
        assert_eq!(prune(&[called, tuned, &public("0")].concat()), public("0"));
        let kept = [tuned, &public("h")].concat();
        assert_eq!(prune(&[called, &kept].concat()), kept);
        assert_eq!(count_words("a\n#ifdef B\nc d\n#else\ne\n#endif\n"), 2);
    }
}
