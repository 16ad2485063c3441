//! What a user should know about a run, beside its numbers.

use tinytd::Status;

use super::args::{Sampling, SimulateArgs};
use super::run::Run;
use super::truth::{Exact, Truth};
use super::tuning::theorem_note;
use crate::env::features::Features;
use crate::output::digits;

/// A state that is expected in fewer samples than this is not learned well.
const FEW_VISITS: f64 = 30.0;
const STATES_LISTED: usize = 8;

pub(super) fn notes(args: &SimulateArgs, run: &Run, features: &Features) -> Vec<String> {
    let truth = run.truth;
    let mut notes = truth.problem.notes.clone();
    if let Some(exact) = &truth.exact {
        notes.extend(chain_notes(truth, exact, args));
    }
    notes.extend(theorem_note(args, truth.problem, features));
    notes.extend(status_note(run));
    notes
}

fn chain_notes(truth: &Truth, exact: &Exact, args: &SimulateArgs) -> Vec<String> {
    let mdp = exact.bellman.mdp;
    let mut notes = Vec::new();
    if mdp.chain.is_reducible() {
        notes.push("the behaviour's chain is reducible, so sampling starts again at random from its closed classes".into());
    }
    if mdp.chain.period > 1 && !mdp.has_episodes() {
        notes.push(format!(
            "the behaviour's chain is periodic, with period {}; the exact answers hold, but the papers' theorems assume an aperiodic chain",
            mdp.chain.period
        ));
    }
    let mut note_states = |what: &str, test: &dyn Fn(usize) -> bool| {
        let states: Vec<usize> = (0..mdp.states()).filter(|&state| test(state)).collect();
        if !states.is_empty() {
            notes.push(format!("{what}: {}", list(&states)));
        }
    };
    note_states(
        "the errors leave out the states that the behaviour never acts in",
        &|state| !truth.is_scored(state),
    );
    if args.sampling != Sampling::Population {
        note_states(
            "some states are too rare to learn in this many --steps",
            &|state| {
                mdp.chain.visited[state]
                    && truth.visits.weights[state] * (args.steps() as f64) < FEW_VISITS
            },
        );
    }
    if truth.backup.is_control() {
        note_states(
            "in some states the behaviour never tries every action, so the optimal values cannot be learned",
            &|state| mdp.chain.visited[state] && mdp.behavior[state].contains(&0.0),
        );
    }
    notes
}

fn list(states: &[usize]) -> String {
    let listed: Vec<String> = states
        .iter()
        .take(STATES_LISTED)
        .map(usize::to_string)
        .collect();
    match states.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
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
