//! The papers' network as an estimator: one for each head, which learns by the very steps that
//! [`Learner`](crate::Learner) makes.
//!
//! A step spans the n rows from a held row x to the latest x′. Its reward is the discounted sum of
//! the cumulants between them, and its discount the product of theirs. With n = 1 that is the
//! papers' transition. Longer spans lean less on features that do not tell the whole state.

use bytemuck::{Pod, Zeroable};

use super::clock::Transition as Link;
use super::maths::{exceeds, flush, greatest};
use super::neural::Neural;
use super::records::{Head, RUNAWAY};
use super::state::{Work, count};
use super::words::at;
use crate::error::{Error, require};
use crate::game::{Payoffs, maximin};
use crate::kernel::{all_finite, dot};
use crate::method::{Ball, Parts, Reach};
use crate::slices::{copy, run, take};
use crate::{Next, Transition};

/// Stands for an action that has not been given.
const NO_ACTION: u32 = u32::MAX;

/// The row that the next step starts from.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Held {
    /// The rows until that step. With zero, no row is held.
    pub rows: u32,
    /// The action that followed it.
    pub action: u32,
}

/// What one head has seen since that row.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Return {
    pub reward: f32,
    pub discount: f32,
}

/// How one head's steps have gone.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Progress {
    pub reaches: [Reach; 2],
    /// Steps, which may wrap, and those of them that the projection moved.
    pub steps: u32,
    pub projections: u32,
}

/// The transition into the latest row, as one head sees it.
#[derive(Clone, Copy)]
struct Arrival {
    cumulant: f32,
    discount: f32,
    link: Link,
}

/// The stage: its constants, and its part of a state. What a frozen state lacks is empty.
pub(super) struct Networks<'a> {
    pub constants: &'a Neural,
    /// θ₀, which all heads share.
    pub origin: &'a [f32],
    pub table: &'a [f32],

    /// f of each action in the latest row, and the best policy for those.
    pub values: &'a mut [f32],
    pub policy: &'a mut [f32],
    pub scratch: &'a mut [f32],
    /// For each head, the level and the scale that make a departure of f.
    pub units: &'a mut [[f32; 2]],
    /// θ, as `[head][layer][input][unit]`.
    pub weights: &'a mut [f32],
    pub held: &'a mut [Held],
    pub returns: &'a mut [Return],
    pub held_features: &'a mut [f32],
    pub progress: &'a mut [Progress],
    /// GTD's w, shaped like θ.
    pub duals: &'a mut [f32],
}

impl Neural {
    /// The words that the stage adds to a state's scratch, to what was learned, to the traces and to
    /// what learning goes on from.
    #[inline]
    pub(super) const fn lengths(&self, features: usize, heads: usize) -> [usize; 4] {
        let (shape, [values, policy]) = (self.shape(), self.choices());
        let gtd = (self.method == Self::GTD) as usize;
        [
            values + policy + (1 + gtd) * shape.inputs + (1 + 2 * gtd) * shape.tape(),
            heads * (2 + shape.weights()),
            (size_of::<Held>() + heads * size_of::<Return>()) / 4 + features,
            heads * (size_of::<Progress>() / 4 + gtd * shape.weights()),
        ]
    }
}

/// Takes so many records off the front of `words`, or none if they are not there.
#[inline(always)]
fn records<'a, T: Pod>(words: &mut &'a mut [f32], count: usize) -> &'a mut [T] {
    bytemuck::try_cast_slice_mut(take(words, count * size_of::<T>() / 4)).unwrap_or_default()
}

impl<'a> Networks<'a> {
    /// Takes apart the words whose [`lengths`](Neural::lengths) the constants give.
    #[inline(always)]
    pub fn new(
        constants: &'a Neural,
        [origin, table]: [&'a [f32]; 2],
        heads: usize,
        [mut scratch, mut learned, mut traces, mut shared]: [&'a mut [f32]; 4],
    ) -> Self {
        let [values, policy] = constants.choices();
        Self {
            constants,
            origin,
            table,
            values: take(&mut scratch, values),
            policy: take(&mut scratch, policy),
            scratch,
            units: records(&mut learned, heads),
            weights: learned,
            held: records(&mut traces, 1),
            returns: records(&mut traces, heads),
            held_features: traces,
            progress: records(&mut shared, heads),
            duals: shared,
        }
    }

    /// Sets up a state that is all zeros.
    pub fn start(&mut self) {
        self.units.fill([0.0, 1.0]);
        self.restart();
    }

    /// Puts θ and w back at θ₀. With no θ₀, halving them ends a runaway as surely.
    pub fn restart(&mut self) {
        for weights in [&mut *self.weights, &mut *self.duals] {
            let mut origin = self.origin.iter().cycle();
            for weight in weights {
                *weight = origin.next().copied().unwrap_or(flush(0.5 * *weight));
            }
        }
        self.set_reaches(Reach::ZERO);
        self.held.fill(Held::default());
    }

    /// Says how far the weights may lie from θ₀.
    pub fn set_reaches(&mut self, reach: Reach) {
        for progress in &mut *self.progress {
            progress.reaches = [reach; 2];
        }
    }

    /// Notes the action that followed the latest row.
    pub fn act(&mut self, action: usize) -> Result<(), Error> {
        require(action < self.values.len(), Error::Actions)?;
        if let Some(held) = self.held.first_mut() {
            held.action = action as u32;
        }
        Ok(())
    }

    /// Writes each head's departure for the latest `features`, as the `linear` of its work, to which
    /// the trunk's `lead` is added. If it `learns`, it does so from the `link` that led here, whose
    /// `discounts` are given. Gives false if the values have run away.
    pub fn consult(
        &mut self,
        features: &[f32],
        (heads, work, discounts): (&[Head], &mut [Work], &[f32]),
        link: Link,
        learns: bool,
    ) -> bool {
        for (index, (head, work)) in heads.iter().zip(&mut *work).enumerate() {
            let value = if link.terminal {
                0.0
            } else {
                self.estimate(index, features)
            };
            work.linear = self.departure(index, value);
            let arrival = Arrival {
                cumulant: work.cumulant,
                discount: at(discounts, head.horizon.into()),
                link,
            };
            if exceeds(work.linear, RUNAWAY)
                || (learns
                    && link.linked
                    && self
                        .learn(index, features, arrival, [value, work.lead])
                        .is_err())
            {
                return false;
            }
        }
        if learns {
            self.advance(features, link.linked, work);
        }
        true
    }

    /// A head's f(x) or, where there are actions, the value of the best play among them.
    fn estimate(&mut self, head: usize, features: &[f32]) -> f32 {
        let (constants, architecture) = (self.constants, self.constants.architecture());
        let weights = constants.view(run(self.weights, head, architecture.shape.weights()));
        let mut scratch = &mut *self.scratch;
        let x = take(&mut scratch, architecture.shape.inputs);
        let mut tape = constants.take_tape(&mut scratch);
        let mut value_of = |action| {
            constants.encode(self.table, features, action, x);
            flush(architecture.forward(weights, x, &mut tape))
        };
        if !constants.controls() {
            return value_of(0);
        }
        for (action, value) in self.values.iter_mut().enumerate() {
            *value = value_of(action);
        }
        self.play()
    }

    /// The departure for which a head's network gives `value`.
    #[inline]
    pub fn departure(&self, head: usize, value: f32) -> f32 {
        (self.units.get(head)).map_or(0.0, |[level, scale]| level + scale * value)
    }

    /// Finds the best policy for the actions' values, and gives what it secures. The first of
    /// equally good actions wins.
    fn play(&mut self) -> f32 {
        let replies = usize::from(self.constants.replies);
        self.policy.fill(0.0);
        if !all_finite(self.values) {
            return f32::INFINITY;
        }
        if self.constants.method == Neural::MINIMAX {
            return Payoffs::new(self.values, replies).map_or(f32::INFINITY, |payoffs| {
                let equilibrium = payoffs.solve();
                for (kept, &chance) in self.policy.iter_mut().zip(equilibrium.maximiser()) {
                    *kept = flush(chance);
                }
                flush(equilibrium.value())
            });
        }
        let (best, value) = maximin(self.values, replies);
        self.policy
            .iter_mut()
            .skip(best)
            .take(1)
            .for_each(|chance| *chance = 1.0);
        value
    }

    /// Takes the transition into the latest row, and makes a head's step if that ends the span.
    /// `value` is the row's [`estimate`](Self::estimate), and `base` what the trunk adds to its
    /// departure, so that the network learns only what is left.
    fn learn(
        &mut self,
        head: usize,
        features: &[f32],
        arrival: Arrival,
        [value, base]: [f32; 2],
    ) -> Result<(), Error> {
        let constants = self.constants;
        let (Some(held), Some(seen), Some(progress), Some(&[level, scale])) = (
            self.held.first().filter(|held| held.rows > 0),
            self.returns.get_mut(head),
            self.progress.get_mut(head),
            self.units.get(head),
        ) else {
            return Ok(());
        };
        seen.reward = flush(seen.reward + seen.discount * arrival.cumulant);
        seen.discount = flush(seen.discount * arrival.discount);
        if (held.rows > 1 && !arrival.link.terminal) || held.action == NO_ACTION {
            return Ok(());
        }

        let (architecture, is_gtd) = (constants.architecture(), constants.method == Neural::GTD);
        let mut scratch = &mut *self.scratch;
        let x = take(&mut scratch, architecture.shape.inputs);
        let mut parts = Parts {
            architecture: &architecture,
            weights: constants.view_mut(self.weights, head),
            tape: constants.take_tape(&mut scratch),
            next_tape: constants.take_tape(&mut scratch),
            second: Some((
                constants.view_mut(self.duals, head),
                constants.take_tape(&mut scratch),
            )),
            ball: Ball {
                centre: constants.view(self.origin),
                radius: constants.radius,
            },
            reaches: &mut progress.reaches,
        };
        constants.encode(self.table, self.held_features, held.action as usize, x);
        let mut square = dot(x, x);
        let next = match arrival.link.terminal {
            true => Next::End,
            false if is_gtd => {
                constants.encode(self.table, features, 0, scratch);
                square = greatest(square, dot(scratch, scratch));
                Next::State(scratch)
            }
            false => Next::Value(value),
        };
        let size = match constants.step_size * square > constants.largest_step {
            true => constants.largest_step / square,
            false => constants.step_size,
        };
        let reward = (seen.reward + seen.discount * (base + level) - level) / scale;
        let transition =
            Transition::new(x, reward, seen.discount, next).with_ratio(arrival.link.ratio);
        let step = match is_gtd {
            true => parts.primal_dual(&transition, size, constants.regulariser)?,
            false => parts.semi_gradient(&transition, size)?,
        };
        progress.steps = progress.steps.wrapping_add(1);
        if step.projected {
            count(&mut progress.projections);
        }
        Ok(())
    }

    /// After every head has learned, holds the latest row if the last span is over or was broken.
    fn advance(&mut self, features: &[f32], linked: bool, work: &[Work]) {
        let (Some(held), Some(progress)) = (self.held.first_mut(), self.progress.first()) else {
            return;
        };
        if linked && held.rows > 1 {
            held.rows -= 1;
            return;
        }
        *held = Held {
            rows: (self.constants).draw_span(progress.steps.wrapping_mul(0x9E37_79B9)),
            action: if self.constants.controls() {
                NO_ACTION
            } else {
                0
            },
        };
        copy(self.held_features, features);
        for (seen, work) in self.returns.iter_mut().zip(work) {
            (seen.reward, seen.discount) = (0.0 - work.lead, 1.0);
        }
    }
}
