//! An export in a scratch folder, and the programs that are built from it.

use std::fs;
use std::process::{Command, Output};

use tinytd::pipeline::Stages;
use tinytd_tests::Scratch;

use crate::designs::Model;
use crate::script::{Script, begin_series, stored};

/// The export must be clean under all of these.
pub const WARNINGS: &str =
    "-Wall -Wextra -Wconversion -Wshadow -Wdouble-promotion -pedantic -Werror";
/// The tests' own C.
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c99/c");

pub struct Export {
    pub scratch: Scratch,
    /// As `predict` would start from it.
    pub model: Model,
    /// What `export --json` printed.
    pub summary: serde_json::Value,
}

impl Export {
    pub fn of(model: &Model, frozen: bool) -> Self {
        let scratch = Scratch::default();
        scratch.write("model.tinytd", model.to_bytes());
        Self::in_folder(scratch, frozen)
    }

    /// Exports the folder's `model.tinytd` to `model`.
    pub fn in_folder(scratch: Scratch, frozen: bool) -> Self {
        let args = ["export", "model.tinytd", "--c99", "model", "--frozen"];
        let summary = scratch.json(&args[..4 + usize::from(frozen)]);
        let mut model = Model::from_bytes(&fs::read(scratch.path("model.tinytd")).unwrap());
        model.pipeline().set_learning(!frozen).unwrap();
        begin_series(&mut model.pipeline());
        if frozen {
            model.state.truncate(model.design().layout().frozen);
        }
        for source in fs::read_dir(SOURCES).unwrap().map(Result::unwrap) {
            fs::copy(source.path(), scratch.path("").join(source.file_name())).unwrap();
        }
        Self {
            scratch,
            model,
            summary,
        }
    }

    /// Runs a command of plain words in the folder.
    pub fn attempt(&self, command: &str) -> Output {
        let mut words = command.split_whitespace();
        let program = words.next().unwrap();
        let program = match program.starts_with("./") {
            true => self.scratch.path(program),
            false => program.into(),
        };
        let mut process = Command::new(program);
        let output = process
            .args(words)
            .current_dir(self.scratch.path(""))
            .output();
        output.unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    /// The same for one that must succeed. Gives all that it printed.
    pub fn run(&self, command: &str) -> String {
        let output = self.attempt(command);
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success(),
            "{command}: {}\n{text}",
            output.status
        );
        text
    }

    /// The flags that find the header, and tell the tests' C which calls it has.
    pub fn flags(&self) -> String {
        let design = self.model.design();
        let calls = [
            ("SUMS", Stages::SUMS),
            ("OFF_POLICY", Stages::OFF_POLICY),
            ("PERIODS", Stages::PERIODS),
            ("INTERVALS", Stages::INTERVALS),
            ("PAPERS", Stages::PAPERS),
            ("CONTROL", Stages::CONTROL),
        ];
        let calls = calls.map(|(name, stage)| (name, design.stages().has(stage)));
        let learning = ("LEARNING", self.summary["frozen"] == false);
        let used = calls
            .into_iter()
            .chain([learning])
            .filter(|&(_, used)| used);
        used.fold("-Imodel".into(), |flags, (name, _)| {
            flags + " -DHAS_" + name
        })
    }

    pub fn write_script(&self, script: &Script) {
        let words = script.words(&self.model).into_iter();
        let bytes: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
        self.scratch.write("script.bin", bytes);
    }

    pub fn read_trace(&self) -> Vec<u32> {
        let bytes = fs::read(self.scratch.path("trace.bin")).unwrap();
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| u32::from_le_bytes(word)).collect()
    }

    /// What the player must give for `script`: a self-test that passes, the core's trace, and the
    /// core's state at the end.
    pub fn expected(&self, script: &Script) -> Vec<u32> {
        // The export leaves out what earlier series left behind, which must change no answer.
        let mut cleared = self.model.clone();
        let history = cleared.design().layout().history;
        let end = history.end.min(cleared.state.len());
        cleared.state[history.start..end].fill(0);
        cleared.pipeline().begin_series();
        let trace = script.trace(&mut self.model.clone());
        assert_same("a cleared history", &script.trace(&mut cleared), &trace);
        [&[0], &*trace, stored(&cleared)].concat()
    }

    /// Builds the player for the host with `compiler`, and holds it to the core's bits.
    pub fn check_on_host(&self, script: &Script, compiler: &str, what: &str) {
        let flags = self.flags();
        self.run(&format!(
            "{compiler} {WARNINGS} {flags} model/model.c model/model_store.c player.c host.c -o player"
        ));
        self.write_script(script);
        self.run("./player");
        let what = format!(
            "{what}, {compiler}, ending in {} words of state",
            stored(&self.model).len()
        );
        assert_same(&what, &self.read_trace(), &self.expected(script));
    }
}

/// Any NaN stands for any other, since chips differ in the one that they make.
#[track_caller]
pub fn assert_same(what: &str, found: &[u32], expected: &[u32]) {
    let is_nan = |word: u32| word & 0x7FFF_FFFF == 0x7FC0_0000;
    let differ = |(&a, &b): (&u32, &u32)| a != b && !(is_nan(a) && is_nan(b));
    if let Some(at) = found.iter().zip(expected).position(differ) {
        let [found, wanted] = [found[at], expected[at]].map(|word| (word, f32::from_bits(word)));
        panic!(
            "{what}: word {at} of {} is {found:x?}, not {wanted:x?}",
            expected.len()
        );
    }
    assert_eq!(found.len(), expected.len(), "{what}: the trace's length");
}
