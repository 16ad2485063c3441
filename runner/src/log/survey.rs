//! A first pass over a file, which finds what each column holds.

use anyhow::{Result, ensure};

use super::MAX_ROWS;
use super::args::Format;
use super::clock::Clock;
use super::layout::Layout;
use super::moment::Moment;
use super::number::{self, NoNumber, Numbers};
use super::source::Source;
use super::table::Table;
use super::tally::Count;

/// The most labels that are told apart in one column.
pub(super) const MAX_LABELS: usize = 32;

/// What one file holds.
pub(super) struct Survey {
    pub layout: Layout,
    pub rows: u64,
    pub profiles: Vec<Profile>,
    /// What is known of the decimal mark after the last row.
    pub numbers: Numbers,
    /// The lines that were not whole rows.
    pub counts: Vec<Count>,
}

/// What one column holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Profile {
    /// Cells with a number or a flag, and how many of them are flags such as `True`.
    pub numbers: u64,
    pub flags: u64,
    pub times: u64,
    pub texts: u64,
    pub missing: u64,
    /// The two least and the two greatest different numbers, outermost first.
    pub least: [f64; 2],
    pub greatest: [f64; 2],
    pub sum: f64,
    /// Steps from one number to the next that go up, go up by exactly 1, and go down.
    pub rises: u64,
    pub counts_up: u64,
    pub falls: u64,
    previous: Option<f64>,
    /// The first texts and flags, with their counts.
    pub labels: Vec<(String, u64)>,
    pub has_more_labels: bool,
    /// The first time.
    pub moment: Option<Moment>,
    /// Dates that are valid under each `DateOrder`.
    pub valid_dates: [u64; 3],
}

impl Survey {
    pub fn of(source: &mut Source, format: &Format) -> Result<Self> {
        let mut table = Table::open(&source.name.clone(), source.lines(format)?, format)?;
        let empty = Profile {
            least: [f64::INFINITY; 2],
            greatest: [f64::NEG_INFINITY; 2],
            ..Profile::default()
        };
        let mut profiles = vec![empty; table.layout.names.len()];
        while table.advance()? {
            ensure!(
                table.row <= MAX_ROWS,
                "it has more rows than the limit of {MAX_ROWS}; use a part of it"
            );
            if table.is_whole {
                for (column, profile) in profiles.iter_mut().enumerate() {
                    profile.add(&mut table, column);
                }
            }
        }
        Ok(Self {
            rows: table.row,
            counts: table.counts().collect(),
            layout: table.layout,
            numbers: table.numbers,
            profiles,
        })
    }

    /// The number of columns, but for empty ones with no name at the end of the rows.
    pub fn width(&self) -> usize {
        let names = &self.layout.names;
        let is_used =
            |&index: &usize| self.profiles[index].filled() > 0 || !names.written(index).is_empty();
        (0..names.len()).rfind(is_used).map_or(0, |last| last + 1)
    }

    /// A clock for the reopened file, which knows all that its dates show of their order.
    pub fn clock(
        &self,
        table: &Table,
        column: usize,
        date: Option<usize>,
        format: &Format,
    ) -> Clock {
        let mut clock = Clock::new(table, column, date, format);
        if format.date_order.is_none() {
            clock.orders = self.profiles[date.unwrap_or(column)].date_orders();
        }
        clock
    }

    /// The file again, from its first row.
    pub fn reopen(&self, source: &mut Source, format: &Format) -> Result<Table> {
        let lines = source.lines(format)?;
        let mut table = Table::new(&source.name, lines, self.layout.clone(), format, None);
        table.numbers = self.numbers.clone();
        Ok(table)
    }
}

impl Profile {
    fn add(&mut self, table: &mut Table, column: usize) {
        match table.reading(column) {
            Ok(reading) => {
                let cell = table.cell(column);
                if !cell.ends_with(|c: char| c.is_ascii_digit()) && number::flag(cell).is_some() {
                    self.flags += 1;
                    self.add_label(cell);
                }
                // A Unix time needs more digits than a reading has.
                let exact = (reading.abs() > 1e5).then(|| table.number(column).ok());
                self.add_number(exact.flatten().unwrap_or(reading.into()));
            }
            Err(NoNumber::Ambiguous) => self.numbers += 1,
            Err(NoNumber::Missing) => self.missing += 1,
            Err(NoNumber::Text) => match Moment::parse(table.cell(column)) {
                Some(moment) => self.add_moment(moment),
                None => {
                    self.texts += 1;
                    self.add_label(table.cell(column));
                }
            },
        }
    }

    fn add_number(&mut self, number: f64) {
        self.numbers += 1;
        self.sum += number;
        if number < self.least[1] && number != self.least[0] {
            self.least = [number.min(self.least[0]), number.max(self.least[0])];
        }
        if number > self.greatest[1] && number != self.greatest[0] {
            self.greatest = [number.max(self.greatest[0]), number.min(self.greatest[0])];
        }
        self.step_to(number);
    }

    fn step_to(&mut self, number: f64) {
        if let Some(previous) = self.previous.replace(number) {
            self.rises += u64::from(number > previous);
            self.counts_up += u64::from(number == previous + 1.0);
            self.falls += u64::from(number < previous);
        }
    }

    fn add_moment(&mut self, moment: Moment) {
        self.times += 1;
        self.moment.get_or_insert(moment);
        // Under the wrong order of day and month, most steps still go the right way.
        let nanos = match moment {
            Moment::Dated(dates) => dates.into_iter().flatten().next().unwrap_or(0),
            Moment::Elapsed(nanos) | Moment::OfDay(nanos) | Moment::Sixtieths(nanos) => nanos,
        };
        self.step_to(nanos as f64);
        if let Moment::Dated(dates) = moment {
            for (valid, date) in self.valid_dates.iter_mut().zip(dates) {
                *valid += u64::from(date.is_some());
            }
        }
    }

    fn add_label(&mut self, text: &str) {
        let known = self
            .labels
            .iter()
            .position(|(label, _)| label.eq_ignore_ascii_case(text));
        match known {
            Some(at) => self.labels[at].1 += 1,
            None if self.labels.len() < MAX_LABELS => self.labels.push((text.to_owned(), 1)),
            None => self.has_more_labels = true,
        }
    }

    /// Cells that are not missing.
    pub fn filled(&self) -> u64 {
        self.numbers + self.times + self.texts
    }

    pub fn is_numeric(&self) -> bool {
        self.numbers > 0 && self.numbers >= self.times + self.texts
    }

    /// Whether the column holds dates or times of day.
    pub fn is_time(&self) -> bool {
        2 * self.times > self.filled()
    }

    /// Whether nearly every step goes down.
    pub fn runs_backwards(&self) -> bool {
        self.falls >= 5 && self.falls > 4 * self.rises
    }

    pub fn is_constant(&self) -> bool {
        self.least[0] == self.greatest[0]
    }

    /// A number at one end of the range that looks like a code for a missing reading.
    pub fn suspect_code(&self) -> Option<f64> {
        const CODES: [f64; 14] = [
            -99.0,
            -127.0,
            -999.0,
            -9999.0,
            -99999.0,
            -999.9,
            -999.99,
            -32768.0,
            999.9,
            9999.0,
            99999.0,
            32767.0,
            65535.0,
            4294967295.0,
        ];
        let stands_apart = |[end, next]: [f64; 2], far_end: f64| {
            let is_code = CODES.iter().any(|&code| code as f32 == end as f32);
            (is_code && (end - next).abs() > (next - far_end).abs()).then_some(end)
        };
        let low = stands_apart(self.least, self.greatest[0]);
        low.or(stands_apart(self.greatest, self.least[0]))
            .filter(|_| !self.is_constant())
    }

    /// The orders of day and month that fit the most dates.
    pub fn date_orders(&self) -> [bool; 3] {
        let most = self.valid_dates.iter().max();
        self.valid_dates.map(|valid| Some(&valid) == most)
    }
}
