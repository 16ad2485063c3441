//! The core's modules import in the one direction that the manual gives.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|it| files(&it.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The source of `file`, without its comments and its tests.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let lines = lines.map(|line| line.split("//").next().unwrap());
    lines.collect::<Vec<_>>().join(" ")
}

/// The first name of each path in the tree of paths that `text` starts with.
fn first_names(text: &str) -> Vec<String> {
    let name = |text: &str| {
        let letters = text.trim_start().chars();
        (letters.take_while(|c| c.is_alphanumeric() || *c == '_')).collect::<String>()
    };
    let (mut names, mut depth) = (vec![name(text)], 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (..=0, _) => break,
            (1, '{' | ',') => names.push(name(&text[at + 1..])),
            _ => {}
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn each_module_uses_only_those_after_it_in_the_manual() {
    let manual = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let table = manual.split("| Layer |").nth(1).unwrap();
    let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
    let cells = rows.map(|row| row.split('|').nth(2).unwrap());
    let order: Vec<_> = cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect();
    let place = |module: &str| {
        let found = order.iter().position(|name| *name == module);
        found.unwrap_or_else(|| panic!("the manual does not list `{module}`"))
    };

    let source = repository().join("core/src");
    let mut homes = HashMap::<String, String>::new();
    for line in code(&source.join("lib.rs")).split("pub use ").skip(1) {
        let (module, names) = line.split_once("::").unwrap();
        homes.extend(first_names(names).into_iter().map(|it| (it, module.into())));
    }

    let mut imports = 0;
    for file in files(&source) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if module == "lib" || file.ends_with("tests.rs") {
            continue;
        }
        for name in code(&file).split("crate::").skip(1).flat_map(first_names) {
            let used = homes.get(&name).unwrap_or(&name);
            let file = file.display();
            assert!(place(module) <= place(used), "{file} uses `{used}`");
            imports += 1;
        }
    }
    assert!(imports > 150, "only {imports} imports were found");
}
