//! Controllers in C: they choose, explore and learn with the core's bits.

use std::fmt::Write;

use tinytd::pipeline::Settings;
use tinytd_tests::Scratch;

use crate::chips::{BUILDS, check_on_avr};
use crate::costs;
use crate::designs::{Dice, Model};
use crate::export::Export;
use crate::host::GCC;
use crate::script::Script;
use crate::sizes::{self, WIDE_SLACK};

const FROM_LOG: &str = "fit log.csv --action valve --reward reward --gamma 0.9 --choose";

/// A tank that is never drained when low or filled when high, and pays for being half full.
fn log() -> String {
    let (dice, mut level) = (&mut Dice::new(0), 5.0);
    let mut text = String::from("level,noise,valve,reward\n");
    for _ in 0..3000 {
        let valve = match level {
            ..2.0 => 2,
            8.0.. => 0,
            _ => usize::from(dice.below(3)),
        };
        let (name, noise) = (["drain", "shut */", "fill"][valve], dice.between(0.0, 1.0));
        writeln!(text, "{level},{noise},{name},{}", -(level - 5.0_f32).abs()).unwrap();
        level += valve as f32 - 1.0 + dice.between(-0.3, 0.3);
    }
    text
}

/// Each kind of controller, with what made it. The first has not yet settled, or found its ranges.
fn controllers() -> impl Iterator<Item = (String, Model)> {
    let commands = [
        "simulate mountain-car --choose --steps 1 --ram 1200".to_owned(),
        "new --inputs a,b,c --action fan --range fan=0..2 --reward r --gamma 0.9 --choose --ram 2KiB".to_owned(),
        "simulate cart-pole --choose --steps 2000 --ram 4KiB".to_owned(),
        "simulate garnet --choose --steps 500".to_owned(),
        "simulate cart-pole --choose --steps 500 --algorithm q --width 8".to_owned(),
        format!("{FROM_LOG} --ram 3KiB"),
        format!("{FROM_LOG} --algorithm q --width 4 --ram 3KiB"),
    ];
    commands.into_iter().map(|command| {
        let scratch = Scratch::default();
        scratch.write("log.csv", log());
        scratch.run(&format!("{command} -o model").split(' ').collect::<Vec<_>>());
        let model = Model::from_bytes(&std::fs::read(scratch.path("model")).unwrap());
        let is_supported = model.design().settings.has(Settings::SUPPORTED);
        assert_eq!(is_supported, command.starts_with("fit"));
        (command, model)
    })
}

/// A hostile stream from which `model` learns.
fn script(model: &Model, rows: usize, seed: u64) -> Script {
    let mut design = model.design();
    let mut inputs = design.inputs.to_vec();
    // Readings whose range is not known must vary all the same.
    (inputs.iter_mut().filter(|it| it.spread == 0.0)).for_each(|it| it.spread = 3.0);
    design.inputs = &inputs;
    let (script, mut learned) = (Script::hostile(&design, rows, seed), model.clone());
    script.trace(&mut learned);
    assert!(learned.pipeline().counters().updates as usize > rows / 4);
    script
}

#[test]
fn each_kind_gives_the_cores_bits_on_hostile_streams() {
    for (seed, (command, model)) in (0..).zip(controllers()) {
        for frozen in [false, true] {
            let compiler = GCC[(seed as usize + 5 * usize::from(!frozen)) % GCC.len()];
            Export::of(&model, frozen).check_on_host(
                &script(&model, 1500, seed),
                compiler,
                &command,
            );
        }
    }
}

#[test]
fn values_that_run_away_start_again_alike() {
    let (command, mut model) = controllers().nth(2).unwrap();
    model.pipeline().weights().values.fill(1e30);
    let script = script(&model, 300, 0);
    Export::of(&model, false).check_on_host(&script, "gcc", &command);
    script.trace(&mut model);
    assert!((1..30).contains(&model.pipeline().counters().divergences));
}

#[test]
#[ignore = "needs cross compilers, QEMU and simavr"]
fn chip_each_kind_of_controller_gives_the_cores_bits_in_what_is_printed() {
    for (seed, (command, model)) in (0..).zip(controllers()) {
        let (export, script) = (Export::of(&model, false), script(&model, 300, seed));
        for (chip, optimisation) in &BUILDS[..3] {
            chip.check(&export, &script, optimisation, &command);
        }
        println!("{command}");
        sizes::check(&export, WIDE_SLACK);
        costs::check(&export, &command);
    }
    check_on_avr(controllers().take(1).map(|(_, model)| (0, model)));
}
