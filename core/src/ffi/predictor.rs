//! The calls for a [`Predictor`].

use super::status::{Refusal, Status, given, status};
use super::{Engine, Handle, Words, array, filled, put};
use crate::{Error, Predictor};

/// What a predictor has met. Resuming from a save resumes the counts.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    /// Observations that got a prediction.
    pub observations: u64,
    /// Transitions learned from.
    pub updates: u64,
    /// Observations, rewards and importance ratios that were refused, mostly as not finite.
    pub refused: u64,
    /// Observations with a reading far outside its usual range. They are not learned from.
    pub outliers: u64,
    /// Calls of tinytd_gap that broke a run of observations.
    pub gaps: u64,
    /// Observations with the same time as the one before.
    pub repeated_times: u64,
    /// Times that the clock stepped back. Each is taken as a gap.
    pub backward_times: u64,
    /// Steps far longer than the horizon. Each is taken as a gap.
    pub long_steps: u64,
    /// Importance ratios over 100.
    pub large_ratios: u64,
    /// Transitions whose error was a million times the values' scale.
    pub divergences: u64,
}

fn predictor(handle: Option<&mut Handle>) -> Result<&mut Predictor<Words>, Refusal> {
    match &mut given(handle)?.engine {
        Engine::Predictor(predictor) => Ok(predictor),
        Engine::Learner(_) => Err(Error::WrongKind.into()),
    }
}

/// Takes the next raw readings, learns from the step that led to them, and gives the prediction.
/// `ticks` is the time on a clock that may wrap, and matters only to a model with a horizon.
/// Readings that are not all finite are refused and counted, and nothing is learned across them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_observe(
    handle: Option<&mut Handle>,
    readings: *const f32,
    count: usize,
    ticks: u32,
    prediction: *mut f32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        put(
            prediction,
            predictor(handle)?.observe(array(readings, count)?, ticks)?,
        );
        Ok(())
    })
}

/// Gives the prediction for readings that have held steady for long. Nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_predict(
    handle: Option<&mut Handle>,
    readings: *const f32,
    count: usize,
    prediction: *mut f32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        put(
            prediction,
            predictor(handle)?.value(array(readings, count)?)?,
        );
        Ok(())
    })
}

/// Adds to the reward that followed the last observation, for a model of rewards.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_reward(handle: Option<&mut Handle>, reward: f32) -> Status {
    status(|| Ok(predictor(handle)?.reward(reward)?))
}

/// Gives the probability of the action taken after the last observation under the policy being
/// evaluated, over that under the policy being followed. It is otherwise one.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_importance_ratio(handle: Option<&mut Handle>, ratio: f32) -> Status {
    status(|| Ok(predictor(handle)?.importance_ratio(ratio)?))
}

/// Says that the episode has terminated. One that was only cut short ends with tinytd_gap.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_terminate(handle: Option<&mut Handle>) -> Status {
    status(|| predictor(handle).map(Predictor::terminate))
}

/// Says that the next observation does not follow from the last, as after a reboot or lost samples.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_gap(handle: Option<&mut Handle>) -> Status {
    status(|| predictor(handle).map(Predictor::gap))
}

/// Freezes the predictor, or lets it learn again.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_set_learning(handle: Option<&mut Handle>, learning: bool) -> Status {
    status(|| Ok(predictor(handle)?.set_learning(learning)?))
}

/// Gives the counts of what the predictor has met.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_health(
    handle: Option<&mut Handle>,
    counters: *mut Counters,
) -> Status {
    status(|| {
        let health = predictor(handle)?.health();
        let copy = Counters {
            observations: health.observations,
            updates: health.updates,
            refused: health.refused,
            outliers: health.outliers,
            gaps: health.gaps,
            repeated_times: health.repeated_times,
            backward_times: health.backward_times,
            long_steps: health.long_steps,
            large_ratios: health.large_ratios,
            divergences: health.divergences,
        };
        // SAFETY: as the module demands.
        unsafe { put(counters, copy) };
        Ok(())
    })
}

/// For model_self_test: runs the predictor on made-up readings, and gives a checksum of the
/// outcome. `scratch` has room for one observation. Start the predictor again afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_predictor_fingerprint(
    handle: Option<&mut Handle>,
    scratch: *mut f32,
    count: usize,
    fingerprint: *mut u32,
) -> Status {
    // SAFETY: as the module demands.
    status(|| unsafe {
        put(
            fingerprint,
            predictor(handle)?.fingerprint(filled(scratch, count, 0.0)?)?,
        );
        Ok(())
    })
}
