//! The estimator on finite problems with exact answers, and with a predictor that knows nothing.

use crate::random::Generator;
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};

use super::{Estimate, PolicyValues, Range, States};
use crate::dataset::{Dataset, Event, Link, Row};
use crate::fit::Interval;
use crate::task::Step;

/// A problem with two actions, whose policies are the chance of the second in each state.
struct Mdp {
    /// For each state and action, two equally likely next states. `None` ends the episode.
    next: Vec<[[Option<usize>; 2]; 2]>,
    reward: Vec<[f64; 2]>,
    behavior: Vec<f64>,
    target: Vec<f64>,
    discount: f64,
    /// This many neighboring states give the same reading.
    blur: usize,
}

impl Mdp {
    fn random(states: usize, seed: u64) -> Self {
        let mut rng = Generator::seed_from_u64(seed);
        let mut chances = |range: std::ops::Range<f64>| -> Vec<f64> {
            (0..states)
                .map(|_| rng.random_range(range.clone()))
                .collect()
        };
        let (behavior, target) = (chances(0.3..0.7), chances(0.0..1.0));
        let mut next = |state| {
            [
                Some((state + 1) % states),
                Some(rng.random_range(0..states)),
            ]
        };
        Self {
            next: (0..states)
                .map(|state| [next(state), next(state)])
                .collect(),
            reward: (0..states).map(|_| rng.random()).collect(),
            behavior,
            target,
            discount: 0.9,
            blur: 1,
        }
    }

    /// A walk that pays most at its right end, where the target spends far more time.
    fn corridor(states: usize, behavior: f64, target: f64) -> Self {
        let moves = |state: usize| [state.saturating_sub(1), (state + 1).min(states - 1)];
        let reward = |state| (state as f64 / states as f64).powi(2);
        Self {
            next: (0..states)
                .map(|state| moves(state).map(|to| [Some(to); 2]))
                .collect(),
            reward: (0..states).map(|state| [reward(state); 2]).collect(),
            behavior: vec![behavior; states],
            target: vec![target; states],
            discount: 0.95,
            blur: 1,
        }
    }

    fn episodic() -> Self {
        let mut mdp = Self::corridor(6, 0.5, 0.7);
        mdp.next[5][1] = [None; 2];
        Self {
            discount: 1.0,
            ..mdp
        }
    }

    fn exact(&self, policy: &[f64]) -> DVector<f64> {
        let states = policy.len();
        let (mut system, mut rewards) = (DMatrix::identity(states, states), DVector::zeros(states));
        for state in 0..states {
            for (action, chance) in [1.0 - policy[state], policy[state]].into_iter().enumerate() {
                rewards[state] += chance * self.reward[state][action];
                for next in self.next[state][action].into_iter().flatten() {
                    system[(state, next)] -= self.discount * chance / 2.0;
                }
            }
        }
        system.lu().solve(&rewards).unwrap()
    }

    /// The estimate from one log, and the true values of the target and the behavior.
    fn trial(&self, rows: usize, seed: u64) -> (PolicyValues, [f64; 2]) {
        let mut rng = Generator::seed_from_u64(seed);
        let (mut data, mut steps, mut visited) = (Dataset::new(1), Vec::new(), Vec::new());
        let mut state = 0;
        for row in 0..rows {
            let second = rng.random_bool(self.behavior[state]);
            let chance = |policy: &[f64]| {
                if second {
                    policy[state]
                } else {
                    1.0 - policy[state]
                }
            };
            let next = self.next[state][usize::from(second)][rng.random_range(0..2)];
            let event = Event {
                ticks: 0,
                reward: self.reward[state][usize::from(second)] as f32,
                ratio: (chance(&self.target) / chance(&self.behavior)) as f32,
                link: next.map_or(Link::Terminated, |_| Link::Continues),
            };
            let readings = &[(state / self.blur) as f32];
            data.push(Row { readings, event });
            let step = Step {
                cumulant: event.reward,
                discount: next.map_or(0.0, |_| self.discount as f32),
                ratio: event.ratio,
            };
            steps.push((row, step));
            visited.push(state);
            state = next.unwrap_or(0);
        }
        steps.pop();
        let states = States {
            data: &data,
            values: &vec![0.0; rows],
        };
        let truth = [&self.target, &self.behavior].map(|policy| {
            let values = self.exact(policy);
            visited.iter().map(|&state| values[state]).sum::<f64>() / rows as f64
        });
        (
            PolicyValues::estimate(states, &steps, false, seed).unwrap(),
            truth,
        )
    }

    /// In how many runs the intervals cover the target's value and the difference, and in how many
    /// they tell the policies apart.
    fn study(&self, runs: u64) -> [u64; 3] {
        let mut counts = [0; 3];
        for seed in 0..runs {
            let (found, [target, behavior]) = self.trial(5000, seed);
            let covers = |estimate: Estimate, truth| {
                let interval = estimate.interval.unwrap();
                (interval.low..=interval.high).contains(&truth)
            };
            counts[0] += u64::from(covers(found.target, target));
            counts[1] += u64::from(covers(found.difference, target - behavior));
            counts[2] += u64::from(!covers(found.difference, 0.0));
        }
        counts
    }
}

fn problems() -> [(&'static str, Mdp); 5] {
    let blurred = |mdp| Mdp { blur: 3, ..mdp };
    [
        ("random", Mdp::random(20, 1)),
        ("random, state half hidden", blurred(Mdp::random(30, 2))),
        ("corridor", Mdp::corridor(10, 0.5, 0.7)),
        (
            "corridor, state half hidden",
            blurred(Mdp::corridor(12, 0.5, 0.65)),
        ),
        ("episodes, undiscounted", Mdp::episodic()),
    ]
}

#[test]
fn estimates_match_exact_values() {
    for (name, mdp) in problems() {
        let (found, [target, behavior]) = mdp.trial(50_000, 0);
        assert!(
            (found.target.value / target - 1.0).abs() < 0.025,
            "{name}: {found:?} {target}"
        );
        assert!(
            (found.behavior.value / behavior - 1.0).abs() < 0.025,
            "{name}: {found:?}"
        );
        assert!(found.supported, "{name}: {found:?}");
    }
}

#[test]
fn a_target_that_leaves_the_logged_states_is_not_supported() {
    // Every ratio is modest and they average 1: only the states give this away.
    for mdp in [Mdp::corridor(30, 0.3, 0.8), Mdp::corridor(20, 0.42, 0.7)] {
        for seed in 0..3 {
            let (found, _) = mdp.trial(5000, seed);
            assert!(!found.supported, "{found:?}");
            assert!(found.doubts[0].contains("effective sample size"));
        }
    }
}

#[test]
fn no_figure_lies_outside_what_the_rewards_allow() {
    // Each step costs 1 until the far end is reached, which the behavior seldom does.
    let maze = |behavior, blur| {
        let mut mdp = Mdp::corridor(12, behavior, 0.95);
        (mdp.next[11][1], mdp.reward) = ([None; 2], vec![[-1.0; 2]; 12]);
        Mdp {
            discount: 0.99,
            blur,
            ..mdp
        }
    };
    for (mdp, seed) in [0.35, 0.45]
        .into_iter()
        .zip([4, 6])
        .flat_map(|(behavior, blur)| (0..4).map(move |seed| (maze(behavior, blur), seed)))
    {
        let (found, [truth, _]) = mdp.trial(2000, seed);
        let interval = found.target.interval.unwrap();
        let figures = [found.target.value, interval.low, interval.high];
        let is_possible = |figure: &f64| (-100.0..=0.0).contains(figure);
        assert!(figures.iter().all(is_possible), "{found:?}");
        assert!(!found.supported || (interval.low..=interval.high).contains(&truth));
    }
}

#[test]
fn an_impossible_or_vague_estimate_is_doubted_and_one_at_the_edge_is_not() {
    let range = |discount| {
        let step = |(cumulant, discount)| Step {
            cumulant,
            discount,
            ratio: 1.0,
        };
        Range::of([(-1.0, discount), (0.0, 0.0)].map(step).into_iter(), false)
    };
    let estimate = |value, low, high| Estimate {
        value,
        interval: Some(Interval { low, high }),
    };
    for range in [range(0.99), range(1.0)] {
        for wild in [
            estimate(5200.0, 5100.0, 5300.0),
            estimate(-394.0, -4289.0, 3501.0),
        ] {
            assert!(range.doubt(wild).is_some(), "{wild:?} in {range:?}");
            assert!(range.unknown(wild).value <= 0.0);
        }
        assert_eq!(range.doubt(estimate(-60.0, -65.0, -55.0)), None);
    }
    // No episode ended, but the target's might.
    let endless = Step {
        cumulant: -1.0,
        discount: 0.99,
        ratio: 1.0,
    };
    let unknown = Range::of([endless].into_iter(), true).unknown(estimate(-100.0, -100.0, -100.0));
    assert_eq!(unknown.interval.unwrap().high, 0.0);
    let edge = estimate(-100.2, -101.0, -99.5);
    assert_eq!(range(0.99).doubt(edge), None);
    assert!((range(0.99).held(edge).value + 100.0).abs() < 1e-3);
}

#[test]
#[ignore = "long"]
fn long_intervals_cover_exact_values() {
    for (name, mdp) in problems() {
        let [target, difference, apart] = mdp.study(400);
        println!("{name}: covers {target} and {difference}, tells apart {apart}, of 400");
        assert!(target >= 360 && difference >= 360 && apart >= 300, "{name}");
    }
}
