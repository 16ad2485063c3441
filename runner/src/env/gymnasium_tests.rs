//! Compares the environments with what `fixtures/record.py` recorded of Gymnasium's.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::bellman::{Backup, Bellman};
use super::control::{CartPole, MountainCar};
use super::mdp::{Outcome, Table};
use super::{Environment, grids, mdp_file};
use crate::random::Stream;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/{name}.json"))
}

fn load<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&std::fs::read(fixture(name)).unwrap()).unwrap()
}

fn tables() -> [(&'static str, Table); 3] {
    [
        ("frozen-lake", grids::frozen_lake(grids::SMALL_LAKE)),
        ("frozen-lake-8x8", grids::frozen_lake(grids::LARGE_LAKE)),
        ("cliff-walking", grids::cliff_walking()),
    ]
}

fn assert_close(ours: &[f64], theirs: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), theirs.len());
    for (a, b) in ours.iter().zip(theirs) {
        assert!((a - b).abs() <= tolerance, "{ours:?} against {theirs:?}");
    }
}

#[test]
fn grid_worlds_have_the_same_outcomes() {
    let numbers = |outcomes: &[Outcome]| -> Vec<f64> {
        let fields = |o: &Outcome| [o.probability, o.next as f64, o.reward, o.terminated.into()];
        outcomes.iter().flat_map(fields).collect()
    };
    for (name, table) in tables() {
        let ours = table.check().unwrap();
        let (theirs, _) = mdp_file::read(&fixture(name)).unwrap();
        assert_eq!(ours.start, theirs.start);
        for (a, b) in ours.outcomes.concat().iter().zip(&theirs.outcomes.concat()) {
            assert_close(&numbers(a), &numbers(b), 1e-15);
        }
    }
}

#[test]
fn exact_values_of_dumped_tables_agree_with_value_iteration() {
    let recorded: Value = load("values");
    for (name, _) in tables() {
        let (mdp, _) = mdp_file::read(&fixture(name)).unwrap();
        let cases = [
            (Backup::State, "uniform"),
            (Backup::Pair, "uniform"),
            (Backup::Max, "optimal"),
        ];
        for (backup, policy) in cases {
            let discount = recorded["gamma"].as_f64().unwrap();
            let bellman = Bellman {
                mdp: &mdp,
                discount,
                backup,
            };
            let theirs = Vec::deserialize(&recorded["values"][name][policy]).unwrap();
            assert_close(
                &bellman.state_values(&bellman.solve().unwrap()),
                &theirs,
                1e-9,
            );
        }
    }
}

/// A state, an action, the next state, the reward, and whether the episode terminated.
type RecordedStep = (Vec<f64>, usize, Vec<f64>, f64, bool);

#[derive(Deserialize)]
struct Recording {
    time_limit: u64,
    steps: Vec<RecordedStep>,
}

#[test]
fn continuous_tasks_take_the_same_steps() {
    let tasks: [(&str, &dyn Environment); 2] =
        [("cart-pole", &CartPole::V1), ("mountain-car", &MountainCar)];
    for (name, environment) in tasks {
        let recording: Recording = load(name);
        assert_eq!(environment.time_limit(), Some(recording.time_limit));
        assert!(recording.steps.iter().any(|step| step.4));
        for (mut state, action, next, reward, terminated) in recording.steps {
            let step = environment.step(&mut state, action, &mut Stream::Samples.of(0));
            assert_close(&state, &next, 1e-14);
            assert_eq!((step.reward, step.terminated), (reward, terminated));
        }
    }
}
