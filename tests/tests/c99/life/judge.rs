//! The bound that a life's answers are held to.

use std::ops::Range;

use super::plant::FINE;
use super::question::Question;
use super::story::Story;

/// Over each stretch of so many horizons, the error may be this many times the simple rule's, plus
/// this share of the answer's usual spread.
const STRETCH: f64 = 50.0;
const TIMES: f64 = 1.5;
const SLACK: f64 = 0.05;
/// With sound sensors, this share of the calls get answers.
const ANSWERED: f64 = 0.99;

/// The steps that got answers before a call, and the squared errors of the model and of the rule
/// over those, in spreads.
#[derive(Clone, Copy, Default)]
struct Tally {
    call: usize,
    steps: f64,
    squares: [f64; 2],
}

/// How one answer fared in a life.
pub struct Finding {
    /// The most that its error was of the bound, and where that was.
    pub excess: f64,
    pub place: String,
    /// Its error over the rule's in the whole life, unless either had none.
    pub ratio: Option<f64>,
}

/// One for each answer, from the `trace` of `c/life.c`.
pub fn judge(question: &Question, story: &Story, trace: &[u32]) -> Vec<Finding> {
    let outcomes = question.outcomes(story);
    let said: Vec<_> = trace.chunks(1 + outcomes.len()).collect();
    assert_eq!(said.len(), story.calls.len());
    let calls = story.calls.iter().zip(&said);
    let sound = calls.filter(|(call, _)| call.spell.is_sound());
    let refused = sound.clone().filter(|(_, said)| said[0] != 0).count();
    if refused as f64 > (1.0 - ANSWERED) * sound.count() as f64 {
        return vec![Finding {
            excess: f64::INFINITY,
            place: format!("{refused} calls with sound sensors were refused"),
            ratio: None,
        }];
    }

    let finding = |(answer, outcomes): (usize, &Vec<f64>)| {
        let tallies = tallies(question, story, (answer, outcomes), &said);
        let (excess, [own, rule], calls) =
            worst_stretch(&tallies, STRETCH * question.rows * FINE as f64)?;
        let spells = story.calls[calls.clone()].iter();
        let mut spells: Vec<_> = spells.map(|call| (call.spell, call.interval)).collect();
        spells.dedup();
        let whole = tallies.last()?.squares;
        Some(Finding {
            excess,
            place: format!(
                "answer {answer} is {own:.3} spreads off against {rule:.3}, in calls {calls:?}: {spells:?}"
            ),
            ratio: Some((whole[0] / whole[1]).sqrt()).filter(|it| it.is_normal()),
        })
    };
    outcomes.iter().enumerate().filter_map(finding).collect()
}

fn tallies(
    question: &Question,
    story: &Story,
    (answer, outcomes): (usize, &[f64]),
    said: &[&[u32]],
) -> Vec<Tally> {
    let horizon = question.rows * FINE as f64;
    let known = story.signal.len() - (6.0 * horizon) as usize;
    let (mut all, mut tally, mut average) = (vec![Tally::default()], Tally::default(), f64::NAN);
    for (index, (call, said)) in story.calls.iter().zip(said).enumerate() {
        // The straight line goes through the signal and its average over a quarter of a window.
        let (signal, span, steps) = (
            f64::from(call.believed),
            horizon / 4.0,
            call.interval as f64,
        );
        let lag = match average.is_nan() {
            true => 0.0,
            false => (signal - average) * span / (span + steps),
        };
        average = signal - lag;
        if said[0] == 0 && call.step < known {
            let rule = question.rule(answer, signal, lag / span * FINE as f64);
            assert!(
                rule.is_finite(),
                "call {index} got an answer from no signal"
            );
            let guesses = [f32::from_bits(said[1 + answer]).into(), rule];
            assert!(
                guesses[0].is_finite(),
                "call {index} has no number for an answer"
            );
            for (sum, guess) in tally.squares.iter_mut().zip(guesses) {
                *sum += steps * ((guess - outcomes[call.step]) / question.spread(answer)).powi(2);
            }
            (tally.call, tally.steps) = (index + 1, tally.steps + steps);
            all.push(tally);
        }
    }
    all
}

/// The most that the error is of its bound over any stretch of so many `steps` that got answers,
/// with both errors there and its calls.
fn worst_stretch(tallies: &[Tally], steps: f64) -> Option<(f64, [f64; 2], Range<usize>)> {
    let stretch = |first: &Tally| {
        let last = tallies.get(tallies.partition_point(|it| it.steps < first.steps + steps))?;
        let error = |at: usize| (last.squares[at] - first.squares[at]) / (last.steps - first.steps);
        let [own, rule] = [0, 1].map(|at| error(at).sqrt());
        Some((
            own / (TIMES * rule + SLACK),
            [own, rule],
            first.call..last.call,
        ))
    };
    let stretches = tallies.iter().filter_map(stretch);
    stretches.max_by(|a, b| a.0.total_cmp(&b.0))
}
