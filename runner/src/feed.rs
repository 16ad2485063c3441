//! The calls that a device makes for each row, so that `fit` scores what `predict` gives.

use tinytd::pipeline::Pipeline;

use crate::dataset::{Link, Row};

/// Gives `row` to `pipeline`, and shows `visit` the answers if there are any. `clock` is the row's
/// time and its place in its series, from which the periods count. Any readings after the model's own
/// are flags, one for each action, of which that of the action taken is 1.
#[inline]
pub(crate) fn feed(
    pipeline: &mut Pipeline<'_>,
    Row { readings, event }: Row<'_>,
    clock: impl FnOnce() -> (u64, u64),
    visit: impl FnOnce(&Pipeline<'_>),
) {
    if !pipeline.design().periods.is_empty() {
        let (time, place) = clock();
        pipeline.set_clock(time, place);
    }
    let (readings, taken) = readings.split_at(pipeline.design().inputs.len().min(readings.len()));
    // The pipeline counts what it refuses, and learns nothing across it.
    if pipeline.observe(readings, event.ticks).is_ok() {
        visit(pipeline);
        if pipeline.design().sums_rewards() {
            pipeline.reward(event.reward).ok();
        }
        pipeline.importance_ratio(event.ratio).ok();
        if let Some(action) = taken.iter().position(|&flag| flag == 1.0) {
            pipeline.action(action).ok();
        }
    }
    match event.link {
        Link::Continues => {}
        Link::Terminated => pipeline.terminate(),
        Link::Cut => pipeline.gap(),
    }
}
