//! What a user should know about a run, beside its numbers.

use tinytd::Status;

use super::args::{Algorithm, Sampling, SimulateArgs};
use super::run::Run;
use super::truth::Truth;
use super::tuning::theorem_note;
use crate::env::features::Features;
use crate::env::mdp::Mdp;
use crate::output::digits;

/// A state that is expected in fewer samples than this is not learned well.
const FEW_VISITS: f64 = 30.0;
const STATES_LISTED: usize = 8;

pub(super) fn notes(args: &SimulateArgs, run: &Run, features: &Features) -> Vec<String> {
    let truth = run.truth;
    let mut notes = truth.problem.notes.clone();
    if let Some(mdp) = truth.problem.table() {
        notes.extend(chain_note(mdp));
        notes.extend(coverage_notes(truth, mdp, args));
    }
    notes.extend(theorem_note(args, truth.problem, features));
    if args.learner.algorithm == Some(Algorithm::Q) && truth.problem.table().is_none() {
        notes.push(
            "these samples come from a fixed behaviour; with --choose it learns by trying".into(),
        );
    }
    notes.extend(status_note(run));
    notes
}

fn chain_note(mdp: &Mdp) -> Option<String> {
    if mdp.chain.is_reducible() {
        let note = "the behaviour's chain is reducible, so sampling starts again at random from \
                    its closed classes";
        return Some(note.into());
    }
    (mdp.chain.period > 1 && !mdp.has_episodes()).then(|| {
        format!(
            "the behaviour's chain is periodic, with period {}; the exact answers hold, but the \
             papers' theorems assume an aperiodic chain",
            mdp.chain.period
        )
    })
}

/// Names the states of which the samples say too little.
fn coverage_notes(truth: &Truth, mdp: &Mdp, args: &SimulateArgs) -> Vec<String> {
    let (mut unreachable, mut rare, mut untried) = (Vec::new(), Vec::new(), Vec::new());
    for state in 0..mdp.states() {
        let visits = truth.visits.weights[state] * args.steps() as f64;
        if !truth.is_scored(state) {
            unreachable.push(state);
        } else if mdp.is_terminal(state) {
            continue;
        } else if visits < FEW_VISITS && args.sampling != Sampling::Population {
            rare.push(state);
        } else if truth.backup.is_control() && mdp.behavior[state].contains(&0.0) {
            untried.push(state);
        }
    }
    let kinds = [
        (
            "the errors leave out the states that the behaviour never acts in",
            unreachable,
        ),
        (
            "some states are too rare to learn in this many --steps",
            rare,
        ),
        (
            "optimal values need every action tried, and some never are in the states",
            untried,
        ),
    ];
    let found = kinds.iter().filter(|(_, states)| !states.is_empty());
    found
        .map(|(what, states)| format!("{what}: {}", list(states)))
        .collect()
}

fn list(states: &[usize]) -> String {
    let listed = states.iter().take(STATES_LISTED).map(usize::to_string);
    let listed = listed.collect::<Vec<_>>().join(", ");
    match states.len().saturating_sub(STATES_LISTED) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

fn status_note(run: &Run) -> Option<String> {
    let needed = run
        .analysis
        .as_ref()
        .and_then(|analysis| analysis.summary().radius_needed);
    let radius = run.agent.settings().radius.map_or(f64::INFINITY, f64::from);
    match (run.status(), needed.filter(|&needed| needed > radius)) {
        (Status::Healthy, None) => None,
        (Status::Healthy | Status::ProjectionBinding, Some(needed)) => Some(format!(
            "the ball is too small for the linearised solution, which needs a --radius of {}",
            digits(needed)
        )),
        (Status::ProjectionBinding, None) => Some(
            "the projection keeps binding, so the values may be too small; raise --radius".into(),
        ),
        _ => Some(
            "the values diverged; lower --step-size or, off-policy, use --algorithm gtd".into(),
        ),
    }
}
