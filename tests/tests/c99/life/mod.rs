//! A device's life: whatever happens to it, the answers that come with `MODEL_OK` are seldom much
//! worse than the simple rule's.

mod plant;
mod question;
mod story;

use std::ops::Range;

use tinytd_tests::Scratch;

use self::plant::{FINE, Kind, Plant};
use self::question::Question;
use self::story::Story;
use crate::designs::Dice;
use crate::export::Export;

/// Over each stretch of so many horizons, the error may be this many times the simple rule's, plus
/// this share of the answer's usual spread.
const STRETCH: f64 = 50.0;
const TIMES: f64 = 1.5;
const SLACK: f64 = 0.05;
/// With sound sensors, this share of the calls get answers.
const ANSWERED: f64 = 0.99;

/// The squared errors of the model and of the rule, at a call that stands for so many steps.
struct Miss {
    steps: f64,
    squares: [f64; 2],
    call: usize,
}

/// What went wrong in one life, if anything did, and how many times its bound the error was.
fn judge(question: &Question, story: &Story, trace: &[u32]) -> Option<(f64, String)> {
    let outcomes = question.outcomes(story);
    let said: Vec<_> = trace.chunks(1 + outcomes.len()).collect();
    assert_eq!(said.len(), story.calls.len());
    let sound = story
        .calls
        .iter()
        .zip(&said)
        .filter(|(call, _)| call.spell.is_sound());
    let refused = sound.clone().filter(|(_, said)| said[0] != 0).count();
    if refused as f64 > (1.0 - ANSWERED) * sound.count() as f64 {
        return Some((
            f64::INFINITY,
            format!("{refused} calls with sound sensors were refused"),
        ));
    }

    let horizon = question.rows * FINE as f64;
    let known = story.signal.len() - (6.0 * horizon) as usize;
    let faults = outcomes.iter().enumerate().filter_map(|(answer, outcomes)| {
        let (mut misses, mut average) = (Vec::new(), f64::NAN);
        for (index, (call, said)) in story.calls.iter().zip(&said).enumerate() {
            // The straight line goes through the signal and its average over a quarter of a window.
            let (signal, span) = (f64::from(call.believed), horizon / 4.0);
            let lag = if average.is_nan() { 0.0 } else { (signal - average) * span / (span + call.interval as f64) };
            average = signal - lag;
            if said[0] == 0 && call.step < known {
                let rule = question.rule(answer, signal, lag / span * FINE as f64);
                let guesses = [f32::from_bits(said[1 + answer]).into(), rule];
                misses.push(Miss {
                    steps: call.interval as f64,
                    squares: guesses.map(|guess: f64| (guess - outcomes[call.step]).powi(2)),
                    call: index,
                });
            }
        }
        let spread = question.spread(answer);
        let (excess, [own, rule], calls) = worst_stretch(&misses, STRETCH * horizon, SLACK * spread)?;
        let mut spells: Vec<_> = story.calls[calls.clone()].iter().map(|call| (call.spell, call.interval)).collect();
        spells.dedup();
        let [own, rule] = [own / spread, rule / spread];
        let what = format!("answer {answer} is {own:.3} spreads off against {rule:.3}, in calls {calls:?}: {spells:?}");
        (excess > 1.0).then_some((excess, what))
    });
    faults.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The most that the error is of its bound over any stretch of so many `steps` that got answers,
/// with both errors there and its calls.
fn worst_stretch(misses: &[Miss], steps: f64, slack: f64) -> Option<(f64, [f64; 2], Range<usize>)> {
    let stretch = |first: usize| {
        let (mut sums, mut length) = ([0.0; 2], 0.0);
        let last = misses[first..].iter().find(|miss| {
            sums = [0, 1].map(|at| sums[at] + miss.steps * miss.squares[at]);
            length += miss.steps;
            length >= steps
        })?;
        let [own, rule] = sums.map(|sum| (sum / length).sqrt());
        Some((
            own / (TIMES * rule + slack),
            [own, rule],
            misses[first].call..last.call,
        ))
    };
    let mut since = steps;
    let firsts = (0..misses.len()).filter(|&first| {
        since = if since >= steps / STRETCH {
            0.0
        } else {
            since + misses[first].steps
        };
        since == 0.0
    });
    firsts
        .filter_map(stretch)
        .max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Draws a plant, a question and a fit, and gives what went wrong in so many `lives` of it.
fn faults(seed: u64, lives: usize) -> Vec<(f64, String)> {
    let dice = &mut Dice::new(seed);
    let plant = Plant::draw(
        [Kind::Lag, Kind::Room, Kind::Works, Kind::Cell][seed as usize % 4],
        dice,
    );
    let (question, log, flags) = Question::draw(plant.clone(), seed, dice);
    let scratch = Scratch::default();
    scratch.write("log.csv", log);
    let command = format!("fit log.csv {flags} -o model.tinytd");
    scratch.run(&command.split(' ').collect::<Vec<_>>());
    let export = Export::in_folder(scratch, false);
    export.run(&format!(
        "gcc -O1 {} model/model.c life.c host.c -o life",
        export.flags()
    ));
    let live = |life| {
        let story = Story::draw(plant.clone(), &question, dice);
        let bytes: Vec<_> = story
            .script
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        export.scratch.write("script.bin", bytes);
        export.run("./life");
        let (excess, fault) = judge(&question, &story, &export.read_trace())?;
        let kind = plant.kind;
        Some((
            excess,
            format!("seed {seed}, life {life}, {kind:?}, {flags}: {fault}"),
        ))
    };
    (0..lives).filter_map(live).collect()
}

/// The shares of the lives that pass their bound, and that pass twice and ten times that.
fn shares(seeds: Range<u64>, lives: usize) -> [f64; 3] {
    let of = |half| {
        seeds
            .clone()
            .skip(half)
            .step_by(2)
            .flat_map(|seed| faults(seed, lives))
            .collect::<Vec<_>>()
    };
    let faults = std::thread::scope(|scope| {
        let other = scope.spawn(|| of(1));
        [of(0), other.join().unwrap()].concat()
    });
    for (excess, fault) in &faults {
        println!("{excess:.2} times the bound: {fault}");
    }
    let over = |times: f64| faults.iter().filter(|fault| fault.0 > times).count() as f64;
    let shares = [1.0, 2.0, 10.0].map(|times| over(times) / (seeds.clone().count() * lives) as f64);
    println!("Over 1, 2 and 10 times the bound: {shares:?}");
    shares
}

#[test]
fn few_lives_have_a_stretch_past_the_bound_and_none_is_far_past() {
    let [over, twice, far] = shares(0..20, 4);
    assert!(over <= 0.15 && twice <= 0.04 && far == 0.0);
}

#[test]
#[ignore = "long"]
fn long_few_lives_have_a_stretch_past_the_bound() {
    let [over, twice, far] = shares(20..120, 20);
    assert!(over <= 0.15 && twice <= 0.04 && far <= 0.01);
}
