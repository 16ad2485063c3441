//! Imports go one way: among the files and the modules of the core and of the runner, and down the
//! layers that the manual gives.
//!
//! A name counts as an import of the file that defines it, whatever re-exports lie between. Declaring
//! or re-exporting a module is no import. Unit tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module's path from its crate's root. Each file is one.
type Module = Vec<String>;
/// Which modules each one imports.
type Graph = BTreeMap<Module, BTreeSet<Module>>;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The words and the marks of `source`, without its comments, its strings and its inline tests.
fn tokens(source: &str) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = source.split("\nmod tests {").next().unwrap();
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let through = |end: &str, from: usize| from + rest[from..].find(end).unwrap() + end.len();
        let (length, is_kept) = match first {
            _ if rest.starts_with("//") => (through("\n", 0), false),
            _ if rest.starts_with("r#\"") => (through("\"#", 3), false),
            _ if rest.starts_with("r\"") => (through("\"", 2), false),
            _ if rest.starts_with("'\"'") || rest.starts_with("'\\\"") => (3, false),
            _ if rest.starts_with("::") => (2, true),
            '"' => {
                let mut escaped = false;
                let end = rest[1..].find(|c| {
                    let ends = c == '"' && !escaped;
                    escaped = c == '\\' && !escaped;
                    ends
                });
                (end.unwrap() + 2, false)
            }
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap(), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if is_kept {
            tokens.push(rest[..length].to_owned());
        }
        rest = &rest[length..];
    }
    tokens
}

/// Takes a tree of paths off the front of `tokens`, and gives each path with the name that it binds.
fn tree(tokens: &mut &[String], mut path: Module) -> Vec<(Module, String)> {
    let take = |tokens: &mut &[String], mark: &str| {
        let is_next = tokens.first().is_some_and(|token| token == mark);
        *tokens = &tokens[usize::from(is_next)..];
        is_next
    };
    loop {
        if take(tokens, "{") {
            let mut leaves = Vec::new();
            while !take(tokens, "}") {
                leaves.extend(tree(tokens, path.clone()));
                take(tokens, ",");
            }
            return leaves;
        }
        if !take(tokens, "self") {
            path.extend(tokens.split_off_first().cloned());
        }
        if !take(tokens, "::") {
            let name = if take(tokens, "as") {
                tokens.split_off_first()
            } else {
                path.last()
            };
            let name = name.cloned().unwrap_or_default();
            return vec![(path, name)];
        }
    }
}

/// The paths in one file.
#[derive(Default)]
struct File {
    /// The names that its `use` items bind.
    bound: BTreeMap<String, Module>,
    /// Every other path, and those that it imports for its own use.
    used: Vec<Module>,
}

impl File {
    fn parse(source: &str) -> Self {
        let (all, mut file) = (tokens(source), Self::default());
        let (mut rest, mut exported) = (&all[..], Vec::new());
        let mut body = BTreeSet::new();
        while let [token, after @ ..] = rest {
            let before = &all[..all.len() - rest.len()];
            let is_name = token.starts_with(char::is_alphabetic);
            if token == "use" && after[0] != "<" {
                let is_public = before.last().is_some_and(|it| it == "pub" || it == ")");
                rest = after;
                for (path, name) in tree(&mut rest, Vec::new()) {
                    match is_public {
                        true => exported.push((path.clone(), name.clone())),
                        false => file.used.push(path.clone()),
                    }
                    file.bound.insert(name, path);
                }
            } else if is_name && after.first().is_some_and(|next| next == "::") {
                body.insert(token);
                file.used
                    .extend(tree(&mut rest, Vec::new()).into_iter().map(|it| it.0));
            } else {
                body.extend(before.last().is_none_or(|it| it != "mod").then_some(token));
                rest = after;
            }
        }
        let named = exported.into_iter().filter(|(_, name)| body.contains(name));
        file.used.extend(named.map(|(path, _)| path));
        file
    }
}

struct Crate(BTreeMap<Module, File>);

impl Crate {
    fn read(name: &str) -> Self {
        let mut files = BTreeMap::new();
        let mut folders = vec![(repository().join(name).join("src"), Module::new())];
        while let Some((folder, module)) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
                let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
                let inner = [&module[..], std::slice::from_ref(&stem)].concat();
                if stem.ends_with("tests") || ["fuzz", "main"].contains(&&*stem) {
                    continue;
                } else if path.is_dir() {
                    folders.push((path, inner));
                } else if path.extension().is_some_and(|ending| ending == "rs") {
                    let is_own = ["mod", "lib"].contains(&&*stem);
                    let file = File::parse(&fs::read_to_string(path).unwrap());
                    files.insert(if is_own { module.clone() } else { inner }, file);
                }
            }
        }
        Self(files)
    }

    /// The file that defines what `path` names in `module`. For a name from elsewhere, that is the
    /// module itself.
    fn home(&self, module: &Module, path: &[String]) -> Module {
        let [first, rest @ ..] = path else {
            return module.clone();
        };
        let child = [&module[..], std::slice::from_ref(first)].concat();
        match self.0[module].bound.get(first) {
            _ if first == "crate" => self.home(&Module::new(), rest),
            _ if first == "super" => self.home(&module[..module.len() - 1].to_vec(), rest),
            _ if self.0.contains_key(&child) => self.home(&child, rest),
            Some(bound) if bound[0] != *first => self.home(module, &[bound, rest].concat()),
            _ => module.clone(),
        }
    }

    fn imports(&self) -> Graph {
        let imports = |(module, file): (&Module, &File)| {
            // A path that ends in a module names nothing in it yet.
            let homes = file.used.iter().map(|path| (self.home(module, path), path));
            let homes = homes.filter(|(home, path)| home != module && home.last() != path.last());
            (module.clone(), homes.map(|(home, _)| home).collect())
        };
        self.0.iter().map(imports).collect()
    }
}

/// The imports among siblings at every depth, each with all that is inside it.
fn among_modules(files: &Graph) -> Graph {
    let mut graph = Graph::new();
    for (from, to) in edges(files) {
        if let Some(fork) = from.iter().zip(to).position(|(a, b)| a != b) {
            let imports = graph.entry(from[..=fork].to_vec()).or_default();
            imports.insert(to[..=fork].to_vec());
        }
    }
    graph
}

fn edges(graph: &Graph) -> impl Iterator<Item = (&Module, &Module)> {
    (graph.iter()).flat_map(|(from, all)| all.iter().map(move |to| (from, to)))
}

/// All that `start` imports, however indirectly.
fn reach<'a>(graph: &'a Graph, start: &'a Module) -> BTreeSet<&'a Module> {
    let (mut found, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(module) = next.pop() {
        let imports = graph.get(module).into_iter().flatten();
        next.extend(imports.filter(|&import| found.insert(import)));
    }
    found
}

/// The imports that lie on a circle.
fn circles(graph: &Graph) -> Vec<String> {
    let circling = edges(graph).filter(|(from, to)| reach(graph, to).contains(from));
    let text = |(from, to): (&Module, &Module)| format!("{} -> {}", from.join("/"), to.join("/"));
    circling.map(text).collect()
}

#[test]
fn a_circle_is_found_through_re_exports_and_paths_in_code() {
    let found = |last: &str| {
        let sources = [
            ("", "mod a; mod b; pub use b::Deep as Far;\n"),
            ("a", "use crate::{Far, b::{self}}; // crate::b::d::D\n"),
            ("b", "mod c; mod d; pub(crate) use c::Deep;\n"),
            ("b/c", "use super::d; fn f() { d::g(\"crate::a::A\") }\n"),
            ("b/d", last),
        ];
        let files = sources.map(|(path, source)| {
            let module = path.split_terminator('/').map(String::from).collect();
            (module, File::parse(source))
        });
        let files = Crate(files.into()).imports();
        [circles(&files), circles(&among_modules(&files))]
    };
    assert_eq!(found("fn g() {}\n").concat(), [""; 0]);
    let [files, modules] = found("fn g() { crate::a::h() }\n");
    assert_eq!(files, ["a -> b/c", "b/c -> b/d", "b/d -> a"]);
    assert_eq!(modules, ["a -> b", "b -> a"]);
}

#[test]
fn no_files_or_modules_import_each_other_in_a_circle() {
    let circles = ["core", "runner"].map(|name| {
        let files = Crate::read(name).imports();
        assert!(edges(&files).count() > 200, "too few imports were found");
        [circles(&files), circles(&among_modules(&files))].concat()
    });
    assert!(circles.concat().is_empty(), "{circles:#?}");
}

#[test]
fn only_the_runners_faces_import_export() {
    let modules = among_modules(&Crate::read("runner").imports());
    let users = edges(&modules).filter(|(_, to)| *to == &["export"]);
    let users: BTreeSet<_> = users.map(|(from, _)| &*from[0]).collect();
    assert!(
        !users.is_empty() && users.is_subset(&["api", "cli"].into()),
        "{users:?}"
    );
}

#[test]
fn each_of_the_cores_modules_uses_only_those_after_it_in_the_manual() {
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
    let modules = among_modules(&Crate::read("core").imports());
    for (from, to) in edges(&modules).filter(|(from, _)| from.len() == 1) {
        assert!(place(&from[0]) < place(&to[0]), "{from:?} uses {to:?}");
    }
}
