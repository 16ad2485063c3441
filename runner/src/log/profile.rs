//! What one column holds, and how it moves from row to row.

use std::f64::consts::TAU;

use itertools::Itertools;
use tinytd::pipeline::is_fault_code;

use super::columns::Column;
use super::moment::Moment;
use super::names::{self, Names, has_word, loose};
use super::number::{self, NoNumber};
use super::table::Table;
use super::tally::{excerpt, list};

/// The most labels that are told apart in one column.
pub(super) const MAX_LABELS: usize = 32;

/// The fewest steps that show a pattern.
const ENOUGH_STEPS: u64 = 20;

/// A full turn, in degrees and in radians.
const TURNS: [f64; 2] = [360.0, TAU];

const DIRECTIONS: &str = "dir direction heading yaw azimuth bearing course angle phase wd";
const QUANTITIES: &str =
    "rate speed rpm temp temperature power w current a voltage v load vibration";

/// What one column holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Profile {
    pub column: Column,
    /// Its name as the header has it, unless the log has no header.
    written: Option<String>,
    /// The unit that its cells state.
    pub unit: Option<String>,
    /// Cells with a number or a flag, and how many of them are flags such as `True`.
    pub numbers: u64,
    pub flags: u64,
    pub times: u64,
    pub texts: u64,
    pub missing: u64,
    /// The two least and the two greatest different numbers, outermost first.
    pub least: [f64; 2],
    pub greatest: [f64; 2],
    /// The cells that hold the very least and the very greatest.
    at_ends: [u64; 2],
    pub sum: f64,
    pub has_fractions: bool,
    has_zero: bool,
    /// The first texts and flags, with their counts.
    pub labels: Vec<(String, u64)>,
    pub has_more_labels: bool,
    /// The first time.
    pub moment: Option<Moment>,
    /// Dates that are valid under each `DateOrder`.
    pub valid_dates: [u64; 3],
    /// The first row with a value, the latest, and the most rows from one to the next.
    pub first_row: u64,
    pub last_row: u64,
    pub longest_wait: u64,
    /// The present row's number or time, or a number that stands for its text.
    pub value: Option<f64>,
    pub steps: Steps,
    /// The last value of each series.
    last: Vec<Option<Last>>,
    last_text: String,
    changes_of_text: u64,
}

#[derive(Clone, Copy, Debug)]
struct Last {
    value: f64,
    /// The step into this value.
    step: f64,
}

/// Counts of the steps from one value to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Steps {
    pub all: u64,
    pub rises: u64,
    pub falls: u64,
    /// Those of exactly 1, and those that are like the one before.
    pub counts_up: u64,
    even: u64,
    /// Changes on a row whose time is not later than that of the row before.
    pub at_stalls: u64,
    /// The sum of their sizes.
    travel: f64,
    /// For each of `TURNS`, those of nearly all of it, and those of about half.
    wraps: [[u64; 2]; 2],
    /// The first whole numbers that were leapt to and straight back from. Each has the count of
    /// such leaps, and of all its rows since the first.
    spikes: Vec<(f64, u64, u64)>,
}

impl Profile {
    pub fn new(names: &Names, index: usize) -> Self {
        Self {
            column: names.column(index),
            written: (!names.is_headerless()).then(|| names.written(index).to_owned()),
            least: [f64::INFINITY; 2],
            greatest: [f64::NEG_INFINITY; 2],
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        &self.column.name
    }

    pub fn written(&self) -> &str {
        self.written.as_deref().unwrap_or("")
    }

    /// Reads the column's cell in the present row.
    pub fn add(&mut self, table: &mut Table) {
        let column = self.column.index();
        self.value = match table.reading(column) {
            Ok(reading) => {
                let cell = table.cell(column);
                if !cell.ends_with(|c: char| c.is_ascii_digit()) && number::flag(cell).is_some() {
                    self.flags += 1;
                    self.add_label(cell);
                }
                // A Unix time needs more digits than a reading has.
                let exact = (reading.abs() > 1e5).then(|| table.number(column).ok());
                Some(self.add_number(exact.flatten().unwrap_or(reading.into())))
            }
            Err(NoNumber::Text) => match Moment::parse(table.cell(column)) {
                Some(moment) => Some(self.add_moment(moment)),
                None => self.add_text(table.cell(column)),
            },
            Err(reason) => {
                self.numbers += u64::from(reason == NoNumber::Ambiguous);
                self.missing += u64::from(reason == NoNumber::Missing);
                None
            }
        };
        if self.value.is_some() {
            self.first_row += if self.first_row == 0 { table.row } else { 0 };
            self.longest_wait = self.longest_wait.max(table.row - self.last_row);
            self.last_row = table.row;
        }
    }

    fn add_number(&mut self, number: f64) -> f64 {
        self.numbers += 1;
        self.sum += number;
        self.has_zero |= number == 0.0;
        self.has_fractions |= number != number as i64 as f64;
        if number < self.least[1] && number != self.least[0] {
            self.at_ends[0] *= u64::from(number > self.least[0]);
            self.least = [number.min(self.least[0]), number.max(self.least[0])];
        }
        if number > self.greatest[1] && number != self.greatest[0] {
            self.at_ends[1] *= u64::from(number < self.greatest[0]);
            self.greatest = [number.max(self.greatest[0]), number.min(self.greatest[0])];
        }
        self.at_ends[0] += u64::from(number == self.least[0]);
        self.at_ends[1] += u64::from(number == self.greatest[0]);
        number
    }

    fn add_moment(&mut self, moment: Moment) -> f64 {
        self.times += 1;
        self.moment.get_or_insert(moment);
        if let Moment::Dated(dates) = moment {
            for (valid, date) in self.valid_dates.iter_mut().zip(dates) {
                *valid += u64::from(date.is_some());
            }
        }
        // Under the wrong order of day and month, most steps still go the right way.
        moment.nanos() as f64
    }

    /// A text stands for the number of times that the text has changed, unless it is a stray one.
    fn add_text(&mut self, text: &str) -> Option<f64> {
        self.texts += 1;
        self.add_label(text);
        let is_new = self.last_text != text;
        text.clone_into(&mut self.last_text);
        self.changes_of_text += u64::from(is_new);
        (self.texts > self.numbers + self.times).then_some(self.changes_of_text as f64)
    }

    fn add_label(&mut self, text: &str) {
        let is_same = |(label, _): &(String, u64)| label.eq_ignore_ascii_case(text);
        match self.labels.iter().position(is_same) {
            Some(at) => self.labels[at].1 += 1,
            None if self.labels.len() < MAX_LABELS => self.labels.push((text.to_owned(), 1)),
            None => self.has_more_labels = true,
        }
    }

    /// Counts the step into the present value. A new series steps from the one before it, so that a
    /// count of its own rows is seen to start again.
    pub fn step(&mut self, series: usize, stalls: bool) {
        let Some(value) = self.value else { return };
        let before = self.last.get(series).or(self.last.last());
        let before = before.copied().flatten();
        let step = before.map_or(0.0, |last| value - last.value);
        let now = Last { value, step };
        self.last.resize(self.last.len().max(series + 1), None);
        self.last[series] = Some(now);
        if let Some(before) = before {
            self.steps.add(before, now, stalls);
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
        self.steps.falls >= 5 && self.steps.falls > 4 * self.steps.rises
    }

    pub fn is_constant(&self) -> bool {
        self.least[0] == self.greatest[0]
    }

    pub fn changes(&self) -> u64 {
        self.steps.rises + self.steps.falls
    }

    /// Whether it goes one way in equal steps, but for lost rows and a rare restart.
    pub fn is_counter(&self) -> bool {
        let steps = &self.steps;
        steps.all >= ENOUGH_STEPS
            && 4 * steps.even >= 3 * steps.all
            && steps.rises.min(steps.falls) <= steps.all / 2000 + 1
    }

    /// Whether it is a column of numbers that only tells when a row was taken.
    pub fn counts_time(&self) -> bool {
        self.counts() == Some("a time")
    }

    /// What a numeric column is, if it only tells where in the log a row stands.
    pub fn counts(&self) -> Option<&'static str> {
        let Steps {
            all, rises, falls, ..
        } = self.steps;
        // A clock starts again at a reboot. One that does so every few rows tells the state.
        let goes_on = rises > 0 && falls <= all / 2000 + u64::from(all > 20);
        let (is_steady, only_rises) = (goes_on && 2 * rises > all, goes_on && falls == 0);
        let is_clock = all >= ENOUGH_STEPS && is_steady && 10 * rises >= 9 * all;
        let (is_time, is_index) = match &self.written {
            None => (is_clock && self.steps.counts_up < all, is_clock),
            // `T` is as often a temperature, and so must rise on most rows.
            Some(name) => (
                (is_steady || (only_rises && name.len() > 2)) && names::suggests_time(name),
                (is_steady || (only_rises && self.steps.counts_up == rises))
                    && names::suggests_index(name),
            ),
        };
        let role = if is_time { "a time" } else { "an index" };
        (self.is_numeric() && (is_time || is_index || self.is_counter())).then_some(role)
    }

    /// Its labels, for a message.
    pub fn label_list(&self) -> String {
        list(self.labels.iter().map(|(label, _)| excerpt(label)))
    }

    /// The orders of day and month that fit the most dates.
    pub fn date_orders(&self) -> [bool; 3] {
        let most = self.valid_dates.iter().max();
        self.valid_dates.map(|valid| Some(&valid) == most)
    }

    /// The numbers that look like codes for a missing reading, and whether each can be nothing else.
    /// They lie far from all the rest, or are leapt to for one row again and again.
    pub fn suspect_codes(&self) -> Vec<(String, bool)> {
        let rest = (self.greatest[1] - self.least[1]).max(0.0);
        let stands_apart = |([end, next], count): ([f64; 2], u64)| {
            // Only the size of a code is fixed: 999 is also written -999.9.
            let is_code = is_fault_code(end.trunc() as f32) || end == -127.0;
            let is_rare = 20 * count < self.numbers && end.fract() == 0.0;
            let is_odd = rest > 0.0 && (is_rare || (end <= -99.0 && next > end));
            let gap = (end - next).abs();
            (gap.is_finite() && ((is_code && gap > rest) || (is_odd && gap > 2.0 * rest)))
                .then_some((end, is_code && rest > 0.0 && gap > 2.0 * rest))
        };
        // A real pulse would not come to the same whole number each time, among fractions.
        let spikes = self.steps.spikes.iter();
        let spikes = spikes.filter(|&&(_, leaps, rows)| leaps > 1 && 4 * leaps >= 3 * rows);
        let spikes = spikes
            .filter(|_| rest > 0.0)
            .map(|it| (it.0, self.has_fractions));
        let ends = [self.least, self.greatest].into_iter().zip(self.at_ends);
        let codes = ends
            .filter_map(stands_apart)
            .chain(spikes)
            .filter(|_| self.is_numeric());
        let typed = |(code, is_sure): (f64, bool)| match code.fract() == 0.0 && code.abs() < 1e15 {
            true => (code.to_string(), is_sure),
            false => ((code as f32).to_string(), is_sure),
        };
        let codes = codes.map(typed).sorted_by_key(|&(_, is_sure)| !is_sure);
        codes.unique_by(|(code, _)| code.clone()).collect()
    }

    /// Whether it is a flag that is set for single rows, or nearly so.
    pub fn is_pulsed(&self) -> bool {
        let is_flag = self.least == [0.0, 1.0] && self.greatest[0] == 1.0;
        is_flag && self.at_ends[1] <= 2 * (self.steps.rises + 1)
    }

    /// Whether it has numbers but no 0, and is empty in most of the `rows`.
    pub fn is_amount(&self, rows: u64) -> bool {
        self.is_numeric() && 2 * self.numbers < rows && !self.has_zero
    }

    /// Whether its name is that of a direction, and not of something like `bearing_rpm`.
    pub fn is_called_direction(&self) -> bool {
        let name = self.name();
        (has_word(name, DIRECTIONS) || loose(name).ends_with("dir")) && !has_word(name, QUANTITIES)
    }

    /// One full turn, if it is a direction.
    pub fn turn(&self) -> f32 {
        let name = self.name();
        let says_degrees = name.contains('°') || has_word(name, "deg degs degree degrees");
        let in_radians = self.least[0].abs().max(self.greatest[0]) < 6.3 && !says_degrees;
        TURNS[usize::from(in_radians)] as f32
    }

    /// Whether it leaps a whole turn, as a direction does. Unless its name says that it is one, it
    /// must do so often, fill the turn, and not rest at 0 as a load does that is switched off.
    pub fn wraps(&self) -> bool {
        let (low, high, in_radians) = (self.least[0], self.greatest[0], self.turn() < 7.0);
        let (turn, [whole, half]) = (
            f64::from(self.turn()),
            self.steps.wraps[usize::from(in_radians)],
        );
        let fills =
            |start: f64| (low - start).abs().max((high - start - turn).abs()) < turn / 100.0;
        let is_within = low >= -0.51 * turn && high <= 1.01 * turn && high - low <= 1.001 * turn;
        let rests = 4 * self.at_ends[0] > self.numbers;
        let is_evident = whole > 2 + half && (fills(0.0) || fills(-turn / 2.0)) && !rests;
        let may_be_one = self.is_numeric() && is_within && (self.has_fractions || !in_radians);
        may_be_one && whole > 0 && (is_evident || self.is_called_direction())
    }
}

impl Steps {
    fn add(&mut self, before: Last, now: Last, stalls: bool) {
        // A counter of 8 bits or more goes on through its wrap.
        let wraps = now.value == 0.0
            && before.step == 1.0
            && before.value >= 255.0
            && (before.value as u64).wrapping_add(1).is_power_of_two();
        let step = if wraps { 1.0 } else { now.step };
        let size = step.abs();
        let rounding = now.value.abs().min(1e5) * 4.0 * f64::from(f32::EPSILON);
        self.all += 1;
        // The step out of a spike undoes the step into it, which dwarfs all that went before.
        let leap = before.step.abs();
        let is_spike =
            (step + before.step).abs() < leap / 10.0 && leap * self.all as f64 > 20.0 * self.travel;
        let is_spike = is_spike && now.value != 0.0 && before.value.fract() == 0.0;
        let has_room = self.spikes.len() < 4;
        match self.spikes.iter_mut().find(|it| it.0 == before.value) {
            Some((_, leaps, rows)) => (*leaps, *rows) = (*leaps + u64::from(is_spike), *rows + 1),
            None if is_spike && has_room => self.spikes.push((before.value, 1, 1)),
            None => {}
        }
        if step == 0.0 {
            return;
        }
        self.travel += size;
        self.rises += u64::from(step > 0.0);
        self.falls += u64::from(step < 0.0);
        self.counts_up += u64::from(step == 1.0);
        self.even += u64::from((step - before.step).abs() <= rounding);
        self.at_stalls += u64::from(stalls);
        for (turn, [whole, half]) in TURNS.into_iter().zip(&mut self.wraps) {
            *whole += u64::from(size > 0.8 * turn);
            *half += u64::from((size - turn / 2.0).abs() < 0.15 * turn);
        }
    }
}
