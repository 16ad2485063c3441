//! The constants of a controller, and the grids that its tables lie on.

use bytemuck::{Pod, Zeroable};

use super::maths::clip;
use super::records::Settings;
use super::words::at;
use crate::error::{Error, Setting, is_magnitude};

/// The most numbers in one of a controller's tables, which keeps a state's size within 32 bits.
const MOST_WEIGHTS: usize = 1 << 22;

/// The constants of the stage that chooses actions. A design with the flag
/// [`CONTROLS`](Settings::CONTROLS) has one of these.
///
/// An action's value is a sum over [grids](Grid), or comes from the [papers'](Settings::PAPERS)
/// Q-learning. An input with no spread in the design has its range found as the controller learns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Controller {
    /// The actions to choose among.
    pub actions: u8,
    /// The steps that a row waits for, whose rewards make its λ-return.
    pub lag: u8,
    /// How many grids there are.
    pub grids: u16,
    /// The knots of all of them.
    pub knots: u32,
    /// The steps over which it settles, if it starts from nothing. Otherwise zero.
    pub settling: u32,
    /// The step size once it has settled, and what is added to that at the start.
    pub step_size: [f32; 2],
    /// The same for the share of its choices that are random (ε).
    pub exploration: [f32; 2],
    /// The share of an action's shortfall from the best that is taken from its target once more, as
    /// in advantage learning. That widens the gaps between actions beyond the errors of the grids.
    pub gap: f32,
    /// If it is [supported](Settings::SUPPORTED), how far an action's log-odds in the log may lie
    /// under those of the likeliest.
    pub margin: f32,
}

/// Knots that are evenly spread over two features, each from −1 to 1. A table has a number for each
/// knot and action, and is interpolated between knots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    /// The two features.
    pub features: [u16; 2],
    /// The knots along each. With one, that feature plays no part.
    pub knots: [u16; 2],
    /// Its first knot among those of all grids, which follow one another.
    pub start: u32,
}

impl Grid {
    /// How many knots it has.
    pub fn size(&self) -> usize {
        usize::from(self.knots[0]) * usize::from(self.knots[1])
    }

    /// The four knots about a point, each with its share.
    #[inline]
    pub fn corners(&self, features: &[f32]) -> [(usize, f32); 4] {
        let (i, next_i, p) = between(at(features, self.features[0].into()), self.knots[0]);
        let (j, next_j, q) = between(at(features, self.features[1].into()), self.knots[1]);
        let knot = |i: usize, j: usize| self.start as usize + i * usize::from(self.knots[1]) + j;
        [
            (knot(i, j), (1.0 - p) * (1.0 - q)),
            (knot(i, next_j), (1.0 - p) * q),
            (knot(next_i, j), p * (1.0 - q)),
            (knot(next_i, next_j), p * q),
        ]
    }
}

/// The knots on either side of `feature`, and how far it lies toward the second.
#[inline]
fn between(feature: f32, knots: u16) -> (usize, usize, f32) {
    let last = u32::from(knots.saturating_sub(1));
    let place = (0.5 + 0.5 * clip(feature, 1.0)) * last as f32;
    let knot = place as u32;
    (
        knot as usize,
        (knot + 1).min(last) as usize,
        place - knot as f32,
    )
}

impl Controller {
    /// The most actions, which is one for each bit of a word.
    pub const MOST_ACTIONS: usize = 32;

    /// The lengths of the table of values and of the table of log-odds.
    #[inline]
    pub const fn tables(&self, settings: &Settings) -> [usize; 2] {
        let table = self.knots as usize * self.actions as usize;
        [
            table * !settings.has(Settings::PAPERS) as usize,
            table * settings.has(Settings::SUPPORTED) as usize,
        ]
    }

    /// Whether its tables have sizes that fit 32 bits.
    #[inline]
    pub fn is_bounded(&self) -> bool {
        (self.knots as usize).saturating_mul(self.actions.into()) <= MOST_WEIGHTS
    }

    /// Refuses constants that do not fit each other, their `grids`, or so many `features`.
    pub(super) fn check(&self, grids: &[Grid], features: usize) -> Result<(), Error> {
        let mut start = 0_u64;
        let is_grid = |grid: &Grid| {
            let follows = u64::from(grid.start) == start;
            start += grid.size() as u64;
            follows && grid.size() > 0 && grid.features.iter().all(|&f| usize::from(f) < features)
        };
        Setting::Shape.require(
            grids.iter().all(is_grid)
                && start == u64::from(self.knots)
                && grids.len() == usize::from(self.grids)
                && self.is_bounded()
                && (1..=Self::MOST_ACTIONS).contains(&self.actions.into())
                && self.lag > 0,
        )?;
        let mut shares = self.step_size.iter().chain(&self.exploration);
        Setting::StepSize.require(
            shares.all(|share| (0.0..=1.0).contains(share))
                && (0.0..1.0).contains(&self.gap)
                && is_magnitude(self.margin),
        )
    }
}
