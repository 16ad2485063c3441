//! A node that sleeps between its samples learns with the bits of one that stays awake.

use tinytd_tests::Scratch;

use crate::designs::Model;
use crate::export::{Export, WARNINGS, assert_same};
use crate::fitted::{Log, SIX_ANSWERS};
use crate::script::{Call, Script};

const WAKES: u32 = 1000;

fn check(export: &Export, what: &str) {
    let (design, mut words, mut last) = (export.model.design(), Vec::new(), None);
    for call in Script::calm(&design, WAKES as usize, 0).0 {
        if let Call::Observe(readings, ticks) = call {
            words.push(
                last.replace(ticks)
                    .map_or(1, |last| ticks.wrapping_sub(last)),
            );
            words.extend(readings.into_iter().map(f32::to_bits));
        }
    }
    let bytes = words.into_iter().chain([0]).flat_map(u32::to_le_bytes);
    export
        .scratch
        .write("script.bin", bytes.collect::<Vec<_>>());
    let gcc = format!("gcc {WARNINGS} {}", export.flags());
    export.run(&format!(
        "{gcc} -c model/model.c model/model_store.c host.c"
    ));
    let live = |kept| {
        export.run(&format!(
            "{gcc} -DKEPT={kept} model.o model_store.o host.o sleep.c -o node"
        ));
        export.run("./node");
        let mut trace = export.read_trace();
        let cold_boots = trace.remove(WAKES as usize * (1 + design.heads.len()));
        (trace, cold_boots)
    };
    let (awake, _) = live("AWAKE");
    for (kept, expected) in [("IN_RAM", 1 + WAKES / 97), ("IN_FLASH", WAKES)] {
        let (trace, cold_boots) = live(kept);
        assert_same(&format!("{what}, {kept}"), &trace, &awake);
        assert_eq!(cold_boots, expected, "{what}, {kept}");
    }
    let saved = awake[WAKES as usize * (1 + design.heads.len())..].iter();
    let saved: Vec<_> = saved.flat_map(|word| word.to_le_bytes()).collect();
    let updates = Model::from_bytes(&saved).pipeline().counters().updates;
    assert!(updates > WAKES / 3, "{what}: {updates} updates");
}

#[test]
fn firmware_that_loses_its_ram_at_every_wake_ends_with_the_bits_of_one_that_never_slept() {
    let log = Log::cell(1200);
    for question in [SIX_ANSWERS, "--reward amps --gamma 0.9"] {
        check(
            &log.fit_words(&format!("{question} --ram 4KiB")).0,
            question,
        );
    }
    let scratch = Scratch::default();
    let command = "new --inputs a --signal b --horizon 1h --step 5min -o model.tinytd";
    scratch.run(&command.split(' ').collect::<Vec<_>>());
    check(&Export::in_folder(scratch, false), "from nothing");
}
