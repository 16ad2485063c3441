//! The export under the host's compilers.

use std::ops::Range;
use std::panic::catch_unwind;

use crate::designs::Model;
use crate::export::Export;
use crate::script::Script;

/// A prime number of builds, so that each meets all sorts of design.
pub const COMPILERS: [&str; 13] = [
    "gcc -std=c99 -O0",
    "clang -std=c99 -O0",
    "gcc -O1",
    "clang -O1",
    "gcc -O2 -march=native",
    "clang -O2 -march=native",
    "gcc -std=c99 -O3 -march=native -flto",
    "clang -O3 -march=native -flto",
    "gcc -Os -DFLUSH_SUBNORMALS",
    "clang -O2 -march=native -ffp-contract=fast",
    "gcc -O0 -fsanitize=address,undefined,float-cast-overflow,bounds-strict -fno-sanitize-recover=all",
    "g++ -x c++ -std=c++11 -O1",
    "clang -Os -DFLUSH_SUBNORMALS",
];

fn check_random_models(seeds: Range<u64>) {
    let check = |seed| {
        let export = Export::of(&Model::random(seed), seed % 6 == 5);
        let script = Script::hostile(&export.model.design(), 2000, seed);
        let compiler = COMPILERS[seed as usize % COMPILERS.len()];
        export.check_on_host(&script, compiler, &format!("seed {seed}"));
    };
    let failed: Vec<_> = (seeds.filter(|&seed| catch_unwind(|| check(seed)).is_err())).collect();
    assert_eq!(failed, [0; 0], "these seeds failed");
}

#[test]
fn random_models_give_the_cores_bits_on_hostile_streams() {
    check_random_models(0..39);
}

#[test]
#[ignore = "long"]
fn long_random_models_give_the_cores_bits_on_hostile_streams() {
    check_random_models(39..400);
}
