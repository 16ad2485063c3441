//! A first pass over a file, which finds what each column holds.

use anyhow::{Result, ensure};

use super::args::Format;
use super::clock::Clock;
use super::columns::Time;
use super::gather::{Form, Long, Records, Sorted};
use super::layout::Layout;
use super::number::Numbers;
use super::profile::Profile;
use super::series::Series;
use super::source::Source;
use super::table::{Table, grow_sample, layout_of_file};
use super::tally::{Count, excerpt};
use super::{MAX_READINGS, MAX_ROWS, choose, names};

/// What one file holds.
pub(super) struct Survey {
    pub source: Source,
    pub format: Format,
    /// What `--time` and `--series` say, or for a long table what they mean once it is pivoted.
    pub time: Option<String>,
    pub series: Option<String>,
    pub layout: Layout,
    pub rows: u64,
    /// The rows whose time is not later than that of the row before.
    pub stalls: u64,
    pub profiles: Vec<Profile>,
    /// What is known of the decimal mark after the last row.
    pub numbers: Option<Numbers>,
    /// The lines that were not whole rows.
    pub counts: Vec<Count>,
    pub sorted: Option<Sorted>,
}

impl Survey {
    pub fn of(
        mut source: Source,
        format: &Format,
        time: Option<&str>,
        series: Option<&str>,
    ) -> Result<Self> {
        let mut format = format.clone();
        format.expected_name = format.values.clone().or(format.expected_name);
        let mut survey = Self {
            layout: layout_of_file(&mut source, &format)?,
            time: time.map(str::to_owned),
            series: series.map(str::to_owned),
            rows: 0,
            stalls: 0,
            profiles: Vec::new(),
            numbers: None,
            counts: Vec::new(),
            sorted: None,
            source,
            format,
        };
        survey.scan()?;
        if survey.format.pivot.is_some() && survey.rows > 0 {
            survey.pivot()?;
        }
        Ok(survey)
    }

    /// The file again, from its first row.
    pub fn open(&mut self) -> Result<Table> {
        let (name, layout) = (&self.source.name.clone(), self.layout.clone());
        let mut table = match &self.sorted {
            Some(sorted) => Table::gathered(name, sorted.clone(), layout, &self.format),
            None => {
                let mut lines = self.source.lines(&self.format)?;
                while self.numbers.is_none() && grow_sample(&mut lines)? {}
                Table::new(name, lines, layout, &self.format)
            }
        };
        table.numbers = self.numbers.clone().unwrap_or(table.numbers);
        Ok(table)
    }

    /// Profiles every column.
    pub fn scan(&mut self) -> Result<()> {
        let mut table = self.open()?;
        let names = &self.layout.names;
        let mut series = Series::new(self.series.as_ref().and_then(|text| names.meant(text)));
        let clock = (0..names.len()).find(|&at| names::suggests_time(names.written(at)));
        let (mut profiles, mut before) = (vec![Profile::new(); names.len()], None);
        self.stalls = 0;
        while table.advance()? {
            ensure!(
                table.row <= MAX_ROWS
                    && (table.gather.is_none() || table.row * names.len() as u64 <= MAX_READINGS),
                "it has more than the limit of {MAX_ROWS} rows, or {MAX_READINGS} rows times names; use a part of it"
            );
            if !table.is_whole || !series.advance(&table)? {
                continue;
            }
            for (column, profile) in profiles.iter_mut().enumerate() {
                profile.add(&mut table, column);
            }
            // A date and a time of day add up to the time, and no unit is needed here.
            let stamps = profiles.iter().filter(|profile| profile.is_time());
            let time = stamps
                .filter_map(|stamp| stamp.value)
                .reduce(|date, time| date + time);
            let time = time.or(clock.and_then(|clock| profiles[clock].value));
            let stalls = time.is_some() && time <= before;
            (before, self.stalls) = (time.or(before), self.stalls + u64::from(stalls));
            for profile in &mut profiles {
                profile.step(series.present, before.unwrap_or(0.0), stalls);
            }
        }
        (self.rows, self.counts, self.profiles) = (table.row, table.counts(), profiles);
        (self.layout, self.numbers) = (table.layout, Some(table.numbers));
        Ok(())
    }

    /// Turns from the rows of a long table to the rows that its readings make.
    pub fn pivot(&mut self) -> Result<()> {
        let time = choose::given_time(self)?.or_else(|| choose::evident_time(self));
        let names = self.layout.names.clone();
        let series = self
            .series
            .as_ref()
            .map(|text| names.find(text, "--series"))
            .transpose()?;
        let table = self.open()?;
        let mut clock = time.as_ref().map(|time| self.clock(&table, time));
        clock.iter_mut().for_each(Clock::guess_unit);
        let keys: Vec<_> = time
            .iter()
            .flat_map(Time::columns)
            .map(|key| key.number - 1)
            .collect();
        let long = Long::new(table, &self.format, &keys, series)?;
        (self.format.pivot, self.format.values) = long.flags();
        let mut sorted = long.sort(clock, Series::new(series))?;
        self.time = time.as_ref().map(Time::flag);
        self.series = series.map(|column| names.get(column).to_owned());
        self.layout = Layout::named(Form::LongTable, sorted.names()?);
        self.sorted = Some(sorted);
        self.scan()
    }

    /// The number of columns, but for empty ones with no name at the end of the rows.
    pub fn width(&self) -> usize {
        let names = &self.layout.names;
        let is_used =
            |&index: &usize| self.profiles[index].filled() > 0 || !names.written(index).is_empty();
        (0..names.len()).rfind(is_used).map_or(0, |last| last + 1)
    }

    /// A column's name, for a message.
    pub fn name(&self, index: usize) -> String {
        excerpt(self.layout.names.get(index))
    }

    /// A clock for the reopened file, which knows all that its dates show of their order.
    pub fn clock(&self, table: &Table, time: &Time) -> Clock {
        let parts = time
            .parts()
            .into_iter()
            .map(|(column, part)| (column.number - 1, part));
        self.inform(Clock::new(
            table,
            time.column.number - 1,
            parts.collect(),
            &self.format,
        ))
    }

    /// Tells `clock` the orders of day and month that fit this file.
    pub fn inform(&self, mut clock: Clock) -> Clock {
        if self.format.date_order.is_none() {
            clock.orders = self.profiles[clock.dates()].date_orders();
        }
        clock
    }
}
