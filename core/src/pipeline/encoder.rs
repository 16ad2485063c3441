//! What the papers' network is shown: x = φ(s), or φ(s, a) with φ(s) in the action's block.

use super::neural::Neural;
use crate::kernel::sqrt;
use crate::kernel::triangle::ordered_dot;
use crate::slices::{copy, run, run_mut};

/// One of so many `cells`, which share the range from 0 to 1. The outer ones reach beyond it.
#[inline]
fn cell(feature: f32, cells: u32) -> usize {
    ((feature * cells as f32) as u32).min(cells.saturating_sub(1)) as usize
}

impl Neural {
    /// Writes x for the pipeline's `features` and an `action`. `table` is the design's.
    pub(super) fn encode(&self, table: &[f32], features: &[f32], action: usize, x: &mut [f32]) {
        let (features, action) = match features.split_last() {
            Some((&last, state)) if self.method == Self::PAIRS => (state, cell(last, self.actions)),
            _ => (features, action),
        };
        x.fill(0.0);
        let block = run_mut(x, action, self.block as usize);
        let place = || {
            let next = |place: usize, &feature: &f32| {
                (place.wrapping_mul(self.cells as usize)).wrapping_add(cell(feature, self.cells))
            };
            features.iter().fold(0, next)
        };
        match self.encoding {
            Self::GRID => block
                .iter_mut()
                .skip(place())
                .take(1)
                .for_each(|x| *x = 1.0),
            Self::TABLE => copy(block, run(table, place(), block.len())),
            Self::UNIT => {
                let length = sqrt(ordered_dot(features, features));
                for (x, feature) in block.iter_mut().zip(features).filter(|_| length > 0.0) {
                    *x = feature / length;
                }
            }
            _ => {
                for (x, feature) in block.iter_mut().zip(features) {
                    *x = self.input_scale * feature;
                }
            }
        }
    }

    /// Whether a block is what its encoding makes of so many `features`.
    pub(super) fn encodes(&self, features: usize) -> bool {
        let features = features.saturating_sub(usize::from(self.method == Self::PAIRS)) as u32;
        match self.encoding {
            Self::SCALED | Self::UNIT => self.block == features,
            Self::GRID => self.cells.checked_pow(features) == Some(self.block),
            Self::TABLE => features == 1 && self.cells > 0,
            _ => false,
        }
    }

    /// The length of the design's table.
    #[inline]
    pub(super) fn table_length(&self) -> usize {
        match self.encoding {
            Self::TABLE => (self.cells as usize).saturating_mul(self.block as usize),
            _ => 0,
        }
    }
}
