//! How soon surprise shows a fault in the signal's sensor, and how often it fires without one.

use std::ops::Range;

use super::{Log, logs, predictions};
use crate::support::{column, mean};

/// The levels above which an alarm is raised.
const LEVELS: [f64; 2] = [1.0, 2.0];
/// Each fault is begun at this many rows, evenly spread over the held-out part, one run for each.
const ONSETS: usize = 8;
/// A fault is missed unless an alarm comes within this many horizons.
const PATIENCE: f64 = 10.0;

#[derive(Clone, Copy)]
enum Fault {
    /// The reading stays as it was.
    Stuck,
    /// It is offset by two of the training rows' standard deviations.
    Step,
    /// It moves three times as far from where it was.
    Gain,
}

const FAULTS: [Fault; 3] = [Fault::Stuck, Fault::Step, Fault::Gain];

impl Fault {
    /// What is read for a true `value`, given the `last` before the fault.
    fn reading(self, value: f64, last: f64, deviation: f64) -> f64 {
        match self {
            Self::Stuck => last,
            Self::Step => value + 2.0 * deviation,
            Self::Gain => last + 3.0 * (value - last),
        }
    }

    /// `log` up to the end of `rows`, in which its signal has this fault.
    fn inject(self, log: &Log, rows: &Range<usize>) -> String {
        let signal = column(&log.text, &log.signal);
        let training = &signal[..signal.len() * 7 / 10];
        let centre = mean(training.iter().copied());
        let deviation = mean(training.iter().map(|value| (value - centre).powi(2))).sqrt();
        let mut lines: Vec<_> = log
            .text
            .lines()
            .take(1 + rows.end)
            .map(String::from)
            .collect();
        let place = lines[0].split(',').position(|name| name == log.signal);
        for row in rows.clone() {
            let reading = self.reading(signal[row], signal[rows.start - 1], deviation);
            let mut cells: Vec<_> = lines[1 + row].split(',').map(String::from).collect();
            cells[place.unwrap()] = reading.to_string();
            lines[1 + row] = cells.join(",");
        }
        lines.join("\n") + "\n"
    }
}

/// What one alarm level gave. Times are in horizons.
#[derive(Default)]
struct Record {
    /// For each kind of fault, the delays of those that were found.
    delays: [Vec<f64>; FAULTS.len()],
    faults: usize,
    /// On the clean held-out rows. Alarms within a horizon of one another count as one.
    alarms: usize,
    horizons: f64,
}

impl Record {
    fn add(&mut self, other: &Self) {
        for (all, more) in self.delays.iter_mut().zip(&other.delays) {
            all.extend(more);
        }
        self.faults += other.faults;
        self.alarms += other.alarms;
        self.horizons += other.horizons;
    }

    fn found(&self, fault: Fault) -> f64 {
        self.delays[fault as usize].len() as f64 / self.faults as f64
    }

    fn print(&self, name: &str) {
        let cells = self.delays.clone().map(|mut delays| {
            delays.sort_by(f64::total_cmp);
            match delays.get(delays.len() / 2) {
                Some(median) => format!("{} of {}, after {median:.1}", delays.len(), self.faults),
                None => "none".into(),
            }
        });
        let (alarms, horizons) = (self.alarms, self.horizons);
        println!(
            "| {name} | {} | {alarms} in {horizons:.0} |",
            cells.join(" | ")
        );
    }
}

fn study(log: &Log) -> [Record; LEVELS.len()] {
    let fit = log.fit(&format!("{} --ram 8KiB", log.question()));
    let surprise = |text: &str| column(&predictions(&fit, text), "surprise");
    let (clean, horizon) = (surprise(&log.text), 1.0 / (1.0 - log.gamma));
    let held_out = clean.len() * 7 / 10..clean.len();
    let mut records = LEVELS.map(|level| {
        let rows: Vec<_> = held_out.clone().filter(|&row| clean[row] > level).collect();
        Record {
            faults: ONSETS,
            alarms: rows.chunk_by(|a, b| (b - a) as f64 <= horizon).count(),
            horizons: held_out.len() as f64 / horizon,
            ..Record::default()
        }
    });

    let patience = (PATIENCE * horizon) as usize;
    for onset in 0..ONSETS {
        let start = held_out.start + onset * (held_out.len() - patience) / (ONSETS - 1);
        let rows = start..start + patience;
        for fault in FAULTS {
            let faulty = surprise(&fault.inject(log, &rows));
            for (record, level) in records.iter_mut().zip(LEVELS) {
                // An alarm that would have come anyway is not the fault's.
                let is_alarm = |row: usize| faulty[row] > level && clean[row] <= level;
                let delay = rows.clone().position(is_alarm);
                record.delays[fault as usize].extend(delay.map(|rows| rows as f64 / horizon));
            }
        }
    }
    records
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_surprise_shows_faults() {
    let logs = logs();
    let records: Vec<_> = logs.iter().map(study).collect();
    let [sensitive, cautious] = [0, 1].map(|level| {
        println!("| Above {} | Stuck | Step | Gain | Clean |", LEVELS[level]);
        let mut all = Record::default();
        for (log, records) in logs.iter().zip(&records) {
            records[level].print(&log.name);
            all.add(&records[level]);
        }
        all.print("all");
        all
    });
    for (fault, least) in FAULTS.into_iter().zip([0.95, 0.4, 0.7]) {
        assert!(
            sensitive.found(fault) >= least,
            "{}",
            sensitive.found(fault)
        );
    }
    assert!(sensitive.alarms as f64 <= sensitive.horizons / 150.0);
    assert!(cautious.alarms as f64 <= cautious.horizons / 600.0);
}
