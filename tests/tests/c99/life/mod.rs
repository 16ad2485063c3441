//! A device's life: whatever happens to it, the answers that come with `MODEL_OK` are seldom much
//! worse than the simple rule's.

mod judge;
mod plant;
mod question;
mod story;

use std::ops::Range;

use tinytd_tests::Scratch;

use self::judge::{Finding, judge};
use self::plant::{Kind, Plant};
use self::question::{Question, Start};
use self::story::Story;
use crate::designs::Dice;
use crate::export::Export;

/// The folders of a device's first firmware, and of its update.
const FIRMWARE: [&str; 2] = ["model", "next"];
const NO_LOG: [Start; 3] = [Start::Ranges, Start::Nothing, Start::Ranges];

/// Draws a plant, a question and a model, and gives the findings of each of so many `lives` of it.
fn findings(seed: u64, start: Start, lives: usize) -> Vec<Vec<Finding>> {
    let dice = &mut Dice::new(seed);
    let plant = Plant::draw(
        [Kind::Lag, Kind::Room, Kind::Works, Kind::Cell][seed as usize % 4],
        dice,
    );
    let (question, log, flags) = Question::draw(plant.clone(), start, seed, dice);
    let scratch = Scratch::default();
    scratch.write("log.csv", log);
    let run = |command: &str| scratch.run(&command.split(' ').collect::<Vec<_>>());
    run(&format!("{flags} -o model.tinytd"));
    run("fit log.csv --from model.tinytd -o next.tinytd");
    run("export next.tinytd --c99 next");
    let export = Export::in_folder(scratch, false);
    for model in FIRMWARE {
        export.run(&format!(
            "gcc -O1 -I{model} {} {model}/model.c life.c host.c -o {model}/life",
            export.flags()
        ));
    }
    let live = |life| {
        let (story, mut trace) = (Story::draw(plant.clone(), &question, dice), Vec::new());
        for (script, model) in story.scripts().into_iter().zip(FIRMWARE) {
            let bytes: Vec<_> = script.into_iter().flat_map(u32::to_le_bytes).collect();
            export.scratch.write("script.bin", bytes);
            export.run(&format!("./{model}/life"));
            trace.extend(export.read_trace());
        }
        let findings = judge(&question, &story, &trace);
        for Finding { excess, place, .. } in findings.iter().filter(|it| it.excess > 1.0) {
            let kind = plant.kind;
            println!(
                "{excess:.2} times the bound: seed {seed}, life {life}, {kind:?}, {flags}: {place}"
            );
        }
        findings
    };
    (0..lives).map(live).collect()
}

/// The shares of the lives that pass their bound, and that pass twice and ten times that.
fn shares(seeds: Range<u64>, starts: &[Start], lives: usize) -> [f64; 3] {
    let of = |half| {
        let seeds = seeds.clone().skip(half).step_by(2);
        let of_seed = |seed| findings(seed, starts[seed as usize % starts.len()], lives);
        seeds.flat_map(of_seed).collect::<Vec<_>>()
    };
    let lives = std::thread::scope(|scope| {
        let other = scope.spawn(|| of(1));
        let mut lives = of(0);
        lives.extend(other.join().unwrap());
        lives
    });
    let over = |times| {
        lives
            .iter()
            .filter(|it| it.iter().any(|it| it.excess > times))
            .count()
    };
    let (counts, all) = ([1.0, 2.0, 10.0].map(over), lives.len());
    let ratios: Vec<_> = lives
        .iter()
        .flatten()
        .filter_map(|it| Some(it.ratio?.ln()))
        .collect();
    let ratio = (ratios.iter().sum::<f64>() / ratios.len() as f64).exp();
    println!(
        "Of {all} lives, over 1, 2 and 10 times the bound: {counts:?}. {ratio:.2} of the rule's error"
    );
    // The rule itself would keep the bound.
    assert!(ratio < 0.9);
    counts.map(|count| count as f64 / all as f64)
}

#[test]
fn few_lives_have_a_stretch_past_the_bound_and_none_is_far_past() {
    let [over, twice, far] = shares(0..20, &[Start::Log], 4);
    assert!(over <= 0.15 && twice <= 0.04 && far == 0.0);
}

#[test]
#[ignore = "long"]
fn long_few_lives_have_a_stretch_past_the_bound() {
    let [over, twice, far] = shares(20..120, &[Start::Log], 20);
    assert!(over <= 0.15 && twice <= 0.04 && far <= 0.01);
}

#[test]
fn few_lives_that_start_from_nothing_have_a_stretch_past_the_bound() {
    let [over, twice, far] = shares(0..10, &NO_LOG, 4);
    assert!(over <= 0.15 && twice <= 0.04 && far == 0.0);
}

#[test]
#[ignore = "long"]
fn long_few_lives_that_start_from_nothing_have_a_stretch_past_the_bound() {
    let [over, twice, far] = shares(20..60, &NO_LOG, 20);
    // With no range, a spell of noise is taken for the world, and its scale lingers.
    assert!(over <= 0.08 && twice <= 0.04 && far <= 0.03);
}
