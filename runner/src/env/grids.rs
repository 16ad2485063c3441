//! Gymnasium's grid worlds, with its numbering of states and actions.

use super::mdp::{Outcome, Table, certain};

/// `S` is the start, `F` ice, `H` a hole and `G` the goal.
pub(super) const SMALL_LAKE: &[&str] = &["SFFF", "FHFH", "FFFH", "HFFG"];
pub(super) const LARGE_LAKE: &[&str] = &[
    "SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF", "FFFHFFFF", "FHHFFFHF", "FHFFHFHF", "FFFHFFFG",
];
/// `C` is the cliff.
const CLIFF: &[&str] = &[
    "............",
    "............",
    "............",
    "SCCCCCCCCCCG",
];

/// A move in rows and columns.
type Direction = (isize, isize);
const LEFT: Direction = (0, -1);
const DOWN: Direction = (1, 0);
const RIGHT: Direction = (0, 1);
const UP: Direction = (-1, 0);

/// Cells numbered row by row.
struct Grid(&'static [&'static str]);

impl Grid {
    fn columns(&self) -> usize {
        self.0[0].len()
    }

    fn cells(&self) -> usize {
        self.0.len() * self.columns()
    }

    fn letter(&self, cell: usize) -> u8 {
        self.0[cell / self.columns()].as_bytes()[cell % self.columns()]
    }

    fn start(&self) -> usize {
        let start = (0..self.cells()).find(|&cell| self.letter(cell) == b'S');
        start.expect("every map has a start")
    }

    /// Where a move from `cell` ends. The edges are walls.
    fn neighbour(&self, cell: usize, (down, right): Direction) -> usize {
        let row = (cell / self.columns()).saturating_add_signed(down);
        let column = (cell % self.columns()).saturating_add_signed(right);
        row.min(self.0.len() - 1) * self.columns() + column.min(self.columns() - 1)
    }

    fn table(&self, outcomes: impl Fn(usize, usize) -> Vec<Outcome>) -> Table {
        let actions = |cell| (0..4).map(|action| outcomes(cell, action)).collect();
        Table {
            outcomes: (0..self.cells()).map(actions).collect(),
            start: Some(certain(self.start(), self.cells())),
            ..Table::default()
        }
    }
}

/// The slippery lake: a move goes as meant or to either side, each with probability 1/3.
pub(super) fn frozen_lake(map: &'static [&'static str]) -> Table {
    let grid = Grid(map);
    let ends = |cell| matches!(grid.letter(cell), b'H' | b'G');
    grid.table(|cell, action| {
        if ends(cell) {
            return vec![Outcome::new(1.0, cell, 0.0, true)];
        }
        let slip = |turn: usize| {
            let next = grid.neighbour(cell, [LEFT, DOWN, RIGHT, UP][(action + turn) % 4]);
            let reward = f64::from(grid.letter(next) == b'G');
            Outcome::new(1.0 / 3.0, next, reward, ends(next))
        };
        [3, 0, 1].map(slip).into()
    })
}

/// Each step costs 1. A step off the cliff costs 100 and leads back to the start.
pub(super) fn cliff_walking() -> Table {
    let grid = Grid(CLIFF);
    grid.table(|cell, action| {
        let next = grid.neighbour(cell, [UP, RIGHT, DOWN, LEFT][action]);
        vec![match grid.letter(next) {
            b'C' => Outcome::new(1.0, grid.start(), -100.0, false),
            letter => Outcome::new(1.0, next, -1.0, letter == b'G'),
        }]
    })
}
