//! The papers' algorithms in C: TD, GTD, Q-learning and minimax Q learn with the core's bits.

use std::ops::Range;
use std::panic::catch_unwind;

use tinytd::pipeline::Neural;
use tinytd_tests::{Scratch, real_log};

use crate::chips::{BUILDS, CORTEX_M0, check_on_avr};
use crate::designs::Model;
use crate::export::Export;
use crate::host::GCC;
use crate::script::Script;
use crate::sizes::{self, WIDE_SLACK};

fn check_on_host(seeds: Range<u64>) {
    let check = |seed| {
        let export = Export::of(&Model::neural(seed), seed % 11 == 10);
        let script = Script::hostile(&export.model.design(), 1000, seed);
        export.check_on_host(
            &script,
            GCC[seed as usize % GCC.len()],
            &format!("seed {seed}"),
        );
    };
    let fails = |&seed: &u64| catch_unwind(|| check(seed)).is_err();
    let failed: Vec<_> = seeds.filter(fails).collect();
    assert_eq!(failed, [0; 0], "these seeds failed");
}

#[test]
fn random_networks_give_the_cores_bits_on_hostile_streams() {
    check_on_host(0..18);
    // Those streams reach the projection.
    assert!(
        (0..18)
            .filter(|&seed| Model::neural(seed).pipeline().projections() > 0)
            .count()
            > 3
    );
}

#[test]
#[ignore = "long"]
fn long_random_networks_give_the_cores_bits() {
    check_on_host(18..150);
}

#[test]
fn networks_that_run_away_start_again_alike() {
    let mut models = (0..).map(Model::neural).filter(|model| {
        let neural = model.design().neural[0];
        neural.activation == 0 && neural.width > 6 && model.design().periods.is_empty()
    });
    for has_ball in [true, false] {
        let model = models.find(|model| model.design().origin.is_empty() != has_ball);
        let mut model = model.unwrap();
        (model.pipeline().weights().neural.iter_mut()).for_each(|weight| *weight *= 1e9);
        let script = Script::hostile(&model.design(), 300, 0);
        Export::of(&model, false).check_on_host(&script, "gcc", "runaway");
        // A frozen stretch would count a runaway at each of its rows.
        Script::calm(&model.design(), 300, 0).trace(&mut model);
        let divergences = model.pipeline().counters().divergences;
        assert!((1..30).contains(&divergences), "{has_ball}: {divergences}");
    }
}

/// What `simulate` saves of each algorithm, by ReLU and by a smooth activation.
fn simulated() -> impl Iterator<Item = (&'static str, Export)> {
    let runs = [
        "garnet --states 8 --algorithm td --activation tanh --depth 2",
        "random-baird --algorithm gtd --activation relu",
        "garnet --states 8 --algorithm gtd --activation gelu --radius 2",
        "mountain-car --gamma 0.5 --grid 4 --algorithm q --activation relu",
        "random-game --actions 3 --algorithm minimax --activation elu",
    ];
    runs.into_iter().map(|flags| {
        let scratch = Scratch::default();
        let line = format!("simulate {flags} --width 16 --steps 500 -o model.tinytd");
        scratch.run(&line.split(' ').collect::<Vec<_>>());
        (flags, Export::in_folder(scratch, false))
    })
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_each_algorithm_learns_with_the_cores_bits_on_three_chips() {
    for (flags, export) in simulated() {
        let script = Script::hostile(&export.model.design(), 300, 0);
        let mut learned = export.model.clone();
        script.trace(&mut learned);
        assert!(learned.pipeline().counters().updates > 100, "{flags}");
        assert!(
            learned.pipeline().weights().neural != export.model.clone().pipeline().weights().neural
        );
        for (chip, optimisation) in &BUILDS[..3] {
            chip.check(&export, &script, optimisation, flags);
        }
    }
}

#[test]
#[ignore = "long"]
fn long_random_networks_give_the_cores_bits_on_chips() {
    for (seed, (chip, flags)) in (200..242).zip(BUILDS.iter().cycle()) {
        let export = Export::of(&Model::neural(seed), false);
        let script = Script::hostile(&export.model.design(), 300, seed);
        chip.check(&export, &script, flags, &format!("seed {seed}"));
    }
    // An AVR's doubles are too short for games in mixed strategies.
    let models = (300..).map(|seed| (seed, Model::neural(seed)));
    let fits = |(_, model): &(u64, Model)| {
        let design = model.design();
        design.neural[0].method != Neural::MINIMAX
            && model.state.len() + design.layout().history.len() < 320
    };
    check_on_avr(models.filter(fits).take(6));
}

#[test]
#[ignore = "long"]
fn long_networks_take_what_is_printed() {
    for (flags, export) in simulated() {
        println!("{flags}");
        sizes::check(&export, WIDE_SLACK);
    }
}

#[test]
#[ignore = "needs cross compilers, QEMU and the real logs"]
fn long_gtd_goes_from_a_cells_log_to_a_cortex_m0_in_12_kb() {
    let (scratch, log) = (Scratch::default(), real_log("wide/cell-drive.csv"));
    let log = log.display().to_string();
    let flags = "--signal voltage --gamma 0.9667 --algorithm gtd --ram 2KiB -o model.tinytd";
    let fit = scratch.json(&[&["fit", &log], &flags.split(' ').collect::<Vec<_>>()[..]].concat());
    let error = |method: &str| fit["held_out"]["errors"][method]["rmse"].as_f64().unwrap();
    assert!(error("learning") < 0.8 * error("persistence"), "{fit}");
    let export = Export::in_folder(scratch, false);
    assert!(sizes::check(&export, WIDE_SLACK) < 12_000);
    let script = Script::hostile(&export.model.design(), 300, 0);
    CORTEX_M0.check(&export, &script, "-Os", "GTD");
}
