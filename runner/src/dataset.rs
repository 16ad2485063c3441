//! Logs in memory, in the form that the predictor takes.

use tinytd::Question;

use crate::heap::Predictor;

/// What a log says of one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    /// The inputs in the model's order, NaN where one is missing. A signal is the last of them.
    pub readings: &'a [f32],
    pub event: Event,
}

impl Row<'_> {
    /// Gives the row to `predictor`, and gives its prediction unless a reading is missing.
    ///
    /// The prediction is made before the row's reward is given.
    pub fn feed(&self, predictor: &mut Predictor) -> Option<f32> {
        let value = predictor.observe(self.readings, self.event.ticks).ok();
        // The predictor counts what it refuses, and learns nothing across it.
        if value.is_some() && predictor.is_learning() {
            if predictor.config().question == Question::Reward {
                predictor.reward(self.event.reward).ok();
            }
            predictor.importance_ratio(self.event.ratio).ok();
        }
        match self.event.link {
            Link::Continues => {}
            Link::Terminated => predictor.terminate(),
            Link::Cut => predictor.gap(),
        }
        value
    }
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

/// Every data row of one or more logs, in order.
#[derive(Clone, Debug)]
pub(crate) struct Dataset {
    columns: usize,
    readings: Vec<f32>,
    events: Vec<Event>,
}

impl Dataset {
    /// An empty set whose rows have `columns` readings.
    pub fn new(columns: usize) -> Self {
        Self {
            columns,
            readings: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Makes room for `rows` more, so that a large log is not held twice while it grows.
    pub fn reserve(&mut self, rows: usize) {
        self.readings.reserve_exact(rows * self.columns);
        self.events.reserve_exact(rows);
    }

    pub fn push(&mut self, row: Row<'_>) {
        assert_eq!(row.readings.len(), self.columns);
        self.readings.extend_from_slice(row.readings);
        self.events.push(row.event);
    }

    /// Marks that no row follows from the last one, unless its episode ended there.
    pub fn cut(&mut self) {
        if let Some(last) = self
            .events
            .last_mut()
            .filter(|last| last.link == Link::Continues)
        {
            last.link = Link::Cut;
        }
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
