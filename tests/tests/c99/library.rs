//! The export as a library: its calls, its files and the builds that it refuses.

use std::convert::Infallible;
use std::fs;

use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};
use tinytd::checkpoint::Checkpoints;
use tinytd::pipeline::{Settings, Stages};
use tinytd_tests::Scratch;

use crate::designs::Model;
use crate::export::{Export, WARNINGS};
use crate::fitted::Log;

const SANITIZED: &str = "-fsanitize=address,undefined -fno-sanitize-recover=all";

/// The first random model that has all of these stages, and none of those.
fn model_with(stages: u64, without: u64) -> Model {
    let suits = |model: &Model| model.design().stages().0 & (stages | without) == stages;
    (0..).map(Model::random).find(suits).unwrap()
}

pub fn rich() -> Export {
    let stages = Stages::REGRESSION | Stages::GRADIENT | Stages::PENDING | Stages::AVERAGES;
    Export::of(&model_with(stages, 0), false)
}

pub fn small() -> Export {
    let model = (0..)
        .map(Model::random)
        .find(|model| model.state.len() < 100);
    Export::of(&model.unwrap(), false)
}

#[test]
fn two_models_link_and_each_loads_only_its_own_whole_saves() {
    // Its readings are made up, so it must not refuse those that are unlike its own.
    let answers_all = |model: &Model| !model.design().settings.has(Settings::VIGILANT);
    let model = (1..)
        .map(Model::random)
        .filter(answers_all)
        .find(|model| model.state.len() > 200);
    let export = Export::of(&model.unwrap(), false);
    let scratch = &export.scratch;
    scratch.write("other.tinytd", Model::random(0).to_bytes());
    scratch.run(&[
        "export",
        "other.tinytd",
        "--c99",
        "other",
        "--name",
        "other",
    ]);
    export.run(&format!(
        "gcc -std=c99 {SANITIZED} {WARNINGS} -Imodel -Iother model/model.c model/model_store.c \
         other/other.c other/other_store.c saving.c -o saving"
    ));
    export.run("./saving");

    let mut saved = Model::from_bytes(&fs::read(scratch.path("saved.tinytd")).unwrap());
    let before = export.model.clone().pipeline().counters().observations;
    assert_eq!(saved.pipeline().counters().observations, before + 500);
    assert_eq!(saved.words, export.model.words);
    scratch.run(&["inspect", "saved.tinytd"]);
}

#[test]
fn the_store_loses_at_most_the_save_in_progress() {
    let export = small();
    export.run(&format!("gcc -std=c99 -O1 {SANITIZED} {WARNINGS} -Imodel model/model.c model/model_store.c store.c -o store"));
    export.run("./store");

    let mut dump = fs::read(export.scratch.path("dump.bin")).unwrap();
    let mut flash = Dump(dump.clone());
    let newest = tinytd::checkpoint::find_in_dump(&mut dump).unwrap();
    let mark = Model::from_bytes(newest.model)
        .pipeline()
        .counters()
        .refused;
    assert_eq!((newest.sequence, mark), (5, 5));
    assert_eq!(
        export.summary["bytes"]["checkpoint"],
        newest.model.len() + 16
    );
    export.scratch.run(&["inspect", "dump.bin"]);

    // Rust firmware goes on from there, and adds to the same slot.
    let model = tinytd::Model::parse(newest.model).unwrap();
    let words = vec![0.0; model.footprint().unwrap().words()];
    let mut predictor = tinytd::Predictor::new(tinytd::Buffer::new(words));
    predictor.load(&model).unwrap();
    let region = 0..flash.0.len() as u32;
    let mut checkpoints = Checkpoints::new(&mut flash, region, model.labels()).unwrap();
    assert_eq!(checkpoints.restore(&mut predictor), Ok(5));
    assert_eq!(checkpoints.save(&predictor), Ok(6));
    assert_eq!(checkpoints.restore(&mut predictor), Ok(6));
}

/// A copy of the C test's flash, which must not need erasing.
struct Dump(Vec<u8>);

impl ErrorType for Dump {
    type Error = Infallible;
}

impl ReadNorFlash for Dump {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(&self.0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Dump {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 256;

    fn erase(&mut self, _: u32, _: u32) -> Result<(), Infallible> {
        panic!("the slot had room for another save");
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Infallible> {
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

fn check_floats(turns: u32) {
    let export = small();
    export.run(&format!(
        "gcc -O2 {WARNINGS} -DTURNS={turns} -Imodel floats.c -o floats"
    ));
    export.run("./floats");
}

#[test]
fn its_own_float_routines_round_as_the_fpu_does() {
    check_floats(20);
}

#[test]
#[ignore = "long"]
fn long_its_own_float_routines_round_as_the_fpu_does() {
    check_floats(2000);
}

#[test]
#[ignore = "needs Clang"]
fn fast_maths_is_undone_or_refused() {
    let export = rich();
    let flags = [
        "-Ofast",
        "-ffast-math",
        "-ffinite-math-only",
        "-funsafe-math-optimizations",
        "-freciprocal-math",
        "-fassociative-math -fno-signed-zeros -fno-trapping-math",
        "-ffp-contract=fast",
    ];
    for compiler in ["gcc", "clang"] {
        for flags in flags {
            let build = export.attempt(&format!(
                "{compiler} -O2 -march=native {flags} -Imodel model/model.c self_test.c -o test"
            ));
            let message = String::from_utf8_lossy(&build.stderr);
            let is_safe = match build.status.success() {
                true => export.attempt("./test").status.success(),
                false => {
                    compiler == "clang"
                        && !cfg!(target_arch = "x86_64")
                        && message.contains("-fno-fast-math")
                }
            };
            assert!(is_safe, "{compiler} {flags}: {message}");
        }
    }
    // Clang cannot undo them on an Arm. Keil's compiler is a Clang that assumes finite floats.
    let clang = "clang --target=thumbv7em-none-eabihf -ffreestanding -fsyntax-only model/model.c";
    export.run(clang);
    for (flags, advice) in [
        ("-Ofast", "-fno-fast-math"),
        (
            "-D__ARMCC_VERSION=6190000 -ffinite-math-only",
            "-ffp-mode=full",
        ),
    ] {
        let message = export.attempt(&format!("{clang} {flags}")).stderr;
        assert!(
            String::from_utf8_lossy(&message).contains(advice),
            "{flags}"
        );
    }
}

#[test]
fn the_self_test_finds_one_changed_rounding() {
    let export = rich();
    let source = export.scratch.read("model/model.c");
    let changed = source.replace("over(p, column[0])", "p * (1.0f / column[0])");
    for (source, status) in [(source, 0), (changed, 3)] {
        export.scratch.write("model/model.c", source);
        export.run("gcc -Imodel model/model.c self_test.c -o test");
        assert_eq!(export.attempt("./test").status.code(), Some(status));
    }
}

#[test]
#[ignore = "needs CMake"]
fn cmake_builds_it_for_a_caller_in_cpp_with_fast_maths() {
    let export = rich();
    let scratch = &export.scratch;
    scratch.write(
        "main.cpp",
        scratch
            .read("self_test.c")
            .replace("model.h", "model_store.h"),
    );
    scratch.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)
         project(firmware C CXX)
         add_compile_options(-ffast-math -Wall -Wextra -Wconversion -pedantic -Werror)
         add_subdirectory(model)
         add_executable(firmware main.cpp)
         target_link_libraries(firmware PRIVATE tinytd::model)",
    );
    export.run("cmake -S . -B build");
    export.run("cmake --build build");
    export.run("./build/firmware");
}

#[test]
fn only_the_stages_in_use_are_written_and_no_library_is_called() {
    let plain = Stages::REGRESSION | Stages::AVERAGES;
    let others = Stages::NETWORK | Stages::PERIODS | Stages::WINDOWS | Stages::PENDING;
    let model = model_with(plain, others | Stages::SUMS);
    for frozen in [false, true] {
        let export = Export::of(&model, frozen);
        let source = export.scratch.read("model/model.c");
        assert_eq!(source.contains("add_row("), !frozen);
        for function in [
            "activate(",
            "modulo(",
            "retire(",
            "learn_lstd(",
            "model_reward(",
        ] {
            assert!(!source.contains(function), "{function}");
        }
        export.run("gcc -Os -fno-stack-protector -fno-pic -c model/model.c");
        let symbols = export.run("nm --portability model.o");
        let mut kinds = symbols.lines().filter_map(|line| line.split(' ').nth(1));
        assert!(kinds.all(|kind| "tTr".contains(kind)), "{symbols}");
    }
}

#[test]
fn column_names_stay_text() {
    let mut log = Log::cell(600);
    log.names = ["t_ms", "*/ #error ??/", "温度 {{ x }}\\", "inputs"]
        .map(String::from)
        .into();
    let export = log
        .fit(&[
            "--signal",
            "*/ #error ??/",
            "--gamma",
            "0.8",
            "--ram",
            "1KiB",
        ])
        .0;
    export.run(&format!(
        "gcc -std=c99 {WARNINGS} -Imodel model/model.c self_test.c -o test"
    ));
    export.run("./test");
    assert!(
        export
            .scratch
            .read("model/model.h")
            .contains("MODEL_IN_ERROR,")
    );
}

#[test]
fn what_cannot_be_exported_is_refused_and_no_file_is_harmed() {
    let scratch = Scratch::default();
    scratch.write("model.tinytd", Model::random(0).to_bytes());
    let export = ["export", "model.tinytd", "--c99", "."];
    let message = scratch.refusal(&[&export[..], &["--name", "Time"]].concat());
    assert!(message.contains("--name"), "{message}");
    scratch.write("CMakeLists.txt", "project(mine)");
    assert!(scratch.refusal(&export).contains("CMakeLists.txt"));
    assert_eq!(scratch.read("CMakeLists.txt"), "project(mine)");
    assert!(!scratch.path("model.c").exists());
}
