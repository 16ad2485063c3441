//! Writes the core's assembly kernels as the strings of GNU C's `__asm__`.

use minijinja::value::Kwargs;
use minijinja::{Error, ErrorKind};
use tinytd::source::ROUTINES;

const INDENT: &str = "        ";
/// Instructions share a line up to about this many columns.
const COLUMNS: usize = 88;

/// The routine of this `name`. Its operands become C's, unless they are among the `constants`.
pub(super) fn assembly(name: &str, constants: Kwargs) -> Result<String, Error> {
    let found = ROUTINES.iter().find(|(known, _)| *known == name);
    let (_, text) = found.ok_or_else(|| Error::new(ErrorKind::UndefinedError, name.to_owned()))?;
    let mut text = text.replace('%', "%%");
    for constant in constants.args() {
        let value = constants.get::<usize>(constant)?;
        text = text.replace(&format!("{{{constant}}}"), &value.to_string());
    }
    // GCC takes Thumb-1 for the old syntax. Its only operands are functions, which `%c` names.
    let (syntax, sigil) = match name.starts_with("thumb1") {
        true => (".syntax unified\n", "%c"),
        false => ("", "%"),
    };
    let text = with_operands(&format!("{syntax}{text}"), sigil);
    // GNU as takes no range of one register.
    let text = text.replace("s0-s0}", "s0}").replace("s10-s10}", "s10}");
    Ok(quoted(instructions(&text)))
}

/// Turns `{name}` into `%[name]`, and doubled braces into single ones.
fn with_operands(text: &str, sigil: &str) -> String {
    let lists = text.split("{{").map(|part| {
        let pieces = part.split("}}");
        let pieces = pieces.map(|it| it.replace('{', &format!("{sigil}[")).replace('}', "]"));
        pieces.collect::<Vec<_>>().join("}")
    });
    lists.collect::<Vec<_>>().join("{")
}

/// The lines but for comments, with the value of each `.irp i` put in place of `\i`.
fn instructions(text: &str) -> impl Iterator<Item = String> {
    let mut value = "";
    text.lines().map(str::trim).filter_map(move |line| {
        if let Some(next) = line.strip_prefix(".irp i, ") {
            value = next;
            return None;
        }
        let is_kept = !(line.is_empty() || line == ".endr" || line.starts_with(['@', '#']));
        is_kept.then(|| line.replace(r"\i", value))
    })
}

/// The instructions as C strings, each on a new line.
pub(super) fn quoted(instructions: impl IntoIterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for instruction in instructions {
        let is_labelled = instruction.starts_with(|c: char| c.is_ascii_digit());
        match lines.last_mut() {
            Some(line) if !is_labelled && line.len() + instruction.len() <= COLUMNS => {
                line.extend([" ", &instruction, r"\n"]);
            }
            _ => lines.push(instruction + r"\n"),
        }
    }
    let lines = lines.iter().map(|line| format!("\n{INDENT}\"{line}\""));
    lines.collect()
}
