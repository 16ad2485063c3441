//! The Markov chain that the behaviour follows: where it goes and where it sticks.

use petgraph::algo::{dijkstra, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::outcome::Outcome;

/// The structure of the behaviour's chain, in which the end of an episode leads to a new start.
#[derive(Clone)]
pub(crate) struct Chain {
    /// Whether the behaviour ever acts in each state.
    pub visited: Vec<bool>,
    /// The chance that sampling starts again after a step from each state. It is 0 unless the
    /// chain is reducible: a path would then stick in one closed class and never see the rest.
    pub restart: Vec<f64>,
    /// The greatest common divisor of the lengths of all cycles.
    pub period: usize,
}

impl Chain {
    pub fn new(outcomes: &[Vec<Vec<Outcome>>], start: &[f64], behavior: &[Vec<f64>]) -> Self {
        let states = outcomes.len();
        // Episodes begin and end at one more node. An edge's weight is the steps that it takes.
        let origin = states;
        let mut edges: Vec<_> = (0..states)
            .filter(|&state| start[state] > 0.0)
            .map(|state| (origin, state, 0))
            .collect();
        for (state, actions) in outcomes.iter().enumerate() {
            let taken = actions
                .iter()
                .zip(&behavior[state])
                .filter(|(_, p)| **p > 0.0);
            for outcome in taken.flat_map(|(outcomes, _)| outcomes) {
                edges.push((
                    state,
                    if outcome.terminated {
                        origin
                    } else {
                        outcome.next
                    },
                    1,
                ));
            }
        }
        let graph: DiGraph<(), usize, usize> = DiGraph::from_edges(&edges);
        let distances = dijkstra(&graph, origin.into(), None, |edge| *edge.weight());
        let visited: Vec<bool> = (0..states)
            .map(|state| distances.contains_key(&NodeIndex::new(state)))
            .collect();

        let mut classes = kosaraju_scc(&graph);
        classes.retain(|class| {
            class
                .iter()
                .any(|node| visited.get(node.index()) == Some(&true))
        });
        let mut restart = vec![0.0; states];
        if classes.len() == 1 {
            let period = period(&graph, classes[0][0]);
            return Self {
                visited,
                restart,
                period,
            };
        }
        for mut class in classes {
            class.sort();
            let mut successors = class.iter().flat_map(|&node| graph.neighbors(node));
            if successors.all(|next| class.binary_search(&next).is_ok()) {
                // A stay lasts long enough to go round the class a few times.
                for node in &class {
                    restart[node.index()] = 0.25 / class.len() as f64;
                }
            }
        }
        Self {
            visited,
            restart,
            period: 1,
        }
    }

    pub fn is_reducible(&self) -> bool {
        self.restart.iter().any(|&chance| chance > 0.0)
    }
}

/// The period of the class of `root`, which no edge leaves.
fn period(graph: &DiGraph<(), usize, usize>, root: NodeIndex<usize>) -> usize {
    let distances = dijkstra(graph, root, None, |edge| *edge.weight());
    let detours = graph.raw_edges().iter().filter_map(|edge| {
        Some(distances.get(&edge.source())? + edge.weight - distances[&edge.target()])
    });
    detours.fold(0, greatest_common_divisor)
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}
