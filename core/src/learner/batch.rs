//! Transitions kept for a mini-batch.

use heapless::Vec;

use crate::Error;
use crate::error::{check_finite, check_length};
use crate::method::{Next, Transition};
use crate::slices::copy;

/// Up to `CAPACITY` transitions with `INPUTS` features, for
/// [`Learner::step_batch`](crate::Learner::step_batch). `NEXT` is the most feature vectors that
/// follow one: 1 for TD, the actions for Q-learning, the pairs of actions for a game.
///
/// ```
/// use tinytd::{Batch, Fixed, Learner, LearnerConfig, Next, Shape, Transition};
///
/// let mut config = LearnerConfig::td(Shape::new(2, 8, 1));
/// config.batches = true;
/// let mut learner = Learner::new(Fixed::<2, 8, 0, 3>::new());
/// learner.start(&config, &mut tinytd::rng(1))?;
///
/// let mut batch = Batch::<2, 16>::new();
/// while !batch.is_full() {
///     batch.push(&Transition::new(&[1.0, 0.0], 1.0, 0.9, Next::State(&[0.0, 1.0])))?;
/// }
/// learner.step_batch(batch.iter())?;
/// batch.clear();
/// # Ok::<(), tinytd::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Batch<const INPUTS: usize, const CAPACITY: usize, const NEXT: usize = 1> {
    samples: Vec<Sample<INPUTS, NEXT>, CAPACITY>,
}

#[derive(Clone, Debug)]
struct Sample<const INPUTS: usize, const NEXT: usize> {
    features: [f32; INPUTS],
    next: [[f32; INPUTS]; NEXT],
    next_length: usize,
    /// The transition with its slices left empty.
    rest: Transition<'static>,
}

impl<const I: usize, const C: usize, const N: usize> Batch<I, C, N> {
    /// An empty batch.
    pub const fn new() -> Self {
        Self {
            samples: Vec::new(),
        }
    }

    /// Copies `transition` in. An invalid one is refused here, so that it cannot spoil the batch.
    pub fn push(&mut self, transition: &Transition<'_>) -> Result<(), Error> {
        let next = transition.next.features();
        transition.check()?;
        check_length(transition.features, I)?;
        if next.len() > N * I || next.len().checked_rem(I) != Some(0) {
            return Err(Error::Length { expected: N * I });
        }
        check_finite(transition.features)?;
        check_finite(next)?;
        let mut sample = Sample {
            features: [0.0; I],
            next: [[0.0; I]; N],
            next_length: next.len(),
            rest: transition.with_features(&[], &[]),
        };
        copy(&mut sample.features, transition.features);
        copy(sample.next.as_flattened_mut(), next);
        self.samples.push(sample).map_err(|_| Error::Full)
    }

    /// The transitions, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = Transition<'_>> {
        self.samples.iter().map(|sample| {
            let next = sample
                .next
                .as_flattened()
                .get(..sample.next_length)
                .unwrap_or_default();
            sample.rest.with_features(&sample.features, next)
        })
    }

    /// Whether it holds `CAPACITY` transitions.
    pub fn is_full(&self) -> bool {
        self.samples.is_full()
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.samples.clear();
    }
}

impl<'a> Next<'a> {
    fn features(self) -> &'a [f32] {
        match self {
            Self::End | Self::Value(_) => &[],
            Self::State(features) | Self::Max(features) => features,
            Self::Minimax { pairs, .. } | Self::Maximin { pairs, .. } => pairs,
        }
    }
}

impl Transition<'_> {
    fn with_features<'b>(&self, features: &'b [f32], next: &'b [f32]) -> Transition<'b> {
        let next = match self.next {
            Next::End => Next::End,
            Next::Value(value) => Next::Value(value),
            Next::State(_) => Next::State(next),
            Next::Max(_) => Next::Max(next),
            Next::Minimax { replies, .. } => Next::Minimax {
                pairs: next,
                replies,
            },
            Next::Maximin { replies, .. } => Next::Maximin {
                pairs: next,
                replies,
            },
        };
        Transition::new(features, self.reward, self.discount, next)
            .with_ratio(self.importance_ratio)
    }
}
