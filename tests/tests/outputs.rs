//! No output costs the user a file, and every command can be run again over its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tinytd_tests::Scratch;

const SKETCH: &str = "lib/examples/Predict/Predict.ino";

/// For each kind of output: a command, one that writes other contents there, and one of its files.
const OUTPUTS: [(&str, &str, &str); 6] = [
    (
        "export a --rust src/m.rs",
        "export b --rust src/m.rs",
        "src/m.rs",
    ),
    ("export a --c99 lib", "export b --c99 lib", "lib/model.c"),
    (
        "fit log.csv --signal 2 --gamma 0.5 --ram 1KiB -o m --report page.html",
        "fit log.csv --signal 2 --gamma 0.6 --ram 1KiB -o m --report page.html",
        "page.html",
    ),
    (
        "simulate --steps 50 --log out.csv",
        "simulate --steps 60 --log out.csv",
        "out.csv",
    ),
    (
        "simulate --steps 50 --curve c.csv",
        "simulate --steps 60 --curve c.csv",
        "c.csv",
    ),
    (
        "simulate --steps 50 -o m",
        "predict a log.csv --learn -o m",
        "m",
    ),
];

fn folder() -> Scratch {
    let folder = Scratch::default();
    folder.write("a", include_bytes!("../fixtures/v2/answers.tinytd"));
    folder.write("b", include_bytes!("../fixtures/v2/reward.tinytd"));
    folder.write("log.csv", include_bytes!("../fixtures/v2/answers.csv"));
    for name in ["src", "lib"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    folder
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Every file under `root`, by its path from there.
fn tree(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut paths) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = paths.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else {
            files.insert(
                path.strip_prefix(root).unwrap().into(),
                fs::read(&path).unwrap(),
            );
        }
    }
    files
}

/// The command must name `file` in its refusal, and change nothing.
fn assert_refused(folder: &Scratch, line: &str, file: &str) {
    let before = tree(&folder.path(""));
    let message = folder.refusal(&words(line));
    assert!(
        message.contains(file) && message.contains("not overwritten"),
        "{line}: {message}"
    );
    assert!(tree(&folder.path("")) == before, "{line}");
}

#[test]
fn an_output_replaces_only_an_empty_file_or_its_own_untouched_one() {
    for (first, second, file) in OUTPUTS {
        let folder = folder();
        let read = || fs::read(folder.path(file)).unwrap();
        folder.write(file, "<h1>mine</h1>\n");
        assert_refused(&folder, first, file);

        folder.write(file, "");
        folder.run(&words(first));
        let earlier = read();
        folder.run(&words(second));
        assert!(read() != earlier && !earlier.is_empty(), "{second}");

        let mut changed = read();
        let middle = changed.len() / 2;
        changed[middle] ^= 1;
        for edited in [[read(), b"// mine\n".into()].concat(), changed] {
            folder.write(file, edited);
            assert_refused(&folder, first, file);
            assert_refused(&folder, second, file);
        }
    }
}

#[test]
fn an_output_of_one_kind_does_not_replace_another() {
    let folder = folder();
    folder.run(&words("simulate --steps 50 --log out.csv"));
    for flags in [
        "simulate --steps 50 --curve",
        "simulate --steps 50 -o",
        "export a --rust",
    ] {
        assert_refused(&folder, &format!("{flags} out.csv"), "out.csv");
    }
    assert_refused(&folder, "simulate --steps 50 --log a", "a");
}

#[test]
fn an_edited_sketch_is_kept_and_the_rest_is_exported() {
    let folder = folder();
    folder.run(&words("export a --c99 lib"));
    let (mine, source) = (
        folder.read(SKETCH) + "// my sensors\n",
        folder.read("lib/model.c"),
    );
    folder.write(SKETCH, &mine);
    folder.run(&words("export b --c99 lib"));
    assert_eq!(folder.read(SKETCH), mine);
    assert_ne!(folder.read("lib/model.c"), source);
}

#[test]
fn an_export_that_was_moved_and_checked_out_on_windows_is_still_known() {
    let folder = folder();
    folder.run(&words("export a --c99 first"));
    for (path, text) in tree(&folder.path("first")) {
        let text = String::from_utf8(text).unwrap().replace('\n', "\r\n");
        fs::write(folder.path("first").join(path), text).unwrap();
    }
    fs::rename(folder.path("first"), folder.path("moved")).unwrap();
    folder.run(&words("export b --c99 moved"));
    assert!(folder.read("moved/model.h").contains("model_reward"));
}

#[test]
fn what_the_first_release_exported_is_set_aside_once() {
    let folder = folder();
    let module = "// Written by `tinytd export` 0.1.0, which will replace this file.\n// mine\n";
    let manifest = "# Written by `tinytd export`, which will replace this folder's files.\n";
    fs::create_dir_all(folder.path("src/tinytd/src")).unwrap();
    folder.write("src/m.rs", module);
    folder.write("src/tinytd/Cargo.toml", manifest);
    folder.write("src/tinytd/src/lib.rs", "// old");
    folder.write(
        "src/tinytd/LICENSE-MIT",
        include_str!("../../core/LICENSE-MIT"),
    );
    for (into, model) in [("src", "a"), ("src", "b"), ("new", "b")] {
        folder.run(&words(&format!("export {model} --rust {into}/m.rs")));
    }
    assert_eq!(folder.read("src/m.rs.old"), module);
    assert_eq!(folder.read("src/tinytd.old/src/lib.rs"), "// old");
    let mut found = tree(&folder.path("src"));
    found.retain(|path, _| !path.to_string_lossy().contains(".old"));
    assert!(found == tree(&folder.path("new")));

    folder.write("src/n.rs", module);
    folder.write("src/n.rs.old", "mine");
    assert_refused(&folder, "export a --rust src/n.rs", "n.rs");
}

#[test]
fn exports_at_once_leave_one_whole_export() {
    let folder = folder();
    let wholes = ["a", "b"].map(|model| {
        folder.run(&["export", model, "--c99", "lib"]);
        tree(&folder.path("lib"))
    });
    for round in 0..12 {
        // Half of the rounds start with no folder, and half with the last round's.
        let into = format!("race{}", round / 2);
        let start = |model| {
            let mut command = folder.command(&["export", model, "--c99", &into]);
            command.stdout(Stdio::null()).spawn().unwrap()
        };
        for mut child in ["a", "b", "a", "b"].map(start) {
            assert!(child.wait().unwrap().success());
        }
        assert!(wholes.contains(&tree(&folder.path(&into))), "round {round}");
    }
}
