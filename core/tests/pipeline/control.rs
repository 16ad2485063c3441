//! The stage that chooses actions.

use tinytd::Error;
use tinytd::pipeline::{
    Controller, Design, Feature, Grid, Head, Horizon, Input, Pipeline, Settings,
};

/// A controller of three actions in two states, read as −1 and 1, with γ = 0.5.
fn controller(flags: u32) -> (Vec<u32>, Vec<u32>) {
    let settings = Settings {
        flags: Settings::CONTROLS | flags,
        penalty: 1.0,
        trace_decay: 0.9,
        ..Settings::default()
    };
    let inputs = [Input {
        spread: 1.0,
        familiar: [-1.0, 1.0],
        fence: [-9.0, 9.0],
        ..Input::default()
    }];
    let features = [Feature {
        kind: Feature::LEVEL,
        gain: 1.0,
        ..Feature::default()
    }];
    let horizons = [Horizon {
        length: 0.5,
        ..Horizon::default()
    }];
    let heads = [Head {
        kind: Head::SUM,
        gain: 1.0,
        bounds: [-99.0, 99.0],
        recency: 0.5,
        ..Head::default()
    }];
    let controller = [Controller {
        actions: 3,
        lag: 4,
        grids: 1,
        knots: 2,
        step_size: [0.1, 0.0],
        gap: 0.5,
        margin: 2.0,
        ..Controller::default()
    }];
    let grids = [Grid {
        knots: [2, 1],
        ..Grid::default()
    }];
    let mut design = Design::EMPTY;
    (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
    (design.horizons, design.heads) = (&horizons, &heads);
    (design.controller, design.grids) = (&controller, &grids);
    design.check().unwrap();
    let (words, mut state): (Vec<_>, _) =
        (design.words().collect(), vec![0; design.layout().words]);
    Pipeline::new(&words, &mut state).unwrap().start();
    (words, state)
}

/// Action 0 stays, and pays 2 on the right. Action 1 crosses for nothing. Action 2 stays, and costs 1.
#[test]
fn random_actions_teach_it_the_exact_values_of_the_best() {
    let (design, mut state) = controller(0);
    let (mut pipeline, mut side) = (Pipeline::new(&design, &mut state).unwrap(), -1.0);
    pipeline.set_exploration(1.0).unwrap();
    for _ in 0..6000 {
        pipeline.observe(&[side], 0).unwrap();
        let action = pipeline.choose(0).unwrap();
        pipeline.reward([1.0 + side, 0.0, -1.0][action]).unwrap();
        side *= [1.0, -1.0, 1.0][action];
    }
    for (side, exact, best) in [(-1.0, [1.0, 2.0, 0.0], 1), (1.0, [4.0, 1.0, 1.0], 0)] {
        pipeline.evaluate_steady(&[side]).unwrap();
        let values: Vec<f32> = pipeline.action_values().collect();
        assert!(
            values.iter().zip(exact).all(|(a, b)| (a - b).abs() < 0.01),
            "{values:?}"
        );
        assert_eq!(
            (pipeline.best_action(0), pipeline.answers()[0]),
            (Ok(best), values[best])
        );
    }
}

#[test]
fn it_explores_as_told_and_never_takes_a_forbidden_action() {
    let (design, mut state) = controller(Settings::SUPPORTED);
    let mut pipeline = Pipeline::new(&design, &mut state).unwrap();
    let weights = pipeline.weights();
    weights.values.copy_from_slice(&[1.0, 2.0, 3.0].repeat(2));
    weights.support.copy_from_slice(&[0.0, 0.0, -5.0].repeat(2));
    pipeline.observe(&[0.0], 0).unwrap();
    let mut counts = |share, forbidden| {
        pipeline.set_exploration(share).unwrap();
        let mut counts = [0; 3];
        (0..3000).for_each(|_| counts[pipeline.choose(forbidden).unwrap()] += 1);
        counts
    };
    // The best action is not supported, and is taken only if nothing else is left.
    assert_eq!(
        [counts(0.0, 0), counts(0.0, 0b010), counts(0.0, 0b011)],
        [[0, 3000, 0], [3000, 0, 0], [0, 0, 3000]]
    );
    let [first, _, last] = counts(0.4, 0b001);
    assert!(first == 0 && (520..680).contains(&last), "{last}");

    pipeline.set_learning(false).unwrap();
    assert!((0..100).all(|_| pipeline.choose(0) == Ok(1)));
}

#[test]
fn a_refused_call_changes_nothing() {
    let (design, mut state) = controller(0);
    let mut pipeline = Pipeline::new(&design, &mut state).unwrap();
    pipeline.set_exploration(0.5).unwrap();
    pipeline.observe(&[0.0], 0).unwrap();
    let before = state.clone();
    let mut pipeline = Pipeline::new(&design, &mut state).unwrap();
    assert_eq!(pipeline.choose(0b111), Err(Error::Actions));
    assert!(pipeline.set_exploration(f32::NAN).is_err());
    assert_eq!(state, before);

    let mut pipeline = Pipeline::new(&design, &mut state).unwrap();
    assert!(pipeline.observe(&[f32::NAN], 0).is_err() && pipeline.choose(0).is_err());
}
