//! A first pass over a file, which finds what each column holds.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::args::{Format, LogArgs};
use super::clock::Clock;
use super::columns::{Column, Form, Time};
use super::gather::patterns;
use super::layout::Layout;
use super::lines::SAMPLE_LINES;
use super::long::{Long, Replay, Sorted};
use super::number::Numbers;
use super::profile::Profile;
use super::source::Source;
use super::table::Table;
use super::tally::Count;
use super::{MAX_READINGS, MAX_ROWS, names, stamps};

/// The rows that show which way a log's clock runs.
const GLANCED_ROWS: u64 = 1000;

/// Refuses logs of so many `lines` that they cannot be held, before any is parsed.
pub(super) fn check_length(lines: u64) -> Result<()> {
    ensure!(
        lines <= MAX_ROWS + SAMPLE_LINES as u64,
        "{lines} lines are over the limit of {MAX_ROWS} rows; use a part of them"
    );
    Ok(())
}

/// What one file holds.
pub(super) struct Survey {
    pub source: Source,
    pub format: Format,
    /// What `--time` and `--series` say, or for a long table what they mean once it is pivoted.
    pub time: Option<String>,
    pub series: Option<String>,
    pub layout: Layout,
    pub rows: u64,
    /// The rows whose time is not later than that of the row before, and those where it is earlier.
    pub stalls: u64,
    pub rewinds: u64,
    pub profiles: Vec<Profile>,
    /// What is known of the decimal mark after the last row.
    pub numbers: Option<Numbers>,
    /// The lines that were not whole rows.
    pub counts: Vec<Count>,
    pub sorted: Option<Arc<Sorted>>,
    /// Whether the newest row is first, so that the file is read from its end.
    pub is_reversed: bool,
}

impl Survey {
    pub fn of(
        source: Source,
        format: &Format,
        time: Option<&str>,
        series: Option<&str>,
    ) -> Result<Self> {
        let mut survey = Self::glance(source, format, time, series)?;
        check_length(survey.source.count_lines()?)?;
        survey.scan()?;
        if survey.format.pivot.is_some() && survey.rows > 0 {
            survey.pivot()?;
        }
        Ok(survey)
    }

    /// What the first rows show.
    pub fn glance(
        mut source: Source,
        format: &Format,
        time: Option<&str>,
        series: Option<&str>,
    ) -> Result<Self> {
        let mut format = format.clone();
        format.expected_name = format.values.clone().or(format.expected_name);
        source.spool(&format)?;
        let mut survey = Self {
            layout: Layout::of_file(&source, &format)?,
            time: time.map(str::to_owned),
            series: series.map(str::to_owned),
            rows: 0,
            stalls: 0,
            rewinds: 0,
            profiles: Vec::new(),
            numbers: None,
            counts: Vec::new(),
            sorted: None,
            is_reversed: false,
            source,
            format,
        };
        survey.scan_to(GLANCED_ROWS)?;
        survey.is_reversed = stamps::is_newest_first(&survey.profiles);
        Ok(survey)
    }

    /// Takes over what was added to `args` since the survey, and scans again if that matters.
    pub fn amend(&mut self, args: &LogArgs) -> Result<()> {
        let (own, given) = (&mut self.format, &args.format);
        self.time = self.time.take().or(args.time.clone());
        let has_series = self.series.is_some() || args.series.is_none();
        if has_series && (&own.missing, &own.words) == (&given.missing, &given.words) {
            return Ok(());
        }
        (own.missing, own.words) = (given.missing.clone(), given.words.clone());
        self.series = self.series.take().or(args.series.clone());
        self.scan()
    }

    /// The file again, from its first row.
    pub fn open(&self) -> Result<Table> {
        let (name, layout) = (&self.source.name, self.layout.clone());
        let mut table = match (&self.sorted, self.source.as_frame()) {
            (Some(sorted), _) => {
                Table::gathered(name, Replay(sorted.clone(), 0), layout, &self.format)
            }
            (None, Some(frame)) => Table::of_frame(name, frame, layout, &self.format),
            (None, None) => {
                let mut lines = self.source.lines(&self.format)?;
                while self.numbers.is_none() && lines.grow_sample()? {}
                if self.is_reversed {
                    lines.sort_from(layout.start, |line| Reverse(line.number))?;
                } else if layout.is_line_protocol() {
                    lines.sort_from(0, patterns::place_of_point)?;
                }
                Table::new(name, lines, layout, &self.format)
            }
        };
        table.numbers = self.numbers.clone().unwrap_or(table.numbers);
        table.reversed_rows = (self.is_reversed && self.sorted.is_none()).then_some(self.rows);
        table.series_column = self.series_column().unwrap_or(None);
        Ok(table)
    }

    /// Profiles every column.
    pub fn scan(&mut self) -> Result<()> {
        self.scan_to(u64::MAX)
    }

    fn scan_to(&mut self, rows: u64) -> Result<()> {
        let mut table = self.open()?;
        let names = &self.layout.names;
        let clock = (0..names.len()).find(|&at| names::suggests_time(names.written(at)));
        let mut profiles = (0..names.len())
            .map(|at| Profile::new(names, at))
            .collect_vec();
        let mut before = None;
        (self.stalls, self.rewinds) = (0, 0);
        while table.row < rows && table.advance()? {
            ensure!(
                table.row <= MAX_ROWS
                    && (table.gather.is_none() || table.row * names.len() as u64 <= MAX_READINGS),
                "it has more than the limit of {MAX_ROWS} rows, or {MAX_READINGS} rows times names; use a part of it"
            );
            if !table.is_usable() {
                continue;
            }
            for profile in &mut profiles {
                profile.add(&mut table);
            }
            // A date and a time of day add up to the time, and no unit is needed here.
            let stamps = profiles.iter().filter(|profile| profile.is_time());
            let time: Option<f64> = stamps.filter_map(|stamp| stamp.value).sum1();
            let time = time.or(clock.and_then(|clock| profiles[clock].value));
            let stalls = time.is_some() && time <= before;
            self.rewinds += u64::from(stalls && time < before);
            (before, self.stalls) = (time.or(before), self.stalls + u64::from(stalls));
            for profile in &mut profiles {
                profile.step(table.series, stalls);
            }
        }
        for (profile, affixes) in profiles.iter_mut().zip(&table.layout.affixes) {
            profile.unit = affixes
                .clone()
                .map(|it| it.unit)
                .filter(|it| !it.is_empty());
        }
        (self.rows, self.counts, self.profiles) = (table.row, table.counts(), profiles);
        (self.layout, self.numbers) = (table.layout, Some(table.numbers));
        Ok(())
    }

    /// Turns from the rows of a long table to the rows that its readings make.
    pub fn pivot(&mut self) -> Result<()> {
        let (time, series) = (self.likely_time()?, self.series_column()?);
        let table = self.open()?;
        let clock = time.as_ref().map(|time| self.clock(&table, time));
        let keys = time.iter().flat_map(Time::columns).map(Column::index);
        let long = Long::new(
            table,
            &self.format,
            keys.chain(series).collect(),
            time.is_some(),
        )?;
        (self.format.pivot, self.format.values) = long.flags();
        let sorted = long.sort(clock)?;
        self.time = time.as_ref().map(Time::flag);
        self.series = series.map(|column| self.layout.names.get(column).to_owned());
        self.layout = Layout::named(Form::LongTable, &sorted.names);
        self.sorted = Some(Arc::new(sorted));
        self.scan()
    }

    /// The clock that `--time` names.
    pub fn given_time(&self) -> Result<Option<Time>> {
        let find = |text| stamps::time(&self.layout.names, &self.profiles, text);
        self.time.as_deref().map(find).transpose()
    }

    /// The columns that are evidently the log's clock.
    pub fn evident_time(&self) -> Option<Time> {
        let is_long = self.format.pivot.is_some() && self.sorted.is_none();
        stamps::evident(&self.layout.names, &self.profiles, is_long)
    }

    pub fn likely_time(&self) -> Result<Option<Time>> {
        Ok(self.given_time()?.or_else(|| self.evident_time()))
    }

    /// The column that `--series` names.
    pub fn series_column(&self) -> Result<Option<usize>> {
        let find = |text| self.layout.names.find(text, "--series");
        self.series.as_deref().map(find).transpose()
    }

    /// The column that the user of `flag` means.
    pub fn find(&self, text: &str, flag: &str) -> Result<&Profile> {
        Ok(&self.profiles[self.layout.names.find(text, flag)?])
    }

    pub fn profile(&self, column: &Column) -> &Profile {
        &self.profiles[column.index()]
    }

    /// The number of columns, but for empty ones with no name at the end of the rows.
    pub fn width(&self) -> usize {
        let is_used = |it: &Profile| it.filled() > 0 || !it.written().is_empty();
        let last = self.profiles.iter().rposition(is_used);
        last.map_or(0, |last| last + 1)
    }

    /// A clock for the reopened file, which knows all that its dates show of their order.
    pub fn clock(&self, table: &Table, time: &Time) -> Clock {
        let mut clock = Clock::new(table, time, &self.format);
        if self.format.date_order.is_none() {
            clock.orders = self.profiles[clock.dates()].date_orders();
        }
        clock
    }
}
