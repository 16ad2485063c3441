//! Times each case's steps on the host, and prints a line for each side.
//!
//! The argument, if there is one, is a part of the names of the cases to run.

use std::time::{Duration, Instant};

use tinytd_bench::{Case, LAPS, Meter, STATES, Subject};

/// How long the sides of one case take turns.
const PATIENCE: Duration = Duration::from_millis(700);

fn main() {
    let only = std::env::args().nth(1).unwrap_or_default();
    tinytd_bench::run(&mut Stopwatch { only });
}

struct Stopwatch {
    only: String,
}

impl Meter for Stopwatch {
    fn wants(&self, case: Case) -> bool {
        case.to_string().contains(&self.only)
    }

    /// Other programs only ever add time, so the sides take short turns and each keeps its best.
    fn compare(&mut self, case: Case, ours: &mut dyn Subject, peers: impl Iterator<Item: Subject>) {
        let mut peers: Vec<_> = peers.collect();
        let mut sides: Vec<(_, &mut dyn Subject, _)> = vec![("tinytd", &mut *ours, Duration::MAX)];
        for peer in &mut peers {
            sides.push(("rltools", peer, Duration::MAX));
        }
        let errors: Vec<f32> = sides.iter_mut().map(|side| learn(side.1)).collect();
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            for (_, subject, best) in &mut sides {
                *best = lap(*subject).min(*best);
            }
        }
        for ((side, _, best), error) in sides.iter().zip(errors) {
            let nanoseconds = best.as_nanos() as f64 / STATES as f64;
            println!("{case} {side} {nanoseconds:.1} - {error}");
        }
    }
}

fn learn(subject: &mut dyn Subject) -> f32 {
    (0..LAPS * STATES).for_each(|state| subject.step(state));
    subject.error()
}

fn lap(subject: &mut dyn Subject) -> Duration {
    let start = Instant::now();
    (0..STATES).for_each(|state| subject.step(state));
    start.elapsed()
}
