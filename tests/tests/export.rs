//! What `tinytd export` writes and refuses. `boards/run test` compiles and runs the exports.

use std::fs;

use tinytd_tests::Scratch;

fn with_model(arguments: &[&str]) -> Scratch {
    let scratch = Scratch::default();
    scratch.run(&[&["simulate", "--steps", "500", "-o", "m.tinytd"], arguments].concat());
    scratch
}

fn bytes(export: &serde_json::Value, name: &str) -> u64 {
    export["bytes"][name].as_u64().unwrap()
}

/// The factory model in an exported Rust module.
fn factory(module: &str) -> Vec<u8> {
    let table = module.split_once("static MODEL").unwrap().1;
    let cells = table
        .split([',', ' ', '\n'])
        .filter_map(|cell| cell.strip_prefix("0x"));
    cells
        .map(|cell| u8::from_str_radix(cell, 16).unwrap())
        .collect()
}

#[test]
fn the_factory_model_predicts_as_its_source_does_learning_or_frozen() {
    for algorithm in [&[][..], &["--algorithm", "gtd"], &["--algorithm", "q"]] {
        let scratch = with_model(&[&["--states", "6", "--log", "log.csv"], algorithm].concat());
        let expected = scratch.run(&["predict", "m.tinytd", "log.csv"]);
        let mut sizes = Vec::new();
        for frozen in [&[][..], &["--frozen"]] {
            let export =
                scratch.json(&[&["export", "m.tinytd", "--rust", "src/m.rs"], frozen].concat());
            sizes.push((bytes(&export, "ram"), bytes(&export, "model_flash")));
            scratch.write("factory.tinytd", factory(&scratch.read("src/m.rs")));
            assert_eq!(
                scratch.run(&["predict", "factory.tinytd", "log.csv"]),
                expected
            );
        }
        assert!(
            sizes[1].0 <= sizes[0].0 && sizes[1].1 < sizes[0].1,
            "{sizes:?}"
        );
    }
}

/// A folder with `m.tinytd`, a stored model with three answers, and its log.
fn with_answers() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("m.tinytd", include_bytes!("../fixtures/v2/answers.tinytd"));
    scratch.write("log.csv", include_bytes!("../fixtures/v2/answers.csv"));
    scratch
}

#[test]
fn a_model_that_has_run_is_exported_as_predict_would_start_it() {
    let scratch = with_answers();
    scratch.run(&["predict", "m.tinytd", "log.csv", "--learn", "-o", "later"]);
    scratch.run(&["export", "later", "--rust", "m.rs"]);
    let bytes = factory(&scratch.read("m.rs"));
    let model = tinytd::Model::parse(&bytes).unwrap();
    let words = vec![0.0; model.footprint().unwrap().words()];
    let mut device = tinytd::Predictor::new(tinytd::Buffer::new(words));
    device.load(&model).unwrap();
    let (log, printed) = (
        scratch.read("log.csv"),
        scratch.run(&["predict", "later", "log.csv", "--learn"]),
    );
    for (row, line) in log.lines().zip(printed.lines()).skip(1) {
        let cells: Vec<f32> = row
            .split(',')
            .map(|cell| cell.parse().unwrap_or(f32::NAN))
            .collect();
        let first = device.observe(&cells[1..], 1000 * cells[0] as u32);
        let first = first.map_or(String::new(), |value| value.to_string());
        assert_eq!(line.split(',').nth(2), Some(&*first), "{row}");
    }
}

#[test]
fn every_export_of_a_fit_keeps_to_its_ram() {
    let scratch = with_answers();
    scratch.write(
        "log.csv",
        include_bytes!("../../boards/microbit/heater.csv"),
    );
    for limit in [850, 1500, 4096] {
        let ram = format!("--ram={limit}");
        scratch.run(&[
            "fit",
            "log.csv",
            "--signal=temperature",
            "--gamma=0.9",
            &ram,
            "-om",
        ]);
        let told = scratch.json(&["inspect", "m"])["ram"].as_u64().unwrap();
        for language in ["--rust=m.rs", "--c99=c"] {
            let needed = bytes(&scratch.json(&["export", "m", language]), "ram");
            assert!(
                needed <= told && told <= limit,
                "{language}: {needed}, {told}"
            );
        }
    }
}

#[test]
fn each_answer_has_a_name_and_freezing_saves_memory() {
    let scratch = with_answers();
    let whole = scratch.json(&["export", "m.tinytd", "--rust", "m.rs"]);
    assert_eq!(
        whole["answers"],
        serde_json::json!(["voltage", "chance", "time"])
    );
    assert!(scratch.read("m.rs").contains("pub chance: f32"));
    let frozen = scratch.json(&["export", "m.tinytd", "--rust", "m.rs", "--frozen"]);
    for name in ["ram", "model_flash"] {
        assert!(bytes(&frozen, name) < bytes(&whole, name), "{name}");
    }
    scratch.run(&["export", "m.tinytd", "--c99", "c"]);
    assert!(scratch.read("c/model.h").contains("MODEL_OUT_TIME,"));
}

#[test]
fn the_crates_that_decide_bits_are_pinned_to_those_of_the_command() {
    let scratch = with_answers();
    scratch.run(&["export", "m.tinytd", "--rust", "m.rs"]);
    let manifest = scratch.read("tinytd/Cargo.toml");
    let lock = include_str!("../../Cargo.lock");
    for name in ["libm", "rand_core", "rand_xoshiro"] {
        let entry = lock.split_once(&format!("name = \"{name}\"\nversion = \""));
        let version = entry.unwrap().1.split('"').next().unwrap();
        let pin = format!("{name} = \"={version}\"");
        assert!(manifest.contains(&pin), "{pin} in {manifest}");
    }
}

#[test]
fn td_at_16_64_1_keeps_its_initial_weights_out_of_ram() {
    let scratch = with_model(&["--algorithm", "td", "--states", "16", "--width", "64"]);
    let export = scratch.json(&["export", "m.tinytd", "--rust", "m.rs"]);
    assert_eq!(export["shape"], "16-64-1");
    assert!(bytes(&export, "ram") <= 4872, "{export}");
}

#[test]
fn the_text_gives_the_memory_and_the_next_step() {
    let scratch = with_model(&[]);
    let text = scratch.run(&["export", "m.tinytd", "--rust", "src/m.rs"]);
    for part in [
        "RAM",
        "flash",
        "stack",
        "tinytd = { path = \"src/tinytd\" }",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert!(!scratch.read("src/tinytd/Cargo.toml").contains("workspace"));
    assert!(scratch.read("src/tinytd/src/lib.rs").contains("#![no_std]"));
    assert!(
        scratch
            .read("src/tinytd/LICENSE-MIT")
            .contains("Permission")
    );
}

#[test]
fn only_a_refitted_model_gets_other_labels() {
    let scratch = with_model(&[]);
    let labels = || {
        scratch.run(&["export", "m.tinytd", "--rust", "m.rs"]);
        let model = factory(&scratch.read("m.rs"));
        tinytd::Model::parse(&model).unwrap().labels().to_vec()
    };
    let first = labels();
    assert_eq!(labels(), first);
    scratch.run(&["simulate", "--steps", "501", "-o", "m.tinytd"]);
    assert_ne!(labels(), first);
}

#[test]
fn a_users_own_files_are_never_replaced() {
    let scratch = with_answers();
    scratch.write("CMakeLists.txt", "mine");
    assert!(
        scratch
            .refusal(&["export", "m.tinytd", "--c99", "."])
            .contains("CMakeLists.txt")
    );
    assert_eq!(scratch.read("CMakeLists.txt"), "mine");
    assert!(!scratch.path("model.h").exists());

    let model = fs::read(scratch.path("m.tinytd")).unwrap();
    assert!(
        scratch
            .refusal(&["export", "m.tinytd", "--rust", "m.tinytd"])
            .contains("overwritten")
    );
    assert_eq!(fs::read(scratch.path("m.tinytd")).unwrap(), model);

    fs::create_dir(scratch.path("tinytd")).unwrap();
    scratch.write("tinytd/Cargo.toml", "mine");
    assert!(
        scratch
            .refusal(&["export", "m.tinytd", "--rust", "m.rs"])
            .contains("Cargo.toml")
    );
    assert_eq!(scratch.read("tinytd/Cargo.toml"), "mine");
}

#[test]
fn wrong_arguments_say_what_is_wanted() {
    let scratch = with_answers();
    scratch.write("log.csv", "a,b\n1,2\n");
    let cases: [(&[&str], &str); 6] = [
        (&["m.tinytd"], "--rust"),
        (
            &["m.tinytd", "--rust", "m.rs", "--c99", "c"],
            "cannot be used with",
        ),
        (&["m.tinytd", "--rust", "src/"], "file's name"),
        (&["m.tinytd", "--c99", "c", "--name", "a-b"], "letters"),
        (&["m.tinytd", "--c99", "log.csv"], "log.csv"),
        (&["log.csv", "--c99", "c"], "not a tinytd model"),
    ];
    for (arguments, expected) in cases {
        let message = scratch.refusal(&[&["export"], arguments].concat());
        assert!(message.contains(expected), "{arguments:?}: {message}");
    }
}

#[test]
fn a_dump_of_flash_opens_as_its_newest_complete_checkpoint() {
    let scratch = with_model(&["--log", "log.csv"]);
    let older = fs::read(scratch.path("m.tinytd")).unwrap();
    scratch.run(&[
        "predict",
        "m.tinytd",
        "log.csv",
        "--learn",
        "-o",
        "newer.tinytd",
    ]);
    let newer = fs::read(scratch.path("newer.tinytd")).unwrap();
    // Built from the manual's table, and not by the core.
    let slot = |sequence: u32, model: &[u8]| {
        let length = model.len() as u32;
        let mut slot = [
            b"TTDC",
            &sequence.to_le_bytes()[..],
            &length.to_le_bytes(),
            model,
        ]
        .concat();
        slot.extend(
            crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC)
                .checksum(&slot)
                .to_le_bytes(),
        );
        slot.resize(65536, 0xFF);
        slot
    };
    // Firmware comes first, with its factory model.
    let mut dump = [vec![0; 64], older.clone(), slot(8, &newer), slot(7, &older)].concat();
    for (sequence, model) in [(8, "newer.tinytd"), (7, "m.tinytd")] {
        scratch.write("flash.bin", &dump);
        assert_eq!(
            scratch.json(&["inspect", "flash.bin"])["checkpoint"],
            sequence
        );
        let expected = scratch.run(&["predict", model, "log.csv"]);
        assert_eq!(scratch.run(&["predict", "flash.bin", "log.csv"]), expected);
        dump[64 + older.len() + (8 - sequence) * 65536 + 500] ^= 1;
    }
    scratch.write("flash.bin", &dump);
    assert!(
        scratch
            .refusal(&["inspect", "flash.bin"])
            .contains("complete checkpoint")
    );
}

#[test]
fn it_names_the_call_that_stands_for_a_mark_which_is_no_reading() {
    let scratch = Scratch::default();
    let new =
        "new --inputs amps --until volts<3.3 --within 30 --truncated docked --terminal amps<0 -o m";
    scratch.run(&new.split(' ').collect::<Vec<_>>());
    let said = scratch.run(&["export", "m", "--c99", "c"]);
    assert!(
        said.contains("Call `gap` after each observation with `docked`"),
        "{said}"
    );
    let header = scratch.read("c/model.h");
    assert!(header.contains("Call model_gap after each observation with \"docked\""));
    assert!(!said.contains("terminate"));
}
