//! Logs in memory, in the form that the predictor takes.

use std::ops::Range;

/// What a log says of one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    /// The inputs in the model's order, NaN where one is missing. The signals come last.
    pub readings: &'a [f32],
    pub event: Event,
}

/// All of a row but its readings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Event {
    /// The time in the model's ticks, wrapping as a device's clock does. 0 without a time column.
    pub ticks: u32,
    /// The reward that followed this row: NaN where it is missing, 0 without a reward column.
    pub reward: f32,
    /// Target over behaviour probability of the action taken here: NaN where missing, 1 on-policy.
    pub ratio: f32,
    /// What comes after this row.
    pub link: Link,
}

/// How a row is joined to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// The next row follows from this one.
    Continues,
    /// The episode ended: nothing follows.
    Terminated,
    /// What followed was not logged: a truncated episode, or the end of a file.
    Cut,
}

/// Every data row of one or more logs: series by series, each in order.
#[derive(Clone, Debug)]
pub(crate) struct Dataset {
    columns: usize,
    readings: Vec<f32>,
    events: Vec<Event>,
    times: Vec<u64>,
    /// The first row of each series but the first.
    starts: Vec<usize>,
    /// If its values are held, the ticks between the rows that it was filled in with.
    pub step: Option<u32>,
}

impl Dataset {
    /// An empty set whose rows have `columns` readings.
    pub fn new(columns: usize) -> Self {
        Self {
            columns,
            readings: Vec::new(),
            events: Vec::new(),
            times: Vec::new(),
            starts: Vec::new(),
            step: None,
        }
    }

    /// Makes room for `rows` more, so that a large log is not held twice while it grows.
    pub fn reserve(&mut self, rows: usize) {
        self.readings.reserve_exact(rows * self.columns);
        self.events.reserve_exact(rows);
        self.times.reserve_exact(rows);
    }

    /// Adds a row whose ticks have never wrapped.
    #[cfg(test)]
    pub fn push(&mut self, row: Row<'_>) {
        self.push_at(row, row.event.ticks.into());
    }

    /// Adds a row, with its ticks before they wrap.
    pub fn push_at(&mut self, row: Row<'_>, time: u64) {
        assert_eq!(row.readings.len(), self.columns);
        self.readings.extend_from_slice(row.readings);
        self.events.push(row.event);
        self.times.push(time);
    }

    /// Makes the next row the first of a series.
    pub fn begin_series(&mut self) {
        self.starts.extend((self.len() > 0).then_some(self.len()));
    }

    /// Marks that no row follows from `row`, unless its episode ended there.
    pub fn cut_after(&mut self, row: usize) {
        if self.events[row].link == Link::Continues {
            self.events[row].link = Link::Cut;
        }
    }

    /// Sorts the rows by the series that each is a member of. If series `end`, the last row of
    /// each is terminal.
    pub fn group(&mut self, members: &[u32], end: bool) {
        let mut order: Vec<_> = (0..self.len() as u32).collect();
        order.sort_by_key(|&row| members[row as usize]);
        let member = |at: usize| members[order[at] as usize];
        self.starts = (1..self.len())
            .filter(|&at| member(at - 1) != member(at))
            .collect();
        // Each cycle of the permutation is followed in place, so that no row is held twice.
        for start in 0..order.len() {
            let mut at = start;
            loop {
                let from = std::mem::replace(&mut order[at], at as u32) as usize;
                if from == start || from == at {
                    break;
                }
                self.events.swap(at, from);
                self.times.swap(at, from);
                for column in 0..self.columns {
                    self.readings
                        .swap(at * self.columns + column, from * self.columns + column);
                }
                at = from;
            }
        }
        for rows in self
            .series()
            .into_iter()
            .filter(|rows| end && !rows.is_empty())
        {
            self.events[rows.end - 1].link = Link::Terminated;
        }
    }

    /// Gives each row the next one's value of a `column`. The last of a series keeps its own.
    pub fn move_up(&mut self, column: usize) {
        for rows in self.series() {
            for row in rows.start + 1..rows.end {
                self.readings[(row - 1) * self.columns + column] =
                    self.readings[row * self.columns + column];
            }
        }
    }

    /// The rows of each series, in the order of their first rows in the logs.
    pub fn series(&self) -> Vec<Range<usize>> {
        let starts = [0].into_iter().chain(self.starts.iter().copied());
        let ends = self.starts.iter().copied().chain([self.len()]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    /// A row's ticks before they wrap. Dates count from 1970, and a negative time from 2⁶⁴.
    pub fn time(&self, row: usize) -> u64 {
        self.times[row]
    }

    /// The rows of a row's series that come before it.
    pub fn place(&self, row: usize) -> u64 {
        let earlier = &self.starts[..self.starts.partition_point(|&start| start <= row)];
        (row - earlier.last().unwrap_or(&0)) as u64
    }

    /// Readings in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        Row {
            readings: &self.readings[index * self.columns..][..self.columns],
            event: self.events[index],
        }
    }
}
