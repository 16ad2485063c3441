//! The terms that dynamics may have, by name.

use itertools::{Itertools, chain};
use tinytd::pipeline::{Dynamics, Term};

use crate::task::Task;

/// The time constants of trends, in steps. Those of an action stand for the lags between it and the
/// signal. Those of the signal tell of its hidden states and slow disturbances, and smooth its noise.
const QUICK: u8 = 2;
const MIDDLING: u8 = 8;
const SLOW: u8 = 40;
/// Nearly the last step's change, for a plant with a delay; and one for a very slow store.
const LAST: u8 = 0;
const SLOWEST: u8 = 200;

/// A term, or what an input is to the dynamics.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Factor {
    /// The level of an input that is held as it is.
    Level(usize),
    /// The level of one whose changes are learned.
    Response(usize),
    /// An input less its moving average over so many steps.
    Trend(usize, u8),
    Product(Box<[Factor; 2]>),
}

#[derive(Clone)]
pub(super) struct Shape {
    actions: Vec<usize>,
    /// The subjects come first.
    factors: Vec<Factor>,
}

fn product(a: Factor, b: Factor) -> Factor {
    Factor::Product(Box::new([a, b]))
}

impl Shape {
    /// The shapes to start from, the richest first.
    pub fn firsts(task: &Task<'_>) -> [Self; 3] {
        let (actions, subjects) = (&task.loaded.questions.actions, task.subjects());
        [
            &[QUICK, MIDDLING, SLOW][..],
            &[QUICK, MIDDLING],
            &[MIDDLING],
        ]
        .map(|spans| {
            let trends = chain(actions, &subjects)
                .flat_map(|&input| spans.iter().map(move |&span| Factor::Trend(input, span)));
            Self {
                actions: actions.clone(),
                factors: subjects
                    .iter()
                    .map(|&input| Factor::Response(input))
                    .chain(trends)
                    .collect(),
            }
        })
    }

    /// The group of another input that responds to the actions.
    pub fn response(input: usize) -> Vec<Factor> {
        vec![
            Factor::Response(input),
            Factor::Trend(input, QUICK),
            Factor::Trend(input, MIDDLING),
        ]
    }

    /// The groups to take where there is no log. Any of the `others` may respond to the actions, so
    /// none is held.
    pub fn guesses(task: &Task<'_>, others: &[usize]) -> Vec<Vec<Factor>> {
        let moved = chain(task.loaded.questions.actions.clone(), task.subjects());
        let responses = others.iter().map(|&input| vec![Factor::Response(input)]);
        let lasts = moved.map(|input| vec![Factor::Trend(input, LAST)]);
        let trends = others.iter().map(|&input| Self::response(input));
        chain!(responses, lasts, trends).collect()
    }

    /// Further groups to try, the likeliest to matter first. `others` are those of the other inputs.
    pub fn refinements(task: &Task<'_>, others: &[Vec<Factor>]) -> Vec<Vec<Factor>> {
        use Factor::{Level, Response, Trend};
        let (actions, subjects) = (&task.loaded.questions.actions, task.subjects());
        let others = others.iter().filter_map(|group| match group[0] {
            Level(input) | Response(input) => Some(input),
            _ => None,
        });
        let is_switch = |action: usize| {
            let values = task
                .rows()
                .map(|row| task.dataset.row(row).readings[action]);
            values
                .filter(|value| value.is_finite())
                .map(f32::to_bits)
                .unique()
                .nth(2)
                .is_none()
        };
        let mut groups = Vec::new();
        for &action in actions {
            let square = product(Level(action), Level(action));
            groups.push(vec![Trend(action, LAST)]);
            if !is_switch(action) {
                groups.push(vec![square.clone()]);
                groups.push(vec![square.clone(), product(square, Level(action))]);
            }
        }
        groups.extend(subjects.iter().map(|&subject| vec![Trend(subject, LAST)]));
        for (&action, &subject) in actions.iter().cartesian_product(&subjects) {
            // An action's moving average is its level less its trend.
            let lagged = Trend(action, MIDDLING);
            groups.push(vec![product(Level(action), Level(subject))]);
            groups.push(vec![product(Level(action), lagged.clone())]);
            groups.push(vec![product(Level(action), Trend(action, QUICK))]);
            groups.push(vec![product(lagged.clone(), lagged.clone())]);
            groups.push(vec![product(lagged, Level(subject))]);
        }
        groups.extend(
            subjects
                .iter()
                .map(|&subject| vec![product(Level(subject), Level(subject))]),
        );
        for other in others {
            groups.extend(
                chain(&subjects, actions).map(|&input| vec![product(Level(other), Level(input))]),
            );
            groups.push(vec![Trend(other, SLOW)]);
        }
        groups.extend(chain(actions, &subjects).map(|&input| vec![Trend(input, SLOWEST)]));
        groups
    }

    /// The same with a `group` more, unless that adds nothing or rests on terms that it lacks.
    pub fn with(&self, group: &[Factor]) -> Option<Self> {
        let mut shape = self.clone();
        shape.factors.extend(
            group
                .iter()
                .filter(|factor| !self.factors.contains(factor))
                .cloned(),
        );
        let order = shape.in_order();
        let is_made = |factor: &Factor| match factor {
            Factor::Trend(input, _) => order.contains(&Factor::Level(*input)),
            Factor::Product(factors) => factors.iter().all(|factor| order.contains(factor)),
            _ => true,
        };
        let fits = shape.responses() <= Dynamics::MOST_RESPONSES;
        (fits && shape.len() > self.len() && order.iter().all(is_made)).then_some(shape)
    }

    /// How many terms it has.
    pub fn len(&self) -> usize {
        1 + self.actions.len() + self.factors.len()
    }

    /// How many inputs move in a what-if.
    pub fn moving(&self) -> usize {
        self.actions.len() + self.responses()
    }

    fn responses(&self) -> usize {
        self.factors
            .iter()
            .filter(|it| matches!(it, Factor::Response(_)))
            .count()
    }

    /// The terms after the constant, as the core orders them. Every level is a `Level` here.
    fn in_order(&self) -> Vec<Factor> {
        let rank = |factor: &&Factor| match factor {
            Factor::Response(_) => 0,
            Factor::Level(_) => 1,
            Factor::Trend(..) => 2,
            Factor::Product(_) => 3,
        };
        let factors = self
            .factors
            .iter()
            .sorted_by_key(rank)
            .map(|factor| match factor {
                Factor::Response(input) => Factor::Level(*input),
                other => other.clone(),
            });
        self.actions
            .iter()
            .map(|&action| Factor::Level(action))
            .chain(factors)
            .collect()
    }

    /// Its counts and its terms.
    pub fn tables(&self) -> (Dynamics, Vec<Term>) {
        let order = self.in_order();
        let place =
            |factor: &Factor| 1 + order.iter().take_while(|&it| it != factor).count() as u16;
        let term = |factor: &Factor| match factor {
            Factor::Level(input) | Factor::Response(input) => (*input as u16, 0, 0.0),
            Factor::Trend(input, steps) => {
                let steps = f32::from(*steps).max(0.25);
                (place(&Factor::Level(*input)), 0, steps / (steps + 1.0))
            }
            Factor::Product(factors) => (place(&factors[0]), place(&factors[1]), 0.0),
        };
        let terms = order.iter().map(term).map(|(source, other, keep)| Term {
            source,
            other,
            keep,
        });
        let count = |is_it: fn(&&Factor) -> bool| 1 + order.iter().filter(is_it).count() as u8;
        let constants = Dynamics {
            actions: self.actions.len() as u8,
            responses: self.responses() as u8,
            levels: count(|it| matches!(it, Factor::Level(_))),
            linear: count(|it| !matches!(it, Factor::Product(_))),
            terms: self.len() as u8,
            ..Dynamics::default()
        };
        (constants, chain([Term::default()], terms).collect())
    }
}
