//! The flash, RAM and stack that `export` prints, against those of Cortex-M0 firmware.

use crate::chips::CORTEX_M0;
use crate::designs::Model;
use crate::export::Export;
use crate::fitted::{KINDS, Log, SIX_ANSWERS, wide_logs};
use crate::script::{Call, Script};

/// How far over the truth a printed figure may be.
pub const SLACK: f64 = 1.2;
/// The same for designs that `fit` would never make.
pub const WIDE_SLACK: f64 = 1.6;

/// Which calls the firmware makes. Each has those before it too.
#[derive(Clone, Copy)]
enum Calls {
    None,
    /// The self-test, `init`, `observe`, `gap` and `terminate`.
    Usual,
    Saving,
    Store,
}

/// Links the firmware, and gives the flash that it takes.
fn link(export: &Export, calls: Calls) -> u32 {
    let level = calls as u8;
    let sources = "model.o model_store.o measure.c";
    CORTEX_M0.build(export, &format!("-Os -DMEASURED={level} {sources}"));
    let table = export.run("arm-none-eabi-size firmware.elf");
    let mut words = table.split_whitespace();
    words.find_map(|word| word.parse().ok()).unwrap()
}

/// Holds the printed figures to what the model adds to firmware, and gives that flash.
pub fn check(export: &Export, slack: f64) -> u32 {
    CORTEX_M0.compile(export, "-Os model/model.c model/model_store.c");
    let levels = [Calls::None, Calls::Store, Calls::Saving, Calls::Usual];
    let [none, store, saving, usual] = levels.map(|calls| link(export, calls));
    let mut script = Script::hostile(&export.model.design(), 300, 0);
    script.0.retain(|call| matches!(call, Call::Observe(..)));
    let [ram, stack] = CORTEX_M0.play(export, &script)[..] else {
        panic!("the firmware gives two figures");
    };
    let figures = [
        ("ram", ram, 1.0),
        ("model_flash code_flash", usual - none, slack),
        ("saving_flash", saving - usual, SLACK),
        ("store_flash", store - saving, SLACK),
        ("stack", stack, slack),
    ];
    for (fields, measured, slack) in figures {
        let field = |name| export.summary["bytes"][name].as_f64().unwrap();
        let ratio = fields.split(' ').map(field).sum::<f64>() / f64::from(measured);
        println!("{fields}: {measured} measured, and {ratio:.3} times that printed");
        assert!((1.0..=slack).contains(&ratio), "{fields}: {ratio}");
    }
    usual - none
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_a_linear_model_with_two_answers_learns_in_8_kib() {
    let model = Model::linear(24);
    assert!(check(&Export::of(&model, false), SLACK) <= 8 << 10);
    check(&Export::of(&model, true), SLACK);
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_the_smallest_fitted_model_learns_in_6428_bytes() {
    let question = "--signal volts --gamma 0.9 --inputs volts --ram 400";
    assert!(check(&Log::cell(1000).fit_words(question).0, SLACK) <= 6428);
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_six_answers_take_21_kib_and_run_in_32_kib_of_flash_and_8_of_ram() {
    let (export, _) = Log::cell(4000).fit_words(&format!("{SIX_ANSWERS} --ram 4KiB"));
    assert_eq!(export.model.design().heads.len(), 6);
    assert!(check(&export, SLACK) <= 21 << 10);

    let mut part = CORTEX_M0;
    part.memory = [0, 32 << 10, 0x2000_0000, 8 << 10];
    let script = Script::hostile(&export.model.design(), 300, 0);
    part.check(&export, &script, "-Os", "six answers");
}

#[test]
#[ignore = "long, and needs the real logs"]
fn long_wide_logs_fitted_in_4_kib_take_19_kib_of_flash() {
    for (_, (export, _)) in wide_logs("--ram 4KiB --interval 0.9") {
        assert!(check(&export, SLACK) <= 19 << 10);
    }
}

#[test]
#[ignore = "long"]
fn long_random_models_take_what_is_printed() {
    for seed in 500..530 {
        check(&Export::of(&Model::random(seed), seed % 6 == 5), WIDE_SLACK);
    }
}

#[test]
#[ignore = "long"]
fn long_fitted_models_of_each_kind_take_what_is_printed() {
    let log = Log::cell(4000);
    for question in KINDS {
        for ram in ["--ram 2KiB", "--ram 4KiB", "--ram 12KiB"] {
            println!("{question} {ram}");
            let (export, _) = log.fit_words(&format!("{question} {ram}"));
            check(&export, SLACK);
            check(&Export::in_folder(export.scratch, true), SLACK);
        }
    }
}
