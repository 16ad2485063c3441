//! The calls for a [`Learner`].

use super::engine::Words;
use super::status::{Refusal, Status, given, status};
use super::{Handle, array, filled, put};
use crate::{Error, Learner, Next, Transition};

/// The episode ended, and `next` is not read.
pub const TINYTD_NEXT_END: u32 = 0;
/// TD and GTD: `next` has the next state's features.
pub const TINYTD_NEXT_STATE: u32 = 1;
/// Q-learning: `next` has the features of each action in the next state, end to end.
pub const TINYTD_NEXT_MAX: u32 = 2;
/// Minimax Q in mixed strategies: `next` has the features of each pair of actions, with the
/// minimiser's reply changing fastest.
pub const TINYTD_NEXT_MINIMAX: u32 = 3;
/// As TINYTD_NEXT_MINIMAX, with the max-min over pure actions.
pub const TINYTD_NEXT_MAXIMIN: u32 = 4;

/// Nothing looks wrong.
pub const TINYTD_LEARNER_HEALTHY: u32 = 0;
/// The projection keeps moving the weights, so the values are likely too small.
pub const TINYTD_LEARNER_PROJECTION_BINDING: u32 = 1;
/// A recent value lay far beyond what the rewards could add up to.
pub const TINYTD_LEARNER_DIVERGED: u32 = 2;

/// One step of experience, for a learner.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Experience {
    /// The features of the state, or of the state and action.
    pub features: *const f32,
    /// How many floats `features` has.
    pub feature_count: usize,
    /// The reward that followed.
    pub reward: f32,
    /// The weight of what comes next, from 0 to 1.
    pub discount: f32,
    /// The action's probability under the target policy over that under the behaviour.
    /// Set it to 1 on-policy: with 0, nothing is learned.
    pub importance_ratio: f32,
    /// One of the TINYTD_NEXT values, which picks the algorithm.
    pub next_kind: u32,
    /// The features of what came next.
    pub next: *const f32,
    /// How many floats `next` has.
    pub next_count: usize,
    /// In a game, how many actions the minimiser has.
    pub replies: usize,
}

impl Experience {
    unsafe fn transition(&self) -> Result<Transition<'_>, Refusal> {
        // SAFETY: the caller vouches for both arrays.
        let (features, next) = unsafe {
            (
                array(self.features, self.feature_count)?,
                array(self.next, self.next_count),
            )
        };
        let replies = self.replies;
        let next = match self.next_kind {
            TINYTD_NEXT_END => Next::End,
            TINYTD_NEXT_STATE => Next::State(next?),
            TINYTD_NEXT_MAX => Next::Max(next?),
            TINYTD_NEXT_MINIMAX => Next::Minimax {
                pairs: next?,
                replies,
            },
            TINYTD_NEXT_MAXIMIN => Next::Maximin {
                pairs: next?,
                replies,
            },
            _ => return given(None),
        };
        let transition = Transition::new(features, self.reward, self.discount, next);
        Ok(transition.with_ratio(self.importance_ratio))
    }
}

fn learner(handle: Option<&mut Handle>) -> Result<&mut Learner<Words>, Refusal> {
    Ok(given(handle)?.engine.learner().ok_or(Error::WrongKind)?)
}

/// Learns from one transition, and gives its TD error before the step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_step(
    handle: Option<&mut Handle>,
    transition: Option<&Experience>,
    error: *mut f32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        put(
            error,
            learner(handle)?
                .step(&given(transition)?.transition()?)?
                .error,
        );
        Ok(())
    })
}

/// Gives the learner's value for these features.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_value(
    handle: Option<&mut Handle>,
    features: *const f32,
    count: usize,
    value: *mut f32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        put(
            value,
            learner(handle)?.network()?.value(array(features, count)?)?,
        );
        Ok(())
    })
}

/// Gives the best action and its value, from the features of each action end to end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_greedy(
    handle: Option<&mut Handle>,
    actions: *const f32,
    count: usize,
    action: *mut usize,
    value: *mut f32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        let best = learner(handle)?.network()?.greedy(array(actions, count)?)?;
        put(action, best.0);
        put(value, best.1);
        Ok(())
    })
}

/// Gives a game's value and each player's optimal probabilities, one for each of its actions.
/// `pairs` is laid out as for TINYTD_NEXT_MINIMAX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_equilibrium(
    handle: Option<&mut Handle>,
    pairs: *const f32,
    count: usize,
    replies: usize,
    maximiser: *mut f32,
    minimiser: *mut f32,
    value: *mut f32,
) -> Status {
    // SAFETY: as the module demands, with room for a number for each of a player's actions.
    status(|| unsafe {
        let solved = learner(handle)?
            .network()?
            .equilibrium(array(pairs, count)?, replies)?;
        for (out, strategy) in [
            (maximiser, solved.maximiser()),
            (minimiser, solved.minimiser()),
        ] {
            if !out.is_null() {
                out.copy_from_nonoverlapping(strategy.as_ptr(), strategy.len());
            }
        }
        put(value, solved.value());
        Ok(())
    })
}

/// Gives the steps taken, and one of the TINYTD_LEARNER values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_learner_health(
    handle: Option<&mut Handle>,
    steps: *mut u64,
    condition: *mut u32,
) -> Status {
    status(|| {
        let learner = learner(handle)?;
        let code = match learner.status() {
            crate::Status::Healthy => TINYTD_LEARNER_HEALTHY,
            crate::Status::ProjectionBinding => TINYTD_LEARNER_PROJECTION_BINDING,
            crate::Status::Diverged => TINYTD_LEARNER_DIVERGED,
        };
        // SAFETY: as the module demands.
        unsafe {
            put(steps, learner.steps());
            put(condition, code);
        }
        Ok(())
    })
}

/// For model_self_test: steps the learner on made-up features, and gives a checksum of the
/// outcome. `scratch` has room for two states' features. Start the learner again afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_learner_fingerprint(
    handle: Option<&mut Handle>,
    scratch: *mut f32,
    count: usize,
    fingerprint: *mut u32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        put(
            fingerprint,
            learner(handle)?.fingerprint(filled(scratch, count, 0.0)?)?,
        );
        Ok(())
    })
}
