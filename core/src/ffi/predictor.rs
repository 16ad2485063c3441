//! The calls for a [`Predictor`](crate::Predictor).

use super::engine::Predicts;
use super::status::{Refusal, Status, TINYTD_UNSUPPORTED, given, status};
use super::{Handle, array, filled, put};
use crate::Error;
use crate::error::check_length;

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

fn predictor(handle: Option<&mut Handle>) -> Result<&mut dyn Predicts, Refusal> {
    Ok(given(handle)?.engine.predictor().ok_or(Error::WrongKind)?)
}

/// Takes the next raw readings, learns from the step that led to them, and gives the first
/// answer. `ticks` is the time on a clock that may wrap, and matters only to a model with a clock.
/// Readings that are not all finite are refused, unless the model lets the last value stand in for
/// a while. That is counted, and nothing is learned across it.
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

/// Gives every answer to the last observation. `count` is the model's number of answers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_answers(
    handle: Option<&mut Handle>,
    answers: *mut f32,
    count: usize,
) -> Status {
    status(|| {
        let found = predictor(handle)?.answers();
        check_length(found, count)?;
        if !answers.is_null() {
            // SAFETY: as the module demands.
            unsafe { answers.copy_from(found.as_ptr(), count) };
        }
        Ok(())
    })
}

/// Gives the ends of the interval about the answer at `index`, for a model fitted with --interval.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_interval(
    handle: Option<&mut Handle>,
    index: usize,
    low: *mut f32,
    high: *mut f32,
) -> Status {
    status(|| {
        let ends = predictor(handle)?.interval(index);
        let ends = ends.ok_or(Refusal(TINYTD_UNSUPPORTED))?;
        // SAFETY: as the module demands.
        unsafe {
            put(low, ends[0]);
            put(high, ends[1]);
        }
        Ok(())
    })
}

/// Gives how far the world is from behaving as predicted. Values up to 1 are usual. A version-1
/// model has no such figure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_surprise(
    handle: Option<&mut Handle>,
    surprise: *mut f32,
) -> Status {
    status(|| {
        let found = predictor(handle)?.surprise();
        // SAFETY: as the module demands.
        unsafe { put(surprise, found.ok_or(Refusal(TINYTD_UNSUPPORTED))?) };
        Ok(())
    })
}

/// Gives the first answer for readings that have held steady for long. Nothing is learned.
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
    status(|| predictor(handle).map(Predicts::terminate))
}

/// Says that the next observation does not follow from the last, as after a reboot or lost samples.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_gap(handle: Option<&mut Handle>) -> Status {
    status(|| predictor(handle).map(Predicts::gap))
}

/// Says that the next observation is the first of another series, such as a new cell. It is a gap
/// that also forgets the age and the phase of each period.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_begin_series(handle: Option<&mut Handle>) -> Status {
    status(|| predictor(handle).map(Predicts::begin_series))
}

/// Says when the next observation comes, since the origin of the model's periods: in `ticks`, and
/// in `rows` for periods that count rows. Call it after a reboot.
#[unsafe(no_mangle)]
pub extern "C" fn tinytd_set_clock(handle: Option<&mut Handle>, ticks: u64, rows: u64) -> Status {
    status(|| predictor(handle).map(|predictor| predictor.set_clock(ticks, rows)))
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

/// Gives two more counts, which a version-1 model leaves at zero. `unfamiliar` is of observations
/// with a reading well outside the range of training: many point to swapped inputs or another unit.
/// `odd_steps` is of steps far shorter or longer than in training: many point to another tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tinytd_misuse(
    handle: Option<&mut Handle>,
    unfamiliar: *mut u64,
    odd_steps: *mut u64,
) -> Status {
    status(|| {
        let health = predictor(handle)?.health();
        // SAFETY: as the module demands.
        unsafe {
            put(unfamiliar, health.unfamiliar);
            put(odd_steps, health.odd_steps);
        }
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
