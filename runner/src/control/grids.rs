//! Where a controller's knots lie.

use std::iter::successors;

use anyhow::Result;
use itertools::Itertools;
use tinytd::pipeline::Grid;

use crate::train::{Limits, Plan};

/// The budget where none is given. A table of states may take more.
pub(super) const USUAL_RAM: usize = 8 << 10;

/// Coarse grids spread what is learned quickly. Each has these knots along a reading, and is added
/// where there is room for it so many times over.
const COARSE: [(usize, usize); 2] = [(3, 2), (7, 3)];
/// A finer grid than this would take more steps to fill than a device has.
const FINEST: usize = 16;
/// A reading that is in no pair has this many knots at most.
const FINEST_ALONE: usize = 32;

/// Gives `plan` the finest grids that its `limits` have room for, with about `most` knots at most. `levels`
/// says of each feature how many values it takes, if it takes only evenly spaced ones.
pub(super) fn lay(
    plan: &mut Plan,
    levels: &[Option<usize>],
    limits: Limits,
    most: usize,
) -> Result<()> {
    plan.controller[0].knots = 0;
    let bare = plan.ram();
    plan.controller[0].knots = 1;
    let each = plan.ram() - bare;
    let least = levels.iter().map(|level| level.unwrap_or(2)).sum::<usize>();
    let budget = limits.ram.unwrap_or(USUAL_RAM);
    let room = (budget.saturating_sub(bare) / each).min(most).max(least);
    let mut nearest = (f64::INFINITY, room);
    for room in successors(Some(room), |&room| {
        (room > least).then(|| (room * 7 / 8).max(least))
    }) {
        install(plan, grids(levels, room));
        match limits.excess(plan) {
            0.0 => return Ok(()),
            excess if excess < nearest.0 => nearest = (excess, room),
            _ => {}
        }
    }
    install(plan, grids(levels, nearest.1));
    limits.check(plan, "this controller needs")
}

fn install(plan: &mut Plan, grids: Vec<Grid>) {
    plan.grids = grids;
    let controller = &mut plan.controller[0];
    (controller.grids, controller.knots) = (plan.grids.len() as u16, 0);
    for grid in &mut plan.grids {
        grid.start = controller.knots;
        controller.knots += grid.size() as u32;
    }
}

/// Grids with no more than `room` knots: on every pair of features if they fit, since an action
/// that suits one reading mostly depends on another.
fn grids(levels: &[Option<usize>], room: usize) -> Vec<Grid> {
    let size = |grids: &[Grid]| grids.iter().map(Grid::size).sum::<usize>();
    let grid = |features: [usize; 2], knots: [usize; 2]| Grid {
        features: features.map(|feature| feature as u16),
        knots: knots.map(|knots| knots as u16),
        start: 0,
    };
    let singles = |knots: usize| -> Vec<Grid> {
        let alone =
            |(at, level): (usize, &Option<usize>)| grid([at; 2], [level.unwrap_or(knots), 1]);
        levels.iter().enumerate().map(alone).collect()
    };
    // Neighbours come first, as they are the likeliest to belong together.
    let pairs = |knots: usize| {
        let pair = move |pair: [usize; 2]| grid(pair, pair.map(|at| levels[at].unwrap_or(knots)));
        (1..levels.len())
            .flat_map(move |apart| (apart..levels.len()).map(move |at| [at - apart, at]))
            .map(pair)
    };
    let fits = |knots, room| pairs(knots).map(|grid| grid.size()).sum::<usize>() <= room;

    if levels.len() == 1 || !fits(COARSE[0].0, room) {
        let share = if levels.len() == 1 { room } else { room / 2 };
        let finest = (2..=FINEST_ALONE).rfind(|&knots| size(&singles(knots)) <= share);
        let mut grids = singles(finest.unwrap_or(2));
        let mut left = room - size(&grids);
        let coarse = singles(COARSE[0].0)
            .into_iter()
            .filter(|_| levels == [None]);
        for grid in pairs(COARSE[0].0).chain(coarse).take(u16::MAX.into()) {
            if grid.size() <= left && grids.len() < u16::MAX.into() {
                left -= grid.size();
                grids.push(grid);
            }
        }
        return grids;
    }
    let mut grids = Vec::new();
    for (knots, times) in COARSE {
        if fits(knots, (room - size(&grids)) / times) {
            grids.extend(pairs(knots));
        }
    }
    let finest = (2..=FINEST).rfind(|&knots| fits(knots, room - size(&grids)));
    grids.extend(pairs(finest.unwrap_or(2)));
    let distinct = grids.into_iter().unique_by(|it| (it.features, it.knots));
    distinct.take(u16::MAX.into()).collect()
}
