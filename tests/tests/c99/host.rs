//! The export under the host's compilers.

use std::ops::Range;
use std::panic::catch_unwind;

use tinytd::pipeline::Settings;

use crate::designs::Model;
use crate::export::Export;
use crate::script::Script;

/// Seven builds each, so that every one meets frozen models and learning ones.
pub const GCC: [&str; 7] = [
    "gcc -std=c99 -O0",
    "gcc -O1",
    "gcc -O2 -march=native",
    "gcc -std=c99 -O3 -march=native -flto",
    "gcc -Os -DFLUSH_SUBNORMALS",
    "gcc -O0 -fsanitize=address,undefined,float-cast-overflow,bounds-strict -fno-sanitize-recover=all",
    "g++ -x c++ -std=c++11 -O0",
];
const CLANG: [&str; 7] = [
    "clang -std=c99 -O0",
    "clang -O1",
    "clang -O2 -march=native",
    "clang -O3 -march=native -flto",
    "clang -Os -DFLUSH_SUBNORMALS",
    "clang -O0 -fsanitize=address,undefined -fno-sanitize-recover=all",
    "clang -O2 -march=native -ffp-contract=fast",
];

fn check_random_models(seeds: Range<u64>, compilers: &[&str]) {
    let check = |seed| {
        let export = Export::of(&Model::random(seed), seed % 6 == 5);
        let script = Script::hostile(&export.model.design(), 2000, seed);
        let compiler = compilers[seed as usize % compilers.len()];
        export.check_on_host(&script, compiler, &format!("seed {seed}"));
    };
    let fails = |&seed: &u64| catch_unwind(|| check(seed)).is_err();
    let failed: Vec<_> = seeds.filter(fails).collect();
    assert_eq!(failed, [0; 0], "these seeds failed");
}

#[test]
fn random_models_give_the_cores_bits_on_hostile_streams() {
    check_random_models(0..28, &GCC);
}

#[test]
fn random_models_give_the_cores_bits_while_they_find_their_scales() {
    for seed in 0..14 {
        let export = Export::of(&Model::surveyed(seed), seed % 6 == 5);
        let script = Script::hostile(&export.model.design(), 3000, seed);
        export.check_on_host(&script, GCC[seed as usize % 7], &format!("seed {seed}"));
    }
}

#[test]
fn weights_that_run_away_start_again_alike() {
    let learns_twice = |model: &Model| {
        let settings = model.design().settings;
        settings.solved > 0 && settings.has(Settings::OUTPUT_LEARNS)
    };
    let models = (0..).map(Model::random).filter(learns_twice);
    for (mut model, frozen) in models.zip([false, false, true]) {
        model.pipeline().weights().linear.fill(1e12);
        let script = Script::hostile(&model.design(), 300, 0);
        Export::of(&model, frozen).check_on_host(&script, "gcc", "runaway");
        script.trace(&mut model);
        assert!(model.pipeline().counters().divergences > 0);
    }
}

#[test]
#[ignore = "needs Clang"]
fn clang_gives_the_cores_bits() {
    check_random_models(28..42, &CLANG);
}

#[test]
#[ignore = "long"]
fn long_random_models_give_the_cores_bits() {
    check_random_models(42..252, [GCC, CLANG].as_flattened());
}
