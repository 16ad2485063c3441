//! Feeds a task's rows to a pipeline, as `predict` does.

use anyhow::Result;
use tinytd::pipeline::{Head, Pipeline};

use super::Task;
use crate::dataset::Row;
use crate::feed::feed;

/// Rows between two chances to stop.
const ROWS_PER_POLL: usize = 1 << 14;

impl Task<'_> {
    /// Gives every row to `pipeline`, and to `visit` each that it has just answered.
    pub fn stream(
        &self,
        pipeline: &mut Pipeline<'_>,
        visit: impl FnMut(usize, &Pipeline<'_>),
    ) -> Result<()> {
        self.stream_from(|row| self.dataset.row(row).readings, pipeline, visit)
    }

    /// The same, with other `readings` for each row.
    pub fn stream_from<R: AsRef<[f32]>>(
        &self,
        readings: impl Fn(usize) -> R,
        pipeline: &mut Pipeline<'_>,
        visit: impl FnMut(usize, &Pipeline<'_>),
    ) -> Result<()> {
        self.stream_with(readings, |_| false, pipeline, visit)
    }

    /// The same, on a device that `reboots` before some rows.
    pub fn stream_with<R: AsRef<[f32]>>(
        &self,
        readings: impl Fn(usize) -> R,
        reboots: impl Fn(usize) -> bool,
        pipeline: &mut Pipeline<'_>,
        mut visit: impl FnMut(usize, &Pipeline<'_>),
    ) -> Result<()> {
        for part in &self.parts {
            pipeline.begin_series();
            for index in part.clone() {
                if index % ROWS_PER_POLL == 0 {
                    self.watch.advance(0)?;
                }
                if reboots(index) {
                    pipeline.gap();
                }
                let (readings, mut event) = (readings(index), self.dataset.row(index).event);
                if !self.rewards.admits(event.reward) {
                    event.reward = f32::NAN;
                }
                let row = Row {
                    readings: readings.as_ref(),
                    event,
                };
                let clock = || (self.dataset.time(index), self.dataset.place(index));
                feed(pipeline, row, clock, |pipeline| visit(index, pipeline));
            }
            pipeline.gap();
        }
        Ok(())
    }

    /// Each head's answer to each row, NaN where there is none.
    pub fn answers(&self, pipeline: &mut Pipeline<'_>) -> Result<Vec<Vec<f32>>> {
        let mut answers = vec![vec![f32::NAN; self.dataset.len()]; self.heads.len()];
        self.stream(pipeline, |row, pipeline| {
            for (head, &answer) in pipeline.answers().iter().enumerate() {
                answers[head][row] = self.unwrapped(head, row, answer);
            }
        })?;
        Ok(answers)
    }

    /// An answer on the scale of the outcomes, where a direction does not wrap.
    pub fn unwrapped(&self, head: usize, row: usize, answer: f32) -> f32 {
        let input = &self.inputs[usize::from(self.heads[head].input)];
        if self.heads[head].kind == Head::AVERAGE && input.turn > 0.0 {
            let signal = self.signal(head, row);
            signal + input.change(signal, answer)
        } else {
            answer
        }
    }
}
