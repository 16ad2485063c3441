//! Times each case's steps on the host, and prints a line for each side.
//!
//! The first argument, if there is one, is a part of the names of the cases to run. The second is
//! the widest x86-64 instruction set that tinytd may use; without that set, nothing is printed.

use std::time::{Duration, Instant};

use tinytd_bench::{Case, LAPS, Meter, STATES, Subject};

/// How long a case goes on, for each of its sides.
const PATIENCE: Duration = Duration::from_millis(400);
/// The steps that are timed together.
const STRETCH: usize = 32;

fn main() {
    let only = std::env::args().nth(1).unwrap_or_default();
    if std::env::args().nth(2).is_some_and(|name| !select(&name)) {
        return;
    }
    tinytd_bench::run(&mut Stopwatch { only });
}

#[cfg(target_arch = "x86_64")]
fn select(name: &str) -> bool {
    let mut sets = tinytd::InstructionSet::ALL.iter();
    sets.any(|set| format!("{set:?}").eq_ignore_ascii_case(name) && set.select())
}

#[cfg(not(target_arch = "x86_64"))]
fn select(_: &str) -> bool {
    false
}

struct Stopwatch {
    only: String,
}

impl Meter for Stopwatch {
    fn wants(&self, case: Case) -> bool {
        case.to_string().contains(&self.only)
    }

    /// Other programs only ever add time, so the sides take turns at a lap of the ring, and each
    /// keeps its best time for every stretch of it.
    fn compare(&mut self, case: Case, ours: &mut dyn Subject, peers: impl Iterator<Item: Subject>) {
        let mut peers: Vec<_> = peers.collect();
        let mut sides = vec![Side::learned("tinytd", ours)];
        sides.extend(
            peers
                .iter_mut()
                .map(|peer| Side::learned(case.peer(), peer)),
        );
        let start = Instant::now();
        while start.elapsed() < PATIENCE * sides.len() as u32 {
            sides.iter_mut().for_each(Side::lap);
        }
        for Side {
            name, error, best, ..
        } in sides
        {
            let nanoseconds = best.iter().sum::<Duration>().as_nanos() as f64 / STATES as f64;
            println!("{case} {name} {STATES} {nanoseconds:.1} - {error}");
        }
    }
}

struct Side<'a> {
    name: &'static str,
    subject: &'a mut dyn Subject,
    error: f32,
    best: [Duration; STATES / STRETCH],
}

impl<'a> Side<'a> {
    fn learned(name: &'static str, subject: &'a mut dyn Subject) -> Self {
        (0..LAPS * STATES).for_each(|state| subject.step(state));
        Self {
            name,
            error: subject.error(),
            subject,
            best: [Duration::MAX; STATES / STRETCH],
        }
    }

    fn lap(&mut self) {
        for (first, best) in (0..).step_by(STRETCH).zip(&mut self.best) {
            let start = Instant::now();
            (first..first + STRETCH).for_each(|state| self.subject.step(state));
            *best = start.elapsed().min(*best);
        }
    }
}
