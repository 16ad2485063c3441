//! Parts a task's rows into those to learn from and those to judge on.

use std::ops::Range;

use itertools::Itertools;
use tinytd::pipeline::Head;

use super::Task;

/// Of so many events, some fall on each side of any split in time.
const MANY_EVENTS: usize = 40;
/// The run that leads to an event starts so many windows before it.
const RUN_WINDOWS: f64 = 2.0;

type Sides = [Vec<Range<usize>>; 2];

impl Task<'_> {
    /// Its early rows, which are so many `percent`, and the rest. Where that would leave either side
    /// short of its share of a few events, the runs that lead to some of them change sides.
    pub fn split(&self, percent: usize) -> Sides {
        let sides = self.split_in_time(percent);
        let heads = (0..self.heads.len()).filter(|&head| self.heads[head].kind == Head::CHANCE);
        let rarest = (heads.map(|head| (head, self.onsets(head).collect_vec())))
            .filter(|(_, onsets)| (2..MANY_EVENTS).contains(&onsets.len()))
            .min_by_key(|(_, onsets)| onsets.len());
        match rarest {
            Some((head, onsets)) if !self.has_many_series() => {
                self.share_events(sides, (head, &onsets), percent)
            }
            _ => sides,
        }
    }

    /// The rows at which a window's event begins.
    pub fn onsets(&self, head: usize) -> impl Iterator<Item = usize> {
        self.rows().filter(move |&row| {
            self.is_event(head, row) && (self.starts_run(row) || !self.is_event(head, row - 1))
        })
    }

    fn share_events(
        &self,
        sides: Sides,
        (head, onsets): (usize, &[usize]),
        percent: usize,
    ) -> Sides {
        let is_early = |row: &usize| sides[0].iter().any(|part| part.contains(row));
        let (early, late): (Vec<usize>, Vec<usize>) = onsets.iter().copied().partition(is_early);
        let wanted = ((onsets.len() * percent + 50) / 100).clamp(1, onsets.len() - 1);
        if !early.is_empty() && !late.is_empty() && early.len().abs_diff(wanted) <= onsets.len() / 5
        {
            return sides;
        }
        let (moved, side) = match early.len() > wanted {
            true => (&early[wanted..], 1),
            false => (&late[..wanted - early.len()], 0),
        };
        let Some((&first, &last)) = moved.first().zip(moved.last()) else {
            return sides;
        };
        let before = onsets.iter().rfind(|&&onset| onset < first);
        let start = first.saturating_sub((RUN_WINDOWS * self.length(head)) as usize);
        let runs = start.max(before.map_or(0, |onset| onset + 1))..last + 1;
        let side_of = |row: &usize| {
            if runs.contains(row) {
                side
            } else {
                usize::from(!is_early(row))
            }
        };
        let mut shared = Sides::default();
        for part in &self.parts {
            for (side, mut rows) in &part.clone().chunk_by(side_of) {
                let start = rows.next().unwrap_or(part.start);
                shared[side].push(start..rows.last().unwrap_or(start) + 1);
            }
        }
        shared
    }

    /// Many series are kept whole. A few devices are each split, and a few files follow one another.
    fn split_in_time(&self, percent: usize) -> [Vec<Range<usize>>; 2] {
        let each = self.loaded.columns.series.is_some() && !self.has_many_series();
        let mut left = self.len() * percent / 100;
        let [mut early, mut late] = [Vec::new(), Vec::new()];
        for (index, part) in self.parts.iter().enumerate() {
            let taken = match part.len() {
                length if each => length * percent / 100,
                length if !self.has_many_series() => length.min(left),
                length if index == 0 || (2 * left > length && index + 1 < self.parts.len()) => {
                    length
                }
                _ => 0,
            };
            left = if taken == 0 {
                0
            } else {
                left.saturating_sub(taken)
            };
            early.push(part.start..part.start + taken);
            late.push(part.start + taken..part.end);
        }
        [early, late].map(|parts| parts.into_iter().filter(|part| !part.is_empty()).collect())
    }
}
